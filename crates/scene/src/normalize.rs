//! Changes a model's size, and keeps its look.

use std::collections::BTreeMap;

use glam::Vec3;
use pyrolith_assets::{Bounds, Lens, Light, LightKind, Transform};

use crate::{Entity, Error, ModelInstance, Scene};

/// The component of a normalized copy's root that says how long one unit of its file has become.
/// Its animations give lights and glass their values in the file's units.
#[derive(Clone, Copy)]
pub(crate) struct Unit(pub f32);

/// The light that looks the same in a world which is `factor` times as large.
pub(crate) fn rescaled(mut light: Light, factor: f32) -> Light {
    if light.kind != LightKind::Directional {
        light.intensity *= factor * factor;
        light.range = light.range.map(|range| range * factor);
    }
    light
}

impl Scene {
    /// Gives `root` the transform that centres `bounds` and scales their longest side to 1, and
    /// returns it. The lights, lenses and glass below it are changed to look as they did, and that
    /// changes the glass for every other user of its material.
    pub fn normalize(&mut self, root: Entity, bounds: Bounds) -> Result<Transform, Error> {
        let Some(fitted) = Self::normalizing(bounds) else { return Ok(Transform::IDENTITY) };
        let factor = fitted.scale.x;
        self.set_transform(root, fitted)?;
        let below = self.subtree(root);
        rescale_lights_and_lenses(self, &below, factor);
        rescale_volumes(self, &below, factor);
        Ok(fitted)
    }

    /// The transform that [`normalize`](Self::normalize) gives, unless `bounds` have no size.
    #[doc(hidden)]
    pub fn normalizing(bounds: Bounds) -> Option<Transform> {
        let factor = bounds.size().max_element().recip();
        factor
            .is_normal()
            .then(|| Transform::at(-bounds.center() * factor).with_scale(Vec3::splat(factor)))
    }
}

/// They ignore their entity's scale.
fn rescale_lights_and_lenses(scene: &mut Scene, entities: &[Entity], factor: f32) {
    for &entity in entities {
        if let Some(mut light) = scene.get_mut::<Light>(entity) {
            *light = rescaled(*light, factor);
        }
        let model = scene.get::<ModelInstance>(entity).map(|own| own.model().get());
        if model.is_some_and(|model| !model.animations().is_empty()) {
            let earlier = scene.cloned::<Unit>(entity).map_or(1.0, |unit| unit.0);
            _ = scene.insert(entity, Unit(earlier * factor));
        }
        // A model's own cameras follow the scale of their copy.
        if scene.id(entity).is_some_and(|id| id.node.is_none())
            && let Some(mut lens) = scene.get_mut::<Lens>(entity)
        {
            *lens = lens.scaled(factor);
        }
    }
}

/// Glass absorbs by the metre.
fn rescale_volumes(scene: &Scene, entities: &[Entity], factor: f32) {
    let mut materials = BTreeMap::new();
    for mesh in entities.iter().filter_map(|&entity| scene.shown_mesh(entity)) {
        materials.extend(mesh.primitives().iter().map(|p| (p.material.id(), p.material.clone())));
    }
    for material in
        materials.values().filter(|material| material.get().attenuation_distance.is_finite())
    {
        material.update(|material| material.attenuation_distance *= factor);
    }
}
