//! The settings of `<compiler>`, and the angles and orientations that depend on them.

use glam::{DMat3, DQuat, DVec3};

use crate::formats::robot::tag::Tag;
use crate::joint::{Pose, rotation_from_z, unit_quaternion};
use crate::loading::{LoadError, Result};

/// The attributes that each give an orientation.
pub(super) const ORIENTATIONS: [&str; 5] = ["quat", "axisangle", "euler", "xyaxes", "zaxis"];

pub(super) struct Compiler {
    pub radians_per_unit: f64,
    /// The axes of Euler angles. Those in lower case turn with the frame.
    euler_sequence: [u8; 3],
    pub mesh_folder: String,
    pub texture_folder: String,
    pub strips_paths: bool,
}

impl Compiler {
    pub fn of(root: &Tag) -> Result<Self> {
        let tags = || root.children_named("compiler");
        let last = |names: &[&str]| {
            tags().filter_map(|tag| names.iter().find_map(|name| tag.text(name))).last()
        };
        if last(&["coordinate"]) == Some("global") {
            return Err(LoadError::unsupported(
                "its coordinates are global",
                "Open and save it in MuJoCo 2.3.3 or earlier",
            ));
        }
        let sequence = last(&["eulerseq"]).unwrap_or("xyz");
        let euler_sequence = (sequence.as_bytes().try_into().ok())
            .filter(|axes: &[u8; 3]| axes.iter().all(|axis| b"xyzXYZ".contains(axis)))
            .ok_or_else(|| {
                format!("eulerseq is {sequence:?}, and not three of x, y, z, X, Y and Z")
            })?;
        let radians_per_unit = match last(&["angle"]) {
            Some("radian") => 1.0,
            Some("degree") | None => 1f64.to_radians(),
            Some(other) => {
                return Err(format!("angle is {other:?}, and not degree or radian").into());
            }
        };
        Ok(Self {
            radians_per_unit,
            euler_sequence,
            mesh_folder: last(&["meshdir", "assetdir"]).unwrap_or_default().into(),
            texture_folder: last(&["texturedir", "assetdir"]).unwrap_or_default().into(),
            strips_paths: last(&["strippath"]) == Some("true"),
        })
    }

    pub fn pose(&self, tag: &Tag) -> Result<Pose> {
        let position = tag.vector("pos")?.unwrap_or_default();
        let rotation =
            self.orientation(tag)?.ok_or_else(|| tag.broken("its orientation is zero"))?;
        Ok(Pose { position, rotation })
    }

    fn orientation(&self, tag: &Tag) -> Result<Option<DQuat>> {
        Ok(if let Some([x, y, z, angle]) = tag.array("axisangle")? {
            let axis = DVec3::new(x, y, z).try_normalize();
            axis.map(|axis| DQuat::from_axis_angle(axis, angle * self.radians_per_unit))
        } else if let Some(angles) = tag.vector("euler")? {
            Some(self.euler(angles))
        } else if let Some([a, b, c, d, e, f]) = tag.array("xyaxes")? {
            of_axes(DVec3::new(a, b, c), DVec3::new(d, e, f))
        } else if let Some(axis) = tag.vector("zaxis")? {
            axis.try_normalize().map(rotation_from_z)
        } else {
            tag.array("quat")?.map_or(Some(DQuat::IDENTITY), unit_quaternion)
        })
    }

    pub fn euler(&self, angles: DVec3) -> DQuat {
        let mut rotation = DQuat::IDENTITY;
        for (letter, angle) in self.euler_sequence.into_iter().zip(angles.to_array()) {
            let axis = DVec3::AXES[usize::from(letter.to_ascii_lowercase() - b'x')];
            let turn = DQuat::from_axis_angle(axis, angle * self.radians_per_unit);
            rotation = if letter.is_ascii_lowercase() { rotation * turn } else { turn * rotation };
        }
        rotation
    }
}

fn of_axes(x: DVec3, y: DVec3) -> Option<DQuat> {
    let x = x.try_normalize()?;
    let y = y.reject_from_normalized(x).try_normalize()?;
    Some(DQuat::from_mat3(&DMat3::from_cols(x, y, x.cross(y))).normalize())
}
