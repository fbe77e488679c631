//! Surface shaders: `UsdPreviewSurface`, and what can be had of MaterialX and MDL.

use std::collections::BTreeMap;

use glam::{Affine2, Vec2, Vec4};

use super::Role::{self, *};
use super::network::{Input, Network};
use crate::formats::usd::stage::Prim;

/// An input's role, its name and its default.
type Row = (Role, &'static str, f32);
type Inputs = BTreeMap<Role, Input>;

/// A shader's inputs. A role's second row scales its first.
const PREVIEW_SURFACE: &[Row] = &[
    (BaseColor, "diffuseColor", 0.18),
    (Opacity, "opacity", 1.0),
    (OpacityThreshold, "opacityThreshold", 0.0),
    (Metallic, "metallic", 0.0),
    (Roughness, "roughness", 0.5),
    (Normal, "normal", 0.0),
    (Occlusion, "occlusion", 1.0),
    (Emissive, "emissiveColor", 0.0),
    (Clearcoat, "clearcoat", 0.0),
    (ClearcoatRoughness, "clearcoatRoughness", 0.01),
    (Ior, "ior", 1.5),
];
const STANDARD_SURFACE: &[Row] = &[
    (BaseColor, "base_color", 0.8),
    (BaseColor, "base", 1.0),
    (Opacity, "opacity", 1.0),
    (Metallic, "metalness", 0.0),
    (Roughness, "specular_roughness", 0.2),
    (Normal, "normal", 0.0),
    (Emissive, "emission_color", 1.0),
    (Emissive, "emission", 0.0),
    (Clearcoat, "coat", 0.0),
    (ClearcoatRoughness, "coat_roughness", 0.1),
    (SheenColor, "sheen_color", 1.0),
    (SheenColor, "sheen", 0.0),
    (SheenRoughness, "sheen_roughness", 0.3),
    (Transmission, "transmission", 0.0),
    (Ior, "specular_IOR", 1.5),
];
const OPEN_PBR: &[Row] = &[
    (BaseColor, "base_color", 0.8),
    (BaseColor, "base_weight", 1.0),
    (Opacity, "geometry_opacity", 1.0),
    (Metallic, "base_metalness", 0.0),
    (Roughness, "specular_roughness", 0.3),
    (Normal, "geometry_normal", 0.0),
    (Emissive, "emission_color", 1.0),
    (Emissive, "emission_luminance", 0.0),
    (Clearcoat, "coat_weight", 0.0),
    (ClearcoatRoughness, "coat_roughness", 0.0),
    (SheenColor, "fuzz_color", 1.0),
    (SheenColor, "fuzz_weight", 0.0),
    (SheenRoughness, "fuzz_roughness", 0.5),
    (Transmission, "transmission_weight", 0.0),
    (Ior, "specular_ior", 1.5),
];
const GLTF_PBR: &[Row] = &[
    (BaseColor, "base_color", 1.0),
    (Opacity, "alpha", 1.0),
    (Metallic, "metallic", 1.0),
    (Roughness, "roughness", 1.0),
    (Normal, "normal", 0.0),
    (Occlusion, "occlusion", 1.0),
    (Emissive, "emissive", 0.0),
    (Emissive, "emissive_strength", 1.0),
    (Clearcoat, "clearcoat", 0.0),
    (ClearcoatRoughness, "clearcoat_roughness", 0.0),
    (SheenColor, "sheen_color", 0.0),
    (SheenRoughness, "sheen_roughness", 0.0),
    (Transmission, "transmission", 0.0),
    (Ior, "ior", 1.5),
];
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
    (Clearcoat, "coat_weight", 0.0),
    (Transmission, "specular_transmission_weight", 0.0),
    (Ior, "specular_reflection_ior", 1.5),
];
const MDL_GLTF: &[Row] = &[
    (BaseColor, "base_color_factor", 1.0),
    (Metallic, "metallic_factor", 1.0),
    (Roughness, "roughness_factor", 1.0),
    (Emissive, "emissive_factor", 0.0),
];
/// The files that MDL's modules take in the place of constants.
const MDL_TEXTURES: [(Role, &str); 10] = [
    (BaseColor, "diffuse_texture"),
    (BaseColor, "diffuse_reflection_color_image"),
    (BaseColor, "glass_color_texture"),
    (BaseColor, "AlbedoTexture"),
    (Metallic, "metallic_texture"),
    (Metallic, "metalness_image"),
    (Roughness, "reflectionroughness_texture"),
    (Roughness, "specular_reflection_roughness_image"),
    (Normal, "normalmap_texture"),
    (Normal, "geometry_normal_image"),
];
/// Omniverse shows about this many nits as white.
const MDL_WHITE_NITS: f32 = 1000.0;

/// The inputs of the best surface that a material has, if it has any.
pub(super) fn read(material: Prim) -> Option<Inputs> {
    let network = Network::of(material);
    let outputs =
        ["outputs:surface", "outputs:mtlx:surface", "outputs:mdl:surface"].map(String::from);
    let others = material.property_names().into_iter().filter(|name| name.ends_with(":surface"));
    let shaders = outputs.into_iter().chain(others).filter_map(|output| network.shader(&output));
    // Some exporters leave a shader unconnected.
    let loose = material.children().filter(|child| child.is("info:id", "UsdPreviewSurface"));
    let inputs = shaders
        .chain(loose)
        .find_map(|shader| Surface { material, network: &network, shader }.read());
    let Some(inputs) = inputs else {
        material.warn("has no surface shader that is read, and shows the display colour");
        return None;
    };
    for (role, input) in inputs.iter().filter(|(role, _)| !matches!(role, BaseColor | Opacity)) {
        if let Some(primvar) = &input.primvar {
            material.warn(format_args!(
                "takes {role:?} from the primvar {primvar:?}, and has a constant instead"
            ));
        }
    }
    Some(inputs)
}

struct Surface<'a, 'b> {
    material: Prim<'a>,
    network: &'b Network<'a>,
    shader: Prim<'a>,
}

impl Surface<'_, '_> {
    fn read(&self) -> Option<Inputs> {
        let id = self.shader.get::<String>("info:id").unwrap_or_default();
        if id.contains("UsdPreviewSurface") {
            return Some(self.preview_surface());
        }
        let (language, inputs) = if id.starts_with("ND_standard_surface") {
            ("MaterialX's standard_surface", self.table(STANDARD_SURFACE))
        } else if id.starts_with("ND_open_pbr_surface") {
            ("MaterialX's open_pbr_surface", self.table(OPEN_PBR))
        } else if id.starts_with("ND_gltf_pbr") {
            ("MaterialX's gltf_pbr", self.gltf_pbr())
        } else {
            ("MDL", self.mdl(&self.shader.get::<String>("info:mdl:sourceAsset")?))
        };
        // One warning stands for all, since a stage can have thousands of such materials.
        let warning = format!("materials in {language} are approximated from their main inputs");
        self.material.stage.loading.warn(warning);
        Some(inputs)
    }

    fn table(&self, rows: &[Row]) -> Inputs {
        let mut inputs = Inputs::new();
        for &(role, name, default) in rows {
            let default = Vec4::splat(default);
            let input =
                self.network.input(self.shader, name, default).unwrap_or(Input::constant(default));
            let input = match inputs.remove(&role) {
                Some(first) if input.map.is_some() && first.map.is_none() => {
                    input.scaled(first.value)
                }
                Some(first) => first.scaled(input.value),
                None => input,
            };
            inputs.insert(role, input);
        }
        inputs
    }

    fn number(&self, name: &str) -> Option<f32> {
        self.network.value(self.shader, name)
    }

    fn is_on(&self, name: &str) -> bool {
        self.number(name).is_some_and(|flag| flag != 0.0)
    }

    fn preview_surface(&self) -> Inputs {
        let mut inputs = self.table(PREVIEW_SURFACE);
        if self.is_on("useSpecularWorkflow") {
            inputs.remove(&Metallic);
            inputs.extend(self.table(&[(SpecularColor, "specularColor", 0.0)]));
        }
        if self.network.source(self.shader, "inputs:displacement".into()).is_some() {
            self.material.warn("has a displacement, which was left out");
        }
        inputs
    }

    fn gltf_pbr(&self) -> Inputs {
        let mut inputs = self.table(GLTF_PBR);
        match self.number("alpha_mode").unwrap_or(0.0) {
            0.0 => _ = inputs.remove(&Opacity),
            1.0 => inputs.extend(self.table(&[(OpacityThreshold, "alpha_cutoff", 0.5)])),
            _ => {}
        }
        inputs
    }

    /// Reads the modules that come with Omniverse. Any other may well use the names of OmniPBR.
    fn mdl(&self, module: &str) -> Inputs {
        let tables = [("Glass", OMNI_GLASS), ("OmniSurface", OMNI_SURFACE), ("gltf", MDL_GLTF)];
        let mut inputs = self
            .table(tables.iter().find(|(name, _)| module.contains(name)).map_or(OMNI_PBR, |t| t.1));
        let mut textures = MDL_TEXTURES.map(|(role, name)| (role, name, None)).to_vec();
        if self.is_on("enable_ORM_texture") {
            textures.extend(
                [(Occlusion, 0), (Roughness, 1), (Metallic, 2)]
                    .map(|(role, c)| (role, "ORM_texture", Some(c))),
            );
        }
        if self.is_on("enable_opacity") {
            inputs.extend(self.table(&[
                (Opacity, "opacity_constant", 1.0),
                (OpacityThreshold, "opacity_threshold", 0.0),
            ]));
            let channel = (self.number("opacity_mode") == Some(0.0)).then_some(3);
            textures.extend(self.is_on("enable_opacity_texture").then_some((
                Opacity,
                "opacity_texture",
                channel,
            )));
        }
        if self.is_on("enable_emission") {
            inputs.extend(self.table(&[(Emissive, "emissive_color", 1.0)]));
            textures.extend([
                (Emissive, "emissive_mask_texture", None),
                (Emissive, "emissive_color_texture", None),
            ]);
        }
        let vector = |name| self.network.value::<Vec2>(self.shader, name);
        let transform = Affine2::from_scale_angle_translation(
            vector("texture_scale").unwrap_or(Vec2::ONE),
            self.number("texture_rotate").unwrap_or(0.0).to_radians(),
            vector("texture_translate").unwrap_or_default(),
        );
        for (role, name, channel) in textures {
            let Some(mut map) = self.network.file(self.shader, name) else { continue };
            (map.channel, map.placement.transform) = (channel, transform);
            let input = inputs.entry(role).or_insert(Input::constant(Vec4::ONE));
            let influence = match role {
                Metallic => self.number("metallic_texture_influence"),
                Roughness => self.number("reflection_roughness_texture_influence"),
                _ => None,
            };
            let influence = influence.unwrap_or(1.0);
            (map.scale, map.bias) = (Vec4::splat(influence), input.value * (1.0 - influence));
            input.map = Some(map);
        }
        let tint = self.network.value(self.shader, "diffuse_tint").unwrap_or(Vec4::ONE);
        let strength = Vec4::splat(
            self.number("emissive_intensity").unwrap_or(MDL_WHITE_NITS) / MDL_WHITE_NITS,
        );
        for (role, factor) in [(BaseColor, tint), (Emissive, strength)] {
            inputs.entry(role).and_modify(|input| *input = input.clone().scaled(factor));
        }
        inputs
    }
}
