//! The records of the format that `docs/scene.schema.json` publishes. Default values are left out.

use std::collections::BTreeMap;

use glam::{Affine3A, DVec3, Quat, Vec2, Vec3, Vec4};
use pyrolith_assets::internal::VariantKey;
use pyrolith_assets::{AlphaMode, Lens, Light, Material, Sampling, Slot, Texture, Transform};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::record::{diff_record, present, record};
use crate::clip_names::ClipNames;
use crate::custom_components::Components;
use crate::settings::SettingsRecord;
use crate::{AnimationPlayer, Billboard, Camera, EntityId, Metering, Text};

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct File {
    /// The schema's address, which only text editors use. It is not saved again.
    #[serde(rename = "$schema", default, skip_serializing, deserialize_with = "ignore")]
    pub _schema: (),
    pub version: u64,
    /// The scene's origin. If it is absent, the reader chooses one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub origin: Option<DVec3>,
    /// The highest label that was ever given, if no entity has it any more.
    #[serde(default, skip_serializing_if = "is_default")]
    pub last_label: u32,
    #[serde(default)]
    pub settings: SettingsRecord,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub camera: Option<CameraRecord>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub materials: BTreeMap<String, MaterialRecord>,
    #[serde(default)]
    pub entities: Vec<EntityRecord>,
    /// The tables that references to models name.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub nodes: BTreeMap<String, NodeTableRecord>,
}

/// For each node's key: its parent's key, its name and its fingerprint.
pub(crate) type NodeTableRecord = BTreeMap<u32, (Option<u32>, Option<String>, Option<String>)>;

/// Positions are read in double precision, since they may be survey coordinates.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct TransformRecord {
    #[serde(serialize_with = "single")]
    pub translation: DVec3,
    rotation: Quat,
    scale: Vec3,
    #[serde(skip_serializing_if = "is_default")]
    shear: Vec3,
}

impl Default for TransformRecord {
    fn default() -> Self {
        Transform::IDENTITY.into()
    }
}

impl From<Transform> for TransformRecord {
    fn from(Transform { translation, rotation, scale, shear }: Transform) -> Self {
        Self { translation: translation.as_dvec3(), rotation, scale, shear }
    }
}

impl From<TransformRecord> for Transform {
    fn from(TransformRecord { translation, rotation, scale, shear }: TransformRecord) -> Self {
        Self { translation: translation.as_vec3(), rotation: unit(rotation), scale, shear }
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct CameraRecord {
    #[serde(serialize_with = "single")]
    pub position: DVec3,
    rotation: Quat,
    lens: Lens,
}

impl From<Camera> for CameraRecord {
    fn from(Camera { position, rotation, lens }: Camera) -> Self {
        Self { position: position.as_dvec3(), rotation, lens }
    }
}

impl From<CameraRecord> for Camera {
    fn from(CameraRecord { position, rotation, lens }: CameraRecord) -> Self {
        Self { position: position.as_vec3(), rotation: unit(rotation), lens }
    }
}

/// Writes a point in single precision, as the scene holds it. More digits would only be noise.
fn single<S: Serializer>(point: &DVec3, to: S) -> Result<S::Ok, S::Error> {
    point.as_vec3().serialize(to)
}

/// Normalizes a hand-written rotation. A saved rotation is a unit quaternion already, and keeps its
/// bits.
fn unit(rotation: Quat) -> Quat {
    if rotation.is_normalized() {
        rotation
    } else {
        Quat::from_vec4(Vec4::from(rotation).normalize_or(Vec4::W))
    }
}

fn ignore<'de, D: Deserializer<'de>>(from: D) -> Result<(), D::Error> {
    String::deserialize(from).map(drop)
}

record! {
    /// Inside a model, an absent key leaves the node's value, and `null` removes it.
    EntityRecord {
        required id: EntityId,;
        deleted: bool,
        #[serde(deserialize_with = "present")] name: Option<String>,
        #[serde(deserialize_with = "present")] parent: Option<EntityId>,
        transform: TransformRecord,
        visible: bool,
        model: ModelReference,
        pivot: DVec3,
        node_pivots: BTreeMap<usize, DVec3>,
        unit: f32,
        label: u32,
        node_labels: Vec<u32>,
        #[serde(deserialize_with = "present")] mesh: Option<Vec<PrimitiveRecord>>,
        #[serde(deserialize_with = "present")] material_override: Option<OverrideRecord>,
        #[serde(deserialize_with = "present")] tint: Option<Vec3>,
        #[serde(deserialize_with = "present")] class: Option<u32>,
        #[serde(deserialize_with = "present")] light: Option<Light>,
        #[serde(deserialize_with = "present")] lens: Option<Lens>,
        #[serde(deserialize_with = "present")] morph_weights: Option<Vec<f32>>,
        #[serde(deserialize_with = "present")] skin: Option<SkinRecord>,
        #[serde(deserialize_with = "present")] billboard: Option<Billboard>,
        #[serde(deserialize_with = "present")] text: Option<TextRecord>,
        #[serde(deserialize_with = "present")] animation: Option<AnimationPlayer>,
        clips: ClipNames,
        components: Components,
    }
}

impl EntityRecord {
    pub fn new(id: EntityId) -> Self {
        Self {
            id,
            deleted: None,
            name: None,
            parent: None,
            transform: None,
            visible: None,
            model: None,
            pivot: None,
            node_pivots: None,
            unit: None,
            label: None,
            node_labels: None,
            mesh: None,
            material_override: None,
            tint: None,
            class: None,
            light: None,
            lens: None,
            morph_weights: None,
            skin: None,
            billboard: None,
            text: None,
            animation: None,
            clips: None,
            components: None,
        }
    }
}

record! {
    #[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
    ModelReference { required path: String,; scene: String, variant: VariantKey, nodes: String, }
}

record! {
    #[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
    PartReference { required model: ModelReference, required node: usize, required primitive: usize,; slot: Slot, }
}

/// Where an asset is. Paths are relative to the scene file.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Reference {
    /// A file of the user's.
    File(String),
    /// A file that belongs to the scene, and goes wherever that is saved.
    Own(String),
    /// A geometry, material or image inside a model.
    Part(PartReference),
    /// A key of `materials`.
    Key(String),
}

record! { PrimitiveRecord { required geometry: Reference, required material: Reference, } }

record! { OverrideRecord { ; all: Reference, primitives: BTreeMap<usize, Reference>, } }

record! {
    /// A joint is `null` if it was despawned.
    SkinRecord { required joints: Vec<Option<EntityId>>, required inverse_bind_matrices: Vec<Affine3A>, }
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum EnvironmentRecord {
    Studio,
    None,
    Panorama(Reference),
    Sky,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(
    untagged,
    expecting = "the exposure must be a number of stops, \"auto\" or \"when_needed\""
)]
pub(crate) enum ExposureRecord {
    Stops(f32),
    Metered(Metering),
}

diff_record! {
    TextRecord of Text {
        converted {
            font: Reference,
        }
        fields {
            content: String,
            size: f32,
            color: [u8; 4],
            anchor: Vec2,
            offset: Vec2,
        }
    }
}

diff_record! {
    TextureRecord of Texture {
        converted {
            image: Reference,
        }
        fields {
            sampling: Sampling,
            uv_set: u32,
            offset: Vec2,
            rotation: f32,
            scale: Vec2,
        }
    }
}

record! {
    /// A material's shader. If it has `text`, the path is only its name.
    ShaderRecord { required path: String, ; text: String, parameters: BTreeMap<String, ParameterRecord>, }
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum ParameterRecord {
    Bool(bool),
    Int(i32),
    Uint(u32),
    Float(f32),
    Vec2(Vec2),
    Vec3(Vec3),
    Vec4(Vec4),
    ColorTexture(TextureRecord),
    DataTexture(TextureRecord),
}

diff_record! {
    MaterialRecord of Material {
        converted {
            textures: BTreeMap<Slot, TextureRecord>,
            shader: ShaderRecord,
        }
        fields {
            base_color: Vec4,
            metallic: f32,
            roughness: f32,
            emissive: Vec3,
            normal_scale: f32,
            occlusion_strength: f32,
            alpha_mode: AlphaMode,
            double_sided: bool,
            emissive_strength: f32,
            unlit: bool,
            ior: f32,
            specular: f32,
            specular_color: Vec3,
            specular_glossiness: bool,
            glossiness: f32,
            clearcoat: f32,
            clearcoat_roughness: f32,
            clearcoat_normal_scale: f32,
            sheen_color: Vec3,
            sheen_roughness: f32,
            transmission: f32,
            thickness: f32,
            attenuation_color: Vec3,
            attenuation_distance: f32,
            dispersion: f32,
            iridescence: f32,
            iridescence_ior: f32,
            iridescence_thickness: [f32; 2],
            anisotropy: f32,
            anisotropy_rotation: f32,
            diffuse_transmission: f32,
            diffuse_transmission_color: Vec3,
        }
    }
}
