//! The file's one buffer, with its views and accessors.

use bytemuck::Pod;
use glam::Vec3;
use serde_json::{Value, json};

use crate::Bounds;

/// What a view is for, as OpenGL's buffer targets say it.
#[derive(Clone, Copy)]
pub(super) enum Usage {
    Vertices,
    Indices,
    Other,
}

/// A type that accessors are made of.
pub(super) trait Component: Pod {
    const CODE: u32;
}

impl Component for u8 {
    const CODE: u32 = 5121;
}

impl Component for u16 {
    const CODE: u32 = 5123;
}

impl Component for u32 {
    const CODE: u32 = 5125;
}

impl Component for f32 {
    const CODE: u32 = 5126;
}

#[derive(Default)]
pub(super) struct Buffer {
    pub bytes: Vec<u8>,
    pub views: Vec<Value>,
    pub accessors: Vec<Value>,
}

impl Buffer {
    pub fn add_view(&mut self, bytes: &[u8], usage: Usage) -> usize {
        let offset = self.bytes.len().next_multiple_of(4);
        self.bytes.resize(offset, 0);
        self.bytes.extend_from_slice(bytes);
        let mut view = json!({"buffer": 0, "byteOffset": offset, "byteLength": bytes.len()});
        match usage {
            Usage::Vertices => view["target"] = 34962.into(),
            Usage::Indices => view["target"] = 34963.into(),
            Usage::Other => {}
        }
        self.views.push(view);
        self.views.len() - 1
    }

    /// Adds an accessor whose elements have `width` components.
    pub fn add<T: Component>(&mut self, components: &[T], width: usize, usage: Usage) -> usize {
        let view = self.add_view(bytemuck::cast_slice(components), usage);
        let index = self.add_accessor(T::CODE, components.len() / width, width);
        self.accessors[index]["bufferView"] = view.into();
        index
    }

    /// Adds an accessor of vectors of floats, with one for each vertex.
    pub fn add_vectors<T: Pod>(&mut self, vectors: &[T]) -> usize {
        let width = size_of::<T>() / size_of::<f32>();
        self.add::<f32>(bytemuck::cast_slice(vectors), width, Usage::Vertices)
    }

    /// Adds an accessor of positions, with the bounds that glTF demands.
    pub fn add_positions(&mut self, positions: &[Vec3]) -> usize {
        let index = self.add_vectors(positions);
        let Bounds { min, max } = Bounds::of(positions.iter().copied());
        self.set_bounds(index, &min.to_array(), &max.to_array());
        index
    }

    /// Adds an accessor of rising times, with the bounds that glTF demands.
    pub fn add_times(&mut self, times: &[f32]) -> usize {
        let index = self.add(times, 1, Usage::Other);
        self.set_bounds(index, &times[..1], &times[times.len() - 1..]);
        index
    }

    /// Adds an accessor of zeros, which take no room.
    pub fn add_zeros(&mut self, count: usize, width: usize) -> usize {
        let index = self.add_accessor(f32::CODE, count, width);
        self.set_bounds(index, &vec![0.0; width], &vec![0.0; width]);
        index
    }

    fn add_accessor(&mut self, component: u32, count: usize, width: usize) -> usize {
        let kind = match width {
            1 => "SCALAR".into(),
            16 => "MAT4".into(),
            _ => format!("VEC{width}"),
        };
        self.accessors.push(json!({"componentType": component, "count": count, "type": kind}));
        self.accessors.len() - 1
    }

    fn set_bounds(&mut self, accessor: usize, min: &[f32], max: &[f32]) {
        self.accessors[accessor]["min"] = min.into();
        self.accessors[accessor]["max"] = max.into();
    }
}
