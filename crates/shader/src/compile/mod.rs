//! Hands a shader to the compiler for its language.

mod diagnostics;
mod external;
mod glslang;

use crate::source::Language;
use crate::{Compiler, Error, Result, Shader, Snapshot};

pub(crate) fn compile(snapshot: &Snapshot) -> Result<Shader> {
    let source = &snapshot.source;
    let entry = source.entry_point().ok_or_else(|| {
        snapshot.invalid(
            "its stage is unknown. Name it .vert, .frag, .comp, .task or .mesh, or call Source::entry",
        )
    })?;
    let mut words = source.defines.iter().flat_map(|(name, value)| [name.as_str(), value]);
    if entry.1.contains(['\0', '\n']) || words.any(|word| word.contains(['\0', '\n'])) {
        return Err(snapshot.invalid("an entry point or a define must be one line of text"));
    }
    let language = source.language();
    let supported: &[_] = match language {
        Language::Hlsl => &[Compiler::Dxc, Compiler::Slangc, Compiler::Glslang],
        Language::Slang => &[Compiler::Slangc],
        _ => &[Compiler::Glslang],
    };
    let mut outcome =
        Err(snapshot.invalid(format!("it is {language:?}. Choose among {supported:?}")));
    for &compiler in
        supported.iter().filter(|&&supported| source.compiler.is_none_or(|own| own == supported))
    {
        outcome = match compiler {
            Compiler::Glslang => glslang::compile(snapshot, entry),
            Compiler::Dxc => external::dxc(snapshot, entry),
            Compiler::Slangc => external::slangc(snapshot, entry),
        };
        if !matches!(outcome, Err(Error::NoCompiler { .. })) {
            break;
        }
    }
    Shader::from_spirv(&source.path.to_string_lossy(), outcome?)
}
