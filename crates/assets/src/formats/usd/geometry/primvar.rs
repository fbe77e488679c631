//! Primvars: attributes with an interpolation, and perhaps with indices.

use std::hash::{Hash, Hasher};

use crate::formats::surface::{Attribute, Rate};
use crate::formats::usd::stage::{Data, Element, Prim};

#[derive(Clone)]
pub(in super::super) struct Primvar<'a> {
    /// The prim that has the attribute, which may be an ancestor of the one that is drawn.
    pub prim: Prim<'a>,
    /// The attribute's whole name.
    pub name: String,
}

impl Hash for Primvar<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.prim.fingerprint(), &self.name).hash(state);
    }
}

impl<'a> Primvar<'a> {
    pub fn new(prim: Prim<'a>, name: String) -> Self {
        Self { prim, name }
    }

    pub fn metadata<T: Data>(&self, field: &str) -> Option<T> {
        self.prim.property_metadata(&self.name, field)
    }

    pub fn rate(&self) -> Rate {
        match self.metadata::<String>("interpolation").as_deref() {
            Some("uniform") => Rate::Uniform,
            Some("vertex" | "varying") => Rate::Vertex,
            Some("faceVarying") => Rate::FaceVarying,
            None if self.name == "normals" => Rate::Vertex,
            _ => Rate::Constant,
        }
    }

    pub fn is_constant(&self) -> bool {
        self.rate() == Rate::Constant
    }

    pub fn value<T: Data>(&self) -> Option<T> {
        self.prim.get(&self.name)
    }

    /// The values at rest with their indices, unless there are none.
    pub fn read<T: Element>(&self) -> Option<Attribute<T>> {
        let values = self.value::<Vec<T>>().filter(|values| !values.is_empty())?;
        let indices = self.prim.get(&format!("{}:indices", self.name)).unwrap_or_default();
        Some(Attribute { rate: self.rate(), values, indices })
    }

    /// The values at rest, in the order of the indices.
    pub fn flattened<T: Element>(&self) -> Option<Vec<T>> {
        let Attribute { values, indices, .. } = self.read::<T>()?;
        if indices.is_empty() {
            return Some(values);
        }
        let all: Option<_> =
            indices.iter().map(|&index| values.get(index as usize).copied()).collect();
        if all.is_none() {
            self.prim.warn(format_args!(
                "has an index beyond the end of {}, which was dropped",
                self.name
            ));
        }
        all
    }

    pub fn warn_if_animated(&self) {
        self.prim.warn_if_animated(&self.name);
    }
}
