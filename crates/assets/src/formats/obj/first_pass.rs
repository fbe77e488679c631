//! The first pass over an OBJ file, which reads its vertices, its names, and the state at each
//! block.

use std::collections::{BTreeSet, HashMap};

use glam::{DVec3, Vec2, Vec3, Vec4};
use rayon::prelude::*;

use super::{mtl, vertex_colors};
use crate::formats::surface::{self, AttributePools, RebasedPositions};
use crate::loading::{LoadContext, LoadError, Result, broken};
use crate::text::{self, Lines, NumberFormat, TextBlocks, Words, quoted};

/// The second pass over a block takes about this many times as long as the first.
pub(super) const ELEMENT_WORK: u64 = 3;
/// Statements that change nothing in a picture.
const IGNORED_STATEMENTS: &[&[u8]] =
    &[b"vp", b"mg", b"lod", b"bevel", b"c_interp", b"d_interp", b"shadow_obj", b"trace_obj"];

/// The group, material and smoothing group in effect. Names are indices into the first pass's
/// lists.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct State {
    pub group: u32,
    pub material: u32,
    /// The smoothing group, or 0 for none.
    pub smoothing: u32,
}

/// Everything that the second pass needs in order to start at a block.
pub(super) struct Block {
    pub lines_before: usize,
    /// How many positions, texture coordinates and normals come before the block.
    pub counts: [usize; 3],
    pub elements: usize,
    /// The state at the block's start, and then after each line that changes it.
    pub states: Vec<(usize, State)>,
}

#[derive(Default)]
pub(super) struct FirstPass {
    pub origin: DVec3,
    pub pools: AttributePools,
    pub blocks: Vec<Block>,
    pub libraries: Vec<String>,
    /// The file's leading comments.
    pub header: String,
    /// The MTL statements that the OBJ file holds itself, with their lines.
    pub material_statements: Vec<(usize, Vec<u8>)>,
    /// The first name of each list is empty, for elements that come before any name.
    pub group_names: Vec<String>,
    pub material_names: Vec<String>,
}

impl FirstPass {
    pub fn take(blocks: &TextBlocks, loading: &LoadContext) -> Result<Self> {
        loading.add_work((1 + ELEMENT_WORK) * blocks.len() as u64);
        let mut merger = Merger::default();
        // Blocks are scanned in waves, so that few wait for the merge with positions in double
        // precision.
        let wave = 4 * rayon::current_num_threads();
        let mut waiting = Vec::new();
        for start in (0..blocks.len() + wave).step_by(wave) {
            let indices = (start..blocks.len().min(start + wave)).into_par_iter();
            let scan = |block| blocks.read(block).map(|text| BlockScan::of(&text));
            let mut merge = |scans: Vec<Result<BlockScan>>| {
                scans.into_iter().try_for_each(|scan| merger.add(scan?, loading))
            };
            let (merged, scanned) = rayon::join(|| merge(waiting), || indices.map(scan).collect());
            merged?;
            waiting = scanned;
        }
        merger.finish(loading)
    }
}

enum StateChange {
    Object(String),
    Group(String),
    Material(String),
    Smoothing(u32),
    MaterialLibrary(String),
}

/// One block, read with no knowledge of the others. Its lines count from its own start.
#[derive(Default)]
struct BlockScan {
    positions: Vec<DVec3>,
    /// The colours up to the last position that has one. NaN stands for no colour.
    colors: Vec<Vec4>,
    uvs: Vec<Vec2>,
    normals: Vec<Vec3>,
    elements: usize,
    state_changes: Vec<(usize, StateChange)>,
    header: String,
    material_statements: Vec<(usize, Vec<u8>)>,
    polypaint: Vec<Vec4>,
    number_format: NumberFormat,
    unknown: BTreeSet<String>,
    lines: usize,
    error: Option<(usize, LoadError)>,
}

impl BlockScan {
    fn of(text: &[u8]) -> Self {
        let mut scan = Self::default();
        let mut lines = Lines::new(text, 0);
        if let Some(place) = memchr::memchr(0, text) {
            let cause =
                "it has a NUL byte, so it is not text, or is UTF-16 with no byte-order mark";
            scan.error = Some((Lines::new(&text[..=place], 0).count(), cause.into()));
            return scan;
        }
        scan.header = text::header(text);
        while let Some((line, statement)) = lines.statement() {
            if let Err(error) = scan.add(line, Words::new(statement)) {
                scan.error = Some((line, error));
                break;
            }
        }
        scan.lines = lines.number();
        scan
    }

    #[inline]
    fn add(&mut self, line: usize, mut words: Words) -> Result<()> {
        let statement = words;
        let mut numbers = [0.0; 7];
        let Some(keyword) = words.next() else {
            self.polypaint.extend(vertex_colors::polypaint(statement.rest()));
            return Ok(());
        };
        self.number_format.line = line;
        let mut set = |setting| self.state_changes.push((line, setting));
        match keyword {
            b"v" => {
                // A fourth number alone is a weight, which only curves use.
                if words.numbers(&mut numbers, 3, &mut self.number_format)? >= 6 {
                    self.colors.resize(self.positions.len(), Vec4::NAN);
                    self.colors.push(DVec3::from_slice(&numbers[3..]).as_vec3().extend(1.0));
                }
                self.positions.push(DVec3::from_slice(&numbers));
            }
            b"vt" => {
                words.numbers(&mut numbers[..2], 1, &mut self.number_format)?;
                self.uvs.push(surface::flipped_uv(numbers[0], numbers[1]));
            }
            b"vn" => {
                words.numbers(&mut numbers[..3], 3, &mut self.number_format)?;
                self.normals.push(DVec3::from_slice(&numbers).as_vec3());
            }
            b"f" | b"fo" | b"l" | b"p" => self.elements += 1,
            b"o" => set(StateChange::Object(super::name(words.rest()))),
            b"g" => set(StateChange::Group(super::name(words.rest()))),
            b"usemtl" => set(StateChange::Material(super::name(words.rest()))),
            b"mtllib" => {
                set(StateChange::MaterialLibrary(String::from_utf8_lossy(words.rest()).into()))
            }
            b"s" => set(StateChange::Smoothing(smoothing_group(words)?)),
            _ if mtl::is_keyword(keyword) => {
                self.material_statements.push((line, statement.rest().into()))
            }
            _ if IGNORED_STATEMENTS.contains(&keyword) || self.unknown.len() >= 20 => {}
            _ => _ = self.unknown.insert(quoted(keyword)),
        }
        Ok(())
    }
}

fn smoothing_group(mut words: Words) -> Result<u32> {
    match words.clone().next().map(<[u8]>::to_ascii_lowercase).as_deref() {
        None | Some(b"off" | b"null") => Ok(0),
        Some(b"on") => Ok(1),
        // 3ds Max writes a mask of 32 bits, which can come out negative.
        Some(_) => Ok(words.setting()? as i64 as u32),
    }
}

/// Joins scans in the file's order.
#[derive(Default)]
struct Merger {
    first_pass: FirstPass,
    positions: RebasedPositions,
    lines: usize,
    state: State,
    object: u32,
    objects: HashMap<String, u32>,
    /// The number of each group, by its object and its name.
    groups: HashMap<(u32, String), u32>,
    materials: HashMap<String, u32>,
    polypaint: Vec<Vec4>,
    number_format: NumberFormat,
    unknown: BTreeSet<String>,
}

impl Merger {
    fn add(&mut self, scan: BlockScan, loading: &LoadContext) -> Result<()> {
        if let Some((line, error)) = scan.error {
            return Err(error.at(format!("line {}", self.lines + line)));
        }
        let mut states = vec![(0, self.state)];
        for (line, setting) in scan.state_changes {
            self.apply(setting);
            states.push((self.lines + line, self.state));
        }
        let pools = &mut self.first_pass.pools;
        let counts = [self.positions.len(), pools.uvs.len(), pools.normals.len()];
        self.first_pass.blocks.push(Block {
            lines_before: self.lines,
            counts,
            elements: scan.elements,
            states,
        });
        if !scan.colors.is_empty() {
            pools.colors.resize(counts[0], Vec4::NAN);
            pools.colors.extend(scan.colors);
        }
        for point in scan.positions {
            self.positions.push(point);
        }
        pools.uvs.extend(scan.uvs);
        pools.normals.extend(scan.normals);
        if self.lines == 0 {
            self.first_pass.header = scan.header;
        }
        let statements = scan.material_statements.into_iter();
        self.first_pass
            .material_statements
            .extend(statements.map(|(line, statement)| (self.lines + line, statement)));
        self.polypaint.extend(scan.polypaint);
        self.number_format.merge(scan.number_format, self.lines);
        self.unknown.extend(scan.unknown);
        self.lines += scan.lines;
        loading.advance(if scan.elements > 0 { 1 } else { 1 + ELEMENT_WORK });
        Ok(())
    }

    fn apply(&mut self, setting: StateChange) {
        fn number<K: Eq + std::hash::Hash>(known: &mut HashMap<K, u32>, key: K) -> u32 {
            let next = known.len() as u32 + 1;
            *known.entry(key).or_insert(next)
        }
        match setting {
            StateChange::Object(name) => {
                self.object = number(&mut self.objects, name);
                self.apply(StateChange::Group(String::new()));
            }
            StateChange::Group(name) => {
                self.state.group = number(&mut self.groups, (self.object, name))
            }
            StateChange::Material(name) => self.state.material = number(&mut self.materials, name),
            StateChange::Smoothing(group) => self.state.smoothing = group,
            StateChange::MaterialLibrary(names) => self.first_pass.libraries.push(names),
        }
    }

    fn finish(self, loading: &LoadContext) -> Result<FirstPass> {
        let mut first_pass = self.first_pass;
        let pools = &mut first_pass.pools;
        (first_pass.origin, pools.positions) = self.positions.finish();
        let first_material = first_pass.material_statements.first();
        let keyword =
            first_material.and_then(|(_, statement)| Words::new(statement).next()).map(quoted);
        if let Some(word) = self.unknown.first().or(keyword.as_ref())
            && pools.positions.is_empty()
        {
            return Err(broken!("it has no vertices, and {word} is not a statement of OBJ"));
        }
        if [pools.positions.len(), pools.uvs.len(), pools.normals.len()]
            .iter()
            .any(|&n| n >= u32::MAX as usize)
        {
            let cause = "it has more vertices than 32 bits can count";
            return Err(LoadError::unsupported(cause, "Split it into several files"));
        }
        self.number_format.report(loading)?;
        for word in self.unknown {
            loading.warn(format!("the statement {word} is not supported, and was ignored"));
        }
        vertex_colors::linearize(pools, self.polypaint, loading);
        let objects = by_number(self.objects.into_iter());
        let name = |(object, group): (u32, String)| {
            if group.is_empty() { objects[object as usize].clone() } else { group }
        };
        first_pass.group_names =
            by_number(self.groups.into_iter().map(|(key, number)| (name(key), number)));
        first_pass.material_names = by_number(self.materials.into_iter());
        Ok(first_pass)
    }
}

fn by_number(names: impl ExactSizeIterator<Item = (String, u32)>) -> Vec<String> {
    let mut list = vec![String::new(); names.len() + 1];
    for (name, number) in names {
        list[number as usize] = name;
    }
    list
}
