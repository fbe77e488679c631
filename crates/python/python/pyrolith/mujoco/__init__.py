"""Many worlds of a MuJoCo model. Everything keeps MuJoCo's axes, in which +Z is up."""

from importlib.util import find_spec

if find_spec("mujoco") is None:
    raise ModuleNotFoundError(
        "pyrolith.mujoco needs MuJoCo. Install it with: pip install 'pyrolith[mujoco]'",
        name="mujoco",
    )

from ._sky import environment
from ._worlds import Worlds

__all__ = ["Worlds", "environment"]
