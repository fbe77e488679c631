//! The images that effects use, from files or from the document itself.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

use rayon::prelude::*;

use super::document::{Collada, Element, descendant, name_of, percent_decoded, text_of, texts};
use crate::loading::{Result, collect_in_order};
use crate::text::xml::ElementExt;
use crate::{Handle, Image};

/// What an image's alpha holds.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Alpha {
    /// It is the same everywhere, as in an image that has none.
    Unused,
    /// It is nearly all 0 or 1.
    CutOut,
    Graded,
}

#[derive(Clone)]
pub(super) struct Picture {
    pub image: Handle<Image>,
    pub alpha: Alpha,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Location<'a> {
    File(PathBuf),
    Embedded(Element<'a>),
}

/// The ways to read the URL of an `<image>` as a path, the likeliest first.
fn spellings(image: Element<'_>) -> Option<[Cow<'_, str>; 2]> {
    let init_from = image.child("init_from")?;
    let url = text_of(init_from.child("ref").unwrap_or(init_from));
    let path = url.strip_prefix("file://").or(url.strip_prefix("file:")).unwrap_or(url);
    let has_drive = matches!(path.as_bytes(), [b'/', _, b':' | b'|', ..]);
    let path = if has_drive { &path[1..] } else { path };
    (!path.is_empty()).then(|| [percent_decoded(path), path.into()])
}

pub(super) fn note_references(collada: &Collada) {
    for [decoded, raw] in collada.all("image").iter().filter_map(|&image| spellings(image)) {
        collada.loading.note_reference(collada.loading.folder(), &[&decoded, &raw]);
    }
}

/// Decodes some `<image>` elements in parallel, each file once. One that fails is a warning.
pub(super) fn read<'a>(
    images: impl IntoIterator<Item = Element<'a>>,
    collada: &Collada<'a>,
) -> Result<HashMap<Element<'a>, Picture>> {
    let loading = collada.loading;
    let mut users = BTreeMap::<_, Vec<_>>::new();
    for image in images {
        let location = match (image.child("data").or(descendant(image, "hex")), spellings(image)) {
            (Some(digits), _) => Ok(Location::Embedded(digits)),
            (_, Some([decoded, raw])) => {
                loading.find(loading.folder(), &[&decoded, &raw]).map(Location::File)
            }
            _ => Err(format!("the image {:?} names no file", name_of(image)).into()),
        };
        match location {
            Ok(location) => users.entry(location).or_default().push(image),
            Err(error) => loading.leave_out_texture(error)?,
        }
    }
    let decoded = collect_in_order(users.into_par_iter().map(|(location, users)| {
        let image = match location {
            Location::File(path) => loading.read_image(&path),
            Location::Embedded(digits) => bytes_of(digits)
                .and_then(|bytes| Image::decode(&bytes, None, loading).map(Handle::new))
                .map_err(|error| error.at(format_args!("the image {:?}", name_of(users[0])))),
        };
        match image {
            Ok(image) => {
                let picture = Picture { alpha: alpha_of(&image.get()), image };
                Ok(users.into_iter().map(|user| (user, picture.clone())).collect())
            }
            Err(error) => loading.leave_out_texture(error).map(|()| Vec::new()),
        }
    }))?;
    Ok(decoded.into_iter().flatten().collect())
}

fn bytes_of(hex: Element) -> Result<Vec<u8>> {
    let letters = texts(hex).flat_map(str::chars).filter(|letter| !letter.is_ascii_whitespace());
    let digits: Option<Vec<_>> = letters.map(|letter| Some(letter.to_digit(16)? as u8)).collect();
    let digits = digits.ok_or("its data is not hexadecimal")?;
    Ok(digits.as_chunks().0.iter().map(|[high, low]| high << 4 | low).collect())
}

fn alpha_of(image: &Image) -> Alpha {
    let pixels = image.pixels();
    let graded = pixels.iter().filter(|pixel| (16..240).contains(&pixel[3])).count();
    if graded > pixels.len() / 4 {
        Alpha::Graded
    } else if pixels.iter().any(|pixel| pixel[3] != pixels[0][3]) {
        Alpha::CutOut
    } else {
        Alpha::Unused
    }
}
