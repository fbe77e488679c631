"""Names what MuJoCo's renderer would show, and Pyrolith does not."""

from collections.abc import Collection

import mujoco
import numpy as np
from mujoco import mjtLightType, mjtWrap


def omissions(model: mujoco.MjModel, geoms: Collection[int]) -> list[str]:
    options = mujoco.MjvOption()

    def shown(kind: str, groups: np.ndarray) -> np.ndarray:
        group = getattr(model, f"{kind}_group").clip(0, mujoco.mjNGROUP - 1)
        return np.asarray((groups[group] > 0) & (getattr(model, f"{kind}_rgba")[:, 3] > 0))

    is_spatial = model.wrap_type[model.tendon_adr] != int(mjtWrap.mjWRAP_JOINT)
    image_lights = model.light_type == int(mjtLightType.mjLIGHT_IMAGE)
    shadowless_lights = model.light_active & ~model.light_castshadow
    has_shadows = (model.light_active & model.light_castshadow).any()
    counts = {
        "skins": shown("skin", options.skingroup).sum(),
        "flexes": shown("flex", options.flexgroup).sum(),
        "tendons": (shown("tendon", options.tendongroup) & is_spatial).sum(),
        "sites": shown("site", options.sitegroup).sum(),
        "image lights": (image_lights & model.light_active).sum(),
        "lens distortions": model.cam_distortion.any(1).sum(),
        'castshadow="false" on lights': has_shadows * shadowless_lights.sum(),
        'castshadow="false" on geoms': has_shadows
        * (model.geom_castshadow[list(geoms)] == 0).sum(),
    }
    return [f"{name} ({count})" for name, count in counts.items() if count]
