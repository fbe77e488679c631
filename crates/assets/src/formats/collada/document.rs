//! A file's elements by their kinds and ids, and the numbers in them.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use parking_lot::Mutex;
use percent_encoding::percent_decode_str;
use rayon::prelude::*;

use super::asset::Asset;
use super::sources::Sources;
use crate::loading::{LoadContext, Result, collect_in_order};
use crate::text::xml::{self, ElementExt};
use crate::text::{NumberFormat, Words, quoted};

pub(super) type Element<'a> = xml::Element<'a, 'a>;

/// The kinds of element that are listed, whether or not they have ids.
const LISTED: [&str; 8] = [
    "animation_clip",
    "asset",
    "channel",
    "geometry",
    "image",
    "material",
    "source",
    "visual_scene",
];
/// A name is copied for each instance and each warning, so a long one is cut.
const MAX_NAME_BYTES: usize = 1024;

pub(super) struct Collada<'a> {
    pub root: Element<'a>,
    pub loading: &'a LoadContext<'a>,
    pub asset: Asset,
    pub sources: Sources<'a>,
    /// Exporters repeat ids, both among kinds and within one. A morph goes by its base's id.
    by_id: HashMap<(&'a str, &'a str), Vec<Element<'a>>>,
    by_kind: HashMap<&'a str, Vec<Element<'a>>>,
    number_format: Mutex<NumberFormat>,
    line_ends: OnceLock<Vec<usize>>,
}

/// An element's name, or `array` for an array of any type.
pub(super) fn kind_of(element: Element<'_>) -> &str {
    let name = element.tag_name().name();
    if name.ends_with("_array") { "array" } else { name }
}

pub(super) fn text_of(element: Element<'_>) -> &str {
    element.text().unwrap_or_default().trim()
}

/// The pieces of an element's text, which comments may part.
pub(super) fn texts(element: Element<'_>) -> impl Iterator<Item = &str> {
    element.children().filter(Element::is_text).filter_map(|piece| piece.text())
}

pub(super) fn name_of(element: Element<'_>) -> &str {
    let mut names = ["name", "id", "sid"].into_iter().filter_map(|key| element.attribute(key));
    let name = names.find(|name| !name.is_empty()).unwrap_or_default();
    &name[..name.floor_char_boundary(MAX_NAME_BYTES)]
}

pub(super) fn descendant<'a>(element: Element<'a>, name: &str) -> Option<Element<'a>> {
    element.descendants().find(|inner| kind_of(*inner) == name)
}

/// The value of a switch in the `<extra>` of any profile.
pub(super) fn extra_flag(element: Element, name: &str) -> Option<bool> {
    let flag = element.children_named("extra").find_map(|extra| descendant(extra, name))?;
    flag_of(flag)
}

pub(super) fn flag_of(flag: Element) -> Option<bool> {
    let text = text_of(flag).to_ascii_lowercase();
    text.parse().ok().or_else(|| Some(text.parse::<f64>().ok()? != 0.0))
}

pub(super) fn percent_decoded(url: &str) -> Cow<'_, str> {
    percent_decode_str(url).decode_utf8_lossy()
}

/// Maps items in parallel, and skips those after one that fails, since finding an error's line takes
/// a pass over the text.
pub(super) fn try_map<T: Sync, U: Send>(
    items: &[T],
    map: impl Fn(&T) -> Result<U> + Sync,
) -> Result<Vec<U>> {
    let first_failure = AtomicUsize::new(usize::MAX);
    let wanted = items.par_iter().enumerate().filter(|&(i, _)| i < first_failure.load(Relaxed));
    collect_in_order(
        wanted.map(|(i, item)| map(item).inspect_err(|_| _ = first_failure.fetch_min(i, Relaxed))),
    )
}

impl<'a> Collada<'a> {
    pub fn new(root: Element<'a>, loading: &'a LoadContext<'a>) -> Result<Self> {
        let mut by_id = HashMap::<_, Vec<_>>::new();
        let mut by_kind = HashMap::<_, Vec<_>>::new();
        for element in root.descendants().filter(Element::is_element) {
            let kind = kind_of(element);
            if let Some(id) = element.attribute(if kind == "morph" { "source" } else { "id" }) {
                by_id.entry((kind, id.trim().trim_start_matches('#'))).or_default().push(element);
            }
            if kind == "array" || LISTED.contains(&kind) {
                by_kind.entry(kind).or_default().push(element);
            }
        }
        let mut collada = Self {
            root,
            loading,
            asset: Asset::default(),
            sources: Sources::default(),
            by_id,
            by_kind,
            number_format: Mutex::default(),
            line_ends: OnceLock::new(),
        };
        collada.sources = Sources::new(collada.all("source"), collada.all("array"));
        collada.asset = Asset::read(&collada)?;
        Ok(collada)
    }

    pub fn warn(&self, warning: impl Into<String>) {
        self.loading.warn(warning.into());
    }

    /// The elements of one of the [`LISTED`] kinds, in the file's order.
    pub fn all(&self, kind: &str) -> &[Element<'a>] {
        self.by_kind.get(kind).map_or(&[], Vec::as_slice)
    }

    /// The element of a kind that `from` means by a URL or a bare id. Of several with that id, it is
    /// the last one before `from`.
    pub fn find(&self, kind: &str, url: &str, from: Element) -> Option<Element<'a>> {
        let id = url.trim().trim_start_matches('#');
        let decoded = percent_decoded(id);
        let by_id: &HashMap<(&str, &str), Vec<Element<'a>>> = &self.by_id;
        let found = by_id.get(&(kind, id)).or_else(|| by_id.get(&(kind, &decoded)))?;
        let before = found.partition_point(|element| element.id().get() < from.id().get());
        Some(found[before.saturating_sub(1)])
    }

    /// The element of a kind that an attribute refers to.
    pub fn follow(&self, from: Element, attribute: &str, kind: &str) -> Option<Element<'a>> {
        self.find(kind, from.attribute(attribute)?, from)
    }

    /// As [`follow`](Self::follow), where nothing can be drawn without that element.
    pub fn require(&self, from: Element, attribute: &str, kind: &str) -> Result<Element<'a>> {
        self.follow(from, attribute, kind).ok_or_else(|| {
            let url = quoted(from.attribute(attribute).unwrap_or_default().as_bytes());
            from.broken(format_args!("there is no {kind} {url}"))
        })
    }

    /// What an `<instance_...>` element is an instance of. If that is missing, it is a warning.
    pub fn instanced(&self, instance: Element, kind: &str) -> Option<Element<'a>> {
        let found = self.follow(instance, "url", kind);
        let url = instance.attribute("url").unwrap_or_default();
        match url.split_once('#') {
            _ if found.is_some() => {}
            Some((file, _)) if !file.trim().is_empty() => {
                self.loading.note_reference(self.loading.folder(), &[&percent_decoded(file), file]);
                self.warn(format!("the {kind} {url:?} is in another file, and was left out"));
            }
            _ => self.warn(format!("there is no {kind} {url:?}, so its instance was left out")),
        }
        found
    }

    /// Charges the budget for reading an element that any number of others may refer to.
    pub fn charge(&self, element: Element) -> Result<()> {
        self.loading.reserve(element.range().len(), 1, "bytes of instanced XML")
    }

    /// The numbers in an element's text.
    pub fn numbers(&self, element: Element) -> Result<Vec<f64>> {
        let mut numbers = Vec::new();
        for text in texts(element) {
            self.parse_numbers(text, element, &mut numbers)?;
        }
        Ok(numbers)
    }

    /// The number in an element's child.
    pub fn number_of(&self, element: Element, child: &str) -> Result<Option<f64>> {
        let Some(child) = element.child(child) else { return Ok(None) };
        Ok(self.numbers(child)?.first().copied().filter(|number| number.is_finite()))
    }

    /// The number in an attribute.
    pub fn number_in(&self, element: Element, attribute: &str) -> Result<Option<f64>> {
        let mut numbers = Vec::new();
        let text = element.attribute(attribute).unwrap_or_default();
        self.parse_numbers(text, element, &mut numbers)?;
        Ok(numbers.first().copied())
    }

    fn parse_numbers(&self, text: &str, element: Element, numbers: &mut Vec<f64>) -> Result<()> {
        let mut format = NumberFormat::default();
        if text.contains(',') {
            format.line = self.line_of(element);
        }
        let mut words = Words::new(text.as_bytes());
        while !words.is_finished() {
            numbers.push(words.number(&mut format).map_err(|error| element.broken(error))?);
        }
        self.number_format.lock().merge(format, 0);
        Ok(())
    }

    fn line_of(&self, element: Element) -> usize {
        let text = self.root.document().input_text().as_bytes();
        let ends = self.line_ends.get_or_init(|| memchr::memchr_iter(b'\n', text).collect());
        1 + ends.partition_point(|&end| end < element.range().start)
    }

    /// Reports the decimal commas and the numbers that are not finite.
    pub fn report_numbers(&self) -> Result<()> {
        self.number_format.lock().report(self.loading)
    }
}
