//! Finds the subject of a scene, for cameras to frame.

mod backdrops;
mod bvh;
mod coverage;
mod outliers;
mod splats;
mod surroundings;

use std::fmt;
use std::ops::ControlFlow::Continue;

use glam::Vec3;
use pyrolith_assets::{Bounds, Geometry, Mesh, Topology};

use self::backdrops::Backdrop;
use self::bvh::{Level, SceneBvh};
pub(crate) use self::splats::MIN_OPACITY;
use crate::{Entity, ModelInstance, Scene};

/// Outliers are left out only if they would make the box this many times as long.
const OUTLIER_RATIO: f32 = 3.0;
/// A ground plane, a sky dome or spikes are left out at this ratio. Smaller ones are only reported.
const BACKDROP_RATIO: f32 = 20.0;
/// Outliers can lie at several scales, and each round finds those of one scale.
const MAX_ROUNDS: usize = 12;

/// What a picture of a scene is to show.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Framing {
    /// The tight box around the subject, in world space. It is empty if nothing is drawn.
    pub bounds: Bounds,
    /// The tight box around everything that is drawn, including what the framing left out. The
    /// floaters and the background of a cloud of splats are not in it.
    pub drawn: Bounds,
    /// Why the framing may surprise a user.
    pub warning: Option<FramingWarning>,
}

/// Why a [`Framing`] leaves something out, or shows little.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FramingWarning {
    /// A few small things that lie far off were left out.
    Outliers,
    /// A ground plane that dwarfs the rest was left out.
    Ground,
    /// A sky dome, or walls that stand far off, were left out.
    Surroundings,
    /// A plane, a dome or a spike dwarfs the rest, and was kept.
    Dwarfed,
    /// None of the faces has any area.
    NoArea,
    /// Everything is hidden, transparent or scaled to nothing.
    Invisible,
    /// Nothing shows in this pose, but an animation may reveal something.
    InvisibleUntilAnimated,
}

impl fmt::Display for FramingWarning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Outliers => "a few small parts lie far from the rest, and were left out of the framing",
            Self::Ground => "its ground plane dwarfs the rest, and was left out of the framing",
            Self::Surroundings => "its sky dome or walls dwarf the rest, and were left out of the framing",
            Self::Dwarfed => "a plane, a dome or a spike dwarfs the rest, which looks small unless a camera is placed",
            Self::NoArea => "none of its faces has any area, so there is nothing to draw. Export it again",
            Self::Invisible => "all of it is hidden, transparent or scaled to 0, so its picture is blank",
            Self::InvisibleUntilAnimated => {
                "nothing of it shows in this pose, so its picture is blank. Choose a moment of its animation, with --time or pose()"
            }
        })
    }
}

impl Scene {
    /// Frames the posed scene: everything that is drawn, except far outliers, a vast ground, a
    /// sky dome, and the floaters and the background of a cloud of splats.
    pub fn framing(&self) -> Framing {
        frame(SceneBvh { scene: self, entities: None, subjects: &Default::default() })
    }

    /// As [`framing`](Self::framing), for an entity and its descendants.
    pub fn framing_of(&self, root: Entity) -> Framing {
        let entities = Some(&self.subtree(root)[..]);
        frame(SceneBvh { scene: self, entities, subjects: &Default::default() })
    }
}

fn frame(volumes: SceneBvh) -> Framing {
    let whole = drawn_bounds(volumes, None);
    if whole.is_empty() {
        return Framing { bounds: whole, drawn: whole, warning: blank_reason(volumes) };
    }
    let length = |bounds: Bounds| bounds.size().max_element();
    let mut bounds = whole;
    let mut warning = None;
    for _ in 0..MAX_ROUNDS {
        if !length(bounds).is_normal() {
            break;
        }
        let (window, cause) = match outliers::without_outliers(volumes, bounds) {
            Some(window) => (window, FramingWarning::Outliers),
            None => match backdrops::find(volumes, bounds)
                .or_else(|| surroundings::find(volumes, bounds))
            {
                Some((backdrop, rest))
                    if backdrop == Backdrop::Wall
                        || BACKDROP_RATIO * length(rest) > length(bounds) =>
                {
                    warning = warning.or(Some(FramingWarning::Dwarfed));
                    break;
                }
                Some((Backdrop::Ground, rest)) => (rest, FramingWarning::Ground),
                Some((Backdrop::Surroundings, rest)) => (rest, FramingWarning::Surroundings),
                Some((_, rest)) => (rest, FramingWarning::Outliers),
                None => break,
            },
        };
        let narrowed = drawn_bounds(volumes, Some(padded(window)));
        // Points can crowd in one place, as a scanner's invalid readings do at its origin.
        if !length(narrowed).is_normal() {
            break;
        }
        bounds = narrowed;
        warning = warning.or(Some(cause));
    }
    if OUTLIER_RATIO * length(bounds) > length(whole) {
        return Framing {
            bounds: whole,
            drawn: whole,
            warning: warning.filter(|&cause| cause == FramingWarning::Dwarfed),
        };
    }
    let warning = warning.filter(|&cause| cause != FramingWarning::Ground || !is_endless(volumes));
    Framing { bounds, drawn: whole, warning }
}

/// Whether there is a plane that has no end, which no user expects to be framed.
fn is_endless(SceneBvh { scene, entities, .. }: SceneBvh) -> bool {
    let all = entities.map_or_else(|| scene.entities_with::<Mesh>(), Vec::from);
    let mut meshes = all.iter().filter_map(|&entity| scene.get::<Mesh>(entity));
    meshes.any(|mesh| match mesh.primitives() {
        [only] => pyrolith_assets::internal::is_endless(&only.geometry.get()),
        _ => false,
    })
}

/// The tight box around the elements that lie wholly within `window`.
fn drawn_bounds(volumes: SceneBvh, window: Option<Bounds>) -> Bounds {
    let mut bounds = Bounds::EMPTY;
    _ = volumes.walk(1, |volume| {
        if volume.level == Level::Element
            && window.is_none_or(|window| window.contains(volume.bounds))
        {
            bounds = bounds.union(volume.bounds);
        }
        Continue(
            !bounds.contains(volume.bounds)
                && window.is_none_or(|window| overlap(window, volume.bounds)),
        )
    });
    bounds
}

/// Why nothing is drawn. It is `None` if there is no geometry at all, which the loader reports.
fn blank_reason(SceneBvh { scene, entities, .. }: SceneBvh) -> Option<FramingWarning> {
    let all = entities.map_or_else(|| scene.entities(), Vec::from);
    let mut seen = std::collections::HashSet::new();
    let mut geometries = Vec::new();
    for mesh in all.iter().filter_map(|&entity| scene.cloned::<Mesh>(entity)) {
        if seen.insert(mesh.address()) {
            geometries.extend(mesh.primitives().iter().map(|part| part.geometry.get()));
        }
    }
    geometries.retain(|geometry| !geometry.is_empty());
    let can_show = |geometry: &Geometry| {
        let vertices = geometry.vertices();
        let mut triangles =
            geometry.triangles().map(|corners| corners.map(|i| vertices.positions[i]));
        geometry.topology() != Topology::Triangles
            || !vertices.morph_targets.is_empty()
            || triangles.any(|corners| bvh::area_vector(corners).is_some())
    };
    let is_animated = |&entity: &Entity| {
        scene
            .get::<ModelInstance>(entity)
            .is_some_and(|instance| !instance.model().get().animations().is_empty())
    };
    if geometries.is_empty() {
        None
    } else if !geometries.iter().any(|geometry| can_show(geometry)) {
        Some(FramingWarning::NoArea)
    } else if all.iter().any(is_animated) {
        Some(FramingWarning::InvisibleUntilAnimated)
    } else {
        Some(FramingWarning::Invisible)
    }
}

/// Grows a box by the rounding error of boxes that were computed in other ways.
fn padded(Bounds { min, max }: Bounds) -> Bounds {
    let room = 1e-4 * (max - min).max_element() + 1e-6 * min.abs().max(max.abs()).max_element();
    Bounds { min: min - Vec3::splat(room), max: max + Vec3::splat(room) }
}

fn overlap(a: Bounds, b: Bounds) -> bool {
    a.min.cmple(b.max).all() && b.min.cmple(a.max).all()
}
