//! A prim of the composed stage.

use std::collections::BTreeSet;
use std::fmt;

use openusd::sdf;
use rustc_hash::FxHashSet;

use super::{Attribute, Data, Opinion, PrimData, PrimId, REST, Stage, Tree};

#[derive(Clone, Copy)]
pub(in super::super) struct Prim<'a> {
    pub stage: &'a Stage<'a>,
    pub id: PrimId,
}

impl<'a> Prim<'a> {
    fn data(self) -> &'a PrimData {
        &self.stage.tree.prims[self.id]
    }

    pub(super) fn opinions(self) -> &'a [Opinion] {
        &self.data().opinions
    }

    /// The prim's path. Inside an instance, it leads through the first one.
    pub fn path(self) -> &'a str {
        &self.data().path
    }

    /// The prim's path as its own relationships would give it, which is another inside an instance.
    pub fn target_path(self) -> String {
        let mapped =
            self.opinions().first().and_then(|first| first.translate(&first.path.as_str().into()));
        mapped.unwrap_or_else(|| self.path().into())
    }

    pub fn name(self) -> &'a str {
        self.path().rsplit('/').next().unwrap_or_default()
    }

    pub fn type_name(self) -> &'a str {
        &self.data().type_name
    }

    /// Whether the prim is a `def`, and neither a `class` nor a mere `over`.
    pub fn is_defined(self) -> bool {
        self.data().is_defined
    }

    pub fn is_instance(self) -> bool {
        self.data().first_instance.is_some()
    }

    /// A number that prims share if they have the same opinions, and so the same values.
    pub fn fingerprint(self) -> u64 {
        self.data().fingerprint
    }

    /// The prim that holds this one's children, which all instances of a prototype share.
    pub fn children_owner(self) -> PrimId {
        self.data().first_instance.unwrap_or(self.id)
    }

    pub fn children(self) -> impl Iterator<Item = Self> {
        self.stage.tree.prims[self.children_owner()]
            .children
            .iter()
            .map(move |&id| Self { id, ..self })
    }

    pub fn parent(self) -> Option<Self> {
        (self.id != Tree::ROOT).then(|| Self { id: self.data().parent, ..self })
    }

    pub fn metadata<T: Data>(self, field: &str) -> Option<T> {
        self.stage
            .decode(self.opinions().iter().find_map(|opinion| opinion.spec("")?.field(field))?)
    }

    pub fn has_metadata(self, field: &str) -> bool {
        self.opinions()
            .iter()
            .filter_map(|opinion| opinion.spec(""))
            .any(|spec| spec.field(field).is_some())
    }

    pub fn property_names(self) -> BTreeSet<String> {
        let lists = self
            .opinions()
            .iter()
            .filter_map(|opinion| opinion.spec("")?.field("propertyChildren"));
        lists.filter_map(|list| self.stage.decode::<Vec<String>>(list)).flatten().collect()
    }

    pub fn property_metadata<T: Data>(self, name: &str, field: &str) -> Option<T> {
        self.stage.decode(
            self.opinions().iter().find_map(|opinion| opinion.property(name)?.field(field))?,
        )
    }

    /// The attribute with this name, if it has a value that is not blocked.
    pub fn attribute(self, name: &str) -> Option<Attribute<'a>> {
        Attribute::resolve(self, name)
    }

    /// An attribute's value at rest.
    pub fn get<T: Data>(self, name: &str) -> Option<T> {
        self.attribute(name)?.at(REST)
    }

    /// Whether an attribute has this token at rest.
    pub fn is(self, name: &str, token: &str) -> bool {
        self.get::<String>(name).is_some_and(|value| value == token)
    }

    /// The paths that a relationship names.
    pub fn targets(self, name: &str) -> Vec<String> {
        self.paths(name, "targetPaths")
    }

    /// The prim that a relationship names first.
    pub fn target(self, name: &str) -> Option<Self> {
        self.stage.prim_at(self.targets(name).first()?)
    }

    /// The prim and the name of the attribute that an attribute is connected to.
    pub fn connection(self, name: &str) -> Option<(Self, String)> {
        let paths = self.paths(name, "connectionPaths");
        let (prim, attribute) = paths.first()?.split_once('.')?;
        Some((self.stage.prim_at(prim)?, attribute.into()))
    }

    /// Composes a list of paths, from the strongest explicit one up to the strongest edit.
    fn paths(self, name: &str, field: &str) -> Vec<String> {
        let loading = self.stage.loading;
        let mut edits = Vec::new();
        for opinion in self.opinions() {
            let stored = opinion.property(name).and_then(|spec| spec.field(field));
            let value = stored.and_then(|stored| self.stage.attempt(|| stored.decode(loading)));
            edits.extend(
                value
                    .and_then(|value| value.into_owned().try_as_path_list_op())
                    .map(|edit| (opinion, edit)),
            );
            if edits.last().is_some_and(|(_, edit)| edit.explicit) {
                break;
            }
        }
        let mut paths = Vec::new();
        for (opinion, edit) in edits.into_iter().rev() {
            self.stage.attempt(|| loading.reserve(edit.iter().count(), 64, "relationship targets"));
            let translate = |path: &sdf::Path| {
                let translated = opinion.translate(path);
                if translated.is_none() {
                    loading.warn(format!(
                        "{}.{name} names {path}, which the reference to it leaves out",
                        opinion.path
                    ));
                }
                translated
            };
            let [explicit, prepended, added, appended, deleted] = [
                &edit.explicit_items,
                &edit.prepended_items,
                &edit.added_items,
                &edit.appended_items,
                &edit.deleted_items,
            ]
            .map(|items| Vec::from_iter(items.iter().filter_map(translate)));
            if edit.explicit {
                paths = explicit;
            } else {
                let edited = FxHashSet::from_iter(
                    [&prepended, &added, &appended, &deleted].into_iter().flatten(),
                );
                paths.retain(|path| !edited.contains(path));
                paths = [prepended, paths, added, appended].concat();
            }
        }
        paths
    }

    pub fn warn(self, warning: impl fmt::Display) {
        self.stage.loading.warn(format!("{:?} {warning}", self.path()));
    }

    /// Warns that an attribute whose animation is not read has one.
    pub fn warn_if_animated(self, name: &str) {
        if self.attribute(name).is_some_and(|values| values.is_animated()) {
            self.warn(format_args!("animates {name}, which stays as it is at the start"));
        }
    }
}

impl Opinion {
    fn translate(&self, path: &sdf::Path) -> Option<String> {
        let translated = self.map.translate_to_target(&path.strip_all_variant_selections())?;
        Some(translated.as_str().into())
    }
}
