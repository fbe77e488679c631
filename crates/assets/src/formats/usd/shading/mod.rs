//! Materials: what their shader networks say, and what that becomes.

mod materials;
mod mdl;
mod network;
mod surfaces;
mod textures;

use std::collections::BTreeMap;

use glam::Vec4;
use rustc_hash::FxHashMap;

pub(super) use self::materials::{Finish, MaterialMaker};
use self::network::Input;
use super::inherited::Inherited;
use super::stage::{Prim, PrimId};

/// What an input of a surface shader does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Role {
    BaseColor,
    Opacity,
    /// The opacity below which there is a hole. With 0, the surface blends.
    OpacityThreshold,
    Metallic,
    Roughness,
    /// The reflectance, in a material that has one in the place of a metalness.
    SpecularColor,
    Normal,
    Occlusion,
    Emissive,
    Clearcoat,
    ClearcoatRoughness,
    SheenColor,
    SheenRoughness,
    Transmission,
    Ior,
}

/// The inputs of a material's surface, whichever shader has them.
#[derive(Default)]
pub(super) struct Look {
    inputs: BTreeMap<Role, Input>,
    /// The distinct primvars that the textures lie on. An empty name stands for the usual one.
    pub uv_primvars: Vec<String>,
}

impl Look {
    fn new(inputs: BTreeMap<Role, Input>) -> Self {
        let mut uv_primvars = Vec::new();
        for map in inputs.values().flat_map(|input| &input.map) {
            if !uv_primvars.contains(&map.placement.primvar) {
                uv_primvars.push(map.placement.primvar.clone());
            }
        }
        Self { inputs, uv_primvars }
    }

    /// The look of a prim with no material, which shows its display colour.
    fn unbound() -> Self {
        let reader = |name: &str, value| Input {
            primvar: Some(name.into()),
            ..Input::constant(Vec4::splat(value))
        };
        Self::new(
            [
                (Role::BaseColor, reader("displayColor", 0.5)),
                (Role::Opacity, reader("displayOpacity", 1.0)),
            ]
            .into(),
        )
    }

    /// The primvars that give the colour and the opacity.
    pub fn paint_primvars(&self) -> [Option<&str>; 2] {
        [Role::BaseColor, Role::Opacity].map(|role| self.inputs.get(&role)?.primvar.as_deref())
    }

    /// The normal map's place among the [`uv_primvars`](Self::uv_primvars).
    pub fn normal_uv_primvar(&self) -> Option<usize> {
        let map = self.inputs.get(&Role::Normal)?.map.as_ref()?;
        self.uv_primvars.iter().position(|name| *name == map.placement.primvar)
    }
}

/// The look of each material that is bound.
pub(super) struct Looks {
    pub all: Vec<Look>,
    pub lacks_materials: bool,
    by_prim: FxHashMap<PrimId, usize>,
    /// Each reference to an asset has its own copy of the materials, and those are merged.
    by_inputs: FxHashMap<String, usize>,
}

impl Looks {
    const UNBOUND: usize = 0;

    pub fn new() -> Self {
        Self {
            all: vec![Look::unbound()],
            lacks_materials: false,
            by_prim: <_>::default(),
            by_inputs: <_>::default(),
        }
    }

    pub fn authored_count(&self) -> usize {
        self.all.len() - 1
    }

    /// The index of the look of a prim's material.
    pub fn bound(&mut self, prim: Prim, inherited: &Inherited) -> usize {
        let material = match inherited.material() {
            Some(&Ok(id)) => prim.stage.prim(id),
            Some(Err(path)) => {
                prim.stage.loading.warn(format!("the material {path:?} is missing"));
                self.lacks_materials = true;
                return Self::UNBOUND;
            }
            None => return Self::UNBOUND,
        };
        *self.by_prim.entry(material.id).or_insert_with(|| {
            let Some(inputs) = surfaces::read(material) else { return Self::UNBOUND };
            *self.by_inputs.entry(format!("{inputs:?}")).or_insert_with(|| {
                self.all.push(Look::new(inputs));
                self.all.len() - 1
            })
        })
    }
}
