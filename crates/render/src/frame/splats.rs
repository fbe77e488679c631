//! The colour of splats, as the passes that follow their blending see it.

use pyrolith_graph::{Bindings, BufferHandle, ImageHandle};

use crate::shaders::{self, NONE};

/// The colour of a batch's splats. It stays apart from the light, since it is not to be tone-mapped.
#[derive(Clone, Copy)]
pub(crate) struct SplatLayer {
    pub color: ImageHandle,
    /// Whether the colour is linear, and not in levels of sRGB.
    pub is_linear: bool,
}

impl SplatLayer {
    pub fn read(layer: Option<Self>, pass: &mut Bindings) -> shaders::SplatLayer {
        shaders::SplatLayer {
            color: layer.map_or(NONE, |layer| pass.sample(layer.color)),
            is_linear: layer.is_some_and(|layer| layer.is_linear).into(),
        }
    }

    pub fn store(self, pass: &mut Bindings) -> shaders::SplatLayer {
        shaders::SplatLayer { color: pass.store(self.color), is_linear: self.is_linear.into() }
    }
}

/// A batch's picture before the display. Each image is premultiplied by its share of a pixel.
#[derive(Clone, Copy)]
pub(crate) struct SceneColor {
    /// The exposed light of meshes and the background.
    pub light: ImageHandle,
    pub splats: Option<SplatLayer>,
}

impl From<ImageHandle> for SceneColor {
    fn from(light: ImageHandle) -> Self {
        Self { light, splats: None }
    }
}

/// A batch's splats, blended in front of the opaque surfaces.
#[derive(Clone, Copy)]
pub(crate) struct BlendedSplats {
    /// The splats behind all layers.
    pub layer: SplatLayer,
    /// For each fragment of a layer, the splats between it and the one before.
    pub veils: Option<BufferHandle>,
    /// The surface that the splats make in each pixel.
    pub surfaces: BufferHandle,
}
