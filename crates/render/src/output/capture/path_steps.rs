//! Cuts the paths of a batch into submissions that are short enough for any driver's watchdog.

use std::ops::Range;

use pyrolith_gpu::AdapterKind;
use pyrolith_scene::PathSettings;

/// Few paths outlive this many bounces.
const USUAL_BOUNCES: u32 = 16;
/// One thread takes a pixel's samples in turn, however few the pixels are.
const MAX_SAMPLES: u32 = 256;

#[derive(Clone, Copy)]
pub(super) struct PathSteps {
    height: u32,
    samples: u32,
    rows_at_once: u32,
    samples_at_once: u32,
}

impl PathSteps {
    /// The most views of `size` pixels that one step can take a whole sample of.
    pub fn max_views(kind: AdapterKind, [width, height]: [u32; 2], path: &PathSettings) -> usize {
        (paths_per_step(kind, path) / width / height).max(1) as usize
    }

    pub fn new(
        kind: AdapterKind,
        [width, height]: [u32; 2],
        views: usize,
        path: &PathSettings,
    ) -> Self {
        let rows = (paths_per_step(kind, path) / width / views as u32).max(1);
        let rows_at_once = height.div_ceil(height.div_ceil(rows));
        Self {
            height,
            samples: path.samples.max(1),
            rows_at_once,
            samples_at_once: (rows / height).clamp(1, MAX_SAMPLES),
        }
    }

    pub fn count(self) -> u32 {
        self.bands().saturating_mul(self.samples.div_ceil(self.samples_at_once))
    }

    /// The rows and the samples of one step.
    pub fn get(self, step: u32) -> [Range<u32>; 2] {
        let [row, sample] =
            [step % self.bands() * self.rows_at_once, step / self.bands() * self.samples_at_once];
        [
            row..self.height.min(row + self.rows_at_once),
            sample..self.samples.min(sample.saturating_add(self.samples_at_once)),
        ]
    }

    fn bands(self) -> u32 {
        self.height.div_ceil(self.rows_at_once)
    }
}

fn paths_per_step(kind: AdapterKind, path: &PathSettings) -> u32 {
    let segments = if kind == AdapterKind::Discrete { 1 << 24 } else { 1 << 21 };
    segments / (path.bounces.min(USUAL_BOUNCES) + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn steps_are_short_and_take_each_sample_of_each_row_once_and_in_order() {
        let mut path = PathSettings::default();
        path.samples = 37;
        for size in [[1, 1], [97, 61], [4096, 2161]] {
            let views = PathSteps::max_views(AdapterKind::Integrated, size, &path).min(5);
            let (steps, mut taken) = (
                PathSteps::new(AdapterKind::Integrated, size, views, &path),
                vec![0; size[1] as usize],
            );
            for [rows, samples] in (0..steps.count()).map(|step| steps.get(step)) {
                assert!(views * size[0] as usize * rows.len() * samples.len() * 13 <= 1 << 21);
                rows.for_each(|row| {
                    assert_eq!(
                        std::mem::replace(&mut taken[row as usize], samples.end),
                        samples.start
                    )
                });
            }
            assert!(taken.iter().all(|&count| count == 37));
        }
    }
}
