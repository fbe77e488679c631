"""MuJoCo's materials and textures, as physically based ones."""

from functools import cache

import mujoco
import numpy as np
from mujoco import mjtTexture, mjtTextureRole

from .._native import Material, Texture
from . import _cube_map
from ._arrays import Array, linear

DEFAULT_RGBA = (0.5, 0.5, 0.5, 1.0)
DEFAULT_SHININESS = DEFAULT_SPECULAR = 0.5
# Where two roles fill one slot, the later one wins.
SLOTS = [
    (mjtTextureRole.mjTEXROLE_RGB, "base_color"),
    (mjtTextureRole.mjTEXROLE_RGBA, "base_color"),
    (mjtTextureRole.mjTEXROLE_NORMAL, "normal"),
    (mjtTextureRole.mjTEXROLE_EMISSIVE, "emissive"),
    (mjtTextureRole.mjTEXROLE_ORM, "metallic_roughness"),
    (mjtTextureRole.mjTEXROLE_ORM, "occlusion"),
    (mjtTextureRole.mjTEXROLE_OCCLUSION, "occlusion"),
]


def pixels(model: mujoco.MjModel, texture: int) -> Array:
    shape = model.tex_height[texture], model.tex_width[texture], model.tex_nchannel[texture]
    return np.reshape(model.tex_data[model.tex_adr[texture] :][: np.prod(shape)], shape)


def rgba(model: mujoco.MjModel, geom: int) -> tuple[float, ...]:
    """As in MuJoCo, a geom's own colour overrides its material's unless it is the default."""
    own, material = tuple(model.geom_rgba[geom].tolist()), model.geom_matid[geom]
    return own if material < 0 or own != DEFAULT_RGBA else tuple(model.mat_rgba[material].tolist())


def is_cube(model: mujoco.MjModel, material: int) -> bool:
    """Whether its first texture is a cube. All of a material's textures share one mapping."""
    textures = [texture for texture in model.mat_texid[material] if texture >= 0]
    return bool(textures) and int(model.tex_type[textures[0]]) != mjtTexture.mjTEXTURE_2D


def phong_roughness(shininess: float, specular: float) -> float:
    """Walter et al. 2007 relate the exponent to alpha. A weak highlight becomes a wide one."""
    roughness: float = (2 / (128 * max(shininess, 0) + 2)) ** 0.25
    return 1 - (1 - roughness) * min(max(specular, 0) / DEFAULT_SPECULAR, 1)


class Materials:
    """Converts each texture and each material once."""

    def __init__(self, model: mujoco.MjModel) -> None:
        self.model = model
        self.texture, self.material = cache(self.new_texture), cache(self.new_material)

    def of_geom(self, geom: int) -> Material:
        return self.material(int(self.model.geom_matid[geom]), rgba(self.model, geom))

    def image(self, texture: int) -> Array:
        image = pixels(self.model, texture)
        is_flat = int(self.model.tex_type[texture]) == mjtTexture.mjTEXTURE_2D
        return image if is_flat else _cube_map.atlas(image)

    def new_texture(self, texture: int) -> Texture:
        image = self.image(texture)
        return Texture(image[..., 0] if image.shape[2] < 3 else image)

    def opacity(self, texture: int) -> Texture:
        """Pyrolith reads opacity from alpha."""
        return Texture(self.image(texture)[..., :1].repeat(4, -1))

    def pack(self, roughness: int, metallic: int) -> Texture:
        """glTF keeps roughness in green and metallic in blue. A missing texture counts as white."""
        white = np.full((1, 1, 1), 255, np.uint8)
        images = [
            self.image(texture) if texture >= 0 else white for texture in (roughness, metallic)
        ]
        height, width = np.max([image.shape[:2] for image in images], 0)
        packed = np.zeros((height, width, 3), np.uint8)
        for channel, image in enumerate(images, 1):
            rows = np.arange(height) * image.shape[0] // height
            columns = np.arange(width) * image.shape[1] // width
            packed[..., channel] = image[rows][:, columns, 0]
        return Texture(packed)

    def new_material(self, index: int, colour: tuple[float, ...]) -> Material:
        model, base_color, alpha = self.model, linear(colour[:3]), min(colour[3], 1)
        if index < 0:
            roughness = phong_roughness(DEFAULT_SHININESS, DEFAULT_SPECULAR)
            return Material(base_color, roughness=roughness, alpha=alpha)

        by_role = model.mat_texid[index].tolist()
        used = {slot: by_role[role] for role, slot in SLOTS if by_role[role] >= 0}
        textures = {slot: self.texture(texture) for slot, texture in used.items()}
        if (opacity_map := by_role[mjtTextureRole.mjTEXROLE_OPACITY]) >= 0:
            textures["opacity"] = self.opacity(opacity_map)
        roughness_map = by_role[mjtTextureRole.mjTEXROLE_ROUGHNESS]
        metallic_map = by_role[mjtTextureRole.mjTEXROLE_METALLIC]
        if "metallic_roughness" in used:
            roughness_map = metallic_map = used["metallic_roughness"]
        elif max(roughness_map, metallic_map) >= 0:
            textures["metallic_roughness"] = self.pack(roughness_map, metallic_map)

        # A negative factor is one that the model does not give.
        roughness, metallic = model.mat_roughness[index], model.mat_metallic[index]
        if roughness < 0:
            phong = phong_roughness(model.mat_shininess[index], model.mat_specular[index])
            roughness = 1 if roughness_map >= 0 else phong
        if metallic < 0:
            metallic = 1 if metallic_map >= 0 else 0

        emission = max(model.mat_emission[index], 0)
        emissive = np.full(3, emission or 1) if "emissive" in used else emission * base_color
        if emission and "base_color" in textures:
            textures.setdefault("emissive", textures["base_color"])
        has_alpha = "base_color" in used and model.tex_nchannel[used["base_color"]] == 4
        is_blended = has_alpha and pixels(model, used["base_color"])[..., 3].min() < 255
        return Material(
            base_color,
            metallic=min(metallic, 1),
            roughness=min(roughness, 1),
            emissive=emissive,
            alpha=alpha,
            alpha_mode="blend" if is_blended else None,
            textures=textures,
        )
