//! Triangles, lines and points, grouped into the clusters that the GPU culls and rasterizes, or else
//! a cloud of splats.

pub(crate) mod bvh;
mod clusters;
mod deformation;
pub(crate) mod intersect;
mod lod;
mod normals;
mod spacing;
mod tangents;
mod vertices;

use glam::{Affine3A, Vec3};

pub use self::clusters::Cluster;
use self::clusters::ClusterSet;
pub(crate) use self::clusters::point_batches;
pub use self::lod::{LodCluster, LodError, LodHierarchy};
pub use self::vertices::{MorphTarget, Vertices};
use crate::{Bounds, SplatCloud};

/// Why vertices and triangles do not make a geometry.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct InvalidGeometry(String);

/// What a geometry is made of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Topology {
    /// A surface.
    Triangles,
    /// Straight lines with no width of their own.
    Lines,
    /// Points, which are [sized by their spacing](Cluster::point_radius), or the centres of [splats](Geometry::splat_cloud).
    Points,
}

/// A checked mesh in clusters. Front faces are counter-clockwise.
///
/// Each cluster has its own copy of its vertices, so that the GPU reads them with no indirection.
#[derive(Clone)]
pub struct Geometry {
    vertices: Vertices,
    triangles: Vec<[u8; 3]>,
    clusters: Vec<Cluster>,
    splat_cloud: Option<Box<SplatCloud>>,
    bounds: Bounds,
    topology: Topology,
    joint_count: usize,
    has_generated_tangents: bool,
    /// The [hashes](crate::repairs::twins::face_hash) of the faces that the geometry's reader
    /// flipped.
    pub(crate) flipped_faces: Vec<u64>,
    /// Whether the geometry stands for a plane that has no end.
    pub(crate) is_endless: bool,
}

impl Geometry {
    /// Checks the triangles, and groups them into clusters. A face is flat where its normals are zero.
    pub fn new(mut vertices: Vertices, triangles: &[[u32; 3]]) -> Result<Self, InvalidGeometry> {
        vertices.check(triangles.as_flattened())?;
        let triangles = normals::replace_degenerate(&mut vertices, triangles);
        let cluster_set = clusters::cluster_triangles(&vertices.positions, &triangles);
        Ok(Self::assemble(&vertices, cluster_set, Topology::Triangles))
    }

    /// As [`new`](Self::new), for triangles that come in the order of a geometry's clusters. They
    /// keep that order, which decides between coplanar faces.
    pub(crate) fn in_order(
        mut vertices: Vertices,
        triangles: &[[u32; 3]],
    ) -> Result<Self, InvalidGeometry> {
        vertices.check(triangles.as_flattened())?;
        let triangles = normals::replace_degenerate(&mut vertices, triangles);
        let cluster_set = clusters::cluster_in_order(&vertices.positions, &triangles, |&each| each);
        Ok(Self::assemble(&vertices, cluster_set, Topology::Triangles))
    }

    /// As [`new`](Self::new), with MikkTSpace tangents in place of any that the vertices have.
    ///
    /// They follow the normals and the set of texture coordinates `uv_set`, so both must be there.
    pub fn new_with_tangents(
        mut vertices: Vertices,
        triangles: &[[u32; 3]],
        uv_set: u32,
    ) -> Result<Self, InvalidGeometry> {
        vertices.check(triangles.as_flattened())?;
        let had_normals = !vertices.normals.is_empty();
        let triangles = normals::replace_degenerate(&mut vertices, triangles);
        if had_normals && vertices.normals.is_empty() {
            return Self::new(vertices, &triangles);
        }
        let (vertices, triangles) = tangents::generate(&vertices, &triangles, uv_set)?;
        Ok(Self { has_generated_tangents: true, ..Self::new(vertices, &triangles)? })
    }

    /// A geometry of other `triangles`, whose `vertices` are this geometry's or copies of them.
    pub(crate) fn reclustered(&self, vertices: &Vertices, triangles: &[[u32; 3]]) -> Self {
        let cluster_set = clusters::cluster_triangles(&vertices.positions, triangles);
        Self {
            has_generated_tangents: self.has_generated_tangents,
            ..Self::assemble(vertices, cluster_set, Topology::Triangles)
        }
    }

    pub(crate) fn take_colors(&mut self) -> Vec<glam::Vec4> {
        std::mem::take(&mut self.vertices.colors)
    }

    /// Checks lines between pairs of vertices, and groups them into clusters.
    pub fn lines(mut vertices: Vertices, lines: &[[u32; 2]]) -> Result<Self, InvalidGeometry> {
        vertices.check(lines.as_flattened())?;
        normals::drop_if_all_degenerate(&mut vertices);
        let cluster_set = clusters::cluster_lines_or_points(&vertices.positions, lines);
        Ok(Self::assemble(&vertices, cluster_set, Topology::Lines))
    }

    /// Checks points at the vertices named, and groups them into clusters.
    pub fn points(mut vertices: Vertices, points: &[u32]) -> Result<Self, InvalidGeometry> {
        vertices.check(points)?;
        normals::drop_if_all_degenerate(&mut vertices);
        let mut cluster_set =
            clusters::cluster_lines_or_points::<1>(&vertices.positions, points.as_chunks().0);
        spacing::size_points(&vertices.positions, &mut cluster_set);
        Ok(Self::assemble(&vertices, cluster_set, Topology::Points))
    }

    /// Checks a cloud of Gaussian splats, which keep their order.
    pub fn splats(mut cloud: SplatCloud) -> Result<Self, InvalidGeometry> {
        cloud.normalize().map_err(InvalidGeometry)?;
        Ok(Self {
            bounds: cloud.bounds(),
            splat_cloud: Some(Box::new(cloud)),
            ..Self::assemble(&Vertices::default(), ClusterSet::default(), Topology::Points)
        })
    }

    fn assemble(vertices: &Vertices, cluster_set: ClusterSet, topology: Topology) -> Self {
        let ClusterSet { clusters, source_vertices, triangles } = cluster_set;
        let mut vertices = vertices.gather(&source_vertices);
        deformation::normalize_weights(&mut vertices);
        let joints = vertices.joint_sets.iter().flat_map(|set| set.as_flattened());
        let joint_count = joints.max().map_or(0, |&last| usize::from(last) + 1);
        let bounds = Bounds::of(vertices.positions.iter().copied());
        Self {
            vertices,
            triangles,
            clusters,
            splat_cloud: None,
            bounds,
            topology,
            joint_count,
            has_generated_tangents: false,
            flipped_faces: Vec::new(),
            is_endless: false,
        }
    }

    /// Whether the tangents were generated from the texture coordinates, and not given by an
    /// author.
    pub fn has_generated_tangents(&self) -> bool {
        self.has_generated_tangents
    }

    /// The geometry's splats, if it is made of them. It then has no vertices and no clusters.
    pub fn splat_cloud(&self) -> Option<&SplatCloud> {
        self.splat_cloud.as_deref()
    }

    /// Whether the geometry has nothing to draw.
    pub fn is_empty(&self) -> bool {
        self.clusters.is_empty() && self.splat_cloud().is_none_or(SplatCloud::is_empty)
    }

    /// Whether the geometry has triangles, lines or points.
    pub fn topology(&self) -> Topology {
        self.topology
    }

    /// How many joints a skin needs in order to move the geometry, or 0 if its vertices have none.
    pub fn joint_count(&self) -> usize {
        self.joint_count
    }

    /// The vertices of all clusters, one cluster after the other.
    pub fn vertices(&self) -> &Vertices {
        &self.vertices
    }

    /// The triangles of all clusters. Each counts from its cluster's first vertex.
    ///
    /// A line from `a` to `b` is the pair `[a, a, b]`, `[b, b, a]`, which starts at an even index.
    /// A point is a line from itself to itself.
    pub fn local_triangles(&self) -> &[[u8; 3]] {
        &self.triangles
    }

    /// The geometry's clusters.
    pub fn clusters(&self) -> &[Cluster] {
        &self.clusters
    }

    /// The geometry's triangles, as indices into [`vertices`](Self::vertices). Lines and points have none.
    pub fn triangles(&self) -> impl Iterator<Item = [usize; 3]> {
        let clusters = if self.topology == Topology::Triangles { &self.clusters[..] } else { &[] };
        clusters.iter().flat_map(|cluster| {
            let first = cluster.vertices().start;
            self.triangles[cluster.triangles()].iter().map(move |t| t.map(|i| first + i as usize))
        })
    }

    /// How many triangles the geometry has.
    pub fn triangle_count(&self) -> usize {
        if self.topology == Topology::Triangles { self.triangles.len() } else { 0 }
    }

    /// The geometry's bounding box, in its own coordinates, neither morphed nor skinned.
    pub fn bounds(&self) -> Bounds {
        self.bounds
    }

    /// Roughly the memory that the geometry takes.
    pub fn bytes_in_memory(&self) -> usize {
        self.vertices.bytes()
            + size_of_val(&self.triangles[..])
            + size_of_val(&self.clusters[..])
            + self.splat_cloud().map_or(0, SplatCloud::bytes)
    }

    /// Grows `bounds` by just enough to hold the transformed vertices, or the box of the splats.
    pub fn extend_bounds(&self, transform: &Affine3A, bounds: &mut Bounds) {
        if self.splat_cloud().is_some_and(|cloud| !cloud.is_empty()) {
            // With one far floater, the box's centre and size would round the rest of the cloud away.
            let corners = self.bounds.corners().map(|corner| transform.transform_point3(corner));
            *bounds = bounds.union(Bounds::of(corners));
            return;
        }
        if bounds.contains(self.bounds.transformed(transform)) {
            return;
        }
        for cluster in &self.clusters {
            let center = cluster.center();
            let reach = Vec3::splat(cluster.radius());
            let around = Bounds { min: center - reach, max: center + reach };
            if !bounds.contains(around.transformed(transform)) {
                let positions = self.vertices.positions[cluster.vertices()].iter();
                *bounds =
                    bounds.union(Bounds::of(positions.map(|&p| transform.transform_point3(p))));
            }
        }
    }
}

/// Whether a geometry stands for a plane that has no end, so that nobody expects to see all of it.
pub fn is_endless(geometry: &Geometry) -> bool {
    geometry.is_endless
}

impl std::fmt::Debug for Geometry {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.topology {
            Topology::Triangles => write!(f, "Geometry({} triangles)", self.triangles.len()),
            Topology::Lines => write!(f, "Geometry({} lines)", self.triangles.len() / 2),
            Topology::Points if let Some(cloud) = self.splat_cloud() => {
                write!(f, "Geometry({} splats)", cloud.len())
            }
            Topology::Points => write!(f, "Geometry({} points)", self.triangles.len() / 2),
        }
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
