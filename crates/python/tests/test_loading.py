"""What loading reads, shares and keeps exact."""

import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import pyrolith
from pyrolith import Camera, Mesh, Scene

FAR = 5_400_000.2
TRIANGLE = "mtllib m.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nusemtl m\nf 1/1 2/1 3/1\n"


def write_textured(folder, texture, side=2):
    folder.mkdir(exist_ok=True)
    (folder / "m.obj").write_text(TRIANGLE)
    (folder / "m.mtl").write_text(f"newmtl m\nmap_Kd {texture}\n")
    Image.new("RGB", (side, side), (0, 255, 0)).save(folder / texture)
    return folder / "m.obj"


def test_a_model_reads_outside_its_surroundings_only_when_allowed(renderer, tmp_path):
    path = write_textured(tmp_path / "download", "../photo.png")

    def is_green(scene):
        colors = renderer.render(scene, size=(8, 8), outputs=["base_color"])["base_color"]
        return (colors == (0, 1, 0)).all(axis=-1).any()

    with pytest.warns(pyrolith.PyrolithWarning, match="asset-root"):
        assert not is_green(Scene(path))
    assert is_green(Scene(path, asset_root=tmp_path))


def test_a_file_that_is_loaded_again_takes_no_more_gpu_memory(tmp_path):
    path, used = write_textured(tmp_path, "large.png", 4096), []
    for copies in [1, 4]:
        scene, renderer = Scene(), pyrolith.Renderer(validate=True)
        for _ in range(copies):
            scene.load(path)
        renderer.render(scene, size=(8, 8), samples=1, shadows=False)
        used.append(renderer.gpu_memory)
    assert used[1] < used[0] + 4096**2


def test_scenes_stay_on_the_gpu_within_the_budget(renderer, tmp_path):
    scenes = [Scene(write_textured(tmp_path / str(number), "a.png", 256)) for number in range(4)]
    options = {"size": (8, 8), "samples": 1, "shadows": False, "environment": None}
    resident = {}
    for budget in [None, 0]:
        own = pyrolith.Renderer(validate=True, memory_budget=budget)
        for scene in scenes * 2:
            expected = renderer.render(scene, **options).color
            assert (own.render(scene, **options).color == expected).all()
        resident[budget] = own.resident_memory
    assert 4 * 256**2 < resident[0] < resident[None] / 3
    with pytest.raises(ValueError, match="memory_budget"):
        pyrolith.Renderer(memory_budget=-1)


def test_an_id_stays_when_another_entity_is_removed(renderer):
    scene = Scene()
    first, second = (scene.add(Mesh.sphere(), position=(x, 0, 0)) for x in [0, 3])
    first.remove()
    assert scene.labels() == {2: second}
    assert np.unique(renderer.render(scene, size=(8, 8), outputs=["id"]).id).tolist() == [0, 2]


def test_a_scene_that_lacks_its_model_opens_and_saves_but_is_not_rendered(renderer, tmp_path):
    entity = {"id": "1", "model": {"path": "gone.glb"}}
    (tmp_path / "a.json").write_text(json.dumps({"version": 1, "entities": [entity]}))
    with pytest.warns(pyrolith.PyrolithWarning, match=r"gone\.glb"):
        scene = Scene(tmp_path / "a.json")
    with pytest.raises(pyrolith.FileError, match=r"gone\.glb"):
        renderer.render(scene, size=(8, 8))
    scene.save(tmp_path / "b.json")
    assert "gone.glb" in (tmp_path / "b.json").read_text()


def test_depth_is_exact_in_survey_coordinates(renderer, tmp_path):
    corners = np.array([[0, 0, FAR], [1, 0, FAR], [0, 1, FAR]])
    path = tmp_path / "far.obj"
    path.write_text("".join(f"v {x} {y} {z}\n" for x, y, z in corners) + "f 1 2 3\n")
    loaded, built = Scene(), Scene()
    loaded.load(path)
    built.add(Mesh(corners, [[0, 1, 2]]))
    built.save(tmp_path / "a.json")
    camera = Camera.looking_at((0.2, 0.2, 5_400_002), (0.2, 0.2, FAR), fov=5)
    for scene in [Scene(path), loaded, built, Scene(tmp_path / "a.json")]:
        assert renderer.render(scene, camera, (4, 4), ["depth"]).depth == pytest.approx(
            1.8, abs=1e-4
        )
        assert scene.bounds[0] + scene.origin == pytest.approx(corners[0], abs=1e-4)


def test_far_things_are_exact_in_whatever_order_and_way_they_are_placed(renderer, model):
    square = Mesh([[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]], [[0, 1, 2], [0, 2, 3]])
    added, moved = Scene(), Scene()
    added.add(square, position=(0, 0, FAR))
    first = moved.add(square)
    first.position = (0, 0, FAR)
    first.duplicate()
    first.remove()
    moved.load(model).position = (9, 0, FAR)
    camera = Camera.looking_at((0, 0, 5_400_002), (0, 0, FAR), fov=5)
    for scene in [added, moved]:
        depth = renderer.render(scene, camera, (4, 4), ["depth"]).depth
        assert depth == pytest.approx(1.8, abs=1e-4) and scene.origin == (0, 0, 0)

    tiles = Scene()
    for x in [33_000, 32_700, 0]:
        tile = tiles.add(Mesh([[x, 0, 0], [x + 1, 0, 0], [x, 1, 0]], [[0, 1, 2]]))
        assert tile.bounds[0] == pytest.approx([x, 0, 0], abs=0.01)


def test_a_far_model_scales_about_the_zero_of_its_file(tmp_path):
    (tmp_path / "far.obj").write_text(f"v 0 0 {FAR}\nv 1 0 {FAR}\nv 0 1 {FAR}\nf 1 2 3\n")
    scene = Scene()
    house = scene.load(tmp_path / "far.obj")
    child = scene.add(Mesh.cuboid(), position=(5, 0, FAR))
    child.parent = house
    assert child.bounds.mean(axis=0) == pytest.approx([5, 0, FAR], abs=1e-4)
    house.scale = 0.5
    assert house.position.tolist() == [0, 0, 0]
    assert child.world_matrix[:3, 3] == pytest.approx([2.5, 0, FAR / 2], abs=1e-4)
    assert house.bounds[1] == pytest.approx([2.75, 0.5, FAR / 2 + 0.25], abs=1e-4)


def test_a_node_that_was_changed_by_hand_still_tells_where_its_animation_takes_it():
    arm = Scene().load(Path(__file__).parents[2] / "scene/tests/documents/version-1/arm.gltf")
    lower = arm.find("lower")
    lower.scale = 2
    arm.pose(0.5, "slide")
    assert lower.position.tolist() == [2, 0, 0]


SIZES = """#usda 1.0
(
    metersPerUnit = 1
)
def Cube "box" (
    prepend variantSets = "size"
) {
    double3 xformOp:translate = (5, 0, 0)
    uniform token[] xformOpOrder = ["xformOp:translate"]
    variantSet "size" = {
        "large" {
            double size = 6
        }
    }
}
"""


def test_copies_of_a_usd_file_keep_their_own_variants_through_a_scene_file(tmp_path):
    path = tmp_path / "box.usda"
    path.write_text(SIZES)
    scene = Scene()
    plain, large = scene.load(path), scene.load(path, variant="large")
    large.position = (0, 10, 0)
    assert plain.bounds.tolist() == [[4, -1, -1], [6, 1, 1]]
    assert large.bounds.tolist() == [[2, 7, -3], [8, 13, 3]]
    assert Scene(path, variant="size=large").bounds.tolist() == [[2, -3, -3], [8, 3, 3]]
    scene.save(tmp_path / "both.json")
    assert Scene(tmp_path / "both.json").bounds.tolist() == [[2, -1, -3], [8, 13, 3]]
    with pytest.raises(ValueError, match="size=large"):
        scene.load(path, variant="huge")

    positions, triangles = large.geometry(space="local")
    assert positions.min(axis=0).tolist() == [2, -3, -3]
    assert np.linalg.det(positions[triangles]).sum() / 6 == pytest.approx(6**3)
