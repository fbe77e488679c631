//! Materials, variants and images.

use glam::{Vec2, Vec3, Vec4};
use pyrolith_assets::internal::{DeepTexels, ImageExt};
use pyrolith_assets::{
    AlphaMode, Filter, Handle, HdrImage, Image, Material, MaterialShader, Mesh, Slot, Texture,
    Transform, Wrap, srgb,
};
use pyrolith_scene::{MaterialOverride, ModelInstance, Scene, Tint};
use serde_json::json;

use crate::support::*;

fn noise(size: [u32; 2], seed: u64) -> Image {
    let mut random = fastrand::Rng::with_seed(seed);
    Image::from_fn(size, |_, _| random.u32(..).to_le_bytes())
}

fn round_trip(material: Material) -> (Material, Exported) {
    let mut scene = Scene::new();
    add(&mut scene, "part", material);
    let exported = export(&scene);
    (material_of(&exported.scene, "part"), exported)
}

fn image_in(material: &Material, slot: Slot) -> Image {
    Image::clone(&material.textures[&slot].image.get())
}

#[test]
fn every_factor_and_texture_comes_back_as_it_was() {
    use Slot::*;
    let mut material = Material::glass([0.1, 0.2, 0.3], 0.4).with_emissive([0.5, 0.6, 0.7]);
    material = material.with_alpha_mode(AlphaMode::Mask(0.3)).with_double_sided(true);
    let m = &mut material;
    (m.normal_scale, m.occlusion_strength, m.emissive_strength, m.ior) = (-2.0, 0.1, 30.0, 1.3);
    (m.specular, m.clearcoat, m.clearcoat_roughness, m.clearcoat_normal_scale) =
        (0.2, 0.3, 0.4, 5.);
    (m.sheen_roughness, m.thickness, m.attenuation_distance, m.dispersion) = (0.5, 6.0, 7.0, 8.0);
    (m.iridescence, m.iridescence_ior, m.iridescence_thickness) = (0.6, 1.9, [50.0, 900.0]);
    (m.anisotropy, m.anisotropy_rotation, m.diffuse_transmission) = (0.7, -4.0, 0.8);
    (m.specular_color, m.sheen_color) = (Vec3::new(3.0, 0.2, 0.1), Vec3::splat(0.15));
    (m.attenuation_color, m.diffuse_transmission_color) = (Vec3::splat(0.25), Vec3::splat(0.35));
    let slots = [
        [BaseColor, MetallicRoughness, Normal, Occlusion, Emissive].as_slice(),
        &[Specular, SpecularColor, Clearcoat, ClearcoatRoughness, ClearcoatNormal, SheenColor],
        &[SheenRoughness, Transmission, Thickness, Iridescence, IridescenceThickness, Anisotropy],
        &[DiffuseTransmission, DiffuseTransmissionColor],
    ];
    for (index, slot) in slots.concat().into_iter().enumerate() {
        let mut texture = Texture::new(noise([3, 2], index as u64));
        (texture.offset, texture.rotation, texture.scale) = (Vec2::X, index as f32, -Vec2::ONE);
        let filters = [Filter::Nearest, Filter::Linear];
        texture.sampling.magnify = filters[index / 2 % 2];
        texture.sampling.minify = filters[index % 2];
        texture.sampling.mipmap = filters.get(index % 3).copied();
        texture.sampling.wrap[index % 2] = [Wrap::Clamp, Wrap::Mirror, Wrap::Repeat][index % 3];
        material.textures.insert(slot, texture);
    }
    let mut glossy =
        Material::default().with_texture(SpecularGlossiness, Texture::new(noise([1; 2], 0)));
    (glossy.specular_glossiness, glossy.glossiness) = (true, 0.25);

    for material in [material, glossy, Material::unlit([0.5; 3])] {
        let (mut read, exported) = round_trip(material.clone());
        exported.warns_of(&[]);
        for (slot, texture) in &mut read.textures {
            assert_eq!(*texture.image.get(), image_in(&material, *slot));
            texture.image = material.textures[slot].image.clone();
        }
        assert_eq!(read, material);
    }
}

#[test]
fn factors_beyond_their_range_move_to_a_strength_or_are_clamped_with_a_warning() {
    let (read, exported) = round_trip(Material::default().with_emissive([8.0, 4.0, 0.0]));
    exported.warns_of(&[]);
    assert_eq!(read.emissive * read.emissive_strength, Vec3::new(8.0, 4.0, 0.0));

    let mut wild = Material::metal([2.0, -1.0, 0.5], f32::NAN);
    wild.ior = 0.5;
    let (read, exported) = round_trip(wild.with_shader(MaterialShader::from_text("own", "")));
    exported.warns_of(&["baseColorFactor", "roughnessFactor", "ior", "shaders"]);
    assert_eq!((read.base_color, read.roughness, read.ior), (Vec4::new(1., 0., 0.5, 1.), 1., 1.));
}

#[test]
fn a_material_that_reads_attributes_which_its_mesh_lacks_gives_a_valid_file() {
    let mut texture = Texture::new(noise([2, 2], 1));
    texture.uv_set = 7;
    let mut material = Material::default().with_texture(Slot::BaseColor, texture);
    material.anisotropy = 0.5;
    let mut scene = Scene::new();
    add(&mut scene, "one set", material.clone());
    scene.spawn(Transform::IDENTITY).with(Mesh::new(geometry(triangle()), material));
    let read = material_of(&export(&scene).scene, "one set");
    assert_eq!((read.textures[&Slot::BaseColor].uv_set, read.normal_scale), (0, 0.0));
}

#[test]
fn tints_are_inherited_and_overrides_apply() {
    let mut scene = Scene::new();
    let parent = add(&mut scene, "parent", Material::default());
    let child = add(&mut scene, "child", Material::default());
    scene.set_parent(child, Some(parent)).unwrap();
    scene.insert(parent, Tint(Vec3::new(0.5, 1.0, 1.0))).unwrap();
    scene.insert(child, Tint(Vec3::new(0.5, 0.5, 1.0))).unwrap();
    scene.insert(child, MaterialOverride::new(Material::unlit([1.0, 1.0, 0.75]))).unwrap();
    let again = export(&scene).scene;
    assert_eq!(material_of(&again, "parent"), Material::metal([0.5, 1.0, 1.0], 1.0));
    assert_eq!(material_of(&again, "child"), Material::unlit([0.25, 0.5, 0.75]));
}

#[test]
fn an_opacity_map_multiplies_the_base_colours_alpha() {
    let (color, opacity) = (noise([4, 4], 2), noise([4, 4], 3));
    let blended = Material::default().with_alpha_mode(AlphaMode::Blend);
    let alone = blended.with_texture(Slot::Opacity, Texture::new(opacity.clone()));
    let both = alone.clone().with_texture(Slot::BaseColor, Texture::new(color.clone()));
    let merged = |material: &Material| image_in(&round_trip(material.clone()).0, Slot::BaseColor);
    let product = |shift: u32| {
        Image::from_fn([4, 4], |x, y| {
            let [r, g, b, a] = color.pixel(x, y);
            let alpha = f32::from(a) * f32::from(opacity.pixel((x + shift) % 4, y)[3]) / 255.0;
            [r, g, b, alpha.round() as u8]
        })
    };
    assert_eq!(
        merged(&alone),
        Image::from_fn([4, 4], |x, y| [255, 255, 255, opacity.pixel(x, y)[3]])
    );
    assert_eq!(merged(&both), product(0));

    let mut shifted = both;
    shifted.textures.get_mut(&Slot::Opacity).unwrap().offset.x = 0.25;
    assert_eq!(merged(&shifted), product(1));
    round_trip(shifted).1.warns_of(&["opacity map"]);
}

#[test]
fn floats_take_16_bits_in_the_encoding_of_their_slot() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("floats.exr");
    HdrImage::from_rgba([1, 1], vec![0.25, 0.5, 3.0, 1.0]).unwrap().save(&path).unwrap();
    let texture = Texture::new(Image::load(&path).unwrap());
    let material = Material::default().with_texture(Slot::Emissive, texture.clone());
    let (read, exported) = round_trip(material.with_texture(Slot::Occlusion, texture));
    exported.warns_of(&["clamped"]);
    for (slot, red) in [(Slot::Emissive, srgb::encode(0.25)), (Slot::Occlusion, 0.25)] {
        let image = image_in(&read, slot);
        let Some(DeepTexels::Unorm16(texels)) = image.deep_texels() else { panic!("{slot:?}") };
        assert!((f32::from(texels[(0, 0)][0]) / 65535.0 - red).abs() < 1e-5, "{slot:?}");
        let material = Material::default().with_texture(slot, Texture::new(image.clone()));
        assert_eq!(image_in(&round_trip(material).0, slot), image);
    }
}

#[test]
fn a_jpeg_keeps_its_bytes_from_a_file_and_from_a_glb_until_that_changes() {
    let folder = tempfile::tempdir().unwrap();
    let (path, glb) = (folder.path().join("photo.jpg"), folder.path().join("first.glb"));
    noise([32, 32], 4).save(&path).unwrap();
    let jpeg = std::fs::read(&path).unwrap();
    let holds_jpeg = |scene| export(scene).bytes.windows(jpeg.len()).any(|bytes| bytes == jpeg);
    let image = Handle::new(Image::load(&path).unwrap());
    let mut scene = Scene::new();
    add(
        &mut scene,
        "part",
        Material::default().with_texture(Slot::BaseColor, Texture::new(&image)),
    );
    assert!(holds_jpeg(&scene));

    scene.export(&glb).unwrap();
    let mut changed = jpeg.clone();
    changed[jpeg.len() / 2] ^= 0x10;
    std::fs::write(&path, changed).unwrap();
    let read = material_of(&export(&scene).scene, "part");
    assert_eq!(image_in(&read, Slot::BaseColor), *image.get());

    let mut embedded = Scene::new();
    embedded.spawn_model(pyrolith_assets::Model::load(&glb).unwrap(), Transform::IDENTITY);
    assert!(holds_jpeg(&embedded));
}

#[test]
fn the_shown_variant_becomes_the_default_and_all_can_still_be_chosen() {
    let rough = |roughness: f32| json!({"pbrMetallicRoughness": {"roughnessFactor": roughness}});
    let mappings = json!([{"material": 1, "variants": [1]}, {"material": 2, "variants": [2]}]);
    let names = json!([{"name": "plain"}, {"name": "satin"}, {"name": "gloss"}]);
    let model = load(
        &file()
            .with("/materials", json!([rough(1.0), rough(0.5), rough(0.25)]))
            .with("/extensions/KHR_materials_variants/variants", names)
            .with("/meshes/0/primitives/0/extensions/KHR_materials_variants/mappings", mappings),
    );
    let mut scene = Scene::new();
    scene.spawn_model(model.with_variant(1).unwrap(), Transform::IDENTITY);
    scene.spawn_model(&model, Transform::IDENTITY);

    let again = export(&scene).scene;
    assert_eq!(material_of(&again, "part").roughness, 0.5);
    let read = again.cloned::<ModelInstance>(again.roots()[0]).unwrap().model().get();
    assert_eq!(read.variants(), model.variants());
    for (variant, roughness) in [1.0, 0.5, 0.25].into_iter().enumerate() {
        let chosen = read.with_variant(variant).unwrap();
        let meshes = chosen.nodes().iter().flat_map(|node| &node.mesh);
        let found = meshes.map(|mesh| mesh.primitives()[0].material.get().roughness);
        assert_eq!(Vec::from_iter(found), [roughness; 2]);
    }
}
