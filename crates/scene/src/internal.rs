//! What Pyrolith's other crates need, and users do not. It may change in any release.

use std::path::Path;

use glam::{DMat3, DVec3};
use pyrolith_assets::internal::ModelExt;
use pyrolith_assets::{Assets, Bounds, Handle, Mesh, Model, Primitive, Transform};

use crate::model_instance::ModelBinding;
use crate::{
    Camera, Document, Entity, FileError, Metering, ModelInstance, Name, Scene, Settings, export,
    metering, normalize,
};

/// The parts of a [`Scene`] that metering and the front ends' placement need.
pub trait SceneExt {
    /// Whether the scene's lights or emissive materials may be much brighter than the studio.
    fn has_strong_light(&self) -> bool;

    /// Whether the scene's lights alone may be much brighter than the studio.
    fn has_strong_punctual_light(&self) -> bool;

    /// Whether any material is transmissive.
    fn has_glass(&self) -> bool;

    /// Whether the scene has a cloud of splats.
    fn has_splats(&self) -> bool;

    /// Whether the scene has a cloud of splats, and no other geometry.
    fn has_only_splats(&self) -> bool;

    /// Whether the entity's mesh is made of splats alone.
    fn shows_splats(&self, entity: Entity) -> bool;

    /// Whether a point is in survey coordinates. Nearer to zero, single precision resolves two
    /// thousandths of a unit, so coordinates that a user has written stay as they are.
    fn is_far(point: DVec3) -> bool;

    /// Changes the origin and no transform, so the caller must move each root to make up for it.
    fn set_origin(&mut self, origin: DVec3);

    /// As [`Scene::spawn_model`], with the model's own [origin](Model::origin) at the root.
    fn spawn_model_at_its_origin(
        &mut self,
        model: Handle<Model>,
        transform: Transform,
    ) -> ModelInstance;

    /// The transform that [`Scene::normalize`] gives, unless `bounds` have no size.
    fn normalizing(bounds: Bounds) -> Option<Transform>;

    /// As [`Document::export`], for a scene whose settings and view are kept apart from it.
    fn export_with(
        &self,
        path: &Path,
        settings: &Settings,
        view: Option<&Camera>,
    ) -> Result<Vec<String>, FileError>;
}

impl SceneExt for Scene {
    fn has_strong_light(&self) -> bool {
        metering::has_strong_punctual_light(self) || metering::has_strong_emission(self)
    }

    fn has_strong_punctual_light(&self) -> bool {
        metering::has_strong_punctual_light(self)
    }

    fn has_glass(&self) -> bool {
        metering::any_material(self, |material| material.transmission > 0.0)
    }

    fn has_splats(&self) -> bool {
        let mut meshes = self.world.query::<&Mesh>();
        meshes.iter().flat_map(Mesh::primitives).any(is_cloud)
    }

    fn has_only_splats(&self) -> bool {
        let mut meshes = self.world.query::<&Mesh>();
        let mut meshes = meshes.iter().peekable();
        meshes.peek().is_some() && meshes.all(is_made_of_splats)
    }

    fn shows_splats(&self, entity: Entity) -> bool {
        self.get::<Mesh>(entity).is_some_and(|mesh| is_made_of_splats(&mesh))
    }

    fn is_far(point: DVec3) -> bool {
        point.abs().max_element() >= 32768.0
    }

    fn set_origin(&mut self, origin: DVec3) {
        self.origin = Some(origin);
    }

    fn spawn_model_at_its_origin(
        &mut self,
        model: Handle<Model>,
        transform: Transform,
    ) -> ModelInstance {
        let pivot = Some(model.get().origin()).filter(|&origin| origin != DVec3::ZERO);
        let root = self.spawn(transform).id();
        self.origin.get_or_insert_default();
        self.rebuild(ModelBinding::empty(root, model, pivot), None)
    }

    fn normalizing(bounds: Bounds) -> Option<Transform> {
        normalize::unit_box_transform(bounds)
    }

    fn export_with(
        &self,
        path: &Path,
        settings: &Settings,
        view: Option<&Camera>,
    ) -> Result<Vec<String>, FileError> {
        export::write(self, path, settings, view)
    }
}

fn is_made_of_splats(mesh: &Mesh) -> bool {
    mesh.primitives().iter().all(is_cloud)
}

fn is_cloud(primitive: &Primitive) -> bool {
    primitive.geometry.get().splat_cloud().is_some()
}

/// The part of the [`Settings`] that metering needs.
pub trait SettingsExt {
    /// Whether a picture has to be metered. The studio alone exposes any subject well.
    fn needs_metering(&self, has_strong_light: impl FnOnce() -> bool) -> bool;
}

impl SettingsExt for Settings {
    fn needs_metering(&self, has_strong_light: impl FnOnce() -> bool) -> bool {
        metering::is_needed(self, has_strong_light)
    }
}

/// The parts of a [`Document`] that staging and `pyrolith convert` need.
pub trait DocumentExt {
    /// The document that [opening](Document::open) the model's file at `path` gives.
    fn of_model(model: Handle<Model>, path: &Path) -> Self;

    /// Whether the scene file at `path` already holds this document, in any version and layout.
    fn is_saved_at(&self, path: &Path, assets: &Assets) -> bool;

    /// The bytes that [exporting](Document::export) to `path` writes, and the warnings. `upright` is
    /// the rotation that the scene's roots have been given, and that its origin has not.
    fn exported(&self, path: &Path, upright: DMat3) -> Result<(Vec<u8>, Vec<String>), FileError>;
}

impl DocumentExt for Document {
    fn of_model(model: Handle<Model>, path: &Path) -> Self {
        let mut document = Self { warnings: model.get().warnings().to_vec(), ..Self::default() };
        document.settings.metering = Metering::WhenNeeded;
        let upright = Transform::IDENTITY.with_rotation(model.get().front_rotation());
        let name = model.get().root_name(path);
        let root = document.scene.spawn_model(model, upright).root();
        if !name.is_empty() {
            _ = document.scene.insert(root, Name(name));
        }
        document
    }

    fn is_saved_at(&self, path: &Path, assets: &Assets) -> bool {
        let text = |document: &Self| {
            let Self { scene, settings, camera, .. } = document;
            scene.encode(path, settings, camera.as_ref()).ok().map(|(text, _)| text)
        };
        let saved = Self::open(path, assets).ok().and_then(|saved| text(&saved));
        saved.is_some() && saved == text(self)
    }

    fn exported(&self, path: &Path, upright: DMat3) -> Result<(Vec<u8>, Vec<String>), FileError> {
        export::encode(&self.scene, path, &self.settings, self.camera.as_ref(), upright)
    }
}
