//! The types of a material's uniforms, and their values on the GPU.

use bytemuck::Zeroable;
use pyrolith_assets::{Parameter, Texture};

use crate::shaders::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[repr(u32)]
pub(crate) enum Kind {
    Bool = KIND_BOOL,
    Int = KIND_INT,
    Uint = KIND_UINT,
    Float = KIND_FLOAT,
    Vec2 = KIND_VEC2,
    Vec3 = KIND_VEC3,
    Vec4 = KIND_VEC4,
    Texture = KIND_TEXTURE,
}

impl Kind {
    pub const ALL: [Self; 8] = {
        use Kind::*;
        [Bool, Int, Uint, Float, Vec2, Vec3, Vec4, Texture]
    };

    pub fn of(parameter: &Parameter) -> Self {
        number_bits(parameter).0
    }

    pub fn glsl(self) -> &'static str {
        match self {
            Self::Bool => "bool",
            Self::Int => "int",
            Self::Uint => "uint",
            Self::Float => "float",
            Self::Vec2 => "vec2",
            Self::Vec3 => "vec3",
            Self::Vec4 => "vec4",
            Self::Texture => "Texture",
        }
    }

    /// The value of a uniform that has no default.
    pub fn zero(self) -> String {
        if self == Self::Texture { "NO_TEXTURE".into() } else { format!("{}(0)", self.glsl()) }
    }
}

/// A parameter's texture, if it is one, and whether that is sRGB.
pub(crate) fn texture_of(parameter: &Parameter) -> Option<(&Texture, bool)> {
    match parameter {
        Parameter::ColorTexture(texture) => Some((texture, true)),
        Parameter::DataTexture(texture) => Some((texture, false)),
        _ => None,
    }
}

pub(crate) fn pack(parameter: &Parameter, texture: Option<TextureUse>) -> MaterialParameter {
    let (kind, bits) = number_bits(parameter);
    let TextureUse { uv_matrix, uv_offset, image, sampler_and_set } =
        texture.unwrap_or(Zeroable::zeroed());
    let bits = if texture.is_some() { uv_matrix.map(f32::to_bits) } else { bits };
    MaterialParameter {
        bits,
        uv_offset,
        image,
        sampler_and_set,
        kind: kind as u32,
        padding: [0; 3],
    }
}

fn number_bits(parameter: &Parameter) -> (Kind, [u32; 4]) {
    let floats = |values: &[f32]| std::array::from_fn(|i| values.get(i).map_or(0, |v| v.to_bits()));
    match *parameter {
        Parameter::Bool(value) => (Kind::Bool, [value.into(); 4]),
        Parameter::Int(value) => (Kind::Int, [value.cast_unsigned(); 4]),
        Parameter::Uint(value) => (Kind::Uint, [value; 4]),
        Parameter::Float(value) => (Kind::Float, floats(&[value])),
        Parameter::Vec2(value) => (Kind::Vec2, floats(&value.to_array())),
        Parameter::Vec3(value) => (Kind::Vec3, floats(&value.to_array())),
        Parameter::Vec4(value) => (Kind::Vec4, floats(&value.to_array())),
        Parameter::ColorTexture(_) | Parameter::DataTexture(_) => (Kind::Texture, [0; 4]),
        _ => unreachable!("these crates are released together"),
    }
}
