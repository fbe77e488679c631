//! Compute and graphics pipelines.

use std::sync::Arc;

use ash::vk;

use super::context::Context;
use super::convert::{self, During};
use crate::error::require;
use crate::{Device, GraphicsState, Result};

/// A compute shader, ready to dispatch.
#[derive(Clone)]
pub struct ComputePipeline(pub(super) Arc<OwnedPipeline>);

/// A vertex and a fragment shader with their state, ready to draw at any size.
#[derive(Clone)]
pub struct GraphicsPipeline(pub(super) Arc<OwnedPipeline>, pub(super) GraphicsState);

pub(super) struct OwnedPipeline {
    pub context: Arc<Context>,
    pub raw: vk::Pipeline,
}

impl ComputePipeline {
    /// Builds trusted SPIR-V. `constants` are the specialization constants, by id from 0.
    pub fn new(device: &Device, name: &str, spirv: &[u32], constants: &[u32]) -> Result<Self> {
        let context = &device.context;
        let module = Module::new(context, name, spirv)?;
        let entries = map_entries(constants);
        let specialization = specialization(&entries, constants);
        let info = vk::ComputePipelineCreateInfo::default()
            .stage(module.stage(vk::ShaderStageFlags::COMPUTE, &specialization))
            .layout(context.bindless.pipeline_layout);
        // SAFETY: shaders are trusted to be valid and to fit the shared layout.
        let built = unsafe {
            context.raw.create_compute_pipelines(vk::PipelineCache::null(), &[info], None)
        };
        OwnedPipeline::adopt(context, name, built).map(Self)
    }
}

impl GraphicsPipeline {
    /// Builds trusted SPIR-V. `constants` are the specialization constants, by id from 0.
    pub fn new(
        device: &Device,
        name: &str,
        [vertex, fragment]: [&[u32]; 2],
        constants: &[u32],
        state: GraphicsState,
    ) -> Result<Self> {
        let context = &device.context;
        let modules = [Module::new(context, name, vertex)?, Module::new(context, name, fragment)?];
        let entries = map_entries(constants);
        let specialization = specialization(&entries, constants);
        let stages = [
            modules[0].stage(vk::ShaderStageFlags::VERTEX, &specialization),
            modules[1].stage(vk::ShaderStageFlags::FRAGMENT, &specialization),
        ];
        let vertex_input = vk::PipelineVertexInputStateCreateInfo::default();
        let assembly = vk::PipelineInputAssemblyStateCreateInfo::default()
            .topology(vk::PrimitiveTopology::TRIANGLE_LIST);
        let viewport =
            vk::PipelineViewportStateCreateInfo::default().viewport_count(1).scissor_count(1);
        let cull =
            if state.cull_back_faces { vk::CullModeFlags::BACK } else { vk::CullModeFlags::NONE };
        let rasterization = vk::PipelineRasterizationStateCreateInfo::default()
            .cull_mode(cull)
            .front_face(vk::FrontFace::COUNTER_CLOCKWISE)
            .line_width(1.0);
        let multisample = vk::PipelineMultisampleStateCreateInfo::default()
            .rasterization_samples(vk::SampleCountFlags::TYPE_1);
        let depth = vk::PipelineDepthStencilStateCreateInfo::default()
            .depth_test_enable(state.depth.is_some())
            .depth_write_enable(state.depth.is_some())
            .depth_compare_op(vk::CompareOp::GREATER_OR_EQUAL);
        let attachment = state.color.map(|_| {
            vk::PipelineColorBlendAttachmentState::default()
                .color_write_mask(vk::ColorComponentFlags::RGBA)
                .blend_enable(state.blends)
                .src_color_blend_factor(vk::BlendFactor::ONE)
                .dst_color_blend_factor(vk::BlendFactor::ONE_MINUS_SRC_ALPHA)
                .src_alpha_blend_factor(vk::BlendFactor::ONE)
                .dst_alpha_blend_factor(vk::BlendFactor::ONE_MINUS_SRC_ALPHA)
        });
        let blend =
            vk::PipelineColorBlendStateCreateInfo::default().attachments(attachment.as_slice());
        let dynamic = vk::PipelineDynamicStateCreateInfo::default()
            .dynamic_states(&[vk::DynamicState::VIEWPORT, vk::DynamicState::SCISSOR]);
        let color_format = state.color.map(convert::format);
        let mut rendering = vk::PipelineRenderingCreateInfo::default()
            .color_attachment_formats(color_format.as_slice())
            .depth_attachment_format(state.depth.map(convert::format).unwrap_or_default());
        let info = vk::GraphicsPipelineCreateInfo::default()
            .stages(&stages)
            .vertex_input_state(&vertex_input)
            .input_assembly_state(&assembly)
            .viewport_state(&viewport)
            .rasterization_state(&rasterization)
            .multisample_state(&multisample)
            .depth_stencil_state(&depth)
            .color_blend_state(&blend)
            .dynamic_state(&dynamic)
            .layout(context.bindless.pipeline_layout)
            .push_next(&mut rendering);
        // SAFETY: shaders are trusted to be valid and to fit the shared layout.
        let built = unsafe {
            context.raw.create_graphics_pipelines(vk::PipelineCache::null(), &[info], None)
        };
        Ok(Self(OwnedPipeline::adopt(context, name, built)?, state))
    }
}

impl OwnedPipeline {
    fn adopt(
        context: &Arc<Context>,
        name: &str,
        built: Result<Vec<vk::Pipeline>, (Vec<vk::Pipeline>, vk::Result)>,
    ) -> Result<Arc<Self>> {
        let raw = built.map_err(|(_, code)| code).during("build a pipeline")?[0];
        context.name(raw, name);
        tracing::debug!("built the pipeline {name}");
        Ok(Arc::new(Self { context: Arc::clone(context), raw }))
    }
}

impl Drop for OwnedPipeline {
    fn drop(&mut self) {
        let raw = self.raw;
        // SAFETY: deferred until no work uses it.
        self.context.defer(move |context| unsafe { context.raw.destroy_pipeline(raw, None) });
    }
}

struct Module<'a> {
    context: &'a Context,
    raw: vk::ShaderModule,
}

impl<'a> Module<'a> {
    fn new(context: &'a Context, name: &str, spirv: &[u32]) -> Result<Self> {
        require!(spirv.first() == Some(&0x0723_0203), "the shader \"{name}\" is not SPIR-V");
        let info = vk::ShaderModuleCreateInfo::default().code(spirv);
        // SAFETY: shaders are trusted to be valid.
        let raw =
            unsafe { context.raw.create_shader_module(&info, None) }.during("load a shader")?;
        context.name(raw, name);
        Ok(Self { context, raw })
    }

    fn stage<'s>(
        &self,
        stage: vk::ShaderStageFlags,
        specialization: &'s vk::SpecializationInfo,
    ) -> vk::PipelineShaderStageCreateInfo<'s> {
        vk::PipelineShaderStageCreateInfo::default()
            .stage(stage)
            .module(self.raw)
            .name(c"main")
            .specialization_info(specialization)
    }
}

impl Drop for Module<'_> {
    fn drop(&mut self) {
        // SAFETY: a pipeline does not refer to its modules once it is built.
        unsafe { self.context.raw.destroy_shader_module(self.raw, None) };
    }
}

fn map_entries(constants: &[u32]) -> Vec<vk::SpecializationMapEntry> {
    (0..constants.len() as u32)
        .map(|id| vk::SpecializationMapEntry { constant_id: id, offset: 4 * id, size: 4 })
        .collect()
}

fn specialization<'a>(
    entries: &'a [vk::SpecializationMapEntry],
    constants: &'a [u32],
) -> vk::SpecializationInfo<'a> {
    vk::SpecializationInfo::default().map_entries(entries).data(bytemuck::cast_slice(constants))
}
