//! Passes that build acceleration structures, and that trace rays.
//!
//! Structures refer to each other, so the graph orders their uses as if all were one resource.

use std::any::TypeId;

use bytemuck::Pod;
use pyrolith_gpu::{AccelerationStructure, Access, BufferAddress, Queue};

use crate::pass::{Pass, Work, constants};
use crate::pipelines::{Code, Compiled, Constants, Kind, PipelineRequest, Variant};
use crate::plan::{Use, Uses};
use crate::{Bindings, BufferHandle, Graph, Program};

/// The uniform block of the shaders of a ray pipeline, which stands for them all.
pub trait RayShader: Pod {
    /// The name of the pipelines, for messages and debuggers.
    const NAME: &str;
    /// The ray-generation shader's code.
    const GENERATION: &[u32];
    /// The miss shader's code, if there is one.
    const MISS: &[u32] = &[];
    /// The closest-hit shader's code, if there is one.
    const CLOSEST_HIT: &[u32] = &[];
    /// The any-hit shader's code, if there is one.
    const ANY_HIT: &[u32] = &[];
    /// The shaders' files in the executor's [library](crate::Executor::set_library), in the order
    /// above, for hot reload.
    const SOURCES: &[&str] = &[];
}

/// An acceleration structure of one graph.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StructureHandle {
    resource: usize,
    index: usize,
}

/// How many threads a tracing pass runs, and which variant of its shaders.
#[doc(alias = "DispatchRays")]
#[derive(Clone, Copy, Debug)]
pub struct Rays {
    grid: [u32; 3],
    constants: Constants,
}

impl Rays {
    /// One thread for each pixel.
    pub fn pixels([width, height]: [u32; 2]) -> Self {
        Self::grid([width, height, 1])
    }

    /// This many threads along each dimension.
    pub fn grid(grid: [u32; 3]) -> Self {
        Self { grid, constants: Constants::default() }
    }

    /// Sets up to four specialization constants, by id from 0. The others keep their defaults.
    #[must_use]
    pub fn specialized<const N: usize>(self, values: [u32; N]) -> Self {
        Self { constants: constants(values), ..self }
    }
}

impl Bindings<'_> {
    /// The address of an acceleration structure that the shader's rays or ray queries traverse.
    #[doc(alias("acceleration_structure", "tlas"))]
    pub fn search(&mut self, structure: StructureHandle) -> BufferAddress {
        Use::add(&mut self.uses, structure.resource, Access::STRUCTURE_READ);
        self.structures.get(structure.index).map_or(BufferAddress::default(), |own| own.address())
    }
}

impl Graph {
    /// Imports a structure for passes to [search](Bindings::search). The graph keeps the structure
    /// alive until the graph is recorded.
    pub fn import_structure(&mut self, structure: &AccelerationStructure) -> StructureHandle {
        self.structures.push(structure.clone());
        StructureHandle { resource: self.structures_resource(), index: self.structures.len() - 1 }
    }

    /// Adds a pass that [builds](pyrolith_gpu::CommandList::build) structures, from the vertices and
    /// indices in `inputs` and any that this graph does not write.
    pub fn build(&mut self, structures: &[AccelerationStructure], inputs: &[BufferHandle]) {
        self.building_pass("build structures", Work::Build(structures.into()), inputs);
    }

    /// As [`build`](Self::build), but [refits](pyrolith_gpu::CommandList::refit) them.
    pub fn refit(&mut self, structures: &[AccelerationStructure], inputs: &[BufferHandle]) {
        self.building_pass("refit structures", Work::Refit(structures.into()), inputs);
    }

    /// As [`trace`](Self::trace), with shaders that a build script has made bindings for.
    pub fn trace_shader<S: RayShader>(
        &mut self,
        name: &'static str,
        rays: Rays,
        parameters: impl Fn(&mut Bindings) -> S + Send + Sync + 'static,
    ) {
        let (id, stages) =
            (TypeId::of::<S>(), [S::GENERATION, S::MISS, S::CLOSEST_HIT, S::ANY_HIT]);
        self.tracing_pass(
            name,
            Code::Compiled(Compiled { id, name: S::NAME, stages, sources: S::SOURCES }),
            rays,
            parameters,
        );
    }

    /// Adds a pass that traces rays, with shaders in the order that a
    /// [`RayPipelineBuilder`](pyrolith_gpu::RayPipelineBuilder) takes them. `parameters` is as for
    /// [`compute`](Self::compute).
    pub fn trace<P: Pod>(
        &mut self,
        name: &'static str,
        program: &Program,
        rays: Rays,
        parameters: impl Fn(&mut Bindings) -> P + Send + Sync + 'static,
    ) {
        self.tracing_pass(name, Code::Program(program.clone()), rays, parameters);
    }

    fn tracing_pass<P: Pod>(
        &mut self,
        name: &'static str,
        code: Code,
        Rays { grid, constants }: Rays,
        parameters: impl Fn(&mut Bindings) -> P + Send + Sync + 'static,
    ) {
        let (uses, parameters) = self.declare(Bindings::RAYS, parameters);
        let pipeline =
            PipelineRequest { code, variant: Variant { constants, kind: Kind::RayTracing } };
        self.passes.push(Pass {
            name,
            queue: Queue::Graphics,
            uses,
            work: Work::Trace { pipeline, grid, parameters },
        });
    }

    fn building_pass(&mut self, name: &'static str, work: Work, inputs: &[BufferHandle]) {
        let mut uses =
            Uses::from_slice(&[Use::new(self.structures_resource(), Access::BUILD_WRITE)]);
        for input in inputs {
            Use::add(&mut uses, input.0, Access::BUILD_READ);
        }
        self.passes.push(Pass { name, queue: Queue::Graphics, uses, work });
    }
}
