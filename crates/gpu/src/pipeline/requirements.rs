//! Checks that a pipeline's state is consistent, and that the device can run it.

use pyrolith_shader::{Shader, Stage};
use spirv::Capability;

use super::Program;
use crate::error::{require, require_support};
use crate::{
    Device, Dynamic, Error, Feature, GraphicsPipelineBuilder, ImageUsage, LineMode,
    MAX_VERTEX_BUFFERS, Result, Topology,
};

/// The SPIR-V capabilities that compilers may emit, but that no [`Feature`] enables.
const NEVER_ENABLED: &[Capability] = &[
    Capability::AtomicFloat32AddEXT,
    Capability::AtomicFloat32MinMaxEXT,
    Capability::FragmentBarycentricKHR,
    Capability::FragmentShaderPixelInterlockEXT,
    Capability::Int64ImageEXT,
    Capability::MinLod,
    Capability::RayTracingPositionFetchKHR,
    Capability::RayTraversalPrimitiveCullingKHR,
    Capability::ShaderClockKHR,
    Capability::SparseResidency,
    Capability::StorageImageMultisample,
    Capability::StorageInputOutput16,
    Capability::StoragePushConstant16,
    Capability::StoragePushConstant8,
    Capability::Tessellation,
];

impl Program {
    pub(super) fn check_support(&self, device: &Device) -> Result<()> {
        for shader in &self.shaders {
            let reflection = shader.reflection();
            require_features(device, reflection.capabilities.iter().filter_map(|&c| feature(c)))?;
            let mut capabilities =
                reflection.capabilities.iter().filter_map(|&c| Capability::from_u32(c));
            if let Some(absent) = capabilities.find(|capability| NEVER_ENABLED.contains(capability))
            {
                return Err(Error::Unsupported(format!(
                    "run {shader:?}, which needs the SPIR-V capability {absent:?}"
                )));
            }
            let (size, limits) = (reflection.workgroup_size, &device.adapter().limits);
            let (threads, sides) = match shader.stage() {
                Stage::Task | Stage::Mesh => (limits.mesh_workgroup_threads, [u32::MAX; 3]),
                _ => (limits.workgroup_threads, limits.workgroup_size),
            };
            require_support!(
                size.into_iter().fold(1, u32::saturating_mul) <= threads
                    && (0..3).all(|i| size[i] <= sides[i]),
                "run the {size:?} threads of {shader:?} in one workgroup"
            );
        }
        Ok(())
    }
}

impl GraphicsPipelineBuilder {
    pub(super) fn check_state(&self) -> Result<()> {
        use Stage::{Fragment, Mesh, Task, Vertex};
        let name = &self.program.name;
        let stages: Vec<_> = self.program.shaders.iter().map(Shader::stage).collect();
        let geometry = stages.strip_suffix(&[Fragment]).unwrap_or(&stages);
        require!(
            matches!(geometry, [Vertex] | [Mesh] | [Task, Mesh]),
            "the pipeline \"{name}\" has the stages {stages:?}, and needs a vertex or a mesh shader"
        );
        let needs = |holds: bool, what: &str| {
            require!(holds, "the pipeline \"{name}\" needs {what}");
            Ok(())
        };
        let has_vertices = geometry == [Vertex];
        needs(
            has_vertices || self.vertex_buffers.is_empty(),
            "a vertex shader to read vertex buffers",
        )?;
        needs(has_vertices || self.views.is_none(), "a vertex shader to draw several views")?;
        needs(self.vertex_buffers.len() <= MAX_VERTEX_BUFFERS, "fewer vertex buffers")?;
        needs(self.colors.iter().all(|c| !c.format.is_depth()), "colour formats for colour")?;
        needs(self.depth.is_none_or(|format| format.is_depth()), "a depth format for depth")?;
        let has_stencil = self.depth.is_some_and(|format| format.has_stencil());
        needs(has_stencil || self.values.stencil.is_none(), "a format with stencil for its test")?;
        needs(self.samples.is_power_of_two(), "a sample count that is a power of two")?;
        needs(self.viewports > 0 && self.views != Some(0), "at least one viewport and view")?;
        let rate = self.shading_rate.unwrap_or([1; 2]);
        needs(rate.iter().all(|side| [1, 2, 4].contains(side)), "a shading rate of 1, 2 or 4")?;
        let is_plain = !self.alpha_to_coverage && !self.sample_shading;
        needs(is_plain || self.line_mode.is_none(), "plain coverage for its line mode")?;
        let can_stipple = |(_, repeat)| repeat > 0 && self.line_mode.is_some();
        needs(self.stipple.is_none_or(can_stipple), "a line mode and a repeat for its stipple")?;
        let fills = matches!(self.topology, Topology::Triangles | Topology::TriangleStrip);
        needs(fills || !self.conservative, "triangles to draw conservatively")
    }

    pub(super) fn check_support(&self, device: &Device, attributes: usize) -> Result<()> {
        self.program.check_support(device)?;
        let divisor =
            self.vertex_buffers.iter().filter_map(|buffer| buffer.divisor).max().unwrap_or(1);
        let blends_differ = (self.colors.windows(2))
            .any(|pair| (pair[0].blend, pair[0].channels) != (pair[1].blend, pair[1].channels));
        let line_width = f32::from_bits(self.values.line_width);
        let features = [
            (divisor > 1, Feature::InstanceDivisors),
            (blends_differ, Feature::IndependentBlend),
            (self.views.is_some(), Feature::Multiview),
            (self.viewports > 1, Feature::ViewportFromVertexShader),
            (self.wireframe, Feature::Wireframe),
            (self.depth_clamp, Feature::DepthClamp),
            (self.sample_shading, Feature::SampleShading),
            (self.conservative, Feature::ConservativeRasterization),
            (line_width != 1.0 || self.dynamic.contains(Dynamic::LINE_WIDTH), Feature::WideLines),
            (self.line_mode.is_some(), Feature::LineRasterization),
            (
                self.stipple.is_some() && self.line_mode != Some(LineMode::Bresenham),
                Feature::StippleInAllModes,
            ),
            (self.shading_rate.is_some(), Feature::ShadingRate),
            (self.shading_rate_image, Feature::ShadingRateImages),
            (self.density_map, Feature::DensityMaps),
        ];
        require_features(device, features.into_iter().filter_map(|(used, f)| used.then_some(f)))?;

        let (adapter, limits) = (device.adapter(), &device.adapter().limits);
        for (what, count, limit) in [
            ("colour attachments", self.colors.len() as u32, limits.color_attachments),
            ("vertex attributes", attributes as u32, limits.vertex_attributes),
            ("instances to an element", divisor, limits.instance_divisor.max(1)),
            ("views", self.views.unwrap_or(0), limits.views),
            ("viewports", self.viewports, limits.viewports),
        ] {
            require_support!(count <= limit, "draw with {count} {what}");
        }
        // With no attachments, Vulkan guarantees only 1 and 4 samples.
        let has_attachments = !self.colors.is_empty() || self.depth.is_some();
        require_support!(
            has_attachments || [1, 4].contains(&self.samples),
            "draw {} samples with no attachments",
            self.samples
        );
        let colors = self.colors.iter().map(|color| (color.format, color.blend.is_some()));
        for (format, blends) in colors.chain(self.depth.map(|format| (format, false))) {
            let (support, samples) = (adapter.format(format), self.samples);
            require_support!(support.usage.contains(ImageUsage::ATTACHMENT), "draw to {format:?}");
            require_support!(
                support.samples & samples != 0,
                "draw {samples} samples of {format:?}"
            );
            require_support!(support.blends || !blends, "blend {format:?}");
        }
        Ok(())
    }
}

fn require_features(device: &Device, features: impl Iterator<Item = Feature>) -> Result<()> {
    for feature in features {
        if !device.supports(feature) {
            return Err(Error::MissingFeature(feature));
        }
    }
    Ok(())
}

fn feature(capability: u32) -> Option<Feature> {
    Some(match Capability::from_u32(capability)? {
        Capability::Int64Atomics => Feature::Int64Atomics,
        Capability::Int8 | Capability::StorageBuffer8BitAccess => Feature::Int8,
        Capability::Int16 => Feature::Int16,
        Capability::Float16 => Feature::Float16,
        Capability::Float64 => Feature::Float64,
        Capability::StorageImageReadWithoutFormat => Feature::FormatlessImageReads,
        Capability::StorageImageArrayNonUniformIndexing => Feature::NonUniformStorageImages,
        Capability::VulkanMemoryModel => Feature::MemoryModel,
        Capability::GroupNonUniformShuffle
        | Capability::GroupNonUniformShuffleRelative
        | Capability::GroupNonUniformClustered
        | Capability::GroupNonUniformQuad => Feature::SubgroupShuffles,
        Capability::Geometry => Feature::PrimitiveId,
        Capability::CullDistance => Feature::CullDistance,
        Capability::ImageGatherExtended => Feature::GatherOffsets,
        Capability::SampleRateShading | Capability::InterpolationFunction => Feature::SampleShading,
        Capability::SampledCubeArray | Capability::ImageCubeArray => Feature::CubeArrays,
        Capability::DrawParameters => Feature::DrawParameters,
        Capability::MeshShadingEXT => Feature::MeshShaders,
        Capability::RayTracingKHR => Feature::RayPipelines,
        Capability::RayQueryKHR => Feature::RayQueries,
        Capability::MultiView => Feature::Multiview,
        Capability::ShaderLayer => Feature::LayerFromVertexShader,
        Capability::ShaderViewportIndex | Capability::MultiViewport => {
            Feature::ViewportFromVertexShader
        }
        Capability::FragmentShadingRateKHR => Feature::ShadingRate,
        Capability::FragmentDensityEXT => Feature::DensityMaps,
        _ => return None,
    })
}
