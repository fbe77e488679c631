//! Keeps the material variants of models. Variants of one name in several models become one.

use pyrolith_assets::internal::variant_meshes;
use pyrolith_assets::{Mesh, Primitive};

use super::entities::Exporter;
use crate::MaterialOverride;
use crate::appearance::shown_material;
use crate::model_instance::ModelBinding;

impl Exporter<'_> {
    pub fn add_variants(&mut self) {
        for copy in self.copies.clone().iter().filter(|copy| !copy.model.variants().is_empty()) {
            if variant_meshes(&copy.model).next().is_none() {
                self.warnings.insert(
                    "a model's variants are no sets of materials, so only the shown one was kept",
                );
                continue;
            }
            let indices = self.variant_indices(copy.model.variants());
            for (node, meshes) in variant_meshes(&copy.model) {
                self.add_mappings(copy, node, &meshes, &indices);
            }
        }
    }

    /// The index in the file of each of a model's variants.
    fn variant_indices(&mut self, names: &[String]) -> Vec<usize> {
        let all = &mut self.export.variants;
        let mut unclaimed = std::collections::BTreeMap::<_, Vec<_>>::new();
        for (index, name) in all.iter().enumerate().rev() {
            unclaimed.entry(name.clone()).or_default().push(index);
        }
        let index = |name: &String| {
            unclaimed.get_mut(name).and_then(Vec::pop).unwrap_or_else(|| {
                all.push(name.clone());
                all.len() - 1
            })
        };
        names.iter().map(index).collect()
    }

    /// Gives a node's primitives the materials that they have in each of `meshes`.
    fn add_mappings(
        &mut self,
        copy: &ModelBinding,
        node: usize,
        meshes: &[&Mesh],
        indices: &[usize],
    ) {
        let entity = copy.instance.nodes[node];
        // A mesh that was put in the place of the model's has no variants.
        let own = self.scene.cloned::<Mesh>(entity);
        if own.is_none() || own != copy.model.nodes()[node].mesh {
            return;
        }
        let overrides = self.scene.get::<MaterialOverride>(entity);
        let instance = self.scene.instance_materials(entity);
        let shown = &mut self.export.nodes[self.nodes[&entity]].primitives;
        let triangles = |primitive: &Primitive| primitive.geometry.get().triangle_count();
        for (mesh, &variant) in meshes.iter().zip(indices) {
            let sizes = shown.iter().map(|each| triangles(&each.primitive));
            if !sizes.eq(mesh.primitives().iter().map(triangles)) {
                self.warnings
                    .insert("a mesh that was split when it was read has lost its variants");
                continue;
            }
            for (each, other) in shown.iter_mut().zip(mesh.primitives().iter().enumerate()) {
                let material = shown_material(other, overrides.as_deref(), instance.as_ref());
                if *material != each.primitive.material {
                    each.variants.push((variant, material.clone()));
                }
            }
        }
    }
}
