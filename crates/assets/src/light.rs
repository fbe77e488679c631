//! Punctual lights, as `KHR_lights_punctual` defines them, and area lights.

use glam::Vec3;
use serde::{Deserialize, Serialize};

/// The shape of a light. Those that have a direction shine along their entity's −Z. Sizes are in world
/// units, whatever the entity's scale.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
#[non_exhaustive]
pub enum LightKind {
    /// Infinitely far away, like the sun.
    Directional,
    /// Equal in all directions.
    Point,
    /// A cone.
    #[non_exhaustive]
    Spot {
        /// The angle from the axis at which the light starts to fade, in radians.
        inner_angle: f32,
        /// The angle from the axis at which the light ends, in radians.
        outer_angle: f32,
    },
    /// A rectangle that shines from one side.
    #[non_exhaustive]
    Rectangle {
        /// The length of the side along its entity's X.
        width: f32,
        /// The length of the other side.
        height: f32,
    },
    /// A disc that shines from one side.
    #[non_exhaustive]
    Disc {
        /// Half of its diameter.
        radius: f32,
    },
    /// A sphere, which is a point light with a size.
    #[non_exhaustive]
    Sphere {
        /// Half of its diameter.
        radius: f32,
    },
}

/// A light, without its transform. The camera does not see it, and it casts no shadow itself.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Light {
    /// The light's shape.
    pub kind: LightKind,
    /// The light's linear colour, which scales the intensity.
    pub color: Vec3,
    /// Lux for a directional light, and candela for the others, along their axis. So a light that
    /// grows casts softer shadows, and gives as much light as before.
    pub intensity: f32,
    /// The distance at which the light has faded to nothing, if there is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub range: Option<f32>,
    /// The angle that a directional light spans, in radians. The real sun's is 0.0093.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub angular_diameter: f32,
}

fn is_zero(value: &f32) -> bool {
    *value == 0.0
}

impl Light {
    /// A white sun.
    pub fn directional(lux: f32) -> Self {
        Self { kind: LightKind::Directional, ..Self::point(lux) }
    }

    /// A white point light.
    pub fn point(candela: f32) -> Self {
        Self {
            kind: LightKind::Point,
            color: Vec3::ONE,
            intensity: candela,
            range: None,
            angular_diameter: 0.0,
        }
    }

    /// A white spot light, with its angles in radians.
    pub fn spot(candela: f32, inner_angle: f32, outer_angle: f32) -> Self {
        Self { kind: LightKind::Spot { inner_angle, outer_angle }, ..Self::point(candela) }
    }

    /// A white rectangle. Its luminance is `candela` over its area.
    pub fn rectangle(candela: f32, width: f32, height: f32) -> Self {
        Self { kind: LightKind::Rectangle { width, height }, ..Self::point(candela) }
    }

    /// A white disc. Its luminance is `candela` over its area.
    pub fn disc(candela: f32, radius: f32) -> Self {
        Self { kind: LightKind::Disc { radius }, ..Self::point(candela) }
    }

    /// A white sphere.
    pub fn sphere(candela: f32, radius: f32) -> Self {
        Self { kind: LightKind::Sphere { radius }, ..Self::point(candela) }
    }

    /// Gives a directional light a size in radians, which softens its shadows.
    #[must_use]
    pub fn with_angular_diameter(self, angular_diameter: f32) -> Self {
        Self { angular_diameter, ..self }
    }

    /// Changes the light's linear colour.
    #[must_use]
    pub fn with_color(self, color: impl Into<Vec3>) -> Self {
        Self { color: color.into(), ..self }
    }

    /// Limits the light's range.
    #[must_use]
    pub fn with_range(self, range: f32) -> Self {
        Self { range: Some(range), ..self }
    }
}
