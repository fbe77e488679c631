//! Clouds of splats, as glTF and as PLY.

use std::path::Path;

use glam::{Affine3A, DAffine3, DVec3, Mat3, Quat, Vec3, Vec4};
use pyrolith_assets::{
    Assets, Material, Mesh, Model, SplatCloud, SplatColorSpace, Transform, srgb,
};
use pyrolith_scene::internal::SceneExt;
use pyrolith_scene::{Document, Scene, Tint};
use pyrolith_testing::{WorldSplat, gltf_errors};

use crate::support::add;

const ROUNDING: [f64; 4] = [1e-5; 4];

/// Random splats, among which are a disc, a needle and an opaque one.
fn random_cloud(degree: usize) -> SplatCloud {
    const COUNT: usize = 40;
    let mut random = fastrand::Rng::with_seed(degree as u64);
    let mut vectors = |count| {
        Vec::from_iter((0..count).map(|_| Vec4::from([(); 4].map(|()| random.f32() - 0.5))))
    };
    let mut cloud = SplatCloud::default();
    cloud.positions = vectors(COUNT).into_iter().map(Vec4::truncate).collect();
    cloud.rotations = vectors(COUNT).into_iter().map(Quat::from_vec4).collect();
    cloud.scales = vectors(COUNT).iter().map(|v| (v.truncate() * 6.0 - 3.0).exp()).collect();
    cloud.opacities = vectors(COUNT).iter().map(|v| v.x + 0.5).collect();
    cloud.harmonics =
        vectors(COUNT * (degree + 1).pow(2)).into_iter().map(Vec4::truncate).collect();
    (cloud.scales[0], cloud.scales[1], cloud.opacities[2]) = (Vec3::ONE - Vec3::X, Vec3::Y, 1.0);
    cloud
}

fn scene_of(cloud: &SplatCloud, matrix: Affine3A) -> Scene {
    let mut scene = Scene::new();
    scene
        .spawn(Transform::from_matrix(&matrix))
        .named("cloud")
        .with(Mesh::splats(cloud.clone()).unwrap());
    scene
}

/// The model that an exported file gives, and the warnings of the export.
#[track_caller]
fn export(scene: &Scene, name: &str) -> (Model, Vec<String>) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    let warnings = scene.export(&path).unwrap();
    if !name.ends_with("ply") {
        // The validator does not know the extension, and so refuses the names of its attributes.
        let is_unknown =
            |line: &&str| line.contains("INVALID_ATTRIBUTE at") && line.contains("splatting:");
        let errors = gltf_errors([&path]).unwrap_or_default();
        assert_eq!(errors.lines().find(|line| !is_unknown(line)), None);
    }
    let model = Model::load(&path).unwrap();
    assert_eq!(model.warnings(), [""; 0]);
    (model, warnings)
}

fn first_cloud(model: &Model) -> SplatCloud {
    let mesh = model.nodes().iter().find_map(|node| node.mesh.as_ref()).unwrap();
    mesh.primitives()[0].geometry.get().splat_cloud().unwrap().clone()
}

fn placed(scale: [f32; 3]) -> Affine3A {
    let rotation = Quat::from_scaled_axis(Vec3::new(0.7, -1.9, 0.4));
    Affine3A::from_scale_rotation_translation(scale.into(), rotation, Vec3::new(1.0, 2.0, -3.0))
}

#[test]
fn a_turned_or_mirrored_cloud_has_the_same_colours_from_every_side() {
    for degree in 0..=3 {
        for scale in [[1.0; 3], [2.5; 3], [-0.5, 0.5, 0.5], [-1.0; 3]] {
            let cloud = random_cloud(degree);
            let expected = WorldSplat::of_cloud(&cloud, placed(scale).as_daffine3());
            for name in ["a.ply", "a.glb"].into_iter().take(if degree == 3 { 2 } else { 1 }) {
                let (model, warnings) = export(&scene_of(&cloud, placed(scale)), name);
                assert_eq!((warnings.len(), first_cloud(&model).degree()), (0, degree));
                WorldSplat::assert_alike(&WorldSplat::of_model(&model), &expected, ROUNDING);
            }
        }
    }
}

#[test]
fn a_stretched_cloud_keeps_its_shapes_and_nearly_its_colours() {
    let shear = Affine3A::from_mat3(Mat3::from_cols(Vec3::X, Vec3::new(0.8, 1.0, 0.0), Vec3::Z));
    for (degree, matrix, color_error) in [
        (0, placed([0.1, -1.0, 7.0]), 1e-5),
        (0, placed([1.0, 2.0, 3.0]) * shear, 1e-5),
        (3, placed([1.0, 1.05, 1.0]), 0.05),
    ] {
        let cloud = random_cloud(degree);
        let found = WorldSplat::of_model(&export(&scene_of(&cloud, matrix), "a.ply").0);
        let expected = WorldSplat::of_cloud(&cloud, matrix.as_daffine3());
        WorldSplat::assert_alike(&found, &expected, [1e-5, 1e-5, 1e-5, color_error]);
    }
}

#[test]
fn ply_to_ply_is_the_identity_even_in_survey_coordinates() {
    let folder = tempfile::tempdir().unwrap();
    let [first, second] = ["a.ply", "b.ply"].map(|name| folder.path().join(name));
    for origin in [DVec3::ZERO, DVec3::new(4_500_000.0, 300.0, -700_000.0)] {
        let mut scene = scene_of(&random_cloud(3), placed([1.0; 3]));
        scene.set_origin(origin);
        scene.export(&first).unwrap();
        assert!(
            Document::open(&first, &Assets::new()).unwrap().export(&second).unwrap().is_empty()
        );
        let load = |path: &Path| Model::load(path).unwrap();
        let (a, b) = (first_cloud(&load(&first)), first_cloud(&load(&second)));
        assert!(a.positions == b.positions && a.harmonics == b.harmonics);
        let world = DAffine3::from_translation(origin) * placed([1.0; 3]).as_daffine3();
        let expected = WorldSplat::of_cloud(&random_cloud(3), world);
        WorldSplat::assert_alike(&WorldSplat::of_model(&load(&second)), &expected, ROUNDING);
    }
}

#[test]
fn a_ply_file_merges_the_clouds_that_are_shown() {
    let clouds = [random_cloud(0), random_cloud(2)];
    let mut scene = scene_of(&clouds[0], placed([2.0; 3]));
    let mesh = Mesh::splats(clouds[1].clone()).unwrap();
    let [child, hidden, below] =
        [(); 3].map(|()| scene.spawn(Transform::at(Vec3::X)).with(mesh.clone()).id());
    scene.set_parent(child, scene.find("cloud")).unwrap();
    scene.set_parent(below, Some(hidden)).unwrap();
    scene.set_visible(hidden, false).unwrap();
    add(&mut scene, "triangle", Material::default());

    let (model, warnings) = export(&scene, "a.ply");
    assert!(warnings.len() == 1 && warnings[0].contains("meshes"), "{warnings:?}");
    let worlds = [placed([2.0; 3]), scene.world_transform(child).unwrap()];
    let expected = [0, 1].map(|i| WorldSplat::of_cloud(&clouds[i], worlds[i].as_daffine3()));
    WorldSplat::assert_alike(&WorldSplat::of_model(&model), &expected.concat(), ROUNDING);
}

#[test]
fn a_ply_file_needs_a_cloud() {
    let (mut scene, folder) = (Scene::new(), tempfile::tempdir().unwrap());
    add(&mut scene, "triangle", Material::default());
    let error = scene.export(folder.path().join("a.ply")).unwrap_err().to_string();
    assert!(error.contains("shows none") && error.contains(".glb"), "{error}");
}

#[test]
fn a_tint_is_baked_and_the_flag_of_antialiasing_is_kept() {
    let mut cloud = random_cloud(1);
    cloud.is_antialiased = true;
    cloud.harmonics.iter_mut().for_each(|harmonic| *harmonic *= 0.5);
    let mut scene = scene_of(&cloud, Affine3A::IDENTITY);
    let tint = Vec3::new(1.0, 0.2, 0.0);
    scene.insert(scene.find("cloud").unwrap(), Tint(tint)).unwrap();
    let mut expected = WorldSplat::of_cloud(&cloud, DAffine3::IDENTITY);
    for color in expected.iter_mut().flat_map(|splat| &mut splat.colors) {
        *color = (color.as_vec3().map(srgb::decode) * tint).map(srgb::encode).as_dvec3();
    }
    for name in ["a.ply", "a.gltf"] {
        let model = export(&scene, name).0;
        assert!(first_cloud(&model).is_antialiased);
        // A tint is not quite linear in sRGB's levels, as harmonics are.
        let allowed = [1e-5, 1e-5, 1e-5, 1.0 / 255.0];
        WorldSplat::assert_alike(&WorldSplat::of_model(&model), &expected, allowed);
    }
}

#[test]
fn linear_colours_stay_so_in_gltf_and_are_encoded_for_ply() {
    let mut cloud = random_cloud(0);
    cloud.color_space = SplatColorSpace::Linear;
    let scene = scene_of(&cloud, Affine3A::IDENTITY);
    assert_eq!(first_cloud(&export(&scene, "a.glb").0).color_space, SplatColorSpace::Linear);
    let (model, warnings) = export(&scene, "a.ply");
    assert!(warnings.len() == 1 && warnings[0].contains("sRGB"), "{warnings:?}");
    let mut expected = WorldSplat::of_cloud(&cloud, DAffine3::IDENTITY);
    for color in expected.iter_mut().flat_map(|splat| &mut splat.colors) {
        *color = color.as_vec3().map(srgb::encode).as_dvec3();
    }
    WorldSplat::assert_alike(&WorldSplat::of_model(&model), &expected, ROUNDING);
}
