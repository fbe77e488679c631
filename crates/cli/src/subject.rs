//! Turns the view options into a scene, a camera and settings.

use std::path::{Path, PathBuf};

use pyrolith::assets::{Bounds, Model};
use pyrolith::glam::DVec3;
use pyrolith::scene::ModelInstance;
use pyrolith::{Assets, Camera, Document, Light, Scene, Settings};

use crate::arguments::ViewOptions;
use crate::failure::{Failure, Result};
use crate::normalize::normalize;
use crate::values::{Switch, UpAxis};
use crate::{framing, posing, reading, settings, showcase};

pub struct Subject {
    pub scene: Scene,
    pub assets: Assets,
    pub bounds: Bounds,
    pub camera: Camera,
    /// The direction that was asked to be up in the picture.
    pub up: Option<DVec3>,
    pub settings: Settings,
}

impl Subject {
    /// Refuses an `output` that is one of the files read. With `plays`, animations run.
    pub fn load(options: &ViewOptions, output: Option<&Path>, plays: bool) -> Result<Self> {
        check_output(output, options.file.as_slice())?;
        check_output(output, options.look.env.as_slice())?;
        let (Document { mut scene, mut settings, camera: saved_view, .. }, assets) =
            match &options.file {
                Some(path) => reading::open(path, &options.reading)?,
                None if options.model.animation.is_some() || options.model.variant.is_some() => {
                    let message = "the built-in scene has no animations or variants. Name a file";
                    return Err(Failure::WrongCall(message.into()));
                }
                None => (
                    showcase::scene().into(),
                    Assets::with_options(reading::load_options(&options.reading)),
                ),
            };
        settings::apply(&options.look, &mut settings, &assets)?;
        check_output(output, &files_read(&scene, &assets))?;
        let path = options.file.as_deref().unwrap_or(Path::new("the built-in scene"));
        posing::arrange(&mut scene, &options.model, path)?;

        let mut at_rest = scene.bounds();
        let is_posed = posing::animate(&mut scene, &options.model, path, plays)?;
        if options.camera.normalize {
            at_rest = normalize(&mut scene, at_rest);
        }
        let bounds = if is_posed { scene.bounds() } else { at_rest };
        if options.look.file_lights == Switch::Off {
            scene
                .entities_with::<Light>()
                .into_iter()
                .for_each(|entity| _ = scene.remove::<Light>(entity));
        }
        if options.look.ground && !bounds.is_empty() {
            // It stays where it is when the model jumps.
            settings.ground = Some(bounds.union(at_rest).min.y);
        }
        let origin = if options.camera.normalize { DVec3::ZERO } else { scene.origin() };
        let aim = framing::in_scene(&options.camera, origin, options.model.up_axis);
        let is_as_saved = !options.camera.normalize && options.model.up_axis == UpAxis::Y;
        let camera = framing::camera(
            &aim,
            options.size,
            &scene,
            bounds,
            saved_view.filter(|_| is_as_saved),
        )?;
        Ok(Self { scene, assets, bounds, camera, up: aim.up, settings })
    }
}

/// Each model once, in the order of its first copy.
pub fn models(scene: &Scene) -> Vec<std::sync::Arc<Model>> {
    let mut seen = std::collections::HashSet::new();
    let handles = scene.entities_with::<ModelInstance>().into_iter();
    let handles =
        handles.filter_map(|root| Some(scene.get::<ModelInstance>(root)?.model().clone()));
    handles.filter(|model| seen.insert(model.id())).map(|model| model.get()).collect()
}

pub fn files_read(scene: &Scene, assets: &Assets) -> Vec<PathBuf> {
    let of_models = models(scene).into_iter().flat_map(|model| model.files().to_vec());
    of_models.chain(assets.files()).collect()
}

pub fn check_output(output: Option<&Path>, inputs: &[PathBuf]) -> Result<()> {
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
