//! Nodes, meshes, skins, lights and cameras.

use glam::{Affine3A, DVec3, Quat, Vec2, Vec3, Vec4};
use pyrolith_assets::{
    Geometry, Handle, Lens, Light, LightKind, Material, Mesh, MorphTarget, Primitive, Transform,
    Vertices, shapes,
};
use pyrolith_scene::{Billboard, MorphWeights, Scene, Skin, Text};
use serde_json::json;

use crate::support::*;

#[test]
fn names_parents_visibility_shear_and_shared_meshes_are_kept() {
    let mut scene = Scene::new();
    let mesh = Mesh::new(shapes::torus(1.0, 0.3), Material::default());
    let turned = Transform::at([1.0, 2.0, 3.0]).with_rotation(Quat::from_rotation_y(1.0));
    let sheared =
        Transform { shear: Vec3::new(0.5, -1.0, 2.0), ..turned.with_scale([1., -2., 3.]) };
    let [parent, child, hidden] = [("parent", sheared), ("child", turned), ("hidden", turned)]
        .map(|(name, transform)| scene.spawn(transform).named(name).with(mesh.clone()).id());
    scene.set_parent(child, Some(parent)).unwrap();
    scene.set_visible(hidden, false).unwrap();

    let exported = export(&scene);
    exported.warns_of(&[]);
    assert_same_shape(&scene, &exported.scene, 1e-4);
    let find = |name| exported.scene.find(name).unwrap();
    assert_eq!(exported.scene.parent(find("child")), Some(find("parent")));
    assert!(!exported.scene.is_visible(find("hidden")));
    assert_eq!((exported.count("meshes"), exported.count("nodes")), (1, 4));
}

#[test]
fn the_vertices_that_clusters_repeat_are_written_once() {
    const SIDE: u32 = 300;
    let positions = (0..SIDE * SIDE).map(|i| [(i % SIDE) as f32, (i / SIDE) as f32, 0.0]);
    let corners = (0..SIDE * (SIDE - 1)).filter(|i| i % SIDE + 1 < SIDE);
    let triangles: Vec<_> = corners.map(|i| [i, i + 1, i + SIDE]).collect();
    let grid = Geometry::new(Vertices::new(positions), &triangles).unwrap();
    assert!(grid.vertices().positions.len() > (SIDE * SIDE) as usize);
    let mut scene = Scene::new();
    scene.spawn(Transform::IDENTITY).with(Mesh::new(grid, Material::default()));

    let exported = export(&scene);
    // No triangle uses the last corner of the grid.
    assert_eq!(exported.json["accessors"][0]["count"], SIDE * SIDE - 1);
    assert_same_shape(&scene, &exported.scene, 0.0);
}

#[test]
fn lines_points_and_degenerate_attributes_give_a_valid_file() {
    let mut odd = triangle()
        .with_normals([[0.0, 0.0, 5.0], [1e-30, 0.0, 0.0], [0.0; 3]])
        .with_uvs([[f32::NAN, 0.0], [0.0; 2], [f32::INFINITY; 2]])
        .with_colors([[2.0, -1.0, f32::NAN, 1.0]; 3]);
    odd.tangents = vec![Vec4::new(3.0, 0.0, 0.0, 0.0), Vec4::ZERO, Vec4::NAN];
    let geometries = [
        geometry(odd.clone()),
        Geometry::lines(odd.clone(), &[[0, 1], [1, 2]]).unwrap(),
        Geometry::points(odd, &[2, 0]).unwrap(),
        Geometry::new(Vertices::default(), &[]).unwrap(),
    ];
    let mut scene = Scene::new();
    for geometry in geometries {
        scene.spawn(Transform::IDENTITY).with(Mesh::new(geometry, Material::default()));
    }
    scene.spawn(Transform::IDENTITY).with(Mesh::from_iter([]));
    let exported = export(&scene);
    assert_eq!(exported.count("meshes"), 3);
    assert_same_shape(&scene, &exported.scene, 0.0);

    scene.spawn(Transform::at(Vec3::NAN));
    export(&scene).warns_of(&["not finite"]);
    assert_eq!(export(&Scene::new()).count("nodes"), 0);
}

#[test]
fn a_skin_that_breaks_each_of_gltfs_rules_poses_as_it_did() {
    let mut scene = Scene::new();
    let [left, right, gone] =
        [-2.0, 3.0, 5.0].map(|x| scene.spawn(Transform::at([x, 1.0, 0.0])).id());
    let skinned = triangle()
        .with_joints([[0, 0, 1, 1], [2, 1, 0, 0], [3, 3, 3, 3]], [[1.0, 2.0, 3.0, 4.0]; 3])
        .with_joints([[1, 0, 0, 0]; 3], [[0.5, 0.0, 0.0, 0.0]; 3])
        .with_morph_target(MorphTarget::default())
        .with_morph_target(MorphTarget::new([Vec3::Y; 3]));
    let fewer_targets = triangle().with_joints([[1, 0, 0, 0]; 3], [Vec4::X; 3]);
    let rigid = triangle().with_morph_target(MorphTarget::new([Vec3::Z; 3]));
    let material = Handle::new(Material::default());
    let primitives =
        [skinned, fewer_targets, rigid].map(|v| Primitive::new(geometry(v), &material));
    let binds = [0.0, 1.0, 2.0, 3.0].map(|z| Affine3A::from_translation(Vec3::Z * z));
    scene
        .spawn(Transform::at([0.0, 0.0, 7.0]))
        .with(Mesh::from_iter(primitives))
        .with(MorphWeights(vec![0.25, 0.5, 9.0]))
        .with(Skin::new(vec![left, right, left, gone], binds.into()));
    scene.despawn(gone).unwrap();

    let exported = export(&scene);
    exported.warns_of(&[]);
    assert_same_shape(&scene, &exported.scene, 1e-5);
}

#[test]
fn morph_targets_keep_their_colours_and_coordinates() {
    let mut target = MorphTarget::default();
    target.colors = vec![Vec4::splat(-0.25); 3];
    target.uv_sets = vec![Vec::new(), vec![Vec2::ONE; 3]];
    let uvs = [Vec2::ZERO; 3];
    let vertices = triangle().with_colors([Vec4::ONE; 3]).with_uvs(uvs).with_uvs(uvs);
    let mesh = Mesh::new(geometry(vertices.with_morph_target(target.clone())), Material::default());
    let mut scene = Scene::new();
    scene.spawn(Transform::IDENTITY).named("morphs").with(mesh);

    let again = export(&scene).scene;
    let mesh = again.shown_mesh(again.find("morphs").unwrap()).unwrap();
    let read = mesh.primitives()[0].geometry.get().vertices().morph_targets[0].clone();
    assert_eq!((read.colors, read.uv_sets), (target.colors, target.uv_sets));
}

#[test]
fn survey_coordinates_keep_a_tenth_of_a_millimetre() {
    let far = json!([4_500_000.123_4, 320.5, -5_400_000.567_8]);
    let mut scene = Scene::new();
    scene.spawn_model(load(&file().with("/nodes/0/translation", far)), Transform::IDENTITY);
    assert_ne!(scene.origin(), DVec3::ZERO);
    assert_same_shape(&scene, &export(&scene).scene, 1e-4);
}

#[test]
fn lights_keep_their_radiance_and_cameras_their_view() {
    let lights = [
        Light::directional(3.0).with_color([4.0, 2.0, 1.0]),
        Light::point(5.0).with_range(9.0),
        Light::spot(7.0, 0.5, 0.5),
    ];
    let lenses = [Lens::perspective(0.7, 0.1), Lens::orthographic(2.0, 0.0, 30.0)];
    let mut scene = Scene::new();
    for light in lights {
        scene.spawn(Transform::IDENTITY).with(light);
    }
    for lens in lenses {
        scene.spawn(Transform::IDENTITY).with(lens);
    }
    let exported = export(&scene);
    exported.warns_of(&[]);
    let again = exported.scene;
    let shine = |light: Light| (light.color * light.intensity, light.range);
    let read = again.entities_with::<Light>().into_iter().filter_map(|e| again.cloned(e));
    assert_eq!(Vec::from_iter(read.map(shine)), lights.map(shine));
    let read = again.entities_with::<Lens>().into_iter().filter_map(|e| again.cloned::<Lens>(e));
    assert_eq!(Vec::from_iter(read), lenses);
}

#[test]
fn what_gltf_lacks_is_a_warning_and_an_area_light_keeps_its_flux() {
    let mut scene = Scene::new();
    scene.spawn(Transform::IDENTITY).named("panel").with(Light::rectangle(1.0, 2.0, 3.0));
    scene.spawn(Transform::IDENTITY).with(Light::sphere(1.0, 2.0)).with(Text::new("words"));
    let lens = Lens::pinhole(Vec2::splat(100.0), Vec2::ZERO, [64, 64], 0.1);
    scene.spawn(Transform::IDENTITY).with(lens).with(Billboard::Flat);
    let exported = export(&scene);
    exported.warns_of(&["rectangle", "sphere", "text", "intrinsics", "billboards"]);

    let light: Light = exported.scene.cloned(exported.scene.find("panel").unwrap()).unwrap();
    let LightKind::Spot { inner_angle, outer_angle, .. } = light.kind else { panic!("{light:?}") };
    // The falloff is that of KHR_lights_punctual. A cosine's mean over the hemisphere is a half.
    let (inner, outer) = (inner_angle.cos(), outer_angle.cos());
    let falloff = |cosine: f32| ((cosine - outer) / (inner - outer)).clamp(0.0, 1.0).powi(2);
    let mean = (0..1000).map(|i| falloff((i as f32 + 0.5) / 1000.0)).sum::<f32>() / 1000.0;
    assert!((light.intensity * mean - 0.5).abs() < 1e-3, "{mean}");
}
