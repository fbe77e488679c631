"""The meshes and textures of the scenes."""

import io
import struct
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from poses import LINK_LENGTHS, OBJECTS, TABLE_HEIGHT, Array


class Surface(NamedTuple):
    positions: Array
    normals: Array
    uvs: Array
    triangles: Array


@dataclass
class Body:
    name: str
    surface: Surface
    png: bytes | None = None
    colour: Sequence[float] = (1, 1, 1)

    def pixels(self) -> Array | None:
        """Its texture as opaque RGBA. Only the peers that cannot read PNG need Pillow."""
        from PIL import Image

        if not self.png:
            return None
        return np.array(Image.open(io.BytesIO(self.png)).convert("RGB").convert("RGBA"))


def surface(
    positions: ArrayLike, normals: ArrayLike, uvs: ArrayLike, triangles: ArrayLike
) -> Surface:
    return Surface(
        np.asarray(positions, np.float32).reshape(-1, 3),
        np.asarray(normals, np.float32).reshape(-1, 3),
        np.asarray(uvs, np.float32).reshape(-1, 2),
        np.asarray(triangles, np.uint32).reshape(-1, 3),
    )


def encode_png(rgb: Array) -> bytes:
    def chunk(kind: bytes, data: bytes) -> bytes:
        length, checksum = struct.pack(">I", len(data)), struct.pack(">I", zlib.crc32(kind + data))
        return length + kind + data + checksum

    rows = np.insert(rgb.reshape(len(rgb), -1), 0, 0, axis=1)
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", rgb.shape[1], rgb.shape[0], 8, 2, 0, 0, 0))
    pixels = chunk(b"IDAT", zlib.compress(rows.tobytes()))
    return b"\x89PNG\r\n\x1a\n" + header + pixels + chunk(b"IEND", b"")


def paint(size: int, pattern: Callable[[Array, Array], Array], a: ArrayLike, b: ArrayLike) -> Array:
    """An image that mixes two colours by `pattern(u, v)`."""
    v, u = (np.mgrid[:size, :size] + 0.5) / size
    weight = pattern(u, v)[..., None]
    return np.array(np.multiply(a, 1 - weight) + np.multiply(b, weight), np.uint8)


def lathe(
    rings: int, sides: int, profile: Callable[[Array, Array], tuple[Array, Array]]
) -> Surface:
    """A closed solid. `profile(t, angle)` is its radius and height, from t = 0 at the bottom."""

    def point(t: Array, angle: Array) -> Array:
        radius, y = profile(t, angle)
        return np.stack([radius * np.sin(angle), y, radius * np.cos(angle)], -1)

    t, angle = np.meshgrid(
        np.linspace(0, 1, rings + 1), np.linspace(0, 2 * np.pi, sides + 1), indexing="ij"
    )
    # The poles have no tangent plane, so their normals are taken from just beside them.
    inner, delta = np.clip(t, 2e-3, 1 - 2e-3), 1e-4
    around = point(inner, angle + delta) - point(inner, angle - delta)
    normals = np.cross(around, point(inner + delta, angle) - point(inner - delta, angle))
    normals /= np.linalg.norm(normals, axis=-1, keepdims=True)
    index = np.arange(t.size).reshape(t.shape)
    lower = np.stack([index[:-1, :-1], index[:-1, 1:], index[1:, 1:]], -1)
    upper = np.stack([index[:-1, :-1], index[1:, 1:], index[1:, :-1]], -1)
    uvs = np.stack([angle / (2 * np.pi), 1 - t], -1)
    return surface(point(t, angle), normals, uvs, np.concatenate([lower[1:], upper[:-1]]))


def boxes(parts: Sequence[tuple[ArrayLike, ArrayLike]], repeats_per_metre: float) -> Surface:
    """Each part is a centre and a half size."""
    positions, normals, axes = [], [], np.eye(3)
    for centre, half in parts:
        for axis in range(3):
            for sign in (1, -1):
                normal, across, up = sign * axes[axis], sign * axes[axis - 2], axes[axis - 1]
                for s, t in [(-1, -1), (1, -1), (1, 1), (-1, 1)]:
                    positions.append(centre + (normal + s * across + t * up) * half)
                    normals.append(normal)
    uvs = [point[normal == 0] * repeats_per_metre for point, normal in zip(positions, normals)]
    triangles = np.arange(0, len(positions), 4)[:, None] + [0, 1, 2, 0, 2, 3]
    return surface(positions, normals, uvs, triangles)


def link_profile(index: int, t: Array, angle: Array) -> tuple[Array, Array]:
    ribs = 1 + 0.1 * np.cos(6 * np.pi * t) + 0.03 * np.cos(8 * angle)
    radius = (0.062 - 0.005 * index) * np.tanh(4 * np.sin(np.pi * t)) * ribs
    return radius, LINK_LENGTHS[index] * (0.5 - 0.58 * np.cos(np.pi * t))


def object_profile(index: int, t: Array, angle: Array) -> tuple[Array, Array]:
    lobes = 1 + 0.2 * np.cos((2 + index % 4) * angle) + 0.15 * np.sin((index + 1) * np.pi * t)
    radius = 0.05 * np.sin(np.pi * t) ** (0.5 + index % 2 / 2) * lobes
    return radius, (0.045 + 0.012 * (index % 3)) * (1 - np.cos(np.pi * t))


def object_image(index: int) -> Array:
    def checks(u: Array, v: Array) -> Array:
        return np.asarray((np.floor(u * (4 + 2 * index)) + np.floor(v * 5)) % 2 * (1 - 0.6 * v))

    hue = 127 + 120 * np.cos(2 * np.pi * (index / OBJECTS + np.array([0, 1, 2]) / 3))
    return paint(512, checks, hue, (250, 250, 240))


def table() -> Body:
    def grain(u: Array, v: Array) -> Array:
        rings = 14 * v + 0.5 * np.sin(4 * np.pi * u) + 0.3 * np.sin(10 * np.pi * v)
        return np.asarray(0.5 + 0.5 * np.sin(2 * np.pi * rings))

    slab = ([0, TABLE_HEIGHT - 0.02, 0], [0.6, 0.02, 0.45])
    legs = [([x, 0.355, z], [0.03, 0.355, 0.03]) for x in (-0.54, 0.54) for z in (-0.38, 0.38)]
    wood = paint(1024, grain, (150, 100, 55), (205, 160, 105))
    return Body("table", boxes([slab, *legs], 1), encode_png(wood))


def workbench() -> Iterator[Body]:
    """The links of an arm, the objects, and the table that they stand on."""
    for index in range(len(LINK_LENGTHS)):
        colour = (0.9, 0.35, 0.08) if index % 2 else (0.85, 0.85, 0.85)
        yield Body(f"link{index}", lathe(57, 64, partial(link_profile, index)), colour=colour)
    for index in range(OBJECTS):
        shape = lathe(26, 40, partial(object_profile, index))
        yield Body(f"object{index}", shape, encode_png(object_image(index)))
    yield table()


def floor() -> Body:
    def tiles(u: Array, v: Array) -> Array:
        return np.asarray((np.floor(u * 4) + np.floor(v * 4)) % 2 * (0.7 + 0.3 * u))

    image = paint(1024, tiles, (70, 85, 105), (190, 195, 200))
    return Body("floor", boxes([([0, -0.05, 0], [12, 0.05, 12])], 0.5), encode_png(image))


def statements(path: Path) -> Iterator[list[str]]:
    return filter(None, map(str.split, path.read_text().splitlines()))


def sponza(folder: Path) -> Iterator[Body]:
    """One opaque body for each material, in metres, with its base colour only."""
    images, material = {}, ""
    for key, *words in statements(folder / "sponza.mtl"):
        if key == "newmtl":
            material = words[0]
        elif key == "map_Kd" and (path := folder / words[0].replace("\\", "/")).exists():
            images[material] = path.read_bytes()

    rows: dict[str, list[list[str]]] = {"v": [], "vt": [], "vn": []}
    corners: dict[str, list[list[str]]] = {}
    for key, *words in statements(folder / "sponza.obj"):
        if key in rows:
            rows[key].append(words[: 2 if key == "vt" else 3])
        elif key == "usemtl":
            material = words[0]
            corners.setdefault(material, [])
        elif key == "f":
            for last in range(2, len(words)):
                corners[material] += [words[corner].split("/") for corner in (0, last - 1, last)]

    positions, uvs, normals = (np.array(values, float) for values in rows.values())
    positions, uvs = positions * 0.01 + [0.6, 0.02, 0.35], uvs * [1, -1] + [0, 1]
    for index, (material, indices) in enumerate(corners.items()):
        used, triangles = np.unique(np.array(indices, int) - 1, axis=0, return_inverse=True)
        shape = surface(positions[used[:, 0]], normals[used[:, 2]], uvs[used[:, 1]], triangles)
        yield Body(f"sponza{index}", shape, images.get(material))
