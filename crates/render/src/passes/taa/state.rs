//! Decides each real-time frame's jitter, and how much the history counts for.

use pyrolith_scene::Camera;

use crate::Settings;
use crate::frame::FrameContext;
use crate::frame::jitter::Sample;

/// The most positions that jitter takes in turn. Half floats cannot add up many more.
const MAX_CYCLE: u32 = 32;
/// The history counts for this many frames while things move.
const MOVING_FRAMES: u32 = 8;

/// What one camera's frames have added up to, and what the last one showed.
#[derive(Clone)]
pub(crate) struct TaaState {
    camera: Camera,
    settings: Settings,
    world_id: u64,
    world_revision: u64,
    shader_revision: u64,
    is_replaced: bool,
    frames: u32,
    /// How many frames the history counts for.
    weight: u32,
    /// How many frames have come since the last change.
    still_frames: u32,
}

/// How one frame is blended with the history.
#[derive(Clone, Copy)]
pub(crate) struct TaaBlend {
    /// The least weight of the new frame. At 1 there is no history.
    pub factor: f32,
    /// Whether the camera, the scene or a shader differs from the last frame's.
    pub has_changed: bool,
    pub has_scene_changed: bool,
}

impl TaaState {
    pub fn new(frame: &FrameContext, camera: &Camera, shader_revision: u64) -> Self {
        Self {
            camera: *camera,
            settings: frame.settings.clone(),
            world_id: frame.world.id(),
            world_revision: frame.world.revision(),
            shader_revision,
            is_replaced: false,
            frames: 0,
            weight: 0,
            still_frames: 0,
        }
    }

    /// The camera of the last frame.
    pub fn camera(&self) -> Camera {
        self.camera
    }

    /// Whether further frames would no longer improve the picture.
    pub fn is_settled(&self) -> bool {
        self.still_frames >= self.cycle()
    }

    /// Moves on to a new frame. `is_replaced` says whether a user's pass does the anti-aliasing.
    pub fn advance(
        &mut self,
        frame: &FrameContext,
        camera: &Camera,
        shader_revision: u64,
        is_replaced: bool,
    ) -> (Sample, TaaBlend) {
        let sample = Sample::in_sequence(self.frames, self.cycle());
        let has_scene_changed = self.world_revision != frame.world.revision();
        let has_changed =
            has_scene_changed || self.camera != *camera || self.shader_revision != shader_revision;
        // Neither another scene nor a replacement leaves any history to go on with.
        if self.settings != *frame.settings
            || self.world_id != frame.world.id()
            || self.is_replaced != is_replaced
        {
            self.world_id = frame.world.id();
            self.settings = frame.settings.clone();
            self.weight = 0;
            self.still_frames = 0;
        }
        let max_weight = match (has_changed, self.still_frames) {
            (true, _) => MOVING_FRAMES,
            // What is left from the movement counts for little in the still that follows.
            (false, 0) => 2,
            (false, _) => 2 * self.cycle(),
        };
        self.weight = (self.weight + 1).min(max_weight);
        self.still_frames = if has_changed { 0 } else { self.still_frames.saturating_add(1) };
        self.frames = self.frames.wrapping_add(1);
        self.camera = *camera;
        self.world_revision = frame.world.revision();
        self.shader_revision = shader_revision;
        self.is_replaced = is_replaced;
        (sample, TaaBlend { factor: (self.weight as f32).recip(), has_changed, has_scene_changed })
    }

    fn cycle(&self) -> u32 {
        self.settings.samples.clamp(1, MAX_CYCLE)
    }
}
