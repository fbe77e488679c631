//! Parses an MTL file into its statements, which `pbr` then interprets.

use std::collections::BTreeMap;
use std::path::Path;

use glam::{DVec3, Vec3};

use super::dialect::Dialect;
use super::maps::{Map, MapKind};
use crate::loading::{LoadContext, Result};
use crate::repairs::udim::Tile;
use crate::text::{NumberFormat, Words, quoted};

const COLORS: &[&str] = &["ka", "kd", "ks", "ke", "tf", "kt"];
const NUMBERS: &[&str] =
    &["ns", "ni", "d", "tr", "illum", "pr", "pm", "ps", "pc", "pcr", "aniso", "anisor"];
/// Statements that only tune ray tracers.
const IGNORED_STATEMENTS: &[&str] = &["sharpness", "map_aat", "km"];

/// One material as its file defines it. The keys are in lower case.
#[derive(Clone, Default, PartialEq)]
pub(super) struct MtlMaterial {
    pub name: String,
    pub dialect: Dialect,
    colors: BTreeMap<&'static str, Vec3>,
    numbers: BTreeMap<&'static str, f32>,
    pub maps: BTreeMap<MapKind, Map>,
}

impl MtlMaterial {
    pub fn color(&self, key: &str) -> Option<Vec3> {
        self.colors.get(key).copied()
    }

    pub fn number(&self, key: &str) -> Option<f32> {
        self.numbers.get(key).copied()
    }

    pub fn is_invisible(&self) -> bool {
        self.number("d") == Some(0.0) && self.number("illum").is_none_or(|model| model < 4.0)
    }

    pub fn make_opaque(&mut self) {
        self.numbers.insert("d", 1.0);
    }

    pub fn is_tiled(&self) -> bool {
        self.maps.values().any(Map::is_tiled)
    }

    /// The same material with the images of one UDIM tile.
    pub fn for_tile(&self, tile: Tile) -> Self {
        let mut material = self.clone();
        for map in material.maps.values_mut() {
            map.file = tile.file_name(&map.file);
        }
        material
    }

    /// Adds a statement, and returns whether it is understood. A value that is not finite is
    /// ignored.
    fn add(
        &mut self,
        keyword: &str,
        mut words: Words,
        folder: &Path,
        number_format: &mut NumberFormat,
    ) -> Result<bool> {
        let among = |keys: &[&'static str]| keys.iter().copied().find(|&key| key == keyword);
        let option = words.clone().next();
        if let Some(role) = MapKind::named(keyword) {
            if let Some(map) = Map::parse(words, folder)? {
                self.maps.insert(role, map);
            }
        } else if option.is_none() || among(IGNORED_STATEMENTS).is_some() {
            return Ok(true);
        } else if keyword == "ka" && !self.dialect.is_principled() {
            // An ambient colour stands in for light that is computed here.
            return Ok(true);
        } else if let Some(key) = among(COLORS)
            && !matches!(option, Some(b"spectral" | b"xyz"))
        {
            let mut channels = [0.0; 3];
            match words.numbers(&mut channels, 1, number_format)? {
                1 => channels = [channels[0]; 3],
                2 => return Err("a colour has two numbers, and needs one or three".into()),
                _ => {}
            }
            let color = DVec3::from(channels).as_vec3();
            if color.is_finite() {
                self.colors.insert(key, color.max(Vec3::ZERO));
            }
        } else if let Some(key) = among(NUMBERS) {
            if option == Some(b"-halo") {
                words.next();
            }
            let number = words.number(number_format)? as f32;
            if number.is_finite() {
                self.numbers.insert(key, number);
            }
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    /// Drops the ambient map, which copies the diffuse one, or uses it where there is no diffuse
    /// map.
    fn resolve_ambient_map(&mut self, loading: &LoadContext) {
        if let Some(map) = self.maps.remove(&MapKind::Ambient)
            && !self.maps.contains_key(&MapKind::Diffuse)
        {
            loading.warn("some materials have no map_Kd, so their map_Ka stands in for it".into());
            self.maps.insert(MapKind::Diffuse, map);
        }
    }
}

/// Whether an OBJ file's statement is one of MTL's.
pub(crate) fn is_keyword(word: &[u8]) -> bool {
    let keyword = String::from_utf8_lossy(&word[..word.len().min(16)]).to_ascii_lowercase();
    MapKind::named(&keyword).is_some()
        || [&["newmtl"], COLORS, NUMBERS, IGNORED_STATEMENTS]
            .iter()
            .any(|keys| keys.contains(&keyword.as_str()))
}

/// Reads the statements of one file, one by one.
pub(super) struct Parser<'a> {
    loading: &'a LoadContext<'a>,
    folder: &'a Path,
    dialect: Dialect,
    number_format: NumberFormat,
    definitions: Vec<MtlMaterial>,
}

impl<'a> Parser<'a> {
    pub fn new(path: &'a Path, dialect: Dialect, loading: &'a LoadContext) -> Self {
        let folder = path.parent().unwrap_or(Path::new(""));
        Self {
            loading,
            folder,
            dialect,
            number_format: NumberFormat::default(),
            definitions: Vec::new(),
        }
    }

    pub fn add(&mut self, line: usize, statement: &[u8]) -> Result<()> {
        let Self { loading, folder, dialect, .. } = *self;
        let mut words = Words::new(statement);
        let Some(word) = words.next() else { return Ok(()) };
        let keyword = String::from_utf8_lossy(word).to_ascii_lowercase();
        let keyword = match keyword.as_str() {
            "newmtl" => {
                let name = crate::formats::obj::name(words.rest());
                self.definitions.push(MtlMaterial { name, dialect, ..MtlMaterial::default() });
                return Ok(());
            }
            "map_ns" if dialect.is_blender => "map_pr",
            "map_refl" | "refl" if dialect.is_blender => "map_pm",
            keyword => keyword,
        };
        // Exporters have many statements of their own, and any of them may name an image.
        if !COLORS.iter().chain(NUMBERS).any(|known| *known == keyword)
            && let Ok(Some(map)) = Map::parse(words, folder)
        {
            loading.note_reference(folder, &map.spellings());
        }
        let last = self.definitions.last_mut();
        let added = last
            .map_or(Ok(false), |last| last.add(keyword, words, folder, &mut self.number_format));
        if !added.map_err(|error| error.at(format!("line {line}")))? {
            loading.warn(format!(
                "the material statement {} is not supported, and was ignored",
                quoted(word)
            ));
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<Vec<MtlMaterial>> {
        self.number_format.rule_out_thousands();
        self.number_format.report(self.loading)?;
        for material in self.definitions.iter_mut() {
            material.resolve_ambient_map(self.loading);
        }
        Ok(self.definitions)
    }
}
