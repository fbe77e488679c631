//! The built-in scene: a hall that the sun, the sky and its own lamps light mostly by bounces.

use std::f32::consts::{PI, TAU};

use pyrolith::assets::{Geometry, Handle, Lens, Slot, Texture};
use pyrolith::glam::{Quat, Vec2, Vec3};
use pyrolith::render::{Background, Environment};
use pyrolith::scene::Document;
use pyrolith::{Image, Light, Material, Mesh, Scene, Transform, shapes};

const HALL_HEIGHT: f32 = 4.6;

pub fn document() -> Document {
    let mut document = Document::default();
    let Document { scene, settings, .. } = &mut document;
    add_exhibits(scene);
    add_hall(scene);
    add_lamps(scene);
    add_avenue(scene);
    let eye = Transform::at([-1.4, 2.1, 7.8]).looking_at([-0.1, 1.5, 0.0], Vec3::Y);
    scene.spawn(eye).named("Camera").with(Lens::perspective(42f32.to_radians(), 0.01));

    settings.environment = Environment::Sky;
    settings.background = Background::Environment;
    settings.sun = [-105.0, 24.0];
    settings.fog = 0.0015;
    settings.exposure = 1.3;
    settings.gi = true;
    document
}

fn place(scene: &mut Scene, name: &str, mesh: Mesh, transform: Transform) {
    scene.spawn(transform).named(name).with(mesh);
}

/// Adds a box between two corners.
fn block(scene: &mut Scene, name: &str, material: &Handle<Material>, corners: [[f32; 3]; 2]) {
    let [least, greatest] = corners.map(Vec3::from);
    let mesh = Mesh::new(shapes::cuboid(greatest - least), material.clone());
    place(scene, name, mesh, Transform::at(least.midpoint(greatest)));
}

fn add_exhibits(scene: &mut Scene) {
    let stone = Handle::new(Material::dielectric([0.6, 0.57, 0.52], 0.6));
    for (radius, height) in [(3.2, 0.12), (1.35, 0.3), (1.1, 0.48)] {
        let step = Mesh::new(shapes::cylinder(radius, height), stone.clone());
        place(scene, "Step", step, Transform::at([0.0, height / 2.0, 0.0]));
    }
    let gold = Material::metal([1.0, 0.72, 0.3], 0.14);
    let turned = Quat::from_rotation_y(-0.2) * Quat::from_rotation_z(PI / 2.0);
    place(
        scene,
        "Knot",
        Mesh::new(knot(), gold),
        Transform::at([0.0, 1.62, 0.0]).with_rotation(turned),
    );

    let (ball, balls) = (Handle::new(shapes::sphere(0.4)), balls());
    for (index, (name, material)) in balls.iter().enumerate() {
        let (sin, cos) = ((index as f32 - 0.8) / balls.len() as f32 * TAU).sin_cos();
        let at = Transform::at([2.45 * sin, 0.52, 2.45 * cos]);
        place(scene, name, Mesh::new(ball.clone(), material.clone()), at);
    }
}

fn add_hall(scene: &mut Scene) {
    let paint = |color| Handle::new(Material::dielectric(color, 0.9));
    let [plaster, terracotta] = [[0.78, 0.76, 0.72], [0.62, 0.2, 0.1]].map(paint);
    let top = HALL_HEIGHT;
    place(
        scene,
        "Floor",
        Mesh::new(shapes::plane(18.0), tiles(7.0)),
        Transform::at([0.0, 0.0, 1.5]),
    );
    block(scene, "Roof", &plaster, [[-6.0, top, -6.0], [6.0, top + 0.4, 9.4]]);
    block(scene, "Wall", &plaster, [[-6.0, 0.0, 9.0], [6.0, top, 9.4]]);
    block(scene, "Wall", &terracotta, [[5.6, 0.0, -5.6], [6.0, top, 9.0]]);
    // The sun comes in between the piers on the left, and the far end opens onto the avenue.
    for [start, end] in [[-5.6, -3.6], [-2.2, -1.3], [0.1, 1.0], [2.4, 3.3], [4.7, 9.0]] {
        block(scene, "Pier", &plaster, [[-6.0, 0.0, start], [-5.6, top, end]]);
    }
    for [start, end] in [[-6.0, -4.2], [-2.6, -1.9], [-0.3, 6.0]] {
        block(scene, "Pier", &plaster, [[start, 0.0, -6.0], [end, top, -5.6]]);
    }
    for [start, end] in [[-4.2, -2.6], [-1.9, -0.3]] {
        block(scene, "Lintel", &plaster, [[start, 3.7, -6.0], [end, top, -5.6]]);
    }

    let mirror = Handle::new(Material::metal([0.92, 0.93, 0.94], 0.0));
    block(scene, "Mirror", &mirror, [[5.55, 0.5, -4.6], [5.6, 3.8, -1.2]]);
    let glow = Handle::new(Material::dielectric(Vec3::ZERO, 1.0).with_emissive([0.15, 1.0, 1.9]));
    block(scene, "Glowing panel", &glow, [[3.9, 0.3, -5.6], [4.4, 3.9, -5.55]]);
}

fn add_lamps(scene: &mut Scene) {
    let warm = [1.0, 0.8, 0.58];
    let above =
        Transform::at([0.0, HALL_HEIGHT - 0.05, 2.0]).looking_at([0.0, 0.0, 2.0], Vec3::NEG_Z);
    scene.spawn(above).named("Soft box").with(Light::rectangle(3.0, 2.4, 0.8).with_color(warm));
    let wash = Transform::at([1.8, 0.1, -5.1]).looking_at([1.8, 3.0, -5.6], Vec3::Y);
    scene.spawn(wash).named("Uplight").with(Light::disc(1.2, 0.15).with_color(warm));
}

/// Rows of columns, which fade into the fog.
fn add_avenue(scene: &mut Scene) {
    let sand = Handle::new(Material::dielectric([0.3, 0.26, 0.19], 1.0));
    place(
        scene,
        "Ground",
        Mesh::new(shapes::plane(160.0), sand.clone()),
        Transform::at([0.0, -0.02, -40.0]),
    );
    let column = Mesh::new(shapes::cylinder(0.35, 6.0), sand);
    for row in 0..8 {
        for x in [-10.0, -5.0] {
            place(
                scene,
                "Column",
                column.clone(),
                Transform::at([x, 3.0, -20.0 - 12.0 * row as f32]),
            );
        }
    }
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
        ("Glass", glass),
        ("Silver", Material::metal([0.95, 0.95, 0.96], 0.05)),
        ("Velvet", velvet),
        ("Copper", Material::metal([0.95, 0.55, 0.42], 0.35)),
        ("Stone", Material::dielectric([0.5, 0.49, 0.45], 0.9)),
        ("Amber", Material::dielectric([0.7, 0.35, 0.02], 0.3)),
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
        _ if slope(x) != 0.0 || slope(y) != 0.0 => [90, 88, 84, 255],
        0 => [178, 174, 166, 255],
        _ => [150, 148, 144, 255],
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
    Material::dielectric(Vec3::ONE, 0.2)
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
