//! Where in a pixel each of its samples lies.

use glam::Vec2;

/// The one sample of each pixel that a frame takes.
#[derive(Clone, Copy)]
pub(crate) struct Sample {
    /// The sample's number among the pixel's samples.
    pub index: u32,
    /// The sample's offset from the pixel's centre, in pixels.
    pub jitter: Vec2,
    /// How many samples the display pass adds up. It is 1 where temporal anti-aliasing does that.
    pub summed_count: u32,
}

impl Sample {
    pub const CENTER: Self = Self { index: 0, jitter: Vec2::ZERO, summed_count: 1 };

    /// Sample `index` of a still's `count`.
    pub fn of_still(index: u32, count: u32) -> Self {
        Self { index, jitter: jitter(index, count), summed_count: count }
    }

    /// The sample of a real-time frame, where frames take `cycle` samples in turn.
    pub fn in_sequence(frame_number: u32, cycle: u32) -> Self {
        // Steps of about the golden section keep successive samples apart.
        let step = (cycle * 5 / 8..).find(|&step| is_coprime(step, cycle)).unwrap_or(1);
        let index = frame_number % cycle * step % cycle;
        Self { index, jitter: jitter(index, cycle), summed_count: 1 }
    }

    /// Whether the picture is complete with this sample.
    pub fn is_last(&self) -> bool {
        self.index + 1 >= self.summed_count
    }
}

/// The offset of sample `index` of `count`. The samples form a rank-1 lattice, so each has a row and a
/// column of its own, and their mean is the centre.
fn jitter(index: u32, count: u32) -> Vec2 {
    // A lattice whose step is near the golden section spreads evenly at every count.
    let step = (1..=(count as f32 * 0.382).ceil() as u32)
        .rev()
        .find(|&step| is_coprime(step, count))
        .unwrap_or(1);
    let row = u64::from(index) * u64::from(step) % u64::from(count);
    (Vec2::new(index as f32, row as f32) + 0.5) / count as f32 - 0.5
}

fn is_coprime(a: u32, b: u32) -> bool {
    if b == 0 { a == 1 } else { is_coprime(b, a % b) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn samples_are_centred_and_stratified() {
        assert_eq!(jitter(0, 1), Vec2::ZERO);
        for count in 2..=64 {
            let samples: Vec<_> = (0..count).map(|index| jitter(index, count)).collect();
            assert!(samples.iter().sum::<Vec2>().length() < 1e-4);
            let mut rows: Vec<_> =
                samples.iter().map(|s| ((s.y + 0.5) * count as f32) as u32).collect();
            rows.sort_unstable();
            assert!(rows.into_iter().eq(0..count));
        }
    }
}
