//! Collect the coins. Walk with W, A, S and D or click where to go, and jump with Space.

use std::f32::consts::{FRAC_PI_2, TAU};

use pyrolith::app::{Context, Game, Key, MouseButton, Outcome};
use pyrolith::glam::{Quat, Vec3};
use pyrolith::scene::{AnimationPlayer, Ray, Text, Tint};
use pyrolith::{
    App, Assets, Camera, Entity, Light, Material, Mesh, Model, Scene, Transform, shapes,
};

const ROBOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/robot.gltf");
const COINS: usize = 8;
/// The robot's clips.
const IDLE: usize = 0;
const WALK: usize = 1;
const SPEED: f32 = 4.0;
const KNEE: f32 = 0.3;

/// Components of our own: what can be collected, and what can be stood on.
struct Coin;
struct Solid;

struct CoinHunt {
    robot: Entity,
    score: Entity,
    velocity: Vec3,
    goal: Option<Vec3>,
    is_on_ground: bool,
}

impl Game for CoinHunt {
    fn update(&mut self, context: &mut Context) -> Outcome {
        if context.input.pressed(Key::Escape) {
            context.exit();
        }
        let place = context.scene.transform(self.robot).ok_or("the robot is gone")?.translation;
        self.steer(context, place);
        self.collect_coins(context, place)?;
        context.camera = Camera::looking_at(place + Vec3::new(0.0, 6.0, 9.0), place);
        Ok(())
    }

    fn fixed_step(&mut self, context: &mut Context) -> Outcome {
        let (scene, seconds) = (&mut context.scene, context.time.fixed_delta());
        let mut robot = scene.transform(self.robot).ok_or("the robot is gone")?;
        let (knee, level) = (Vec3::Y * KNEE, self.velocity.with_y(0.0));
        if distance_to_solid(scene, robot.translation + knee, level) > 0.35 {
            robot.translation += level * seconds;
        }
        self.velocity.y -= 20.0 * seconds;
        let drop = distance_to_solid(scene, robot.translation + knee, Vec3::NEG_Y) - KNEE;
        self.is_on_ground = -self.velocity.y * seconds >= drop && self.velocity.y <= 0.0;
        robot.translation.y += if self.is_on_ground { -drop } else { self.velocity.y * seconds };
        if self.is_on_ground {
            self.velocity.y = 0.0;
        } else if robot.translation.y < -10.0 {
            (robot.translation, self.velocity, self.goal) = (Vec3::Y * 3.0, Vec3::ZERO, None);
        }
        if level != Vec3::ZERO {
            robot.rotation =
                robot.rotation.slerp(Quat::from_rotation_y(level.x.atan2(level.z)), 0.2);
        }
        Ok(scene.set_transform(self.robot, robot)?)
    }
}

impl CoinHunt {
    fn steer(&mut self, context: &mut Context, place: Vec3) {
        let clicked =
            context.cursor_ray().filter(|_| context.input.button_pressed(MouseButton::Primary));
        let Context { scene, input, .. } = context;
        let keys = Vec3::new(input.axis(Key::A, Key::D), 0.0, input.axis(Key::W, Key::S));
        self.goal = clicked.and_then(|ray| scene.ray_cast(ray)).map(|hit| hit.point).or(self.goal);
        self.goal.take_if(|goal| keys != Vec3::ZERO || (*goal - place).with_y(0.0).length() < 0.3);
        if let Some(goal) = self.goal {
            scene.debug_line(goal, goal + Vec3::Y, [255, 255, 255, 255]);
        }
        let direction =
            self.goal.map_or(keys, |goal| (goal - place).with_y(0.0)).normalize_or_zero();
        let jumps = self.is_on_ground && input.pressed(Key::Space);
        self.velocity = (direction * SPEED).with_y(if jumps { 7.5 } else { self.velocity.y });
        if let Some(mut player) = scene.get_mut::<AnimationPlayer>(self.robot) {
            player.cross_fade(if direction == Vec3::ZERO { IDLE } else { WALK }, 0.2);
        }
    }

    fn collect_coins(&self, context: &mut Context, place: Vec3) -> Outcome {
        let (scene, spin) = (&mut context.scene, Quat::from_rotation_y(2.0 * context.time.delta()));
        for coin in scene.entities_with::<Coin>() {
            scene.update_transform(coin, |coin| coin.rotation = spin * coin.rotation)?;
            if scene
                .transform(coin)
                .is_some_and(|coin| coin.translation.distance(place + Vec3::Y * 0.6) < 0.8)
            {
                scene.despawn(coin)?;
            }
        }
        let text = match scene.entities_with::<Coin>().len() {
            0 => "You have them all!".into(),
            left => format!("Coins: {} of {COINS}", COINS - left),
        };
        Ok(scene
            .insert(self.score, Text::new(text).with_size(36.0).at([0.0, 0.0], [16.0, 12.0]))?)
    }
}

fn distance_to_solid(scene: &Scene, from: Vec3, direction: Vec3) -> f32 {
    let hit = scene
        .ray_cast_among(Ray::new(from, direction), |entity| scene.get::<Solid>(entity).is_some());
    hit.map_or(f32::INFINITY, |hit| hit.distance)
}

fn build_level(scene: &mut Scene) {
    let lawn = Mesh::new(shapes::cylinder(8.0, 1.0), Material::dielectric([0.05, 0.16, 0.04], 0.9));
    let block = Mesh::new(shapes::cuboid([1.6, 1.0, 1.6]), Material::dielectric([0.4; 3], 0.6));
    let coin = Mesh::new(shapes::torus(0.25, 0.08), Material::metal([1.0, 0.7, 0.2], 0.3));
    scene.spawn(Transform::at([0.0, -0.5, 0.0])).with(lawn).with(Solid);
    for index in 0..COINS {
        let (sin, cos) = (index as f32 / COINS as f32 * TAU).sin_cos();
        let mut place = Vec3::new(4.5 * sin, 0.5, 4.5 * cos);
        if index % 2 == 1 {
            let tint = Tint(Vec3::new(1.0 + sin, 0.8, 1.0 + cos));
            scene.spawn(Transform::at(place)).with(block.clone()).with(tint).with(Solid);
            place.y += 1.1;
        }
        scene
            .spawn(Transform::at(place).with_rotation(Quat::from_rotation_x(FRAC_PI_2)))
            .with(coin.clone())
            .with(Coin);
    }
    scene
        .spawn(Transform::at([-2.0, 4.0, 2.0]).looking_at(Vec3::ZERO, Vec3::Y))
        .with(Light::directional(3.0));
}

fn main() -> Outcome {
    let (assets, mut scene) = (Assets::new(), Scene::new());
    build_level(&mut scene);
    let robot = scene.spawn_model(assets.load::<Model>(ROBOT)?, Transform::IDENTITY).root();
    scene.insert(robot, AnimationPlayer::new(IDLE))?;
    let glow = Mesh::new(shapes::sphere(0.1), Material::default().with_emissive([4.0, 1.5, 0.3]));
    let lantern = scene.spawn(Transform::at([0.0, -0.55, 0.0])).with(glow).id();
    scene.set_parent(lantern, scene.find_below(robot, "Right arm"))?;
    let score = scene.spawn(Transform::IDENTITY).id();
    let game = CoinHunt { robot, score, velocity: Vec3::ZERO, goal: None, is_on_ground: true };
    Ok(App::new(scene).assets(assets).title("Coin hunt").size([960, 540]).run(game)?)
}
