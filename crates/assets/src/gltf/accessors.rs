//! Typed arrays out of buffers: interleaved, normalized or sparse.

use super::schema::Accessor;
use super::{Result, Source, lookup, within};

/// An accessor with no buffer view takes no room in the file, so the file's size cannot bound it.
const MAX_IMPLICIT_ELEMENTS: usize = 1 << 24;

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
            _ => return Err(format!("{code} is not a component type")),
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

    fn float(self, bytes: &[u8], normalized: bool) -> f32 {
        let bits = self.unsigned(bytes);
        let (value, largest) = match self {
            Self::F32 => return f32::from_bits(bits),
            Self::I8 => (f32::from(bits as i8), 127.0),
            Self::U8 => (bits as f32, 255.0),
            Self::I16 => (f32::from(bits as i16), 32767.0),
            Self::U16 => (bits as f32, 65535.0),
            Self::U32 => (bits as f32, u32::MAX as f32),
        };
        if normalized { (value / largest).max(-1.0) } else { value }
    }
}

impl Source<'_> {
    pub(super) fn view(&self, index: usize) -> Result<&[u8]> {
        let view = lookup(&self.document.buffer_views, index, "bufferViews")?;
        let buffer = lookup(&self.buffers, view.buffer, "buffers")?;
        (buffer.get(view.byte_offset..).and_then(|rest| rest.get(..view.byte_length)))
            .ok_or_else(|| format!("bufferViews[{index}] runs past the end of its buffer"))
    }

    /// How many components each of an accessor's elements has.
    pub(super) fn width(&self, index: usize) -> Result<usize> {
        match lookup(&self.document.accessors, index, "accessors")?.shape.as_str() {
            "SCALAR" => Ok(1),
            "VEC2" => Ok(2),
            "VEC3" => Ok(3),
            "VEC4" => Ok(4),
            "MAT4" => Ok(16),
            other => {
                within("accessors", index, Err(format!("its type {other:?} is of no use here")))
            }
        }
    }

    pub(super) fn floats<const N: usize, T: From<[f32; N]>>(&self, index: usize) -> Result<Vec<T>> {
        self.read(index, N, |accessor, component, bytes| {
            let value =
                |i: usize| component.float(&bytes[i * component.size()..], accessor.normalized);
            T::from(std::array::from_fn(value))
        })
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

    pub(super) fn integers<const N: usize>(&self, index: usize) -> Result<Vec<[u32; N]>> {
        let code = lookup(&self.document.accessors, index, "accessors")?.component_type;
        if Component::new(code) == Ok(Component::F32) {
            return within("accessors", index, Err("it holds floats, not integers".into()));
        }
        self.read(index, N, |_, component, bytes| {
            std::array::from_fn(|i| component.unsigned(&bytes[i * component.size()..]))
        })
    }

    fn read<T>(
        &self,
        index: usize,
        width: usize,
        decode: impl Fn(&Accessor, Component, &[u8]) -> T,
    ) -> Result<Vec<T>> {
        let (found, accessor) = (self.width(index)?, &self.document.accessors[index]);
        let read = || {
            if found != width {
                return Err(format!(
                    "its elements have {found} components, and {width} are needed"
                ));
            }
            let component = Component::new(accessor.component_type)?;
            let (size, count) = (component.size() * width, accessor.count);
            let decode = |bytes| decode(accessor, component, bytes);
            let mut values: Vec<T> = match accessor.buffer_view {
                Some(view) => {
                    self.elements(view, accessor.byte_offset, size, count)?.map(decode).collect()
                }
                None if count <= MAX_IMPLICIT_ELEMENTS => {
                    (0..count).map(|_| decode(&[0; 64])).collect()
                }
                None => return Err(format!("it has {count} elements and no data")),
            };
            if let Some(sparse) = &accessor.sparse {
                let (places, new) = (&sparse.indices, &sparse.values);
                let kind = Component::new(places.component_type)?;
                let places = self.elements(
                    places.buffer_view,
                    places.byte_offset,
                    kind.size(),
                    sparse.count,
                )?;
                let new = self.elements(new.buffer_view, new.byte_offset, size, sparse.count)?;
                for (place, bytes) in places.map(|bytes| kind.unsigned(bytes)).zip(new) {
                    let beyond =
                        || format!("the sparse index {place} is beyond its {count} elements");
                    *values.get_mut(place as usize).ok_or_else(beyond)? = decode(bytes);
                }
            }
            Ok(values)
        };
        within("accessors", index, read())
    }

    /// Checks that all elements are there before any memory is taken for them.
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
            return Err(format!("its elements of {size} bytes are only {stride} bytes apart"));
        }
        let room = bytes.len().checked_sub(size).map_or(0, |rest| rest / stride + 1);
        if count > room {
            return Err(format!(
                "it has {count} elements, and bufferViews[{view}] holds only {room}"
            ));
        }
        Ok(bytes.chunks(stride).take(count))
    }
}
