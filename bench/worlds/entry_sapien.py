"""SAPIEN 3's batched Vulkan rasterizer, called as ManiSkill 3 calls it, without PhysX.

It uses its fastest shader pack, "minimal". A variant is the size of each world's shadow map.
"""

import resource
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import poses
import sapien
import scene_files
import torch
from bodies import Body
from poses import FAR, FOV, MOVING, NEAR, POSE_SETS, SUN_DIRECTION, Array
from sapien import render
from timing import Cell, Entry


def use_minimal_shaders(folder: Path) -> None:
    pack = shutil.copytree(Path(sapien.__file__).parent / "vulkan_shader", folder / "packs")
    shader = pack / "minimal/gbuffer.frag"
    # Without tangents the original multiplies NaN by 0, and lavapipe then loses all direct light.
    shader.write_text(shader.read_text().replace("inTbn * vec3(0, 0, 1)", "inTbn[2]"))
    render.set_camera_shader_dir(str(shader.parent))
    render.set_picture_format("Color", "r8g8b8a8unorm")
    render.set_picture_format("ColorRaw", "r8g8b8a8unorm")
    render.set_picture_format("PositionSegmentation", "r16g16b16a16sint")


def component(body: Body) -> Any:
    material = render.RenderMaterial(
        base_color=[*body.colour, 1], roughness=scene_files.ROUGHNESS, metallic=0
    )
    if (image := body.pixels()) is not None:
        levels = int(np.log2(min(image.shape[:2])))
        material.base_color_texture = render.RenderTexture2D(
            image, "R8G8B8A8Unorm", mipmap_levels=levels, srgb=True
        )
    positions, normals, uvs, triangles = body.surface
    part = render.RenderBodyComponent()
    part.attach(render.RenderShapeTriangleMesh(positions, triangles, normals, uvs, material))
    return part


def sun(cell: Cell, shadow_map_size: int) -> Any:
    light = render.RenderDirectionalLightComponent()
    light.color, light.shadow, light.shadow_map_size = [2.5] * 3, cell.shadows, shadow_map_size
    light.shadow_half_size = 1.5 if cell.scene == "tabletop" else 16
    light.shadow_near, light.shadow_far = -20, 20
    entity = sapien.Entity().add_component(light)
    entity.pose = sapien.Pose([0, 0, 0], sapien.math.shortest_rotation([1, 0, 0], SUN_DIRECTION))
    return entity


def populate(world: Any, originals: Sequence[Any], rest: Array, first_pose: int, size: int) -> Any:
    """Adds the bodies and a camera to a world, and returns the camera."""
    # Clones share meshes and textures.
    parts = [original.clone() for original in originals]
    camera = render.RenderCameraComponent(size, size)
    camera.set_fovy(np.radians(FOV), True)
    camera.near, camera.far = NEAR, FAR
    for part, pose in zip([*parts, camera], rest):
        entity = sapien.Entity().add_component(part)
        entity.pose = sapien.Pose(pose[:3], pose[3:])
        world.add_entity(entity)
    for index, part in enumerate(parts[:MOVING]):
        part.render_shapes[0].set_gpu_pose_batch_index(first_pose + index)
    camera.set_gpu_pose_batch_index(first_pose + len(parts))
    return camera


def set_up(folder: Path, cell: Cell, variant: str) -> Entry:
    # SAPIEN exports buffers for each world, and each takes a file descriptor.
    _, limit = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (limit, limit))
    use_minimal_shaders(Path(tempfile.mkdtemp()))
    scene = scene_files.read_glb(folder / "scene.glb")
    bodies, cameras = poses.pose_sets(cell.scene, len(scene), cell.worlds)
    # Its cameras look along +X, with +Z up.
    cameras[..., 3:] = poses.multiply(cameras[..., 3:], np.array([0.5, -0.5, 0.5, 0.5]))
    table = np.concatenate([bodies, cameras[:, :, None]], 2)

    systems = [render.RenderSystem() for _ in range(cell.worlds)]
    originals = [component(body) for body in scene]
    worlds, eyes = [], []
    for index, (system, rest) in enumerate(zip(systems, table[0])):
        world = sapien.Scene([system])
        system.ambient_light = [0.2] * 3
        eyes.append(populate(world, originals, rest, index * len(rest), cell.size))
        world.add_entity(sun(cell, int(variant)))
        worlds.append(world)

    sets = torch.from_numpy(table.reshape(POSE_SETS, -1, 7)).cuda()
    current, group = sets[0].clone(), render.RenderSystemGroup(systems)
    group.set_cuda_poses(sapien.CudaArray(current))
    batch = group.create_camera_group(eyes, ["Color", "PositionSegmentation"])

    def step(pose_set: int) -> None:
        current.copy_(sets[pose_set])
        group.update_render()
        batch.take_picture()

    def fetch(count: int) -> tuple[Array, Array]:
        colour, millimetres = (
            batch.get_picture_cuda(target).torch()[:count].cpu().numpy()
            for target in ("Color", "PositionSegmentation")
        )
        return colour[..., :3], millimetres[..., 2] / -1000

    return Entry(step, torch.cuda.synchronize, fetch, keep_alive=worlds)
