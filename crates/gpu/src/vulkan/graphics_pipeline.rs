//! Creates graphics pipelines.

use std::sync::Arc;

use ash::vk;
use pyrolith_shader::Stage;

use super::context::Context;
use super::pipeline::OwnedPipeline;
use super::targets::Signature;
use super::{convert, fixed_function};
use crate::error::require_support;
use crate::pipeline::{Attribute, DynamicValues};
use crate::{Device, Dynamic, Feature, GraphicsPipelineBuilder, Result, Topology};

/// Shaders with their settings, ready to draw at any size. A [`GraphicsPipelineBuilder`] makes one.
#[derive(Clone)]
pub struct GraphicsPipeline(pub(super) Arc<OwnedGraphicsPipeline>);

pub(super) struct OwnedGraphicsPipeline {
    pub base: OwnedPipeline,
    pub signature: Signature,
    /// The stride of each vertex buffer, and its divisor if it advances per instance.
    pub vertex_buffers: Vec<(u32, Option<u32>)>,
    pub has_mesh_shader: bool,
    pub viewports: u32,
    pub dynamic: Dynamic,
    pub values: DynamicValues,
}

impl GraphicsPipeline {
    /// Creates the pipeline. The builder must have checked the description.
    pub(crate) fn compile(
        device: &Device,
        builder: &GraphicsPipelineBuilder,
        attributes: &[Attribute],
    ) -> Result<Self> {
        let (context, signature) = (&device.context, Signature::of(builder));
        let vertex_buffers: Vec<_> = builder
            .vertex_buffers
            .iter()
            .map(|buffer| (buffer.fields.size, buffer.divisor))
            .collect();
        let attributes = attribute_descriptions(context, attributes)?;
        let (bindings, divisors) = binding_descriptions(&vertex_buffers);
        let mut divisor_state = vk::PipelineVertexInputDivisorStateCreateInfoKHR::default()
            .vertex_binding_divisors(&divisors);
        let mut vertex_input = vk::PipelineVertexInputStateCreateInfo::default()
            .vertex_binding_descriptions(&bindings)
            .vertex_attribute_descriptions(&attributes);
        if !divisors.is_empty() {
            vertex_input = vertex_input.push_next(&mut divisor_state);
        }
        let is_strip = matches!(builder.topology, Topology::LineStrip | Topology::TriangleStrip);
        let assembly = vk::PipelineInputAssemblyStateCreateInfo::default()
            .topology(fixed_function::topology(builder.topology))
            .primitive_restart_enable(is_strip);
        let viewport = vk::PipelineViewportStateCreateInfo::default()
            .viewport_count(builder.viewports)
            .scissor_count(builder.viewports);
        let mut extensions = Extensions::new(builder);
        let rasterization =
            rasterization(builder, &mut extensions.conservative, &mut extensions.lines);
        let multisample = vk::PipelineMultisampleStateCreateInfo::default()
            .rasterization_samples(vk::SampleCountFlags::from_raw(builder.samples))
            .sample_shading_enable(builder.sample_shading)
            .min_sample_shading(1.0)
            .alpha_to_coverage_enable(builder.alpha_to_coverage);
        let depth_stencil = depth_stencil(builder);
        let blends: Vec<_> = builder.colors.iter().map(fixed_function::blend).collect();
        let blend = vk::PipelineColorBlendStateCreateInfo::default()
            .attachments(&blends)
            .blend_constants(builder.values.blend_constant.map(f32::from_bits));
        let states = fixed_function::dynamic_states(builder.dynamic);
        let dynamic = vk::PipelineDynamicStateCreateInfo::default().dynamic_states(&states);

        let colors: Vec<_> = signature.colors.iter().copied().map(convert::format).collect();
        let stencil = builder.depth.filter(|format| format.has_stencil());
        let mut rendering = vk::PipelineRenderingCreateInfo::default()
            .view_mask(signature.view_mask())
            .color_attachment_formats(&colors)
            .depth_attachment_format(builder.depth.map(convert::format).unwrap_or_default())
            .stencil_attachment_format(stencil.map(convert::format).unwrap_or_default());
        let mut info = vk::GraphicsPipelineCreateInfo::default()
            .flags(flags(builder))
            .vertex_input_state(&vertex_input)
            .input_assembly_state(&assembly)
            .viewport_state(&viewport)
            .rasterization_state(&rasterization)
            .multisample_state(&multisample)
            .depth_stencil_state(&depth_stencil)
            .color_blend_state(&blend)
            .dynamic_state(&dynamic)
            .layout(context.bindless.pipeline_layout)
            .push_next(&mut rendering);
        if builder.shading_rate.is_some() || builder.shading_rate_image {
            info = info.push_next(&mut extensions.shading_rate);
        }
        if !bindings.is_empty() && context.supports(Feature::RobustVertices) {
            info = info.push_next(&mut extensions.robustness);
        }

        let base = OwnedPipeline::new(context, &builder.program, |stages| {
            let cache = context.pipeline_cache.raw;
            // SAFETY: shaders are trusted to be valid, and the builder has checked the rest.
            unsafe { context.raw.create_graphics_pipelines(cache, &[info.stages(stages)], None) }
        })?;
        Ok(Self(Arc::new(OwnedGraphicsPipeline {
            base,
            signature,
            vertex_buffers,
            has_mesh_shader: builder.program.stage(Stage::Mesh).is_some(),
            viewports: builder.viewports,
            dynamic: builder.dynamic,
            values: builder.values,
        })))
    }
}

/// Structures that are chained on only where the builder asks for them.
struct Extensions {
    conservative: vk::PipelineRasterizationConservativeStateCreateInfoEXT<'static>,
    lines: vk::PipelineRasterizationLineStateCreateInfoKHR<'static>,
    shading_rate: vk::PipelineFragmentShadingRateStateCreateInfoKHR<'static>,
    robustness: vk::PipelineRobustnessCreateInfoEXT<'static>,
}

impl Extensions {
    fn new(builder: &GraphicsPipelineBuilder) -> Self {
        use vk::FragmentShadingRateCombinerOpKHR as Combine;
        let (pattern, repeat) = builder.stipple.unwrap_or((0, 1));
        let with_image = if builder.shading_rate_image { Combine::REPLACE } else { Combine::KEEP };
        Self {
            conservative: vk::PipelineRasterizationConservativeStateCreateInfoEXT::default()
                .conservative_rasterization_mode(
                    vk::ConservativeRasterizationModeEXT::OVERESTIMATE,
                ),
            lines: vk::PipelineRasterizationLineStateCreateInfoKHR::default()
                .line_rasterization_mode(
                    builder.line_mode.map(fixed_function::line_mode).unwrap_or_default(),
                )
                .stippled_line_enable(builder.stipple.is_some())
                .line_stipple_pattern(pattern)
                .line_stipple_factor(repeat.into()),
            shading_rate: vk::PipelineFragmentShadingRateStateCreateInfoKHR::default()
                .fragment_size(convert::extent(builder.shading_rate.unwrap_or([1; 2])))
                .combiner_ops([Combine::KEEP, with_image]),
            robustness: vk::PipelineRobustnessCreateInfoEXT::default()
                .vertex_inputs(vk::PipelineRobustnessBufferBehaviorEXT::ROBUST_BUFFER_ACCESS),
        }
    }
}

fn flags(builder: &GraphicsPipelineBuilder) -> vk::PipelineCreateFlags {
    use vk::PipelineCreateFlags as Flags;
    let when = |on, flag| if on { flag } else { Flags::empty() };
    when(builder.shading_rate_image, Flags::RENDERING_FRAGMENT_SHADING_RATE_ATTACHMENT_KHR)
        | when(builder.density_map, Flags::RENDERING_FRAGMENT_DENSITY_MAP_ATTACHMENT_EXT)
}

fn attribute_descriptions(
    context: &Context,
    attributes: &[Attribute],
) -> Result<Vec<vk::VertexInputAttributeDescription>> {
    let describe = |attribute: &Attribute| {
        let description = fixed_function::attribute(attribute);
        let instance = &context.raw.instance.raw;
        // SAFETY: a query about a core format.
        let support = unsafe {
            instance.get_physical_device_format_properties(context.physical, description.format)
        };
        require_support!(
            support.buffer_features.contains(vk::FormatFeatureFlags::VERTEX_BUFFER),
            "read [{}; {}] from a vertex buffer",
            attribute.number,
            attribute.rows
        );
        Ok(description)
    };
    attributes.iter().map(describe).collect()
}

fn binding_descriptions(
    buffers: &[(u32, Option<u32>)],
) -> (Vec<vk::VertexInputBindingDescription>, Vec<vk::VertexInputBindingDivisorDescriptionKHR>) {
    use vk::VertexInputRate as Rate;
    let (mut bindings, mut divisors) = (Vec::new(), Vec::new());
    for (binding, &(stride, divisor)) in (0..).zip(buffers) {
        let input_rate = if divisor.is_some() { Rate::INSTANCE } else { Rate::VERTEX };
        bindings.push(vk::VertexInputBindingDescription { binding, stride, input_rate });
        if let Some(divisor @ 2..) = divisor {
            divisors.push(vk::VertexInputBindingDivisorDescriptionKHR { binding, divisor });
        }
    }
    (bindings, divisors)
}

fn rasterization<'a>(
    builder: &GraphicsPipelineBuilder,
    conservative: &'a mut vk::PipelineRasterizationConservativeStateCreateInfoEXT,
    lines: &'a mut vk::PipelineRasterizationLineStateCreateInfoKHR,
) -> vk::PipelineRasterizationStateCreateInfo<'a> {
    let values = &builder.values;
    let mut info = vk::PipelineRasterizationStateCreateInfo::default()
        .depth_clamp_enable(builder.depth_clamp)
        .polygon_mode(if builder.wireframe { vk::PolygonMode::LINE } else { vk::PolygonMode::FILL })
        .cull_mode(fixed_function::cull(values.cull))
        .front_face(fixed_function::winding(values.winding))
        .depth_bias_enable(
            values.depth_bias != [0; 2] || builder.dynamic.contains(Dynamic::DEPTH_BIAS),
        )
        .depth_bias_constant_factor(f32::from_bits(values.depth_bias[0]))
        .depth_bias_slope_factor(f32::from_bits(values.depth_bias[1]))
        .line_width(f32::from_bits(values.line_width));
    if builder.conservative {
        info = info.push_next(conservative);
    }
    if builder.line_mode.is_some() {
        info = info.push_next(lines);
    }
    info
}

fn depth_stencil(
    builder: &GraphicsPipelineBuilder,
) -> vk::PipelineDepthStencilStateCreateInfo<'static> {
    let values = &builder.values;
    let [front, back] =
        values.stencil.map(|faces| faces.map(fixed_function::stencil)).unwrap_or_default();
    vk::PipelineDepthStencilStateCreateInfo::default()
        .depth_test_enable(builder.depth.is_some())
        .depth_write_enable(builder.depth.is_some() && values.depth_write)
        .depth_compare_op(convert::compare(values.depth_compare))
        .stencil_test_enable(values.stencil.is_some())
        .front(front)
        .back(back)
}
