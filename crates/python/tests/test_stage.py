"""What a Ray actor does with one row, with no cluster."""

import numpy as np
import pytest
from test_loading import FAR, write_textured

import pyrolith
from pyrolith import _stage
from pyrolith._stage import RenderStage

OPTIONS = {"size": (16, 16), "samples": 1, "require_gpu": False, "validate": True}


def test_a_wrong_class_fails_its_row_alone(model):
    row = RenderStage(**OPTIONS)({"path": model, "class_id": -1})
    assert "wrong value" in row["error"] and row["color"] is None


def test_a_row_waits_for_a_neighbour_that_has_filled_the_card(model, monkeypatch):
    failures, render = [pyrolith.GpuError("out of memory")] * 2, pyrolith.Renderer.render

    def crowded(*arguments, **settings):
        if failures:
            raise failures.pop()
        return render(*arguments, **settings)

    monkeypatch.setattr(pyrolith.Renderer, "render", crowded)
    monkeypatch.setattr(_stage, "BACKOFF", (0, 0))
    stage = RenderStage(**OPTIONS)
    assert stage({"path": model})["error"] == "" and not failures
    failures += [pyrolith.GpuError("out of memory")] * 3
    assert stage({"path": model})["error"] == "out of memory"


def test_reads_are_bounded_by_default_and_by_the_asset_root(tmp_path):
    row = {"path": write_textured(tmp_path / "download", "../photo.png")}
    assert "asset-root" in RenderStage(**OPTIONS)(row)["warnings"]
    assert RenderStage(asset_root=tmp_path, **OPTIONS)(row)["warnings"] == ""


def test_depth_and_cameras_lead_back_to_survey_coordinates(tmp_path):
    (tmp_path / "far.obj").write_text(f"v 0 0 {FAR}\nv 1 0 {FAR}\nv 0 1 {FAR}\nf 1 2 3\n")
    row = RenderStage(outputs=["depth"], **OPTIONS)({"path": tmp_path / "far.obj"})
    v, u = np.nonzero(row["depth"][0])
    seen = np.linalg.inv(row["K"][0]) @ [u, v, np.ones_like(u)] * row["depth"][0][v, u]
    world = row["world_from_camera"][0] @ [*seen, np.ones_like(u)]
    assert len(u) > 10 and world[2] == pytest.approx(FAR, abs=1e-4)
