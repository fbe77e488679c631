"""The arrays that a render returns, and their layouts."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._image import Image
from ._native import CudaArray, channels

Size = tuple[int, int]
Layout = tuple[tuple[int, ...], np.dtype[Any]]
"""The shape and the element type of an array."""

PIXEL_LAYOUTS: dict[str, Layout] = {
    name: (() if components == 1 else (components,), np.dtype(dtype))
    for name, components, dtype in channels()
}


class Views(dict[str, NDArray[Any]]):
    """An array for each output that was asked for, with a first axis of views if there were many."""

    exposure: float = 0.0
    """The exposure of all views, in stops. `linear / 2**exposure` is the scene's light."""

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


class CudaViews(dict[str, CudaArray]):
    """An array on the GPU for each output that was asked for. `torch.from_dlpack` takes each."""

    exposure: float = 0.0
    """The exposure of all views, in stops."""

    @property
    def color(self) -> CudaArray:
        return self["color"]

    @property
    def depth(self) -> CudaArray:
        return self["depth"]

    @property
    def normal(self) -> CudaArray:
        return self["normal"]

    @property
    def id(self) -> CudaArray:
        return self["id"]


def layouts(outputs: Iterable[str], size: Size) -> dict[str, Layout]:
    """The layout of each output of one view."""
    names = [outputs] if isinstance(outputs, str) else list(outputs)
    width, height = size
    if not (1 <= width <= 16384 and 1 <= height <= 16384):
        raise ValueError(f"cannot render {width}x{height} pixels. Each side must be 1 to 16384")
    result = {}
    for name in names:
        if name not in PIXEL_LAYOUTS:
            raise ValueError(f"there is no output {name!r}. There are: {', '.join(PIXEL_LAYOUTS)}")
        pixel_shape, dtype = PIXEL_LAYOUTS[name]
        result[name] = ((height, width, *pixel_shape), dtype)
    return result
