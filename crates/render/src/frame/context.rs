//! The frame under construction.

use bytemuck::Pod;
use pyrolith_assets::Bounds;
use pyrolith_gpu::{Adapter, Device, Feature};
use pyrolith_graph::{
    Bindings, BufferHandle, ComputeShader, Dispatch, Draw, Graph, GraphicsShader, Program,
};
use pyrolith_scene::DebugLine;

use super::{History, ViewContents};
use crate::resident::ResidentAssets;
use crate::resident::environment::PlacedEnvironment;
use crate::resident::material_shaders::MaterialFilter;
use crate::shaders::{BrdfLut, ListSizes};
use crate::world::{RenderWorld, SceneBindings};
use crate::{Error, Rasterizer, Result, Settings};

/// A rasterizer that the adapter can run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum RasterMode {
    Hardware,
    Compute,
}

impl RasterMode {
    pub fn choose(wanted: Rasterizer, adapter: &Adapter) -> Result<Self> {
        match (wanted, adapter.supports(Feature::Int64Atomics)) {
            (Rasterizer::Compute, false) => Err(Error::NoComputeRasterizer(adapter.name.clone())),
            (Rasterizer::Hardware, _) | (_, false) => Ok(Self::Hardware),
            (_, true) => Ok(Self::Compute),
        }
    }
}

/// A graph under construction, with all that its passes may need.
pub(crate) struct FrameContext<'a> {
    pub graph: &'a mut Graph,
    pub history: &'a mut History,
    pub device: &'a Device,
    pub settings: &'a Settings,
    pub assets: &'a ResidentAssets,
    pub world: &'a RenderWorld,
    pub scene: SceneBindings,
    pub debug_lines: &'a [DebugLine],
    /// The pixels in a point of text and lines.
    pub scale: f32,
    pub raster_mode: RasterMode,
    /// Whether the world was synced for rays.
    pub traces_rays: bool,
    /// The length of each growable list.
    pub capacities: ListSizes,
    /// Whether the tiles that overflow their list are drawn all the same, since no one will check.
    pub draws_overflow: bool,
    /// The buffer in which passes note the lengths that they needed.
    pub list_sizes: BufferHandle,
    /// The nodes of all linked lists of layers. They share a buffer, since they share a counter.
    pub fragments: BufferHandle,
}

impl FrameContext<'_> {
    /// The same frame, for a shorter time.
    pub fn reborrow(&mut self) -> FrameContext<'_> {
        FrameContext { graph: self.graph, history: self.history, ..*self }
    }

    /// The contents of a view that sees the whole scene, under the settings' environment.
    pub fn whole_scene(&self) -> ViewContents {
        let Self { settings, assets, .. } = self;
        let lights = self.world.lights().set();
        let environment =
            assets.environments.maps(PlacedEnvironment::of(settings), &assets.linear_sampler);
        // Finding the bounds again after many moves takes time, so a frame that has no use for them does not.
        let needs_bounds = (settings.shadows && lights.count > 0)
            || (settings.ambient_occlusion && environment.is_some())
            || settings.debug_view.is_some();
        let mut bounds = if needs_bounds { self.world.bounds(assets) } else { Bounds::EMPTY };
        if settings.debug_view.is_some() {
            // Clouds cast no shadow, and their floaters would only stretch the maps. Depths must span them.
            bounds = bounds.union(self.world.cloud_bounds(assets));
        }
        ViewContents {
            first_instance: 0,
            instance_count: self.scene.instance_count,
            bounds,
            lights,
            environment,
            point_size: settings.point_size,
        }
    }

    /// The index of a sampler that filters linearly and clamps.
    pub fn linear_sampler(&self) -> u32 {
        self.assets.linear_sampler.index()
    }

    pub fn brdf_lut(&self) -> BrdfLut {
        let image = self.assets.brdf_lut.sampled_index().unwrap_or(0);
        BrdfLut { image, linear_sampler: self.linear_sampler() }
    }

    /// How many pixels a level of detail may stray by in the picture. It is 0 for full detail.
    pub fn picture_lod_error(&self) -> f32 {
        // Several samples resolve finer things.
        self.lod_error(if self.settings.samples <= 1 { 1.0 } else { 0.5 })
    }

    /// The same in a shadow map, in texels. It is small, since it must be paid for with bias.
    pub fn shadow_lod_error(&self) -> f32 {
        self.lod_error(0.5)
    }

    fn lod_error(&self, tolerance: f32) -> f32 {
        if self.scene.lod_geometries.is_some() { tolerance } else { 0.0 }
    }

    /// Adds a compute pass that evaluates the materials which pass `filter`, custom ones included.
    pub fn compute_materials<S: ComputeShader>(
        &mut self,
        name: &'static str,
        filter: MaterialFilter,
        dispatch: Dispatch,
        parameters: impl Fn(&mut Bindings) -> S + Send + Sync + 'static,
    ) {
        match self.with_custom_materials::<S>(filter, S::SOURCES) {
            Some(program) => self.graph.compute(name, &program, dispatch, parameters),
            None => self.graph.compute_shader(name, dispatch, parameters),
        }
    }

    /// Adds a drawing pass that evaluates the materials which pass `filter`, custom ones included.
    pub fn draw_materials<S: GraphicsShader>(
        &mut self,
        name: &'static str,
        filter: MaterialFilter,
        draw: Draw,
        parameters: impl Fn(&mut Bindings) -> S + Send + Sync + 'static,
    ) {
        match self.with_custom_materials::<S>(filter, S::SOURCES) {
            Some(program) => self.graph.draw(name, &program, draw, parameters),
            None => self.graph.draw_shader(name, draw, parameters),
        }
    }

    /// The features of all opaque materials, with those that loading any triangle needs.
    pub fn opaque_features(&self) -> u32 {
        let classes = self.assets.classes.in_use(self.scene.needs.classes);
        classes.fold(self.scene.needs.geometry_features, |all, class| all | class.features)
    }

    /// A new buffer that holds `rows`. It has one even if they are empty, since shaders may load the first.
    pub fn upload_table<T: Pod>(&mut self, name: &'static str, rows: &[T]) -> BufferHandle {
        let blank = [T::zeroed()];
        self.graph.upload(name, if rows.is_empty() { &blank } else { rows })
    }

    fn with_custom_materials<S: 'static>(
        &self,
        filter: MaterialFilter,
        files: &[&str],
    ) -> Option<Program> {
        self.assets.material_shaders.built_in::<S>(self.world.shader_uses(), filter, files)
    }
}
