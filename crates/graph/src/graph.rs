//! Describes one frame's resources and passes.

use std::any::TypeId;

use bytemuck::Pod;
use pyrolith_gpu::{AccelerationStructure, Access, Buffer, Image, ImageDesc, Layout, Queue};

use crate::parameters::{Parameters, boxed};
use crate::pass::{Groups, Pass, Vertices, Work};
use crate::pipelines::{Code, Compiled, DrawState, Kind, PipelineRequest, Variant};
use crate::plan::{Resource, Shape, Use, Uses};
use crate::{Bindings, ComputeShader, Dispatch, Draw, GraphicsShader, Program};

/// A buffer of one [`Graph`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BufferHandle(pub(crate) usize);

/// An image of one [`Graph`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImageHandle(pub(crate) usize);

/// The memory behind a handle.
#[derive(Clone, PartialEq)]
pub(crate) enum Physical {
    Buffer(Buffer),
    Image(Image),
}

/// Passes, which run as if in the order given, and the resources between them.
///
/// A pass runs only if something imported depends on it. Handles mean nothing to another graph.
#[derive(Default)]
pub struct Graph {
    pub(crate) resources: Vec<Resource>,
    /// The memory behind each resource, in the order of `resources`.
    pub(crate) imports: Vec<Option<Physical>>,
    pub(crate) passes: Vec<Pass>,
    pub(crate) structures: Vec<AccelerationStructure>,
    /// The bytes of all uploads.
    pub(crate) data: Vec<u8>,
    /// The boxed closures of the previous graph's passes, in reverse order, for reuse.
    spare: Vec<Box<dyn Parameters>>,
}

impl Graph {
    /// An empty graph.
    pub fn new() -> Self {
        Self::default()
    }

    /// A buffer of `count` values that lives for this graph alone, with undefined contents.
    pub fn buffer<T>(&mut self, name: &'static str, count: u64) -> BufferHandle {
        let size = (count.max(1) * size_of::<T>() as u64).next_multiple_of(4);
        BufferHandle(self.add(Resource { name, shape: Shape::Buffer(size), import: None }, None))
    }

    /// An image that lives for this graph alone, with undefined contents. The graph derives the
    /// image's usage.
    pub fn image(&mut self, name: &'static str, desc: ImageDesc) -> ImageHandle {
        ImageHandle(self.add(Resource { name, shape: Shape::Image(desc), import: None }, None))
    }

    /// A buffer that outlives the graph.
    pub fn import_buffer(&mut self, name: &'static str, buffer: &Buffer) -> BufferHandle {
        let import = Some([Layout::Undefined; 2]);
        let resource = Resource { name, shape: Shape::Buffer(buffer.size()), import };
        BufferHandle(self.add(resource, Some(Physical::Buffer(buffer.clone()))))
    }

    /// An image that outlives the graph. The image arrives in the layout `before`, and is left in
    /// `after`.
    pub fn import_image(
        &mut self,
        name: &'static str,
        image: &Image,
        before: Layout,
        after: Layout,
    ) -> ImageHandle {
        let import = Some([before, after]);
        let resource = Resource { name, shape: Shape::Image(*image.desc()), import };
        ImageHandle(self.add(resource, Some(Physical::Image(image.clone()))))
    }

    /// How many passes it has: dispatches, draws and copies.
    pub fn pass_count(&self) -> usize {
        self.passes.len()
    }

    /// The size, format and levels of an image.
    ///
    /// # Panics
    /// If the handle is of another graph.
    pub fn image_desc(&self, image: ImageHandle) -> ImageDesc {
        match self.resources[image.0].shape {
            Shape::Image(desc) => desc,
            Shape::Buffer(_) => panic!("the handle belongs to another graph"),
        }
    }

    /// A new buffer that holds a little data from the CPU.
    pub fn upload<T: Pod>(&mut self, name: &'static str, values: &[T]) -> BufferHandle {
        let buffer = self.buffer::<T>(name, values.len() as u64);
        let start = self.data.len();
        self.data.extend_from_slice(bytemuck::cast_slice(values));
        self.data.resize(self.data.len().next_multiple_of(4), 0);
        let work = Work::Upload(buffer, start..self.data.len());
        self.copy_pass("upload", None, buffer.0, work);
        buffer
    }

    /// Sets every word of a buffer to zero.
    pub fn clear(&mut self, buffer: BufferHandle) {
        self.copy_pass("clear", None, buffer.0, Work::Clear(buffer));
    }

    /// Copies a buffer to one that the CPU can read once the graph has run.
    pub fn read_back_buffer(&mut self, source: BufferHandle, destination: &Buffer) {
        self.read_back(source.0, destination);
    }

    /// Copies an image, tightly packed, to a buffer that the CPU can read once the graph has run.
    pub fn read_back_image(&mut self, source: ImageHandle, destination: &Buffer) {
        self.read_back(source.0, destination);
    }

    /// As [`compute`](Self::compute), with a shader that a build script has made bindings for.
    pub fn compute_shader<S: ComputeShader>(
        &mut self,
        name: &'static str,
        dispatch: Dispatch,
        parameters: impl Fn(&mut Bindings) -> S + Send + Sync + 'static,
    ) {
        let (id, stages) = (TypeId::of::<S>(), [S::SPIRV, &[], &[], &[]]);
        let code = Code::Compiled(Compiled { id, name: S::NAME, stages, sources: S::SOURCES });
        let declared = self.declare(Bindings::COMPUTE, parameters);
        self.compute_pass(name, code, dispatch, declared);
    }

    /// Adds a compute pass. `parameters` returns its uniform block, or `()` if it has none. It runs
    /// twice: now to declare what the pass touches, and when the graph is recorded to fill in the real
    /// addresses and indices.
    pub fn compute<P: Pod>(
        &mut self,
        name: &'static str,
        program: &Program,
        dispatch: Dispatch,
        parameters: impl Fn(&mut Bindings) -> P + Send + Sync + 'static,
    ) {
        let code = Code::Program(program.clone());
        let declared = self.declare(Bindings::COMPUTE, parameters);
        self.compute_pass(name, code, dispatch, declared);
    }

    /// As [`draw`](Self::draw), with shaders that a build script has made bindings for.
    pub fn draw_shader<S: GraphicsShader>(
        &mut self,
        name: &'static str,
        draw: Draw,
        parameters: impl Fn(&mut Bindings) -> S + Send + Sync + 'static,
    ) {
        let (id, stages) = (TypeId::of::<S>(), [S::VERTEX, S::FRAGMENT, &[], &[]]);
        let code = Code::Compiled(Compiled { id, name: S::NAME, stages, sources: S::SOURCES });
        let declared = self.declare(Bindings::GRAPHICS, parameters);
        self.draw_pass(name, code, draw, declared);
    }

    /// Adds a pass that draws triangles. `parameters` is as for [`compute`](Self::compute).
    pub fn draw<P: Pod>(
        &mut self,
        name: &'static str,
        program: &Program,
        draw: Draw,
        parameters: impl Fn(&mut Bindings) -> P + Send + Sync + 'static,
    ) {
        let code = Code::Program(program.clone());
        let declared = self.declare(Bindings::GRAPHICS, parameters);
        self.draw_pass(name, code, draw, declared);
    }

    /// Removes all passes and resources, and keeps the allocations for the next graph.
    pub(crate) fn reset(&mut self) {
        self.spare.clear();
        self.spare.extend(self.passes.drain(..).rev().filter_map(|pass| match pass.work {
            Work::Dispatch { parameters, .. }
            | Work::Draw { parameters, .. }
            | Work::Trace { parameters, .. } => Some(parameters),
            _ => None,
        }));
        self.resources.clear();
        self.imports.clear();
        self.structures.clear();
        self.data.clear();
    }

    pub(crate) fn declare<P: Pod>(
        &mut self,
        accesses: [Access; 2],
        parameters: impl Fn(&mut Bindings) -> P + Send + Sync + 'static,
    ) -> Declared {
        let mut bindings = Bindings::new(accesses, &[]);
        parameters(&mut bindings);
        (bindings.uses, boxed(parameters, self.spare.pop()))
    }

    fn compute_pass(
        &mut self,
        name: &'static str,
        code: Code,
        Dispatch { groups, queue, constants }: Dispatch,
        (mut uses, parameters): Declared,
    ) {
        if let Groups::Indirect(arguments, _) = groups {
            Use::add(&mut uses, arguments.0, Access::INDIRECT_READ);
        }
        let pipeline =
            PipelineRequest { code, variant: Variant { constants, kind: Kind::Compute } };
        let work = Work::Dispatch { pipeline, groups, parameters };
        self.passes.push(Pass { name, queue, uses, work });
    }

    fn draw_pass(
        &mut self,
        name: &'static str,
        code: Code,
        draw: Draw,
        (mut uses, parameters): Declared,
    ) {
        if let Vertices::Indirect(arguments, _) = draw.vertices {
            Use::add(&mut uses, arguments.0, Access::INDIRECT_READ);
        }
        let mut attach = |attachment: Option<(ImageHandle, _)>, access| {
            let (image, _) = attachment?;
            Use::add(&mut uses, image.0, access);
            match self.resources.get(image.0)?.shape {
                Shape::Image(desc) => Some(desc.format),
                Shape::Buffer(_) => None,
            }
        };
        let kind = Kind::Graphics(DrawState {
            color: attach(draw.color, Access::COLOR_ATTACHMENT),
            depth: attach(draw.depth, Access::DEPTH_ATTACHMENT),
            cull_back_faces: draw.cull_back_faces,
            blends: draw.blends,
        });
        let pipeline =
            PipelineRequest { code, variant: Variant { constants: draw.constants, kind } };
        let work = Work::Draw { pipeline, draw, parameters };
        self.passes.push(Pass { name, queue: Queue::Graphics, uses, work });
    }

    /// The one resource that stands for all acceleration structures. Barriers are global, so the
    /// resource needs no memory.
    pub(crate) fn structures_resource(&mut self) -> usize {
        let (shape, import) = (Shape::Buffer(0), Some([Layout::Undefined; 2]));
        let all = Resource { name: "acceleration structures", shape, import };
        self.resources.iter().position(|known| *known == all).unwrap_or_else(|| self.add(all, None))
    }

    fn add(&mut self, resource: Resource, import: Option<Physical>) -> usize {
        // Two handles for one resource would hide its hazards.
        if let Some(known) =
            self.imports.iter().position(|known| import.is_some() && *known == import)
        {
            return known;
        }
        self.resources.push(resource);
        self.imports.push(import);
        self.resources.len() - 1
    }

    fn read_back(&mut self, source: usize, destination: &Buffer) {
        let destination = self.import_buffer("read-back", destination);
        self.copy_pass(
            "read back",
            Some(source),
            destination.0,
            Work::ReadBack(source, destination),
        );
    }

    fn copy_pass(&mut self, name: &'static str, from: Option<usize>, to: usize, work: Work) {
        let mut uses = Uses::from_slice(&[Use::new(to, Access::COPY_WRITE)]);
        uses.extend(from.map(|resource| Use::new(resource, Access::COPY_READ)));
        self.passes.push(Pass { name, queue: Queue::Graphics, uses, work });
    }
}

type Declared = (Uses, Box<dyn Parameters>);
