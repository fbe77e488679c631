import warnings

import numpy as np
import pytest

import pyrolith
from pyrolith import Light, Material, Mesh, Scene


@pytest.mark.parametrize("name", ["scene.glb", "scene.gltf"])
def test_an_exported_scene_gives_the_same_picture(renderer, model, tmp_path, name):
    scene = Scene()
    scene.load(model, normalize=True, up_axis="z")
    scene.add(Mesh.sphere(0.3), Material((0.8, 0.1, 0.1)), position=(0.8, 0, 0), name="ball")
    with warnings.catch_warnings(action="error"):
        scene.export(tmp_path / name)
        again = Scene(tmp_path / name)
    camera = pyrolith.Camera.looking_at((1, 1, 3), (0, 0, 0))
    before, after = (renderer.render(each, camera, (48, 32)).color for each in (scene, again))
    assert before.std() > 10
    assert np.abs(before.astype(int) - after).max() <= 2
    assert np.allclose(again.find("ball").position, (0.8, 0, 0))


def test_survey_coordinates_are_kept(tmp_path):
    place = (4_500_000.123, 20.5, -5_400_000.456)
    scene = Scene()
    scene.add(Mesh.cuboid(), position=place)
    scene.export(tmp_path / "site.glb")
    again = Scene()
    again.load(tmp_path / "site.glb")
    assert np.allclose(np.mean(again.bounds, axis=0), place, rtol=0, atol=1e-4)


def test_what_is_lost_is_a_warning_and_another_extension_an_error(tmp_path):
    scene = Scene()
    scene.add_light(Light.sphere(1, radius=0.5))
    with pytest.warns(pyrolith.PyrolithWarning, match="area lights"):
        scene.export(tmp_path / "lit.glb")
    with pytest.raises(pyrolith.FileError, match="must end in .glb, .gltf or .ply"):
        scene.export(tmp_path / "lit.obj")
