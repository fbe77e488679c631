//! Why a shader could not be built.

use std::fmt;
use std::path::PathBuf;

/// The result of building a shader.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a shader could not be built.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file could not be read.
    #[error("cannot read {}: {cause}", path.display())]
    #[non_exhaustive]
    Read {
        /// The file or folder.
        path: PathBuf,
        /// What the system said.
        cause: std::io::Error,
    },
    /// A file could not be written.
    #[error("cannot write {}: {cause}", path.display())]
    #[non_exhaustive]
    Write {
        /// The file or folder.
        path: PathBuf,
        /// What the system said.
        cause: std::io::Error,
    },
    /// The compiler reported at least one error.
    #[error("{}", .0.iter().map(Diagnostic::to_string).collect::<Vec<_>>().join("\n"))]
    Compile(Vec<Diagnostic>),
    /// Something is wrong with the shader as a whole.
    #[error("{}: {message}", path.display())]
    #[non_exhaustive]
    Invalid {
        /// The shader.
        path: PathBuf,
        /// The cause, and the remedy.
        message: String,
    },
    /// The compiler that the shader needs is a program that is not installed.
    #[error("{} needs {program}, which is not on PATH. Install it, or ship SPIR-V", path.display())]
    #[non_exhaustive]
    NoCompiler {
        /// The shader.
        path: PathBuf,
        /// The program's name.
        program: &'static str,
    },
    /// The named capability was left out of the build.
    #[error("this program was built without {0}. Turn on the feature `compiler` of pyrolith")]
    NotBuiltIn(&'static str),
    /// The system will not report changes to files.
    #[error("cannot watch shader files: {0}. On Linux, raise the limits in /proc/sys/fs/inotify")]
    Watch(String),
    /// The shaders compiled, but building a value from them, such as a pipeline, failed.
    #[error(transparent)]
    Build(Box<dyn std::error::Error + Send + Sync>),
}

/// Rust prints the error that `main` returns with `Debug`, so this form must give the remedy too.
impl std::fmt::Debug for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        std::fmt::Display::fmt(self, f)
    }
}

/// One compile error in a shader.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Diagnostic {
    /// The shader, or the file that it includes.
    pub file: PathBuf,
    /// The line's number, counted from 1.
    pub line: u32,
    /// The compiler's message.
    pub message: String,
    /// The source text of the line.
    pub text: String,
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { file, line, message, text } = self;
        write!(f, "{}:{line}: {message}\n{line:5} | {text}", file.display())
    }
}
