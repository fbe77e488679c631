//! Reads STL, as text or as binary. Faces are flat, so the normals that it stores are not needed.

use glam::{DVec3, Vec4};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::files::OpenFile;
use crate::formats::surface::{
    self, AttributePools, BATCH_FACES, Corner, RebasedPositions, UnweldedMesh,
};
use crate::loading::{LoadContext, Result, broken, collect_in_order};
use crate::text::{self, Lines, NumberFormat, Words, quoted};
use crate::{Handle, Mesh, Model, Node, Primitive, Summary, Topology};

const HEADER_BYTES: usize = 84;
const FACET_BYTES: usize = 50;
const MESHLAB_HEADER: &[u8] = b"COLOR=\x7f\x7f\x7f MATERIAL=";

/// Three positions for each triangle, and a colour for each or for none.
#[derive(Default)]
struct Facets {
    positions: RebasedPositions,
    colors: Vec<Vec4>,
    /// The name of each solid, and its first triangle.
    solids: Vec<(Option<String>, usize)>,
}

pub(crate) fn read(loading: &LoadContext, file: OpenFile) -> Result<Model> {
    if loading.wants_names_only() {
        return Ok(Model::default());
    }
    let bytes = file.into_bytes()?;
    let facets = if is_text(&bytes) {
        read_text(text::decode(&bytes).as_bytes(), loading)?
    } else {
        read_binary(&bytes, loading)?
    };
    drop(bytes);
    let (origin, positions) = facets.positions.finish();
    let pools = AttributePools { positions, colors: facets.colors, ..AttributePools::default() };
    let material = Handle::new(surface::plain_material(!pools.colors.is_empty()));
    let count = pools.positions.len() / 3;
    loading.add_work(count as u64);

    let ends = facets.solids.iter().skip(1).map(|solid| solid.1).chain([count]);
    let solids: Vec<_> =
        facets.solids.iter().zip(ends).filter(|(solid, end)| solid.1 < *end).collect();
    let nodes = collect_in_order(solids.into_par_iter().map(|((name, start), end)| {
        let parts =
            collect_in_order((*start..end).into_par_iter().step_by(BATCH_FACES).map(|start| {
                let triangles = start..end.min(start + BATCH_FACES);
                let geometry = unwelded(&pools, triangles.clone())
                    .weld(&pools, loading)
                    .into_geometry(None)?;
                loading.advance(triangles.len() as u64);
                Ok(Primitive::new(geometry, material.clone()))
            }))?;
        Ok(Node { name: name.clone(), mesh: Some(Mesh::from_iter(parts)), ..Node::default() })
    }))?;
    let summary = Summary { meshes: nodes.len(), ..Summary::default() };
    Ok(Model { origin, nodes, summary, ..Model::default() })
}

/// Indexes a range of triangles. The file repeats a vertex for each triangle, and here they share
/// it again.
fn unwelded(pools: &AttributePools, triangles: std::ops::Range<usize>) -> UnweldedMesh {
    let mut first_corners = FxHashMap::default();
    let corner = |index: usize| {
        let color = pools.colors.get(index / 3).map(|color| color.to_array().map(f32::to_bits));
        *(first_corners.entry((pools.positions[index].to_array().map(f32::to_bits), color)))
            .or_insert(Corner {
                position: index as u32,
                color: index as u32 / 3,
                ..Corner::default()
            })
    };
    let corners = (3 * triangles.start..3 * triangles.end).map(corner).collect();
    UnweldedMesh { corners, ..UnweldedMesh::new(Topology::Triangles, pools) }
}

/// Whether the file is text. Binary files begin with "solid" too, but their count of triangles has
/// a zero byte.
fn is_text(bytes: &[u8]) -> bool {
    let start = text::decode(&bytes[..bytes.len().min(4 * HEADER_BYTES)]).to_ascii_lowercase();
    let begins = start.trim_start().starts_with("solid") && !start.contains('\0');
    (begins || start.contains("outer loop")) && byte_order(bytes).is_none()
}

/// Whether the file is big-endian, if its count of triangles fits its length in either order.
fn byte_order(bytes: &[u8]) -> Option<bool> {
    let count = *bytes.get(HEADER_BYTES - 4..)?.first_chunk()?;
    let fits =
        |count: u32| (bytes.len() - HEADER_BYTES) as u64 == u64::from(count) * FACET_BYTES as u64;
    [u32::from_le_bytes(count), u32::from_be_bytes(count)]
        .into_iter()
        .position(fits)
        .map(|i| i == 1)
}

fn read_binary(bytes: &[u8], loading: &LoadContext) -> Result<Facets> {
    let (header, body) = (bytes.split_first_chunk::<HEADER_BYTES>())
        .ok_or("it is not text that begins with \"solid\", and is too short to be binary")?;
    let mut records = body.as_chunks::<FACET_BYTES>().0;
    let declared = u32::from_le_bytes([header[80], header[81], header[82], header[83]]) as usize;
    let is_big_endian = byte_order(bytes);
    let found = records.len();
    match declared {
        _ if is_big_endian.is_some() => {}
        _ if !header.contains(&0) && declared > found => {
            return Err("it is text, but not STL".into());
        }
        _ if declared > found => {
            return Err(broken!("it is truncated: it has {found} of {declared} triangles"));
        }
        0 => {
            loading.warn(format!("it declares no triangles, and the {found} that follow were read"))
        }
        _ => {
            records = &records[..declared];
            loading.warn(format!("the bytes after its {declared} triangles were ignored"));
        }
    }
    let number = if is_big_endian == Some(true) { f32::from_be_bytes } else { f32::from_le_bytes };
    let mut facets = Facets { solids: vec![(None, 0)], ..Facets::default() };
    for record in records {
        for corner in record[12..].as_chunks::<4>().0.as_chunks::<3>().0 {
            let point = DVec3::from(corner.map(|bytes| number(bytes).into()));
            if !point.is_finite() {
                loading.note_non_finite();
            }
            facets.positions.push(point);
        }
    }
    if is_big_endian != Some(true) {
        facets.colors = colors(header, records, loading);
    }
    Ok(facets)
}

/// Decodes the facets' colours, which have five bits a channel. Materialise marks the header,
/// starts with red, and sets the top bit where a facet has the header's colour. VisCAM starts with
/// blue, and sets the top bit where there is a colour.
fn colors(header: &[u8], records: &[[u8; FACET_BYTES]], loading: &LoadContext) -> Vec<Vec4> {
    if loading.ignores_materials {
        return Vec::new();
    }
    let fields = || records.iter().map(|record| u16::from_le_bytes([record[48], record[49]]));
    let overall = memchr::memmem::find(header, b"COLOR=").and_then(|at| header.get(at + 6..at + 9));
    // MeshLab writes Materialise's header and order, and sets the bit as VisCAM does.
    let first = fields().next().unwrap_or_default();
    let is_coloured = fields().any(|field| field != first)
        || header.starts_with(MESHLAB_HEADER) && ![0x8000, 0xFFFF].contains(&first);
    let ignores_bit = overall.is_some() && fields().all(|field| field >> 15 == 1) && is_coloured;
    if ignores_bit {
        loading.warn(
            "its facets are marked as having no colours, but hold some, which were used".into(),
        );
    }
    let is_own = |field: u16| ignores_bit || (field >> 15 == 1) != overall.is_some();
    // Writers that know no colours leave all fields 0, whatever header they copied.
    if !fields().any(|field| field != 0 && (overall.is_some() || is_own(field))) {
        return Vec::new();
    }
    let color = |field: u16| {
        let [low, middle, high] = [0, 5, 10].map(|shift| f32::from(field >> shift & 31) / 31.0);
        surface::linear_color(match (overall, is_own(field)) {
            (Some(_), true) => Vec4::new(low, middle, high, 1.0),
            (None, true) => Vec4::new(high, middle, low, 1.0),
            (Some(&[r, g, b]), false) => Vec4::from([r, g, b, 255].map(f32::from)) / 255.0,
            _ => Vec4::new(0.7, 0.7, 0.7, 1.0),
        })
    };
    fields().map(color).collect()
}

fn read_text(text: &[u8], loading: &LoadContext) -> Result<Facets> {
    let mut facets = Facets::default();
    let mut lines = Lines::new(text, 0);
    let mut state = TextState::default();
    const LINES_EACH: usize = 7;
    let facet_count = memchr::memchr_iter(b'\n', text).count() / LINES_EACH;
    loading.add_work((facet_count / BATCH_FACES * BATCH_FACES) as u64);
    while let Some(line) = lines.next() {
        if lines.number().is_multiple_of(LINES_EACH * BATCH_FACES) {
            loading.advance(BATCH_FACES as u64);
        }
        state.number_format.line = lines.number();
        let read = state.read_line(Words::new(line), &mut facets);
        if read.is_err() && state.corners.is_some() && lines.rest().is_empty() {
            break;
        }
        read.map_err(|error| error.at(format!("line {}", lines.number())))?;
    }
    if state.corners.is_some() {
        return Err(broken!("line {}: it is truncated inside a facet", lines.number()));
    }
    state.number_format.report(loading)?;
    if state.has_ignored {
        loading.warn("text between its facets or after a solid was ignored".into());
    }
    if !state.has_ended {
        loading.note_damage();
        loading.warn("it does not end with \"endsolid\", and may be truncated".into());
    }
    Ok(facets)
}

/// A name runs to the line's end, or to the next facet where the whole file is one line.
fn take_name(words: &mut Words) -> Option<String> {
    const FACET: &[u8] = b"facet normal";
    let rest = words.rest();
    let length = rest.windows(FACET.len()).position(|text| text.eq_ignore_ascii_case(FACET));
    let (name, rest) = rest.split_at(length.unwrap_or(rest.len()));
    *words = Words::new(rest);
    (!name.is_empty()).then(|| String::from_utf8_lossy(name.trim_ascii()).into_owned())
}

#[derive(Default)]
struct TextState {
    /// How many vertices the open facet has so far, or `None` between facets.
    corners: Option<usize>,
    has_ended: bool,
    has_ignored: bool,
    number_format: NumberFormat,
}

impl TextState {
    fn read_line(&mut self, mut words: Words, facets: &mut Facets) -> Result<()> {
        while let Some(word) = words.next() {
            // Some writers split the closing keywords, as in "end loop".
            let ended = match word.split_at_checked(3) {
                Some((end, b"")) if end.eq_ignore_ascii_case(b"end") => words.next(),
                Some((end, what)) if end.eq_ignore_ascii_case(b"end") => {
                    Some(what.strip_prefix(b"_").unwrap_or(what))
                }
                _ => None,
            };
            let is = |keyword: &str| word.eq_ignore_ascii_case(keyword.as_bytes());
            let ends =
                |what: &str| ended.is_some_and(|word| word.eq_ignore_ascii_case(what.as_bytes()));
            match self.corners {
                Some(count @ 0..3) if is("vertex") => {
                    let mut position = [0.0; 3];
                    words.numbers(&mut position, 3, &mut self.number_format)?;
                    facets.positions.push(position.into());
                    self.corners = Some(count + 1);
                }
                // Slivers often have a normal that is no number.
                Some(0) if is("normal") => {
                    if words.by_ref().take(3).filter(|word| word.contains(&b',')).count() == 3 {
                        self.number_format.note_decimal_comma();
                    }
                }
                Some(_)
                    if is("outer")
                        || is("loop")
                        || is("outerloop")
                        || is("outer_loop")
                        || ends("loop") => {}
                Some(3) if ends("facet") => self.corners = None,
                Some(_) if ends("facet") || is("vertex") => {
                    return Err("a facet does not have three vertices".into());
                }
                None if is("facet") => (self.corners, self.has_ended) = (Some(0), false),
                None if ends("solid") || is("end") => {
                    self.has_ended = true;
                    take_name(&mut words);
                }
                None if is("solid") || facets.solids.is_empty() => {
                    let name = take_name(&mut words);
                    facets.solids.push((name, facets.positions.len() / 3));
                    self.has_ended = false;
                }
                None if is("color") || self.has_ended => {
                    self.has_ignored = true;
                    break;
                }
                _ => return Err(broken!("{} is out of place", quoted(word))),
            }
        }
        Ok(())
    }
}
