//! How each real-time frame follows from the last: its jitter, and how much its history counts for.

use pyrolith_scene::Camera;

use super::FrameContext;
use super::jitter::Sample;
use crate::Settings;
use crate::world::RayUse;

/// The most positions that jitter takes in turn, for each output pixel. Half floats cannot add up many more.
const MAX_CYCLE: u32 = 32;
/// The history counts for this many frames while things move.
const MOVING_FRAMES: u32 = 8;
/// Indirect light takes this many frames to follow a change in the scene.
const SETTLING_FRAMES: u32 = 24;
/// Its noise is gone after this many more.
const CONVERGING_FRAMES: u32 = 64;

/// What one camera's frames have added up to, and what the last one showed.
#[derive(Clone)]
pub(crate) struct TemporalState {
    camera: Camera,
    settings: Settings,
    world_id: u64,
    world_revision: u64,
    shader_revision: u64,
    is_replaced: bool,
    frames: u32,
    /// How many frames the history counts for.
    weight: u32,
    /// How many frames have come since the last change, and since the last change to the scene.
    still_frames: u32,
    still_scene_frames: u32,
}

/// What a frame knows of those before it.
#[derive(Clone, Copy)]
pub(crate) struct Temporal {
    pub frame_number: u32,
    /// How many frames the picture is the mean of, with this one. At 1 there is no history of any kind.
    pub weight: u32,
    /// Whether the camera, the scene or a shader differs from the last frame's.
    pub has_changed: bool,
    pub has_scene_changed: bool,
    /// Whether indirect light may still be following a change.
    pub is_light_settling: bool,
}

impl TemporalState {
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
            still_scene_frames: 0,
        }
    }

    /// The camera of the last frame.
    pub fn camera(&self) -> Camera {
        self.camera
    }

    /// Whether further frames would no longer improve the picture.
    pub fn is_settled(&self) -> bool {
        let traces_rays = RayUse::Scene.if_needed_by(&self.settings) != RayUse::None;
        let for_light = if traces_rays { SETTLING_FRAMES + CONVERGING_FRAMES } else { 0 };
        self.still_frames >= self.cycle().max(for_light)
    }

    /// Moves on to a new frame. `is_replaced` says whether a user's pass does the anti-aliasing.
    pub fn advance(
        &mut self,
        frame: &FrameContext,
        camera: &Camera,
        shader_revision: u64,
        is_replaced: bool,
    ) -> (Sample, Temporal) {
        let has_scene_changed = self.world_revision != frame.world.revision();
        let is_relit = self.take_lighting(frame.settings);
        let may_light_differ =
            has_scene_changed || is_relit || self.shader_revision != shader_revision;
        let has_changed = may_light_differ || self.camera != *camera;
        // Neither another scene nor a replacement leaves any history to go on with.
        if self.settings != *frame.settings
            || self.world_id != frame.world.id()
            || self.is_replaced != is_replaced
        {
            self.world_id = frame.world.id();
            self.settings = frame.settings.clone();
            self.is_replaced = is_replaced;
            self.weight = 0;
            self.still_frames = 0;
            self.still_scene_frames = 0;
        }
        self.still_scene_frames =
            if may_light_differ { 0 } else { self.still_scene_frames.saturating_add(1) };
        let is_light_settling = self.still_scene_frames < SETTLING_FRAMES;
        let max_weight = match (has_changed, self.still_frames) {
            (true, _) => MOVING_FRAMES,
            // What is left from the movement counts for little in the still that follows.
            (false, 0) => 2,
            (false, _) if is_light_settling && frame.traces_rays => MOVING_FRAMES / 2,
            (false, _) => 2 * self.cycle(),
        };
        self.weight = (self.weight + 1).min(max_weight);
        let temporal = Temporal {
            frame_number: self.frames,
            weight: self.weight,
            has_changed,
            has_scene_changed,
            is_light_settling,
        };
        self.still_frames = if has_changed { 0 } else { self.still_frames.saturating_add(1) };
        self.frames = self.frames.wrapping_add(1);
        self.camera = *camera;
        self.world_revision = frame.world.revision();
        self.shader_revision = shader_revision;
        (Sample::in_sequence(temporal.frame_number, self.cycle()), temporal)
    }

    /// Takes over the settings that can be animated like a light, and says whether any has changed.
    fn take_lighting(&mut self, settings: &Settings) -> bool {
        let mut relit = self.settings.clone();
        (relit.sun, relit.env_rotation) = (settings.sun, settings.env_rotation);
        (relit.env_intensity, relit.fog) = (settings.env_intensity, settings.fog);
        (relit.fog_height, relit.fog_falloff) = (settings.fog_height, settings.fog_falloff);
        std::mem::replace(&mut self.settings, relit) != self.settings
    }

    /// An upscaled frame needs jitter enough to reach each output pixel a few times.
    fn cycle(&self) -> u32 {
        let samples = self.settings.samples.clamp(1, MAX_CYCLE);
        let scale = render_scale(&self.settings, self.is_replaced);
        if scale < 1.0 { (samples.max(4) as f32 / (scale * scale)).round() as u32 } else { samples }
    }
}

/// The fraction of their size at which real-time frames are drawn with these settings. It is 1 where
/// anti-aliasing `is_replaced`, since a user's pass knows nothing of upscaling.
pub(crate) fn render_scale(settings: &Settings, is_replaced: bool) -> f32 {
    let is_scaled = settings.render_scale < 1.0 && !settings.traces_paths() && !is_replaced;
    if is_scaled { settings.render_scale.max(0.25) } else { 1.0 }
}
