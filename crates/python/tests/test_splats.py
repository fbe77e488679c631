"""Clouds of Gaussian splats from arrays, and back."""

import numpy as np
import pytest

from pyrolith import Camera, Material, Mesh, PyrolithWarning, Scene, Worlds

SIZE = (48, 48)
BLACK = {"background": (0, 0, 0), "samples": 1}


def arrays(count=20, coefficients=4):
    random = np.random.default_rng(0)
    rotations = random.normal(size=(count, 4))
    return {
        "positions": random.uniform(-0.5, 0.5, (count, 3)),
        "rotations": rotations / np.linalg.norm(rotations, axis=1, keepdims=True),
        "scales": random.uniform(0.05, 0.2, (count, 3)),
        "opacities": random.uniform(0.5, 1, count),
        "harmonics": random.normal(0, 0.5, (count, coefficients, 3)),
    }


def read_back(**keywords):
    return Scene().add(Mesh.splats(**keywords)).splats()


def assert_same(found, expected, tolerance=1e-6):
    for name, values in expected.items():
        np.testing.assert_allclose(found[name], values, rtol=0, atol=tolerance, err_msg=name)


def covariances(cloud):
    axis, w = cloud["rotations"][:, None, :3], cloud["rotations"][:, None, 3:]
    turned = np.eye(3) + 2 * np.cross(axis, np.cross(axis, np.eye(3)) + w * np.eye(3))
    scaled = turned * cloud["scales"][:, :, None]
    return scaled.transpose(0, 2, 1) @ scaled


@pytest.mark.parametrize("coefficients", [1, 4, 9, 16])
@pytest.mark.parametrize(
    "convert", [np.float16, np.float32, np.longdouble, np.asfortranarray, np.ndarray.tolist]
)
def test_arrays_come_back(coefficients, convert):
    given = arrays(coefficients=coefficients)
    converted = {name: convert(values) for name, values in given.items()}
    found = read_back(**converted, antialiased=True, color_space="linear")
    assert_same(found, given, 2e-3 if convert is np.float16 else 1e-6)
    assert (found["antialiased"], found["color_space"]) == (True, "linear")


def test_a_trainers_layout_and_survey_coordinates():
    given = arrays()
    given["positions"] += (500_000, 0, 4_000_000)
    trained = {
        "rotations": 3 * np.roll(given["rotations"], 1, axis=1),
        "opacities": given["opacities"][:, None],
    }
    assert_same(read_back(**given | trained, order="wxyz"), given)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"positions": np.zeros(20)}, r"positions must have the shape \(n, 3\)"),
        ({"rotations": np.ones((20, 3))}, r"rotations must have the shape \(n, 4\)"),
        ({"scales": np.ones((19, 3))}, "20 positions but 19 scales"),
        ({"scales": np.full((20, 3), -4)}, "logarithms"),
        ({"opacities": np.ones((20, 2))}, r"opacities must have the shape \(n,\)"),
        ({"opacities": np.full(20, 2.2)}, "sigmoid"),
        ({"harmonics": np.ones((20, 3, 16))}, r"shape \(20, k, 3\)"),
        ({"harmonics": np.ones((5, 4, 3))}, r"shape \(20, k, 3\)"),
        ({"harmonics": None}, "either colors or harmonics"),
        ({"colors": np.ones((20, 3))}, "either colors or harmonics"),
        ({"harmonics": None, "colors": np.ones((80, 3))}, "20 positions but 80 colors"),
        ({"harmonics": None, "colors": np.full((20, 3), 200, np.uint8)}, "255"),
        ({"order": "zyxw"}, "order must be"),
        ({"color_space": "p3"}, "color_space must be"),
    ],
)
def test_wrong_arrays_are_refused(change, message):
    with pytest.raises(ValueError, match=message):
        Mesh.splats(**arrays() | change)


def test_splats_that_are_not_finite_are_dropped_with_one_warning():
    given = arrays()
    for index, values in enumerate(given.values()):
        values[index] = np.nan if index % 2 else -np.inf
    with pytest.warns(PyrolithWarning, match="5 of the 20 splats") as caught:
        found = read_back(**given)
    assert len(caught) == 1
    assert_same(found, {name: values[5:] for name, values in given.items()})


def test_only_one_cloud_is_read_and_it_takes_no_material():
    scene = Scene()
    ball = scene.add(Mesh.sphere())
    with pytest.raises(ValueError, match="no splats"):
        ball.splats()
    with pytest.warns(PyrolithWarning, match="material"):
        cloud = scene.add(Mesh.splats(**arrays()), Material((1, 0, 0)))
    cloud.parent = ball
    cloud.duplicate()
    with pytest.raises(ValueError, match="2 clouds"):
        ball.splats()


def test_a_cloud_is_read_in_the_world_or_in_its_own_space():
    given = arrays()
    cloud = Scene().add(Mesh.splats(**given), position=(1, 2, 3))
    cloud.rotation, cloud.scale = (1, 2, 3, 4), (2, -1, 0.5)
    assert_same(cloud.splats("local"), given)
    world, linear = cloud.splats(), cloud.world_matrix[:3, :3]
    assert np.allclose(world["positions"], given["positions"] @ linear.T + (1, 2, 3), atol=1e-5)
    assert np.allclose(covariances(world), linear @ covariances(given) @ linear.T, atol=1e-6)
    centres, triangles = cloud.geometry()
    assert np.allclose(centres, world["positions"], atol=1e-5) and triangles.shape == (0, 3)


@pytest.mark.parametrize(
    ("up_axis", "expected"), [(None, (-1, -2, 3)), ("y", (1, 2, 3)), ("z", (1, 3, -2))]
)
def test_an_up_axis_replaces_the_custom_of_a_format(tmp_path, up_axis, expected):
    path = tmp_path / "one.splat"
    path.write_bytes(np.float32([1, 2, 3, 1, 1, 1]).tobytes() + bytes([255] * 5 + [128] * 3))
    loaded = Scene().load(path, up_axis=up_axis)
    assert np.allclose(loaded.splats()["positions"], [expected], atol=1e-5)


def test_a_saved_scene_keeps_a_cloud(tmp_path):
    scene, given = Scene(), arrays(coefficients=16)
    scene.add(Mesh.splats(**given, antialiased=True), name="cloud")
    scene.save(tmp_path / "scene.json")
    found = Scene(tmp_path / "scene.json").find("cloud").splats()
    assert_same(found, given | {"antialiased": True})


def test_colours_are_drawn_as_they_are_given_whatever_the_exposure(renderer):
    scene = Scene()
    scene.add(Mesh.splats([[0, 0, 0]], [[0, 0, 0, 1]], [[1, 1, 1]], [0.8], [[1, 0.5, 0.25]]))
    camera = Camera.looking_at(eye=(0, 0, 3), target=(0, 0, 0))
    views = renderer.render(scene, camera, SIZE, exposure="auto", **BLACK)
    assert np.allclose(views.color[24, 24, :3], [204, 102, 51], atol=2) and views.exposure == 0


def test_a_cloud_is_a_body_of_many_worlds(renderer):
    scene = Scene()
    cloud = scene.add(Mesh.splats(**arrays()), class_id=7)
    poses = np.float32([[[-0.5, 0, 0, 0, 0, 0, 1]], [[0.5, 0.2, 0, 0, 0.8, 0, 0.6]]])
    worlds = Worlds(scene, 2, [cloud])
    worlds.set_poses(poses)
    outputs = ["color", "class"]
    views = renderer.render_worlds(worlds, [[0, 0, 4, 0, 0, 0, 1]] * 2, SIZE, outputs, **BLACK)
    camera = Camera.looking_at(eye=(0, 0, 4), target=(0, 0, 0))
    for world, [pose] in enumerate(poses):
        cloud.position, cloud.rotation = pose[:3], pose[3:]
        baked = Scene()
        baked.add(Mesh.splats(**cloud.splats()), class_id=7)
        alone = renderer.render(baked, camera, SIZE, outputs, **BLACK)
        assert (views["class"][world] == 7).sum() > 100
        assert (views["class"][world] != alone["class"]).sum() <= 2
        assert np.abs(views.color[world].astype(int) - alone.color).max() <= 2
