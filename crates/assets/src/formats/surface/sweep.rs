//! Triangulates a polygon by Hertel and Mehlhorn's plane sweep, in O(n log n) time.
//!
//! A line sweeps upwards, and crosses the polygon in intervals. What lies below an interval is
//! triangulated up to a chain of reflex corners, from which each new corner clips all that it sees.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use glam::DVec2;

const LEFT: usize = 0;
const RIGHT: usize = 1;

/// The triangles of a polygon that runs anticlockwise. They cover it unless it crosses itself.
pub(super) fn triangulate(polygon: &[DVec2]) -> Vec<[usize; 3]> {
    let mut corners: Vec<_> = (0..polygon.len()).collect();
    corners.dedup_by_key(|corner| polygon[*corner]);
    corners.pop_if(|last| polygon[*last] == polygon[0]);
    let points: Vec<_> = corners.iter().map(|&corner| polygon[corner]).collect();
    let mut order: Vec<_> = (0..points.len()).collect();
    order.sort_by(|&a, &b| sweep_order(points[a], points[b]));
    let mut sweep = Sweep { intervals: vec![None; points.len()], points, ..Sweep::default() };
    for corner in order {
        _ = sweep.pass(corner);
    }
    sweep.triangles.into_iter().map(|triangle| triangle.map(|index| corners[index])).collect()
}

/// Twice the area of a triangle, which is positive if that runs anticlockwise.
pub(super) fn orient_2d(a: DVec2, b: DVec2, c: DVec2) -> f64 {
    (b - a).perp_dot(c - a)
}

fn sweep_order(a: DVec2, b: DVec2) -> Ordering {
    // Adding zero makes -0 equal to 0.
    let [a, b] = [a + 0.0, b + 0.0];
    a.y.total_cmp(&b.y).then(a.x.total_cmp(&b.x))
}

#[derive(Default)]
struct Sweep {
    points: Vec<DVec2>,
    links: Vec<Link>,
    /// Each active interval, under both of its edges. An edge has the number of the corner that it
    /// starts from.
    intervals: Vec<Option<Interval>>,
    left_edges: BTreeSet<Edge>,
    triangles: Vec<[usize; 3]>,
}

/// A corner in a chain.
#[derive(Clone, Copy)]
struct Link {
    corner: usize,
    neighbours: [Option<usize>; 2],
}

#[derive(Clone, Copy)]
struct Interval {
    edges: [usize; 2],
    /// The links at the ends of the interval's chain.
    ends: [usize; 2],
    /// The interval's latest link, which the next corner inside it can see.
    helper: usize,
}

impl Sweep {
    /// Sweeps past a corner. It gives `None` if the corner belongs to no interval, as where a
    /// polygon crosses itself.
    fn pass(&mut self, corner: usize) -> Option<()> {
        let count = self.points.len();
        let incoming = (corner + count - 1) % count;
        let outgoing = corner;
        let [before, current, after] =
            [incoming, corner, (corner + 1) % count].map(|i| self.points[i]);
        match [before, after].map(|neighbour| sweep_order(neighbour, current).is_lt()) {
            [false, false] if orient_2d(before, current, after) >= 0.0 => {
                let link = self.add_link(corner);
                self.insert(Interval {
                    edges: [incoming, outgoing],
                    ends: [link; 2],
                    helper: link,
                });
            }
            [false, false] => {
                let point = Edge { low: current, high: current, number: 0 };
                let around = self.remove(self.left_edges.range(..point).next_back()?.number)?;
                let [left, right] = self.split(around);
                self.advance(left, RIGHT, corner, outgoing);
                self.advance(right, LEFT, corner, incoming);
            }
            [true, false] => {
                let interval = self.remove(incoming)?;
                self.advance(interval, RIGHT, corner, outgoing);
            }
            [false, true] => {
                let interval = self.remove(outgoing)?;
                self.advance(interval, LEFT, corner, incoming);
            }
            [true, true] => {
                let left = self.remove(incoming)?;
                let helper = self.clip(left, RIGHT, corner);
                // Otherwise the interval ends here.
                if left.edges[LEFT] != outgoing {
                    let right = self.remove(outgoing)?;
                    let twin = self.clip(right, LEFT, corner);
                    self.join(helper, self.links[twin].neighbours[RIGHT]);
                    let edges = [left.edges[LEFT], right.edges[RIGHT]];
                    self.insert(Interval {
                        edges,
                        ends: [left.ends[LEFT], right.ends[RIGHT]],
                        helper,
                    });
                }
            }
        }
        Some(())
    }

    /// Cuts an interval's chain at its helper, which both parts keep.
    fn split(&mut self, whole: Interval) -> [Interval; 2] {
        let Interval { ends: [first, last], helper, .. } = whole;
        let twin = self.add_link(self.links[helper].corner);
        self.join(twin, self.links[helper].neighbours[RIGHT]);
        self.join(helper, None);
        let last = if last == helper { twin } else { last };
        [[first, helper], [twin, last]].map(|ends| Interval { ends, ..whole })
    }

    /// Moves one side of an interval on to `edge`, which rises from `corner`.
    fn advance(&mut self, mut interval: Interval, side: usize, corner: usize, edge: usize) {
        let link = self.clip(interval, side, corner);
        interval.edges[side] = edge;
        interval.ends[side] = link;
        interval.helper = link;
        self.insert(interval);
    }

    /// Adds `corner` to one end of a chain, in place of the links that it clips. Returns its link.
    fn clip(&mut self, interval: Interval, side: usize, corner: usize) -> usize {
        let mut end = interval.ends[side];
        while let Some(inner) = self.links[end].neighbours[1 - side] {
            let [left, right] = if side == LEFT { [end, inner] } else { [inner, end] };
            let triangle = [self.links[left].corner, self.links[right].corner, corner];
            let [a, b, c] = triangle.map(|index| self.points[index]);
            if orient_2d(a, b, c) <= 0.0 {
                break;
            }
            self.triangles.push(triangle);
            end = inner;
        }
        let link = self.add_link(corner);
        if side == LEFT {
            self.join(link, Some(end))
        } else {
            self.join(end, Some(link))
        }
        link
    }

    fn add_link(&mut self, corner: usize) -> usize {
        self.links.push(Link { corner, neighbours: [None; 2] });
        self.links.len() - 1
    }

    fn join(&mut self, left: usize, right: Option<usize>) {
        self.links[left].neighbours[RIGHT] = right;
        if let Some(right) = right {
            self.links[right].neighbours[LEFT] = Some(left);
        }
    }

    fn insert(&mut self, interval: Interval) {
        for edge in interval.edges {
            self.intervals[edge] = Some(interval);
        }
        self.left_edges.insert(self.left_edge(interval));
    }

    fn remove(&mut self, edge: usize) -> Option<Interval> {
        let interval = self.intervals[edge]?;
        for edge in interval.edges {
            self.intervals[edge] = None;
        }
        self.left_edges.remove(&self.left_edge(interval));
        Some(interval)
    }

    fn left_edge(&self, Interval { edges: [number, _], .. }: Interval) -> Edge {
        Edge {
            low: self.points[(number + 1) % self.points.len()],
            high: self.points[number],
            number,
        }
    }
}

/// Edges that the line crosses are ordered from left to right. One of no length stands for a point,
/// which comes before the edges that touch it.
#[derive(Clone, Copy, PartialEq)]
struct Edge {
    low: DVec2,
    high: DVec2,
    number: usize,
}

impl Eq for Edge {}

impl PartialOrd for Edge {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Edge {
    fn cmp(&self, other: &Self) -> Ordering {
        let later = sweep_order(self.low, other.low).then(sweep_order(other.high, self.high));
        if later.is_lt() {
            return other.cmp(self).reverse();
        }
        // This edge starts beside the other, so its own ends show which side it is on.
        let side = |point| 0.0f64.total_cmp(&(orient_2d(other.low, other.high, point) + 0.0));
        let number = |edge: &Self| (edge.low != edge.high).then_some(edge.number);
        side(self.low).then(side(self.high)).then(number(self).cmp(&number(other)))
    }
}
