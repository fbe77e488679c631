//! Turns points that move into morph targets, one for each time sample.

use std::mem::{replace, take};

use glam::Vec3;

use crate::MorphTarget;
use crate::animation::Property;
use crate::formats::surface::PolygonMesh;
use crate::formats::usd::keys::Keys;
use crate::formats::usd::stage::Prim;
use crate::loading::{LoadContext, Result};

/// The most points that one prim's samples may have in all. Longer caches are thinned out.
const MAX_FRAME_POINTS: usize = 1 << 23;

/// Adds a target for each sample of a prim's points, and returns the keys of each one's weight.
pub(super) fn add_frames(
    prim: Prim,
    rest: &[Vec3],
    targets: &mut Vec<MorphTarget>,
) -> Result<Vec<Keys>> {
    let Some(points) = prim.attribute("points") else { return Ok(Vec::new()) };
    let mut times = Vec::from_iter(points.times());
    let most = (MAX_FRAME_POINTS / rest.len().max(1)).max(2);
    if times.len() > most {
        prim.warn(format_args!(
            "has {} samples of its points, of which {most} were kept",
            times.len()
        ));
        times = (0..most).map(|frame| times[frame * (times.len() - 1) / (most - 1)]).collect();
    }
    let mut frames = Vec::new();
    for &time in &times {
        let moved: Vec<Vec3> = points.at(Some(time)).unwrap_or_default();
        if moved.len() != rest.len() {
            prim.warn("changes its number of points over time, and stays as it is at the start");
            return Ok(Vec::new());
        }
        frames.push(MorphTarget::new(moved.iter().zip(rest).map(|(moved, rest)| moved - rest)));
    }
    if frames.iter().flat_map(|frame| &frame.positions).all(|&offset| offset == Vec3::ZERO) {
        return Ok(Vec::new());
    }
    // Each weight rises from the sample before its own, and falls until the one after.
    let keys = (0..times.len()).map(|frame| {
        let near = frame.saturating_sub(1)..times.len().min(frame + 2);
        let property = Property::MorphWeights { first: targets.len() + frame, count: 1 };
        Keys::new(
            prim.stage,
            property,
            &times[near.clone()],
            near.map(|other| f32::from(other == frame)),
        )
    });
    let keys = keys.collect();
    targets.extend(frames);
    Ok(keys)
}

/// Gives each target that has no normals the change that it makes to the mesh's smooth ones.
pub(super) fn turn_normals(mesh: &mut PolygonMesh, loading: &LoadContext) -> Result<()> {
    let lacks_normals =
        |target: &MorphTarget| target.normals.is_empty() && !target.positions.is_empty();
    if mesh.normals.is_none() || !mesh.morph_targets.iter().any(lacks_normals) {
        return Ok(());
    }
    loading.reserve(mesh.morph_targets.len(), mesh.corners.len(), "morphed normals")?;
    let (own_normals, rest, mut targets) =
        (mesh.normals.take(), mesh.positions.clone(), take(&mut mesh.morph_targets));
    let mut normals_at = |positions: Vec<Vec3>| {
        let before = replace(&mut mesh.positions, positions);
        mesh.smooth_normals();
        mesh.positions = before;
        mesh.normals.take().map(|normals| normals.values).unwrap_or_default()
    };
    let at_rest = normals_at(rest.clone());
    for target in targets.iter_mut().filter(|target| lacks_normals(target)) {
        let moved = normals_at(
            rest.iter().zip(&target.positions).map(|(rest, offset)| rest + offset).collect(),
        );
        target.normals = moved.iter().zip(&at_rest).map(|(moved, rest)| moved - rest).collect();
    }
    (mesh.normals, mesh.morph_targets) = (own_normals, targets);
    Ok(())
}
