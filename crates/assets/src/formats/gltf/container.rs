//! Finds the JSON and the bytes that it refers to: in a GLB, beside the file, or in data URIs.

use std::borrow::Cow;
use std::path::PathBuf;

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use percent_encoding::percent_decode_str;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::schema::{Asset, Document, Header};
use super::{CESIUM_RTC, EXTENSIONS, Result, read_each};
use crate::loading::{LoadContext, LoadError, broken};
use crate::repairs::udim;
use crate::text;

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
    pub fn split(bytes: &'a [u8]) -> Result<Self> {
        match bytes {
            [] => Err("it is empty".into()),
            [b'g', b'l', b'T', b'F', 1, 0, 0, 0, ..] => {
                Err(LoadError::unsupported("it is glTF 1.0", CONVERT))
            }
            [b'g', b'l', b'T', b'F', ..] => Self::split_glb(bytes),
            json => Ok(Self { json, binary: None }),
        }
    }

    fn split_glb(bytes: &'a [u8]) -> Result<Self> {
        let word = |at: usize| Some(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?) as usize);
        let length = word(8).ok_or("it ends inside the GLB header")?;
        if length > bytes.len() {
            return Err(broken!("it is truncated: it has {} of {length} bytes", bytes.len()));
        }
        let mut json = None;
        let mut binary = None;
        let mut at = 12;
        while at + 8 <= length
            && let Some(size) = word(at)
        {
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
    pub fn document(&self, loading: &LoadContext) -> Result<Document> {
        let json = text::decode(self.json);
        // Some writers pad the chunk with zeros in place of spaces.
        let json = json.trim_end_matches('\0');
        parse_document(json).or_else(|error| {
            let plain = text::replace_non_finite(json, "null").ok_or(error)?;
            loading.note_non_finite();
            parse_document(&without_nulls(&plain)?)
        })
    }

    pub fn buffers(
        &self,
        document: &Document,
        loading: &LoadContext,
    ) -> Result<Vec<Cow<'a, [u8]>>> {
        let is_compressed =
            document.buffer_views.iter().any(|view| view.extensions.meshopt.is_some());
        read_each("buffers", &document.buffers, |buffer| {
            let bytes = match (&buffer.uri, &buffer.extensions.meshopt) {
                // A fallback buffer is only for readers that cannot decompress.
                (_, Some(meshopt)) if meshopt.fallback => return Ok(Cow::default()),
                (Some(uri), _) => Cow::Owned(fetch(loading, uri)?),
                (None, _) => Cow::Borrowed(self.binary.unwrap_or_default()),
            };
            // A fallback need not be marked, and then has no data.
            if buffer.uri.is_none() && bytes.len() < buffer.byte_length && is_compressed {
                return Ok(Cow::default());
            }
            if buffer.uri.is_none() && self.binary.is_none() {
                return Err("it has no URI, and there is no GLB chunk".into());
            }
            loading.reserve(bytes.len(), 1, "bytes")?;
            if bytes.len() < buffer.byte_length {
                let found = bytes.len();
                let declared = buffer.byte_length;
                return Err(broken!("it is truncated: it has {found} of {declared} bytes"));
            }
            Ok(bytes)
        })
    }
}

/// Removes each member that is null or a list with a null, so that it takes its default. A node
/// that may draw is refused instead, if its transform has a null.
fn without_nulls(json: &str) -> Result<String> {
    fn has_null(value: &Value) -> bool {
        value.is_null() || value.as_array().is_some_and(|all| all.iter().any(Value::is_null))
    }
    fn prune(value: &mut Value) {
        match value {
            Value::Array(values) => values.iter_mut().for_each(prune),
            Value::Object(members) => {
                members.retain(|_, member| !has_null(member));
                members.values_mut().for_each(prune);
            }
            _ => {}
        }
    }
    let mut document: Value = parse(json)?;
    for node in document.get_mut("nodes").and_then(Value::as_array_mut).into_iter().flatten() {
        let may_draw = node.get("mesh").or(node.get("children")).is_some();
        let keys = ["matrix", "translation", "rotation", "scale"];
        if may_draw && keys.iter().any(|key| node.get(key).is_some_and(has_null)) {
            // No float holds this, so the node is refused if it is in the scene.
            node["matrix"] = Value::from_iter([f64::MAX; 16]);
        }
    }
    prune(&mut document);
    Ok(document.to_string())
}

fn parse_document(json: &str) -> Result<Document> {
    let parsed = parse::<Document>(json);
    match &parsed {
        Ok(document) => check_support(&document.asset, &document.extensions_required)?,
        // Another version has another schema, and that is the cause worth naming.
        Err(_) => {
            if let Ok(header) = serde_json::from_str::<Header>(json) {
                check_support(&header.asset, &header.extensions_required)?;
            }
        }
    }
    parsed
}

/// Reads the whole of a file's JSON, or a part.
pub(super) fn parse<T: DeserializeOwned>(json: &str) -> Result<T> {
    serde_json::from_str(json).or_else(|error| {
        with_plain_integers(json).ok_or_else(|| broken!("invalid glTF JSON: {error}"))
    })
}

/// glTF lets an integer be written as 3.0, which serde does not.
fn with_plain_integers<T: DeserializeOwned>(json: &str) -> Option<T> {
    fn simplify(value: &mut Value) {
        match value {
            Value::Array(values) => values.iter_mut().for_each(simplify),
            Value::Object(values) => values.values_mut().for_each(simplify),
            _ => {
                let whole = value.as_f64().filter(|&number| number as u32 as f64 == number);
                *value = whole.map_or(value.take(), |number| (number as u32).into());
            }
        }
    }
    let mut value = serde_json::from_str(json).ok()?;
    simplify(&mut value);
    serde_json::from_str(&value.to_string()).ok()
}

fn check_support(asset: &Asset, required: &[String]) -> Result<()> {
    let version = &asset.version;
    if version.split('.').next() != Some("2") {
        return Err(LoadError::unsupported(format!("its glTF version is {version:?}"), CONVERT));
    }
    if let Some(least) = asset.min_version.as_ref().filter(|&least| least != "2.0") {
        return Err(LoadError::unsupported(
            format!("it needs a reader of glTF {least:?}"),
            CONVERT,
        ));
    }
    match required.iter().find(|name| !EXTENSIONS.contains(&name.as_str()) && *name != CESIUM_RTC) {
        Some(name) => {
            let cause = format!("it requires the extension {name:?}");
            Err(LoadError::unsupported(cause, "Export it again without that extension"))
        }
        None => Ok(()),
    }
}

/// The spellings of the file that `uri` names, unless it holds its data itself.
fn spellings(uri: &str) -> Option<[Cow<'_, str>; 2]> {
    // Many writers do not encode names, and then a percent sign is just that.
    (!uri.starts_with("data:")).then(|| [percent_decode_str(uri).decode_utf8_lossy(), uri.into()])
}

/// Tells `loading` of every file that the document names, whether or not it is used.
pub(super) fn note_files(document: &Document, loading: &LoadContext) {
    let buffers = document.buffers.iter().map(|buffer| &buffer.uri);
    let uris = buffers.chain(document.images.iter().map(|image| &image.uri)).flatten();
    for [decoded, literal] in uris.filter_map(|uri| spellings(uri)) {
        loading.note_reference(loading.folder(), &[&decoded, &literal]);
        loading.count_file(loading.folder(), &[&decoded, &literal]);
    }
}

/// The name in `uri`, if it stands for a set of UDIM tiles.
pub(super) fn udim_pattern(uri: &str) -> Option<String> {
    let [decoded, _] = spellings(uri)?;
    udim::is_pattern(&decoded).then(|| decoded.into())
}

/// The file that `uri` names, unless it holds its data itself.
pub(super) fn file(loading: &LoadContext, uri: &str) -> Result<Option<PathBuf>> {
    let Some([decoded, literal]) = spellings(uri) else { return Ok(None) };
    loading.find(loading.folder(), &[&decoded, &literal]).map(Some)
}

/// The bytes that `uri` stands for.
pub(super) fn fetch(loading: &LoadContext, uri: &str) -> Result<Vec<u8>> {
    if let Some(path) = file(loading, uri)? {
        return loading.read(&path);
    }
    let bytes = match uri.split_once(',').ok_or("its data URI has no comma")? {
        (kind, text) if kind.ends_with(";base64") => BASE64
            .decode(text.replace(['\r', '\n', ' '], ""))
            .map_err(|error| broken!("its data URI is not base64: {error}"))?,
        (_, text) => percent_decode_str(text).collect(),
    };
    Ok(bytes)
}
