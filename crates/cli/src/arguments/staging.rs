//! Translates the options into the plain types of the staging crate.

use pyrolith::render::Channel;
use pyrolith_staging::{
    CameraRig, CameraSource, Placement, Playback, Selector, Sequence, SettingsPatch, StagingOptions,
};

use super::{CameraOptions, ModelOptions, SequenceOptions, ViewOptions};
use crate::error::Result;
use crate::values::Switch;

/// The size of a picture or a window with no `--size`, except in a batch.
pub const DEFAULT_SIZE: [u32; 2] = [1920, 1080];

impl ModelOptions {
    pub fn placement(&self) -> Placement {
        Placement {
            up_axis: self.up_axis,
            normalize: false,
            variant: self.variant.clone().map(Selector::Name),
            animation: self.animation.clone().map(Selector::Name),
            time: self.time,
            joints: self.joint.clone(),
        }
    }
}

impl CameraOptions {
    fn rig(&self) -> CameraRig {
        CameraRig {
            eye: self.eye,
            target: self.target,
            up: self.up,
            fov_degrees: self.fov,
            intrinsics: self.intrinsics,
            file_camera: self.camera.clone(),
            azimuth_degrees: self.azimuth,
            elevation_degrees: self.elevation,
            distance: self.distance,
        }
    }
}

impl ViewOptions {
    /// The options for one still, with the loaded `settings`.
    pub fn staging(&self, settings: SettingsPatch, default_size: [u32; 2]) -> StagingOptions {
        StagingOptions {
            placement: Placement { normalize: self.camera.normalize, ..self.model.placement() },
            rig: self.camera.rig(),
            settings,
            size: self.size.unwrap_or(default_size),
            file_lights: self.look.file_lights == Switch::On,
            ground: self.look.ground,
            playback: Playback::Still,
            cameras: CameraSource::RigOrFile,
        }
    }
}

impl SequenceOptions {
    /// A batch `always_orbits`, and `render` takes the file's camera for a single view.
    pub fn sequence(&self, view: &ViewOptions, always_orbits: bool) -> Result<Sequence> {
        let options = pyrolith_staging::SequenceOptions {
            views: self.views,
            seed: self.seed,
            turntable: self.turntable,
            camera_list: self.cameras.clone(),
            fps: self.fps,
            frames: self.frames,
            motion: self.aov.contains(&Channel::Motion),
            next_time: self.next_time,
            next_eye: self.next_eye,
            next_target: self.next_target,
            size: view.size,
            always_orbits,
        };
        Ok(Sequence::new(options, &view.camera.rig())?)
    }
}
