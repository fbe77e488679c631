//! Packs a geometry into one buffer.

use bytemuck::Pod;
use glam::{Vec2, Vec3, Vec3Swizzles};
use pyrolith_assets::{Bounds, Geometry, Handle, Topology};
use pyrolith_gpu::{Buffer, Device, Memory, Result, Uploader};

use super::rig::Rig;
use super::streaming::Uploads;
use crate::shaders::{
    self, Cluster, HAS_COLORS, HAS_NORMALS, HAS_TANGENTS, IS_LINES, IS_POINTS, bits,
};

pub(super) struct MirroredGeometry {
    pub buffer: Buffer,
    pub rig: Rig,
}

/// With its version. One that `is_replaced` does not wait, or a mesh that changes in each frame would lag.
pub(super) fn fetch(
    uploads: &mut Uploads,
    source: &Handle<Geometry>,
    is_replaced: bool,
) -> Result<Option<(u64, shaders::Geometry, MirroredGeometry)>> {
    let (version, geometry) = (source.version(), source.get());
    let bytes = geometry.bytes_in_memory();
    let send = move |device: &Device, uploader: &mut Uploader| {
        upload(device, uploader, &geometry).map(|(row, owned)| (version, row, owned))
    };
    if is_replaced {
        return send(uploads.device, uploads.uploader).map(Some);
    }
    uploads.fetch((source.id(), false), bytes, send)
}

fn upload(
    device: &Device,
    uploader: &mut Uploader,
    geometry: &Geometry,
) -> Result<(shaders::Geometry, MirroredGeometry)> {
    let source = geometry.vertices();
    let mut bytes = Vec::new();
    let clusters = append(&mut bytes, geometry.clusters().iter().map(cluster));
    let vertices = append(
        &mut bytes,
        source.positions.iter().enumerate().map(|(index, position)| {
            let [x, y, z] = position.to_array().map(f32::to_bits);
            [x, y, z, source.normals.get(index).map_or(0, |&normal| encode_direction(normal))]
        }),
    );
    let triangles =
        append(&mut bytes, geometry.local_triangles().iter().map(|&[a, b, c]| [a, b, c, 0]));
    let tangents = append(
        &mut bytes,
        source.tangents.iter().map(|t| encode_direction(t.truncate()) & !1 | u32::from(t.w < 0.0)),
    );
    let uvs = append(&mut bytes, source.uv_sets.iter().flatten().copied());
    let fraction = |channel: f32| (channel * 65535.0).round() as u16;
    let colors =
        append(&mut bytes, source.colors.iter().map(|color| color.to_array().map(fraction)));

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
        vertex_count: source.positions.len() as u32,
        uv_set_count: source.uv_sets.len() as u32,
        flags: bits([
            (HAS_NORMALS, !source.normals.is_empty()),
            (HAS_TANGENTS, !source.tangents.is_empty()),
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
        padding: 0,
    };
    Ok((row, MirroredGeometry { buffer, rig }))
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

fn cluster(cluster: &pyrolith_assets::Cluster) -> Cluster {
    Cluster {
        sphere: cluster.center().extend(cluster.radius()).into(),
        first_vertex: cluster.vertices().start as u32,
        first_triangle: cluster.triangles().start as u32,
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
