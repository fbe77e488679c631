//! The second pass over an OBJ file, which reads its faces, lines and points.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use glam::Vec3;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::first_pass::{ELEMENT_WORK, FirstPass, State};
use crate::formats::surface::{self, BATCH_FACES, Corner, Triangulator, UnweldedMesh, WeldedMesh};
use crate::geometry::point_batches;
use crate::loading::{LoadContext, Result, broken, collect_in_order};
use crate::text::{Lines, TextBlocks, Words};
use crate::{Geometry, Topology, Vertices};

pub(super) struct Part {
    pub group: u32,
    pub material: u32,
    pub shape: PartGeometry,
}

pub(super) enum PartGeometry {
    Finished(Geometry),
    /// The mesh needs the faces of the whole file before its normals can be computed.
    Unsmoothed(WeldedMesh),
}

impl Part {
    fn vertices(&self) -> (Topology, &Vertices) {
        match &self.shape {
            PartGeometry::Finished(geometry) => (geometry.topology(), geometry.vertices()),
            PartGeometry::Unsmoothed(welded) => (welded.topology, &welded.vertices),
        }
    }

    pub fn unsmoothed(&mut self) -> Option<&mut WeldedMesh> {
        if let PartGeometry::Unsmoothed(welded) = &mut self.shape { Some(welded) } else { None }
    }
}

/// For each warning, the first line that it applies to.
type Warnings = BTreeMap<&'static str, usize>;

pub(super) fn read(
    blocks: &TextBlocks,
    first_pass: &FirstPass,
    loading: &LoadContext,
    wants_tangents: &(impl Fn(u32) -> bool + Sync),
) -> Result<Vec<Part>> {
    // Only the first error is reported, so no block after it needs reading.
    let first_failed = AtomicUsize::new(usize::MAX);
    let batches =
        collect_in_order(batches(first_pass).into_par_iter().with_max_len(1).map(|range| {
            let mut batch = Batch::new(first_pass, loading);
            for block in range.filter(|&block| {
                first_pass.blocks[block].elements > 0 && block < first_failed.load(Relaxed)
            }) {
                let read = blocks.read(block).and_then(|text| batch.read(&text, block));
                read.inspect_err(|_| _ = first_failed.fetch_min(block, Relaxed))?;
                loading.advance(ELEMENT_WORK);
            }
            batch.finish(wants_tangents)
        }))?;
    let mut parts = Vec::new();
    let mut warnings = Warnings::new();
    for (more_parts, mut earlier_notes) in batches {
        parts.extend(more_parts);
        earlier_notes.append(&mut warnings);
        warnings = earlier_notes;
    }
    for (note, line) in warnings {
        loading.warn(format!("line {line}, and any like it: {note}"));
    }
    // A file whose faces were all dropped is no point cloud.
    if !parts.is_empty() || first_pass.blocks.iter().all(|block| block.elements == 0) {
        parts.extend(point_cloud(&parts, first_pass, loading)?);
    }
    Ok(parts)
}

fn batches(first_pass: &FirstPass) -> Vec<Range<usize>> {
    let mut batches = Vec::new();
    let mut start = 0;
    let mut elements = 0;
    for (end, block) in (1..).zip(&first_pass.blocks) {
        elements += block.elements;
        if elements >= BATCH_FACES || end == first_pass.blocks.len() {
            batches.push(start..end);
            start = end;
            elements = 0;
        }
    }
    batches
}

/// Makes points of the vertices that no element names. Scanners write vertices and nothing else,
/// and a truncated file can look the same.
fn point_cloud(parts: &[Part], first_pass: &FirstPass, loading: &LoadContext) -> Result<Vec<Part>> {
    let pools = &first_pass.pools;
    let drawn: Vec<_> = parts.iter().map(Part::vertices).collect();
    let loose = surface::loose_points(&pools.positions, &drawn, loading);
    if !loose.is_empty() {
        loading.warn("it has no faces, so its vertices were taken for points".into());
    }
    collect_in_order(point_batches(&pools.positions, &loose, BATCH_FACES).par_iter().map(
        |vertices| {
            let unwelded = UnweldedMesh {
                topology: Topology::Points,
                has_uvs: false,
                has_normals: pools.normals.len() == pools.positions.len()
                    && pools.colors.is_empty(),
                corners: vertices.iter().copied().map(Corner::at).collect(),
            };
            let shape = PartGeometry::Finished(unwelded.weld(pools, loading).into_geometry(None)?);
            Ok(Part { group: 0, material: 0, shape })
        },
    ))
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Normals {
    Given,
    Smoothed,
    None,
}

/// What the elements of one mesh have in common.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct MeshKey {
    group: u32,
    material: u32,
    topology: Topology,
    has_uvs: bool,
    normals: Normals,
}

struct Batch<'a> {
    first_pass: &'a FirstPass,
    loading: &'a LoadContext<'a>,
    meshes: Vec<(MeshKey, Vec<Corner>)>,
    mesh_indices: FxHashMap<MeshKey, usize>,
    /// The index of the mesh that was added to last.
    current: usize,
    warnings: Warnings,
    /// The corners of the current element.
    corners: Vec<Corner>,
    triangulator: Triangulator,
}

impl<'a> Batch<'a> {
    fn new(first_pass: &'a FirstPass, loading: &'a LoadContext) -> Self {
        Self {
            first_pass,
            loading,
            meshes: Vec::new(),
            mesh_indices: FxHashMap::default(),
            current: 0,
            warnings: Warnings::new(),
            corners: Vec::new(),
            triangulator: Triangulator::default(),
        }
    }

    fn read(&mut self, text: &[u8], index: usize) -> Result<()> {
        let block = &self.first_pass.blocks[index];
        let mut lines = Lines::new(text, block.lines_before);
        let mut counts = block.counts;
        let mut states = &block.states[..];
        let mut short_face_line = None;
        while let Some((line, statement)) = lines.statement() {
            let mut words = Words::new(statement);
            let topology = match words.next() {
                Some(b"f" | b"fo") => Topology::Triangles,
                Some(b"l") => Topology::Lines,
                Some(b"p") => Topology::Points,
                keyword => {
                    let pool =
                        [&b"v"[..], b"vt", b"vn"].iter().position(|&name| Some(name) == keyword);
                    if let Some(pool) = pool {
                        counts[pool] += 1;
                    }
                    continue;
                }
            };
            while states.get(1).is_some_and(|next| next.0 < line) {
                states = &states[1..];
            }
            let added = self.add(words, topology, states[0].1, counts, line);
            added.map_err(|error| error.at(format!("line {line}")))?;
            short_face_line =
                (topology == Topology::Triangles && self.corners.len() < 3).then_some(line);
        }
        if short_face_line == Some(lines.number())
            && !text.ends_with(b"\n")
            && !text.ends_with(b"\r")
        {
            return Err(broken!("line {}: it is truncated inside a face", lines.number()));
        }
        Ok(())
    }

    #[inline]
    fn add(
        &mut self,
        words: Words,
        topology: Topology,
        state: State,
        counts: [usize; 3],
        line: usize,
    ) -> Result<()> {
        let (has_uvs, has_normals) = self.read_corners(words, counts, line)?;
        let normals = match topology {
            _ if has_normals => Normals::Given,
            Topology::Triangles if state.smoothing != 0 => Normals::Smoothed,
            _ => Normals::None,
        };
        if !has_uvs || !has_normals {
            for corner in &mut self.corners {
                corner.uv = if has_uvs { corner.uv } else { 0 };
                corner.normal = if has_normals { corner.normal } else { state.smoothing };
            }
        }
        let least = match topology {
            Topology::Triangles => 3,
            Topology::Lines => 2,
            Topology::Points => 1,
        };
        if self.corners.len() < least {
            self.warnings.entry("an element has too few corners, and was dropped").or_insert(line);
            return Ok(());
        }
        let key =
            MeshKey { group: state.group, material: state.material, topology, has_uvs, normals };
        if self.meshes.get(self.current).is_none_or(|unwelded| unwelded.0 != key) {
            self.current = *self.mesh_indices.entry(key).or_insert_with(|| {
                self.meshes.push((key, Vec::new()));
                self.meshes.len() - 1
            });
        }
        let unwelded = &mut self.meshes[self.current].1;
        match topology {
            Topology::Points => unwelded.extend(&self.corners),
            Topology::Lines => unwelded.extend(self.corners.windows(2).flatten()),
            Topology::Triangles => {
                self.triangulator.add(
                    &self.corners,
                    &self.first_pass.pools.positions,
                    self.loading,
                    unwelded,
                )?;
            }
        }
        Ok(())
    }

    /// Reads an element's corners. Returns whether all have texture coordinates, and whether all
    /// have normals.
    #[inline]
    fn read_corners(
        &mut self,
        mut words: Words,
        counts: [usize; 3],
        line: usize,
    ) -> Result<(bool, bool)> {
        let pools = &self.first_pass.pools;
        let totals = [pools.positions.len(), pools.uvs.len(), pools.normals.len()];
        // A negative index counts back from its own line. A positive one may point ahead.
        let resolve = |index: Option<i64>, pool: usize| {
            let place =
                index.map(|index| index + if index < 0 { counts[pool] as i64 } else { -1 })?;
            (0..totals[pool] as i64).contains(&place).then_some(place as u32)
        };
        let mut named = [false; 2];
        let mut found = [true; 2];
        self.corners.clear();
        while !words.is_finished() {
            let indices = words.indices()?;
            let Some(position) = resolve(indices[0], 0) else {
                let index = indices[0].unwrap_or(0);
                let count = if index < 0 { counts[0] } else { totals[0] };
                return Err(broken!(
                    "the index {index} is none of the {count} vertices, which count from 1"
                ));
            };
            let uv = resolve(indices[1], 1);
            let normal =
                resolve(indices[2], 2).filter(|&at| pools.normals[at as usize] != Vec3::ZERO);
            named = [named[0] | indices[1].is_some(), named[1] | indices[2].is_some()];
            found = [found[0] & uv.is_some(), found[1] & normal.is_some()];
            self.corners.push(Corner {
                position,
                uv: uv.unwrap_or(0),
                normal: normal.unwrap_or(0),
                color: position,
            });
        }
        if named[0] && !found[0] {
            let note =
                "a corner has no valid vt index, so the element's texture coordinates were dropped";
            self.warnings.entry(note).or_insert(line);
        }
        if named[1] && !found[1] {
            let note = "a corner has no valid vn index, so the element's normals were dropped";
            self.warnings.entry(note).or_insert(line);
        }
        Ok(found.into())
    }

    fn finish(
        self,
        wants_tangents: &(impl Fn(u32) -> bool + Sync),
    ) -> Result<(Vec<Part>, Warnings)> {
        let Self { first_pass, loading, meshes, warnings, .. } = self;
        let part = |(key, corners): (MeshKey, Vec<Corner>)| {
            let MeshKey { group, material, topology, has_uvs, normals } = key;
            let unwelded =
                UnweldedMesh { topology, has_uvs, has_normals: normals == Normals::Given, corners };
            let welded = unwelded.weld(&first_pass.pools, loading);
            let shape = match normals {
                Normals::Smoothed => PartGeometry::Unsmoothed(welded),
                _ => PartGeometry::Finished(
                    welded.into_geometry(wants_tangents(material).then_some(0))?,
                ),
            };
            Ok(Part { group, material, shape })
        };
        Ok((meshes.into_iter().map(part).collect::<Result<_>>()?, warnings))
    }
}
