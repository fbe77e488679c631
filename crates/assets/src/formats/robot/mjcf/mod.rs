//! Reads MJCF, MuJoCo's format, as MuJoCo's compiler and viewer understand it.

mod bodies;
mod cameras;
mod compiler;
mod convex_hull;
mod cube_map;
mod defaults;
mod elements;
mod geoms;
mod keyframes;
mod lights;
mod materials;
mod meshes;
mod omissions;
mod shapes;
mod spec;
mod surface;
mod textures;

use self::bodies::Bodies;
use self::spec::Spec;
use super::kinematics;
use super::tag::Tag;
use crate::Model;
use crate::loading::{LoadContext, Result};

pub(super) fn read(loading: &LoadContext, root: Tag) -> Result<Model> {
    let spec = Spec::read(loading, root)?;
    if loading.wants_names_only() {
        return Ok(Model::default());
    }
    let elements = elements::expand(loading, &spec)?;
    let mut builder = kinematics::new_builder(loading);
    let mut bodies = Bodies::add(&elements, &mut builder)?;
    geoms::add(loading, &spec, &elements, &mut bodies, &mut builder)?;
    cameras::add(&spec, &elements, &bodies, &mut builder)?;
    lights::add(&elements, &bodies, &mut builder)?;
    keyframes::add(loading, &spec, &bodies, &mut builder)?;
    omissions::warn(loading, &spec, &elements)?;
    Ok(builder.finish_robot())
}
