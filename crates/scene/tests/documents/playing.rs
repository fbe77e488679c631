//! The animation player.

use std::f32::consts::FRAC_PI_2;

use glam::{Quat, Vec3};
use pyrolith_assets::{Assets, Transform};
use pyrolith_scene::*;

use crate::support::*;

const SLIDE: usize = 0;
const TURN: usize = 1;

#[test]
fn a_cross_fade_blends_two_clips_and_carries_what_is_attached_to_a_joint() {
    let (folder, mut scene) = (Folder::new(), Scene::new());
    let root = scene.spawn_model(folder.arm(&Assets::new()), Transform::IDENTITY).root();
    let (lower, ring) =
        (scene.find_below(root, "lower").unwrap(), scene.spawn(Transform::at(Vec3::X)).id());
    scene.set_parent(ring, Some(lower)).unwrap();
    let assert_pose = |scene: &Scene, x: f32, quarter_turns: f32| {
        let expected = Vec3::X * x + Quat::from_rotation_z(quarter_turns * FRAC_PI_2) * Vec3::X;
        let found = Vec3::from(scene.world_transform(ring).unwrap().translation);
        assert!(found.abs_diff_eq(expected, 1e-4), "{found} is not {expected}");
    };

    scene.insert(root, AnimationPlayer::new(SLIDE)).unwrap();
    scene.update(1.25);
    assert_pose(&scene, 1.5, 0.0);
    scene.get_mut::<AnimationPlayer>(root).unwrap().cross_fade(TURN, 0.8);
    scene.update(0.2);
    assert_pose(&scene, 1.0 + 0.75 * 0.9, 0.25 * 0.2);
    scene.update(0.7);
    assert_pose(&scene, 1.0, 0.9);

    scene.get_mut::<AnimationPlayer>(root).unwrap().is_looping = false;
    scene.update(5.0);
    assert_pose(&scene, 1.0, 1.0);
    assert!(
        !scene.is_playing() && !folder.save(&scene, "a.json").contains(r#""id": "1/1""#),
        "a pose is no override"
    );
    scene.remove::<AnimationPlayer>(root);
    scene.update(0.0);
    assert_pose(&scene, 1.0, 0.0);
}
