//! A robot's pose, which lives in nothing but its transforms.

use glam::Vec3;
use pyrolith_assets::{Assets, Transform};
use pyrolith_scene::*;

use crate::support::Folder;

const GRIPPER: &str = r#"<robot>
  <link name="base"/><link name="arm"/><link name="right"/>
  <link name="left"><visual><geometry><sphere radius="0.1"/></geometry></visual></link>
  <joint name="turn" type="revolute">
    <parent link="base"/><child link="arm"/><origin xyz="0 0 HEIGHT"/><axis xyz="0 0 1"/>
    <limit lower="0" upper="9"/>
  </joint>
  <joint name="open" type="prismatic"><parent link="arm"/><child link="left"/></joint>
  <joint name="follow" type="prismatic">
    <parent link="arm"/><child link="right"/><mimic joint="open" multiplier="-2" offset="0.25"/>
  </joint>
</robot>"#;

fn gripper(folder: &Folder, height: &str) -> (Scene, Entity) {
    std::fs::write(folder.path("a.urdf"), GRIPPER.replace("HEIGHT", height)).unwrap();
    let mut scene = Scene::new();
    let model = Assets::new().load(folder.path("a.urdf")).unwrap();
    let root = scene.spawn_model(model, Transform::IDENTITY).root();
    (scene, root)
}

#[track_caller]
fn assert_values(scene: &Scene, root: Entity, expected: [f64; 3]) {
    let values: Vec<_> = scene.joints(root).into_iter().flat_map(|(_, value)| value).collect();
    let agrees =
        values.len() == 3 && values.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-5);
    assert!(agrees, "{values:?}");
}

#[test]
fn a_mimic_follows_unless_it_is_given_a_value() {
    let (mut scene, root) = gripper(&Folder::new(), "1");
    assert_values(&scene, root, [0.0, 0.0, 0.25]);
    scene.set_joint(root, "open", 1.0).unwrap();
    assert_values(&scene, root, [0.0, 1.0, -1.75]);
    scene.set_joints(root, [("follow", [3.0]), ("open", [2.0])]).unwrap();
    assert_values(&scene, root, [0.0, 2.0, 3.0]);
}

#[test]
fn a_pose_survives_a_file_and_duplication() {
    let folder = Folder::new();
    let (mut scene, root) = gripper(&folder, "1");
    scene.set_joints(root, [("turn", [8.0]), ("open", [0.5])]).unwrap();
    let copy = scene.duplicate(root).unwrap();
    scene.set_joint(copy, "turn", -1.0).unwrap();
    folder.save(&scene, "a.json");
    let mut scene = folder.open("a.json").unwrap().scene;
    let [root, copy] = scene.robots()[..] else { panic!("there are two robots") };
    scene.set_joint(root, "open", 1.0).unwrap();
    assert_values(&scene, root, [8.0, 1.0, -1.75]);
    assert_values(&scene, copy, [-1.0, 0.5, -0.75]);
}

#[test]
fn an_error_changes_nothing() {
    let (mut scene, root) = gripper(&Folder::new(), "1");
    let cases: [(&str, &[f64], &str); 4] = [
        ("bend", &[1.0], r#""turn", "open", "follow""#),
        ("open", &[1.0, 2.0], "takes 1 number"),
        ("open", &[f64::NAN], "finite"),
        ("open", &[1e300], "finite"),
    ];
    for (name, value, expected) in cases {
        let error = scene.set_joints(root, [("turn", &[1.0][..]), (name, value)]).unwrap_err();
        assert!(error.to_string().contains(expected), "{error}");
        assert_values(&scene, root, [0.0, 0.0, 0.25]);
    }
}

#[test]
fn a_robot_far_from_zero_moves_about_its_own_joints() {
    let (mut scene, root) = gripper(&Folder::new(), "500000");
    let place = |scene: &Scene| {
        Vec3::from(scene.world_transform(scene.find("left").unwrap()).unwrap().translation)
    };
    let before = place(&scene);
    assert!(before.length() < 1024.0);
    scene.set_joints(root, [("turn", [std::f64::consts::FRAC_PI_2]), ("open", [1.0])]).unwrap();
    assert!((place(&scene) - before).abs_diff_eq(Vec3::NEG_Z, 1e-4));
}
