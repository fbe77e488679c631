//! Tells, without rendering, whether a picture could be badly exposed.

use pyrolith_assets::{Light, LightKind, Material, Mesh};
use rustc_hash::FxHashSet;

use crate::appearance::shown_material;
use crate::instance_materials::InstanceMaterials;
use crate::{Entity, Environment, MaterialOverride, Metering, Scene, Settings, SwitchedOff};

/// Suns of this many lux in all put a white surface in the studio about one stop above white.
const MILD_LUX: f32 = 4.0;
const MILD_NITS: f32 = 1.5;

pub(crate) fn is_needed(settings: &Settings, has_strong_light: impl FnOnce() -> bool) -> bool {
    if settings.debug_view.is_some() {
        return false;
    }
    match settings.metering {
        Metering::Off => false,
        Metering::Auto => true,
        Metering::WhenNeeded => settings.environment != Environment::Studio || has_strong_light(),
    }
}

pub(crate) fn has_strong_emission(scene: &Scene) -> bool {
    any_material(scene, |material| {
        material.emissive.max_element() * material.emissive_strength > MILD_NITS
    })
}

pub(crate) fn any_material(scene: &Scene, is_wanted: impl Fn(&Material) -> bool) -> bool {
    let mut seen = FxHashSet::default();
    let mut previous = None;
    let mut meshes = scene.world.query::<(hecs::Entity, &Mesh, Option<&MaterialOverride>)>();
    for (entity, mesh, overrides) in &mut meshes {
        let instance = scene.instance_materials(Entity(entity));
        let key = (mesh.address(), instance.as_ref().map(InstanceMaterials::address));
        // Neighbours mostly share their mesh, and comparing is faster than hashing.
        if overrides.is_none() && (previous.replace(key) == Some(key) || !seen.insert(key)) {
            continue;
        }
        for primitive in mesh.primitives().iter().enumerate() {
            let material = shown_material(primitive, overrides, instance.as_ref()).get();
            // Splats ignore their material.
            if is_wanted(&material) && primitive.1.geometry.get().splat_cloud().is_none() {
                return true;
            }
        }
    }
    false
}

pub(crate) fn has_strong_punctual_light(scene: &Scene) -> bool {
    let mut lux = 0.0;
    for light in &mut scene.world.query::<&Light>().without::<&SwitchedOff>() {
        // A point or spot light is strong from close enough.
        let gain = if light.kind == LightKind::Directional { 1.0 } else { f32::MAX };
        lux += light.intensity * light.color.max_element() * gain;
    }
    lux > MILD_LUX
}
