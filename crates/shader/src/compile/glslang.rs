//! GLSL and basic HLSL, through the glslang library.

use glslang::error::GlslangError;
use glslang::include::{IncludeHandler, IncludeResult, IncludeType};
use glslang::{
    Compiler, CompilerOptions, ShaderInput, ShaderMessage, ShaderSource, ShaderStage,
    SourceLanguage, SpirvVersion, Target, VulkanVersion,
};

use super::diagnostics::error_from_log;
use crate::snapshot::File;
use crate::source::Language;
use crate::{Result, Snapshot, Stage};

/// What glslang calls the text that it is given.
const MAIN_FILE_NAME: &str = "0";

pub(super) fn compile(snapshot: &Snapshot, (stage, function): (Stage, &str)) -> Result<Vec<u32>> {
    let is_hlsl = snapshot.source.language() == Language::Hlsl;
    let text = ShaderSource::from(with_preamble(snapshot, function, is_hlsl));
    let compiler = Compiler::acquire().ok_or_else(|| snapshot.invalid("glslang did not start"))?;
    let target =
        Target::Vulkan { version: VulkanVersion::Vulkan1_3, spirv_version: SpirvVersion::SPIRV1_6 };
    let mut options = CompilerOptions { target, ..CompilerOptions::default() };
    if is_hlsl {
        options.source_language = SourceLanguage::HLSL;
        options.messages = ShaderMessage::READ_HLSL
            | ShaderMessage::HLSL_OFFSETS
            | ShaderMessage::SPV_RULES
            | ShaderMessage::VULKAN_RULES;
    }
    let stage = match stage {
        Stage::Vertex => ShaderStage::Vertex,
        Stage::Task => ShaderStage::Task,
        Stage::Mesh => ShaderStage::Mesh,
        Stage::Fragment => ShaderStage::Fragment,
        Stage::Compute => ShaderStage::Compute,
        Stage::RayGeneration => ShaderStage::RayGeneration,
        Stage::Miss => ShaderStage::Miss,
        Stage::ClosestHit => ShaderStage::ClosestHit,
        Stage::AnyHit => ShaderStage::AnyHit,
    };
    let files = &snapshot.files;
    let mut includes = Includes { files, seen: (0..files.len()).map(|i| i == 0).collect() };
    let no_defines = None::<&[(&str, Option<&str>)]>;
    let spirv = ShaderInput::new(&text, stage, &options, no_defines, Some(&mut includes))
        .and_then(|input| {
            let mut shader = glslang::Shader::new(compiler, input);
            if is_hlsl {
                shader.entry_point(function);
            }
            shader.parse()?.compile()
        })
        .map_err(|error| match error {
            GlslangError::ParseError(output) | GlslangError::LinkError(output) => {
                error_from_log(snapshot, &output.log, MAIN_FILE_NAME)
            }
            _ => snapshot.invalid("its #version is not one for Vulkan. Use #version 460"),
        })?;
    if is_hlsl && !wraps_function(&spirv, function) {
        return Err(snapshot.invalid(format!("it has no function \"{function}\" to start at")));
    }
    Ok(spirv)
}

/// Puts the defines after `#version`, which must come first, and keeps the numbers of the lines.
fn with_preamble(snapshot: &Snapshot, function: &str, is_hlsl: bool) -> String {
    let is_version = |line: &str| line.trim_start().starts_with("#version");
    let lines = snapshot.files[0].text.lines();
    let mut text = String::new();
    if !is_hlsl {
        text += lines.clone().find(|line| is_version(line)).unwrap_or("#version 460");
        text += "\n#extension GL_GOOGLE_include_directive : require\n";
        if function != "main" {
            text += &format!("#define {function} main\n");
        }
    }
    for (name, value) in &snapshot.source.defines {
        text += &format!("#define {name} {value}\n");
    }
    text += "#line 1\n";
    text.extend(lines.flat_map(|line| [if is_version(line) { "" } else { line }, "\n"]));
    text
}

/// Whether the module holds the HLSL entry `function`. Given a name that is not in the HLSL,
/// glslang silently makes an empty shader.
fn wraps_function(spirv: &[u32], function: &str) -> bool {
    let bytes: Vec<_> = spirv.iter().flat_map(|word| word.to_le_bytes()).collect();
    let name = format!("@{function}(");
    bytes.windows(name.len()).any(|window| window == name.as_bytes())
}

struct Includes<'a> {
    files: &'a [File],
    seen: Vec<bool>,
}

impl IncludeHandler for Includes<'_> {
    fn include(
        &mut self,
        _: IncludeType,
        name: &str,
        from: &str,
        _: usize,
    ) -> Option<IncludeResult> {
        let includer = self.files.iter().find(|file| file.name == from).unwrap_or(&self.files[0]);
        let index = *includer.includes.get(name)?;
        let (file, is_known) = (&self.files[index], std::mem::replace(&mut self.seen[index], true));
        let data = if is_known { String::new() } else { file.text.clone() + "\n" };
        Some(IncludeResult { name: file.name.clone(), data })
    }
}
