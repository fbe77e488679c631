//! Graphs with run-time shaders on a real driver, under validation.

use pyrolith_gpu::{
    Access, Blend, Buffer, CommandList, ComputePipelineBuilder, Device, Format, Image, ImageDesc,
    ImageUsage, Layout, Load, Memory,
};
use pyrolith_graph::{Dispatch, Draw, Executor, Graph, PassTimer, Program};
use pyrolith_shader::{Compiler, Source, Stage, Watcher};
use pyrolith_testing::with_device;
use pyrolith_testing::x11::wait_for;

const PRELUDE: &str = "#extension GL_EXT_buffer_reference : require
#extension GL_EXT_nonuniform_qualifier : require
#extension GL_EXT_samplerless_texture_functions : require
layout(set = 0, binding = 0) uniform texture2D sampled[];
layout(set = 0, binding = 1) uniform writeonly image2D stored[];
layout(buffer_reference) buffer Word { uint value; };
";

fn compute(text: &str) -> Source {
    Source::from_text("test.comp", &format!("{PRELUDE}{text}"))
}

fn writing(value: &str) -> String {
    format!(
        "{PRELUDE}layout(set = 1, binding = 0) uniform P {{ Word word; }};
        void main() {{ word.value = {value}; }}"
    )
}

fn run(device: &Device, executor: &mut Executor, graph: Graph) -> pyrolith_graph::Result<()> {
    let mut list = CommandList::new(device)?;
    executor.record(&mut { graph }, &mut list, &mut PassTimer::default())?;
    Ok(device.wait(list.submit()?)?)
}

/// What a program that writes one word writes.
fn word(
    device: &Device,
    executor: &mut Executor,
    program: &Program,
) -> pyrolith_graph::Result<u32> {
    let result = Buffer::new(device, "result", 4, Memory::Readback)?;
    let mut graph = Graph::new();
    let word = graph.import_buffer("result", &result);
    graph.compute("write", program, Dispatch::groups([1; 3]), move |pass| pass.write(word));
    run(device, executor, graph)?;
    Ok(result.read(0, 1)?[0])
}

#[test]
fn images_pass_from_drawing_to_the_compute_queue_and_back() {
    let hlsl = "struct Values { float4 color; }; [[vk::push_constant]] ConstantBuffer<Values> values;
        float4 vs(uint i : SV_VertexID) : SV_Position { return float4(i == 1 ? 3 : -1, i == 2 ? 3 : -1, 0, 1); }
        float4 ps() : SV_Target { return values.color; }";
    let hlsl = Source::from_text("fill.hlsl", hlsl).compiler(Compiler::Glslang);
    let fill =
        Program::new([hlsl.clone().entry(Stage::Vertex, "vs"), hlsl.entry(Stage::Fragment, "ps")]);
    let scale = Program::from(compute(
        "layout(local_size_x = 4, local_size_y = 4) in;
        layout(constant_id = 0) const uint FACTOR = 2;
        layout(set = 1, binding = 0) uniform P { uint source; uint target; };
        void main() {
            ivec2 at = ivec2(gl_GlobalInvocationID.xy);
            imageStore(stored[target], at, FACTOR * texelFetch(sampled[source], at, 0));
        }",
    ));
    with_device(|device| {
        let (size, mut executor) = ([64; 2], Executor::new(device));
        let desc = ImageDesc::new(size, Format::R32Float);
        let usage = ImageUsage::STORAGE | ImageUsage::COPY;
        let kept = Image::new(device, "kept", desc.with_usage(usage)).unwrap();
        let result = Buffer::new(device, "result", desc.bytes(), Memory::Readback).unwrap();
        for round in 1..=4u8 {
            let mut graph = Graph::new();
            let [a, b, c] = ["a", "b", "c"].map(|name| graph.image(name, desc));
            let d = graph.import_image("kept", &kept, Layout::Undefined, Layout::General);
            let draw = Draw::vertices(size, 3).color(a, Load::Clear);
            graph.draw("fill", &fill, draw, move |pass| pass.push([f32::from(round); 4]));
            let each = Dispatch::pixels(size);
            let beside = each.on_compute_queue();
            for (from, to, dispatch) in
                [(a, b, beside), (b, c, each.specialized([3])), (c, d, beside)]
            {
                graph.compute("scale", &scale, dispatch, move |pass| {
                    [pass.sample(from), pass.store(to)]
                });
            }
            executor.set_checking(round > 2);
            run(device, &mut executor, graph).unwrap();

            // Another graph finds it on the graphics queue.
            let mut graph = Graph::new();
            let d = graph.import_image("kept", &kept, Layout::General, Layout::General);
            graph.read_back_image(d, &result);
            run(device, &mut executor, graph).unwrap();
            assert_eq!(result.read::<f32>(0, 64 * 64).unwrap(), [f32::from(12 * round); 64 * 64]);
        }
    });
}

#[test]
fn a_program_that_failed_is_read_again_and_one_that_is_edited_is_rebuilt() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("write.comp");
    let program = Program::from(Source::from_file(&path));
    with_device(|device| {
        let executor = &mut Executor::new(device);
        assert!(word(device, executor, &program).unwrap_err().to_string().contains("write.comp"));
        std::fs::write(&path, writing("1")).unwrap();
        assert_eq!(word(device, executor, &program).unwrap(), 1);
        program.edit([Source::from_text("a.comp", &writing("2"))]);
        assert_eq!(word(device, executor, &program).unwrap(), 2);

        executor.watch(&Watcher::new().unwrap());
        program.edit([Source::from_text("a.comp", &writing("3"))]);
        wait_for("the edit", || (word(device, executor, &program).unwrap() == 3).then_some(()));

        let error = word(device, executor, &Program::new([])).unwrap_err().to_string();
        assert!(error.contains("a compute pass needs one shader"), "{error}");
    });
}

#[test]
fn a_plain_pipeline_reloads_with_no_graph() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("write.comp");
    let save = |value| std::fs::write(&path, writing(value)).unwrap();
    save("1");
    with_device(|device| {
        let (watcher, owner) = (Watcher::new().unwrap(), device.clone());
        let build = move |[shader]: &[_; 1]| ComputePipelineBuilder::new(shader).build(&owner);
        let pipeline = watcher.build([Source::from_file(&path)], build).unwrap();
        let result = Buffer::new(device, "result", 4, Memory::Readback).unwrap();
        let word = || {
            let mut list = CommandList::new(device).unwrap();
            list.barrier(Access::ANY, Access::COMPUTE_WRITE, &[]).unwrap();
            list.dispatch(&pipeline.get(), bytemuck::bytes_of(&result.address()), [1; 3]).unwrap();
            list.barrier(Access::COMPUTE_WRITE, Access::HOST_READ, &[]).unwrap();
            device.wait(list.submit().unwrap()).unwrap();
            result.read::<u32>(0, 1).unwrap()[0]
        };
        assert_eq!(word(), 1);
        save("2");
        wait_for("the edit", || (word() == 2).then_some(()));
        save("oops");
        wait_for("the error", || pipeline.error().filter(|error| error.contains("'oops'")));
        assert_eq!(word(), 2);
        save("3");
        wait_for("the mending", || (word() == 3 && pipeline.error().is_none()).then_some(()));
    });
}

#[test]
fn graphviz_shows_versions_queues_and_unneeded_passes() {
    let program = Program::from(compute("void main() {}"));
    with_device(|device| {
        let result = Buffer::new(device, "result", 8, Memory::Readback).unwrap();
        let (mut graph, once) = (Graph::new(), Dispatch::groups([1; 3]));
        let [sums, spare] = ["\"sums\"", "spare"].map(|name| graph.buffer::<u32>(name, 2));
        graph.clear(sums);
        graph.compute("add", &program, once.on_compute_queue(), move |pass| pass.write(sums));
        graph.clear(spare);
        graph.read_back_buffer(sums, &result);
        let text = graph.to_graphviz();
        for expected in [
            r#"r0_0 [label="\"sums\"\n8 bytes"]"#,
            "p1 [shape=box label=\"add\" style=filled fillcolor=lightblue]",
            "p2 [shape=box label=\"clear\" style=dashed]",
            "p0 -> r0_0",
            "r0_0 -> p1",
            "r0_1 -> p3",
        ] {
            assert!(text.contains(expected), "{expected} in {text}");
        }
    });
}

#[test]
fn a_mesh_shader_draws_with_an_adjusted_pipeline_and_needs_its_values() {
    let mesh = "#extension GL_EXT_mesh_shader : require
        layout(triangles, max_vertices = 3, max_primitives = 1) out;
        void main() {
            SetMeshOutputsEXT(3, 1);
            for (int i = 0; i < 3; i++) gl_MeshVerticesEXT[i].gl_Position = vec4(i == 1 ? 3 : -1, i == 2 ? 3 : -1, 0, 1);
            gl_PrimitiveTriangleIndicesEXT[0] = uvec3(0, 1, 2);
        }";
    let fragment = "layout(push_constant) uniform Values { float level; };
        layout(location = 0) out vec4 color;
        void main() { color = vec4(level); }";
    let program =
        Program::new([Source::from_text("a.mesh", mesh), Source::from_text("a.frag", fragment)])
            .with_pipeline(|pipeline| pipeline.blend(Blend::ADDITIVE));
    with_device(|device| {
        let result = Buffer::new(device, "result", 4, Memory::Readback).unwrap();
        let draw_thrice = |level: Option<f32>| {
            let mut graph = Graph::new();
            let image = graph.image("sum", ImageDesc::new([1; 2], Format::Rgba8Unorm));
            let draw = Draw::meshes([1; 2], [3, 1, 1]).color(image, Load::Clear);
            graph.draw("add", &program, draw, move |pass| {
                level.map_or((), |level| pass.push(level))
            });
            graph.read_back_image(image, &result);
            run(device, &mut Executor::new(device), graph)
        };
        draw_thrice(Some(0.2)).unwrap();
        assert_eq!(result.read::<u8>(0, 3).unwrap(), [153; 3]);
        let error = draw_thrice(None).unwrap_err().to_string();
        assert!(error.contains("\"add\" read 4 bytes of values, but it gives 0"), "{error}");
    });
}

#[test]
fn a_read_waits_for_the_pass_that_writes_an_imported_buffer() {
    with_device(|device| {
        let program = Program::from(Source::from_text("a.comp", &writing("7")));
        let result = Buffer::new(device, "result", 4, Memory::Readback).unwrap();
        let ballast = Buffer::new(device, "ballast", 32 << 20, Memory::Device).unwrap();
        let mut graph = Graph::new();
        let word = graph.import_buffer("result", &result);
        graph.compute("write", &program, Dispatch::groups([1; 3]), move |pass| pass.write(word));

        // The fill keeps the GPU busy, so that the pass cannot have run at once.
        let mut list = CommandList::new(device).unwrap();
        list.fill_buffer(&ballast, 0).unwrap();
        Executor::new(device).record(&mut graph, &mut list, &mut PassTimer::default()).unwrap();
        let submission = list.submit().unwrap();
        assert_eq!(result.read::<u32>(0, 1).unwrap(), [7]);
        assert!(device.is_finished(submission).unwrap());
    });
}
