//! Scales a model to unit size without changing how it looks.

use std::collections::{BTreeMap, BTreeSet};

use glam::Vec3;
use pyrolith_assets::{Bounds, Handle, Lens, Light, LightKind, Material, Mesh, Transform};

use crate::{Entity, Error, MaterialOverride, ModelInstance, Scene};

/// The component of a normalized copy's root that says how long one unit of its file has become.
/// It scales the copy's volumes and animated lights, whose values are in the file's units.
#[derive(Clone, Copy)]
pub(crate) struct UnitScale(pub f32);

/// The light that looks the same in a world which is `factor` times as large.
pub(crate) fn rescaled_light(mut light: Light, factor: f32) -> Light {
    if light.kind != LightKind::Directional {
        light.intensity *= factor * factor;
        light.range = light.range.map(|range| range * factor);
    }
    match &mut light.kind {
        LightKind::Rectangle { width, height, .. } => {
            *width *= factor;
            *height *= factor;
        }
        LightKind::Disc { radius, .. } | LightKind::Sphere { radius, .. } => *radius *= factor,
        _ => {}
    }
    light
}

impl Scene {
    /// Gives `root` the transform that centres `bounds` and scales their longest side to 1, and
    /// returns it. The lights, lenses and glass below it are changed to look as they did.
    /// Shared assets and other copies of its models stay as they are.
    pub fn normalize(&mut self, root: Entity, bounds: Bounds) -> Result<Transform, Error> {
        let Some(fitted) = unit_box_transform(bounds) else { return Ok(Transform::IDENTITY) };
        let factor = fitted.scale.x;
        self.set_transform(root, fitted)?;
        let below = self.subtree(root);
        rescale_lights_and_lenses(self, &below, factor);
        rescale_volumes(self, &below, factor);
        Ok(fitted)
    }
}

/// The transform that centres `bounds` and scales their longest side to 1, unless they have no size.
pub(crate) fn unit_box_transform(bounds: Bounds) -> Option<Transform> {
    let factor = bounds.size().max_element().recip();
    let transform = Transform::at(-bounds.center() * factor).with_scale(Vec3::splat(factor));
    factor.is_normal().then_some(transform)
}

/// Lights and lenses ignore their entity's scale, so their own values must change.
fn rescale_lights_and_lenses(scene: &mut Scene, entities: &[Entity], factor: f32) {
    for &entity in entities {
        if let Some(mut light) = scene.get_mut::<Light>(entity) {
            *light = rescaled_light(*light, factor);
        }

        // A model's own cameras follow the scale of their copy.
        if scene.id(entity).is_some_and(|id| id.node.is_none())
            && let Some(mut lens) = scene.get_mut::<Lens>(entity)
        {
            *lens = lens.scaled(factor);
        }
    }
}

/// Scales the attenuation distance of glass, which is in world units. A copy of a model does that
/// through its [`UnitScale`]. Any other glass is overridden with a scaled copy.
fn rescale_volumes(scene: &mut Scene, entities: &[Entity], factor: f32) {
    let mut scaled_by_unit = BTreeSet::new();
    for &root in entities {
        if scene.get::<ModelInstance>(root).is_some() {
            let earlier = scene.cloned::<UnitScale>(root).map_or(1.0, |unit| unit.0);
            _ = scene.insert(root, UnitScale(earlier * factor));
            scene.create_instance_materials(root);
            if let Some(instance) = scene.instance_materials(root) {
                scaled_by_unit.extend(instance.own_ids());
            }
        }
    }

    let mut scaled_copies = BTreeMap::new();
    for &entity in entities {
        let mesh = scene.shown_mesh(entity);
        for (index, primitive) in mesh.iter().flat_map(Mesh::primitives).enumerate() {
            let id = primitive.material.id();
            let material = primitive.material.get();
            if !material.attenuation_distance.is_finite() || scaled_by_unit.contains(&id) {
                continue;
            }
            let scaled = scaled_copies.entry(id).or_insert_with(|| {
                let mut scaled = Material::clone(&material);
                scaled.attenuation_distance *= factor;
                Handle::new(scaled)
            });
            let overrides = scene.cloned::<MaterialOverride>(entity).unwrap_or_default();
            _ = scene.insert(entity, overrides.with_primitive(index, &*scaled));
        }
    }
}
