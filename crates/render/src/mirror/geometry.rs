//! Packs a geometry into one buffer.

use std::sync::Arc;

use bytemuck::Pod;
use glam::{Vec2, Vec3, Vec3Swizzles};
use pyrolith_assets::{Bounds, Geometry, Handle, LodError, LodHierarchy, Topology};
use pyrolith_gpu::{Buffer, Device, Memory, Result, Uploader};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::rig::Rig;
use super::streaming::Uploads;
use super::{Geometries, Simplifies};
use crate::shaders::{
    self, Cluster, Detail, HAS_COLORS, HAS_GENERATED_TANGENTS, HAS_NORMALS, HAS_TANGENTS, IS_LINES,
    IS_POINTS, bits,
};

pub(super) struct MirroredGeometry {
    pub buffer: Buffer,
    pub rig: Rig,
    pub source: Arc<Geometry>,
    pub vertices_at: u64,
    /// Levels of detail stay once they are built. The row says whether they are in use.
    detail_count: u32,
}

/// Uploads the geometries that are new or replaced, or that gain levels of detail. Returns whether
/// there were any.
pub(super) fn refresh(
    geometries: &mut Geometries,
    simplifies: Simplifies,
    uploads: &mut Uploads,
) -> Result<bool> {
    let simplifies =
        simplifies.in_scene(geometries.wanted().map(|(source, copies, _)| (source, copies)));
    let chosen =
        || geometries.wanted().filter(|&(source, copies, _)| simplifies.includes(source, copies));
    let simplified: FxHashSet<_> = chosen().map(|(source, ..)| source.id()).collect();
    // Frames that stream show a geometry as it is first, and build its levels on their other thread.
    let streams = uploads.streamer.has_budget();
    let absent: FxHashSet<_> =
        chosen().filter(|(.., owned)| owned.is_none()).map(|(source, ..)| source.id()).collect();
    let due = chosen()
        .filter(|(.., owned)| !streams && owned.is_none_or(|owned| owned.detail_count == 0));
    let due: Vec<_> = due.map(|(source, ..)| (source.id(), source.get())).collect();
    let mut built: FxHashMap<_, _> =
        due.into_par_iter().map(|(id, geometry)| (id, geometry.lod_hierarchy())).collect();

    let is_stale = |source: &Handle<_>, owned: &MirroredGeometry| {
        owned.detail_count == 0 && simplified.contains(&source.id())
    };
    let mut has_uploaded = false;
    geometries.refresh(is_stale, |source, is_replaced| {
        let (id, version, geometry) = (source.id(), source.version(), source.get());
        let (bytes, ready) = (geometry.bytes_in_memory(), built.remove(&id));
        let builds = streams && simplified.contains(&id) && !absent.contains(&id);
        let send = move |device: &Device, uploader: &mut Uploader| {
            let hierarchy = ready.or_else(|| builds.then(|| geometry.lod_hierarchy()));
            upload(device, uploader, &geometry, hierarchy.as_ref())
                .map(|(row, owned)| (version, row, owned))
        };
        // One that is replaced does not wait, or a mesh that changes in each frame would lag.
        let arrival = if is_replaced || !streams {
            Some(send(uploads.device, uploads.uploader)?)
        } else if builds {
            uploads.build((id, true), send)?
        } else {
            uploads.fetch((id, false), bytes, send)?
        };
        if arrival.as_ref().is_some_and(|(sent, ..)| *sent != version) {
            uploads.streamer.ask_again();
        }
        has_uploaded |= arrival.is_some();
        Ok(arrival)
    })?;
    geometries.change_rows(|source, owned, row| {
        row.detail_count = if simplified.contains(&source.id()) { owned.detail_count } else { 0 };
    });
    if streams && !absent.is_empty() {
        uploads.streamer.ask_again();
    }
    Ok(has_uploaded)
}

fn upload(
    device: &Device,
    uploader: &mut Uploader,
    geometry: &Arc<Geometry>,
    hierarchy: Option<&LodHierarchy>,
) -> Result<(shaders::Geometry, MirroredGeometry)> {
    let (source, coarser) = (geometry.vertices(), hierarchy.map(|hierarchy| &hierarchy.coarser));
    let parts = || [&**geometry].into_iter().chain(coarser);
    let sources = || parts().map(Geometry::vertices);
    let starts = [[0; 2], [source.positions.len(), geometry.local_triangles().len()]];
    let mut bytes = Vec::with_capacity(parts().map(Geometry::bytes_in_memory).sum());
    let clusters = append(
        &mut bytes,
        parts()
            .zip(starts)
            .flat_map(|(part, start)| part.clusters().iter().map(move |c| cluster(c, start))),
    );
    let vertices = append(
        &mut bytes,
        sources().flat_map(|source| {
            source.positions.iter().enumerate().map(|(index, position)| {
                let [x, y, z] = position.to_array().map(f32::to_bits);
                [x, y, z, source.normals.get(index).map_or(0, |&normal| encode_direction(normal))]
            })
        }),
    );
    let triangles = append(
        &mut bytes,
        parts().flat_map(Geometry::local_triangles).map(|&[a, b, c]| [a, b, c, 0]),
    );
    let tangents = append(
        &mut bytes,
        sources()
            .flat_map(|s| &s.tangents)
            .map(|t| encode_direction(t.truncate()) & !1 | u32::from(t.w < 0.0)),
    );
    let uv_set = |set: usize| sources().flat_map(move |source| &source.uv_sets[set]);
    let uvs = append(&mut bytes, (0..source.uv_sets.len()).flat_map(uv_set).copied());
    let fraction = |channel: f32| (channel * 65535.0).round() as u16;
    let colors = append(
        &mut bytes,
        sources().flat_map(|s| &s.colors).map(|color| color.to_array().map(fraction)),
    );
    let sorted = hierarchy.map(details).unwrap_or_default();
    let details = append(&mut bytes, sorted.iter().copied());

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
        detail_count: sorted.len() as u32,
        details: at(details),
        padding: [0; 2],
    };
    Ok((
        row,
        MirroredGeometry {
            buffer,
            rig,
            source: Arc::clone(geometry),
            vertices_at: vertices,
            detail_count: row.detail_count,
        },
    ))
}

fn details(hierarchy: &LodHierarchy) -> Vec<Detail> {
    let sphere = |deviation: LodError| deviation.center.extend(deviation.radius).into();
    let row = |(cluster, detail): (u32, &pyrolith_assets::LodCluster)| Detail {
        own_sphere: sphere(detail.own),
        replacement_sphere: sphere(detail.replacement),
        own_error: detail.own.error,
        replacement_error: detail.replacement.error,
        cluster,
        padding: 0,
    };
    let mut rows: Vec<_> = (0..).zip(&hierarchy.clusters).map(row).collect();
    rows.sort_by(|a, b| b.replacement_error.total_cmp(&a.replacement_error));
    rows
}

pub(super) fn bounds(row: &shaders::Geometry) -> Bounds {
    let (center, reach) = (Vec3::from_slice(&row.sphere), Vec3::from(row.half_size));
    if row.cluster_count == 0 {
        Bounds::EMPTY
    } else {
        Bounds { min: center - reach, max: center + reach }
    }
}

pub(super) fn with_bounds(row: shaders::Geometry, bounds: Bounds) -> shaders::Geometry {
    let reach = bounds.size() / 2.0;
    let sphere = bounds.center().extend(reach.length()).into();
    shaders::Geometry { sphere, half_size: reach.into(), ..row }
}

/// For a geometry whose vertices and triangles start this far into the buffer's.
fn cluster(cluster: &pyrolith_assets::Cluster, [vertices, triangles]: [usize; 2]) -> Cluster {
    Cluster {
        sphere: cluster.center().extend(cluster.radius()).into(),
        first_vertex: (vertices + cluster.vertices().start) as u32,
        first_triangle: (triangles + cluster.triangles().start) as u32,
        triangle_count: cluster.triangles().len() as u32,
        vertex_count: cluster.vertices().len() as u32,
    }
}

/// Returns the offset, which is aligned for the widest loads.
pub(super) fn append<T: Pod>(bytes: &mut Vec<u8>, values: impl Iterator<Item = T>) -> u64 {
    let offset = bytes.len().next_multiple_of(16);
    bytes.resize(offset, 0);
    values.for_each(|value| bytes.extend_from_slice(bytemuck::bytes_of(&value)));
    offset as u64
}

/// Cigolle et al., "A Survey of Efficient Representations for Independent Unit Vectors", 2014.
fn encode_direction(direction: Vec3) -> u32 {
    let v = direction / direction.abs().element_sum();
    let folded = if v.z < 0.0 { (Vec2::ONE - v.yx().abs()).copysign(v.xy()) } else { v.xy() };
    let [x, y] =
        folded.to_array().map(|c| u32::from(((c * 32767.0).round() as i16).cast_unsigned()));
    x | y << 16
}
