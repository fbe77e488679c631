"""A Ray Data stage that renders a column of paths. It needs `pip install pyrolith[ray]`."""

import hashlib
import pickle
from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import ray
from ray.data import ActorPoolStrategy, Dataset
from ray.data.block import BlockAccessor
from ray.data.extensions import ArrowTensorArray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from ._native import check_settings
from ._stage import RenderStage, Row, refuse_collisions
from ._types import Settings
from ._views import layouts

__all__ = ["RenderStage", "Row", "render"]


class CrashLedger:
    """An actor that remembers which row each rendering actor was at when it died."""

    def __init__(self) -> None:
        self._current: dict[str | None, bytes] = {}
        self._crashes: Counter[bytes] = Counter()

    def note_start(self, actor: str | None) -> None:
        # Ray gives an actor that it restarts the same id.
        if actor in self._current:
            self._crashes[self._current.pop(actor)] += 1

    def begin_row(self, actor: str | None, row: bytes) -> int:
        """Returns how many actors have died at this row."""
        self._current[actor] = row
        return self._crashes[row]


class Render:
    """Runs a stage on tables of one row, and gives up a row that keeps killing its actor."""

    def __init__(
        self, stage: type[RenderStage], options: Mapping[str, Any], ledger: Any, tries: int
    ) -> None:
        self._ledger = ledger
        self._tries = tries
        self._id = ray.get_runtime_context().get_actor_id()
        ray.get(ledger.note_start.remote(self._id))
        self._stage = stage(**options)
        self._types = {"labels": pa.string()}
        for name, (shape, dtype) in self._stage.array_layouts().items():
            self._types[name] = ArrowTensorArray.from_numpy(np.zeros((1, *shape), dtype)).type

    def __call__(self, table: Any) -> Any:
        rows: Any = BlockAccessor.for_block(table)
        results = rows.builder()
        for row in rows.iter_rows(public_row_format=True):
            results.add(self._attempt(dict(row)))
        return with_typed_nulls(
            results.build(), {f.name: f.type for f in table.schema} | self._types
        )

    def _attempt(self, row: Row) -> Row:
        key = hashlib.sha256(pickle.dumps(row)).digest()
        crashes = ray.get(self._ledger.begin_row.remote(self._id, key))
        if crashes >= self._tries:
            cause = f"its actor died {crashes} times at this row, as when memory runs out"
            return self._stage.failure(row, f"{cause}. Check the file with `pyrolith info`")
        return self._stage(row)


def with_typed_nulls(table: Any, types: Mapping[str, Any]) -> Any:
    """Give types to null columns, so that a file of only failed rows has the usual schema."""
    for index, field in enumerate(table.schema):
        if field.type == pa.null() and field.name in types:
            table = table.set_column(index, field.name, pa.nulls(len(table), types[field.name]))
    return table


def render(
    dataset: Dataset,
    *,
    actors: int | None = None,
    num_gpus: float = 0.25,
    tries: int = 3,
    stage: type[RenderStage] = RenderStage,
    remote: Mapping[str, Any] | None = None,
    **options: Any,
) -> Dataset:
    """Add the rendered views of each row's file to it, or the `error` that prevented them.

    Each actor takes `num_gpus` of a card, and with 0 renders in software. Without `actors`, Ray
    scales their number. A row that has killed its actor `tries` times fails. `options` go to the
    stage, and `remote` to `Dataset.map_batches`.
    """
    if tries < 1:
        raise ValueError("tries must be at least 1")
    outputs = layouts(options.get("outputs", ["color"]), options.get("size", (1, 1)))
    # Finding an unknown schema would run the user's stages, so the first row is checked then.
    schema = dataset.schema(fetch_if_missing=False)
    refuse_collisions(schema.names if schema else [], outputs)
    # The scenes of another stage may bring settings of their own.
    if stage is RenderStage:
        check_settings({k: v for k, v in options.items() if k in Settings.__annotations__})
    options = {"require_gpu": num_gpus > 0, **options}
    if num_gpus == 0 and not options["require_gpu"]:
        options.setdefault("gpu", "software")

    # The ledger runs on the driver's node, which lasts as long as the job does.
    here = NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=True)
    ledger = ray.remote(CrashLedger).options(
        num_cpus=0, max_restarts=-1, max_task_retries=-1, scheduling_strategy=here
    )
    return dataset.map_batches(
        Render,
        fn_constructor_args=(stage, options, ledger.remote(), tries),
        batch_size=1,
        batch_format="pyarrow",
        compute=ActorPoolStrategy(size=actors),
        num_gpus=num_gpus,
        **(remote or {}),
    )
