//! The optional and required capabilities of adapters.

use std::fmt;

macro_rules! features {
    ($($group:ident { $($(#[$doc:meta])+ $name:ident = $text:literal,)+ })+) => {
        /// A capability of an adapter. Asking for work that needs an absent one gives
        /// [`Error::MissingFeature`](crate::Error::MissingFeature).
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Feature {
            $($($(#[$doc])+ $name,)+)+
        }

        impl Feature {
            $(pub(crate) const $group: &[Self] = &[$(Self::$name),+];)+

            /// Every feature that Pyrolith knows.
            pub const ALL: &[Self] = &[$($(Self::$name,)+)+];
        }

        impl fmt::Display for Feature {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(match self { $($(Self::$name => $text,)+)+ })
            }
        }
    };
}

features! {
    REQUIRED {
        /// Buffers reached from shaders by address.
        BufferAddresses = "buffer device addresses",
        /// Large, sparse arrays of images that can be updated while in use.
        Bindless = "descriptor indexing",
        /// Drawing without render pass objects.
        DynamicRendering = "dynamic rendering",
        /// The barriers and submissions of Vulkan 1.3.
        Synchronization2 = "synchronization2",
        /// Timeline semaphores, whose value counts finished submissions.
        TimelineSemaphores = "timeline semaphores",
        /// Resetting queries from the CPU.
        HostQueryReset = "host query reset",
        /// Shader structs laid out as in C.
        ScalarBlockLayout = "scalar block layout",
        /// 64-bit integers in shaders.
        Int64 = "64-bit integers",
        /// Writing storage images of any format from one shader.
        FormatlessImageWrites = "storage image writes without a format",
        /// Votes, ballots and sums across a subgroup in compute shaders.
        SubgroupArithmetic = "subgroup arithmetic",
        /// Clip planes written by vertex shaders.
        ClipDistance = "clip distances",
        /// `discard` as SPIR-V 1.6 spells it.
        Discard = "shader demotion and termination",
        /// Buffer writes from fragment shaders.
        FragmentStores = "fragment stores and atomics",
    }
    ENABLED_IF_PRESENT {
        /// 64-bit atomics on buffers, which the compute rasterizer needs.
        Int64Atomics = "64-bit buffer atomics",
        /// 8-bit integers in shaders and buffers.
        Int8 = "8-bit integers",
        /// 16-bit integers in shaders and buffers.
        Int16 = "16-bit integers",
        /// 16-bit floats in shaders and buffers.
        Float16 = "16-bit floats",
        /// 64-bit floats in shaders.
        Float64 = "64-bit floats",
        /// Buffer writes from vertex shaders.
        VertexStores = "vertex stores and atomics",
        /// Reading storage images of any format from one shader.
        FormatlessImageReads = "storage image reads without a format",
        /// Storage images whose index differs between threads.
        NonUniformStorageImages = "non-uniform indexing of storage images",
        /// Shaders that are written for Vulkan's memory model.
        MemoryModel = "the Vulkan memory model",
        /// Shuffles, clusters and quads within a subgroup.
        SubgroupShuffles = "subgroup shuffles",
        /// Anisotropic texture filtering.
        AnisotropicFiltering = "anisotropic filtering",
        /// Samplers with any border colour.
        CustomBorderColors = "custom border colours",
        /// Textures compressed in BC blocks.
        BcTextures = "BC texture compression",
        /// Textures compressed in ETC2 blocks.
        Etc2Textures = "ETC2 texture compression",
        /// Textures compressed in ASTC blocks.
        AstcTextures = "ASTC texture compression",
        /// Arrays of cube maps.
        CubeArrays = "cube map arrays",
        /// Blending that differs between colour attachments.
        IndependentBlend = "independent blending",
        /// Triangles drawn as their edges.
        Wireframe = "wireframe drawing",
        /// `gl_PrimitiveID` in fragment shaders, which Vulkan ties to geometry shaders.
        PrimitiveId = "primitive ids",
        /// Primitives culled by a distance that vertex shaders write.
        CullDistance = "cull distances",
        /// `textureGather` with offsets that are not one constant.
        GatherOffsets = "gathering with offsets",
        /// Lines wider than a pixel.
        WideLines = "wide lines",
        /// Points larger than a pixel.
        LargePoints = "large points",
        /// Clamping depth in place of clipping at the near and far planes.
        DepthClamp = "depth clamping",
        /// Fragment shaders that run for each sample.
        SampleShading = "sample shading",
        /// Instance data that advances every few instances.
        InstanceDivisors = "instance divisors",
        /// An index beyond a vertex buffer reads harmless values.
        RobustVertices = "robust vertex fetches",
        /// The draw's index, first vertex and first instance in shaders.
        DrawParameters = "shader draw parameters",
        /// Many direct draws in one command.
        MultiDraw = "multi-draw",
        /// Many indirect draws in one command, each with its own first instance.
        MultiDrawIndirect = "indirect multi-draw",
        /// Indirect draws whose number is in a buffer.
        IndirectCount = "indirect draw counts",
        /// Mesh and task shaders.
        MeshShaders = "mesh and task shaders",
        /// Drawing to several layers at once, each with its own view.
        Multiview = "multiview",
        /// Choosing the layer in a vertex shader.
        LayerFromVertexShader = "layer output from vertex shaders",
        /// Several viewports, chosen in a vertex shader.
        ViewportFromVertexShader = "viewport output from vertex shaders",
        /// Variable-rate shading, set for a pipeline.
        ShadingRate = "pipeline shading rates",
        /// Variable-rate shading, set by an image.
        ShadingRateImages = "shading rate images",
        /// Covering every pixel that a triangle touches.
        ConservativeRasterization = "conservative rasterization",
        /// A choice of rectangular, Bresenham and smooth lines, and stippling of Bresenham's.
        LineRasterization = "line rasterization modes",
        /// Stippling of rectangular and smooth lines too.
        StippleInAllModes = "stippled rectangular and smooth lines",
        /// Occlusion queries that count samples exactly.
        PreciseOcclusion = "precise occlusion queries",
        /// Queries that count vertices, primitives and shader invocations.
        PipelineStatistics = "pipeline statistics",
        /// The driver's report of why a device was lost.
        DeviceFault = "device fault reports",
    }
    ENABLED_IF_REQUIRED {
        /// Fragment density maps. Vulkan allows this feature only without shading rates, so a
        /// device has it only when it is required, and then lacks those.
        DensityMaps = "fragment density maps",
        /// Bottom- and top-level acceleration structures. `RayPipelines` and `RayQueries` each
        /// enable this feature too.
        AccelerationStructures = "acceleration structures",
        /// Ray-generation, miss and hit shaders. This feature slows the start of a device, which
        /// has it only when it is required or [preferred](crate::DeviceOptions::prefer_feature).
        RayPipelines = "ray-tracing pipelines",
        /// Inline ray tracing from any shader. This feature too must be required or preferred.
        RayQueries = "ray queries",
    }
}

/// The subset of the `offered` features that a device enables.
pub(crate) fn enabled(offered: &[Feature], required: &[Feature]) -> Vec<Feature> {
    let is_wanted = |feature: &Feature| match feature {
        Feature::ShadingRate | Feature::ShadingRateImages => {
            !required.contains(&Feature::DensityMaps)
        }
        Feature::AccelerationStructures => [*feature, Feature::RayPipelines, Feature::RayQueries]
            .iter()
            .any(|own| required.contains(own)),
        _ if Feature::ENABLED_IF_REQUIRED.contains(feature) => required.contains(feature),
        _ => Feature::REQUIRED.contains(feature) || Feature::ENABLED_IF_PRESENT.contains(feature),
    };
    offered.iter().copied().filter(is_wanted).collect()
}

#[cfg(test)]
mod tests {
    use super::Feature::*;

    #[test]
    fn density_maps_and_shading_rates_are_never_both_enabled() {
        let offered = [Int8, ShadingRate, DensityMaps];
        assert_eq!(super::enabled(&offered, &[]), [Int8, ShadingRate]);
        assert_eq!(super::enabled(&offered, &[DensityMaps]), [Int8, DensityMaps]);
    }
}
