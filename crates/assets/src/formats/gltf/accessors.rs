//! Typed arrays out of buffers: interleaved, normalized or sparse.

use std::ops::Range;

use super::schema::Accessor;
use super::{GltfFile, Result, in_item, lookup, meshopt};
use crate::loading::broken;

#[derive(Clone, Copy, PartialEq)]
enum Component {
    I8,
    U8,
    I16,
    U16,
    U32,
    F32,
}

impl Component {
    fn new(code: u32) -> Result<Self> {
        Ok(match code {
            5120 => Self::I8,
            5121 => Self::U8,
            5122 => Self::I16,
            5123 => Self::U16,
            5125 => Self::U32,
            5126 => Self::F32,
            _ => return Err(broken!("{code} is not a component type")),
        })
    }

    fn size(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::U32 | Self::F32 => 4,
        }
    }

    fn unsigned(self, b: &[u8]) -> u32 {
        match self.size() {
            1 => b[0].into(),
            2 => u16::from_le_bytes([b[0], b[1]]).into(),
            _ => u32::from_le_bytes([b[0], b[1], b[2], b[3]]),
        }
    }

    /// The integer that means 1 in a normalized accessor.
    fn unit(self) -> f32 {
        match self {
            Self::I8 => 127.0,
            Self::U8 => 255.0,
            Self::I16 => 32767.0,
            Self::U16 => 65535.0,
            Self::U32 => u32::MAX as f32,
            Self::F32 => 1.0,
        }
    }

    fn float(self, bytes: &[u8], normalized: bool) -> f32 {
        let bits = self.unsigned(bytes);
        let value = match self {
            Self::F32 => return f32::from_bits(bits),
            Self::I8 => f32::from(bits as i8),
            Self::I16 => f32::from(bits as i16),
            Self::U8 | Self::U16 | Self::U32 => bits as f32,
        };
        if normalized { (value / self.unit()).max(-1.0) } else { value }
    }
}

impl GltfFile<'_> {
    pub(super) fn buffer_range(
        &self,
        buffer: usize,
        offset: usize,
        length: usize,
    ) -> Result<&[u8]> {
        let bytes = lookup(&self.buffers, buffer, "buffers")?.get(offset..);
        bytes
            .and_then(|rest| rest.get(..length))
            .ok_or_else(|| "it runs past the end of its buffer".into())
    }

    pub(super) fn view(&self, index: usize) -> Result<&[u8]> {
        let view = lookup(&self.document.buffer_views, index, "bufferViews")?;
        let bytes = match &view.extensions.meshopt {
            Some(compressed) => {
                let decoded =
                    self.decoded_views[index].get_or_init(|| meshopt::decode(self, compressed));
                decoded.as_deref().map_err(Clone::clone)
            }
            None => self.buffer_range(view.buffer, view.byte_offset, view.byte_length),
        };
        in_item("bufferViews", index, bytes)
    }

    pub(super) fn accessor(&self, index: usize) -> Result<&Accessor> {
        lookup(&self.document.accessors, index, "accessors")
    }

    /// The integer that means 1, if an accessor is normalized.
    pub(super) fn unit(&self, index: usize) -> Result<Option<f32>> {
        Ok(self.accessor(index)?.normalized.then_some(self.largest_code(index)?))
    }

    pub(super) fn largest_code(&self, index: usize) -> Result<f32> {
        Ok(Component::new(self.accessor(index)?.component_type)?.unit())
    }

    /// Fails unless the file holds as many elements as an accessor declares.
    pub(super) fn check_count(&self, index: usize) -> Result<()> {
        self.read(index, self.width(index)?, Some(0..0), |_, _, _| ()).map(drop)
    }

    /// How many components each of an accessor's elements has.
    pub(super) fn width(&self, index: usize) -> Result<usize> {
        match self.accessor(index)?.shape.as_str() {
            "SCALAR" => Ok(1),
            "VEC2" => Ok(2),
            "VEC3" => Ok(3),
            "VEC4" => Ok(4),
            "MAT4" => Ok(16),
            other => {
                in_item("accessors", index, Err(broken!("its type {other:?} is of no use here")))
            }
        }
    }

    pub(super) fn floats<const N: usize, T: From<[f32; N]>>(&self, index: usize) -> Result<Vec<T>> {
        self.read(index, N, None, float_element)
    }

    pub(super) fn floats_in<const N: usize, T: From<[f32; N]>>(
        &self,
        index: usize,
        range: Range<usize>,
    ) -> Result<Vec<T>> {
        self.read(index, N, Some(range), float_element)
    }

    /// The components of all elements in one list, whatever their type.
    pub(super) fn components(&self, index: usize) -> Result<Vec<f32>> {
        Ok(match self.width(index)? {
            1 => self.floats::<1, [f32; 1]>(index)?.into_flattened(),
            2 => self.floats::<2, [f32; 2]>(index)?.into_flattened(),
            3 => self.floats::<3, [f32; 3]>(index)?.into_flattened(),
            _ => self.floats::<4, [f32; 4]>(index)?.into_flattened(),
        })
    }

    pub(super) fn indices(&self, index: usize) -> Result<Vec<u32>> {
        if Component::new(self.accessor(index)?.component_type)
            .is_ok_and(|kind| kind == Component::F32)
        {
            return in_item("accessors", index, Err("it holds floats, not integers".into()));
        }
        self.read(index, 1, None, |_, component, bytes| component.unsigned(bytes))
    }

    /// Decodes all of an accessor's elements, or those in `range`.
    fn read<T>(
        &self,
        index: usize,
        width: usize,
        range: Option<Range<usize>>,
        decode: impl Fn(&Accessor, Component, &[u8]) -> T,
    ) -> Result<Vec<T>> {
        let found = self.width(index)?;
        let accessor = &self.document.accessors[index];
        let read = || {
            if found != width {
                return Err(broken!(
                    "its elements have {found} components, and {width} are needed"
                ));
            }
            let component = Component::new(accessor.component_type)?;
            let size = component.size() * width;
            let count = accessor.count;
            let decode = |bytes| decode(accessor, component, bytes);
            let range = range.unwrap_or(0..count);
            let stored = accessor
                .buffer_view
                .map(|view| self.elements(view, accessor.byte_offset, size, count));
            let stored = stored.transpose()?;
            if stored.is_none() && count > self.max_implicit_elements() {
                return Err(broken!("it has {count} elements and no data"));
            }
            self.loading.reserve(range.len(), size_of::<T>(), "elements")?;
            let mut values: Vec<T> = match stored {
                Some(elements) => {
                    elements.skip(range.start).take(range.len()).map(decode).collect()
                }
                None => range.clone().map(|_| decode(&[0; 64])).collect(),
            };
            if let Some(sparse) = &accessor.sparse {
                let places = &sparse.indices;
                let new = &sparse.values;
                let kind = Component::new(places.component_type)?;
                let places = self.elements(
                    places.buffer_view,
                    places.byte_offset,
                    kind.size(),
                    sparse.count,
                )?;
                let new = self.elements(new.buffer_view, new.byte_offset, size, sparse.count)?;
                for (place, bytes) in places.map(|bytes| kind.unsigned(bytes)).zip(new) {
                    let place = place as usize;
                    if place >= count {
                        return Err(broken!(
                            "the sparse index {place} is beyond its {count} elements"
                        ));
                    }
                    if range.contains(&place) {
                        values[place - range.start] = decode(bytes);
                    }
                }
            }
            Ok(values)
        };
        in_item("accessors", index, read())
    }

    /// Bounds the count of an accessor with no buffer view. It takes no room in the file, but it
    /// goes with accessors that do, or with compressed data.
    fn max_implicit_elements(&self) -> usize {
        let compresses =
            self.document.extensions_used.iter().any(|name| name.ends_with("_compression"));
        let bytes: usize = self.buffers.iter().map(|buffer| buffer.len()).sum();
        (1 << 16) + bytes * if compresses { 64 } else { 1 }
    }

    /// The bytes of each element. All are checked to be there before any memory is taken for them.
    fn elements(
        &self,
        view: usize,
        offset: usize,
        size: usize,
        count: usize,
    ) -> Result<impl Iterator<Item = &[u8]>> {
        let bytes = self.view(view)?.get(offset..).unwrap_or_default();
        let stride =
            self.document.buffer_views[view].byte_stride.filter(|&s| s > 0).unwrap_or(size);
        if stride < size {
            return Err(broken!("its elements of {size} bytes are only {stride} bytes apart"));
        }
        let room = bytes.len().checked_sub(size).map_or(0, |rest| rest / stride + 1);
        if count > room {
            return Err(broken!(
                "it has {count} elements, and bufferViews[{view}] holds only {room}"
            ));
        }
        Ok(bytes.chunks(stride).take(count))
    }
}

fn float_element<const N: usize, T: From<[f32; N]>>(
    accessor: &Accessor,
    component: Component,
    bytes: &[u8],
) -> T {
    let value = |i: usize| component.float(&bytes[i * component.size()..], accessor.normalized);
    T::from(std::array::from_fn(value))
}
