//! Describes a ray-tracing pipeline.

use pyrolith_shader::{Shader, Stage};

use super::Program;
use crate::error::require;
use crate::{Constant, Device, Fields, RayPipeline, Result};

/// The description of a [`RayPipeline`]. It needs [`Feature::RayPipelines`](crate::Feature::RayPipelines).
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct RayPipelineBuilder {
    program: Program,
    recursion: u32,
}

impl RayPipelineBuilder {
    /// Describes a pipeline that starts with this ray-generation shader, and is named after it.
    pub fn new(generation: &Shader) -> Self {
        let (name, shaders) = (generation.name().into(), vec![generation.clone()]);
        Self { program: Program { name, shaders, ..Program::default() }, recursion: 1 }
    }

    /// Adds a shader. Miss shaders and hit groups are each numbered from 0, in the order in which they
    /// are added. An any-hit shader joins a closest-hit shader just before it in one group.
    #[must_use]
    pub fn shader(mut self, shader: &Shader) -> Self {
        self.program.shaders.push(shader.clone());
        self
    }

    /// Sets the maximum recursion depth. At the default of 1, only the ray-generation shader traces
    /// rays.
    #[must_use]
    pub fn recursion(self, recursion: u32) -> Self {
        Self { recursion, ..self }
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

    /// The pipeline's shaders, in the order in which they were added.
    pub fn shaders(&self) -> &[Shader] {
        &self.program.shaders
    }

    /// Checks the description, compiles the pipeline, and makes its shader binding table.
    pub fn build(&self, device: &Device) -> Result<RayPipeline> {
        for (index, shader) in self.program.shaders.iter().enumerate() {
            let fits = match shader.stage() {
                Stage::RayGeneration => index == 0,
                Stage::Miss | Stage::ClosestHit | Stage::AnyHit => index > 0,
                _ => false,
            };
            require!(
                fits,
                "a ray pipeline has one generation shader, and then miss and hit shaders. {shader:?} does not fit"
            );
        }
        self.program.check_interface()?;
        self.program.check_support(device)?;
        RayPipeline::compile(device, &self.program, self.recursion)
    }
}
