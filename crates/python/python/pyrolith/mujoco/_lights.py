"""MuJoCo's Phong lights, as physical ones that light the model about as brightly.

A strength of 1 makes a white surface that faces the light white, as it does in MuJoCo.
"""

from dataclasses import dataclass

import mujoco
import numpy as np
from mujoco import mjtLightType

from .._native import Entity, Light, Scene
from .._types import Settings
from . import _sky
from ._arrays import Array, normalized

PEAK_STRENGTH = 1.25
"""MuJoCo clamps the sum of its lights. Here they are dimmed until no surface gets more than this."""
LEAST_STRENGTH = 0.3
"""Even under a white sky the lights keep this much, so that shapes and shadows show."""
UNLIT_AMBIENT = 0.3
"""MuJoCo gives this much ambient light to a model that has no light at all."""
SHADOW_EXTENTS = 8
"""Shadows of directional lights reach so many of the model's extents from the camera."""


@dataclass
class Lighting:
    lights: dict[int, Entity]
    headlight: Entity | None
    settings: Settings


def spot(candela: float, colour: Array, cutoff: float, exponent: float) -> Light:
    """The inner angle is chosen so that both falloffs reach one half at the same angle."""
    outer = np.radians(np.clip(cutoff, 0.1, 90))
    cos_half = max(0.5 ** (1 / exponent) if exponent > 0 else 0, np.cos(0.95 * outer))
    cos_inner = min(np.cos(outer) + (cos_half - np.cos(outer)) * np.sqrt(2), 1)
    angles = np.degrees([np.arccos(cos_inner), outer])
    return Light.spot(candela, colour, inner_angle=angles[0], outer_angle=angles[1])


def convert(model: mujoco.MjModel, data: mujoco.MjData, index: int, dimming: float) -> Light:
    kind, colour = mjtLightType(model.light_type[index]), model.light_diffuse[index].clip(0)
    if kind == mjtLightType.mjLIGHT_DIRECTIONAL:
        return Light.directional(np.pi * dimming, colour)
    # A physical light falls off with distance, so it can equal MuJoCo's at one distance only.
    target = model.light_targetbodyid[index]
    subject = data.subtree_com[target] if target >= 0 else model.stat.center
    distance = max(np.linalg.norm(data.light_xpos[index] - subject), model.stat.extent / 2)
    attenuation = max(model.light_attenuation[index] @ [1, distance, distance**2], 1e-3)
    candela = np.pi * dimming * distance**2 / attenuation
    if kind == mjtLightType.mjLIGHT_POINT:
        return Light.point(candela, colour)
    return spot(candela, colour, model.light_cutoff[index], model.light_exponent[index])


def peak_strength(directions: Array, strengths: Array) -> float:
    """The most that any surface could get from lights that shine in these directions."""
    normals = _sky.panorama_directions(16).reshape(-1, 3)
    return float(np.max((normals @ -normalized(directions).T).clip(0) @ strengths))


def add_lights(scene: Scene, model: mujoco.MjModel, data: mujoco.MjData) -> Lighting:
    is_punctual = model.light_type != int(mjtLightType.mjLIGHT_IMAGE)
    (active,) = np.nonzero(model.light_active & is_punctual)
    headlight = model.vis.headlight
    head_colour = headlight.diffuse.clip(0) * bool(headlight.active)

    sky = panorama = _sky.skybox(model)
    if panorama is None:
        ambient = model.light_ambient[active].sum(0) + headlight.ambient * bool(headlight.active)
        if not (len(active) or headlight.active):
            ambient = np.full(3, UNLIT_AMBIENT)
        panorama = np.tile(ambient.clip(0), (2, 4, 1))
    peak = peak_strength(data.light_xdir[active], model.light_diffuse[active].max(1))
    # The headlight seldom meets a surface at the same angle as the others.
    peak = max(peak + head_colour.max() / 2, head_colour.max(), 1e-3)
    allowed = max(PEAK_STRENGTH - _sky.mean_radiance(panorama), LEAST_STRENGTH)
    dimming = min(allowed / peak, 1)

    lights = {}
    for index in active.tolist():
        light, position = convert(model, data, index, dimming), data.light_xpos[index]
        lights[index] = scene.add_light(light, position=position, direction=data.light_xdir[index])
        lights[index].name = model.light(index).name or None
    head = None
    if head_colour.any():
        head = scene.add_light(
            Light.directional(np.pi * dimming, head_colour), direction=(0, 0, -1)
        )
        head.name = "headlight"
    settings: Settings = {
        "environment": _sky.environment(panorama),
        "background": (0, 0, 0) if sky is None else "environment",
        "exposure": 0,
        "tonemap": "linear",
        "shadows": bool(model.light_castshadow[active].any()),
        "shadow_distance": SHADOW_EXTENTS * model.stat.extent,
    }
    return Lighting(lights, head, settings)
