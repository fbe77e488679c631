//! Describes a graphics pipeline.

use pyrolith_shader::Shader;
use rayon::prelude::*;

use super::{Program, VertexBuffer};
use crate::{
    Blend, Channels, Compare, Constant, Cull, Device, Dynamic, Fields, Format, GraphicsPipeline,
    LineMode, Result, Stencil, Topology, Winding,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ColorTarget {
    pub format: Format,
    pub blend: Option<Blend>,
    pub channels: Channels,
}

/// The state that [`Dynamic`] can name. Floats are kept as bits, so that builders can be hashed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct DynamicValues {
    pub cull: Cull,
    pub winding: Winding,
    pub depth_compare: Compare,
    pub depth_write: bool,
    pub depth_bias: [u32; 2],
    /// The stencil tests for front and back faces.
    pub stencil: Option<[Stencil; 2]>,
    pub blend_constant: [u32; 4],
    pub line_width: u32,
}

/// The description of a [`GraphicsPipeline`]. Clone it and change one thing to get another.
///
/// By default the pipeline draws triangle lists, with one sample, no culling and no blending. Depth
/// is reversed: a fragment passes, and is written, when it is at least as great as what is there.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct GraphicsPipelineBuilder {
    pub(crate) program: Program,
    pub(crate) vertex_buffers: Vec<VertexBuffer>,
    pub(crate) topology: Topology,
    pub(crate) colors: Vec<ColorTarget>,
    pub(crate) depth: Option<Format>,
    pub(crate) samples: u32,
    pub(crate) views: Option<u32>,
    pub(crate) viewports: u32,
    pub(crate) values: DynamicValues,
    pub(crate) dynamic: Dynamic,
    pub(crate) wireframe: bool,
    pub(crate) depth_clamp: bool,
    pub(crate) alpha_to_coverage: bool,
    pub(crate) sample_shading: bool,
    pub(crate) conservative: bool,
    pub(crate) line_mode: Option<LineMode>,
    pub(crate) stipple: Option<(u16, u8)>,
    pub(crate) shading_rate: Option<[u32; 2]>,
    pub(crate) shading_rate_image: bool,
    pub(crate) density_map: bool,
}

impl GraphicsPipelineBuilder {
    /// A pipeline with no shaders and no attachments yet. `name` appears in messages and debuggers.
    pub fn new(name: &str) -> Self {
        Self {
            program: Program { name: name.into(), ..Program::default() },
            vertex_buffers: Vec::new(),
            topology: Topology::default(),
            colors: Vec::new(),
            depth: None,
            samples: 1,
            views: None,
            viewports: 1,
            values: DynamicValues {
                cull: Cull::default(),
                winding: Winding::default(),
                depth_compare: Compare::GreaterOrEqual,
                depth_write: true,
                depth_bias: [0; 2],
                stencil: None,
                blend_constant: [0; 4],
                line_width: 1f32.to_bits(),
            },
            dynamic: Dynamic::empty(),
            wireframe: false,
            depth_clamp: false,
            alpha_to_coverage: false,
            sample_shading: false,
            conservative: false,
            line_mode: None,
            stipple: None,
            shading_rate: None,
            shading_rate_image: false,
            density_map: false,
        }
    }

    /// Sets the shader for the stage that `shader` is written for. A pipeline has a vertex shader,
    /// or a mesh shader with or without a task shader, and perhaps a fragment shader.
    #[must_use]
    pub fn shader(mut self, shader: &Shader) -> Self {
        self.program.set_shader(shader);
        self
    }

    /// Sets the specialization constant with this id.
    #[must_use]
    pub fn constant(mut self, id: u32, value: impl Into<Constant>) -> Self {
        self.program.constants.insert(id, value.into());
        self
    }

    /// Checks the push-constant block against a Rust struct, described by [`fields!`](crate::fields).
    #[must_use]
    pub fn push_constants(mut self, fields: Fields) -> Self {
        self.program.push_constants = Some(fields);
        self
    }

    /// Checks the uniform block against a Rust struct, described by [`fields!`](crate::fields).
    #[must_use]
    pub fn parameters(mut self, fields: Fields) -> Self {
        self.program.parameters = Some(fields);
        self
    }

    /// The pipeline's shaders, in the order in which they run.
    pub fn shaders(&self) -> &[Shader] {
        &self.program.shaders
    }

    /// Adds a vertex buffer, whose elements [`fields!`](crate::fields) describes. Fields take
    /// locations in order, a matrix one for each column. 8- and 16-bit integers are normalized
    /// where the shader takes floats.
    #[must_use]
    pub fn vertices(mut self, fields: Fields) -> Self {
        self.vertex_buffers.push(VertexBuffer { fields, divisor: None });
        self
    }

    /// Adds a vertex buffer that advances once for each `divisor` instances.
    #[must_use]
    pub fn instances(mut self, fields: Fields, divisor: u32) -> Self {
        self.vertex_buffers.push(VertexBuffer { fields, divisor: Some(divisor) });
        self
    }

    /// Sets the primitive topology.
    #[must_use]
    pub fn topology(mut self, topology: Topology) -> Self {
        self.topology = topology;
        self
    }

    /// Sets which faces are culled.
    #[must_use]
    pub fn cull(mut self, cull: Cull) -> Self {
        self.values.cull = cull;
        self
    }

    /// Sets the winding of front faces.
    #[must_use]
    pub fn front_face(mut self, winding: Winding) -> Self {
        self.values.winding = winding;
        self
    }

    /// Adds a colour attachment.
    #[must_use]
    pub fn color(mut self, format: Format) -> Self {
        self.colors.push(ColorTarget { format, blend: None, channels: Channels::all() });
        self
    }

    /// Sets the blending of the colour attachment that was added last. `None` turns blending off.
    #[must_use]
    pub fn blend(mut self, blend: impl Into<Option<Blend>>) -> Self {
        if let Some(last) = self.colors.last_mut() {
            last.blend = blend.into();
        }
        self
    }

    /// Sets the write mask of the colour attachment that was added last.
    #[must_use]
    pub fn channels(mut self, channels: Channels) -> Self {
        if let Some(last) = self.colors.last_mut() {
            last.channels = channels;
        }
        self
    }

    /// The colour of [`BlendFactor::Constant`](crate::BlendFactor::Constant).
    #[must_use]
    pub fn blend_constant(mut self, color: [f32; 4]) -> Self {
        self.values.blend_constant = color.map(f32::to_bits);
        self
    }

    /// Sets the depth attachment's format.
    #[must_use]
    pub fn depth(mut self, format: Format) -> Self {
        self.depth = Some(format);
        self
    }

    /// Sets the depth comparison, and whether a fragment that passes writes its depth.
    #[must_use]
    pub fn depth_test(mut self, compare: Compare, write: bool) -> Self {
        self.values.depth_compare = compare;
        self.values.depth_write = write;
        self
    }

    /// Sets the depth bias: `constant` times depth's smallest step, plus `slope` times its change
    /// across a pixel.
    #[must_use]
    pub fn depth_bias(mut self, constant: f32, slope: f32) -> Self {
        self.values.depth_bias = [constant, slope].map(f32::to_bits);
        self
    }

    /// Clamps depth, in place of clipping at the near and far planes.
    #[must_use]
    pub fn depth_clamp(mut self, on: bool) -> Self {
        self.depth_clamp = on;
        self
    }

    /// Sets the stencil tests for front and back faces. The depth format must have stencil.
    #[must_use]
    pub fn stencil(mut self, front: Stencil, back: Stencil) -> Self {
        self.values.stencil = Some([front, back]);
        self
    }

    /// Sets the sample count of the attachments.
    #[must_use]
    pub fn samples(mut self, count: u32) -> Self {
        self.samples = count;
        self
    }

    /// Derives each fragment's sample coverage from its alpha.
    #[must_use]
    pub fn alpha_to_coverage(mut self, on: bool) -> Self {
        self.alpha_to_coverage = on;
        self
    }

    /// Runs the fragment shader for each sample.
    #[must_use]
    pub fn sample_shading(mut self, on: bool) -> Self {
        self.sample_shading = on;
        self
    }

    /// Draws the edges of triangles.
    #[must_use]
    pub fn wireframe(mut self, on: bool) -> Self {
        self.wireframe = on;
        self
    }

    /// Turns on conservative rasterization, which covers every pixel that a triangle touches.
    #[must_use]
    pub fn conservative(mut self, on: bool) -> Self {
        self.conservative = on;
        self
    }

    /// Sets the width of lines, in pixels.
    #[must_use]
    pub fn line_width(mut self, width: f32) -> Self {
        self.values.line_width = width.to_bits();
        self
    }

    /// Sets how lines are rasterized, in place of the driver's default.
    #[must_use]
    pub fn line_mode(mut self, mode: LineMode) -> Self {
        self.line_mode = Some(mode);
        self
    }

    /// Draws lines only where `pattern` has a bit set, from the lowest, each `repeat` pixels long.
    #[must_use]
    pub fn line_stipple(mut self, pattern: u16, repeat: u8) -> Self {
        self.stipple = Some((pattern, repeat));
        self
    }

    /// Draws to this many layers at once. Shaders tell them apart by the view index.
    #[must_use]
    pub fn views(mut self, count: u32) -> Self {
        self.views = Some(count);
        self
    }

    /// Sets the number of viewports that a shader chooses among.
    #[must_use]
    pub fn viewports(mut self, count: u32) -> Self {
        self.viewports = count;
        self
    }

    /// Shades once for this many pixels across and down: 1, 2 or 4.
    #[must_use]
    pub fn shading_rate(mut self, pixels: [u32; 2]) -> Self {
        self.shading_rate = Some(pixels);
        self
    }

    /// Takes the rate from [`Targets::shading_rates`](crate::Targets::shading_rates).
    #[must_use]
    pub fn shading_rate_image(mut self, on: bool) -> Self {
        self.shading_rate_image = on;
        self
    }

    /// Draws with [`Targets::density_map`](crate::Targets::density_map).
    #[must_use]
    pub fn density_map(mut self, on: bool) -> Self {
        self.density_map = on;
        self
    }

    /// Lets these settings change between draws.
    #[must_use]
    pub fn dynamic(mut self, settings: Dynamic) -> Self {
        self.dynamic |= settings;
        self
    }

    /// Checks the description, and compiles it. Any number of threads may do so at once.
    pub fn build(&self, device: &Device) -> Result<GraphicsPipeline> {
        self.check_state()?;
        self.program.check_interface()?;
        self.check_stages()?;
        let attributes = self.attributes()?;
        self.check_support(device, attributes.len())?;
        GraphicsPipeline::compile(device, self, &attributes)
    }

    /// Builds several pipelines in parallel.
    pub fn build_all(builders: &[Self], device: &Device) -> Result<Vec<GraphicsPipeline>> {
        builders.par_iter().map(|builder| builder.build(device)).collect()
    }
}
