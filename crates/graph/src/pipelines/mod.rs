//! Builds each variant of a shader the first time that a pass needs it, and again when it is edited.

mod family;

use std::any::TypeId;
use std::sync::{Arc, Weak};
use std::thread::JoinHandle;

use pyrolith_gpu::Device;
use pyrolith_shader::{Library, Reloadable, Source, Watcher};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

pub(crate) use self::family::{Built, Constants, DrawState, Kind, Pipeline, Variant};
use self::family::{Family, FirstCode};
use crate::program::Parts;
use crate::{Program, Result};

/// Shaders that were compiled with the Rust, told apart by their type rather than their every word.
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
pub(crate) struct Wanted {
    pub code: Code,
    pub variant: Variant,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key {
    Compiled(TypeId),
    Program(u64),
}

struct Entry {
    family: Arc<Family>,
    /// For a program, with the revision that was last seen.
    program: Option<(Weak<Parts>, u64)>,
    reloads: Option<Reloadable<()>>,
}

pub(crate) struct Pipelines {
    device: Device,
    entries: FxHashMap<Key, Entry>,
    library: Option<Library>,
    watcher: Option<Watcher>,
    building: Option<JoinHandle<Result<()>>>,
}

type Missing = FxHashMap<Key, (Arc<Family>, Vec<Variant>)>;

impl Pipelines {
    pub fn new(device: &Device) -> Self {
        let (entries, library, watcher, building) = Default::default();
        Self { device: device.clone(), entries, library, watcher, building }
    }

    pub fn set_library(&mut self, library: &Library) {
        self.library = Some(library.clone());
        self.follow_all();
    }

    pub fn watch(&mut self, watcher: &Watcher) {
        self.watcher = Some(watcher.clone());
        self.follow_all();
    }

    /// Puts the pipeline for each of `wanted` in `found`. Those that are missing are built, in parallel.
    pub fn prepare<'w>(
        &mut self,
        wanted: impl Iterator<Item = Option<&'w Wanted>> + Clone,
        found: &mut Vec<Option<Arc<Built>>>,
    ) -> Result<()> {
        self.entries
            .retain(|_, entry| entry.program.as_ref().is_none_or(|p| p.0.strong_count() > 0));
        // A reload that ends in between may drop a variant that was added since it began.
        loop {
            let missing = self.find(wanted.clone(), found);
            if missing.is_empty() {
                return Ok(());
            }
            build(missing).inspect_err(|_| self.forget_failures())?;
        }
    }

    /// Builds what is missing on another thread. Returns whether nothing is.
    #[doc(hidden)]
    pub fn prepare_in_background<'w>(
        &mut self,
        wanted: impl Iterator<Item = Option<&'w Wanted>>,
    ) -> Result<bool> {
        if let Some(thread) = self.building.take_if(|thread| thread.is_finished()) {
            let outcome = thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            outcome.inspect_err(|_| self.forget_failures())?;
        }
        let missing = self.find(wanted, &mut Vec::new());
        let is_ready = missing.is_empty();
        if !is_ready {
            self.building.get_or_insert_with(|| std::thread::spawn(move || build(missing)));
        }
        Ok(is_ready)
    }

    fn find<'w>(
        &mut self,
        wanted: impl Iterator<Item = Option<&'w Wanted>>,
        found: &mut Vec<Option<Arc<Built>>>,
    ) -> Missing {
        let mut missing = Missing::default();
        found.clear();
        for wanted in wanted {
            let found = found.push_mut(None);
            let Some(Wanted { code, variant }) = wanted else { continue };
            let (key, family) = self.family_of(code);
            if let Some(pipeline) = family.get(variant) {
                *found = Some(pipeline);
                continue;
            }
            let (_, variants) = missing.entry(key).or_insert((Arc::clone(family), Vec::new()));
            if !variants.contains(variant) {
                variants.push(*variant);
            }
        }
        missing
    }

    fn family_of(&mut self, code: &Code) -> (Key, &Arc<Family>) {
        let key = match code {
            Code::Compiled(compiled) => Key::Compiled(compiled.id),
            Code::Program(program) => {
                self.note_edits(program);
                Key::Program(program.id())
            }
        };
        let Self { device, entries, library, watcher, .. } = self;
        let entry = entries.entry(key).or_insert_with(|| {
            let (first, adjust, program) = match code {
                Code::Compiled(compiled) => (FirstCode::Compiled(*compiled), None, None),
                Code::Program(program) => {
                    let seen = (program.downgrade(), program.revision());
                    let sources = sources_of(program, library.as_ref());
                    let first = FirstCode::Read(sources.iter().map(Source::read).collect());
                    (first, program.adjust(), Some(seen))
                }
            };
            let family = Arc::new(Family::new(device, first, adjust));
            let mut entry = Entry { family, program, reloads: None };
            entry.follow(watcher.as_ref(), library.as_ref());
            entry
        });
        (key, &entry.family)
    }

    fn note_edits(&mut self, program: &Program) {
        let (key, revision) = (Key::Program(program.id()), program.revision());
        let Some(Entry { program: Some((_, seen)), reloads, .. }) = self.entries.get_mut(&key)
        else {
            return;
        };
        if std::mem::replace(seen, revision) != revision {
            match reloads {
                Some(reloads) => reloads.set_sources(sources_of(program, self.library.as_ref())),
                None => _ = self.entries.remove(&key),
            }
        }
    }

    fn follow_all(&mut self) {
        let Self { entries, library, watcher, .. } = self;
        entries.values_mut().for_each(|entry| entry.follow(watcher.as_ref(), library.as_ref()));
    }

    /// So that the next try reads their files again.
    fn forget_failures(&mut self) {
        self.entries.retain(|_, entry| entry.family.has_pipelines());
    }
}

impl Drop for Pipelines {
    /// The thread holds the device, which must be gone before its window gets another.
    fn drop(&mut self) {
        self.building.take().map(JoinHandle::join);
    }
}

impl Entry {
    fn follow(&mut self, watcher: Option<&Watcher>, library: Option<&Library>) {
        let Some(watcher) = watcher else { return };
        let family = Arc::clone(&self.family);
        let reload = move |edited: &[_]| family.reload(edited);
        self.reloads = match (&self.family.first, &self.program) {
            (FirstCode::Compiled(Compiled { sources, .. }), _) => {
                library.filter(|library| library.folder().is_some()).map(|library| {
                    let from = |library: &Library| -> Vec<_> {
                        sources.iter().map(|name| Source::from_library(library, name)).collect()
                    };
                    let embedded = from(&library.clone().embedded());
                    let first: Vec<_> = embedded.iter().map(Source::read).collect();
                    watcher.follow(from(library), &first, (), reload)
                })
            }
            (FirstCode::Read(first), seen) => {
                let program = seen.as_ref().and_then(|(parts, _)| Program::upgrade(parts));
                program
                    .map(|program| watcher.follow(sources_of(&program, library), first, (), reload))
            }
        };
    }
}

fn sources_of(program: &Program, library: Option<&Library>) -> Vec<Source> {
    let with_library = |source| library.into_iter().fold(source, Source::library);
    program.sources().into_iter().map(with_library).collect()
}

fn build(missing: Missing) -> Result<()> {
    missing.into_par_iter().try_for_each(|(_, (family, variants))| {
        let shaders = family.shaders()?;
        variants.into_par_iter().try_for_each(|variant| family.add(&shaders, variant))
    })
}
