//! GLSL to SPIR-V, through glslang.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use glslang::include::{IncludeHandler, IncludeResult, IncludeType};
use glslang::{
    Compiler, CompilerOptions, ShaderInput, ShaderSource, ShaderStage, SpirvVersion, Target,
    VulkanVersion,
};

use crate::{Error, read};

/// Compiles a `.comp`, `.vert` or `.frag` file for Vulkan 1.3.
///
/// `#include "name"` looks beside the including file and then in `include_dir`. Each file is
/// included once, so none needs a guard.
pub fn compile(path: &Path, include_dir: &Path) -> Result<Vec<u32>, Error> {
    let invalid = |message: String| Error::Invalid { path: path.into(), message };
    let stage = stage(path).ok_or_else(|| invalid("name it .comp, .vert or .frag".into()))?;
    // After the first line, which must be `#version`.
    let enable_includes = "\n#extension GL_GOOGLE_include_directive : require\n#line 2\n";
    let source = ShaderSource::from(read(path)?.replacen('\n', enable_includes, 1));
    let compiler = Compiler::acquire().ok_or_else(|| invalid("glslang did not start".into()))?;
    let target =
        Target::Vulkan { version: VulkanVersion::Vulkan1_3, spirv_version: SpirvVersion::SPIRV1_6 };
    let options = CompilerOptions { target, ..CompilerOptions::default() };
    let mut includes = Includes { shader: path, include_dir, seen: HashSet::new() };
    let no_defines = None::<&[(&str, Option<&str>)]>;
    ShaderInput::new(&source, stage, &options, no_defines, Some(&mut includes))
        .and_then(|input| glslang::Shader::new(compiler, input).parse()?.compile())
        .map_err(|error| invalid(error.to_string()))
}

pub(crate) fn stage(path: &Path) -> Option<ShaderStage> {
    match path.extension()?.to_str()? {
        "comp" => Some(ShaderStage::Compute),
        "vert" => Some(ShaderStage::Vertex),
        "frag" => Some(ShaderStage::Fragment),
        _ => None,
    }
}

struct Includes<'a> {
    shader: &'a Path,
    include_dir: &'a Path,
    seen: HashSet<PathBuf>,
}

impl IncludeHandler for Includes<'_> {
    fn include(
        &mut self,
        _: IncludeType,
        name: &str,
        from: &str,
        _: usize,
    ) -> Option<IncludeResult> {
        let includer = if from.is_empty() { self.shader } else { Path::new(from) };
        let candidates = [includer.with_file_name(name), self.include_dir.join(name)];
        let path = candidates.iter().find_map(|path| path.canonicalize().ok())?;
        let data = if self.seen.insert(path.clone()) { read(&path).ok()? } else { String::new() };
        Some(IncludeResult { name: path.display().to_string(), data })
    }
}
