import re
from pathlib import Path

import cv2
import numpy as np
import pytest

import pyrolith
from pyrolith import Camera, Light, Material, Mesh, Scene, Texture

SQUARE = {
    "positions": [[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]],
    "triangles": [[0, 1, 2], [0, 2, 3]],
    "uvs": [[0, 1], [1, 1], [1, 0], [0, 0]],
}
# It sees just that square, at 8 pixels a unit.
ABOVE = [[1, 0, 0, 0], [0, -1, 0, 0], [0, 0, -1, 2], [0, 0, 0, 1]]
K = [[16, 0, 7.5], [0, 16, 7.5], [0, 0, 1]]
SIZE = (16, 16)
PLAIN = {"samples": 1, "environment": None, "tonemap": "linear", "dither": False}


def camera():
    return Camera.opencv(K, ABOVE, SIZE)


def test_a_file_becomes_an_image_that_shows_and_saves_itself(model, tmp_path):
    image = pyrolith.render(model, size=(48, 32), background="transparent")
    assert isinstance(image, np.ndarray) and image.shape == (32, 48, 4)
    assert 0.05 < (image[..., 3] == 255).mean() < 0.6
    assert isinstance(image.max(), np.uint8)
    shown = cv2.imdecode(np.frombuffer(image._repr_png_(), np.uint8), cv2.IMREAD_UNCHANGED)
    assert np.array_equal(shown[..., [2, 1, 0, 3]], image)
    image.save(tmp_path / "x.png")
    assert (tmp_path / "x.png").read_bytes() == image._repr_png_()


def test_a_texture_from_an_array_comes_back_pixel_for_pixel(renderer):
    pixels = np.random.default_rng(1).integers(0, 256, (16, 16, 3), np.uint8)
    scene, texture = Scene(), Texture(pixels, smooth=False)
    scene.add(Mesh(**SQUARE), Material(unlit=True, textures={"base_color": texture}))
    for expected in [pixels, pixels[::-1]]:
        texture.update(expected)
        image = renderer.render(scene, camera(), SIZE, **PLAIN).color
        assert np.abs(image[..., :3].astype(int) - expected).max() <= 1


@pytest.mark.parametrize("integrator", ["raster", "path"])
def test_a_light_falls_off_with_the_square_of_its_distance(renderer, integrator):
    scene = Scene()
    scene.add(Mesh(**SQUARE), Material((0.5, 0.5, 0.5), roughness=1, ior=1))
    lamp = scene.add_light(Light.point(40), position=(0, 0, 4))
    for distance in [4, 8]:
        lamp.position = (0, 0, distance)
        views = renderer.render(scene, camera(), SIZE, ["linear"], integrator=integrator, **PLAIN)
        light = views["linear"]
        assert light[8, 8, 0] == pytest.approx(0.5 / np.pi * 40 / distance**2, rel=0.01)


def test_entities_move_and_keep_their_labels(renderer):
    scene = Scene()
    floor = scene.add(Mesh(**SQUARE), Material((0.25, 0.5, 1)), name="floor", class_id=9)
    tile = scene.add(Mesh(**SQUARE), Material(alpha=0.1), name="tile")
    tile.parent, tile.scale, tile.position = floor, 0.125, (0.125, 0, 1)
    after = scene.snapshot()
    tile.position = tile.position - (0.125, 0, 0)
    outputs = ["id", "class", "depth", "motion", "base_color"]
    views = renderer.render(scene, camera(), SIZE, outputs, next_pose=after)
    assert scene.labels() == {1: floor, 2: tile}
    assert pyrolith.boxes(views.id) == {1: (0, 0, 16, 16), 2: (6, 6, 4, 4)}
    assert (views["class"] == 9).all()
    assert views.depth == pytest.approx(3 - views.id.astype(float))
    assert views["motion"] == pytest.approx((views.id == 2)[..., None] * [2.0, 0], abs=1e-4)
    assert views["base_color"][0, 0].tolist() == [0.25, 0.5, 1]
    floor.remove()
    with pytest.raises(ValueError, match="not in the scene"):
        tile.position = (0, 0, 0)


def test_many_cameras_stack_what_each_gives_alone(renderer, model):
    scene = Scene()
    loaded = scene.load(model, normalize=True, up_axis="z")
    assert loaded.bounds == pytest.approx(np.outer([-1, 1], [1, 3, 2]) / 6)
    cameras, outputs = pyrolith.orbit(scene, 70), ["color", "depth", "id"]
    stacked = renderer.render(scene, cameras, SIZE, outputs, samples=1)
    assert stacked.color.shape == (70, 16, 16, 4)
    alone = None
    for number in [0, 33, 69]:
        alone = renderer.render(scene, cameras[number], SIZE, outputs, samples=1, out=alone)
        assert all(np.array_equal(alone[name], stacked[name][number]) for name in outputs)
    assert renderer.render(scene, [], SIZE).color.shape == (0, 16, 16, 4)


def test_a_saved_scene_opens_with_its_classes(renderer, model, tmp_path):
    scene = Scene()
    scene.load(model, class_id=4).duplicate().position = (2, 0, 0)
    scene.add(Mesh.sphere(), position=(-1, 0, 0), class_id=5)
    scene.save(tmp_path / "scene.json")
    both = [scene, Scene(tmp_path / "scene.json")]
    a, b = (renderer.render(own, size=(32, 32), outputs=["class"])["class"] for own in both)
    assert np.unique(a).tolist() == [0, 4, 5] and np.array_equal(a, b)


def test_failures_carry_their_cause(renderer, tmp_path):
    with pytest.raises(pyrolith.FileError, match=r"absent\.glb") as caught:
        Scene(tmp_path / "absent.glb")
    assert isinstance(caught.value.__cause__, FileNotFoundError)
    (tmp_path / "x.obj").write_text("mtllib gone.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    with pytest.warns(pyrolith.PyrolithWarning, match=r"gone\.mtl"):
        Scene(tmp_path / "x.obj")
    with pytest.raises(pyrolith.GpuError, match="no such card"):
        pyrolith.Renderer("no such card")
    for saying, wrong in {
        "shape": lambda: Mesh([[0, 0]]),
        "whole numbers": lambda: Mesh(SQUARE["positions"], [[0, 1, -1]]),
        "9": lambda: Mesh(SQUARE["positions"], [[0, 1, 9]]),
        "uint8": lambda: Texture(np.ones((2, 2, 3))),
        "from 0 to 1": lambda: Material((255, 0, 0)),
        "mirror": lambda: Camera.opencv(K, np.diag([1, 1, -1, 1]), SIZE),
        "field of view": lambda: Camera.looking_at((0, 0, 1), (0, 0, 0), fov=200),
        "second pose": lambda: renderer.render(Scene(), outputs=["motion"]),
        "agx": lambda: renderer.render(Scene(), tonemap="vivid"),
        "16384": lambda: renderer.render(Scene(), size=(0, 5)),
    }.items():
        with pytest.raises(ValueError, match=saying):
            wrong()
    with pytest.raises(TypeError, match="sample"):
        renderer.render(Scene(), sample=3)
    with pytest.raises(TypeError, match="bool"):
        renderer.render(Scene(), shadows="off")


def test_the_manual_runs(model, tmp_path, monkeypatch):
    manual = (Path(__file__).parents[3] / "docs/python.md").read_text()
    (tmp_path / "models").mkdir()
    (tmp_path / "models/chair.obj").write_bytes(model.read_bytes())
    monkeypatch.chdir(tmp_path)
    names = {}
    for code in re.findall(r"```python\n(.*?)```", manual.partition("## Ray")[0], re.DOTALL):
        exec(code, names)  # noqa: S102
    assert np.load("data/chair.npz")["id"].any()


@pytest.mark.parametrize(
    "light",
    [
        Light.rectangle(np.pi * 1e4, width=2, height=1),
        Light.disc(np.pi * 1e4, radius=1),
        Light.sphere(np.pi * 1e4, radius=1),
        Light.directional(np.pi, angular_diameter=2),
    ],
)
def test_a_far_light_with_a_size_is_as_bright_as_one_without(renderer, light):
    def lit_by(light):
        scene = Scene()
        scene.add(Mesh(**SQUARE), Material((0.5, 0.5, 0.5), roughness=1))
        scene.add_light(light, position=(0, 0, 100), direction=(0, 0, -1))
        return renderer.render(scene, camera(), SIZE, ["linear"], exposure=0, **PLAIN)["linear"]

    np.testing.assert_allclose(lit_by(light), lit_by(Light.directional(np.pi)), rtol=0.03)
