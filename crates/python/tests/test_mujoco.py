"""Scenes that are built from MuJoCo's models, beside pictures from MuJoCo's own renderer."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import pyrolith

mujoco = pytest.importorskip("mujoco")

import mujoco_reference

from pyrolith.mujoco import Worlds, environment

ROOT = Path(__file__).parents[3]
ASSETS = Path(os.environ.get("PYROLITH_TEST_ASSETS", ROOT.parent / "shared/assets"))
SIZE = (160, 120)
UNLIT = '<visual><headlight ambient="1 1 1" diffuse="0 0 0" specular="0 0 0"/></visual>'
TETRAHEDRON = 'vertex="-.4 -.3 -.2  .4 -.3 -.2  0 .4 -.2  0 0 .4" face="0 2 1  0 1 3  1 2 3  2 0 3"'
SHAPE_ASSETS = f"""
    <mesh name="bare" {TETRAHEDRON}/>
    <mesh name="mapped" {TETRAHEDRON} texcoord="0 0  1 0  .5 1  .4 .4"/>
    <hfield name="hills" nrow="3" ncol="4" size=".4 .3 .25 .1" elevation="0 1 2 0  3 0 1 1  0 2 0 3"/>
"""
SHAPES = {
    "sphere": 'type="sphere" size=".3"',
    "capsule": 'type="capsule" size=".2 .25"',
    "ellipsoid": 'type="ellipsoid" size=".35 .2 .3"',
    "cylinder": 'type="cylinder" size=".25 .35"',
    "box": 'type="box" size=".35 .2 .3"',
    "bare": 'type="mesh" mesh="bare"',
    "hills": 'type="hfield" hfield="hills"',
    "mapped": 'type="mesh" mesh="mapped"',
    "plane": 'type="plane" size=".4 .3 1"',
}
ABOVE = '<camera name="above" pos="0 0 3"/>'
FLOOR = '<geom name="floor" type="plane" size="2 2 1" rgba="1 1 1 1"/>'


def load(bodies, assets="", rest=""):
    return mujoco.MjModel.from_xml_string(
        f"<mujoco>{rest}<asset>{assets}</asset><worldbody>{bodies}</worldbody></mujoco>"
    )


def posed(model, qpos=None):
    data = mujoco.MjData(model)
    if qpos is not None:
        data.qpos = qpos
    mujoco.mj_forward(model, data)
    return data


def both(renderer, model, cameras, datas=None, size=SIZE, **settings):
    """Pyrolith's pictures and MuJoCo's."""
    datas = datas or [posed(model)]
    sim = Worlds(model, len(datas))
    sim.set_data(datas)
    outputs = ["color", "depth", "id", "base_color"]
    ours = sim.render(renderer, cameras, size, outputs, **{"shadows": False} | settings)
    return ours, mujoco_reference.draw(model, datas, cameras, size)


def interior(ids):
    """The pixels whose eight neighbours have the same id."""
    padded = np.pad(ids, [(0, 0), (0, 0), (1, 1), (1, 1)], "edge")
    windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 3), (2, 3))
    return (windows == ids[..., None, None]).all((-1, -2))


def assert_same_geometry(ours, theirs):
    inside = interior(theirs["id"])
    assert np.array_equal(ours["id"][inside], theirs["id"][inside])
    assert (ours["id"] == theirs["id"]).mean() > 0.999
    hits = inside & (theirs["id"] > 0)
    assert hits.any((2, 3)).all()
    np.testing.assert_allclose(ours["depth"][hits], theirs["depth"][hits], rtol=1e-3)


def srgb_levels(linear):
    return 255 * np.where(linear <= 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)


def paint(model):
    """Fills each texture with waves that repeat smoothly, and tell each place and face apart."""
    for texture in map(model.texture, range(model.ntex)):
        height, width, _ = texture.data.shape
        rows, columns = np.mgrid[:height, :width] + 0.5
        u, v = 2 * np.pi * columns / width, 2 * np.pi * rows / width
        blue = 0.5 * np.cos(u) + 0.5 * np.cos(v) if height == width else rows // width / 2.5 - 1
        texture.data[:] = 128 + 100 * np.stack([np.sin(u), np.sin(v), blue], -1)


def shapes(names, assets="", material=""):
    geoms = "".join(
        f'<geom name="{name}" {SHAPES[name]} pos="{i % 3 - 1} {i // 3 - 1} 0" '
        f'euler="20 {10 * i - 30} {25 * i}" {material}/>'
        for i, name in enumerate(names)
    )
    cameras = """
        <camera name="front" pos="0 -2.6 2.8" zaxis="0 -2.6 2.8"/>
        <camera name="below" pos="1.6 2.8 -2" zaxis="1.6 2.8 -2"/>"""
    return load(geoms + cameras, SHAPE_ASSETS + assets, UNLIT)


def test_the_humanoid_has_the_depths_and_ids_of_mujocos_renderer(renderer):
    path = ASSETS / "robot/humanoid/humanoid.xml"
    if not path.exists():
        pytest.skip(f"there is no {path}. PYROLITH_TEST_ASSETS names the folder of test assets")
    model = mujoco.MjModel.from_xml_path(str(path))
    datas = [posed(model, qpos) for qpos in [model.qpos0, *model.key_qpos[:3]]]
    mujoco.mj_step(model, datas[0], 150)
    ours, theirs = both(renderer, model, [None, "back", "side", "egocentric"], datas)
    # The fallen humanoid's own camera may see nothing but the sky.
    seen = (theirs["id"] > 0).any((2, 3))
    assert seen[:, :3].all() and seen[:, 3].any()
    assert len(np.unique(theirs["id"])) == model.ngeom + 1
    assert not ours["id"][~seen].any()
    ours, theirs = ({name: views[name][seen][None] for name in views} for views in (ours, theirs))
    assert_same_geometry(ours, theirs)


def test_each_type_of_geom_has_mujocos_shape(renderer):
    solids = shapes([name for name in SHAPES if name != "plane"])
    assert_same_geometry(*both(renderer, solids, ["front", "below"]))
    everything = shapes(SHAPES)
    ours, theirs = both(renderer, everything, ["front"])
    assert len(np.unique(ours["id"])) == len(SHAPES) + 1
    assert_same_geometry(ours, theirs)


def assert_same_colours(model, ours, theirs):
    inside = interior(theirs["id"]) & (ours["id"] == theirs["id"])
    errors = abs(srgb_levels(ours["base_color"]) - theirs["color"]).max(-1)
    for geom in range(model.ngeom):
        # The rest are at seams, or so oblique that the two renderers filter them differently.
        error = np.percentile(errors[inside & (theirs["id"] == geom + 1)], 75)
        assert error < 12, model.geom(geom).name


@pytest.mark.parametrize(
    ("kind", "mapping"),
    [
        ("2d", 'texrepeat="2 1"'),
        ("2d", 'texrepeat="3 4" texuniform="true"'),
        ("cube", ""),
        ("cube", 'texuniform="true"'),
    ],
)
def test_textures_lie_on_each_shape_as_in_mujoco(renderer, kind, mapping):
    assets = f"""
        <texture name="waves" type="{kind}" builtin="flat" width="64" height="64"/>
        <material name="waves" texture="waves" {mapping}/>"""
    # MuJoCo draws no cube on a mesh that has coordinates, and a plane has no volume to wrap.
    names = [name for name in SHAPES if kind == "2d" or name not in ("mapped", "plane")]
    model = shapes(names, assets, 'material="waves"')
    paint(model)
    assert_same_colours(model, *both(renderer, model, ["front", "below"], size=(320, 240)))


@pytest.mark.parametrize("size", ["0 0 1", "1.5 0 1"])
@pytest.mark.parametrize("uniform", ["true", "false"])
def test_infinite_planes_repeat_their_texture_as_in_mujoco(renderer, size, uniform):
    assets = f"""
        <texture name="waves" type="2d" builtin="flat" width="64" height="64"/>
        <material name="waves" texture="waves" texrepeat="2 .7" texuniform="{uniform}"/>"""
    camera = '<camera name="tilted" pos=".2 -2 3" euler="30 0 20"/>'
    model = load(f'<geom type="plane" size="{size}" material="waves"/>{camera}', assets, UNLIT)
    paint(model)
    ours, theirs = both(renderer, model, ["tilted"])
    assert_same_geometry(ours, theirs)
    assert_same_colours(model, ours, theirs)


def test_the_skybox_is_turned_as_in_mujoco(renderer):
    axes = ["1 0 0", "-1 0 0", "0 1 0", "0 -1 0", "0 0 1", "0 0 -1"]
    cameras = "".join(f'<camera zaxis="{axis}" fovy="60"/>' for axis in axes)
    model = load(cameras, '<texture type="skybox" builtin="flat" width="64" height="64"/>')
    paint(model)
    ours, theirs = both(renderer, model, list(range(6)), size=(32, 32))
    assert abs(ours["color"][..., :3].astype(int) - theirs["color"]).max() <= 6


@pytest.mark.parametrize("zfar", [3, 50, 2000])
def test_the_far_plane_clips_as_in_mujoco(renderer, zfar):
    rest = f'<visual><map znear=".1" zfar="{zfar}"/></visual><statistic extent="1"/>'
    camera = f'<camera pos="{zfar} 0 {zfar / 8}" euler="80 0 0" fovy="30"/>'
    ours, theirs = both(renderer, load(f'<geom type="plane" size="0 0 1"/>{camera}', "", rest), [0])
    assert 0.9 * zfar < ours["depth"].max() <= zfar
    assert_same_geometry(ours, theirs)


@pytest.mark.parametrize("source", ["array", "file", "Environment", "upright"])
def test_an_environment_has_its_top_at_plus_z(renderer, tmp_path, source):
    panorama = np.zeros((32, 64, 3), np.float32)
    panorama[:8, :, 2] = panorama[8:24, 24:40, 0] = panorama[8:24, 8:24, 1] = 1
    rgbe = np.dstack([128 * panorama, 129 * panorama.max(2)]).astype(np.uint8)
    path = tmp_path / "sky.hdr"
    path.write_bytes(b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 32 +X 64\n" + rgbe.tobytes())
    sources = {
        "array": panorama,
        "file": path,
        "Environment": pyrolith.Environment(panorama),
        "upright": environment(panorama),
    }
    sky = environment(sources[source])
    sim = Worlds(load('<camera zaxis="-1 0 0"/><camera zaxis="0 -1 0"/><camera zaxis="0 0 -1"/>'))

    def assert_upright(**settings):
        views = sim.render(
            renderer, [0, 1, 2], (3, 3), ["linear"], background="environment", **settings
        )
        np.testing.assert_allclose(views["linear"][0, :, 1, 1, :3], np.eye(3), atol=0.01)

    assert_upright(environment=sky)
    sim.worlds.set_environments([None, sky], [1])
    assert_upright()


def test_what_would_lie_on_its_side_is_refused_with_the_remedy(renderer):
    sim = Worlds(load(FLOOR))
    for sky in ("studio", "sky", pyrolith.Environment(np.ones((2, 4, 3)))):
        with pytest.raises(ValueError, match=r"environment: .*pyrolith\.mujoco\.environment"):
            sim.render(renderer, environment=sky)
        with pytest.raises(ValueError, match=r"environments: .*pyrolith\.mujoco\.environment"):
            sim.worlds.set_environments([sky], [0])
    with pytest.raises(ValueError, match="ground .*Add a plane"):
        sim.render(renderer, ground=0)
    for name in ("fog", "env_rotation"):
        with pytest.raises(ValueError, match=f"{name} would lie on its side"):
            sim.render(renderer, **{name: 1})
    sim.render(renderer, size=(8, 8), environment=None, ground=None)


def test_cameras_have_mujocos_lenses_and_follow_their_modes(renderer):
    sensor = 'sensorsize=".04 .03" focal=".03 .025" principal=".004 .002" resolution="400 300"'
    model = load(
        f"""{FLOOR}
        <camera name="sensor" pos="0 -2 2" euler="45 0 0" {sensor}/>
        <camera name="aiming" pos="1 -2 1" mode="targetbody" target="box" fovy="30"/>
        <body name="box" pos="0 0 .6"><freejoint/><geom type="box" size=".3 .2 .1"/>
            <camera name="mounted" pos="0 -1 1" euler="45 0 0" fovy="70"/>
            <camera name="tracking" pos="0 -2 1" euler="60 0 0" mode="trackcom"/>
        </body>"""
    )
    datas = [posed(model), posed(model, [0.4, -0.2, 0.8, 0.9, 0.1, 0.2, 0.4])]
    cameras = [None, "sensor", "aiming", "mounted", "tracking"]
    for size in [SIZE, (90, 120)]:
        assert_same_geometry(*both(renderer, model, cameras, datas, size))


def test_ids_are_geom_ids_whichever_geoms_are_hidden(renderer):
    model = load(
        f"""{ABOVE}
        <geom size=".2" pos="-1 0 0" group="3"/>
        <geom size=".2" pos="-.5 0 0" rgba="1 0 0 0"/>
        <geom size=".2" pos="0 0 0" material="clear"/>
        <body><geom name="one" size=".2" pos=".5 0 0" group="1"/></body>
        <body><geom size=".2" pos="1 0 0" material="clear" rgba="0 1 0 1"/></body>""",
        '<material name="clear" rgba="1 1 1 0"/>',
    )
    for options, shown in [({}, [3, 4]), ({"groups": [1, 3]}, [0, 3])]:
        sim = Worlds(model, **options)
        views = sim.render(renderer, "above", SIZE, ["id", "class"])
        assert list(sim.geoms) == shown and sim.geoms[3].name == "one"
        assert np.unique(views["id"]).tolist() == [0, *(geom + 1 for geom in shown)]
        for geom in shown:
            assert (views["class"][views["id"] == geom + 1] == model.geom_bodyid[geom] + 1).all()


def test_normals_have_mujocos_axes(renderer):
    model = load(f'{FLOOR}<geom type="box" size=".5 .5 .5"/><camera pos="2 0 .25" zaxis="1 0 0"/>')
    views = Worlds(model).render(renderer, 0, SIZE, ["normal", "id"])
    for geom, normal in enumerate([(0, 0, 1), (1, 0, 0)]):
        normals = views["normal"][views["id"] == geom + 1]
        assert len(normals) and np.allclose(normals, normal, atol=0.01)


def test_mocap_bodies_and_movable_geoms_differ_between_worlds(renderer):
    model = load(
        f"""{ABOVE}<geom name="fixed" size=".2"/>
        <body mocap="true"><body><geom size=".2" pos="0 .6 0"/></body></body>"""
    )
    datas = [posed(model), posed(model)]
    datas[1].geom_xpos[:, 0] += 1
    for movable, moved in [((), [False, True]), (["fixed"], [True, True])]:
        sim = Worlds(model, 2, movable=movable)
        sim.set_data(datas)
        first, second = sim.render(renderer, "above", SIZE, ["id"])["id"]
        assert [((first == n) != (second == n)).any() for n in (1, 2)] == moved


def test_motion_leads_to_the_next_data(renderer):
    model = load(
        f'{ABOVE}<body><joint type="slide" axis="1 0 0"/><geom type="box" size=".5 .5 1"/></body>'
    )
    views = Worlds(model).render(renderer, "above", SIZE, ["motion"], next_data=posed(model, [0.1]))
    focal = SIZE[1] / 2 / np.tan(np.radians(45 / 2))
    np.testing.assert_allclose(views["motion"][0, 60, 80], [0.1 * focal / 2, 0], atol=0.01)


MATTE_FLOOR = '<geom type="plane" size="2 2 1" material="matte"/>'
MATTE = '<material name="matte" specular="0"/>'
SLIDER = '<joint type="slide" axis="1 0 0"/><geom size=".01" rgba="0 0 0 0"/>'
NO_HEADLIGHT = '<visual><headlight active="0"/></visual><statistic center="0 0 0" extent="2"/>'


@pytest.mark.parametrize("kind", ["directional", "spot", "point"])
def test_a_light_of_strength_one_half_gives_half_of_white(renderer, kind):
    light = f'<light type="{kind}" pos="0 0 2" diffuse=".5 .5 .5"/>'
    sim = Worlds(load(ABOVE + MATTE_FLOOR + light, MATTE, NO_HEADLIGHT))
    views = sim.render(renderer, "above", (33, 33), ["linear"])
    np.testing.assert_allclose(views["linear"][0, 16, 16, :3], 0.5, atol=0.04)


@pytest.mark.parametrize(
    "lights",
    [
        f'<body pos="0 0 1">{SLIDER}<light cutoff="20"/></body>',
        f'<light pos="0 0 3" cutoff="8" mode="targetbody" target="a"/><body name="a">{SLIDER}</body>',
    ],
    ids=["on a body", "aiming at a body"],
)
def test_a_spot_lights_another_place_in_each_world(renderer, lights):
    model = load(ABOVE + MATTE_FLOOR + lights, MATTE, NO_HEADLIGHT)
    places = [-0.6, 0, 0.5]
    sim = Worlds(model, len(places))
    sim.set_data([posed(model, [x]) for x in places])
    light = sim.render(renderer, "above", (64, 64), ["linear"])["linear"][..., 0].sum(1)
    xs = (np.arange(64) - 31.5) / 32 * 3 * np.tan(np.radians(45 / 2))
    np.testing.assert_allclose(light @ xs / light.sum(1), places, atol=0.03)


def test_each_camera_of_each_world_has_its_own_headlight(renderer):
    model = load(
        """<geom size=".5" material="matte"/><camera name="fixed" pos="0 3 0" zaxis="0 1 0"/>
        <body><joint axis="0 1 0"/><geom size=".01"/><camera name="circling" pos="0 0 3"/></body>""",
        MATTE,
    )
    sim = Worlds(model, 3)
    sim.set_data([posed(model, [angle]) for angle in (0, 1.5, 3)])
    views = sim.render(renderer, ["circling", "fixed"], (33, 33), ["linear"])
    # The default headlight has 0.4 of diffuse light and 0.1 of ambient light.
    np.testing.assert_allclose(views["linear"][:, :, 16, 16, :3], 0.5, atol=0.04)


def test_a_model_with_no_light_has_mujocos_ambient_light(renderer):
    sim = Worlds(load(ABOVE + MATTE_FLOOR, MATTE, NO_HEADLIGHT))
    views = sim.render(renderer, "above", (3, 3), ["linear"])
    np.testing.assert_allclose(views["linear"][0, 1, 1, :3], 0.3, atol=0.02)


def test_layers_fill_the_slots_of_a_material(renderer):
    roles = ["rgb", "roughness", "metallic", "opacity", "emissive"]
    textures = "".join(
        f'<texture name="{role}" type="2d" builtin="flat" width="{4 + i}" height="4"/>'
        for i, role in enumerate(roles)
    )
    layers = "".join(f'<layer role="{role}" texture="{role}"/>' for role in roles)
    material = f'<material name="matte">{layers}</material>'
    model = load(ABOVE + MATTE_FLOOR, textures + material, NO_HEADLIGHT)
    for role, value in zip(roles, [(255, 0, 0), 51, 0, 128, (0, 255, 0)]):
        model.texture(role).data[:] = value
    views = Worlds(model).render(
        renderer, "above", (3, 3), ["base_color", "linear"], environment=None
    )
    np.testing.assert_allclose(views["base_color"][0, 1, 1], [1, 0, 0], atol=0.01)
    np.testing.assert_allclose(views["linear"][0, 1, 1, :3], [0, 0.5, 0], atol=0.01)


def test_what_is_left_out_is_named_in_a_warning():
    model = load(
        """<site name="a"/><site name="b" pos="1 0 0"/><site group="4"/>
        <flexcomp name="rope" type="grid" count="3 1 1" spacing=".1 .1 .1" dim="1">
            <edge equality="true"/>
        </flexcomp>""",
        rest='<tendon><spatial><site site="a"/><site site="b"/></spatial></tendon>',
    )
    with pytest.warns(pyrolith.PyrolithWarning, match=r"flexes \(1\), tendons \(1\), sites \(2\)$"):
        Worlds(model)


def test_a_wrong_argument_is_named(renderer):
    model = load(f'{FLOOR}{ABOVE}<camera name="flat" projection="orthographic"/>')
    sim = Worlds(model, 2)
    for error, saying, wrong in [
        (TypeError, "model must be", lambda: Worlds("model.xml")),
        (ValueError, "groups", lambda: Worlds(model, groups=[6])),
        (ValueError, "count", lambda: Worlds(model, 0)),
        (ValueError, "movable: .*table", lambda: Worlds(model, movable=["table"])),
        (TypeError, "data must be", lambda: sim.set_data(np.zeros((2, 7)))),
        (ValueError, "data has 1 worlds, and must have 2", lambda: sim.set_data(posed(model))),
        (ValueError, "another model", lambda: sim.set_data([posed(load(FLOOR))] * 2)),
        (ValueError, "cameras: .*wrist", lambda: sim.render(renderer, "wrist")),
        (ValueError, "cameras: ", lambda: sim.render(renderer, [0, 2])),
        (ValueError, "cameras must", lambda: sim.render(renderer, [])),
        (TypeError, "cameras takes", lambda: sim.render(renderer, 0.5)),
        (ValueError, "'flat' is not a perspective", lambda: sim.render(renderer, "flat")),
        (ValueError, "panorama", lambda: environment(np.full((4, 8, 3), np.nan))),
    ]:
        with pytest.raises(error, match=saying):
            wrong()


def test_mujoco_is_optional():
    code = "import sys, pyrolith; assert 'mujoco' not in sys.modules"
    code += "; sys.modules['mujoco'] = None; import pyrolith.mujoco"
    result = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=False
    )
    assert "pip install 'pyrolith[mujoco]'" in result.stderr


def test_the_manual_runs(tmp_path, monkeypatch):
    manual = (ROOT / "docs/mujoco.md").read_text()
    (tmp_path / "robot.xml").write_text(
        f"""<mujoco><worldbody>{FLOOR}<camera name="side" pos="0 -2 2" euler="45 0 0"/>
        <body pos="0 0 1"><freejoint/><geom name="cube" type="box" size=".2 .2 .2"/></body>
        </worldbody></mujoco>"""
    )
    monkeypatch.chdir(tmp_path)
    names = {}
    for code in re.findall(r"```python\n(.*?)```", manual.partition("## On the GPU")[0], re.DOTALL):
        exec(code, names)  # noqa: S102
    assert names["on_cube"].any((1, 2)).all()
