"""The table of poses in Warp. Its kernels are queued on the stream that steps the physics."""

from functools import cache
from typing import Any

import warp as wp

from ._arrays import Array

wp.set_module_options({"enable_backward": False})


def assemble_kernel(
    geom_xpos: wp.array2d[wp.vec3],
    geom_xquat: wp.array2d[wp.quat],
    light_xpos: wp.array2d[wp.vec3],
    light_xdir: wp.array2d[wp.vec3],
    cam_xpos: wp.array2d[wp.vec3],
    cam_xmat: wp.array2d[wp.mat33],
    free_position: wp.vec3,
    free_rotation: wp.quat,
    table: wp.array3d[float],
) -> None:
    world, column = wp.tid()
    light = column - geom_xpos.shape[1]
    camera = light - light_xpos.shape[1]
    # As in MuJoCo Warp, these quaternions hold w first. Warp's own functions put it last.
    position = free_position
    rotation = free_rotation
    if light < 0:
        position = geom_xpos[world, column]
        rotation = geom_xquat[world, column]
    elif camera < 0:
        position = light_xpos[world, light]
        ahead = wp.normalize(light_xdir[world, light])
        if ahead[2] <= 0.0:
            rotation = wp.normalize(wp.quat(1.0 - ahead[2], ahead[1], -ahead[0], 0.0))
        else:
            rotation = wp.normalize(wp.quat(ahead[1], 1.0 + ahead[2], 0.0, -ahead[0]))
    elif camera < cam_xpos.shape[1]:
        xyzw = wp.quat_from_matrix(cam_xmat[world, camera])
        position = cam_xpos[world, camera]
        rotation = wp.quat(xyzw[3], xyzw[0], xyzw[1], xyzw[2])
    for part in range(3):
        table[world, column, part] = position[part]
    for part in range(4):
        table[world, column, 3 + part] = rotation[part]


def gather_kernel(
    table: wp.array3d[float], columns: wp.array[int], taken: wp.array3d[float]
) -> None:
    world, column, part = wp.tid()
    taken[world, column, part] = table[world, columns[column], part]


ASSEMBLE, GATHER = wp.kernel(assemble_kernel), wp.kernel(gather_kernel)


def assemble(data: Any, free_camera: Array) -> Any:
    geoms, lights = [data.geom_xpos, data.geom_xquat], [data.light_xpos, data.light_xdir]
    cameras = [data.cam_xpos, data.cam_xmat, wp.vec3(*free_camera[:3]), wp.quat(*free_camera[3:])]
    worlds, device = data.geom_xpos.shape[0], data.geom_xpos.device
    columns = geoms[0].shape[1] + lights[0].shape[1] + cameras[0].shape[1] + 1
    table = wp.empty((worlds, columns, 7), dtype=float, device=device)
    wp.launch(ASSEMBLE, (worlds, columns), [*geoms, *lights, *cameras], [table], device=device)
    return table


@cache
def upload(columns: tuple[int, ...], device: str) -> Any:
    return wp.array(columns, dtype=int, device=device)


def gather(table: Any, columns: tuple[int, ...] | int) -> Any:
    if isinstance(columns, int):
        return gather(table, (columns,)).reshape((table.shape[0], 7))
    taken = wp.empty((table.shape[0], len(columns), 7), dtype=float, device=table.device)
    indices = upload(columns, table.device.alias)
    wp.launch(GATHER, taken.shape, [table, indices], [taken], device=table.device)
    return taken
