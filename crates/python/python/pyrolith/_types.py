"""Type hints that `./dev api` generates from the native tables. Do not edit them."""

from typing import Literal, TypedDict

from ._native import Environment

# fmt: off
Output = Literal["color", "linear", "depth", "normal", "id", "class", "base_color", "motion"]


class Settings(TypedDict, total=False):
    """The keywords for light and picture. One that is left out is as the scene has it."""

    environment: Environment | Literal["studio", "sky"] | None
    env_rotation: float
    env_intensity: float
    sun: tuple[float, float]
    fog: float
    fog_height: float
    fog_falloff: float
    fog_color: tuple[float, float, float]
    background: Literal["backdrop", "environment", "transparent"] | tuple[float, float, float]
    tonemap: Literal["neutral", "aces", "agx", "linear"]
    exposure: float | Literal["auto"]
    samples: int
    shadows: bool
    shadow_distance: float | None
    ground: float | None
    ao: bool
    gi: bool
    render_scale: float
    point_size: float | Literal["auto"]
    lod: bool
    occlusion_culling: bool
    bloom: bool
    dither: bool
    debug_view: Literal["normals", "base_color", "roughness", "depth", "clusters", "wireframe", "light_count"]
    raster: Literal["auto", "hardware", "compute"]
    check_graph: bool
    integrator: Literal["raster", "path"]
    bounces: int
    noise_seed: int
    clamp: float | None
    aperture: float
    focus_distance: float | None
    denoise: bool
