//! The descriptions of compute and graphics passes.

use std::ops::Range;

use bytemuck::Pod;
use pyrolith_gpu::{AccelerationStructure, Access, Load, Queue};

use crate::parameters::Parameters;
use crate::pipelines::{Constants, PipelineRequest};
use crate::plan::{Use, Uses};
use crate::{BufferHandle, ImageHandle};

/// The uniform block of a compute shader, which stands for the shader itself.
pub trait ComputeShader: Pod {
    /// The name of the pipelines, for messages and debuggers.
    const NAME: &str;
    /// The shader's SPIR-V.
    const SPIRV: &[u32];
    /// The shader's file in the executor's [library](crate::Executor::set_library), for hot reload.
    const SOURCES: &[&str] = &[];
}

/// The uniform block of a vertex and a fragment shader, which stands for the pair.
pub trait GraphicsShader: Pod {
    /// The name of the pipelines, for messages and debuggers.
    const NAME: &str;
    /// The vertex shader's code.
    const VERTEX: &[u32];
    /// The fragment shader's code.
    const FRAGMENT: &[u32];
    /// The shaders' files in the executor's [library](crate::Executor::set_library), with the
    /// vertex shader first, for hot reload.
    const SOURCES: &[&str] = &[];
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Groups {
    Covering([u32; 3]),
    Counted([u32; 3]),
    Indirect(BufferHandle, u64),
}

/// How many threads a compute pass runs, and which variant of its shader.
#[derive(Clone, Copy, Debug)]
pub struct Dispatch {
    pub(crate) groups: Groups,
    pub(crate) queue: Queue,
    pub(crate) constants: Constants,
}

impl Dispatch {
    /// At least one thread for each pixel.
    pub fn pixels([width, height]: [u32; 2]) -> Self {
        Self::threads([width, height, 1])
    }

    /// At least this many threads along each dimension.
    pub fn threads(threads: [u32; 3]) -> Self {
        Self::new(Groups::Covering(threads))
    }

    /// This many workgroups along each dimension.
    pub fn groups(groups: [u32; 3]) -> Self {
        Self::new(Groups::Counted(groups))
    }

    /// Reads the three `u32` workgroup counts at `offset` in `arguments`.
    pub fn indirect(arguments: BufferHandle, offset: u64) -> Self {
        Self::new(Groups::Indirect(arguments, offset))
    }

    /// Sets up to four specialization constants, by id from 0. The others keep their defaults.
    #[must_use]
    pub fn specialized<const N: usize>(self, values: [u32; N]) -> Self {
        Self { constants: constants(values), ..self }
    }

    /// Runs the pass on the async compute queue, concurrently with the passes that it shares no
    /// resource with. The graph adds the waits and transfers the ownership of images, so the shader
    /// must use no image that the pass does not declare.
    #[must_use]
    pub fn on_compute_queue(self) -> Self {
        Self { queue: Queue::Compute, ..self }
    }

    /// Runs the pass on the graphics queue, which is the default.
    #[must_use]
    pub fn on_graphics_queue(self) -> Self {
        Self { queue: Queue::Graphics, ..self }
    }

    fn new(groups: Groups) -> Self {
        Self { groups, queue: Queue::Graphics, constants: Constants::default() }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Vertices {
    Counted(u32),
    Meshes([u32; 3]),
    Indirect(BufferHandle, u64),
}

/// The vertices and attachments of a graphics pass.
#[derive(Clone, Copy, Debug)]
pub struct Draw {
    pub(crate) size: [u32; 2],
    pub(crate) layers: u32,
    pub(crate) vertices: Vertices,
    pub(crate) color: Option<(ImageHandle, Load)>,
    pub(crate) depth: Option<(ImageHandle, Load)>,
    pub(crate) cull_back_faces: bool,
    pub(crate) blends: bool,
    pub(crate) constants: Constants,
}

impl Draw {
    /// Draws `count` vertices, over `size` pixels.
    pub fn vertices(size: [u32; 2], count: u32) -> Self {
        Self {
            size,
            layers: 1,
            vertices: Vertices::Counted(count),
            color: None,
            depth: None,
            cull_back_faces: false,
            blends: false,
            constants: Constants::default(),
        }
    }

    /// Draws over `size` pixels, with the four `u32` of an indirect draw at `offset` in
    /// `arguments`.
    pub fn indirect(size: [u32; 2], arguments: BufferHandle, offset: u64) -> Self {
        Self { vertices: Vertices::Indirect(arguments, offset), ..Self::vertices(size, 0) }
    }

    /// Runs this many workgroups of a task or a mesh shader, over `size` pixels.
    pub fn meshes(size: [u32; 2], groups: [u32; 3]) -> Self {
        Self { vertices: Vertices::Meshes(groups), ..Self::vertices(size, 0) }
    }

    /// Draws to this many layers of array images, among which the vertex shader chooses.
    #[must_use]
    pub fn layers(self, layers: u32) -> Self {
        Self { layers, ..self }
    }

    /// Writes colour to `image`.
    #[must_use]
    pub fn color(self, image: ImageHandle, load: Load) -> Self {
        Self { color: Some((image, load)), ..self }
    }

    /// Tests and writes reversed depth in `image`.
    #[must_use]
    pub fn depth(self, image: ImageHandle, load: Load) -> Self {
        Self { depth: Some((image, load)), ..self }
    }

    /// Whether `image` is one of the draw's attachments.
    pub fn draws_to(&self, image: ImageHandle) -> bool {
        [self.color, self.depth].iter().flatten().any(|&(attachment, _)| attachment == image)
    }

    /// Blends premultiplied colour over the attachment's contents.
    #[must_use]
    pub fn blended(self) -> Self {
        Self { blends: true, ..self }
    }

    /// Culls triangles that are clockwise in the image.
    #[must_use]
    pub fn cull_back_faces(self) -> Self {
        Self { cull_back_faces: true, ..self }
    }

    /// Sets up to four specialization constants, by id from 0. The others keep their defaults.
    #[must_use]
    pub fn specialized<const N: usize>(self, values: [u32; N]) -> Self {
        Self { constants: constants(values), ..self }
    }
}

pub(crate) fn constants<const N: usize>(values: [u32; N]) -> Constants {
    const { assert!(N <= size_of::<Constants>() / size_of::<Option<u32>>()) };
    std::array::from_fn(|id| values.get(id).copied())
}

pub(crate) enum Work {
    Dispatch {
        pipeline: PipelineRequest,
        groups: Groups,
        parameters: Box<dyn Parameters>,
    },
    Draw {
        pipeline: PipelineRequest,
        draw: Draw,
        parameters: Box<dyn Parameters>,
    },
    Trace {
        pipeline: PipelineRequest,
        grid: [u32; 3],
        parameters: Box<dyn Parameters>,
    },
    Build(Vec<AccelerationStructure>),
    Refit(Vec<AccelerationStructure>),
    Clear(BufferHandle),
    /// Writes this range of the graph's data to a buffer.
    Upload(BufferHandle, Range<usize>),
    ReadBack(usize, BufferHandle),
}

pub(crate) struct Pass {
    pub name: &'static str,
    pub queue: Queue,
    pub uses: Uses,
    pub work: Work,
}

impl Pass {
    pub fn pipeline(&self) -> Option<&PipelineRequest> {
        match &self.work {
            Work::Dispatch { pipeline, .. }
            | Work::Draw { pipeline, .. }
            | Work::Trace { pipeline, .. } => Some(pipeline),
            _ => None,
        }
    }

    pub fn declares(&self, used: &Use) -> bool {
        let declared = self.uses.iter().find(|declared| declared.resource == used.resource);
        declared.map_or(Access::empty(), |declared| declared.access).contains(used.access)
    }
}
