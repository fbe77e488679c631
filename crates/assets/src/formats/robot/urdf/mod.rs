//! Reads URDF, the Unified Robot Description Format of ROS.

mod links;
mod materials;
mod packages;
mod visuals;

use glam::{DQuat, EulerRot};

use self::packages::Packages;
use super::tag::Tag;
use super::{files, kinematics};
use crate::Model;
use crate::joint::Pose;
use crate::loading::{LoadContext, LoadError, Result};

/// How the expressions that xacro evaluates begin. `$(find …)` is not among them, since it is read.
const SUBSTITUTIONS: [&str; 5] = ["${", "$(arg ", "$(env ", "$(eval ", "$(optenv "];

pub(super) fn read(loading: &LoadContext, robot: &Tag) -> Result<Model> {
    if has_macros(robot) {
        return Err(LoadError::unsupported(
            "it has xacro macros",
            "Convert it to URDF with `xacro FILE > robot.urdf`",
        ));
    }
    let packages = Packages::new(loading);
    for tag in robot.descendants().filter(|tag| ["mesh", "texture"].contains(&tag.name())) {
        if let Some(name) = tag.text("filename") {
            files::note(loading, &packages.spellings(name));
        }
    }
    if loading.wants_names_only() {
        return Ok(Model::default());
    }
    let mut builder = kinematics::new_builder(loading);
    let links = links::add(loading, robot, &mut builder)?;
    visuals::add(loading, robot, &links, &packages, &mut builder)?;
    Ok(builder.finish_robot())
}

/// The settings of Gazebo's plugins may hold `${`, so that counts only in what is read.
fn has_macros(robot: &Tag) -> bool {
    let is_read = |tag: &&Tag| ["link", "joint", "material"].contains(&tag.name());
    let mut values = (robot.children.iter().filter(is_read))
        .flat_map(Tag::descendants)
        .flat_map(|tag| tag.attributes.values());
    robot.descendants().any(|tag| tag.name().starts_with("xacro."))
        || values.any(|value| SUBSTITUTIONS.iter().any(|start| value.contains(start)))
}

/// The `<origin>` of a joint or a shape. Roll, pitch and yaw are about the fixed axes X, Y and Z.
fn origin(owner: &Tag) -> Result<Pose> {
    let Some(origin) = owner.child("origin") else { return Ok(Pose::default()) };
    let [roll, pitch, yaw] = origin.array("rpy")?.unwrap_or_default();
    Ok(Pose {
        position: origin.vector("xyz")?.unwrap_or_default(),
        rotation: DQuat::from_euler(EulerRot::ZYX, yaw, pitch, roll),
    })
}
