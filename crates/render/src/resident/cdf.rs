//! Cumulative distributions, which rays sample lights by.

use std::f32::consts::PI;

use glam::Vec3;

/// A small lamp is a texel or two of a panorama this wide.
const MAX_COLUMNS: u32 = 1024;

/// The cumulative distribution of `weights`, from 0 to 1, and their sum.
pub(crate) fn build_cdf(weights: impl IntoIterator<Item = f32>) -> (Vec<f32>, f32) {
    let (mut totals, mut total) = (vec![0.0], 0.0);
    for weight in weights {
        total += if weight.is_finite() { f64::from(weight) } else { 0.0 };
        totals.push(total);
    }
    let normalized = |running: f64| if total > 0.0 { (running / total) as f32 } else { 0.0 };
    (totals.into_iter().map(normalized).collect(), total as f32)
}

/// The size and the values of an `EnvironmentCdf`.
pub(crate) fn environment_cdf(
    panorama_size: [u32; 2],
    texels: impl Iterator<Item = Vec3>,
) -> ([u32; 2], Vec<f32>) {
    let [width, height] = panorama_size.map(|side| side as usize);
    let size = panorama_size.map(|side| side.min(MAX_COLUMNS));
    let [columns, rows] = size.map(|side| side as usize);
    let mut cells = vec![0.0; columns * rows];
    for (index, texel) in texels.enumerate() {
        let [x, y] = [index % width * columns / width, index / width * rows / height];
        cells[y * columns + x] += texel.element_sum().min(1e30);
    }
    // Filtering spreads each texel into its neighbours, and no direction may have a probability of 0.
    let floor = (cells.iter().sum::<f32>() / cells.len() as f32 / 100.0).max(1e-20);
    let weight = |x: usize, y: usize| {
        let across = |y: usize| {
            let at = |x: usize| cells[y.min(rows - 1) * columns + x % columns];
            0.75 * at(x) + 0.125 * (at(x + columns - 1) + at(x + 1))
        };
        floor + 0.75 * across(y) + 0.125 * (across(y.saturating_sub(1)) + across(y + 1))
    };
    let (conditional, sums): (Vec<_>, Vec<_>) =
        (0..rows).map(|y| build_cdf((0..columns).map(|x| weight(x, y)))).unzip();
    let area = |y: usize| ((y as f32 + 0.5) / rows as f32 * PI).sin();
    let (marginal, _) = build_cdf(sums.iter().enumerate().map(|(y, sum)| sum * area(y)));
    (size, [marginal, conditional.concat()].concat())
}
