"""Where the bodies and the camera are, in each world and step.

Lengths are in metres, +Y is up, and a camera looks along its -Z. A pose is x, y, z and then a
quaternion w, x, y, z.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]

FOV = 58.0
"""The vertical field of view, in degrees."""
NEAR, FAR = 0.05, 60.0
SUN_DIRECTION = np.array([-0.30, -1.0, -0.12]) / np.linalg.norm([-0.30, -1.0, -0.12])
TABLE_HEIGHT = 0.75
LINK_LENGTHS = [0.18, 0.16, 0.20, 0.16, 0.16, 0.10, 0.08]
REST_ANGLES = [0.6, 0.3, 0, 1.3, 0, 0.9, 0]
LINKS, OBJECTS = len(LINK_LENGTHS), 8
MOVING = LINKS + OBJECTS
"""So many bodies come first and move. The rest stand still."""
POSE_SETS = 4
"""The timed steps go round so many sets of poses."""


def multiply(a: Array, b: Array) -> Array:
    aw, av, bw, bv = a[..., :1], a[..., 1:], b[..., :1], b[..., 1:]
    scalar = aw * bw - (av * bv).sum(-1, keepdims=True)
    return np.concatenate([scalar, aw * bv + bw * av + np.cross(av, bv)], -1)


def rotate(quaternion: Array, vector: Array) -> Array:
    twice = 2 * np.cross(quaternion[..., 1:], vector)
    rotated: Array = vector + quaternion[..., :1] * twice + np.cross(quaternion[..., 1:], twice)
    return rotated


def matrices(quaternion: Array) -> Array:
    return np.stack([rotate(quaternion, axis) for axis in np.eye(3)], -1)


def turn(axis: int, radians: ArrayLike) -> Array:
    half = np.asarray(radians, float)[..., None] / 2
    return np.concatenate([np.cos(half), np.sin(half) * np.eye(3)[axis]], -1)


def looking(direction: Array) -> Array:
    x, y, z = np.moveaxis(direction, -1, 0)
    return multiply(turn(1, np.arctan2(-x, -z)), turn(0, np.arctan2(y, np.hypot(x, z))))


def at_step(scene: str, bodies: int, worlds: int, step: int) -> tuple[Array, Array]:
    """The poses of bodies (worlds, bodies, 7) and of cameras (worlds, 7).

    A world's poses do not depend on `worlds`. World 0 at step 0 is what the scene files hold.
    """
    noise = np.random.default_rng(step).uniform(-1, 1, (worlds, 48))
    if step == 0:
        noise[0] = 0
    poses = np.zeros((worlds, bodies, 7))
    poses[..., 3] = 1

    position, rotation = np.tile([0, TABLE_HEIGHT, -0.28], (worlds, 1)), turn(1, np.zeros(worlds))
    for link, (length, rest) in enumerate(zip(LINK_LENGTHS, REST_ANGLES)):
        axis, swing = (0, 0.25) if link % 2 else (1, 0.7)
        rotation = multiply(rotation, turn(axis, rest + noise[:, link] * swing))
        poses[:, link] = np.concatenate([position, rotation], 1)
        position = position + rotate(rotation, np.array([0, length, 0]))

    for index in range(OBJECTS):
        x, z, heading = noise[:, LINKS + 3 * index :][:, :3].T
        pose = poses[:, LINKS + index]
        pose[:, 0] = (index % 4 - 1.5) * 0.24 + 0.04 * x
        pose[:, 1] = TABLE_HEIGHT
        pose[:, 2] = index // 4 * 0.24 + 0.04 * z
        pose[:, 3:] = turn(1, np.pi * heading)

    eye_noise, target_noise = noise[:, 32:35], noise[:, 35:38]
    if scene == "tabletop":
        eye = 0.1 * eye_noise + [0.35, 1.35, 0.85]
        target = 0.05 * target_noise + [0, 0.88, 0]
    else:
        # The camera stands anywhere in one half of the nave, and roughly faces the table.
        eye = eye_noise * [3.2, 0.3, 0.7] + [-4.5, 1.5, 0]
        target = eye + [1, 0, 0] + target_noise * [0, 0.25, 0.8]
    cameras = np.concatenate([eye, looking(target - eye)], 1)
    return poses.astype(np.float32), cameras.astype(np.float32)


def pose_sets(scene: str, bodies: int, worlds: int) -> tuple[Array, Array]:
    """What `at_step` gives, with a first axis of `POSE_SETS`."""
    poses, cameras = zip(*(at_step(scene, bodies, worlds, step) for step in range(POSE_SETS)))
    return np.stack(poses), np.stack(cameras)
