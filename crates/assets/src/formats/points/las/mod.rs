//! Reads LAS, the format of laser scans, and LAZ and COPC, which compress it.

mod crs;
mod header;
mod laz;
mod utm;

use glam::{DAffine3, DVec3, Vec3};
use rayon::prelude::*;

use self::crs::Crs;
use self::header::{Header, unsigned};
use self::utm::Zone;
use super::cloud::{self, Block, Cloud, POINT_BYTES};
use super::truncated;
use crate::files::OpenFile;
use crate::formats::SURPLUS_DATA;
use crate::formats::{ModelBuilder, UpAxis};
use crate::loading::{LoadContext, Result};
use crate::{Model, Node};

pub(crate) fn read(loading: &LoadContext, file: OpenFile) -> Result<Model> {
    if loading.wants_names_only() {
        return Ok(Model::default());
    }
    let header = Header::read(&file)?;
    let read = if header.format.is_compressed { laz::read } else { read_uncompressed };
    let mut cloud = Cloud { has_color_codes: true, ..Cloud::new(read(&header, &file, loading)?) };
    let bounds = cloud.bounds();
    if header.format.is_compressed && strays(bounds, header.bounds) {
        loading
            .warn("some points lie far outside the bounds in its header: it may be damaged".into());
    }
    convert_to_metres(&mut cloud, bounds, Crs::of(&header.records), loading);

    let (origin, mesh) = cloud.into_mesh(loading)?;
    let mut builder = ModelBuilder::new(loading, UpAxis::Z.rotation(), 1.0);
    builder.model.summary = cloud::SUMMARY;
    let node = Node { mesh: Some(mesh), ..Node::default() };
    builder.add_node_at(node, DAffine3::from_translation(origin))?;
    Ok(builder.finish())
}

fn read_uncompressed(
    header: &Header,
    file: &OpenFile,
    loading: &LoadContext,
) -> Result<Vec<Block>> {
    let length = u64::from(header.format.len());
    let room = (header.data.end - header.data.start) / length;
    let mut count = header.count;
    if room < count {
        return Err(truncated(room, count));
    } else if room > count && count == 0 {
        // A writer fills in the count last.
        loading.warn(format!("its header counts no points, and all its {room} were read"));
        count = room;
    } else if room > count {
        loading.warn(SURPLUS_DATA.into());
    }
    loading.reserve(count as usize, POINT_BYTES, "points")?;
    let offset = |point: usize| header.data.start + point as u64 * length;
    cloud::in_blocks(count as usize, loading, |points| {
        Ok(decode(header, &file.read_range(offset(points.start)..offset(points.end))?))
    })
}

/// Decodes point records, and leaves out the withheld ones, which count as deleted.
fn decode(header: &Header, records: &[u8]) -> Block {
    const FLAGS: usize = 15;
    let format = &header.format;
    let (withheld_bit, color_offset) = match (format.is_extended, format.has_gps_time) {
        (true, _) => (0x04, 30),
        // Version 1.0 has classes in the whole byte.
        (false, has_time) => {
            (u8::from(header.minor_version > 0) << 7, if has_time { 28 } else { 20 })
        }
    };
    let mut block = Block::default();
    for record in records.chunks_exact(format.len().into()) {
        if record[FLAGS] & withheld_bit == 0 {
            let steps = [0, 4, 8].map(|offset| f64::from(unsigned::<4>(record, offset) as i32));
            let channel = |offset: usize| unsigned::<2>(record, color_offset + offset) as f32;
            let color = format.has_color.then(|| Vec3::from([0, 2, 4].map(channel)));
            block.push(DVec3::from(steps) * header.scale + header.offset, color, None);
        }
    }
    block
}

/// Whether points lie farther outside the declared bounds than those are wide. LAZ has no checksum,
/// and one wrong byte scatters the rest of its chunk.
fn strays([min, max]: [DVec3; 2], [least, most]: [DVec3; 2]) -> bool {
    let size = (most - least).max_element();
    size > 0.0 && (least - min).max(max - most).max_element() > size
}

fn convert_to_metres(cloud: &mut Cloud, bounds: [DVec3; 2], crs: Crs, loading: &LoadContext) {
    let is_geographic = crs.is_geographic && cloud::fits_degrees(bounds);
    let zone = (is_geographic || cloud::looks_geographic(bounds))
        .then(|| Zone::around(bounds[0].midpoint(bounds[1]).truncate()));
    if let Some(zone) = zone {
        let are = if is_geographic { "are" } else { "look like" };
        loading.warn(format!("its x and y {are} degrees, and were projected to UTM zone {zone}"));
    }
    let positions = cloud.blocks.par_iter_mut().flat_map_iter(|block| &mut block.positions);
    positions.for_each(|position| {
        let ground = match zone {
            Some(zone) => zone.project(position.truncate()),
            None => position.truncate() * crs.ground_unit,
        };
        *position = ground.extend(position.z * crs.height_unit);
    });
}
