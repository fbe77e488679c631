//! Triangles, grouped into the clusters that the GPU culls and rasterizes.

mod clusters;
mod vertices;

use glam::{Affine3A, Vec3};

pub use self::clusters::Cluster;
pub use self::vertices::Vertices;
use crate::Bounds;

/// Why vertices and triangles do not make a geometry.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct InvalidGeometry(String);

/// A checked triangle mesh in clusters. Front faces are counter-clockwise.
///
/// Each cluster has its own copy of its vertices, so that the GPU reads them with no indirection.
#[derive(Clone)]
pub struct Geometry {
    vertices: Vertices,
    triangles: Vec<[u8; 3]>,
    clusters: Vec<Cluster>,
    bounds: Bounds,
}

impl Geometry {
    /// Checks the triangles, and groups them into clusters.
    pub fn new(vertices: Vertices, triangles: &[[u32; 3]]) -> Result<Self, InvalidGeometry> {
        vertices.check(triangles)?;
        let grouping = clusters::group(&vertices.positions, triangles);
        let vertices = vertices.gather(&grouping.source_vertices);
        let bounds = Bounds::of(vertices.positions.iter().copied());
        Ok(Self { vertices, triangles: grouping.triangles, clusters: grouping.clusters, bounds })
    }

    /// The vertices of all clusters, one cluster after the other.
    pub fn vertices(&self) -> &Vertices {
        &self.vertices
    }

    /// The triangles of all clusters. Each counts from its cluster's first vertex.
    pub fn local_triangles(&self) -> &[[u8; 3]] {
        &self.triangles
    }

    /// Its clusters.
    pub fn clusters(&self) -> &[Cluster] {
        &self.clusters
    }

    /// Its triangles, as indices into [`vertices`](Self::vertices).
    pub fn triangles(&self) -> impl Iterator<Item = [usize; 3]> {
        self.clusters.iter().flat_map(|cluster| {
            let first = cluster.vertices().start;
            self.triangles[cluster.triangles()].iter().map(move |t| t.map(|i| first + i as usize))
        })
    }

    /// How many triangles it has.
    pub fn triangle_count(&self) -> usize {
        self.triangles.len()
    }

    /// The box around it, in its own coordinates.
    pub fn bounds(&self) -> Bounds {
        self.bounds
    }

    /// Grows `bounds` by just enough to hold the transformed vertices.
    pub fn extend_bounds(&self, transform: &Affine3A, bounds: &mut Bounds) {
        if bounds.contains(self.bounds.transformed(transform)) {
            return;
        }
        for cluster in &self.clusters {
            let (center, reach) = (cluster.center(), Vec3::splat(cluster.radius()));
            let around = Bounds { min: center - reach, max: center + reach };
            if !bounds.contains(around.transformed(transform)) {
                let positions = self.vertices.positions[cluster.vertices()].iter();
                *bounds =
                    bounds.union(Bounds::of(positions.map(|&p| transform.transform_point3(p))));
            }
        }
    }
}

impl std::fmt::Debug for Geometry {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Geometry({} triangles)", self.triangle_count())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clusters_keep_every_triangle_with_its_winding_and_exact_positions() {
        let mut random = fastrand::Rng::with_seed(6);
        let positions: Vec<_> =
            (0..900).map(|_| Vec3::from([(); 3].map(|_| random.f32()))).collect();
        let triangles: Vec<_> =
            (0..2000).map(|i| [i % 300, 300 + i % 299, 600 + i % 297]).collect();
        let geometry = Geometry::new(Vertices::new(positions.clone()), &triangles).unwrap();

        let canonical = |corners: [Vec3; 3]| {
            let mut bits = corners.map(|p| p.to_array().map(f32::to_bits));
            let least = (0..3).min_by_key(|&i| bits[i]).unwrap();
            bits.rotate_left(least);
            bits
        };
        let stored = &geometry.vertices().positions;
        let mut after: Vec<_> =
            geometry.triangles().map(|t| canonical(t.map(|i| stored[i]))).collect();
        let mut before: Vec<_> =
            triangles.iter().map(|t| canonical(t.map(|i| positions[i as usize]))).collect();
        before.sort();
        after.sort();
        assert_eq!(before, after);
        for cluster in geometry.clusters() {
            assert!(cluster.triangles().len() <= Cluster::MAX_TRIANGLES);
            let inside = |p: &Vec3| p.distance(cluster.center()) <= cluster.radius();
            assert!(stored[cluster.vertices()].iter().all(inside));
        }
    }

    #[test]
    fn bad_data_is_refused() {
        let problem =
            |vertices, triangle| Geometry::new(vertices, &[triangle]).unwrap_err().to_string();
        assert!(problem(Vertices::new(Vec3::AXES), [0, 1, 3]).contains("index 3"));
        assert!(problem(Vertices::new([Vec3::NAN]), [0; 3]).contains("vertex 0"));
        assert!(
            problem(Vertices::new(Vec3::AXES).with_normals([Vec3::X]), [0; 3])
                .contains("1 normals")
        );
    }
}
