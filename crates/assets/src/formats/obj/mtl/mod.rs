//! The materials of an OBJ file.

mod definition;
mod dialect;
mod index;
mod maps;
mod pbr;
mod textures;

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

pub(super) use self::definition::is_keyword;
use self::definition::{MtlMaterial, Parser};
use self::dialect::Dialect;
use self::index::MaterialIndex;
use self::maps::MapKind;
use self::textures::Textures;
use super::first_pass::FirstPass;
use crate::formats::surface;
use crate::loading::{LoadContext, Result, collect_in_order};
use crate::repairs::udim;
use crate::text::{self, Lines};
use crate::{Handle, Material, Node, Slot, Summary};

pub(super) struct MaterialLibrary {
    definitions: Vec<MtlMaterial>,
    /// For each name that the model uses, its definition if there is one.
    used: Vec<Option<usize>>,
    /// Whether the model uses a material that is not there.
    pub is_incomplete: bool,
}

impl MaterialLibrary {
    pub fn read(loading: &LoadContext, first_pass: &FirstPass) -> Result<Self> {
        // The first name stands for faces with no `usemtl`.
        let FirstPass { libraries: statements, material_names: names, .. } = first_pass;
        if loading.ignores_materials {
            let used = vec![None; names.len()];
            return Ok(Self { definitions: Vec::new(), used, is_incomplete: false });
        }
        let mut inline = Parser::new(loading.path, Dialect::of(&first_pass.header, ""), loading);
        for (line, statement) in &first_pass.material_statements {
            inline.add(*line, statement)?;
        }
        let mut definitions = inline.finish()?;
        let files = files(loading, statements, names.len() > 1 && definitions.is_empty())?;
        for path in files.iter().filter(|path| *path != loading.path) {
            match loading.read(path) {
                Ok(bytes) => {
                    let parsed = parse(&text::decode(&bytes), path, &first_pass.header, loading);
                    definitions.extend(parsed.map_err(|error| error.at(format!("{path:?}")))?);
                }
                Err(error) => {
                    loading.warn(format!("{}; its materials are missing", error.into_warning()?))
                }
            }
        }
        let index = MaterialIndex::new(&definitions, loading);
        let find = |name: &String| {
            let found = index.find(name, loading);
            if found.is_none()
                && !is_no_material(name)
                && (!files.is_empty() || statements.is_empty())
            {
                loading
                    .warn(format!("the material {name:?} is not defined; a plain one stands in"));
            }
            found
        };
        let mut used: Vec<_> = std::iter::once(None).chain(names[1..].iter().map(find)).collect();
        if let ([_], [only]) = (&names[..], &definitions[..]) {
            loading
                .warn(format!("it has no usemtl, so its only material, {:?}, was used", only.name));
            used[0] = Some(0);
        }
        let is_incomplete = used
            .iter()
            .zip(names)
            .any(|(definition, name)| definition.is_none() && !is_no_material(name));
        if let Some(first) = used.iter().flatten().next()
            && used.iter().flatten().all(|&index| definitions[index].is_invisible())
        {
            loading.warn(format!(
                "d 0 would make all of it invisible, as in the material {:?}, and was taken to mean opaque",
                definitions[*first].name
            ));
            definitions.iter_mut().for_each(MtlMaterial::make_opaque);
        }
        Ok(Self { definitions, used, is_incomplete })
    }

    /// Whether a material takes its base colour from an image. `made` is its converted form.
    pub fn has_color_map(&self, material: u32, made: &Material) -> bool {
        let maps = self.used[material as usize].map(|index| &self.definitions[index].maps);
        made.textures.contains_key(&Slot::BaseColor)
            || maps.and_then(|maps| maps.get(&MapKind::Diffuse)).is_some_and(|map| map.is_tiled())
    }

    /// Gives each UDIM tile a material of its own. `made` are those of [`materials`](Self::materials).
    pub fn split_tiles(
        &self,
        nodes: &mut [Node],
        made: &[Handle<Material>],
        loading: &LoadContext,
    ) -> Result<()> {
        let defined = self
            .used
            .iter()
            .zip(made)
            .filter_map(|(&index, material)| Some((material.id(), &self.definitions[index?])));
        let tiled = defined.filter(|(_, definition)| definition.is_tiled()).collect();
        udim::split(nodes, &tiled, |wanted| {
            let definitions: Vec<_> =
                wanted.iter().map(|&(definition, tile)| definition.for_tile(tile)).collect();
            let textures = Textures::read(loading, definitions.iter())?;
            collect_in_order(
                definitions
                    .par_iter()
                    .map(|definition| pbr::material(definition, &textures, loading)),
            )
        })
    }

    pub fn has_normal_map(&self, material: u32) -> bool {
        let maps = self.used[material as usize].map(|index| &self.definitions[index].maps);
        maps.is_some_and(|maps| {
            maps.contains_key(&MapKind::Bump) || maps.contains_key(&MapKind::Normal)
        })
    }

    /// A material for each name that the model uses.
    pub fn materials(
        &self,
        loading: &LoadContext,
        has_colors: bool,
    ) -> Result<Vec<Handle<Material>>> {
        let wanted: BTreeSet<usize> = self.used.iter().flatten().copied().collect();
        let textures =
            Textures::read(loading, wanted.iter().map(|&index| &self.definitions[index]))?;
        let convert = |&index: &usize| {
            Ok((index, Handle::new(pbr::material(&self.definitions[index], &textures, loading)?)))
        };
        let made: HashMap<_, _> =
            collect_in_order(wanted.par_iter().map(convert))?.into_iter().collect();
        let plain = Handle::new(surface::plain_material(has_colors));
        Ok(self
            .used
            .iter()
            .map(|index| index.map_or(&plain, |index| &made[&index]).clone())
            .collect())
    }

    pub fn summary(&self) -> Summary {
        let maps = self.definitions.iter().flat_map(|definition| definition.maps.values());
        let files: BTreeSet<_> = maps.map(|map| &map.file).collect();
        Summary { meshes: 0, materials: self.definitions.len(), textures: files.len() }
    }
}

/// Whether a name is one that Blender writes for a face with no material.
fn is_no_material(name: &str) -> bool {
    ["", "(null)", "None"].contains(&name)
}

fn parse(
    text: &str,
    path: &Path,
    model_header: &str,
    loading: &LoadContext,
) -> Result<Vec<MtlMaterial>> {
    let dialect = Dialect::of(&text::header(text.as_bytes()), model_header);
    let mut parser = Parser::new(path, dialect, loading);
    let mut lines = Lines::new(text.as_bytes(), 0);
    while let Some((line, statement)) = lines.statement() {
        parser.add(line, statement)?;
    }
    parser.finish()
}

/// The MTL files that the statements name, each once. If none is found, the file that shares the
/// model's name is used.
fn files(
    loading: &LoadContext,
    statements: &[String],
    uses_materials: bool,
) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    let mut seen = BTreeSet::new();
    let find = |name: &str| loading.find(loading.folder(), &[name.trim_matches('"')]);
    for statement in statements.iter().filter(|statement| seen.insert(*statement)) {
        let look_up = |name: &str| match find(name) {
            // With no ".mtl" to end them, only trying tells one name from several.
            Err(_)
                if name.contains([' ', '\t']) && !name.to_ascii_lowercase().ends_with(".mtl") =>
            {
                name.split_ascii_whitespace().map(find).collect()
            }
            found => vec![found],
        };
        for found in split_names(statement).into_iter().flat_map(look_up) {
            match found {
                Ok(path) if files.contains(&path) => {}
                Ok(path) => files.push(path),
                Err(error) => {
                    loading.warn(format!("{}; its materials are missing", error.into_warning()?))
                }
            }
        }
    }
    let twin = loading.path.with_extension("mtl");
    let twin = twin.file_name().unwrap_or_default().to_string_lossy();
    if files.is_empty()
        && uses_materials
        && let Ok(path) = find(&twin)
    {
        loading.warn(format!("its materials were looked for in {twin:?}, which it does not name"));
        files.push(path);
    }
    Ok(files)
}

/// Splits an `mtllib` statement. Spaces both separate names and occur in them, so each ".mtl" ends
/// a name.
fn split_names(statement: &str) -> Vec<&str> {
    let mut names = Vec::new();
    let mut start = 0;
    let lower = statement.to_ascii_lowercase();
    for (place, extension) in lower.match_indices(".mtl") {
        let end = place + extension.len();
        if statement[end..].chars().next().is_none_or(|next| " \t\"#".contains(next)) {
            names.push(statement[start..end].trim_start_matches([' ', '\t', '"']));
            start = end;
        }
    }
    names.push(without_comment(&statement[start..]).trim_start_matches([' ', '\t', '"']));
    names.into_iter().take_while(|name| !name.is_empty() && !name.starts_with('#')).collect()
}

fn without_comment(text: &str) -> &str {
    let start = [" #", "\t#"].iter().filter_map(|mark| text.find(mark)).min();
    text[..start.unwrap_or(text.len())].trim_end()
}
