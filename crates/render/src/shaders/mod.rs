//! The includes that passes share, and the Rust that the build script generates from all shaders.

use pyrolith_shader::Library;

pub(crate) use self::generated::*;

#[expect(dead_code, reason = "some constants are only of use to other shaders")]
mod generated {
    use pyrolith_gpu::BufferAddress;
    use pyrolith_graph::{ComputeShader, GraphicsShader};

    include!(concat!(env!("OUT_DIR"), "/shaders.rs"));
}

/// The built-in shaders and includes. A renderer gives them to its passes by itself; a build script
/// that compiles a pass needs them for [`Source::library`](pyrolith_shader::Source::library).
pub fn shader_library() -> Library {
    Library::new(FILES).with_include_root("shaders")
}

/// The union of the flags whose condition holds.
pub(crate) fn bits<const N: usize>(flags: [(u32, bool); N]) -> u32 {
    flags.into_iter().fold(0, |bits, (flag, is_set)| if is_set { bits | flag } else { bits })
}
