//! A texture statement: options, and a file's name.

use std::path::{Path, PathBuf};

use glam::{DVec2, Vec2};

use crate::loading::Result;
use crate::repairs::udim;
use crate::text::Words;
use crate::{Handle, Image, Texture, Wrap};

/// The material property that a map drives.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum MapKind {
    Ambient,
    Diffuse,
    Specular,
    Exponent,
    Emission,
    Opacity,
    Bump,
    Normal,
    Roughness,
    Metallic,
    Sheen,
}

impl MapKind {
    pub fn named(keyword: &str) -> Option<Self> {
        Some(match keyword {
            "map_ka" => Self::Ambient,
            "map_kd" => Self::Diffuse,
            "map_ks" => Self::Specular,
            "map_ns" => Self::Exponent,
            "map_ke" => Self::Emission,
            "map_d" | "map_opacity" => Self::Opacity,
            "map_bump" | "bump" => Self::Bump,
            "norm" | "map_norm" | "map_kn" | "map_normal" => Self::Normal,
            "map_pr" => Self::Roughness,
            "map_pm" => Self::Metallic,
            "map_ps" => Self::Sheen,
            _ => return None,
        })
    }
}

#[derive(Clone, PartialEq)]
pub(super) struct Map {
    /// The folder of the MTL file.
    pub folder: PathBuf,
    /// The file's name as it is written, with any comment.
    pub file: String,
    pub bump_scale: f32,
    /// The letter after `-imfchan`.
    pub channel: Option<u8>,
    scale: Vec2,
    offset: Vec2,
    clamps: bool,
}

impl Map {
    /// Parses a statement, or gives `None` if it names no file. Options may come before the name or
    /// after it.
    pub fn parse(mut words: Words, folder: &Path) -> Result<Option<Self>> {
        let mut map = Self {
            folder: folder.into(),
            file: String::new(),
            bump_scale: 1.0,
            channel: None,
            scale: Vec2::ONE,
            offset: Vec2::ZERO,
            clamps: false,
        };
        while map.take_option(&mut words)? {}
        let start = words.rest();
        let mut length = start.len();
        while words.next().is_some() {
            let remaining = words.rest().len();
            // A name such as "wood -s.png" only looks as if it had an option.
            let mut tried = (map.clone(), words);
            while tried.0.take_option(&mut tried.1).unwrap_or(false) {}
            if tried.1.rest().len() < remaining && tried.1.is_finished() {
                map = tried.0;
                length = start.len() - remaining;
                break;
            }
            words = tried.1;
        }
        map.file = String::from_utf8_lossy(start[..length].trim_ascii()).into_owned();
        // Exporters write a folder alone for a map that was never chosen.
        let is_folder = map.file == "." || map.spellings()[0].ends_with(['/', '\\']);
        let is_named = !map.file.is_empty() && !map.file.starts_with("# ") && !is_folder;
        Ok(is_named.then_some(map))
    }

    /// Parses the next option, and returns whether there was one.
    fn take_option(&mut self, words: &mut Words) -> Result<bool> {
        let mut after = *words;
        match after.next().unwrap_or_default() {
            b"-bm" => self.bump_scale = after.setting()? as f32,
            b"-s" => self.scale = pair(&mut after, 1.0)?,
            b"-o" => self.offset = pair(&mut after, 0.0)?,
            b"-t" | b"-mm" | b"-boost" | b"-texres" => _ = pair(&mut after, 0.0)?,
            b"-clamp" => self.clamps = switch(&mut after),
            b"-blendu" | b"-blendv" | b"-cc" => _ = switch(&mut after),
            b"-imfchan" => self.channel = after.next().map(|word| word[0]),
            b"-type" | b"-colorspace" => _ = after.next(),
            _ => return Ok(false),
        }
        *words = after;
        Ok(true)
    }

    /// The file's name with and without what could be a comment, and without quotes.
    pub fn spellings(&self) -> [&str; 2] {
        let whole = self.file.as_str();
        let short = super::without_comment(&self.file);
        // 3ds Max names images as in "Map #1.png", but no name has a lone "#".
        let has_comment = whole.split_ascii_whitespace().any(|word| word == "#");
        if has_comment { [short, whole] } else { [whole, short] }.map(|name| name.trim_matches('"'))
    }

    pub fn is_tiled(&self) -> bool {
        udim::is_pattern(&self.file)
    }

    pub fn texture(&self, image: Handle<Image>) -> Texture {
        let mut texture = Texture::new(image);
        texture.sampling.wrap = [if self.clamps { Wrap::Clamp } else { Wrap::Repeat }; 2];
        texture.scale = self.scale;
        // The options measure v up the image, and the mesh's coordinates were turned to run down.
        texture.offset = Vec2::new(self.offset.x, 1.0 - self.scale.y - self.offset.y);
        texture
    }
}

/// Parses an on/off value. An option with no value is on.
fn switch(words: &mut Words) -> bool {
    let mut after = *words;
    let is_on = match &after.next().unwrap_or_default().to_ascii_lowercase()[..] {
        b"on" | b"1" | b"true" => true,
        b"off" | b"0" | b"false" => false,
        _ => return true,
    };
    *words = after;
    is_on
}

/// The first two of one to three numbers.
fn pair(words: &mut Words, default: f64) -> Result<Vec2> {
    let mut numbers = [words.setting()?, default, default];
    for number in &mut numbers[1..] {
        let mut after = *words;
        let Ok(value) = after.setting() else { break };
        *number = value;
        *words = after;
    }
    Ok(DVec2::from_slice(&numbers).as_vec2())
}
