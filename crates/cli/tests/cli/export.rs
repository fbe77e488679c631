//! `convert` to glTF. An exported file gives its source's picture, and is valid.

use std::path::Path;

use pyrolith::assets::{AlphaMode, Geometry, Slot, Texture};
use pyrolith::glam::{Quat, Vec3};
use pyrolith::scene::Tint;
use pyrolith::{Camera, Document, Image, Light, Material, Mesh, Model, Transform, shapes};
use pyrolith_testing::{WorldSplat, gltf_errors, test_asset};
use serde_json::json;

use crate::support::*;

const SMALL: &str = "--size 128x96 --samples 1 --ao off";

/// Exports `source` with the options `baked`, and renders both with `options`.
#[track_caller]
fn assert_same_picture(folder: &Folder, source: &Path, baked: &str, options: &str) {
    run(folder.command(&format!("convert --force -o out.glb {baked}")).arg(source)).exits(0, "");
    assert_eq!(gltf_errors([folder.path("out.glb")]).unwrap_or_default(), "", "{source:?}");
    let expected = folder.render(source, &format!("{SMALL} {baked} {options}"));
    let found = folder.render("out.glb", &format!("{SMALL} {options}"));
    let agreement = agreement(&expected, &found, 2);
    assert!(agreement >= 0.99, "{source:?} {baked} {options}: {agreement}");
}

fn assert_samples_keep_their_pictures(samples: &[(&str, &str, &str)]) {
    let folder = Folder::new();
    for (sample, baked, options) in samples {
        let Some(source) = test_asset(sample) else { return };
        assert_same_picture(&folder, &source, baked, &format!("--shadows off {options}"));
    }
}

#[test]
fn gltf_samples_keep_their_pictures() {
    assert_samples_keep_their_pictures(&[
        ("gltf/Fox/glTF/Fox.gltf", "", "--animation Run --time 0.4"),
        ("gltf/AnimatedMorphCube/glTF-Quantized/AnimatedMorphCube.gltf", "--time 1.5", ""),
        ("gltf/SheenChair/glTF/SheenChair.gltf", "--variant 1", ""),
        ("gltf/MeshPrimitiveModes/glTF/MeshPrimitiveModes.gltf", "", ""),
    ]);
}

#[test]
fn samples_of_other_formats_keep_their_pictures() {
    assert_samples_keep_their_pictures(&[
        ("obj/assimp/spider.obj", "--up-axis z", ""),
        ("fbx/blender_279_sausage_7400_binary.fbx", "", "--animation 2 --time 0.5"),
        ("collada/kwxport_test_vcolors.dae", "", ""),
    ]);
}

#[test]
fn a_scene_file_keeps_its_view_tints_masks_and_turned_normal_maps() {
    let mut random = fastrand::Rng::with_seed(20);
    let mut noise = |mix: fn([u8; 4]) -> [u8; 4]| {
        Texture::new(Image::from_fn([8, 8], |_, _| mix(random.u32(..).to_le_bytes())))
    };
    let mut material = Material::dielectric([0.9; 3], 0.4)
        .with_alpha_mode(AlphaMode::Mask(0.5))
        .with_texture(Slot::BaseColor, noise(|[r, g, b, _]| [r, g, b, 255]))
        .with_texture(Slot::Opacity, noise(|texel| texel))
        .with_texture(Slot::Normal, noise(|[r, g, ..]| [r, g, 255, 255]));
    material.textures.get_mut(&Slot::Normal).unwrap().rotation = 1.0;
    let plane = shapes::rectangle(2.0, 2.0);
    let triangles: Vec<_> = plane.triangles().map(|corners| corners.map(|i| i as u32)).collect();
    let plane = Geometry::new_with_tangents(plane.vertices().clone(), &triangles, 0).unwrap();

    let mut document = Document::default();
    let sheared = Transform { shear: Vec3::X * 0.4, ..Transform::IDENTITY };
    let tint = Tint(Vec3::new(1.0, 0.6, 0.3));
    document.scene.spawn(sheared).with(Mesh::new(plane, material)).with(tint);
    let slanted = Transform::IDENTITY.with_rotation(Quat::from_rotation_y(0.8));
    document.scene.spawn(slanted).with(Light::directional(1.0).with_color([2.0, 1.5, 1.0]));
    document.camera = Some(Camera::looking_at([-0.5, 0.5, 2.5], [0.0; 3]));
    let folder = Folder::new();
    document.save(folder.path("scene.json")).unwrap();
    assert_same_picture(&folder, &folder.path("scene.json"), "", "--shadows off");
}

#[test]
fn an_avatar_that_faces_backwards_is_exported_facing_forwards() {
    let folder = Folder::new();
    let mut model = folder.json("model.gltf");
    model["extensions"] = json!({"VRM": {}});
    model["materials"][0]["doubleSided"] = true.into();
    folder.write("avatar.gltf", model.to_string());
    assert_same_picture(&folder, &folder.path("avatar.gltf"), "", "--shadows off --azimuth 30");
}

#[test]
fn survey_coordinates_turn_with_the_up_axis() {
    let folder = Folder::new();
    let corners = "v 500000 4000000 30\nv 500002 4000000 30\nv 500000 4000002 32\nf 1 2 3\n";
    folder.write("site.obj", corners);
    folder.run("convert site.obj --up-axis z -o site.glb").exits(0, "");
    let origin = Model::load(folder.path("site.glb")).unwrap().origin();
    assert_eq!(origin.to_array(), [500_001.0, 31.0, -4_000_001.0]);
}

#[test]
fn an_export_replaces_no_input_and_another_file_only_by_force() {
    let folder = Folder::new();
    folder.run("convert model.gltf -o model.gltf --force").exits(2, "would overwrite the input");
    folder.run("convert model.gltf -o scene.json").exits(0, "");
    folder.run("convert scene.json -o model.gltf --force").exits(2, "would overwrite the input");
    for _ in 0..2 {
        let outcome = folder.run("convert model.gltf -o out.glb").exits(0, "");
        assert!(!outcome.stderr.contains("out.glb"), "{}", outcome.stderr);
    }
    folder.run("convert model.gltf --up-axis z -o out.glb").exits(2, "--force");
    folder.run("convert model.gltf --up-axis z -o out.glb --force").exits(0, "");

    let mut scene = folder.json("scene.json");
    scene["settings"] = json!({"fog": 0.5});
    folder.write("foggy.json", scene.to_string());
    folder.run("convert foggy.json -o foggy.gltf").exits(0, "glTF has no settings");
}

#[test]
fn splats_convert_to_ply_and_to_gltf_and_back() {
    let Some(source) = test_asset("splat/derived/guitar-opaque.glb") else { return };
    let folder = Folder::new();
    run(folder.command("convert -o a.ply").arg(&source)).exits(0, "");
    folder.run("convert a.ply -o b.glb").exits(0, "");
    folder.run("convert b.glb -o c.PLY").exits(0, "");
    let splats = |path: &Path| WorldSplat::of_model(&Model::load(path).unwrap());
    WorldSplat::assert_alike(&splats(&folder.path("c.PLY")), &splats(&source), [1e-5; 4]);
}
