"""MuJoCo Warp's batch renderer. A variant is the block size of its render kernel.

A step is one CUDA graph that copies the poses, refits the BVH and renders, with no kinematics.
"""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import poses
import warp_graphs
from poses import POSE_SETS, Array
from timing import Cell, Entry

# Importing MuJoCo would otherwise need OpenGL.
os.environ.setdefault("MUJOCO_GL", "disable")

import mujoco
import mujoco_warp
import warp


class Simulation:
    """The scene in MuJoCo Warp's structures, with the pose sets beside it on the GPU."""

    def __init__(self, folder: Path, cell: Cell) -> None:
        self.cell = cell
        self.host_model = host = mujoco.MjModel.from_xml_path(str(folder / "scene.xml"))
        self.model = mujoco_warp.put_model(host)
        self.data = data = mujoco_warp.make_data(host, nworld=cell.worlds, nconmax=1, njmax=1)
        self.context_options = {
            "nworld": cell.worlds,
            "cam_res": (cell.size, cell.size),
            "render_rgb": True,
            "render_depth": True,
            "render_seg": False,
            "use_textures": True,
            "use_shadows": cell.shadows,
        }
        data.light_xdir.assign(np.tile(poses.SUN_DIRECTION, (cell.worlds, 1, 1)).astype("f4"))

        bodies, cameras = poses.pose_sets(cell.scene, host.ngeom, cell.worlds)
        # MuJoCo moves each mesh to its own inertial frame.
        rotations = poses.multiply(bodies[..., 3:], host.geom_quat)
        fields = {
            "geom_xpos": bodies[..., :3] + poses.rotate(bodies[..., 3:], host.geom_pos),
            "cam_xpos": cameras[:, :, None, :3],
            "cam_xmat": poses.matrices(cameras[:, :, None, 3:]),
        }
        if hasattr(data, "geom_xquat"):
            fields["geom_xquat"] = rotations
        else:
            fields["geom_xmat"] = poses.matrices(rotations)

        def copy(name: str, values: Array) -> tuple[Any, Any]:
            target = getattr(data, name)
            return target, warp.array(np.ascontiguousarray(values, "f4"), dtype=target.dtype)

        self.copies = [
            [copy(name, sets[pose_set]) for name, sets in fields.items()]
            for pose_set in range(POSE_SETS)
        ]

    def entry(self, context: Any, render: Callable[[], object]) -> Entry:
        def step(pose_set: int) -> None:
            for target, source in self.copies[pose_set]:
                warp.copy(target, source)
            mujoco_warp.refit_bvh(self.model, self.data, context)
            render()

        def fetch(count: int) -> tuple[Array, Array]:
            shape = (count, self.cell.size, self.cell.size)
            bgra = context.rgb_data[:count].numpy().view(np.uint8).reshape(*shape, 4)
            return bgra[..., 2::-1], context.depth_data[:count].numpy().reshape(shape)

        return warp_graphs.entry(step, fetch)


def set_up(folder: Path, cell: Cell, variant: str) -> Entry:
    sim = Simulation(folder, cell)
    sim.model.block_dim.render = int(variant)
    context = mujoco_warp.create_render_context(
        sim.host_model, **sim.context_options, enable_specular=False, enable_emission=False
    )
    return sim.entry(context, lambda: mujoco_warp.render(sim.model, sim.data, context))
