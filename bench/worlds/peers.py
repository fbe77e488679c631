"""Finds the peers that are installed, and runs them.

Each cell has a process of its own. Several set up side by side, which is mostly compiling, and are
then timed one at a time, while no other does anything.
"""

import json
import pickle
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from poses import Array
from timing import Cell, Result


class Peer(NamedTuple):
    title: str
    module: str
    variants: Sequence[str]
    """Its settings, of which the fastest for each scene is used."""
    processes: int
    """How many cells fit on a card at once."""


NEWTON_VARIANTS = ["TILED/sah", "PIXEL_PRIORITY/sah", "TILED/cubql", "PIXEL_PRIORITY/cubql"]
PEERS = {
    "mjwarp": Peer("MuJoCo Warp", "mujoco_warp", ["64", "128", "256"], 12),
    "madrona": Peer("gs-madrona", "gs_madrona", ["rt"], 5),
    "pbr": Peer("mujoco-warp-pbr", "mujoco_warp_pbr", ["TILED", "WORLD"], 12),
    "newton": Peer("Newton", "newton", NEWTON_VARIANTS, 12),
    "sapien": Peer("SAPIEN", "sapien", ["512"], 4),
}
TRIAL_SIZE = 128


def find(name: str, pythons: Sequence[str]) -> str | None:
    """The first of the interpreters that has the peer."""
    test = f"import importlib.util as u; raise SystemExit(not u.find_spec('{PEERS[name].module}'))"
    return next((python for python in pythons if subprocess.call([python, "-c", test]) == 0), None)


class Worker:
    """A process of `worker`, which is ended with the stack, or when it runs out of time."""

    def __init__(self, stack: ExitStack, python: str, job: dict[str, object], limit: float) -> None:
        self.job, self.limit = job, limit
        self.scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        script = Path(__file__).with_name("worker.py")
        self.process = stack.enter_context(
            subprocess.Popen(
                [python, script, json.dumps({**job, "scratch": str(self.scratch)})],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=stack.enter_context((self.scratch / "log").open("wb")),
            )
        )
        stack.callback(self.process.kill)

    @contextmanager
    def time_limit(self) -> Iterator[None]:
        watchdog = threading.Timer(self.limit, self.process.kill)
        watchdog.start()
        try:
            yield
        finally:
            watchdog.cancel()

    def wait_until_ready(self) -> None:
        assert self.process.stdout
        with self.time_limit():
            self.process.stdout.readline()

    def time(self) -> tuple[Result, Array] | None:
        with self.time_limit():
            self.process.communicate(b"start\n")
        if self.process.returncode == 0:
            result = pickle.loads((self.scratch / "result.pickle").read_bytes())
            return result, np.load(self.scratch / "preview.npy")
        log = (self.scratch / "log").read_text(errors="replace")[-1500:]
        status = self.process.returncode
        print(
            f"{self.job} failed or ran out of time, with status {status}:\n{log}", file=sys.stderr
        )
        return None


@dataclass
class Runner:
    name: str
    python: str
    scenes: Path
    seconds: float
    limit: float
    processes: int

    def run(self, jobs: Sequence[tuple[Cell, str]]) -> Iterator[tuple[Result, Array]]:
        common = {"peer": self.name, "scenes": str(self.scenes), "seconds": self.seconds}
        for start in range(0, len(jobs), self.processes):
            with ExitStack() as stack:
                workers = [
                    Worker(stack, self.python, {**common, "cell": c, "variant": v}, self.limit)
                    for c, v in jobs[start : start + self.processes]
                ]
                with ThreadPoolExecutor(len(workers)) as pool:
                    list(pool.map(Worker.wait_until_ready, workers))
                yield from filter(None, map(Worker.time, workers))

    def race(
        self, cells: Sequence[Cell], variants: Sequence[str]
    ) -> Iterator[tuple[Result, Array]]:
        """Tries the variants on one cell of each scene, and runs all cells with the fastest."""
        fastest = {cell.scene: variants[0] for cell in cells}
        if len(variants) > 1:
            trial_cells = [cells[0]._replace(scene=scene, size=TRIAL_SIZE) for scene in fastest]
            jobs = [(cell, variant) for cell in trial_cells for variant in variants]
            trials = [result for result, _ in self.run(jobs) if result.valid]
            for trial in sorted(trials, key=lambda trial: trial.views_per_second):
                fastest[trial.cell.scene] = str(trial.notes["variant"])
        return self.run([(cell, fastest[cell.scene]) for cell in cells])
