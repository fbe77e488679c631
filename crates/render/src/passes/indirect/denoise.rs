//! Denoises indirect light: first over time, and then over space as far as its remaining noise calls for.

use bytemuck::Zeroable;
use pyrolith_gpu::Format;
use pyrolith_graph::{Bindings, ImageHandle};

use super::IndirectTracer;
use super::g_buffer::GBuffer;
use crate::Result;
use crate::frame::temporal::Temporal;
use crate::frame::tiles::tile_margin;
use crate::frame::{FrameContext, IndirectLight};
use crate::shaders::{self, AccumulateLight, FilterLight};

/// The distance between the taps of each level of the filter.
const STEPS: [u32; 5] = [1, 2, 5, 12, 28];
/// Half floats cannot add up many more samples than this.
const MAX_SAMPLES: f32 = 64.0;
/// The history of a rough surface, and of a mirror, spans this many frames while the camera moves or the light settles.
const MOVING_FRAMES: [f32; 2] = [40.0, 12.0];
const SETTLING_FRAMES: [f32; 2] = [10.0, 10.0];

/// One kind of light on its way through the temporal pass.
#[derive(Clone, Copy)]
struct Signal {
    samples: ImageHandle,
    means: [ImageHandle; 2],
    noisy: ImageHandle,
}

impl Signal {
    fn bind(self, pass: &mut Bindings) -> shaders::Signal {
        shaders::Signal {
            samples: pass.sample(self.samples),
            previous_mean: pass.sample(self.means[0]),
            mean: pass.store(self.means[1]),
            noisy: pass.store(self.noisy),
        }
    }
}

pub(super) fn denoise(
    frame: &mut FrameContext,
    tracer: &IndirectTracer,
    g_buffer: GBuffer,
    samples: IndirectLight,
) -> Result<IndirectLight> {
    let mut light = accumulate(frame, tracer, g_buffer, samples)?;
    let views = tracer.visibility.views;
    // The filter reaches no further than a tile's margin, or than a small part of the picture.
    let longest = (views.crop.image_size[1] / 16).clamp(2, tile_margin(frame.settings) / 2);
    let steps = &STEPS[..STEPS.partition_point(|&step| step <= longest)];
    let desc = views.image_desc(Format::Rgba16Float);
    for step in steps {
        let filtered = IndirectLight {
            diffuse: frame.graph.image("filtered diffuse light", desc),
            specular: light.specular.map(|_| frame.graph.image("filtered reflections", desc)),
        };
        let variant = [light.specular.is_some().into(), (Some(step) == steps.last()).into()];
        let (dispatch, step) = (views.each_pixel().specialized(variant), step.cast_signed());
        frame.graph.compute_shader("filter indirect light", dispatch, move |pass| FilterLight {
            views: views.read(pass),
            g_buffer: g_buffer.read(pass),
            diffuse: pass.sample(light.diffuse),
            specular: light.specular.map_or(0, |image| pass.sample(image)),
            filtered_diffuse: pass.store(filtered.diffuse),
            filtered_specular: filtered.specular.map_or(0, |image| pass.store(image)),
            step,
            padding: 0,
        });
        light = filtered;
    }
    Ok(light)
}

fn accumulate(
    frame: &mut FrameContext,
    tracer: &IndirectTracer,
    g_buffer: GBuffer,
    samples: IndirectLight,
) -> Result<IndirectLight> {
    let (views, pattern) = (tracer.visibility.views, tracer.pattern);
    let desc = views.image_desc(Format::Rgba16Float);
    let [_, diffuse_key, specular_key, moments_key] = g_buffer.subject.history_keys();
    let mut signal = |key, samples| -> Result<_> {
        let means = frame.history_image_pair(key, desc)?;
        Ok(Signal { samples, means, noisy: frame.graph.image("noisy light", desc) })
    };
    let diffuse = signal(diffuse_key, samples.diffuse)?;
    let specular = samples.specular.map(|samples| signal(specular_key, samples)).transpose()?;
    let [previous_moments, moments] = frame.history_image_pair(moments_key, desc)?;
    let retention = match tracer.cache {
        Some(cache) => cache.retention,
        None => frame.graph.upload("retention", &[1f32]),
    };

    let samples_in = |frames: [f32; 2]| frames.map(|count| count / pattern.stride.pow(2) as f32);
    let max_samples = match tracer.temporal {
        _ if !g_buffer.has_history => [0.0; 2],
        Some(Temporal { is_light_settling: true, .. }) => samples_in(SETTLING_FRAMES),
        Some(Temporal { has_changed: true, .. }) => samples_in(MOVING_FRAMES),
        _ => [MAX_SAMPLES; 2],
    };
    let variant = [specular.is_some().into(), g_buffer.reprojection.is_some().into()];
    let dispatch = views.each_pixel().specialized(variant);
    frame.graph.compute_shader("accumulate indirect light", dispatch, move |pass| {
        AccumulateLight {
            views: views.read(pass),
            previous_views: g_buffer.previous_views.read(pass),
            g_buffer: g_buffer.read(pass),
            previous_surfaces: pass.read(g_buffer.previous_surfaces),
            reprojection: g_buffer.reprojection.map(|buffer| pass.read(buffer)).unwrap_or_default(),
            retention: pass.read(retention),
            pattern,
            diffuse: diffuse.bind(pass),
            specular: specular.map_or(Zeroable::zeroed(), |signal| signal.bind(pass)),
            previous_moments: pass.sample(previous_moments),
            moments: pass.store(moments),
            max_samples,
        }
    });
    Ok(IndirectLight { diffuse: diffuse.noisy, specular: specular.map(|signal| signal.noisy) })
}
