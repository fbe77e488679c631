"""The triangles of each type of geom, in the geom's own frame.

A shape is an array of (triangles, 3 corners, attributes), whose attributes the slices below name.
"""

import mujoco
import numpy as np
from mujoco import mjtGeom

from ._arrays import Array, normalized

POSITION, NORMAL, UV = slice(0, 3), slice(3, 6), slice(6, 8)
PROJECTED = slice(8, 11)
"""The direction that looks up a cube texture. For a solid primitive it is that of a unit shape."""

INFINITE_PLANE_EXTENTS = 1024
"""An infinite plane reaches so many of the model's extents from its origin, or four times `zfar`.

MuJoCo moves a smaller one along with the camera, which a geom that all views share cannot do.
"""
CREASE_COSINE = 0.8
"""As in MuJoCo's renderer, a vertex normal that is further from its face's gives way to that."""


def vertices(
    positions: Array, normals: Array, uvs: Array | None = None, projected: Array | None = None
) -> Array:
    uvs = np.zeros_like(positions[..., :2]) if uvs is None else uvs
    points = positions if projected is None else projected
    return np.concatenate([positions, np.broadcast_to(normals, positions.shape), uvs, points], -1)


def face_normals(corners: Array) -> Array:
    return np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])


def triangulate(grid: Array) -> Array:
    """The front is the side from which columns run to the right and rows run up."""
    a, b, c, d = grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:], grid[1:, :-1]
    triangles = np.stack([a, b, c, a, c, d], 2).reshape(-1, 3, grid.shape[-1])
    return np.asarray(triangles[face_normals(triangles[..., POSITION]).any(-1)])


def revolve(profile: Array, slices: int) -> Array:
    """Turns rows of radius and height about +Z, into a grid of points."""
    angles = np.arange(slices + 1) % slices * (2 * np.pi / slices)
    radius, height = profile.T[..., None]
    coordinates = radius * np.cos(angles), radius * np.sin(angles), height
    return np.stack(np.broadcast_arrays(*coordinates), -1)


def wrap_around(grid: Array, first_v: float, last_v: float) -> Array:
    """Texture coordinates for a grid from `revolve`. u goes once around."""
    rows, columns, _ = grid.shape
    return np.stack(np.meshgrid(np.linspace(0, 1, columns), np.linspace(first_v, last_v, rows)), -1)


def face_on(points: Array) -> Array:
    """Texture coordinates that put the picture upright on the square from -1 to 1."""
    return np.asarray(0.5 + points * [0.5, -0.5])


def hemispheres(slices: int, stacks: int) -> tuple[Array, Array]:
    """The lower and the upper half of a unit sphere, as grids of points."""
    sines = np.sin(np.linspace(0, np.pi / 2, max(stacks // 2, 1) + 1))
    lower, upper = np.stack([sines, -sines[::-1]], 1), np.stack([sines[::-1], sines], 1)
    return revolve(lower, slices), revolve(upper, slices)


def ellipsoid(radii: Array, slices: int, stacks: int) -> Array:
    lower, upper = hemispheres(slices, stacks)
    points = np.concatenate([lower, upper[1:]])
    uvs = wrap_around(points, 1, 0)
    return triangulate(vertices(points * radii, normalized(points / radii), uvs, points))


def tube(size: Array, slices: int) -> Array:
    points = revolve(np.array([[1.0, -1], [1, 1]]), slices)
    return triangulate(
        vertices(points * size, points * [1, 1, 0], wrap_around(points, 1, 0), points)
    )


def capsule(size: Array, slices: int, stacks: int) -> Array:
    parts = [tube(size, slices)]
    for side, half in zip((-1, 1), hemispheres(slices, stacks)):
        points, projected = half * size[0] + [0, 0, side * size[2]], half + [0, 0, side]
        parts.append(triangulate(vertices(points, half, wrap_around(half, 1, 0), projected)))
    return np.concatenate(parts)


def cylinder(size: Array, slices: int) -> Array:
    parts = [tube(size, slices)]
    for side in (-1, 1):
        points = revolve(np.array([[0.0, side], [1, side]])[::-side], slices)
        normal, uvs = np.array([0, 0, side]), 0.5 + 0.5 * points[..., :2]
        parts.append(triangulate(vertices(points * size, normal, uvs, points)))
    return np.concatenate(parts)


def box(size: Array) -> Array:
    parts, axes, signs = [], np.eye(3), np.array([-1, 1])
    for axis in range(3):
        for side in signs:
            normal, right, up = side * axes[axis], side * axes[axis - 2], axes[axis - 1]
            points = normal + signs[:, None] * right + signs[:, None, None] * up
            uvs = face_on(np.delete(points, axis, -1))
            parts.append(triangulate(vertices(points * size, normal, uvs, points)))
    return np.concatenate(parts)


def plane(size: Array, extent: float, zfar: float) -> Array:
    reach = max(INFINITE_PLANE_EXTENTS, 4 * zfar)
    # Cells that grow with distance keep depths and texture coordinates precise near the origin.
    steps = extent * np.geomspace(4, reach, round(np.log2(reach) / 2))
    infinite = np.concatenate([-steps[::-1], steps])
    x, y = np.meshgrid(*([-half, half] if half > 0 else infinite for half in size[:2]))
    points, is_finite = np.stack([x, y, np.zeros_like(x)], -1), size[:2] > 0
    uvs = face_on(points[..., :2] / np.where(is_finite, size[:2], 1)) - 0.5 * ~is_finite
    return triangulate(vertices(points, np.array([0, 0, 1]), uvs))


def height_field(model: mujoco.MjModel, index: int) -> Array:
    rows, columns = model.hfield_nrow[index], model.hfield_ncol[index]
    half_x, half_y, height, base = model.hfield_size[index]
    data = model.hfield_data[model.hfield_adr[index] :][: rows * columns]
    z = data.reshape(rows, columns) * height
    xs, ys = np.linspace(-half_x, half_x, columns), np.linspace(-half_y, half_y, rows)
    top = np.stack([*np.meshgrid(xs, ys), z], -1)
    slope_y, slope_x = np.gradient(z, ys, xs)
    grids = [vertices(top, normalized(np.stack([-slope_x, -slope_y, np.ones_like(z)], -1)))]

    bottom = top * [1, 1, 0] - [0, 0, base]
    for turns, normal in enumerate([(0, -1, 0), (1, 0, 0), (0, 1, 0), (-1, 0, 0)]):
        side = np.stack([np.rot90(grid, turns)[0] for grid in (bottom, top)])
        grids.append(vertices(side, np.array(normal)))
    grids.append(vertices(bottom[[-1, 0]][:, [0, -1]], np.array([0, 0, -1])))
    return np.concatenate([triangulate(grid) for grid in grids])


def mesh(model: mujoco.MjModel, index: int) -> Array:
    faces = slice(model.mesh_faceadr[index], model.mesh_faceadr[index] + model.mesh_facenum[index])
    positions = model.mesh_vert[model.mesh_vertadr[index] + model.mesh_face[faces]]
    normals = model.mesh_normal[model.mesh_normaladr[index] + model.mesh_facenormal[faces]]
    flat = normalized(face_normals(positions))[:, None]
    is_crease = (normals * flat).sum(-1, keepdims=True) < CREASE_COSINE
    triangles = vertices(positions, np.where(is_crease, flat, normals))
    if (first_uv := model.mesh_texcoordadr[index]) >= 0:
        triangles[..., UV] = model.mesh_texcoord[first_uv + model.mesh_facetexcoord[faces]]
    return np.asarray(triangles[flat.any((1, 2))])


def is_mesh(model: mujoco.MjModel, geom: int) -> bool:
    return int(model.geom_type[geom]) in (mjtGeom.mjGEOM_MESH, mjtGeom.mjGEOM_SDF)


def has_uvs(model: mujoco.MjModel, geom: int) -> bool:
    if is_mesh(model, geom):
        return bool(model.mesh_texcoordadr[model.geom_dataid[geom]] >= 0)
    return bool(int(model.geom_type[geom]) != mjtGeom.mjGEOM_HFIELD)


def is_infinite(model: mujoco.MjModel, geom: int) -> bool:
    is_plane = int(model.geom_type[geom]) == mjtGeom.mjGEOM_PLANE
    return is_plane and not (model.geom_size[geom, :2] > 0).all()


def half_size(model: mujoco.MjModel, geom: int) -> Array:
    """The geom's size along each axis. A capsule's leaves out its caps."""
    size: Array = model.geom_size[geom]
    match mjtGeom(model.geom_type[geom]):
        case mjtGeom.mjGEOM_SPHERE:
            return size[[0, 0, 0]]
        case mjtGeom.mjGEOM_CAPSULE | mjtGeom.mjGEOM_CYLINDER:
            return size[[0, 0, 1]]
    return size


def shape(model: mujoco.MjModel, geom: int) -> Array:
    size = half_size(model, geom)
    slices, stacks = max(model.vis.quality.numslices, 3), model.vis.quality.numstacks
    match mjtGeom(model.geom_type[geom]):
        case mjtGeom.mjGEOM_PLANE:
            return plane(size, model.stat.extent, model.vis.map.zfar)
        case mjtGeom.mjGEOM_HFIELD:
            return height_field(model, model.geom_dataid[geom])
        case mjtGeom.mjGEOM_SPHERE | mjtGeom.mjGEOM_ELLIPSOID:
            return ellipsoid(size, slices, stacks)
        case mjtGeom.mjGEOM_CAPSULE:
            return capsule(size, slices, stacks)
        case mjtGeom.mjGEOM_CYLINDER:
            return cylinder(size, slices)
        case mjtGeom.mjGEOM_BOX:
            return box(size)
    return mesh(model, model.geom_dataid[geom])
