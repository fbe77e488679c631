//! Custom materials. Their shaders are compiled into variants of the passes that reach materials, and
//! a scene with none runs the passes that were compiled with the engine.
//!
//! A parameter keeps its slot for good, by name. So rows need not change when a shader is edited, and
//! each pipeline can take up the edit in its own time.

mod glue;
mod parameters;
mod tokens;
mod translate;

use std::any::TypeId;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use parking_lot::Mutex;
use pyrolith_assets::MaterialShader;
use pyrolith_graph::Program;
use pyrolith_shader::{Reloadable, Snapshot, Source, Watcher};
use rustc_hash::FxHashMap;

use self::glue::Part;
pub(crate) use self::parameters::{Kind, pack, texture_of};
use self::translate::Translation;
use crate::resident::classes::Class;
use crate::shaders::{OPTION_AREA_LIGHTS, OPTION_SIZED_LIGHTS, shader_library};

/// How one material uses a shader.
pub(crate) struct ShaderUse {
    pub id: u32,
    pub list: u32,
    /// The slot and kind of each value that it gives.
    pub given: Vec<(usize, Kind)>,
}

/// How the materials of one world use each shader, by its id.
#[derive(Default)]
pub(crate) struct ShaderUses(BTreeMap<u32, UseTotals>);

#[derive(Default)]
struct UseTotals {
    /// A bit for each list of triangles.
    lists: u32,
    given: BTreeSet<(usize, Kind)>,
}

impl<'a> FromIterator<&'a ShaderUse> for ShaderUses {
    fn from_iter<I: IntoIterator<Item = &'a ShaderUse>>(uses: I) -> Self {
        let mut all = Self::default();
        for ShaderUse { id, list, given } in uses {
            let totals = all.0.entry(*id).or_default();
            totals.lists |= 1 << list;
            totals.given.extend(given);
        }
        all
    }
}

/// The materials that a pass can meet.
#[derive(Clone, Copy)]
pub(crate) enum MaterialFilter<'a> {
    All,
    /// The materials of an opaque class, in a pass with these lighting options.
    Class {
        class: &'a Class,
        options: u32,
    },
    /// The `surface()` and `coverage()` of the materials in a list of triangles.
    Shading(u32),
    /// Only the `coverage()` of the materials in the lists that have a bit.
    Coverage(u32),
}

/// The macros that cut unused code from a pass. Drivers spend time even on code that specialization
/// removes, and a user waits for that after each edit.
type Omissions = [Option<&'static str>; 2];

impl MaterialFilter<'_> {
    fn omissions(self) -> Omissions {
        let Self::Class { class, options } = self else { return [None; 2] };
        let has_sized_lights = options & (OPTION_SIZED_LIGHTS | OPTION_AREA_LIGHTS) != 0;
        [
            (!class.has_extensions()).then_some("NO_MATERIAL_EXTENSIONS"),
            (!has_sized_lights).then_some("NO_SIZED_LIGHTS"),
        ]
    }
}

#[derive(Default)]
pub(crate) struct MaterialShaders {
    /// Every shader so far, with the names of its slots. An id is the index plus 1, since 0 stands for no shader.
    known: Vec<(Source, Vec<String>)>,
    loaded: BTreeMap<u32, LoadedShader>,
    watcher: Option<Watcher>,
    /// This grows when a shader's text changes.
    revision: u64,
    /// The pass variants, keyed by the pass and the ids of the shaders in it.
    programs: Mutex<FxHashMap<(Base, Vec<u32>), Extended>>,
}

/// A pass variant, with the revisions of the materials' shaders and of the pass that it was made from.
type Extended = (Program, [u64; 2]);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Base {
    BuiltIn(TypeId, Omissions),
    Users(u64),
}

type Prepared = Result<Arc<Translation>, String>;

#[derive(Default)]
struct LoadedShader {
    /// It is `None` until the shader is read.
    code: Option<Prepared>,
    /// It has a value once an edit has compiled.
    reloads: Option<Reloadable<Option<Arc<Translation>>>>,
}

impl MaterialShaders {
    pub fn watch(&mut self, watcher: &Watcher) {
        self.watcher = Some(watcher.clone());
        for shader in self.loaded.values_mut() {
            shader.code = None;
        }
    }

    /// The shader's id, and the slot of each of its parameters.
    pub fn register(&mut self, shader: &MaterialShader) -> (u32, Vec<usize>) {
        let source = shader_source(shader);
        let index =
            self.known.iter().position(|(known, _)| *known == source).unwrap_or_else(|| {
                self.known.push((source, Vec::new()));
                self.known.len() - 1
            });
        let names = &mut self.known[index].1;
        (index as u32 + 1, shader.parameters().keys().map(|name| slot(names, name)).collect())
    }

    /// Unloads all shaders but those with these ids, and drops the programs that hold any other.
    pub fn keep_only(&mut self, ids: impl Iterator<Item = u32>) {
        if self.loaded.is_empty() {
            return;
        }
        let kept: BTreeSet<_> = ids.collect();
        self.loaded.retain(|id, _| kept.contains(id));
        self.programs.get_mut().retain(|(_, ids), _| ids.iter().all(|id| kept.contains(id)));
    }

    /// Reads those of a world's shaders that are new, and takes up edits to them.
    pub fn refresh(&mut self, uses: &ShaderUses) {
        for &id in uses.0.keys() {
            let shader = self.loaded.entry(id).or_default();
            let (source, names) = &mut self.known[id as usize - 1];
            let code = match (&shader.code, shader.reloads.as_ref().and_then(Reloadable::get)) {
                (None, _) => shader.read(source, id, self.watcher.as_ref()),
                (Some(Ok(known)), Some(edited)) if Arc::ptr_eq(known, &edited) => continue,
                (Some(_), Some(edited)) => Ok(edited),
                (Some(_), None) => continue,
            };
            match &code {
                Ok(translation) => {
                    for (name, _) in &translation.uniforms {
                        slot(names, name);
                    }
                }
                Err(problem) => tracing::warn!("a material's shader is left out: {problem}"),
            }
            shader.code = Some(code);
            self.revision += 1;
        }
    }

    /// Makes the next refresh read the shaders that never compiled again.
    pub fn retry_failures(&mut self) {
        for shader in self.loaded.values_mut() {
            shader.code.take_if(|code| code.is_err());
        }
    }

    /// Describes a world's shaders that have never compiled, and values that do not fit their uniforms.
    pub fn problems(&self, uses: &ShaderUses) -> Vec<String> {
        let mut problems = Vec::new();
        for (&id, totals) in &uses.0 {
            let Some(shader) = self.loaded.get(&id) else { continue };
            let (source, names) = &self.known[id as usize - 1];
            match &shader.code {
                Some(Ok(code)) => {
                    for &(slot, kind) in &totals.given {
                        if let Some(problem) = type_mismatch(code, &names[slot], kind) {
                            problems.push(format!("{}: {problem}", source.path().display()));
                        }
                    }
                }
                Some(Err(first)) => {
                    let latest = shader.reloads.as_ref().and_then(Reloadable::error);
                    problems.push(latest.unwrap_or_else(|| first.clone()));
                }
                None => {}
            }
        }
        problems
    }

    /// A user's program, with a world's custom materials in it.
    pub fn extend(&self, uses: &ShaderUses, program: &Program) -> Program {
        let base = (Base::Users(program.id()), program.revision());
        let extended = self.program(uses, MaterialFilter::All, base, || program.clone());
        extended.unwrap_or_else(|| program.clone())
    }

    /// The built-in shader `S`, made of `files`, with the custom materials that pass `filter` in it.
    /// `None` if there are none.
    pub fn built_in<S: 'static>(
        &self,
        uses: &ShaderUses,
        filter: MaterialFilter,
        files: &[&str],
    ) -> Option<Program> {
        let omissions = filter.omissions();
        let source = |file: &&str| {
            let source = Source::from_library(&shader_library(), file);
            omissions.into_iter().flatten().fold(source, |source, name| source.define(name, 1))
        };
        let base = (Base::BuiltIn(TypeId::of::<S>(), omissions), 0);
        self.program(uses, filter, base, || Program::new(files.iter().map(source)))
    }

    fn program(
        &self,
        uses: &ShaderUses,
        filter: MaterialFilter,
        (base, base_revision): (Base, u64),
        plain: impl Fn() -> Program,
    ) -> Option<Program> {
        let chosen = uses.0.iter().filter_map(|(&id, totals)| {
            let translation = self.loaded.get(&id)?.code.as_ref()?.as_deref().ok()?;
            let passes = match filter {
                MaterialFilter::All => true,
                MaterialFilter::Class { class, .. } => {
                    class.shaders.contains(&id) && translation.has_surface
                }
                MaterialFilter::Shading(list) => totals.lists & 1 << list != 0,
                MaterialFilter::Coverage(lists) => {
                    totals.lists & lists != 0 && translation.has_coverage
                }
            };
            passes.then_some((id, translation))
        });
        let ids: Vec<_> = chosen.clone().map(|(id, _)| id).collect();
        if ids.is_empty() {
            return None;
        }
        let sources = || {
            let parts: Vec<_> = chosen.clone().map(|(id, code)| self.part(id, code)).collect();
            plain().sources().into_iter().map(move |source| glue::join(source, &parts))
        };
        let revisions = [self.revision, base_revision];
        let mut programs = self.programs.lock();
        let (program, known_revisions) = programs
            .entry((base, ids))
            .or_insert_with(|| (plain().with_sources(sources()), revisions));
        if std::mem::replace(known_revisions, revisions) != revisions {
            program.edit(sources());
        }
        Some(program.clone())
    }

    fn part<'a>(&self, id: u32, translation: &'a Translation) -> Part<'a> {
        let names = &self.known[id as usize - 1].1;
        let slot = |(name, _): &(String, _)| names.iter().position(|known| known == name);
        Part { id, translation, slots: translation.uniforms.iter().filter_map(slot).collect() }
    }
}

impl LoadedShader {
    fn read(&mut self, source: &Source, id: u32, watcher: Option<&Watcher>) -> Prepared {
        let (snapshot, name) = (source.read(), source.path().display().to_string());
        let code = glue::prepare(&snapshot, &name, id).map(Arc::new);
        let prepare = move |edited: &[Snapshot]| {
            glue::prepare(&edited[0], &name, id).map(|code| Some(Some(Arc::new(code))))
        };
        self.reloads =
            watcher.map(|watcher| watcher.follow(vec![source.clone()], &[snapshot], None, prepare));
        code
    }
}

/// Where a material's shader and its includes are read from.
pub fn shader_source(shader: &MaterialShader) -> Source {
    let source = match shader.text() {
        Some(text) => Source::from_text(shader.path(), text),
        None => Source::from_file(shader.path()),
    };
    source.confined_to(shader.asset_roots())
}

fn slot(names: &mut Vec<String>, name: &str) -> usize {
    names.iter().position(|known| known == name).unwrap_or_else(|| {
        names.push(name.into());
        names.len() - 1
    })
}

fn type_mismatch(code: &Translation, name: &str, given: Kind) -> Option<String> {
    let found = given.glsl();
    match code.uniforms.iter().find(|(known, _)| known == name) {
        Some(&(_, kind)) => (kind != given).then(|| {
            format!(
                "\"{name}\" has the type {}, but a material gives it a value of type {found}",
                kind.glsl()
            )
        }),
        None => {
            let known: Vec<_> = code.uniforms.iter().map(|(known, _)| known).collect();
            Some(format!(
                "a material sets \"{name}\", which is not declared. Add `uniform {found} {name};`, \
                 or set one of {known:?}"
            ))
        }
    }
}
