//! One step of subdivision: the finer topology, and the weights that give its vertices.
//!
//! The rules are those of Catmull and Clark, 1978, and of Loop, 1987, with the semi-sharp creases of
//! DeRose, Kass and Truong, "Subdivision Surfaces in Character Animation", 1998.

use std::f32::consts::TAU;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::Scheme;

/// A control mesh, without its values. Every face has at least three corners.
#[derive(Clone, Default)]
pub(super) struct Cage {
    pub face_sizes: Vec<u32>,
    pub corners: Vec<u32>,
    /// For each corner, the sharpness of the edge to the next one.
    pub edge_sharpness: Vec<f32>,
    /// One for each vertex.
    pub vertex_sharpness: Vec<f32>,
}

/// A value that vertices can share out.
pub(super) trait Blend: Clone + Default {
    fn add_scaled(&mut self, other: &Self, weight: f32);
}

/// The sparse matrix from a cage's vertices to those of the finer cage.
pub(super) struct Stencils {
    child_count: usize,
    /// A child, its source and the weight. Sources count the parents first and then the children,
    /// since the points of faces enter into the others.
    terms: Vec<(u32, u32, f32)>,
}

impl Stencils {
    pub fn apply<T: Blend>(&self, parents: &[T]) -> Vec<T> {
        let mut children = vec![T::default(); self.child_count];
        for &(child, source, weight) in &self.terms {
            let mut sum = std::mem::take(&mut children[child as usize]);
            let source = source as usize;
            let value = parents.get(source).unwrap_or_else(|| &children[source - parents.len()]);
            sum.add_scaled(value, weight);
            children[child as usize] = sum;
        }
        children
    }

    fn add(&mut self, child: usize, source: usize, weight: f32) {
        if weight != 0.0 {
            self.terms.push((child as u32, source as u32, weight));
        }
    }
}

pub(super) struct Edge {
    ends: [usize; 2],
    face_count: u32,
    /// An edge that does not lie between two faces is infinitely sharp.
    pub sharpness: f32,
}

/// How a vertex's child is shared among the rules. What is left over keeps the vertex in its place.
#[derive(Clone, Copy, Default)]
struct VertexMask {
    valence: f32,
    smooth: f32,
    /// The share of the crease along the edges that are sharp now, and of that along those which
    /// stay sharp.
    creases: [f32; 2],
}

/// The sharpness above which an edge or a vertex is sharp in this step, and in the next one too.
const SHARP: [f32; 2] = [0.0, 1.0];

impl Cage {
    /// The range of each face's corners.
    pub fn faces(&self) -> impl Iterator<Item = Range<usize>> {
        self.face_sizes.iter().scan(0, |end, &size| {
            *end += size as usize;
            Some(*end - size as usize..*end)
        })
    }

    /// The distinct edges, and the index of each corner's edge to the next corner.
    pub fn edges(&self) -> (Vec<Edge>, Vec<usize>) {
        let mut known = FxHashMap::default();
        let mut edges = Vec::new();
        let mut of_corners = Vec::with_capacity(self.corners.len());
        for face in self.faces() {
            for corner in face.clone() {
                let [a, b] = [corner, next(&face, corner)].map(|c| self.corners[c] as usize);
                let ends = [a.min(b), a.max(b)];
                let index = *known.entry(ends).or_insert(edges.len());
                if index == edges.len() {
                    edges.push(Edge {
                        ends,
                        face_count: 0,
                        sharpness: self.edge_sharpness[corner],
                    });
                }
                edges[index].face_count += 1;
                of_corners.push(index);
            }
        }
        for edge in edges.iter_mut().filter(|edge| edge.face_count != 2) {
            edge.sharpness = f32::INFINITY;
        }
        (edges, of_corners)
    }

    /// The finer cage has a vertex for each vertex, then for each edge, and then for each face.
    pub fn refine(&self, scheme: Scheme) -> (Self, Stencils) {
        let (edges, corner_edges) = self.edges();
        let first_edge = self.vertex_sharpness.len();
        let first_face = first_edge + edges.len();
        let face_points = if scheme == Scheme::Loop { 0 } else { self.face_sizes.len() };
        let mut stencils = Stencils { child_count: first_face + face_points, terms: Vec::new() };
        let masks = self.vertex_masks(&edges);
        let smoothness = |edge: usize| 1.0 - edges[edge].sharpness.min(1.0);

        // The share that all neighbours together have in a smooth vertex, and each end in an edge.
        let (neighbours, ends): (fn(f32) -> f32, f32) = match scheme {
            Scheme::CatmullClark => (|n| 1.0 / n, 0.25),
            Scheme::Loop => (|n| 0.625 - (0.375 + 0.25 * (TAU / n).cos()).powi(2), 0.375),
        };
        let mut own_weights = vec![1.0; first_edge];
        let mut pull = |stencils: &mut Stencils, vertex: usize, source: usize, weight: f32| {
            own_weights[vertex] -= weight;
            stencils.add(vertex, source, weight);
        };
        for (index, face) in self.faces().enumerate() {
            if scheme == Scheme::Loop {
                for corner in face.clone() {
                    let (edge, opposite) = (corner_edges[corner], previous(&face, corner));
                    let weight = smoothness(edge) / 8.0;
                    stencils.add(first_edge + edge, self.corners[opposite] as usize, weight);
                }
                continue;
            }
            for &vertex in &self.corners[face.clone()] {
                stencils.add(first_face + index, vertex as usize, 1.0 / face.len() as f32);
            }
            let face_point = first_edge + first_face + index;
            for corner in face {
                let (edge, vertex) = (corner_edges[corner], self.corners[corner] as usize);
                let VertexMask { valence, smooth, .. } = masks[vertex];
                stencils.add(first_edge + edge, face_point, smoothness(edge) / 4.0);
                pull(&mut stencils, vertex, face_point, smooth / (valence * valence));
            }
        }
        for (index, edge) in edges.iter().enumerate() {
            for [vertex, other] in [edge.ends, [edge.ends[1], edge.ends[0]]] {
                stencils.add(first_edge + index, vertex, 0.5 + smoothness(index) * (ends - 0.5));
                let VertexMask { valence, smooth, creases } = masks[vertex];
                let along = (0..2).filter(|&step| edge.sharpness > SHARP[step]);
                let crease: f32 = along.map(|step| creases[step] / 8.0).sum();
                pull(&mut stencils, vertex, other, smooth * neighbours(valence) / valence + crease);
            }
        }
        for (vertex, weight) in own_weights.into_iter().enumerate() {
            stencils.add(vertex, vertex, weight);
        }
        (self.split_faces(scheme, &corner_edges, [first_edge, first_face]), stencils)
    }

    fn vertex_masks(&self, edges: &[Edge]) -> Vec<VertexMask> {
        #[derive(Clone, Copy, Default)]
        struct Ring {
            valence: f32,
            sharp_edges: [u32; 2],
            /// The sum and the count of the sharpnesses that run out in this step.
            fading: [f32; 2],
        }
        let fade = |ring: &mut Ring, sharpness: f32| {
            if sharpness > SHARP[0] && sharpness <= SHARP[1] {
                ring.fading = [ring.fading[0] + sharpness, ring.fading[1] + 1.0];
            }
        };
        let mut rings = vec![Ring::default(); self.vertex_sharpness.len()];
        for edge in edges {
            for vertex in edge.ends {
                let ring = &mut rings[vertex];
                ring.valence += 1.0;
                for (count, sharp) in ring.sharp_edges.iter_mut().zip(SHARP) {
                    *count += u32::from(edge.sharpness > sharp);
                }
                fade(ring, edge.sharpness);
            }
        }
        let mask = |(mut ring, &sharpness): (Ring, &f32)| {
            fade(&mut ring, sharpness);
            let present = ring.fading[0] / ring.fading[1].max(1.0);
            let mut mask = VertexMask { valence: ring.valence, ..VertexMask::default() };
            for (step, share) in [present, 1.0 - present].into_iter().enumerate() {
                match ring.sharp_edges[step] {
                    _ if sharpness > SHARP[step] => {}
                    0 | 1 => mask.smooth += share,
                    2 => mask.creases[step] = share,
                    _ => {}
                }
            }
            mask
        };
        rings.into_iter().zip(&self.vertex_sharpness).map(mask).collect()
    }

    /// Gives each corner a face. Loop's scheme adds one in the middle.
    fn split_faces(&self, scheme: Scheme, corner_edges: &[usize], firsts: [usize; 2]) -> Self {
        let [first_edge, first_face] = firsts;
        let softened = |sharpness: f32| (sharpness - 1.0).max(0.0);
        let edge_point = |corner: usize| (first_edge + corner_edges[corner]) as u32;
        let mut finer = Self::default();
        let mut add_face = |corners: &[(u32, f32)]| {
            finer.face_sizes.push(corners.len() as u32);
            finer.corners.extend(corners.iter().map(|corner| corner.0));
            finer.edge_sharpness.extend(corners.iter().map(|corner| softened(corner.1)));
        };
        for (index, face) in self.faces().enumerate() {
            for corner in face.clone() {
                let before = previous(&face, corner);
                let own = (self.corners[corner], self.edge_sharpness[corner]);
                let ahead = (edge_point(corner), 0.0);
                let behind = (edge_point(before), self.edge_sharpness[before]);
                match scheme {
                    Scheme::CatmullClark => {
                        add_face(&[own, ahead, ((first_face + index) as u32, 0.0), behind]);
                    }
                    Scheme::Loop => add_face(&[own, ahead, behind]),
                }
            }
            if scheme == Scheme::Loop {
                add_face(&[0, 1, 2].map(|corner| (edge_point(face.start + corner), 0.0)));
            }
        }
        finer.vertex_sharpness = self.vertex_sharpness.iter().copied().map(softened).collect();
        let face_points = if scheme == Scheme::Loop { 0 } else { self.face_sizes.len() };
        finer.vertex_sharpness.resize(first_face + face_points, 0.0);
        finer
    }
}

pub(super) fn next(face: &Range<usize>, corner: usize) -> usize {
    if corner + 1 == face.end { face.start } else { corner + 1 }
}

fn previous(face: &Range<usize>, corner: usize) -> usize {
    if corner == face.start { face.end - 1 } else { corner - 1 }
}
