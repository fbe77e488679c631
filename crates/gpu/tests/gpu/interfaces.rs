//! A shader that disagrees with Rust is refused, by the name of the field.

use crate::support::*;

#[repr(C)]
struct Light {
    direction: [f32; 3],
    strength: f32,
    count: u32,
}

#[track_caller]
fn assert_mismatch<T>(result: Result<T>, expected: &str) {
    let Err(error @ Error::Mismatch { .. }) = result else { panic!("no mismatch for {expected}") };
    assert!(error.to_string().contains(expected), "{error}");
}

#[test]
fn blocks_are_checked_field_by_field() {
    with_device(|device| {
        let build = |layout: &str, members: &str| {
            let text = format!(
                "layout({layout}) uniform Light {{ {members} }}; shared float sink; void main() {{ sink = direction.x; }}"
            );
            let fields = fields!(Light { direction, strength, count });
            ComputePipelineBuilder::new(&shader("comp", &text))
                .push_constants(fields.clone())
                .parameters(fields)
                .build(device)
        };
        let pushed = |members| build("push_constant", members);
        assert!(pushed("vec3 direction; float strength; uint count;").is_ok());
        assert!(pushed("vec3 direction; float renamed;").is_ok());
        assert_mismatch(
            pushed("vec3 direction; uint count;"),
            "\"count\" is at byte 12 in the shader and 16 in Rust",
        );
        assert_mismatch(pushed("vec3 direction; int strength;"), "\"strength\" is i32");
        assert_mismatch(pushed("vec4 direction;"), "\"direction\" in Rust is [f32; 3]");
        assert_mismatch(
            pushed("vec3 direction; float a; uint b; float extra;"),
            "\"extra\" is at byte 20",
        );
        assert_mismatch(
            pushed("vec3 direction; mat4 large[2];"),
            "\"large\" ends beyond the 128 bytes",
        );
        assert_mismatch(
            build("set = 1, binding = 0", "vec3 direction; uint count;"),
            "the uniform \"count\"",
        );
        assert_mismatch(
            build("set = 0, binding = 4", "vec3 direction;"),
            "\"Light\" is at set 0, binding 4",
        );
    });
}

#[test]
fn vertex_inputs_and_fragment_interfaces_are_checked() {
    with_device(|device| {
        let build = |inputs: &str, value: &str| {
            let text = format!("{inputs} void main() {{ gl_Position = vec4({value}); }}");
            let builder = GraphicsPipelineBuilder::new("lights").shader(&shader("vert", &text));
            builder.vertices(fields!(Light { direction, strength, count })).build(device)
        };
        assert!(
            build(
                "layout(location = 0) in vec4 direction; layout(location = 2) in uint n;",
                "direction * n"
            )
            .is_ok()
        );
        assert_mismatch(
            build("layout(location = 0) in vec2 direction;", "direction.x"),
            "\"direction\" is [f32; 2]",
        );
        assert_mismatch(
            build("layout(location = 2) in float count;", "count"),
            "\"count\" in Rust is u32",
        );
        assert_mismatch(
            build("layout(location = 1) in uint count;", "count"),
            "at location 1 in the shader and 2 in Rust",
        );
        assert_mismatch(
            build("layout(location = 3) in vec4 normal;", "normal"),
            "\"normal\" is at location 3",
        );

        let fragment = |text: &str| boxes().shader(&shader("frag", text)).build(device);
        let unwritten = "layout(location = 1) in vec4 uv; layout(location = 0) out vec4 c; void main() { c = uv; }";
        assert_mismatch(fragment(unwritten), "the fragment input \"uv\"");
        assert_mismatch(
            fragment("layout(location = 0) out uint id; void main() { id = 1; }"),
            "\"id\" is u32",
        );
    });
}

#[test]
fn damaged_spirv_is_an_error_and_never_a_panic() {
    let whole = boxes().shaders()[0].spirv().to_vec();
    assert!(
        (0..whole.len()).all(|length| Shader::from_spirv("cut", whole[..length].to_vec()).is_err())
    );
    let mut random = fastrand::Rng::with_seed(6);
    let refused = (0..3000).filter(|_| {
        let mut words = whole.clone();
        words[random.usize(..whole.len())] = random.u32(..) >> random.u32(..32);
        Shader::from_spirv("changed", words).is_err()
    });
    assert!(refused.count() > 300);
}
