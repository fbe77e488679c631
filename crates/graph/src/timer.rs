//! How long the GPU spent on a graph.

use std::time::Duration;

use pyrolith_gpu::{CommandList, Device, Queue, Timestamps};

use crate::Result;

/// How long the GPU spent on the passes of one name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PassTime {
    /// The passes' name.
    pub name: &'static str,
    /// The sum of the passes' times.
    pub duration: Duration,
}

/// Times one graph at a time. Read the timer once that graph's submission has finished.
#[derive(Debug, Default)]
pub struct PassTimer {
    series: Option<Timestamps>,
    each_pass: bool,
    names: Vec<&'static str>,
}

impl PassTimer {
    /// Sets whether to time each pass, or only the graph's end. Timed passes do not overlap, and
    /// all run on the graphics queue, so this is off by default.
    pub fn time_each_pass(&mut self, each_pass: bool) {
        self.each_pass = each_pass;
    }

    pub(crate) fn times_each_pass(&self) -> bool {
        self.each_pass
    }

    /// When the graph ended, on the GPU's clock. The result is `None` if the graph has not ended,
    /// or if the queue has no timestamps.
    pub fn finished_at(&self) -> Result<Option<Duration>> {
        let Some(series) = &self.series else { return Ok(None) };
        Ok(series.last()?)
    }

    /// The time of each pass, in order. Passes of the same name are added up.
    pub fn passes(&self) -> Result<Vec<PassTime>> {
        let mut passes = Vec::<PassTime>::new();
        let readings = if self.names.is_empty() { Vec::new() } else { self.readings()? };
        for (&name, span) in self.names.iter().zip(readings.windows(2)) {
            let duration = span[1].saturating_sub(span[0]);
            match passes.iter_mut().find(|known| known.name == name) {
                Some(known) => known.duration += duration,
                None => passes.push(PassTime { name, duration }),
            }
        }
        Ok(passes)
    }

    fn readings(&self) -> Result<Vec<Duration>> {
        let Some(series) = &self.series else { return Ok(Vec::new()) };
        Ok(series.read()?.unwrap_or_default())
    }

    pub(crate) fn begin(&mut self, device: &Device, passes: usize) -> Result<()> {
        if !device.supports_timestamps(Queue::Graphics) {
            return Ok(());
        }
        let needed = passes as u32 + 1;
        let series = match self.series.take().filter(|series| series.capacity() >= needed) {
            Some(series) => series,
            None => Timestamps::new(device, needed.next_power_of_two())?,
        };
        self.names.clear();
        Ok(self.series.insert(series).reset()?)
    }

    pub(crate) fn before_pass(&mut self, list: &mut CommandList, name: &'static str) -> Result<()> {
        if self.each_pass {
            self.names.push(name);
            self.mark(list)?;
        }
        Ok(())
    }

    pub(crate) fn mark(&mut self, list: &mut CommandList) -> Result<()> {
        if let Some(series) = &mut self.series {
            list.write_timestamp(series)?;
        }
        Ok(())
    }
}
