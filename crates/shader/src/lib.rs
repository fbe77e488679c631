//! Compiles GLSL to SPIR-V, and turns what the shaders declare into Rust.
//!
//! A struct or constant that both sides need is written once, in GLSL. A build script calls
//! [`generate_bindings`], and the Rust side cannot disagree with the shader about an offset.

#[cfg(feature = "compiler")]
mod bindings;
#[cfg(feature = "compiler")]
mod compile;
mod reflect;
mod shader;

use std::path::PathBuf;

#[cfg(feature = "compiler")]
pub use bindings::generate_bindings;
#[cfg(feature = "compiler")]
pub use compile::compile;
pub use reflect::{Block, Field, Number, Reflection, Resource, ResourceKind, Type, Variable};
pub use shader::{Shader, Stage};

/// Why a shader could not be built.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file could not be read.
    #[error("cannot read {}: {source}", path.display())]
    Read {
        /// The file or folder.
        path: PathBuf,
        /// What the system said.
        source: std::io::Error,
    },
    /// The source is wrong, or declares something that has no Rust equivalent.
    #[error("{}: {message}", path.display())]
    Invalid {
        /// The shader.
        path: PathBuf,
        /// The compiler's message, with the file and line.
        message: String,
    },
}

#[cfg(feature = "compiler")]
fn read(path: &std::path::Path) -> Result<String, Error> {
    std::fs::read_to_string(path).map_err(|source| Error::Read { path: path.into(), source })
}
