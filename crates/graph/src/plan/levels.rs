//! Sorts passes into dependency levels. The passes of one level do not depend on each other, so
//! they overlap on the GPU after a single barrier.

use super::{Declaration, Resource, Shape, Use, image_usage};

/// Puts each pass in the first level that follows all of its dependencies.
pub(super) fn dependency_levels(
    resources: &[Resource],
    passes: &[Declaration],
    order: &[usize],
) -> Vec<Vec<usize>> {
    let mut levels = Vec::<Vec<usize>>::new();
    // Each resource's uses so far, each with its level.
    let mut earlier = vec![Vec::<(Use, usize)>::new(); resources.len()];
    for &pass in order {
        let uses = passes[pass].1;
        let after = |used: &Use| {
            let is_image = matches!(resources[used.resource].shape, Shape::Image(_));
            let conflicts =
                earlier[used.resource].iter().filter(|(other, _)| conflict(used, other, is_image));
            conflicts.map(|&(_, level)| level + 1).max()
        };
        let level = uses.iter().filter_map(after).max().unwrap_or(0);
        for &used in uses {
            earlier[used.resource].push((used, level));
        }
        levels.resize_with(levels.len().max(level + 1), Vec::new);
        levels[level].push(pass);
    }
    levels
}

fn conflict(a: &Use, b: &Use, is_image: bool) -> bool {
    let layouts_may_differ = is_image && image_usage(a.access) != image_usage(b.access);
    layouts_may_differ || (a.writes() || b.writes()) && !(a.is_shared && b.is_shared)
}
