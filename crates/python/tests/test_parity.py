"""The command and the module give the same pixels and cameras for the same files and settings."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import pyrolith
from pyrolith import Camera, Environment, Scene

pytestmark = pytest.mark.filterwarnings("ignore::pyrolith.PyrolithWarning")

CRATES = Path(__file__).parents[2]
CASES = CRATES / "cli/tests/cli/cases"
DOCUMENTS = CRATES / "scene/tests/documents/version-1"
SIZE = (48, 32)
AOVS = ["depth", "normal", "id"]
# The command keeps the axes of a file whose +Z is up, and Python's world has +Y up.
Y_UP_FROM_Z_UP = np.array([[1, 0, 0, 0], [0, 0, 1, 0], [0, -1, 0, 0], [0, 0, 0, 1]], float)


@pytest.fixture
def compare(tmp_path, command, renderer):
    """Renders `path` with the command's `options`, and `scene` with the module's `settings`."""

    def run(path, options, scene, cameras=None, *, module_from_command=None, **settings):
        (tmp_path / "out").mkdir()
        name = "input" + path.suffix
        if path.parent != tmp_path:
            shutil.copytree(path.parent, tmp_path / "in")
            name = f"in/{path.name}"
        else:
            shutil.copy(path, tmp_path / name)
        common = f"--size {SIZE[0]}x{SIZE[1]} --samples 2 --aov {','.join(AOVS)}"
        command(f"render {name} -o out/x.png {common} {options}")

        views = renderer.render(scene, cameras, SIZE, ["color", *AOVS], samples=2, **settings)
        if not isinstance(cameras, list):
            cameras = [cameras or scene._default_camera(SIZE)]
        stacked = {k: a if views.id.ndim == 3 else a[None] for k, a in views.items()}
        turn = np.eye(4) if module_from_command is None else module_from_command
        pictures = sorted((tmp_path / "out").glob("*.png"))
        assert len(pictures) == len(cameras) and views.id.any()
        for index, (picture, camera) in enumerate(zip(pictures, cameras)):
            meta = json.loads(picture.with_suffix(".meta.json").read_text())
            depth, normal, ids = (np.load(picture.with_suffix(f".{aov}.npy")) for aov in AOVS)
            assert np.array_equal(np.asarray(Image.open(picture)), stacked["color"][index])
            assert np.array_equal(depth, stacked["depth"][index])
            assert np.array_equal(normal @ turn[:3, :3].T, stacked["normal"][index])
            assert np.array_equal(ids, stacked["id"][index])
            assert meta["exposure"] == views.exposure
            assert np.array_equal(np.float32(meta["K"]), camera.intrinsics(SIZE))
            world_from_camera = camera.world_from_camera
            world_from_camera[:3, 3] += scene.origin
            assert np.array_equal(turn @ meta["world_from_camera"], world_from_camera)
        return views

    return run


@pytest.mark.parametrize(
    "path",
    [
        CASES / "grey-kd/model.obj",
        CASES / "meshlab-stl/ball.stl",
        CASES / "ply-wrapped-rows/mesh.ply",
        CASES / "far-strays/ground.glb",
        CASES / "file-camera/away.glb",
        DOCUMENTS / "scene.json",
    ],
    ids=lambda path: path.name,
)
def test_a_file_with_no_options(compare, path):
    compare(path, "", Scene(path))


def test_a_file_in_survey_coordinates(compare, tmp_path):
    path = tmp_path / "far.obj"
    path.write_text("v 0 0 5400000\nv 1 0 5400000\nv 0 1 5400000\nf 1 2 3\n")
    compare(path, "", Scene(path))


@pytest.mark.parametrize("index", [None, 0, 1])
def test_cameras_count_in_the_order_of_the_file_and_not_of_its_nodes(compare, tmp_path, index):
    corners = np.float32([[0, 0, 0], [1, 0, 0], [0, 1, 0]])
    (tmp_path / "corners.bin").write_bytes(corners.tobytes())
    lenses = [{"type": "perspective", "perspective": {"yfov": y, "znear": 0.1}} for y in (0.5, 1)]
    gltf = {
        "asset": {"version": "2.0"},
        "nodes": [
            {"mesh": 0},
            {"camera": 1, "translation": [0, 0, 2]},
            {"camera": 0, "translation": [0.5, 0.5, 3]},
        ],
        "cameras": lenses,
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3"}],
        "bufferViews": [{"buffer": 0, "byteLength": 36}],
        "buffers": [{"byteLength": 36, "uri": "corners.bin"}],
    }
    path = tmp_path / "cameras.gltf"
    path.write_text(json.dumps(gltf))
    scene = Scene(path)
    if index is None:
        compare(path, "", scene)
    else:
        compare(path, f"--camera {index}", scene, scene.cameras[index])


@pytest.mark.parametrize("up_axis", ["y", "z"])
@pytest.mark.parametrize("normalize", [False, True])
def test_orbits_around_a_placed_model(compare, model, up_axis, normalize):
    scene = Scene()
    scene.load(model, up_axis=up_axis, normalize=normalize)
    options = f"--views 7 --up-axis {up_axis} {'--normalize' * normalize}"
    turn = Y_UP_FROM_Z_UP if up_axis == "z" else None
    compare(model, options, scene, pyrolith.orbit(scene, 7, size=SIZE), module_from_command=turn)


def test_an_orbit_with_all_its_arguments(compare, model):
    scene = Scene(model)
    camera = Camera.orbit(scene, -70.3, 41.7, distance=6.1, fov=33.3, size=SIZE)
    compare(model, "--azimuth -70.3 --elevation 41.7 --distance 6.1 --fov 33.3", scene, camera)


@pytest.mark.parametrize(
    ("options", "camera"),
    [
        ("--eye 3,2.5,6 --target 0.3,0.7,1", {"eye": (3, 2.5, 6), "target": (0.3, 0.7, 1)}),
        ("--eye 0,9,1 --target 0,0,1", {"eye": (0, 9, 1), "target": (0, 0, 1)}),
        (
            "--eye 2,1,2 --target 0,1,1 --up 0.3,1,0.1 --fov 70",
            {"eye": (2, 1, 2), "target": (0, 1, 1), "up": (0.3, 1, 0.1), "fov": 70},
        ),
    ],
)
def test_a_look_at(compare, model, options, camera):
    compare(model, options, Scene(model), Camera.looking_at(**camera))


def test_a_posed_model(compare):
    path, scene = DOCUMENTS / "arm.gltf", Scene()
    scene.load(path).pose(0.5, "slide")
    compare(
        path, "--time 0.5 --animation slide --azimuth 10", scene, Camera.orbit(scene, 10, size=SIZE)
    )


@pytest.mark.parametrize(
    ("options", "background"), [("", "environment"), ("--background backdrop", "backdrop")]
)
def test_an_environment(compare, model, tmp_path, options, background):
    shutil.copy(CASES / "environments/plain.hdr", tmp_path)
    panorama = Environment(tmp_path / "plain.hdr")
    settings = {"environment": panorama, "background": background}
    compare(model, f"--env plain.hdr {options}", Scene(model), **settings)


@pytest.mark.parametrize("exposure", [None, "auto", -7.5])
def test_one_exposure_for_all_views(compare, exposure):
    path = CASES / "blender-lights/sun-683.glb"
    scene = Scene(path)
    cameras = pyrolith.orbit(scene, 3, size=SIZE)
    if exposure is None:
        views = compare(path, "--views 3", scene, cameras)
    else:
        views = compare(path, f"--views 3 --exposure {exposure}", scene, cameras, exposure=exposure)
    assert views.exposure < -5


@pytest.mark.parametrize(
    ("options", "settings"),
    [
        (
            "--tonemap agx --ao off --bloom on --dither off --shadow-distance 9 --background #204060",
            {
                "tonemap": "agx",
                "ao": False,
                "bloom": True,
                "dither": False,
                "shadow_distance": 9,
                "background": (0x20, 0x40, 0x60),
            },
        ),
        ("--ground", {"ground": 0}),
        ("--debug-view base-color", {"debug_view": "base_color"}),
        (
            "--integrator path --bounces 2 --noise-seed 7 --aperture 0.2 --focus-distance 5",
            {
                "integrator": "path",
                "bounces": 2,
                "noise_seed": 7,
                "aperture": 0.2,
                "focus_distance": 5,
            },
        ),
    ],
    ids=["picture", "ground", "debug view", "paths"],
)
def test_settings(compare, model, options, settings):
    compare(model, options, Scene(model), **settings)
