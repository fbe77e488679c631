//! Default classes, which give elements the attributes that they leave out.

use std::collections::{BTreeMap, HashMap};

use super::compiler::ORIENTATIONS;
use crate::formats::robot::tag::Tag;
use crate::loading::{LoadContext, Result};

/// The class of the outermost `<default>`.
pub(super) const MAIN: &str = "main";

/// The elements that show, and have defaults.
const KINDS: [&str; 8] = ["camera", "geom", "joint", "light", "material", "mesh", "site", "tendon"];

/// The default of each kind of element, with all that it inherits.
type Class = BTreeMap<&'static str, Tag>;

pub(super) struct Defaults(HashMap<String, Class>);

impl Defaults {
    pub fn of(root: &Tag, loading: &LoadContext) -> Result<Self> {
        let mut classes = HashMap::from([(MAIN.to_owned(), Class::new())]);
        let mut pending: Vec<_> = root.children_named("default").map(|tag| (tag, None)).collect();
        pending.reverse();
        while let Some((tag, parent)) = pending.pop() {
            let name = if parent.is_some() { tag.required("class")? } else { MAIN };
            let mut class = classes[parent.unwrap_or(MAIN)].clone();
            for child in &tag.children {
                if let Some(kind) = KINDS.into_iter().find(|&kind| kind == child.name()) {
                    let merged = overlaid(class.get(kind), child);
                    merged.reserve(1, loading)?;
                    class.insert(kind, merged);
                }
            }
            class.values().try_for_each(|default| default.reserve(1, loading))?;
            if let Some(alias) = tag.text("class").filter(|&alias| alias != name) {
                classes.insert(alias.into(), class.clone());
            }
            classes.insert(name.into(), class);
            let nested = tag.children.iter().rev().filter(|child| child.name() == "default");
            pending.extend(nested.map(|child| (child, Some(name))));
        }
        Ok(Self(classes))
    }

    /// An element with the defaults of its own class, or else of `inherited`. It has no children.
    pub fn apply(&self, tag: &Tag, inherited: &str) -> Result<Tag> {
        let name = tag.text("class").unwrap_or(inherited);
        let class = self.0.get(name);
        let class = class.ok_or_else(|| tag.broken(format_args!("there is no class {name:?}")))?;
        Ok(overlaid(class.get(if tag.name() == "spatial" { "tendon" } else { tag.name() }), tag))
    }
}

fn overlaid(default: Option<&Tag>, own: &Tag) -> Tag {
    let mut attributes = default.map(|tag| tag.attributes.clone()).unwrap_or_default();
    if ORIENTATIONS.iter().any(|form| own.text(form).is_some()) {
        attributes.retain(|name, _| !ORIENTATIONS.contains(&&**name));
    }
    attributes.extend(own.attributes.clone());
    // A size with fewer numbers keeps the rest of the default's.
    if let (Some(inherited), Some(size)) =
        (default.and_then(|tag| tag.text("size")), own.text("size"))
    {
        let rest = inherited.split_whitespace().skip(size.split_whitespace().count());
        let words: Vec<_> = size.split_whitespace().chain(rest).collect();
        attributes.insert("size".into(), words.join(" ").into());
    }
    own.with_attributes(attributes)
}
