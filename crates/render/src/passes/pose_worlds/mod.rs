//! Turns arrays of poses and choices into a batch's instances, materials, lights and views. The passes
//! that follow see one large scene, of which each view has a range.

mod arrays;
mod cameras;

use std::ops::Range;

use glam::Vec2;
use pyrolith_graph::{Bindings, BufferHandle, Dispatch};

pub(crate) use self::arrays::CudaInputs;
use self::arrays::{ArrayBinder, BoundArray, BoundPoses};
use self::cameras::CameraPlacer;
use crate::Result;
use crate::frame::{FrameContext, Views};
use crate::many_worlds::{Column, Layout, ShapedCameras, Worlds};
use crate::shaders::{
    self, Instance, InstanceShading, Light, MAX_WORKGROUPS, Material, Motion, NONE, PoseInstances,
    VaryMaterials, WorldEnvironments,
};

const NAME: &str = "pose worlds";
const LAYOUT: &str = "layout of worlds";

/// Consecutive views of many worlds.
pub(crate) struct WorldBatch<'a> {
    pub worlds: &'a Worlds,
    pub cameras: &'a ShapedCameras,
    pub layout: &'a Layout,
    pub cuda_inputs: &'a CudaInputs<'a>,
    /// The views count through each world's cameras in turn.
    pub views: Range<usize>,
    pub size: [u32; 2],
    pub wants_motion: bool,
}

impl WorldBatch<'_> {
    /// The worlds that its views belong to.
    pub fn worlds(&self) -> Range<usize> {
        let per_world = self.cameras.per_world;
        self.views.start / per_world..self.views.end.div_ceil(per_world)
    }
}

/// Each world's choice of environment, in one graph.
#[derive(Clone, Copy)]
struct BoundEnvironments {
    indices: BoundArray,
    choices: BufferHandle,
    count: u32,
    light_row: u32,
}

impl BoundEnvironments {
    fn read(self, pass: &mut Bindings) -> WorldEnvironments {
        let Self { indices, choices, count, light_row } = self;
        WorldEnvironments {
            indices: indices.read(pass),
            choices: pass.read(choices),
            count,
            light_row,
        }
    }
}

/// Replaces the frame's tables with those of the batch's worlds. Returns the views, and the next pose
/// of each instance if motion is wanted.
pub(crate) fn pose_worlds(
    frame: &mut FrameContext,
    batch: &WorldBatch,
    jitter: Vec2,
) -> Result<(Views<'static>, Option<BufferHandle>)> {
    let WorldBatch { worlds, cameras, layout, cuda_inputs, .. } = *batch;
    let graph = &mut *frame.graph;
    let binder =
        ArrayBinder { worlds: batch.worlds(), cuda_inputs, placeholder: frame.scene.geometries };
    let poses = binder.bind_poses(graph, worlds.poses.as_ref());
    let poses = poses.unwrap_or_else(|| BoundPoses::shared(graph, &layout.rest_poses));
    let next_poses = binder.bind_poses(graph, cameras.next_body_poses.as_ref()).unwrap_or(poses);
    let environments = BoundEnvironments {
        indices: binder.bind(graph, worlds.environment_indices.as_ref()),
        choices: frame.upload_table(LAYOUT, &layout.environments),
        count: worlds.environments.len() as u32,
        light_row: frame.world.lights().environment_row().unwrap_or(NONE),
    };
    let (bounds, next_instances) =
        pose_instances(frame, batch, &binder, environments, [poses, next_poses]);
    vary_materials(frame, batch, &binder);

    let placer = CameraPlacer::new(frame, batch, &binder, environments, bounds)?;
    let graph = &mut *frame.graph;
    let now = binder.bind_poses(graph, Some(&cameras.poses)).expect("every world has a camera");
    let next = binder.bind_poses(graph, cameras.next_poses.as_ref()).unwrap_or(now);
    let (sampled, lights) = placer.place(graph, now, poses, jitter);
    let centered =
        if jitter == Vec2::ZERO { sampled } else { placer.place(graph, now, poses, Vec2::ZERO).0 };
    let moved = if batch.wants_motion {
        placer.place(graph, next, next_poses, Vec2::ZERO).0
    } else {
        centered
    };
    frame.scene.lights = lights;
    Ok((Views::Placed { sampled, centered, moved }, next_instances))
}

/// Returns the box around each world, and the next pose of each instance if motion is wanted.
fn pose_instances(
    frame: &mut FrameContext,
    &WorldBatch { worlds, layout, wants_motion, .. }: &WorldBatch,
    binder: &ArrayBinder,
    environments: BoundEnvironments,
    [poses, next_poses]: [BoundPoses; 2],
) -> (BufferHandle, Option<BufferHandle>) {
    let instance_sources = frame.upload_table(LAYOUT, &layout.instances);
    let light_sources = frame.upload_table(LAYOUT, &layout.lights);
    let primitives = frame.upload_table(LAYOUT, &layout.primitives);
    let (graph, scene) = (&mut *frame.graph, frame.scene);
    let world_count = binder.worlds.len() as u32;
    let (instance_count, light_count) = (layout.instances.len() as u32, layout.lights.len() as u32);
    let slots = u64::from(world_count * instance_count);
    let instances = graph.buffer::<Instance>("instances of worlds", slots);
    let shading = graph.buffer::<InstanceShading>("instance shading of worlds", slots);
    let lights = graph.buffer::<Light>("lights of worlds", (world_count * light_count).into());
    let next = wants_motion.then(|| graph.buffer::<Motion>("next pose", slots));
    let bounds = graph.buffer::<shaders::Aabb>("bounds of worlds", world_count.into());

    let [visibility, scales, meshes, light_directions, light_colors] = [
        worlds.visibility.as_ref(),
        worlds.scales.as_ref(),
        Column::array(&worlds.mesh_indices),
        Column::array(&worlds.light_directions),
        Column::array(&worlds.light_colors),
    ]
    .map(|array| binder.bind(graph, array));
    let (mesh_count, primitives_per_mesh) =
        (worlds.meshes.len() as u32, layout.primitives_per_mesh);
    graph.compute_shader(NAME, Dispatch::groups([world_count, 1, 1]), move |pass| PoseInstances {
        scene: scene.read(pass),
        lights: pass.read(scene.lights),
        instance_sources: pass.read(instance_sources),
        light_sources: pass.read(light_sources),
        primitives: pass.read(primitives),
        poses: poses.read(pass),
        next_poses: next_poses.read(pass),
        visibility: visibility.read(pass),
        scales: scales.read(pass),
        meshes: meshes.read(pass),
        light_directions: light_directions.read(pass),
        light_colors: light_colors.read(pass),
        environments: environments.read(pass),
        posed_instances: pass.write(instances),
        posed_shading: pass.write(shading),
        posed_lights: pass.write(lights),
        next_instances: next.map(|next| pass.write(next)).unwrap_or_default(),
        bounds: pass.write(bounds),
        instance_count,
        light_count,
        mesh_count,
        primitives_per_mesh,
    });
    let scene = &mut frame.scene;
    (scene.instances, scene.instance_shading, scene.lights) = (instances, shading, lights);
    (scene.cloud_slots, scene.splats) = (layout.clouds.upload(graph), layout.clouds.totals);
    (bounds, next)
}

fn vary_materials(
    frame: &mut FrameContext,
    &WorldBatch { worlds, layout, .. }: &WorldBatch,
    binder: &ArrayBinder,
) {
    if layout.materials.is_empty() {
        return;
    }
    let sources = frame.upload_table(LAYOUT, &layout.materials);
    let texture_materials = frame.upload_table(LAYOUT, &layout.texture_materials);
    let (graph, scene) = (&mut *frame.graph, frame.scene);
    let resident_count = frame.assets.materials.table.rows().len() as u32;
    let (source_count, instance_count) =
        (layout.materials.len() as u32, layout.instances.len() as u32);
    let row_count = resident_count + source_count * binder.worlds.len() as u32;
    let varied = graph.buffer::<Material>("materials of worlds", row_count.into());
    let texture_count = layout.texture_materials.len() as u32;
    let [base_colors, roughness, textures] =
        [&worlds.base_colors, &worlds.roughness, &worlds.texture_indices]
            .map(|column| binder.bind(graph, Column::array(column)));
    let each_row = Dispatch::groups([row_count.min(MAX_WORKGROUPS), 1, 1]);
    graph.compute_shader("vary materials", each_row, move |pass| VaryMaterials {
        materials: pass.read(scene.materials),
        sources: pass.read(sources),
        texture_materials: pass.read(texture_materials),
        base_colors: base_colors.read(pass),
        roughness: roughness.read(pass),
        textures: textures.read(pass),
        instances: pass.write(scene.instances),
        varied: pass.write(varied),
        resident_count,
        source_count,
        row_count,
        instance_count,
        texture_count,
        quads_per_row: (size_of::<Material>() / 16) as u32,
    });
    frame.scene.materials = varied;
    if texture_count > 0 {
        // A material with no texture of its own may be given one.
        frame.scene.needs.geometry_features |= scene.texture_features;
    }
}
