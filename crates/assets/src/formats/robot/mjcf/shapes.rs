//! The triangles of primitives and height fields, as MuJoCo's renderer lays them out.

use std::f32::consts::{FRAC_PI_2, TAU};

use glam::{DVec3, Vec2, Vec3};

use super::spec::Spec;
use super::surface::{Corner, Surface, Triangle, face_normal};
use crate::Bounds;
use crate::loading::Result;

/// An infinite plane reaches so many times as far as the rest of the model. That puts its edge near
/// the horizon, and is far enough for framing to leave it out.
const INFINITE_PLANE_REACH: f32 = 64.0;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Primitive {
    Box,
    Capsule,
    Cylinder,
    Ellipsoid,
    Plane,
    Sphere,
}

#[derive(Clone, Copy)]
pub(super) struct Quality {
    slices: usize,
    /// The number of rings between a pole and the equator.
    rings: usize,
    /// How far the model reaches from the origin.
    radius: f32,
}

impl Quality {
    pub fn of(spec: &Spec, (center, extent): (DVec3, f64)) -> Result<Self> {
        let slices = spec.visual_setting("quality", "numslices")?.unwrap_or(28.0) as usize;
        let stacks = spec.visual_setting("quality", "numstacks")?.unwrap_or(16.0) as usize;
        let radius = (center.length() + extent) as f32;
        Ok(Self { slices: slices.clamp(3, 256), rings: (stacks / 2).clamp(1, 64), radius })
    }
}

impl Primitive {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "box" => Self::Box,
            "capsule" => Self::Capsule,
            "cylinder" => Self::Cylinder,
            "ellipsoid" => Self::Ellipsoid,
            "plane" => Self::Plane,
            "sphere" => Self::Sphere,
            _ => return None,
        })
    }

    /// A plane does not count towards the size of a model.
    pub fn bounds(self, size: Vec3) -> Bounds {
        match self {
            Self::Plane => Bounds::EMPTY,
            Self::Capsule => Self::Box.bounds(size + Vec3::Z * size.x),
            _ => Bounds::of([-size, size]),
        }
    }

    /// About how many triangles the primitive has.
    pub fn triangle_count(self, quality: Quality) -> usize {
        match self {
            Self::Box | Self::Plane => 50,
            Self::Cylinder => 4 * quality.slices,
            _ => 4 * quality.slices * quality.rings,
        }
    }
}

pub(super) fn surface(primitive: Primitive, size: Vec3, quality: Quality) -> Surface {
    let triangles = match primitive {
        Primitive::Box => cuboid(size),
        Primitive::Capsule => capsule(size, quality),
        Primitive::Cylinder => cylinder(size, quality),
        Primitive::Ellipsoid | Primitive::Sphere => ellipsoid(size, quality),
        Primitive::Plane => plane(size.truncate(), quality.radius),
    };
    let is_endless = primitive == Primitive::Plane && size.min_element() == 0.0;
    Surface { half_size: size, is_endless, ..Surface::new(triangles, true) }
}

/// The front is the side from which columns run to the right and rows run up.
fn grid([columns, rows]: [usize; 2], corner: impl Fn(usize, usize) -> Corner) -> Vec<Triangle> {
    let mut triangles = Vec::with_capacity(2 * columns * rows);
    for (row, column) in (0..rows).flat_map(|row| (0..columns).map(move |column| (row, column))) {
        let [a, b, c, d] =
            [(0, 0), (1, 0), (1, 1), (0, 1)].map(|(x, y)| corner(column + x, row + y));
        triangles
            .extend([[a, b, c], [a, c, d]].into_iter().filter(|it| face_normal(it) != Vec3::ZERO));
    }
    triangles
}

/// Turns a profile of radii and heights about +Z. `corner` gets each point, with u running around
/// and v running down.
fn revolve(
    profile: &[Vec2],
    slices: usize,
    corner: impl Fn(Vec3, Vec2) -> Corner,
) -> Vec<Triangle> {
    let rows = profile.len() - 1;
    grid([slices, rows], |column, row| {
        let around = Vec2::from_angle((column % slices) as f32 * TAU / slices as f32);
        let uv = Vec2::new(column as f32 / slices as f32, 1.0 - row as f32 / rows as f32);
        corner((around * profile[row].x).extend(profile[row].y), uv)
    })
}

/// The profile of a unit sphere, from one ring to another. The equator is ring 0.
fn meridian(rings: std::ops::RangeInclusive<isize>, quality: Quality) -> Vec<Vec2> {
    let count = quality.rings as isize;
    let sine = |ring: isize| (ring as f32 * FRAC_PI_2 / count as f32).sin();
    rings.map(|ring| Vec2::new(sine(count - ring.abs()), sine(ring))).collect()
}

/// The corner of a unit shape that is stretched to `size`.
fn stretched(point: Vec3, size: Vec3, normal: Vec3, uv: Vec2) -> Corner {
    Corner { position: point * size, normal, uv, direction: point }
}

/// The texture coordinates that put a picture upright on the square from −1 to 1.
fn face_on(point: Vec2) -> Vec2 {
    0.5 + point * Vec2::new(0.5, -0.5)
}

fn ellipsoid(radii: Vec3, quality: Quality) -> Vec<Triangle> {
    let rings = quality.rings as isize;
    revolve(&meridian(-rings..=rings, quality), quality.slices, |point, uv| {
        stretched(point, radii, (point / radii).normalize_or_zero(), uv)
    })
}

fn tube(size: Vec3, slices: usize) -> Vec<Triangle> {
    let profile = [Vec2::new(1.0, -1.0), Vec2::ONE];
    revolve(&profile, slices, |point, uv| stretched(point, size, point.with_z(0.0), uv))
}

fn capsule(size: Vec3, quality: Quality) -> Vec<Triangle> {
    let mut triangles = tube(size, quality.slices);
    let rings = quality.rings as isize;
    for (end, rings) in [(Vec3::NEG_Z, -rings..=0), (Vec3::Z, 0..=rings)] {
        triangles.extend(revolve(&meridian(rings, quality), quality.slices, |normal, uv| Corner {
            position: normal * size.x + end * size.z,
            normal,
            uv,
            direction: normal + end,
        }));
    }
    triangles
}

fn cylinder(size: Vec3, quality: Quality) -> Vec<Triangle> {
    let mut triangles = tube(size, quality.slices);
    for (side, radii) in [(-1.0, [0.0, 1.0]), (1.0, [1.0, 0.0])] {
        let profile = radii.map(|radius| Vec2::new(radius, side));
        triangles.extend(revolve(&profile, quality.slices, |point, _| {
            stretched(point, size, Vec3::Z * side, 0.5 + 0.5 * point.truncate())
        }));
    }
    triangles
}

fn cuboid(size: Vec3) -> Vec<Triangle> {
    let faces = (0..3).flat_map(|axis| [(axis, -1.0), (axis, 1.0)]);
    let face = |(axis, side): (usize, f32)| {
        let [normal, right, up] = [0, 1, 2].map(|step| Vec3::AXES[(axis + step) % 3]);
        grid([1, 1], |column, row| {
            let point = side * (normal + [-1.0, 1.0][column] * right) + [-1.0, 1.0][row] * up;
            let in_face = [[point.y, point.z], [point.x, point.z], [point.x, point.y]][axis];
            stretched(point, size, side * normal, face_on(in_face.into()))
        })
    };
    faces.flat_map(face).collect()
}

/// A size of 0 stands for no end.
fn plane(size: Vec2, radius: f32) -> Vec<Triangle> {
    let reach = radius * INFINITE_PLANE_REACH;
    let [xs, ys] =
        size.to_array().map(|half| if half > 0.0 { [-half, half] } else { [-reach, reach] });
    let is_finite = size.cmpgt(Vec2::ZERO);
    grid([1, 1], |column, row| {
        let point = Vec2::new(xs[column], ys[row]);
        let uv = Vec2::select(is_finite, face_on(point / size), face_on(point) - 0.5);
        Corner::new(point.extend(0.0), Vec3::Z, uv)
    })
}

/// A terrain on a box. `heights` run from 0 to 1, in rows along +X from the least Y.
pub(super) fn height_field(
    heights: &[f32],
    columns: usize,
    [x, y, top, base]: [f32; 4],
) -> Surface {
    let last = [columns - 1, heights.len() / columns - 1];
    let point = |column: usize, row: usize| {
        let share = Vec2::new(column as f32 / last[0] as f32, row as f32 / last[1] as f32);
        ((2.0 * share - 1.0) * Vec2::new(x, y)).extend(heights[row * columns + column] * top)
    };
    let mut triangles = grid(last, |column, row| {
        let along_x = point((column + 1).min(last[0]), row) - point(column.saturating_sub(1), row);
        let along_y = point(column, (row + 1).min(last[1])) - point(column, row.saturating_sub(1));
        Corner::new(point(column, row), along_x.cross(along_y).normalize_or_zero(), Vec2::ZERO)
    });
    let mut add_wall = |steps: usize, normal: Vec3, edge: &dyn Fn(usize) -> Vec3| {
        triangles.extend(grid([steps, 1], |step, row| {
            Corner::new([edge(step).with_z(-base), edge(step)][row], normal, Vec2::ZERO)
        }));
    };
    add_wall(last[0], Vec3::NEG_Y, &|step| point(step, 0));
    add_wall(last[1], Vec3::X, &|step| point(last[0], step));
    add_wall(last[0], Vec3::Y, &|step| point(last[0] - step, last[1]));
    add_wall(last[1], Vec3::NEG_X, &|step| point(0, last[1] - step));
    triangles.extend(grid([1, 1], |column, row| {
        Corner::new(Vec3::new([-x, x][column], [y, -y][row], -base), Vec3::NEG_Z, Vec2::ZERO)
    }));
    Surface::new(triangles, false)
}
