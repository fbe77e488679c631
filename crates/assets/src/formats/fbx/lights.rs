//! Lights. FBX gives their intensity no unit, so it is chosen to light the scene as its author saw it.

use std::f64::consts::PI;

use glam::Vec3;
use ufbx::{LightAreaShape, LightDecay, LightType};

use super::math::{affine, number, vector};
use super::{FbxFile, Writer};
use crate::{Bounds, Light};

/// The value of the property `Intensity` that authoring programs show as 1.
const FULL_INTENSITY: f64 = 100.0;

/// A light, and what one unit of its property `Intensity` is worth. `lit` bounds the file's meshes.
pub(super) fn convert(
    file: FbxFile,
    source: &ufbx::Light,
    node: &ufbx::Node,
    lit: Bounds,
) -> (Light, f64) {
    let unit = file.scene.settings.unit_meters;
    let world_from_node = affine(&node.node_to_world);
    let scale = match (source.type_, file.writer) {
        // Blender's sun is in watts for each square metre, and its lamps are in watts.
        (LightType::Directional, Writer::Blender) => 1.0,
        (LightType::Area, Writer::Blender) => 1.0 / PI,
        (_, Writer::Blender) => 1.0 / (4.0 * PI),
        // Elsewhere, an intensity of 1 makes a white surface white.
        (LightType::Directional, _) => PI,
        _ => {
            let distance = typical_distance(world_from_node.translation.as_vec3(), lit);
            let distance = distance.unwrap_or(1.0 / unit);
            PI * falloff(source, distance) * (distance * unit).powi(2)
        }
    };
    let intensity = (source.intensity * scale) as f32;
    let [width, _, height] =
        [0, 1, 2].map(|i| (world_from_node.matrix3.col(i).length() * unit) as f32);
    let has_size = width.is_normal() && height.is_normal();
    let light = match (source.type_, source.area_shape) {
        (LightType::Directional, _) => Light::directional(intensity),
        (LightType::Spot, _) => spot(source, intensity),
        (LightType::Area, LightAreaShape::Rectangle) if has_size => {
            Light::rectangle(intensity, width, height)
        }
        (LightType::Area, LightAreaShape::Sphere) if has_size => {
            Light::sphere(intensity, width / 2.0)
        }
        _ => Light::point(intensity),
    };
    (light.with_color(vector(source.color).as_vec3()), scale / FULL_INTENSITY)
}

/// How far a light is from most of what it lights, in the file's units.
fn typical_distance(position: Vec3, lit: Bounds) -> Option<f64> {
    let distance = position.distance(lit.center()).max(lit.min.distance(lit.max) / 4.0);
    distance.is_normal().then_some(distance.into())
}

/// The share of a light that is left at a distance, by the law that the file names.
fn falloff(light: &ufbx::Light, distance: f64) -> f64 {
    let power = match light.decay {
        LightDecay::None => 0,
        LightDecay::Linear => 1,
        LightDecay::Quadratic => 2,
        LightDecay::Cubic => 3,
    };
    let start = number(&light.element, "DecayStart").filter(|&start| start > 0.0).unwrap_or(1.0);
    (start / distance).min(1.0).powi(power)
}

/// The file's angles span the whole cone, and a penumbra that lies inwards swaps them.
fn spot(light: &ufbx::Light, candela: f32) -> Light {
    let [inner, outer] = [light.inner_angle, light.outer_angle];
    let widest = Some(inner.max(outer)).filter(|&degrees| degrees > 0.0).unwrap_or(45.0).min(180.0);
    // Lights need some width to fade in.
    let narrowest = inner.min(outer).max(0.0).min(0.99 * widest);
    let half = |degrees: f64| degrees.to_radians() as f32 / 2.0;
    Light::spot(candela, half(narrowest), half(widest))
}
