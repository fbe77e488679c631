"""URDF and MJCF files, beside what MuJoCo makes of them."""

import warnings

import numpy as np
import PIL.Image
import pytest
from scipy.spatial import ConvexHull, cKDTree

import pyrolith

mujoco = pytest.importorskip("mujoco")

# The scene has +Y up, and the files +Z.
FILE_FROM_SCENE = np.array([[1, 0, 0, 0], [0, 0, -1, 0], [0, 1, 0, 0], [0, 0, 0, 1.0]])
TETRAHEDRON = "v 0 0 0\nv 1 0 0\nv 0 2 0\nv 0 0 3\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"

JOINTS = """
<mujoco>
  <compiler angle="{angle}" eulerseq="{sequence}"/>
  <default>
    <geom size=".1 .2 .3" euler="1 2 3"/><joint armature="1"/>
    <default class="bent">
      <joint axis="1 2 3" pos=".1 0 .2" ref=".3"/>
      <geom type="box"/>
      <default class="sliding"><joint type="slide"/></default>
    </default>
  </default>
  <worldbody>
    <frame pos="0 1 0" euler=".5 .6 .7">
      <body name="free" pos="1 2 3" quat="1 2 3 4">
        <freejoint/>
        <geom name="g0" size=".2" type="ellipsoid"/>
        <body name="several" pos=".1 .2 .3" axisangle="1 1 0 2" childclass="bent">
          <body name="before its parent's joints" zaxis="0 0 -1">
            <joint name="inner" class="main"/>
            <geom name="g1" fromto="0 0 0 .1 .2 .3"/>
          </body>
          <joint name="slide" class="sliding"/>
          <joint name="hinge"/>
          <frame pos="0 .2 0" zaxis="1 1 1">
            <joint axis="0 1 0"/>
            <geom name="g2" quat="0 1 1 0"/>
          </frame>
          <joint name="ball" type="ball" ref="0"/>
        </body>
      </body>
    </frame>
    <body name="axes" xyaxes="1 1 0 0 1 1">
      <joint name="limited" range="-1 1"/>
      <geom name="g3" type="capsule" fromto="0 0 0 0 0 1"/>
      <body name="welded" euler="3 2 1"><geom name="g4" type="cylinder"/></body>
    </body>
    <replicate count="3" offset="1 0 0" euler=".1 .2 .3" sep="-">
      <replicate count="2" offset="0 0 1">
        <body name="copy" pos="0 1 0"><joint name="turn"/><geom name="g5"/></body>
      </replicate>
    </replicate>
    <body name="marker" mocap="true"><geom name="g6"/></body>
  </worldbody>
  <keyframe><key name="short" qpos="1 2 3 0 2 0 0 .5" mpos="3 2 1" mquat="0 0 1 0"/></keyframe>
</mujoco>
"""

INERTIAL = """<inertial><mass value="1"/>
<inertia ixx="1" iyy="1" izz="1" ixy="0" ixz="0" iyz="0"/></inertial>"""


def urdf(*joints):
    """A chain of links, with a joint of each type and axis."""
    text = '<robot name="r"><link name="world"/>'
    for index, (kind, axis) in enumerate(joints):
        parent = f"l{index - 1}" if index else "world"
        text += f"""
        <link name="l{index}">{INERTIAL}
          <visual><geometry><box size=".1 .2 .3"/></geometry></visual>
        </link>
        <joint name="j{index}" type="{kind}">
          <parent link="{parent}"/><child link="l{index}"/><axis xyz="{axis}"/>
          <origin xyz=".1 .2 .{index}" rpy=".3 -.{index} 2"/>
          <limit lower="-1" upper="2" effort="1" velocity="1"/>
        </joint>"""
    return text + "</robot>"


def write(folder, name, text):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text(text)
    return folder / name


def compiled(path):
    spec = mujoco.MjSpec.from_file(str(path))
    spec.compiler.fusestatic = False
    model = spec.compile()
    return model, mujoco.MjData(model)


def load(path):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        return pyrolith.Scene(path)


def joint_values(model, qpos):
    names = [model.joint(joint).name or f"joint{joint}" for joint in range(model.njnt)]
    return dict(zip(names, np.split(qpos, model.jnt_qposadr[1:]), strict=True))


def assert_pose(entity, position, rotation):
    matrix = FILE_FROM_SCENE @ entity.world_matrix
    np.testing.assert_allclose(matrix[:3, 3], position, atol=2e-5, err_msg=entity.name)
    np.testing.assert_allclose(matrix[:3, :3].ravel(), rotation, atol=2e-5, err_msg=entity.name)


def assert_agrees(scene, model, data):
    mujoco.mj_kinematics(model, data)
    for body in range(1, model.nbody):
        entity = scene.find(model.body(body).name)
        assert_pose(entity, data.xpos[body], data.xmat[body])
        children = {child.name: child for child in reversed(entity.children)}
        for geom in np.flatnonzero(model.geom_bodyid == body):
            name = model.geom(geom).name
            if name and model.geom_dataid[geom] < 0:
                assert_pose(children[name], data.geom_xpos[geom], data.geom_xmat[geom])


def check_random_poses(path, rename=lambda values: values):
    scene, (model, data) = load(path), compiled(path)
    assert_agrees(scene, model, data)
    random = np.random.default_rng(20)
    for _ in range(5):
        data.qpos = random.uniform(-2, 2, model.nq)
        mujoco.mj_normalizeQuat(model, data.qpos)
        values = rename(joint_values(model, data.qpos))
        scene.set_joints(values)
        assert_agrees(scene, model, data)
        assert scene.joints.keys() == values.keys()
        for name, value in scene.joints.items():
            np.testing.assert_allclose(value, values[name], atol=1e-5)


def check_keyframes(path):
    scene, (model, data) = load(path), compiled(path)
    root = scene.find("world").parent.parent
    assert model.nkey
    for key in range(model.nkey):
        mujoco.mj_resetDataKeyframe(model, data, key)
        root.pose(0, model.key(key).name)
        assert_agrees(scene, model, data)


def points(entity):
    return entity.geometry()[0] @ FILE_FROM_SCENE[:3, :3].T


def assert_same_points(ours, theirs):
    assert cKDTree(ours).query(theirs)[0].max() < 1e-5
    assert cKDTree(theirs).query(ours)[0].max() < 1e-5


def mesh_points(model, data, geom):
    mesh = model.geom_dataid[geom]
    vertices = model.mesh_vert[model.mesh_vertadr[mesh] :][: model.mesh_vertnum[mesh]]
    return vertices @ data.geom_xmat[geom].reshape(3, 3).T + data.geom_xpos[geom]


def volume(entity):
    """It is negative if the faces are wound inwards."""
    positions, triangles = entity.geometry()
    return np.linalg.det(positions[triangles]).sum() / 6


@pytest.mark.parametrize("name", ["humanoid/humanoid.xml", "so100/so100.urdf"])
def test_the_samples_move_as_in_mujoco(assets, name):
    check_random_poses(assets / "robot" / name)


def test_the_humanoids_keyframes_are_mujocos(assets):
    check_keyframes(assets / "robot/humanoid/humanoid.xml")


@pytest.mark.parametrize(
    ("angle", "sequence"), [("radian", "xyz"), ("degree", "ZXZ"), ("radian", "yXz")]
)
def test_every_joint_and_orientation_of_mjcf_is_mujocos(tmp_path, angle, sequence):
    path = write(tmp_path, "a.xml", JOINTS.format(angle=angle, sequence=sequence))
    check_random_poses(path)
    check_keyframes(path)


def test_every_joint_of_urdf_is_mujocos(tmp_path):
    def join_planar(values):
        planar = [values.pop(f"j5_{part}")[0] for part in ("TX", "TY", "RZ")]
        return values | {"j5": planar}

    kinds = ["floating", "revolute", "fixed", "prismatic", "continuous", "planar"]
    text = urdf(*zip(kinds, ["0 0 0", "0 .6 .8", "0 0 0", "1 2 3", "0 0 -1", "0 .6 -.8"]))
    check_random_poses(write(tmp_path, "a.urdf", text), join_planar)


def test_included_and_attached_models_are_mujocos(tmp_path):
    arm = """<mujoco model="arm"><compiler angle="radian"/>
      <default><default class="c"><joint axis="1 0 0"/></default></default>
      <worldbody><body name="base" pos="0 0 1" euler="0 1 0" childclass="c">
        <joint name="j"/><geom name="g" size=".1"/></body></worldbody></mujoco>"""
    write(tmp_path, "parts/arm.xml", arm)
    write(tmp_path, "parts/inner.xml", '<mujocoinclude><geom name="h" size="1"/></mujocoinclude>')
    body = '<body name="b" euler="0 30 0"><joint name="k"/><include file="inner.xml"/></body>'
    write(tmp_path, "parts/body.xml", f"<mujoco>{body}</mujoco>")
    scene = """<mujoco><asset><model file="parts/arm.xml"/></asset><worldbody>
      <frame pos="1 0 0" euler="0 0 90"><attach model="arm" body="base" prefix="left/"/></frame>
      <include file="parts/body.xml"/>
      <body name="holder" pos="0 2 0"><attach model="arm" body="base" prefix="right/"/></body>
      </worldbody></mujoco>"""
    check_random_poses(write(tmp_path, "scene.xml", scene))


def test_meshes_and_height_fields_lie_where_mujocos_do(tmp_path):
    write(tmp_path, "assets/t.obj", "mtllib absent.mtl\nusemtl m\n" + TETRAHEDRON)
    cloud = np.random.default_rng(1).uniform(-1, 1, (40, 3)).astype(np.float32)
    text = f"""<mujoco><compiler assetdir="assets"/><asset>
      <mesh file="t.obj" scale="1 -2 3" refpos="1 0 .5" refquat="1 2 3 4"/>
      <mesh name="cloud" vertex="{" ".join(map(str, cloud.ravel()))}"/>
      <hfield name="h" nrow="2" ncol="3" size="1 2 3 .5" elevation="1 2 3 4 5 7"/></asset>
      <worldbody><geom name="t" type="mesh" mesh="t" pos="1 2 3" euler="10 20 30"/>
      <geom name="cloud" type="mesh" mesh="cloud"/><geom name="h" type="hfield" hfield="h"/>
      </worldbody></mujoco>"""
    path = write(tmp_path, "a.xml", text)
    scene, (model, data) = load(path), compiled(path)
    mujoco.mj_kinematics(model, data)
    assert_same_points(points(scene.find("t")), mesh_points(model, data, 0))
    assert volume(scene.find("t")) == pytest.approx(6, 1e-4)
    assert volume(scene.find("cloud")) == pytest.approx(ConvexHull(cloud).volume, 1e-4)
    terrain = points(scene.find("h"))
    grid = np.stack([*np.meshgrid([-1, 0, 1], [-2, 2]), 3 * model.hfield_data.reshape(2, 3)], -1)
    assert_same_points(terrain[terrain[:, 2] > -0.1], grid.reshape(-1, 3))


def test_the_arms_meshes_lie_where_mujocos_do(assets):
    path = assets / "robot/so100/so100.urdf"
    spec = mujoco.MjSpec.from_string(
        path.read_text().replace(
            "</robot>", '<mujoco><compiler discardvisual="false"/></mujoco></robot>'
        )
    )
    spec.meshdir, spec.strippath = str(path.parent), False
    model = spec.compile()
    data, scene = mujoco.MjData(model), load(path)
    data.qpos = np.random.default_rng(2).uniform(-1, 1, model.nq)
    mujoco.mj_kinematics(model, data)
    scene.set_joints(joint_values(model, data.qpos))
    visuals = np.flatnonzero(model.geom_contype == 0)
    theirs = np.concatenate([mesh_points(model, data, geom) for geom in visuals])
    assert_same_points(points(scene.find("base")), theirs)


TEXTURES = [
    'type="2d" builtin="checker" width="9" height="8" mark="edge"',
    'type="2d" builtin="gradient" width="16" height="16"',
    'type="2d" file="noise.png" hflip="true"',
    'type="cube" builtin="gradient" width="16" mark="cross"',
    'type="cube" builtin="checker" width="16"',
    'type="cube" builtin="flat" width="16"',
    'type="cube" file="noise.png" gridsize="3 4" gridlayout=".U..LFRB.D.."',
]


@pytest.mark.parametrize("texture", TEXTURES)
def test_shapes_and_textures_are_those_of_the_adapter(tmp_path, renderer, texture):
    import pyrolith.mujoco

    noise = np.random.default_rng(3).integers(0, 256, (24, 32, 3), np.uint8)
    PIL.Image.fromarray(noise).save(tmp_path / "noise.png")
    kinds = ["sphere", "capsule", "cylinder", "ellipsoid", "box"]
    geoms = [
        f'<geom type="{kind}" size=".4 .3 .2" pos="{x - 2} 0 .6" euler="{70 * x} 20 0" material="m"/>'
        for x, kind in enumerate(kinds)
    ]
    text = f"""<mujoco><asset>
      <texture name="t" {texture} rgb1="1 .5 0" rgb2="0 .5 1" markrgb="1 1 1"/>
      <material name="m" texture="t" texrepeat="2 3" texuniform="true" rgba="1 .8 .9 1"/></asset>
      <worldbody>{"".join(geoms)}<geom type="plane" size="3 0 1" material="m"/>
      <camera pos="0 -3 3" euler="50 0 0" fovy="40"/></worldbody></mujoco>"""
    if "cube" in texture:
        # A plane runs through the cube's centre, where a lookup is not defined.
        text = text.replace('size="3 0 1" material="m"', 'size="3 0 1"')
    path = write(tmp_path, "a.xml", text)
    model, data = compiled(path)
    mujoco.mj_forward(model, data)
    adapter = pyrolith.mujoco.Worlds(model, 1)
    adapter.set_data([data])
    theirs = adapter.render(renderer, 0, (200, 100), ["base_color", "depth"])
    scene = load(path)
    ours = renderer.render(scene, scene.cameras[0], (200, 100), ["base_color", "depth"])
    for name, tolerance in [("depth", 1e-3), ("base_color", 0.03)]:
        difference = abs(np.asarray(ours[name], float) - theirs[name][0])
        assert (difference < tolerance).mean() > 0.98, name


def test_a_bad_value_changes_nothing_and_copies_are_apart(tmp_path):
    path = write(tmp_path, "a.urdf", urdf(("floating", "1 0 0"), ("revolute", "1 0 0")))
    scene = pyrolith.Scene()
    first, second = scene.load(path), scene.load(path, normalize=True)
    second.set_joints({"j1": 0.5})
    bad = [({"j2": 1}, '"j0", "j1"'), ({"j0": [1, 2]}, "7 number"), ({"j0": [0] * 7}, "zero")]
    for values, message in [*bad, ({"j1": np.nan}, "finite")]:
        with pytest.raises(ValueError, match=message):
            first.set_joints({"j1": 1.0} | values)
    assert first.joints["j1"] == 0
    assert second.find("l0").joints["j1"] == pytest.approx(0.5)
    with pytest.raises(ValueError, match="2 robots"):
        scene.set_joints({"j1": 1})
    assert pyrolith.Scene().joints == {}


def test_a_link_is_found_although_its_file_has_its_name(tmp_path):
    check_random_poses(write(tmp_path, "l0.urdf", urdf(("revolute", "1 0 0"))))


def test_an_infinite_plane_is_not_framed_and_gives_no_warning(tmp_path):
    geoms = '<geom type="plane" size="0 0 1"/><geom name="ball" size="3" pos="0 0 3"/>'
    path = write(tmp_path, "a.xml", f"<mujoco><worldbody>{geoms}</worldbody></mujoco>")
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        ball = pyrolith.Scene().load(path, normalize=True).find("ball")
    np.testing.assert_allclose(ball.bounds, [[-0.5] * 3, [0.5] * 3], atol=1e-4)
