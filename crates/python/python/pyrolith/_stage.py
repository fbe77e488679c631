"""What a Ray actor does with one row."""

import json
import random
import time
import warnings
from collections.abc import Iterable, Sequence
from functools import partial
from os import PathLike
from typing import Any, Unpack

import numpy as np

from ._native import Environment, Error, GpuError, PyrolithWarning, Scene, orbit
from ._renderer import Renderer
from ._types import Output, Settings
from ._views import Layout, Size, layouts

Row = dict[str, Any]

TEXT_COLUMNS = ("labels", "error", "warnings", "adapter")
CAMERA_SHAPES = {"K": (3, 3), "world_from_camera": (4, 4), "exposure": ()}
# The seconds between tries while the GPU fails, as it does when another actor fills the card.
BACKOFF = (0.5, 1, 2, 4, 8, 16)


class RenderStage:
    """What each actor runs: one warm renderer, on the GPU that Ray made visible to it.

    Override `scene` to light, label or compose models in a way of your own.
    """

    def __init__(
        self,
        *,
        column: str = "path",
        views: int = 1,
        size: Size = (512, 512),
        outputs: Iterable[Output] = ("color",),
        normalize: bool = False,
        panorama: str | None = None,
        asset_root: str | PathLike[str] | Sequence[str | PathLike[str]] | None = None,
        gpu: int | str | None = None,
        require_gpu: bool = True,
        validate: bool = False,
        **settings: Unpack[Settings],
    ) -> None:
        self._column = column
        self._views = views
        self._size = size
        self._normalize = normalize
        self._asset_root = asset_root
        self._settings = settings
        self._layouts = layouts(outputs, size)
        self._outputs: list[Any] = list(self._layouts)
        if panorama is not None:
            self._settings["environment"] = Environment(panorama)
        self._new_renderer = partial(Renderer, gpu, require_gpu=require_gpu, validate=validate)
        self._renderer: Renderer | None = self._start()
        self._adapter = self._renderer.adapter

    def scene(self, row: Row) -> Scene:
        """The scene for a row."""
        scene = Scene(asset_root=self._asset_root)
        scene.load(str(row[self._column]), normalize=self._normalize, class_id=row.get("class_id"))
        return scene

    def __call__(self, row: Row) -> Row:
        refuse_collisions(row, self._outputs)
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", PyrolithWarning)
            result = self._render_with_retries(row)
        messages = "\n".join(dict.fromkeys(str(warning.message) for warning in caught))
        return {**row, **result, "warnings": messages, "adapter": self._adapter}

    def array_layouts(self) -> dict[str, Layout]:
        """The shape and the type of each array that a row gains."""
        cameras = {name: (shape, np.dtype(float)) for name, shape in CAMERA_SHAPES.items()}
        per_view = {**self._layouts, **cameras}
        return {name: ((self._views, *shape), dtype) for name, (shape, dtype) in per_view.items()}

    def failure(self, row: Row, cause: str) -> Row:
        """The result for a row that could not be rendered. It has nulls in place of arrays."""
        nulls = dict.fromkeys([*self.array_layouts(), "labels"])
        return {**row, **nulls, "error": cause, "warnings": "", "adapter": self._adapter}

    def _start(self) -> Renderer:
        for seconds in BACKOFF:
            try:
                return self._new_renderer()
            except GpuError:
                wait(seconds)
        return self._new_renderer()

    def _render_with_retries(self, row: Row) -> Row:
        for seconds in (*BACKOFF, 0):
            try:
                return self._render(row)
            except GpuError as error:
                cause = str(error)
            except Error as error:
                return self.failure(row, str(error))
            # The renderer's memory is freed first, so that another actor on the card can finish.
            self._renderer = None
            wait(seconds)
        return self.failure(row, cause)

    def _render(self, row: Row) -> Row:
        try:
            scene = self.scene(row)
        except (ValueError, TypeError, OverflowError) as error:
            return self.failure(row, f"the row has a wrong value: {error}")
        if blank := scene._why_blank():
            return self.failure(row, f"{row.get(self._column, 'its scene')}: {blank[0]}")
        cameras = orbit(scene, self._views, size=self._size)
        self._renderer = self._renderer or self._new_renderer()
        views = self._renderer.render(scene, cameras, self._size, self._outputs, **self._settings)
        labels = {id: {"name": e.name, "class": e.class_id} for id, e in scene.labels().items()}
        world_from_camera = np.array([camera.world_from_camera for camera in cameras])
        world_from_camera[:, :3, 3] += scene.origin
        return {
            **views,
            "K": np.array([camera.intrinsics(self._size) for camera in cameras]),
            "world_from_camera": world_from_camera,
            "exposure": np.full(self._views, views.exposure),
            "labels": json.dumps(labels),
            "error": "",
        }


def wait(seconds: float) -> None:
    """Sleep with jitter, so that two actors that fail together do not retry together."""
    time.sleep(seconds * random.uniform(0.5, 1.5))


def refuse_collisions(columns: Iterable[str], outputs: Iterable[str]) -> None:
    added = {*outputs, *CAMERA_SHAPES, *TEXT_COLUMNS}
    if taken := [name for name in columns if name in added]:
        raise ValueError(
            f"rendering would overwrite the columns {taken}. Rename them with `rename_columns`"
        )
