//! Renders the model that is named on the command line to `thumbnail.png`.

use pyrolith::{Camera, Model, Orbit, Renderer, Scene, Settings, Transform};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let model = Model::load(std::env::args().nth(1).ok_or("name a model")?)?;
    let mut scene = Scene::new();
    scene.spawn_model(model, Transform::IDENTITY);
    let camera = Camera::orbiting(scene.framing().bounds, Orbit::default(), [512, 512]);
    let image = Renderer::headless()?.render(&scene, &camera, &Settings::default(), [512, 512])?;
    Ok(image.save("thumbnail.png")?)
}
