//! Finds the PNG or JPEG that an image was decoded from, so that an export need not encode it again.
//!
//! Loading keeps none of those bytes but their last few. They are looked for in the image's file, or
//! in the model that embeds them, and count only if they still decode to the same pixels.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::Image;
use crate::loading::LoadContext;
use crate::{LoadOptions, files};

const SIGNATURES: [&[u8]; 2] = [b"\x89PNG\r\n\x1A\n", b"\xFF\xD8\xFF"];
/// How many stretches with the right ends are decoded for one image.
const MAX_CANDIDATES: usize = 4;

/// How to recognize the bytes of an image in a file.
#[derive(Clone)]
pub(super) struct Fingerprint {
    file: PathBuf,
    length: usize,
    tail: [u8; 32],
}

impl Fingerprint {
    /// The fingerprint of `bytes` that `file` may hold, if they are a PNG or a JPEG.
    pub fn of(bytes: &[u8], file: &Path) -> Option<Box<Self>> {
        SIGNATURES.iter().find(|signature| bytes.starts_with(signature))?;
        let file = std::path::absolute(file).ok()?;
        Some(Box::new(Self { file, length: bytes.len(), tail: *bytes.last_chunk()? }))
    }
}

impl Image {
    /// Notes that the image is a file of its own, and not a part of the model that names it.
    pub(crate) fn read_from(mut self, file: &Path) -> Self {
        if let (Some(original), Ok(file)) = (&mut self.original, std::path::absolute(file)) {
            original.file = file;
        }
        self
    }
}

/// The PNG or JPEG of each image, where it can still be had. Each file is read once.
pub(crate) fn original_files(images: &[Option<&Image>]) -> Vec<Option<Vec<u8>>> {
    let mut by_file = BTreeMap::<_, Vec<_>>::new();
    for (index, image) in images.iter().enumerate() {
        if let Some((image, original)) = image.and_then(|i| Some((i, i.original.as_deref()?))) {
            by_file.entry(&original.file).or_default().push((index, image, original));
        }
    }
    let search = |(file, wanted): (&PathBuf, Vec<(usize, &Image, &Fingerprint)>)| {
        let bytes = files::read(file).unwrap_or_default();
        let starts = SIGNATURES.iter().flat_map(|each| memchr::memmem::find_iter(&bytes, each));
        let starts: Vec<_> = starts.collect();
        let found = wanted.into_par_iter().map(|(index, image, original)| {
            (index, find(image, original, &bytes, &starts).map(<[u8]>::to_vec))
        });
        found.collect::<Vec<_>>()
    };
    let mut originals = vec![None; images.len()];
    for (index, bytes) in by_file.into_par_iter().flat_map(search).collect::<Vec<_>>() {
        originals[index] = bytes;
    }
    originals
}

fn find<'a>(
    image: &Image,
    original: &Fingerprint,
    bytes: &'a [u8],
    starts: &[usize],
) -> Option<&'a [u8]> {
    let stretches = starts.iter().filter_map(|&start| bytes[start..].get(..original.length));
    let mut candidates =
        stretches.filter(|stretch| stretch.ends_with(&original.tail)).take(MAX_CANDIDATES);
    let options = LoadOptions::default();
    candidates.find(|stretch| {
        let loading = LoadContext::new(&original.file, &options);
        loading
            .is_ok_and(|loading| Image::decode(stretch, None, &loading).is_ok_and(|i| i == *image))
    })
}
