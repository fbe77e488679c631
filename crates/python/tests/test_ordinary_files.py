"""Framing and exposure, for the files that the command's tests also take."""

from pathlib import Path

import numpy as np
import pytest
from test_stage import OPTIONS

import pyrolith
from pyrolith import Camera, PyrolithWarning, Scene
from pyrolith._stage import RenderStage

CASES = Path(__file__).parents[2] / "cli/tests/cli/cases"
SIZE = (160, 120)
# What the ball of these files covers when it is framed alone.
BALL_PIXELS = 3298


def covered(renderer, scene, camera=None):
    return np.count_nonzero(renderer.render(scene, camera, SIZE, ["id"]).id)


def white_share(views):
    return np.mean(np.all(views.color[views.id > 0][:, :3] >= 245, axis=1))


def test_what_draws_nothing_is_not_framed(renderer):
    scene = Scene(CASES / "far-strays/zero-scale.glb")
    assert covered(renderer, scene) == pytest.approx(BALL_PIXELS, rel=0.05)


def test_a_far_speck_sets_neither_the_view_nor_the_normalized_size(renderer):
    with pytest.warns(PyrolithWarning, match="far from the rest"):
        assert covered(renderer, Scene(CASES / "far-strays/speck.obj")) > 1000
    scene = Scene()
    with pytest.warns(PyrolithWarning, match="far from the rest"):
        scene.load(CASES / "far-strays/speck.obj", normalize=True)
    assert covered(renderer, scene, Camera.looking_at(eye=(0, 0, 2), target=(0, 0, 0))) > 3000


def test_a_camera_that_sees_nothing_is_passed_over(renderer):
    scene = Scene(CASES / "file-camera/away.glb")
    with pytest.warns(PyrolithWarning, match="passed over"):
        assert covered(renderer, scene) >= 3000
    assert covered(renderer, scene, scene.cameras[0]) == 0


@pytest.mark.parametrize("loads", [False, True])
def test_a_file_in_physical_units_is_metered_once_for_all_views(renderer, loads):
    path = CASES / "blender-lights/sun-683.glb"
    scene = Scene() if loads else Scene(path)
    if loads:
        scene.load(path)
    cameras, outputs = pyrolith.orbit(scene, 3, size=SIZE), ["color", "linear", "id"]
    plain = renderer.render(scene, cameras, SIZE, outputs, samples=1, exposure=0)
    with pytest.warns(PyrolithWarning, match="would be white"):
        metered = renderer.render(scene, cameras, SIZE, outputs, samples=1)
    assert plain.exposure == 0 and white_share(plain) > 0.25 and white_share(metered) < 0.05
    light = metered["linear"][plain.id > 0][:, :3] / 2**metered.exposure
    assert light == pytest.approx(plain["linear"][plain.id > 0][:, :3], rel=0.01, abs=1e-3)
    asked = renderer.render(scene, cameras, SIZE, samples=1, exposure="auto")
    assert asked.exposure == metered.exposure
    with pytest.raises(ValueError, match="auto"):
        renderer.render(scene, exposure="bright")


def test_a_stage_records_the_exposure_and_fails_a_blank_row():
    stage = RenderStage(views=2, **OPTIONS)
    row = stage({"path": CASES / "blender-lights/sun-683.glb"})
    assert row["exposure"][0] == row["exposure"][1] < -5 and "would be white" in row["warnings"]
    assert "animation" in stage({"path": CASES / "blank-at-rest/grows-from-zero.glb"})["error"]
    assert "area" in stage({"path": CASES / "blank-at-rest/collinear.obj"})["error"]


def test_faces_with_no_area_are_an_error():
    with pytest.raises(pyrolith.FileError, match="area"):
        pyrolith.render(CASES / "blank-at-rest/collinear.obj")


@pytest.mark.filterwarnings("ignore:.*VRM")
def test_an_old_avatar_faces_the_camera(renderer):
    scene = Scene()
    scene.load(CASES / "vrm0-facing/avatar.vrm")
    assert np.count_nonzero(renderer.render(scene, None, SIZE, ["id"]).id == 2) > 300
