"""Many worlds of one model."""

import operator
import warnings
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any, Literal, Unpack

import mujoco
import numpy as np

from .. import _worlds
from .._dlpack import AnyArray
from .._native import Entity, Environment, PyrolithWarning, Scene
from .._renderer import Renderer, TorchDevice
from .._types import Output, Settings
from .._views import Size
from . import _cameras, _poses
from ._geoms import add_geoms
from ._lights import add_lights
from ._omissions import omissions
from ._sky import check_upright

Name = str | int
"""The name or the id of an element of the model."""


def find(argument: str, name: Name, element: Callable[[Name], Any]) -> int:
    try:
        return int(element(name if isinstance(name, str) else operator.index(name)).id)
    except (KeyError, IndexError) as error:
        raise ValueError(f"{argument}: {error.args[0]}") from None
    except TypeError:
        raise TypeError(f"{argument} takes names and ids, and not {name!r}") from None


class ZUpWorlds(_worlds.Worlds):
    """Worlds that refuse an environment whose top is not +Z."""

    def set_environments(
        self,
        environments: Iterable[Environment | Literal["studio", "sky"] | None],
        indices: AnyArray,
    ) -> None:
        choices = _worlds.tuple_of("environments", environments, Environment, str, type(None))
        for choice in choices:
            check_upright("environments", choice)
        super().set_environments(choices, indices)


class Worlds:
    """`count` worlds of a model, which all start in its default pose.

    The model is read once. `groups` are the geom groups to show. Geoms that are welded to the world
    are shared by all worlds, except for those in `movable`, which take their poses from the data.
    """

    scene: Scene
    """The geoms and the lights. An edit shows in all worlds."""
    worlds: _worlds.Worlds
    """What varies between worlds. Its bodies are the geoms and the lights that can move."""
    geoms: dict[int, Entity]
    """The entity of each geom that is shown, by the geom's id."""
    lights: dict[int, Entity]
    """The entity of each active light, by the light's id."""
    headlight: Entity | None
    """The light that each camera carries in its own view, if the model has one."""
    settings: Settings
    """The model's sky and shadows, as defaults for the keywords of `render`."""

    def __init__(
        self,
        model: mujoco.MjModel,
        count: int = 1,
        *,
        groups: Collection[int] = (0, 1, 2),
        movable: Iterable[Name] = (),
    ) -> None:
        if not isinstance(model, mujoco.MjModel):
            raise TypeError(f"model must be a mujoco.MjModel, and is a {type(model).__name__}")
        if not all(group in range(mujoco.mjNGROUP) for group in groups):
            raise ValueError(f"groups must be from 0 to {mujoco.mjNGROUP - 1}")
        self._model, self._free_camera = model, _cameras.free_pose(model)
        data = mujoco.MjData(model)
        for stage in (mujoco.mj_kinematics, mujoco.mj_comPos, mujoco.mj_camlight):
            stage(model, data)
        rest = _poses.from_host([data], self._free_camera)

        self.scene = Scene()
        self.geoms = add_geoms(self.scene, model, rest.array[0], groups)
        lighting = add_lights(self.scene, model, data)
        self.lights, self.settings = lighting.lights, lighting.settings
        self.headlight = lighting.headlight
        if left_out := omissions(model, self.geoms):
            warnings.warn(f"left out of the model: {', '.join(left_out)}", PyrolithWarning, 2)

        moves = (model.body_weldid != 0) | (model.body_mocapid[model.body_rootid] >= 0)
        geom_moves = moves[model.geom_bodyid]
        geom_moves[[find("movable", name, model.geom) for name in movable]] = True
        is_tracking = model.light_mode != int(mujoco.mjtCamLight.mjCAMLIGHT_FIXED)
        light_moves = moves[model.light_bodyid] | is_tracking
        bodies = {geom: entity for geom, entity in self.geoms.items() if geom_moves[geom]}
        bodies |= {model.ngeom + i: entity for i, entity in self.lights.items() if light_moves[i]}
        self.worlds = ZUpWorlds(self.scene, count, bodies.values())
        self._body_columns = tuple(bodies)
        self._table = _poses.Table(rest.array.repeat(count, 0), rest.gather)
        self._pose()

    def set_data(self, data: Any) -> None:
        """Copy the poses from an `MjData` for each world, or from the data of MJX or MuJoCo Warp.

        Data that is on the GPU stays there, and the host does not wait for it.
        """
        self._table = self._read(data)
        self._pose()

    def render(
        self,
        renderer: Renderer,
        cameras: Name | None | Sequence[Name | None] = None,
        size: Size = (128, 128),
        outputs: Iterable[Output] = ("color",),
        *,
        intrinsics: AnyArray | None = None,
        next_data: Any = None,
        device: str | TorchDevice = "cpu",
        **settings: Unpack[Settings],
    ) -> Any:
        """Render one of the model's cameras or a list of them, as `Renderer.render_worlds` does.

        None is MuJoCo's free camera. The output "id" is the geom's id + 1, and "class" is its
        body's id + 1. Motion is measured on the way to `next_data`.
        """
        model, settings = self._model, self.settings | settings
        check_upright("environment", settings.get("environment"))
        if settings.get("ground") is not None:
            raise ValueError("ground would be a wall, since +Z is up. Add a plane to the model")
        for name in ("fog", "env_rotation"):
            if settings.get(name):
                raise ValueError(f"{name} would lie on its side, since +Z is up. Leave it out")
        is_list = isinstance(cameras, Sequence) and not isinstance(cameras, str)
        names: Any = cameras if is_list else [cameras]
        ids = [
            model.ncam if name is None else find("cameras", name, model.camera) for name in names
        ]
        if not ids:
            raise ValueError("cameras must name at least one camera")
        for camera in ids:
            _cameras.check_projection(model, camera)
        if intrinsics is None:
            lenses = np.array([_cameras.intrinsics(model, camera, size) for camera in ids], "f4")
            lenses = lenses[None].repeat(self.worlds.count, 0)
            intrinsics = lenses if is_list else lenses[:, 0]

        columns = tuple(model.ngeom + model.nlight + camera for camera in ids)
        wanted = columns if is_list else columns[0]
        following = None if next_data is None else self._read(next_data)
        return renderer.render_worlds(
            self.worlds,
            self._table.take(wanted),
            size,
            outputs,
            intrinsics=intrinsics,
            near=model.vis.map.znear * model.stat.extent,
            far=model.vis.map.zfar * model.stat.extent,
            headlight=self.headlight,
            next_poses=self._body_poses(following) if following else None,
            next_cameras=following.take(wanted) if following else None,
            order="wxyz",
            device=device,
            **settings,
        )

    def _read(self, data: Any) -> _poses.Table:
        return _poses.read(self._model, self.worlds.count, data, self._free_camera)

    def _body_poses(self, table: _poses.Table) -> Any:
        return table.take(self._body_columns) if self._body_columns else None

    def _pose(self) -> None:
        if (poses := self._body_poses(self._table)) is not None:
            self.worlds.set_poses(poses, order="wxyz")
