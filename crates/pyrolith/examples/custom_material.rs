//! Gives two balls one shader with different parameters, and writes `custom_material.png`.

use pyrolith::assets::AlphaMode;
use pyrolith::glam::Vec3;
use pyrolith::{
    Camera, Light, Material, MaterialShader, Mesh, Renderer, Scene, Settings, Transform, shapes,
};

const RIBBONS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/shaders/ribbons.glsl");

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut scene = Scene::new();
    let ribbons = MaterialShader::from_file(RIBBONS);
    let fine = ribbons.clone().with("turns", 9.0).with("color", [0.02, 0.1, 0.8]);
    for (x, shader) in [(-1.15, ribbons), (1.15, fine)] {
        // A mask lets `coverage()` cut holes, in the surface and in its shadow.
        let material =
            Material::default().with_alpha_mode(AlphaMode::Mask(0.5)).with_double_sided(true);
        let ball = Mesh::new(shapes::sphere(1.0), material.with_shader(shader));
        scene.spawn(Transform::at([x, 1.0, 0.0])).with(ball);
    }
    let floor = Mesh::new(shapes::plane(12.0), Material::dielectric([0.5; 3], 0.9));
    scene.spawn(Transform::IDENTITY).with(floor);
    let sun = Transform::at([-3.0, 3.0, -1.0]).looking_at(Vec3::ZERO, Vec3::Y);
    scene.spawn(sun).with(Light::directional(3.0));

    let camera = Camera::looking_at([0.5, 3.0, 5.5], [0.4, 0.7, 0.0]);
    let mut settings = Settings::default();
    settings.samples = 4;
    let image = Renderer::headless()?.render(&scene, &camera, &settings, [480, 320])?;
    Ok(image.save("custom_material.png")?)
}
