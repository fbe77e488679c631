"""Fast headless rendering of 3D models to NumPy, with exact ground truth."""

from ._image import Image
from ._native import (
    VERSION,
    Camera,
    Entity,
    Environment,
    Error,
    FileError,
    ForkError,
    GpuError,
    Light,
    Material,
    Mesh,
    PyrolithWarning,
    Scene,
    Snapshot,
    Texture,
    boxes,
    orbit,
)
from ._renderer import Renderer, Size, Views, render
from ._types import Output, Settings

__version__ = VERSION

__all__ = [
    "Camera",
    "Entity",
    "Environment",
    "Error",
    "FileError",
    "ForkError",
    "GpuError",
    "Image",
    "Light",
    "Material",
    "Mesh",
    "Output",
    "PyrolithWarning",
    "Renderer",
    "Scene",
    "Settings",
    "Size",
    "Snapshot",
    "Texture",
    "Views",
    "boxes",
    "orbit",
    "render",
]
