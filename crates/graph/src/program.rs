//! Shaders that are compiled while the program runs.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use pyrolith_gpu::GraphicsPipelineBuilder;
use pyrolith_shader::Source;

static NEXT_ID: AtomicU64 = AtomicU64::new(0);

/// The shaders of a pass: one compute shader, or those that draw or trace together.
///
/// An [`Executor`](crate::Executor) compiles it when a pass first needs it, and keeps its pipelines
/// for as long as a clone of it lives. So make it once, and not for each frame.
#[derive(Clone)]
pub struct Program(Arc<ProgramState>);

pub(crate) type Adjust =
    Arc<dyn Fn(GraphicsPipelineBuilder) -> GraphicsPipelineBuilder + Send + Sync>;

pub(crate) struct ProgramState {
    id: u64,
    /// With how often they have been replaced.
    sources: Mutex<(u64, Vec<Source>)>,
    adjust: Option<Adjust>,
}

impl Program {
    /// A program with one source for each of its stages.
    pub fn new(sources: impl IntoIterator<Item = Source>) -> Self {
        Self::with_state(sources.into_iter().collect(), None)
    }

    /// Lets `adjust` change how it draws. It gets a builder with the shaders, the formats of the
    /// pass's attachments, and what its [`Draw`](crate::Draw) says.
    #[must_use]
    pub fn with_pipeline(
        self,
        adjust: impl Fn(GraphicsPipelineBuilder) -> GraphicsPipelineBuilder + Send + Sync + 'static,
    ) -> Self {
        Self::with_state(self.sources(), Some(Arc::new(adjust)))
    }

    /// Another program, which draws in the same way with other sources.
    #[must_use]
    #[doc(hidden)]
    pub fn with_sources(&self, sources: impl IntoIterator<Item = Source>) -> Self {
        Self::with_state(sources.into_iter().collect(), self.adjust())
    }

    /// Its sources.
    pub fn sources(&self) -> Vec<Source> {
        self.0.sources.lock().1.clone()
    }

    /// Replaces its sources, one for one. An executor that [watches](crate::Executor::watch) treats
    /// that like a saved file, and runs the old pipelines until the new ones are built.
    #[doc(hidden)]
    pub fn edit(&self, sources: impl IntoIterator<Item = Source>) {
        let (revision, known) = &mut *self.0.sources.lock();
        for (old, new) in known.iter_mut().zip(sources).filter(|(old, new)| **old != *new) {
            (*old, *revision) = (new, *revision + 1);
        }
    }

    /// Tells it and its clones from all other programs.
    #[doc(hidden)]
    pub fn id(&self) -> u64 {
        self.0.id
    }

    /// How often a source has been replaced.
    #[doc(hidden)]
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
