"""Prints the seconds that a new process takes to its first picture. `figures` starts it.

The clock leaves out PyTorch's import and the start of its CUDA context, which a trainer has paid.
"""

import json
import sys
import time
from pathlib import Path

import numpy as np
from timing import Cell


def main() -> None:
    scenes, cell, host = json.loads(sys.argv[1])
    start = time.perf_counter()
    import entry_pyrolith

    importing = time.perf_counter() - start
    arrays = entry_pyrolith.choose_arrays(host)
    arrays.upload(np.zeros(1))
    arrays.wait()

    start = time.perf_counter() - importing
    rig = entry_pyrolith.Rig(Path(scenes), arrays)
    device = time.perf_counter() - start
    entry = rig.set_up(Cell(*cell))
    scene = time.perf_counter() - start
    entry.step(0)
    entry.wait()
    print(json.dumps([device, scene, time.perf_counter() - start]))


if __name__ == "__main__":
    main()
