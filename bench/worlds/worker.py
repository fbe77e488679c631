"""Sets a peer up for one cell, says so, and times it when told to. `peers` starts it."""

import importlib
import json
import os
import pickle
import sys
from pathlib import Path

import numpy as np
import timing


def main() -> None:
    job = json.loads(sys.argv[1])
    cell, scratch = timing.Cell(*job["cell"]), Path(job["scratch"])
    # Peers print to the standard output too, so the parent gets a copy that they do not know.
    parent = os.dup(1)
    os.dup2(2, 1)

    set_up: timing.SetUp = importlib.import_module(f"entry_{job['peer']}").set_up
    entry = set_up(Path(job["scenes"]) / cell.scene, cell, job["variant"])
    entry.notes["variant"] = job["variant"]
    seen = timing.sample(entry, cell.worlds)
    np.save(scratch / "preview.npy", seen.preview)
    os.write(parent, b"ready\n")

    if sys.stdin.readline():
        result = timing.result(job["peer"], cell, entry, seen, job["seconds"])
        (scratch / "result.pickle").write_bytes(pickle.dumps(result))
    # Some peers hang or crash in their destructors.
    os._exit(0)


if __name__ == "__main__":
    main()
