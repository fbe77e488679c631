"""Environments for a world in which +Z is up.

A panorama's top is +Y in Pyrolith, so these are resampled to lie on their side.
"""

import mujoco
import numpy as np
from mujoco import mjtTexture
from numpy.typing import ArrayLike

from .._native import Environment
from . import _cube_map, _materials
from ._arrays import Array, bilinear, linear

PANORAMA_HEIGHTS = (64, 512)
"""The least and the greatest for a skybox."""


def panorama_directions(height: int) -> Array:
    """Where each pixel of a panorama lies: its top is +Y, its middle +X, and -Z is left of that."""
    polar = (np.arange(height)[:, None] + 0.5) / height * np.pi
    azimuth = (np.arange(2 * height) + 0.5) / height * np.pi - np.pi
    axes = np.sin(polar) * np.cos(azimuth), np.cos(polar), np.sin(polar) * np.sin(azimuth)
    return np.stack(np.broadcast_arrays(*axes), -1)


def y_up(directions: Array) -> Array:
    """Turns directions about X, so that +Z becomes +Y."""
    return np.asarray(directions[..., [0, 2, 1]] * [1, 1, -1])


def environment(panorama: ArrayLike) -> Environment:
    """An environment whose top is +Z, from an equirectangular RGB array whose middle is +X.

    An array of floats is linear light, and one of uint8 is sRGB.
    """
    image = np.asarray(panorama)
    is_known = image.dtype == np.uint8 or image.dtype.kind == "f"
    if image.ndim != 3 or image.shape[2] not in (3, 4) or image.size == 0 or not is_known:
        raise ValueError("panorama must be floats or uint8, in the shape (height, width, 3 or 4)")
    image = linear(image[..., :3] / 255) if image.dtype == np.uint8 else image[..., :3]
    height, width, _ = image.shape
    x, y, z = np.moveaxis(y_up(panorama_directions(max(height, PANORAMA_HEIGHTS[0]))), -1, 0)
    column, row = (np.arctan2(z, x) / (2 * np.pi) + 0.5) * width, np.arccos(y) / np.pi * height
    return Environment(bilinear(image, column - 0.5, row - 0.5))


def skybox(model: mujoco.MjModel) -> Array | None:
    """The model's first skybox as a panorama of linear light, if it has one."""
    (textures,) = np.nonzero(model.tex_type == int(mjtTexture.mjTEXTURE_SKYBOX))
    if len(textures) == 0:
        return None
    pixels = _materials.pixels(model, textures[0])[..., :3]
    directions = panorama_directions(int(np.clip(8 * pixels.shape[1], *PANORAMA_HEIGHTS)))
    return linear(_cube_map.sample(pixels, y_up(directions)) / 255) * np.ones(3)


def mean_radiance(panorama: Array) -> float:
    solid_angles = np.sin((np.arange(len(panorama)) + 0.5) / len(panorama) * np.pi)
    return float(np.average(panorama.mean((1, 2)), weights=solid_angles))
