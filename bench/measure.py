"""What the benchmark commands share: the scenes, the standard options and running a renderer."""

import argparse
import json
import subprocess
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
SCENES = ["product", "cubes", "city", "lights", "dense"]
# The work that the peers were measured on.
STANDARD = {
    "--size": "1920x1080",
    "--samples": "1",
    "--env": "none",
    "--ao": "off",
    "--bloom": "off",
    "--shadows": "off",
}

Report = dict[str, Any]


def parser(description: str | None) -> argparse.ArgumentParser:
    common = argparse.ArgumentParser(description=description, allow_abbrev=False)
    common.add_argument("--binary", type=Path, default=ROOT / "target/release/pyrolith")
    common.add_argument("--scenes", nargs="+", choices=SCENES, default=SCENES)
    common.add_argument("--scale", type=float, default=1, help="use 0.1 on a software driver")
    common.add_argument("--folder", type=Path, default=ROOT / "target/scenes")
    return common


def scene_file(folder: Path, name: str, scale: float) -> Path:
    path = folder / (f"{name}.glb" if scale == 1 else f"{name}-x{scale:g}.glb")
    if not path.exists():
        make = [sys.executable, str(Path(__file__).with_name("make_scenes.py")), str(folder), name]
        subprocess.run([*make, f"--scale={scale}"], check=True, stdout=sys.stderr)
    return path


def last_report(command: Sequence[str | Path], runs: int) -> Report:
    """With two runs, the first fills the pipeline cache."""
    for _ in range(runs):
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        if result.returncode != 0:
            sys.exit(f"{command[0]} failed:\n{result.stderr}")
    report: Report = json.loads(result.stdout)
    return report


def pyrolith(binary: Path, scene: Path, extra: Sequence[str], runs: int = 2) -> Report:
    given = {option.partition("=")[0] for option in extra}
    options = [f"{option}={value}" for option, value in STANDARD.items() if option not in given]
    return last_report([binary, "bench", scene, "--json", *options, *extra], runs)


def print_head(corner: str, names: Sequence[str]) -> None:
    print("| " + " | ".join([corner, *(f"`{name}`" for name in names)]) + " |")
    print("| --- " * (len(names) + 1) + "|")


def print_row(label: str, values: Iterable[float | None]) -> None:
    cells = ["" if v is None else f"{v:.0f}" if v >= 100 else f"{v:.3g}" for v in values]
    print("| " + " | ".join([label, *cells]) + " |", flush=True)
