//! What the tests build their scenes from.

use glam::Vec3;
use pyrolith_assets::{Geometry, Image, Lens, Material, Mesh, Transform, Vertices};
use pyrolith_render::{Background, Environment, Rasterizer, Renderer, Settings, ToneMap};
use pyrolith_scene::{Camera, Entity, Scene};
use pyrolith_testing::with_device;

pub const RASTERIZERS: [Rasterizer; 2] = [Rasterizer::Compute, Rasterizer::Hardware];

pub fn with_renderer<T>(test: impl FnOnce(&mut Renderer) -> T) -> T {
    with_device(|device| test(&mut Renderer::new(device).unwrap()))
}

/// One sample of the scene's own light, with nothing done to it but the sRGB curve.
pub fn plain() -> Settings {
    let mut settings = Settings::default();
    settings.environment = Environment::None;
    settings.background = Background::Transparent;
    settings.tone_map = ToneMap::Linear;
    settings.samples = 1;
    settings
}

pub fn plain_with(rasterizer: Rasterizer) -> Settings {
    let mut settings = plain();
    settings.rasterizer = rasterizer;
    settings
}

/// Looks down −Z at the square from −1 to 1 of the plane z = 0.
pub fn square_on() -> Camera {
    Camera::new(Transform::at([0.0, 0.0, 5.0]), Lens::orthographic(1.0, 0.0, 10.0))
}

/// A square that faces +Z, with (0, 0) of its texture at the top left.
pub fn quad(half_side: f32) -> Geometry {
    pyrolith_assets::shapes::surface([1, 1], |uv| {
        (Vec3::new(2.0 * uv.x - 1.0, 1.0 - 2.0 * uv.y, 0.0) * half_side, Vec3::Z)
    })
}

pub fn triangle(corners: [Vec3; 3]) -> Geometry {
    Geometry::new(Vertices::new(corners), &[[0, 1, 2]]).unwrap()
}

/// Shows this linear colour in the dark.
pub fn glowing(color: impl Into<Vec3>) -> Material {
    Material::dielectric(Vec3::ZERO, 1.0).with_emissive(color)
}

pub fn add(scene: &mut Scene, geometry: Geometry, material: Material, at: Transform) -> Entity {
    scene.spawn(at).with(Mesh::new(geometry, material)).id()
}

pub fn scene_of(geometry: Geometry, material: Material) -> Scene {
    let mut scene = Scene::new();
    add(&mut scene, geometry, material, Transform::IDENTITY);
    scene
}

pub fn linear(level: u8) -> f32 {
    let c = f32::from(level) / 255.0;
    if c < 0.04045 { c / 12.92 } else { ((c + 0.055) / 1.055).powf(2.4) }
}

/// Asserts that a pixel shows a linear colour, to within one level.
#[track_caller]
pub fn assert_shows(image: &Image, [x, y]: [u32; 2], expected: impl Into<Vec3>) {
    let (pixel, expected) = (image.pixel(x, y), expected.into().min(Vec3::ONE));
    let near = |i: usize| {
        (linear(pixel[i].saturating_sub(1))..=linear(pixel[i].saturating_add(1)))
            .contains(&expected[i])
    };
    let shown = pixel.map(linear);
    assert!((0..3).all(near), "({x}, {y}) shows {shown:?} rather than {expected}");
}
