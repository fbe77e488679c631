//! Ray-tracing pipelines, their shader binding tables, and the command that traces rays.

use std::sync::Arc;

use ash::vk::{self, RayTracingShaderGroupTypeKHR as GroupType, SHADER_UNUSED_KHR as UNUSED};
use pyrolith_shader::{Shader, Stage};

use crate::error::{require, require_support};
use crate::pipeline::Program;
use crate::vulkan::convert::During;
use crate::vulkan::driver_lock;
use crate::vulkan::pipeline::OwnedPipeline;
use crate::{Buffer, CommandList, Device, Result};

type Group = vk::RayTracingShaderGroupCreateInfoKHR<'static>;

/// Ray-generation, miss and hit shaders, ready to [trace](CommandList::trace_rays). A
/// [`RayPipelineBuilder`](crate::RayPipelineBuilder) makes one.
#[derive(Clone)]
pub struct RayPipeline {
    pipeline: Arc<OwnedPipeline>,
    /// The regions of `_table` for the ray-generation shader, the miss shaders and the hit groups.
    regions: [vk::StridedDeviceAddressRegionKHR; 3],
    _table: Buffer,
}

impl RayPipeline {
    /// Creates the pipeline. The builder must have checked the description.
    pub(crate) fn compile(device: &Device, program: &Program, recursion: u32) -> Result<Self> {
        let (context, limits) = (&device.context, &device.context.ray_limits);
        require_support!(recursion <= limits.recursion, "nest rays {recursion} deep");
        let sections = groups(&program.shaders);
        let all = sections.concat();
        let pipeline = OwnedPipeline::new(context, program, |stages| {
            let info = vk::RayTracingPipelineCreateInfoKHR::default()
                .stages(stages)
                .groups(&all)
                .max_pipeline_ray_recursion_depth(recursion)
                .layout(context.bindless.pipeline_layout);
            // SAFETY: shaders are trusted to be valid, and each group names shaders of its stages.
            driver_lock::shared(|| unsafe {
                context.ray_pipelines.create_ray_tracing_pipelines(
                    Default::default(),
                    context.pipeline_cache.raw,
                    &[info],
                    None,
                )
            })
        })?;

        let (count, handle_bytes) = (all.len(), limits.handle_bytes as usize);
        // SAFETY: the pipeline has this many groups.
        let handles = driver_lock::shared(|| unsafe {
            context.ray_pipelines.get_ray_tracing_shader_group_handles(
                pipeline.raw,
                0,
                count as u32,
                count * handle_bytes,
            )
        });
        let handles = handles.during("read a pipeline's handles")?;
        let (mut handles, mut bytes) = (handles.chunks(handle_bytes), Vec::new());
        let stride = limits.handle_bytes.next_multiple_of(limits.handle_alignment) as usize;
        let spans = sections.map(|section| {
            let start = bytes.len().next_multiple_of(limits.table_alignment as usize);
            bytes.resize(start + section.len() * stride, 0);
            for (record, handle) in bytes[start..].chunks_mut(stride).zip(&mut handles) {
                record[..handle_bytes].copy_from_slice(handle);
            }
            [start, bytes.len() - start].map(|bytes| bytes as u64)
        });
        let table = Buffer::with_contents(device, "binding table", &bytes)?;
        let region = |[start, size]: [u64; 2]| match size {
            0 => Default::default(),
            _ => vk::StridedDeviceAddressRegionKHR {
                device_address: table.address().0 + start,
                stride: stride as u64,
                size,
            },
        };
        Ok(Self { pipeline: Arc::new(pipeline), regions: spans.map(region), _table: table })
    }

    pub(crate) fn name(&self) -> &str {
        &self.pipeline.name
    }
}

/// The shader groups for ray generation, for misses and for hits.
fn groups(shaders: &[Shader]) -> [Vec<Group>; 3] {
    let blank = Group::default()
        .general_shader(UNUSED)
        .closest_hit_shader(UNUSED)
        .any_hit_shader(UNUSED)
        .intersection_shader(UNUSED);
    let (mut generation, mut misses, mut hits) = (Vec::new(), Vec::new(), Vec::<Group>::new());
    for (index, shader) in (0..).zip(shaders) {
        let (general, hit) = (
            blank.ty(GroupType::GENERAL).general_shader(index),
            blank.ty(GroupType::TRIANGLES_HIT_GROUP),
        );
        match shader.stage() {
            Stage::RayGeneration => generation.push(general),
            Stage::Miss => misses.push(general),
            Stage::ClosestHit => hits.push(hit.closest_hit_shader(index)),
            _ => {
                let joined = hits.pop_if(|last| last.closest_hit_shader == index - 1);
                hits.push(joined.unwrap_or(hit).any_hit_shader(index));
            }
        }
    }
    [generation, misses, hits]
}

impl CommandList {
    /// Runs the generation shader once for each point of a grid, with `parameters` as the uniform block.
    pub fn trace_rays(
        &mut self,
        pipeline: &RayPipeline,
        parameters: &[u8],
        grid: [u32; 3],
    ) -> Result<()> {
        self.check_owner(&pipeline.pipeline.context)?;
        let limits = &self.context().limits;
        let longest = |i: usize| {
            u64::from(limits.max_compute_work_group_count[i])
                * u64::from(limits.max_compute_work_group_size[i])
        };
        let threads = grid.into_iter().fold(1, u32::saturating_mul);
        require!(
            threads <= self.context().ray_limits.threads
                && threads < u32::MAX
                && (0..3).all(|i| u64::from(grid[i]) <= longest(i)),
            "a grid of {grid:?} rays is too large. Trace it in parts"
        );
        self.bind_pipeline(vk::PipelineBindPoint::RAY_TRACING_KHR, &pipeline.pipeline, parameters)?;
        let ([generation, misses, hits], [x, y, z]) = (&pipeline.regions, grid);
        // SAFETY: the pipeline and its sets are bound, and the regions are its own table's.
        driver_lock::shared(|| unsafe {
            self.context().ray_pipelines.cmd_trace_rays(
                self.raw,
                generation,
                misses,
                hits,
                &Default::default(),
                x,
                y,
                z,
            )
        });
        Ok(())
    }
}
