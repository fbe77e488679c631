//! Hands a shader to the compiler for its language.

mod diagnostics;
mod external;
mod glslang;

use std::env;

use crate::source::Language;
use crate::{Compiler, Error, Result, Shader, Snapshot, Stage};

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
    let spirv = match source.compiler {
        Some(compiler) if supported.contains(&compiler) => run(compiler, snapshot, entry)?,
        Some(_) => {
            return Err(snapshot.invalid(format!("it is {language:?}. Choose among {supported:?}")));
        }
        None if language == Language::Hlsl => run_default_for_hlsl(snapshot, entry)?,
        None => run(supported[0], snapshot, entry)?,
    };
    Shader::from_spirv(&source.path.to_string_lossy(), spirv)
}

fn run(compiler: Compiler, snapshot: &Snapshot, entry: (Stage, &str)) -> Result<Vec<u32>> {
    match compiler {
        Compiler::Glslang => glslang::compile(snapshot, entry),
        Compiler::Dxc => external::dxc(snapshot, entry),
        Compiler::Slangc => external::slangc(snapshot, entry),
    }
}

/// The three compilers accept different HLSL, and the default depends on the machine. So the log and
/// any error say which compiler ran, and why.
fn run_default_for_hlsl(snapshot: &Snapshot, entry: (Stage, &str)) -> Result<Vec<u32>> {
    let (compiler, reason) = if is_on_path("dxc") {
        (Compiler::Dxc, "dxc, which is on PATH")
    } else if is_on_path("slangc") {
        (Compiler::Slangc, "slangc, since dxc is not on PATH")
    } else {
        (
            Compiler::Glslang,
            "glslang, which takes only basic HLSL, since neither dxc nor slangc is on PATH",
        )
    };
    let note = format!("compiled with {reason}. Source::compiler chooses another");
    tracing::info!("{} is {note}", snapshot.source.path.display());
    let mut outcome = run(compiler, snapshot, entry);
    let message = match &mut outcome {
        Err(Error::Compile(diagnostics)) => diagnostics.first_mut().map(|first| &mut first.message),
        Err(Error::Invalid { message, .. }) => Some(message),
        _ => None,
    };
    if let Some(message) = message {
        *message += &format!(" ({note})");
    }
    outcome
}

fn is_on_path(program: &str) -> bool {
    let file = format!("{program}{}", env::consts::EXE_SUFFIX);
    let path = env::var_os("PATH").unwrap_or_default();
    env::split_paths(&path).any(|folder| folder.join(&file).is_file())
}
