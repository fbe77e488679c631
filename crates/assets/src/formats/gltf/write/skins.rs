//! Skins, which come after the nodes since a joint may follow its mesh.

use glam::{Affine3A, Mat4};
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::{Value, json};

use super::buffer::Usage;
use super::{Export, ExportSkin, Writer};

impl Writer {
    /// Gives each skinned node its skin, and returns the skins that are used.
    pub(super) fn add_skins(&mut self, export: &Export) -> Vec<Value> {
        let mut skins = Vec::new();
        let mut indices = FxHashMap::default();
        for (index, node) in export.nodes.iter().enumerate() {
            let placement = &self.placements[index];
            let (Some(skin), true) = (node.skin, placement.is_skinned) else { continue };
            let holder = placement.inner;
            let written = *indices.entry(skin).or_insert_with(|| {
                skins.push(self.add_skin(&export.skins[skin]));
                skins.len() - 1
            });
            self.nodes[holder]["skin"] = written.into();
        }
        skins
    }

    fn add_skin(&mut self, skin: &ExportSkin) -> Value {
        let mut seen = FxHashSet::default();
        let mut joints = Vec::new();
        let mut matrices = Vec::new();
        for &(node, mut inverse_bind_matrix) in &skin.0 {
            let joint = self.placements[node].inner;
            // A skin may list a node only once, so a child at the same place stands in for it.
            joints.push(if seen.insert(joint) {
                joint
            } else {
                self.add_node(json!({}), Some(joint))
            });
            if !inverse_bind_matrix.is_finite() {
                self.warnings.add("an inverse bind matrix that is not finite became the identity");
                inverse_bind_matrix = Affine3A::IDENTITY;
            }
            matrices.extend(Mat4::from(inverse_bind_matrix).to_cols_array());
        }
        json!({"joints": joints, "inverseBindMatrices": self.buffer.add(&matrices, 16, Usage::Other)})
    }
}
