"""Pyrolith's figures that have no peer. Each prints a table, and says whether its checks held."""

import itertools
import json
import os
import subprocess
import sys
from argparse import Namespace
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import poses
import report
import timing
import variation
from entry_pyrolith import OUTPUTS, Rig, settings
from poses import Array
from report import CELL_HEADS, describe, print_head, print_row, thousands
from timing import Cell, Entry, Result

import pyrolith

MEMORY_HEADS = ["Renderer, MiB", "Card, MiB", "Resident, MiB"]


def cells(args: Namespace, sizes: Sequence[int], worlds: Sequence[int] = (1024,)) -> list[Cell]:
    """The cells that the options name. `sizes` and `worlds` are the job's own defaults."""
    shadows = [choice == "on" for choice in args.shadows]
    axes = args.scenes, shadows, args.sizes or sizes, args.worlds or worlds
    return [Cell(*values) for values in itertools.product(*axes)]


def measure(args: Namespace, cell: Cell, entry: Entry) -> tuple[Result, Array]:
    seen = timing.sample(entry, cell.worlds)
    return timing.result("pyrolith", cell, entry, seen, args.seconds), seen.preview


def memory(rig: Rig) -> list[float | None]:
    statm, resident = Path("/proc/self/statm"), None
    if statm.exists():
        resident = int(statm.read_text().split()[1]) * os.sysconf("SC_PAGESIZE")
    sizes = [rig.renderer.gpu_memory, rig.arrays.card_memory(), resident]
    return [size and size / 2**20 for size in sizes]


def variation_cost(args: Namespace, rig: Rig) -> bool:
    groups = {"All": variation.KINDS}
    groups |= {f"`{kind}`": [kind] for kind in variation.KINDS if args.each_variation}
    heads = [*CELL_HEADS, "Variation", "Without", "With", "Added time, %"]
    print_head("Variation that is set anew in each step, in thousands of views a second", heads)
    previews: dict[Cell, Array] = {}
    valid = True
    for cell in cells(args, [64, 128, 256]):
        plain, _ = measure(args, cell, rig.set_up(cell))
        for label, kinds in groups.items():
            vary = partial(variation.randomize, kinds=kinds, size=cell.size, arrays=rig.arrays)
            varied, preview = measure(args, cell, rig.set_up(cell, vary))
            previews.setdefault(cell, preview)
            # Variation changes the median depth, so only motion can be checked.
            valid &= plain.valid and varied.moved
            added = 100 * (plain.views_per_second / varied.views_per_second - 1)
            rates = thousands(plain), varied.views_per_second / 1000
            print_row([*describe(cell), label, *rates, f"{added:.1f}"])
    report.write_previews(args.output / "variation.png", previews)
    return valid


def scaling(args: Namespace, shared: Rig) -> bool:
    print_head("More worlds", [*CELL_HEADS, "Thousands of views a second", *MEMORY_HEADS])
    valid = True
    counts = [1024, 2048, 4096, 8192, 16384]
    for _, series in itertools.groupby(cells(args, [64], counts), lambda cell: cell[:3]):
        # A renderer keeps memory that it has needed once, so each series gets a new one.
        rig = Rig(shared.scenes, shared.arrays)
        for cell in series:
            entry = rig.set_up(cell)
            result, _ = measure(args, cell, entry)
            valid &= result.valid
            print_row([*describe(cell), thousands(result), *memory(rig)])
    return valid


def soak(args: Namespace, rig: Rig) -> bool:
    """Runs one cell with all variation on. Its last pictures must equal its first."""
    cell = cells(args, [64], [64])[0]._replace(shadows="on" in args.shadows)
    vary = partial(variation.randomize, kinds=variation.KINDS, size=cell.size, arrays=rig.arrays)
    entry = rig.set_up(cell, vary)
    print_head("A long run with all variation", [*CELL_HEADS, "Steps", *MEMORY_HEADS])
    first = timing.pictures(entry, 0, cell.worlds)
    for step in range(1, args.steps + 1):
        entry.step(step % poses.POSE_SETS)
        if step % max(args.steps // 10, 1) == 0:
            entry.wait()
            print_row([*describe(cell), step, *memory(rig)])
    same = all(map(np.array_equal, first, timing.pictures(entry, 0, cell.worlds)))
    print(f"\nThe last pictures {'equal' if same else 'DIFFER FROM'} the first.")
    return same


def first_picture(args: Namespace, rig: Rig) -> bool:
    heads = ["Scene", "Run", "Device", "Scene and poses", "First picture"]
    print_head("Seconds from the import. The first run fills the pipeline cache", heads)
    script = Path(__file__).with_name("first_picture.py")
    for cell in {cell.scene: cell for cell in cells(args, [128])}.values():
        job = json.dumps([str(rig.scenes), cell, rig.arrays.device == "cpu"])
        for run in (1, 2):
            seconds = json.loads(subprocess.check_output([sys.executable, script, job]))
            print_row([f"`{cell.scene}`", run, *seconds])
    return True


def camera_entry(rig: Rig, cell: Cell) -> Entry:
    """The worlds' cameras, all in the scene as its file has it."""

    def camera(pose: Array) -> pyrolith.Camera:
        ahead = poses.rotate(pose[3:], np.array([0, 0, -1.0]))
        return pyrolith.Camera.looking_at(pose[:3], pose[:3] + ahead, fov=poses.FOV)

    _, sets = poses.pose_sets(cell.scene, poses.MOVING, cell.worlds)
    cameras = [[camera(pose) for pose in pose_set] for pose_set in sets]
    scene, size, keywords = rig.scene(cell.scene), (cell.size, cell.size), settings(cell.shadows)
    views = rig.renderer.render(scene, cameras[0], size, OUTPUTS, **keywords)

    def step(pose_set: int) -> None:
        rig.renderer.render(scene, cameras[pose_set], size, OUTPUTS, out=views, **keywords)

    def fetch(count: int) -> tuple[Array, Array]:
        return views["color"][:count, ..., :3], views["depth"][:count]

    return Entry(step, lambda: None, fetch)


def many_cameras(args: Namespace, rig: Rig) -> bool:
    heads = [*CELL_HEADS[:-1], "Cameras", "Thousands of views a second"]
    print_head("Cameras in one world, through `Renderer.render` into NumPy", heads)
    previews, valid = {}, True
    for cell in cells(args, [128]):
        result, previews[cell] = measure(args, cell, camera_entry(rig, cell))
        valid &= result.valid
        print_row([*describe(cell), thousands(result)])
    report.write_previews(args.output / "cameras.png", previews)
    return valid
