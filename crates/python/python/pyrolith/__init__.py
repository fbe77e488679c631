"""Fast headless rendering of 3D models to NumPy, with exact ground truth."""

from ._dlpack import SupportsDLPack
from ._image import Image
from ._native import (
    VERSION,
    Camera,
    CudaArray,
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
from ._renderer import Renderer, render
from ._types import Output, Settings
from ._views import CudaViews, Size, Views
from ._worlds import TooManyWorldsError, Worlds

__version__ = VERSION

__all__ = [
    "Camera",
    "CudaArray",
    "CudaViews",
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
    "SupportsDLPack",
    "Texture",
    "TooManyWorldsError",
    "Views",
    "Worlds",
    "boxes",
    "orbit",
    "render",
]
