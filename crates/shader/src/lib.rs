//! Compiles GLSL, HLSL and Slang to SPIR-V, says what a shader declares, and reloads it when saved.
//!
//! A [`Source`] compiles to a [`Shader`], at run time or in a build script. A [`Watcher`] rebuilds
//! whatever was made from shaders when one of their files changes.
//!
//! Compiling needs the feature `compiler`, and watching needs `watch`. Without them the calls are
//! still there, and return [`Error::NotBuiltIn`].

#[cfg(feature = "compiler")]
mod bindings;
mod build_script;
#[cfg(feature = "compiler")]
mod compile;
mod error;
mod library;
mod reflect;
mod shader;
mod snapshot;
mod source;
mod watch;

#[cfg(feature = "compiler")]
pub use bindings::generate_bindings;
pub use error::{Diagnostic, Error, Result};
pub use library::Library;
pub use reflect::{Block, Field, Number, Reflection, Resource, ResourceKind, Type, Variable};
pub use shader::{Shader, Stage};
pub use snapshot::Snapshot;
pub use source::{Compiler, Source};
pub use watch::{Reloadable, Watcher};
