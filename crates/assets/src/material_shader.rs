//! A material's own shader, and the values of its parameters.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use glam::{Vec2, Vec3, Vec4};

use crate::{Source, Texture};

/// GLSL with a `surface()`, a `coverage()` or both, and values for the `uniform`s that it declares.
///
/// Shaders are trusted code: a wrong one can hang or lose the GPU.
#[derive(Clone, Debug, PartialEq)]
pub struct MaterialShader {
    path: PathBuf,
    text: Option<Arc<str>>,
    asset_roots: Vec<PathBuf>,
    parameters: BTreeMap<String, Parameter>,
}

/// The value of one of a [`MaterialShader`]'s uniforms.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Parameter {
    /// For a `bool`.
    Bool(bool),
    /// For an `int`.
    Int(i32),
    /// For a `uint`.
    Uint(u32),
    /// For a `float`.
    Float(f32),
    /// For a `vec2`.
    Vec2(Vec2),
    /// For a `vec3`.
    Vec3(Vec3),
    /// For a `vec4`.
    Vec4(Vec4),
    /// For a `Texture`, whose image holds sRGB colours.
    ColorTexture(Texture),
    /// For a `Texture`, whose image holds linear data.
    DataTexture(Texture),
}

impl MaterialShader {
    /// The shader in a file, which the renderer reads.
    pub fn from_file(path: impl AsRef<Path>) -> Self {
        let path = Source::from(path).path().into();
        Self { path, text: None, asset_roots: Vec::new(), parameters: BTreeMap::new() }
    }

    /// A shader that needs no file. Messages call it `name`.
    pub fn from_text(name: &str, text: &str) -> Self {
        Self {
            path: name.into(),
            text: Some(text.into()),
            asset_roots: Vec::new(),
            parameters: BTreeMap::new(),
        }
    }

    /// Confines the shader's file and its includes to `roots`, which must be canonical paths.
    #[must_use]
    pub fn confined_to(self, roots: &[PathBuf]) -> Self {
        Self { asset_roots: roots.into(), ..self }
    }

    /// The folders that the shader may read. If there are none, it may read anywhere.
    pub fn asset_roots(&self) -> &[PathBuf] {
        &self.asset_roots
    }

    /// Gives a uniform its value. A uniform that is given none takes the default that the shader
    /// declares.
    #[must_use]
    pub fn with(mut self, name: &str, value: impl Into<Parameter>) -> Self {
        self.set(name, value);
        self
    }

    /// As [`with`](Self::with), in place.
    pub fn set(&mut self, name: &str, value: impl Into<Parameter>) {
        self.parameters.insert(name.into(), value.into());
    }

    /// The shader's file, or the name of its text.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The shader's text, unless it is in a file.
    pub fn text(&self) -> Option<&str> {
        self.text.as_deref()
    }

    /// The values that were given, by name.
    pub fn parameters(&self) -> &BTreeMap<String, Parameter> {
        &self.parameters
    }
}

macro_rules! parameters_from {
    ($($type:ty => $variant:ident),*) => {$(
        impl From<$type> for Parameter {
            fn from(value: $type) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}

parameters_from! {
    bool => Bool, i32 => Int, u32 => Uint, f32 => Float, Vec2 => Vec2, Vec3 => Vec3, Vec4 => Vec4,
    [f32; 2] => Vec2, [f32; 3] => Vec3, [f32; 4] => Vec4, Texture => ColorTexture
}
