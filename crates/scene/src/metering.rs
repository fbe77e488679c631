//! Tells without a picture whether one could be badly exposed.

use pyrolith_assets::{Light, LightKind, Mesh};
use rustc_hash::FxHashSet;

use crate::{Environment, Metering, Scene, Settings, SwitchedOff};

/// Suns of this many lux in all put a white surface in the studio about one stop above white.
const MILD_LUX: f32 = 4.0;
const MILD_NITS: f32 = 1.5;

impl Scene {
    /// Whether its lights or its glowing materials may outshine the studio by much.
    #[doc(hidden)]
    pub fn has_strong_light(&self) -> bool {
        let (mut seen, mut last) = (FxHashSet::default(), 0);
        let glows = |mesh: &Mesh| {
            let is_new = std::mem::replace(&mut last, mesh.address()) != last && seen.insert(last);
            let mut materials = mesh.primitives().iter().map(|part| part.material.get());
            is_new
                && materials
                    .any(|own| own.emissive.max_element() * own.emissive_strength > MILD_NITS)
        };
        self.has_strong_punctual_light() || self.world.query::<&Mesh>().iter().any(glows)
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
