//! What slicers keep beside the model: names, filaments, and which volumes are printed.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::PathBuf;

use glam::Vec4;
use serde::Deserialize;

use super::package::read_entry;
use super::properties::parse_color;
use super::stream::{self, Stream, Tag};
use crate::loading::{LoadContext, Result};
use crate::text;

/// The entries with the settings of objects: Bambu Studio's and OrcaSlicer's, and PrusaSlicer's.
const OBJECT_SETTINGS: [&str; 2] =
    ["Metadata/model_settings.config", "Metadata/Slic3r_PE_model.config"];
const BAMBU_PROJECT: &str = "Metadata/project_settings.config";
const PRUSA_PROJECT: &str = "Metadata/Slic3r_PE.config";
/// No printer has more filaments.
const MAX_FILAMENTS: usize = 256;
/// The colour of a filament that has none, so that the later ones keep their numbers.
const GREY: Vec4 = Vec4::new(0.5, 0.5, 0.5, 1.0);

#[derive(Default)]
pub(super) struct Project {
    /// The linear colour of each filament.
    pub filaments: Vec<Vec4>,
    /// The settings of the root part's objects, by their ids.
    pub objects: BTreeMap<u32, ObjectSettings>,
}

#[derive(Default)]
pub(super) struct ObjectSettings {
    pub own: Settings,
    /// PrusaSlicer's volumes, which are ranges of the object's triangles.
    pub volumes: Vec<(Range<usize>, Settings)>,
    /// Bambu Studio's parts, by the id of their components, in order where that repeats.
    pub parts: BTreeMap<u32, Vec<Settings>>,
}

#[derive(Default)]
pub(super) struct Settings {
    pub name: Option<String>,
    /// The number of the filament, from 1, unless it is inherited.
    pub filament: Option<usize>,
    pub role: Role,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Role {
    #[default]
    Printed,
    /// It is cut out of the other volumes.
    Negative,
    /// It changes the settings or the supports of what it overlaps.
    Modifier,
}

impl Project {
    /// Reads the settings among the entries that `entry` finds. Damaged ones are a warning.
    pub fn read(entry: impl Fn(&str) -> Option<PathBuf>, loading: &LoadContext) -> Result<Self> {
        let mut project = Self::default();
        for name in OBJECT_SETTINGS.into_iter().chain([PRUSA_PROJECT, BAMBU_PROJECT]) {
            let Some(path) = entry(name) else { continue };
            let outcome = read_entry(&path, loading, |bytes| {
                match name {
                    BAMBU_PROJECT => project.filaments = bambu_filaments(&text::decode(bytes))?,
                    PRUSA_PROJECT => project.filaments = prusa_filaments(&text::decode(bytes)),
                    _ => stream::parse(bytes, loading, |xml, root| {
                        project.read_objects(xml, &root, loading)
                    })?,
                }
                Ok(())
            });
            if let Err(error) = outcome {
                loading.warn(format!("{}; those settings were left out", error.into_warning()?));
            }
        }
        Ok(project)
    }

    fn read_objects(&mut self, xml: &mut Stream, root: &Tag, loading: &LoadContext) -> Result<()> {
        while let Some(tag) = xml.child_of(root)? {
            if tag.name() != b"object" {
                continue;
            }
            let mut object = ObjectSettings::default();
            while let Some(inner) = xml.child_of(&tag)? {
                loading.reserve(1, 4 * size_of::<Settings>(), "setting")?;
                match inner.name() {
                    b"volume" => {
                        let first = inner.required_index("firstid")? as usize;
                        let last = inner.required_index("lastid")? as usize;
                        object.volumes.push((first..last + 1, Settings::read(xml, &inner)?));
                    }
                    b"part" => {
                        let parts = object.parts.entry(inner.required_index("id")?).or_default();
                        parts.push(Settings::read(xml, &inner)?);
                    }
                    _ => object.own.set(&inner)?,
                }
            }
            self.objects.insert(tag.required_index("id")?, object);
        }
        Ok(())
    }
}

impl Settings {
    fn read(xml: &mut Stream, tag: &Tag) -> Result<Self> {
        let role = tag.get("subtype")?.as_deref().map(Role::named).unwrap_or_default();
        let mut settings = Self { role, ..Self::default() };
        while let Some(metadata) = xml.child_of(tag)? {
            settings.set(&metadata)?;
        }
        Ok(settings)
    }

    fn set(&mut self, metadata: &Tag) -> Result<()> {
        let (Some(key), Some(value)) = (metadata.get("key")?, metadata.get("value")?) else {
            return Ok(());
        };
        match key.as_str() {
            "name" => self.name = Some(value),
            "extruder" => self.filament = value.parse().ok().filter(|&number| number > 0),
            "volume_type" => self.role = Role::named(&value),
            "modifier" if value == "1" && self.role == Role::Printed => self.role = Role::Modifier,
            _ => {}
        }
        Ok(())
    }
}

impl Role {
    fn named(name: &str) -> Self {
        match name {
            "negative_part" | "NegativeVolume" => Self::Negative,
            "modifier_part" | "support_blocker" | "support_enforcer" => Self::Modifier,
            "ParameterModifier" | "SupportBlocker" | "SupportEnforcer" => Self::Modifier,
            _ => Self::Printed,
        }
    }
}

fn bambu_filaments(json: &str) -> Result<Vec<Vec4>> {
    #[derive(Deserialize)]
    struct Config {
        #[serde(default)]
        filament_colour: Vec<String>,
    }
    let config: Config = serde_json::from_str(json).map_err(|error| error.to_string())?;
    let colors = config.filament_colour.iter().take(MAX_FILAMENTS);
    Ok(colors.map(|color| parse_color(color).unwrap_or(GREY)).collect())
}

/// PrusaSlicer shows an extruder's colour if it has one, and else that of its filament.
fn prusa_filaments(config: &str) -> Vec<Vec4> {
    let [extruders, filaments] = ["extruder_colour", "filament_colour"].map(|key| {
        let mut settings = config.lines().filter_map(|line| line.split_once('='));
        let found = settings.find(|(name, _)| name.trim_matches([';', ' ']) == key);
        let colors = found.into_iter().flat_map(|(_, list)| list.split(';')).take(MAX_FILAMENTS);
        Vec::from_iter(colors.map(|color| parse_color(color.trim_matches([' ', '"']))))
    });
    let color = |i| [&extruders, &filaments].into_iter().find_map(|colors| *colors.get(i)?);
    (0..extruders.len().max(filaments.len())).map(|i| color(i).unwrap_or(GREY)).collect()
}
