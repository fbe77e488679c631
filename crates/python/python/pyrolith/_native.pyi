from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any, Literal, Self, TypeAlias, final

import numpy as np
from numpy.typing import ArrayLike, NDArray

_Path: TypeAlias = str | PathLike[str]
_Roots: TypeAlias = _Path | Sequence[_Path]
_Vector: TypeAlias = Sequence[float] | NDArray[Any]
_Size: TypeAlias = tuple[int, int]

__all__ = [
    "VERSION",
    "Array",
    "Camera",
    "Cameras",
    "CudaArray",
    "Engine",
    "Entity",
    "Environment",
    "Error",
    "FileError",
    "ForkError",
    "GpuError",
    "Light",
    "Material",
    "Mesh",
    "PyrolithWarning",
    "Scene",
    "Snapshot",
    "Tensor",
    "Texture",
    "WorldSet",
    "boxes",
    "channels",
    "check_settings",
    "encode_png",
    "orbit",
    "run_command",
    "save_image",
]

VERSION: str

class Error(Exception):
    """Any failure of Pyrolith's. A wrong argument is a ValueError or a TypeError instead."""

class FileError(Error):
    """A file could not be read or written. `__cause__` is the system's error, if there was one."""

class GpuError(Error):
    """The GPU could not be started, or failed. Make a new Renderer."""

class ForkError(Error):
    """Pyrolith was used on both sides of a fork."""

class PyrolithWarning(UserWarning):
    """Something was dropped or guessed."""

@final
class Camera:
    """A point of view. Angles are in degrees, and `fov` is vertical."""

    @staticmethod
    def looking_at(
        eye: _Vector, target: _Vector, *, up: _Vector | None = None, fov: float | None = None
    ) -> Camera:
        """By default +Y is up and `fov` is 45. Looking straight down, it has +X on its right."""

    @staticmethod
    def orbit(
        scene: Scene,
        azimuth: float | None = None,
        elevation: float | None = None,
        *,
        distance: float | None = None,
        fov: float | None = None,
        size: _Size = ...,
    ) -> Camera:
        """Look at the scene's centre, from far enough to see it all. Azimuth 0 looks along -Z.

        The defaults are the command's: an azimuth of 30, an elevation of 20 and a `fov` of 45.
        In a picture that is narrower than `size` it widens its lens, so that nothing is cut off.
        """

    @staticmethod
    def opencv(
        intrinsics: ArrayLike, world_from_camera: ArrayLike, size: _Size, *, near: float = 1e-4
    ) -> Camera:
        """A pinhole from K for an image of `size`, and a pose with x right, y down and z ahead.

        The pose must not scale. It renders at any size of the same aspect.
        """

    def intrinsics(self, size: _Size) -> NDArray[np.float64] | None:
        """K, in which the top-left pixel's centre is (0, 0). None if it is orthographic."""

    @property
    def world_from_camera(self) -> NDArray[np.float64]:
        """A 4x4 matrix, with OpenCV's axes."""

@final
class Mesh:
    """Triangles that run anticlockwise on their front, or points if there are none.

    Without normals it is faceted. The top-left of a texture is uv (0, 0). Colours are linear.
    """

    def __new__(
        cls,
        positions: ArrayLike,
        triangles: ArrayLike | None = None,
        *,
        normals: ArrayLike | None = None,
        uvs: ArrayLike | None = None,
        colors: ArrayLike | None = None,
    ) -> Self: ...
    @staticmethod
    def splats(
        positions: ArrayLike,
        rotations: ArrayLike,
        scales: ArrayLike,
        opacities: ArrayLike,
        colors: ArrayLike | None = None,
        *,
        harmonics: ArrayLike | None = None,
        order: Literal["xyzw", "wxyz"] = "xyzw",
        antialiased: bool = False,
        color_space: Literal["srgb", "linear"] = "srgb",
    ) -> Mesh:
        """A cloud of Gaussian splats. They are not lit, and take no material.

        The shapes are (n, 3), (n, 4), (n, 3) and (n,). `scales` are standard deviations, and
        `opacities` run from 0 to 1. Give either `colors`, (n, 3), or the `harmonics` of 3DGS,
        (n, k, 3) with a k of 1, 4, 9 or 16. Both are in `color_space`. A splat that has a value
        which is not finite is dropped, with a warning.
        """

    @staticmethod
    def sphere(radius: float = 1.0) -> Mesh: ...
    @staticmethod
    def cuboid(size: _Vector = ...) -> Mesh: ...
    @staticmethod
    def plane(side: float = 1.0) -> Mesh:
        """A square that faces +Y."""

@final
class Texture:
    """An image file, or a grey, RGB or RGBA array of uint8."""

    def __new__(cls, image: _Path | NDArray[np.uint8], *, smooth: bool = True) -> Self: ...
    def update(self, pixels: NDArray[np.uint8]) -> None:
        """Replace its pixels, wherever it is used."""

@final
class Material:
    """glTF's material, in linear colours. `textures` has keys such as "base_color" and "normal".

    A factor that is left out is 1 if it has a texture. Otherwise `roughness` is 0.5, and the rest 0.
    """

    def __new__(
        cls,
        base_color: _Vector = ...,
        *,
        metallic: float | None = None,
        roughness: float | None = None,
        emissive: _Vector | None = None,
        alpha: float = 1.0,
        alpha_mode: Literal["opaque", "mask", "blend"] | None = None,
        transmission: float | None = None,
        ior: float = 1.5,
        clearcoat: float | None = None,
        double_sided: bool = False,
        unlit: bool = False,
        textures: dict[str, Texture] | None = None,
    ) -> Self: ...

@final
class Light:
    """A light. One that has a direction shines along its entity's -Z. Angles are in degrees."""

    @staticmethod
    def directional(
        lux: float, color: _Vector = ..., *, angular_diameter: float = 0.0
    ) -> Light: ...
    @staticmethod
    def point(candela: float, color: _Vector = ...) -> Light: ...
    @staticmethod
    def spot(
        candela: float, color: _Vector = ..., *, inner_angle: float = 0.0, outer_angle: float = 45.0
    ) -> Light: ...
    @staticmethod
    def rectangle(
        candela: float, color: _Vector = ..., *, width: float, height: float
    ) -> Light: ...
    @staticmethod
    def disc(candela: float, color: _Vector = ..., *, radius: float) -> Light: ...
    @staticmethod
    def sphere(candela: float, color: _Vector = ..., *, radius: float) -> Light: ...

@final
class Environment:
    """The light around a scene: an equirectangular .hdr or .exr, or an array.

    An array of floats is linear light, and one of uint8 is sRGB.
    """

    def __new__(cls, panorama: _Path | ArrayLike) -> Self: ...
    @property
    def _is_z_up(self) -> bool: ...
    def _z_up(self) -> Environment: ...

@final
class Entity:
    """A node of a scene. Its transform is relative to its parent.

    The arrays of its transform are read-only copies: assign a whole one to change it.
    """

    name: str | None
    visible: bool
    parent: Entity | None
    @property
    def class_id(self) -> int:
        """Its own class, or its nearest ancestor's, or else 0."""

    @class_id.setter
    def class_id(self, value: int | None) -> None: ...
    @property
    def position(self) -> NDArray[np.float64]: ...
    @position.setter
    def position(self, value: _Vector) -> None: ...
    @property
    def rotation(self) -> NDArray[np.float32]:
        """A quaternion: x, y, z, w."""

    @rotation.setter
    def rotation(self, value: _Vector) -> None: ...
    @property
    def scale(self) -> NDArray[np.float32]: ...
    @scale.setter
    def scale(self, value: float | _Vector) -> None: ...
    @property
    def matrix(self) -> NDArray[np.float64]: ...
    @matrix.setter
    def matrix(self, value: ArrayLike) -> None: ...
    @property
    def world_matrix(self) -> NDArray[np.float64]: ...
    @property
    def bounds(self) -> NDArray[np.float64] | None:
        """The least and the greatest corner of the entity and its descendants, in the world."""

    def geometry(
        self, space: Literal["world", "local"] = "world"
    ) -> tuple[NDArray[np.float64], NDArray[np.uint32]]:
        """The positions and triangles of the entity and its descendants, as they are posed."""

    def splats(self, space: Literal["world", "local"] = "world") -> dict[str, Any]:
        """The one cloud of the entity or its descendants, as the keywords of `Mesh.splats`.

        They are `positions`, `rotations` in xyzw, `scales`, `opacities`, `harmonics`, `antialiased`
        and `color_space`. The ellipsoids and the harmonics turn into `space` with the positions.
        """

    @property
    def children(self) -> list[Entity]: ...
    def look_at(self, target: _Vector, *, up: _Vector = ...) -> None:
        """Turn its -Z to a point. Both `target` and `up` are in the world."""

    def set_light(self, light: Light | None) -> None: ...
    def set_material(self, material: Material | None) -> None:
        """Give its meshes and its descendants' one material. None restores their own."""

    def pose(self, time: float, animation: int | str = 0) -> None:
        """Pose a loaded model at a time of one of its animations, in seconds."""

    @property
    def joints(self) -> dict[str, float | NDArray[np.float64]]:
        """A copy of the joints' values, for the robot that the entity is, holds or is a link of.

        They are radians and metres, as in MuJoCo's `qpos`. A ball joint has a quaternion w, x, y,
        z. A free joint has a position and such a quaternion, and a planar one x, y and an angle.
        """

    def set_joints(self, values: Mapping[str, ArrayLike]) -> None:
        """Set some of the robot's `joints` by name, also beyond their ranges. Mimic joints follow.

        An unknown name or a bad value is a `ValueError`, and changes nothing.
        """

    def find(self, name: str) -> Entity | None: ...
    def duplicate(self) -> Entity:
        """A copy of the entity and its descendants, which shares their meshes and textures."""

    def remove(self) -> None: ...

@final
class Snapshot:
    """Where every mesh of a scene was, to measure motion by."""

@final
class Scene:
    """An empty scene, or that of a model or scene file.

    `asset_root` is one folder or several that its files may read, in place of their surroundings.
    """

    def __new__(
        cls,
        path: _Path | None = None,
        *,
        variant: str | int | None = None,
        asset_root: _Roots | None = None,
    ) -> Self: ...
    def load(
        self,
        path: _Path,
        *,
        normalize: bool = False,
        up_axis: Literal["y", "z"] | None = None,
        variant: str | int | None = None,
        class_id: int | None = None,
        asset_root: _Roots | None = None,
    ) -> Entity:
        """Add a model. `normalize` centres it on the entity, and makes its longest side 1.

        `variant` is one of a glTF file's, or those of a USD file, as in `"color=red,wheels=wide"`.
        `up_axis` is the file's axis that points up. Without it, that is the one which the file
        declares, the usual one of a format of splats, or else +Y.
        """

    def export(self, path: _Path) -> None:
        """Write one self-contained .glb or .gltf file, or the splats as a .ply file.

        What the format cannot hold is a warning.
        """

    def add(
        self,
        mesh: Mesh,
        material: Material | None = None,
        *,
        position: _Vector = ...,
        name: str | None = None,
        class_id: int | None = None,
    ) -> Entity: ...
    def add_light(
        self, light: Light, *, position: _Vector = ..., direction: _Vector = ...
    ) -> Entity: ...
    @property
    def joints(self) -> dict[str, float | NDArray[np.float64]]:
        """As `Entity.joints`, for a scene that has one robot."""

    def set_joints(self, values: Mapping[str, ArrayLike]) -> None:
        """As `Entity.set_joints`, for a scene that has one robot."""

    def find(self, name: str) -> Entity | None: ...
    @property
    def bounds(self) -> NDArray[np.float64] | None:
        """The least and the greatest corner of the scene, or None if it is empty."""

    @property
    def origin(self) -> tuple[float, float, float]:
        """The point that coordinates count from. It is 0 except for a file in survey coordinates.

        A position or a camera may then also be given in the file's coordinates.
        """

    @property
    def cameras(self) -> list[Camera]:
        """A scene file's saved view, and then the files' cameras in the order of `--camera`."""

    def _default_camera(self, size: _Size) -> Camera: ...
    def _why_blank(self) -> tuple[str, bool] | None: ...
    def labels(self) -> dict[int, Entity]:
        """The entity that each value of the "id" output stands for. It never changes."""

    def snapshot(self) -> Snapshot: ...
    def save(self, path: _Path) -> None:
        """Write a scene file, which the command line and the editor open."""

@final
class CudaArray:
    """A result on the GPU, for the `from_dlpack` of PyTorch, JAX, CuPy or Warp, which copy nothing.

    It may be taken any number of times, also after its renderer has gone. Its memory is reused only
    once neither it nor any array that was made from it lives.
    """

    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def dtype(self) -> np.dtype[Any]: ...
    def __dlpack_device__(self) -> tuple[int, int]: ...
    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        """A capsule. `stream` waits for the render; None is the legacy stream, and -1 is none."""

@final
class Tensor:
    def __new__(cls, capsule: object) -> Self: ...
    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def dtype(self) -> str: ...
    def copy(self, has_columns: bool, components: int, stream: int) -> Array: ...

@final
class Array: ...

@final
class WorldSet:
    def __new__(cls, scene: Scene, count: int, bodies: Sequence[Entity]) -> Self: ...
    @property
    def origin(self) -> tuple[float, float, float]: ...
    def set_poses(self, poses: Array, order: str) -> None: ...
    def set_visibility(self, visible: Array) -> None: ...
    def set_scales(self, scales: Array) -> None: ...
    def set_base_colors(self, colors: Array, entities: Sequence[Entity]) -> None: ...
    def set_roughness(self, roughness: Array, entities: Sequence[Entity]) -> None: ...
    def set_textures(
        self, textures: Sequence[Texture], indices: Array, entities: Sequence[Entity]
    ) -> None: ...
    def set_geometries(
        self, meshes: Sequence[Mesh], indices: Array, entities: Sequence[Entity]
    ) -> None: ...
    def set_meshes(
        self, donors: Sequence[Entity], indices: Array, entities: Sequence[Entity]
    ) -> None: ...
    def set_environments(self, environments: Sequence[object], indices: Array) -> None: ...
    def set_light_directions(self, directions: Array, lights: Sequence[Entity] | None) -> None: ...
    def set_light_colors(self, colors: Array, lights: Sequence[Entity] | None) -> None: ...

@final
class Cameras:
    def __new__(
        cls,
        worlds: WorldSet,
        poses: Array,
        per_world: int,
        order: str,
        fov: float,
        intrinsics: Array | None,
        near: float | None,
        far: float | None,
        headlight: Entity | None,
        mounts: Sequence[Entity | None] | None,
        next_poses: Array | None,
        next_cameras: Array | None,
    ) -> Self: ...
    def render_to_host(
        self, engine: Engine, size: _Size, outputs: Sequence[str], keywords: Mapping[str, object]
    ) -> tuple[float, list[NDArray[np.uint8]]]: ...
    def render_to_cuda(
        self,
        engine: Engine,
        size: _Size,
        outputs: Sequence[tuple[str, Sequence[int]]],
        keywords: Mapping[str, object],
        stream: int,
    ) -> tuple[float, list[CudaArray]]: ...

@final
class Engine:
    def __new__(
        cls, gpu: str | None, require_gpu: bool, validate: bool, memory_budget: int | None
    ) -> Self: ...
    @property
    def adapter(self) -> str: ...
    @property
    def gpu_memory(self) -> int: ...
    @property
    def resident_memory(self) -> int: ...
    def cuda_ordinal(self) -> int: ...
    def fill(
        self,
        scene: Scene,
        cameras: Sequence[Camera],
        next_cameras: Sequence[Camera] | None,
        size: _Size,
        next_pose: Snapshot | None,
        keywords: Mapping[str, object],
        outputs: Sequence[tuple[str, NDArray[np.uint8]]],
    ) -> float: ...

def boxes(ids: NDArray[np.uint32]) -> dict[int, tuple[int, int, int, int]]:
    """The left, top, width and height of the box around each value but 0 in one view's ids."""

def orbit(
    scene: Scene,
    views: int,
    *,
    azimuth: float | None = None,
    elevation: float | None = None,
    distance: float | None = None,
    fov: float | None = None,
    size: _Size = ...,
) -> list[Camera]:
    """Cameras that are evenly spaced around a scene, as `pyrolith batch --views` places them.

    The keywords are those of `Camera.orbit`, and `azimuth` is the first camera's.
    """

def channels() -> list[tuple[str, int, str]]: ...
def check_settings(keywords: Mapping[str, object]) -> None: ...
def encode_png(pixels: NDArray[np.uint8]) -> bytes: ...
def save_image(pixels: NDArray[np.uint8], path: _Path) -> None: ...
def run_command(launcher: Sequence[str], args: Sequence[str]) -> int: ...
