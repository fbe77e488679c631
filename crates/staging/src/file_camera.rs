//! The cameras that come with a file, and the view that is shown when the user places none.

use std::collections::HashSet;

use pyrolith_assets::{JointKind, Lens};
use pyrolith_scene::{Camera, Entity, ModelInstance, Name, Scene};

use crate::{Error, Result, Syntax};

/// How many of a file's cameras are tried for the default view. Each try can visit every triangle.
const MAX_CAMERAS_TRIED: usize = 16;

/// A camera that is attached to an entity.
#[derive(Clone, Debug)]
pub struct FileCamera {
    /// The number that selects the camera.
    pub index: usize,
    /// The names of the camera and of its node.
    pub names: Vec<String>,
    /// The entity that has the lens.
    pub entity: Entity,
}

impl FileCamera {
    /// All cameras of a scene, by index. The first model's are numbered as in its file. Those of
    /// further models, and then those of plain entities, continue the numbering.
    pub fn all(scene: &Scene) -> Vec<Self> {
        let entity_name = |entity| scene.cloned::<Name>(entity).map(|name| name.0);
        let mut cameras = Vec::new();
        let mut first_index = 0;
        for root in scene.entities_with::<ModelInstance>() {
            let Some(copy) = scene.get::<ModelInstance>(root) else { continue };
            let model = copy.model().get();
            for (node, &entity) in model.nodes().iter().zip(copy.nodes()) {
                if let Some(index) = node.camera
                    && scene.get::<Lens>(entity).is_some()
                {
                    let names = [model.cameras()[index].name.clone(), entity_name(entity)];
                    let names = names.into_iter().flatten().collect();
                    cameras.push(Self { index: first_index + index, names, entity });
                }
            }
            first_index += model.cameras().len();
        }
        let in_models: HashSet<_> = cameras.iter().map(|camera| camera.entity).collect();
        let mut outside_models = scene.entities_with::<Lens>();
        outside_models.retain(|entity| !in_models.contains(entity));
        for (index, entity) in (first_index..).zip(outside_models) {
            cameras.push(Self { index, names: Vec::from_iter(entity_name(entity)), entity });
        }
        cameras.sort_by_key(|camera| camera.index);
        cameras
    }

    /// The view through this camera as the scene is posed, unless its lens is invalid.
    pub fn view(&self, scene: &Scene) -> Option<Camera> {
        view_from(scene, self.entity)
    }

    /// Finds a camera by name, or else by index.
    pub(crate) fn find(scene: &Scene, wanted: &str) -> Result<Self> {
        let cameras = Self::all(scene);
        let by_name = cameras.iter().find(|camera| camera.names.iter().any(|name| name == wanted));
        let by_index = cameras.iter().find(|camera| wanted.parse() == Ok(camera.index));
        if let Some(camera) = by_name.or(by_index) {
            return Ok(camera.clone());
        }
        let known: Vec<_> = cameras.iter().map(|c| format!("{} {:?}", c.index, c.names)).collect();
        let known = if known.is_empty() { "none".into() } else { known.join(", ") };
        Err(Error::NotFound(format!("the scene has no camera {wanted:?}. It has: {known}")))
    }
}

fn view_from(scene: &Scene, entity: Entity) -> Option<Camera> {
    scene.camera(entity).filter(|camera| camera.lens.is_valid())
}

/// The view that is shown when the user places no camera.
#[derive(Clone, Copy, Debug)]
pub enum DefaultView {
    /// The view that a scene file has saved.
    Saved(Camera),
    /// The camera of an entity, which may be animated.
    Attached(Entity),
    /// An orbit that frames the scene.
    Orbit,
}

impl DefaultView {
    /// Chooses the `saved` view, or else the first of the file's cameras that sees something in a
    /// picture of `size`, or else an orbit. In a scene that `is_blank`, any valid camera will do.
    pub fn choose(
        scene: &Scene,
        saved: Option<Camera>,
        is_blank: impl Fn() -> bool,
        size: [u32; 2],
    ) -> (Self, Option<SkippedCamera>) {
        if let Some(saved) = saved {
            return (Self::Saved(saved), None);
        }
        Self::first_useful(candidates(scene), |entity| {
            view_from(scene, entity).is_some_and(|view| is_blank() || scene.is_seen_by(&view, size))
        })
    }

    /// Chooses the first valid candidate that `sees_subject`, or else an orbit.
    pub(crate) fn first_useful(
        candidates: Vec<Candidate>,
        mut sees_subject: impl FnMut(Entity) -> bool,
    ) -> (Self, Option<SkippedCamera>) {
        let mut skipped = None;
        for Candidate { index, entity, has_valid_lens } in candidates {
            if has_valid_lens && sees_subject(entity) {
                return (Self::Attached(entity), skipped);
            }
            skipped.get_or_insert(SkippedCamera { index, has_valid_lens });
        }
        (Self::Orbit, skipped)
    }

    /// The camera as the scene is posed, or `None` for an orbit.
    pub fn camera(self, scene: &Scene) -> Option<Camera> {
        match self {
            Self::Saved(camera) => Some(camera),
            Self::Attached(entity) => view_from(scene, entity),
            Self::Orbit => None,
        }
    }
}

/// A camera that may become the default view.
pub(crate) struct Candidate {
    index: usize,
    entity: Entity,
    has_valid_lens: bool,
}

/// The cameras to try for the default view, in order.
pub(crate) fn candidates(scene: &Scene) -> Vec<Candidate> {
    let candidate = |camera: &FileCamera| Candidate {
        index: camera.index,
        entity: camera.entity,
        has_valid_lens: camera.view(scene).is_some(),
    };
    let cameras = FileCamera::all(scene);
    let onlookers = cameras.iter().take(MAX_CAMERAS_TRIED);
    onlookers.filter(|camera| !is_on_a_limb(scene, camera.entity)).map(candidate).collect()
}

/// Whether a camera turns with a robot's hinge, as one on a wrist does. It shows little of the robot.
fn is_on_a_limb(scene: &Scene, camera: Entity) -> bool {
    let Some(copy) = scene.model_root(camera).and_then(|root| scene.get::<ModelInstance>(root))
    else {
        return false;
    };
    let (model, above) = (copy.model().get(), HashSet::<_>::from_iter(scene.lineage(camera)));
    let mut hinges = model.joints().iter().filter(|joint| joint.kind == JointKind::Revolute);
    hinges.any(|joint| above.contains(&copy.nodes()[joint.node]))
}

/// A file's first camera, which was not chosen as the default view.
#[derive(Clone, Copy, Debug)]
pub struct SkippedCamera {
    index: usize,
    has_valid_lens: bool,
}

impl SkippedCamera {
    /// The warning for the user, which follows the name of the file.
    pub fn warning(self, syntax: Syntax) -> String {
        if !self.has_valid_lens {
            return "its first camera has an impossible lens, and was ignored".into();
        }
        let remedy = match syntax {
            Syntax::CommandLine => format!("--camera {} gives its view", self.index),
            Syntax::Python => "It is in `cameras`".into(),
        };
        format!("its first camera sees next to nothing, and was passed over. {remedy}")
    }
}
