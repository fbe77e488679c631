//! Turns the view options into a scene, a camera and settings.

use std::path::{Path, PathBuf};

use pyrolith::assets::{Bounds, Lens};
use pyrolith::glam::Vec3;
use pyrolith::{Camera, Light, Model, Scene, Settings, Transform};

use crate::arguments::{LookOptions, ViewOptions};
use crate::failure::{Failure, Result};
use crate::framing::{self, FileCamera};
use crate::showcase;
use crate::values::Switch;

pub struct Subject {
    pub scene: Scene,
    pub bounds: Bounds,
    pub camera: Camera,
    pub settings: Settings,
}

impl Subject {
    /// Refuses an `output` that is one of the files read.
    pub fn load(options: &ViewOptions, output: Option<&Path>) -> Result<Self> {
        let mut scene = Scene::new();
        let (root, cameras) = match &options.file {
            Some(path) => {
                check_output(output, std::slice::from_ref(path))?;
                let model = load_model(path)?;
                check_output(output, model.files())?;
                let instance = scene.spawn_model(&model, Transform::IDENTITY);
                (instance.root(), FileCamera::all(&model, &instance))
            }
            None => showcase::spawn(&mut scene),
        };
        let mut bounds = scene.bounds();
        if let Some(path) = options.file.as_ref().filter(|_| bounds.is_empty()) {
            tracing::warn!("{path:?} has no geometry to draw");
        }

        let longest = bounds.size().max_element();
        if options.camera.normalize && longest.is_normal() {
            let fitted =
                Transform::at(-bounds.center() / longest).with_scale(Vec3::splat(longest.recip()));
            scene.set_transform(root, fitted).expect("the root was just spawned");
            bounds = bounds.transformed(&fitted.matrix());
            rescale_lengths(&mut scene, longest.recip());
        }
        if options.look.file_lights == Switch::Off {
            scene.entities().into_iter().for_each(|entity| _ = scene.remove::<Light>(entity));
        }
        let camera = framing::camera(&options.camera, options.size, &scene, bounds, &cameras)?;
        Ok(Self { scene, bounds, camera, settings: settings(&options.look) })
    }
}

pub fn load_model(path: &Path) -> Result<Model> {
    let model = Model::load(path)?;
    model.warnings().iter().for_each(|warning| tracing::warn!("{path:?}: {warning}"));
    Ok(model)
}

fn check_output(output: Option<&Path>, inputs: &[PathBuf]) -> Result<()> {
    let Some(output) = output.filter(|output| output.is_file()) else { return Ok(()) };
    let is_output = |input: &&PathBuf| {
        input.is_file() && same_file::is_same_file(input, output).unwrap_or(false)
    };
    match inputs.iter().find(is_output) {
        Some(input) => Err(Failure::WrongCall(format!(
            "the output would overwrite the input {input:?}. Choose another name"
        ))),
        None => Ok(()),
    }
}

/// Lights and lenses ignore their entity's scale, so the model's look is kept by hand.
fn rescale_lengths(scene: &mut Scene, factor: f32) {
    use pyrolith::assets::{LightKind, Projection};
    for entity in scene.entities() {
        if let Some(mut light) =
            scene.get_mut::<Light>(entity).filter(|l| l.kind != LightKind::Directional)
        {
            light.intensity *= factor * factor;
            light.range = light.range.map(|range| range * factor);
        }
        if let Some(mut lens) = scene.get_mut::<Lens>(entity) {
            lens.near *= factor;
            if let Projection::Orthographic { half_height, far } = &mut lens.projection {
                (*half_height, *far) = (*half_height * factor, *far * factor);
            }
        }
    }
}

fn settings(look: &LookOptions) -> Settings {
    let mut settings = Settings::default();
    settings.environment = look.env.clone().unwrap_or_default();
    settings.background = look.background.unwrap_or_default();
    settings.exposure = look.exposure;
    settings.tone_map = look.tonemap.into();
    settings.samples = look.samples.unwrap_or(settings.samples);
    settings.rasterizer = look.raster.into();
    settings.check_graph = look.check_graph;
    settings
}
