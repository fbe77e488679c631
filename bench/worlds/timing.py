"""The rules that every renderer is held to: what a step is, how it is timed, and when it counts."""

import itertools
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
from poses import FAR, POSE_SETS, Array

PREVIEW_WORLDS = 4
MEDIAN_DEPTHS = {"tabletop": 1.104, "sponza": 5.778}
"""Of world 0 at step 0 and 128×128 pixels, in metres."""
DEPTH_TOLERANCE = 0.002
"""SAPIEN's depths are whole millimetres, and the figures above are rounded to them."""


class Cell(NamedTuple):
    """One place in the table."""

    scene: str
    shadows: bool
    size: int
    worlds: int


@dataclass
class Entry:
    """A renderer that is set up for one cell."""

    step: Callable[[int], object]
    """Hands over one of the pose sets, which is on the GPU already, and renders."""
    wait: Callable[[], object]
    """Waits for the GPU."""
    fetch: Callable[[int], tuple[Array, Array]]
    """The RGB bytes and the planar depths of so many first worlds. It is never timed."""
    notes: dict[str, object] = field(default_factory=dict)
    keep_alive: object = None
    """What the renderer uses without owning it."""


SetUp = Callable[[Path, Cell, str], Entry]
"""A peer's `set_up` takes the scene's folder, the cell, and one of the peer's variants."""


@dataclass
class Result:
    renderer: str
    cell: Cell
    views_per_second: float
    spread: float
    """The range of the timed runs, over their median."""
    moved: bool
    """Whether most depths differ between two pose sets."""
    median_depth: float | None
    notes: dict[str, object]

    @property
    def valid(self) -> bool:
        if not self.moved or self.median_depth is None:
            return False
        error = abs(self.median_depth - MEDIAN_DEPTHS[self.cell.scene])
        return self.cell.size != 128 or error <= DEPTH_TOLERANCE


class Sample(NamedTuple):
    """What shows that an entry draws the right thing."""

    moved: bool
    median_depth: float | None
    preview: Array
    """The first worlds side by side, and then the depths of the first."""


def pictures(entry: Entry, pose_set: int, worlds: int) -> tuple[Array, Array]:
    entry.step(pose_set)
    entry.wait()
    rgb, depth = entry.fetch(min(worlds, PREVIEW_WORLDS))
    return np.array(rgb), np.array(depth)


def sample(entry: Entry, worlds: int) -> Sample:
    _, earlier = pictures(entry, 1, worlds)
    rgb, depth = pictures(entry, 0, worlds)
    hits = depth[0][np.isfinite(depth[0]) & (depth[0] > 0) & (depth[0] < FAR / 2)]
    grey = (255 / (1 + np.nan_to_num(depth[0], posinf=0).clip(0))).astype(np.uint8)
    return Sample(
        moved=bool((earlier != depth).mean() > 0.5),
        median_depth=round(float(np.median(hits)), 3) if hits.size else None,
        preview=np.concatenate([*rgb, grey[..., None].repeat(3, -1)], 1),
    )


def step_seconds(entry: Entry, seconds: float) -> tuple[float, float]:
    """The median and the spread of three runs, each of about `seconds` with one wait at its end."""
    pose_sets = itertools.cycle(range(POSE_SETS))

    def run(steps: int) -> float:
        start = time.perf_counter()
        for _ in range(steps):
            entry.step(next(pose_sets))
        entry.wait()
        return (time.perf_counter() - start) / steps

    estimate = run(1)
    if estimate > 1:
        # So slow a step is not worth repeating much.
        return run(1), 0.0
    if estimate < seconds / 4:
        # This run raises the GPU's clocks.
        estimate = run(int(seconds / 2 / estimate))
    times = [run(max(1, int(seconds / estimate))) for _ in range(3)]
    median = statistics.median(times)
    return median, (max(times) - min(times)) / median


def result(renderer: str, cell: Cell, entry: Entry, seen: Sample, seconds: float) -> Result:
    step, spread = step_seconds(entry, seconds)
    rate = round(cell.worlds / step, 3)
    return Result(
        renderer, cell, rate, round(spread, 2), seen.moved, seen.median_depth, entry.notes
    )
