import json
import os
import signal

os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
# Binds every one of Ray's servers to loopback.
os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"

import numpy as np
import pytest
import ray

import pyrolith
import pyrolith.ray

SIZE = (24, 16)
OPTIONS = {"views": 2, "size": SIZE, "outputs": ["color", "id"], "samples": 1, "validate": True}


@pytest.fixture(scope="module", autouse=True)
def cluster():
    ray.init(
        address="local",
        _node_ip_address="127.0.0.1",
        num_cpus=4,
        num_gpus=2,
        include_dashboard=False,
        object_store_memory=200 << 20,
    )
    yield
    ray.shutdown()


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
    items = [{"path": str(path), "number": n, "class_id": n} for n, path in enumerate(paths)]
    rendered = pyrolith.ray.render(
        ray.data.from_items(items), actors=2, num_gpus=1, require_gpu=False, stage=Killed, **OPTIONS
    )
    rows = sorted(rendered.take_all(), key=lambda row: row["number"])

    assert mark.exists() and [row["number"] for row in rows] == list(range(7))
    assert "broken.glb" in rows.pop()["error"]
    scene = pyrolith.Scene(model)
    expected = renderer.render(scene, pyrolith.orbit(scene, 2, size=SIZE), SIZE, samples=1).color
    for row in rows:
        assert row["error"] == "" and row["visible"] in ["0", "1"]
        assert np.array_equal(row["color"], expected) and row["K"].shape == (2, 3, 3)
        assert json.loads(row["labels"])["1"]["class"] == row["number"]


def test_a_wrong_class_fails_its_row_alone(model):
    stage = pyrolith.ray.RenderStage(require_gpu=False, **OPTIONS)
    assert "wrong value" in stage({"path": model, "class_id": -1})["error"]
