//! The Khronos glTF validator, through `tools/validate-gltf.cjs`.

use std::ffi::OsStr;
use std::path::Path;
use std::process::Command;

use crate::notice;

/// The runner's exit code where the npm package is missing.
const NOT_INSTALLED: i32 = 3;

/// The errors in self-contained glTF files, one in each line. Where the validator is not installed,
/// this says so and returns `None`.
pub fn gltf_errors(files: impl IntoIterator<Item: AsRef<OsStr>>) -> Option<String> {
    let runner = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tools/validate-gltf.cjs");
    let output = Command::new("node").arg(runner).args(files).output();
    let Some(output) = output.ok().filter(|run| run.status.code() != Some(NOT_INSTALLED)) else {
        notice("the glTF validator. Install Node.js and npm, and run ./dev test");
        return None;
    };
    let errors = String::from_utf8_lossy(&output.stdout).into_owned();
    let has_run = output.status.success() || !errors.is_empty();
    assert!(has_run, "the validator failed: {}", String::from_utf8_lossy(&output.stderr));
    Some(errors)
}
