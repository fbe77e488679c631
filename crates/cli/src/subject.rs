//! Turns the view options into a scene, a camera and settings.

use std::f32::consts::FRAC_PI_2;
use std::path::{Path, PathBuf};

use pyrolith::assets::Bounds;
use pyrolith::glam::{DVec3, Quat};
use pyrolith::{Camera, Light, Scene, Settings, Transform};

use crate::arguments::ViewOptions;
use crate::failure::{Failure, Result};
use crate::framing::{self, FileCamera};
use crate::normalize::normalize;
use crate::posing::{self, Clip};
use crate::reading::load_model;
use crate::values::{Switch, UpAxis};
use crate::{settings, showcase};

pub struct Subject {
    pub scene: Scene,
    pub bounds: Bounds,
    pub camera: Camera,
    /// The direction that was asked to be up in the picture.
    pub up: Option<DVec3>,
    pub settings: Settings,
    /// The animation that was asked for, or else the first.
    pub clip: Option<Clip>,
}

impl Subject {
    /// Refuses an `output` that is one of the files read.
    pub fn load(options: &ViewOptions, output: Option<&Path>) -> Result<Self> {
        check_output(output, options.file.as_slice())?;
        check_output(output, options.look.env.as_slice())?;
        let mut settings = settings::from_options(&options.look)?;
        let mut scene = Scene::new();
        let (root, cameras, clip) = match &options.file {
            Some(path) => {
                let model =
                    posing::in_variant(load_model(path, &options.reading)?, &options.model, path)?;
                check_output(output, model.files())?;
                let instance = scene.spawn_model(&model, Transform::IDENTITY);
                let cameras = FileCamera::all(&model, &instance);
                (instance.root(), cameras, Clip::choose(&model, instance, &options.model, path)?)
            }
            None if options.model.animation.is_some() || options.model.variant.is_some() => {
                let message = "the built-in scene has no animations or variants. Name a file";
                return Err(Failure::WrongCall(message.into()));
            }
            None => {
                let (root, cameras) = showcase::spawn(&mut scene);
                (root, cameras, None)
            }
        };

        let upright = match options.model.up_axis {
            UpAxis::Y => Quat::IDENTITY,
            UpAxis::Z => Quat::from_rotation_x(-FRAC_PI_2),
        };
        if upright != Quat::IDENTITY {
            scene
                .set_transform(root, Transform::IDENTITY.with_rotation(upright))
                .expect("the root was just spawned");
        }
        let mut at_rest = scene.bounds();
        let time = options.model.time.or(options.model.animation.as_ref().map(|_| 0.0));
        let is_posed =
            clip.as_ref().zip(time).map(|(clip, time)| clip.pose(&mut scene, time)).is_some();
        if options.camera.normalize {
            at_rest = normalize(&mut scene, root, at_rest);
        }
        let bounds = if is_posed { scene.bounds() } else { at_rest };
        if options.look.file_lights == Switch::Off {
            scene.entities().into_iter().for_each(|entity| _ = scene.remove::<Light>(entity));
        }
        // The ground stays where it is when the model jumps.
        settings.ground =
            (options.look.ground && !bounds.is_empty()).then(|| bounds.union(at_rest).min.y);
        let origin = if options.camera.normalize { DVec3::ZERO } else { scene.origin() };
        let aim = framing::in_scene(&options.camera, origin, options.model.up_axis);
        let camera = framing::camera(&aim, options.size, &scene, bounds, &cameras)?;
        Ok(Self { scene, bounds, camera, up: aim.up, settings, clip })
    }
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
