//! Every way to draw gives the picture that its numbers describe.

use bytemuck::{Pod, Zeroable};

use crate::support::*;

type Draw<'a> = &'a dyn Fn(&mut Rendering) -> Result<()>;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Vertex {
    pixel: [u16; 2],
    color: [u8; 4],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Instance {
    shift: [f32; 2],
}

/// Each vertex is a point on the first row, red or green, and each instance moves a row down.
struct Dots {
    builder: GraphicsPipelineBuilder,
    vertices: Buffer,
    instances: Buffer,
    backwards: Buffer,
}

impl Dots {
    fn new(device: &Device, divisor: u32) -> Self {
        let vertex = "layout(location = 0) in uvec2 pixel; layout(location = 1) in vec4 color;
            layout(location = 2) in vec2 shift; layout(location = 0) out vec4 painted;
            layout(set = 1, binding = 0) uniform View { float side; };
            void main() {
                vec2 at = vec2(pixel) + shift + vec2(0.5, gl_InstanceIndex + 0.5);
                gl_Position = vec4(at / side * 2.0 - 1.0, 0.0, 1.0);
                gl_PointSize = 1.0;
                painted = color;
            }";
        let builder = GraphicsPipelineBuilder::new("dots")
            .shader(&shader("vert", vertex))
            .shader(&flat_color())
            .vertices(fields!(Vertex { pixel, color }))
            .instances(fields!(Instance { shift }), divisor)
            .topology(Topology::Points)
            .color(COLOR);
        let vertices =
            [0, 1, 2, 3].map(|x| Vertex { pixel: [x, 0], color: if x < 2 { RED } else { GREEN } });
        let shifts = [0.0, 4.0].map(|x| Instance { shift: [x, 0.0] });
        Self {
            builder,
            vertices: Buffer::with_contents(device, "vertices", &vertices).unwrap(),
            instances: Buffer::with_contents(device, "instances", &shifts).unwrap(),
            backwards: Buffer::with_contents(device, "indices", &[2u16, 1, 0]).unwrap(),
        }
    }

    fn try_draw(
        &self,
        device: &Device,
        draw: impl FnOnce(&mut Rendering) -> Result<()>,
    ) -> Result<Vec<[u8; 4]>> {
        let (pipeline, mut outcome) = (self.builder.build(device)?, Ok(()));
        let view = Buffer::with_contents(device, "view", &[[0.0f32; 64], [8.0; 64]])?;
        let image = picture(device, None, |rendering| {
            rendering.bind(&pipeline)?;
            rendering.uniform_buffer(view.slice(256..))?;
            rendering.vertex_buffer(0, &self.vertices)?;
            rendering.vertex_buffer(1, &self.instances)?;
            rendering.index_buffer(&self.backwards, IndexType::U16)?;
            outcome = draw(rendering);
            Ok(())
        });
        outcome.map(|()| image)
    }

    fn draw(
        &self,
        device: &Device,
        draw: impl FnOnce(&mut Rendering) -> Result<()>,
    ) -> Vec<[u8; 4]> {
        self.try_draw(device, draw).unwrap()
    }
}

fn dots(all: &[(u8, u8, [u8; 4])]) -> Vec<[u8; 4]> {
    painted(&all.iter().map(|&(x, y, color)| ([x, y, x + 1, y + 1], color)).collect::<Vec<_>>())
}

#[test]
fn direct_indexed_and_instanced_draws() {
    with_device(|device| {
        let scene = Dots::new(device, 1);
        assert_eq!(scene.draw(device, |r| r.draw(1..3, 0..1)), dots(&[(1, 0, RED), (2, 0, GREEN)]));
        assert_eq!(
            scene.draw(device, |r| r.draw(3..4, 0..2)),
            dots(&[(3, 0, GREEN), (7, 1, GREEN)])
        );
        assert_eq!(scene.draw(device, |r| r.draw_indexed(0..1, 1, 1..2)), dots(&[(7, 1, GREEN)]));
        let from_scratch = scene.draw(device, |rendering| {
            let (vertex, index) = (Vertex { pixel: [5, 6], color: RED }, 0u32);
            let (vertices, indices) = (rendering.scratch(&[vertex])?, rendering.scratch(&[index])?);
            rendering.vertex_buffer(0, &vertices)?;
            rendering.index_buffer(&indices, IndexType::U32)?;
            rendering.parameters(&8f32.to_ne_bytes())?;
            rendering.draw_indexed(0..1, 0, 0..1)
        });
        assert_eq!(from_scratch, dots(&[(5, 6, RED)]));
    });
}

#[test]
fn a_divisor_shares_an_element_among_instances() {
    with_device(|device| {
        let scene = Dots::new(device, 2);
        if let Some(image) = offered(
            device,
            Feature::InstanceDivisors,
            scene.try_draw(device, |r| r.draw(0..1, 0..4)),
        ) {
            assert_eq!(image, dots(&[(0, 0, RED), (0, 1, RED), (4, 2, RED), (4, 3, RED)]));
            assert!(matches!(
                scene.try_draw(device, |r| r.draw(0..1, 0..5)),
                Err(Error::Misuse(_))
            ));
        }
    });
}

#[test]
fn draws_that_run_past_a_buffer_are_refused_after_ones_that_did_not() {
    with_device(|device| {
        let scene = Dots::new(device, 1);
        let wrong: [Draw; _] = [
            &|r| r.draw(0..5, 0..1),
            &|r| r.draw(0..1, 2..3),
            &|r| r.draw_indexed(0..4, 0, 0..1),
            &|r| r.draw_meshes([1; 3]),
            &|r| r.vertex_buffer(0, scene.vertices.slice(8..)).and_then(|()| r.draw(0..4, 0..1)),
            &|r| r.parameters(&[0; 2]).and_then(|()| r.draw(0..4, 0..1)),
            &|r| r.draw_indirect(&scene.backwards),
        ];
        for draw in wrong {
            let result = scene.try_draw(device, |r| r.draw(0..4, 0..2).and_then(|()| draw(r)));
            assert!(matches!(result, Err(Error::Misuse(_))));
        }
    });
}

#[test]
fn indirect_counted_and_multi_draws() {
    with_device(|device| {
        let scene = Dots::new(device, 1);
        let one = |first_vertex| DrawArguments {
            vertices: 1,
            instances: 1,
            first_vertex,
            first_instance: 0,
        };
        let plain = Buffer::with_contents(device, "draws", &[one(0), one(3), one(1)]).unwrap();
        let one = |first_index| DrawIndexedArguments {
            indices: 1,
            instances: 1,
            first_index,
            vertex_offset: 1,
            first_instance: 0,
        };
        let indexed = Buffer::with_contents(device, "draws", &[one(2), one(0), one(1)]).unwrap();
        let two = Buffer::with_contents(device, "count", &[9u32, 2]).unwrap();
        assert_eq!(
            scene.draw(device, |r| r.draw_indirect(plain.slice(16..))),
            dots(&[(3, 0, GREEN)])
        );
        assert_eq!(scene.draw(device, |r| r.draw_indexed_indirect(&indexed)), dots(&[(1, 0, RED)]));

        let check = |feature, first_x, draw: &dyn Fn(&mut Rendering) -> Result<()>| {
            if let Some(image) = offered(device, feature, scene.try_draw(device, draw)) {
                assert_eq!(image, dots(&[(first_x, 0, RED), (3, 0, GREEN)]), "{feature}");
            }
        };
        let counted = |arguments| Indirect::new(arguments, 3).counted_by(two.slice(4..));
        check(Feature::MultiDrawIndirect, 0, &|r| r.draw_indirect(Indirect::new(&plain, 2)));
        check(Feature::IndirectCount, 0, &|r| r.draw_indirect(counted(&plain)));
        check(Feature::IndirectCount, 1, &|r| r.draw_indexed_indirect(counted(&indexed)));
        check(Feature::MultiDraw, 0, &|r| r.draw_many(&[0..1, 3..4], 0..1));
        check(Feature::MultiDraw, 1, &|r| r.draw_many_indexed(&[0..1, 2..3], 1, 0..1));
    });
}

#[test]
fn a_task_shader_launches_mesh_shaders() {
    let shared = "#extension GL_EXT_mesh_shader : require\nlayout(local_size_x = 1) in;\ntaskPayloadSharedEXT uint row;";
    let task = "void main() { row = gl_WorkGroupID.x; EmitMeshTasksEXT(row + 1, 1, 1); }";
    let mesh = "layout(triangles, max_vertices = 4, max_primitives = 2) out;
        layout(location = 0) out vec4 color[];
        void main() {
            SetMeshOutputsEXT(4, 2);
            for (uint i = 0; i < 4; i++) {
                vec2 at = vec2(gl_WorkGroupID.x + i / 2, row + i % 2);
                gl_MeshVerticesEXT[i].gl_Position = vec4(at / 4.0 - 1.0, 0.0, 1.0);
                color[i] = vec4(0.0, 1.0, 0.0, 1.0);
            }
            gl_PrimitiveTriangleIndicesEXT[0] = uvec3(0, 1, 2);
            gl_PrimitiveTriangleIndicesEXT[1] = uvec3(2, 1, 3);
        }";
    let builder = GraphicsPipelineBuilder::new("stairs")
        .shader(&flat_color())
        .shader(&shader("mesh", &format!("{shared}{mesh}")))
        .shader(&shader("task", &format!("{shared}{task}")))
        .color(COLOR);
    with_device(|device| {
        let Some(pipeline) = offered(device, Feature::MeshShaders, builder.build(device)) else {
            return;
        };
        let groups = Buffer::with_contents(device, "groups", &[3u32, 1, 1, 8, 1, 1]).unwrap();
        let draws: [Draw; _] =
            [&|r| r.draw_meshes([3, 1, 1]), &|r| r.draw_meshes_indirect(&groups), &|r| {
                r.draw_meshes_indirect(Indirect::new(&groups, 2).counted_by(groups.slice(4..)))
            }];
        for draw in draws {
            let image = picture(device, None, |r| r.bind(&pipeline).and_then(|()| draw(r)));
            assert_eq!(image, painted(&[0, 1, 2].map(|y| ([0, y, y + 1, y + 1], GREEN))));
        }
    });
}

#[test]
fn an_indirect_dispatch_runs_the_groups_in_its_buffer() {
    with_device(|device| {
        let pipeline = kernel("", "atomicAdd(result.at[0], 1);").build(device).unwrap();
        let numbers = Buffer::with_contents(device, "numbers", &[0u32]).unwrap();
        run(device, |commands| {
            let groups = commands.scratch(&[2u32, 3, 5])?;
            commands.push_constants(&numbers.address())?;
            commands.dispatch_indirect(&pipeline, &[], &groups)
        });
        assert_eq!(read_back::<u32>(device, &numbers), [30]);
    });
}

#[test]
fn scratch_memory_serves_only_its_own_list() {
    with_device(|device| {
        let new_list = || pyrolith_gpu::CommandList::new(device).unwrap();
        let stale = new_list().scratch(&[0u32]).unwrap();
        let refusal = new_list().fill_buffer(&stale, 1).unwrap_err().to_string();
        assert!(refusal.contains("another list"), "{refusal}");
    });
}

#[test]
fn narrow_types_wrap_and_round_at_their_own_width() {
    with_device(|device| {
        for (feature, ty, value, expected) in [
            (Feature::Int8, "uint8_t", 200, 144),
            (Feature::Int16, "uint16_t", 40_000, 14_464),
            // Halves are 2 apart from 2048 on, and 2049 lies between two.
            (Feature::Float16, "float16_t", 2049, 4096),
        ] {
            let declarations = format!(
                "#extension GL_EXT_shader_explicit_arithmetic_types : require
                layout(constant_id = 0) const uint VALUE = 0;
                layout(buffer_reference, scalar) volatile buffer Narrow {{ {ty} at[]; }};"
            );
            let body = format!(
                "Narrow narrow = Narrow(result); uint value = VALUE; narrow.at[1] = {ty}(value);
                {ty} sum = narrow.at[1] + narrow.at[1]; result.at[1] = uint(sum);"
            );
            let built = kernel(&declarations, &body).constant(0, value).build(device);
            if let Some(pipeline) = offered(device, feature, built) {
                assert_eq!(dispatched(device, &pipeline, 2)[1], expected, "{ty}");
            }
        }
    });
}
