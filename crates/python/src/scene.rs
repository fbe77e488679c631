//! Python's `Scene`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use numpy::PyArray2;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyMapping};
use pyrolith::glam::{DVec3, Quat, Vec3};
use pyrolith::scene::{Class, FramingWarning, Name};
use pyrolith::{Document, Transform};
use pyrolith_staging::{
    CameraRig, DefaultView, FileCamera, Selector, Syntax, UpAxis, add_model, load_variant,
    open_document, why_blank,
};

use crate::arrays;
use crate::asset_caches::{AssetCaches, AssetRoots};
use crate::camera::Camera;
use crate::entity::{Entity, NameOrIndex};
use crate::errors::{Result, value_error, warn};
use crate::fork_guard::detached;
use crate::joints;
use crate::light::Light;
use crate::material::Material;
use crate::mesh::Mesh;
use crate::scene_state::SharedScene;
use crate::survey::{self, Anchor};

#[pyclass(frozen, module = "pyrolith")]
pub struct Snapshot {
    pub poses: pyrolith::scene::Snapshot,
    pub scene: SharedScene,
}

#[pyclass(frozen, module = "pyrolith")]
pub struct Scene {
    pub shared: SharedScene,
    caches: AssetCaches,
}

#[pymethods]
impl Scene {
    #[new]
    #[pyo3(signature = (path = None, *, variant = None, asset_root = None))]
    fn new(
        py: Python,
        path: Option<PathBuf>,
        variant: Option<NameOrIndex>,
        asset_root: Option<AssetRoots>,
    ) -> Result<Self> {
        let caches = AssetCaches::new(asset_root);
        let Some(path) = path else { return Ok(Self { shared: SharedScene::default(), caches }) };
        let variant = variant.map(Selector::from);
        let document = detached(py, || {
            Ok(open_document(&path, (&path).into(), &caches.get(None), variant.as_ref())?)
        })?;
        for warning in &document.warnings {
            warn(py, &format!("{path:?}: {warning}"))?;
        }
        Ok(Self { shared: SharedScene::of_document(document), caches })
    }

    #[pyo3(signature = (path, *, normalize = false, up_axis = None, variant = None, class_id = None, asset_root = None))]
    #[expect(clippy::too_many_arguments, reason = "they are Python's keywords")]
    fn load(
        &self,
        py: Python,
        path: PathBuf,
        normalize: bool,
        up_axis: Option<&str>,
        variant: Option<NameOrIndex>,
        class_id: Option<u32>,
        asset_root: Option<AssetRoots>,
    ) -> Result<Entity> {
        let up_axis = up_axis
            .map(|name| {
                UpAxis::from_name(name).ok_or_else(|| value_error("up_axis must be \"y\" or \"z\""))
            })
            .transpose()?;
        let model = detached(py, || {
            let assets = self.caches.get(asset_root);
            Ok(match variant {
                Some(variant) => load_variant(&path, (&path).into(), &assets, &variant.into())?,
                None => assets.load_latest(path.as_path())?,
            })
        })?;
        for warning in model.get().warnings() {
            warn(py, &format!("{path:?}: {warning}"))?;
        }
        let added = self.shared.edit_state(py, |state| {
            let was_empty = state.document.scene.entity_count() == 0;
            let added = add_model(&mut state.document, &model, &path, up_axis, normalize)?;
            // A model with no origin of its own counts from Python's zero, wherever that is.
            let has_origin = added.origin != DVec3::ZERO;
            let pivot = if has_origin { added.origin - state.origin.zero } else { DVec3::ZERO };
            state.place(
                added.root,
                Anchor { position: DVec3::ZERO, pivot },
                Transform::IDENTITY,
            )?;
            let scene = &mut state.document.scene;
            if let Some(class) = class_id {
                scene.insert(added.root, Class(class))?;
            }
            // Orbits around a lone normalized model then equal the command's in every bit.
            if was_empty
                && state.offset() == DVec3::ZERO
                && let Some(framing) = added.framing
            {
                state.remember_framing(framing);
            }
            Ok(added)
        })?;
        if let Some(warning) = added.framing.and_then(|framing| framing.warning) {
            warn(py, &format!("{path:?}: {warning}"))?;
        }
        Ok(self.shared.entity(added.root))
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
        if material.is_some() && mesh.geometry.get().splat_cloud().is_some() {
            warn(py, "splats have their own colours, so the material was ignored")?;
        }
        let material = match material {
            Some(material) => {
                material.check_texture_coordinates(&mesh.geometry.get())?;
                material.0
            }
            None => pyrolith::Material::dielectric(Vec3::ONE, 0.5).into(),
        };
        let position = survey::point("position", position)?;
        self.shared.edit_state(py, |state| {
            let anchor = Anchor {
                position: state.origin.to_local(position),
                pivot: state.origin.to_local(mesh.origin),
            };
            let mesh = pyrolith::Mesh::new(&mesh.geometry, material);
            let entity = state.document.scene.spawn(Transform::IDENTITY).with(mesh).id();
            state.place(entity, anchor, Transform::IDENTITY)?;
            let scene = &mut state.document.scene;
            if let Some(name) = name {
                scene.insert(entity, Name(name))?;
            }
            if let Some(class) = class_id {
                scene.insert(entity, Class(class))?;
            }
            Ok(self.shared.entity(entity))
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
        self.shared.edit_state(py, |state| {
            let entity = state.document.scene.spawn(Transform::IDENTITY).with(light.0).id();
            let anchor = Anchor { position: state.origin.to_local(position), pivot: DVec3::ZERO };
            let rotation = Quat::from_rotation_arc(Vec3::NEG_Z, direction);
            state.place(entity, anchor, Transform::IDENTITY.with_rotation(rotation))?;
            Ok(self.shared.entity(entity))
        })
    }

    #[getter]
    fn joints<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyDict>> {
        joints::get(py, &self.shared, None)
    }

    fn set_joints(&self, values: &Bound<PyMapping>) -> Result<()> {
        joints::set(&self.shared, None, values)
    }

    fn find(&self, py: Python, name: &str) -> Result<Option<Entity>> {
        let found = self.shared.read(py, |state| Ok(state.document.scene.find(name)))?;
        Ok(found.map(|entity| self.shared.entity(entity)))
    }

    #[getter]
    fn bounds<'py>(&self, py: Python<'py>) -> Result<Option<Bound<'py, PyArray2<f64>>>> {
        let (bounds, offset) =
            self.shared.read_centered(py, |state| Ok((state.bounds(), state.offset())))?;
        Ok(arrays::corners(py, bounds, offset))
    }

    #[getter]
    fn origin(&self, py: Python) -> Result<(f64, f64, f64)> {
        self.shared.read(py, |state| Ok(state.origin.zero.into()))
    }

    #[getter]
    fn cameras(&self, py: Python) -> Result<Vec<Camera>> {
        self.shared.read_centered(py, |state| {
            let Document { scene, camera: saved_view, .. } = &state.document;
            let mut views = Vec::from_iter(*saved_view);
            views.extend(FileCamera::all(scene).iter().filter_map(|camera| camera.view(scene)));
            // An invalid camera is left out, since it could not be rendered.
            let valid = |view| Camera::from_scene(view, state.offset()).ok();
            Ok(views.into_iter().filter_map(valid).collect())
        })
    }

    /// The camera that the command would choose for a picture of `size`.
    fn _default_camera(&self, py: Python, size: [u32; 2]) -> Result<Camera> {
        let (camera, skipped) = self.shared.read_centered(py, |state| {
            let Document { scene, camera: saved_view, .. } = &state.document;
            let is_blank = || state.framing().bounds.is_empty();
            let (view, skipped) = DefaultView::choose(scene, *saved_view, is_blank, size);
            Ok((view.camera(scene).map(|view| Camera::from_scene(view, state.offset())), skipped))
        })?;
        if let Some(skipped) = skipped {
            warn(py, &format!("the scene: {}", skipped.warning(Syntax::Python)))?;
        }
        match camera {
            Some(camera) => camera,
            None => Ok(Camera::orbits(py, self, &[CameraRig::default()], size)?[0]),
        }
    }

    /// Why nothing of the scene can be seen, and whether the reason is a broken file.
    fn _why_blank(&self, py: Python) -> Result<Option<(String, bool)>> {
        let framing = self.shared.read_centered(py, |state| Ok(state.framing()))?;
        let is_broken = framing.warning == Some(FramingWarning::NoArea);
        Ok(why_blank(framing.bounds, framing.warning).map(|cause| (cause, is_broken)))
    }

    fn labels(&self, py: Python) -> Result<BTreeMap<u32, Entity>> {
        let labels = self.shared.read(py, |state| Ok(state.document.scene.labels()))?;
        Ok(labels.iter().map(|label| (label.id, self.shared.entity(label.entity))).collect())
    }

    fn snapshot(&self, py: Python) -> Result<Snapshot> {
        let poses = self.shared.read_centered(py, |state| Ok(state.document.scene.snapshot()))?;
        // The poses count from the scene's origin.
        self.shared.fix_origin(py)?;
        Ok(Snapshot { poses, scene: self.shared.clone() })
    }

    fn save(&self, py: Python, path: PathBuf) -> Result<()> {
        self.shared.read_centered(py, |state| Ok(state.document.save(path)?))
    }

    fn export(&self, py: Python, path: PathBuf) -> Result<()> {
        let warnings =
            self.shared.read_centered(py, |state| Ok(state.document.export(&path)?))?;
        for warning in warnings {
            warn(py, &format!("{path:?}: {warning}"))?;
        }
        Ok(())
    }
}
