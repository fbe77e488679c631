//! The clock of the frame loop.

use std::time::Duration;

/// A frame's time step is clamped, so that a stall neither throws objects out of the world nor asks
/// for ever more fixed steps.
const MAX_FRAME_TIME: Duration = Duration::from_millis(250);

/// The frame number and the clock of a [`Game`](crate::Game).
#[derive(Clone, Copy, Debug)]
pub struct Time {
    frame: u64,
    delta: Duration,
    elapsed: Duration,
    step: Duration,
    accumulator: Duration,
}

impl Time {
    pub(crate) fn new(steps_per_second: u32) -> Self {
        let (step, zero) =
            (Duration::from_secs(1) / steps_per_second.clamp(1, 100_000), Duration::ZERO);
        Self { frame: 0, delta: zero, elapsed: zero, step, accumulator: zero }
    }

    /// The number of the current frame, from 1.
    pub fn frame(&self) -> u64 {
        self.frame
    }

    /// The seconds since the last frame, clamped to 0.25.
    pub fn delta(&self) -> f32 {
        self.delta.as_secs_f32()
    }

    /// The sum of every frame's [`delta`](Self::delta).
    pub fn elapsed(&self) -> f64 {
        self.elapsed.as_secs_f64()
    }

    /// The seconds that one fixed step stands for.
    pub fn fixed_delta(&self) -> f32 {
        self.step.as_secs_f32()
    }

    /// How far the frame lies from the last fixed step to the next, from 0 to 1, for interpolating.
    pub fn step_fraction(&self) -> f32 {
        self.accumulator.div_duration_f32(self.step)
    }

    /// Begins a frame, and returns how many fixed steps are due.
    pub(crate) fn advance(&mut self, passed: Duration) -> u32 {
        self.frame += 1;
        self.delta = passed.min(MAX_FRAME_TIME);
        self.elapsed += self.delta;
        self.accumulator += self.delta;
        let due = (self.accumulator.as_nanos() / self.step.as_nanos()) as u32;
        self.accumulator -= self.step * due;
        due
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fixed_steps_keep_pace_with_uneven_frames_but_not_with_a_stall() {
        let mut time = Time::new(100);
        let steps = [4, 4, 4, 33, 60_000].map(|ms| time.advance(Duration::from_millis(ms)));
        assert_eq!(steps, [0, 0, 1, 3, 25]);
        assert_eq!((time.frame(), time.delta(), time.step_fraction()), (5, 0.25, 0.5));
    }
}
