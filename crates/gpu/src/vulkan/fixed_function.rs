//! The settings of a graphics pipeline, in Vulkan's terms.

use ash::vk;
use pyrolith_shader::Number;

use super::convert;
use crate::pipeline::{Attribute, ColorTarget};
use crate::{BlendFactor, BlendOp, Cull, Dynamic, LineMode, Stencil, StencilOp, Topology, Winding};

pub(super) fn topology(topology: Topology) -> vk::PrimitiveTopology {
    match topology {
        Topology::Points => vk::PrimitiveTopology::POINT_LIST,
        Topology::Lines => vk::PrimitiveTopology::LINE_LIST,
        Topology::LineStrip => vk::PrimitiveTopology::LINE_STRIP,
        Topology::Triangles => vk::PrimitiveTopology::TRIANGLE_LIST,
        Topology::TriangleStrip => vk::PrimitiveTopology::TRIANGLE_STRIP,
    }
}

pub(super) fn cull(cull: Cull) -> vk::CullModeFlags {
    match cull {
        Cull::None => vk::CullModeFlags::NONE,
        Cull::Back => vk::CullModeFlags::BACK,
        Cull::Front => vk::CullModeFlags::FRONT,
    }
}

pub(super) fn winding(winding: Winding) -> vk::FrontFace {
    match winding {
        Winding::CounterClockwise => vk::FrontFace::COUNTER_CLOCKWISE,
        Winding::Clockwise => vk::FrontFace::CLOCKWISE,
    }
}

pub(super) fn line_mode(mode: LineMode) -> vk::LineRasterizationModeKHR {
    match mode {
        LineMode::Rectangular => vk::LineRasterizationModeKHR::RECTANGULAR,
        LineMode::Bresenham => vk::LineRasterizationModeKHR::BRESENHAM,
        LineMode::Smooth => vk::LineRasterizationModeKHR::RECTANGULAR_SMOOTH,
    }
}

pub(super) fn stencil(stencil: Stencil) -> vk::StencilOpState {
    let [pass_op, fail_op, depth_fail_op] = stencil.operations.map(|operation| match operation {
        StencilOp::Keep => vk::StencilOp::KEEP,
        StencilOp::Zero => vk::StencilOp::ZERO,
        StencilOp::Replace => vk::StencilOp::REPLACE,
        StencilOp::Invert => vk::StencilOp::INVERT,
        StencilOp::Increment => vk::StencilOp::INCREMENT_AND_CLAMP,
        StencilOp::Decrement => vk::StencilOp::DECREMENT_AND_CLAMP,
        StencilOp::IncrementWrapping => vk::StencilOp::INCREMENT_AND_WRAP,
        StencilOp::DecrementWrapping => vk::StencilOp::DECREMENT_AND_WRAP,
    });
    let [compare_mask, write_mask] = stencil.masks.map(u32::from);
    let (compare_op, reference) = (convert::compare(stencil.compare), stencil.reference.into());
    vk::StencilOpState {
        fail_op,
        pass_op,
        depth_fail_op,
        compare_op,
        compare_mask,
        write_mask,
        reference,
    }
}

pub(super) fn blend(target: &ColorTarget) -> vk::PipelineColorBlendAttachmentState {
    let plain = vk::PipelineColorBlendAttachmentState::default()
        .color_write_mask(vk::ColorComponentFlags::from_raw(target.channels.0));
    target.blend.map_or(plain, |blend| {
        plain
            .blend_enable(true)
            .src_color_blend_factor(blend_factor(blend.color.0))
            .color_blend_op(blend_op(blend.color.1))
            .dst_color_blend_factor(blend_factor(blend.color.2))
            .src_alpha_blend_factor(blend_factor(blend.alpha.0))
            .alpha_blend_op(blend_op(blend.alpha.1))
            .dst_alpha_blend_factor(blend_factor(blend.alpha.2))
    })
}

fn blend_factor(factor: BlendFactor) -> vk::BlendFactor {
    match factor {
        BlendFactor::Zero => vk::BlendFactor::ZERO,
        BlendFactor::One => vk::BlendFactor::ONE,
        BlendFactor::Source => vk::BlendFactor::SRC_COLOR,
        BlendFactor::OneMinusSource => vk::BlendFactor::ONE_MINUS_SRC_COLOR,
        BlendFactor::SourceAlpha => vk::BlendFactor::SRC_ALPHA,
        BlendFactor::OneMinusSourceAlpha => vk::BlendFactor::ONE_MINUS_SRC_ALPHA,
        BlendFactor::Destination => vk::BlendFactor::DST_COLOR,
        BlendFactor::OneMinusDestination => vk::BlendFactor::ONE_MINUS_DST_COLOR,
        BlendFactor::DestinationAlpha => vk::BlendFactor::DST_ALPHA,
        BlendFactor::OneMinusDestinationAlpha => vk::BlendFactor::ONE_MINUS_DST_ALPHA,
        BlendFactor::Constant => vk::BlendFactor::CONSTANT_COLOR,
        BlendFactor::OneMinusConstant => vk::BlendFactor::ONE_MINUS_CONSTANT_COLOR,
    }
}

fn blend_op(op: BlendOp) -> vk::BlendOp {
    match op {
        BlendOp::Add => vk::BlendOp::ADD,
        BlendOp::Subtract => vk::BlendOp::SUBTRACT,
        BlendOp::ReverseSubtract => vk::BlendOp::REVERSE_SUBTRACT,
        BlendOp::Min => vk::BlendOp::MIN,
        BlendOp::Max => vk::BlendOp::MAX,
    }
}

pub(super) fn dynamic_states(dynamic: Dynamic) -> Vec<vk::DynamicState> {
    use vk::DynamicState as State;
    let all = [
        (Dynamic::empty(), State::VIEWPORT),
        (Dynamic::empty(), State::SCISSOR),
        (Dynamic::CULL, State::CULL_MODE),
        (Dynamic::CULL, State::FRONT_FACE),
        (Dynamic::DEPTH_TEST, State::DEPTH_COMPARE_OP),
        (Dynamic::DEPTH_TEST, State::DEPTH_WRITE_ENABLE),
        (Dynamic::DEPTH_BIAS, State::DEPTH_BIAS),
        (Dynamic::STENCIL_REFERENCE, State::STENCIL_REFERENCE),
        (Dynamic::BLEND_CONSTANT, State::BLEND_CONSTANTS),
        (Dynamic::LINE_WIDTH, State::LINE_WIDTH),
    ];
    all.into_iter().filter(|(ours, _)| dynamic.contains(*ours)).map(|(_, theirs)| theirs).collect()
}

pub(super) fn attribute(attribute: &Attribute) -> vk::VertexInputAttributeDescription {
    use vk::Format as F;
    let by_rows = match (attribute.number, attribute.is_normalized) {
        (Number::Uint(8), true) => [F::R8_UNORM, F::R8G8_UNORM, F::R8G8B8_UNORM, F::R8G8B8A8_UNORM],
        (Number::Uint(8), false) => [F::R8_UINT, F::R8G8_UINT, F::R8G8B8_UINT, F::R8G8B8A8_UINT],
        (Number::Int(8), true) => [F::R8_SNORM, F::R8G8_SNORM, F::R8G8B8_SNORM, F::R8G8B8A8_SNORM],
        (Number::Int(8), false) => [F::R8_SINT, F::R8G8_SINT, F::R8G8B8_SINT, F::R8G8B8A8_SINT],
        (Number::Uint(16), true) => {
            [F::R16_UNORM, F::R16G16_UNORM, F::R16G16B16_UNORM, F::R16G16B16A16_UNORM]
        }
        (Number::Uint(16), false) => {
            [F::R16_UINT, F::R16G16_UINT, F::R16G16B16_UINT, F::R16G16B16A16_UINT]
        }
        (Number::Int(16), true) => {
            [F::R16_SNORM, F::R16G16_SNORM, F::R16G16B16_SNORM, F::R16G16B16A16_SNORM]
        }
        (Number::Int(16), false) => {
            [F::R16_SINT, F::R16G16_SINT, F::R16G16B16_SINT, F::R16G16B16A16_SINT]
        }
        (Number::Float(16), _) => {
            [F::R16_SFLOAT, F::R16G16_SFLOAT, F::R16G16B16_SFLOAT, F::R16G16B16A16_SFLOAT]
        }
        (Number::Uint(_), _) => {
            [F::R32_UINT, F::R32G32_UINT, F::R32G32B32_UINT, F::R32G32B32A32_UINT]
        }
        (Number::Int(_), _) => {
            [F::R32_SINT, F::R32G32_SINT, F::R32G32B32_SINT, F::R32G32B32A32_SINT]
        }
        (_, _) => [F::R32_SFLOAT, F::R32G32_SFLOAT, F::R32G32B32_SFLOAT, F::R32G32B32A32_SFLOAT],
    };
    let Attribute { location, buffer: binding, offset, rows, .. } = *attribute;
    vk::VertexInputAttributeDescription {
        location,
        binding,
        format: by_rows[rows as usize - 1],
        offset,
    }
}
