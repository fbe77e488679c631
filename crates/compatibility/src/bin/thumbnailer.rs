//! Writes a transparent thumbnail of each model into the current folder. It needs no feature.

use std::error::Error;
use std::path::Path;
use std::process::ExitCode;

use pyrolith::scene::Background;
use pyrolith::{Camera, Model, Orbit, Renderer, Scene, Settings, Transform};

const SIZE: [u32; 2] = [128, 128];

fn write_thumbnail(renderer: &mut Renderer, path: &Path) -> Result<(), Box<dyn Error>> {
    let model = Model::load(path)?;
    for warning in model.warnings() {
        eprintln!("{}: {warning}", path.display());
    }
    let mut scene = Scene::new();
    scene.spawn_model(model, Transform::IDENTITY);
    let mut orbit = Orbit::default();
    (orbit.azimuth, orbit.elevation) = (0.0, 0.0);
    let mut settings = Settings::default();
    (settings.background, settings.samples) = (Background::Transparent, 4);
    let camera = Camera::orbiting(scene.bounds(), orbit, SIZE);
    let name = Path::new(path.file_name().ok_or("that is no file")?).with_extension("png");
    Ok(renderer.render(&scene, &camera, &settings, SIZE)?.save(name)?)
}

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let (mut renderer, mut code) = (Renderer::headless()?, ExitCode::SUCCESS);
    for path in std::env::args_os().skip(1) {
        if let Err(error) = write_thumbnail(&mut renderer, path.as_ref()) {
            eprintln!("{error}");
            code = ExitCode::FAILURE;
        }
    }
    Ok(code)
}
