//! Python's `Entity`.

use numpy::{PyArray1, PyArray2};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyMapping};
use pyrolith::glam::{DAffine3, DVec3, Quat, Vec3};
use pyrolith::scene::{
    AnimationPlayer, Class, Error, MaterialOverride, ModelInstance, Name, Property,
};
use pyrolith::{Scene, Transform};
use pyrolith_staging::{Selector, Space, find_animation};

use crate::arrays::{self, ArrayLike, Rows, vector};
use crate::errors::{Result, value_error};
use crate::joints;
use crate::light::Light;
use crate::material::Material;
use crate::scene_state::{SceneState, SharedScene};
use crate::splats::PlacedCloud;
use crate::survey::{self, Anchor};

#[pyclass(frozen, from_py_object, module = "pyrolith")]
#[derive(Clone)]
pub struct Entity {
    pub scene: SharedScene,
    pub entity: pyrolith::Entity,
}

/// Chooses an animation or a variant.
#[derive(FromPyObject)]
pub enum NameOrIndex {
    Index(usize),
    Name(String),
}

impl From<NameOrIndex> for Selector {
    fn from(choice: NameOrIndex) -> Self {
        match choice {
            NameOrIndex::Index(index) => Self::Index(index),
            NameOrIndex::Name(name) => Self::Name(name),
        }
    }
}

#[derive(FromPyObject)]
enum Scale {
    Uniform(f32),
    PerAxis([f32; 3]),
}

fn is_local(space: &str) -> Result<bool> {
    match space {
        "world" => Ok(false),
        "local" => Ok(true),
        _ => Err(value_error(format!("space must be \"world\" or \"local\", not {space:?}"))),
    }
}

impl Entity {
    fn check(&self, state: &SceneState) -> Result<()> {
        if !state.document.scene.contains(self.entity) {
            return Err(Error::NoSuchEntity(self.entity).into());
        }
        Ok(())
    }

    fn read<T: Send>(&self, py: Python, read: impl FnOnce(&SceneState) -> T + Send) -> Result<T> {
        self.scene.read(py, |state| {
            self.check(state)?;
            Ok(read(state))
        })
    }

    fn get<T: Send>(&self, py: Python, get: impl FnOnce(&Scene) -> T + Send) -> Result<T> {
        self.read(py, |state| get(&state.document.scene))
    }

    fn transform(&self, py: Python) -> Result<Transform> {
        self.get(py, |scene| scene.transform(self.entity).unwrap_or_default())
    }

    /// Moves the entity to `position`, if there is one, and changes the rest of its transform.
    fn place(
        &self,
        py: Python,
        position: Option<DVec3>,
        change: impl FnOnce(&mut Transform) + Send,
    ) -> Result<()> {
        self.scene.edit_state(py, |state| {
            self.check(state)?;
            let scene = &state.document.scene;
            let mut anchor = state.anchor(self.entity);
            let mut transform = scene.transform(self.entity).unwrap_or_default();
            change(&mut transform);
            if let Some(position) = position {
                let is_root = scene.parent(self.entity).is_none();
                anchor.position = if is_root { state.origin.to_local(position) } else { position };
            }
            state.place(self.entity, anchor, transform)
        })
    }

    fn set(&self, py: Python, property: Property) -> Result<()> {
        self.scene.edit(py, |scene| {
            scene.set_property(self.entity, property)?;
            Ok(())
        })
    }
}

#[pymethods]
impl Entity {
    #[getter]
    fn name(&self, py: Python) -> Result<Option<String>> {
        self.get(py, |scene| scene.cloned::<Name>(self.entity).map(|name| name.0))
    }

    #[setter]
    fn set_name(&self, py: Python, name: Option<String>) -> Result<()> {
        self.set(py, Property::Name(name.map(Name)))
    }

    #[getter]
    fn class_id(&self, py: Python) -> Result<u32> {
        self.get(py, |scene| scene.class(self.entity).0)
    }

    #[setter]
    fn set_class_id(&self, py: Python, class: Option<u32>) -> Result<()> {
        self.set(py, Property::Class(class.map(Class)))
    }

    #[getter]
    fn visible(&self, py: Python) -> Result<bool> {
        self.get(py, |scene| scene.is_visible(self.entity))
    }

    #[setter]
    fn set_visible(&self, py: Python, is_visible: bool) -> Result<()> {
        self.set(py, Property::Visible(is_visible))
    }

    #[getter]
    fn position<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyArray1<f64>>> {
        arrays::list(py, &self.read(py, |state| state.anchor(self.entity).position)?.to_array())
    }

    #[setter]
    fn set_position(&self, py: Python, position: [f64; 3]) -> Result<()> {
        self.place(py, Some(survey::point("position", position)?), |_| ())
    }

    #[getter]
    fn rotation<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyArray1<f32>>> {
        arrays::list(py, &self.transform(py)?.rotation.to_array())
    }

    #[setter]
    fn set_rotation(&self, py: Python, xyzw: [f32; 4]) -> Result<()> {
        let rotation = Quat::from_array(xyzw);
        if !rotation.length().is_normal() {
            return Err(value_error("rotation must be a quaternion x, y, z, w that is not zero"));
        }
        self.place(py, None, |transform| transform.rotation = rotation.normalize())
    }

    #[getter]
    fn scale<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyArray1<f32>>> {
        arrays::list(py, &self.transform(py)?.scale.to_array())
    }

    #[setter]
    fn set_scale(&self, py: Python, scale: Scale) -> Result<()> {
        let factors = match scale {
            Scale::Uniform(factor) => [factor; 3],
            Scale::PerAxis(factors) => factors,
        };
        let scale = vector("scale", factors)?;
        self.place(py, None, |transform| transform.scale = scale)
    }

    #[getter]
    fn matrix<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyArray2<f64>>> {
        let matrix = self.read(py, |state| state.matrix(self.entity))?;
        arrays::read_only(arrays::matrix(py, &Space::rows(matrix)))
    }

    #[setter]
    fn set_matrix(&self, py: Python, matrix: ArrayLike<f64>) -> Result<()> {
        let matrix = arrays::transform("matrix", &matrix)?;
        self.place(py, Some(matrix.translation), |transform| {
            *transform = Transform::from_matrix(&matrix.as_affine3a())
        })
    }

    #[getter]
    fn world_matrix<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyArray2<f64>>> {
        let matrix = self.read(py, |state| state.world_matrix(self.entity))?;
        arrays::read_only(arrays::matrix(py, &Space::rows(matrix)))
    }

    #[getter]
    fn bounds<'py>(&self, py: Python<'py>) -> Result<Option<Bound<'py, PyArray2<f64>>>> {
        let (bounds, offset) = self.scene.read_centered(py, |state| {
            self.check(state)?;
            Ok((state.document.scene.bounds_of(self.entity), state.offset()))
        })?;
        Ok(arrays::corners(py, bounds, offset))
    }

    #[pyo3(signature = (space = "world"))]
    fn geometry<'py>(
        &self,
        py: Python<'py>,
        space: &str,
    ) -> Result<(Rows<'py, f64>, Rows<'py, u32>)> {
        let is_local = is_local(space)?;
        let (positions, triangles) = self.scene.read_centered(py, |state| {
            self.check(state)?;
            let scene = &state.document.scene;
            let (positions, triangles) = scene.geometry_of(self.entity);
            let to_space = match scene.world_transform(self.entity) {
                Some(world) if is_local => world.as_daffine3().inverse(),
                _ => DAffine3::from_translation(state.offset()),
            };
            let moved = positions.iter().map(|point| to_space.transform_point3(point.as_dvec3()));
            Ok((moved.map(|point| point.to_array()).collect(), triangles))
        })?;
        Ok((arrays::from_rows(py, positions), arrays::from_rows(py, triangles)))
    }

    #[pyo3(signature = (space = "world"))]
    fn splats<'py>(&self, py: Python<'py>, space: &str) -> Result<Bound<'py, PyDict>> {
        let is_local = is_local(space)?;
        let cloud = self.scene.read_centered(py, |state| {
            self.check(state)?;
            let scene = &state.document.scene;
            let world = |entity| scene.world_transform(entity).unwrap_or_default().as_daffine3();
            PlacedCloud::find(scene, self.entity, |owner| match is_local {
                true if owner == self.entity => DAffine3::IDENTITY,
                true => world(self.entity).inverse() * world(owner),
                false => DAffine3::from_translation(state.offset()) * world(owner),
            })
        })?;
        cloud.into_keywords(py)
    }

    #[getter]
    fn parent(&self, py: Python) -> Result<Option<Self>> {
        self.get(py, |scene| scene.parent(self.entity).map(|parent| self.scene.entity(parent)))
    }

    #[setter]
    fn set_parent(&self, py: Python, parent: Option<Self>) -> Result<()> {
        if parent.as_ref().is_some_and(|parent| parent.scene != self.scene) {
            return Err(value_error("the parent is in another scene"));
        }
        self.scene.edit_state(py, |state| {
            let anchor = state.anchor(self.entity);
            let scene = &mut state.document.scene;
            scene
                .set_property(self.entity, Property::Parent(parent.map(|parent| parent.entity)))?;
            let transform = scene.transform(self.entity).unwrap_or_default();
            state.place(self.entity, anchor, transform)
        })
    }

    #[getter]
    fn children(&self, py: Python) -> Result<Vec<Self>> {
        self.get(py, |scene| {
            scene.children(self.entity).into_iter().map(|child| self.scene.entity(child)).collect()
        })
    }

    #[pyo3(signature = (target, *, up = [0.0, 1.0, 0.0]))]
    fn look_at(&self, py: Python, target: [f64; 3], up: [f32; 3]) -> Result<()> {
        let target = survey::point("target", target)?;
        let up = vector("up", up)?.normalize_or(Vec3::Y);
        let (ahead, up) = self.read(py, |state| {
            let parent = state.document.scene.parent(self.entity);
            let parent_from_world =
                parent.map_or(DAffine3::IDENTITY, |parent| state.world_matrix(parent).inverse());
            let target = parent_from_world.transform_point3(state.origin.to_local(target));
            let ahead = target - state.anchor(self.entity).position;
            (ahead.as_vec3(), parent_from_world.transform_vector3(up.as_dvec3()).as_vec3())
        })?;
        if !ahead.is_finite() {
            return Err(value_error("its parent is scaled to nothing, so it cannot face a point"));
        }
        self.place(py, None, |transform| {
            transform.translation = Vec3::ZERO;
            // A shear or a negative scale tilts the Z axis before the rotation applies.
            let back = transform.with_rotation(Quat::IDENTITY).matrix().transform_vector3(Vec3::Z);
            let untilt = Quat::from_rotation_arc(back.normalize_or(Vec3::Z), Vec3::Z);
            transform.rotation =
                transform.looking_at(ahead, up.normalize_or(Vec3::Y)).rotation * untilt;
        })
    }

    #[pyo3(name = "set_light")]
    fn assign_light(&self, py: Python, light: Option<Light>) -> Result<()> {
        self.set(py, Property::Light(light.map(|light| light.0)))
    }

    #[pyo3(name = "set_material")]
    fn assign_material(&self, py: Python, material: Option<Material>) -> Result<()> {
        let property = Property::MaterialOverride(
            material.as_ref().map(|material| MaterialOverride::new(&material.0)),
        );
        let below = self.get(py, |scene| scene.subtree(self.entity))?;
        self.scene.edit(py, |scene| {
            // All meshes are checked first, so that an error changes none.
            let mut meshed = Vec::new();
            for entity in below {
                let Some(mesh) = scene.get::<pyrolith::Mesh>(entity) else { continue };
                if let Some(material) = &material {
                    for primitive in mesh.primitives() {
                        material.check_texture_coordinates(&primitive.geometry.get())?;
                    }
                }
                meshed.push(entity);
            }
            for entity in meshed {
                scene.set_property(entity, property.clone())?;
            }
            Ok(())
        })
    }

    #[pyo3(signature = (time, animation = NameOrIndex::Index(0)), text_signature = "($self, time, animation=0)")]
    fn pose(&self, py: Python, time: f32, animation: NameOrIndex) -> Result<()> {
        if !time.is_finite() {
            return Err(value_error("time must be finite"));
        }
        let first_model = self.get(py, |scene| {
            let model_of = |root| Some((root, scene.get::<ModelInstance>(root)?.model().get()));
            scene.subtree(self.entity).into_iter().find_map(model_of)
        })?;
        let (root, model) =
            first_model.ok_or_else(|| value_error("only a loaded model can be posed"))?;
        let clip = find_animation(&model, &animation.into(), "the model")?;
        self.scene.edit(py, |scene| {
            scene.insert(root, AnimationPlayer::paused_at(clip, time))?;
            scene.update(0.0);
            Ok(())
        })
    }

    #[getter]
    fn joints<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyDict>> {
        joints::get(py, &self.scene, Some(self.entity))
    }

    fn set_joints(&self, values: &Bound<PyMapping>) -> Result<()> {
        joints::set(&self.scene, Some(self.entity), values)
    }

    fn find(&self, py: Python, name: &str) -> Result<Option<Self>> {
        self.get(py, |scene| {
            scene.find_below(self.entity, name).map(|found| self.scene.entity(found))
        })
    }

    fn duplicate(&self, py: Python) -> Result<Self> {
        self.scene.edit(py, |scene| {
            let copy = scene.duplicate(self.entity)?;
            // Copies are numbered in the order of their originals.
            let [originals, copies] = [self.entity, copy].map(|root| {
                let mut all = scene.subtree(root);
                all.sort_by_key(|&entity| scene.id(entity));
                all
            });
            for (original, copy) in originals.into_iter().zip(copies) {
                if let Some(anchor) = scene.cloned::<Anchor>(original) {
                    scene.insert(copy, anchor)?;
                }
            }
            Ok(self.scene.entity(copy))
        })
    }

    fn remove(&self, py: Python) -> Result<()> {
        self.scene.edit(py, |scene| Ok(scene.despawn(self.entity)?))
    }

    fn __eq__(&self, other: &Self) -> bool {
        self.entity == other.entity && self.scene == other.scene
    }

    fn __hash__(&self) -> usize {
        self.entity.index()
    }

    fn __repr__(&self, py: Python) -> String {
        self.name(py).map_or("<Entity, removed>".into(), |name| {
            format!("<Entity {:?}>", name.unwrap_or_default())
        })
    }
}
