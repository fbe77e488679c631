"""From scenes and cameras to arrays."""

from collections.abc import Iterable, Sequence
from functools import cache
from os import PathLike
from typing import Any, Literal, TypedDict, Unpack

import numpy as np
from numpy.typing import NDArray

from ._image import Image
from ._native import Camera, Engine, Environment, FileError, Scene, Snapshot

Output = Literal["color", "linear", "depth", "normal", "id", "class", "base_color", "motion"]
Size = tuple[int, int]

LAYOUTS: dict[str, tuple[tuple[int, ...], type]] = {
    "color": ((4,), np.uint8),
    "linear": ((4,), np.float32),
    "depth": ((), np.float32),
    "normal": ((3,), np.float32),
    "id": ((), np.uint32),
    "class": ((), np.uint32),
    "base_color": ((3,), np.float32),
    "motion": ((2,), np.float32),
}


class Settings(TypedDict, total=False):
    """The keywords for light and picture. One that is left out is as the scene has it."""

    samples: int
    environment: Environment | Literal["studio"] | None
    background: Literal["backdrop", "environment", "transparent"] | tuple[float, float, float]
    tonemap: Literal["neutral", "aces", "agx", "linear"]
    exposure: float | Literal["auto"]
    shadows: bool
    shadow_distance: float | None
    ao: bool
    bloom: bool
    dither: bool
    lod: bool
    ground: float | None
    integrator: Literal["raster", "path"]
    bounces: int
    noise_seed: int
    clamp: float | None
    aperture: float
    focus_distance: float | None
    denoise: bool


class Views(dict[str, NDArray[Any]]):
    """An array for each output that was asked for, with a first axis of views if there were many."""

    exposure: float = 0.0
    """The stops that all of them were exposed by. `linear / 2**exposure` is the scene's light."""

    @property
    def color(self) -> Image:
        return self["color"].view(Image)

    @property
    def depth(self) -> NDArray[np.float32]:
        return self["depth"]

    @property
    def normal(self) -> NDArray[np.float32]:
        return self["normal"]

    @property
    def id(self) -> NDArray[np.uint32]:
        return self["id"]

    def _repr_png_(self) -> bytes | None:
        return self.color._repr_png_() if "color" in self else None


def layouts(outputs: Iterable[str], size: Size) -> dict[str, tuple[tuple[int, ...], type]]:
    """The shape and the type of each output of one view."""
    names = [outputs] if isinstance(outputs, str) else list(outputs)
    if unknown := [name for name in names if name not in LAYOUTS]:
        raise ValueError(f"there is no output {unknown[0]!r}. There are: {', '.join(LAYOUTS)}")
    width, height = size
    if not (1 <= width <= 16384 and 1 <= height <= 16384):
        raise ValueError(f"cannot render {width}x{height} pixels. Each side must be 1 to 16384")
    return {name: ((height, width, *LAYOUTS[name][0]), LAYOUTS[name][1]) for name in names}


class Renderer:
    """A warm device. It keeps the last scene on the GPU, and threads take turns with it.

    `gpu` is an index, a UUID or part of a name. Without it, the best adapter that
    CUDA_VISIBLE_DEVICES allows is used. `require_gpu` refuses software rendering.
    """

    def __init__(
        self, gpu: int | str | None = None, *, require_gpu: bool = False, validate: bool = False
    ) -> None:
        self._engine = Engine(None if gpu is None else str(gpu), require_gpu, validate)

    @property
    def adapter(self) -> str:
        """The name of the GPU."""
        return self._engine.adapter

    @property
    def gpu_memory(self) -> int:
        """The bytes that it has taken from the driver."""
        return self._engine.gpu_memory

    def render(
        self,
        scene: Scene,
        cameras: Camera | Sequence[Camera] | None = None,
        size: Size = (512, 512),
        outputs: Iterable[Output] = ("color",),
        *,
        next_cameras: Camera | Sequence[Camera] | None = None,
        next_pose: Snapshot | None = None,
        out: Views | None = None,
        **settings: Unpack[Settings],
    ) -> Views:
        """Render one camera, or many into stacked arrays. `size` is a width and a height.

        With no camera it takes the scene's first that sees something, or else one that frames it.
        Motion is measured on the way to `next_cameras` and `next_pose`. `out` is an earlier result
        to write over.
        """
        wanted = layouts(outputs, size)
        if cameras is None:
            cameras = scene._default_camera(size) or Camera.orbit(scene, size=size)
        if "motion" in wanted and next_cameras is None and next_pose is None:
            raise ValueError("motion needs a second pose. Give next_cameras or next_pose")
        now = listed(cameras)
        following = now if next_cameras is None else listed(next_cameras)
        if len(following) != len(now):
            raise ValueError(f"there are {len(now)} cameras and {len(following)} next_cameras")

        views = Views()
        for name, (shape, kind) in wanted.items():
            shape = shape if isinstance(cameras, Camera) else (len(now), *shape)
            array = views[name] = np.empty(shape, kind) if out is None else out[name]
            if array.shape != shape or array.dtype != np.dtype(kind) or not array.flags.carray:
                raise ValueError(f"out[{name!r}] must be writable, contiguous and of {shape}")
        flat = [(name, array.reshape(-1).view(np.uint8)) for name, array in views.items()]
        shots = list(zip(now, following))
        views.exposure = self._engine.fill(scene, shots, size, next_pose, dict(settings), flat)
        return views


def listed(cameras: Camera | Sequence[Camera]) -> list[Camera]:
    return [cameras] if isinstance(cameras, Camera) else list(cameras)


def orbit(
    scene: Scene,
    views: int,
    *,
    azimuth: float = 30,
    elevation: float = 20,
    distance: float | None = None,
    fov: float = 45,
    size: Size = (512, 512),
) -> list[Camera]:
    """Cameras that are evenly spaced around a scene, as `pyrolith batch --views` places them."""
    angles = (azimuth + 360 * index / views for index in range(views))
    return [
        Camera.orbit(scene, a, elevation, distance=distance, fov=fov, size=size) for a in angles
    ]


@cache
def shared_renderer() -> Renderer:
    return Renderer()


def render(
    source: str | PathLike[str] | Scene,
    camera: Camera | None = None,
    size: Size = (512, 512),
    **settings: Unpack[Settings],
) -> Image:
    """A picture of a file or a scene, from a renderer that is started once and shared."""
    scene = source if isinstance(source, Scene) else Scene(source)
    cause, is_broken = scene._why_blank() or ("", False)
    if is_broken and scene is not source:
        raise FileError(f"{source}: {cause}")
    return shared_renderer().render(scene, camera, size, **settings).color
