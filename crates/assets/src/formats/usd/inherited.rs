//! What a prim takes from its ancestors: purpose, primvars, material bindings and a skeleton.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::geometry::Primvar;
use super::stage::{Prim, PrimId};
use crate::loading::Result;

/// The purposes of bindings, in the order that they are tried. The second is for all purposes.
const BINDING_PURPOSES: [&str; 3] = ["preview", "", "full"];

/// Instances that inherit equal values share their items.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct Inherited {
    is_proxy_or_guide: bool,
    pub is_never_visible: bool,
    /// The prim that has each primvar.
    primvars: Rc<BTreeMap<String, PrimId>>,
    /// The bits of the display colour that a point instancer gives to one instance.
    pub instance_color: Option<[u32; 3]>,
    /// The bindings, from the outermost prim's inwards.
    bindings: Vec<Binding>,
    pub is_in_skel_root: bool,
    pub skeleton: Option<PrimId>,
    pub animation: Option<PrimId>,
    /// The prim whose `skel:joints` gives the order that joint indices count in.
    pub joint_order: Option<PrimId>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Binding {
    purpose: &'static str,
    /// The material, or its path if it is missing.
    material: std::result::Result<PrimId, Rc<str>>,
    overrides_descendants: bool,
    collection: Option<Membership>,
}

/// A prim's place in a collection.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Membership {
    /// Whether each path that the collection lists is included or excluded.
    rules: Rc<BTreeMap<String, bool>>,
    path: String,
}

impl Inherited {
    pub fn is_drawn(&self) -> bool {
        !self.is_proxy_or_guide && !self.is_never_visible
    }

    /// What a prim has, and passes on, if it inherits this.
    pub fn below(&self, prim: Prim) -> Result<Self> {
        let names = prim.property_names();
        let mut own = self.clone();
        if names.contains("purpose")
            && let Some(purpose) = prim.get::<String>("purpose")
        {
            own.is_proxy_or_guide = matches!(&purpose[..], "proxy" | "guide");
        }
        let primvars =
            names.iter().filter_map(|name| Some((name, name.strip_prefix("primvars:")?)));
        for (attribute, name) in primvars.filter(|(name, _)| !name.ends_with(":indices")) {
            if prim.attribute(attribute).is_some() {
                Rc::make_mut(&mut own.primvars).insert(name.into(), prim.id);
            }
        }
        own.bindings.retain_mut(|binding| {
            binding.collection.as_mut().is_none_or(|c| c.descend(prim.name()))
        });
        own.bind(prim, &names);
        own.is_in_skel_root |= prim.type_name() == "SkelRoot";
        for (name, target) in
            [("skel:skeleton", &mut own.skeleton), ("skel:animationSource", &mut own.animation)]
        {
            if names.contains(name)
                && let Some(path) = prim.targets(name).first()
            {
                *target = prim.stage.prim_at(path).map(|found| found.id);
                if target.is_none() {
                    prim.warn(format_args!("has the {name} {path:?}, which is missing"));
                }
            }
        }
        if names.contains("skel:joints") && prim.attribute("skel:joints").is_some() {
            own.joint_order = Some(prim.id);
        }
        let copied = if Rc::ptr_eq(&own.primvars, &self.primvars) { 0 } else { own.primvars.len() };
        prim.stage.loading.reserve(copied + self.bindings.len(), 8, "inherited properties")?;
        Ok(own)
    }

    /// A primvar of the prim that this belongs to. Only a constant one is inherited.
    pub fn primvar<'a>(&self, prim: Prim<'a>, name: &str) -> Option<Primvar<'a>> {
        let primvar =
            Primvar::new(prim.stage.prim(*self.primvars.get(name)?), format!("primvars:{name}"));
        (primvar.prim.id == prim.id || primvar.is_constant()).then_some(primvar)
    }

    pub fn primvar_names(&self) -> impl Iterator<Item = &str> {
        self.primvars.keys().map(String::as_str)
    }

    /// The bound material, or its path if it is missing.
    pub fn material(&self) -> Option<&std::result::Result<PrimId, Rc<str>>> {
        BINDING_PURPOSES.iter().find_map(|&purpose| {
            let mut candidates = self.bindings.iter().filter(|binding| {
                binding.purpose == purpose
                    && binding.collection.as_ref().is_none_or(Membership::is_member)
            });
            let overriding = candidates.clone().find(|binding| binding.overrides_descendants);
            overriding.or(candidates.next_back()).map(|binding| &binding.material)
        })
    }

    /// Adds a prim's own bindings. Those of collections come last, since they are stronger.
    fn bind(&mut self, prim: Prim, names: &BTreeSet<String>) {
        let mut collected = Vec::new();
        for name in names {
            let Some(suffix) = name.strip_prefix("material:binding") else { continue };
            let words = Vec::from_iter(suffix.split(':').skip(1));
            let (purpose, collection, material) = match (&words[..], &prim.targets(name)[..]) {
                ([], [material, ..]) => ("", None, material.clone()),
                ([purpose], [material, ..]) => (*purpose, None, material.clone()),
                (["collection", _], [collection, material]) => {
                    ("", Some(collection.clone()), material.clone())
                }
                (["collection", purpose, _], [collection, material]) => {
                    (*purpose, Some(collection.clone()), material.clone())
                }
                _ => continue,
            };
            let Some(purpose) = BINDING_PURPOSES.into_iter().find(|&known| known == purpose) else {
                continue;
            };
            let strength = prim.property_metadata::<String>(name, "bindMaterialAs");
            let binding = Binding {
                purpose,
                material: prim
                    .stage
                    .prim_at(&material)
                    .map(|found| found.id)
                    .ok_or_else(|| material.into()),
                overrides_descendants: strength
                    .is_some_and(|strength| strength == "strongerThanDescendants"),
                collection: collection.map(|path| Membership::new(prim, &path)),
            };
            if binding.collection.is_some() { &mut collected } else { &mut self.bindings }
                .push(binding);
        }
        self.bindings.extend(collected.into_iter().rev());
    }
}

impl Membership {
    /// The place of the prim that has the binding, in the collection at a property path.
    fn new(prim: Prim, collection: &str) -> Self {
        let mut rules = BTreeMap::new();
        let mut pending = vec![collection.to_owned()];
        let mut seen = BTreeSet::new();
        while let Some(path) = pending.pop() {
            let Some((owner, name)) = path.split_once('.').filter(|_| seen.insert(path.clone()))
            else {
                continue;
            };
            let Some(owner) = prim.stage.prim_at(owner) else { continue };
            if owner.attribute(&format!("{name}:membershipExpression")).is_some() {
                owner.warn(format_args!("defines {name} by an expression, which is not read"));
            }
            if owner.get(&format!("{name}:includeRoot")) == Some(true) {
                rules.insert(String::new(), true);
            }
            for included in owner.targets(&format!("{name}:includes")) {
                if included.contains(".collection:") {
                    pending.push(included);
                } else {
                    rules.entry(included).or_insert(true);
                }
            }
            rules.extend(
                owner.targets(&format!("{name}:excludes")).into_iter().map(|path| (path, false)),
            );
        }
        Self { rules: rules.into(), path: prim.target_path() }
    }

    /// Moves on to a child, and tells whether that or any descendant can be a member.
    fn descend(&mut self, child: &str) -> bool {
        self.path = format!("{}/{child}", self.path);
        let next = self.rules.range(self.path.clone()..).next();
        self.is_member() || next.is_some_and(|(path, _)| path.starts_with(&self.path))
    }

    fn is_member(&self) -> bool {
        let mut ancestors =
            std::iter::successors(Some(&self.path[..]), |path| Some(path.rsplit_once('/')?.0));
        ancestors.find_map(|path| self.rules.get(path)) == Some(&true)
    }
}
