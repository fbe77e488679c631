//! Where a shader comes from, and how to compile it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::{Library, Result, Shader, Snapshot, Stage};

/// A shader before it is compiled.
///
/// The file's extension gives the language: `.hlsl`, `.slang`, `.spv`, or else GLSL. The stage comes
/// from [`entry`](Self::entry), or from `.vert`, `.frag`, `.comp`, `.task` or `.mesh` in the name.
///
/// `#include "name"` looks beside the including file, then in each [folder](Self::include_dir), then
/// in each [library](Self::library). In GLSL each file is included once, and `#version` is optional.
///
/// ```no_run
/// # use pyrolith_shader::{Source, Stage};
/// let shader = Source::from_file("sky.hlsl").entry(Stage::Vertex, "vs").define("STARS", 1).compile()?;
/// # Ok::<(), pyrolith_shader::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Source {
    pub(crate) path: PathBuf,
    pub(crate) origin: Origin,
    pub(crate) entry: Option<(Stage, String)>,
    pub(crate) defines: Vec<(String, String)>,
    pub(crate) include_dirs: Vec<PathBuf>,
    pub(crate) roots: Vec<PathBuf>,
    pub(crate) libraries: Vec<Library>,
    pub(crate) appended: String,
    pub(crate) compiler: Option<Compiler>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    File,
    /// A file in the source's first library.
    Library,
    Memory(Arc<[u8]>),
}

/// A compiler of shaders.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Compiler {
    /// The glslang library, which is built in. It takes GLSL, and basic HLSL.
    Glslang,
    /// The program `dxc`, which takes HLSL.
    Dxc,
    /// The program `slangc`, which takes Slang and HLSL.
    Slangc,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Language {
    Glsl,
    Hlsl,
    Slang,
    Spirv,
}

impl Source {
    /// A file, which is read each time that it is compiled.
    pub fn from_file(path: impl Into<PathBuf>) -> Self {
        Self::new(path.into(), Origin::File)
    }

    /// Text that stands for a file called `name`.
    pub fn from_text(name: impl Into<PathBuf>, text: &str) -> Self {
        Self::new(name.into(), Origin::Memory(text.as_bytes().into()))
    }

    /// The bytes of a SPIR-V module, such as one that [`build_into_out_dir`](Self::build_into_out_dir) wrote.
    /// The code is trusted, as it is by [`Shader::from_spirv`].
    pub fn from_spirv(name: &str, bytes: &[u8]) -> Self {
        let stem = name.strip_suffix(".spv").unwrap_or(name);
        Self::new(format!("{stem}.spv").into(), Origin::Memory(bytes.into()))
    }

    /// One of a library's files.
    pub fn from_library(library: &Library, name: &str) -> Self {
        Self::new(name.into(), Origin::Library).library(library)
    }

    /// Chooses the stage and the entry function, which is otherwise `main`.
    pub fn entry(self, stage: Stage, function: &str) -> Self {
        Self { entry: Some((stage, function.into())), ..self }
    }

    /// Defines a macro, in place of an earlier one of that name.
    pub fn define(mut self, name: &str, value: impl ToString) -> Self {
        self.defines.retain(|(known, _)| known != name);
        self.defines.push((name.into(), value.to_string()));
        self
    }

    /// Adds a folder in which includes are looked for.
    pub fn include_dir(mut self, folder: impl Into<PathBuf>) -> Self {
        self.include_dirs.push(folder.into());
        self
    }

    /// Refuses to read any file whose real path is outside the folders `roots`, which must be
    /// canonical. An empty list allows every file.
    pub fn confined_to(self, roots: &[PathBuf]) -> Self {
        Self { roots: roots.into(), ..self }
    }

    /// Lets GLSL include the files of `library`, which replaces an earlier library that has the
    /// same files.
    pub fn library(mut self, library: &Library) -> Self {
        match self.libraries.iter_mut().find(|known| known.files() == library.files()) {
            Some(known) => *known = library.clone(),
            None => self.libraries.push(library.clone()),
        }
        self
    }

    /// Adds text to the end of a GLSL shader. Other languages are left as they are.
    pub fn append_glsl(mut self, text: &str) -> Self {
        if self.language() == Language::Glsl {
            self.appended.extend(["\n", text]);
        }
        self
    }

    /// Chooses the compiler. Without this call, HLSL goes to `dxc` or else `slangc` if one is on
    /// `PATH`, and otherwise to glslang. That choice is logged, and named in any compile error.
    pub fn compiler(self, compiler: Compiler) -> Self {
        Self { compiler: Some(compiler), ..self }
    }

    /// The source's file, or the name that it was given.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Reads the shader and all that it includes, as they are now.
    pub fn read(&self) -> Snapshot {
        Snapshot::new(self)
    }

    /// Compiles the shader for Vulkan 1.3.
    pub fn compile(&self) -> Result<Shader> {
        self.read().compile()
    }

    pub(crate) fn language(&self) -> Language {
        match self.path.extension().and_then(|extension| extension.to_str()) {
            Some("hlsl") => Language::Hlsl,
            Some("slang") => Language::Slang,
            Some("spv") => Language::Spirv,
            _ => Language::Glsl,
        }
    }

    #[cfg(feature = "compiler")]
    pub(crate) fn entry_point(&self) -> Option<(Stage, &str)> {
        if let Some((stage, function)) = &self.entry {
            return Some((*stage, function));
        }
        let name = self.path.file_name()?.to_string_lossy();
        let stage = name.split('.').skip(1).find_map(|part| match part {
            "vert" => Some(Stage::Vertex),
            "frag" => Some(Stage::Fragment),
            "comp" => Some(Stage::Compute),
            "task" => Some(Stage::Task),
            "mesh" => Some(Stage::Mesh),
            "rgen" => Some(Stage::RayGeneration),
            "rmiss" => Some(Stage::Miss),
            "rchit" => Some(Stage::ClosestHit),
            "rahit" => Some(Stage::AnyHit),
            _ => None,
        });
        Some((stage?, "main"))
    }

    fn new(path: PathBuf, origin: Origin) -> Self {
        Self {
            path,
            origin,
            entry: None,
            defines: Vec::new(),
            include_dirs: Vec::new(),
            roots: Vec::new(),
            libraries: Vec::new(),
            appended: String::new(),
            compiler: None,
        }
    }
}
