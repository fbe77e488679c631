//! Finds the subject of a cloud of splats. Training leaves faint floaters around it, and often a
//! distant shell of sky.

use glam::Vec3;
use pyrolith_assets::{Bounds, SplatCloud};

/// A larger cloud is judged by a sample of this many splats.
const SAMPLE_SIZE: usize = 4096;
/// A splat with less opacity changes no pixel by a whole level.
pub(crate) const MIN_OPACITY: f32 = 1.0 / 255.0;
/// A splat is faint below this share of the median opacity.
const FAINT: f32 = 0.1;
/// A splat is huge beyond this many times the median size.
const HUGE: f32 = 16.0;
/// The core is the ball around the median point that holds this share of the opacity.
const CORE: f32 = 0.75;
/// The background starts at this many radii of the core.
const BACKGROUND: f32 = 3.0;
/// What lies all around, beyond this many times the median distance, is sky however much there is of it.
const SKY: f32 = 6.0;
/// Directions lie all around if their mean is shorter than this. That of a hemisphere is 0.5.
const ALL_AROUND: f32 = 0.7;
/// This share of the opacity, on each side, may be floaters.
const TAIL: f32 = 0.01;
/// The subject reaches into the tails by this share of its length.
const MARGIN: f32 = 0.05;

/// A splat, as a ball of its largest standard deviation.
#[derive(Clone, Copy)]
pub(super) struct Ball {
    center: Vec3,
    radius: f32,
    opacity: f32,
}

impl Ball {
    pub fn bounds(&self) -> Bounds {
        Bounds { min: self.center - self.radius, max: self.center + self.radius }
    }
}

/// A sample of the splats that a picture of a cloud is to show.
pub(super) struct Subject {
    /// The sample. It is empty if the whole cloud is transparent.
    pub balls: Vec<Ball>,
    /// The box around the sample.
    pub bounds: Bounds,
    /// How many splats each ball stands for.
    pub splats_per_ball: usize,
}

impl Subject {
    pub fn of(cloud: &SplatCloud) -> Self {
        let splats_per_ball = cloud.len().div_ceil(SAMPLE_SIZE).max(1);
        let mut balls = sample(cloud, splats_per_ball);
        drop_faint_and_huge(&mut balls);
        drop_background(&mut balls);
        drop_floaters(&mut balls);
        let bounds = balls.iter().map(Ball::bounds).fold(Bounds::EMPTY, Bounds::union);
        Self { balls, bounds, splats_per_ball }
    }

    /// About how many splats the subject has.
    pub fn splat_count(&self) -> usize {
        self.balls.len() * self.splats_per_ball
    }
}

/// One splat of each run of `stride`, unless it is transparent.
fn sample(cloud: &SplatCloud, stride: usize) -> Vec<Ball> {
    let visible = |index: usize| {
        let opacity = *cloud.opacities.get(index).filter(|&&opacity| opacity >= MIN_OPACITY)?;
        let radius = cloud.scales[index].max_element();
        Some(Ball { center: cloud.positions[index], radius, opacity })
    };
    // Fibonacci hashing varies the place in the run, which a cloud's own period might else match.
    let pick = |run: usize| {
        let fraction = (run as u32).wrapping_mul(0x9E37_79B9);
        run * stride + ((u64::from(fraction) * stride as u64) >> 32) as usize
    };
    let balls: Vec<_> = (0..SAMPLE_SIZE).map(pick).filter_map(visible).collect();
    if balls.is_empty() {
        return (0..cloud.len()).filter_map(visible).take(SAMPLE_SIZE).collect();
    }
    balls
}

fn drop_faint_and_huge(balls: &mut Vec<Ball>) {
    let [opacity] = quantiles(balls, [0.5], |ball| ball.opacity);
    let [radius] = quantiles(balls, [0.5], |ball| ball.radius);
    balls.retain(|ball| ball.opacity >= FAINT * opacity && ball.radius <= HUGE * radius);
}

fn drop_background(balls: &mut Vec<Ball>) {
    let median = |axis: usize| quantiles(balls, [0.5], |ball| ball.center[axis])[0];
    let middle = Vec3::from([0, 1, 2].map(median));
    let reach = |ball: &Ball| ball.center.distance(middle) + ball.radius;
    let [median_reach] = quantiles(balls, [0.5], reach);
    let is_far = |ball: &Ball| reach(ball) > SKY * median_reach;
    let far = balls.iter().filter(|ball| is_far(ball));
    let directions: Vec3 = far.clone().map(|ball| (ball.center - middle).normalize_or_zero()).sum();
    if directions.length() < ALL_AROUND * far.count() as f32 {
        balls.retain(|ball| !is_far(ball));
    }
    let [core] = quantiles(balls, [CORE], reach);
    balls.retain(|ball| reach(ball) <= BACKGROUND * core);
}

fn drop_floaters(balls: &mut Vec<Ball>) {
    let mut window = Bounds::EMPTY;
    for axis in 0..3 {
        [window.min[axis], window.max[axis]] =
            quantiles(balls, [TAIL, 1.0 - TAIL], |ball| ball.center[axis]);
    }
    let margin = MARGIN * window.size().max_element();
    balls.retain(|ball| ball.center.clamp(window.min, window.max).distance(ball.center) <= margin);
}

/// For each of the `shares`, the value that so much of the balls' opacity does not exceed.
fn quantiles<const N: usize>(
    balls: &[Ball],
    shares: [f32; N],
    value: impl Fn(&Ball) -> f32,
) -> [f32; N] {
    let mut sorted: Vec<_> = balls.iter().map(|ball| (value(ball), ball.opacity)).collect();
    sorted.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let mut total = 0.0;
    for (_, weight) in &mut sorted {
        total += *weight;
        *weight = total;
    }
    shares.map(|share| {
        let index = sorted.partition_point(|&(_, below)| below < share * total);
        sorted.get(index).map_or(0.0, |&(value, _)| value)
    })
}
