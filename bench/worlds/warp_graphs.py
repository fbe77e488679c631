"""Replays a step as a CUDA graph, for the peers that are written in Warp."""

from collections.abc import Callable
from pathlib import Path

import warp
from poses import POSE_SETS, Array
from timing import Entry


def entry(step: Callable[[int], None], fetch: Callable[[int], tuple[Array, Array]]) -> Entry:
    """An entry with a graph for each pose set. Its notes say if graphs could not be captured."""
    step(0)
    uncaptured = Entry(step, warp.synchronize, fetch, {"graph": False})
    if not warp.get_device().is_cuda:
        if Path("/dev/nvidiactl").exists():
            raise RuntimeError("there is a GPU, but Warp did not find it")
        return uncaptured
    graphs = []
    try:
        for pose_set in range(POSE_SETS):
            with warp.ScopedCapture(force_module_load=False) as capture:
                step(pose_set)
            graphs.append(capture.graph)
    except RuntimeError:
        return uncaptured

    def replay(pose_set: int) -> None:
        warp.capture_launch(graphs[pose_set])

    return Entry(replay, warp.synchronize, fetch, {"graph": True}, keep_alive=step)
