//! Tells without a picture whether one could be badly exposed.

use pyrolith_assets::{Light, LightKind, Mesh};
use rustc_hash::FxHashSet;

use crate::appearance::shown_material;
use crate::instance_materials::InstanceMaterials;
use crate::{Entity, Environment, Metering, Scene, Settings, SwitchedOff};

/// Suns of this many lux in all put a white surface in the studio about one stop above white.
const MILD_LUX: f32 = 4.0;
const MILD_NITS: f32 = 1.5;

impl Scene {
    /// Whether its lights or its glowing materials may outshine the studio by much.
    #[doc(hidden)]
    pub fn has_strong_light(&self) -> bool {
        if self.has_strong_punctual_light() {
            return true;
        }
        let (mut seen, mut previous) = (FxHashSet::default(), None);
        for (entity, mesh) in &mut self.world.query::<(hecs::Entity, &Mesh)>() {
            let instance = self.instance_materials(Entity(entity));
            let key = (mesh.address(), instance.as_ref().map(InstanceMaterials::address));
            // Neighbours mostly share their mesh, and comparing is faster than hashing.
            if previous.replace(key) == Some(key) || !seen.insert(key) {
                continue;
            }
            for primitive in mesh.primitives().iter().enumerate() {
                let material = shown_material(primitive, None, instance.as_ref()).get();
                if material.emissive.max_element() * material.emissive_strength > MILD_NITS {
                    return true;
                }
            }
        }
        false
    }

    /// The same for its lights alone.
    #[doc(hidden)]
    pub fn has_strong_punctual_light(&self) -> bool {
        let mut lux = 0.0;
        for light in &mut self.world.query::<&Light>().without::<&SwitchedOff>() {
            // Any other kind is strong from close enough.
            let is_sun = light.kind == LightKind::Directional;
            lux +=
                light.intensity * light.color.max_element() * if is_sun { 1.0 } else { f32::MAX };
        }
        lux > MILD_LUX
    }
}

impl Settings {
    /// Whether a picture has to be metered. The studio alone exposes any subject well.
    #[doc(hidden)]
    pub fn needs_metering(&self, has_strong_light: impl FnOnce() -> bool) -> bool {
        match self.metering {
            _ if self.debug_view.is_some() => false,
            Metering::Off => false,
            Metering::Auto => true,
            Metering::WhenNeeded => self.environment != Environment::Studio || has_strong_light(),
        }
    }
}
