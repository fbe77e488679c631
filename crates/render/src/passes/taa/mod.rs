//! Temporal anti-aliasing: each real-time frame is one more sample of the frames before it.

use glam::Vec2;
use pyrolith_gpu::{Format, Image, ImageDesc, ImageUsage, Layout};
use pyrolith_graph::Dispatch;
use pyrolith_scene::Camera;

use crate::frame::views::{Crop, is_coprime, jitter};
use crate::frame::{FrameContext, ShadedView};
use crate::pipeline::hooks::Inputs;
use crate::resident::material_shaders::MaterialFilter;
use crate::shaders::{CameraView, LIST_LAYERED, ResolveTemporal, View, WriteMotionVectors};
use crate::{BuiltIn, Result, Settings};

/// The most positions that jitter takes in turn. Half floats cannot add up many more.
const LONGEST_CYCLE: u32 = 32;
/// How many frames history counts for while things move.
const MOVING_FRAMES: u32 = 8;

/// What one camera's frames hand on to the next.
#[derive(Clone)]
pub(crate) struct History {
    /// Colour and motion vectors of the last frame, and a pair for the next to overwrite.
    images: [[Image; 2]; 2],
    camera: Camera,
    settings: Settings,
    scene_revision: u64,
    shader_revision: u64,
    is_replaced: bool,
    frames: u32,
    /// How many frames the colour counts for, and how many of them came after the last change.
    weight: u32,
    still_frames: u32,
}

impl History {
    pub fn new(frame: &FrameContext, camera: &Camera, size: [u32; 2]) -> Result<Self> {
        let usage = ImageUsage::SAMPLED | ImageUsage::STORAGE;
        let desc = ImageDesc::new(size, Format::Rgba16Float).with_usage(usage);
        let image = || Image::new(frame.device, "history", desc);
        Ok(Self {
            images: [[image()?, image()?], [image()?, image()?]],
            camera: *camera,
            settings: frame.settings.clone(),
            scene_revision: frame.world.revision(),
            shader_revision: frame.shader_revision.count,
            is_replaced: false,
            frames: 0,
            weight: 0,
            still_frames: 0,
        })
    }

    /// Which sample the next frame is, and where in the pixel it lies.
    pub fn next_sample(&self) -> (u32, Vec2) {
        let cycle = self.cycle();
        // Steps of about the golden section keep successive samples apart.
        let step = (cycle * 5 / 8..).find(|&step| is_coprime(step, cycle)).unwrap_or(1);
        let index = self.frames % cycle * step % cycle;
        (index, jitter(index, cycle))
    }

    /// Whether further frames would no longer improve the picture.
    pub fn is_settled(&self) -> bool {
        self.still_frames >= self.cycle()
    }

    /// Returns `shaded` with its motion, and blended with the earlier frames.
    pub fn resolve(
        &mut self,
        frame: &mut FrameContext,
        camera: &Camera,
        view: CameraView,
        shaded: ShadedView,
    ) -> Result<ShadedView> {
        let (scene, size, linear_sampler) = (frame.scene, view.view.size, frame.linear_sampler);
        let previous_view = View::new(&self.camera, Crop::whole(size), self.next_sample().1)?;
        let scene_changed = self.scene_revision != frame.world.revision();
        let has_changed = scene_changed
            || self.camera != *camera
            || self.shader_revision != frame.shader_revision.count;
        let is_replaced = frame.has_replacement(BuiltIn::AntiAliasing);
        // A replacement leaves no history to go on with.
        let was_replaced = std::mem::replace(&mut self.is_replaced, is_replaced);
        if self.settings != *frame.settings || was_replaced != is_replaced {
            (self.settings, self.weight, self.still_frames) = (frame.settings.clone(), 0, 0);
        }
        let kept = if self.frames == 0 { Layout::Undefined } else { Layout::General };
        let [[previous_color, previous_vectors], [resolved, vectors]] =
            [(&self.images[0], kept), (&self.images[1], Layout::Undefined)].map(|(pair, from)| {
                pair.each_ref()
                    .map(|i| frame.graph.import_image("history", i, from, Layout::General))
            });

        let (motions, motion_count) = frame.world.import_motions(&mut frame.graph);
        let variant = [
            scene.shape_features | scene.layered_features,
            shaded.visibility.layers.is_some().into(),
        ];
        let dispatch = Dispatch::pixels(size).specialized(variant);
        let reach = MaterialFilter::Coverage(1 << LIST_LAYERED);
        frame.compute_materials("measure motion", reach, dispatch, move |pass| {
            WriteMotionVectors {
                camera: view,
                previous_view,
                scene: scene.read(pass),
                visible: shaded.visibility.visible.read(pass),
                layers: shaded.visibility.read_layers(pass),
                pixels: pass.read(shaded.visibility.pixels),
                motions: pass.read(motions),
                motion_count: if scene_changed { motion_count } else { 0 },
                vectors: pass.store(vectors),
            }
        });

        self.weight = match (has_changed, self.still_frames) {
            (true, _) => (self.weight + 1).min(MOVING_FRAMES),
            // What is left from the movement counts for little in the still that follows.
            (false, 0) => (self.weight + 1).min(2),
            (false, _) => (self.weight + 1).min(2 * self.cycle()),
        };
        let share = (self.weight as f32).recip();
        let inputs = Inputs { motion: Some(vectors), ..shaded.inputs };
        let replaced = frame.run_replacement(BuiltIn::AntiAliasing, &inputs, Some(shaded.color))?;
        if replaced.is_none() {
            frame.graph.compute_shader("resolve history", Dispatch::pixels(size), move |pass| {
                ResolveTemporal {
                    size,
                    share,
                    has_changed: has_changed.into(),
                    color: pass.sample(shaded.color),
                    vectors: pass.sample(vectors),
                    previous_color: pass.sample(previous_color),
                    previous_vectors: pass.sample(previous_vectors),
                    resolved: pass.store(resolved),
                    linear_sampler,
                }
            });
        }

        self.images.swap(0, 1);
        self.still_frames = if has_changed { 0 } else { self.still_frames.saturating_add(1) };
        self.frames = self.frames.checked_add(1).unwrap_or(1);
        (self.camera, self.scene_revision) = (*camera, frame.world.revision());
        self.shader_revision = frame.shader_revision.count;
        Ok(ShadedView { color: replaced.unwrap_or(resolved), inputs, ..shaded })
    }

    fn cycle(&self) -> u32 {
        self.settings.samples.clamp(1, LONGEST_CYCLE)
    }
}
