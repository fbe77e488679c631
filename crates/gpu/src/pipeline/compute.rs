//! Describes a compute pipeline.

use pyrolith_shader::{Shader, Stage};
use rayon::prelude::*;

use super::Program;
use crate::error::require;
use crate::{ComputePipeline, Constant, Device, Fields, Result};

/// The description of a [`ComputePipeline`]. Clone it and change one thing to get another.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ComputePipelineBuilder {
    program: Program,
}

impl ComputePipelineBuilder {
    /// Describes a pipeline that runs `shader`, and is named after it.
    pub fn new(shader: &Shader) -> Self {
        Self { program: Program { name: shader.name().into(), ..Program::default() } }
            .shader(shader)
    }

    /// Replaces the shader.
    #[must_use]
    pub fn shader(mut self, shader: &Shader) -> Self {
        self.program.shaders = vec![shader.clone()];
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

    /// Checks the description, and compiles it. Any number of threads may do so at once.
    pub fn build(&self, device: &Device) -> Result<ComputePipeline> {
        let shader = &self.program.shaders[0];
        require!(shader.stage() == Stage::Compute, "{shader:?} is no compute shader");
        self.program.check_interface()?;
        self.program.check_support(device)?;
        ComputePipeline::compile(device, &self.program)
    }

    /// Builds several pipelines in parallel.
    pub fn build_all(builders: &[Self], device: &Device) -> Result<Vec<ComputePipeline>> {
        builders.par_iter().map(|builder| builder.build(device)).collect()
    }
}
