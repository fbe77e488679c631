//! Makes one mesh of the points that a reader's threads have parsed.

use std::ops::Range;

use glam::{DVec3, Vec3};
use rayon::prelude::*;

use crate::formats::surface::{self, BATCH_FACES};
use crate::geometry::point_batches;
use crate::loading::{LoadContext, LoadError, Result, collect_in_order};
use crate::{Geometry, Handle, Mesh, Model, Node, Primitive, Summary, Vertices};

/// Roughly the most memory that a point takes while its cloud is loaded.
pub(super) const POINT_BYTES: usize = 96;
/// How many points a thread parses at a time.
pub(super) const BLOCK_POINTS: usize = 1 << 16;
pub(super) const SUMMARY: Summary = Summary { meshes: 1, materials: 0, textures: 0 };
/// How many points choose the origin. They are spread over the file, so the origin is central.
const ORIGIN_SAMPLES: usize = 1024;

/// Consecutive points, as the file has them. The colours and the normals are each empty, or as long
/// as the positions.
#[derive(Default)]
pub(super) struct Block {
    pub positions: Vec<DVec3>,
    /// The sRGB colours, which range up to 1, 255 or 65535.
    colors: Vec<Vec3>,
    normals: Vec<Vec3>,
    /// How many points were left out because they have no position.
    holes: usize,
    has_non_finite_color: bool,
}

impl Block {
    #[inline]
    pub fn push(&mut self, position: DVec3, color: Option<Vec3>, normal: Option<Vec3>) {
        if !position.as_vec3().is_finite() {
            self.holes += 1;
            return;
        }
        self.positions.push(position);
        self.has_non_finite_color |= color.is_some_and(|color| !color.is_finite());
        self.colors.extend(color);
        // Estimators write NaN where a point has too few neighbours.
        self.normals.extend(normal.map(Vec3::normalize_or_zero));
    }

    /// How many points the file has here, with or without a position.
    pub fn rows(&self) -> usize {
        self.positions.len() + self.holes
    }
}

/// The points of one file.
pub(super) struct Cloud {
    pub blocks: Vec<Block>,
    /// Whether the colours are whole codes, so that they cannot range from 0 to 1.
    pub has_color_codes: bool,
    /// Whether the points are the pixels of a depth image, in which holes are no mistake.
    pub is_organized: bool,
}

impl Cloud {
    pub fn new(blocks: Vec<Block>) -> Self {
        Self { blocks, has_color_codes: false, is_organized: false }
    }

    /// Compares the points that were found with the count that their file declares.
    pub fn check_count(&self, declared: u64, loading: &LoadContext) -> Result<()> {
        let found = self.blocks.iter().map(|block| block.rows() as u64).sum();
        if found < declared {
            return Err(super::truncated(found, declared));
        } else if found > declared {
            loading.warn(format!("it declares {declared} points, and all its {found} were read"));
        }
        Ok(())
    }

    /// The least and the greatest coordinates.
    pub fn bounds(&self) -> [DVec3; 2] {
        let positions = self.blocks.par_iter().flat_map_iter(|block| &block.positions);
        positions.map(|&position| [position; 2]).reduce(
            || [DVec3::INFINITY, DVec3::NEG_INFINITY],
            |[a, b], [c, d]| [a.min(c), b.max(d)],
        )
    }

    /// A model in the file's own axes and numbers.
    pub fn into_model(self, loading: &LoadContext) -> Result<Model> {
        if looks_geographic(self.bounds()) {
            loading.warn(
                "its x and y look like degrees beside heights in metres, which makes it a needle: \
                 project it to metres with PDAL or cs2cs"
                    .into(),
            );
        }
        let (origin, mesh) = self.into_mesh(loading)?;
        let nodes = vec![Node { mesh: Some(mesh), ..Node::default() }];
        Ok(Model { origin, nodes, summary: SUMMARY, ..Model::default() })
    }

    /// The origin, and the points relative to it.
    pub fn into_mesh(self, loading: &LoadContext) -> Result<(DVec3, Mesh)> {
        let count = self.blocks.iter().map(|block| block.positions.len()).sum();
        let indices = 0..index_count(count as u64)?;
        let is_faulty =
            |block: &Block| block.has_non_finite_color || (block.holes > 0 && !self.is_organized);
        if self.blocks.iter().any(is_faulty) {
            loading.note_non_finite();
        }
        let origin = self.origin(count);
        let vertices = self.into_vertices(origin, count);
        let material = Handle::new(surface::plain_material(!vertices.colors.is_empty()));
        let batches = point_batches(&vertices.positions, &Vec::from_iter(indices), BATCH_FACES);
        let primitives = collect_in_order(batches.into_par_iter().map(|batch| {
            let all = Vec::from_iter(0..batch.len() as u32);
            Ok(Primitive::new(Geometry::points(vertices.gather(&batch), &all)?, material.clone()))
        }))?;
        Ok((origin, Mesh::from_iter(primitives)))
    }

    /// Coloured points drop their normals, so that a scan is not shaded twice. Each block is freed
    /// once it is converted.
    fn into_vertices(self, origin: DVec3, count: usize) -> Vertices {
        let white = self.white();
        let has_normals = white.is_none() && self.mostly_has_normals(count);
        let mut vertices = Vertices::default();
        vertices.positions.reserve_exact(count);
        vertices.colors.reserve_exact(white.map_or(0, |_| count));
        for block in self.blocks {
            let positions = block.positions.par_iter();
            vertices.positions.par_extend(positions.map(|point| (point - origin).as_vec3()));
            if let Some(white) = white {
                vertices.colors.par_extend(block.colors.par_iter().map(|&color| {
                    let srgb = if color.is_finite() { color / white } else { Vec3::ONE };
                    surface::linear_color(srgb.extend(1.0))
                }));
            } else if has_normals {
                vertices.normals.extend(block.normals);
            }
        }
        vertices
    }

    fn origin(&self, count: usize) -> DVec3 {
        let positions = self.blocks.iter().flat_map(|block| &block.positions);
        let samples = positions.step_by(count.div_ceil(ORIGIN_SAMPLES).max(1));
        surface::origin_for(&Vec::from_iter(samples.copied()))
    }

    /// The value of a full channel, or `None` if there are no colours. Writers that have none store
    /// zeros, and many keep 8-bit codes in 16 bits.
    fn white(&self) -> Option<f32> {
        let colors = self.blocks.par_iter().flat_map_iter(|block| &block.colors);
        let finite = colors.filter(|color| color.is_finite());
        // Colours that were computed may overshoot a little.
        match finite.map(|color| color.max_element()).reduce(|| 0.0, f32::max) {
            ..=0.0 => None,
            ..2.0 if !self.has_color_codes => Some(1.0),
            ..=256.0 => Some(255.0),
            _ => Some(65535.0),
        }
    }

    /// Writers that have no normals store zeros.
    fn mostly_has_normals(&self, count: usize) -> bool {
        let normals = self.blocks.par_iter().flat_map_iter(|block| &block.normals);
        normals.filter(|&&normal| normal != Vec3::ZERO).count() * 2 >= count
    }
}

/// Decodes `count` points, a block at a time, on all threads.
pub(super) fn in_blocks(
    count: usize,
    loading: &LoadContext,
    decode: impl Fn(Range<usize>) -> Result<Block> + Sync,
) -> Result<Vec<Block>> {
    loading.add_work(count as u64);
    collect_in_order((0..count).into_par_iter().step_by(BLOCK_POINTS).map(|start| {
        let end = count.min(start + BLOCK_POINTS);
        decode(start..end).inspect(|_| loading.advance((end - start) as u64))
    }))
}

/// A count of points as the type of their indices.
pub(super) fn index_count(count: u64) -> Result<u32> {
    count.try_into().map_err(|_| {
        let cause = format!("it has {count} points, and a file has fewer than 2³²");
        LoadError::unsupported(cause, "Thin it or split it into tiles with PDAL")
    })
}

/// Whether bounds could be those of longitudes and latitudes.
pub(super) fn fits_degrees([min, max]: [DVec3; 2]) -> bool {
    let farthest = min.abs().max(max.abs());
    farthest.x <= 360.0 && farthest.y <= 180.0
}

/// Whether bounds are those of longitudes, latitudes and heights: a needle, away from zero.
pub(super) fn looks_geographic([min, max]: [DVec3; 2]) -> bool {
    /// A degree is 111 km, so land that rises by a thousandth of its width is this slender.
    const SLENDERNESS: f64 = 100.0;
    let size = max - min;
    let width = size.truncate().max_element();
    fits_degrees([min, max])
        && width > 0.0
        && size.z > SLENDERNESS * width
        && min.truncate().abs().max_element() > width.max(1.0)
}
