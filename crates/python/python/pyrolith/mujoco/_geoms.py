"""Adds a model's geoms to a scene."""

from collections.abc import Collection, Hashable

import mujoco
import numpy as np

from .._native import Entity, Mesh, Scene
from . import _cube_map, _materials, _shapes
from ._arrays import Array, normalized
from ._shapes import NORMAL, POSITION, PROJECTED, UV


def textured_shape(model: mujoco.MjModel, geom: int) -> Array:
    """Follows MuJoCo's renderer. A geom with no texture has coordinates too, for `set_textures`."""
    triangles, material = _shapes.shape(model, geom), model.geom_matid[geom]
    size = _shapes.half_size(model, geom)
    size = np.where(size > 0, size, 1)
    scale = size if material >= 0 and model.mat_texuniform[material] else np.ones(3)
    if material >= 0 and _materials.is_cube(model, material):
        triangles[..., PROJECTED] *= scale
        return _cube_map.unwrap(triangles)
    repeats = scale[:2] * (model.mat_texrepeat[material] if material >= 0 else 1)
    if _shapes.has_uvs(model, geom):
        triangles[..., UV] = triangles[..., UV] * repeats - 0.5 * _shapes.is_infinite(model, geom)
    else:
        triangles[..., UV] = triangles[..., :2] / size[:2] * repeats * [0.5, -0.5] - 0.5
    return triangles


def weld(triangles: Array) -> Mesh:
    # Adding 0 turns -0 into 0, so that equal corners have equal bytes.
    corners = triangles[..., : UV.stop].reshape(-1, UV.stop).astype(np.float32) + 0
    keys = corners.view(np.dtype((np.void, corners.strides[0]))).ravel()
    _, firsts, indices = np.unique(keys, return_index=True, return_inverse=True)
    vertices = corners[firsts]
    normals = normalized(vertices[:, NORMAL])
    return Mesh(vertices[:, POSITION], indices.reshape(-1, 3), normals=normals, uvs=vertices[:, UV])


def is_shown(model: mujoco.MjModel, geom: int, groups: Collection[int]) -> bool:
    group = np.clip(model.geom_group[geom], 0, mujoco.mjNGROUP - 1)
    return group in groups and _materials.rgba(model, geom)[3] > 0


def add_geoms(
    scene: Scene, model: mujoco.MjModel, rest: Array, groups: Collection[int]
) -> dict[int, Entity]:
    """The entities of the geoms that are shown, at the poses `rest`. Each has its geom's id + 1."""
    materials = _materials.Materials(model)
    meshes: dict[Hashable, Mesh] = {}
    entities, placeholder, placeholders = {}, Mesh.plane(), []
    for geom in range(model.ngeom):
        if not is_shown(model, geom, groups):
            # Ids count up, so a geom that is left out has to use one.
            placeholders.append(scene.add(placeholder))
            continue
        key = model.geom_type[geom], model.geom_dataid[geom], model.geom_matid[geom]
        key += tuple(model.geom_size[geom])
        if key not in meshes:
            meshes[key] = weld(textured_shape(model, geom))
        entities[geom] = scene.add(
            meshes[key],
            materials.of_geom(geom),
            position=rest[geom, :3],
            name=model.geom(geom).name or None,
            class_id=int(model.geom_bodyid[geom]) + 1,
        )
        entities[geom].rotation = np.roll(rest[geom, 3:], -1)
    scene.labels()
    for entity in placeholders:
        entity.remove()
    return entities
