//! The native half of the Python module. `_native.pyi` documents it.

#![expect(missing_debug_implementations, reason = "only Python can see these types")]

mod arrays;
mod asset_caches;
mod camera;
mod dlpack;
mod entity;
mod environment;
mod errors;
mod fork_guard;
mod joints;
mod light;
mod material;
mod mesh;
mod renderer;
mod scene;
mod scene_state;
mod settings;
mod splats;
mod survey;
mod worlds;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    use std::ffi::OsString;

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::arrays::{boxes, encode_png, save_image};
    #[pymodule_export]
    use crate::camera::{Camera, orbit};
    #[pymodule_export]
    use crate::dlpack::{CudaArray, Tensor};
    #[pymodule_export]
    use crate::entity::Entity;
    #[pymodule_export]
    use crate::environment::Environment;
    #[pymodule_export]
    use crate::errors::{Error, FileError, ForkError, GpuError, PyrolithWarning};
    #[pymodule_export]
    use crate::light::Light;
    #[pymodule_export]
    use crate::material::{Material, Texture};
    #[pymodule_export]
    use crate::mesh::Mesh;
    #[pymodule_export]
    use crate::renderer::{Engine, channels};
    #[pymodule_export]
    use crate::scene::{Scene, Snapshot};
    #[pymodule_export]
    use crate::settings::check_settings;
    #[pymodule_export]
    use crate::worlds::{Array, Cameras, WorldSet};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pyfunction]
    fn run_command(py: Python, launcher: Vec<OsString>, args: Vec<OsString>) -> u8 {
        py.detach(|| pyrolith_cli::run(&launcher, &args))
    }
}
