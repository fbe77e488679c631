//! Finds the material that a `usemtl` statement names.

use std::collections::HashMap;

use super::definition::MtlMaterial;
use super::without_comment;
use crate::loading::LoadContext;
use crate::text::{are_alike, fold};

pub(super) struct MaterialIndex<'a> {
    definitions: &'a [MtlMaterial],
    exact: HashMap<&'a str, usize>,
    /// The materials by their [folded](fold) names.
    loose: HashMap<String, Vec<usize>>,
}

impl<'a> MaterialIndex<'a> {
    pub fn new(definitions: &'a [MtlMaterial], loading: &LoadContext) -> Self {
        let mut exact = HashMap::new();
        let mut loose = HashMap::<_, Vec<_>>::new();
        for (index, definition) in definitions.iter().enumerate() {
            let name = definition.name.as_str();
            if exact.insert(name, index).is_some_and(|before| definitions[before] != *definition) {
                let cause = if name.contains(char::REPLACEMENT_CHARACTER) {
                    "stands for several names that are not UTF-8 (save both files as UTF-8)"
                } else {
                    "is defined twice"
                };
                loading.warn(format!("the material {name:?} {cause}, and the last one was used"));
            }
            loose.entry(fold(without_comment(name))).or_default().push(index);
        }
        Self { definitions, exact, loose }
    }

    pub fn find(&self, name: &str, loading: &LoadContext) -> Option<usize> {
        let alike = || {
            let is_alike = |&&index: &&usize| {
                are_alike(without_comment(name), without_comment(&self.definitions[index].name))
            };
            let mut alike = self.loose.get(&fold(without_comment(name)))?.iter().filter(is_alike);
            let (Some(&index), None) = (alike.next(), alike.next()) else { return None };
            let defined = &self.definitions[index].name;
            // "Material #1" is not "Material #2", but "red #1" can be "red" with a comment.
            if name.contains(" #") && defined.contains(" #") {
                return None;
            }
            if without_comment(name) != without_comment(defined) {
                loading.warn(format!("the material {defined:?} was taken for {name:?}"));
            }
            Some(index)
        };
        self.exact.get(name).copied().or_else(alike)
    }
}
