//! HLSL and Slang, through the programs `dxc` and `slangc`.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::diagnostics::error_from_log;
use crate::source::Origin;
use crate::{Error, Result, Snapshot, Stage};

pub(super) fn dxc(snapshot: &Snapshot, (stage, function): (Stage, &str)) -> Result<Vec<u32>> {
    let profile = match stage {
        Stage::Vertex => "vs_6_6",
        Stage::Task => "as_6_6",
        Stage::Mesh => "ms_6_6",
        Stage::Fragment => "ps_6_6",
        Stage::Compute => "cs_6_6",
        Stage::RayGeneration | Stage::Miss | Stage::ClosestHit | Stage::AnyHit => "lib_6_6",
    };
    let options = ["-spirv", "-fspv-target-env=vulkan1.3", "-T", profile, "-E", function, "-Fo"];
    run("dxc", snapshot, &options)
}

pub(super) fn slangc(snapshot: &Snapshot, (stage, function): (Stage, &str)) -> Result<Vec<u32>> {
    let stage = if stage == Stage::Task { "amplification".into() } else { stage.to_string() };
    // The optimizer is a library that not every copy of slangc comes with, and drivers have their own.
    let target =
        ["-target", "spirv", "-profile", "spirv_1_6", "-O0", "-matrix-layout-column-major"];
    run("slangc", snapshot, &[&target[..], &["-entry", function, "-stage", &stage, "-o"]].concat())
}

/// Runs an external compiler. The last of the `options` must be the flag that takes the output
/// path.
fn run(program: &'static str, snapshot: &Snapshot, options: &[&str]) -> Result<Vec<u32>> {
    let source = &snapshot.source;
    let unwritable = |path: PathBuf| move |cause| Error::Write { path, cause };
    let scratch = tempfile::tempdir().map_err(unwritable(std::env::temp_dir()))?;
    // An absolute path cannot be taken for an option.
    let absolute = |path: &Path| std::path::absolute(Path::new(".").join(path)).unwrap_or_default();
    let (mut input, output) = (absolute(&source.path), scratch.path().join("output.spv"));
    let beside = input.parent().map(PathBuf::from);
    if source.origin != Origin::File {
        input = scratch.path().join(source.path.file_name().unwrap_or_default());
        std::fs::write(&input, &snapshot.files[0].text).map_err(unwritable(input.clone()))?;
    }

    let mut command = Command::new(program);
    command.arg(&input).args(options).arg(&output).stdin(Stdio::null());
    command.args(source.defines.iter().map(|(name, value)| format!("-D{name}={value}")));
    for folder in beside.into_iter().chain(source.include_dirs.iter().map(|dir| absolute(dir))) {
        command.arg("-I").arg(folder);
    }
    let finished = command.output().map_err(|error| match error.kind() {
        ErrorKind::NotFound => Error::NoCompiler { path: source.path.clone(), program },
        _ => snapshot.invalid(format!("{program} did not start: {error}")),
    })?;
    if !finished.status.success() {
        let output = String::from_utf8_lossy(&finished.stderr);
        let log = format!("{output}\n{program} failed with {}", finished.status);
        return Err(error_from_log(snapshot, &log, &input.to_string_lossy()));
    }
    let bytes = std::fs::read(&output).map_err(|cause| Error::Read { path: output, cause })?;
    Ok(bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect())
}
