//! Packs a geometry into one buffer.

use std::sync::Arc;

use bytemuck::Pod;
use glam::{Vec2, Vec3, Vec3Swizzles};
use pyrolith_assets::{Bounds, Geometry, LodError, LodHierarchy, Topology};
use pyrolith_gpu::{Buffer, Device, Memory, Result, Uploader};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::registry::Resources;
use super::rig::Rig;
use super::streaming::Uploads;
use super::{AssetUses, Geometries, splats};
use crate::shaders::{
    self, Cluster, HAS_COLORS, HAS_GENERATED_TANGENTS, HAS_NORMALS, HAS_TANGENTS, IS_LINES,
    IS_POINTS, LodCluster, bits,
};

/// The buffer that a geometry's row refers to. Levels of detail stay in it once they are built.
pub(crate) struct ResidentGeometry {
    pub buffer: Buffer,
    pub rig: Rig,
    pub source: Arc<Geometry>,
}

impl Resources for ResidentGeometry {
    fn bytes(&self) -> u64 {
        self.buffer.size()
    }
}

/// Uploads the geometries of `uses` that are new or edited, and those in `lod_slots` that have no
/// levels of detail yet. `lod_revision` grows for each that moves in order to gain them.
pub(super) fn refresh(
    geometries: &mut Geometries,
    uses: &AssetUses<Geometry>,
    lod_slots: &FxHashSet<u32>,
    lod_revision: &mut u64,
    uploads: &mut Uploads,
) -> Result<()> {
    let lacks_lod = |geometries: &Geometries, slot| {
        lod_slots.contains(&slot) && geometries.row(slot).lod_cluster_count == 0
    };
    // A frame that streams shows a geometry as it is first, and builds its levels on another thread.
    let streams = uploads.streamer.has_budget();
    let mut hierarchies = FxHashMap::default();
    if !streams {
        let due = uses.iter().filter(|&(slot, ..)| lacks_lod(geometries, slot));
        let due: Vec<_> = due.map(|(slot, source, _)| (slot, source.get())).collect();
        hierarchies =
            due.into_par_iter().map(|(slot, source)| (slot, source.lod_hierarchy())).collect();
    }

    for (slot, source, _) in uses.iter() {
        let version = source.version();
        let resident_version = geometries.get(slot).map(|resident| resident.version);
        let is_current = resident_version == Some(version);
        if is_current && !lacks_lod(geometries, slot) {
            continue;
        }
        let geometry = source.get();
        let bytes = geometry.bytes_in_memory();
        let hierarchy = hierarchies.remove(&slot);
        let builds_lod = streams && is_current;
        let job = move |device: &Device, uploader: &mut Uploader| {
            let hierarchy = if builds_lod { Some(geometry.lod_hierarchy()) } else { hierarchy };
            Ok((version, upload(device, uploader, &geometry, hierarchy.as_ref())?))
        };
        let arrival = if builds_lod {
            uploads.build((source.id(), true), job)?
        } else if streams && resident_version.is_none() {
            uploads.fetch((source.id(), false), bytes, job)?
        } else {
            // An edit does not wait, or a mesh that changes in each frame would lag.
            Some(job(uploads.device, uploads.uploader)?)
        };
        let Some((arrived_version, (row, resources))) = arrival else { continue };
        geometries.set(slot, arrived_version, row, resources);
        *lod_revision += u64::from(is_current);
        if streams && (arrived_version != version || lacks_lod(geometries, slot)) {
            uploads.streamer.ask_again();
        }
    }
    Ok(())
}

fn upload(
    device: &Device,
    uploader: &mut Uploader,
    geometry: &Arc<Geometry>,
    hierarchy: Option<&LodHierarchy>,
) -> Result<(shaders::Geometry, ResidentGeometry)> {
    if let Some(cloud) = geometry.splat_cloud() {
        let (row, buffer) = splats::upload(device, uploader, cloud)?;
        let rig = Rig::pack(geometry.vertices(), &mut Vec::new());
        return Ok((row, ResidentGeometry { buffer, rig, source: Arc::clone(geometry) }));
    }
    let (source, coarser) = (geometry.vertices(), hierarchy.map(|hierarchy| &hierarchy.coarser));
    let parts = || [&**geometry].into_iter().chain(coarser);
    let sources = || parts().map(Geometry::vertices);
    let starts = [[0; 2], [source.positions.len(), geometry.local_triangles().len()]];
    let mut bytes = Vec::with_capacity(parts().map(Geometry::bytes_in_memory).sum());
    let is_points = geometry.topology() == Topology::Points;
    let clusters = append(
        &mut bytes,
        parts().zip(starts).flat_map(|(part, start)| {
            part.clusters()
                .iter()
                .map(move |c| if is_points { point_cluster(c) } else { cluster(c, start) })
        }),
    );
    let vertices = append(
        &mut bytes,
        sources().flat_map(|source| {
            source.positions.iter().enumerate().map(|(index, position)| {
                let [x, y, z] = position.to_array().map(f32::to_bits);
                [x, y, z, source.normals.get(index).map_or(0, |&normal| encode_octahedral(normal))]
            })
        }),
    );
    let stored = if is_points { pyrolith_assets::Cluster::MAX_TRIANGLES } else { usize::MAX };
    let triangles = append(
        &mut bytes,
        parts()
            .flat_map(|part| part.local_triangles().iter().take(stored))
            .map(|&[a, b, c]| [a, b, c, 0]),
    );
    let tangents = append(
        &mut bytes,
        sources()
            .flat_map(|s| &s.tangents)
            .map(|t| encode_octahedral(t.truncate()) & !1 | u32::from(t.w < 0.0)),
    );
    let uv_set = |set: usize| sources().flat_map(move |source| &source.uv_sets[set]);
    let uvs = append(&mut bytes, (0..source.uv_sets.len()).flat_map(uv_set).copied());
    let fraction = |channel: f32| (channel * 65535.0).round() as u16;
    let colors = append(
        &mut bytes,
        sources().flat_map(|s| &s.colors).map(|color| color.to_array().map(fraction)),
    );
    let sorted = hierarchy.map(lod_clusters).unwrap_or_default();
    let lod_clusters = append(&mut bytes, sorted.iter().copied());

    let rig = Rig::pack(source, &mut bytes);
    let buffer = Buffer::new(device, "geometry", bytes.len().max(1) as u64, Memory::Device)?;
    uploader.write_buffer(&buffer, 0, &bytes)?;
    let at = |offset| buffer.address().offset(offset);
    let center = geometry.bounds().center();
    let radius =
        source.positions.iter().map(|p| p.distance_squared(center)).fold(0.0, f32::max).sqrt();
    let row = shaders::Geometry {
        sphere: center.extend(radius).into(),
        cluster_count: geometry.clusters().len() as u32,
        vertex_count: sources().map(|source| source.positions.len() as u32).sum(),
        uv_set_count: source.uv_sets.len() as u32,
        flags: bits([
            (HAS_NORMALS, !source.normals.is_empty()),
            (HAS_TANGENTS, !source.tangents.is_empty()),
            (HAS_GENERATED_TANGENTS, geometry.has_generated_tangents()),
            (HAS_COLORS, !source.colors.is_empty()),
            (IS_LINES, geometry.topology() == Topology::Lines),
            (IS_POINTS, geometry.topology() == Topology::Points),
        ]),
        clusters: at(clusters),
        vertices: at(vertices),
        triangles: at(triangles),
        tangents: at(tangents),
        uvs: at(uvs),
        colors: at(colors),
        half_size: (geometry.bounds().size() / 2.0).into(),
        lod_cluster_count: sorted.len() as u32,
        lod_clusters: at(lod_clusters),
        splat_count: 0,
        splat_stride: 0,
    };
    Ok((row, ResidentGeometry { buffer, rig, source: Arc::clone(geometry) }))
}

/// The rows for a hierarchy, by falling error of the parent.
fn lod_clusters(hierarchy: &LodHierarchy) -> Vec<LodCluster> {
    let sphere = |error: LodError| error.center.extend(error.radius).into();
    let row = |(cluster, lod): (u32, &pyrolith_assets::LodCluster)| LodCluster {
        sphere: sphere(lod.own),
        parent_sphere: sphere(lod.parent),
        error: lod.own.error,
        parent_error: lod.parent.error,
        cluster,
        padding: 0,
    };
    let mut rows: Vec<_> = (0..).zip(&hierarchy.clusters).map(row).collect();
    rows.sort_by(|a, b| b.parent_error.total_cmp(&a.parent_error));
    rows
}

pub(crate) fn bounds(row: &shaders::Geometry) -> Bounds {
    let (center, reach) = (Vec3::from_slice(&row.sphere), Vec3::from(row.half_size));
    if row.cluster_count == 0 {
        Bounds::EMPTY
    } else {
        Bounds { min: center - reach, max: center + reach }
    }
}

pub(crate) fn with_bounds(row: shaders::Geometry, bounds: Bounds) -> shaders::Geometry {
    let reach = bounds.size() / 2.0;
    let sphere = bounds.center().extend(reach.length()).into();
    shaders::Geometry { sphere, half_size: reach.into(), ..row }
}

/// The row of a cluster whose geometry's vertices and triangles start this far into the buffer's.
fn cluster(cluster: &pyrolith_assets::Cluster, [vertices, triangles]: [usize; 2]) -> Cluster {
    Cluster {
        sphere: cluster.center().extend(cluster.radius()).into(),
        first_vertex: (vertices + cluster.vertices().start) as u32,
        first_triangle: (triangles + cluster.triangles().start) as u32,
        triangle_count: cluster.triangles().len() as u32,
        vertex_count: cluster.vertices().len() as u32,
    }
}

/// The row of a cluster of points. They all have the same triangles, which are stored once.
fn point_cluster(points: &pyrolith_assets::Cluster) -> Cluster {
    Cluster { first_triangle: points.point_radius().to_bits(), ..cluster(points, [0; 2]) }
}

/// Appends `values` and returns their offset, which is aligned for the widest loads.
pub(crate) fn append<T: Pod>(bytes: &mut Vec<u8>, values: impl Iterator<Item = T>) -> u64 {
    let offset = bytes.len().next_multiple_of(16);
    bytes.resize(offset, 0);
    // Internal iteration is much faster than `for` over the flattened iterators that callers give.
    values.for_each(|value| bytes.extend_from_slice(bytemuck::bytes_of(&value)));
    offset as u64
}

/// Cigolle et al., "A Survey of Efficient Representations for Independent Unit Vectors", 2014.
pub(crate) fn encode_octahedral(direction: Vec3) -> u32 {
    let v = direction / direction.abs().element_sum();
    let folded = if v.z < 0.0 { (Vec2::ONE - v.yx().abs()).copysign(v.xy()) } else { v.xy() };
    let [x, y] =
        folded.to_array().map(|c| u32::from(((c * 32767.0).round() as i16).cast_unsigned()));
    x | y << 16
}
