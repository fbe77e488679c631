//! Arbitrary output variables: the ground truth at each pixel's centre, at full detail and unfiltered.

use pyrolith_graph::{Bindings, BufferHandle};

use crate::frame::{FrameContext, ViewDesc, VisibilityBuffer};
use crate::passes::skinning;
use crate::resident::material_shaders::MaterialFilter;
use crate::shaders::{FEATURE_SPECULAR_GLOSSINESS, WriteAovs};
use crate::world::NextPose;
use crate::{Channel, Result};

const NAME: &str = "ground truth";

/// The ground truth that a frame is to write.
#[derive(Clone, Copy)]
pub(crate) struct AovTargets<'a> {
    /// A `[view, row, column]` buffer for each channel that is wanted.
    pub planes: &'a [(Channel, BufferHandle)],
    /// The id and the class of each instance.
    pub labels: &'a [[u32; 2]],
    /// The pose that motion is measured against, if that channel is wanted.
    pub next_pose: Option<&'a NextPose>,
}

/// `visibility` must be drawn for `views` with no jitter and no level of detail.
pub(crate) fn write_aovs(
    frame: &mut FrameContext,
    views: &[ViewDesc],
    visibility: VisibilityBuffer,
    targets: AovTargets,
) -> Result<()> {
    let labels = frame.graph.upload("labels", targets.labels);
    let (mut next_views, mut next) = (visibility.views, None);
    if let Some(pose) = targets.next_pose {
        skinning::deform(frame, &pose.deformations);
        next = Some(frame.graph.upload("next pose", &pose.motions));
        next_views = visibility.views.through_motion_cameras(frame, views)?;
    }
    let plane =
        |channel| targets.planes.iter().find(|plane| plane.0 == channel).map(|plane| plane.1);
    let planes = {
        use Channel::*;
        [Depth, Normal, Id, Class, BaseColor, Motion].map(plane)
    };

    let scene = frame.scene;
    let parameters = move |pass: &mut Bindings| {
        let [depths, normals, ids, classes, base_colors, flows] =
            planes.map(|plane| plane.map(|plane| pass.write(plane)).unwrap_or_default());
        WriteAovs {
            views: visibility.views.read(pass),
            next_views: next_views.read(pass),
            scene: scene.read(pass),
            visible: visibility.visible.read(pass),
            layers: visibility.read_layers(pass),
            pixels: pass.read(visibility.pixels),
            labels: pass.read(labels),
            next: next.map(|next| pass.read(next)).unwrap_or_default(),
            depths,
            normals,
            ids,
            classes,
            base_colors,
            flows,
        }
    };
    let each_pixel = visibility.views.each_pixel();
    let features = scene.needs.geometry_features;
    if plane(Channel::BaseColor).is_some() {
        let features = features | scene.texture_features | FEATURE_SPECULAR_GLOSSINESS;
        let dispatch = each_pixel.specialized([features, true.into()]);
        frame.compute_materials(NAME, MaterialFilter::All, dispatch, parameters);
    } else {
        frame.graph.compute_shader(
            NAME,
            each_pixel.specialized([features, false.into()]),
            parameters,
        );
    }
    Ok(())
}
