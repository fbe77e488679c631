"""Many copies of one scene, each with its own poses and its own look."""

import operator
import warnings
from collections.abc import Iterable, Sequence
from typing import Any, Literal

from ._dlpack import FLAGS, FLOATS, INDICES, AnyArray, Borrowed, Shape, borrow
from ._native import (
    Array,
    Cameras,
    Entity,
    Environment,
    Error,
    Mesh,
    PyrolithWarning,
    Scene,
    Texture,
    WorldSet,
)

Order = Literal["xyzw", "wxyz"]
"""The order of a quaternion's components."""


class TooManyWorldsError(Error, MemoryError):
    """The worlds of one call do not fit the GPU's memory. `fitting` is how many would."""

    def __init__(self, message: str, fitting: int = 0) -> None:
        super().__init__(message)
        self.fitting = fitting


class Worlds:
    """`count` copies of a scene, in each of which the entities `bodies` have a pose of their own.

    A body's descendants follow it, unless they are bodies too. Edits to the scene show in all.

    Each setter takes a NumPy array, lists, or anything with `__dlpack__` on the CPU or a CUDA
    device. It copies the array, on the current stream of the array's library, and replaces what it
    set before. The first axis is the world. Numbers are float32, and indices int32 or int64.
    """

    def __init__(self, scene: Scene, count: int, bodies: Iterable[Entity] = ()) -> None:
        if not isinstance(scene, Scene):
            raise TypeError(f"scene must be a Scene, and is {type(scene).__name__}")
        try:
            count = operator.index(count)
        except TypeError:
            raise TypeError(f"count must be a whole number, and is {count!r}") from None
        if not 1 <= count < 2**32:
            raise ValueError(f"count must be from 1 to {2**32 - 1}, and is {count}")
        self._scene, self._count = scene, count
        self._bodies = tuple_of("bodies", bodies, Entity)
        self._native = WorldSet(scene, count, self._bodies)
        self._library: str | None = None
        if any(self.origin):
            message = f"the scene lies far from zero, so poses count from {self.origin}"
            warnings.warn(f"{message}, which is Worlds.origin", PyrolithWarning, stacklevel=2)

    @property
    def scene(self) -> Scene:
        return self._scene

    @property
    def count(self) -> int:
        return self._count

    @property
    def bodies(self) -> tuple[Entity, ...]:
        return self._bodies

    @property
    def origin(self) -> tuple[float, float, float]:
        """The point that the poses of bodies and cameras count from.

        It is 0 unless the scene was built in survey coordinates, which float32 cannot hold.
        """
        return self._native.origin

    def __len__(self) -> int:
        return self._count

    def __repr__(self) -> str:
        return f"<Worlds: {self._count}, with {len(self._bodies)} bodies each>"

    def set_poses(self, poses: AnyArray, order: Order = "xyzw") -> None:
        """(count, bodies, 7): a position and a quaternion, in the world.

        A body keeps the scale that it has in the scene. A pose that is not finite hides it.
        """
        self._native.set_poses(self._poses("poses", poses).copy(), order)

    def set_visibility(self, visible: AnyArray) -> None:
        """(count, bodies) of bool."""
        borrowed = self._borrow("visible", visible, FLAGS, (len(self._bodies),))
        self._native.set_visibility(borrowed.copy())

    def set_scales(self, scales: AnyArray) -> None:
        """(count, bodies), or (count, bodies, 3) for a factor along each of a body's axes."""
        bodies = len(self._bodies)
        borrowed = self._borrow("scales", scales, FLOATS, (bodies,), (bodies, 3))
        self._native.set_scales(borrowed.copy(components=3))

    def set_base_colors(self, colors: AnyArray, entities: Iterable[Entity] | None = None) -> None:
        """(count, entities, 3), linear. Here and below, the entities are by default the bodies."""
        chosen = self._entities(entities)
        borrowed = self._borrow("colors", colors, FLOATS, (len(chosen), 3))
        self._native.set_base_colors(borrowed.copy(), chosen)

    def set_roughness(self, roughness: AnyArray, entities: Iterable[Entity] | None = None) -> None:
        """(count, entities), from 0 to 1."""
        chosen = self._entities(entities)
        borrowed = self._borrow("roughness", roughness, FLOATS, (len(chosen),))
        self._native.set_roughness(borrowed.copy(), chosen)

    def set_textures(
        self,
        textures: Iterable[Texture],
        indices: AnyArray,
        entities: Iterable[Entity] | None = None,
    ) -> None:
        """Choose among base colour textures. `indices` is (count, entities), and -1 keeps its own."""
        choices, chosen = tuple_of("textures", textures, Texture), self._entities(entities)
        borrowed = self._borrow("indices", indices, INDICES, (len(chosen),))
        self._native.set_textures(choices, borrowed.copy(), chosen)

    def set_meshes(
        self,
        meshes: Iterable[Mesh] | Iterable[Entity],
        indices: AnyArray,
        entities: Iterable[Entity] | None = None,
    ) -> None:
        """Choose among meshes. `indices` is (count, entities), and -1 keeps its own.

        With each `Mesh`, an entity keeps its material. An `Entity`, which may be in another scene,
        lends its mesh together with its materials.
        """
        choices, chosen = tuple_of("meshes", meshes, Mesh, Entity), self._entities(entities)
        copied = self._borrow("indices", indices, INDICES, (len(chosen),)).copy()
        if all(isinstance(choice, Mesh) for choice in choices):
            self._native.set_geometries(choices, copied, chosen)
        elif all(isinstance(choice, Entity) for choice in choices):
            self._native.set_meshes(choices, copied, chosen)
        else:
            raise TypeError("meshes must be all Mesh or all Entity")

    def set_environments(
        self,
        environments: Iterable[Environment | Literal["studio", "sky"] | None],
        indices: AnyArray,
    ) -> None:
        """Choose among environments. `indices` is (count,)."""
        choices = tuple_of("environments", environments, Environment, str, type(None))
        borrowed = self._borrow("indices", indices, INDICES, ())
        self._native.set_environments(choices, borrowed.copy(has_columns=False))

    def set_light_directions(
        self, directions: AnyArray, lights: Iterable[Entity] | None = None
    ) -> None:
        """Where light shines to: (count, 3) for the main light, or (count, lights, 3)."""
        self._native.set_light_directions(*self._for_lights("directions", directions, lights))

    def set_light_colors(self, colors: AnyArray, lights: Iterable[Entity] | None = None) -> None:
        """Linear colours: (count, 3) for the main light, or (count, lights, 3)."""
        self._native.set_light_colors(*self._for_lights("colors", colors, lights))

    def _borrow(self, name: str, array: AnyArray, dtypes: Sequence[str], *rows: Shape) -> Borrowed:
        """Borrow an array that has one of the shapes `rows` for each world."""
        borrowed = borrow(name, array, dtypes, *[(self._count, *row) for row in rows])
        if borrowed.ordinal is not None:
            # A stream may be destroyed before the next render, so its library is asked again then.
            self._library = borrowed.library
        return borrowed

    def _poses(self, name: str, poses: AnyArray) -> Borrowed:
        return self._borrow(name, poses, FLOATS, (len(self._bodies), 7))

    def _entities(self, entities: Iterable[Entity] | None) -> tuple[Entity, ...]:
        return self._bodies if entities is None else tuple_of("entities", entities, Entity)

    def _for_lights(
        self, name: str, vectors: AnyArray, lights: Iterable[Entity] | None
    ) -> tuple[Array, tuple[Entity, ...] | None]:
        chosen = None if lights is None else tuple_of("lights", lights, Entity)
        count = 1 if chosen is None else len(chosen)
        rows: list[Shape] = [(3,), (1, 3)] if count == 1 else [(count, 3)]
        borrowed = self._borrow(name, vectors, FLOATS, *rows)
        return borrowed.copy(has_columns=len(borrowed.tensor.shape) == 3), chosen

    def _cameras(
        self,
        cameras: AnyArray,
        fov: float,
        intrinsics: AnyArray | None,
        near: float | None,
        far: float | None,
        headlight: Entity | None,
        mounts: Entity | Iterable[Entity | None] | None,
        next_poses: AnyArray | None,
        next_cameras: AnyArray | None,
        order: Order,
    ) -> tuple[Cameras, tuple[int, ...]]:
        """The cameras of one call, and the axes that their views are stacked along."""
        if not 0 < fov < 180:
            raise ValueError(f"fov must be between 0 and 180 degrees, and is {fov}")
        if near is not None and not 0 < near < float("inf"):
            raise ValueError(f"near must be finite and above 0, and is {near}")
        if not isinstance(headlight, Entity | None):
            raise TypeError(f"headlight must be an Entity, and is a {type(headlight).__name__}")
        poses = self._borrow("cameras", cameras, FLOATS, (7,), ("cameras", 7))
        axes = poses.tensor.shape[:-1]
        has_columns = len(axes) == 2
        per_world = axes[1] if has_columns else 1
        if mounts is not None:
            mounts = [mounts] if isinstance(mounts, Entity) else mounts
            mounts = tuple_of("mounts", mounts, Entity, type(None))
            if len(mounts) != per_world:
                wanted = f"a body or None for each of a world's {per_world} cameras"
                raise ValueError(f"mounts must have {wanted}, and has {len(mounts)}")

        def for_each_camera(name: str, array: AnyArray | None, width: int) -> Array | None:
            if array is None:
                return None
            return self._borrow(name, array, FLOATS, (*axes[1:], width)).copy(has_columns)

        native = Cameras(
            self._native,
            poses.copy(has_columns),
            per_world,
            order,
            fov,
            for_each_camera("intrinsics", intrinsics, 4),
            near,
            far,
            headlight,
            mounts,
            None if next_poses is None else self._poses("next_poses", next_poses).copy(),
            for_each_camera("next_cameras", next_cameras, 7),
        )
        return native, axes


def tuple_of(name: str, items: Any, *kinds: type) -> tuple[Any, ...]:
    """The items of the argument `name`, each of which must be of one of these kinds."""
    if isinstance(items, Iterable):
        items = tuple(items)
        wrong = [f"has a {type(item).__name__}" for item in items if not isinstance(item, kinds)]
    else:
        wrong = [f"is a {type(items).__name__}"]
    if wrong:
        wanted = " or ".join(kind.__name__ for kind in kinds)
        raise TypeError(
            f"{name} must be a list of {wanted}, and {wrong[0]}".replace("NoneType", "None")
        )
    return tuple(items)
