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
use pyrolith_graph::{
    Bindings, ComputeShader, Dispatch, Draw, GraphicsShader, Program, RayShader, Rays,
};
use pyrolith_shader::{Reloadable, Snapshot, Source, Watcher};
use rustc_hash::FxHashMap;

use self::glue::Part;
pub(crate) use self::parameters::{Kind, pack, texture_of};
use self::translate::Translation;
use crate::frame::FrameContext;
use crate::shader_library;

/// How one material uses a shader.
pub(crate) struct ShaderUse {
    pub id: u32,
    pub list: u32,
    /// The slot and kind of each value that it gives.
    pub given: Vec<(usize, Kind)>,
}

/// The materials that a pass can meet.
#[derive(Clone, Copy)]
pub(crate) enum MaterialFilter<'a> {
    All,
    /// Those of an opaque class, by the ids of its shaders.
    Class(&'a [u32]),
    /// The `surface()` and `coverage()` of those in a list of triangles.
    Shading(u32),
    /// Only the `coverage()` of those in the lists that have a bit.
    Coverage(u32),
}

#[derive(Default)]
pub(crate) struct MaterialShaders {
    /// Each with the names of its slots. An id is the index plus 1, since 0 stands for no shader.
    known: Vec<(Source, Vec<String>)>,
    in_use: BTreeMap<u32, InUse>,
    watcher: Option<Watcher>,
    /// Grows when a shader's text changes.
    revision: u64,
    /// By what they extend, and the ids of the shaders in them.
    programs: Mutex<FxHashMap<(Base, Vec<u32>), Extended>>,
}

/// With the revisions, of the shaders and of what it extends, that it was last given.
type Extended = (Program, [u64; 2]);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Base {
    BuiltIn(TypeId),
    Users(u64),
}

type Prepared = Result<Arc<Translation>, String>;

#[derive(Default)]
struct InUse {
    /// A bit for each list of triangles.
    lists: u32,
    given: BTreeSet<(usize, Kind)>,
    /// `None` until it is read.
    code: Option<Prepared>,
    /// It has a value once an edit has compiled.
    reloads: Option<Reloadable<Option<Arc<Translation>>>>,
}

impl MaterialShaders {
    pub fn watch(&mut self, watcher: &Watcher) {
        self.watcher = Some(watcher.clone());
        self.in_use.values_mut().for_each(|shader| shader.code = None);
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

    /// Takes note of all that the scene's materials use, and lets go of the rest.
    pub fn set_uses<'a>(&mut self, uses: impl Iterator<Item = &'a ShaderUse>) {
        if self.known.is_empty() {
            return;
        }
        let mut before = std::mem::take(&mut self.in_use);
        for ShaderUse { id, list, given } in uses {
            let shader = self.in_use.entry(*id).or_insert_with(|| {
                let InUse { code, reloads, .. } = before.remove(id).unwrap_or_default();
                InUse { code, reloads, ..InUse::default() }
            });
            shader.lists |= 1 << list;
            shader.given.extend(given);
        }
        self.programs.get_mut().retain(|(_, ids), _| ids.iter().all(|id| !before.contains_key(id)));
    }

    /// Reads the shaders that are new, and takes up edits.
    pub fn refresh(&mut self) {
        for (&id, shader) in &mut self.in_use {
            let (source, names) = &mut self.known[id as usize - 1];
            let code = match (&shader.code, shader.reloads.as_ref().and_then(Reloadable::get)) {
                (None, _) => shader.read(source, id, self.watcher.as_ref()),
                (Some(Ok(known)), Some(edited)) if Arc::ptr_eq(known, &edited) => continue,
                (Some(_), Some(edited)) => Ok(edited),
                (Some(_), None) => continue,
            };
            code.iter().flat_map(|code| &code.uniforms).for_each(|(name, _)| _ = slot(names, name));
            if let Err(problem) = &code {
                tracing::warn!("a material's shader is left out: {problem}");
            }
            shader.code = Some(code);
            self.revision += 1;
        }
    }

    /// Has the shaders that never compiled read again.
    pub fn retry_failures(&mut self) {
        self.in_use.values_mut().for_each(|shader| _ = shader.code.take_if(|code| code.is_err()));
    }

    /// Shaders that have never compiled, and values that do not fit their uniforms.
    pub fn problems(&self) -> Vec<String> {
        let mut problems = Vec::new();
        for (&id, shader) in &self.in_use {
            let (source, names) = &self.known[id as usize - 1];
            match &shader.code {
                Some(Ok(code)) => {
                    problems.extend(shader.given.iter().filter_map(|&(slot, kind)| {
                        Some(format!(
                            "{}: {}",
                            source.path().display(),
                            misfit(code, &names[slot], kind)?
                        ))
                    }))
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

    /// A user's program, with the scene's materials in it.
    pub fn extend(&self, program: &Program) -> Program {
        let base = (Base::Users(program.id()), program.revision());
        self.program(MaterialFilter::All, base, || program.clone())
            .unwrap_or_else(|| program.clone())
    }

    fn built_in<S: 'static>(&self, filter: MaterialFilter, files: &[&str]) -> Option<Program> {
        let source = |file: &&str| Source::from_library(&shader_library(), file);
        let base = (Base::BuiltIn(TypeId::of::<S>()), 0);
        self.program(filter, base, || Program::new(files.iter().map(source)))
    }

    /// `None` if no custom material is within reach.
    fn program(
        &self,
        filter: MaterialFilter,
        (base, base_revision): (Base, u64),
        plain: impl Fn() -> Program,
    ) -> Option<Program> {
        let reached = self.in_use.iter().filter_map(|(&id, shader)| {
            let translation = shader.code.as_ref()?.as_deref().ok()?;
            let is_reached = match filter {
                MaterialFilter::All => true,
                MaterialFilter::Class(ids) => ids.contains(&id) && translation.has_surface,
                MaterialFilter::Shading(list) => shader.lists & 1 << list != 0,
                MaterialFilter::Coverage(lists) => {
                    shader.lists & lists != 0 && translation.has_coverage
                }
            };
            is_reached.then_some((id, translation))
        });
        let ids: Vec<_> = reached.clone().map(|(id, _)| id).collect();
        if ids.is_empty() {
            return None;
        }
        let sources = || {
            let parts: Vec<_> = reached.clone().map(|(id, code)| self.part(id, code)).collect();
            plain().sources().into_iter().map(move |source| glue::join(source, &parts))
        };
        let (mut programs, revisions) = (self.programs.lock(), [self.revision, base_revision]);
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

impl InUse {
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
#[doc(hidden)]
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

fn misfit(code: &Translation, name: &str, given: Kind) -> Option<String> {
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

impl FrameContext<'_> {
    /// Adds a built-in compute pass that reaches materials.
    pub(crate) fn compute_materials<S: ComputeShader>(
        &mut self,
        name: &'static str,
        filter: MaterialFilter,
        dispatch: Dispatch,
        parameters: impl Fn(&mut Bindings) -> S + Send + Sync + 'static,
    ) {
        match self.world.material_shaders.built_in::<S>(filter, S::SOURCES) {
            Some(program) => self.graph.compute(name, &program, dispatch, parameters),
            None => self.graph.compute_shader(name, dispatch, parameters),
        }
    }

    /// Adds a built-in tracing pass, which may meet any material.
    pub(crate) fn trace_materials<S: RayShader>(
        &mut self,
        name: &'static str,
        rays: Rays,
        parameters: impl Fn(&mut Bindings) -> S + Send + Sync + 'static,
    ) {
        match self.world.material_shaders.built_in::<S>(MaterialFilter::All, S::SOURCES) {
            Some(program) => self.graph.trace(name, &program, rays, parameters),
            None => self.graph.trace_shader(name, rays, parameters),
        }
    }

    /// Adds a built-in drawing pass that reaches materials.
    pub(crate) fn draw_materials<S: GraphicsShader>(
        &mut self,
        name: &'static str,
        filter: MaterialFilter,
        draw: Draw,
        parameters: impl Fn(&mut Bindings) -> S + Send + Sync + 'static,
    ) {
        match self.world.material_shaders.built_in::<S>(filter, S::SOURCES) {
            Some(program) => self.graph.draw(name, &program, draw, parameters),
            None => self.graph.draw_shader(name, draw, parameters),
        }
    }
}
