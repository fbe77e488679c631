//! Arrays, and the accessors that cut them into values. Each is parsed once, on first use.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use glam::DVec3;

use super::document::{Collada, Element, descendant, kind_of, texts};
use crate::loading::Result;
use crate::text::quoted;
use crate::text::xml::ElementExt;

/// Stands for an index of -1, which is no joint, or no value for a corner.
pub(super) const NO_INDEX: u32 = u32::MAX;

#[derive(Default)]
pub(super) struct Sources<'a> {
    arrays: HashMap<Element<'a>, OnceLock<Result<Arc<[f64]>>>>,
    accessors: HashMap<Element<'a>, OnceLock<Result<Source>>>,
}

/// A list of values, of the same few numbers each.
pub(super) struct Source {
    numbers: Arc<[f64]>,
    offset: usize,
    stride: usize,
    /// The place within a stride of each of a value's numbers.
    columns: Vec<usize>,
    /// How many values there really are, whatever the file states.
    pub count: usize,
}

/// The input of an element that has a semantic.
pub(super) fn input<'a>(parent: Element<'a>, semantic: &str) -> Option<Element<'a>> {
    parent.children_named("input").find(|input| input.attribute("semantic") == Some(semantic))
}

/// The whole number in an attribute.
pub(super) fn whole(element: Element, attribute: &str) -> Option<usize> {
    element.attribute(attribute)?.trim().parse::<u32>().ok().map(|number| number as usize)
}

/// Adds the indices in an element's text to `indices`.
pub(super) fn read_indices(element: Element, indices: &mut Vec<u32>) -> Result<()> {
    for word in texts(element).flat_map(str::split_ascii_whitespace) {
        indices.push(match word.parse() {
            Ok(index) => index,
            Err(_) if word == "-1" => NO_INDEX,
            Err(_) => return Err(element.broken(quoted(word.as_bytes()) + " is not an index")),
        });
    }
    Ok(())
}

impl<'a> Sources<'a> {
    pub fn new(sources: &[Element<'a>], arrays: &[Element<'a>]) -> Self {
        Self {
            arrays: arrays.iter().map(|&array| (array, OnceLock::new())).collect(),
            accessors: sources.iter().map(|&source| (source, OnceLock::new())).collect(),
        }
    }
}

impl<'a> Collada<'a> {
    /// The values of the source that an input names.
    pub fn source(&self, input: Element) -> Result<&Source> {
        let source = self.require(input, "source", "source")?;
        let known = self.sources.accessors[&source].get_or_init(|| self.read_source(source));
        known.as_ref().map_err(Clone::clone)
    }

    /// The values of an input that `parent` must have.
    pub fn required_source(&self, parent: Element, semantic: &str) -> Result<&Source> {
        let lack = || parent.broken(format_args!("it has no input {semantic}"));
        self.source(input(parent, semantic).ok_or_else(lack)?)
    }

    /// The names or ids in the source that an input names.
    pub fn names(&self, input: Element) -> Result<Vec<&'a str>> {
        let source = self.require(input, "source", "source")?;
        self.charge(source)?;
        let array = self.array_of(source)?;
        self.charge(array)?;
        Ok(texts(array).flat_map(str::split_ascii_whitespace).collect())
    }

    pub fn array_of(&self, source: Element<'a>) -> Result<Element<'a>> {
        let accessor = descendant(source, "accessor");
        let named = accessor.and_then(|accessor| self.follow(accessor, "source", "array"));
        let array = named.or_else(|| source.children().find(|&child| kind_of(child) == "array"));
        array.ok_or_else(|| source.broken("it has no array"))
    }

    fn read_source(&self, source: Element<'a>) -> Result<Source> {
        let array = self.array_of(source)?;
        let parse = || self.numbers(array).map(Arc::from);
        let numbers = self.sources.arrays[&array].get_or_init(parse).clone()?;
        let accessor =
            descendant(source, "accessor").ok_or_else(|| source.broken("it has no accessor"))?;
        let (mut columns, width) = columns_of(accessor);
        let stride = whole(accessor, "stride").unwrap_or(width).max(1);
        columns.retain(|&column| column < stride);
        if columns.is_empty() {
            columns.extend(0..stride.min(16));
        }
        let offset = whole(accessor, "offset").unwrap_or(0);
        let first_end = offset + columns[columns.len() - 1] + 1;
        let present = numbers.len().checked_sub(first_end).map_or(0, |rest| rest / stride + 1);
        let count = whole(accessor, "count").filter(|&count| count > 0).unwrap_or(present);
        Ok(Source { numbers, offset, stride, columns, count: count.min(present) })
    }
}

/// The places of the numbers that an accessor's params select, and the width of all params. A param
/// with no name skips its place, unless it is a matrix.
fn columns_of(accessor: Element) -> (Vec<usize>, usize) {
    let (mut columns, mut end) = (Vec::new(), 0);
    for param in accessor.children_named("param") {
        let width = match param.attribute("type") {
            Some("float4x4") => 16,
            Some("float4") => 4,
            Some("float3") => 3,
            Some("float2") => 2,
            _ => 1,
        };
        if width > 1 || param.attribute("name").is_some_and(|name| !name.is_empty()) {
            columns.extend(end..end + width);
        }
        end += width;
    }
    (columns, end)
}

impl Source {
    /// How many numbers each value has.
    pub fn width(&self) -> usize {
        self.columns.len()
    }

    #[inline]
    pub fn get(&self, index: usize, component: usize) -> Option<f64> {
        let column = self.columns.get(component).filter(|_| index < self.count)?;
        Some(self.numbers[self.offset + index * self.stride + column])
    }

    /// A value, with `defaults` for the numbers that it lacks.
    #[inline]
    pub fn get_or<const N: usize>(&self, index: usize, defaults: [f64; N]) -> [f64; N] {
        std::array::from_fn(|component| self.get(index, component).unwrap_or(defaults[component]))
    }

    #[inline]
    pub fn vector(&self, index: usize) -> DVec3 {
        self.get_or(index, [0.0; 3]).into()
    }

    /// All numbers of all values, in order.
    pub fn flattened(&self) -> impl Iterator<Item = f64> {
        (0..self.count).flat_map(move |i| (0..self.width()).filter_map(move |c| self.get(i, c)))
    }
}
