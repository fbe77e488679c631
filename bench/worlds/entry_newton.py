"""Newton's SensorCamera. A variant is a render order and a constructor of mesh BVHs.

A step is one CUDA graph that copies the poses, refits the BVH and renders.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import newton
import numpy as np
import poses
import scene_files
import warp
import warp_graphs
from bodies import Body
from newton.sensors import SensorCamera
from poses import FOV, MOVING, SUN_DIRECTION, Array
from timing import Cell, Entry


def builder(folder: Path, bodies: Sequence[Body], rest: Array, worlds: int) -> Any:
    one, everything = (newton.ModelBuilder(up_axis=newton.Axis.Y) for _ in range(2))
    visual = newton.ModelBuilder.ShapeConfig(
        density=0, has_shape_collision=False, has_particle_collision=False
    )
    for index, body in enumerate(bodies):
        mesh = newton.Mesh(
            body.surface.positions,
            body.surface.triangles.astype("i4").ravel(),
            normals=body.surface.normals,
            uvs=body.surface.uvs * [1, -1] + [0, 1],
            compute_inertia=False,
            # Newton hashes only samples of an array, and would confuse these textures.
            texture=str(folder / f"{body.name}.png") if body.png else None,
        )
        if index < MOVING:
            pose, inertia = warp.transform(*rest[index]), warp.mat33(np.eye(3))
            link = one.add_link(xform=pose, mass=1.0, inertia=inertia)
            one.add_shape_mesh(link, mesh=mesh, cfg=visual, color=body.colour)
        else:
            # All worlds share what stands still.
            everything.add_shape_mesh(-1, mesh=mesh, cfg=visual, color=body.colour)
    everything.replicate(one, worlds)
    return everything


def set_up(folder: Path, cell: Cell, variant: str) -> Entry:
    order, constructor = variant.split("/")
    scene, size = scene_files.read_glb(folder / "scene.glb"), cell.size
    bodies, cameras = (
        np.ascontiguousarray(sets[..., [0, 1, 2, 4, 5, 6, 3]])
        for sets in poses.pose_sets(cell.scene, MOVING, cell.worlds)
    )
    everything = builder(folder, scene, bodies[0, 0], cell.worlds)
    everything.default_bvh_cfg.mesh_constructor = constructor
    model = everything.finalize(skip_all_validations=True)
    state = model.state()
    config = SensorCamera.RenderConfig(
        enable_textures=True,
        enable_shadows=cell.shadows,
        enable_particles=False,
        render_order=SensorCamera.RenderOrder[order],
    )
    camera = SensorCamera(model, default_render_config=config)
    camera.create_default_light(enable_shadows=cell.shadows, direction=warp.vec3f(*SUN_DIRECTION))
    rays = SensorCamera.compute_camera_rays_pinhole(size, size, fov=float(np.radians(FOV)))
    colour = camera.allocate_image_color(cell.worlds, size, size)
    depth = camera.allocate_image_depth_forward(cell.worlds, size, size)
    moving = [warp.array(pose_set.reshape(-1, 7), dtype=warp.transformf) for pose_set in bodies]
    eyes = [warp.array(pose_set, dtype=warp.transformf) for pose_set in cameras]

    def step(pose_set: int) -> None:
        warp.copy(state.body_q, moving[pose_set])
        model.bvh_refit_shapes(state)
        camera.update(state, eyes[pose_set], rays, color_image=colour, forward_depth_image=depth)

    def fetch(count: int) -> tuple[Array, Array]:
        rgba = colour[:count].numpy().view(np.uint8).reshape(count, size, size, 4)
        return rgba[..., :3], depth[:count].numpy()

    return warp_graphs.entry(step, fetch)
