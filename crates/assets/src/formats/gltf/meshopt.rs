//! `EXT_meshopt_compression` and `KHR_meshopt_compression`.

use bytemuck::{Pod, cast_slice, pod_collect_to_vec};

use super::schema::MeshoptView;
use super::{GltfFile, Result};
use crate::loading::broken;

/// No stream can be denser than one of constant vertices.
const MAX_COMPRESSION_RATIO: usize = 1024;

/// The bytes of a compressed buffer view. The decoder aborts on arguments that break these rules.
pub(super) fn decode(source: &GltfFile, view: &MeshoptView) -> Result<Vec<u8>> {
    let &MeshoptView { count, byte_stride: stride, .. } = view;
    let data = source.buffer_range(view.buffer, view.byte_offset, view.byte_length)?;
    if count.saturating_mul(stride) / MAX_COMPRESSION_RATIO > data.len() {
        return Err(broken!("its {} compressed bytes cannot hold {count} elements", data.len()));
    }
    source.loading.reserve_decompressed(count, stride, "compressed elements")?;
    let decoded = match (view.mode.as_str(), stride) {
        _ if count == 0 => return Ok(Vec::new()),
        ("ATTRIBUTES", 4..=256) if stride % 4 == 0 => vertices(data, count, stride),
        ("TRIANGLES", 2) if count % 3 == 0 => {
            meshopt::decode_index_buffer::<u16>(data, count).map(bytes)
        }
        ("TRIANGLES", 4) if count % 3 == 0 => {
            meshopt::decode_index_buffer::<u32>(data, count).map(bytes)
        }
        ("INDICES", 2) => meshopt::decode_index_sequence::<u16>(data, count).map(bytes),
        ("INDICES", 4) => meshopt::decode_index_sequence::<u32>(data, count).map(bytes),
        (mode, _) => {
            return Err(broken!(
                "the mode {mode:?} cannot have {count} elements of {stride} bytes"
            ));
        }
    };
    let decoded = decoded.map_err(|_| "its meshopt data is damaged")?;
    Ok(match (view.filter.as_deref().unwrap_or("NONE"), stride) {
        ("NONE", _) => decoded,
        ("OCTAHEDRAL", 4) => filter(&decoded, meshopt::decode_filter_oct::<i8>),
        ("OCTAHEDRAL", 8) => filter(&decoded, meshopt::decode_filter_oct::<i16>),
        ("QUATERNION", 8) => filter(&decoded, meshopt::decode_filter_quat),
        ("EXPONENTIAL", 4..) => filter(&decoded, meshopt::decode_filter_exp::<1>),
        ("COLOR", 4) => filter(&decoded, meshopt::decode_filter_color::<u8>),
        ("COLOR", 8) => filter(&decoded, meshopt::decode_filter_color::<u16>),
        (name, _) => {
            return Err(broken!("the filter {name:?} cannot take elements of {stride} bytes"));
        }
    })
}

fn bytes<T: Pod>(values: Vec<T>) -> Vec<u8> {
    cast_slice(&values).to_vec()
}

fn filter<T: Pod>(data: &[u8], apply: fn(&mut [T])) -> Vec<u8> {
    let mut values = pod_collect_to_vec(data);
    apply(&mut values);
    bytes(values)
}

/// Decodes vertices. The safe decoder takes its stride from a type, so each allowed stride has an
/// instantiation.
fn vertices(data: &[u8], count: usize, stride: usize) -> meshopt::Result<Vec<u8>> {
    #[derive(Clone)]
    struct Vertex<const WORDS: usize>([u32; WORDS]);

    impl<const WORDS: usize> Default for Vertex<WORDS> {
        fn default() -> Self {
            Self([0; WORDS])
        }
    }

    fn decode<const WORDS: usize>(data: &[u8], count: usize) -> meshopt::Result<Vec<u8>> {
        let vertices = meshopt::decode_vertex_buffer::<Vertex<WORDS>>(data, count)?;
        let mut bytes = Vec::with_capacity(size_of_val(&vertices[..]));
        for vertex in vertices.iter() {
            bytes.extend_from_slice(cast_slice(&vertex.0));
        }
        Ok(bytes)
    }

    macro_rules! decoders {
        ($($eight:literal)*) => {
            [$([
                decode::<{ $eight + 1 }>, decode::<{ $eight + 2 }>, decode::<{ $eight + 3 }>, decode::<{ $eight + 4 }>,
                decode::<{ $eight + 5 }>, decode::<{ $eight + 6 }>, decode::<{ $eight + 7 }>, decode::<{ $eight + 8 }>,
            ]),*]
        };
    }
    decoders!(0 8 16 24 32 40 48 56).as_flattened()[stride / 4 - 1](data, count)
}
