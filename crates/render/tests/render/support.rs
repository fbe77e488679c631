//! What the tests build their scenes from.

use std::f32::consts::{PI, TAU};

use glam::{Vec3, Vec4};
use pyrolith_assets::{Geometry, HdrImage, Image, Lens, Material, Mesh, Transform, Vertices};
use pyrolith_graph::Program;
use pyrolith_render::{
    Background, Environment, Integrator, PassContext, Rasterizer, Renderer, Result, Settings,
    ToneMap,
};
use pyrolith_scene::{Camera, Entity, Scene};
use pyrolith_shader::Source;
use pyrolith_testing::with_device;

pub const RASTERIZERS: [Rasterizer; 2] = [Rasterizer::Compute, Rasterizer::Hardware];

pub fn with_renderer<T>(test: impl FnOnce(&mut Renderer) -> T) -> T {
    with_device(|device| test(&mut Renderer::new(device).unwrap()))
}

pub fn traced(mut settings: Settings, samples: u32) -> Settings {
    (settings.integrator, settings.path.samples) = (Integrator::Path, samples);
    settings
}

/// One sample of the scene's own light, with nothing done to it but the sRGB curve.
pub fn plain() -> Settings {
    let mut settings = Settings::default();
    settings.environment = Environment::None;
    settings.background = Background::Transparent;
    settings.tone_map = ToneMap::Linear;
    settings.samples = 1;
    (settings.shadows, settings.ambient_occlusion, settings.dither) = (false, false, false);
    settings
}

pub fn plain_with(rasterizer: Rasterizer) -> Settings {
    let mut settings = plain();
    settings.rasterizer = rasterizer;
    settings
}

/// The settings as they are, and with the path tracer.
pub fn both_integrators(settings: Settings, paths: u32) -> [Settings; 2] {
    [settings.clone(), traced(settings, paths)]
}

/// Sees the middle of the square from −1 to 1, from straight above.
pub fn close_up(half_side: f32) -> Camera {
    Camera::new(Transform::at([0.0, 0.0, 5.0]), Lens::orthographic(half_side, 0.0, 10.0))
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

pub fn render(scene: &Scene, camera: Camera, settings: &Settings, size: [u32; 2]) -> HdrImage {
    with_renderer(|renderer| renderer.render_linear(scene, &camera, settings, size).unwrap())
}

pub fn mean(image: &HdrImage) -> Vec4 {
    image.pixels().iter().map(|&pixel| Vec4::from(pixel)).sum::<Vec4>()
        / image.pixels().len() as f32
}

/// Asserts that the colour is near another, to within a share of its greatest channel.
#[track_caller]
pub fn assert_near(found: Vec4, expected: impl Into<Vec3>, share: f32) {
    let expected = expected.into();
    assert!(
        found.truncate().abs_diff_eq(expected, share * expected.max_element()),
        "{found} rather than {expected}"
    );
}

pub fn light_at(image: &HdrImage, [x, y]: [u32; 2]) -> Vec3 {
    Vec3::from_slice(&image.pixel(x, y))
}

/// Asserts that a pixel holds some light, to within a share of it or of 0.01.
#[track_caller]
pub fn assert_light(image: &HdrImage, pixel: [u32; 2], expected: impl Into<Vec3>, share: f32) {
    let (found, expected) = (light_at(image, pixel), expected.into());
    let is_near = (found - expected).abs().cmple(expected.max(Vec3::splat(0.01)) * share).all();
    assert!(is_near, "{pixel:?} holds {found} rather than {expected}");
}

pub fn pixels_of(image: &HdrImage) -> impl Iterator<Item = [u32; 2]> + use<> {
    let [width, height] = image.size();
    (0..height).flat_map(move |y| (0..width).map(move |x| [x, y]))
}

/// The point of the plane z = 0 that [`square_on`] sees in a pixel of a square image.
pub fn point_in(image: &HdrImage, [x, y]: [u32; 2]) -> Vec3 {
    let [x, y] = [x, y].map(|i| (2 * i + 1) as f32 / image.size()[0] as f32 - 1.0);
    Vec3::new(x, -y, 0.0)
}

/// A material with one or more fields changed.
pub fn changed(mut material: Material, change: impl FnOnce(&mut Material)) -> Material {
    change(&mut material);
    material
}

/// Reflects as Lambert's law says, and in no other way.
pub fn lambert(albedo: f32) -> Material {
    changed(Material::dielectric(Vec3::splat(albedo), 1.0), |m| m.specular = 0.0)
}

/// Plain settings, under an environment with this radiance from each direction.
pub fn surrounded_by(radiance: impl Fn(Vec3) -> Vec3 + Sync) -> Settings {
    let image = HdrImage::from_fn([512, 256], |x, y| {
        let (around, down) =
            (((x as f32 + 0.5) / 512.0 - 0.5) * TAU, (y as f32 + 0.5) / 256.0 * PI);
        let direction = Vec3::new(down.sin() * around.cos(), down.cos(), down.sin() * around.sin());
        radiance(direction).extend(1.0).into()
    });
    let mut settings = plain();
    settings.environment = Environment::Panorama(image.into());
    settings
}

pub fn shining_from(direction: impl Into<Vec3>) -> Transform {
    Transform::at(direction).looking_at(Vec3::ZERO, Vec3::Y)
}

/// A pass that runs `body` for each `pixel`, with its colour in `c`.
pub fn filter(body: &str) -> impl Fn(&mut PassContext) -> Result<()> + use<> {
    let text = format!(
        "#include \"pyrolith/lights.glsl\"
        layout(local_size_x = 8, local_size_y = 8) in;
        void main() {{
            ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
            vec4 c = color_at(pixel);
            {body};
            set_color(pixel, c);
        }}"
    );
    let program = Program::from(Source::from_text("filter.comp", &text));
    move |frame| {
        frame.filter("filter", &program, |_| ());
        Ok(())
    }
}
