//! Scenes, which Python's threads share.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use numpy::PyArray2;
use parking_lot::RwLock;
use pyo3::prelude::*;
use pyrolith::assets::{Bounds, Lens};
use pyrolith::glam::{DVec3, Quat, Vec3};
use pyrolith::scene::{Class, Framing, FramingWarning, Metering, Name};
use pyrolith::{Document, Transform};

use crate::arrays;
use crate::camera::Camera;
use crate::entity::Entity;
use crate::errors::{Result, value_error, warn};
use crate::fork_guard::detached;
use crate::loading::{self, AssetCaches, AssetRoots, UpAxis};
use crate::material::Material;
use crate::mesh::{Light, Mesh};
use crate::survey::{self, Anchor, WorldOrigin};

#[derive(Default)]
pub struct SceneState {
    pub document: Document,
    pub origin: WorldOrigin,
    /// Finding them visits every vertex, and each orbiting camera needs them.
    bounds: OnceLock<Bounds>,
    framing: OnceLock<Framing>,
    has_strong_light: OnceLock<bool>,
}

impl SceneState {
    pub fn bounds(&self) -> Bounds {
        *self.bounds.get_or_init(|| self.document.scene.bounds())
    }

    pub fn framing(&self) -> Framing {
        *self.framing.get_or_init(|| self.document.scene.framing())
    }

    pub fn has_strong_light(&self) -> bool {
        *self.has_strong_light.get_or_init(|| self.document.scene.has_strong_light())
    }
}

#[derive(Clone, Default)]
pub struct SharedScene(pub Arc<RwLock<SceneState>>);

impl SharedScene {
    pub fn read<T: Send>(
        &self,
        py: Python,
        work: impl FnOnce(&SceneState) -> Result<T> + Send,
    ) -> Result<T> {
        detached(py, || work(&self.0.read()))
    }

    /// As [`read`](Self::read), for work that needs the scene's origin to be near its meshes.
    pub fn read_centered<T: Send>(
        &self,
        py: Python,
        work: impl FnOnce(&SceneState) -> Result<T> + Send,
    ) -> Result<T> {
        if self.read(py, |own| Ok(own.origin.needs_recentering))? {
            self.edit_state(py, SceneState::recenter)?;
        }
        self.read(py, work)
    }

    pub fn edit<T: Send>(
        &self,
        py: Python,
        work: impl FnOnce(&mut pyrolith::Scene) -> Result<T> + Send,
    ) -> Result<T> {
        self.edit_state(py, |own| work(&mut own.document.scene))
    }

    pub fn edit_state<T: Send>(
        &self,
        py: Python,
        work: impl FnOnce(&mut SceneState) -> Result<T> + Send,
    ) -> Result<T> {
        detached(py, || {
            let mut state = self.0.write();
            (state.bounds, state.framing, state.has_strong_light) = Default::default();
            work(&mut state)
        })
    }

    pub fn entity(&self, entity: pyrolith::Entity) -> Entity {
        Entity { scene: self.clone(), entity }
    }
}

#[pyclass(frozen, module = "pyrolith")]
pub struct Snapshot(pub pyrolith::scene::Snapshot, pub SharedScene);

#[pyclass(frozen, module = "pyrolith")]
pub struct Scene(pub SharedScene, AssetCaches);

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
        let caches = AssetCaches::new(asset_root);
        let Some(path) = path else { return Ok(Self(SharedScene::default(), caches)) };
        let document = detached(py, || Ok(Document::open(path.as_path(), &caches.get(None))?))?;
        document
            .warnings
            .iter()
            .try_for_each(|warning| warn(py, &format!("{path:?}: {warning}")))?;
        let origin =
            WorldOrigin { zero: document.scene.origin(), is_fixed: true, needs_recentering: false };
        Ok(Self(
            SharedScene(Arc::new(SceneState { document, origin, ..SceneState::default() }.into())),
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
        let (entity, warning) = self.0.edit_state(py, |own| {
            // A file's lights come in any units, and those of a user's own as the user wants them.
            let settings = &mut own.document.settings;
            if model.get().nodes().iter().any(|node| node.light.is_some())
                && settings.exposure == 0.0
                && settings.metering == Metering::Off
            {
                settings.metering = Metering::WhenNeeded;
            }
            let (root, warning) = loading::spawn(own, model, up, normalize)?;
            let scene = &mut own.document.scene;
            scene.insert(
                root,
                Name(path.file_stem().unwrap_or_default().to_string_lossy().into()),
            )?;
            class_id.map(|class| scene.insert(root, Class(class))).transpose()?;
            Ok((self.0.entity(root), warning))
        })?;
        warning.map(|warning| warn(py, &format!("{path:?}: {warning}"))).transpose()?;
        Ok(entity)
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
        material
            .as_ref()
            .map(|own| own.check_texture_coordinates(&mesh.geometry.get()))
            .transpose()?;
        let material = material
            .map_or_else(|| pyrolith::Material::dielectric(Vec3::ONE, 0.5).into(), |own| own.0);
        let position = survey::point("position", position)?;
        self.0.edit_state(py, |own| {
            let anchor = Anchor {
                position: own.origin.to_local(position),
                pivot: own.origin.to_local(mesh.origin),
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
            .ok_or_else(|| value_error("direction must be finite, and not zero"))?;
        let position = survey::point("position", position)?;
        self.0.edit_state(py, |own| {
            let entity = own.document.scene.spawn(Transform::IDENTITY).with(light.0).id();
            let anchor = Anchor { position: own.origin.to_local(position), pivot: DVec3::ZERO };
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
        self.0.read(py, |own| Ok(own.origin.zero.into()))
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

    /// The saved view, or else the first camera that sees something.
    fn _default_camera(&self, py: Python, size: [u32; 2]) -> Result<Option<Camera>> {
        let (camera, has_passed_over) = self.0.read_centered(py, |own| {
            let Document { scene, camera: saved, .. } = &own.document;
            let carried =
                scene.entities_with::<Lens>().into_iter().filter_map(|entity| scene.camera(entity));
            let carried: Vec<_> =
                carried.filter(|own| saved.is_none() && own.lens.is_valid()).collect();
            let sees = |camera| own.framing().bounds.is_empty() || scene.is_seen_by(camera, size);
            let useful = carried.iter().position(sees);
            let camera = saved.or(useful.map(|index| carried[index]));
            Ok((
                camera.map(|camera| Camera::in_scene(camera, own.offset())),
                !carried.is_empty() && useful != Some(0),
            ))
        })?;
        if has_passed_over {
            warn(
                py,
                "the scene's first camera sees next to nothing, and was passed over. It is in `cameras`",
            )?;
        }
        Ok(camera)
    }

    /// Why none of it can be seen, and whether that is its file's fault.
    fn _why_blank(&self, py: Python) -> Result<Option<(String, bool)>> {
        let framing = self.0.read_centered(py, |own| Ok(own.framing()))?;
        let cause = framing
            .warning
            .map_or("it has no geometry. Export it again".into(), |own| own.to_string());
        Ok(framing
            .bounds
            .is_empty()
            .then_some((cause, framing.warning == Some(FramingWarning::NoArea))))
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
            self.0.0.write().origin.is_fixed = true;
            Ok(Snapshot(snapshot, self.0.clone()))
        })
    }

    fn save(&self, py: Python, path: PathBuf) -> Result<()> {
        self.0.read_centered(py, |own| Ok(own.document.save(path)?))
    }
}
