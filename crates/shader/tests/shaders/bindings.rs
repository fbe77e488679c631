//! From a folder of GLSL to Rust source.

use pyrolith_shader::{Error, generate_bindings};

const TYPES: &str = "#extension GL_EXT_scalar_block_layout : require
#extension GL_EXT_buffer_reference : require
const uint LIMIT = 1 << 4;
struct Particle { vec3 position; uint age; mat2 spin; };
layout(buffer_reference, scalar) buffer Particles { Particle at[]; };
";
const SHADER: &str = "#version 460
#include \"types.glsl\"
#include \"types.glsl\"
layout(local_size_x = 8, local_size_y = 4) in;
layout(set = 1, binding = 0, scalar) uniform Advance { Particles particles; float step; int n; };
void main() { particles.at[0].position.x += step; }
";

fn generate(types: &str) -> Result<String, Error> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("types.glsl"), types).unwrap();
    std::fs::write(folder.path().join("advance.comp"), SHADER).unwrap();
    generate_bindings(folder.path(), "include")
}

#[test]
fn structs_constants_and_files_become_rust() {
    let rust = generate(TYPES).unwrap();
    for expected in [
        "pub const LIMIT: u32 = 1 << 4;",
        "pub struct Particle {\npub position: [f32; 3],\npub age: u32,\npub spin: [[f32; 2]; 2],\n}",
        "offset_of!(Particle, age) == 12",
        "pub particles: BufferAddress,\npub step: f32,\npub n: i32,",
        "impl ComputeShader for Advance",
        "SOURCES: &[&str] = &[\"advance.comp\"]",
        "(\"types.glsl\", \"#extension",
    ] {
        assert!(rust.contains(expected), "{expected}");
    }
}

#[test]
fn an_error_in_an_include_names_its_file_and_line() {
    let message = generate(&TYPES.replace("vec3", "vec9")).unwrap_err().to_string();
    assert!(message.contains("types.glsl:4"), "{message}");
}
