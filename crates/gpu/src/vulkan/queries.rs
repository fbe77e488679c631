//! Series of timestamps, sample counts and pipeline statistics. Reading one never waits: it gives
//! `None` until the lists that recorded to it have finished.

use std::time::Duration;

use ash::vk::{self, QueryPipelineStatisticFlags as Count};

use super::query_pool::QueryPool;
use crate::error::{require, require_support};
use crate::{CommandList, Device, Error, Feature, Queue, Rendering, Result};

/// A series of GPU timestamps.
pub struct Timestamps(pub(super) QueryPool);

impl Timestamps {
    /// Makes a series with room for `capacity` timestamps.
    pub fn new(device: &Device, capacity: u32) -> Result<Self> {
        QueryPool::new(&device.context, vk::QueryType::TIMESTAMP, Count::empty(), capacity)
            .map(Self)
    }

    /// How many timestamps the series has room for.
    pub fn capacity(&self) -> u32 {
        self.0.capacity
    }

    /// Empties the series from the CPU, without waiting.
    pub fn reset(&mut self) -> Result<()> {
        self.0.reset()
    }

    /// The timestamps, from an arbitrary origin, or `None` until all are written. A clock with few
    /// bits wraps around to zero.
    pub fn read(&self) -> Result<Option<Vec<Duration>>> {
        Ok(self.0.read()?.map(|all| all.into_iter().map(|[ticks]| self.time(ticks)).collect()))
    }

    /// The last timestamp, or `None` until all are written.
    pub fn last(&self) -> Result<Option<Duration>> {
        Ok(self.0.read()?.and_then(|mut all| all.pop()).map(|[ticks]| self.time(ticks)))
    }

    fn time(&self, ticks: u64) -> Duration {
        // The product is in fixed point, since some clocks count from 1970 and outgrow an f64's
        // precision.
        let period = (f64::from(self.0.context.limits.timestamp_period) * 65_536.0) as u128;
        Duration::from_nanos(((u128::from(ticks) * period) >> 16) as u64)
    }
}

/// A series of counts of the samples that passed the depth and stencil tests. Without
/// [`Feature::PreciseOcclusion`], a count only tells none from some.
pub struct OcclusionQueries(pub(super) QueryPool);

impl OcclusionQueries {
    /// Makes a series with room for `capacity` counts.
    pub fn new(device: &Device, capacity: u32) -> Result<Self> {
        QueryPool::new(&device.context, vk::QueryType::OCCLUSION, Count::empty(), capacity)
            .map(Self)
    }

    /// Empties the series from the CPU, without waiting.
    pub fn reset(&mut self) -> Result<()> {
        self.0.reset()
    }

    /// The counts, or `None` until all are taken.
    pub fn read(&self) -> Result<Option<Vec<u64>>> {
        Ok(self.0.read::<1>()?.map(|counts| counts.as_flattened().to_vec()))
    }
}

/// How much work each stage did. Drivers may count a little more or less than was drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Statistics {
    /// The vertices read.
    pub vertices: u64,
    /// The points, lines and triangles assembled.
    pub primitives: u64,
    /// The invocations of the vertex shader.
    pub vertex_invocations: u64,
    /// The primitives left after clipping.
    pub clipped_primitives: u64,
    /// The invocations of the fragment shader.
    pub fragment_invocations: u64,
    /// The invocations of compute shaders.
    pub compute_invocations: u64,
}

/// A series of [`Statistics`]. It needs [`Feature::PipelineStatistics`].
pub struct StatisticsQueries(pub(super) QueryPool);

impl StatisticsQueries {
    /// Makes a series with room for `capacity` sets of statistics.
    pub fn new(device: &Device, capacity: u32) -> Result<Self> {
        device.context.require(Feature::PipelineStatistics)?;
        let counts = Count::INPUT_ASSEMBLY_VERTICES
            | Count::INPUT_ASSEMBLY_PRIMITIVES
            | Count::VERTEX_SHADER_INVOCATIONS
            | Count::CLIPPING_PRIMITIVES
            | Count::FRAGMENT_SHADER_INVOCATIONS
            | Count::COMPUTE_SHADER_INVOCATIONS;
        QueryPool::new(&device.context, vk::QueryType::PIPELINE_STATISTICS, counts, capacity)
            .map(Self)
    }

    /// Empties the series from the CPU, without waiting.
    pub fn reset(&mut self) -> Result<()> {
        self.0.reset()
    }

    /// The statistics, or `None` until all are taken.
    pub fn read(&self) -> Result<Option<Vec<Statistics>>> {
        let named = |values: [u64; 6]| Statistics {
            vertices: values[0],
            primitives: values[1],
            vertex_invocations: values[2],
            clipped_primitives: values[3],
            fragment_invocations: values[4],
            compute_invocations: values[5],
        };
        Ok(self.0.read()?.map(|all| all.into_iter().map(named).collect()))
    }
}

impl Device {
    /// Whether lists on `queue` can write timestamps.
    pub fn supports_timestamps(&self, queue: Queue) -> bool {
        let family = self.context.queues.family(queue) as usize;
        self.adapter().queue_families[family].timestamp_bits > 0
    }
}

impl CommandList {
    /// Adds to the series the time at which all earlier commands have finished.
    pub fn write_timestamp(&mut self, series: &mut Timestamps) -> Result<()> {
        require_support!(
            self.device().supports_timestamps(self.queue),
            "time its {:?} queue",
            self.queue
        );
        let (index, stage) = (series.0.next_index(self)?, vk::PipelineStageFlags2::ALL_COMMANDS);
        // SAFETY: the query is empty, and the queue has a clock.
        unsafe { self.vk().cmd_write_timestamp2(self.raw, stage, series.0.raw, index) };
        Ok(())
    }

    /// Adds to the series the statistics of what `record` records.
    pub fn gather_statistics<T, E: From<Error>>(
        &mut self,
        series: &mut StatisticsQueries,
        record: impl FnOnce(&mut Self) -> Result<T, E>,
    ) -> Result<T, E> {
        let (raw, ticket, index) = (self.raw, self.ticket, self.begin_statistics(series)?);
        let result = record(self);
        // A list that `record` swapped out is left open, and cannot be submitted.
        if (self.raw, self.ticket) == (raw, ticket) && std::mem::take(&mut self.gathers_statistics)
        {
            // SAFETY: ends the query begun above, outside any rendering.
            unsafe { self.vk().cmd_end_query(raw, series.0.raw, index) };
        }
        result
    }

    fn begin_statistics(&mut self, series: &mut StatisticsQueries) -> Result<u32> {
        self.require_queue(Queue::Graphics, "statistics")?;
        require!(!self.gathers_statistics, "statistics are already being gathered");
        let index = series.0.next_index(self)?;
        // SAFETY: the query is empty, and no other of its kind is open.
        unsafe { self.vk().cmd_begin_query(self.raw, series.0.raw, index, Default::default()) };
        self.gathers_statistics = true;
        Ok(index)
    }
}

impl Rendering<'_> {
    /// Adds to the series the number of samples that `draw` covers.
    pub fn count_samples<T, E: From<Error>>(
        &mut self,
        series: &mut OcclusionQueries,
        draw: impl FnOnce(&mut Rendering) -> Result<T, E>,
    ) -> Result<T, E> {
        let index = self.begin_counting(series)?;
        let result = draw(self);
        // SAFETY: ends the query begun above. The closure's lifetime keeps it from swapping `self`.
        unsafe { self.commands.vk().cmd_end_query(self.commands.raw, series.0.raw, index) };
        self.commands.counts_samples = false;
        result
    }

    fn begin_counting(&mut self, series: &mut OcclusionQueries) -> Result<u32> {
        let commands = &mut *self.commands;
        require!(!commands.counts_samples, "samples are already being counted");
        require!(self.signature.views.is_none(), "samples cannot be counted across several views");
        let is_precise = commands.context().supports(Feature::PreciseOcclusion);
        let flags = if is_precise { vk::QueryControlFlags::PRECISE } else { Default::default() };
        let index = series.0.next_index(commands)?;
        // SAFETY: the query is empty, and no other of its kind is open.
        unsafe { commands.vk().cmd_begin_query(commands.raw, series.0.raw, index, flags) };
        commands.counts_samples = true;
        Ok(index)
    }
}
