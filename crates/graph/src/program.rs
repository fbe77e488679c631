//! Shaders that are compiled while the program runs.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use pyrolith_gpu::GraphicsPipelineBuilder;
use pyrolith_shader::Source;

static NEXT_ID: AtomicU64 = AtomicU64::new(0);

/// The shaders of a pass: one compute shader, or the stages of a graphics or a ray pipeline.
///
/// An [`Executor`](crate::Executor) compiles a program when a pass first needs it, and keeps its
/// pipelines for as long as a clone of the program lives. So make each program once, and not for
/// each frame.
#[derive(Clone)]
pub struct Program(Arc<ProgramState>);

pub(crate) type Adjust =
    Arc<dyn Fn(GraphicsPipelineBuilder) -> GraphicsPipelineBuilder + Send + Sync>;

pub(crate) struct ProgramState {
    id: u64,
    /// The revision, which counts replaced sources, and the sources.
    sources: Mutex<(u64, Vec<Source>)>,
    adjust: Option<Adjust>,
}

impl Program {
    /// A program with one source for each of its stages.
    pub fn new(sources: impl IntoIterator<Item = Source>) -> Self {
        Self::with_state(sources.into_iter().collect(), None)
    }

    /// Lets `adjust` change the program's graphics pipeline. The function gets a builder that has
    /// the shaders, the formats of the pass's attachments, and the state of the pass's
    /// [`Draw`](crate::Draw).
    #[must_use]
    pub fn with_pipeline(
        self,
        adjust: impl Fn(GraphicsPipelineBuilder) -> GraphicsPipelineBuilder + Send + Sync + 'static,
    ) -> Self {
        Self::with_state(self.sources(), Some(Arc::new(adjust)))
    }

    /// Makes another program with other sources, and with the same [pipeline
    /// state](Self::with_pipeline).
    #[must_use]
    pub fn with_sources(&self, sources: impl IntoIterator<Item = Source>) -> Self {
        Self::with_state(sources.into_iter().collect(), self.adjust())
    }

    /// The program's sources.
    pub fn sources(&self) -> Vec<Source> {
        self.0.sources.lock().1.clone()
    }

    /// Replaces the program's sources, one for one. An executor that
    /// [watches](crate::Executor::watch) treats that like a saved file, and runs the old pipelines
    /// until the new ones are built.
    pub fn edit(&self, sources: impl IntoIterator<Item = Source>) {
        let (revision, known) = &mut *self.0.sources.lock();
        for (old, new) in known.iter_mut().zip(sources).filter(|(old, new)| **old != *new) {
            *old = new;
            *revision += 1;
        }
    }

    /// A number that identifies the program and its clones, for use as the key of a cache.
    pub fn id(&self) -> u64 {
        self.0.id
    }

    /// How often [`edit`](Self::edit) has replaced a source.
    pub fn revision(&self) -> u64 {
        self.0.sources.lock().0
    }

    pub(crate) fn adjust(&self) -> Option<Adjust> {
        self.0.adjust.clone()
    }

    pub(crate) fn downgrade(&self) -> Weak<ProgramState> {
        Arc::downgrade(&self.0)
    }

    pub(crate) fn upgrade(state: &Weak<ProgramState>) -> Option<Self> {
        state.upgrade().map(Self)
    }

    fn with_state(sources: Vec<Source>, adjust: Option<Adjust>) -> Self {
        let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
        Self(Arc::new(ProgramState { id, sources: Mutex::new((0, sources)), adjust }))
    }
}

impl From<Source> for Program {
    fn from(source: Source) -> Self {
        Self::new([source])
    }
}
