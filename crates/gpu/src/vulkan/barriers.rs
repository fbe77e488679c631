//! Barriers and layout transitions.

use std::ops::Range;

use ash::vk::{self, AccessFlags2 as Memory, PipelineStageFlags2 as Stage};
use smallvec::SmallVec;

use super::convert;
use crate::error::require;
use crate::{Access, CommandList, Feature, Image, ImageUsage, Layout, Queue, Result};

const STRUCTURES: Access =
    Access::BUILD_READ.union(Access::BUILD_WRITE).union(Access::STRUCTURE_READ);

/// A change of an image's layout.
#[doc(alias = "ImageBarrier")]
#[derive(Clone, Debug)]
pub struct Transition<'a> {
    image: &'a Image,
    levels: Range<u32>,
    from: Layout,
    to: Layout,
    queues: Option<[Queue; 2]>,
}

impl<'a> Transition<'a> {
    /// A transition of every mip level. From [`Layout::Undefined`], the contents are discarded.
    pub fn new(image: &'a Image, from: Layout, to: Layout) -> Self {
        Self { image, levels: 0..image.desc().levels, from, to, queues: None }
    }

    /// Also transfers ownership of the image from one queue to another. Record the same transition
    /// on both, and let the second list [wait for](CommandList::wait_for) the first.
    #[doc(alias = "ownership_transfer")]
    #[must_use]
    pub fn between(self, from: Queue, to: Queue) -> Self {
        Self { queues: Some([from, to]), ..self }
    }

    /// Limits the transition to one mip level.
    #[must_use]
    pub fn of_level(self, level: u32) -> Self {
        Self { levels: level..level.saturating_add(1), ..self }
    }
}

impl CommandList {
    /// Makes later accesses of the kinds in `after` wait for, and see the results of, earlier
    /// ones of the kinds in `before`, on all resources. Layouts change in between.
    pub fn barrier(&mut self, before: Access, after: Access, images: &[Transition]) -> Result<()> {
        self.require_queue(simplest_queue(before | after), "a barrier with these accesses")?;
        if (before | after).intersects(Access::RAY_READ | Access::RAY_WRITE) {
            self.context().require(Feature::RayPipelines)?;
        }
        if (before | after).intersects(STRUCTURES) {
            self.context().require(Feature::AccelerationStructures)?;
        }
        let ((source_stages, _), (stages, memory)) = (scope(before), scope(after));
        let (_, source_memory) = scope(before.writes());
        let global = [vk::MemoryBarrier2::default()
            .src_stage_mask(source_stages)
            .src_access_mask(source_memory)
            .dst_stage_mask(stages)
            .dst_access_mask(memory)];
        let mut transitions = SmallVec::<[_; 16]>::new();
        for Transition { image, levels, from, to, queues } in images {
            require!(
                queues.is_none_or(|queues| queues.contains(&self.queue)),
                "an image is handed over between other queues than this list's"
            );
            let families =
                queues.map(|queues| queues.map(|queue| self.context().queues.family(queue)));
            let [source, destination] = match families {
                Some([source, destination]) if source != destination => [source, destination],
                // When both queues are of one family, only the acquiring side makes the transition.
                Some(_) if queues.is_some_and(|[_, destination]| destination != self.queue) => {
                    continue;
                }
                _ => [vk::QUEUE_FAMILY_IGNORED; 2],
            };
            self.check_image(image)?;
            require!(levels.end <= image.desc().levels, "the image has no level {}", levels.start);
            require!(*to != Layout::Undefined, "an image cannot be given the undefined layout");
            let needed = match to {
                Layout::Sampled => ImageUsage::SAMPLED,
                Layout::Attachment => ImageUsage::ATTACHMENT,
                Layout::CopySource | Layout::CopyDestination => ImageUsage::COPY,
                _ => ImageUsage::empty(),
            };
            require!(image.desc().usage.contains(needed), "the layout {to:?} needs {needed:?}");
            transitions.push(
                vk::ImageMemoryBarrier2::default()
                    .src_stage_mask(source_stages)
                    .src_access_mask(source_memory)
                    .dst_stage_mask(stages)
                    .dst_access_mask(memory)
                    .old_layout(convert::layout(*from))
                    .new_layout(convert::layout(*to))
                    .src_queue_family_index(source)
                    .dst_queue_family_index(destination)
                    .image(image.0.raw)
                    .subresource_range(image.0.levels(levels.clone())),
            );
        }
        let info = vk::DependencyInfo::default()
            .memory_barriers(&global)
            .image_memory_barriers(&transitions);
        // SAFETY: the list is recording, and the images are this device's.
        unsafe { self.vk().cmd_pipeline_barrier2(self.raw, &info) };
        Ok(())
    }
}

fn simplest_queue(accesses: Access) -> Queue {
    let copying = Access::COPY_READ | Access::COPY_WRITE | Access::HOST_READ | Access::ANY;
    let computing = Access::COMPUTE_READ
        | Access::COMPUTE_WRITE
        | Access::INDIRECT_READ
        | Access::RAY_READ
        | Access::RAY_WRITE
        | STRUCTURES;
    match accesses - copying {
        rest if rest.is_empty() => Queue::Transfer,
        rest if computing.contains(rest) => Queue::Compute,
        _ => Queue::Graphics,
    }
}

fn scope(accesses: Access) -> (Stage, Memory) {
    let graphics = Stage::PRE_RASTERIZATION_SHADERS | Stage::FRAGMENT_SHADER;
    let shader_read = Memory::SHADER_READ | Memory::UNIFORM_READ;
    let shader_write = shader_read | Memory::SHADER_WRITE;
    let scope_of = |access| match access {
        Access::INDIRECT_READ => (Stage::DRAW_INDIRECT, Memory::INDIRECT_COMMAND_READ),
        Access::VERTEX_READ => {
            (Stage::VERTEX_INPUT, Memory::VERTEX_ATTRIBUTE_READ | Memory::INDEX_READ)
        }
        Access::COMPUTE_READ => (Stage::COMPUTE_SHADER, shader_read),
        Access::COMPUTE_WRITE => (Stage::COMPUTE_SHADER, shader_write),
        Access::GRAPHICS_READ => (graphics, shader_read),
        Access::GRAPHICS_WRITE => (graphics, shader_write),
        Access::COLOR_ATTACHMENT => (
            Stage::COLOR_ATTACHMENT_OUTPUT,
            Memory::COLOR_ATTACHMENT_READ | Memory::COLOR_ATTACHMENT_WRITE,
        ),
        // Vulkan counts resolving depth as a write of colour.
        Access::DEPTH_ATTACHMENT => (
            Stage::EARLY_FRAGMENT_TESTS
                | Stage::LATE_FRAGMENT_TESTS
                | Stage::COLOR_ATTACHMENT_OUTPUT,
            Memory::DEPTH_STENCIL_ATTACHMENT_READ
                | Memory::DEPTH_STENCIL_ATTACHMENT_WRITE
                | Memory::COLOR_ATTACHMENT_WRITE,
        ),
        Access::COPY_READ => (Stage::ALL_TRANSFER, Memory::TRANSFER_READ),
        Access::COPY_WRITE => (Stage::ALL_TRANSFER, Memory::TRANSFER_WRITE),
        Access::RAY_READ => (Stage::RAY_TRACING_SHADER_KHR, shader_read),
        Access::RAY_WRITE => (Stage::RAY_TRACING_SHADER_KHR, shader_write),
        Access::BUILD_READ => (Stage::ACCELERATION_STRUCTURE_BUILD_KHR, Memory::SHADER_READ),
        // Without ray queries, the flag for reading structures may not be joined with most shader stages.
        Access::BUILD_WRITE => (
            Stage::ACCELERATION_STRUCTURE_BUILD_KHR,
            Memory::MEMORY_READ | Memory::ACCELERATION_STRUCTURE_WRITE_KHR,
        ),
        Access::STRUCTURE_READ => (Stage::ALL_COMMANDS, Memory::MEMORY_READ),
        Access::HOST_READ => (Stage::HOST, Memory::HOST_READ),
        _ => (Stage::ALL_COMMANDS, Memory::MEMORY_READ | Memory::MEMORY_WRITE),
    };
    let (mut all_stages, mut all_memory) = (Stage::NONE, Memory::NONE);
    for (stages, memory) in accesses.iter().map(scope_of) {
        all_stages |= stages;
        all_memory |= memory;
    }
    (all_stages, all_memory)
}
