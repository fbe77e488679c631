//! Elements that outlive their document, so that MJCF's includes and defaults can combine them.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::Path;
use std::sync::Arc;

use glam::DVec3;

use super::markup;
use crate::loading::{LoadContext, LoadError, Result, broken};
use crate::text::{self, quoted, xml};

/// Roughly what a tag takes, and what each attribute takes besides its text.
const TAG_BYTES: usize = 256;
const ATTRIBUTE_BYTES: usize = 64;

#[derive(Clone)]
pub(super) struct Tag {
    name: Arc<str>,
    /// The attributes that are not blank.
    pub attributes: BTreeMap<Arc<str>, Arc<str>>,
    pub children: Vec<Tag>,
    /// The file that holds the tag, unless it is the model's own.
    pub file: Option<Arc<Path>>,
    line: usize,
}

impl Tag {
    /// The root element of a file.
    pub fn parse(bytes: &[u8], file: Option<Arc<Path>>, loading: &LoadContext) -> Result<Self> {
        let text = markup::strict(&text::decode(bytes));
        let document = xml::parse(&text, loading)?;
        let (mut line, mut counted) = (1, 0);
        let mut tags = Vec::new();
        for element in document.descendants().filter(xml::Element::is_element) {
            let start = element.range().start;
            line += document.input_text()[counted..start].matches('\n').count();
            counted = start;
            let tag = Self::of_element(element, file.clone(), line);
            tag.reserve(1, loading)?;
            tags.push((tag, element.children().filter(xml::Element::is_element).count()));
        }
        // From the end of the document, each tag finds its children on top of the stack.
        let mut finished = Vec::new();
        for (mut tag, child_count) in tags.into_iter().rev() {
            tag.children = finished.drain(finished.len() - child_count..).rev().collect();
            finished.push(tag);
        }
        finished.pop().ok_or_else(|| "it has no elements".into())
    }

    fn of_element(element: xml::Element, file: Option<Arc<Path>>, line: usize) -> Self {
        let given = element.attributes().filter(|attribute| !attribute.value().trim().is_empty());
        let attributes = given.map(|it| (it.name().into(), it.value().into())).collect();
        Self {
            name: element.tag_name().name().into(),
            attributes,
            children: Vec::new(),
            file,
            line,
        }
    }

    /// Accounts for copies of the tag, without its children.
    pub fn reserve(&self, copies: usize, loading: &LoadContext) -> Result<()> {
        let values = self.attributes.values().map(|value| ATTRIBUTE_BYTES + value.len());
        loading.reserve(copies, TAG_BYTES + values.sum::<usize>(), "elements")
    }

    /// A tag of the same name and place, with other attributes and no children.
    pub fn with_attributes(&self, attributes: BTreeMap<Arc<str>, Arc<str>>) -> Self {
        let (name, file) = (self.name.clone(), self.file.clone());
        Self { name, attributes, children: Vec::new(), file, line: self.line }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// An identity for as long as the tag is borrowed.
    pub fn address(&self) -> usize {
        std::ptr::from_ref(self).addr()
    }

    pub fn children_named(&self, name: &str) -> impl Iterator<Item = &Self> {
        self.children.iter().filter(move |child| child.name() == name)
    }

    pub fn child(&self, name: &str) -> Option<&Self> {
        self.children_named(name).next()
    }

    /// The tag and all below it, in the order of the file.
    pub fn descendants(&self) -> impl Iterator<Item = &Self> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            pending.pop().inspect(|tag| pending.extend(tag.children.iter().rev()))
        })
    }

    /// An error that says where the tag is.
    pub fn broken(&self, cause: impl Display) -> LoadError {
        let error = broken!("line {}: <{}>: {cause}", self.line, self.name);
        match &self.file {
            Some(file) => error.at(format_args!("{file:?}")),
            None => error,
        }
    }

    pub fn text(&self, attribute: &str) -> Option<&str> {
        self.attributes.get(attribute).map(|value| &**value)
    }

    pub fn required(&self, attribute: &str) -> Result<&str> {
        self.text(attribute).ok_or_else(|| self.broken(format_args!("it has no {attribute}")))
    }

    pub fn is_true(&self, attribute: &str) -> bool {
        self.text(attribute) == Some("true")
    }

    /// The finite numbers in an attribute. A comma is a decimal point where it can be one, as
    /// SolidWorks writes it in some countries, and else it separates.
    pub fn numbers(&self, attribute: &str) -> Result<Vec<f64>> {
        let mut numbers = Vec::new();
        let mut add = |word: &str| match fast_float2::parse::<f64, _>(word) {
            Ok(number) if number.is_finite() => {
                numbers.push(number);
                Ok(())
            }
            _ => {
                let word = quoted(word.as_bytes());
                Err(self.broken(format_args!("{attribute}: {word} is no finite number")))
            }
        };
        for word in self.text(attribute).unwrap_or_default().split_whitespace() {
            let word = word.trim_matches(',');
            if word.matches(',').count() == 1 && !word.contains('.') {
                add(&word.replace(',', "."))?;
            } else {
                word.split_terminator(',').try_for_each(&mut add)?;
            }
        }
        Ok(numbers)
    }

    /// The `N` numbers in an attribute, if the tag has it.
    pub fn array<const N: usize>(&self, attribute: &str) -> Result<Option<[f64; N]>> {
        let numbers = self.numbers(attribute)?;
        match numbers[..].try_into() {
            Ok(array) => Ok(Some(array)),
            Err(_) if numbers.is_empty() => Ok(None),
            Err(_) => Err(self.broken(format_args!(
                "{attribute} needs {N} number(s), and has {}",
                numbers.len()
            ))),
        }
    }

    pub fn number(&self, attribute: &str) -> Result<Option<f64>> {
        Ok(self.array(attribute)?.map(|[number]| number))
    }

    pub fn vector(&self, attribute: &str) -> Result<Option<DVec3>> {
        Ok(self.array(attribute)?.map(DVec3::from))
    }
}
