//! Puts the document and its buffer into one file.

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use serde_json::{Value, json};

const HEADER_BYTES: usize = 12;
const CHUNK_HEADER_BYTES: usize = 8;

/// How a glTF file holds its data.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GltfFormat {
    /// GLB, with the data in a chunk.
    Binary,
    /// JSON, with the data in a URI.
    Text,
}

pub(super) fn assemble(
    format: GltfFormat,
    mut document: Value,
    data: &[u8],
) -> Result<Vec<u8>, String> {
    if !data.is_empty() {
        document["buffers"] = json!([{"byteLength": data.len()}]);
        if format == GltfFormat::Text {
            let mut uri = String::from("data:application/octet-stream;base64,");
            BASE64.encode_string(data, &mut uri);
            document["buffers"][0]["uri"] = uri.into();
        }
    }
    match format {
        GltfFormat::Text => Ok(format!("{document:#}\n").into_bytes()),
        GltfFormat::Binary => glb(document.to_string().as_bytes(), data),
    }
}

fn glb(text: &[u8], data: &[u8]) -> Result<Vec<u8>, String> {
    let length = glb_length([text.len(), data.len()])?;
    let mut file = Vec::with_capacity(length as usize);
    file.extend(b"glTF\x02\0\0\0");
    file.extend(length.to_le_bytes());
    for (kind, bytes, padding) in [(b"JSON", text, b' '), (b"BIN\0", data, 0)] {
        if !bytes.is_empty() {
            file.extend((bytes.len().next_multiple_of(4) as u32).to_le_bytes());
            file.extend(kind);
            file.extend(bytes);
            file.resize(file.len().next_multiple_of(4), padding);
        }
    }
    Ok(file)
}

/// The length of a GLB file whose chunks hold this many bytes.
fn glb_length(chunks: [usize; 2]) -> Result<u32, String> {
    let chunks = chunks.into_iter().filter(|&bytes| bytes > 0);
    let padded = chunks.map(|bytes| CHUNK_HEADER_BYTES + bytes.next_multiple_of(4));
    let length = HEADER_BYTES + padded.sum::<usize>();
    u32::try_from(length).map_err(|_| {
        format!("it would have {length} bytes, and GLB holds less than 4 GiB (.gltf has no limit)")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_glb_file_of_4_gib_is_refused() {
        assert_eq!(glb_length([2, 0]), Ok(24));
        assert_eq!(glb_length([2, (1 << 32) - 36]), Ok(u32::MAX - 3));
        assert!(glb_length([2, (1 << 32) - 35]).unwrap_err().contains("4 GiB"));
    }
}
