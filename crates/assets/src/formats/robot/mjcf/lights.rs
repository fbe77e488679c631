//! MuJoCo's Phong lights, as physical ones. A strength of 1 makes a white surface that faces the light
//! white. The environment takes the place of the headlight and of the ambient terms.

use std::f64::consts::{PI, SQRT_2};

use glam::{DVec3, Vec3};

use super::bodies::Bodies;
use super::elements::{self, Element};
use crate::formats::ModelBuilder;
use crate::formats::robot::tag::Tag;
use crate::joint::{Pose, rotation_from_z};
use crate::loading::Result;
use crate::{Light, Node};

/// MuJoCo clamps the sum of its lights. Here they are dimmed until no surface gets more than this,
/// which is what the default environment leaves below white.
const PEAK_STRENGTH: f64 = 0.6;

struct PhongLight<'e, 'a> {
    element: &'e Element<'a>,
    /// The light's place in its body.
    pose: Pose,
    position: DVec3,
    direction: DVec3,
    target: Option<DVec3>,
    color: DVec3,
}

pub(super) fn add(elements: &[Element], bodies: &Bodies, builder: &mut ModelBuilder) -> Result<()> {
    let shines = |element: &&Element| {
        element.tag.text("active") != Some("false") && element.tag.text("type") != Some("image")
    };
    let lights = elements::named(elements, "light").filter(shines);
    let lights = lights.map(|light| PhongLight::of(light, bodies)).collect::<Result<Vec<_>>>()?;
    let dimming = (PEAK_STRENGTH / peak_strength(&lights)).min(1.0);
    for phong in lights {
        let light = Some(phong.physical(dimming, bodies)?.with_color(phong.color.as_vec3()));
        let (parent, pose) = bodies.mount(phong.element, phong.pose)?;
        let name = phong.element.name();
        builder.add_posed(Node { name, parent: Some(parent), light, ..Node::default() }, pose)?;
    }
    Ok(())
}

/// The most that a surface could get, of those that face a cube's sides, edges and corners.
fn peak_strength(lights: &[PhongLight]) -> f64 {
    let grid = (0..27).map(|index| Vec3::from([1, 3, 9].map(|step| (index / step % 3 - 1) as f32)));
    let received = |normal: Vec3| {
        let normal = normal.normalize_or_zero().as_dvec3();
        let of_light =
            |it: &PhongLight| (-it.direction.dot(normal)).max(0.0) * it.color.max_element();
        lights.iter().map(of_light).sum()
    };
    grid.map(received).fold(0.0, f64::max)
}

impl<'e, 'a> PhongLight<'e, 'a> {
    fn of(element: &'e Element<'a>, bodies: &Bodies) -> Result<Self> {
        let tag = &element.tag;
        let ahead = tag.vector("dir")?.unwrap_or_default().normalize_or(DVec3::NEG_Z);
        let pose = element.pose()? * Pose::turned(rotation_from_z(-ahead));
        let Pose { position, rotation } = bodies.of(element).world_pose * pose;
        let target = bodies.target(element)?;
        let direction =
            target.map_or(rotation * DVec3::NEG_Z, |it| (it - position).normalize_or_zero());
        let color = tag.vector("diffuse")?.unwrap_or(DVec3::splat(0.7)).max(DVec3::ZERO);
        Ok(Self { element, pose, position, direction, target, color })
    }

    fn physical(&self, dimming: f64, bodies: &Bodies) -> Result<Light> {
        let tag = &self.element.tag;
        if tag.is_true("directional") || tag.text("type") == Some("directional") {
            return Ok(Light::directional((PI * dimming) as f32));
        }
        // A physical light falls off with distance, so it can equal MuJoCo's at one distance only.
        let (center, extent) = bodies.center_and_extent();
        let distance = self.position.distance(self.target.unwrap_or(center)).max(extent / 2.0);
        let terms = tag.vector("attenuation")?.unwrap_or(DVec3::X);
        let attenuation = terms.dot(DVec3::new(1.0, distance, distance * distance)).max(1e-3);
        let candela = (PI * dimming * distance * distance / attenuation) as f32;
        if tag.text("type") == Some("point") {
            Ok(Light::point(candela))
        } else {
            spot(tag, candela)
        }
    }
}

/// The inner angle is chosen so that both falloffs reach one half at the same angle.
fn spot(tag: &Tag, candela: f32) -> Result<Light> {
    let outer = tag.number("cutoff")?.unwrap_or(45.0).clamp(0.1, 90.0).to_radians();
    let exponent = tag.number("exponent")?.unwrap_or(10.0);
    let cos_half = if exponent > 0.0 { 0.5f64.powf(exponent.recip()) } else { 0.0 };
    let cos_half = cos_half.max((0.95 * outer).cos());
    let cos_inner = (outer.cos() + (cos_half - outer.cos()) * SQRT_2).min(1.0);
    Ok(Light::spot(candela, cos_inner.acos() as f32, outer as f32))
}
