#!/usr/bin/env python3
"""Time the benchmark scenes with `pyrolith bench`, and print a Markdown table.

Options that are not listed here go to `pyrolith bench`, and replace the standard ones.
"""

import argparse
import json
import subprocess
import sys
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
MEASURES = {
    "frame_ms": "Frame, ms",
    "p95_ms": "95th percentile, ms",
    "cpu_ms": "CPU, ms",
    "device_s": "Device ready, s",
    "first_image_s": "First image, s",
    "peak_rss_mib": "Peak resident memory, MiB",
    "gpu_memory_mib": "GPU memory, MiB",
}


def scene_file(folder: Path, name: str, scale: float) -> Path:
    path = folder / (f"{name}.glb" if scale == 1 else f"{name}-x{scale:g}.glb")
    if not path.exists():
        make = [sys.executable, str(ROOT / "bench/make_scenes.py"), str(folder), name]
        subprocess.run([*make, f"--scale={scale}"], check=True, stdout=sys.stderr)
    return path


def measure(binary: Path, scene: Path, extra: list[str]) -> Any:
    given = {option.partition("=")[0] for option in extra}
    options = [f"{option}={value}" for option, value in STANDARD.items() if option not in given]
    command = [str(binary), "bench", str(scene), "--json", *options, *extra]
    # The first run fills the driver's pipeline cache.
    for _ in range(2):
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        if result.returncode != 0:
            sys.exit(result.stderr)
    return json.loads(result.stdout)


def row(label: str, values: list[float | None]) -> str:
    cells = ["" if v is None else f"{v:.0f}" if v >= 100 else f"{v:.3g}" for v in values]
    return "| " + " | ".join([label, *cells]) + " |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--binary", type=Path, default=ROOT / "target/release/pyrolith")
    parser.add_argument("--scenes", nargs="+", choices=SCENES, default=SCENES)
    parser.add_argument("--scale", type=float, default=1, help="use 0.1 on a software driver")
    parser.add_argument("--folder", type=Path, default=ROOT / "target/scenes")
    args, extra = parser.parse_known_args()

    files = [scene_file(args.folder, name, args.scale) for name in args.scenes]
    reports = [measure(args.binary, file, extra) for file in files]
    print("| " + " | ".join([reports[0]["adapter"], *(f"`{n}`" for n in args.scenes)]) + " |")
    print("| --- " * (len(reports) + 1) + "|")
    for key, label in MEASURES.items():
        print(row(label, [report[key] for report in reports]))
    for name in dict.fromkeys(name for report in reports for name in report["passes"]):
        print(row(f"Pass: {name}, ms", [report["passes"].get(name) for report in reports]))


if __name__ == "__main__":
    main()
