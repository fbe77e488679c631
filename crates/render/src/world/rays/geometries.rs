//! What rays need of each of a world's geometries: its BLAS, its corners and the CDF of its areas.

use std::sync::Arc;

use bytemuck::Zeroable;
use pyrolith_assets::Geometry;
use pyrolith_gpu::Buffer;

use super::blas::{Blas, TriangleTree};
use crate::Result;
use crate::resident::ImmediateContext;
use crate::resident::cdf::build_cdf;
use crate::resident::geometry::ResidentGeometry;
use crate::shaders::{Instance, RayGeometry};

pub(super) struct TracedGeometry {
    /// Holding the geometry's buffer keeps its address, which is its key, from being given to another.
    _buffer: Buffer,
    pub source: Arc<Geometry>,
    pub corners: Buffer,
    /// It has none while only the merged BLAS and posed instances show it.
    pub blas: Option<Blas>,
    /// The tree at rest, which each posed instance copies.
    rest_tree: Option<TriangleTree>,
    /// The CDF of its triangles' areas, and their total, once an instance of it emits light.
    areas: Option<(Buffer, f32)>,
    /// Where its only instance was first seen, and whether it has been anywhere else.
    first_place: Option<[[f32; 4]; 3]>,
    has_moved: bool,
}

impl TracedGeometry {
    pub fn new(resident: &ResidentGeometry, immediate: &mut ImmediateContext) -> Result<Self> {
        let source = Arc::clone(&resident.source);
        let corners = source.triangles().map(|corners| corners.map(|index| index as u32));
        Ok(Self {
            _buffer: resident.buffer.clone(),
            corners: immediate.upload("triangle corners", &Vec::from_iter(corners))?,
            source,
            blas: None,
            rest_tree: None,
            areas: None,
            first_place: None,
            has_moved: false,
        })
    }

    /// Takes note of its only instance, if it has just one that is drawn. Returns whether that has
    /// stayed in place, and in sight, since it was first seen.
    pub fn is_at_rest(&mut self, only_instance: Option<&Instance>) -> bool {
        let place = only_instance.map(|instance| instance.world_from_local);
        self.first_place = self.first_place.or(place);
        self.has_moved |= self.first_place != place;
        place.is_some() && !self.has_moved
    }

    /// A new BLAS for one posed instance.
    pub fn posable_blas(&mut self, immediate: &mut ImmediateContext) -> Result<Blas> {
        self.rest_tree.get_or_insert_with(|| TriangleTree::of(&self.source)).upload(immediate)
    }

    /// Returns twice its area, and uploads the CDF that goes with that.
    pub fn prepare_to_emit(&mut self, immediate: &mut ImmediateContext) -> Result<f32> {
        if let Some((_, total)) = self.areas {
            return Ok(total);
        }
        let area = |corners: [usize; 3]| {
            let [a, b, c] = corners.map(|index| self.source.vertices().positions[index]);
            (b - a).cross(c - a).length()
        };
        let (cdf, total) = build_cdf(self.source.triangles().map(area));
        self.areas = Some((immediate.upload("area CDF", &cdf)?, total));
        Ok(total)
    }

    /// Its row in the table, with its own `blas` or that of a pose.
    pub fn row(&self, blas: Option<&Blas>) -> RayGeometry {
        RayGeometry {
            blas: blas.map(|blas| blas.buffer.address()).unwrap_or_default(),
            corners: self.corners.address(),
            areas: self.areas.as_ref().map(|(cdf, _)| cdf.address()).unwrap_or_default(),
            triangle_count: self.source.triangle_count() as u32,
            ..Zeroable::zeroed()
        }
    }

    pub fn bytes(&self) -> u64 {
        let blas = self.blas.iter().map(|blas| &blas.buffer);
        blas.chain([&self.corners])
            .chain(self.areas.iter().map(|(cdf, _)| cdf))
            .map(Buffer::size)
            .sum()
    }
}
