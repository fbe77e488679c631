#!/usr/bin/env python3
"""Check that the speed is honest: with a moving camera, and against pictures without the shortcuts."""

import argparse
from pathlib import Path

import measure
import numpy as np
from numpy.typing import NDArray
from PIL import Image

Pixels = NDArray[np.int16]
Mask = NDArray[np.bool_]

# In levels. An outline of one picture needs only a weaker one nearby in the other.
STRONG_EDGE, WEAK_EDGE = 48, 16
REACH = 2


def last_frame(args: argparse.Namespace, scene: Path, *options: str) -> Pixels:
    path = args.folder / "check.png"
    measure.pyrolith(args.binary, scene, [f"--output={path}", *options], runs=1)
    return np.asarray(Image.open(path).convert("RGBA"), dtype=np.int16)


def edges(pixels: Pixels, least: int) -> Mask:
    steps = [np.abs(np.diff(pixels, axis=axis)).max(axis=2) for axis in (0, 1)]
    return np.asarray(np.maximum(steps[0][:, :-1], steps[1][:-1]) > least)


def widened(mask: Mask) -> Mask:
    offsets = [(y, x) for y in range(-REACH, REACH + 1) for x in range(-REACH, REACH + 1)]
    within = [np.roll(mask, offset, (0, 1)) for offset in offsets if np.hypot(*offset) <= REACH]
    return np.asarray(np.any(within, axis=0))


def orbit_ratio(args: argparse.Namespace, scene: Path) -> float:
    still, moving = (
        measure.pyrolith(args.binary, scene, ["--frames=240", *options], runs=1)["frame_ms"]
        for options in ([], ["--orbit"])
    )
    return float(moving / still)


def changed_by_occlusion(args: argparse.Namespace, scene: Path) -> float:
    """In percent of the pixels, at the fastest point of the camera's swing."""
    on, off = (
        last_frame(args, scene, "--orbit", "--frames=120", f"--occlusion-culling={switch}")
        for switch in ("on", "off")
    )
    return float(100 * np.any(on != off, axis=2).mean())


def outlines_moved_by_detail(args: argparse.Namespace, scene: Path) -> float:
    """In percent of the outlines of shapes and of their base colours, taken both ways."""
    view = ["--frames=1", "--debug-view=base-color", "--background=transparent"]
    on, off = (last_frame(args, scene, *view, f"--lod={switch}") for switch in ("on", "off"))
    strays = [
        ~widened(edges(b, WEAK_EDGE))[edges(a, STRONG_EDGE)] for a, b in [(on, off), (off, on)]
    ]
    return float(100 * np.concatenate(strays).mean())


def main() -> None:
    args = measure.parser(__doc__).parse_args()
    files = [measure.scene_file(args.folder, name, args.scale) for name in args.scenes]
    measure.print_head("", args.scenes)
    for label, check in [
        ("Frame with `--orbit`, over a still one", orbit_ratio),
        ("Pixels that occlusion culling changes, %", changed_by_occlusion),
        (
            f"Outlines that level of detail moves by over {REACH} pixels, %",
            outlines_moved_by_detail,
        ),
    ]:
        measure.print_row(label, (check(args, file) for file in files))


if __name__ == "__main__":
    main()
