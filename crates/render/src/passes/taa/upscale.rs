//! Temporal upscaling: small frames, each with another jitter, add up to a large picture.

use glam::{UVec2, Vec2};
use pyrolith_gpu::Format;
use pyrolith_graph::ImageHandle;

use super::{Signal, resolve_each};
use crate::Result;
use crate::frame::temporal::Temporal;
use crate::frame::{Crop, FrameContext, Layers, SceneColor, ViewBatch, Views, VisibilityBuffer};
use crate::passes::motion::MotionVectors;
use crate::shaders::{EnlargeVisibility, SplatSurface, UpscaleTemporal};

/// A sample in the middle of an output pixel has a weight of 1. One that is anywhere in it has this on average.
const MEAN_SAMPLE_WEIGHT: f32 = 0.53;

/// The way from a frame's views to those of its output.
#[derive(Clone, Copy)]
pub(crate) struct Upscaler {
    views: ViewBatch,
    /// These have no jitter.
    pub output: ViewBatch,
    /// These take a position in the output to the frame.
    scale: Vec2,
    offset: Vec2,
}

impl Upscaler {
    /// `views` must be described, and `batch` is theirs.
    pub fn new(
        frame: &mut FrameContext,
        views: Views,
        batch: ViewBatch,
        size: [u32; 2],
    ) -> Result<Self> {
        let lens = views.described()[0].camera.lens;
        let [small, large] =
            [batch.size(), size].map(|size| lens.film(UVec2::from(size).as_vec2()));
        let scale = large.pixel / small.pixel;
        let offset = small.axis - large.axis * scale - batch.jitter;
        Ok(Self {
            views: batch,
            output: views.batch(frame, Crop::whole(size), Vec2::ZERO)?,
            scale,
            offset,
        })
    }

    /// The width of the output's pixels, in the frame's own.
    pub fn footprint(self) -> f32 {
        self.scale.y
    }

    /// Returns `color` added to the earlier frames, at the output's size. The next frame reads the result.
    pub fn resolve(
        self,
        frame: &mut FrameContext,
        color: SceneColor,
        motion: MotionVectors,
        temporal: Temporal,
    ) -> Result<SceneColor> {
        resolve_each(color, |image, signal| {
            self.resolve_image(frame, image, signal, motion, temporal)
        })
    }

    fn resolve_image(
        self,
        frame: &mut FrameContext,
        color: ImageHandle,
        signal: Signal,
        motion: MotionVectors,
        temporal: Temporal,
    ) -> Result<ImageHandle> {
        let Self { views, output, scale, offset } = self;
        let [previous_color, resolved] =
            frame.history_image_pair(signal.color, output.image_desc(Format::Rgba16Float))?;
        let [previous_weights, weights] =
            frame.history_image_pair(signal.weights, output.image_desc(Format::R32Float))?;
        // A pixel gets a sample only in some frames, so its history must span more of them than anti-aliasing's.
        let max_weight = (temporal.weight - 1) as f32 * MEAN_SAMPLE_WEIGHT * scale.y;
        let linear_sampler = frame.linear_sampler();
        let dispatch =
            output.each_pixel().specialized([temporal.has_changed, signal.is_light].map(u32::from));
        frame.graph.compute_shader("upscale", dispatch, move |pass| UpscaleTemporal {
            size: views.size(),
            output_size: output.size(),
            scale: scale.into(),
            offset: offset.into(),
            max_weight,
            color: pass.sample(color),
            motion: pass.sample(motion.current),
            previous_motion: pass.sample(motion.previous),
            previous_color: pass.sample(previous_color),
            previous_weights: pass.sample(previous_weights),
            resolved: pass.store(resolved),
            weights: pass.store(weights),
            linear_sampler,
            padding: 0,
        });
        Ok(resolved)
    }

    /// Returns `visibility` and the `motion` vectors at the output's size. The graph drops the pass if nothing reads them.
    pub fn enlarge(
        self,
        frame: &mut FrameContext,
        visibility: VisibilityBuffer,
        motion: ImageHandle,
    ) -> (VisibilityBuffer, ImageHandle) {
        let (Self { views, output, scale, offset }, graph) = (self, &mut *frame.graph);
        let pixels = graph.buffer::<[u32; 2]>("enlarged visibility", output.pixel_count());
        let enlarged_motion =
            graph.image("enlarged motion", output.image_desc(Format::Rgba16Float));
        let layers = visibility.layers.map(|layers| Layers {
            heads: graph.buffer::<u32>("enlarged layers", output.pixel_count()),
            ..layers
        });
        let splats = (visibility.splats)
            .map(|_| graph.buffer::<SplatSurface>("enlarged splat surfaces", output.pixel_count()));
        let dispatch =
            output.each_pixel().specialized([layers.is_some(), splats.is_some()].map(u32::from));
        graph.compute_shader("enlarge visibility", dispatch, move |pass| EnlargeVisibility {
            views: views.read(pass),
            output_views: output.read(pass),
            pixels: pass.read(visibility.pixels),
            enlarged_pixels: pass.write(pixels),
            heads: visibility.read_layers(pass).heads,
            enlarged_heads: layers.map(|layers| pass.write(layers.heads)).unwrap_or_default(),
            splats: visibility.read_splats(pass),
            enlarged_splats: splats.map(|splats| pass.write(splats)).unwrap_or_default(),
            scale: scale.into(),
            offset: offset.into(),
            motion: pass.sample(motion),
            enlarged_motion: pass.store(enlarged_motion),
        });
        (VisibilityBuffer { views: output, pixels, layers, splats, ..visibility }, enlarged_motion)
    }
}
