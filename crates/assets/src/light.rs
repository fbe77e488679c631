//! Punctual lights, as `KHR_lights_punctual` defines them.

use glam::Vec3;
use serde::{Deserialize, Serialize};

/// The shape of a light. Directional and spot lights shine along their entity's −Z.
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
}

/// A punctual light, without its transform.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Light {
    /// The light's shape.
    pub kind: LightKind,
    /// The light's linear colour, which scales the intensity.
    pub color: Vec3,
    /// Lux for a directional light, and candela for the others.
    pub intensity: f32,
    /// The distance at which the light has faded to nothing, if there is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub range: Option<f32>,
}

impl Light {
    /// A white sun.
    pub fn directional(lux: f32) -> Self {
        Self { kind: LightKind::Directional, ..Self::point(lux) }
    }

    /// A white point light.
    pub fn point(candela: f32) -> Self {
        Self { kind: LightKind::Point, color: Vec3::ONE, intensity: candela, range: None }
    }

    /// A white spot light, with its angles in radians.
    pub fn spot(candela: f32, inner_angle: f32, outer_angle: f32) -> Self {
        Self { kind: LightKind::Spot { inner_angle, outer_angle }, ..Self::point(candela) }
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
