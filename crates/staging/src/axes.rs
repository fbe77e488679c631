//! Which way is up in a file, and the rotations that stand it upright.

use std::f32::consts::FRAC_PI_2;
use std::path::Path;

use glam::{DAffine3, DMat3, Quat};
use pyrolith_assets::Model;
use pyrolith_assets::internal::ModelExt;
use pyrolith_scene::{Document, Entity, ModelInstance, Scene};

use crate::{Result, distinct_models};

/// The axis of a file that points up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum UpAxis {
    /// The convention of glTF, and of every scene.
    #[default]
    Y,
    /// The convention of most CAD programs.
    Z,
}

impl UpAxis {
    /// Each axis with its name.
    pub const NAMED: [(&str, Self); 2] = [("y", Self::Y), ("z", Self::Z)];

    /// The axis that has this name, in either case.
    pub fn from_name(name: &str) -> Option<Self> {
        let (_, axis) = Self::NAMED.iter().find(|(known, _)| known.eq_ignore_ascii_case(name))?;
        Some(*axis)
    }

    /// The rotation that turns this axis to +Y.
    pub fn rotation(self) -> Quat {
        match self {
            Self::Y => Quat::IDENTITY,
            Self::Z => Quat::from_rotation_x(-FRAC_PI_2),
        }
    }
}

/// The rotations, each by right angles, that take the axes of the user's numbers to the scene's.
/// They apply in the order of the fields.
#[derive(Clone, Copy, Debug, Default)]
pub struct Axes {
    /// What the importer has applied, to the model and to its origin.
    imported: Quat,
    /// What opening the file has applied, to make the model face +Z.
    front: Quat,
    /// What is still needed for the scene to stand upright.
    pub turn: Quat,
}

impl Axes {
    /// The axes of a scene that was opened from `path`, whose up axis the user may have given.
    pub fn of_scene(scene: &Scene, path: &Path, up_axis: Option<UpAxis>) -> Self {
        // The coordinates of a scene file include the rotations of its models.
        if !Document::is_scene_file(path)
            && let Some(model) = distinct_models(scene).first()
        {
            return Self::of_model(model, up_axis);
        }
        let is_turned = |&root: &Entity| {
            let copy = scene.get::<ModelInstance>(root);
            copy.is_some_and(|copy| copy.model().get().is_turned_upright())
        };
        Self::with_up_axis(up_axis, scene.roots().iter().all(is_turned))
    }

    /// The axes of a model. An up axis that the user gives replaces its format's custom, but not
    /// what its file declares.
    pub fn of_model(model: &Model, up_axis: Option<UpAxis>) -> Self {
        let front = model.front_rotation();
        let Some(custom) = model.customary_upright() else {
            return Self { front, ..Self::with_up_axis(up_axis, model.is_turned_upright()) };
        };
        let turn = match up_axis.map(UpAxis::rotation) {
            Some(wanted) if exact(wanted) != exact(custom) => wanted * custom.inverse(),
            _ => Quat::IDENTITY,
        };
        Self { imported: custom, front, turn }
    }

    fn with_up_axis(up_axis: Option<UpAxis>, is_upright: bool) -> Self {
        let rotation = up_axis.unwrap_or_default().rotation();
        if is_upright {
            Self { imported: rotation, ..Self::default() }
        } else {
            Self { turn: rotation, ..Self::default() }
        }
    }

    /// Gives the scene's roots the [`turn`](Self::turn).
    pub fn stand_upright(&self, scene: &mut Scene) -> Result<()> {
        if self.turn != Quat::IDENTITY {
            for root in scene.roots() {
                scene.update_transform(root, |local| *local = local.turned(self.turn))?;
            }
        }
        Ok(())
    }

    /// The [`turn`](Self::turn) with no rounding, which survey coordinates need.
    pub fn turn_matrix(&self) -> DMat3 {
        exact(self.turn)
    }

    /// Takes the coordinates of a scene that stands upright to the user's.
    pub fn file_from_scene(&self, scene: &Scene) -> DAffine3 {
        let scene_from_file = exact(self.turn * self.front * self.imported);
        let origin = exact(self.imported).transpose() * scene.origin();
        DAffine3::from_mat3_translation(scene_from_file.transpose(), origin)
    }
}

/// The matrix of a rotation by right angles.
fn exact(rotation: Quat) -> DMat3 {
    let entries = DMat3::from_quat(rotation.as_dquat().normalize()).to_cols_array();
    // Adding zero turns -0 into 0.
    DMat3::from_cols_array(&entries.map(|entry| entry.round() + 0.0))
}
