"""Madrona's batch renderer (gs-madrona), called as Genesis calls it.

The variant "rt" is its CUDA ray tracer, which always writes normals and ids too, and "raster" is
its Vulkan rasterizer. It runs its own CUDA graphs, and waits for the GPU in every step. Its first
start compiles CUDA for a minute or more, so run one small cell first to fill its cache.
"""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import poses
import scene_files
import torch
from bodies import Body
from gs_madrona.renderer_gs import MadronaBatchRenderer
from numpy.typing import ArrayLike
from poses import FAR, FOV, NEAR, SUN_DIRECTION, Array
from timing import Cell, Entry

MESH_GEOM, VISUAL_GROUP = 7, 2


def offsets(counts: Iterable[int], dtype: str = "i4") -> Array:
    return np.cumsum([0, *counts])[:-1].astype(dtype)


def assets(bodies: Sequence[Body]) -> dict[str, Array]:
    images = [pixels for body in bodies if (pixels := body.pixels()) is not None]
    positions, _, uvs, triangles = zip(*(body.surface for body in bodies))
    count = len(bodies)
    return {
        "mesh_vertices": np.concatenate(positions),
        "mesh_faces": np.concatenate(triangles).astype("i4"),
        "mesh_vertex_offsets": offsets(map(len, positions)),
        "mesh_face_offsets": offsets(map(len, triangles)),
        "mesh_texcoords": np.concatenate(uvs),
        "mesh_texcoord_offsets": offsets(map(len, uvs)),
        "geom_types": np.full(count, MESH_GEOM, "i4"),
        "geom_groups": np.full(count, VISUAL_GROUP, "i4"),
        "geom_data_ids": np.arange(count, dtype="i4"),
        "geom_sizes": np.ones((count, 3), "f4"),
        "geom_mat_ids": np.arange(count, dtype="i4"),
        "mat_rgba": np.array([[*body.colour, 1] for body in bodies], "f4"),
        "mat_tex_ids": np.arange(len(images), dtype="i4"),
        "mat_tex_offsets": offsets(bool(body.png) for body in bodies),
        "tex_data": np.concatenate([image.ravel() for image in images]),
        "tex_offsets": offsets((image.size for image in images), "i8"),
        "tex_widths": np.array([image.shape[1] for image in images], "i4"),
        "tex_heights": np.array([image.shape[0] for image in images], "i4"),
        "tex_nchans": np.full(len(images), 4, "i4"),
        "cam_fovy": np.array([FOV], "f4"),
        "cam_znear": np.array([NEAR], "f4"),
        "cam_zfar": np.array([FAR], "f4"),
        "cam_proj_type": np.zeros(1, "u4"),
        "enabled_geom_groups": np.array([VISUAL_GROUP], "i4"),
    }


def upload(values: ArrayLike, dtype: str = "f4") -> Any:
    return torch.from_numpy(np.array(values, dtype, order="C")).cuda()


def appearance(cell: Cell, bodies: int) -> list[Any]:
    """Each body's material, colour and scale, and then each world's light."""

    def light(value: Any, dtype: str = "f4") -> Any:
        return upload([[value]] * cell.worlds, dtype)

    shape = (cell.worlds, bodies)
    return [
        upload(np.full(shape, -1), "i4"),
        upload(np.zeros(shape), "u4"),
        upload(np.ones((*shape, 3))),
        light(-20 * SUN_DIRECTION),
        light(SUN_DIRECTION),
        light(0xFFFFFF, "u4"),
        light(True, "?"),
        light(cell.shadows, "?"),
        light(np.pi / 4),
        light(0.0),
        light(1.0),
    ]


def set_up(folder: Path, cell: Cell, variant: str) -> Entry:
    scene, size = scene_files.read_glb(folder / "scene.glb"), cell.size
    bodies, cameras = poses.pose_sets(cell.scene, len(scene), cell.worlds)
    # Its cameras look along +Y, with +Z up.
    cameras[..., 3:] = poses.multiply(cameras[..., 3:], poses.turn(0, -np.pi / 2))
    sets = [
        [upload(part) for pose in pair for part in (pose[..., :3], pose[..., 3:])]
        for pair in zip(bodies, cameras[:, :, None])
    ]
    static, look = assets(scene), appearance(cell, len(scene))
    torch.cuda.synchronize()
    renderer = MadronaBatchRenderer(
        **static,
        gpu_id=0,
        num_lights=1,
        num_worlds=cell.worlds,
        batch_render_view_width=size,
        batch_render_view_height=size,
        use_rt=variant == "rt",
    )
    renderer.init(*sets[0], *look)
    # These turn on colour and depth, and turn off normals, ids and anti-aliasing.
    options = np.array([1, 1, 0, 0, 0], "u4")
    # The ray tracer's depths are distances along the ray.
    slope = ((np.arange(size) + 0.5) / size * 2 - 1) * np.tan(np.radians(FOV) / 2)
    to_planar = 1 / np.sqrt(1 + slope**2 + slope[:, None] ** 2) if variant == "rt" else 1

    def step(pose_set: int) -> None:
        renderer.render(*sets[pose_set], options)

    def fetch(count: int) -> tuple[Array, Array]:
        tensors = renderer.rgb_tensor(), renderer.depth_tensor()
        rgb, depth = (tensor.to_torch()[:count, 0].cpu().numpy() for tensor in tensors)
        return rgb[..., :3], depth.reshape(count, size, size) * to_planar

    return Entry(step, torch.cuda.synchronize, fetch, keep_alive=(static, look))
