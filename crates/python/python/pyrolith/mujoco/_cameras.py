"""A model's cameras. The free camera, with which MuJoCo's viewer starts, has the id `ncam`."""

import mujoco
import numpy as np
from mujoco import mjtProjection

from .._views import Size
from ._arrays import Array


def free_pose(model: mujoco.MjModel) -> Array:
    camera = mujoco.MjvCamera()
    mujoco.mjv_defaultFreeCamera(model, camera)
    azimuth, elevation = np.radians([camera.azimuth, camera.elevation])
    # With no rotation a camera looks down, with +Y at its top.
    quaternion, ahead = np.zeros(4), np.zeros(3)
    mujoco.mju_euler2Quat(quaternion, [azimuth - np.pi / 2, elevation + np.pi / 2, 0], "zxy")
    mujoco.mju_rotVecQuat(ahead, np.array([0, 0, -1.0]), quaternion)
    return np.concatenate([camera.lookat - camera.distance * ahead, quaternion])


def check_projection(model: mujoco.MjModel, camera: int) -> None:
    if camera == model.ncam:
        name, is_perspective = "the free camera", not model.vis.global_.orthographic
    else:
        name = repr(model.camera(camera).name or camera)
        is_perspective = int(model.cam_projection[camera]) == mjtProjection.mjPROJ_PERSPECTIVE
    if not is_perspective:
        raise ValueError(f"cameras: {name} is not a perspective camera")


def intrinsics(model: mujoco.MjModel, camera: int, size: Size) -> Array:
    """fx, fy, cx and cy in pixels, where the top-left pixel's centre is (0, 0)."""
    centre = (np.array(size) - 1) / 2
    if camera < model.ncam and model.cam_sensorsize[camera].all():
        pixels_per_metre = size / model.cam_sensorsize[camera]
        focal, principal = model.cam_intrinsic[camera].reshape(2, 2) * pixels_per_metre
        return np.concatenate([focal, centre - principal])
    fov = model.cam_fovy[camera] if camera < model.ncam else model.vis.global_.fovy
    focal = size[1] / 2 / np.tan(np.radians(fov) / 2)
    return np.array([focal, focal, *centre])
