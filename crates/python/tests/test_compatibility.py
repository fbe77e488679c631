"""A program that follows the manual. It changes only by an upgrade step of the changelog."""

import json
import warnings

import numpy as np

import pyrolith
from pyrolith import Light, Material, Mesh, Scene

SIZE = (64, 48)
FLOOR, MODEL, BALL = 1, 2, 3


def make_data_set(renderer, models, folder):
    """Pictures of each model beside a ball, with masks, depths and COCO's boxes."""
    coco = {"images": [], "annotations": [], "skipped": []}
    for path in sorted(models):
        scene = Scene()
        try:
            with warnings.catch_warnings(action="ignore", category=pyrolith.PyrolithWarning):
                model = scene.load(path, normalize=True, class_id=MODEL)
        except pyrolith.FileError as error:
            coco["skipped"].append(str(error))
            continue
        low = model.bounds[0][1]
        red = Material((0.8, 0.1, 0.1), roughness=0.3)
        scene.add(Mesh.sphere(0.2), red, position=(0.8, low + 0.2, 0), name="ball", class_id=BALL)
        cameras = pyrolith.orbit(scene, 3, elevation=35, size=SIZE)
        scene.add(Mesh.plane(3), position=(0, low, 0), class_id=FLOOR)
        scene.add_light(Light.directional(3), direction=(-1, -2, -1))
        outputs = ["color", "depth", "id", "class"]
        views = renderer.render(scene, cameras, SIZE, outputs, samples=1, ao=False, tonemap="agx")
        labels = scene.labels()
        for index, camera in enumerate(cameras):
            name = f"{path.stem}-{index}"
            views.color[index].save(folder / f"{name}.png")
            np.savez(
                folder / name,
                depth=views.depth[index],
                classes=views["class"][index],
                K=camera.intrinsics(SIZE),
                world_from_camera=camera.world_from_camera,
            )
            coco["images"].append({"id": name, "file_name": f"{name}.png"})
            coco["annotations"] += [
                {"image_id": name, "category_id": labels[number].class_id, "bbox": box}
                for number, box in pyrolith.boxes(views.id[index]).items()
            ]
    (folder / "labels.json").write_text(json.dumps(coco))


def test_a_labelled_data_set_agrees_with_its_geometry(renderer, model, tmp_path):
    (tmp_path / "junk.glb").write_text("junk")
    make_data_set(renderer, [model, tmp_path / "junk.glb"], tmp_path)

    coco = json.loads((tmp_path / "labels.json").read_text())
    assert len(coco["images"]) == 3 and "junk.glb" in coco["skipped"][0]
    assert {box["category_id"] for box in coco["annotations"]} == {FLOOR, MODEL, BALL}
    for box in coco["annotations"]:
        view = np.load(tmp_path / f"{box['image_id']}.npz")
        rows, columns = np.nonzero(view["classes"] == box["category_id"])
        assert box["bbox"] == [columns.min(), rows.min(), np.ptp(columns) + 1, np.ptp(rows) + 1]
        if box["category_id"] == BALL:
            rays = np.linalg.inv(view["K"]) @ [columns, rows, np.ones_like(rows)]
            points = view["world_from_camera"][:3, :3] @ (rays * view["depth"][rows, columns])
            centre = [0.8, 0.2 - 1 / 3, 0] - view["world_from_camera"][:3, 3]
            assert np.allclose(np.linalg.norm(points.T - centre, axis=1), 0.2, atol=0.005)
