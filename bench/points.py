#!/usr/bin/env python3
"""Write a coloured, terrain-like point cloud as a binary PLY file.

    points.py OUT.ply [--count 100000000]
    pyrolith bench OUT.ply --orbit

The points are scattered at random and are in no order, which is the hardest case for a reader.
Output is seeded: the same arguments and NumPy version give the same bytes.
"""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

SEED = 1
SIDE = 1000
OCTAVES = 7
CHUNK = 1 << 16
ROW = np.dtype([("position", "<f4", 3), ("color", "u1", 3)])
HEADER = """ply
format binary_little_endian 1.0
element vertex {count}
property float x
property float y
property float z
property uchar red
property uchar green
property uchar blue
end_header
"""
# The sRGB colours of water, grass, rock and snow, and the heights at which they lie.
PALETTE = np.array([[40, 80, 120], [70, 120, 50], [130, 110, 90], [245, 245, 250]])
PALETTE_HEIGHTS = [-60, -25, 25, 70]


def height(x: NDArray[np.float32], z: NDArray[np.float32]) -> NDArray[np.float32]:
    """Octaves of waves, each turned against the last, and half as long and as high."""
    total = np.zeros_like(x)
    for octave in range(OCTAVES):
        frequency = 2**octave * 8 / SIDE
        total += np.sin(frequency * x + octave) * np.sin(frequency * z) * (60 / 2**octave)
        x, z = 0.8 * x + 0.6 * z, 0.8 * z - 0.6 * x
    return total


def scatter(rng: np.random.Generator, count: int) -> NDArray[Any]:
    x, z = (rng.random((2, count), dtype=np.float32) - 0.5) * SIDE
    y = height(x, z)
    rows = np.empty(count, ROW)
    rows["position"] = np.stack([x, y, z], axis=1)
    for channel in range(3):
        rows["color"][:, channel] = np.interp(y, PALETTE_HEIGHTS, PALETTE[:, channel])
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description="Write a terrain of points as a PLY file.")
    parser.add_argument("out", type=Path)
    parser.add_argument("--count", type=int, default=100_000_000, help="how many points")
    args = parser.parse_args()
    if args.count < 1:
        parser.error("--count must be a positive number")

    rng = np.random.default_rng(SEED)
    with args.out.open("wb") as file:
        file.write(HEADER.format(count=args.count).encode())
        for start in range(0, args.count, CHUNK):
            file.write(scatter(rng, min(CHUNK, args.count - start)).tobytes())
    print(f"{args.out.name}: {args.count:,} points, {args.out.stat().st_size / 2**20:.1f} MiB")


if __name__ == "__main__":
    main()
