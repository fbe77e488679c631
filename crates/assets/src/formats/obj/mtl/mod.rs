//! The materials of an OBJ file.

mod channels;
mod definition;
mod index;
mod maps;
mod pbr;
mod textures;

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use rayon::prelude::*;

use self::definition::Definition;
use self::index::Index;
use self::maps::Role;
use self::textures::Textures;
use crate::formats::surface;
use crate::loading::{Loading, Result, in_order};
use crate::{Handle, Material, Summary, text};

pub(super) struct Library {
    definitions: Vec<Definition>,
    /// For each name that the model uses, its definition if there is one.
    used: Vec<Option<usize>>,
}

impl Library {
    /// `statements` are the rests of the `mtllib` lines. The first of `names` stands for no name.
    pub fn read(loading: &Loading, statements: &[String], names: &[String]) -> Result<Self> {
        let mut definitions = Vec::new();
        let files = files(loading, statements, names.len() > 1)?;
        for path in &files {
            match loading.read(path) {
                Ok(bytes) => {
                    let parsed = definition::parse(&text::decode(&bytes), path, loading);
                    definitions.extend(parsed.map_err(|fault| fault.at(format!("{path:?}")))?);
                }
                Err(fault) => {
                    loading.warn(format!("{}; its materials are missing", fault.tolerate()?))
                }
            }
        }
        let index = Index::new(&definitions, loading);
        let find = |name: &String| {
            let found = index.find(name, loading);
            // Blender writes these for a face with no material.
            let means_none = ["", "(null)", "None"].contains(&name.as_str());
            if found.is_none() && !means_none && (!files.is_empty() || statements.is_empty()) {
                loading
                    .warn(format!("the material {name:?} is not defined; a plain one stands in"));
            }
            found
        };
        let mut used: Vec<_> = std::iter::once(None).chain(names[1..].iter().map(find)).collect();
        if let ([_], [only]) = (names, &definitions[..]) {
            loading
                .warn(format!("it has no usemtl, so its only material, {:?}, was used", only.name));
            used[0] = Some(0);
        }
        Ok(Self { definitions, used })
    }

    pub fn has_relief(&self, material: u32) -> bool {
        let maps = self.used[material as usize].map(|index| &self.definitions[index].maps);
        maps.is_some_and(|maps| maps.contains_key(&Role::Bump) || maps.contains_key(&Role::Normal))
    }

    /// One for each name that the model uses.
    pub fn materials(&self, loading: &Loading, has_colors: bool) -> Result<Vec<Handle<Material>>> {
        let wanted: BTreeSet<usize> = self.used.iter().flatten().copied().collect();
        let textures =
            Textures::read(loading, wanted.iter().map(|&index| &self.definitions[index]))?;
        let convert = |&index: &usize| {
            Ok((index, Handle::new(pbr::material(&self.definitions[index], &textures, loading)?)))
        };
        let made: HashMap<_, _> = in_order(wanted.par_iter().map(convert))?.into_iter().collect();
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

/// Each once. With none to be found, the file that shares the model's name will do.
fn files(loading: &Loading, statements: &[String], uses_materials: bool) -> Result<Vec<PathBuf>> {
    let (mut files, mut seen) = (Vec::new(), BTreeSet::new());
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
                Err(fault) => {
                    loading.warn(format!("{}; its materials are missing", fault.tolerate()?))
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

/// Spaces separate names and occur within them, so each ".mtl" ends one.
fn split_names(statement: &str) -> Vec<&str> {
    let (mut names, mut start, lower) = (Vec::new(), 0, statement.to_ascii_lowercase());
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
