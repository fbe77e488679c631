//! Compiling in a build script.

use std::io::Write;
use std::path::Path;

use crate::{Error, Result, Source};

impl Source {
    /// Compiles the shader from a build script, to the file `name` in `OUT_DIR`, and tells Cargo to
    /// run the script again when the shader or an include changes. A compile error is reported to
    /// Cargo, and fails the build.
    ///
    /// The program then loads the file with
    /// `Source::from_spirv(name, include_bytes!(concat!(env!("OUT_DIR"), "/", name)))`.
    pub fn build_into_out_dir(&self, name: &str) {
        let cargo = &mut std::io::stdout();
        match std::env::var_os("OUT_DIR") {
            Some(folder) => self.build_to(&Path::new(&folder).join(name), cargo),
            None => _ = writeln!(cargo, "cargo::error=OUT_DIR is not set. Call this from build.rs"),
        }
    }

    fn build_to(&self, output: &Path, cargo: &mut impl Write) {
        let snapshot = self.read();
        // Cargo would take a file that does not exist as changed, every time.
        let mut paths: Vec<_> = snapshot.paths.iter().filter(|path| path.exists()).collect();
        paths.dedup();
        let mut lines: Vec<_> =
            paths.iter().map(|path| format!("rerun-if-changed={}", path.display())).collect();
        let written: Result<()> = snapshot.compile().and_then(|shader| {
            let bytes: Vec<_> = shader.spirv().iter().flat_map(|word| word.to_le_bytes()).collect();
            std::fs::write(output, bytes)
                .map_err(|cause| Error::Write { path: output.into(), cause })
        });
        if let Err(error) = written {
            lines.extend(error.to_string().lines().map(|line| format!("error={line}")));
        }
        for line in &lines {
            _ = writeln!(cargo, "cargo::{line}");
        }
    }
}

#[cfg(all(test, feature = "compiler"))]
mod tests {
    use super::*;

    #[test]
    fn cargo_hears_of_every_file_and_of_mistakes() {
        let temporary = tempfile::tempdir().unwrap();
        let folder = temporary.path().canonicalize().unwrap();
        let [shader, include, output] = ["a.comp", "b.glsl", "a.spv"].map(|name| folder.join(name));
        std::fs::write(&shader, "#include \"b.glsl\"\nvoid main() {}").unwrap();
        let build = |text: &str| {
            let mut cargo = Vec::new();
            std::fs::write(&include, text).unwrap();
            Source::from_file(&shader).build_to(&output, &mut cargo);
            String::from_utf8(cargo).unwrap()
        };
        let reruns =
            [&shader, &include].map(|path| format!("cargo::rerun-if-changed={}\n", path.display()));

        assert_eq!(build("layout(local_size_x = 3) in;"), reruns.concat());
        let built = Source::from_spirv("a", &std::fs::read(&output).unwrap()).compile().unwrap();
        assert_eq!(built.reflection().workgroup_size, [3, 1, 1]);

        let said = build("\nint x = y;");
        assert!(said.starts_with(&reruns.concat()), "{said}");
        assert!(said.contains("cargo::error=") && said.contains("b.glsl:2"), "{said}");
    }
}
