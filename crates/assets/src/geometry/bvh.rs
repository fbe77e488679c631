//! Builds the topology of a four-wide bounding volume hierarchy, top down, with the binned surface area
//! heuristic: Wald, "On fast Construction of SAH-based Bounding Volume Hierarchies", 2007.

use glam::Vec3A;
use rayon::prelude::*;

use crate::Bounds;

const MAX_BINS: usize = 16;

/// A tree over primitives. It holds no boxes, since those are fitted to wherever the primitives are.
#[derive(Debug)]
pub struct Bvh {
    /// The children of each node, level by level from the root.
    pub nodes: Vec<[BvhChild; 4]>,
    /// The first node of each level, and then the number of nodes.
    pub level_starts: Vec<u32>,
    /// The primitives' indices, in the order that the leaves refer to.
    pub primitives: Vec<u32>,
}

/// One of a node's four children.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum BvhChild {
    /// Nothing.
    Empty,
    /// The node with this index.
    Node(u32),
    /// A run of [`Bvh::primitives`].
    Leaf {
        /// Where the run starts.
        first: u32,
        /// Its length.
        count: u32,
    },
}

impl Bvh {
    /// The most levels that a tree has, which bounds the stack of its traversal.
    pub const MAX_DEPTH: u32 = 20;

    /// A tree over the primitives that have these `boxes`, with at most `max_leaf` of them in a leaf.
    pub fn build(boxes: impl Iterator<Item = Bounds>, max_leaf: usize) -> Self {
        let mut primitives: Vec<_> = (0..).zip(boxes).map(Primitive::new).collect();
        let (mut nodes, mut level_starts) = (Vec::new(), vec![0]);
        let mut level = vec![Span::new(0, &mut primitives)];
        while !level.is_empty() {
            let levels_left = Self::MAX_DEPTH - level_starts.len() as u32;
            let next_start = (nodes.len() + level.len()) as u32;
            // A small tree is not worth waking other threads for.
            let is_large = level.iter().map(|span| span.primitives.len()).sum::<usize>() > 4096;
            let split = (level.into_par_iter())
                .with_min_len(if is_large { 1 } else { usize::MAX })
                .map(|span| span.split_in_four(levels_left));
            let families: Vec<_> = split.collect();
            level = Vec::new();
            for family in families {
                let mut children = [BvhChild::Empty; 4];
                for (child, span) in children.iter_mut().zip(family) {
                    if span.primitives.len() > max_leaf {
                        *child = BvhChild::Node(next_start + level.len() as u32);
                        level.push(span);
                    } else if !span.primitives.is_empty() {
                        let count = span.primitives.len() as u32;
                        *child = BvhChild::Leaf { first: span.first, count };
                    }
                }
                nodes.push(children);
            }
            level_starts.push(next_start);
        }
        let primitives = primitives.iter().map(|primitive| primitive.index).collect();
        Self { nodes, level_starts, primitives }
    }
}

/// A box in SIMD registers.
#[derive(Clone, Copy)]
struct Aabb {
    min: Vec3A,
    max: Vec3A,
}

impl Aabb {
    const EMPTY: Self = Self { min: Vec3A::INFINITY, max: Vec3A::NEG_INFINITY };

    #[inline(always)]
    fn grow(&mut self, min: Vec3A, max: Vec3A) {
        self.min = self.min.min(min);
        self.max = self.max.max(max);
    }

    /// Doubles keep the area of a very large or very small box in range.
    #[inline(always)]
    fn half_area(&self) -> f64 {
        let [x, y, z] = (self.max - self.min).max(Vec3A::ZERO).to_array().map(f64::from);
        x * y + y * z + z * x
    }
}

#[derive(Clone, Copy)]
struct Primitive {
    bounds: Aabb,
    index: u32,
}

impl Primitive {
    fn new((index, bounds): (u32, Bounds)) -> Self {
        let is_finite = bounds.min.is_finite() && bounds.max.is_finite();
        let [min, max] =
            if is_finite { [bounds.min, bounds.max].map(Vec3A::from) } else { [Vec3A::ZERO; 2] };
        Self { bounds: Aabb { min, max }, index }
    }

    #[inline(always)]
    fn centroid(&self) -> Vec3A {
        (self.bounds.min + self.bounds.max) * 0.5
    }
}

/// The primitives below one node.
struct Span<'a> {
    first: u32,
    primitives: &'a mut [Primitive],
    half_area: f64,
    centroids: Aabb,
}

impl<'a> Span<'a> {
    fn new(first: u32, primitives: &'a mut [Primitive]) -> Self {
        let (mut bounds, mut centroids) = (Aabb::EMPTY, Aabb::EMPTY);
        for primitive in &*primitives {
            bounds.grow(primitive.bounds.min, primitive.bounds.max);
            centroids.grow(primitive.centroid(), primitive.centroid());
        }
        Self { first, primitives, half_area: bounds.half_area(), centroids }
    }

    /// Splits the part with the largest box until there are four. Where only a balanced tree would
    /// fit in the `levels_left` below, it splits the fullest part at its median.
    fn split_in_four(self, levels_left: u32) -> Vec<Self> {
        let must_balance = self.primitives.len() as u64 > 1 << (2 * levels_left);
        let priority =
            |span: &Self| if must_balance { span.primitives.len() as f64 } else { span.half_area };
        let mut parts = Vec::with_capacity(4);
        parts.push(self);
        while parts.len() < 4 {
            let divisible = (0..parts.len()).filter(|&part| parts[part].primitives.len() > 1);
            let Some(chosen) =
                divisible.max_by(|&a, &b| priority(&parts[a]).total_cmp(&priority(&parts[b])))
            else {
                break;
            };
            let mut span = parts.swap_remove(chosen);
            let by_area = if must_balance { None } else { span.partition_by_area() };
            let middle = by_area.unwrap_or_else(|| span.partition_at_median());
            let (left, right) = span.primitives.split_at_mut(middle);
            parts.push(Self::new(span.first, left));
            parts.push(Self::new(span.first + middle as u32, right));
        }
        parts
    }

    fn partition_at_median(&mut self) -> usize {
        let axis = (self.centroids.max - self.centroids.min).max_position();
        let middle = self.primitives.len() / 2;
        self.primitives.select_nth_unstable_by(middle, |a, b| {
            a.centroid()[axis].total_cmp(&b.centroid()[axis])
        });
        middle
    }

    /// Returns how many primitives lie before the cheapest plane, unless no plane separates any.
    fn partition_by_area(&mut self) -> Option<usize> {
        let count = self.primitives.len();
        if count == 2 {
            return Some(1);
        }
        let bin_count = count.min(MAX_BINS);
        let origin = self.centroids.min;
        let scale = bin_count as f32 / (self.centroids.max - origin);
        // Along an axis with no extent the product is NaN, which converts to bin 0.
        let bins_of = |primitive: &Primitive| {
            let place = ((primitive.centroid() - origin) * scale).to_array();
            place.map(|place| (place as usize).min(bin_count - 1))
        };
        let mut bins = [[(Aabb::EMPTY, 0); MAX_BINS]; 3];
        for primitive in &*self.primitives {
            for (row, bin) in bins.iter_mut().zip(bins_of(primitive)) {
                row[bin].0.grow(primitive.bounds.min, primitive.bounds.max);
                row[bin].1 += 1;
            }
        }

        let (mut least_cost, mut plane) = (f64::INFINITY, None);
        for (axis, row) in bins.iter().enumerate() {
            let mut costs_after = [0.0; MAX_BINS];
            let (mut bounds, mut after) = (Aabb::EMPTY, 0);
            for bin in (1..bin_count).rev() {
                bounds.grow(row[bin].0.min, row[bin].0.max);
                after += row[bin].1;
                costs_after[bin - 1] = bounds.half_area() * after as f64;
            }
            let (mut bounds, mut before) = (Aabb::EMPTY, 0);
            for bin in 0..bin_count - 1 {
                bounds.grow(row[bin].0.min, row[bin].0.max);
                before += row[bin].1;
                let cost = bounds.half_area() * before as f64 + costs_after[bin];
                if 0 < before && before < count && cost < least_cost {
                    (least_cost, plane) = (cost, Some((axis, bin)));
                }
            }
        }

        let (axis, last_bin) = plane?;
        let mut before = 0;
        for index in 0..count {
            if bins_of(&self.primitives[index])[axis] <= last_bin {
                self.primitives.swap(before, index);
                before += 1;
            }
        }
        Some(before)
    }
}

#[cfg(test)]
mod tests {
    use glam::Vec3;

    use super::*;

    /// Checks that each child is one level down, and that each primitive is in one small leaf.
    fn assert_is_valid(boxes: &[Bounds], max_leaf: usize) -> Bvh {
        let bvh = Bvh::build(boxes.iter().copied(), max_leaf);
        assert!(bvh.level_starts.len() as u32 - 1 <= Bvh::MAX_DEPTH);
        let (mut found, mut inner) = (Vec::<u32>::new(), vec![0]);
        for level in bvh.level_starts.windows(2) {
            assert!(std::mem::take(&mut inner).into_iter().eq(level[0]..level[1]));
            for &child in bvh.nodes[level[0] as usize..level[1] as usize].as_flattened() {
                match child {
                    BvhChild::Empty => {}
                    BvhChild::Node(node) => inner.push(node),
                    BvhChild::Leaf { first, count } => {
                        assert!((1..=max_leaf).contains(&(count as usize)));
                        found.extend(&bvh.primitives[first as usize..(first + count) as usize]);
                    }
                }
            }
        }
        found.sort_unstable();
        assert!(inner.is_empty() && found.into_iter().eq(0..boxes.len() as u32));
        bvh
    }

    fn cube_at(x: f32) -> Bounds {
        Bounds::of([Vec3::X * x, Vec3::X * x + 0.5])
    }

    #[test]
    fn any_boxes_make_a_shallow_tree_that_holds_each_once() {
        let doubling: Vec<_> = (0..5000).map(|i| cube_at(1.017f32.powi(i))).collect();
        let broken = [Bounds::EMPTY, cube_at(f32::NAN), cube_at(f32::MAX), cube_at(f32::MIN)];
        for boxes in [&[][..], &[cube_at(0.0)], &[cube_at(1.0); 999], &doubling, &broken] {
            assert_is_valid(boxes, 1);
            assert_is_valid(boxes, 3);
        }
    }

    #[test]
    fn a_shuffled_row_of_boxes_is_put_back_into_runs_of_neighbours() {
        let boxes: Vec<_> = (0..256).map(|i| cube_at((i * 101 % 256) as f32)).collect();
        let bvh = assert_is_valid(&boxes, 4);
        for &child in bvh.nodes.as_flattened() {
            if let BvhChild::Leaf { first, count } = child {
                let run = &bvh.primitives[first as usize..(first + count) as usize];
                let bounds = run.iter().map(|&i| boxes[i as usize]).reduce(Bounds::union).unwrap();
                assert_eq!(bounds.size().x, count as f32 - 0.5);
            }
        }
    }
}
