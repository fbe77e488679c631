//! Assets that no entity of a scene uses, and that its many worlds choose among.

use pyrolith_assets::{Geometry, Handle, Material};

use super::next_revision;
use crate::Environment;
use crate::resident::{ResidentAssets, WorldAssets};

/// The assets that a frame needs besides those of its scene and its settings.
pub(crate) struct Choices {
    /// No two sets have the same.
    id: u64,
    geometries: Vec<Handle<Geometry>>,
    materials: Vec<Handle<Material>>,
    pub(super) environments: Vec<Environment>,
}

impl Choices {
    pub fn none() -> &'static Self {
        static NONE: Choices =
            Choices { id: 0, geometries: vec![], materials: vec![], environments: vec![] };
        &NONE
    }

    pub fn new(
        geometries: Vec<Handle<Geometry>>,
        materials: Vec<Handle<Material>>,
        environments: Vec<Environment>,
    ) -> Self {
        let id = if geometries.is_empty() && materials.is_empty() { 0 } else { next_revision() };
        Self { id, geometries, materials, environments }
    }
}

/// The choices that count among a world's assets, by their slots.
#[derive(Default)]
pub(super) struct HeldChoices {
    id: u64,
    geometries: Vec<u32>,
    materials: Vec<u32>,
}

impl HeldChoices {
    /// Holds `choices` in place of the earlier ones. Returns whether they differ.
    pub fn replace(
        &mut self,
        choices: &Choices,
        used: &mut WorldAssets,
        assets: &mut ResidentAssets,
    ) -> bool {
        if std::mem::replace(&mut self.id, choices.id) == choices.id {
            return false;
        }
        for slot in self.geometries.drain(..) {
            used.geometries.remove_copy(slot);
        }
        for slot in self.materials.drain(..) {
            used.materials.remove_copy(slot);
        }
        for geometry in &choices.geometries {
            self.geometries.push(assets.geometries.acquire(&mut used.geometries, geometry));
        }
        for material in &choices.materials {
            self.materials.push(assets.materials.acquire(&mut used.materials, material));
        }
        true
    }
}
