"""Environments for a world in which +Z is up."""

from os import PathLike

import mujoco
import numpy as np
from mujoco import mjtTexture
from numpy.typing import ArrayLike

from .._native import Environment
from . import _cube_map, _materials
from ._arrays import Array, linear

PANORAMA_HEIGHTS = (64, 512)
"""The least and the greatest for a skybox."""


def panorama_directions(height: int) -> Array:
    """Where each pixel of a panorama lies: its top is +Y, its middle +X, and -Z is left of that."""
    polar = (np.arange(height)[:, None] + 0.5) / height * np.pi
    azimuth = (np.arange(2 * height) + 0.5) / height * np.pi - np.pi
    axes = np.sin(polar) * np.cos(azimuth), np.cos(polar), np.sin(polar) * np.sin(azimuth)
    return np.stack(np.broadcast_arrays(*axes), -1)


def environment(panorama: str | PathLike[str] | ArrayLike | Environment) -> Environment:
    """An environment whose top is +Z, from an equirectangular panorama whose middle is +X.

    The panorama is an `Environment`, or a file or an array as `Environment` takes them.
    """
    return (panorama if isinstance(panorama, Environment) else Environment(panorama))._z_up()


def check_upright(argument: str, sky: object) -> None:
    is_built_in = isinstance(sky, str) and sky in ("studio", "sky")
    if is_built_in or (isinstance(sky, Environment) and not sky._is_z_up):
        raise ValueError(
            f"{argument}: {f'the {sky}' if is_built_in else 'a plain Environment'} would lie on its "
            "side, since +Z is up. Give pyrolith.mujoco.environment(panorama)"
        )


def skybox(model: mujoco.MjModel) -> Array | None:
    """The model's first skybox as a panorama of linear light with +Y at its top, if it has one."""
    (textures,) = np.nonzero(model.tex_type == int(mjtTexture.mjTEXTURE_SKYBOX))
    if len(textures) == 0:
        return None
    pixels = _materials.pixels(model, textures[0])[..., :3]
    directions = panorama_directions(int(np.clip(8 * pixels.shape[1], *PANORAMA_HEIGHTS)))
    return linear(_cube_map.sample(pixels, directions) / 255) * np.ones(3)


def mean_radiance(panorama: Array) -> float:
    solid_angles = np.sin((np.arange(len(panorama)) + 0.5) / len(panorama) * np.pi)
    return float(np.average(panorama.mean((1, 2)), weights=solid_angles))
