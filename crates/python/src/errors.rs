//! Converts Rust's errors to Python's exceptions, and issues Python's warnings.

use std::ffi::CString;
use std::io;

use pyo3::exceptions::{PyException, PyUserWarning, PyValueError};
use pyo3::prelude::*;
use pyrolith::{assets, gpu, render, scene};

pyo3::create_exception!(pyrolith, Error, PyException, "Any failure of Pyrolith's.");
pyo3::create_exception!(pyrolith, FileError, Error, "A file could not be read or written.");
pyo3::create_exception!(pyrolith, GpuError, Error, "The GPU could not be started, or failed.");
pyo3::create_exception!(pyrolith, ForkError, Error, "Pyrolith was used on both sides of a fork.");
pyo3::create_exception!(
    pyrolith,
    PyrolithWarning,
    PyUserWarning,
    "Something was dropped or guessed."
);

// It has two bases, so Python defines it.
pyo3::import_exception!(pyrolith._worlds, TooManyWorldsError);

pub type Result<T> = std::result::Result<T, Failure>;

/// An exception with its cause. It can be made without the interpreter's lock.
pub struct Failure {
    error: PyErr,
    cause: Option<io::Error>,
}

pub fn value_error(message: impl ToString) -> Failure {
    PyValueError::new_err(message.to_string()).into()
}

pub fn warn(py: Python, message: &str) -> PyResult<()> {
    PyErr::warn(py, &py.get_type::<PyrolithWarning>(), &CString::new(message.replace('\0', ""))?, 1)
}

impl From<Failure> for PyErr {
    fn from(Failure { error, cause }: Failure) -> Self {
        if let Some(cause) = cause {
            Python::attach(|py| error.set_cause(py, Some(cause.into())));
        }
        error
    }
}

impl From<PyErr> for Failure {
    fn from(error: PyErr) -> Self {
        Self { error, cause: None }
    }
}

impl From<assets::Error> for Failure {
    fn from(failure: assets::Error) -> Self {
        let error = FileError::new_err(failure.to_string());
        match failure {
            assets::Error::Read { cause: source, .. }
            | assets::Error::Write { cause: source, .. } => Self { error, cause: Some(source) },
            _ => error.into(),
        }
    }
}

impl From<scene::FileError> for Failure {
    fn from(failure: scene::FileError) -> Self {
        match failure {
            scene::FileError::Asset(failure) => failure.into(),
            failure => FileError::new_err(failure.to_string()).into(),
        }
    }
}

impl From<scene::Error> for Failure {
    fn from(failure: scene::Error) -> Self {
        value_error(failure)
    }
}

impl From<pyrolith_staging::Error> for Failure {
    fn from(failure: pyrolith_staging::Error) -> Self {
        use pyrolith_staging::Error as Staging;
        match failure {
            Staging::InvalidArgument(_) | Staging::NotFound(_) => value_error(failure),
            Staging::Unrenderable(_) | Staging::CameraList(..) => {
                FileError::new_err(failure.to_string()).into()
            }
            Staging::File(failure) => failure.into(),
            Staging::SceneFile(failure) => failure.into(),
            Staging::Scene(failure) => failure.into(),
            Staging::Render(failure) => failure.into(),
        }
    }
}

impl From<gpu::Error> for Failure {
    fn from(failure: gpu::Error) -> Self {
        GpuError::new_err(failure.to_string()).into()
    }
}

impl From<render::Error> for Failure {
    fn from(failure: render::Error) -> Self {
        match failure {
            render::Error::Gpu(failure) => failure.into(),
            render::Error::InvalidSize { .. }
            | render::Error::InvalidCamera
            | render::Error::InvalidArgument { .. } => value_error(failure),
            render::Error::TooManyWorlds { fitting, .. } => {
                TooManyWorldsError::new_err((failure.to_string(), fitting)).into()
            }
            render::Error::MissingAsset(_) => FileError::new_err(failure.to_string()).into(),
            failure => Error::new_err(failure.to_string()).into(),
        }
    }
}
