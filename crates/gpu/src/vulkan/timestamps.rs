//! Readings of the GPU's clock.

use std::sync::Arc;
use std::time::Duration;

use ash::vk;

use super::context::Context;
use super::convert::During;
use crate::error::require;
use crate::{CommandList, Device, Result};

/// A series of clock readings, taken by one command list at a time.
pub struct Timestamps {
    context: Arc<Context>,
    raw: vk::QueryPool,
    capacity: u32,
    /// How many were recorded since the last reset, or `None` before the first.
    written: Option<u32>,
}

impl Timestamps {
    /// Room for `capacity` readings.
    pub fn new(device: &Device, capacity: u32) -> Result<Self> {
        require!(capacity > 0, "a series of timestamps needs room for one");
        let context = Arc::clone(&device.context);
        let info = vk::QueryPoolCreateInfo::default()
            .query_type(vk::QueryType::TIMESTAMP)
            .query_count(capacity);
        // SAFETY: the count is positive.
        let raw = unsafe { context.raw.create_query_pool(&info, None) }.during("create queries")?;
        context.name(raw, "timestamps");
        Ok(Self { context, raw, capacity, written: None })
    }

    /// How many readings it has room for.
    pub fn capacity(&self) -> u32 {
        self.capacity
    }

    /// The readings, from an arbitrary origin. It never waits: they are empty until the list has
    /// finished, and on a queue that has no clock.
    pub fn read(&self) -> Result<Vec<Duration>> {
        let mut ticks = vec![0u64; self.written.unwrap_or(0) as usize];
        if ticks.is_empty() {
            return Ok(Vec::new());
        }
        let wide = vk::QueryResultFlags::TYPE_64;
        // SAFETY: the pool has this many queries.
        match unsafe { self.context.raw.get_query_pool_results(self.raw, 0, &mut ticks, wide) } {
            Err(vk::Result::NOT_READY) => return Ok(Vec::new()),
            result => result.during("read timestamps")?,
        }
        // In fixed point, since some clocks count from 1970 and outgrow an f64's precision.
        let period = (f64::from(self.context.limits.timestamp_period) * 65_536.0) as u128;
        let time = |ticks| Duration::from_nanos(((u128::from(ticks) * period) >> 16) as u64);
        Ok(ticks.into_iter().map(time).collect())
    }
}

impl CommandList {
    /// Empties the series, as is needed before its first reading too.
    pub fn reset_timestamps(&mut self, series: &mut Timestamps) -> Result<()> {
        self.check_owner(&series.context)?;
        // SAFETY: the range is the whole pool.
        unsafe { self.vk().cmd_reset_query_pool(self.raw, series.raw, 0, series.capacity) };
        series.written = Some(0);
        Ok(())
    }

    /// Adds to the series the time at which all earlier commands have finished.
    pub fn write_timestamp(&mut self, series: &mut Timestamps) -> Result<()> {
        self.check_owner(&series.context)?;
        let index = series.written.unwrap_or(series.capacity);
        require!(index < series.capacity, "the series of timestamps is full or was never reset");
        let context = self.context();
        if context.adapter.queue_families[context.lanes.family(crate::Queue::Graphics) as usize]
            .timestamp_bits
            > 0
        {
            let stage = vk::PipelineStageFlags2::ALL_COMMANDS;
            // SAFETY: the query exists and was reset, and the queue has a clock.
            unsafe { self.vk().cmd_write_timestamp2(self.raw, stage, series.raw, index) };
            series.written = Some(index + 1);
        }
        Ok(())
    }
}

impl Drop for Timestamps {
    fn drop(&mut self) {
        let raw = self.raw;
        // SAFETY: deferred until no work uses it.
        self.context.defer(move |context| unsafe { context.raw.destroy_query_pool(raw, None) });
    }
}
