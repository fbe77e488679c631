//! Shadow maps for all lights of a batch, drawn through the same culling and rasterizers.

mod cascades;
mod fitted;
mod local;
mod planned;

use bytemuck::Zeroable;

pub(crate) use self::fitted::FittedShadows;
use self::planned::ShadowPlan;
use crate::Result;
use crate::frame::{FrameContext, ShadowMaps, ViewDesc, VisibilityBuffer};
use crate::shaders::{self, VIEW_SEES_BACK_FACES};

/// A still with fewer pixels than this gets fitted maps. A larger one is better off with maps that its
/// samples share, and often its views too.
const MAX_FITTED_PIXELS: u32 = 512 * 512;

/// How a batch gets its shadow maps. The choice never depends on a camera, so a view looks the same in
/// any batch. Each constructor gives `None` if nothing casts a shadow.
#[expect(clippy::large_enum_variant, reason = "a steady frame is to allocate nothing")]
pub(crate) enum Shadows {
    Planned(ShadowPlan),
    Fitted(FittedShadows),
}

impl Shadows {
    /// The maps of views that are yet to be [added](Self::add_view).
    pub fn planned(frame: &FrameContext) -> Option<Self> {
        casts_shadows(frame).then(|| Self::Planned(ShadowPlan::new(frame)))
    }

    /// The maps that suit stills of `size` pixels.
    pub fn for_stills(frame: &FrameContext, size: [u32; 2]) -> Option<Self> {
        let is_small = size[0] * size[1] < MAX_FITTED_PIXELS;
        let fitted = Self::fitted(frame, size)?;
        let maps = u64::from(fitted.maps_per_view());
        if is_small && fitted.unshadowed_lights == 0 && maps <= max_maps(frame) {
            return Some(Self::Fitted(fitted));
        }
        Self::planned(frame)
    }

    /// The maps of views of `size` pixels, whose cameras the CPU need not know.
    pub fn fitted(frame: &FrameContext, size: [u32; 2]) -> Option<FittedShadows> {
        casts_shadows(frame).then(|| FittedShadows::new(frame, size))
    }

    /// Adds the maps of the batch's next view, which is part of an image of `image_size` pixels.
    pub fn add_view(
        &mut self,
        frame: &FrameContext,
        view: &ViewDesc,
        image_size: [u32; 2],
    ) -> Result<()> {
        match self {
            Self::Planned(plan) => plan.add_view(frame, view, image_size),
            Self::Fitted(_) => Ok(()),
        }
    }

    /// The most lights in any view that have found no room for their maps.
    pub fn unshadowed_lights(&self) -> usize {
        match self {
            Self::Planned(plan) => plan.unshadowed_lights,
            Self::Fitted(fitted) => fitted.unshadowed_lights,
        }
    }

    /// Draws the maps. Planned ones that are `kept` serve the later frames that need the same.
    pub fn draw(
        &self,
        frame: &mut FrameContext,
        visibility: VisibilityBuffer,
        kept: bool,
    ) -> Result<ShadowMaps> {
        match self {
            Self::Planned(plan) => plan.draw(frame, kept),
            Self::Fitted(fitted) => fitted.draw(frame, visibility),
        }
    }
}

/// Tells the user that `count` lights cast no shadows, if any.
pub(crate) fn warn_of_unshadowed(count: usize) {
    if count > 0 {
        tracing::warn!(
            "the {count} least important lights cast no shadows: the shadow maps are full"
        );
    }
}

fn casts_shadows(FrameContext { settings, scene, world, .. }: &FrameContext) -> bool {
    // No path meets a splat, so splats take their shadows from maps in any picture.
    settings.shadows
        && (!settings.traces_paths() || scene.has_splats())
        && settings.debug_view.is_none()
        && world.lights().set().count > 0
        && scene.needs.has_surfaces()
        && scene.needs.has_triangles
        && scene.cluster_count > 0
}

/// The most maps that one view may have. Culling keeps a word for each instance in each map, and numbers
/// their clusters with one word.
fn max_maps(frame: &FrameContext) -> u64 {
    ((1 << 25) / u64::from(frame.scene.instance_count.max(1)))
        .min((1 << 30) / frame.scene.cluster_count)
}

/// A wall with one side keeps the scene's lights out from either. The key light is there to show the
/// model, and passes what cannot be seen from its side, unless it must agree with rays.
fn caster_flags(frame: &FrameContext) -> u32 {
    if frame.world.lights().is_key_light() && !frame.settings.gi { 0 } else { VIEW_SEES_BACK_FACES }
}

/// The fields of the shaders' maps that are not addresses.
fn sampling_constants(frame: &FrameContext, lights_per_view: u32) -> shaders::ShadowMaps {
    shaders::ShadowMaps {
        lights_per_view,
        shadow_distance: frame.settings.shadow_distance.unwrap_or(f32::MAX),
        caster_error: frame.shadow_lod_error(),
        receiver_error: frame.picture_lod_error(),
        ..Zeroable::zeroed()
    }
}
