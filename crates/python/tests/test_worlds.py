"""Many worlds on the host path. The reference is each world's scene, edited by hand and drawn alone."""

import pickle
import re
import sys
from pathlib import Path
from typing import get_args

import numpy as np
import pytest
from tabletop import CHECKS, SIZE, Tabletop, body_poses, camera, camera_poses

import pyrolith
from pyrolith import Environment, Light, Material, Mesh, Scene, Texture, Worlds

COUNT = 3
OUTPUTS = ["color", "depth", "id"]
LOOK = {"samples": 1, "ao": False, "exposure": 0, "shadows": False}
POSES, CAMERAS = body_poses(COUNT), camera_poses(COUNT)


def floats(*shape, low=0.1, high=0.9):
    return np.random.default_rng(2).uniform(low, high, (COUNT, *shape)).astype(np.float32)


@pytest.fixture
def table():
    return Tabletop()


@pytest.fixture
def worlds(table):
    worlds = Worlds(table.scene, COUNT, table.bodies)
    worlds.set_poses(POSES)
    return worlds


def assert_agrees(views, index, alone):
    for name, expected in alone.items():
        found = views[name][index]
        assert (found.shape, found.dtype) == (expected.shape, expected.dtype)
        if name == "color":
            agrees = np.abs(found.astype(int) - expected) <= 2
        elif name in ("id", "class"):
            agrees = found == expected
        else:
            agrees = np.isclose(found, expected, rtol=1e-3, atol=0 if name == "depth" else 0.01)
        share = agrees.reshape(SIZE[0] * SIZE[1], -1).all(axis=1).mean()
        assert share >= (0.99 if name in ("color", "linear") else 0.995), f"{name} of {index}"


def assert_each_world_agrees(renderer, worlds, edit=None, outputs=OUTPUTS, **settings):
    """`edit(table, world)` makes a scene of its own like a world, and may return more settings."""
    look = LOOK | settings
    views = renderer.render_worlds(worlds, CAMERAS, SIZE, outputs, **look)
    for world in range(COUNT):
        table = Tabletop()
        table.pose(POSES[world])
        own = look | (edit and edit(table, world) or {})
        alone = renderer.render(table.scene, camera(CAMERAS[world]), SIZE, outputs, **own)
        assert len(np.unique(alone.id)) >= 3
        assert_agrees(views, world, alone)


def assert_same(views, others):
    assert views.keys() == others.keys()
    for name in views:
        assert np.array_equal(views[name], others[name]), name


@pytest.mark.parametrize("settings", [{}, {"shadows": True}, {"samples": 4, "ao": True}], ids=str)
def test_each_world_equals_its_scene_drawn_alone(renderer, worlds, settings):
    outputs = [name for name in get_args(pyrolith.Output) if name != "motion"]
    assert_each_world_agrees(renderer, worlds, outputs=outputs, **settings)


def test_the_defaults_are_one_sample_and_no_ambient_occlusion(renderer, table, worlds):
    views = renderer.render_worlds(worlds, CAMERAS, SIZE)
    assert isinstance(views, pyrolith.Views) and views.color.shape == (COUNT, 48, 64, 4)
    assert_same(views, renderer.render_worlds(worlds, CAMERAS, SIZE, samples=1, ao=False))
    assert (worlds.scene, len(worlds), list(worlds.bodies)) == (table.scene, COUNT, table.bodies)


def test_bodies_stand_as_in_the_scene_until_they_are_posed(renderer, table):
    table.pose(POSES[0])
    alone = renderer.render(table.scene, camera(CAMERAS[1]), SIZE, OUTPUTS, **LOOK)
    for bodies in (table.bodies, []):
        worlds = Worlds(table.scene, COUNT, bodies)
        assert_agrees(renderer.render_worlds(worlds, CAMERAS, SIZE, OUTPUTS, **LOOK), 1, alone)


def test_an_edit_to_the_scene_shows_in_all_worlds(renderer, table, worlds):
    def edit(table, _):
        table.scene.add(Mesh.sphere(0.3), position=(0, 0.3, 1.5))
        table.knob.position = (0.5, 0, 0)

    renderer.render_worlds(worlds, CAMERAS, SIZE, **LOOK)
    edit(table, None)
    assert_each_world_agrees(renderer, worlds, edit)


def test_quaternions_may_start_with_w(renderer, worlds):
    expected = renderer.render_worlds(worlds, CAMERAS, SIZE, OUTPUTS, **LOOK)
    order = [0, 1, 2, 6, 3, 4, 5]
    worlds.set_poses(POSES[..., order], order="wxyz")
    views = renderer.render_worlds(worlds, CAMERAS[:, order], SIZE, OUTPUTS, order="wxyz", **LOOK)
    assert_same(views, expected)


def test_several_cameras_of_which_one_is_mounted(renderer, table, worlds):
    cameras = camera_poses(COUNT, 3)
    cameras[:, 1] = (0, 0, 2, 0, 0, 0, 1)
    mounts = [None, table.box, None]
    views = renderer.render_worlds(worlds, cameras, SIZE, OUTPUTS, fov=60, mounts=mounts, **LOOK)
    assert views.depth.shape == (COUNT, 3, 48, 64)
    for world, number in np.ndindex(COUNT, 3):
        table.pose(POSES[world])
        own = camera(cameras[world, number], 60, mount=POSES[world, 0] if number == 1 else None)
        alone = renderer.render(table.scene, own, SIZE, OUTPUTS, **LOOK)
        assert_agrees(views, (world, number), alone)


def test_the_far_plane_clips_what_lies_beyond_it(renderer, table):
    worlds = Worlds(table.scene, COUNT)
    table.pane.visible = False
    whole = renderer.render_worlds(worlds, CAMERAS, SIZE, OUTPUTS, **LOOK)
    clipped = renderer.render_worlds(worlds, CAMERAS, SIZE, OUTPUTS, far=4.5, **LOOK)
    is_near = whole.depth <= 4.5
    assert whole.id[is_near].any() and whole.id[~is_near].any()
    assert np.array_equal(clipped.id, whole.id * is_near)
    np.testing.assert_allclose(clipped.depth, whole.depth * is_near, rtol=1e-4)


def test_each_camera_carries_the_headlight_which_casts_no_shadows(renderer, table, worlds):
    cameras, look = camera_poses(COUNT, 2), LOOK | {"shadows": True}
    views = renderer.render_worlds(worlds, cameras, SIZE, OUTPUTS, headlight=table.sun, **look)
    for index in np.ndindex(COUNT, 2):
        table.pose(POSES[index[0]])
        table.sun.rotation = cameras[index][3:]
        alone = renderer.render(table.scene, camera(cameras[index]), SIZE, OUTPUTS, **LOOK)
        assert_agrees(views, index, alone)
    with pytest.raises(ValueError, match="headlight.* has a light"):
        renderer.render_worlds(worlds, cameras, SIZE, headlight=table.box)


def test_intrinsics_and_the_near_plane(renderer, table, worlds):
    lenses = floats(4, low=20, high=45)
    views = renderer.render_worlds(
        worlds, CAMERAS, SIZE, OUTPUTS, intrinsics=lenses, near=3, **LOOK
    )
    for world in range(COUNT):
        table.pose(POSES[world])
        own = camera(CAMERAS[world], intrinsics=lenses[world], near=3)
        assert_agrees(views, world, renderer.render(table.scene, own, SIZE, OUTPUTS, **LOOK))


def test_visibility(renderer, worlds):
    visible = ~np.eye(COUNT, dtype=bool)
    worlds.set_visibility(visible)

    def edit(table, world):
        table.bodies[world].visible = False

    assert_each_world_agrees(renderer, worlds, edit, shadows=True)


@pytest.mark.parametrize("shape", [(3,), (3, 3)])
def test_scales(renderer, worlds, shape):
    scales = floats(*shape, low=0.5, high=1.5)
    worlds.set_scales(scales)

    def edit(table, world):
        for body, scale in zip(table.bodies, scales[world]):
            body.scale = scale.tolist()

    assert_each_world_agrees(renderer, worlds, edit, outputs=[*OUTPUTS, "normal"])


def test_base_colors_and_roughness(renderer, table, worlds):
    colors, roughness = floats(2, 3), floats(1)
    worlds.set_base_colors(colors, [table.ball, table.floor])
    worlds.set_roughness(roughness, [table.ball])

    def edit(table, world):
        table.ball.set_material(Material(colors[world, 0], roughness=roughness[world, 0]))
        table.floor.set_material(
            Material(colors[world, 1], textures={"base_color": Texture(CHECKS)})
        )

    assert_each_world_agrees(renderer, worlds, edit)


def test_textures(renderer, table, worlds):
    textures = [Texture(np.dstack([CHECKS, 255 - CHECKS, CHECKS])), Texture(CHECKS[:, :8].copy())]
    indices = [[1, -1], [-1, 0], [0, 1]]
    worlds.set_textures(textures, indices, [table.floor, table.ball])

    def edit(table, world):
        floor, ball = ({"base_color": textures[i]} if i >= 0 else None for i in indices[world])
        if floor:
            table.floor.set_material(Material(textures=floor))
        table.ball.set_material(Material((0.1, 0.2, 0.8), roughness=0.3, textures=ball))

    assert_each_world_agrees(renderer, worlds, edit)


@pytest.mark.parametrize("brings_material", [False, True])
def test_meshes(renderer, table, worlds, brings_material):
    meshes, indices = [Mesh.cuboid((0.3, 1, 0.3)), Mesh.sphere(0.6)], np.int32([[1], [-1], [0]])
    gold, blue = Material((1, 0.7, 0.2), metallic=1), Material((0.1, 0.2, 0.8), roughness=0.3)
    library = Scene()
    donors = [library.add(mesh, gold) for mesh in meshes]
    worlds.set_meshes(donors if brings_material else meshes, indices, [table.ball])
    views = renderer.render_worlds(worlds, CAMERAS, SIZE, OUTPUTS, **LOOK)
    for world, (index,) in enumerate(indices):
        own = Tabletop()
        if index >= 0:
            own.ball.visible = False
            own.bodies[1] = own.scene.add(meshes[index], gold if brings_material else blue)
        own.pose(POSES[world])
        alone = renderer.render(own.scene, camera(CAMERAS[world]), SIZE, OUTPUTS, **LOOK)
        # The stand-in has an id of its own, where a world keeps the entity's.
        ids = {entity: id for id, entity in own.scene.labels().items()}
        ball = next(id for id, entity in table.scene.labels().items() if entity == table.ball)
        alone.id[alone.id == ids[own.bodies[1]]] = ball
        assert_agrees(views, world, alone)


def test_environments(renderer, worlds):
    sky = np.ones((8, 16, 3), np.float32) * np.linspace(1, 0.1, 8)[:, None, None]
    choices = [Environment(sky * [1, 0.4, 0.2]), "studio", Environment(sky * [0.2, 0.4, 1])]
    indices = np.int64([2, 0, 1])
    worlds.set_environments(choices, indices)
    assert_each_world_agrees(
        renderer,
        worlds,
        lambda _, world: {"environment": choices[indices[world]]},
        background="environment",
    )


@pytest.mark.parametrize("is_listed", [False, True])
def test_lights(renderer, table, worlds, is_listed):
    directions, colors = floats(3, low=-1, high=1), floats(3)
    directions[:, 1] = -1
    if is_listed:
        worlds.set_light_directions(directions[:, None], [table.sun])
        worlds.set_light_colors(colors[:, None], [table.sun])
    else:
        worlds.set_light_directions(directions)
        worlds.set_light_colors(colors)

    def edit(table, world):
        table.sun.look_at(directions[world])
        table.sun.set_light(Light.directional(2, colors[world]))

    assert_each_world_agrees(renderer, worlds, edit, shadows=True)


def test_motion_and_that_next_poses_last_for_one_call(renderer, table, worlds):
    poses, cameras = body_poses(COUNT, seed=5), camera_poses(COUNT, seed=6)
    for next_poses, next_cameras in [(poses, cameras), (poses, None), (None, cameras)]:
        views = renderer.render_worlds(
            worlds, CAMERAS, SIZE, ["motion"], next_poses=next_poses, next_cameras=next_cameras
        )
        for world in range(COUNT):
            own = Tabletop()
            own.pose((POSES if next_poses is None else poses)[world])
            then = camera((CAMERAS if next_cameras is None else cameras)[world])
            later = own.scene.snapshot()
            own.pose(POSES[world])
            now = camera(CAMERAS[world])
            alone = renderer.render(
                own.scene, now, SIZE, ["motion"], next_cameras=then, next_pose=later
            )
            assert np.abs(alone["motion"]).max() > 0.5
            assert_agrees(views, world, alone)


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_pose_that_is_not_finite_harms_no_other_world(renderer, worlds, bad):
    look = LOOK | {"shadows": True}
    worlds.set_visibility([[False, True, True], [True] * 3, [True] * 3])
    expected = renderer.render_worlds(worlds, CAMERAS, SIZE, OUTPUTS, **look)
    worlds.set_visibility(np.ones((COUNT, 3), bool))
    for component in (1, 5):
        poses, cameras = POSES.copy(), CAMERAS.copy()
        poses[0, 0, component] = cameras[1, component] = bad
        worlds.set_poses(poses)
        views = renderer.render_worlds(worlds, cameras, SIZE, OUTPUTS, **look)
        assert not views.id[1].any() and not views.depth[1].any()
        for name in OUTPUTS:
            assert np.array_equal(views[name][[0, 2]], expected[name][[0, 2]]), name


def test_more_views_than_a_batch_holds(renderer, table, worlds):
    count, size = 400 * COUNT, (16, 12)
    few = renderer.render_worlds(worlds, CAMERAS, size, ["linear", "id"], **LOOK)
    many = Worlds(table.scene, count, table.bodies)
    many.set_poses(np.tile(POSES, (400, 1, 1)))
    views = renderer.render_worlds(many, np.tile(CAMERAS, (400, 1)), size, ["linear", "id"], **LOOK)
    assert_same(views, {name: np.concatenate([plane] * 400) for name, plane in few.items()})


def test_poses_in_a_survey_count_from_the_origin_of_the_worlds(renderer, worlds):
    far = Tabletop(offset=(5e6, 0, -4e6))
    with pytest.warns(pyrolith.PyrolithWarning, match="Worlds.origin"):
        survey = Worlds(far.scene, COUNT, far.bodies)
    assert (survey.origin, worlds.origin) == ((5e6, 0, -4e6), (0, 0, 0))
    survey.set_poses(POSES)
    assert_each_world_agrees(renderer, survey)


class Foreign:
    """An array of another library, which offers nothing but DLPack."""

    def __init__(self, array, device=(1, 0)):
        self.array, self.device = array, device

    def __dlpack_device__(self):
        return self.device

    def __dlpack__(self, **keywords):
        return self.array.__dlpack__(**keywords)


class Unversioned(Foreign):
    def __dlpack__(self, stream=None):
        return self.array.__dlpack__()


LAYOUTS = {
    "contiguous": np.array,
    "transposed": np.asfortranarray,
    "sliced": lambda array: np.repeat(array, 2, axis=0)[1::2],
    "padded": lambda array: np.concatenate([array, array], axis=-1)[..., array.shape[-1] :],
    "reversed": lambda array: np.flip(np.flip(array).copy()),
}


@pytest.mark.parametrize("wrap", [np.asarray, Foreign, Unversioned, np.ndarray.tolist])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_array_in_any_layout(renderer, worlds, wrap, layout):
    def render(convert):
        worlds.set_poses(convert(POSES))
        worlds.set_scales(convert(floats(3, low=0.5, high=1.5)))
        worlds.set_visibility(convert(floats(3) > 0.3))
        worlds.set_meshes([Mesh.sphere(0.2)], convert(-np.tri(COUNT, dtype=np.int64)))
        return renderer.render_worlds(worlds, convert(CAMERAS), SIZE, ["depth"])

    assert_same(render(lambda array: wrap(LAYOUTS[layout](array))), render(np.asarray))


def test_an_expanded_array_that_is_read_only(renderer, worlds):
    expanded = np.broadcast_to(CAMERAS[0], (COUNT, 7))
    expected = renderer.render_worlds(worlds, expanded.copy(), SIZE, ["depth"])
    for cameras in (expanded, Foreign(expanded)):
        assert_same(renderer.render_worlds(worlds, cameras, SIZE, ["depth"]), expected)


@pytest.mark.parametrize("wrap", [np.asarray, Foreign, Unversioned])
def test_an_array_is_copied_and_let_go_when_it_is_set(renderer, worlds, wrap):
    expected = renderer.render_worlds(worlds, CAMERAS, SIZE, ["depth"])
    poses = POSES.copy()
    references = sys.getrefcount(poses)
    worlds.set_poses(wrap(poses))
    assert sys.getrefcount(poses) == references
    poses[:] = 0
    assert_same(renderer.render_worlds(worlds, CAMERAS, SIZE, ["depth"]), expected)


def stranger():
    return Scene().add(Mesh.sphere())


ONES = np.ones((COUNT, 1), np.int32)
WRONG_EDITS = [
    (ValueError, r"poses .*\(3, 3, 7\).*\(3, 2, 7\)", lambda w: w.set_poses(POSES[:, :2])),
    (TypeError, "poses .*float64.*Convert", lambda w: w.set_poses(POSES.astype(np.float64))),
    (TypeError, "poses .*float16", lambda w: w.set_poses(Foreign(POSES.astype(np.float16)))),
    (TypeError, "poses .*>f4", lambda w: w.set_poses(POSES.astype(">f4"))),
    (TypeError, "poses", lambda w: w.set_poses(None)),
    (TypeError, "poses", lambda w: w.set_poses([[1], [2, 3]])),
    (ValueError, "poses is on a device.*Move", lambda w: w.set_poses(Foreign(POSES, (10, 0)))),
    (ValueError, "order", lambda w: w.set_poses(POSES, "zyxw")),
    (TypeError, "visible .*bool", lambda w: w.set_visibility(floats(3))),
    (ValueError, "scales", lambda w: w.set_scales(floats(3, 2))),
    (ValueError, "colors", lambda w: w.set_base_colors(floats(3, 4))),
    (ValueError, "entities .*another scene", lambda w: w.set_roughness(floats(1), [stranger()])),
    (TypeError, "entities", lambda w: w.set_roughness(floats(1), ["ball"])),
    (TypeError, "textures", lambda w: w.set_textures([CHECKS], ONES, w.bodies[:1])),
    (TypeError, "indices", lambda w: w.set_textures([Texture(CHECKS)], floats(3))),
    (ValueError, "indices", lambda w: w.set_textures([Texture(CHECKS)], ONES, w.bodies[:1])),
    (TypeError, "meshes", lambda w: w.set_meshes([Mesh.sphere(), stranger()], ONES, w.bodies[:1])),
    (ValueError, "indices", lambda w: w.set_environments(["studio"], ONES)),
    (ValueError, "environment", lambda w: w.set_environments(["sky.hdr"], [0] * COUNT)),
    (ValueError, "directions", lambda w: w.set_light_directions(floats(2, 3))),
    (ValueError, "lights", lambda w: w.set_light_colors(floats(1, 3), w.bodies[:1])),
    (ValueError, "count", lambda w: Worlds(w.scene, 0, w.bodies)),
    (TypeError, "count", lambda w: Worlds(w.scene, 1.5, w.bodies)),
    (TypeError, "bodies .*None", lambda w: Worlds(w.scene, 1, [w.scene.find("absent")])),
    (ValueError, "bodies .*another scene", lambda w: Worlds(w.scene, 1, [stranger()])),
    (ValueError, "bodies", lambda w: Worlds(w.scene, 1, w.bodies * 2)),
]


@pytest.mark.parametrize(("error", "message", "edit"), WRONG_EDITS)
def test_a_wrong_edit_names_its_argument(renderer, worlds, error, message, edit):
    with pytest.raises(error, match=message):
        edit(worlds)
        # What depends on the scene is checked only here, since the scene may change until then.
        renderer.render_worlds(worlds, CAMERAS, SIZE)


@pytest.mark.parametrize(
    ("error", "name", "value"),
    [
        (TypeError, "worlds", Scene()),
        (ValueError, "cameras", CAMERAS[:2]),
        (ValueError, "cameras", camera_poses(COUNT, 0)),
        (TypeError, "cameras", CAMERAS.astype(np.float64)),
        (ValueError, "intrinsics", floats(2, 4)),
        (ValueError, "next_cameras", camera_poses(COUNT, 2)),
        (ValueError, "next_poses", CAMERAS),
        (ValueError, "mounts", [None, None]),
        (ValueError, "mounts", [stranger()]),
        (ValueError, "fov", 180),
        (ValueError, "near", np.nan),
        (ValueError, "far", np.nan),
        (ValueError, "far", 0),
        (ValueError, "headlight", stranger()),
        (TypeError, "headlight", Light.directional(1)),
        (ValueError, "order", "wzyx"),
        (ValueError, "device", "gpu"),
        (ValueError, "device", "cuda:x"),
        (TypeError, "sample_count", 2),
    ],
)
def test_a_wrong_call_names_its_argument(renderer, worlds, error, name, value):
    with pytest.raises(error, match=name):
        renderer.render_worlds(**{"worlds": worlds, "cameras": CAMERAS, "size": SIZE, name: value})


def test_motion_needs_a_second_pose(renderer, worlds):
    with pytest.raises(ValueError, match="next_cameras or next_poses"):
        renderer.render_worlds(worlds, CAMERAS, SIZE, ["motion"])


def test_an_adapter_without_cuda_says_what_to_do(worlds):
    with pytest.raises(pyrolith.GpuError, match='device="cpu"'):
        pyrolith.Renderer("software").render_worlds(worlds, CAMERAS, SIZE, device="cuda")
    with pytest.raises(pyrolith.GpuError, match="CUDA"):
        pyrolith.Renderer("cuda:999")


def test_too_many_worlds_is_an_error_that_says_how_many_fit(renderer, table, worlds):
    count = 1_000_000
    cameras = np.broadcast_to(CAMERAS[0], (count, 7))
    with pytest.raises(MemoryError) as caught:
        renderer.render_worlds(Worlds(table.scene, count, table.bodies), cameras, (1024, 1024))
    error = pickle.loads(pickle.dumps(caught.value))
    assert isinstance(error, pyrolith.Error) and isinstance(error, pyrolith.TooManyWorldsError)
    assert 0 < error.fitting < count and str(error.fitting) in str(error).replace(",", "")
    assert renderer.render_worlds(worlds, CAMERAS, SIZE, ["id"]).id.any()


def test_the_manual_runs():
    manual = (Path(__file__).parents[3] / "docs/worlds.md").read_text()
    names = {}
    for code in re.findall(r"```python\n(.*?)```", manual.partition("## On the GPU")[0], re.DOTALL):
        exec(code, names)  # noqa: S102
    assert len(np.unique(names["views"]["color"], axis=0)) == names["count"]
