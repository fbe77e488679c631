//! The material extensions, texture transforms and variants.

mod common;

use std::f32::consts::FRAC_PI_2;

use common::Fixture;
use glam::{Vec2, Vec3, Vec4};
use pyrolith_assets::*;
use serde_json::{Value, json};

fn material_of(model: &Model) -> Material {
    Material::clone(&model.nodes()[0].mesh.as_ref().unwrap().primitives()[0].material.get())
}

fn load(material: Value) -> Material {
    let model = (Fixture::square().with("/materials/0", material))
        .with_floats("/meshes/0/primitives/0/attributes/TEXCOORD_0", &[[0.0; 2]; 4])
        .load()
        .unwrap();
    assert_eq!(model.warnings(), [""; 0]);
    material_of(&model)
}

#[test]
fn absent_values_are_the_defaults_of_the_specifications() {
    let m =
        load(json!({"extensions": {"KHR_materials_volume": {}, "KHR_materials_iridescence": {}}}));
    assert_eq!(m, Material::default());
    assert_eq!((m.ior, m.iridescence_ior, m.iridescence_thickness), (1.5, 1.3, [100.0, 400.0]));
    assert_eq!((m.attenuation_distance, m.attenuation_color), (f32::INFINITY, Vec3::ONE));
    assert_eq!(load(json!({"alphaMode": "MASK"})).alpha_mode, AlphaMode::Mask(0.5));
    assert_eq!(
        load(json!({"alphaMode": "BLEND", "alphaCutoff": 0.1})).alpha_mode,
        AlphaMode::Blend
    );
    let clear = json!({"extensions": {"KHR_materials_volume": {"attenuationDistance": f64::MAX}}});
    assert_eq!(load(clear), Material::default());
}

#[test]
fn each_factor_and_texture_reaches_its_own_field() {
    let texture = |slot: Slot| json!({"index": 0, "texCoord": slot as u32, "scale": 5});
    let m = load(json!({
        "pbrMetallicRoughness": {
            "baseColorTexture": texture(Slot::BaseColor),
            "metallicRoughnessTexture": texture(Slot::MetallicRoughness),
        },
        "normalTexture": texture(Slot::Normal),
        "occlusionTexture": texture(Slot::Occlusion),
        "emissiveTexture": texture(Slot::Emissive),
        "extensions": {
            "KHR_materials_unlit": {},
            "KHR_materials_anisotropy": {
                "anisotropyStrength": 1, "anisotropyRotation": 2,
                "anisotropyTexture": texture(Slot::Anisotropy),
            },
            "KHR_materials_clearcoat": {
                "clearcoatFactor": 3, "clearcoatRoughnessFactor": 4,
                "clearcoatTexture": texture(Slot::Clearcoat),
                "clearcoatRoughnessTexture": texture(Slot::ClearcoatRoughness),
                "clearcoatNormalTexture": texture(Slot::ClearcoatNormal),
            },
            "KHR_materials_diffuse_transmission": {
                "diffuseTransmissionFactor": 6, "diffuseTransmissionColorFactor": [1, 0, 0],
                "diffuseTransmissionTexture": texture(Slot::DiffuseTransmission),
                "diffuseTransmissionColorTexture": texture(Slot::DiffuseTransmissionColor),
            },
            "KHR_materials_dispersion": {"dispersion": 7},
            "KHR_materials_emissive_strength": {"emissiveStrength": 8},
            "KHR_materials_ior": {"ior": 9},
            "KHR_materials_iridescence": {
                "iridescenceFactor": 10, "iridescenceIor": 11,
                "iridescenceThicknessMinimum": 12, "iridescenceThicknessMaximum": 13,
                "iridescenceTexture": texture(Slot::Iridescence),
                "iridescenceThicknessTexture": texture(Slot::IridescenceThickness),
            },
            "KHR_materials_sheen": {
                "sheenRoughnessFactor": 14, "sheenColorFactor": [0, 1, 0],
                "sheenColorTexture": texture(Slot::SheenColor),
                "sheenRoughnessTexture": texture(Slot::SheenRoughness),
            },
            "KHR_materials_specular": {
                "specularFactor": 15, "specularColorFactor": [0, 0, 1],
                "specularTexture": texture(Slot::Specular),
                "specularColorTexture": texture(Slot::SpecularColor),
            },
            "KHR_materials_transmission": {
                "transmissionFactor": 16, "transmissionTexture": texture(Slot::Transmission),
            },
            "KHR_materials_volume": {
                "thicknessFactor": 17, "attenuationDistance": 18, "attenuationColor": [0, 0, 0],
                "thicknessTexture": texture(Slot::Thickness),
            },
        },
    }));
    let numbers = [
        m.anisotropy,
        m.anisotropy_rotation,
        m.clearcoat,
        m.clearcoat_roughness,
        m.clearcoat_normal_scale,
        m.diffuse_transmission,
        m.dispersion,
        m.emissive_strength,
        m.ior,
        m.iridescence,
        m.iridescence_ior,
        m.iridescence_thickness[0],
        m.iridescence_thickness[1],
        m.sheen_roughness,
        m.specular,
        m.transmission,
        m.thickness,
        m.attenuation_distance,
    ];
    assert_eq!(numbers, std::array::from_fn(|index| index as f32 + 1.0));
    assert_eq!([m.diffuse_transmission_color, m.sheen_color, m.specular_color], Vec3::AXES);
    assert!(m.unlit && m.attenuation_color == Vec3::ZERO);
    assert_eq!(m.textures.len(), 19);
    assert!(m.textures.iter().all(|(&slot, texture)| texture.uv_set == slot as u32));
}

#[test]
fn specular_glossiness_takes_the_place_of_its_fallback() {
    let m = load(json!({
        "pbrMetallicRoughness": {"baseColorFactor": [0, 0, 0, 0], "baseColorTexture": {"index": 0}},
        "extensions": {"KHR_materials_pbrSpecularGlossiness": {
            "specularFactor": [1, 0, 0], "glossinessFactor": 0.25,
            "specularGlossinessTexture": {"index": 0},
        }},
    }));
    assert!(m.specular_glossiness);
    assert_eq!((m.base_color, m.specular_color, m.glossiness), (Vec4::ONE, Vec3::X, 0.25));
    assert!(m.textures.keys().eq(&[Slot::SpecularGlossiness]));
}

#[test]
fn a_texture_transform_scales_then_turns_v_towards_u_then_offsets() {
    let transform =
        json!({"offset": [10, 20], "rotation": FRAC_PI_2, "scale": [2, 3], "texCoord": 2});
    let info =
        json!({"index": 0, "texCoord": 1, "extensions": {"KHR_texture_transform": transform}});
    let texture = &load(json!({"occlusionTexture": info})).textures[&Slot::Occlusion];
    assert_eq!(texture.uv_set, 2);
    assert!(
        texture.transform().transform_point2(Vec2::ONE).abs_diff_eq(Vec2::new(13.0, 18.0), 1e-5)
    );
}

#[test]
fn a_value_of_the_wrong_type_is_named_with_its_place() {
    let faults = [
        ("/doubleSided", json!(1), "true or false"),
        ("/emissiveFactor", json!([1, 2]), "a list of 3 finite numbers"),
        ("/extensions", json!([]), "an object"),
        ("/extensions/KHR_materials_ior/ior", json!("high"), "a finite number"),
        ("/pbrMetallicRoughness/metallicFactor", json!(1e99), "a finite number"),
        ("/normalTexture", json!(0), "an object"),
        ("/extensions/KHR_materials_sheen/sheenColorTexture/index", json!(-1), "an index"),
    ];
    for (pointer, value, expected) in faults {
        let fixture = Fixture::square().with(&format!("/materials/0{pointer}"), value);
        fixture.assert_refused(&format!("materials[0]: {pointer} is not {expected}"));
    }
    Fixture::square()
        .with("/materials/0", json!(7))
        .assert_refused("materials[0]: it is not an object");
}

#[test]
fn a_variant_changes_the_materials_that_it_maps_and_no_others() {
    let mappings = "/meshes/0/primitives/0/extensions/KHR_materials_variants/mappings";
    let fixture = Fixture::square()
        .with("/extensions/KHR_materials_variants/variants", json!([{"name": "a"}, {"name": "b"}]))
        .with("/materials/1", json!({"doubleSided": true}));
    let model =
        fixture.clone().with(mappings, json!([{"material": 1, "variants": [1]}])).load().unwrap();
    assert_eq!(model.variants(), ["a", "b"]);
    let second = model.with_variant(1).unwrap();
    assert!(!material_of(&model).double_sided && material_of(&second).double_sided);
    assert!(!material_of(&second.with_variant(0).unwrap()).double_sided);
    assert!(model.with_variant(2).is_none());
    let fixture = fixture.with(mappings, json!([{"material": 1, "variants": [2]}]));
    fixture.assert_refused("meshes[0]: variants[2] does not exist");
}
