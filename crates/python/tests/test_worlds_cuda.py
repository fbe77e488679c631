"""Many worlds with CUDA arrays, under validation. The reference is the host path.

It needs an NVIDIA GPU, PyTorch, JAX and CuPy, so it runs only when it is named:

    python -m pytest crates/python/tests/test_worlds_cuda.py
"""

import gc
import importlib.util
import os
import subprocess
import sys
import threading
from pathlib import Path
from typing import get_args

import numpy as np
import pytest
import torch
from tabletop import SIZE, Tabletop, body_poses, camera_poses

import pyrolith
from pyrolith import Mesh, Worlds

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")

COUNT = 8
OUTPUTS = ["color", "depth"]
POSES = [body_poses(COUNT, seed) for seed in range(4)]
CAMERAS = camera_poses(COUNT)
SLOW_CYCLES = 1_000_000_000
"""A kernel that sleeps for this long takes half a second or more."""


def gpu(array):
    return torch.from_numpy(np.ascontiguousarray(array)).cuda()


def take(views):
    return {name: torch.from_dlpack(array) for name, array in views.items()}


def assert_same(tensors, expected):
    assert tensors.keys() == expected.keys()
    for name, tensor in tensors.items():
        assert np.array_equal(tensor.cpu().numpy(), expected[name]), name


class Rig:
    """Worlds that are opaque by default, since the host waits for those with blended surfaces."""

    def __init__(self, renderer, pane_alpha=1.0):
        self.renderer, self.table = renderer, Tabletop(pane_alpha=pane_alpha)
        self.worlds = Worlds(self.table.scene, COUNT, self.table.bodies)

    def step(self, poses, cameras, outputs=OUTPUTS, device="cuda", **keywords):
        self.worlds.set_poses(poses)
        look = {"exposure": 0, "shadows": True, **keywords}
        return self.renderer.render_worlds(
            self.worlds, cameras, SIZE, outputs, device=device, **look
        )

    def warm_up(self, poses, cameras, held):
        """Fills the pools for `held` results at once, since allocating may wait for the GPU."""
        for _ in range(3):
            results = [take(self.step(poses, cameras)) for _ in range(held)]
            torch.cuda.synchronize()
            del results


@pytest.fixture(scope="module")
def renderer():
    assert torch.cuda.is_available(), "these tests need CUDA"
    # The first launch of a kernel loads it, which may wait for the GPU.
    torch.cuda._sleep(1)
    torch.zeros(1, device="cuda").clone().fill_(1)
    return pyrolith.Renderer(torch.device("cuda:0"), validate=True)


@pytest.fixture
def rig(renderer):
    yield Rig(renderer)
    torch.cuda.synchronize()


@pytest.fixture(scope="module")
def expected(renderer):
    views = [Rig(renderer).step(poses, CAMERAS, device="cpu") for poses in POSES]
    assert not np.array_equal(views[0].depth, views[1].depth)
    return views


@pytest.fixture(params=["default stream", "side stream"])
def stream(request):
    stream = torch.cuda.Stream() if request.param == "side stream" else torch.cuda.default_stream()
    with torch.cuda.stream(stream):
        yield stream


def test_every_output_reaches_pytorch_without_a_copy(rig, stream):
    outputs, cameras = get_args(pyrolith.Output), camera_poses(COUNT, 2)
    host = rig.step(POSES[0], cameras, outputs, "cpu", next_poses=POSES[1])
    views = rig.step(gpu(POSES[0]), gpu(cameras), outputs, next_poses=gpu(POSES[1]))
    tensors = take(views)
    assert_same(tensors, host)
    for name, array in views.items():
        assert (array.shape, array.dtype) == (host[name].shape, host[name].dtype)
        assert tensors[name].device == torch.device("cuda:0") and tensors[name].is_contiguous()
        assert torch.from_dlpack(array).data_ptr() == tensors[name].data_ptr()


def test_blended_surfaces(renderer, stream):
    rig = Rig(renderer, pane_alpha=0.5)
    tensors = take(rig.step(gpu(POSES[0]), gpu(CAMERAS)))
    assert_same(tensors, rig.step(POSES[0], CAMERAS, device="cpu"))


def test_either_side_may_be_on_the_host(rig, expected):
    assert_same(take(rig.step(POSES[1], CAMERAS, device=torch.device("cuda", 0))), expected[1])
    assert_same(take(rig.step(torch.from_numpy(POSES[2]).pin_memory(), gpu(CAMERAS))), expected[2])
    views = rig.step(gpu(POSES[3]), gpu(CAMERAS), device="cpu")
    assert all(np.array_equal(views[name], expected[3][name]) for name in OUTPUTS)


def test_the_host_does_not_wait_and_poses_may_change_at_once(rig, expected, stream):
    sources, cameras = [gpu(poses) for poses in POSES], gpu(CAMERAS)
    poses = sources[0].clone()
    rig.warm_up(poses, cameras, held=2)
    slept = torch.cuda.Event()
    torch.cuda._sleep(SLOW_CYCLES)
    slept.record()
    results = []
    for source in sources[1:3]:
        poses.copy_(source)
        rig.worlds.set_poses(poses)
        poses.fill_(float("nan"))
        look = {"device": "cuda", "exposure": 0, "shadows": True}
        results.append(take(rig.renderer.render_worlds(rig.worlds, cameras, SIZE, OUTPUTS, **look)))
    assert not slept.query(), "the host waited for the stream"
    assert_same(results[0], expected[1])
    assert_same(results[1], expected[2])


def test_a_result_that_is_held_is_never_overwritten(rig, expected, stream):
    sources, cameras = [gpu(poses) for poses in POSES], gpu(CAMERAS)
    tensors, untaken = take(rig.step(sources[0], cameras)), rig.step(sources[1], cameras)
    capsules = {name: array.__dlpack__() for name, array in rig.step(sources[2], cameras).items()}
    for _ in range(40):
        last = take(rig.step(sources[3], cameras))
    for index, held in enumerate([tensors, take(untaken), take(capsules), last]):
        assert_same(held, expected[index])


def test_memory_is_reused_only_after_a_slow_reader_on_another_stream(rig, expected, stream):
    sources, cameras, reader = [gpu(poses) for poses in POSES], gpu(CAMERAS), torch.cuda.Stream()
    copy = torch.empty(expected[0].depth.shape, device="cuda")
    rig.warm_up(sources[0], cameras, held=1)
    views = rig.step(sources[0], cameras)
    with torch.cuda.stream(reader):
        depth = torch.from_dlpack(views.depth)
        torch.cuda._sleep(SLOW_CYCLES // 4)
        copy.copy_(depth)
    address = depth.data_ptr()
    del views, depth
    later = take(rig.step(sources[1], cameras))
    assert address in [tensor.data_ptr() for tensor in later.values()]
    torch.cuda.synchronize()
    assert np.array_equal(copy.cpu().numpy(), expected[0].depth)
    assert_same(later, expected[1])


def test_setting_rendering_and_reading_on_three_streams(rig, expected):
    source, cameras = gpu(POSES[1]), gpu(CAMERAS)
    poses = gpu(POSES[0])
    rig.warm_up(poses, cameras, held=1)
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(SLOW_CYCLES // 4)
        rig.worlds.set_poses(poses.copy_(source))
    with torch.cuda.stream(torch.cuda.Stream()):
        look = {"device": "cuda", "exposure": 0, "shadows": True}
        views = rig.renderer.render_worlds(rig.worlds, cameras, SIZE, OUTPUTS, **look)
    with torch.cuda.stream(torch.cuda.Stream()):
        assert_same(take(views), expected[1])


def test_strided_and_expanded_tensors_with_gradients(rig, expected):
    padded = gpu(np.concatenate([POSES[1], POSES[0]], axis=-1))
    transposed = gpu(CAMERAS.T).T.requires_grad_()
    assert_same(take(rig.step(padded[..., 7:], transposed)), expected[0])
    host = rig.step(np.tile(POSES[0][2], (COUNT, 1, 1)), CAMERAS, device="cpu")
    assert_same(take(rig.step(gpu(POSES[0])[2].expand(COUNT, 3, 7), gpu(CAMERAS))), host)


def test_variation_from_tensors(rig):
    random, meshes = np.random.default_rng(3), [Mesh.sphere(0.2), Mesh.cuboid()]
    colors = random.random((COUNT, 3, 3), np.float32)
    indices = random.integers(-1, 2, (COUNT, 3))

    def render(convert, device):
        rig.worlds.set_visibility(convert(colors[..., 0] > 0.2))
        rig.worlds.set_scales(convert(colors[..., 1] + 0.5))
        rig.worlds.set_base_colors(convert(colors))
        rig.worlds.set_roughness(convert(colors[..., 2]))
        rig.worlds.set_meshes(meshes, convert(indices))
        rig.worlds.set_environments(["studio", None], convert(np.int32(indices[:, 0] > 0)))
        rig.worlds.set_light_directions(convert(-colors[:, 0]))
        rig.worlds.set_light_colors(convert(colors[:, 1]))
        lenses = convert(20 + 30 * colors.reshape(COUNT, 9)[:, :4])
        return rig.step(convert(POSES[0]), convert(CAMERAS), device=device, intrinsics=lenses)

    assert_same(take(render(gpu, "cuda")), render(np.asarray, "cpu"))


def test_cupy(rig, expected):
    import cupy

    with cupy.cuda.Stream(non_blocking=True):
        backwards = cupy.asarray(POSES[1][::-1].copy())
        views = rig.step(backwards[::-1], cupy.asarray(CAMERAS))
        for name, array in views.items():
            assert np.array_equal(cupy.from_dlpack(array).get(), expected[1][name])


def test_jax(rig, expected):
    import jax
    import jax.numpy as jnp

    assert jax.default_backend() == "gpu"
    held = []
    for poses in POSES:
        views = rig.step(jnp.asarray(poses), jnp.asarray(CAMERAS))
        held.append({name: jnp.from_dlpack(array) for name, array in views.items()})
    assert held[-1]["depth"].unsafe_buffer_pointer() == torch.from_dlpack(views.depth).data_ptr()
    for arrays, host in zip(held, expected):
        assert all(np.array_equal(arrays[name], host[name]) for name in OUTPUTS)


@pytest.mark.skipif(not importlib.util.find_spec("warp"), reason="Warp is not installed")
def test_warp(rig, expected):
    import warp as wp

    poses = wp.array(POSES[2], dtype=wp.transform, device="cuda:0")
    views = rig.step(poses, wp.array(CAMERAS, dtype=wp.float32, device="cuda:0"))
    for name, array in views.items():
        assert np.array_equal(wp.from_dlpack(array).numpy(), expected[2][name])


def test_the_conventions_of_dlpack(rig, expected):
    depth = rig.step(POSES[0], CAMERAS).depth
    assert depth.__dlpack_device__() == (2, 0)
    assert "dltensor_versioned" in repr(depth.__dlpack__(max_version=(1, 2), dl_device=(2, 0)))
    assert "versioned" not in repr(depth.__dlpack__(max_version=(0, 8), copy=False))
    for stream in (None, 0, 1, 2, -1):
        capsule = depth.__dlpack__(stream=stream)
        torch.cuda.synchronize()
        assert np.array_equal(torch.from_dlpack(capsule).cpu().numpy(), expected[0].depth)
    for refused in ({"copy": True}, {"dl_device": (1, 0)}):
        with pytest.raises(BufferError, match="cuda:0"):
            depth.__dlpack__(**refused)


def test_wrong_arguments_leave_nothing_hanging(rig, expected):
    with pytest.raises(TypeError, match="poses must be float32"):
        rig.step(gpu(POSES[0]).double(), CAMERAS)
    with pytest.raises(ValueError, match="cameras must have the shape"):
        rig.step(POSES[0], gpu(CAMERAS)[:, :6])
    with pytest.raises(ValueError, match="the renderer is on cuda:0"):
        rig.step(POSES[0], CAMERAS, device="cuda:1")
    many, cameras = Worlds(rig.table.scene, 1_000_000), gpu(CAMERAS)[0].expand(1_000_000, 7)
    with pytest.raises(pyrolith.TooManyWorldsError):
        rig.renderer.render_worlds(many, cameras, (1024, 1024), device="cuda")
    assert_same(take(rig.step(gpu(POSES[0]), gpu(CAMERAS))), expected[0])


def test_a_thread_with_no_cuda_context_can_render(rig, expected):
    results = []
    thread = threading.Thread(target=lambda: results.append(rig.step(POSES[1], CAMERAS)))
    thread.start()
    thread.join()
    assert_same(take(results[0]), expected[1])


def test_memory_is_flat_and_the_surplus_is_freed(rig):
    sources, cameras = [gpu(poses) for poses in POSES], gpu(CAMERAS)

    def run(steps):
        for step in range(steps):
            last = take(rig.step(sources[step % 4].clone(), cameras, ["depth"]))
            if step % 2:
                torch.cuda.synchronize()
        del last
        descriptors = len(os.listdir("/proc/self/fd"))
        return rig.renderer.gpu_memory, descriptors

    steady, tensor_bytes = run(80), torch.cuda.memory_allocated()
    assert all(now <= before for now, before in zip(run(300), steady))
    # The poses of the last few steps may still be borrowed.
    assert torch.cuda.memory_allocated() <= tensor_bytes + 8 * POSES[0].nbytes
    hoard = [rig.step(sources[0], cameras, ["depth"]) for _ in range(20)]
    hoarding = rig.renderer.gpu_memory
    surplus = 16 * np.prod(hoard[0].depth.shape) * 4
    del hoard
    assert hoarding >= steady[0] + surplus
    assert run(80)[0] <= hoarding - surplus


def test_results_outlive_their_renderer(expected):
    rig = Rig(pyrolith.Renderer(validate=True))
    tensors, untaken = take(rig.step(gpu(POSES[0]), CAMERAS)), rig.step(gpu(POSES[1]), CAMERAS)
    del rig
    gc.collect()
    assert_same(tensors, expected[0])
    with torch.cuda.stream(torch.cuda.Stream()):
        assert_same(take(untaken), expected[1])


LEAVING = """
import os, warnings, pyrolith
from tabletop import SIZE, Tabletop, camera_poses
warnings.simplefilter("ignore")
renderer, worlds = pyrolith.Renderer("cuda"), pyrolith.Worlds(Tabletop().scene, 2)
views = renderer.render_worlds(worlds, camera_poses(2), SIZE, ["depth"], device="cuda")
capsule = views.depth.__dlpack__()
if os.fork() == 0:
    del renderer, views, capsule
    os._exit(0)
assert os.wait()[1] == 0
"""


def test_a_process_may_fork_and_exit_while_it_holds_results():
    subprocess.run(
        [sys.executable, "-c", LEAVING], cwd=Path(__file__).parent, check=True, timeout=60
    )
