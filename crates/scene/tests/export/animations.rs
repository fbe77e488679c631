//! Animations, which must pose the exported scene as they posed its source.

use glam::Vec3;
use pyrolith_assets::{Handle, Lens, Light, Transform};
use pyrolith_scene::{AnimationPlayer, Scene, Tint};
use pyrolith_testing::Gltf;
use serde_json::json;

use crate::support::*;

const TIMES: [f32; 7] = [0.0, 0.3, 0.5, 0.99, 1.0, 1.4, 3.0];

/// One channel of the clip at an index, which is named after that index.
struct Channel<'a> {
    place: [usize; 2],
    pointer: &'a str,
    interpolation: &'a str,
}

impl Channel<'_> {
    fn add<const N: usize>(self, file: Gltf, times: &[f32], values: &[[f32; N]]) -> Gltf {
        let Self { place: [clip, index], pointer, interpolation } = self;
        let target = json!({"path": "pointer", "extensions": {"KHR_animation_pointer": {"pointer": pointer}}});
        let sampler = format!("/animations/{clip}/samplers/{index}");
        file.with(&format!("/animations/{clip}/name"), clip.to_string().into())
            .with(
                &format!("/animations/{clip}/channels/{index}"),
                json!({"sampler": index, "target": target}),
            )
            .with(&format!("{sampler}/interpolation"), interpolation.into())
            .with_floats(&format!("{sampler}/input"), times.as_chunks::<1>().0)
            .with_floats(&format!("{sampler}/output"), values)
    }
}

fn linear(place: [usize; 2], pointer: &str) -> Channel<'_> {
    Channel { place, pointer, interpolation: "LINEAR" }
}

fn scene_of(file: &Gltf) -> Scene {
    let mut scene = Scene::new();
    scene.spawn_model(load(file), Transform::IDENTITY);
    scene
}

#[track_caller]
fn assert_same_motion(scene: &mut Scene, again: &mut Scene, clip: &str, tolerance: f64) {
    for seconds in TIMES {
        pose(scene, clip, seconds);
        pose(again, clip, seconds);
        assert_same_shape(scene, again, tolerance);
    }
}

/// Clip 0 moves the part, and clip 1 scales it.
fn two_clips() -> Gltf {
    let file = linear([0, 0], "/nodes/0/translation").add(file(), &[0., 2.], &[[1.; 3], [5.; 3]]);
    linear([1, 0], "/nodes/0/scale").add(file, &[0.0, 2.0], &[[1.0; 3], [1.0, 2.0, 3.0]])
}

#[test]
fn keys_that_gltf_forbids_give_the_same_motion() {
    let jumps = [[0.0; 3], [3.0; 3], [9.0; 3], [4.0; 3]];
    let file = linear([0, 0], "/nodes/0/translation").add(file(), &[-1., 1., 1., 2.], &jumps);
    let long = [[0.0, 0.0, 0.0, 2.0], [0.0, 3.0, 0.0, 3.0]];
    let file = linear([0, 1], "/nodes/0/rotation").add(file, &[0.0, 2.0], &long);
    let file = linear([0, 2], "/nodes/0/scale").add(file, &[0.0], &[[7.0; 3]]);
    let spline = Channel { interpolation: "CUBICSPLINE", ..linear([0, 3], "/nodes/0/scale") };
    let mut scene = scene_of(&spline.add(file, &[1.0], &[[1.0; 3], [2.0; 3], [3.0; 3]]));
    let mut exported = export(&scene);
    exported.warns_of(&["start at 0"]);
    assert_same_motion(&mut scene, &mut exported.scene, "0", 1e-5);
}

#[test]
fn a_node_with_shear_turns_and_scales_as_it_did() {
    let matrix = json!([1, 0, 0, 0, 0.7, 2, 0, 0, -0.4, 0.3, 1, 0, 4, 5, 6, 1]);
    let turn = [[0.0, 0.0, 0.0, 1.0], [0.6, 0.0, 0.0, 0.8]];
    let file = linear([1, 1], "/nodes/0/rotation").add(two_clips(), &[0.0, 2.0], &turn);
    let mut scene = scene_of(&file.with("/nodes/0/matrix", matrix));
    let mut again = export(&scene).scene;
    assert_same_motion(&mut scene, &mut again, "0", 1e-5);
    assert_same_motion(&mut scene, &mut again, "1", 1e-5);
}

#[test]
fn curves_of_single_morph_weights_join_in_one_core_channel() {
    let mut file = file().with("/nodes/0/weights", json!([0, 0, 0, 0.5]));
    for (target, direction) in [Vec3::X, Vec3::Y, Vec3::Z, Vec3::ONE].into_iter().enumerate() {
        let pointer = format!("/meshes/0/primitives/0/targets/{target}/POSITION");
        file = file.with_floats(&pointer, &[direction.to_array(); 3]);
    }
    let file = linear([0, 0], "/nodes/0/weights/0").add(file, &[0.0, 2.0], &[[0.0], [1.0]]);
    let steps = Channel { interpolation: "STEP", ..linear([0, 1], "/nodes/0/weights/1") };
    let file = steps.add(file, &[0.25, 1.0], &[[1.0], [0.25]]);
    let spline = Channel { interpolation: "CUBICSPLINE", ..linear([0, 2], "/nodes/0/weights/2") };
    let mut scene = scene_of(&spline.add(file, &[0., 1.5], &[[0.], [0.], [1.], [0.], [1.], [0.]]));
    let mut exported = export(&scene);
    assert_eq!(exported.json["animations"][0]["channels"][0]["target"]["path"], "weights");
    assert_same_motion(&mut scene, &mut exported.scene, "0", 3e-3);
}

#[test]
fn a_posed_scene_shows_its_pose_and_its_other_clips_start_from_rest() {
    let mut scene = scene_of(&two_clips());
    pose(&mut scene, "0", 1.0);
    let mut again = export(&scene).scene;
    assert_same_shape(&scene, &again, 1e-6);
    assert_same_motion(&mut scene, &mut again, "1", 1e-6);
    assert_same_motion(&mut scene, &mut again, "0", 1e-6);
}

#[test]
fn copies_share_their_keys_and_the_first_animation_plays_what_each_does() {
    let model = Handle::new(load(&two_clips()));
    let mut scene = Scene::new();
    let roots = [0.0, 9.0].map(|x| scene.spawn_model(&model, Transform::at([x, 0.0, 0.0])).root());
    let mut exported = export(&scene);
    // They are the positions, the times, and the values of each clip.
    assert_eq!((exported.count("animations"), exported.count("accessors")), (2, 4));
    assert_same_motion(&mut scene, &mut exported.scene, "1", 1e-6);

    for (clip, root) in roots.into_iter().enumerate() {
        scene.insert(root, AnimationPlayer::new(clip)).unwrap();
    }
    scene.update(0.0);
    let mut exported = export(&scene);
    assert_eq!(exported.json["animations"][0]["name"], "Scene");
    scene.update(0.75);
    pose(&mut exported.scene, "Scene", 0.75);
    assert_same_shape(&scene, &exported.scene, 1e-6);
}

#[test]
fn motion_in_survey_coordinates_keeps_its_precision() {
    let far = [[4_500_000.0, 0.0, 0.0], [4_500_001.0, 0.0, 0.0]];
    let file = linear([0, 0], "/nodes/0/translation").add(file(), &[0.0, 2.0], &far);
    let mut scene = scene_of(&file.with("/nodes/0/translation", json!(far[0])));
    let mut again = export(&scene).scene;
    assert_same_motion(&mut scene, &mut again, "0", 1e-4);
}

#[test]
fn lights_lenses_materials_and_visibility_follow_pointers_in_a_scaled_and_tinted_copy() {
    let lens = json!({"type": "perspective", "perspective": {"yfov": 1, "znear": 0.5}});
    let mut file = file()
        .with("/cameras/0", lens)
        .with("/nodes/0/camera", json!(0))
        .with("/extensions/KHR_lights_punctual/lights/0", json!({"type": "point"}))
        .with("/nodes/0/extensions/KHR_lights_punctual/light", json!(0));
    let scalars = [
        "/extensions/KHR_lights_punctual/lights/0/intensity",
        "/cameras/0/perspective/yfov",
        "/cameras/0/perspective/znear",
        "/materials/0/extensions/KHR_materials_clearcoat/clearcoatFactor",
        "/nodes/0/extensions/KHR_node_visibility/visible",
    ];
    for (index, pointer) in scalars.into_iter().enumerate() {
        let last = if pointer.ends_with("visible") { 0.0 } else { 0.25 };
        file = linear([0, index], pointer).add(file, &[0.0, 1.0], &[[0.75], [last]]);
    }
    let color = linear([0, 5], "/materials/0/pbrMetallicRoughness/baseColorFactor");
    let mut scene = scene_of(&color.add(file, &[0.0, 1.0], &[[1.0; 4], [0.5; 4]]));
    let (root, tint) = (scene.roots()[0], Vec3::new(0.5, 0.25, 1.0));
    scene.insert(root, Tint(tint)).unwrap();
    scene.normalize(root, pyrolith_assets::Bounds::of([Vec3::ZERO, Vec3::splat(4.0)])).unwrap();

    let mut again = export(&scene).scene;
    let state = |scene: &mut Scene, seconds: f32| {
        pose(scene, "0", seconds);
        let part = scene.find("part").unwrap();
        let mut material = material_of(scene, "part");
        material.base_color *= scene.world_tint(part).extend(1.0);
        let lens: Lens = scene.camera(part).unwrap().lens;
        (material, lens, scene.cloned::<Light>(part), scene.is_visible(part))
    };
    for seconds in [0.0, 0.5, 1.0] {
        assert_eq!(state(&mut again, seconds), state(&mut scene, seconds));
    }
}
