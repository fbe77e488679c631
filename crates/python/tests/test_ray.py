import json
import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor

os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
# Binds every one of Ray's servers to loopback.
os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"

import numpy as np
import pyarrow.parquet
import pytest
import ray
from ray.cluster_utils import Cluster

import pyrolith
import pyrolith.ray

SIZE = (24, 16)
OPTIONS = {"views": 2, "size": SIZE, "outputs": ["color", "id"], "samples": 1, "validate": True}
NODE = {"node_ip_address": "127.0.0.1", "num_cpus": 4, "object_store_memory": 200 << 20}


@pytest.fixture(scope="module", autouse=True)
def cluster():
    cluster = Cluster(True, head_node_args={**NODE, "num_gpus": 2, "include_dashboard": False})
    ray.init(address=cluster.address, _node_ip_address="127.0.0.1")
    yield cluster
    ray.shutdown()
    cluster.shutdown()


def numbered(paths):
    items = [{"path": str(path), "number": n, "class_id": n} for n, path in enumerate(paths)]
    return ray.data.from_items(items, override_num_blocks=len(items))


def in_order(dataset):
    return sorted(dataset.take_all(), key=lambda row: row["number"])


def test_a_killed_actor_loses_no_row_and_errors_are_rows(model, tmp_path, renderer):
    mark = tmp_path / "killed"

    class Killed(pyrolith.ray.RenderStage):
        def __call__(self, row):
            if row["number"] == 3 and not mark.exists():
                mark.touch()
                os.kill(os.getpid(), signal.SIGKILL)
            return {**super().__call__(row), "visible": os.environ["CUDA_VISIBLE_DEVICES"]}

    (tmp_path / "broken.glb").write_text("glTF")
    paths = [model] * 6 + [tmp_path / "broken.glb"]
    rows = in_order(
        pyrolith.ray.render(
            numbered(paths), actors=2, num_gpus=1, require_gpu=False, stage=Killed, **OPTIONS
        )
    )

    assert mark.exists() and [row["number"] for row in rows] == list(range(7))
    assert "broken.glb" in rows.pop()["error"]
    scene = pyrolith.Scene(model)
    expected = renderer.render(scene, pyrolith.orbit(scene, 2, size=SIZE), SIZE, samples=1).color
    for row in rows:
        assert row["error"] == "" and row["visible"] in ["0", "1"]
        assert np.array_equal(row["color"], expected) and row["K"].shape == (2, 3, 3)
        assert json.loads(row["labels"])["1"]["class"] == row["number"]


def test_a_row_that_keeps_killing_its_actor_is_given_up_after_three_tries(model, tmp_path):
    class Poisoned(pyrolith.ray.RenderStage):
        def scene(self, row):
            if row["number"] == 1:
                (tmp_path / f"{os.getpid()}.try").touch()
                os.kill(os.getpid(), signal.SIGKILL)
            return super().scene(row)

    dataset = numbered([model] * 3)
    rows = in_order(pyrolith.ray.render(dataset, actors=1, num_gpus=0, stage=Poisoned, **OPTIONS))
    assert [row["color"] is None for row in rows] == [False, True, False]
    assert "died 3 times" in rows[1]["error"] and len(list(tmp_path.glob("*.try"))) == 3


def test_a_failed_row_has_nulls_and_the_schema_of_the_others(model, tmp_path):
    dataset = numbered([tmp_path / "absent.glb", model])
    rendered = pyrolith.ray.render(dataset, actors=1, num_gpus=0, **OPTIONS)
    rendered.write_parquet(tmp_path / "rows")
    schemas = [pyarrow.parquet.read_schema(file) for file in (tmp_path / "rows").iterdir()]
    assert all(schema.types == schemas[0].types for schema in schemas)
    failed, sound = in_order(ray.data.read_parquet(tmp_path / "rows"))
    assert all(failed[name] is None for name in ["color", "id", "K", "world_from_camera", "labels"])
    assert sound["id"].any() and sound["adapter"] == pyrolith.Renderer("software").adapter


@pytest.mark.parametrize("column", ["id", "labels"])
def test_a_column_that_would_be_overwritten_is_refused_at_once(model, column):
    dataset = ray.data.from_items([{"path": str(model), column: 1}])
    with pytest.raises(ValueError, match=f"overwrite the columns .'{column}'"):
        pyrolith.ray.render(dataset, **OPTIONS)


def test_a_node_that_is_killed_midway_loses_and_doubles_no_row(cluster, model, tmp_path):
    second, count = cluster.add_node(**NODE, num_gpus=2), 12
    doomed, stuck, killed = second.node_id, tmp_path / "stuck", tmp_path / "killed"

    class Stalling(pyrolith.ray.RenderStage):
        """On the second node it finishes one row, and then stays at the next."""

        has_finished_one = False

        def __call__(self, row):
            if ray.get_runtime_context().get_node_id() != doomed:
                wait_until(killed.exists)
            elif self.has_finished_one:
                stuck.touch()
                time.sleep(600)
            self.has_finished_one = True
            return super().__call__(row)

    def wait_until(holds):
        deadline = time.monotonic() + 120
        while not holds():
            assert time.monotonic() < deadline
            time.sleep(0.05)

    rendered = pyrolith.ray.render(
        numbered([model] * count),
        actors=2,
        num_gpus=1,
        require_gpu=False,
        stage=Stalling,
        **OPTIONS,
    )
    with ThreadPoolExecutor() as pool:
        running = pool.submit(in_order, rendered)
        wait_until(stuck.exists)
        cluster.remove_node(second, allow_graceful=False)
        killed.touch()
        rows = running.result()
    assert [row["number"] for row in rows] == list(range(count))
    for row in rows:
        assert row["error"] == "" and np.array_equal(row["color"], rows[0]["color"])
        assert json.loads(row["labels"])["1"]["class"] == row["number"]
