//! How a scene is lit and shown.

/// Which rasterizer draws triangles. Both give the same picture.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Rasterizer {
    /// The one that suits the adapter.
    #[default]
    Auto,
    /// The GPU's graphics pipeline.
    Hardware,
    /// Compute shaders, which are far faster on data-centre GPUs.
    Compute,
}

/// The curve from scene light to display light. The sRGB curve follows it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ToneMap {
    /// Khronos PBR Neutral, which keeps base colours as they are.
    #[default]
    Neutral,
    /// A filmic curve with strong contrast.
    Aces,
    /// A filmic curve that takes bright colours gently to white.
    Agx,
    /// None: whatever is brighter than white is cut off.
    Linear,
}

/// The light that surrounds the scene.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Environment {
    /// Soft light from all around, and a key light if the scene has no light of its own.
    #[default]
    Studio,
    /// Darkness: only the scene's own lights shine.
    None,
}

/// What shows where there is no surface.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Background {
    /// A neutral gradient.
    #[default]
    Backdrop,
    /// Nothing: alpha is 0.
    Transparent,
    /// An sRGB colour, which comes out exactly as given.
    Color([u8; 3]),
}

/// How a scene is lit and shown. Start from the default, and change fields.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Settings {
    /// The light that surrounds the scene.
    pub environment: Environment,
    /// What shows where there is no surface.
    pub background: Background,
    /// In stops. At 0, a white diffuse surface facing 1 lux has the linear value 1/π.
    pub exposure: f32,
    /// The curve from scene light to display light.
    pub tone_map: ToneMap,
    /// Samples for each pixel of a still. 1 is a single one at the pixel's centre.
    pub samples: u32,
    /// Which rasterizer draws triangles.
    pub rasterizer: Rasterizer,
    /// Runs the render graph in its slow checking mode, which must not change the picture.
    pub check_graph: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            environment: Environment::default(),
            background: Background::default(),
            exposure: 0.0,
            tone_map: ToneMap::default(),
            samples: 16,
            rasterizer: Rasterizer::default(),
            check_graph: false,
        }
    }
}
