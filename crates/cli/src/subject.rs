//! Turns the view options into a scene, a camera and settings.

use std::path::Path;

use pyrolith::assets::{Bounds, FileLog, Model};
use pyrolith::glam::DAffine3;
use pyrolith::scene::{ModelInstance, Property, SwitchedOff};
use pyrolith::{Assets, Camera, Document, Light, Scene, Settings};
use pyrolith_batch::Input;
use pyrolith_batch::dataset::Space;
use pyrolith_editor::Overridden;

use crate::arguments::{CameraOptions, ViewOptions};
use crate::failure::{Failure, Result};
use crate::inputs::{Inputs, check_output};
use crate::posing::Playback;
use crate::timeline::Timeline;
use crate::values::{Switch, UpAxis};
use crate::{framing, posing, reading, settings, showcase};

pub const FULL_HD: [u32; 2] = [1920, 1080];

pub struct Subject {
    pub scene: Scene,
    pub assets: Assets,
    pub inputs: Inputs,
    pub timeline: Timeline,
    /// What the file has where the options show something else.
    pub overridden: Overridden,
    pub bounds: Bounds,
    pub camera: Camera,
    /// The camera's options, in the scene's coordinates.
    pub aim: CameraOptions,
    pub saved_view: Option<Camera>,
    pub space: Space,
    pub size: [u32; 2],
    pub settings: Settings,
}

/// What a command wants of its subject, beside the options.
#[derive(Clone, Copy)]
pub struct Purpose<'a> {
    pub file: Option<&'a Path>,
    /// It is refused if it is one of the files read.
    pub output: Option<&'a Path>,
    /// Unless `--size` is given.
    pub size: [u32; 2],
    pub playback: Playback,
    /// Where the environment is loaded, if several subjects share it.
    pub environments: Option<&'a Assets>,
    /// In a batch: the input, and the log of what is read for it.
    pub job: Option<(&'a Input, &'a FileLog)>,
}

impl<'a> Purpose<'a> {
    pub fn new(file: Option<&'a Path>, output: Option<&'a Path>) -> Self {
        Self {
            file,
            output,
            size: FULL_HD,
            playback: Playback::Still,
            environments: None,
            job: None,
        }
    }
}

impl Subject {
    pub fn load(options: &ViewOptions, purpose: Purpose) -> Result<Self> {
        let (Document { mut scene, mut settings, camera: saved_view, .. }, assets, inputs) =
            open(options, purpose)?;
        let (path, is_window) = (
            purpose.file.unwrap_or(Path::new("the built-in scene")),
            purpose.playback == Playback::Window,
        );
        let mut overridden = Overridden::new(settings.clone());
        settings::apply(options, &mut settings, purpose.environments.unwrap_or(&assets))?;
        purpose.output.map(|output| inputs.protect(output)).transpose()?;
        if !is_window && let Some(cause) = scene.missing_asset(&settings) {
            return Err(Failure::Other(format!(
                "{path:?} lacks an asset, and its picture would be wrong: {cause}"
            )));
        }
        // For a model these options say how it is imported, and for a scene only how it is shown.
        if is_window && Document::is_scene_file(path) {
            note_poses(&mut overridden, &scene, options);
        }
        posing::arrange(&mut scene, &options.model, path)?;

        let mut at_rest = scene.bounds();
        let is_posed = posing::animate(&mut scene, &options.model, path, purpose.playback)?;
        let turned_back = DAffine3::from_mat3(options.model.up_axis.upright().transpose());
        let file_from_scene = DAffine3::from_translation(scene.origin()) * turned_back;
        let mut space = Space { world_from_scene: file_from_scene, world_from_file: None };
        // How long one unit of the options is in the scene.
        let mut unit = 1.0;
        if options.camera.normalize {
            let fitting = Scene::normalizing(at_rest).unwrap_or_default();
            let world_from_scene = turned_back * fitting.matrix().as_daffine3();
            let world_from_file = Some(world_from_scene * file_from_scene.inverse());
            if is_window {
                // The editor would save a scaled scene, so the camera is scaled instead.
                (space, unit) =
                    (Space { world_from_scene, world_from_file }, fitting.scale.x.recip());
                settings::rescale(options, &mut settings, unit);
            } else {
                let root = posing::only_root(&mut scene);
                scene.normalize(root, at_rest).expect("the root is in the scene");
                at_rest = at_rest.transformed(&fitting.matrix());
                space = Space { world_from_scene: turned_back, world_from_file };
            }
        }
        let bounds = if is_posed { scene.bounds() } else { at_rest };
        if options.look.file_lights == Switch::Off {
            for entity in scene.entities_with::<Light>() {
                _ = scene.insert(entity, SwitchedOff);
            }
        }
        if options.look.ground && !bounds.is_empty() {
            // It stays where it is when the model jumps.
            settings.ground = Some(bounds.union(at_rest).min.y);
        }
        let (mut aim, size) =
            (framing::in_scene(&options.camera, &space), options.size.unwrap_or(purpose.size));
        aim.distance = aim.distance.map(|distance| distance * unit);
        let is_as_saved = !options.camera.normalize && options.model.up_axis == UpAxis::Y;
        let saved_view = saved_view.filter(|_| is_as_saved);
        let camera = framing::camera(&aim, size, &scene, bounds, saved_view)?;
        if let Some(target) = aim.target.filter(|_| options.path.focus_distance.is_none()) {
            settings.path.focus_distance =
                Some((target.as_vec3() - camera.position).dot(camera.forward()));
        }
        let timeline = Timeline::new(&scene, options.model.time);
        Ok(Self {
            scene,
            assets,
            inputs,
            timeline,
            overridden,
            bounds,
            camera,
            aim,
            saved_view,
            space,
            size,
            settings,
        })
    }
}

fn open(
    options: &ViewOptions,
    Purpose { file, output, job, .. }: Purpose,
) -> Result<(Document, Assets, Inputs)> {
    output
        .map(|output| check_output(output, file.into_iter().chain(options.look.env.as_deref())))
        .transpose()?;
    let inputs = match job {
        Some((input, log)) => {
            Inputs::new(input.bounded(reading::load_options(&options.reading)), log.clone())
        }
        None => Inputs::for_reading(&options.reading),
    };
    let (document, assets) = match file {
        Some(path) => reading::open(path, &options.reading, &inputs)?,
        None if options.model.animation.is_some() || options.model.variant.is_some() => {
            let message = "the built-in scene has no animations or variants. Name a file";
            return Err(Failure::WrongCall(message.into()));
        }
        None => (showcase::scene().into(), Assets::with_options(inputs.options.clone())),
    };
    Ok((document, assets, inputs))
}

/// Notes what the options for the model are about to change in a scene.
fn note_poses(overridden: &mut Overridden, scene: &Scene, ViewOptions { model, .. }: &ViewOptions) {
    if model.up_axis == UpAxis::Z {
        overridden.turn = posing::z_to_y();
        let transform = |root| Some((root, Property::Transform(scene.transform(root)?)));
        overridden.properties.extend(scene.roots().into_iter().filter_map(transform));
    }
    if model.time.is_some() || model.animation.is_some() {
        let player = |root| (root, Property::AnimationPlayer(scene.cloned(root)));
        overridden
            .properties
            .extend(scene.entities_with::<ModelInstance>().into_iter().map(player));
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
