#!/usr/bin/env python3
"""Time many small views of one model: into NumPy, to PNG files, and beside pyrender."""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import measure
import numpy as np
from PIL import Image

import pyrolith

SIZE = (512, 512)
OUTPUTS: list[pyrolith.Output] = ["color", "depth", "id"]


def rate(count: int, work: Callable[[], object], runs: int = 5) -> float:
    """The median, after a run that warms up."""
    seconds = []
    for _ in range(runs + 1):
        start = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - start)
    return count / statistics.median(seconds[1:])


def report(label: str, value: float) -> None:
    measure.print_row(label, [value])


def into_numpy(args: argparse.Namespace, model: Path) -> None:
    renderer, scene = pyrolith.Renderer(), pyrolith.Scene(model)
    cameras = pyrolith.orbit(scene, args.views)

    def render(out: pyrolith.Views | None = None) -> pyrolith.Views:
        return renderer.render(scene, cameras, SIZE, OUTPUTS, samples=1, out=out)

    kept = render()
    kept.color[0].view(pyrolith.Image).save(args.folder / "bulk-pyrolith.png")
    report(f"Into new arrays, on {renderer.adapter}", rate(args.views, render))
    report("Into the same arrays again", rate(args.views, lambda: render(kept)))

    def singly() -> None:
        for camera in cameras:
            renderer.render(scene, camera, SIZE, OUTPUTS, samples=1)

    report("One view in each call", rate(args.views, singly, runs=1))


def small_views(args: argparse.Namespace, model: Path) -> None:
    renderer, scene = pyrolith.Renderer(), pyrolith.Scene(model)
    cameras = pyrolith.orbit(scene, args.views)

    def render() -> pyrolith.Views:
        return renderer.render(
            scene, cameras, (64, 64), ["color", "depth"], samples=1, shadows=False
        )

    report("At 64×64, colour and depth, with no shadows", rate(args.views, render, runs=21))


def two_scenes(args: argparse.Namespace, model: Path) -> None:
    """Each scene is loaded from a copy of its own, so that they share no asset."""
    renderer = pyrolith.Renderer()
    with tempfile.TemporaryDirectory(dir=args.folder) as folder:
        scenes = [pyrolith.Scene(shutil.copy(model, f"{folder}/{name}.glb")) for name in "ab"]
    camera = pyrolith.orbit(scenes[0], 1)[0]

    def render(turns: list[pyrolith.Scene]) -> None:
        for scene in turns:
            renderer.render(scene, camera, SIZE, OUTPUTS, samples=1)

    for label, turns in [("one scene", scenes[:1] * 2), ("two scenes in turn", scenes)]:
        calls = turns * max(args.views // 8, 1)
        report(f"One view in each call, of {label}", rate(len(calls), partial(render, calls)))


def batch(args: argparse.Namespace, *words: str | Path) -> None:
    with tempfile.TemporaryDirectory(dir=args.folder) as out:
        command = [sys.executable, "-m", "pyrolith", "batch", "-o", out, *words]
        subprocess.run(command, check=True, capture_output=True)


def to_files(args: argparse.Namespace, model: Path) -> None:
    """Whole runs of the command, with its start-up."""
    views = 16 * args.views
    alone = rate(views, lambda: batch(args, model, "--samples=1", f"--views={views}"), runs=1)
    report("To PNG files", alone)
    with tempfile.TemporaryDirectory(dir=args.folder) as many:
        count = args.views // 4
        for number in range(count):
            Path(many, f"{number}.glb").symlink_to(model.resolve())
        for label, options in [
            ("Models a second: one view of 16 samples", []),
            ("Models a second: 8 views, with depth and ids", ["--views=8", "--aov=depth,id"]),
        ]:
            start = time.perf_counter()
            batch(args, many, *options)
            report(label, count / (time.perf_counter() - start))


def with_pyrender(args: argparse.Namespace, model: Path) -> None:
    """The same cameras, under one sun with no shadows. Its ids take a pass of their own."""
    os.environ.setdefault("PYOPENGL_PLATFORM", "egl")
    os.environ.setdefault("PYGLET_HEADLESS", "true")  # Or importing pyrender needs X11's libraries.
    vars(np).setdefault("infty", np.inf)  # pyrender predates NumPy 2.
    import pyrender
    import trimesh

    scene = pyrender.Scene.from_trimesh_scene(trimesh.load(model), ambient_light=[0.3] * 3)
    scene.add(pyrender.DirectionalLight(intensity=3))
    camera = scene.add(pyrender.PerspectiveCamera(np.radians(45)))
    cameras = pyrolith.orbit(pyrolith.Scene(model), max(args.views // 8, 1))
    poses = [own.world_from_camera @ np.diag([1, -1, -1, 1]) for own in cameras]
    renderer = pyrender.OffscreenRenderer(*SIZE)
    ids = {node: (number, 0, 0) for number, node in enumerate(scene.mesh_nodes, 1)}

    def colour_and_depth(pose: object) -> Any:
        scene.set_pose(camera, pose)
        return renderer.render(scene)

    def arrays() -> None:
        for pose in poses:
            colour_and_depth(pose)
            renderer.render(scene, pyrender.RenderFlags.SEG, ids)

    def files() -> None:
        with tempfile.TemporaryDirectory(dir=args.folder) as out, ThreadPoolExecutor() as pool:
            for number, pose in enumerate(poses):
                picture = Image.fromarray(colour_and_depth(pose)[0])
                pool.submit(picture.save, f"{out}/{number}.png", compress_level=1)

    Image.fromarray(colour_and_depth(poses[0])[0]).save(args.folder / "bulk-pyrender.png")
    report("pyrender, into NumPy", rate(len(poses), arrays, runs=1))
    report("pyrender, to PNG files", rate(len(poses), files, runs=1))


def soak(args: argparse.Namespace, model: Path) -> None:
    renderer, first, views = pyrolith.Renderer(), None, None
    for load in range(1, args.loads + 1):
        scene = pyrolith.Scene(model)
        cameras = pyrolith.orbit(scene, 200)
        views = renderer.render(scene, cameras, SIZE, OUTPUTS, samples=1, out=views)
        first = first or {name: array.copy() for name, array in views.items()}
        if load % max(args.loads // 10, 1) == 0:
            resident = int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf(
                "SC_PAGESIZE"
            )
            sizes = f"{resident / 2**20:.0f} resident, {renderer.gpu_memory / 2**20:.0f} on the GPU"
            print(f"| MiB after {load} loads and {200 * load} views | {sizes} |", flush=True)
    if first and views and not all(np.array_equal(first[name], views[name]) for name in first):
        sys.exit("the last views differ from the first")
    print("| The last load's views | Equal to the first's |")


JOBS = {
    "numpy": into_numpy,
    "small": small_views,
    "scenes": two_scenes,
    "files": to_files,
    "pyrender": with_pyrender,
    "soak": soak,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=list(JOBS))
    parser.add_argument("--folder", type=Path, default=measure.ROOT / "target/scenes")
    parser.add_argument("--views", type=int, default=1024, help="use 16 on a software driver")
    parser.add_argument("--loads", type=int, default=1000, help="in the soak, of 200 views each")
    args = parser.parse_args()
    model = measure.scene_file(args.folder, "product", 1)
    print("| `product` at 512×512 | Views a second |\n| --- | --- |")
    for job in args.jobs:
        JOBS[job](args, model)


if __name__ == "__main__":
    main()
