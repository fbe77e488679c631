//! Clips read from glTF and applied to a scene.

#[path = "../../assets/tests/common/mod.rs"]
#[expect(dead_code, reason = "no animation gets a file refused")]
mod common;

use std::f32::consts::FRAC_PI_2;

use common::Fixture;
use glam::{Quat, Vec2, Vec3};
use pyrolith_assets::*;
use pyrolith_scene::*;
use serde_json::json;

impl Fixture {
    /// Adds a channel to the first animation, with keys at 1 and 3 seconds.
    fn with_channel<const N: usize>(
        self,
        index: usize,
        pointer: &str,
        interpolation: &str,
        values: &[[f32; N]],
    ) -> Self {
        let target = json!({"path": "pointer", "extensions": {"KHR_animation_pointer": {"pointer": pointer}}});
        let sampler = format!("/animations/0/samplers/{index}");
        self.with(
            &format!("/animations/0/channels/{index}"),
            json!({"sampler": index, "target": target}),
        )
        .with(&format!("{sampler}/interpolation"), json!(interpolation))
        .with_floats(&format!("{sampler}/input"), &[[1.0], [3.0]])
        .with_floats(&format!("{sampler}/output"), values)
    }

    fn with_node_channel<const N: usize>(
        self,
        path: &str,
        interpolation: &str,
        values: &[[f32; N]],
    ) -> Self {
        self.with_channel(0, "", interpolation, values)
            .with("/animations/0/channels/0/target", json!({"node": 0, "path": path}))
    }
}

struct Player {
    model: Model,
    scene: Scene,
    instance: ModelInstance,
}

impl Player {
    fn new(fixture: Fixture) -> Self {
        let (model, mut scene) = (fixture.load().unwrap(), Scene::new());
        assert_eq!(model.warnings(), [""; 0]);
        let instance = scene.spawn_model(&model, Transform::IDENTITY);
        Self { model, scene, instance }
    }

    /// Sets the time, for the next update.
    fn cue(&mut self, seconds: f32) {
        self.scene.insert(self.instance.root(), AnimationPlayer::paused_at(0, seconds)).unwrap();
    }

    /// Poses the model, and gives its first node.
    fn seek(&mut self, seconds: f32) -> Entity {
        self.cue(seconds);
        self.scene.update(0.0);
        self.instance.nodes()[0]
    }

    fn transform_at(&mut self, seconds: f32) -> Transform {
        let entity = self.seek(seconds);
        self.scene.transform(entity).unwrap()
    }
}

#[test]
fn each_interpolation_gives_the_specified_values_and_holds_outside_its_keys() {
    // With t = 1/4 and keys 2 s apart, Hermite's weights are 27/32, 2 × 9/64, 5/32 and 2 × −3/64.
    let spline = 27.0 / 32.0 * 2.0 + 9.0 / 32.0 * 8.0 + 5.0 / 32.0 * 6.0 - 3.0 / 32.0 * 16.0;
    let cases: [(_, &[f32], _); 3] = [
        ("STEP", &[2., 6.], 2.0),
        ("LINEAR", &[2., 6.], 3.0),
        ("CUBICSPLINE", &[99., 2., 8., 16., 6., 99.], spline),
    ];
    for (interpolation, keys, between) in cases {
        let keys: Vec<_> = keys.iter().map(|&x| [x, 0.0, 0.0]).collect();
        let mut player =
            Player::new(Fixture::square().with_node_channel("translation", interpolation, &keys));
        let found = [f32::NAN, -1.0, 1.0, 1.5, 3.0, f32::INFINITY]
            .map(|t| player.transform_at(t).translation.x);
        assert_eq!(found, [2.0, 2.0, 2.0, between, 6.0, 6.0], "{interpolation}");
        assert_eq!(player.model.animations()[0].duration(), 3.0);
    }
}

#[test]
fn rotations_turn_evenly_the_shortest_way_and_stay_unit() {
    let [start, end] = [Quat::IDENTITY, Quat::from_rotation_z(FRAC_PI_2)];
    let turned = |interpolation, keys: &[[f32; 4]], seconds| {
        let fixture = Fixture::square().with_node_channel("rotation", interpolation, keys);
        Player::new(fixture).transform_at(seconds).rotation * Vec3::X
    };
    let heading = |degrees: f32| Vec2::from_angle(degrees.to_radians()).extend(0.0);
    assert!(turned("LINEAR", &[start.into(), (-end).into()], 1.5).abs_diff_eq(heading(22.5), 1e-5));
    let spline = [[0.; 4], start.into(), [0.; 4], [0.; 4], end.into(), [0.; 4]];
    assert!(turned("CUBICSPLINE", &spline, 2.0).abs_diff_eq(heading(45.0), 1e-5));
}

#[test]
fn morph_weights_move_together_or_one_by_one() {
    let fixture = Fixture::square()
        .with_floats("/meshes/0/primitives/0/targets/0/POSITION", &[[0., 0., 1.]; 4])
        .with_floats("/meshes/0/primitives/0/targets/1/POSITION", &[[0., 0., 10.]; 4])
        .with("/meshes/0/weights", json!([1, 1]));
    let all = fixture.clone().with_node_channel("weights", "LINEAR", &[[0.], [2.], [1.], [4.]]);
    let one = fixture.with_channel(0, "/nodes/0/weights/1", "LINEAR", &[[2.], [4.]]);
    for (fixture, expected) in [(all, 30.5), (one, 31.0)] {
        let mut player = Player::new(fixture);
        assert_eq!(player.scene.bounds().max.z, 11.0);
        player.seek(2.0);
        assert_eq!(player.scene.bounds().max.z, expected);
    }
}

#[test]
fn pointers_drive_a_material_and_replace_it_only_when_it_changes() {
    let offset = "/materials/0/normalTexture/extensions/KHR_texture_transform/offset";
    let fixture = Fixture::square()
        .with("/materials/0", json!({"alphaMode": "MASK", "normalTexture": {"index": 0}}))
        .with_floats("/meshes/0/primitives/0/attributes/TEXCOORD_0", &[[0., 0.]; 4])
        .with_channel(0, "/materials/0/alphaCutoff", "LINEAR", &[[0.], [0.5]])
        .with_channel(1, "/materials/0/extensions/KHR_materials_ior/ior", "LINEAR", &[[1.], [3.]])
        .with_channel(2, offset, "LINEAR", &[[0., 0.], [2., 0.]]);
    let mut player = Player::new(fixture);
    let entity = player.seek(2.0);
    let handle = player.scene.shown_mesh(entity).unwrap().primitives()[0].material.clone();
    let material = handle.get();
    assert_eq!((material.alpha_mode, material.ior), (AlphaMode::Mask(0.25), 2.0));
    assert_eq!(material.textures[&Slot::Normal].offset, Vec2::X);
    for seconds in [2.0, 3.0, 4.0] {
        player.seek(seconds);
    }
    assert_eq!(handle.version(), 2);
    assert_eq!(player.scene.shown_mesh(entity).unwrap().primitives()[0].material, handle);
}

#[test]
fn pointers_drive_lights_lenses_and_visibility() {
    let light = "/extensions/KHR_lights_punctual/lights/0";
    let visible = "/nodes/0/extensions/KHR_node_visibility/visible";
    let fixture = Fixture::square()
        .with(light, json!({"type": "spot"}))
        .with("/cameras/0/perspective", json!({"yfov": 1, "znear": 0.1}))
        .with("/nodes/0/extensions/KHR_lights_punctual/light", json!(0))
        .with("/nodes/0/camera", json!(0))
        .with(visible, json!(false))
        .with_channel(0, &format!("{light}/intensity"), "LINEAR", &[[0.], [8.]])
        .with_channel(1, &format!("{light}/spot/outerConeAngle"), "LINEAR", &[[0.], [1.]])
        .with_channel(2, "/cameras/0/perspective/yfov", "LINEAR", &[[1.], [2.]])
        .with_channel(3, visible, "STEP", &[[1.], [0.]])
        .with_accessor("/animations/0/samplers/3/output", 5121, &[[1u8], [0]]);
    let mut player = Player::new(fixture);
    assert!(!player.scene.is_visible_in_world(player.instance.nodes()[0]));
    let entity = player.seek(2.0);
    assert_eq!(*player.scene.get::<Light>(entity).unwrap(), Light::spot(4.0, 0.0, 0.5));
    assert_eq!(*player.scene.get::<Lens>(entity).unwrap(), Lens::perspective(1.5, 0.1));
    assert!(player.scene.is_visible_in_world(entity));
    player.seek(3.0);
    assert!(!player.scene.is_visible_in_world(entity));
}

#[test]
fn a_chain_of_moving_nodes_is_visited_once_and_a_still_one_not_at_all() {
    const LENGTH: usize = 40;
    let fixture = (0..LENGTH).fold(Fixture::square(), |fixture, node| {
        let pointer = format!("/nodes/{node}/translation");
        (fixture.with(&format!("/nodes/{node}/children"), json!([node + 1]))).with_channel(
            LENGTH - 1 - node,
            &pointer,
            "LINEAR",
            &[[0.; 3], [2., 0., 0.]],
        )
    });
    let mut player = Player::new(fixture.with(&format!("/nodes/{LENGTH}"), json!({})));
    let (nodes, mut cursor) = (player.instance.nodes().to_vec(), ChangeCursor::default());
    player.cue(2.0);
    player.scene.changes_since(&mut cursor);
    player.scene.update(0.0);
    assert_eq!(player.scene.changes_since(&mut cursor), Changes::Entities(&nodes));
    assert_eq!(player.scene.world_transform(nodes[LENGTH]).unwrap().translation.x, LENGTH as f32);
    player.scene.update(1.0);
    assert_eq!(player.scene.changes_since(&mut cursor), Changes::Entities(&[]));
    player.scene.despawn(nodes[1]).unwrap();
    assert_eq!(player.transform_at(3.0).translation.x, 2.0);
}

#[test]
fn a_joint_outside_the_scene_is_placed_and_animated_but_not_drawn() {
    let fixture = Fixture::square()
        .with_accessor("/meshes/0/primitives/0/attributes/JOINTS_0", 5121, &[[0u8; 4]; 4])
        .with_floats("/meshes/0/primitives/0/attributes/WEIGHTS_0", &[[1., 0., 0., 0.]; 4])
        .with("/nodes/0", json!({"mesh": 0, "skin": 0, "translation": [50, 0, 0]}))
        .with("/nodes/1", json!({"mesh": 0, "children": [2], "translation": [0, 5, 0]}))
        .with("/nodes/2", json!({}))
        .with("/skins/0/joints", json!([2]))
        .with_channel(0, "/nodes/2/translation", "LINEAR", &[[0.; 3], [0., 0., 4.]]);
    let mut player = Player::new(fixture);
    player.seek(2.0);
    assert_eq!(
        player.scene.bounds(),
        Bounds { min: Vec3::new(0.0, 5.0, 2.0), max: Vec3::new(1.0, 6.0, 2.0) }
    );
}

#[test]
fn an_unknown_pointer_and_a_broken_channel_are_warnings() {
    let aimed = |pointer| Fixture::square().with_channel(0, pointer, "LINEAR", &[[0.; 3]; 2]);
    for pointer in
        ["/nodes/0/matrix", "/nodes/0/weights", "/materials/0/alphaCutoff", "é", "/nodes/"]
    {
        assert!(aimed(pointer).load().unwrap().warnings()[0].contains(pointer));
    }
    let assert_skipped = |fixture: Fixture, cause: &str| {
        let model = fixture.load().unwrap();
        assert!(
            matches!(model.warnings(), [only] if only.contains(cause)),
            "{:?}",
            model.warnings()
        );
    };
    assert_skipped(aimed("/nodes/3/scale"), "animations[0]: channels[0]: nodes[3] does not exist");
    assert_skipped(aimed("/nodes/0/rotation"), "channels[0]: its 2 keys need 4 numbers each");
    let timed =
        |times| aimed("/nodes/0/scale").with_floats("/animations/0/samplers/0/input", times);
    assert_skipped(timed(&[[2.], [1.]]), "not a list of rising times");
    assert_skipped(timed(&[[0.], [f32::NAN]]), "not finite");
    assert_skipped(timed(&[]), "it has no keys");
}
