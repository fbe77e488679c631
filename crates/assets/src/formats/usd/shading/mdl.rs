//! What can be had of the MDL modules that come with Omniverse, from their inputs alone.

use glam::{Affine2, Vec2, Vec4};

use super::Role::{self, *};
use super::network::{Input, Map};
use super::surfaces::{Inputs, Row, Surface, WHITE_NITS, scale};

const OMNI_PBR: &[Row] = &[
    (BaseColor, "diffuse_color_constant", 0.2),
    (Metallic, "metallic_constant", 0.0),
    (Roughness, "reflection_roughness_constant", 0.5),
];
const OMNI_GLASS: &[Row] = &[
    (BaseColor, "glass_color", 1.0),
    (Roughness, "frosting_roughness", 0.0),
    (Transmission, "transmission", 1.0),
    (Ior, "glass_ior", 1.491),
];
const OMNI_SURFACE: &[Row] = &[
    (BaseColor, "diffuse_reflection_color", 1.0),
    (BaseColor, "diffuse_reflection_weight", 0.8),
    (Metallic, "metalness", 0.0),
    (Roughness, "specular_reflection_roughness", 0.2),
    (Emissive, "emission_color", 1.0),
    (Emissive, "emission_weight", 0.0),
    (Clearcoat, "coat_weight", 0.0),
    (Transmission, "specular_transmission_weight", 0.0),
    (Transmission, "enable_specular_transmission", 0.0),
    (Ior, "specular_reflection_ior", 1.5),
];
const GLTF: &[Row] = &[
    (BaseColor, "base_color_factor", 1.0),
    (Metallic, "metallic_factor", 1.0),
    (Roughness, "roughness_factor", 1.0),
    (Emissive, "emissive_factor", 0.0),
    (Emissive, "emissive_strength", 1.0),
    (Transmission, "transmission_factor", 0.0),
];

/// A file that takes the place of a constant: its role, its input, and the one channel that is read.
type Texture = (Role, &'static str, Option<usize>);

const OMNI_PBR_TEXTURES: &[Texture] = &[
    (BaseColor, "diffuse_texture", None),
    (BaseColor, "AlbedoTexture", None),
    (Metallic, "metallic_texture", None),
    (Roughness, "reflectionroughness_texture", None),
    (Normal, "normalmap_texture", None),
];
const ORM_TEXTURES: &[Texture] = &[
    (Occlusion, "ORM_texture", Some(0)),
    (Roughness, "ORM_texture", Some(1)),
    (Metallic, "ORM_texture", Some(2)),
];
const OMNI_SURFACE_TEXTURES: &[Texture] = &[
    (BaseColor, "diffuse_reflection_color_image", None),
    (Metallic, "metalness_image", None),
    (Roughness, "specular_reflection_roughness_image", None),
    (Normal, "geometry_normal_image", None),
];
/// These inputs are connected to a lookup, which has the file.
const GLTF_TEXTURES: &[Texture] = &[
    (BaseColor, "base_color_texture", None),
    (Opacity, "base_color_texture", Some(3)),
    (Roughness, "metallic_roughness_texture", Some(1)),
    (Metallic, "metallic_roughness_texture", Some(2)),
    (Normal, "normal_texture", None),
    (Occlusion, "occlusion_texture", Some(0)),
    (Emissive, "emissive_texture", None),
];

impl Surface<'_, '_> {
    /// Reads a module by its file's name. One that is unknown may well use the names of OmniPBR.
    pub(super) fn mdl(&self, module: &str) -> Inputs {
        let name = module.rsplit(['/', '\\']).next().unwrap_or_default();
        if module.ends_with("gltf/pbr.mdl") {
            self.mdl_gltf()
        } else if name.starts_with("OmniSurface") {
            self.omni_surface()
        } else if name.starts_with("OmniGlass") || name.ends_with("Glass.mdl") {
            self.textured(self.table(OMNI_GLASS), &[(BaseColor, "glass_color_texture", None)])
        } else {
            self.omni_pbr()
        }
    }

    fn omni_pbr(&self) -> Inputs {
        let mut inputs = self.table(OMNI_PBR);
        let mut textures = OMNI_PBR_TEXTURES.to_vec();
        if self.is_on("enable_ORM_texture") {
            textures.extend(ORM_TEXTURES);
        }
        if self.is_on("ao_to_diffuse") {
            textures.push((Occlusion, "ao_texture", None));
        }
        if self.is_on("enable_opacity") {
            inputs.extend(self.table(&[
                (Opacity, "opacity_constant", 1.0),
                (OpacityThreshold, "opacity_threshold", 0.0),
            ]));
            if self.is_on("enable_opacity_texture") {
                let channel = (self.number("opacity_mode") == Some(0.0)).then_some(3);
                textures.push((Opacity, "opacity_texture", channel));
            }
        }
        if self.is_on("enable_emission") {
            let color = self.color("emissive_color").unwrap_or(Vec4::new(1.0, 0.1, 0.1, 1.0));
            inputs.insert(Emissive, Input::constant(color));
            textures.push((Emissive, "emissive_mask_texture", None));
            textures.push((Emissive, "emissive_color_texture", None));
        }
        let mut inputs = self.textured(inputs, &textures);
        // These textures are mixed into their constants, by default not at all.
        let influences = [
            (Metallic, "metallic_texture_influence"),
            (Roughness, "reflection_roughness_texture_influence"),
        ];
        for (role, name) in influences {
            if let Some(Input { value, map: Some(map), .. }) = inputs.get_mut(&role) {
                let influence = self.number(name).unwrap_or(0.0);
                (map.scale, map.bias) = (Vec4::splat(influence), *value * (1.0 - influence));
            }
        }
        if let Some(Input { map: Some(map), .. }) = inputs.get_mut(&BaseColor) {
            map.scale *= self.number("albedo_brightness").unwrap_or(1.0);
        }
        if let Some(Input { map: Some(map), .. }) = inputs.get_mut(&Normal) {
            let slope = self.number("bump_factor").unwrap_or(1.0);
            map.bias = -Vec4::new(slope, slope, 1.0, 0.0);
            map.scale = -2.0 * map.bias;
        }
        let nits = self.number("emissive_intensity").unwrap_or(40.0);
        scale(&mut inputs, BaseColor, self.color("diffuse_tint").unwrap_or(Vec4::ONE));
        scale(&mut inputs, Emissive, Vec4::splat(nits / WHITE_NITS));
        inputs
    }

    fn omni_surface(&self) -> Inputs {
        let mut inputs = self.textured(self.table(OMNI_SURFACE), OMNI_SURFACE_TEXTURES);
        let nits = self.number("emission_intensity").unwrap_or(1.0);
        scale(&mut inputs, Emissive, Vec4::splat(nits / WHITE_NITS));
        self.tinted(inputs, "specular_transmission_color")
    }

    fn mdl_gltf(&self) -> Inputs {
        let mut inputs = self.table(GLTF);
        inputs.extend(self.table(&[(Opacity, "base_alpha", 1.0)]));
        for &(role, name, channel) in GLTF_TEXTURES {
            let lookup = self.network.source(self.shader, format!("inputs:{name}"));
            if let Some(map) = lookup.and_then(|lookup| self.network.file(lookup, "texture")) {
                let input = inputs.entry(role).or_insert(Input::constant(Vec4::ONE));
                input.map = Some(Map { channel, scale: input.value, ..map });
            }
        }
        self.with_alpha_mode(inputs)
    }

    fn color(&self, name: &str) -> Option<Vec4> {
        self.network.value(self.shader, name)
    }

    fn textured(&self, mut inputs: Inputs, textures: &[Texture]) -> Inputs {
        let vector = |name| self.network.value::<Vec2>(self.shader, name);
        let transform = Affine2::from_scale_angle_translation(
            vector("texture_scale").unwrap_or(Vec2::ONE),
            self.number("texture_rotate").unwrap_or(0.0).to_radians(),
            vector("texture_translate").unwrap_or_default(),
        );
        for &(role, name, channel) in textures {
            if let Some(mut map) = self.network.file(self.shader, name) {
                (map.channel, map.placement.transform) = (channel, transform);
                inputs.entry(role).or_insert(Input::constant(Vec4::ONE)).map = Some(map);
            }
        }
        inputs
    }
}
