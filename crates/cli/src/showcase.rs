//! The built-in scene.

use std::f32::consts::{PI, TAU};

use pyrolith::assets::{Geometry, Handle, Lens, Slot, Texture};
use pyrolith::glam::{Quat, Vec2, Vec3};
use pyrolith::{Image, Light, Material, Mesh, Scene, Transform, shapes};

pub fn scene() -> Scene {
    let mut scene = Scene::new();
    let mut place = |name: &str, mesh: Mesh, transform| {
        scene.spawn(transform).named(name).with(mesh);
    };

    let stone = Handle::new(Material::dielectric([0.3, 0.28, 0.255], 0.55));
    let gold = Handle::new(Material::metal([1.0, 0.72, 0.3], 0.14));
    place("Floor", Mesh::new(shapes::plane(60.0), tiles(30.0)), Transform::IDENTITY);
    for (radius, height) in [(3.3, 0.12), (1.35, 0.3), (1.1, 0.48)] {
        let step = Mesh::new(shapes::cylinder(radius, height), stone.clone());
        place("Step", step, Transform::at([0.0, height / 2.0, 0.0]));
    }
    let turned = Quat::from_rotation_y(0.25) * Quat::from_rotation_z(PI / 2.0);
    place("Knot", Mesh::new(knot(), gold), Transform::at([0.0, 1.62, 0.0]).with_rotation(turned));

    // A point on a level circle, at an angle in whole turns.
    let around =
        |turns: f32, radius: f32| Vec3::new((turns * TAU).sin(), 0.0, (turns * TAU).cos()) * radius;
    let ball = Handle::new(shapes::sphere(0.4));
    let balls = balls();
    for (index, (name, material)) in balls.iter().enumerate() {
        let at = around((index as f32 + 0.5) / balls.len() as f32, 2.45) + Vec3::Y * 0.52;
        place(name, Mesh::new(ball.clone(), material.clone()), Transform::at(at));
    }
    let shaft = Mesh::new(shapes::cylinder(0.3, 7.0), stone.clone());
    let plinth = Mesh::new(shapes::cuboid([0.85, 0.3, 0.85]), stone.clone());
    for index in 4..=14 {
        let at = around(index as f32 / 18.0, 6.5);
        let facing = Quat::from_rotation_y(index as f32 / 18.0 * TAU);
        place("Column", shaft.clone(), Transform::at(at + Vec3::Y * 3.5));
        place("Plinth", plinth.clone(), Transform::at(at + Vec3::Y * 0.15).with_rotation(facing));
    }
    let wall = shapes::surface([96, 1], |uv| {
        let outwards = around(0.85 - 0.7 * uv.x, 1.0);
        (outwards * 10.0 + Vec3::Y * 7.0 * (1.0 - uv.y), -outwards)
    });
    place(
        "Wall",
        Mesh::new(wall, Material::dielectric([0.02, 0.04, 0.06], 0.7)),
        Transform::IDENTITY,
    );

    let sun = Transform::at([-6.0, 7.5, 5.0]).looking_at(Vec3::ZERO, Vec3::Y);
    scene.spawn(sun).named("Sun").with(Light::directional(5.0).with_color([1.0, 0.9, 0.76]));
    for (turns, color) in
        [(0.39, [0.2, 0.6, 1.0]), (0.5, [1.0, 0.45, 0.15]), (0.61, [0.2, 0.6, 1.0])]
    {
        let lamp = Light::point(70.0).with_color(color).with_range(9.0);
        scene.spawn(Transform::at(around(turns, 8.4) + Vec3::Y * 0.9)).named("Lamp").with(lamp);
    }
    let eye = Transform::at([1.1, 2.5, 7.6]).looking_at([0.0, 1.0, 0.0], Vec3::Y);
    scene.spawn(eye).named("Camera").with(Lens::perspective(32f32.to_radians(), 0.001));
    scene
}

fn balls() -> Vec<(&'static str, Material)> {
    let mut lacquer = Material::metal([0.55, 0.02, 0.02], 0.45);
    lacquer.clearcoat = 1.0;
    let mut velvet = Material::dielectric([0.0, 0.06, 0.05], 0.9);
    velvet.sheen_color = Vec3::new(0.2, 0.9, 0.7);
    velvet.sheen_roughness = 0.4;
    let mut brushed = Material::metal([0.95, 0.55, 0.42], 0.2);
    brushed.anisotropy = 0.7;
    let mut tempered = Material::metal([0.3, 0.3, 0.32], 0.2);
    tempered.iridescence = 1.0;
    tempered.iridescence_ior = 1.8;
    let mut glass = Material::glass([0.75, 0.9, 1.0], 0.05);
    glass.thickness = 0.8;
    vec![
        ("Lacquer", lacquer),
        ("Silver", Material::metal([0.95, 0.95, 0.96], 0.05)),
        ("Velvet", velvet),
        ("Copper", Material::metal([0.95, 0.55, 0.42], 0.35)),
        ("Stone", Material::dielectric([0.5, 0.49, 0.45], 0.9)),
        ("Amber", Material::dielectric([0.7, 0.35, 0.02], 0.3)),
        ("Glass", glass),
        ("Tempered steel", tempered),
        ("Brushed copper", brushed),
        ("Enamel", Material::dielectric([0.02, 0.1, 0.45], 0.2)),
    ]
}

/// A floor of two-coloured tiles with sunken joints.
fn tiles(repeats: f32) -> Material {
    const TILE: u32 = 256;
    // The slope is -1 and 1 on the two sides of a joint, and 0 on the tile.
    let slope = |texel: u32| match texel % TILE {
        0..4 => -1.0,
        252.. => 1.0,
        _ => 0.0,
    };
    let color = Image::from_fn([2 * TILE; 2], |x, y| match (x / TILE + y / TILE) % 2 {
        _ if slope(x) != 0.0 || slope(y) != 0.0 => [26, 26, 28, 255],
        0 => [70, 72, 78, 255],
        _ => [46, 48, 54, 255],
    });
    let normals = Image::from_fn([2 * TILE; 2], |x, y| {
        let normal = Vec3::new(slope(x), -slope(y), 2.0).normalize().extend(1.0);
        (normal * 127.5 + 128.0).to_array().map(|level| level as u8)
    });
    let tiled = |image| {
        let mut texture = Texture::new(image);
        texture.scale = Vec2::splat(repeats);
        texture
    };
    Material::dielectric(Vec3::ONE, 0.35)
        .with_texture(Slot::BaseColor, tiled(color))
        .with_texture(Slot::Normal, tiled(normals))
}

/// A tube around a (2, 3) torus knot.
fn knot() -> Geometry {
    let curve = |t: f32| {
        let radius = 2.0 + (3.0 * t).cos();
        Vec3::new(radius * (2.0 * t).cos(), radius * (2.0 * t).sin(), 1.2 * (3.0 * t).sin()) * 0.34
    };
    shapes::surface([512, 48], |uv| {
        let t = uv.x.fract() * TAU;
        let (sin, cos) = (uv.y.fract() * TAU).sin_cos();
        let forward = (curve(t + 1e-2) - curve(t - 1e-2)).normalize();
        let side = forward.cross(Vec3::Z).normalize();
        let normal = side * cos + forward.cross(side) * sin;
        (curve(t) + normal * 0.19, normal)
    })
}
