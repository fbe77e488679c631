"""Pictures from MuJoCo's own renderer.

It runs in a process of its own, since the drivers of OpenGL and of Vulkan can need different
versions of one library.
"""

import os
import pickle
import subprocess
import sys

import mujoco
import numpy as np


def draw(model, datas, cameras, size):
    """`color`, `depth` and `id`, each with axes of worlds and cameras. An id is the geom's + 1."""
    environment = {"MUJOCO_GL": "egl", **os.environ} if sys.platform == "linux" else None
    job = pickle.dumps((model, datas, cameras, size))
    return pickle.loads(
        subprocess.check_output([sys.executable, __file__], input=job, env=environment)
    )


def draw_view(renderer, data, camera):
    # MuJoCo centres an infinite plane on the camera of the update before.
    for _ in range(2):
        renderer.update_scene(data, -1 if camera is None else camera)
    for flag in ("SHADOW", "REFLECTION", "HAZE"):
        renderer.scene.flags[getattr(mujoco.mjtRndFlag, f"mjRND_{flag}")] = False
    renderer.disable_depth_rendering()
    color = renderer.render()
    renderer.enable_segmentation_rendering()
    ids = renderer.render()[..., 0] + 1
    renderer.enable_depth_rendering()
    return color, renderer.render(), ids


def main():
    model, datas, cameras, (width, height) = pickle.load(sys.stdin.buffer)
    model.vis.quality.offsamples = model.vis.quality.shadowsize = 0
    with mujoco.Renderer(model, height, width) as renderer:
        views = [draw_view(renderer, data, camera) for data in datas for camera in cameras]
    stacks = (
        np.reshape(views, (len(datas), len(cameras), *views[0].shape)) for views in zip(*views)
    )
    pickle.dump(dict(zip(["color", "depth", "id"], stacks)), sys.stdout.buffer)


if __name__ == "__main__":
    main()
