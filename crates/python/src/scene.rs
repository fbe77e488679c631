//! Scenes, which Python's threads share.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use numpy::PyArray2;
use parking_lot::RwLock;
use pyo3::prelude::*;
use pyrolith::assets::{Bounds, Lens};
use pyrolith::glam::{DVec3, Quat, Vec3};
use pyrolith::scene::{Class, Name};
use pyrolith::{Document, Transform};

use crate::arrays;
use crate::camera::Camera;
use crate::entity::Entity;
use crate::errors::{Result, warn, wrong_value};
use crate::loading::{self, AssetRoots, Caches, UpAxis};
use crate::material::Material;
use crate::parts::{Light, Mesh};
use crate::process::detached;
use crate::survey::{self, Anchor, Survey};

#[derive(Default)]
pub struct Contents {
    pub document: Document,
    pub survey: Survey,
    /// Finding them visits every vertex, and each orbiting camera needs them.
    bounds: OnceLock<Bounds>,
}

impl Contents {
    pub fn bounds(&self) -> Bounds {
        *self.bounds.get_or_init(|| self.document.scene.bounds())
    }
}

#[derive(Clone, Default)]
pub struct Shared(pub Arc<RwLock<Contents>>);

impl Shared {
    pub fn read<T: Send>(
        &self,
        py: Python,
        work: impl FnOnce(&Contents) -> Result<T> + Send,
    ) -> Result<T> {
        detached(py, || work(&self.0.read()))
    }

    /// As [`read`](Self::read), for work that needs the scene's origin to be near its meshes.
    pub fn read_centered<T: Send>(
        &self,
        py: Python,
        work: impl FnOnce(&Contents) -> Result<T> + Send,
    ) -> Result<T> {
        if self.read(py, |own| Ok(own.survey.has_strays))? {
            self.edit_contents(py, Contents::recenter)?;
        }
        self.read(py, work)
    }

    pub fn edit<T: Send>(
        &self,
        py: Python,
        work: impl FnOnce(&mut pyrolith::Scene) -> Result<T> + Send,
    ) -> Result<T> {
        self.edit_contents(py, |own| work(&mut own.document.scene))
    }

    pub fn edit_contents<T: Send>(
        &self,
        py: Python,
        work: impl FnOnce(&mut Contents) -> Result<T> + Send,
    ) -> Result<T> {
        detached(py, || {
            let mut contents = self.0.write();
            contents.bounds.take();
            work(&mut contents)
        })
    }

    pub fn entity(&self, entity: pyrolith::Entity) -> Entity {
        Entity { scene: self.clone(), entity }
    }
}

#[pyclass(frozen, module = "pyrolith")]
pub struct Snapshot(pub pyrolith::scene::Snapshot, pub Shared);

#[pyclass(frozen, module = "pyrolith")]
pub struct Scene(pub Shared, Caches);

pub fn corners<'py>(
    py: Python<'py>,
    (bounds, offset): (Bounds, DVec3),
) -> Option<Bound<'py, PyArray2<f64>>> {
    let corners = [bounds.min, bounds.max].map(|corner| (corner.as_dvec3() + offset).to_array());
    (!bounds.is_empty()).then(|| arrays::matrix(py, &corners))
}

#[pymethods]
impl Scene {
    #[new]
    #[pyo3(signature = (path = None, *, asset_root = None))]
    fn new(py: Python, path: Option<PathBuf>, asset_root: Option<AssetRoots>) -> Result<Self> {
        let caches = Caches::new(asset_root);
        let Some(path) = path else { return Ok(Self(Shared::default(), caches)) };
        let document = detached(py, || Ok(Document::open(path.as_path(), &caches.get(None))?))?;
        document
            .warnings
            .iter()
            .try_for_each(|warning| warn(py, &format!("{path:?}: {warning}")))?;
        let survey = Survey { zero: document.scene.origin(), is_fixed: true, has_strays: false };
        Ok(Self(
            Shared(Arc::new(Contents { document, survey, ..Contents::default() }.into())),
            caches,
        ))
    }

    #[pyo3(signature = (path, *, normalize = false, up_axis = "y", class_id = None, asset_root = None))]
    fn load(
        &self,
        py: Python,
        path: PathBuf,
        normalize: bool,
        up_axis: &str,
        class_id: Option<u32>,
        asset_root: Option<AssetRoots>,
    ) -> Result<Entity> {
        let up = UpAxis::named(up_axis)?;
        let model = detached(py, || Ok(self.1.get(asset_root).load_latest(path.as_path())?))?;
        model
            .get()
            .warnings()
            .iter()
            .try_for_each(|warning| warn(py, &format!("{path:?}: {warning}")))?;
        self.0.edit_contents(py, |own| {
            let root = loading::spawn(own, model, up, normalize)?;
            let scene = &mut own.document.scene;
            scene.insert(
                root,
                Name(path.file_stem().unwrap_or_default().to_string_lossy().into()),
            )?;
            class_id.map(|class| scene.insert(root, Class(class))).transpose()?;
            Ok(self.0.entity(root))
        })
    }

    #[pyo3(signature = (mesh, material = None, *, position = [0.0; 3], name = None, class_id = None))]
    fn add(
        &self,
        py: Python,
        mesh: &Mesh,
        material: Option<Material>,
        position: [f64; 3],
        name: Option<String>,
        class_id: Option<u32>,
    ) -> Result<Entity> {
        material.as_ref().map(|own| own.check_fits(&mesh.geometry.get())).transpose()?;
        let material = material
            .map_or_else(|| pyrolith::Material::dielectric(Vec3::ONE, 0.5).into(), |own| own.0);
        let position = survey::point("position", position)?;
        self.0.edit_contents(py, |own| {
            let anchor = Anchor {
                position: own.survey.given(position),
                pivot: own.survey.given(mesh.origin),
            };
            let mesh = pyrolith::Mesh::new(&mesh.geometry, material);
            let entity = own.document.scene.spawn(Transform::IDENTITY).with(mesh).id();
            own.place(entity, anchor, Transform::IDENTITY)?;
            let scene = &mut own.document.scene;
            name.map(|name| scene.insert(entity, Name(name))).transpose()?;
            class_id.map(|class| scene.insert(entity, Class(class))).transpose()?;
            Ok(self.0.entity(entity))
        })
    }

    #[pyo3(signature = (light, *, position = [0.0; 3], direction = [0.0, -1.0, 0.0]))]
    fn add_light(
        &self,
        py: Python,
        light: Light,
        position: [f64; 3],
        direction: [f32; 3],
    ) -> Result<Entity> {
        let direction = Vec3::from(direction)
            .try_normalize()
            .ok_or_else(|| wrong_value("direction must be finite, and not zero"))?;
        let position = survey::point("position", position)?;
        self.0.edit_contents(py, |own| {
            let entity = own.document.scene.spawn(Transform::IDENTITY).with(light.0).id();
            let anchor = Anchor { position: own.survey.given(position), pivot: DVec3::ZERO };
            let rotation = Quat::from_rotation_arc(Vec3::NEG_Z, direction);
            own.place(entity, anchor, Transform::IDENTITY.with_rotation(rotation))?;
            Ok(self.0.entity(entity))
        })
    }

    fn find(&self, py: Python, name: &str) -> Result<Option<Entity>> {
        self.0.read(py, |own| Ok(own.document.scene.find(name).map(|entity| self.0.entity(entity))))
    }

    #[getter]
    fn bounds<'py>(&self, py: Python<'py>) -> Result<Option<Bound<'py, PyArray2<f64>>>> {
        Ok(corners(py, self.0.read_centered(py, |own| Ok((own.bounds(), own.offset())))?))
    }

    #[getter]
    fn origin(&self, py: Python) -> Result<(f64, f64, f64)> {
        self.0.read(py, |own| Ok(own.survey.zero.into()))
    }

    #[getter]
    fn cameras(&self, py: Python) -> Result<Vec<Camera>> {
        self.0.read_centered(py, |own| {
            let Document { scene, camera, .. } = &own.document;
            let carried =
                scene.entities_with::<Lens>().into_iter().filter_map(|entity| scene.camera(entity));
            Ok(camera
                .iter()
                .copied()
                .chain(carried)
                .filter(|own| own.lens.is_valid())
                .map(|camera| Camera::in_scene(camera, own.offset()))
                .collect())
        })
    }

    fn labels(&self, py: Python) -> Result<BTreeMap<u32, Entity>> {
        self.0.read(py, |own| {
            Ok(own
                .document
                .scene
                .labels()
                .iter()
                .map(|label| (label.id, self.0.entity(label.entity)))
                .collect())
        })
    }

    fn snapshot(&self, py: Python) -> Result<Snapshot> {
        let snapshot = self.0.read_centered(py, |own| Ok(own.document.scene.snapshot()))?;
        detached(py, || {
            self.0.0.write().survey.is_fixed = true;
            Ok(Snapshot(snapshot, self.0.clone()))
        })
    }

    fn save(&self, py: Python, path: PathBuf) -> Result<()> {
        self.0.read_centered(py, |own| Ok(own.document.save(path)?))
    }
}
