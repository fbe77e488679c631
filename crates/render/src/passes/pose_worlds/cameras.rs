//! Writes the views of a batch of worlds, from arrays of cameras.

use bytemuck::Zeroable;
use glam::{UVec2, Vec2};
use pyrolith_assets::{Bounds, Lens, Transform};
use pyrolith_graph::{BufferHandle, Dispatch, Graph};
use pyrolith_scene::Camera;

use super::arrays::{ArrayBinder, BoundArray, BoundPoses};
use super::{BoundEnvironments, LAYOUT, NAME, WorldBatch};
use crate::Result;
use crate::frame::{Crop, FrameContext, ViewBatch, ViewContents};
use crate::shaders::{self, Light, PlaceCameras, View};

/// All that the batch's views need, but for poses and jitter.
#[derive(Clone, Copy)]
pub(super) struct CameraPlacer {
    /// The fields that are not addresses.
    constants: PlaceCameras,
    crop: Crop,
    intrinsics: BoundArray,
    environments: BoundEnvironments,
    mounts: BufferHandle,
    bounds: BufferHandle,
    lights: BufferHandle,
}

impl CameraPlacer {
    pub fn new(
        frame: &mut FrameContext,
        batch: &WorldBatch,
        binder: &ArrayBinder,
        environments: BoundEnvironments,
        bounds: BufferHandle,
    ) -> Result<Self> {
        let WorldBatch { cameras, layout, size, .. } = *batch;
        let (lights, ground) = (frame.world.lights().set(), frame.settings.ground);
        let contents = ViewContents {
            first_instance: 0,
            instance_count: layout.instances.len() as u32,
            bounds: Bounds::EMPTY,
            lights,
            environment: layout.any_environment,
            point_size: frame.settings.point_size,
        };
        let lens = Lens::perspective(cameras.fov_y, cameras.near);
        let mut example = View::whole(&Camera::new(Transform::IDENTITY, lens), size)?;
        example = example.with_contents(&contents, None);
        (example.far, example.headlight) = (cameras.far, layout.headlight.map_or(0, |row| row + 1));
        example.height_above_ground = ground.map_or(0.0, |_| 1.0);

        let ranged = lights.ranged_bounds;
        let lens_size = UVec2::from(cameras.lens_size).as_vec2();
        Ok(Self {
            constants: PlaceCameras {
                example,
                ranged_light_bounds: shaders::Aabb {
                    center: ranged.center().into(),
                    half_size: (ranged.size() / 2.0).into(),
                },
                lens_scale: (UVec2::from(size).as_vec2() / lens_size).into(),
                first_camera: (batch.views.start % cameras.per_world) as u32,
                view_count: batch.views.len() as u32,
                cameras_per_world: cameras.per_world as u32,
                ground: ground.unwrap_or(0.0),
                ..Zeroable::zeroed()
            },
            crop: Crop::whole(size),
            intrinsics: binder.bind(frame.graph, cameras.intrinsics.as_ref()),
            environments,
            mounts: frame.upload_table(LAYOUT, &layout.mounts),
            bounds,
            lights: frame.scene.lights,
        })
    }

    /// Also returns the table of lights that the views refer to.
    pub fn place(
        self,
        graph: &mut Graph,
        cameras: BoundPoses,
        bodies: BoundPoses,
        jitter: Vec2,
    ) -> (ViewBatch, BufferHandle) {
        let count = self.constants.view_count;
        let rows = graph.buffer::<View>("views", count.into());
        let View { headlight, lights, .. } = self.constants.example;
        let view_lights = (headlight != 0)
            .then(|| graph.buffer::<Light>("lights of views", (count * lights.count).into()));
        graph.compute_shader(NAME, Dispatch::threads([count, 1, 1]), move |pass| PlaceCameras {
            cameras: cameras.read(pass),
            bodies: bodies.read(pass),
            intrinsics: self.intrinsics.read(pass),
            environments: self.environments.read(pass),
            mounts: pass.read(self.mounts),
            bounds: pass.read(self.bounds),
            placed: pass.write(rows),
            world_lights: pass.read(self.lights),
            view_lights: view_lights.map(|lights| pass.write(lights)).unwrap_or_default(),
            jitter: jitter.into(),
            ..self.constants
        });
        let batch = ViewBatch::like(rows, &[self.constants.example], self.crop, jitter);
        (ViewBatch { count, ..batch }, view_lights.unwrap_or(self.lights))
    }
}
