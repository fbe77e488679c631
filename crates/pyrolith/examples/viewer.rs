//! Shows the model that is named on the command line, lit, in a window.

use pyrolith::app::OrbitController;
use pyrolith::{App, Light, Model, Scene, Transform};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let model = Model::load(std::env::args().nth(1).ok_or("name a model")?)?;
    let mut scene = Scene::new();
    scene.spawn_model(model, Transform::IDENTITY);
    let sun = Transform::at([1.0, 2.0, 1.5]).looking_at([0.0; 3], [0.0, 1.0, 0.0]);
    scene.spawn(sun).with(Light::directional(3.0));
    Ok(App::new(scene).run(OrbitController::default())?)
}
