//! Makes an opened file ready to render: placed, posed, framed, and with its settings.

use std::path::Path;

use glam::DAffine3;
use pyrolith_assets::{Bounds, Light, Transform};
use pyrolith_scene::internal::SceneExt;
use pyrolith_scene::{
    Camera, Document, Entity, Framing, FramingWarning, Scene, Settings, SwitchedOff,
};

use crate::file_camera::candidates;
use crate::{
    Axes, CameraRig, DefaultView, Error, Placement, Playback, Result, SettingsPatch, Space, Syntax,
    Timeline, UpAxis,
};

/// A rest pose that is this many times smaller than the posed model counts as empty. Exporters write
/// a tiny scale where 0 is meant.
const COLLAPSED_RATIO: f32 = 1e3;
/// A part that an animation moves away stays framed, up to this many times the size of the rest.
const MAX_STRAY_RATIO: f32 = 20.0;

/// Where the cameras of a scene's frames come from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum CameraSource {
    /// The rig, or the file's own view if the rig places no camera.
    #[default]
    RigOrFile,
    /// The rig, or an orbit if the rig places no camera.
    RigOrOrbit,
    /// A [`CameraList`](crate::CameraList).
    List,
}

/// All that decides how a file is staged.
#[derive(Clone, Debug)]
pub struct StagingOptions {
    /// How the model stands and is posed.
    pub placement: Placement,
    /// The camera, in the file's coordinates or in the normalized ones.
    pub rig: CameraRig,
    /// The changes to the file's settings.
    pub settings: SettingsPatch,
    /// The width and height of the pictures.
    pub size: [u32; 2],
    /// Whether the file's own lights shine.
    pub file_lights: bool,
    /// Whether to put a shadow catcher below the model.
    pub ground: bool,
    /// What the caller does with animations.
    pub playback: Playback,
    /// Where the cameras come from.
    pub cameras: CameraSource,
}

/// A scene that is ready to render.
#[derive(Debug)]
pub struct StagedScene {
    /// The scene, with +Y up.
    pub scene: Scene,
    /// The file's settings, with the patch applied.
    pub settings: Settings,
    /// The scene's animations.
    pub timeline: Timeline,
    /// The box that cameras frame.
    pub bounds: Bounds,
    /// Why the pictures may be blank, or may leave part of the scene out.
    pub framing_warning: Option<FramingWarning>,
    /// The camera's description, in the scene's coordinates.
    pub rig: CameraRig,
    /// The coordinates in which cameras are given and written.
    pub space: Space,
    /// The width and height of the pictures.
    pub size: [u32; 2],
    pub(crate) default_view: DefaultView,
    /// The time that the user gave.
    pub(crate) time: Option<f32>,
}

impl StagedScene {
    /// Stages a document that was opened from `path`.
    pub fn new(document: Document, path: &Path, options: &StagingOptions) -> Result<Self> {
        let Document { mut scene, mut settings, camera: saved_view, .. } = document;
        let StagingOptions { placement, playback, .. } = options;
        options.settings.apply(&mut settings)?;
        // A window shows a placeholder, so that the user can repair the scene.
        if *playback != Playback::Window
            && let Some(cause) = scene.missing_asset(&settings)
        {
            return Err(Error::Unrenderable(format!(
                "{path:?} lacks an asset, and its picture would be wrong: {cause}"
            )));
        }
        let axes = Axes::of_scene(&scene, path, placement.up_axis);
        axes.stand_upright(&mut scene)?;
        let rest = scene.framing();
        let is_posed = placement.pose(&mut scene, path, *playback)?;

        let mut staged = Self {
            timeline: Timeline::new(&scene, placement.time),
            scene,
            settings,
            bounds: rest.bounds,
            framing_warning: rest.warning,
            rig: options.rig.clone(),
            space: Space::default(),
            size: options.size,
            default_view: DefaultView::Orbit,
            time: placement.time,
        };
        if is_posed {
            staged.size_by_animation_if_collapsed(options);
        }
        staged.set_up_space(axes, options)?;
        let rest_bounds = staged.bounds;
        if is_posed {
            staged.frame_first_pose(rest, *playback);
        }
        if !options.file_lights {
            for entity in staged.scene.entities_with::<Light>() {
                staged.scene.insert(entity, SwitchedOff)?;
            }
        }
        if options.ground && !staged.bounds.is_empty() {
            // The rest pose counts, so that the ground stays in place when the model jumps.
            staged.settings.ground = Some(staged.bounds.union(rest_bounds).min.y);
        }
        if options.cameras == CameraSource::RigOrFile && staged.rig.is_unplaced() {
            staged.default_view = staged.choose_default_view(saved_view, path, options);
        }
        staged.report_framing(path, options)?;
        if let Some(target) = staged.rig.target
            && options.settings.get("focus_distance").is_none()
        {
            let camera = staged.camera()?;
            let distance = (target.as_vec3() - camera.position).dot(camera.forward());
            staged.settings.path.focus_distance = Some(distance);
        }
        Ok(staged)
    }

    /// The rig's camera, for the scene as it is posed now.
    pub fn camera(&self) -> Result<Camera> {
        self.rig.camera(&self.scene, self.bounds, self.default_view, self.size)
    }

    /// Widens the bounds to hold the present pose. A part that moves away stays within them, unless it
    /// goes so far that the rest would be a speck.
    pub(crate) fn include_pose_in_bounds(&mut self) {
        let framing = self.scene.framing();
        let subject_size = framing.bounds.size().max_element();
        let drawn_size = framing.drawn.size().max_element();
        if self.framing_warning.is_none() && drawn_size <= MAX_STRAY_RATIO * subject_size {
            self.bounds = self.bounds.union(framing.drawn);
            return;
        }
        self.bounds = self.bounds.union(framing.bounds);
        if self.framing_warning.is_none()
            && drawn_size > subject_size
            && let Some(warning) = framing.warning
        {
            tracing::warn!("in some frames, {warning}");
            self.framing_warning = Some(warning);
        }
    }

    /// Takes the bounds from the animation, for a model that has no size at rest.
    fn size_by_animation_if_collapsed(&mut self, options: &StagingOptions) {
        let is_collapsed = self.bounds.is_empty()
            || (options.placement.normalize
                && COLLAPSED_RATIO * self.bounds.size().length()
                    < self.scene.framing().bounds.size().length());
        if is_collapsed {
            self.timeline.any_pose(&mut self.scene, |scene| {
                self.bounds = self.bounds.union(scene.framing().bounds);
                // A still stops at its one pose.
                options.playback == Playback::Still
            });
        }
    }

    /// Normalizes the scene if that was asked for, and relates its coordinates to the user's.
    fn set_up_space(&mut self, axes: Axes, options: &StagingOptions) -> Result<()> {
        let file_from_scene = axes.file_from_scene(&self.scene);
        let to_file_axes = DAffine3::from_mat3(file_from_scene.matrix3);
        self.space = Space { world_from_scene: file_from_scene, world_from_file: None };
        if options.placement.normalize {
            let normalizing = Scene::normalizing(self.bounds).unwrap_or_default();
            let world_from_scene = to_file_axes * normalizing.matrix().as_daffine3();
            let world_from_file = Some(world_from_scene * file_from_scene.inverse());
            if options.playback == Playback::Window {
                // The editor would save a scaled scene, so the camera and the lengths are scaled instead.
                self.space = Space { world_from_scene, world_from_file };
                let scale = normalizing.scale.x.recip();
                options.settings.scale_lengths(&mut self.settings, scale);
                self.rig.distance = self.rig.distance.map(|distance| distance * scale);
            } else {
                let root = single_root(&mut self.scene)?;
                self.scene.normalize(root, self.bounds)?;
                self.bounds = self.bounds.transformed(&normalizing.matrix());
                self.space = Space { world_from_scene: to_file_axes, world_from_file };
            }
        }
        self.rig = self.rig.in_scene(&self.space);
        Ok(())
    }

    /// Frames the present pose. An animation that starts with nothing to see keeps the earlier bounds.
    fn frame_first_pose(&mut self, rest: Framing, playback: Playback) {
        let posed = self.scene.framing();
        let starts_empty =
            playback != Playback::Still && posed.bounds.is_empty() && !self.bounds.is_empty();
        if !starts_empty {
            self.bounds = posed.bounds;
            self.framing_warning = posed.warning;
        } else if rest.bounds.is_empty() {
            // The animation shows the model later, so the rest pose's warning does not apply.
            self.framing_warning = None;
        }
    }

    /// As [`DefaultView::choose`], with the rig's lens. If time passes, any pose may show the model.
    fn choose_default_view(
        &mut self,
        saved_view: Option<Camera>,
        path: &Path,
        options: &StagingOptions,
    ) -> DefaultView {
        let is_unmoved =
            !options.placement.normalize && options.placement.up_axis != Some(UpAxis::Z);
        if is_unmoved && let Some(view) = saved_view {
            return DefaultView::Saved(view);
        }
        let Self { scene, timeline, rig, bounds, size, .. } = self;
        let (view, skipped) = DefaultView::first_useful(candidates(scene), |entity| {
            let sees_subject = |scene: &Scene| {
                let camera = scene.camera(entity).map(|camera| rig.with_lens(camera, *size));
                camera.is_some_and(|camera| scene.is_seen_by(&camera, *size))
            };
            match options.playback {
                _ if bounds.is_empty() => true,
                Playback::Still => sees_subject(scene),
                Playback::Frames | Playback::Window => timeline.any_pose(scene, sees_subject),
            }
        });
        if let Some(skipped) = skipped {
            tracing::warn!("{path:?}: {}", skipped.warning(Syntax::CommandLine));
        }
        view
    }

    /// Reports the framing's warning where the framing affects the pictures. A model with no area is
    /// an error, except in a window.
    fn report_framing(&self, path: &Path, options: &StagingOptions) -> Result<()> {
        let Some(warning) = self.framing_warning else { return Ok(()) };
        let orbits = matches!(self.default_view, DefaultView::Orbit)
            && options.cameras != CameraSource::List
            && self.rig.eye.is_none()
            && self.rig.file_camera.is_none();
        if orbits || options.placement.normalize || self.bounds.is_empty() {
            if warning == FramingWarning::NoArea && options.playback != Playback::Window {
                return Err(Error::Unrenderable(format!("{path:?}: {warning}")));
            }
            tracing::warn!("{path:?}: {warning}");
        }
        Ok(())
    }
}

/// Says why every picture of a scene would be blank, if its framed `bounds` are empty.
pub fn why_blank(bounds: Bounds, warning: Option<FramingWarning>) -> Option<String> {
    bounds.is_empty().then(|| match warning {
        Some(warning) => warning.to_string(),
        None => "it has no geometry, so its pictures would be blank. Export it again".into(),
    })
}

/// An entity at the origin that is the ancestor of all others. One is added if the scene has none.
fn single_root(scene: &mut Scene) -> Result<Entity> {
    let roots = scene.roots();
    if let [root] = roots[..]
        && scene.transform(root) == Some(Transform::IDENTITY)
    {
        return Ok(root);
    }
    let root = scene.spawn(Transform::IDENTITY).id();
    for child in roots {
        scene.set_parent(child, Some(root))?;
    }
    Ok(root)
}
