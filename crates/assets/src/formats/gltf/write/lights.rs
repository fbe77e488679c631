//! Lights, as `KHR_lights_punctual` has them.

use std::f32::consts::FRAC_PI_2;

use glam::Vec3;
use serde_json::{Value, json};

use super::Warnings;
use crate::{Light, LightKind};

pub(super) const LIST: &str = "/extensions/KHR_lights_punctual/lights";

/// The widest cone. In single precision, a right angle rounds to more than glTF allows.
const MAX_ANGLE: f32 = FRAC_PI_2.next_down();
/// The least angle between the two cones of a spot, which glTF demands to differ.
const MIN_PENUMBRA: f32 = 1e-6;

pub(super) struct WrittenLight {
    pub index: usize,
    /// The factor that has moved from the light's colour to its intensity.
    pub gain: f32,
    pub kind: LightKind,
}

/// The light's JSON, and its [gain](WrittenLight::gain).
pub(super) fn write(mut light: Light, warnings: &mut Warnings) -> (Value, f32) {
    let radiance = light.color * light.intensity;
    if !radiance.is_finite() || light.color.min_element().min(light.intensity) < 0.0 {
        warnings.add("a light that is negative or not finite was made dark");
        (light.color, light.intensity) = (Vec3::ONE, 0.0);
    }
    let gain = light.color.max_element().max(1.0);
    let mut json = shape(&light, warnings);
    json["color"] = json!(light.color / gain);
    json["intensity"] = json!(light.intensity * gain);
    let is_local = light.kind != LightKind::Directional;
    if let Some(range) = light.range.filter(|range| is_local && range.is_normal()) {
        json["range"] = range.abs().into();
    }
    (json, gain)
}

fn shape(light: &Light, warnings: &mut Warnings) -> Value {
    match light.kind {
        LightKind::Directional => {
            if light.angular_diameter > 0.0 {
                warnings
                    .add("glTF's directional lights have no size, so their shadows became hard");
            }
            json!({"type": "directional"})
        }
        LightKind::Point => json!({"type": "point"}),
        LightKind::Spot { inner_angle, outer_angle } => {
            if outer_angle > FRAC_PI_2 {
                warnings.add("a spot light that is wider than a hemisphere was narrowed to one");
            }
            spot(inner_angle, outer_angle)
        }
        LightKind::Sphere { .. } => {
            warnings.add("glTF has no area lights, so each sphere became a point light");
            json!({"type": "point"})
        }
        LightKind::Rectangle { .. } | LightKind::Disc { .. } => {
            warnings.add("glTF has no area lights, so each rectangle or disc became a spot light");
            // The falloff is then the square of (cos θ / cos inner), and the flux that of a cosine
            // where cos inner is 3/4.
            spot(0.75f32.acos(), MAX_ANGLE)
        }
    }
}

fn spot(inner_angle: f32, outer_angle: f32) -> Value {
    let outer = if outer_angle.is_nan() { MAX_ANGLE } else { outer_angle };
    let outer = outer.clamp(MIN_PENUMBRA, MAX_ANGLE);
    let inner = inner_angle.max(0.0).min(outer - MIN_PENUMBRA);
    json!({"type": "spot", "spot": {"innerConeAngle": inner, "outerConeAngle": outer}})
}
