//! Ground truth: what lies at each pixel's centre, at full detail, with no filtering.

use pyrolith_graph::{Bindings, BufferHandle, Dispatch};

use crate::frame::FrameContext;
use crate::passes::raster::{VisibilityBuffer, rasterize};
use crate::resident::material_shaders::MaterialFilter;
use crate::shaders::{CameraView, FEATURE_SPECULAR_GLOSSINESS, View, WriteAovs};
use crate::{Channel, Result};

/// The channels in the order of the shader's outputs.
const PLANES: [Channel; 6] = {
    use Channel::*;
    [Depth, Normal, Id, Class, BaseColor, Motion]
};

/// The tables beside the instances, which all views of a frame share.
#[derive(Clone, Copy)]
pub(crate) struct AovTables {
    pub labels: BufferHandle,
    pub next: Option<BufferHandle>,
}

/// Draws a view with none of the picture's shortcuts.
pub(crate) fn rasterize_exactly(frame: &mut FrameContext, view: View) -> Result<VisibilityBuffer> {
    let shortcuts = (frame.scene.has_lod, frame.culls_occluded);
    (frame.scene.has_lod, frame.culls_occluded) = (false, false);
    let visibility = rasterize(frame, view, &mut None);
    (frame.scene.has_lod, frame.culls_occluded) = shortcuts;
    visibility
}

/// Returns a plane for each of `channels` that is ground truth.
pub(crate) fn measure(
    frame: &mut FrameContext,
    (camera, next_view): (CameraView, View),
    visibility: VisibilityBuffer,
    aov_tables: AovTables,
    channels: &[Channel],
) -> impl Iterator<Item = (Channel, BufferHandle)> + use<> {
    let (scene, size) = (frame.scene, camera.view.size);
    let planes = PLANES.map(|channel| {
        let bytes = channel.bytes(size) as u64;
        channels.contains(&channel).then(|| frame.graph.buffer::<u8>("ground truth", bytes))
    });
    let wants_color = channels.contains(&Channel::BaseColor);
    let coloring =
        if wants_color { scene.texture_features | FEATURE_SPECULAR_GLOSSINESS } else { 0 };
    let dispatch =
        Dispatch::pixels(size).specialized([scene.shape_features | coloring, wants_color.into()]);
    let parameters = move |pass: &mut Bindings| {
        let [depths, normals, ids, classes, base_colors, flows] =
            planes.map(|plane| plane.map(|plane| pass.write(plane)).unwrap_or_default());
        WriteAovs {
            camera,
            next_view,
            scene: scene.read(pass),
            visible: visibility.visible.read(pass),
            layers: visibility.read_layers(pass),
            pixels: pass.read(visibility.pixels),
            labels: pass.read(aov_tables.labels),
            next: aov_tables.next.map(|next| pass.read(next)).unwrap_or_default(),
            depths,
            normals,
            ids,
            classes,
            base_colors,
            flows,
        }
    };
    match wants_color {
        true => frame.compute_materials("ground truth", MaterialFilter::All, dispatch, parameters),
        false => frame.graph.compute_shader("ground truth", dispatch, parameters),
    }
    PLANES.into_iter().zip(planes).filter_map(|(channel, plane)| Some((channel, plane?)))
}
