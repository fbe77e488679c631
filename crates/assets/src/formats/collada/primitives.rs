//! The index lists of a mesh's primitives, as polygons or as lines.

use earcut::Earcut;
use glam::DVec3;

use super::document::{Collada, Element, kind_of};
use super::sources::{Source, read_indices, whole};
use crate::Topology;
use crate::loading::Result;
use crate::text::xml::ElementExt;

pub(super) const KINDS: [&str; 7] =
    ["triangles", "polylist", "polygons", "tristrips", "trifans", "lines", "linestrips"];

/// Joining holes to their outline takes quadratic time.
const MAX_CORNERS_WITH_HOLES: usize = 8192;

/// The corners of one primitive. Each corner has one index for each offset of its inputs.
pub(super) struct Corners {
    pub topology: Topology,
    /// The number of corners of each polygon. Without any, all are triangles or lines.
    pub face_sizes: Vec<u32>,
    /// The offset of the index into `<vertices>`.
    pub vertex_offset: usize,
    stride: usize,
    indices: Vec<u32>,
}

/// The offset of an input's index within a corner.
pub(super) fn offset_of(input: Element) -> usize {
    whole(input, "offset").unwrap_or(0)
}

impl Corners {
    pub fn read(primitive: Element, positions: &Source, collada: &Collada) -> Result<Self> {
        let kind = kind_of(primitive);
        let mut corners = Self {
            topology: if kind.starts_with("line") { Topology::Lines } else { Topology::Triangles },
            face_sizes: Vec::new(),
            vertex_offset: super::sources::input(primitive, "VERTEX").map_or(0, offset_of),
            stride: 1 + primitive.children_named("input").map(offset_of).max().unwrap_or(0),
            indices: Vec::new(),
        };
        for list in primitive.children() {
            match kind_of(list) {
                "p" => corners.add_list(kind, corners.read_list(list)?),
                "ph" if kind == "polygons" => corners.add_with_holes(list, positions, collada)?,
                "vcount" if kind == "polylist" => read_indices(list, &mut corners.face_sizes)?,
                _ => {}
            }
        }
        let found = corners.len();
        let needed = match kind {
            "triangles" => 3 * whole(primitive, "count").unwrap_or(0).max(found.div_ceil(3)),
            _ => corners.face_sizes.iter().map(|&size| size as usize).sum(),
        };
        if needed > found {
            return Err(
                primitive.broken(format_args!("it needs {needed} corners, and has {found}"))
            );
        }
        if let Some(last) = corners.indices_at(corners.vertex_offset).max()
            && last as usize >= positions.count
        {
            let count = positions.count;
            return Err(primitive.broken(format_args!("it uses the vertex {last} of only {count}")));
        }
        Ok(corners)
    }

    pub fn len(&self) -> usize {
        self.indices.len() / self.stride
    }

    /// Each corner's index for the inputs at an offset.
    pub fn indices_at(&self, offset: usize) -> impl Iterator<Item = u32> {
        self.indices.chunks_exact(self.stride).map(move |corner| corner[offset])
    }

    fn read_list(&self, list: Element) -> Result<Vec<u32>> {
        let mut indices = Vec::new();
        read_indices(list, &mut indices)?;
        let (count, stride) = (indices.len(), self.stride);
        if count % stride != 0 {
            return Err(list.broken(format_args!("it has {count} indices, {stride} to a corner")));
        }
        Ok(indices)
    }

    fn add_list(&mut self, kind: &str, mut list: Vec<u32>) {
        let count = list.len() / self.stride;
        match kind {
            "tristrips" => {
                // Every other triangle of a strip is wound backwards.
                let triangles = (2..count).flat_map(|i| [i - 2 + i % 2, i - 1 - i % 2, i]);
                self.add_picked(&list, triangles);
            }
            "trifans" => self.add_picked(&list, (2..count).flat_map(|i| [0, i - 1, i])),
            "linestrips" => self.add_picked(&list, (1..count).flat_map(|i| [i - 1, i])),
            _ => {
                self.face_sizes.extend((kind == "polygons").then_some(count as u32));
                self.indices.append(&mut list);
            }
        }
    }

    fn add_picked(&mut self, list: &[u32], corners: impl Iterator<Item = usize>) {
        let stride = self.stride;
        self.indices.extend(corners.flat_map(|corner| &list[corner * stride..][..stride]));
    }

    fn add_with_holes(&mut self, ph: Element, positions: &Source, collada: &Collada) -> Result<()> {
        let Some(outline) = ph.child("p") else { return Ok(()) };
        let mut list = self.read_list(outline)?;
        let outline_end = list.len();
        let mut hole_starts = Vec::new();
        for hole in ph.children_named("h") {
            let hole = self.read_list(hole)?;
            if hole.len() >= 3 * self.stride {
                hole_starts.push((list.len() / self.stride) as u32);
                list.extend(hole);
            }
        }
        if list.len() / self.stride > MAX_CORNERS_WITH_HOLES && !hole_starts.is_empty() {
            collada.warn(format!(
                "a polygon has over {MAX_CORNERS_WITH_HOLES} corners, so its holes were filled"
            ));
            list.truncate(outline_end);
        }
        if list.len() == outline_end {
            self.add_list("polygons", list);
            return Ok(());
        }
        let corners = list.chunks_exact(self.stride);
        let points = corners.map(|corner| positions.vector(corner[self.vertex_offset] as usize));
        let triangles = triangulate(&Vec::from_iter(points), &hole_starts);
        self.face_sizes.extend(std::iter::repeat_n(3, triangles.len() / 3));
        self.add_picked(&list, triangles.into_iter().map(|corner| corner as usize));
        Ok(())
    }
}

/// Cuts an outline and the holes that follow it into triangles, which keep the outline's winding.
fn triangulate(points: &[DVec3], hole_starts: &[u32]) -> Vec<u32> {
    let area = |[a, b, c]: [usize; 3]| (points[b] - points[a]).cross(points[c] - points[a]);
    let normal: DVec3 = (2..hole_starts[0] as usize).map(|i| area([0, i - 1, i])).sum();
    let mut triangles = Vec::new();
    if normal == DVec3::ZERO || !points.iter().all(|point| point.as_vec3().is_finite()) {
        return triangles;
    }
    let axis = normal.abs().max_position();
    let flat = points.iter().map(|point| [1, 2].map(|step| (point - points[0])[(axis + step) % 3]));
    Earcut::new().earcut(flat, hole_starts, &mut triangles);
    for triangle in triangles.as_chunks_mut::<3>().0 {
        if area(triangle.map(|corner| corner as usize)).dot(normal) < 0.0 {
            triangle.swap(1, 2);
        }
    }
    triangles
}
