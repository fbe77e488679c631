//! Finds the placeholders that would show in a picture.

use pyrolith_assets::{Handle, Material, Mesh, Parameter, Status};

use crate::model_instance::ModelBinding;
use crate::{Entity, Environment, Scene, Settings, Text};

impl Scene {
    /// Why a picture with these settings would show a placeholder, if it would. A placeholder
    /// stands for a model, or a file that a scene file names, which could not be read.
    pub fn missing_asset(&self, settings: &Settings) -> Option<String> {
        if let Environment::Panorama(image) = &settings.environment
            && let Some(cause) = failure(image)
        {
            return Some(cause);
        }
        if !self.may_have_placeholders {
            return None;
        }
        let mut shown =
            self.entities().into_iter().filter(|&entity| self.is_visible_in_world(entity));
        shown.find_map(|entity| self.missing_asset_of(entity))
    }

    fn missing_asset_of(&self, entity: Entity) -> Option<String> {
        if let Some(binding) =
            self.get::<ModelBinding>(entity).filter(|binding| binding.model.is_placeholder())
        {
            let path = binding.model.source()?.path();
            let late = || format!("{path:?} has arrived, and the scene has not been updated since");
            return Some(failure(&binding.instance.model).unwrap_or_else(late));
        }
        let font = self.get::<Text>(entity).and_then(|text| failure(text.font.as_ref()?));
        font.or_else(|| missing_in_mesh(&self.shown_mesh(entity)?))
    }
}

fn missing_in_mesh(mesh: &Mesh) -> Option<String> {
    let mut primitives = mesh.primitives().iter();
    primitives
        .find_map(|part| failure(&part.geometry).or_else(|| missing_in_material(&part.material)))
}

fn missing_in_material(handle: &Handle<Material>) -> Option<String> {
    let material = handle.get();
    let parameters = material.shader.iter().flat_map(|shader| shader.parameters().values());
    let of_shader = parameters.filter_map(|parameter| match parameter {
        Parameter::ColorTexture(texture) | Parameter::DataTexture(texture) => Some(texture),
        _ => None,
    });
    let mut textures = material.textures.values().chain(of_shader);
    failure(handle).or_else(|| textures.find_map(|texture| failure(&texture.image)))
}

fn failure<T>(asset: &Handle<T>) -> Option<String> {
    match asset.status() {
        Status::Failed(cause) => Some(cause),
        _ => None,
    }
}
