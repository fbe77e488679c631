//! Global illumination. Rays leave the visible surfaces and go on as paths, and a denoiser joins their light
//! over space and time. In real time, the paths end early in a radiance cache.

mod cache;
mod denoise;
mod g_buffer;

use bytemuck::Zeroable;
use pyrolith_gpu::{Format, ImageDesc, ImageShape};
use pyrolith_graph::{Dispatch, ImageHandle};

use self::cache::RadianceCache;
use self::g_buffer::{GBuffer, Subject};
use crate::Result;
use crate::frame::jitter::Sample;
use crate::frame::temporal::Temporal;
use crate::frame::{FrameContext, IndirectLight, RaySceneBindings, Views, VisibilityBuffer};
use crate::resident::material_shaders::MaterialFilter;
use crate::shaders::{GatherLight, IndirectPaths, LIST_LAYERED, OccludeGround, SamplePattern};

/// A path bounces at most this often, which is the path tracer's default. The cache stands for further bounces.
const BOUNCES: u32 = 12;
const BOUNCES_WITH_CACHE: u32 = 6;
/// The G-buffer, the samples, their history and the denoiser's images take this much.
const BYTES_PER_PIXEL: u64 = 136;

/// Estimates the memory that the frame's indirect light takes for each pixel.
pub(crate) fn bytes_per_pixel(frame: &FrameContext) -> u64 {
    let has_layers = frame.settings.gi && frame.scene.needs.uses_list(LIST_LAYERED);
    BYTES_PER_PIXEL * u64::from(frame.traces_rays) * (1 + u64::from(has_layers))
}

/// Returns the light that reaches the opaque surfaces and the ground, and that which reaches the layers. Without
/// global illumination, only the ground has any. The layers of `visibility` must be sorted.
pub(crate) fn indirect_light(
    frame: &mut FrameContext,
    views: Views,
    visibility: VisibilityBuffer,
    rays: RaySceneBindings,
    sample: Sample,
    temporal: Option<Temporal>,
) -> Result<[Option<IndirectLight>; 2]> {
    let pattern = match temporal {
        Some(Temporal { frame_number, .. }) => SamplePattern {
            phase: [[0, 0], [1, 1], [1, 0], [0, 1]][frame_number as usize % 4],
            stride: 2,
            number: frame_number / 4,
        },
        None => SamplePattern { phase: [0; 2], stride: 1, number: sample.light_index },
    };
    let mut tracer = IndirectTracer { views, visibility, rays, pattern, temporal, cache: None };
    if !frame.settings.gi {
        let on_ground = tracer.occludes_ground().then(|| tracer.light(frame, Subject::Ground));
        return Ok([on_ground.transpose()?, None]);
    }
    if let Some(temporal) = temporal {
        let (size, anchor) = (visibility.views.size(), rays.constants.anchor);
        tracer.cache = Some(RadianceCache::from_history(frame, size, anchor, temporal)?);
    }
    let on_opaque = tracer.light(frame, Subject::Opaque)?;
    let on_layers = visibility.layers.map(|_| tracer.light(frame, Subject::Layers)).transpose()?;
    if let Some(cache) = tracer.cache {
        cache.resolve(frame);
    }
    Ok([Some(on_opaque), on_layers])
}

/// The rays of one frame.
struct IndirectTracer<'a> {
    views: Views<'a>,
    visibility: VisibilityBuffer,
    rays: RaySceneBindings,
    pattern: SamplePattern,
    /// This is `None` in a still, whose samples all show the same.
    temporal: Option<Temporal>,
    cache: Option<RadianceCache>,
}

impl IndirectTracer<'_> {
    fn occludes_ground(&self) -> bool {
        self.visibility.views.sees_ground && self.visibility.views.has_environment
    }

    /// How many pixels are traced, across and down.
    fn cells(&self) -> [u32; 2] {
        self.visibility.views.size().map(|side| side.div_ceil(self.pattern.stride))
    }

    /// Returns the light that reaches the surfaces of a `subject`.
    fn light(&self, frame: &mut FrameContext, subject: Subject) -> Result<IndirectLight> {
        let g_buffer = GBuffer::new(frame, self, subject)?;
        let views = self.visibility.views;
        let desc = ImageDesc::new(self.cells(), Format::Rgba16Float)
            .with_shape(ImageShape::Array(views.count));
        let diffuse = frame.graph.image("diffuse samples", desc);
        if subject != Subject::Layers && self.occludes_ground() {
            self.occlude_ground(frame, g_buffer, diffuse);
        }
        let mut samples = IndirectLight { diffuse, specular: None };
        if subject != Subject::Ground {
            let specular = *samples.specular.insert(frame.graph.image("specular samples", desc));
            self.gather(frame, g_buffer, diffuse, specular);
        }
        denoise::denoise(frame, self, g_buffer, samples)
    }

    /// The opaque surfaces' paths also update the cache.
    fn gather(
        &self,
        frame: &mut FrameContext,
        g_buffer: GBuffer,
        diffuse: ImageHandle,
        specular: ImageHandle,
    ) {
        let Self { rays, pattern, cache, .. } = *self;
        let (views, list_sizes) = (self.visibility.views, frame.list_sizes);
        let updated = cache.filter(|_| g_buffer.subject == Subject::Opaque);
        let update_groups = updated.map_or([0; 2], |cache| cache.update_groups);
        let [width, height] = [0, 1].map(|axis| self.cells()[axis].max(8 * update_groups[axis]));
        let slices = 2 * views.count + u32::from(updated.is_some());
        let variant = [rays.features, rays.options, cache.is_some().into()];
        let dispatch = Dispatch::threads([width, height, slices]).specialized(variant);
        let frame_number = self.temporal.map_or(0, |temporal| temporal.frame_number);
        let exposure = frame.settings.exposure.exp2();
        frame.compute_materials(
            "gather indirect light",
            MaterialFilter::All,
            dispatch,
            move |pass| GatherLight {
                paths: IndirectPaths {
                    views: views.read(pass),
                    rays: rays.read(pass),
                    g_buffer: g_buffer.read(pass),
                    cache: cache.map_or(Zeroable::zeroed(), |cache| cache.write(pass)),
                    list_sizes: pass.write_shared(list_sizes),
                    exposure,
                    bounces: if cache.is_some() { BOUNCES_WITH_CACHE } else { BOUNCES },
                },
                // No address may be null.
                changes: updated
                    .map_or(pass.write_shared(list_sizes), |cache| pass.write(cache.changes)),
                update_groups,
                pattern,
                frame_number,
                diffuse_samples: pass.store_shared(diffuse),
                specular_samples: pass.store(specular),
                padding: 0,
            },
        );
    }

    fn occlude_ground(&self, frame: &mut FrameContext, g_buffer: GBuffer, samples: ImageHandle) {
        let (views, rays, pattern) = (self.visibility.views, self.rays, self.pattern);
        let ([width, height], list_sizes) = (self.cells(), frame.list_sizes);
        let dispatch = Dispatch::threads([width, height, views.count])
            .specialized([rays.features, rays.options]);
        frame.compute_materials("occlude ground", MaterialFilter::All, dispatch, move |pass| {
            OccludeGround {
                views: views.read(pass),
                rays: rays.read(pass),
                g_buffer: g_buffer.read(pass),
                list_sizes: pass.write_shared(list_sizes),
                pattern,
                samples: pass.store_shared(samples),
                padding: 0,
            }
        });
    }
}
