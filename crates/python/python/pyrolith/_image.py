"""An array that shows itself in a notebook."""

from os import PathLike
from typing import Any

import numpy as np

from ._native import encode_png, save_image

MAX_VIEWS_SHOWN = 8


class Image(np.ndarray[Any, np.dtype[np.uint8]]):
    """A NumPy array of sRGB bytes with straight alpha: (h, w, 4), or (n, h, w, 4) for many views."""

    def save(self, path: str | PathLike[str]) -> None:
        """Write one picture as PNG or JPEG, whole or not at all."""
        save_image(self, path)

    def _repr_png_(self) -> bytes | None:
        if self.dtype != np.uint8 or self.size == 0 or self.ndim not in (3, 4):
            return None
        if self.shape[-1] not in (3, 4):
            return None
        return encode_png(np.hstack(list(self[:MAX_VIEWS_SHOWN])) if self.ndim == 4 else self)

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        # What is computed from a picture is a plain array or number.
        plain = np.asarray(array)
        return plain[()] if plain.ndim == 0 else plain
