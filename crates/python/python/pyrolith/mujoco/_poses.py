"""Reads poses from MuJoCo, MJX or MuJoCo Warp, on the device that holds them.

A table is a float32 array of (worlds, columns, 7): a position, and a quaternion w, x, y, z. Its
columns are all geoms, all lights, all cameras, and the free camera.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import mujoco
import numpy as np
from mujoco import mjtCamLight

from ._arrays import Array

HOST_FIELDS = ["geom_xpos", "geom_xquat", "light_xpos", "light_xdir", "cam_xpos", "cam_xmat"]
MJX_FIELDS = ["geom_xpos", "geom_xmat", "cam_xpos", "cam_xmat", "xpos", "xmat", "subtree_com"]
LIGHT_FIELDS = ["mode", "bodyid", "targetbodyid", "pos", "dir", "pos0", "poscom0", "dir0"]
TRACKING_MODES = [
    mjtCamLight.mjCAMLIGHT_TRACK,
    mjtCamLight.mjCAMLIGHT_TRACKCOM,
    mjtCamLight.mjCAMLIGHT_TARGETBODY,
    mjtCamLight.mjCAMLIGHT_TARGETBODYCOM,
]
Columns = tuple[int, ...]


@dataclass(frozen=True)
class Table:
    """A copy of the poses, which later steps of the simulation leave as it is."""

    array: Any
    gather: Callable[[Any, Columns | int], Any]

    def take(self, columns: Columns | int) -> Any:
        """A contiguous array. A single column leaves out that axis."""
        return self.gather(self.array, columns)


def matrix_quaternions(xp: Any, matrices: Any) -> Any:
    """Each row below is the quaternion times one of its parts. The largest is the most precise."""
    xx, xy, xz, yx, yy, yz, zx, zy, zz = xp.moveaxis(matrices, -1, 0)
    rows = xp.asarray(
        [
            [1 + xx + yy + zz, zy - yz, xz - zx, yx - xy],
            [zy - yz, 1 + xx - yy - zz, xy + yx, xz + zx],
            [xz - zx, xy + yx, 1 - xx + yy - zz, yz + zy],
            [yx - xy, xz + zx, yz + zy, 1 - xx - yy + zz],
        ]
    )
    largest = xp.argmax(xp.diagonal(rows), -1)
    return unit(xp, xp.moveaxis(xp.take_along_axis(rows, largest[None, None], 0)[0], 0, -1))


def direction_quaternions(xp: Any, directions: Any) -> Any:
    """Rotations that take -Z to the directions. Lights are round, so any such rotation will do."""
    x, y, z = xp.moveaxis(unit(xp, directions), -1, 0)
    zero = xp.zeros_like(x)
    # The shortest rotation is undefined for +Z, so upward directions begin with half a turn.
    downward, upward = xp.stack([1 - z, y, -x, zero], -1), xp.stack([y, 1 + z, zero, -x], -1)
    return unit(xp, xp.where(z[..., None] <= 0, downward, upward))


def unit(xp: Any, vectors: Any) -> Any:
    return vectors / xp.maximum(xp.linalg.norm(vectors, axis=-1, keepdims=True), 1e-20)


def assemble(xp: Any, fields: Sequence[Any], free_camera: Any) -> Any:
    """The table, in NumPy or in JAX."""
    geom_xpos, geom_xquat, light_xpos, light_xdir, cam_xpos, cam_xmat = fields
    parts = [
        (geom_xpos, geom_xquat),
        (light_xpos, direction_quaternions(xp, light_xdir)),
        (cam_xpos, matrix_quaternions(xp, cam_xmat.reshape(*cam_xpos.shape[:2], 9))),
    ]
    poses = [xp.concatenate(part, -1) for part in parts]
    poses.append(xp.broadcast_to(free_camera, (len(geom_xpos), 1, 7)))
    return xp.concatenate(poses, 1).astype(xp.float32)


def gather(xp: Any, table: Any, columns: Columns | int) -> Any:
    return xp.take(table, np.array(columns, np.int32), 1)


def from_host(datas: Sequence[mujoco.MjData], free_camera: Array) -> Table:
    fields = [np.array([getattr(data, name) for data in datas]) for name in HOST_FIELDS]
    return Table(assemble(np, fields, free_camera), partial(gather, np))


def light_frames(xp: Any, lights: Any, xpos: Any, xmat: Any, com: Any) -> tuple[Any, Any]:
    """The positions and directions that `mj_camlight` gives. MJX's data has none."""
    mode, body, target = lights["mode"][:, None], lights["bodyid"], lights["targetbodyid"]
    track, track_com, aim, aim_com = (mode == int(value) for value in TRACKING_MODES)
    position = xpos[:, body] + (xmat[:, body] * lights["pos"][:, None]).sum(-1)
    position = xp.where(track, xpos[:, body] + lights["pos0"], position)
    position = xp.where(track_com, com[:, body] + lights["poscom0"], position)
    direction = (xmat[:, body] * lights["dir"][:, None]).sum(-1)
    direction = xp.where(track | track_com, lights["dir0"], direction)
    to_target = xp.where(aim, xpos[:, target], com[:, target]) - position
    return position, xp.where((aim | aim_com) & (target >= 0)[:, None], to_target, direction)


def assemble_mjx(xp: Any, fields: Sequence[Any], lights: Any, free_camera: Any) -> Any:
    if fields[0].ndim == 2:
        fields = [field[None] for field in fields]
    geom_xpos, geom_xmat, cam_xpos, cam_xmat, *bodies = fields
    geom_xquat = matrix_quaternions(xp, geom_xmat.reshape(*geom_xpos.shape[:2], 9))
    frames = light_frames(xp, lights, *bodies)
    return assemble(xp, [geom_xpos, geom_xquat, *frames, cam_xpos, cam_xmat], free_camera)


@cache
def jitted() -> tuple[Any, Any]:
    import jax
    import jax.numpy as jnp

    return jax.jit(partial(assemble_mjx, jnp)), jax.jit(partial(gather, jnp), static_argnums=1)


def from_mjx(model: mujoco.MjModel, data: Any, free_camera: Array) -> Table:
    assemble, gather = jitted()
    lights = {name: getattr(model, f"light_{name}") for name in LIGHT_FIELDS}
    fields = [getattr(data, name) for name in MJX_FIELDS]
    return Table(assemble(fields, lights, free_camera), gather)


def check_model(model: mujoco.MjModel, geoms: int, cameras: int) -> None:
    if (geoms, cameras) != (model.ngeom, model.ncam):
        raise ValueError(
            f"data is of another model: it has {geoms} geoms and {cameras} cameras, "
            f"and the model has {model.ngeom} and {model.ncam}"
        )


def check_count(count: int, worlds: list[int]) -> None:
    if worlds != [count]:
        raise ValueError(f"data has {'×'.join(map(str, worlds))} worlds, and must have {count}")


def read(model: mujoco.MjModel, count: int, data: Any, free_camera: Array) -> Table:
    datas = [data] if isinstance(data, mujoco.MjData) else data
    if isinstance(datas, Sequence) and all(isinstance(one, mujoco.MjData) for one in datas):
        check_count(count, [len(datas)])
        for one in datas:
            check_model(model, len(one.geom_xpos), len(one.cam_xpos))
        return from_host(datas, free_camera)

    library = type(getattr(data, "geom_xpos", None)).__module__.partition(".")[0]
    if library == "warp":
        from . import _warp_poses

        worlds, geoms = data.geom_xpos.shape
        check_count(count, [worlds])
        check_model(model, geoms, data.cam_xpos.shape[1])
        return Table(_warp_poses.assemble(data, free_camera), _warp_poses.gather)
    if library in ("jax", "jaxlib"):
        *worlds, geoms, _ = data.geom_xpos.shape
        check_count(count, worlds or [1])
        check_model(model, geoms, data.cam_xpos.shape[-2])
        return from_mjx(model, data, free_camera)
    raise TypeError(
        "data must be an MjData, a list of them, or the Data of MJX or of MuJoCo Warp, "
        f"and is a {type(data).__name__}"
    )
