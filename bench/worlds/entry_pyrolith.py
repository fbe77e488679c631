"""Pyrolith's entry, at full detail and under the default environment.

With PyTorch and CUDA, poses and pictures stay on the GPU. Without them they are NumPy arrays.
"""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, Literal

import numpy as np
import poses
from poses import FOV, LINKS, MOVING, OBJECTS, Array
from timing import Cell, Entry

import pyrolith

BODY_NAMES = [f"link{index}" for index in range(LINKS)]
BODY_NAMES += [f"object{index}" for index in range(OBJECTS)]
OUTPUTS: list[pyrolith.Output] = ["color", "depth"]

Variation = Callable[[int], Any]
"""Varies the worlds for a pose set, and returns the cameras' intrinsics or None."""


class HostArrays:
    device: Literal["cpu", "cuda"] = "cpu"

    def upload(self, array: Array) -> Any:
        return np.ascontiguousarray(array)

    def adopt(self, output: Any) -> Any:
        return output

    def download(self, array: Any) -> Array:
        return np.asarray(array)

    def wait(self) -> None:
        pass

    def card_memory(self) -> int | None:
        """The bytes that all processes use on the card."""
        return None


class CudaArrays(HostArrays):
    device = "cuda"

    def __init__(self, torch: Any) -> None:
        self.torch = torch

    def upload(self, array: Array) -> Any:
        return self.torch.from_numpy(np.ascontiguousarray(array)).cuda()

    def adopt(self, output: Any) -> Any:
        return self.torch.from_dlpack(output)

    def download(self, array: Any) -> Array:
        return np.asarray(array.cpu())

    def wait(self) -> None:
        self.torch.cuda.synchronize()

    def card_memory(self) -> int:
        free, total = self.torch.cuda.mem_get_info()
        return int(total - free)


def choose_arrays(host: bool) -> HostArrays:
    if host:
        return HostArrays()
    try:
        import torch
    except ImportError:
        return HostArrays()
    return CudaArrays(torch) if torch.cuda.is_available() else HostArrays()


def settings(shadows: bool) -> pyrolith.Settings:
    return {"samples": 1, "exposure": 0, "ao": False, "lod": False, "shadows": shadows}


@cache
def load(path: Path) -> pyrolith.Scene:
    return pyrolith.Scene(path)


class Rig:
    """One renderer and the scenes, which all cells share."""

    def __init__(self, scenes: Path, arrays: HostArrays) -> None:
        self.scenes, self.arrays = scenes, arrays
        self.renderer = pyrolith.Renderer()

    def scene(self, name: str) -> pyrolith.Scene:
        return load(self.scenes / name / "scene.glb")

    def worlds(self, cell: Cell) -> pyrolith.Worlds:
        scene = self.scene(cell.scene)
        bodies = [body for name in BODY_NAMES if (body := scene.find(name))]
        return pyrolith.Worlds(scene, cell.worlds, bodies)

    def set_up(
        self, cell: Cell, vary: Callable[[pyrolith.Worlds], Variation] | None = None
    ) -> Entry:
        arrays, worlds = self.arrays, self.worlds(cell)
        bodies, cameras = (
            [arrays.upload(pose_set) for pose_set in sets]
            for sets in poses.pose_sets(cell.scene, MOVING, cell.worlds)
        )
        variation, keywords = vary(worlds) if vary else None, settings(cell.shadows)
        latest: dict[str, Any] = {}

        def step(pose_set: int) -> None:
            worlds.set_poses(bodies[pose_set], order="wxyz")
            views = self.renderer.render_worlds(
                worlds,
                cameras[pose_set],
                (cell.size, cell.size),
                OUTPUTS,
                fov=FOV,
                intrinsics=variation(pose_set) if variation else None,
                order="wxyz",
                device=arrays.device,
                **keywords,
            )
            latest.update({name: arrays.adopt(views[name]) for name in OUTPUTS})

        def fetch(count: int) -> tuple[Array, Array]:
            colour, depth = (arrays.download(latest[name][:count]) for name in OUTPUTS)
            return colour[..., :3], depth

        return Entry(step, arrays.wait, fetch, {"device": arrays.device})
