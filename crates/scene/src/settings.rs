//! How a scene is lit and shown.

use pyrolith_assets::{Handle, HdrImage};
use serde::{Deserialize, Serialize};

use crate::file::record::diff_record;
use crate::file::schema::{EnvironmentRecord, ExposureRecord};

/// Which rasterizer draws triangles. Both give the same picture.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Rasterizer {
    /// The rasterizer that suits the adapter.
    #[default]
    Auto,
    /// The GPU's graphics pipeline.
    Hardware,
    /// Compute shaders, which are far faster on data-centre GPUs.
    Compute,
}

/// How light transport is computed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Integrator {
    /// Fast: direct light with shadow maps, and ambient occlusion or [global illumination](Settings::gi).
    #[default]
    Raster,
    /// Physically correct: paths of light.
    Path,
}

/// How a path samples the environment and emissive surfaces. All strategies converge to one
/// picture.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum PathSampling {
    /// Multiple importance sampling of the two strategies below.
    #[default]
    Combined,
    /// Light sampling alone, also called next-event estimation.
    Lights,
    /// BSDF sampling alone.
    Materials,
}

/// The settings of the path tracer. The default has 256 samples and 12 bounces.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct PathSettings {
    /// Paths for each pixel. Real-time frames take one each, and add them up until something changes.
    pub samples: u32,
    /// The most bounces along a path. 1 is direct light alone.
    pub bounces: u32,
    /// The random seed. The same seed gives the same noise.
    pub seed: u32,
    /// The most exposed radiance that a path of two bounces or more may carry. Clamping removes
    /// fireflies, and loses their energy.
    pub clamp: Option<f32>,
    /// The diameter of the lens. Above 0, what is out of focus is blurred.
    pub aperture: f32,
    /// The distance along the axis that is sharp, or `None` for that of the scene's centre.
    pub focus_distance: Option<f32>,
    /// Whether stills go through Open Image Denoise, which must be installed.
    pub denoise: bool,
    /// The sampling strategy, for comparing the strategies' noise. A scene file does not keep it.
    pub sampling: PathSampling,
}

impl Default for PathSettings {
    fn default() -> Self {
        Self {
            samples: 256,
            bounces: 12,
            seed: 0,
            clamp: None,
            aperture: 0.0,
            focus_distance: None,
            denoise: false,
            sampling: PathSampling::default(),
        }
    }
}

/// The curve from scene light to display light. The sRGB curve follows it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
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

/// Whether a still finds its own exposure, in place of that of its settings.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Metering {
    /// A still keeps the exposure of its settings.
    #[default]
    #[serde(skip)]
    Off,
    /// Every still is metered.
    Auto,
    /// A still is metered only if its subject would otherwise be mostly white or mostly black.
    WhenNeeded,
}

/// How wide the points of a cloud are drawn.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(
    rename_all = "snake_case",
    expecting = "the point size must be \"auto\" or a number of pixels"
)]
#[non_exhaustive]
pub enum PointSize {
    /// Points have a size in the world, which follows from their spacing. They are at least one
    /// pixel wide, and at most an eighth of the image's height.
    #[default]
    Auto,
    /// All points are this many pixels wide, from 1 to [`MAX_PIXELS`](Self::MAX_PIXELS).
    #[serde(untagged)]
    Pixels(f32),
}

impl PointSize {
    /// The greatest fixed width. The time that a cloud takes grows with the square of it.
    pub const MAX_PIXELS: f32 = 64.0;
}

/// The light that surrounds the scene.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Environment {
    /// A grey room with soft boxes, and a key light if the scene has no light of its own.
    #[default]
    Studio,
    /// Darkness: only the scene's own lights shine.
    None,
    /// An equirectangular image of linear light. Its top is +Y, its middle +X, and −Z is a quarter
    /// of the way across. If it holds a sun, that casts shadows.
    Panorama(Handle<HdrImage>),
    /// A clear sky over bare ground, with the [sun](Settings::sun) of the settings.
    Sky,
}

/// What shows where there is no surface.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Background {
    /// A neutral gradient.
    #[default]
    Backdrop,
    /// The environment, exposed and tone-mapped as surfaces are.
    Environment,
    /// Nothing: alpha is 0.
    Transparent,
    /// An sRGB colour, which comes out exactly as given.
    Color([u8; 3]),
}

/// What is shown in place of light.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DebugView {
    /// The shading normal in world space, from −1 as level 0 to 1 as level 255.
    Normals,
    /// The base colour, with its tint.
    BaseColor,
    /// From 0 as level 0 to 1 as level 255.
    Roughness,
    /// From white at the near side of the scene's bounds to black at the far side.
    Depth,
    /// A colour for each cluster of triangles.
    Clusters,
    /// The edges of the triangles that are seen.
    Wireframe,
    /// How many lights reach each point: black for none, then from blue to red at 32.
    LightCount,
}

impl DebugView {
    /// Every view.
    pub const ALL: &[Self] = &[
        Self::Normals,
        Self::BaseColor,
        Self::Roughness,
        Self::Depth,
        Self::Clusters,
        Self::Wireframe,
        Self::LightCount,
    ];
}

/// How a scene is lit and shown. Start from the default, and change fields.
///
/// The default has 16 samples, shadows, ambient occlusion, dither, level of detail and occlusion
/// culling, and no global illumination, fog, bloom, ground or grid. A scene file keeps the fields up
/// to [`path`](Self::path), but for its `denoise`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Settings {
    /// The light that surrounds the scene.
    pub environment: Environment,
    /// How far the environment is turned about +Y, in degrees from +Z towards +X.
    pub env_rotation: f32,
    /// A factor on all of the environment's light.
    pub env_intensity: f32,
    /// The azimuth and the elevation of the [sky](Environment::Sky)'s sun, in degrees. At an azimuth of
    /// 0 it is towards +Z, and at 90 towards +X.
    pub sun: [f32; 2],
    /// The extinction of fog at [`fog_height`](Self::fog_height), per unit of length. 0 is clear air.
    pub fog: f32,
    /// The height at which the fog has its stated density.
    pub fog_height: f32,
    /// The rise over which the fog thins by a factor of e.
    pub fog_falloff: f32,
    /// The sRGB albedo of the fog, which the environment and the directional lights shine on.
    pub fog_color: [u8; 3],
    /// What shows where there is no surface.
    pub background: Background,
    /// The exposure in stops. At 0, a white diffuse surface facing 1 lux has the linear value 1/π.
    pub exposure: f32,
    /// Whether stills choose the exposure. A window does that once, and then turns this off.
    pub metering: Metering,
    /// The curve from scene light to display light.
    pub tone_map: ToneMap,
    /// Samples for each pixel. Real-time frames take one each, and add them up over time. 1 is a
    /// single one at the pixel's centre, with no anti-aliasing.
    pub samples: u32,
    /// Whether lights cast shadows.
    pub shadows: bool,
    /// How far from the camera the shadows of directional lights reach, or `None` to fit the scene.
    pub shadow_distance: Option<f32>,
    /// Whether nearby surfaces occlude the environment's light.
    pub ambient_occlusion: bool,
    /// Whether the rasterizer has global illumination: bounced light, occlusion of the environment, light
    /// from emissive surfaces, and reflections. It takes the place of ambient occlusion.
    #[doc(alias = "global_illumination")]
    pub gi: bool,
    /// The fraction of their size at which real-time frames are rasterized, from 0.25 to 1. They are
    /// then upscaled over time. Stills and paths are always drawn at full size.
    pub render_scale: f32,
    /// How wide the points of a cloud are drawn.
    pub point_size: PointSize,
    /// Whether bright things glow.
    pub bloom: bool,
    /// Whether faint noise hides the steps between 8-bit levels.
    pub dither: bool,
    /// The height of an unseen, level plane below the scene, which catches its shadows.
    pub ground: Option<f32>,
    /// How light transport is computed.
    pub integrator: Integrator,
    /// The path tracer's settings, which replace those for samples, shadows and occlusion.
    pub path: PathSettings,
    /// What to show in place of light.
    pub debug_view: Option<DebugView>,
    /// Whether a grid lies on the plane y = 0.
    pub grid: bool,
    /// A still with a longer side than this is rendered in tiles, which bounds the memory that it
    /// takes on the GPU. It is rounded up to a power of two from 256 to 4096, or to 2048 with [`gi`](Self::gi).
    pub tile_size: u32,
    /// Which rasterizer draws triangles.
    pub rasterizer: Rasterizer,
    /// Whether a scene of over a million triangles uses coarser levels of detail, where they change
    /// the picture by less than a pixel.
    pub level_of_detail: bool,
    /// Whether to skip occluded geometry. This only makes frames faster.
    pub occlusion_culling: bool,
    /// Runs the render graph in its slow checking mode, which must not change the picture.
    pub check_graph: bool,
}

impl Settings {
    /// Whether pictures are path traced. Debug views never are.
    pub fn traces_paths(&self) -> bool {
        self.integrator == Integrator::Path && self.debug_view.is_none()
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            environment: Environment::default(),
            env_rotation: 0.0,
            env_intensity: 1.0,
            sun: [-50.0, 40.0],
            fog: 0.0,
            fog_height: 0.0,
            fog_falloff: 10.0,
            fog_color: [255; 3],
            background: Background::default(),
            exposure: 0.0,
            metering: Metering::Off,
            tone_map: ToneMap::default(),
            samples: 16,
            shadows: true,
            shadow_distance: None,
            ambient_occlusion: true,
            gi: false,
            render_scale: 1.0,
            point_size: PointSize::Auto,
            bloom: false,
            dither: true,
            ground: None,
            integrator: Integrator::default(),
            path: PathSettings::default(),
            debug_view: None,
            grid: false,
            tile_size: 4096,
            rasterizer: Rasterizer::default(),
            level_of_detail: true,
            occlusion_culling: true,
            check_graph: false,
        }
    }
}

// The settings that a scene file keeps. A field that is listed here is saved, read with a check of
// its type, and followed by the editor. `docs/scene.schema.json` must list it too.
diff_record! {
    SettingsRecord of Settings {
        converted {
            environment: EnvironmentRecord,
            exposure: ExposureRecord,
            path: PathRecord,
        }
        fields {
            env_rotation: f32,
            env_intensity: f32,
            sun: [f32; 2],
            fog: f32,
            fog_height: f32,
            fog_falloff: f32,
            fog_color: [u8; 3],
            background: Background,
            tone_map: ToneMap,
            samples: u32,
            shadows: bool,
            shadow_distance: Option<f32>,
            ambient_occlusion: bool,
            gi: bool,
            render_scale: f32,
            point_size: PointSize,
            bloom: bool,
            dither: bool,
            ground: Option<f32>,
            integrator: Integrator,
        }
    }
}

diff_record! {
    PathRecord of PathSettings {
        converted {}
        fields {
            samples: u32,
            bounces: u32,
            seed: u32,
            clamp: Option<f32>,
            aperture: f32,
            focus_distance: Option<f32>,
        }
    }
}

impl Settings {
    /// Copies from `after` each setting that a scene file keeps and that differs from `before`.
    pub fn copy_changes(&mut self, before: &Self, after: &Self) {
        SettingsRecord::between(after, before).apply(self);
        PathRecord::between(&after.path, &before.path).apply(&mut self.path);
        if after.environment != before.environment {
            self.environment = after.environment.clone();
        }
        if after.exposure != before.exposure {
            self.exposure = after.exposure;
            self.metering = after.metering;
        }
    }
}
