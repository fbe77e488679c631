//! Builds each variant of a shader the first time that a pass needs it, and again when it is edited.

mod pipeline_set;

use std::any::TypeId;
use std::sync::{Arc, Weak};
use std::thread::JoinHandle;

use pyrolith_gpu::Device;
use pyrolith_shader::{Library, Reloadable, Source, Watcher};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

pub(crate) use self::pipeline_set::{BuiltPipeline, Constants, DrawState, Kind, Pipeline, Variant};
use self::pipeline_set::{InitialCode, PipelineSet};
use crate::program::ProgramState;
use crate::{Program, Result};

/// Shaders that a build script compiled. Their Rust type identifies them, so their SPIR-V need not
/// be compared.
#[derive(Clone, Copy)]
pub(crate) struct Compiled {
    pub id: TypeId,
    pub name: &'static str,
    pub stages: [&'static [u32]; 4],
    pub sources: &'static [&'static str],
}

#[derive(Clone)]
pub(crate) enum Code {
    Compiled(Compiled),
    Program(Program),
}

/// The pipeline that a pass runs.
pub(crate) struct PipelineRequest {
    pub code: Code,
    pub variant: Variant,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key {
    Compiled(TypeId),
    Program(u64),
}

struct Entry {
    set: Arc<PipelineSet>,
    /// The program, if the entry is for one, and the revision that was last seen.
    program: Option<(Weak<ProgramState>, u64)>,
    reloadable: Option<Reloadable<()>>,
}

pub(crate) struct Pipelines {
    device: Device,
    entries: FxHashMap<Key, Entry>,
    library: Option<Library>,
    watcher: Option<Watcher>,
    building: Option<JoinHandle<Result<()>>>,
}

type Missing = FxHashMap<Key, (Arc<PipelineSet>, Vec<Variant>)>;

impl Pipelines {
    pub fn new(device: &Device) -> Self {
        Self {
            device: device.clone(),
            entries: FxHashMap::default(),
            library: None,
            watcher: None,
            building: None,
        }
    }

    pub fn set_library(&mut self, library: &Library) {
        self.library = Some(library.clone());
        self.watch_all();
    }

    pub fn watch(&mut self, watcher: &Watcher) {
        self.watcher = Some(watcher.clone());
        self.watch_all();
    }

    /// Puts the pipeline for each of `requests` in `found`. Missing pipelines are built in
    /// parallel.
    pub fn prepare<'w>(
        &mut self,
        requests: impl Iterator<Item = Option<&'w PipelineRequest>> + Clone,
        found: &mut Vec<Option<Arc<BuiltPipeline>>>,
    ) -> Result<()> {
        self.entries
            .retain(|_, entry| entry.program.as_ref().is_none_or(|p| p.0.strong_count() > 0));
        // A reload that finishes meanwhile may drop a variant that was just added, so look again.
        loop {
            let missing = self.find(requests.clone(), found);
            if missing.is_empty() {
                return Ok(());
            }
            build(missing).inspect_err(|_| self.forget_failures())?;
        }
    }

    /// Builds the missing pipelines on another thread. Returns whether none is missing.
    pub fn prepare_in_background<'w>(
        &mut self,
        requests: impl Iterator<Item = Option<&'w PipelineRequest>>,
    ) -> Result<bool> {
        if let Some(thread) = self.building.take_if(|thread| thread.is_finished()) {
            let outcome = thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            outcome.inspect_err(|_| self.forget_failures())?;
        }
        let missing = self.find(requests, &mut Vec::new());
        let is_ready = missing.is_empty();
        if !is_ready && self.building.is_none() {
            self.building = Some(std::thread::spawn(move || build(missing)));
        }
        Ok(is_ready)
    }

    fn find<'w>(
        &mut self,
        requests: impl Iterator<Item = Option<&'w PipelineRequest>>,
        found: &mut Vec<Option<Arc<BuiltPipeline>>>,
    ) -> Missing {
        let mut missing = Missing::default();
        found.clear();
        for requests in requests {
            let found = found.push_mut(None);
            let Some(PipelineRequest { code, variant }) = requests else { continue };
            let (key, set) = self.pipeline_set_for(code);
            if let Some(pipeline) = set.get(variant) {
                *found = Some(pipeline);
                continue;
            }
            let (_, variants) = missing.entry(key).or_insert((Arc::clone(set), Vec::new()));
            if !variants.contains(variant) {
                variants.push(*variant);
            }
        }
        missing
    }

    fn pipeline_set_for(&mut self, code: &Code) -> (Key, &Arc<PipelineSet>) {
        let key = match code {
            Code::Compiled(compiled) => Key::Compiled(compiled.id),
            Code::Program(program) => {
                self.apply_edits(program);
                Key::Program(program.id())
            }
        };
        let Self { device, entries, library, watcher, .. } = self;
        let entry = entries.entry(key).or_insert_with(|| {
            let (first, adjust, program) = match code {
                Code::Compiled(compiled) => (InitialCode::Compiled(*compiled), None, None),
                Code::Program(program) => {
                    let seen = (program.downgrade(), program.revision());
                    let sources = sources_of(program, library.as_ref());
                    let first = InitialCode::Read(sources.iter().map(Source::read).collect());
                    (first, program.adjust(), Some(seen))
                }
            };
            let set = Arc::new(PipelineSet::new(device, first, adjust));
            let mut entry = Entry { set, program, reloadable: None };
            entry.follow(watcher.as_ref(), library.as_ref());
            entry
        });
        (key, &entry.set)
    }

    fn apply_edits(&mut self, program: &Program) {
        let (key, revision) = (Key::Program(program.id()), program.revision());
        let Some(Entry { program: Some((_, seen)), reloadable, .. }) = self.entries.get_mut(&key)
        else {
            return;
        };
        if std::mem::replace(seen, revision) != revision {
            match reloadable {
                Some(reloadable) => {
                    reloadable.set_sources(sources_of(program, self.library.as_ref()))
                }
                None => _ = self.entries.remove(&key),
            }
        }
    }

    fn watch_all(&mut self) {
        let Self { entries, library, watcher, .. } = self;
        for entry in entries.values_mut() {
            entry.follow(watcher.as_ref(), library.as_ref());
        }
    }

    /// Drops the entries that have no pipeline, so that the next attempt reads their files again.
    fn forget_failures(&mut self) {
        self.entries.retain(|_, entry| entry.set.has_pipelines());
    }
}

impl Drop for Pipelines {
    /// Joins the thread, since it holds the device, which must be gone before its window gets
    /// another.
    fn drop(&mut self) {
        if let Some(thread) = self.building.take() {
            _ = thread.join();
        }
    }
}

impl Entry {
    fn follow(&mut self, watcher: Option<&Watcher>, library: Option<&Library>) {
        let Some(watcher) = watcher else { return };
        let set = Arc::clone(&self.set);
        let reload = move |edited: &[_]| set.reload(edited);
        self.reloadable = match (&self.set.initial, &self.program) {
            (InitialCode::Compiled(Compiled { sources, .. }), _) => {
                library.filter(|library| library.folder().is_some()).map(|library| {
                    let from = |library: &Library| -> Vec<_> {
                        sources.iter().map(|name| Source::from_library(library, name)).collect()
                    };
                    let embedded = from(&library.clone().embedded());
                    let first: Vec<_> = embedded.iter().map(Source::read).collect();
                    watcher.follow(from(library), &first, (), reload)
                })
            }
            (InitialCode::Read(first), seen) => {
                let program = seen.as_ref().and_then(|(parts, _)| Program::upgrade(parts));
                program
                    .map(|program| watcher.follow(sources_of(&program, library), first, (), reload))
            }
        };
    }
}

fn sources_of(program: &Program, library: Option<&Library>) -> Vec<Source> {
    let with_library = |source: Source| match library {
        Some(library) => source.library(library),
        None => source,
    };
    program.sources().into_iter().map(with_library).collect()
}

fn build(missing: Missing) -> Result<()> {
    missing.into_par_iter().try_for_each(|(_, (set, variants))| {
        let shaders = set.shaders()?;
        variants.into_par_iter().try_for_each(|variant| set.add(&shaders, variant))
    })
}
