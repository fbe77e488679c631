//! Resolves an attribute's value at rest and over time.

use super::{Data, Element, Opinion, Prim, Stage};
use crate::formats::usd::files::Asset;
use crate::formats::usd::layer::Stored;

/// A time code of the stage, or [`REST`].
pub(in super::super) type Time = Option<f64>;
/// Asks for the default value, or for the value at the start where there is no default.
pub(in super::super) const REST: Time = None;

pub(in super::super) struct Attribute<'a> {
    stage: &'a Stage<'a>,
    default: Option<Stored<'a>>,
    /// The samples in order, unless a stronger opinion has a default.
    samples: Vec<(f64, Stored<'a>)>,
    /// The opinion that the value at rest comes from.
    source: &'a Opinion,
}

impl<'a> Attribute<'a> {
    pub(super) fn resolve(prim: Prim<'a>, name: &str) -> Option<Self> {
        let stage = prim.stage;
        let (mut default, mut samples, mut source) = (None, Vec::new(), None);
        for opinion in prim.opinions() {
            let Some(spec) = opinion.property(name) else { continue };
            if spec.field("spline").is_some() {
                prim.warn(format_args!("animates {name} by a spline, which is not read"));
            }
            if samples.is_empty()
                && let Some(stored) = spec.field("timeSamples")
            {
                samples = stage.attempt(|| stored.samples(stage.loading))?;
                samples.iter_mut().for_each(|(time, _)| *time = opinion.time_offset.apply(*time));
                samples.retain(|(time, _)| time.is_finite());
                samples.sort_by(|a, b| a.0.total_cmp(&b.0));
                source = (!samples.is_empty()).then_some(opinion);
            }
            if let Some(stored) = spec.field("default") {
                if !stored.is_block() {
                    (default, source) = (Some(stored), Some(opinion));
                }
                break;
            }
        }
        Some(Self { stage, default, samples, source: source? })
    }

    /// The times of the samples, if they can differ from the value at rest.
    pub fn times(&self) -> impl Iterator<Item = f64> {
        let is_constant = self.samples.len() == 1 && self.default.is_none();
        self.samples.iter().skip(usize::from(is_constant)).map(|&(time, _)| time)
    }

    pub fn is_animated(&self) -> bool {
        self.samples.len() > 1
    }

    /// The times at which any of some attributes has a sample, in order.
    pub fn times_of<'b>(attributes: impl IntoIterator<Item = &'b Self>) -> Vec<f64>
    where
        'a: 'b,
    {
        let mut times = Vec::from_iter(attributes.into_iter().flat_map(Self::times));
        times.sort_by(f64::total_cmp);
        times.dedup();
        times
    }

    /// The value at a time. Samples are interpolated linearly where their type allows it.
    pub fn at<T: Data>(&self, time: Time) -> Option<T> {
        if let Some(default) = self.default.filter(|_| time == REST || self.samples.is_empty()) {
            return self.stage.decode(default);
        }
        let time = time.unwrap_or(self.stage.start_time_code);
        let next = self.samples.partition_point(|&(sampled, _)| sampled <= time);
        let (start, before) = self.samples[next.saturating_sub(1)];
        let before: T = self.stage.decode(before)?;
        if let Some(&(end, after)) = self.samples.get(next).filter(|_| start < time)
            && let Some(after) = self.stage.decode(after)
        {
            return Some(before.interpolate(after, (time - start) / (end - start)));
        }
        Some(before)
    }

    /// The file that the value at rest names.
    pub fn asset(&self) -> Option<Asset> {
        let name = self.at::<String>(REST).filter(|name| !name.is_empty())?;
        Some(self.source.layer.asset(&name))
    }
}

/// The value of an array, which is empty if the attribute is absent.
pub(in super::super) fn array<T: Element>(attribute: &Option<Attribute>, time: Time) -> Vec<T> {
    attribute.as_ref().and_then(|attribute| attribute.at(time)).unwrap_or_default()
}
