//! Animation channels: what each one drives, and its value at any time.

use glam::DVec2;

use super::document::{Collada, Element};
use super::sources::{Source, input};
use crate::loading::Result;

/// Halving a span this often finds a time within it to single precision.
const BISECTIONS: usize = 24;

/// A channel's `target`, as in `node/rotateX.ANGLE` or `weights(2)`.
pub(super) struct Address<'a> {
    pub id: &'a str,
    pub sid: Option<&'a str>,
    /// The place of the one number that is driven, if it is not all of them.
    pub member: Option<usize>,
}

impl<'a> Address<'a> {
    pub fn parse(target: &'a str) -> Self {
        let (path, member) = split_member(target).map_or((target, None), |(a, b)| (a, Some(b)));
        match path.rsplit_once('/') {
            Some((id, sid)) => Self { id, sid: Some(sid), member },
            None => Self { id: path, sid: None, member },
        }
    }
}

fn split_member(target: &str) -> Option<(&str, usize)> {
    fn split_index(text: &str) -> Option<(&str, usize)> {
        let (path, index) = text.strip_suffix(')')?.rsplit_once('(')?;
        Some((path, index.parse::<u16>().ok()?.into()))
    }
    if let Some((path, last)) = split_index(target) {
        // Exporters name a matrix's column, and then its row.
        return Some(
            split_index(path).map_or((path, last), |(path, first)| (path, first + 4 * last)),
        );
    }
    let (path, name) = target.rsplit_once('.')?;
    Some((
        path,
        ["X", "Y", "Z", "ANGLE"].iter().position(|known| known.eq_ignore_ascii_case(name))?,
    ))
}

/// How a value gets from one key to the next.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Segment {
    Step,
    Linear,
    Bezier,
    Hermite,
}

/// The keys of a `<sampler>`.
pub(super) struct Sampler<'s> {
    pub times: Vec<f32>,
    pub width: usize,
    values: Vec<f64>,
    segments: Vec<Segment>,
    /// The tangents into each key, and those out of it.
    tangents: Option<[&'s Source; 2]>,
}

impl<'s> Sampler<'s> {
    /// Reads a sampler. It is `None` if its keys are missing, not finite or out of order.
    pub fn read(element: Element, collada: &'s Collada) -> Result<Option<Self>> {
        collada.charge(element)?;
        let source = |semantic| {
            let known = |&input: &Element| collada.follow(input, "source", "source").is_some();
            input(element, semantic).filter(known).map(|input| collada.source(input)).transpose()
        };
        let (Some(times), Some(values)) = (source("INPUT")?, source("OUTPUT")?) else {
            return Ok(None);
        };
        collada.loading.reserve(times.count + values.count * values.width(), 8, "keys")?;
        let times: Vec<_> = (0..times.count).map(|i| times.get_or(i, [0.0])[0] as f32).collect();
        let values: Vec<_> = values.flattened().collect();
        let are_finite = times.iter().all(|time| time.is_finite())
            && values.iter().all(|&value| (value as f32).is_finite());
        if times.is_empty() || values.len() < times.len() || !are_finite || !times.is_sorted() {
            return Ok(None);
        }
        let tangents = source("IN_TANGENT")?.zip(source("OUT_TANGENT")?).map(<[_; 2]>::from);
        let names =
            input(element, "INTERPOLATION").map(|input| collada.names(input)).transpose()?;
        let segments = names.into_iter().flatten().map(|name| match name {
            "STEP" => Segment::Step,
            "BEZIER" if tangents.is_some() => Segment::Bezier,
            "HERMITE" if tangents.is_some() => Segment::Hermite,
            _ => Segment::Linear,
        });
        let width = values.len() / times.len();
        Ok(Some(Self { times, width, values, segments: segments.collect(), tangents }))
    }

    /// The segment that follows a key. Some exporters name one for all keys.
    pub fn segment(&self, key: usize) -> Segment {
        *self.segments.get(key).or(self.segments.last()).unwrap_or(&Segment::Linear)
    }

    pub fn key(&self, key: usize) -> &[f64] {
        &self.values[key * self.width..][..self.width]
    }

    pub fn is_constant(&self) -> bool {
        (1..self.times.len()).all(|key| self.key(key) == self.key(0))
    }

    /// Overwrites the start of `numbers` with the value at a time.
    pub fn sample_into(&self, time: f32, numbers: &mut [f64]) {
        let after = self.times.partition_point(|&key| key <= time);
        let key = after.saturating_sub(1);
        let holds = after == 0 || after == self.times.len() || self.segment(key) == Segment::Step;
        for (component, number) in numbers.iter_mut().enumerate().take(self.width) {
            *number = if holds {
                self.key(key)[component]
            } else {
                self.between(key, component, time.into())
            };
        }
    }

    fn between(&self, key: usize, component: usize, time: f64) -> f64 {
        let [from, to] =
            [key, key + 1].map(|i| DVec2::new(self.times[i].into(), self.key(i)[component]));
        let Some([leaving, arriving]) = self.controls(key, component, from, to) else {
            return from.y + (to.y - from.y) * (time - from.x) / (to.x - from.x);
        };
        let point = |s: f64| {
            let middle = leaving.lerp(arriving, s);
            from.lerp(leaving, s).lerp(middle, s).lerp(middle.lerp(arriving.lerp(to, s), s), s)
        };
        let (mut low, mut high) = (0.0, 1.0);
        for _ in 0..BISECTIONS {
            let middle = (low + high) / 2.0;
            *(if point(middle).x <= time { &mut low } else { &mut high }) = middle;
        }
        point(low).y
    }

    /// The inner control points of a curved segment, as times and values.
    fn controls(&self, key: usize, component: usize, from: DVec2, to: DVec2) -> Option<[DVec2; 2]> {
        let [incoming, outgoing] = self.tangents?;
        // Older files give no time with a tangent, and mean a third of the span.
        let tangent = |source: &Source, key, time| match source.width() >= 2 * self.width {
            true => Some(DVec2::new(
                source.get(key, 2 * component)?,
                source.get(key, 2 * component + 1)?,
            )),
            false => Some(DVec2::new(time, source.get(key, component)?)),
        };
        let span = to.x - from.x;
        let controls = match self.segment(key) {
            Segment::Bezier => [
                tangent(outgoing, key, from.x + span / 3.0)?,
                tangent(incoming, key + 1, to.x - span / 3.0)?,
            ],
            Segment::Hermite => [
                from + tangent(outgoing, key, span)? / 3.0,
                to - tangent(incoming, key + 1, span)? / 3.0,
            ],
            Segment::Step | Segment::Linear => return None,
        };
        controls.iter().all(|control| control.is_finite()).then_some(controls)
    }
}
