//! The native half of `Worlds`. `_worlds.py` checks the shapes and types of arrays, and copies them.

mod rendering;

use parking_lot::Mutex;
use pyo3::prelude::*;
use pyrolith::render::{self, QuaternionOrder, WorldArray};

pub use self::rendering::Cameras;
use crate::entity::Entity;
use crate::errors::{Result, value_error};
use crate::fork_guard::detached;
use crate::material::Texture;
use crate::mesh::Mesh;
use crate::scene::Scene;
use crate::scene_state::SharedScene;
use crate::settings;

/// A copy of a caller's array.
#[pyclass(frozen, from_py_object, module = "pyrolith._native")]
#[derive(Clone)]
pub struct Array(pub WorldArray);

#[pyclass(frozen, module = "pyrolith._native")]
pub struct WorldSet {
    scene: SharedScene,
    worlds: Mutex<render::Worlds>,
    #[pyo3(get)]
    origin: (f64, f64, f64),
}

#[pymethods]
impl WorldSet {
    #[new]
    fn new(py: Python, scene: &Scene, count: usize, bodies: Vec<Entity>) -> Result<Self> {
        let scene = scene.shared.clone();
        let bodies = entities_of(&scene, "bodies", &bodies)?;
        let (worlds, origin) = scene.read_centered(py, |state| {
            Ok((render::Worlds::new(&state.document.scene, count, &bodies)?, state.offset()))
        })?;
        // The poses count from the scene's origin.
        scene.fix_origin(py)?;
        Ok(Self { scene, worlds: worlds.into(), origin: origin.into() })
    }

    fn set_poses(&self, py: Python, poses: Array, order: &str) -> Result<()> {
        let order = quaternion_order(order)?;
        self.edit(py, |worlds| worlds.set_poses(poses.0, order))
    }

    fn set_visibility(&self, py: Python, visible: Array) -> Result<()> {
        self.edit(py, |worlds| worlds.set_visibility(visible.0))
    }

    fn set_scales(&self, py: Python, scales: Array) -> Result<()> {
        self.edit(py, |worlds| worlds.set_scales(scales.0))
    }

    fn set_base_colors(&self, py: Python, colors: Array, entities: Vec<Entity>) -> Result<()> {
        let entities = entities_of(&self.scene, "entities", &entities)?;
        self.edit(py, |worlds| worlds.set_base_colors(&entities, colors.0))
    }

    fn set_roughness(&self, py: Python, roughness: Array, entities: Vec<Entity>) -> Result<()> {
        let entities = entities_of(&self.scene, "entities", &entities)?;
        self.edit(py, |worlds| worlds.set_roughness(&entities, roughness.0))
    }

    fn set_textures(
        &self,
        py: Python,
        textures: Vec<Texture>,
        indices: Array,
        entities: Vec<Entity>,
    ) -> Result<()> {
        let entities = entities_of(&self.scene, "entities", &entities)?;
        let choices: Vec<_> = textures.into_iter().map(|texture| texture.0).collect();
        self.edit(py, |worlds| worlds.set_textures(&entities, &choices, indices.0))
    }

    fn set_geometries(
        &self,
        py: Python,
        meshes: Vec<PyRef<Mesh>>,
        indices: Array,
        entities: Vec<Entity>,
    ) -> Result<()> {
        let entities = entities_of(&self.scene, "entities", &entities)?;
        let choices: Vec<_> = meshes.iter().map(|mesh| mesh.geometry.clone()).collect();
        self.edit(py, |worlds| worlds.set_geometries(&entities, &choices, indices.0))
    }

    /// The `donors` of the meshes may be in any scene.
    fn set_meshes(
        &self,
        py: Python,
        donors: Vec<Entity>,
        indices: Array,
        entities: Vec<Entity>,
    ) -> Result<()> {
        let entities = entities_of(&self.scene, "entities", &entities)?;
        let mesh_of = |(index, donor): (usize, &Entity)| {
            let mesh =
                donor.scene.read(py, |state| Ok(state.document.scene.shown_mesh(donor.entity)));
            mesh?.ok_or_else(|| {
                value_error(format!(
                    "meshes[{index}] has no mesh of its own. In a loaded model, `find` the part that has"
                ))
            })
        };
        let choices = donors.iter().enumerate().map(mesh_of).collect::<Result<Vec<_>>>()?;
        self.edit(py, |worlds| worlds.set_meshes(&entities, &choices, indices.0))
    }

    fn set_environments(
        &self,
        py: Python,
        environments: Vec<Bound<PyAny>>,
        indices: Array,
    ) -> Result<()> {
        let choices = environments.iter().map(settings::scene_environment);
        let choices = choices.collect::<Result<Vec<_>>>()?;
        self.edit(py, |worlds| worlds.set_environments(&choices, indices.0))
    }

    fn set_light_directions(
        &self,
        py: Python,
        directions: Array,
        lights: Option<Vec<Entity>>,
    ) -> Result<()> {
        let lights =
            lights.map(|lights| entities_of(&self.scene, "lights", &lights)).transpose()?;
        self.edit(py, |worlds| worlds.set_light_directions(lights.as_deref(), directions.0))
    }

    fn set_light_colors(
        &self,
        py: Python,
        colors: Array,
        lights: Option<Vec<Entity>>,
    ) -> Result<()> {
        let lights =
            lights.map(|lights| entities_of(&self.scene, "lights", &lights)).transpose()?;
        self.edit(py, |worlds| worlds.set_light_colors(lights.as_deref(), colors.0))
    }
}

impl WorldSet {
    fn edit(
        &self,
        py: Python,
        edit: impl FnOnce(&mut render::Worlds) -> render::Result<()> + Send,
    ) -> Result<()> {
        detached(py, || Ok(edit(&mut self.worlds.lock())?))
    }
}

/// The entities of the argument `name`, which must all be in `scene`.
fn entities_of(
    scene: &SharedScene,
    name: &str,
    entities: &[Entity],
) -> Result<Vec<pyrolith::Entity>> {
    entities.iter().map(|entity| entity_of(scene, name, entity)).collect()
}

fn entity_of(scene: &SharedScene, name: &str, entity: &Entity) -> Result<pyrolith::Entity> {
    if entity.scene != *scene {
        return Err(value_error(format!("{name} has an entity of another scene than the worlds'")));
    }
    Ok(entity.entity)
}

pub fn quaternion_order(order: &str) -> Result<QuaternionOrder> {
    match order {
        "xyzw" => Ok(QuaternionOrder::Xyzw),
        "wxyz" => Ok(QuaternionOrder::Wxyz),
        _ => Err(value_error(format!("order must be \"xyzw\" or \"wxyz\", and is {order:?}"))),
    }
}
