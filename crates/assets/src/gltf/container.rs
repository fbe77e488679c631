//! Finds the JSON and the bytes that it refers to: in a GLB, beside the file, or in data URIs.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use percent_encoding::percent_decode_str;

use super::schema::{Asset, Document, Header};
use super::{EXTENSIONS, Result, each};
use crate::{Error, files};

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
);
const CONVERT: &str = "Convert it to glTF 2.0, with Blender for example";

pub(super) struct Container<'a> {
    json: &'a [u8],
    binary: Option<&'a [u8]>,
}

impl<'a> Container<'a> {
    pub fn split(path: &Path, bytes: &'a [u8]) -> crate::Result<Self> {
        if bytes.starts_with(b"glTF\x01\0\0\0") {
            return Err(unsupported(path, "it is glTF 1.0".into(), CONVERT));
        }
        if bytes.starts_with(b"glTF") {
            return Self::split_glb(bytes)
                .map_err(|cause| Error::Broken { path: path.into(), cause });
        }
        let json = bytes.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(bytes);
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        if extension != "gltf" && extension != "glb" && !json.trim_ascii_start().starts_with(b"{") {
            return Err(unsupported(path, "it is neither glTF nor GLB".into(), CONVERT));
        }
        Ok(Self { json, binary: None })
    }

    fn split_glb(bytes: &'a [u8]) -> Result<Self> {
        let word = |at: usize| Some(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?) as usize);
        let length = word(8).ok_or("it ends inside the GLB header")?;
        if length > bytes.len() {
            return Err(format!("it is truncated: it has {} of {length} bytes", bytes.len()));
        }
        let (mut json, mut binary, mut at) = (None, None, 12);
        while let Some(size) = word(at).filter(|_| at + 8 <= length) {
            let data = bytes[at + 8..].get(..size);
            let data = data.ok_or_else(|| format!("the chunk at byte {at} runs past the end"))?;
            match &bytes[at + 4..at + 8] {
                b"JSON" => json = json.or(Some(data)),
                b"BIN\0" => binary = binary.or(Some(data)),
                _ => {}
            }
            at += 8 + size;
        }
        Ok(Self { json: json.ok_or("it has no JSON chunk")?, binary })
    }

    /// Parses the JSON, and refuses versions and extensions that would give a wrong picture.
    pub fn document(&self, path: &Path) -> crate::Result<Document> {
        match serde_json::from_slice::<Document>(self.json) {
            Ok(document) => {
                check_support(path, &document.asset, &document.extensions_required)?;
                Ok(document)
            }
            Err(error) => {
                // Another version has another schema, and that is the cause worth naming.
                if let Ok(header) = serde_json::from_slice::<Header>(self.json) {
                    check_support(path, &header.asset, &header.extensions_required)?;
                }
                Err(Error::Broken {
                    path: path.into(),
                    cause: format!("invalid glTF JSON: {error}"),
                })
            }
        }
    }

    pub fn buffers(&self, document: &Document, folder: &Path) -> Result<Vec<Cow<'a, [u8]>>> {
        each("buffers", &document.buffers, |buffer| {
            let bytes = match &buffer.uri {
                Some(uri) => Cow::Owned(fetch(folder, uri)?),
                None => {
                    Cow::Borrowed(self.binary.ok_or("it has no URI, and there is no GLB chunk")?)
                }
            };
            if bytes.len() < buffer.byte_length {
                let (found, declared) = (bytes.len(), buffer.byte_length);
                return Err(format!("it is truncated: it has {found} of {declared} bytes"));
            }
            Ok(bytes)
        })
    }
}

fn check_support(path: &Path, asset: &Asset, required: &[String]) -> crate::Result<()> {
    let version = &asset.version;
    if version.split('.').next() != Some("2") {
        return Err(unsupported(path, format!("its glTF version is {version:?}"), CONVERT));
    }
    if let Some(least) = asset.min_version.as_ref().filter(|&least| least != "2.0") {
        return Err(unsupported(path, format!("it needs a reader of glTF {least:?}"), CONVERT));
    }
    match required.iter().find(|name| !EXTENSIONS.contains(&name.as_str())) {
        Some(name) => {
            let cause = format!("it requires the extension {name:?}");
            Err(unsupported(path, cause, "Export it again without that extension"))
        }
        None => Ok(()),
    }
}

fn unsupported(path: &Path, cause: String, remedy: &'static str) -> Error {
    Error::Unsupported { path: path.into(), cause, remedy }
}

/// The file that `uri` names, unless it is a data URI or a network address.
pub(super) fn local_path(folder: &Path, uri: &str) -> Option<PathBuf> {
    let is_file = !uri.starts_with("data:") && !uri.contains("://");
    is_file.then(|| folder.join(&*percent_decode_str(uri).decode_utf8_lossy()))
}

pub(super) fn fetch(folder: &Path, uri: &str) -> Result<Vec<u8>> {
    if let Some(path) = local_path(folder, uri) {
        return files::read(&path).map_err(|error| format!("cannot read {path:?}: {error}"));
    }
    match uri.strip_prefix("data:").and_then(|data| data.split_once(',')) {
        Some((kind, text)) if kind.ends_with(";base64") => {
            BASE64.decode(text).map_err(|error| format!("its data URI is not base64: {error}"))
        }
        Some((_, text)) => Ok(percent_decode_str(text).collect()),
        None => Err(format!("{uri:?} is not a file beside the model, and nothing is downloaded")),
    }
}
