//! Records a planned graph into a command list.

use std::sync::Arc;

use pyrolith_gpu::{Access, CommandList, Device, Layout, Queue, Transition};
use pyrolith_shader::{Library, Watcher};

use crate::graph::Physical;
use crate::pass::Pass;
use crate::pipelines::{BuiltPipeline, Pipelines};
use crate::plan::{Batch, Schedule};
use crate::plan_cache::{self, CachedPlan};
use crate::recording::Recording;
use crate::transient_pool::TransientPool;
use crate::{Graph, PassTimer, Result};

/// This word is a NaN as a float, and far out of range as a count or an index.
const GARBAGE: u32 = 0x7FC0_DEAD;

/// Runs graphs, and keeps their pipelines and transient memory between them.
pub struct Executor {
    device: Device,
    pipelines: Pipelines,
    pool: TransientPool,
    checking: bool,
    cached_plan: Option<CachedPlan>,
    /// Each step's pipeline, the transient resources and a uniform block. The three vectors are
    /// fields only so that their allocations are reused.
    built: Vec<Option<Arc<BuiltPipeline>>>,
    slots: Vec<Physical>,
    block: Vec<u8>,
}

impl Executor {
    /// An executor with nothing built yet.
    pub fn new(device: &Device) -> Self {
        Self {
            device: device.clone(),
            pipelines: Pipelines::new(device),
            pool: TransientPool::default(),
            checking: false,
            cached_plan: None,
            built: Vec::new(),
            slots: Vec::new(),
            block: Vec::new(),
        }
    }

    /// Turns the checking mode on or off: full barriers between passes, no shared memory, and
    /// garbage in every transient resource. A result that changes with it shows a pass that
    /// declares too little, or that reads what nothing wrote.
    #[doc(alias = "validation")]
    pub fn set_checking(&mut self, checking: bool) {
        self.checking = checking;
    }

    /// Lets every [`Program`](crate::Program) include the files of `library`. If the library reads
    /// from a folder, the shaders that were compiled from it beforehand can be
    /// [reloaded](Self::watch) too.
    pub fn set_library(&mut self, library: &Library) {
        self.pipelines.set_library(library);
    }

    /// Rebuilds pipelines on the threads of `watcher` whenever one of their files is saved. Graphs run
    /// the old ones until then, and also after a broken edit, which is among the watcher's errors.
    pub fn watch(&mut self, watcher: &Watcher) {
        self.pipelines.watch(watcher);
    }

    /// Starts building the pipelines that `graph` needs on another thread, so that recording the
    /// graph need not wait for them. Returns whether all of them are ready.
    pub fn prepare_in_background(&mut self, graph: &Graph) -> Result<bool> {
        self.pipelines.prepare_in_background(graph.passes.iter().map(Pass::pipeline))
    }

    /// Records `graph`, and leaves it empty. The graph starts after all earlier work. Describing
    /// the same passes in the same graph again takes no new memory, and no planning.
    ///
    /// If a pass is on the compute queue, the graph takes several lists. All but the last are then
    /// submitted here, with what `list` held before, and `list` becomes the last.
    pub fn record(
        &mut self,
        graph: &mut Graph,
        list: &mut CommandList,
        timer: &mut PassTimer,
    ) -> Result<()> {
        let outcome = self.record_passes(graph, list, timer);
        graph.reset();
        self.built.clear();
        self.slots.clear();
        outcome
    }

    fn record_passes(
        &mut self,
        graph: &mut Graph,
        list: &mut CommandList,
        timer: &mut PassTimer,
    ) -> Result<()> {
        let schedule = if self.checking {
            Schedule::Checking
        } else if timer.times_each_pass() {
            Schedule::InOrder
        } else {
            Schedule::Overlapped
        };
        let plan =
            plan_cache::plan(&mut self.cached_plan, graph, schedule, !timer.times_each_pass())?;
        let wanted = plan.steps.iter().map(|step| graph.passes[step.pass].pipeline());
        self.pipelines.prepare(wanted, &mut self.built)?;

        self.pool.begin_graph();
        for slot in &plan.slots {
            self.slots.push(self.pool.take(&self.device, slot.name, slot.shape)?);
        }
        for (memory, slot) in graph.imports.iter_mut().zip(&plan.slot_of) {
            if let Some(slot) = *slot {
                *memory = Some(self.slots[slot].clone());
            }
        }
        let recording = Recording {
            resources: &graph.resources,
            memory: &graph.imports,
            structures: &graph.structures,
            data: &graph.data,
        };

        let last = plan.steps.len() + 1;
        let mut record = |list: &mut CommandList, position: usize| match position {
            0 => {
                if self.checking {
                    for slot in &self.slots {
                        fill_with_garbage(list, slot)?;
                    }
                }
                timer.begin(&self.device, plan.steps.len())?;
                Ok(list.barrier(Access::ANY, Access::ANY, &[])?)
            }
            _ if position == last => {
                recording.barrier(list, &plan.last_barrier)?;
                timer.mark(list)
            }
            _ => {
                let (pass, pipeline) =
                    (&graph.passes[plan.steps[position - 1].pass], &self.built[position - 1]);
                // Shaders reach buffers by address, so the list cannot see which mapped ones they use.
                for used in &pass.uses {
                    if let Some(Physical::Buffer(buffer)) = &graph.imports[used.resource] {
                        list.declare_use(buffer)?;
                    }
                }
                timer.before_pass(list, pass.name)?;
                list.labelled(pass.name, |list| {
                    recording.barrier(list, &plan.steps[position - 1].barrier)?;
                    recording.pass(list, pass, pipeline.as_deref(), &mut self.block)
                })
            }
        };
        if plan.batches.is_empty() {
            return (0..=last).try_for_each(|position| record(list, position));
        }
        record_batches(&self.device, list, &plan.batches, |list, queue, position| {
            let other = if queue == Queue::Graphics { Queue::Compute } else { Queue::Graphics };
            for dependency in
                plan.dependencies.iter().filter(|dependency| dependency.to == position)
            {
                recording.transfer_ownership(list, dependency, [other, queue])?;
            }
            record(list, position)?;
            for dependency in
                plan.dependencies.iter().filter(|dependency| dependency.from == position)
            {
                recording.transfer_ownership(list, dependency, [queue, other])?;
            }
            Ok(())
        })
    }
}

impl std::fmt::Debug for Executor {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Executor")
            .field("device", &self.device)
            .field("checking", &self.checking)
            .finish_non_exhaustive()
    }
}

/// Records a graph that uses two queues. Nothing is submitted until every batch is recorded, so a
/// failure leaves no image owned by the wrong queue.
fn record_batches(
    device: &Device,
    list: &mut CommandList,
    batches: &[Batch],
    mut record: impl FnMut(&mut CommandList, Queue, usize) -> Result<()>,
) -> Result<()> {
    let later = batches[1..].iter().map(|batch| CommandList::on(device, batch.queue));
    let mut later = later.collect::<Result<Vec<_>, _>>()?;
    for (list, batch) in [&mut *list].into_iter().chain(&mut later).zip(batches) {
        for &position in &batch.positions {
            record(list, batch.queue, position)?;
        }
    }
    let mut submissions = Vec::new();
    for (next, batch) in later.into_iter().zip(&batches[1..]) {
        submissions.push(std::mem::replace(list, next).submit()?);
        if let Some(earlier) = batch.waits_for {
            list.wait_for(submissions[earlier])?;
        }
    }
    Ok(())
}

fn fill_with_garbage(list: &mut CommandList, slot: &Physical) -> pyrolith_gpu::Result<()> {
    match slot {
        Physical::Buffer(buffer) => {
            list.barrier(Access::ANY, Access::COPY_WRITE, &[])?;
            list.fill_buffer(buffer, GARBAGE)
        }
        Physical::Image(image) => {
            let writable = Transition::new(image, Layout::Undefined, Layout::CopyDestination);
            list.barrier(Access::ANY, Access::COPY_WRITE, &[writable])?;
            let is_depth = image.desc().format.is_depth();
            list.clear_image(image, [if is_depth { 1.0 } else { f32::from_bits(GARBAGE) }; 4])
        }
    }
}
