//! The state that all pipelines share, and the creation of compute pipelines.

use std::ffi::CString;
use std::sync::Arc;

use ash::vk;
use pyrolith_shader::{Shader, Stage};

use super::context::Context;
use super::convert::{self, During};
use super::driver_lock;
use crate::pipeline::Program;
use crate::{Device, Result};

/// A compute shader, ready to dispatch. A [`ComputePipelineBuilder`](crate::ComputePipelineBuilder)
/// makes one.
#[derive(Clone)]
pub struct ComputePipeline(pub(super) Arc<OwnedPipeline>);

pub(super) struct OwnedPipeline {
    pub context: Arc<Context>,
    pub raw: vk::Pipeline,
    pub name: String,
    /// The sizes of the blocks that the pipeline's shaders read.
    pub push_constant_bytes: u32,
    pub parameter_bytes: u32,
}

impl ComputePipeline {
    /// Creates the pipeline. The builder must have checked the description.
    pub(crate) fn compile(device: &Device, program: &Program) -> Result<Self> {
        let context = &device.context;
        let pipeline = OwnedPipeline::new(context, program, |stages| {
            let layout = context.bindless.pipeline_layout;
            let info = vk::ComputePipelineCreateInfo::default().stage(stages[0]).layout(layout);
            // SAFETY: shaders are trusted to be valid, and this one fits the shared layout.
            unsafe {
                context.raw.create_compute_pipelines(context.pipeline_cache.raw, &[info], None)
            }
        });
        Ok(Self(Arc::new(pipeline?)))
    }
}

type Built = Result<Vec<vk::Pipeline>, (Vec<vk::Pipeline>, vk::Result)>;

impl OwnedPipeline {
    pub fn new(
        context: &Arc<Context>,
        program: &Program,
        create: impl FnOnce(&[vk::PipelineShaderStageCreateInfo]) -> Built,
    ) -> Result<Self> {
        let modules = program.shaders.iter().map(|shader| Module::new(context, shader));
        let modules = modules.collect::<Result<Vec<_>>>()?;
        let entry =
            |(offset, &constant_id)| vk::SpecializationMapEntry { constant_id, offset, size: 4 };
        let entries: Vec<_> = (0..).step_by(4).zip(program.constants.keys()).map(entry).collect();
        let values: Vec<_> = program.constants.values().map(|constant| constant.0).collect();
        let constants = vk::SpecializationInfo::default()
            .map_entries(&entries)
            .data(bytemuck::cast_slice(&values));
        let stages: Vec<_> =
            modules.iter().map(|module| module.stage().specialization_info(&constants)).collect();

        let raw = create(&stages).map_err(|(_, code)| code).during("build a pipeline")?[0];
        context.name(raw, &program.name);
        tracing::debug!("built the pipeline {}", program.name);
        Ok(Self {
            context: Arc::clone(context),
            raw,
            name: program.name.clone(),
            push_constant_bytes: program.block_bytes(|reflection| &reflection.push_constants),
            parameter_bytes: program.block_bytes(|reflection| &reflection.parameters),
        })
    }
}

impl Drop for OwnedPipeline {
    fn drop(&mut self) {
        let raw = self.raw;
        // SAFETY: deferred until no work uses it.
        let destroy = move |context: &Context| unsafe { context.raw.destroy_pipeline(raw, None) };
        self.context.defer(move |context| driver_lock::shared(|| destroy(context)));
    }
}

struct Module<'a> {
    context: &'a Context,
    raw: vk::ShaderModule,
    stage: Stage,
    entry_point: CString,
}

impl<'a> Module<'a> {
    fn new(context: &'a Context, shader: &Shader) -> Result<Self> {
        let info = vk::ShaderModuleCreateInfo::default().code(shader.spirv());
        // SAFETY: shaders are trusted to be valid.
        let raw =
            unsafe { context.raw.create_shader_module(&info, None) }.during("load a shader")?;
        context.name(raw, shader.name());
        let entry_point = convert::c_string(shader.entry_point());
        Ok(Self { context, raw, stage: shader.stage(), entry_point })
    }

    fn stage(&self) -> vk::PipelineShaderStageCreateInfo<'_> {
        let stage = match self.stage {
            Stage::Vertex => vk::ShaderStageFlags::VERTEX,
            Stage::Task => vk::ShaderStageFlags::TASK_EXT,
            Stage::Mesh => vk::ShaderStageFlags::MESH_EXT,
            Stage::Fragment => vk::ShaderStageFlags::FRAGMENT,
            Stage::RayGeneration => vk::ShaderStageFlags::RAYGEN_KHR,
            Stage::Miss => vk::ShaderStageFlags::MISS_KHR,
            Stage::ClosestHit => vk::ShaderStageFlags::CLOSEST_HIT_KHR,
            Stage::AnyHit => vk::ShaderStageFlags::ANY_HIT_KHR,
            _ => vk::ShaderStageFlags::COMPUTE,
        };
        vk::PipelineShaderStageCreateInfo::default()
            .stage(stage)
            .module(self.raw)
            .name(&self.entry_point)
    }
}

impl Drop for Module<'_> {
    fn drop(&mut self) {
        // SAFETY: a pipeline does not refer to its modules once it is built.
        unsafe { self.context.raw.destroy_shader_module(self.raw, None) };
    }
}
