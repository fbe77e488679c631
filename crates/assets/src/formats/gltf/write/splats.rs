//! The primitive of a cloud, in `KHR_gaussian_splatting`.

use std::borrow::Cow;

use glam::Vec3;
use rayon::prelude::*;
use serde_json::{Value, json};

use super::buffer::{Buffer, Usage};
use crate::formats::gltf::splats::{ANTIALIASED, LINEAR, SPLATTING, SRGB, harmonic_name};
use crate::{SplatCloud, SplatColorSpace, srgb};

/// A primitive with no material. Splats ignore theirs, so the tint goes into the harmonics.
pub(super) fn write(cloud: &SplatCloud, tint: Vec3, buffer: &mut Buffer) -> Value {
    let mut cloud = Cow::Borrowed(cloud);
    if tint != Vec3::ONE {
        cloud.to_mut().tint(tint);
    }
    let mut attributes = json!({
        "POSITION": buffer.add_positions(&cloud.positions),
        "COLOR_0": add_point_colors(&cloud, buffer),
        format!("{SPLATTING}:ROTATION"): buffer.add_vectors(&cloud.rotations),
        format!("{SPLATTING}:SCALE"): buffer.add_vectors(&cloud.scales),
        format!("{SPLATTING}:OPACITY"): buffer.add_vectors(&cloud.opacities),
    });
    let count = cloud.coefficient_count();
    for index in 0..count {
        let column: Vec<_> = cloud.harmonics.par_chunks(count).map(|all| all[index]).collect();
        attributes[format!("{SPLATTING}:{}", harmonic_name(index))] =
            buffer.add_vectors(&column).into();
    }
    let color_space = match cloud.color_space {
        SplatColorSpace::Srgb => SRGB,
        SplatColorSpace::Linear => LINEAR,
    };
    let extension = json!({"kernel": "ellipse", "colorSpace": color_space});
    let mut primitive =
        json!({"attributes": attributes, "mode": 0, "extensions": {SPLATTING: extension}});
    if cloud.is_antialiased {
        primitive["extras"] = json!({ANTIALIASED: true});
    }
    primitive
}

/// Adds the linear colours for a reader that lacks the extension, and draws points.
fn add_point_colors(cloud: &SplatCloud, buffer: &mut Buffer) -> usize {
    let color = |splat: usize| {
        let mean = SplatCloud::color_of(cloud.harmonics_of(splat)[0]).clamp(Vec3::ZERO, Vec3::ONE);
        let light = match cloud.color_space {
            SplatColorSpace::Srgb => mean.map(srgb::decode),
            SplatColorSpace::Linear => mean,
        };
        light.extend(cloud.opacities[splat]).to_array().map(|value| (value * 255.0).round() as u8)
    };
    let colors: Vec<_> = (0..cloud.len()).into_par_iter().map(color).collect();
    let accessor = buffer.add(colors.as_flattened(), 4, Usage::Vertices);
    buffer.accessors[accessor]["normalized"] = true.into();
    accessor
}
