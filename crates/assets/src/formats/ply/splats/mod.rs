//! Reads and writes the PLY files that hold Gaussian splats.

mod compressed;
mod plain;
mod tables;
pub(super) mod write;

use glam::DVec3;

use self::tables::Table;
use super::header::{Element, Encoding, Header};
use crate::Model;
use crate::files::OpenFile;
use crate::formats::UpAxis;
use crate::formats::splats::{self, UPRIGHT_FROM_PLY};
use crate::loading::{LoadContext, Result, broken};
use crate::text::Lines;

/// The comments of a cloud that was trained with anti-aliasing: Brush's, and Postshot's.
const ANTIALIASED: [&str; 2] = ["splatrendermode:mip", "postshot.anti_aliasing=1"];
/// Nerfstudio's comment.
const Z_IS_UP: &str = "verticalaxis:z";

pub(super) fn are_in(header: &Header) -> bool {
    let is_mesh = header.elements.iter().any(|element| element.name == "face" && element.count > 0);
    let are_splats = |element: &Element| {
        element.name == "vertex" && (plain::is_in(element) || compressed::is_in(element))
    };
    !is_mesh && header.elements.iter().any(are_splats)
}

/// Reads binary splats with no copy of their file. Any other file gives `None`.
pub(super) fn read_in_place(loading: &LoadContext, file: &OpenFile) -> Result<Option<Model>> {
    const HEADER_BYTES: u64 = 1 << 16;
    let start = file.read_range(0..file.length.min(HEADER_BYTES))?;
    let mut lines = Lines::new(&start, 0);
    let Ok(header) = Header::read(&mut lines) else { return Ok(None) };
    let is_binary = header.encoding.is_some_and(|encoding| encoding != Encoding::Text);
    let has_lists = |element: &Element| {
        element.count > 0 && element.properties.iter().any(|property| property.length.is_some())
    };
    let is_in_place =
        is_binary && !lines.rest().is_empty() && !header.elements.iter().any(has_lists);
    if !is_in_place || !are_in(&header) {
        return Ok(None);
    }
    let body = (start.len() - lines.rest().len()) as u64;
    read(&header, &Table::all_in_file(&header, file, body, loading)?, loading).map(Some)
}

/// Reads splats whose rows differ in length, as those of a text do.
pub(super) fn read_rows(header: &Header, body: &Lines, loading: &LoadContext) -> Result<Model> {
    read(header, &Table::all_parsed(header, body, loading)?, loading)
}

fn read(header: &Header, tables: &[Table], loading: &LoadContext) -> Result<Model> {
    if loading.wants_names_only() {
        return Ok(Model::default());
    }
    let named = |name: &'static str| tables.iter().filter(move |table| table.element.name == name);
    let [vertices] = Vec::from_iter(named("vertex"))[..] else {
        return Err("it has more than one list of splats".into());
    };
    let (mut cloud, origin, used) = if compressed::is_in(vertices.element) {
        let chunks = named("chunk").next().ok_or("its compressed splats have no chunks")?;
        let cloud = compressed::read(chunks, vertices, named("sh").next(), loading)?;
        (cloud, DVec3::ZERO, &["vertex", "chunk", "sh"][..])
    } else {
        let (cloud, origin) = plain::read(vertices, loading)?;
        (cloud, origin, &["vertex"][..])
    };
    for Element { name, count, .. } in &header.elements {
        if *count > 0 && !used.contains(&name.as_str()) {
            loading.warn(format!("the element {name:?} was ignored"));
        }
    }
    cloud.is_antialiased |= ANTIALIASED.iter().any(|comment| header.has_comment(comment));
    let upright = if header.has_comment(Z_IS_UP) { UpAxis::Z.rotation() } else { UPRIGHT_FROM_PLY };
    splats::model(cloud, origin, upright, loading)
}

/// The properties that an element must have.
fn require<const N: usize>(element: &Element, names: [&str; N]) -> Result<[usize; N]> {
    let lack = || broken!("the element {:?} lacks one of {}", element.name, names.join(", "));
    element.find_all(&[names]).ok_or_else(lack)
}

/// The properties of the red, green and blue of each harmonic above degree 0. A file lists all the
/// red ones first.
fn higher_harmonics(element: &Element, loading: &LoadContext) -> Result<Vec<[usize; 3]>> {
    let count = element.properties.iter().filter(|p| p.name.starts_with("f_rest_")).count();
    if !count.is_multiple_of(3) {
        return Err(broken!("it has {count} f_rest properties, which three colours cannot share"));
    }
    let of_harmonic = |index: usize| {
        let names = [0, 1, 2].map(|channel| format!("f_rest_{}", channel * count / 3 + index));
        require(element, names.each_ref().map(String::as_str))
    };
    (0..splats::kept_coefficients(1 + count / 3, loading) - 1).map(of_harmonic).collect()
}
