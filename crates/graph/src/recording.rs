//! Turns barriers and passes into commands.

use pyrolith_gpu::{
    AccelerationStructure, Access, Attachment, Buffer, CommandList, Image, Queue, Targets,
    Transition,
};
use smallvec::SmallVec;

use crate::graph::Physical;
use crate::parameters::Parameters;
use crate::pass::{Groups, Pass, Vertices, Work};
use crate::pipelines::{BuiltPipeline, Pipeline};
use crate::plan::{Barrier, QueueDependency, Resource, Shape};
use crate::{Bindings, BufferHandle, Error, Result};

pub(crate) struct Recording<'a> {
    pub resources: &'a [Resource],
    pub memory: &'a [Option<Physical>],
    pub structures: &'a [AccelerationStructure],
    pub data: &'a [u8],
}

impl Recording<'_> {
    pub fn barrier(&self, list: &mut CommandList, barrier: &Barrier) -> Result<()> {
        if barrier.is_needed() {
            let transitions = (barrier.transitions.iter())
                .map(|&(image, from, to)| Ok(Transition::new(self.image(image)?, from, to)))
                .collect::<Result<SmallVec<[_; 16]>>>()?;
            list.barrier(barrier.before, barrier.after, &transitions)?;
        }
        Ok(())
    }

    /// Records this list's half of the ownership transfer of the dependency's images.
    pub fn transfer_ownership(
        &self,
        list: &mut CommandList,
        dependency: &QueueDependency,
        [source, destination]: [Queue; 2],
    ) -> Result<()> {
        let transition = |&(image, from, to)| {
            Ok(Transition::new(self.image(image)?, from, to).between(source, destination))
        };
        let transitions = dependency.images.iter().map(transition).collect::<Result<Vec<_>>>()?;
        if !transitions.is_empty() {
            list.barrier(Access::ANY, Access::ANY, &transitions)?;
        }
        Ok(())
    }

    pub fn pass(
        &self,
        list: &mut CommandList,
        pass: &Pass,
        built: Option<&BuiltPipeline>,
        block: &mut Vec<u8>,
    ) -> Result<()> {
        let push_bytes = built.map_or(0, |built| built.push_bytes);
        match (&pass.work, built.map(|built| &built.pipeline)) {
            (
                Work::Dispatch { groups, parameters, .. },
                Some(Pipeline::Compute(pipeline, size)),
            ) => {
                self.resolve(list, pass, Bindings::COMPUTE, &**parameters, push_bytes, block)?;
                match *groups {
                    Groups::Counted(groups) => list.dispatch(pipeline, block, groups),
                    Groups::Covering(threads) => {
                        let groups = [0, 1, 2].map(|i| threads[i].div_ceil(size[i].max(1)));
                        list.dispatch(pipeline, block, groups)
                    }
                    Groups::Indirect(arguments, offset) => {
                        let arguments = self.buffer(arguments)?.slice(offset..);
                        list.dispatch_indirect(pipeline, block, arguments)
                    }
                }?;
            }
            (Work::Draw { draw, parameters, .. }, Some(Pipeline::Graphics(pipeline))) => {
                self.resolve(list, pass, Bindings::GRAPHICS, &**parameters, push_bytes, block)?;
                let mut targets = Targets::new(draw.size).layers(draw.layers);
                if let Some((image, load)) = draw.color {
                    targets = targets.color(Attachment::new(self.image(image.0)?, load));
                }
                if let Some((image, load)) = draw.depth {
                    targets = targets.depth(Attachment::new(self.image(image.0)?, load));
                }
                list.render(targets, |rendering| {
                    rendering.bind(pipeline)?;
                    rendering.parameters(block)?;
                    match draw.vertices {
                        Vertices::Counted(count) => rendering.draw(0..count, 0..1),
                        Vertices::Meshes(groups) => rendering.draw_meshes(groups),
                        Vertices::Indirect(arguments, offset) => {
                            rendering.draw_indirect(self.buffer(arguments)?.slice(offset..))
                        }
                    }
                    .map_err(Error::from)
                })?;
            }
            (Work::Trace { grid, parameters, .. }, Some(Pipeline::Rays(pipeline))) => {
                self.resolve(list, pass, Bindings::RAYS, &**parameters, push_bytes, block)?;
                list.trace_rays(pipeline, block, *grid)?;
            }
            (Work::Build(structures), _) => list.build(structures)?,
            (Work::Refit(structures), _) => list.refit(structures)?,
            (Work::Dispatch { .. } | Work::Draw { .. } | Work::Trace { .. }, _) => {
                unreachable!("a pass's variant decides the kind of its pipeline")
            }
            (Work::Clear(buffer), _) => {
                list.fill_buffer(self.buffer(*buffer)?.slice(..self.size(buffer.0)), 0)?;
            }
            (Work::Upload(buffer, bytes), _) => {
                list.update_buffer(self.buffer(*buffer)?, &self.data[bytes.clone()])?
            }
            (Work::ReadBack(source, destination), _) => {
                let to = self.buffer(*destination)?;
                match &self.memory[*source] {
                    Some(Physical::Buffer(from)) => {
                        list.copy_buffer(from.slice(..self.size(*source)), to)
                    }
                    _ => list.copy_image_to_buffer(self.image(*source)?, to),
                }?;
            }
        }
        Ok(())
    }

    /// Pushes the pass's constants, and fills in its uniform block.
    fn resolve(
        &self,
        list: &mut CommandList,
        pass: &Pass,
        accesses: [Access; 2],
        parameters: &dyn Parameters,
        needed: u32,
        block: &mut Vec<u8>,
    ) -> Result<()> {
        let mut bindings = Bindings::new(accesses, self.memory);
        bindings.structures = self.structures;
        parameters.fill(&mut bindings, block);
        if let Some(used) = bindings.uses.iter().find(|used| !pass.declares(used)) {
            return Err(Error::InvalidPass {
                pass: pass.name,
                problem: "did not at first declare its use of",
                resource: self.resources.get(used.resource).ok_or(Error::ForeignHandle)?.name,
            });
        }
        // Without this check, the shader would silently read an earlier pass's push constants.
        let (values, given) = bindings.pushed;
        if given < needed {
            return Err(Error::TooFewValues { pass: pass.name, needed, given });
        }
        if needed > 0 {
            list.push_constants(&values)?;
        }
        Ok(())
    }

    /// The size that was asked for. The memory behind it may be larger.
    fn size(&self, resource: usize) -> u64 {
        match self.resources[resource].shape {
            Shape::Buffer(size) => size,
            Shape::Image(desc) => desc.bytes(),
        }
    }

    fn buffer(&self, handle: BufferHandle) -> Result<&Buffer> {
        match &self.memory[handle.0] {
            Some(Physical::Buffer(buffer)) => Ok(buffer),
            _ => Err(Error::ForeignHandle),
        }
    }

    fn image(&self, resource: usize) -> Result<&Image> {
        match &self.memory[resource] {
            Some(Physical::Image(image)) => Ok(image),
            _ => Err(Error::ForeignHandle),
        }
    }
}
