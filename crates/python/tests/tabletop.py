"""A small scene with bodies, and poses for it, which the tests of many worlds share."""

import numpy as np

from pyrolith import Camera, Light, Material, Mesh, Scene, Texture

SIZE = (64, 48)
CHECKS = np.kron([[40, 255], [255, 40]], np.ones((8, 8))).astype(np.uint8)


class Tabletop:
    """A floor, three bodies, a knob that follows the box, and a sun."""

    def __init__(self, offset=(0, 0, 0), pane_alpha=0.5):
        self.scene = scene = Scene()
        checks = Material(textures={"base_color": Texture(CHECKS)})
        self.floor = scene.add(Mesh.plane(6), checks, position=offset, class_id=1)
        red, blue = Material((0.8, 0.1, 0.1)), Material((0.1, 0.2, 0.8), roughness=0.3)
        self.box = scene.add(Mesh.cuboid((0.8, 0.5, 0.6)), red, position=offset, class_id=2)
        self.ball = scene.add(Mesh.sphere(0.4), blue, position=offset, class_id=3)
        pane = Material((0.2, 0.9, 0.3), alpha=pane_alpha)
        self.pane = scene.add(Mesh.cuboid((0.7, 0.7, 0.05)), pane, position=offset)
        self.knob = scene.add(Mesh.sphere(0.15), position=(0, 0.4, 0))
        self.knob.parent = self.box
        self.sun = scene.add_light(Light.directional(2), direction=(-1, -2, -1))
        self.bodies = [self.box, self.ball, self.pane]

    def pose(self, poses):
        for body, pose in zip(self.bodies, poses):
            body.position, body.rotation = pose[:3], pose[3:]


def body_poses(count, seed=0):
    """(count, 3, 7), with the bodies side by side above the floor."""
    random = np.random.default_rng(seed)
    places = [[-1, 0.6, 0], [0, 0.6, 0.5], [1, 0.6, 0]] + random.uniform(-0.2, 0.2, (count, 3, 3))
    turns = random.normal(size=(count, 3, 4))
    turns /= np.linalg.norm(turns, axis=-1, keepdims=True)
    return np.concatenate([places, turns], axis=-1, dtype=np.float32)


def camera_poses(*axes, seed=1):
    """(*axes, 7), looking down at the middle of the floor."""
    random = np.random.default_rng(seed)
    yaw, pitch = random.uniform(-0.6, 0.6, axes), random.uniform(0.4, 0.7, axes)
    eye = 4 * np.array([np.sin(yaw) * np.cos(pitch), np.sin(pitch), np.cos(yaw) * np.cos(pitch)])
    sy, cy, sp, cp = np.sin(yaw / 2), np.cos(yaw / 2), np.sin(-pitch / 2), np.cos(-pitch / 2)
    return np.stack([*eye, cy * sp, sy * cp, -sy * sp, cy * cp], axis=-1, dtype=np.float32)


def matrix(pose):
    x, y, z, w = pose[3:].astype(np.float64)
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    result = np.eye(4)
    result[:3, :3] += 2 * w * cross + 2 * cross @ cross
    result[:3, 3] = pose[:3]
    return result


def camera(pose, fov=45, intrinsics=None, mount=None, near=1e-4):
    """The `Camera` that a row of `render_worlds`'s arguments describes."""
    focal = SIZE[1] / 2 / np.tan(np.radians(fov) / 2)
    centered = (focal, focal, (SIZE[0] - 1) / 2, (SIZE[1] - 1) / 2)
    fx, fy, cx, cy = centered if intrinsics is None else intrinsics
    placed = matrix(pose) if mount is None else matrix(mount) @ matrix(pose)
    lens = [[fx, 0, cx], [0, fy, cy], [0, 0, 1]]
    return Camera.opencv(lens, placed @ np.diag([1, -1, -1, 1]), SIZE, near=near)
