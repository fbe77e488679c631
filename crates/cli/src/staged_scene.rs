//! Turns the view options into a scene, a camera and settings.

use std::path::Path;

use pyrolith::assets::{Bounds, FileLog, Model};
use pyrolith::glam::{DAffine3, DMat3};
use pyrolith::scene::{FramingWarning, ModelInstance, Property, SwitchedOff};
use pyrolith::{Assets, Camera, Document, Light, Scene, Settings};
use pyrolith_batch::Input;
use pyrolith_batch::dataset::Space;
use pyrolith_editor::Overridden;

use crate::arguments::{CameraOptions, ViewOptions};
use crate::error::{Error, Result};
use crate::framing::DefaultView;
use crate::inputs::{Inputs, check_output};
use crate::posing::Playback;
use crate::timeline::Timeline;
use crate::values::{Switch, UpAxis};
use crate::{framing, posing, reading, settings, showcase};

pub const FULL_HD: [u32; 2] = [1920, 1080];

pub struct StagedScene {
    pub scene: Scene,
    pub assets: Assets,
    pub inputs: Inputs,
    pub timeline: Timeline,
    /// What the file has where the options show something else.
    pub overridden: Overridden,
    /// What is framed.
    pub bounds: Bounds,
    pub camera: Camera,
    /// The camera's options, in the scene's coordinates.
    pub aim: CameraOptions,
    pub default_view: DefaultView,
    /// Why its pictures may be blank.
    pub framing_warning: Option<FramingWarning>,
    pub space: Space,
    pub size: [u32; 2],
    pub settings: Settings,
}

/// Where the cameras of a command's frames come from.
#[derive(Clone, Copy, PartialEq)]
pub enum Cameras {
    ByOptions,
    /// Orbits take the place of the file's own cameras.
    Orbits,
    Listed,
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
    pub cameras: Cameras,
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
            cameras: Cameras::ByOptions,
            environments: None,
            job: None,
        }
    }
}

impl StagedScene {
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
            return Err(Error::Other(format!(
                "{path:?} lacks an asset, and its picture would be wrong: {cause}"
            )));
        }
        // For a model these options say how it is imported, and for a scene only how it is shown.
        if is_window && Document::is_scene_file(path) {
            note_poses(&mut overridden, &scene, options);
        }
        posing::arrange(&mut scene, &options.model, path)?;

        let rest_framing = scene.framing();
        let mut at_rest = rest_framing.bounds;
        let is_posed = posing::animate(&mut scene, &options.model, path, purpose.playback)?;
        let (timeline, plays) =
            (Timeline::new(&scene, options.model.time), purpose.playback != Playback::Still);
        // Exporters write a tiny scale where 0 is meant.
        let is_shrunk = || 1e3 * at_rest.size().length() < scene.framing().bounds.size().length();
        if is_posed && (at_rest.is_empty() || (options.camera.normalize && is_shrunk())) {
            // Its animation is all that gives it a size.
            timeline.any_pose(&mut scene, |scene| {
                at_rest = at_rest.union(scene.framing().bounds);
                !plays
            });
        }
        let front = DMat3::from_quat(posing::front_rotation(&scene, path).as_dquat());
        let turned_back =
            DAffine3::from_mat3((options.model.up_axis.upright() * front).transpose());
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
        let posed = is_posed.then(|| scene.framing());
        let posed = posed.filter(|own| !(plays && own.bounds.is_empty() && !at_rest.is_empty()));
        let bounds = posed.map_or(at_rest, |own| own.bounds);
        let is_brought_out = rest_framing.bounds.is_empty() && !bounds.is_empty();
        let framing_warning =
            posed.map_or(rest_framing.warning.filter(|_| !is_brought_out), |own| own.warning);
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
        let sees = |scene: &mut Scene, entity| {
            let sees_now = |scene: &Scene| {
                let camera = scene.camera(entity).map(|own| framing::with_lens(own, &aim, size));
                camera.is_some_and(|camera| scene.is_seen_by(&camera, size))
            };
            bounds.is_empty()
                || if plays { timeline.any_pose(scene, sees_now) } else { sees_now(scene) }
        };
        let default_view = match saved_view.filter(|_| is_as_saved) {
            _ if purpose.cameras != Cameras::ByOptions || !framing::is_unplaced(&aim) => {
                DefaultView::Orbit
            }
            Some(view) => DefaultView::Saved(view),
            None => framing::first_useful(&mut scene, path, sees),
        };
        let orbits = matches!(default_view, DefaultView::Orbit)
            && purpose.cameras != Cameras::Listed
            && aim.eye.is_none()
            && aim.camera.is_none();
        match framing_warning.filter(|_| orbits || options.camera.normalize || bounds.is_empty()) {
            Some(cause @ FramingWarning::NoArea) if !is_window => {
                return Err(Error::Other(format!("{path:?}: {cause}")));
            }
            Some(warning) => tracing::warn!("{path:?}: {warning}"),
            None => {}
        }
        let camera = framing::camera(&aim, size, &scene, bounds, default_view)?;
        if let Some(target) = aim.target.filter(|_| options.path.focus_distance.is_none()) {
            settings.path.focus_distance =
                Some((target.as_vec3() - camera.position).dot(camera.forward()));
        }
        Ok(Self {
            scene,
            assets,
            inputs,
            timeline,
            overridden,
            bounds,
            camera,
            aim,
            default_view,
            framing_warning,
            space,
            size,
            settings,
        })
    }

    /// Widens its bounds to hold the present pose. A part that only moves away stays in them, unless
    /// it goes so far that the rest would be a speck.
    pub fn frame_pose(&mut self) {
        const FARTHEST: f32 = 20.0;
        let framing = self.scene.framing();
        let [subject, drawn] = [framing.bounds, framing.drawn].map(|own| own.size().max_element());
        if self.framing_warning.is_none() && drawn <= FARTHEST * subject {
            self.bounds = self.bounds.union(framing.drawn);
            return;
        }
        self.bounds = self.bounds.union(framing.bounds);
        if let (None, Some(warning)) =
            (self.framing_warning, framing.warning.filter(|_| drawn > subject))
        {
            tracing::warn!("in some frames, {warning}");
            self.framing_warning = Some(warning);
        }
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
            Inputs::new(input.load_options(reading::load_options(&options.reading)), log.clone())
        }
        None => Inputs::for_reading(&options.reading),
    };
    let (document, assets) = match file {
        Some(path) => reading::open(path, &options.reading, &inputs)?,
        None if options.model.animation.is_some() || options.model.variant.is_some() => {
            let message = "the built-in scene has no animations or variants. Name a file";
            return Err(Error::Usage(message.into()));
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
