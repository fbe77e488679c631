"""Renders scenes and cameras into arrays."""

from collections.abc import Iterable, Sequence
from functools import cache, cached_property
from os import PathLike
from typing import Literal, Protocol, Unpack, overload

import numpy as np

from ._dlpack import AnyArray, current_stream, library_in_use
from ._image import Image
from ._native import Camera, Engine, Entity, FileError, Scene, Snapshot
from ._types import Output, Settings
from ._views import CudaViews, Size, Views, layouts
from ._worlds import Order, Worlds


class TorchDevice(Protocol):
    """A `torch.device`."""

    @property
    def type(self) -> str: ...


class Renderer:
    """A started device, which keeps assets on the GPU between calls. Threads take turns with it.

    `gpu` is an index, a UUID, part of a name, or a CUDA device: "cuda:1" or a `torch.device`.
    Without it, the thread's current CUDA device is used if it has started one, and otherwise the
    best adapter that CUDA_VISIBLE_DEVICES allows. `require_gpu` refuses software rendering.
    `memory_budget` is the bytes of GPU memory that scenes may keep between calls. By default it is
    three quarters of what the device reports.
    """

    def __init__(
        self,
        gpu: int | str | TorchDevice | None = None,
        *,
        require_gpu: bool = False,
        validate: bool = False,
        memory_budget: int | None = None,
    ) -> None:
        if memory_budget is not None and not 0 <= memory_budget < 2**64:
            raise ValueError("memory_budget must be a number of bytes, from 0 on")
        budget = None if memory_budget is None else int(memory_budget)
        self._engine = Engine(None if gpu is None else str(gpu), require_gpu, validate, budget)

    @property
    def adapter(self) -> str:
        """The name of the GPU."""
        return self._engine.adapter

    @property
    def gpu_memory(self) -> int:
        """The bytes of GPU memory that the renderer has allocated."""
        return self._engine.gpu_memory

    @property
    def resident_memory(self) -> int:
        """The part of `gpu_memory` that scenes and their assets take, which the budget limits."""
        return self._engine.resident_memory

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

        The default is the scene's first camera that sees something, or else an orbit around it.
        Motion is measured on the way to `next_cameras` and `next_pose`. `out` is an earlier result
        to write over.
        """
        wanted = layouts(outputs, size)
        if cameras is None:
            cameras = scene._default_camera(size)
        if "motion" in wanted and next_cameras is None and next_pose is None:
            raise ValueError("motion needs a second pose. Give next_cameras or next_pose")
        now = as_list(cameras)
        following = None if next_cameras is None else as_list(next_cameras)

        views = Views()
        for name, (shape, dtype) in wanted.items():
            if not isinstance(cameras, Camera):
                shape = (len(now), *shape)
            array = np.empty(shape, dtype) if out is None else out[name]
            if array.shape != shape or array.dtype != dtype or not array.flags.carray:
                raise ValueError(f"out[{name!r}] must be writable, contiguous and of {shape}")
            views[name] = array
        as_bytes = [(name, array.reshape(-1).view(np.uint8)) for name, array in views.items()]
        views.exposure = self._engine.fill(
            scene, now, following, size, next_pose, dict(settings), as_bytes
        )
        return views

    @overload
    def render_worlds(
        self,
        worlds: Worlds,
        cameras: AnyArray,
        size: Size,
        outputs: Iterable[Output] = ("color",),
        *,
        fov: float = 45,
        intrinsics: AnyArray | None = None,
        near: float | None = None,
        far: float | None = None,
        headlight: Entity | None = None,
        mounts: Entity | Iterable[Entity | None] | None = None,
        next_poses: AnyArray | None = None,
        next_cameras: AnyArray | None = None,
        order: Order = "xyzw",
        device: Literal["cpu"] = "cpu",
        **settings: Unpack[Settings],
    ) -> Views: ...
    @overload
    def render_worlds(
        self,
        worlds: Worlds,
        cameras: AnyArray,
        size: Size,
        outputs: Iterable[Output] = ("color",),
        *,
        fov: float = 45,
        intrinsics: AnyArray | None = None,
        near: float | None = None,
        far: float | None = None,
        headlight: Entity | None = None,
        mounts: Entity | Iterable[Entity | None] | None = None,
        next_poses: AnyArray | None = None,
        next_cameras: AnyArray | None = None,
        order: Order = "xyzw",
        device: Literal["cuda"],
        **settings: Unpack[Settings],
    ) -> CudaViews: ...
    @overload
    def render_worlds(
        self,
        worlds: Worlds,
        cameras: AnyArray,
        size: Size,
        outputs: Iterable[Output] = ("color",),
        *,
        fov: float = 45,
        intrinsics: AnyArray | None = None,
        near: float | None = None,
        far: float | None = None,
        headlight: Entity | None = None,
        mounts: Entity | Iterable[Entity | None] | None = None,
        next_poses: AnyArray | None = None,
        next_cameras: AnyArray | None = None,
        order: Order = "xyzw",
        device: str | TorchDevice,
        **settings: Unpack[Settings],
    ) -> Views | CudaViews: ...
    def render_worlds(
        self,
        worlds: Worlds,
        cameras: AnyArray,
        size: Size,
        outputs: Iterable[Output] = ("color",),
        *,
        fov: float = 45,
        intrinsics: AnyArray | None = None,
        near: float | None = None,
        far: float | None = None,
        headlight: Entity | None = None,
        mounts: Entity | Iterable[Entity | None] | None = None,
        next_poses: AnyArray | None = None,
        next_cameras: AnyArray | None = None,
        order: Order = "xyzw",
        device: str | TorchDevice = "cpu",
        **settings: Unpack[Settings],
    ) -> Views | CudaViews:
        """Render every world from its cameras, into (count, H, W, ...) or (count, C, H, W, ...).

        `cameras` is (count, 7) or (count, C, 7): poses that look along their -Z, with +Y up.
        `intrinsics` has fx, fy, cx and cy in place of the 7, and overrides the vertical `fov`.
        `near` and `far` clip along the view axis. `headlight` is a light of the scene that each
        camera carries in its own view, aimed along its axis. That light casts no shadows.
        `mounts` has a body or None for each camera, whose pose is then relative to that body.
        Motion is measured on the way to `next_poses` and `next_cameras`. `order` is that of the
        quaternions of this call. The defaults are one sample and no ambient occlusion.

        With `device="cuda"` the results stay on the GPU. The call is then ordered on the current
        stream of the library that the arrays come from, and does not wait for the GPU, unless the
        scene has blended or glass surfaces.
        """
        if not isinstance(worlds, Worlds):
            raise TypeError(f"worlds must be a Worlds, and is {type(worlds).__name__}")
        wanted = layouts(outputs, size)
        if "motion" in wanted and next_cameras is None and next_poses is None:
            raise ValueError("motion needs a second pose. Give next_cameras or next_poses")
        ordinal = self._ordinal_of(str(device))
        native, axes = worlds._cameras(
            cameras, fov, intrinsics, near, far, headlight, mounts, next_poses, next_cameras, order
        )
        keywords = {"samples": 1, "ao": False, **settings}

        if ordinal is None:
            views = Views()
            views.exposure, planes = native.render_to_host(self._engine, size, [*wanted], keywords)
            for (name, (shape, dtype)), plane in zip(wanted.items(), planes):
                views[name] = plane.view(dtype).reshape(axes + shape)
            return views
        stream = current_stream(worlds._library or library_in_use(), ordinal)
        shapes = [(name, axes + shape) for name, (shape, _) in wanted.items()]
        exposure, arrays = native.render_to_cuda(self._engine, size, shapes, keywords, stream)
        on_gpu = CudaViews(zip(wanted, arrays))
        on_gpu.exposure = exposure
        return on_gpu

    @cached_property
    def _cuda_ordinal(self) -> int:
        return self._engine.cuda_ordinal()

    def _ordinal_of(self, device: str) -> int | None:
        """The CUDA ordinal of the argument `device`, or None for the host."""
        kind, colon, number = device.partition(":")
        if kind not in ("cpu", "cuda") or (colon and not number.isdecimal()):
            raise ValueError(f'device must be "cpu", "cuda" or "cuda:N", and is {device!r}')
        if kind == "cpu":
            return None
        if number and int(number) != self._cuda_ordinal:
            raise ValueError(
                f"device is {device}, and the renderer is on cuda:{self._cuda_ordinal}. "
                f'Make one with Renderer("{device}")'
            )
        return self._cuda_ordinal


def as_list(cameras: Camera | Sequence[Camera]) -> list[Camera]:
    return [cameras] if isinstance(cameras, Camera) else list(cameras)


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
