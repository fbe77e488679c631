//! Records a planned graph into a command list.

use pyrolith_gpu::{Access, CommandList, Device, Layout, Queue, Transition};
use pyrolith_shader::{Library, Watcher};

use crate::graph::Physical;
use crate::pass::Pass;
use crate::pipelines::Pipelines;
use crate::plan::{Batch, Pace, Plan};
use crate::pool::Pool;
use crate::recording::Recording;
use crate::{Graph, PassTimer, Result};

/// A NaN as a float, and far out of range as a count or an index.
const GARBAGE: u32 = 0x7FC0_DEAD;

/// Runs graphs, and keeps their pipelines and transient memory between them.
pub struct Executor {
    device: Device,
    pipelines: Pipelines,
    pool: Pool,
    checking: bool,
}

impl Executor {
    /// An executor with nothing built yet.
    pub fn new(device: &Device) -> Self {
        let (pipelines, pool) = (Pipelines::new(device), Pool::default());
        Self { device: device.clone(), pipelines, pool, checking: false }
    }

    /// Turns the checking mode on or off: full barriers between passes, no shared memory, and
    /// garbage in every transient resource. A result that changes with it shows a pass that
    /// declares too little, or that reads what nothing wrote.
    pub fn set_checking(&mut self, checking: bool) {
        self.checking = checking;
    }

    /// Lets every [`Program`](crate::Program) include the files of `library`. If that reads from a
    /// folder, the shaders that were compiled from it beforehand can be [reloaded](Self::watch) too.
    pub fn set_library(&mut self, library: &Library) {
        self.pipelines.set_library(library);
    }

    /// Rebuilds pipelines on the threads of `watcher` whenever one of their files is saved. Graphs run
    /// the old ones until then, and also after a broken edit, which is among the watcher's errors.
    pub fn watch(&mut self, watcher: &Watcher) {
        self.pipelines.watch(watcher);
    }

    /// Starts building the pipelines that `graph` needs on another thread, so that recording it need
    /// not wait for them. Returns whether they are all there.
    pub fn prepare_in_background(&mut self, graph: &Graph) -> Result<bool> {
        let wanted: Vec<_> = graph.passes.iter().filter_map(Pass::pipeline).collect();
        self.pipelines.prepare_in_background(&wanted)
    }

    /// Records `graph`. It starts after all earlier work.
    ///
    /// If a pass is on the compute queue, the graph takes several lists. All but the last are then
    /// submitted here, with what `list` held before, and `list` becomes the last.
    pub fn record(
        &mut self,
        graph: Graph,
        list: &mut CommandList,
        timer: &mut PassTimer,
    ) -> Result<()> {
        let declared: Vec<_> =
            graph.passes.iter().map(|pass| (pass.name, &pass.uses[..])).collect();
        let queue_of = |pass: usize| {
            if timer.times_each_pass() { Queue::Graphics } else { graph.passes[pass].queue }
        };
        let pace = match (self.checking, timer.times_each_pass()) {
            (true, _) => Pace::Checking,
            (false, true) => Pace::InOrder,
            (false, false) => Pace::Overlapped,
        };
        let plan = Plan::new(&graph.resources, &declared, queue_of, pace)?;
        let passes = plan.steps.iter().map(|step| &graph.passes[step.pass]);
        let wanted: Vec<_> = passes.clone().filter_map(Pass::pipeline).collect();
        let mut pipelines = self.pipelines.prepare(&wanted)?.into_iter();
        let passes: Vec<_> =
            passes.map(|pass| (pass, pass.pipeline().and_then(|_| pipelines.next()))).collect();

        self.pool.begin_graph();
        let slots = (plan.slots.iter())
            .map(|slot| self.pool.take(&self.device, slot.name, slot.shape))
            .collect::<Result<Vec<_>>>()?;
        let mut memory = graph.imports;
        for (resource, slot) in plan.slot_of.iter().enumerate() {
            if let Some(slot) = *slot {
                memory[resource] = Some(slots[slot].clone());
            }
        }
        let recording = Recording { resources: &graph.resources, memory };

        let last = plan.steps.len() + 1;
        let mut record = |list: &mut CommandList, position: usize| match position {
            0 => {
                if self.checking {
                    slots.iter().try_for_each(|slot| fill_with_garbage(list, slot))?;
                }
                timer.begin(&self.device, plan.steps.len())?;
                Ok(list.barrier(Access::ANY, Access::ANY, &[])?)
            }
            _ if position == last => {
                recording.barrier(list, &plan.last_barrier)?;
                timer.mark(list)
            }
            _ => {
                let (pass, pipeline) = &passes[position - 1];
                timer.before_pass(list, pass.name)?;
                list.labelled(pass.name, |list| {
                    recording.barrier(list, &plan.steps[position - 1].barrier)?;
                    recording.pass(list, pass, pipeline.as_deref())
                })
            }
        };
        if plan.batches.is_empty() {
            return (0..=last).try_for_each(|position| record(list, position));
        }
        in_batches(&self.device, list, &plan.batches, |list, queue, position| {
            let other = if queue == Queue::Graphics { Queue::Compute } else { Queue::Graphics };
            for crossing in plan.crossings.iter().filter(|crossing| crossing.to == position) {
                recording.hand_over(list, crossing, [other, queue])?;
            }
            record(list, position)?;
            (plan.crossings.iter().filter(|crossing| crossing.from == position))
                .try_for_each(|crossing| recording.hand_over(list, crossing, [queue, other]))
        })
    }
}

/// Nothing is submitted until all is recorded, so a failure leaves no image with the wrong queue.
fn in_batches(
    device: &Device,
    list: &mut CommandList,
    batches: &[Batch],
    mut record: impl FnMut(&mut CommandList, Queue, usize) -> Result<()>,
) -> Result<()> {
    let later = batches[1..].iter().map(|batch| CommandList::on(device, batch.queue));
    let mut later = later.collect::<Result<Vec<_>, _>>()?;
    for (list, batch) in [&mut *list].into_iter().chain(&mut later).zip(batches) {
        batch.positions.iter().try_for_each(|&position| record(list, batch.queue, position))?;
    }
    let mut submissions = Vec::new();
    for (next, batch) in later.into_iter().zip(&batches[1..]) {
        submissions.push(std::mem::replace(list, next).submit()?);
        batch.waits_for.map_or(Ok(()), |earlier| list.wait_for(submissions[earlier]))?;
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
            list.clear_image(image, if is_depth { 1.0 } else { f32::from_bits(GARBAGE) })
        }
    }
}
