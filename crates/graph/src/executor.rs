//! Records a planned graph into a command list.

use pyrolith_gpu::{
    Access, Attachment, Buffer, CommandList, Device, Image, Layout, Targets, Transition,
};

use crate::graph::Physical;
use crate::pass::{Groups, Parameters, Pass, Vertices, Work};
use crate::pipelines::Pipelines;
use crate::plan::{Barrier, Plan, Resource, Shape};
use crate::pool::Pool;
use crate::{Bindings, BufferHandle, Error, Graph, PassTimer, Result};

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
        let (pipelines, pool) = Default::default();
        Self { device: device.clone(), pipelines, pool, checking: false }
    }

    /// Turns the checking mode on or off: full barriers between passes, no shared memory, and
    /// garbage in every transient resource. A result that changes with it shows a pass that
    /// declares too little, or that reads what nothing wrote.
    pub fn set_checking(&mut self, checking: bool) {
        self.checking = checking;
    }

    /// Starts building the pipelines that `graph` needs on another thread, so that recording it need
    /// not wait for them. Returns whether they are all there.
    pub fn prepare_in_background(&mut self, graph: &Graph) -> Result<bool> {
        self.pipelines
            .prepare_in_background(&self.device, graph.passes.iter().map(|pass| &pass.work))
    }

    /// Records `graph`. It starts after all earlier work.
    pub fn record(
        &mut self,
        graph: Graph,
        list: &mut CommandList,
        timer: &mut PassTimer,
    ) -> Result<()> {
        let declared: Vec<_> =
            graph.passes.iter().map(|pass| (pass.name, &pass.uses[..])).collect();
        let plan = Plan::new(&graph.resources, &declared, self.checking)?;
        let passes = plan.steps.iter().map(|step| &graph.passes[step.pass]);
        self.pipelines.prepare(&self.device, passes.clone().map(|pass| &pass.work))?;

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
        let recording =
            Recording { pipelines: &self.pipelines, resources: &graph.resources, memory };

        if self.checking {
            slots.iter().try_for_each(|slot| fill_with_garbage(list, slot))?;
        }
        timer.begin(&self.device, plan.steps.len())?;
        list.barrier(Access::ANY, Access::ANY, &[])?;
        for (step, pass) in plan.steps.iter().zip(passes) {
            timer.before_pass(list, pass.name)?;
            list.labelled(pass.name, |list| {
                recording.barrier(list, &step.barrier)?;
                recording.pass(list, pass)
            })?;
        }
        recording.barrier(list, &plan.last_barrier)?;
        timer.mark(list)
    }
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

struct Recording<'a> {
    pipelines: &'a Pipelines,
    resources: &'a [Resource],
    memory: Vec<Option<Physical>>,
}

impl Recording<'_> {
    fn barrier(&self, list: &mut CommandList, barrier: &Barrier) -> Result<()> {
        if barrier.is_needed() {
            let transitions: Vec<_> = (barrier.transitions.iter())
                .map(|&(image, from, to)| Transition::new(self.image(image), from, to))
                .collect();
            list.barrier(barrier.before, barrier.after, &transitions)?;
        }
        Ok(())
    }

    fn pass(&self, list: &mut CommandList, pass: &Pass) -> Result<()> {
        match &pass.work {
            Work::Dispatch { pipeline, groups, parameters } => {
                let pipeline = &self.pipelines.compute[pipeline];
                let parameters = self.resolve(pass, Bindings::COMPUTE, parameters)?;
                match *groups {
                    Groups::Counted(groups) | Groups::Covering(groups) => {
                        list.dispatch(pipeline, &parameters, groups)
                    }
                    Groups::Indirect(arguments, offset) => list.dispatch_indirect(
                        pipeline,
                        &parameters,
                        self.buffer(arguments).slice(offset..),
                    ),
                }
            }
            Work::Draw { pipeline, draw, parameters } => {
                let pipeline = &self.pipelines.graphics[pipeline];
                let parameters = self.resolve(pass, Bindings::GRAPHICS, parameters)?;
                let [color, depth] = [draw.color, draw.depth].map(|slot| {
                    slot.map(|(image, load)| Attachment::new(self.image(image.0), load))
                });
                let targets = color.into_iter().fold(Targets::new(draw.size), Targets::color);
                list.render(depth.into_iter().fold(targets, Targets::depth), |rendering| {
                    rendering.bind(pipeline)?;
                    rendering.parameters(&parameters)?;
                    match draw.vertices {
                        Vertices::Counted(count) => rendering.draw(0..count, 0..1),
                        Vertices::Indirect(arguments, offset) => {
                            rendering.draw_indirect(self.buffer(arguments).slice(offset..))
                        }
                    }
                })
            }
            Work::Clear(buffer) => {
                list.fill_buffer(self.buffer(*buffer).slice(..self.size(buffer.0)), 0)
            }
            Work::Upload(buffer, bytes) => list.update_buffer(self.buffer(*buffer), bytes),
            Work::ReadBack(source, destination) => {
                let to = self.buffer(*destination);
                match &self.memory[*source] {
                    Some(Physical::Buffer(from)) => {
                        list.copy_buffer(from.slice(..self.size(*source)), to)
                    }
                    _ => list.copy_image_to_buffer(self.image(*source), to),
                }
            }
        }
        .map_err(Error::from)
    }

    fn resolve(
        &self,
        pass: &Pass,
        accesses: [Access; 2],
        parameters: &Parameters,
    ) -> Result<Vec<u8>> {
        let mut bindings = Bindings::new(accesses, &self.memory);
        let bytes = parameters(&mut bindings);
        match bindings.into_uses().iter().find(|used| !pass.declares(used)) {
            Some(used) => Err(Error::InvalidPass {
                pass: pass.name,
                problem: "did not at first declare its use of",
                resource: self.resources[used.resource].name,
            }),
            None => Ok(bytes),
        }
    }

    /// The size that was asked for. The memory behind it may be larger.
    fn size(&self, resource: usize) -> u64 {
        match self.resources[resource].shape {
            Shape::Buffer(size) => size,
            Shape::Image(desc) => desc.bytes(),
        }
    }

    fn buffer(&self, handle: BufferHandle) -> &Buffer {
        match &self.memory[handle.0] {
            Some(Physical::Buffer(buffer)) => buffer,
            _ => panic!("the handle belongs to another graph"),
        }
    }

    fn image(&self, resource: usize) -> &Image {
        match &self.memory[resource] {
            Some(Physical::Image(image)) => image,
            _ => panic!("the handle belongs to another graph"),
        }
    }
}
