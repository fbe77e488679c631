//! Where in a pixel each of its samples lies.

use glam::Vec2;

/// The one sample of each pixel that a frame takes.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Sample {
    /// The sample's number among the pixel's samples.
    pub index: u32,
    /// The sample's offset from the pixel's centre, in pixels.
    pub jitter: Vec2,
    /// How many samples the display pass adds up. It is 1 where temporal anti-aliasing does that.
    pub summed_count: u32,
    /// How many samples of indirect light a still has taken before this one.
    pub light_index: u32,
    /// Whether the frame only gathers indirect light, for the samples that follow.
    pub is_warm_up: bool,
}

/// A still with global illumination first takes as many samples of that alone, up to this many.
const MAX_WARM_UP: u32 = 16;

impl Sample {
    pub const CENTER: Self =
        Self { index: 0, jitter: Vec2::ZERO, summed_count: 1, light_index: 0, is_warm_up: false };

    /// The frames of a still that has `count` samples. The first samples would be shaded with noisy and
    /// blurred light if none came before them, so global illumination `warms_up`.
    pub fn of_still(count: u32, warms_up: bool) -> impl ExactSizeIterator<Item = Self> {
        let warm_up = if warms_up && count > 1 { count.min(MAX_WARM_UP) } else { 0 };
        (0..warm_up + count).map(move |light_index| {
            let is_warm_up = light_index < warm_up;
            let index = if is_warm_up { light_index } else { light_index - warm_up };
            Self {
                index,
                jitter: jitter(index, count),
                summed_count: count,
                light_index,
                is_warm_up,
            }
        })
    }

    /// The sample of a real-time frame, where frames take `cycle` samples in turn.
    pub fn in_sequence(frame_number: u32, cycle: u32) -> Self {
        // Steps of about the golden section keep successive samples apart.
        let step = (cycle * 5 / 8..).find(|&step| is_coprime(step, cycle)).unwrap_or(1);
        let index = frame_number % cycle * step % cycle;
        Self { index, jitter: jitter(index, cycle), ..Self::CENTER }
    }

    /// Whether the picture is complete with this sample.
    pub fn is_last(&self) -> bool {
        !self.is_warm_up && self.index + 1 >= self.summed_count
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
