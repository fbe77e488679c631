"""The files of the command line, read by NumPy and projected by OpenCV."""

import json
from itertools import product

import cv2
import numpy as np
import pytest

import pyrolith

POINTS = np.array([[0.3, 0.2, 0.1], [-0.5, 0.4, -0.3], [0.1, -0.6, 0.5], [-0.2, -0.1, -0.7]])
CORNERS = np.vstack([np.eye(3), -np.eye(3)]) * 0.05


def write_markers(path, offset):
    faces = [(0, 1, 2), (1, 3, 2), (3, 4, 2), (4, 0, 2), (1, 0, 5), (3, 1, 5), (4, 3, 5), (0, 4, 5)]
    lines = []
    for number, point in enumerate(POINTS + offset):
        lines += [f"o marker{number}", *("v {} {} {}".format(*(point + c)) for c in CORNERS)]
        lines += ["f {} {} {}".format(*(np.array(face) - 6)) for face in faces]
    path.write_text("\n".join(lines))


@pytest.mark.parametrize(
    ("offset", "options"),
    [
        (0, "--eye 1,2,3"),
        (0, "--eye 1,2,3 --up-axis z"),
        (5e6, "--eye 5000001,5000002,5000003"),
        (7, "--eye 1,1,2 --up-axis z --normalize"),
    ],
)
def test_points_that_opencv_projects_land_on_their_pixels(tmp_path, command, offset, options):
    write_markers(tmp_path / "markers.obj", offset)
    lens = "--size 640x400 --intrinsics 700,560,290.25,220.5"
    command(f"render markers.obj -o x.png --samples 1 --aov depth,normal,id {lens} {options}")
    meta = json.loads((tmp_path / "x.meta.json").read_text())
    depth, normal, ids = (np.load(tmp_path / f"x.{name}.npy") for name in ["depth", "normal", "id"])
    assert (depth.dtype, normal.shape, ids.dtype) == (np.float32, (400, 640, 3), np.uint32)
    assert meta["K"] == [[700, 0, 290.25], [0, 560, 220.5], [0, 0, 1]]

    from_file = np.array(meta.get("world_from_file", np.eye(4)))
    points = (POINTS + offset) @ from_file[:3, :3].T + from_file[:3, 3]
    view = np.linalg.inv(meta["world_from_camera"])
    turn, shift = cv2.Rodrigues(view[:3, :3])[0], view[:3, 3].copy()
    by_name = {own["name"]: (int(id), own) for id, own in meta["ids"].items()}
    for number, point in enumerate(points):
        id, own = by_name[f"marker{number}"]
        rows, columns = np.nonzero(ids == id)
        corners = point + CORNERS * from_file[0, 0]
        projected = cv2.projectPoints(corners, turn, shift, np.array(meta["K"]), None)[0]
        outline = cv2.convexHull(projected.astype(np.float32))
        left, top, width, height = cv2.boundingRect(outline)
        for x, y in product(range(left - 2, left + width + 2), range(top - 2, top + height + 2)):
            inside = cv2.pointPolygonTest(outline, (x, y), measureDist=True)
            assert (inside > 0) == (ids[y, x] == id) or abs(inside) < 0.01
        assert own["pixels"] == len(rows)
        assert tuple(own["box"]) == cv2.boundingRect((ids == id).astype(np.uint8))

        # Each pixel, taken back to the world, lies on the face that its normal names.
        rays = np.c_[columns, rows, np.ones(len(rows))] @ np.linalg.inv(meta["K"]).T
        seen = (rays * depth[rows, columns, None] - shift) @ view[:3, :3] - point
        radius = 0.05 * from_file[0, 0] / np.sqrt(3)
        assert np.sum(seen * normal[rows, columns], axis=1) == pytest.approx(radius, rel=0.01)


def test_a_camera_list_renders_again_as_it_was_written(tmp_path, command, model):
    common = "model.obj --samples 1 --aov depth"
    command(f"render {common} -o a.png --turntable 3 --size 90x60 --intrinsics 80,70,40,33")
    command(f"render {common} -o b.png --cameras a.transforms.json")
    listed = json.loads((tmp_path / "a.transforms.json").read_text())
    assert (listed["cx"], listed["frames"][2]["file_path"]) == (40.5, "a_002.png")
    eyes = np.array([frame["transform_matrix"] for frame in listed["frames"]])[:, :3, 3]
    assert np.ptp(np.linalg.norm(eyes - [0.5, 1, 1.5], axis=1)) < 1e-4
    for number in range(3):
        a, b = (np.load(tmp_path / f"{name}_00{number}.depth.npy") for name in "ab")
        assert a.any() and np.isclose(a, b, rtol=1e-4).mean() > 0.999


def test_the_batch_command_and_the_module_agree(tmp_path, command, model, renderer):
    command("batch model.obj -o out --views 3 --size 64x48 --samples 2 --aov depth")
    scene, size = pyrolith.Scene(model), (64, 48)
    cameras = pyrolith.orbit(scene, 3, size=size)
    views = renderer.render(scene, cameras, size, ["color", "depth"], samples=2)
    for number in range(3):
        stem = tmp_path / f"out/model.obj/00{number}"
        picture = cv2.imread(f"{stem}.png", cv2.IMREAD_UNCHANGED)[..., [2, 1, 0, 3]]
        assert np.array_equal(picture, views.color[number])
        assert np.array_equal(np.load(f"{stem}.depth.npy"), views.depth[number])
