//! Arbitrary output variables: the ground truth at each pixel's centre, at full detail and unfiltered.

use pyrolith_gpu::BufferAddress;
use pyrolith_graph::{Bindings, BufferHandle};

use crate::frame::{FrameContext, Plane, Views, VisibilityBuffer};
use crate::resident::material_shaders::MaterialFilter;
use crate::shaders::{AovPlanes, FEATURE_SPECULAR_GLOSSINESS, WriteAovs};
use crate::{Channel, Result};

const NAME: &str = "ground truth";

/// The ground truth that a frame is to write.
#[derive(Clone, Copy)]
pub(crate) struct AovTargets {
    /// The plane of each of [`Channel::ALL`] that is wanted.
    planes: [Option<Plane>; Channel::ALL.len()],
    /// The id and the class of each of a view's instances.
    labels: BufferHandle,
    /// The next pose of each instance, if motion is wanted.
    pub next_pose: Option<BufferHandle>,
}

impl AovTargets {
    /// Takes the ground truth among `planes`.
    pub fn new(
        planes: &[(Channel, Plane)],
        labels: BufferHandle,
        next_pose: Option<BufferHandle>,
    ) -> Self {
        let mut targets = Self { planes: Default::default(), labels, next_pose };
        for &(channel, plane) in planes {
            targets.planes[channel as usize] = Some(plane);
        }
        targets
    }

    /// The planes of all channels but motion.
    pub fn write(&self, pass: &mut Bindings) -> AovPlanes {
        AovPlanes {
            labels: pass.read(self.labels),
            depths: self.write_plane(pass, Channel::Depth),
            normals: self.write_plane(pass, Channel::Normal),
            ids: self.write_plane(pass, Channel::Id),
            classes: self.write_plane(pass, Channel::Class),
            base_colors: self.write_plane(pass, Channel::BaseColor),
        }
    }

    fn write_plane(&self, pass: &mut Bindings, channel: Channel) -> BufferAddress {
        self.planes[channel as usize].map(|plane| plane.write(pass)).unwrap_or_default()
    }
}

/// `visibility` must be drawn for `views` with no jitter and no level of detail.
pub(crate) fn write_aovs(
    frame: &mut FrameContext,
    views: Views,
    visibility: VisibilityBuffer,
    targets: AovTargets,
) -> Result<()> {
    let mut next_views = visibility.views;
    if targets.next_pose.is_some() {
        next_views = views.through_motion_cameras(frame, visibility.views)?;
    }
    let scene = frame.scene;
    let parameters = move |pass: &mut Bindings| WriteAovs {
        views: visibility.views.read(pass),
        next_views: next_views.read(pass),
        scene: scene.read(pass),
        visible: visibility.visible.read(pass),
        layers: visibility.read_layers(pass),
        pixels: pass.read(visibility.pixels),
        splats: visibility.read_splats(pass),
        planes: targets.write(pass),
        next: targets.next_pose.map(|next| pass.read(next)).unwrap_or_default(),
        flows: targets.write_plane(pass, Channel::Motion),
    };
    let each_pixel = visibility.views.each_pixel();
    let features = scene.needs.geometry_features;
    if targets.planes[Channel::BaseColor as usize].is_some() {
        let features = features | scene.texture_features | FEATURE_SPECULAR_GLOSSINESS;
        let dispatch = each_pixel.specialized([features, true.into()]);
        frame.compute_materials(NAME, MaterialFilter::All, dispatch, parameters);
    } else {
        let dispatch = each_pixel.specialized([features, false.into()]);
        frame.graph.compute_shader(NAME, dispatch, parameters);
    }
    Ok(())
}
