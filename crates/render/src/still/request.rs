//! What a still is asked to hold.

use pyrolith_scene::{Camera, Snapshot};

/// One plane of a [`Capture`](crate::Capture). Row 0 is the top.
///
/// All but the first two are ground truth. It is taken at each pixel's centre and at full detail, from
/// the nearest surface, be it opaque, blended or glass, and is 0 where there is none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Channel {
    /// The picture: four `u8` of sRGB, with straight alpha.
    Color,
    /// Its light: four `f32`, exposed and premultiplied, and not tone-mapped.
    Linear,
    /// One `f32`: the distance along the camera's axis.
    Depth,
    /// Three `f32`: the interpolated vertex normal in world space, whichever side is seen.
    Normal,
    /// One `u32`: the id of the entity's [`Label`](pyrolith_scene::Label).
    Id,
    /// One `u32`: its class.
    Class,
    /// Three `f32`: the linear base colour.
    BaseColor,
    /// Two `f32`: how far the point moves right and down, in pixels, on the way to the
    /// [next camera](Shot::moving_to) and the [next pose](Request::moving_to). It is not a number
    /// where the point goes behind the camera.
    Motion,
}

impl Channel {
    pub(crate) const TRUTH: [Self; 6] =
        [Self::Depth, Self::Normal, Self::Id, Self::Class, Self::BaseColor, Self::Motion];

    /// The values in a pixel.
    pub fn components(self) -> usize {
        match self {
            Self::Depth | Self::Id | Self::Class => 1,
            Self::Motion => 2,
            Self::Normal | Self::BaseColor => 3,
            Self::Color | Self::Linear => 4,
        }
    }

    /// The length of a plane of `size` pixels.
    pub fn bytes(self, size: [u32; 2]) -> usize {
        let value = if self == Self::Color { 1 } else { 4 };
        value * self.components() * size[0] as usize * size[1] as usize
    }
}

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
        let all = [Channel::Color, Channel::Linear].into_iter().chain(Channel::TRUTH);
        Self {
            size,
            channels: all.filter(|channel| wanted.contains(channel)).collect(),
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

    /// Tells `progress` the share of all its shots that has been submitted, from 0 to 1.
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

    pub(crate) fn pictures(&self) -> impl Iterator<Item = Channel> {
        self.channels.iter().copied().filter(|channel| !Channel::TRUTH.contains(channel))
    }

    pub(crate) fn wants_truth(&self) -> bool {
        self.pictures().count() < self.channels.len()
    }
}
