"""Time many small views of many worlds, beside whichever peers are installed.

`tabletop` is an arm and eight objects on a table, and `sponza` puts them in Sponza. Fifteen bodies
and the camera differ in every world and step. A step takes poses that are on the GPU, and leaves
colour and depth there, at full detail, with textures and one sun. Physics is not counted.
"""

import argparse
import shutil
import sys
from pathlib import Path

import figures
import peers
import scene_files
from entry_pyrolith import Rig, choose_arrays
from race import race

JOBS = {
    "race": race,
    "variation": figures.variation_cost,
    "scaling": figures.scaling,
    "cameras": figures.many_cameras,
    "first": figures.first_picture,
    "soak": figures.soak,
}
RENDERERS = ["pyrolith", *peers.PEERS]
TARGET = Path(__file__).resolve().parents[2] / "target"


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("worlds", description=__doc__, allow_abbrev=False)
    add = parser.add_argument
    add("--jobs", nargs="+", choices=JOBS, default=["race"], help="what to measure")
    add("--sponza", type=Path, help="the folder of Crytek's sponza.obj, needed once")
    add("--folder", type=Path, default=TARGET / "scenes/worlds", help="keeps the scenes for reuse")
    add("--output", type=Path, default=TARGET / "worlds", help="gets results.jsonl and previews")
    add("--scenes", nargs="+", choices=["tabletop", "sponza"], help="by default, those at hand")
    add("--shadows", nargs="+", choices=["off", "on"], default=["off", "on"])
    add("--sizes", nargs="+", type=int, help="each job has its own default")
    add("--worlds", nargs="+", type=int, help="likewise; use 4 on a software driver")
    add("--seconds", type=float, default=0.12, help="the length of each of three timed runs")
    add("--host", action="store_true", help="give Pyrolith NumPy arrays even where there is CUDA")
    add("--each-variation", action="store_true", help="also time each kind of variation alone")
    add("--steps", type=int, default=100_000, help="the length of the soak")

    add = parser.add_argument_group("the race").add_argument
    add("--renderers", nargs="+", choices=RENDERERS, help="by default, all that are installed")
    add("--pythons", nargs="+", default=[], help="further interpreters that may have peers")
    add("--against", type=Path, help="an earlier results.jsonl, for renderers that do not run now")
    add("--variants", nargs="+", help="the settings to try, if only one peer runs")
    add("--processes", type=int, help="how many of a peer's cells set up side by side")
    add(
        "--limit", type=float, default=300, help="the seconds after which a peer's cell is given up"
    )
    return parser


def prepare_scenes(parser: argparse.ArgumentParser, args: argparse.Namespace) -> None:
    def exists(scene: str) -> bool:
        return bool((args.folder / scene / "scene.glb").exists())

    if args.sponza and not (args.sponza / "sponza.obj").is_file():
        parser.error(f"--sponza: there is no sponza.obj in {args.sponza}")
    at_hand = ["tabletop", "sponza"] if args.sponza or exists("sponza") else ["tabletop"]
    args.scenes = args.scenes or at_hand
    for scene in args.scenes:
        if scene not in at_hand:
            parser.error("the scene sponza needs --sponza")
        if not exists(scene):
            scene_files.generate(args.folder / scene, args.sponza if scene == "sponza" else None)


def find_renderers(parser: argparse.ArgumentParser, args: argparse.Namespace) -> dict[str, str]:
    """The interpreter of each renderer that is to run."""
    pythons = [*args.pythons, sys.executable, shutil.which("python3") or sys.executable]
    for python in args.pythons:
        if not shutil.which(python):
            parser.error(f"--pythons: {python} is not a program")
    found = {}
    for name in args.renderers or RENDERERS:
        if python := sys.executable if name == "pyrolith" else peers.find(name, pythons):
            found[name] = python
        elif args.renderers:
            parser.error(f"{name} is not installed. --pythons names other environments")
    return found


def main() -> None:
    parser = make_parser()
    args = parser.parse_args()
    prepare_scenes(parser, args)
    args.found = find_renderers(parser, args) if "race" in args.jobs else {}
    args.output.mkdir(parents=True, exist_ok=True)
    rig = Rig(args.folder.resolve(), choose_arrays(args.host))
    print(
        f"On {rig.renderer.adapter}, with arrays on the device {rig.arrays.device!r}.", flush=True
    )
    failed = [job for job in args.jobs if not JOBS[job](args, rig)]
    print(f"\nThe previews are in {args.output}.")
    if failed:
        sys.exit(f"a result is missing or has a wrong picture in: {', '.join(failed)}")


if __name__ == "__main__":
    main()
