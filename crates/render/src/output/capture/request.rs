//! What a still is asked to hold.

use pyrolith_scene::{Camera, Snapshot};

use crate::Channel;

/// One view of a scene. A [`Camera`] converts to it.
#[derive(Clone, Copy, Debug)]
pub struct Shot {
    pub(crate) camera: Camera,
    pub(crate) next_camera: Camera,
}

impl Shot {
    /// Measures [motion](Channel::Motion) on the way to another camera.
    #[must_use]
    pub fn moving_to(self, next_camera: Camera) -> Self {
        Self { next_camera, ..self }
    }
}

impl From<Camera> for Shot {
    fn from(camera: Camera) -> Self {
        Self { camera, next_camera: camera }
    }
}

impl From<&Camera> for Shot {
    fn from(camera: &Camera) -> Self {
        Self::from(*camera)
    }
}

/// The size and the channels of captures.
#[derive(Clone)]
pub struct Request<'a> {
    pub(crate) size: [u32; 2],
    pub(crate) channels: Vec<Channel>,
    pub(crate) next_pose: Option<&'a Snapshot>,
    pub(crate) progress: Option<&'a (dyn Fn(f32) + Sync)>,
    pub(crate) allows_placeholders: bool,
    pub(crate) wants_statistics: bool,
}

impl<'a> Request<'a> {
    /// Without a picture among the channels, nothing is lit or shaded.
    pub fn new(size: [u32; 2], wanted: impl IntoIterator<Item = Channel>) -> Self {
        let wanted = Vec::from_iter(wanted);
        Self {
            size,
            channels: Channel::ALL
                .iter()
                .copied()
                .filter(|channel| wanted.contains(channel))
                .collect(),
            next_pose: None,
            progress: None,
            allows_placeholders: false,
            wants_statistics: false,
        }
    }

    /// Measures [motion](Channel::Motion) on the way to another pose of the same scene.
    #[must_use]
    pub fn moving_to(self, next_pose: &'a Snapshot) -> Self {
        Self { next_pose: Some(next_pose), ..self }
    }

    /// Tells `progress` the fraction of all its shots that has been submitted, from 0 to 1.
    #[must_use]
    pub fn with_progress(self, progress: &'a (dyn Fn(f32) + Sync)) -> Self {
        Self { progress: Some(progress), ..self }
    }

    /// Draws a placeholder for a [missing asset](pyrolith_scene::Scene::missing_asset), as a window
    /// does, where that would be an error.
    #[must_use]
    pub fn allowing_placeholders(self) -> Self {
        Self { allows_placeholders: true, ..self }
    }

    /// Also counts the [statistics](crate::Capture::statistics) of each picture.
    #[must_use]
    pub fn with_statistics(self) -> Self {
        Self { wants_statistics: true, ..self }
    }

    pub(crate) fn wants_picture(&self) -> bool {
        self.channels.iter().any(|channel| !channel.is_ground_truth())
    }

    pub(crate) fn wants_aovs(&self) -> bool {
        self.channels.iter().any(|channel| channel.is_ground_truth())
    }
}

impl std::fmt::Debug for Request<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Request")
            .field("size", &self.size)
            .field("channels", &self.channels)
            .finish_non_exhaustive()
    }
}
