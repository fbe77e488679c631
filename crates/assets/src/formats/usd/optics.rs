//! Cameras and lights.

use std::f32::consts::{FRAC_PI_2, PI};

use glam::{Mat3, Vec3};

use super::items::Item;
use super::keys::Keys;
use super::stage::{Attribute, Element, Prim, REST, Time};
use crate::animation::Property;
use crate::{Lens, Light};

/// Apertures are in tenths of the stage's unit.
const APERTURE_UNIT: f32 = 0.1;

fn value<T: Element>(attribute: &Option<Attribute>, time: Time, fallback: T) -> T {
    attribute.as_ref().and_then(|attribute| attribute.at(time)).unwrap_or(fallback)
}

/// `unit` is the stage's in metres.
pub(super) fn read_camera(prim: Prim, unit: f32, item: &mut Item) {
    let [focal_length, aperture] =
        ["focalLength", "verticalAperture"].map(|name| prim.attribute(name));
    let half_aperture = |time| value(&aperture, time, 15.2908) / 2.0;
    let half_height = |time| half_aperture(time) * APERTURE_UNIT * unit;
    let fov_y = |time| 2.0 * f32::atan(half_aperture(time) / value(&focal_length, time, 50.0));
    let range = unit * prim.get("clippingRange").unwrap_or(glam::Vec2::new(1.0, 1e6));
    prim.warn_if_animated("clippingRange");
    let times = Attribute::times_of([&focal_length, &aperture].into_iter().flatten());
    if prim.is("projection", "orthographic") {
        item.lens = Some(Lens::orthographic(half_height(REST), range.x, range.y));
        item.keys.extend(Keys::sampled(prim.stage, Property::HalfHeight, &times, |t| {
            [half_height(Some(t))]
        }));
    } else {
        item.lens = Some(Lens::perspective(fov_y(REST), range.x));
        item.keys
            .extend(Keys::sampled(prim.stage, Property::FovY, &times, |time| [fov_y(Some(time))]));
    }
}

/// A light, before its place in the world has scaled it.
#[derive(Clone)]
pub(super) struct Lamp {
    shape: Shape,
    color: Vec3,
    /// The luminance in nits, unless the lamp is normalized.
    intensity: f32,
    intensity_keys: Option<Keys>,
    /// Whether the lamp gives the same light whatever its size.
    is_normalized: bool,
    /// The angles from the axis at which a cone starts to fade and ends.
    cone: Option<[f32; 2]>,
}

#[derive(Clone, Copy)]
enum Shape {
    Distant { angular_diameter: f32 },
    Sphere { radius: f32 },
    Disk { radius: f32 },
    Rect { width: f32, height: f32 },
    Cylinder { radius: f32, length: f32 },
}

/// Does nothing for a prim that is no light.
pub(super) fn read_light(prim: Prim, item: &mut Item) {
    // Files from before 2021 have no prefix.
    let input =
        |name: &str| prim.attribute(&format!("inputs:{name}")).or_else(|| prim.attribute(name));
    let number = |name: &str, fallback: f32| {
        prim.warn_if_animated(&format!("inputs:{name}"));
        value(&input(name), REST, fallback)
    };
    let flag = |name: &str| value(&input(name), REST, false);
    let shape = match prim.type_name() {
        "DistantLight" => Shape::Distant {
            angular_diameter: number("angle", 0.53).clamp(0.0, 180.0).to_radians(),
        },
        "SphereLight" => Shape::Sphere { radius: number("radius", 0.5) },
        "DiskLight" => Shape::Disk { radius: number("radius", 0.5) },
        "RectLight" => Shape::Rect { width: number("width", 1.0), height: number("height", 1.0) },
        "CylinderLight" => {
            Shape::Cylinder { radius: number("radius", 0.5), length: number("length", 1.0) }
        }
        _ => return,
    };
    for name in ["texture:file", "shaping:ies:file"] {
        if input(name).is_some_and(|file| file.asset().is_some()) {
            prim.warn(format_args!("is a light with a {name}, and shines evenly without it"));
        }
    }
    let [intensity, exposure, color] = ["intensity", "exposure", "color"].map(input);
    let fallback = if let Shape::Distant { .. } = shape { 50_000.0 } else { 1.0 };
    let brightness =
        |time| value(&intensity, time, fallback) * value(&exposure, time, 0.0f32).exp2();
    let tint = if flag("enableColorTemperature") {
        black_body(number("colorTemperature", 6500.0))
    } else {
        Vec3::ONE
    };
    let hue = |time| tint * value(&color, time, Vec3::ONE);
    let times = Attribute::times_of(&color);
    item.keys.extend(Keys::sampled(prim.stage, Property::LightColor, &times, |time| {
        hue(Some(time)).to_array()
    }));
    let times = Attribute::times_of([&intensity, &exposure].into_iter().flatten());
    let outer = number("shaping:cone:angle", 90.0).to_radians();
    let inner = outer * (1.0 - number("shaping:cone:softness", 0.0).clamp(0.0, 1.0));
    item.lamp = Some(Box::new(Lamp {
        shape,
        color: hue(REST),
        intensity: brightness(REST),
        intensity_keys: Keys::sampled(prim.stage, Property::LightIntensity, &times, |t| {
            [brightness(Some(t))]
        }),
        is_normalized: flag("normalize"),
        cone: (0.0 < outer && outer < FRAC_PI_2 && inner >= 0.0).then_some([inner, outer]),
    }));
}

impl Lamp {
    /// The light in a place that `linear` scales, on a stage whose unit is `unit` metres.
    pub fn light(&self, linear: Mat3, unit: f32) -> Light {
        let light = self.light_of_unit_intensity(linear, unit);
        Light { intensity: light.intensity * self.intensity, color: self.color, ..light }
    }

    pub fn intensity_keys(&self, linear: Mat3, unit: f32) -> Option<Keys> {
        let keys = self.intensity_keys.clone()?;
        let factor = self.light_of_unit_intensity(linear, unit).intensity;
        Some(Keys { values: keys.values.iter().map(|value| value * factor).collect(), ..keys })
    }

    /// Follows the definitions of `UsdLuxLightAPI`. A light's candela are its luminance times the area
    /// that is seen of it, and to normalize is to divide by its whole area.
    fn light_of_unit_intensity(&self, linear: Mat3, unit: f32) -> Light {
        let [x, y] = [linear.x_axis, linear.y_axis].map(|axis| unit * axis.length());
        let disc = |radius: f32| PI * radius * radius;
        let (light, seen_area, seen_share) = match self.shape {
            Shape::Distant { angular_diameter } => {
                let is_lux = self.is_normalized || angular_diameter == 0.0;
                let lux = if is_lux { 1.0 } else { disc((angular_diameter / 2.0).sin()) };
                return Light::directional(lux).with_angular_diameter(angular_diameter);
            }
            Shape::Sphere { radius } if radius <= 0.0 => {
                (Light::point(1.0), disc(unit / 2.0), 0.25)
            }
            Shape::Sphere { radius } => (Light::sphere(1.0, x * radius), disc(x * radius), 0.25),
            Shape::Disk { radius } => {
                let radius = radius.abs() * (x * y).sqrt();
                (Light::disc(1.0, radius), disc(radius), 1.0)
            }
            Shape::Rect { width, height } => {
                let [width, height] = [x * width.abs(), y * height.abs()];
                (Light::rectangle(1.0, width, height), width * height, 1.0)
            }
            // Any convex body shows a quarter of its area, on average over all directions.
            Shape::Cylinder { radius, length } => {
                let area = 2.0 * PI * (y * radius * x * length).abs();
                (Light::sphere(1.0, y * radius.abs()), area / 4.0, 0.25)
            }
        };
        let intensity = if self.is_normalized { seen_share * unit * unit } else { seen_area };
        match self.cone {
            Some([inner, outer]) => Light::spot(intensity, inner, outer),
            None if seen_area.is_normal() => Light { intensity, ..light },
            None => Light::point(intensity),
        }
    }
}

/// The colour of a black body at a luminance of 1, which is white at 6500 K. It is Planck's law at one
/// wavelength for each primary.
fn black_body(kelvin: f32) -> Vec3 {
    const MICROMETRES: Vec3 = Vec3::new(0.61, 0.55, 0.465);
    const SECOND_RADIATION_CONSTANT: f32 = 14_388.0;
    let falloff = |kelvin: f32| (SECOND_RADIATION_CONSTANT / (MICROMETRES * kelvin)).exp() - 1.0;
    let color = falloff(6500.0) / falloff(kelvin.clamp(1000.0, 10_000.0));
    color / color.dot(Vec3::new(0.2126, 0.7152, 0.0722))
}
