//! Walks the prims that are imaged, and makes an item of each.

use rustc_hash::{FxHashMap, FxHashSet};

use super::gprim::Gprims;
use super::inherited::Inherited;
use super::items::{Children, Item};
use super::keys::Keys;
use super::shading::Looks;
use super::skel::Rigs;
use super::stage::{Prim, PrimId, REST, Stage, Time};
use super::xform::XformStack;
use super::{geometry, instancer, optics};
use crate::animation::Property;
use crate::loading::{Result, broken};

/// The types that only describe other prims.
const UNPLACED_TYPES: [&str; 9] = [
    "BlendShape",
    "GeomSubset",
    "Material",
    "NodeGraph",
    "RenderProduct",
    "RenderSettings",
    "RenderVar",
    "Shader",
    "SkelAnimation",
];
/// The types that would show in a picture, and are not read.
const UNREAD_TYPES: [&str; 10] = [
    "DomeLight",
    "DomeLight_1",
    "GenerativeProcedural",
    "GeometryLight",
    "NurbsPatch",
    "ParticleField3DGaussianSplat",
    "PluginLight",
    "PortalLight",
    "TetMesh",
    "Volume",
];
const MAX_INSTANCER_DEPTH: usize = 32;

pub(super) struct Walk<'a> {
    stage: &'a Stage<'a>,
    /// The stage's unit in metres.
    pub unit: f32,
    pub gprims: Gprims,
    pub looks: Looks,
    pub rigs: Rigs,
    /// The children of instances, which are the same wherever they inherit the same.
    instances: FxHashMap<(PrimId, Inherited), Children>,
    /// The same for the prototypes of point instancers.
    prototypes: FxHashMap<(PrimId, Inherited), Children>,
    open_prototypes: FxHashSet<PrimId>,
}

impl<'a> Walk<'a> {
    pub fn new(stage: &'a Stage<'a>, unit: f32) -> Self {
        let (gprims, rigs, instances, prototypes, open_prototypes) = Default::default();
        Self {
            stage,
            unit,
            gprims,
            looks: Looks::new(),
            rigs,
            instances,
            prototypes,
            open_prototypes,
        }
    }

    pub fn roots(&mut self) -> Result<Children> {
        let roots = Children::new(self.children(self.stage.root(), &Inherited::default())?);
        self.stage.check().and(roots)
    }

    /// The one item of a point instancer's prototype, which need not be defined.
    pub fn prototype(&mut self, prim: Prim<'a>, above: Inherited) -> Result<Children> {
        let key = (prim.id, above);
        if let Some(known) = self.prototypes.get(&key) {
            return Ok(known.clone());
        }
        if self.open_prototypes.len() >= MAX_INSTANCER_DEPTH {
            return Err(broken!("its point instancers nest more than {MAX_INSTANCER_DEPTH} deep"));
        }
        if !self.open_prototypes.insert(prim.id) {
            prim.warn("is its own prototype, and that cycle was left out");
            return Ok(Children::default());
        }
        let children = Children::new(vec![self.item(prim, &key.1)?])?;
        self.open_prototypes.remove(&prim.id);
        self.prototypes.insert(key, children.clone());
        Ok(children)
    }

    fn children(&mut self, prim: Prim<'a>, inherited: &Inherited) -> Result<Vec<Item>> {
        let placed = prim
            .children()
            .filter(|child| child.is_defined() && !UNPLACED_TYPES.contains(&child.type_name()));
        placed.map(|child| self.item(child, inherited)).collect()
    }

    fn item(&mut self, prim: Prim<'a>, above: &Inherited) -> Result<Item> {
        let mut inherited = above.below(prim)?;
        let mut item = Item::new(prim.name(), self.stage.loading)?;
        let stack = XformStack::of(prim);
        item.place(prim, &stack.times(prim)?, |time| stack.at(time))?;
        item.is_reset = stack.is_reset;
        inherited.is_never_visible |= !read_visibility(prim, &mut item);
        if prim.has_metadata("clips") {
            prim.warn("has value clips, which are not read");
        }
        let mut own = self.contents(prim, &inherited, &mut item)?;
        self.stage.check().map_err(|error| error.at(prim.path()))?;
        item.children = if prim.type_name() == "PointInstancer" {
            Children::new(own)?
        } else if prim.is_instance() && own.is_empty() {
            self.shared_children(prim, inherited)?
        } else {
            own.extend(self.children(prim, &inherited)?);
            Children::new(own)?
        };
        Ok(item)
    }

    fn shared_children(&mut self, instance: Prim<'a>, inherited: Inherited) -> Result<Children> {
        let key = (instance.children_owner(), inherited);
        if let Some(known) = self.instances.get(&key) {
            return Ok(known.clone());
        }
        let children = Children::new(self.children(instance, &key.1)?)?;
        self.instances.insert(key, children.clone());
        Ok(children)
    }

    /// Gives an item what its prim's type calls for, and returns the children that this adds.
    fn contents(
        &mut self,
        prim: Prim<'a>,
        inherited: &Inherited,
        item: &mut Item,
    ) -> Result<Vec<Item>> {
        match prim.type_name() {
            "Camera" => optics::read_camera(prim, self.unit, item),
            "SkelRoot" => item.is_skel_root = true,
            "Skeleton" => return self.rigs.joints(prim, inherited),
            _ if !inherited.is_drawn() => {}
            "PointInstancer" => return instancer::instances(self, prim, inherited),
            kind if geometry::is_gprim(kind) => {
                if prim.attribute("inputs:intensity").is_some() {
                    prim.warn("is a mesh light, and gives only the light that its material emits");
                }
                return self.gprim(prim, inherited, item);
            }
            kind if UNREAD_TYPES.contains(&kind) => {
                prim.warn(format_args!("is a {kind}, which was left out"))
            }
            _ => optics::read_light(prim, item),
        }
        Ok(Vec::new())
    }
}

/// Tells whether the prim is visible at any time.
fn read_visibility(prim: Prim, item: &mut Item) -> bool {
    let Some(visibility) = prim.attribute("visibility") else { return true };
    let is_visible =
        |time: Time| visibility.at::<String>(time).is_none_or(|token| token != "invisible");
    let times = Vec::from_iter(visibility.times());
    item.is_hidden = !is_visible(REST);
    item.keys.extend(Keys::sampled(prim.stage, Property::Visible, &times, |time| {
        [is_visible(Some(time)).into()]
    }));
    !item.is_hidden || times.into_iter().map(Some).any(is_visible)
}
