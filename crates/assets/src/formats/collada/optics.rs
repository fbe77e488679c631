//! Cameras and lights.

use std::f32::consts::{FRAC_PI_2, PI};

use glam::{Affine3A, DVec3, Vec3};

use super::asset::Exporter;
use super::document::{Collada, Element, descendant, kind_of, name_of};
use crate::loading::Result;
use crate::text::xml::ElementExt;
use crate::{Bounds, Lens, Light, LightKind, Node};

/// A camera's lens, which is not valid if the camera lacks a field of view.
pub(super) fn lens(camera: Element, collada: &Collada) -> Result<Lens> {
    collada.charge(camera)?;
    let orthographic = descendant(camera, "orthographic");
    let optics = orthographic.or_else(|| descendant(camera, "perspective")).unwrap_or(camera);
    let number = |name| collada.number_of(optics, name).map(|one| one.filter(|&n| n > 0.0));
    let aspect = number("aspect_ratio")?.unwrap_or(1.0);
    let near = number("znear")?.unwrap_or(0.1) as f32;
    let lens = if orthographic.is_some() {
        let half_height = number("ymag")?.or(number("xmag")?.map(|half| half / aspect));
        let far = number("zfar")?.unwrap_or(1e6);
        Lens::orthographic(half_height.unwrap_or(0.0) as f32, near, far as f32)
    } else {
        let from_width = |xfov: f64| 2.0 * ((xfov.to_radians() / 2.0).tan() / aspect).atan();
        let fov_y = number("yfov")?.map(f64::to_radians).or(number("xfov")?.map(from_width));
        Lens::perspective(fov_y.unwrap_or(0.0) as f32, near)
    };
    Ok(lens.scaled(collada.asset.metres_per_unit as f32))
}

/// A light whose intensity may depend on its place.
#[derive(Clone, Copy)]
pub(super) struct Lamp {
    light: Light,
    /// The constant, linear and quadratic terms that divide the light, at a distance in metres.
    attenuation: Option<Vec3>,
}

impl Lamp {
    pub fn read(element: Element, collada: &Collada) -> Result<Option<Self>> {
        collada.charge(element)?;
        let common = element.child("technique_common").and_then(|one| one.first_element_child());
        let Some(common) = common else { return Ok(None) };
        let number = |name, default| collada.number_of(common, name).map(|n| n.unwrap_or(default));
        let color = common.child("color").map(|color| collada.numbers(color)).transpose()?;
        let mut color =
            color.and_then(|all| all.first_chunk().copied()).map_or(DVec3::ONE, DVec3::from);
        if let Some(holder) = descendant(element, "intensity").and_then(|one| one.parent()) {
            color *= collada.number_of(holder, "intensity")?.unwrap_or(1.0);
        }
        let color = color.as_vec3().max(Vec3::ZERO);
        let strength = color.max_element();
        if !strength.is_normal() {
            return Ok(None);
        }
        let kind = match kind_of(common) {
            "directional" => LightKind::Directional,
            "point" => LightKind::Point,
            "spot" => spot(number("falloff_angle", 180.0)?, number("falloff_exponent", 0.0)?),
            _ => {
                let name = name_of(element);
                collada
                    .warn(format!("the environment takes the place of the ambient light {name:?}"));
                return Ok(None);
            }
        };
        let unit = collada.asset.metres_per_unit;
        let terms = DVec3::new(
            number("constant_attenuation", 1.0)?,
            number("linear_attenuation", 0.0)? / unit,
            number("quadratic_attenuation", 0.0)? / (unit * unit),
        );
        let is_physical =
            matches!(collada.asset.exporter, Exporter::Blender { version } if version >= [2, 80]);
        // A colour of 1 makes a white surface white, which takes π lux. Blender writes its watts.
        let (intensity, attenuation) = match (kind, is_physical) {
            (LightKind::Directional, true) => (strength, None),
            (LightKind::Directional, false) => (PI * strength, None),
            (_, true) => (strength / (4.0 * PI), None),
            (_, false) => (PI * strength, Some(terms.as_vec3())),
        };
        let light = Light { kind, color: color / strength, ..Light::point(intensity) };
        Ok(Some(Self { light, attenuation }))
    }
}

/// A cone of `degrees` from side to side, whose light falls as a power of the cosine.
fn spot(degrees: f64, exponent: f64) -> LightKind {
    let outer_angle = (degrees.to_radians() as f32 / 2.0).clamp(1e-3, FRAC_PI_2);
    let nearly_full = 0.9_f32.powf(1.0 / exponent.max(1e-3) as f32).acos();
    LightKind::Spot { inner_angle: nearly_full.min(0.9 * outer_angle), outer_angle }
}

/// Gives nodes their lights. Real light falls with the square of the distance, and COLLADA's need
/// not, so each is matched at the centre of the meshes.
pub(super) fn set_intensities(lamps: &[(usize, Lamp)], nodes: &mut [Node]) {
    if lamps.is_empty() {
        return;
    }
    let mut worlds = Vec::<Affine3A>::with_capacity(nodes.len());
    let mut corners = Vec::new();
    for node in nodes.iter() {
        let above = node.parent.map_or(Affine3A::IDENTITY, |parent| worlds[parent]);
        let world = above * node.transform.matrix();
        for primitive in node.mesh.iter().flat_map(|mesh| mesh.primitives()) {
            let Bounds { min, max } = primitive.geometry.get().bounds();
            corners.extend([min, max].map(|corner| world.transform_point3(corner)));
        }
        worlds.push(world);
    }
    let bounds = Bounds::of(corners.into_iter().filter(|corner| corner.is_finite()));
    for &(node, Lamp { mut light, attenuation }) in lamps {
        if let Some(terms) = attenuation {
            // A light among the meshes is matched some way out, or it would light nothing.
            let least = bounds.min.distance(bounds.max) / 4.0;
            let distance = bounds.center().distance(worlds[node].translation.into()).max(least);
            let squared = distance * distance;
            let factor = squared / terms.dot(Vec3::new(1.0, distance, squared));
            light.intensity *= if factor.is_finite() && factor > 0.0 { factor } else { 1.0 };
        }
        nodes[node].light = light.intensity.is_finite().then_some(light);
    }
}
