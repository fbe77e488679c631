"""Train a small network to find a ball in pictures of many MuJoCo worlds.

    pip install 'pyrolith[mujoco]' torch
    python mujoco_pixels.py              # add --worlds 16 on a software driver

With CUDA the pictures go from the renderer to the network without leaving the GPU.
"""

import argparse

import mujoco
import numpy as np
import torch
from torch import nn

import pyrolith
import pyrolith.mujoco

MODEL = """
<mujoco>
  <option timestep="0.01"/>
  <asset>
    <texture name="tiles" type="2d" builtin="checker" width="64" height="64"
             rgb1=".5 .55 .6" rgb2=".7 .7 .7"/>
    <material name="tiles" texture="tiles" texrepeat="4 4"/>
  </asset>
  <worldbody>
    <light type="directional" dir=".3 .2 -1"/>
    <camera name="overhead" pos="0 -.7 1.3" zaxis="0 -.7 1.4"/>
    <geom type="plane" size=".5 .5 1" material="tiles"/>
    <geom type="plane" size=".05 .5 1" pos="-.5 0 .05" zaxis="1 0 0"/>
    <geom type="plane" size=".05 .5 1" pos=".5 0 .05" zaxis="-1 0 0"/>
    <geom type="plane" size=".5 .05 1" pos="0 -.5 .05" zaxis="0 1 0"/>
    <geom type="plane" size=".5 .05 1" pos="0 .5 .05" zaxis="0 -1 0"/>
    <body name="ball" pos="0 0 .1"><freejoint/><geom size=".08" rgba=".9 .15 .1 1"/></body>
    <body pos=".25 0 .1"><freejoint/><geom name="box" type="box" size=".07 .07 .07"/></body>
  </worldbody>
</mujoco>
"""
SIZE = (64, 64)


def make_network() -> nn.Module:
    layers = []
    for inputs, outputs in [(3, 16), (16, 32), (32, 32)]:
        layers += [nn.Conv2d(inputs, outputs, 3, 2, 1), nn.BatchNorm2d(outputs), nn.ReLU()]
    return nn.Sequential(*layers, nn.Flatten(), nn.Linear(32 * 8 * 8, 2))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--worlds", type=int, default=256)
    parser.add_argument("--steps", type=int, default=200)
    args = parser.parse_args()
    device = "cuda" if torch.cuda.is_available() else "cpu"
    random = np.random.default_rng(0)

    model = mujoco.MjModel.from_xml_string(MODEL)
    datas = [mujoco.MjData(model) for _ in range(args.worlds)]
    renderer, sim = pyrolith.Renderer(), pyrolith.mujoco.Worlds(model, args.worlds)
    box = sim.geoms[model.geom("box").id]
    network = make_network().to(device)
    optimizer = torch.optim.Adam(network.parameters(), 2e-4)

    for step in range(args.steps + 1):
        for data in datas:
            # A kick to each body keeps the worlds apart.
            data.qvel[[0, 1, 6, 7]] = random.uniform(-1.5, 1.5, 4)
            mujoco.mj_step(model, data, 20)
        sim.set_data(datas)
        sim.worlds.set_base_colors(random.random((args.worlds, 1, 3), np.float32), [box])
        views = sim.render(renderer, "overhead", SIZE, device=device)

        pixels = torch.from_dlpack(views["color"])[..., :3].permute(0, 3, 1, 2) / 255
        places = np.array([data.body("ball").xpos[:2] for data in datas], np.float32)
        error = (network(pixels) - torch.from_numpy(places).to(device)).norm(dim=1).mean()
        optimizer.zero_grad()
        error.backward()
        optimizer.step()
        if step % 20 == 0:
            print(f"step {step:4}: the ball is found within {100 * error.item():.1f} cm")


if __name__ == "__main__":
    main()
