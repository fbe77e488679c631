"""Domain randomization: every kind of variation, with other values in each world and step.

The values keep the work about the same, so that a difference in time is the variation's own cost.
"""

from collections.abc import Callable, Collection
from functools import cache
from typing import Any

import bodies
import numpy as np
from entry_pyrolith import HostArrays, Variation
from poses import FOV, LINKS, MOVING, OBJECTS, POSE_SETS, SUN_DIRECTION, Array

import pyrolith

KINDS = [
    "visibility",
    "scales",
    "base_colors",
    "roughness",
    "textures",
    "meshes",
    "environments",
    "light_directions",
    "light_colors",
    "intrinsics",
]
SKY_COLOURS = [(0.5, 0.6, 0.9), (0.9, 0.6, 0.4), (0.7, 0.7, 0.7), (0.4, 0.8, 0.6)]


@cache
def textures() -> list[pyrolith.Texture]:
    return [pyrolith.Texture(bodies.object_image(index)) for index in range(OBJECTS)]


@cache
def environments() -> list[pyrolith.Environment]:
    fade = np.linspace(1, 0.1, 64)[:, None, None].repeat(128, 1)
    return [pyrolith.Environment((fade * colour).astype(np.float32)) for colour in SKY_COLOURS]


def draw_values(count: int, size: int, seed: int) -> dict[str, Array]:
    random = np.random.default_rng(seed)

    def uniform(low: float, high: float, *shape: int) -> Array:
        return random.uniform(low, high, (count, *shape)).astype(np.float32)

    def choices(among: int, *shape: int) -> Array:
        return random.integers(among, size=(count, *shape), dtype=np.int32)

    focal, centre = size / 2 / np.tan(np.radians(FOV) / 2), (size - 1) / 2
    intrinsics = uniform(0.95, 1.05, 4) * [focal, focal, centre, centre]
    return {
        "visibility": uniform(0, 1, MOVING) < 0.98,
        "scales": uniform(0.9, 1.1, MOVING, 3),
        "base_colors": uniform(0.2, 1, MOVING, 3),
        "roughness": uniform(0.2, 1, MOVING),
        "textures": choices(OBJECTS, OBJECTS),
        "meshes": choices(OBJECTS, OBJECTS),
        "environments": choices(len(SKY_COLOURS)),
        "light_directions": (SUN_DIRECTION + uniform(-0.15, 0.15, 3)).astype(np.float32),
        "light_colors": uniform(0.7, 1, 3),
        "intrinsics": intrinsics.astype(np.float32),
    }


def randomize(
    worlds: pyrolith.Worlds, kinds: Collection[str], size: int, arrays: HostArrays
) -> Variation:
    objects = list(worlds.bodies)[LINKS:]
    setters: dict[str, Callable[[Any], object]] = {
        "visibility": worlds.set_visibility,
        "scales": worlds.set_scales,
        "base_colors": worlds.set_base_colors,
        "roughness": worlds.set_roughness,
        "textures": lambda indices: worlds.set_textures(textures(), indices, objects),
        "meshes": lambda indices: worlds.set_meshes(objects, indices, objects),
        "environments": lambda indices: worlds.set_environments(environments(), indices),
        "light_directions": worlds.set_light_directions,
        "light_colors": worlds.set_light_colors,
    }
    drawn = (draw_values(worlds.count, size, seed) for seed in range(POSE_SETS))
    sets = [{kind: arrays.upload(values[kind]) for kind in kinds} for values in drawn]

    def vary(pose_set: int) -> Any:
        for kind, values in sets[pose_set].items():
            if kind in setters:
                setters[kind](values)
        return sets[pose_set].get("intrinsics")

    return vary
