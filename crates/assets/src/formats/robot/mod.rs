//! Reads robots, from URDF and MJCF. Both are XML, in metres with +Z up.

mod files;
mod kinematics;
mod markup;
#[cfg(feature = "mjcf")]
mod mjcf;
mod tag;
#[cfg(feature = "urdf")]
mod urdf;

use std::path::Path;

use self::tag::Tag;
use crate::files::OpenFile;
use crate::loading::{LoadContext, LoadError, Result};
use crate::{Model, text};

/// A root element begins within so many bytes, even after a long licence.
const HEAD_BYTES: u64 = 32 << 10;

pub(super) fn read(loading: &LoadContext, file: OpenFile) -> Result<Model> {
    if loading.is_part() {
        return Err("it is an XML file, and no mesh".into());
    }
    let root = Tag::parse(&file.into_bytes()?, None, loading)?;
    let (what, remedy) = match root.name() {
        #[cfg(feature = "urdf")]
        "robot" => return urdf::read(loading, &root),
        #[cfg(not(feature = "urdf"))]
        "robot" => ("URDF", "Turn on Pyrolith's feature `urdf`"),
        #[cfg(feature = "mjcf")]
        "mujoco" => return mjcf::read(loading, root),
        #[cfg(not(feature = "mjcf"))]
        "mujoco" => ("MJCF", "Turn on Pyrolith's feature `mjcf`"),
        "mujocoinclude" => ("a fragment of a MJCF model", "Open the file that includes it"),
        "sdf" | "gazebo" => ("SDFormat", "Open the robot's URDF file, or one of its meshes"),
        "COLLADA" => ("COLLADA", "End its name in .dae"),
        other => {
            let cause = format!("its root element is <{other:.40}>, and not <robot> or <mujoco>");
            return Err(LoadError::unsupported(cause, "Open a URDF or MJCF file"));
        }
    };
    Err(LoadError::unsupported(format!("it is {what}"), remedy))
}

/// Whether an XML file begins as a robot in a format that is read.
pub(super) fn is_robot(path: &Path) -> bool {
    let Ok(file) = crate::files::open(path) else { return false };
    let Ok(head) = file.read_range(0..file.length.min(HEAD_BYTES)) else { return false };
    let text = text::decode(&head);
    let root = markup::root_name(&text);
    (cfg!(feature = "urdf") && root == Some("robot"))
        || (cfg!(feature = "mjcf") && root == Some("mujoco"))
}
