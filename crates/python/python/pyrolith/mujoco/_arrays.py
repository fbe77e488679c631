"""Small operations on arrays that the other modules share."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]


def normalized(vectors: Array) -> Array:
    """A vector of no length stays as it is."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.where(lengths > 0, lengths, 1))


def linear(srgb: ArrayLike) -> Array:
    """MuJoCo puts its colours on the screen as they are, so they count as sRGB."""
    values = np.clip(np.asarray(srgb, float), 0, 1)
    curve = ((values + 0.055) / 1.055) ** 2.4
    return np.asarray(np.where(values <= 0.04045, values / 12.92, curve))


def bilinear(image: Array, x: Array, y: Array) -> Array:
    """Samples an image between its pixels, whose centres are whole numbers. Edges are clamped."""
    height, width = image.shape[:2]
    x, y = np.clip(x, 0, width - 1), np.clip(y, 0, height - 1)
    left, top = x.astype(int), y.astype(int)
    right, bottom = np.minimum(left + 1, width - 1), np.minimum(top + 1, height - 1)
    across, down = (x - left)[..., None], (y - top)[..., None]
    upper = image[top, left] * (1 - across) + image[top, right] * across
    lower = image[bottom, left] * (1 - across) + image[bottom, right] * across
    return np.asarray(upper * (1 - down) + lower * down)
