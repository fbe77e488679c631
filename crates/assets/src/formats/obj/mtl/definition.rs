//! Reads an MTL file into what it says, with no meaning given to it yet.

use std::collections::BTreeMap;
use std::path::Path;

use glam::{DVec3, Vec3};

use super::maps::{Map, Role};
use crate::loading::{Loading, Result};
use crate::text::{Lines, Words, quoted};

const COLORS: &[&str] = &["kd", "ks", "ke", "tf", "kt"];
const NUMBERS: &[&str] =
    &["ns", "ni", "d", "tr", "illum", "pr", "pm", "ps", "pc", "pcr", "aniso", "anisor"];
/// Ambient colours stand in for light that is computed here. The others tune ray tracers.
const HARMLESS: &[&str] = &["ka", "map_ka", "sharpness", "map_aat", "km"];

/// Keys are in lower case.
#[derive(Default, PartialEq)]
pub(super) struct Definition {
    pub name: String,
    colors: BTreeMap<&'static str, Vec3>,
    numbers: BTreeMap<&'static str, f32>,
    pub maps: BTreeMap<Role, Map>,
}

impl Definition {
    pub fn color(&self, key: &str) -> Option<Vec3> {
        self.colors.get(key).copied()
    }

    pub fn number(&self, key: &str) -> Option<f32> {
        self.numbers.get(key).copied()
    }

    /// Tells whether the statement is one that is understood.
    fn add(&mut self, keyword: &str, mut words: Words, folder: &Path) -> Result<bool> {
        let among = |keys: &[&'static str]| keys.iter().copied().find(|&key| key == keyword);
        let option = words.clone().next();
        if let Some(role) = Role::named(keyword) {
            self.maps.extend(Map::parse(words, folder)?.map(|map| (role, map)));
        } else if option.is_none() || among(HARMLESS).is_some() {
            return Ok(true);
        } else if let Some(key) =
            among(COLORS).filter(|_| !matches!(option, Some(b"spectral" | b"xyz")))
        {
            let mut channels = [0.0; 3];
            match words.numbers(&mut channels, 1)? {
                1 => channels = [channels[0]; 3],
                2 => return Err("a colour has two numbers, and needs one or three".into()),
                _ => {}
            }
            self.colors.insert(key, DVec3::from(channels).as_vec3().max(Vec3::ZERO));
        } else if let Some(key) = among(NUMBERS) {
            if option == Some(b"-halo") {
                words.next();
            }
            self.numbers.insert(key, words.number()? as f32);
        } else {
            return Ok(false);
        }
        Ok(true)
    }
}

pub(super) fn parse(text: &str, path: &Path, loading: &Loading) -> Result<Vec<Definition>> {
    let (mut definitions, mut lines) = (Vec::<Definition>::new(), Lines::new(text.as_bytes(), 0));
    let folder = path.parent().unwrap_or(Path::new(""));
    while let Some((line, statement)) = lines.statement() {
        let mut words = Words::new(statement);
        let Some(word) = words.next() else { continue };
        let keyword = String::from_utf8_lossy(word).to_ascii_lowercase();
        if keyword == "newmtl" {
            definitions.push(Definition {
                name: crate::formats::obj::name(words.rest()),
                ..Definition::default()
            });
            continue;
        }
        // Blender keeps its physically based maps under the classic names.
        let keyword = match keyword.as_str() {
            "map_ns" if text.starts_with("# Blender") => "map_pr",
            "map_refl" | "refl" if text.starts_with("# Blender") => "map_pm",
            keyword => keyword,
        };
        // Exporters have many statements of their own, and any of them may name an image.
        if !COLORS.iter().chain(NUMBERS).any(|known| *known == keyword)
            && let Ok(Some(map)) = Map::parse(words, folder)
        {
            loading.mention(folder, &map.spellings());
        }
        let added =
            definitions.last_mut().map_or(Ok(false), |last| last.add(keyword, words, folder));
        if !added.map_err(|fault| fault.at(format!("line {line}")))? {
            loading.warn(format!(
                "the material statement {} is not supported, and was ignored",
                quoted(word)
            ));
        }
    }
    Ok(definitions)
}
