//! Curves, which become lines, and points. Neither keeps its width.

use std::iter::Sum;
use std::ops::Mul;

use glam::{Vec3, Vec4};

use super::mesh::array;
use super::{Elements, Primvar, Recipe, motion};
use crate::formats::surface::Rate;
use crate::formats::usd::keys::Keys;
use crate::formats::usd::stage::Prim;
use crate::loading::Result;
use crate::{MorphTarget, Topology, Vertices};

const LINES_PER_SEGMENT: usize = 8;
/// Roughly what a vertex takes, with its stencil and its lines.
const VERTEX_BYTES: usize = 128;

/// A vertex, as a weighted sum of control points.
struct Stencil {
    curve: usize,
    terms: [(usize, f32); 4],
}

impl Stencil {
    fn at_point(curve: usize, point: usize) -> Self {
        Self { curve, terms: [(point, 1.0), (point, 0.0), (point, 0.0), (point, 0.0)] }
    }

    fn apply<T: Copy + Mul<f32, Output = T> + Sum>(&self, values: &[T]) -> T {
        self.terms.iter().map(|&(point, weight)| values[point] * weight).sum()
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Basis {
    Linear,
    Bezier,
    BSpline,
    CatmullRom,
}

impl Basis {
    fn of(prim: Prim) -> Self {
        if prim.type_name() != "BasisCurves" {
            prim.warn("is drawn as straight lines between its control points");
            return Self::Linear;
        }
        match prim.get::<String>("basis").as_deref() {
            _ if prim.is("type", "linear") => Self::Linear,
            Some("bspline") => Self::BSpline,
            Some("catmullRom") => Self::CatmullRom,
            _ => Self::Bezier,
        }
    }

    /// The weights of a segment's four control points.
    fn weights(self, t: f32) -> [f32; 4] {
        let s = 1.0 - t;
        match self {
            Self::BSpline => {
                let inner = |t: f32| (3.0 * t - 6.0) * t * t + 4.0;
                [s * s * s, inner(t), inner(s), t * t * t].map(|weight| weight / 6.0)
            }
            Self::CatmullRom => {
                let inner = |t: f32| (3.0 * t - 5.0) * t * t + 2.0;
                [-t * s * s, inner(t), inner(s), -s * t * t].map(|weight| weight / 2.0)
            }
            _ => [s * s * s, 3.0 * s * s * t, 3.0 * s * t * t, t * t * t],
        }
    }

    /// The vertices along one curve, which has `count` control points from `first` on.
    fn stencils(self, wrap: &str, curve: usize, first: usize, count: usize) -> Vec<Stencil> {
        let is_periodic = wrap == "periodic";
        let is_pinned = wrap == "pinned" && self != Self::Bezier;
        if self == Self::Linear
            || count
                < if is_pinned {
                    2
                } else if is_periodic {
                    3
                } else {
                    4
                }
        {
            let points = (0..count).chain((is_periodic && count > 0).then_some(0));
            return points.map(|point| Stencil::at_point(curve, first + point)).collect();
        }
        let step = if self == Self::Bezier { 3 } else { 1 };
        let segments = if is_periodic {
            count / step
        } else if is_pinned {
            count - 1
        } else {
            (count - 4) / step + 1
        };
        let stencil = |vertex: usize| {
            let segment = (vertex / LINES_PER_SEGMENT).min(segments - 1);
            let mut weights =
                self.weights(vertex as f32 / LINES_PER_SEGMENT as f32 - segment as f32);
            // A pinned curve has a phantom point beyond each end, which mirrors the one before it.
            for (is_end, [phantom, end, inner]) in
                [(segment == 0, [0, 1, 2]), (segment + 1 == segments, [3, 2, 1])]
            {
                if is_pinned && is_end {
                    let weight = std::mem::take(&mut weights[phantom]);
                    weights[end] += 2.0 * weight;
                    weights[inner] -= weight;
                }
            }
            let start = segment * step + count - usize::from(is_pinned);
            Stencil {
                curve,
                terms: [0, 1, 2, 3].map(|i| (first + (start + i) % count, weights[i])),
            }
        };
        (0..=segments * LINES_PER_SEGMENT).map(stencil).collect()
    }
}

pub(super) fn read(recipe: &Recipe) -> Result<(Elements, Vec<Keys>)> {
    let prim = recipe.prim;
    let points = array::<Vec3>(prim, "points");
    let (topology, stencils, indices) = if prim.type_name() == "Points" {
        prim.stage.loading.reserve(points.len(), VERTEX_BYTES, "points")?;
        let stencils = (0..points.len()).map(|point| Stencil::at_point(0, point));
        (Topology::Points, stencils.collect(), (0..points.len() as u32).collect())
    } else {
        let (stencils, indices) = lines(prim, points.len())?;
        (Topology::Lines, stencils, indices)
    };
    let spread =
        |values: &[Vec3]| Vec::from_iter(stencils.iter().map(|stencil| stencil.apply(values)));
    let mut frames = Vec::new();
    let keys = motion::add_frames(prim, &points, &mut frames)?;
    prim.stage.loading.reserve(
        frames.len(),
        stencils.len() * size_of::<Vec3>(),
        "samples of points",
    )?;
    let mut vertices = Vertices::new(spread(&points));
    vertices.morph_targets =
        frames.iter().map(|frame| MorphTarget::new(spread(&frame.positions))).collect();
    let [colors, opacities] = [&recipe.slots[0].color, &recipe.slots[0].opacity]
        .map(|primvar| along(primvar.as_ref()?, &stencils, points.len()));
    if colors.is_some() || opacities.is_some() {
        let at = |values: &Option<Vec<Vec3>>, vertex: usize| {
            values.as_ref().map_or(Vec3::ONE, |all| all[vertex])
        };
        let color = |vertex| at(&colors, vertex).extend(at(&opacities, vertex).x).max(Vec4::ZERO);
        vertices.colors = (0..stencils.len()).map(color).collect();
    }
    Ok((Elements::Strokes(topology, vertices, indices), keys))
}

fn lines(prim: Prim, point_count: usize) -> Result<(Vec<Stencil>, Vec<u32>)> {
    let (basis, wrap) = (Basis::of(prim), prim.get::<String>("wrap").unwrap_or_default());
    let per_point = if basis == Basis::Linear { 1 } else { LINES_PER_SEGMENT };
    prim.stage.loading.reserve(point_count, per_point * VERTEX_BYTES, "control points")?;
    let (mut stencils, mut indices, mut first) = (Vec::new(), Vec::new(), 0);
    for (curve, count) in array::<u32>(prim, "curveVertexCounts").into_iter().enumerate() {
        if first + count as usize > point_count {
            prim.warn("has too few points for its curves, and the rest were left out");
            break;
        }
        let start = stencils.len() as u32;
        stencils.extend(basis.stencils(&wrap, curve, first, count as usize));
        indices.extend((start + 1..stencils.len() as u32).flat_map(|end| [end - 1, end]));
        first += count as usize;
    }
    Ok((stencils, indices))
}

/// A primvar's value at each vertex.
fn along(primvar: &Primvar, stencils: &[Stencil], point_count: usize) -> Option<Vec<Vec3>> {
    let (values, is_uniform) = (primvar.flattened::<Vec3>()?, primvar.rate() == Rate::Uniform);
    let value = |stencil: &Stencil| match is_uniform {
        true => values.get(stencil.curve).copied(),
        false => (values.len() >= point_count).then(|| stencil.apply(&values)),
    };
    let all: Option<_> = stencils.iter().map(value).collect();
    if all.is_none() {
        primvar.prim.warn(format_args!(
            "has no {} for each curve or point, and it was dropped",
            primvar.name
        ));
    }
    all
}
