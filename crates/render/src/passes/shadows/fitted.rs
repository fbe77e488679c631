//! Shadow maps that the GPU fits to the surfaces which each view shows, with a few texels for each
//! pixel. They need no camera on the CPU, and cost in proportion to the picture.

use pyrolith_graph::Dispatch;

use super::{caster_flags, sampling_constants};
use crate::Result;
use crate::frame::{FrameContext, RasterMode, ShadowMaps, VisibilityBuffer};
use crate::passes::cull::{CullViews, PassKind};
use crate::passes::raster::rasterize_depth_in_compute;
use crate::shaders::{
    BIN_WORDS, BoundReceivers, CUBE_FACES, FITTED_CASCADES, FitShadowMaps, OPTION_LOCAL_LIGHTS,
    RECEIVER_BINS, RECEIVER_ROWS, View, bits,
};

/// The lights after these cast no shadow.
const MAX_LIGHTS: u32 = 32;
const TEXELS_PER_PIXEL: u32 = 3;
const MIN_TEXELS_PER_LIGHT: u32 = 1 << 13;
const MAX_TEXELS_PER_LIGHT: u32 = 1 << 24;

/// The maps that each view of a batch gets.
#[derive(Clone, Copy)]
pub(crate) struct FittedShadows {
    sun_count: u32,
    light_count: u32,
    texels_per_light: u32,
    /// The lights that have no maps.
    pub unshadowed_lights: usize,
}

impl FittedShadows {
    pub(super) fn new(frame: &FrameContext, [width, height]: [u32; 2]) -> Self {
        let lights = frame.world.lights().set();
        let light_count = lights.count.min(MAX_LIGHTS);
        Self {
            sun_count: lights.directional_count.min(light_count),
            light_count,
            texels_per_light: (TEXELS_PER_PIXEL * width * height)
                .clamp(MIN_TEXELS_PER_LIGHT, MAX_TEXELS_PER_LIGHT),
            unshadowed_lights: (lights.count - light_count) as usize,
        }
    }

    /// The most maps that a view can have. Those with no receivers stay empty.
    pub fn maps_per_view(&self) -> u32 {
        FITTED_CASCADES * self.sun_count + CUBE_FACES * (self.light_count - self.sun_count)
    }

    /// The memory that one view's maps take, without their culling.
    pub fn bytes_per_view(&self) -> u64 {
        let words = u64::from(self.texels_per_light + RECEIVER_BINS * BIN_WORDS);
        4 * words * u64::from(self.light_count)
            + size_of::<View>() as u64 * u64::from(self.maps_per_view())
    }

    pub(super) fn draw(
        self,
        frame: &mut FrameContext,
        visibility: VisibilityBuffer,
    ) -> Result<ShadowMaps> {
        let Self { sun_count, light_count, texels_per_light, .. } = self;
        let (views, lights) = (visibility.views, frame.scene.lights);
        let (constants, flags) = (sampling_constants(frame, light_count), caster_flags(frame));
        let (entries, map_count) = (views.count * light_count, views.count * self.maps_per_view());
        let graph = &mut *frame.graph;
        let bins = graph.buffer::<u32>("receivers", (entries * RECEIVER_BINS * BIN_WORDS).into());
        let maps = graph.buffer::<View>("shadow views", map_count.into());
        let maps_of_light = graph.buffer::<u32>("maps of each light", entries.into());
        let depths =
            graph.buffer::<u32>("shadow maps", u64::from(entries) * u64::from(texels_per_light));

        graph.clear(bins);
        let [width, height] = views.size();
        let each_column = Dispatch::threads([width, height.div_ceil(RECEIVER_ROWS), entries])
            .specialized([
                visibility.layers.is_some().into(),
                bits([(OPTION_LOCAL_LIGHTS, views.has_local_lights)]),
                visibility.splats.is_some().into(),
            ]);
        graph.compute_shader("bound receivers", each_column, move |pass| BoundReceivers {
            views: views.read(pass),
            pixels: pass.read(visibility.pixels),
            splats: visibility.read_splats(pass),
            layers: visibility.read_layers(pass),
            lights: pass.read(lights),
            bins: pass.write(bins),
            lights_per_view: light_count,
            shadow_distance: constants.shadow_distance,
        });
        let each_light = Dispatch::threads([entries, 1, 1]);
        graph.compute_shader("fit shadow maps", each_light, move |pass| FitShadowMaps {
            views: views.read(pass),
            lights: pass.read(lights),
            bins: pass.read(bins),
            maps: pass.write(maps),
            maps_of_light: pass.write(maps_of_light),
            jitter: views.jitter.into(),
            view_count: views.count,
            lights_per_view: light_count,
            sun_count,
            texels_per_light,
            flags,
            padding: 0,
        });
        let casters = CullViews {
            kind: PassKind::Shadows,
            mode: RasterMode::Compute,
            rows: maps,
            count: map_count,
            max_instances: views.max_instances,
            lod_error: frame.shadow_lod_error(),
        };
        rasterize_depth_in_compute(frame, casters, depths)?;
        Ok(ShadowMaps { views: maps, depths, maps_of_light, is_fitted: true, constants })
    }
}
