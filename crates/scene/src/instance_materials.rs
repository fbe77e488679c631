//! The materials that one copy of a model has to itself, because it is animated or normalized.
//!
//! They stand in for the model's materials in the copy's nodes, wherever those are moved, and in any
//! other entity below its root. No [`Mesh`] or
//! [`MaterialOverride`](crate::MaterialOverride) holds them, so they never count as overrides.

use std::collections::BTreeMap;
use std::sync::Arc;

use pyrolith_assets::{AssetId, Handle, Material, Mesh};
use rustc_hash::FxHashSet;

use crate::model_instance::ModelBinding;
use crate::normalize::UnitScale;
use crate::player::AppliedPose;
use crate::{Entity, Scene};

/// The component of a copy's root that holds its own materials, by the ids of the model's.
#[derive(Clone)]
pub(crate) struct InstanceMaterials {
    by_shared_id: Arc<BTreeMap<AssetId, InstanceMaterial>>,
    /// The [`shared_versions`](Self::shared_versions) that the values were last computed from.
    computed_from: u64,
}

/// The component of each node of such a copy. It shares the root's handles.
#[derive(Clone)]
struct NodeMaterials(InstanceMaterials);

struct InstanceMaterial {
    shared: Handle<Material>,
    own: Handle<Material>,
}

impl InstanceMaterials {
    /// The copy's own material in place of `shared`, if it has one.
    pub fn get(&self, shared: &Handle<Material>) -> Option<&Handle<Material>> {
        self.by_shared_id.get(&shared.id()).map(|material| &material.own)
    }

    pub fn own_ids(&self) -> impl Iterator<Item = AssetId> {
        self.by_shared_id.values().map(|material| material.own.id())
    }

    /// An identity that clones share, and that differs between copies of a model.
    pub fn address(&self) -> usize {
        Arc::as_ptr(&self.by_shared_id).addr()
    }

    /// A sum that grows whenever one of the model's materials is edited.
    fn shared_versions(&self) -> u64 {
        self.by_shared_id.values().map(|material| material.shared.version()).sum()
    }
}

impl Scene {
    /// The own materials of the copy that `entity` is a node of, or else lies below.
    #[inline]
    pub(crate) fn instance_materials(&self, entity: Entity) -> Option<InstanceMaterials> {
        if !self.has_instance_materials {
            return None;
        }
        if self.id(entity)?.node.is_some() {
            return self.cloned::<NodeMaterials>(entity).map(|node| node.0);
        }
        self.cloned(self.model_root(entity)?)
    }

    /// Chooses which materials the copy at `root` needs to itself, and makes their handles.
    pub(crate) fn create_instance_materials(&mut self, root: Entity) {
        let Some(ModelBinding { model, instance, .. }) = self.cloned(root) else { return };
        let mut needed = Vec::new();
        // All clips count, so that a change of clip makes no new handles.
        if self.get::<AppliedPose>(root).is_some() {
            needed.extend(model.animations().iter().flat_map(|clip| clip.materials()));
        }
        if self.get::<UnitScale>(root).is_some() {
            let mut seen = FxHashSet::default();
            let meshes = model.nodes().iter().flat_map(|node| &node.mesh);
            let primitives =
                meshes.filter(|mesh| seen.insert(mesh.address())).flat_map(Mesh::primitives);
            let materials = primitives.map(|primitive| &primitive.material);
            needed.extend(materials.filter(|m| m.get().attenuation_distance.is_finite()));
        }

        let mut by_shared_id = BTreeMap::new();
        for shared in needed {
            by_shared_id.entry(shared.id()).or_insert_with(|| InstanceMaterial {
                shared: shared.clone(),
                own: Handle::new(Material::clone(&shared.get())),
            });
        }
        if !by_shared_id.is_empty() {
            let materials =
                InstanceMaterials { by_shared_id: by_shared_id.into(), computed_from: 0 };
            for node in instance.nodes.iter() {
                // A node may have been removed.
                _ = self.world.insert_one(node.0, NodeMaterials(materials.clone()));
            }
            self.world.insert_one(root.0, materials).expect("the root is in the scene");
            self.has_instance_materials = true;
            self.update_instance_materials(root);
        } else if self.world.remove_one::<InstanceMaterials>(root.0).is_ok() {
            for node in instance.nodes.iter() {
                _ = self.world.remove_one::<NodeMaterials>(node.0);
            }
        } else {
            return;
        }
        for entity in self.subtree(root).into_iter().chain(instance.nodes.iter().copied()) {
            if self.contains(entity) {
                self.record(entity);
            }
        }
    }

    /// Computes the copy's own materials from the model's, from its clip and from its [`UnitScale`].
    pub(crate) fn update_instance_materials(&self, root: Entity) {
        type Root<'a> = (
            &'a mut InstanceMaterials,
            &'a ModelBinding,
            Option<&'a AppliedPose>,
            Option<&'a UnitScale>,
        );
        let mut query = self.world.query_one::<Root>(root.0);
        let Ok((materials, binding, applied, unit)) = query.get() else { return };
        let clip = applied.and_then(|applied| applied.dominant_clip(binding.model.animations()));
        materials.computed_from = materials.shared_versions();
        for InstanceMaterial { shared, own } in materials.by_shared_id.values() {
            let mut material = match clip {
                Some((clip, seconds)) => clip.sample_material(shared, seconds),
                None => Material::clone(&shared.get()),
            };
            material.attenuation_distance *= unit.map_or(1.0, |unit| unit.0);
            // An equal value keeps its version, so that nothing is uploaded.
            if *own.get() != material {
                own.replace(material);
            }
        }
    }

    /// Passes edits of the models' materials on to the copies that have their own.
    pub(crate) fn sync_instance_materials(&self) {
        let mut outdated = Vec::new();
        self.for_each::<InstanceMaterials>(|root, materials| {
            if materials.computed_from != materials.shared_versions() {
                outdated.push(root);
            }
        });
        for root in outdated {
            self.update_instance_materials(root);
        }
    }
}
