"""Cube textures, as an atlas of their faces and texture coordinates that lead into it."""

from collections.abc import Callable
from functools import partial

import numpy as np

from ._arrays import Array, bilinear
from ._shapes import POSITION, PROJECTED, UV

# For +X, -X, +Y, -Y, +Z and -Z in turn, these point right, down and out, as OpenGL defines them.
FACE_AXES = np.array(
    [
        [[0, 0, -1], [0, -1, 0], [1, 0, 0]],
        [[0, 0, 1], [0, -1, 0], [-1, 0, 0]],
        [[1, 0, 0], [0, 0, 1], [0, 1, 0]],
        [[1, 0, 0], [0, 0, -1], [0, -1, 0]],
        [[1, 0, 0], [0, -1, 0], [0, 0, 1]],
        [[-1, 0, 0], [0, -1, 0], [0, 0, -1]],
    ]
)
SEAM_NORMALS = np.array([[1, 1, 0], [1, -1, 0], [0, 1, 1], [0, 1, -1], [1, 0, 1], [1, 0, -1]])
BORDER = 1 / 8
"""Each face in the atlas has this much of its width around it, so that mipmaps do not mix faces."""
TOLERANCE = 0.02
"""How far interpolation may move the texture along an edge, as a part of the shape's diagonal."""
REFINEMENTS = 12
"""A surface through the cube's centre never meets the tolerance, so splitting stops here."""

EdgeTest = Callable[[Array, Array], tuple[Array, Array]]
"""From the ends of edges to how badly each needs a split, where 0 is not at all, and its place."""


def face_of(directions: Array) -> Array:
    return np.asarray(np.argmax(directions @ FACE_AXES[:, 2].T, -1))


def project(directions: Array, faces: Array) -> Array:
    """The coordinates within the faces, from 0 to 1."""
    local = (FACE_AXES[faces] @ directions[..., None])[..., 0]
    return np.asarray(np.clip(0.5 + 0.5 * local[..., :2] / np.maximum(local[..., 2:], 1e-30), 0, 1))


def face_images(pixels: Array) -> Array:
    """MuJoCo stacks the six faces, or keeps one if they are all the same."""
    return pixels.reshape(-1, pixels.shape[1], *pixels.shape[1:])


def sample(pixels: Array, directions: Array) -> Array:
    images, faces = face_images(pixels), face_of(directions)
    texels = project(directions, faces) * pixels.shape[1] - 0.5
    colours = np.zeros((*faces.shape, pixels.shape[2]))
    for face in range(6):
        colours[faces == face] = bilinear(images[face % len(images)], *texels[faces == face].T)
    return colours


def atlas(pixels: Array) -> Array:
    """The six faces, in two rows of three."""
    images = face_images(pixels)
    # A border must be whole texels, so a face of an odd size is enlarged.
    width = images.shape[1]
    size = width if width * BORDER % 1 == 0 else int(np.ceil(max(width, 256) * BORDER) / BORDER)
    border = int(size * BORDER)
    texels = ((np.arange(-border, size + border) + 0.5) * width / size).clip(0, width - 1)
    tiles = [images[face % len(images)][np.ix_(*[texels.astype(int)] * 2)] for face in range(6)]
    return np.vstack([np.hstack(tiles[:3]), np.hstack(tiles[3:])])


def split_edges(triangles: Array, test: EdgeTest, rounds: int) -> Array:
    """Splits the worst edge of each triangle, again and again. Neighbours agree, so none cracks."""
    finished = []
    for _ in range(rounds):
        starts, ends = triangles, np.roll(triangles, -1, 1)
        # Both triangles at an edge must compute the same point, so they order its ends alike.
        is_reversed = (ends - starts)[..., POSITION] @ [1, np.e, np.pi] < 0
        starts, ends = np.where(is_reversed[..., None], [ends, starts], [starts, ends])
        need, fraction = test(starts, ends)
        finished.append(triangles[~need.any(1)])
        rows = np.flatnonzero(need.any(1))
        edge = need[rows].argmax(1)
        start, end = starts[rows, edge], ends[rows, edge]
        new = start + (end - start) * fraction[rows, edge, None]
        a, b, c = (triangles[rows, (edge + corner) % 3] for corner in range(3))
        triangles = np.concatenate([np.stack([a, new, c], 1), np.stack([new, b, c], 1)])
    return np.concatenate([*finished, triangles])


def crosses_seam(normal: Array, starts: Array, ends: Array) -> tuple[Array, Array]:
    starts, ends = starts[..., PROJECTED], ends[..., PROJECTED]
    before, after = starts @ normal, ends @ normal
    # An end that is on the seam but for rounding does not count as across it.
    margin = 1e-5 * np.maximum(abs(starts).max(-1), abs(ends).max(-1))
    crosses = (before * after < 0) & (np.minimum(abs(before), abs(after)) > margin)
    fraction = before / np.where(crosses, before - after, 1)
    # The seam's plane also runs across two faces, where an edge far from the seam needs no cut.
    point = abs(starts + (ends - starts) * fraction[..., None])
    beyond_seam = point @ (normal == 0) - point @ abs(normal) / 2
    return crosses & (beyond_seam < 2 * np.linalg.norm(ends - starts, axis=-1)), fraction


def bends_texture(tolerance: float, starts: Array, ends: Array) -> tuple[Array, Array]:
    """A cube map divides by the distance along the face's axis, and interpolation does not."""
    near, far = (abs(end[..., PROJECTED]).max(-1) for end in (starts, ends))
    length = np.linalg.norm((ends - starts)[..., POSITION], axis=-1)
    error = length * abs(far - near) / np.maximum(2 * (far + near), 1e-30)
    return error * (error > tolerance), np.full(error.shape, 0.5)


def unwrap(triangles: Array) -> Array:
    """Cuts a shape along the cube's seams, and gives it coordinates in the atlas."""
    for normal in SEAM_NORMALS:
        triangles = split_edges(triangles, partial(crosses_seam, normal), rounds=2)
    diagonal = float(np.linalg.norm(np.ptp(triangles[..., POSITION], (0, 1))))
    triangles = split_edges(triangles, partial(bends_texture, TOLERANCE * diagonal), REFINEMENTS)
    directions = triangles[..., PROJECTED]
    faces = face_of(directions.sum(1, keepdims=True))
    within = (project(directions, faces) + BORDER) / (1 + 2 * BORDER)
    triangles[..., UV] = (np.stack([faces % 3, faces // 3], -1) + within) / [3, 2]
    return triangles
