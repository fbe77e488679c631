//! Point instancers.

use std::collections::BTreeMap;

use glam::{DAffine3, DQuat, DVec3, Vec3};
use rustc_hash::FxHashSet;

use super::geometry::Primvar;
use super::hierarchy::Walk;
use super::inherited::Inherited;
use super::items::Item;
use super::keys::{Keys, decomposed};
use super::stage::{Attribute, Prim, REST, Time, array};
use crate::Transform;
use crate::animation::Property;
use crate::loading::Result;

/// An instance's id, and the index of its prototype. One that changes its prototype becomes two.
type Identity = (i64, u32);

struct Point {
    identity: Identity,
    transform: DAffine3,
    is_visible: bool,
}

/// One instance over time.
#[derive(Default)]
struct Track {
    /// The instance's place in the arrays, when it first appears.
    index: usize,
    rest: Option<(DAffine3, bool)>,
    /// The index of each time at which the instance exists, and whether it is visible then.
    frames: Vec<(usize, bool)>,
    transforms: Vec<Transform>,
}

struct Arrays<'a> {
    prototypes: Option<Attribute<'a>>,
    ids: Option<Attribute<'a>>,
    positions: Option<Attribute<'a>>,
    orientations: Option<Attribute<'a>>,
    scales: Option<Attribute<'a>>,
    invisible_ids: Option<Attribute<'a>>,
}

/// An item for each instance, whose one child is its prototype.
pub(super) fn instances<'a>(
    walk: &mut Walk<'a>,
    prim: Prim<'a>,
    inherited: &Inherited,
) -> Result<Vec<Item>> {
    let (times, tracks) = Arrays::of(prim).tracks(prim)?;
    let prototypes = prim.targets("prototypes").into_iter().map(|path| {
        let Some(prototype) = prim.stage.prim_at(&path) else { return Ok(None) };
        Ok(Some((prototype, inherited_by(prototype, prim, inherited)?)))
    });
    let prototypes = prototypes.collect::<Result<Vec<_>>>()?;
    let colors = inherited.primvar(prim, "displayColor").filter(|colors| !colors.is_constant());
    let colors = colors.as_ref().and_then(Primvar::flattened::<Vec3>).unwrap_or_default();
    let inactive =
        FxHashSet::from_iter(prim.metadata::<Vec<i64>>("inactiveIds").unwrap_or_default());
    let mut items = Vec::new();
    for ((id, prototype), track) in tracks.into_iter().filter(|((id, _), _)| !inactive.contains(id))
    {
        let Some(Some((prototype, above))) = prototypes.get(prototype as usize) else {
            prim.warn("has instances whose prototype is missing, and they were left out");
            continue;
        };
        let mut above = above.clone();
        if let Some(color) = colors.get(track.index) {
            above.instance_color = Some(color.to_array().map(f32::to_bits));
        }
        let mut item = Item::new(format!("{}_{id}", prototype.name()), prim.stage.loading)?;
        item.children = walk.prototype(*prototype, above)?;
        track.animate(&mut item, prim, &times);
        items.push(item);
    }
    Ok(items)
}

/// What a prototype inherits from its instancer, and from the ancestors that are its own.
fn inherited_by(prototype: Prim, instancer: Prim, inherited: &Inherited) -> Result<Inherited> {
    let ancestors = std::iter::successors(prototype.parent(), |prim| prim.parent());
    let ancestors = Vec::from_iter(ancestors.take_while(|ancestor| ancestor.id != instancer.id));
    ancestors.into_iter().rev().try_fold(inherited.clone(), |above, ancestor| above.below(ancestor))
}

impl<'a> Arrays<'a> {
    fn of(prim: Prim<'a>) -> Self {
        Self {
            prototypes: prim.attribute("protoIndices"),
            ids: prim.attribute("ids"),
            positions: prim.attribute("positions"),
            orientations: prim
                .attribute("orientationsf")
                .or_else(|| prim.attribute("orientations")),
            scales: prim.attribute("scales"),
            invisible_ids: prim.attribute("invisibleIds"),
        }
    }

    /// The times of all samples, and what each instance does.
    fn tracks(&self, prim: Prim) -> Result<(Vec<f64>, BTreeMap<Identity, Track>)> {
        let Self { prototypes, ids, positions, orientations, scales, invisible_ids } = self;
        let all = [prototypes, ids, positions, orientations, scales, invisible_ids];
        let times = Attribute::times_of(all.into_iter().flatten());
        let mut tracks = BTreeMap::<Identity, Track>::new();
        for frame in std::iter::once(None).chain((0..times.len()).map(Some)) {
            let points = self.points(prim, frame.map_or(REST, |frame| Some(times[frame])))?;
            for (index, Point { identity, transform, is_visible }) in points.into_iter().enumerate()
            {
                let track =
                    tracks.entry(identity).or_insert_with(|| Track { index, ..Track::default() });
                if let Some(frame) = frame {
                    track.frames.push((frame, is_visible));
                    track.transforms.push(decomposed(transform));
                } else if track.rest.replace((transform, is_visible)).is_some() {
                    prim.warn("has instances with the same id, of which the last was kept");
                }
            }
        }
        Ok((times, tracks))
    }

    fn points(&self, prim: Prim, time: Time) -> Result<Vec<Point>> {
        let (prototypes, positions) =
            (array::<u32>(&self.prototypes, time), array::<DVec3>(&self.positions, time));
        let (ids, scales) = (array::<i64>(&self.ids, time), array::<DVec3>(&self.scales, time));
        let orientations = array::<DQuat>(&self.orientations, time);
        let invisible = FxHashSet::from_iter(array::<i64>(&self.invisible_ids, time));
        if positions.len() != prototypes.len() {
            prim.warn("has not one position for each instance, and the rest were left out");
        }
        prim.stage.loading.reserve(prototypes.len(), size_of::<Point>(), "instances")?;
        let points = prototypes.into_iter().zip(positions).enumerate().map(
            |(index, (prototype, position))| {
                let id = ids.get(index).copied().unwrap_or(index as i64);
                let scale = scales.get(index).copied().unwrap_or(DVec3::ONE);
                let rotation = orientations.get(index).copied().unwrap_or_default();
                let transform =
                    DAffine3::from_scale_rotation_translation(scale, rotation, position);
                Point { identity: (id, prototype), transform, is_visible: !invisible.contains(&id) }
            },
        );
        Ok(points.collect())
    }
}

impl Track {
    fn animate(&self, item: &mut Item, prim: Prim, times: &[f64]) {
        let first = || {
            self.transforms.first().map(|first| first.matrix().as_daffine3()).unwrap_or_default()
        };
        let (transform, is_visible) = self.rest.unwrap_or_else(|| (first(), false));
        (item.transform, item.is_hidden) = (transform, !is_visible);
        if times.is_empty() {
            return;
        }
        let own_times = Vec::from_iter(self.frames.iter().map(|&(frame, _)| times[frame]));
        item.keys =
            Keys::of_transforms(prim.stage, &decomposed(transform), &own_times, &self.transforms);
        // An instance is hidden until it first exists, and from each time at which it no longer does.
        let mut states = BTreeMap::from([(0, false)]);
        for &(frame, is_visible) in &self.frames {
            states.insert(frame, is_visible);
            states.extend((frame + 1 < times.len()).then_some((frame + 1, false)));
        }
        if states.values().any(|&state| state != is_visible) {
            let own_times = Vec::from_iter(states.keys().map(|&frame| times[frame]));
            let values = states.into_values().map(f32::from);
            item.keys.push(Keys::new(prim.stage, Property::Visible, &own_times, values));
        }
    }
}
