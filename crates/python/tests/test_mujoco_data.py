"""Poses from MJX and MuJoCo Warp give the pictures that poses from `MjData` give.

Both libraries use a GPU where they find one, and the CPU elsewhere.
"""

import numpy as np
import pytest

mujoco = pytest.importorskip("mujoco")

from pyrolith.mujoco import Worlds

MODEL = """
<mujoco>
  <worldbody>
    <geom type="plane" size="3 3 1"/>
    <camera name="aiming" pos="1 -3 2" mode="targetbody" target="box"/>
    <light pos="2 0 3" cutoff="15" mode="targetbody" target="box" diffuse=".3 0 0"/>
    <light pos="-2 0 3" cutoff="15" mode="targetbodycom" target="box" diffuse="0 .3 0"/>
    <body name="box" pos="0 0 1">
      <freejoint/>
      <geom type="box" size=".3 .2 .1" pos=".2 0 0" euler="10 20 30"/>
      <camera name="mounted" pos="0 -1 1" euler="45 0 0"/>
      <light pos="0 .2 1" dir=".2 0 -1" diffuse="0 0 .3"/>
      <light pos="0 .2 -.5" dir="0 0 1" diffuse=".2 .2 0"/>
      <light pos="1 0 1" mode="track" diffuse="0 .2 .2"/>
      <light pos="-1 0 1" mode="trackcom" diffuse=".2 0 .2"/>
    </body>
  </worldbody>
</mujoco>
"""
# Each part of the quaternion is the largest in one world.
QPOS = [
    [0, 0, 1, 1, 0, 0, 0],
    [0.3, 0, 1.5, 0.2, 0.9, 0.1, 0.3],
    [0, 0.4, 1.6, 0.1, 0.3, 0.9, 0.2],
    [-0.3, 0, 0.8, 0, 0, 0, 1],
]


@pytest.fixture(scope="module")
def model():
    return mujoco.MjModel.from_xml_string(MODEL)


@pytest.fixture(scope="module")
def datas(model):
    datas = [mujoco.MjData(model) for _ in QPOS]
    for data, qpos in zip(datas, QPOS):
        data.qpos = qpos
        mujoco.mj_forward(model, data)
    return datas


def assert_same_pictures(renderer, model, datas, sim):
    expected = Worlds(model, len(datas))
    expected.set_data(datas)
    for cameras in ("aiming", ["mounted", None, "aiming"]):
        ours, theirs = (
            one.render(renderer, cameras, (48, 32), ["color", "id"], shadows=False)
            for one in (sim, expected)
        )
        assert (ours["id"] == theirs["id"]).mean() > 0.999
        assert (abs(ours["color"].astype(int) - theirs["color"]) <= 1).mean() > 0.999


def test_mjx(renderer, model, datas):
    mjx, jax = pytest.importorskip("mujoco.mjx"), pytest.importorskip("jax")
    each = [mjx.put_data(model, data, impl="jax") for data in datas]
    sim = Worlds(model, len(datas))
    sim.set_data(jax.tree.map(lambda *fields: jax.numpy.stack(fields), *each))
    assert_same_pictures(renderer, model, datas, sim)

    alone = Worlds(model)
    alone.set_data(each[1])
    assert_same_pictures(renderer, model, datas[1:2], alone)
    with pytest.raises(ValueError, match="data has 1 worlds"):
        sim.set_data(each[0])


def test_mujoco_warp(renderer, model, datas):
    mujoco_warp = pytest.importorskip("mujoco_warp")
    batch = mujoco_warp.put_data(model, datas[0], nworld=len(datas))
    # Filling these in spares the test the compilation of the physics.
    fields = ["geom_xpos", "geom_xquat", "light_xpos", "light_xdir", "cam_xpos", "cam_xmat"]
    for name in fields:
        array = getattr(batch, name)
        values = np.array([getattr(data, name) for data in datas], np.float32)
        array.assign(values.reshape(array.numpy().shape))
    sim = Worlds(model, len(datas))
    sim.set_data(batch)
    # The poses were copied, so a later step does not change them.
    for name in fields:
        getattr(batch, name).zero_()
    assert_same_pictures(renderer, model, datas, sim)
    with pytest.raises(ValueError, match="data has 4 worlds"):
        Worlds(model).set_data(batch)
