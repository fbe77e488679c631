//! Surface shaders: `UsdPreviewSurface`, and what can be had of MaterialX.

use std::collections::BTreeMap;

use glam::Vec4;

use super::Role::{self, *};
use super::network::{Input, Network};
use crate::formats::usd::stage::Prim;

/// An input's role, its name and its default.
pub(super) type Row = (Role, &'static str, f32);
pub(super) type Inputs = BTreeMap<Role, Input>;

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
/// A luminance of this many nits is shown as white, as in Omniverse and Maya.
pub(super) const WHITE_NITS: f32 = 1000.0;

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

pub(super) struct Surface<'a, 'b> {
    material: Prim<'a>,
    pub network: &'b Network<'a>,
    pub shader: Prim<'a>,
}

impl Surface<'_, '_> {
    fn read(&self) -> Option<Inputs> {
        let id = self.shader.get::<String>("info:id").unwrap_or_default();
        if id.contains("UsdPreviewSurface") {
            return Some(self.preview_surface());
        }
        let (language, inputs) = if id.starts_with("ND_standard_surface") {
            (
                "MaterialX's standard_surface",
                self.tinted(self.table(STANDARD_SURFACE), "transmission_color"),
            )
        } else if id.starts_with("ND_open_pbr_surface") {
            ("MaterialX's open_pbr_surface", self.open_pbr())
        } else if id.starts_with("ND_gltf_pbr") {
            ("MaterialX's gltf_pbr", self.with_alpha_mode(self.table(GLTF_PBR)))
        } else {
            ("MDL", self.mdl(&self.shader.get::<String>("info:mdl:sourceAsset")?))
        };
        // One warning stands for all, since a stage can have thousands of such materials.
        let warning = format!("materials in {language} are approximated from their main inputs");
        self.material.stage.loading.warn(warning);
        Some(inputs)
    }

    pub fn table(&self, rows: &[Row]) -> Inputs {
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

    pub fn number(&self, name: &str) -> Option<f32> {
        self.network.value(self.shader, name)
    }

    pub fn is_on(&self, name: &str) -> bool {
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

    /// Applies glTF's alpha mode, which MaterialX and MDL number alike.
    pub fn with_alpha_mode(&self, mut inputs: Inputs) -> Inputs {
        match self.number("alpha_mode").unwrap_or(0.0) {
            0.0 => _ = inputs.remove(&Opacity),
            1.0 => inputs.extend(self.table(&[(OpacityThreshold, "alpha_cutoff", 0.5)])),
            _ => {}
        }
        inputs
    }

    fn open_pbr(&self) -> Inputs {
        let mut inputs = self.tinted(self.table(OPEN_PBR), "transmission_color");
        scale(&mut inputs, Emissive, Vec4::splat(WHITE_NITS.recip()));
        inputs
    }

    /// These shaders tint what passes by a colour of its own, and glTF by the base colour.
    pub fn tinted(&self, mut inputs: Inputs, color: &str) -> Inputs {
        let amount = inputs.get(&Transmission).filter(|input| input.map.is_none());
        let amount = amount.map_or(0.0, |input| input.value.x.clamp(0.0, 1.0));
        let tint = self.network.value(self.shader, color).unwrap_or(Vec4::ONE);
        if let Some(base) = inputs.get_mut(&BaseColor).filter(|_| amount > 0.0) {
            *base = base.clone().scaled(Vec4::splat(1.0 - amount));
            base.value += amount * tint;
            base.map.iter_mut().for_each(|map| map.bias += amount * tint);
        }
        inputs
    }
}

pub(super) fn scale(inputs: &mut Inputs, role: Role, factor: Vec4) {
    inputs.entry(role).and_modify(|input| *input = input.clone().scaled(factor));
}
