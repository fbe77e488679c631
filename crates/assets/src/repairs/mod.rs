//! Gives the one plausible meaning to what exporters get wrong, in the same way for every format.

pub(crate) mod attributes;
pub(crate) mod twins;
pub(crate) mod udim;

use std::collections::HashMap;

use crate::{Mesh, Node, Primitive};

/// Replaces each primitive with the parts that `split` gives, if any. All but the first go to the
/// end of the mesh, since scene files name primitives by their indices.
fn split_primitives(nodes: &mut [Node], mut split: impl FnMut(&Primitive) -> Vec<Primitive>) {
    // Each entry holds the old mesh too, so that no new mesh is given its address.
    let mut meshes = HashMap::<usize, [Mesh; 2]>::new();
    for mesh in nodes.iter_mut().flat_map(|node| &mut node.mesh) {
        let [_, new] = meshes.entry(mesh.address()).or_insert_with(|| {
            let mut firsts = Vec::new();
            let mut others = Vec::new();
            for primitive in mesh.primitives() {
                let mut parts = split(primitive).into_iter();
                firsts.push(parts.next().unwrap_or(primitive.clone()));
                others.extend(parts);
            }
            [mesh.clone(), firsts.into_iter().chain(others).collect()]
        });
        *mesh = new.clone();
    }
}
