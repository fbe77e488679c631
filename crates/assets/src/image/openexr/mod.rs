//! OpenEXR. The `image` crate reads its red, green and blue, and none of its attributes.

mod chunks;

use std::io::Cursor;

use exr::meta::MetaData;
use exr::meta::header::Header;
use exr::prelude::{ReadChannels, ReadLayers, ReadSpecificChannel, Text};
use glam::Vec2;
use image::{DynamicImage, ImageFormat, ImageReader, Rgba32FImage};

use super::decode::convert_error;
use super::primaries;
use crate::loading::{LoadContext, LoadError, Result};

const REMEDY: &str = "Save it as a flat RGB image, with oiiotool for example";

pub(super) fn decode(
    bytes: &[u8],
    check_size: impl Fn([u32; 2]) -> Result<()>,
    loading: &LoadContext,
) -> Result<Rgba32FImage> {
    let mut after_headers = bytes;
    let meta =
        MetaData::read_from_buffered(&mut after_headers, false).map_err(convert_exr_error)?;
    let has = |header: &Header, name: &str| {
        header.channels.list.iter().any(|channel| channel.name == *name)
    };
    let mut flat = meta.headers.iter().filter(|header| !header.deep);
    let colored = flat.clone().find(|header| ["R", "G", "B"].iter().all(|name| has(header, name)));
    let header = colored
        .or(flat.next())
        .ok_or_else(|| LoadError::unsupported("it is a deep image", REMEDY))?;
    if header.own_attributes.environment_map == Some(exr::meta::attribute::EnvironmentMap::Cube) {
        return Err(LoadError::unsupported("it is a cube map", "Convert it with `exrenvmap -l`"));
    }
    let windows = [header.layer_size, header.shared_attributes.display_window.size];
    let side = |side: fn(exr::math::Vec2<usize>) -> usize| {
        u32::try_from(side(windows[0]).max(side(windows[1])))
    };
    check_size(
        [side(|size| size.0), side(|size| size.1)].map(|length| length.unwrap_or(u32::MAX)),
    )?;
    chunks::check(bytes, &meta, after_headers, loading)?;

    if colored.is_none() {
        let names = Vec::from_iter(
            header.channels.list.iter().map(|channel| &channel.name).filter(|&name| *name != *"A"),
        );
        let [name] = names[..] else {
            let names = Vec::from_iter(names.iter().take(8).map(|name| name.to_string()));
            return Err(LoadError::unsupported(format!("its channels are {names:?}"), REMEDY));
        };
        return grey(bytes, name.clone());
    }
    let mut reader = ImageReader::with_format(Cursor::new(bytes), ImageFormat::OpenExr);
    reader.no_limits();
    let decoder = reader.into_decoder().map_err(convert_error)?;
    let mut image = DynamicImage::from_decoder(decoder).map_err(convert_error)?.into_rgba32f();
    let chromaticities = header.shared_attributes.chromaticities;
    let chromaticities = chromaticities.map(|stored| {
        [stored.red, stored.green, stored.blue, stored.white].map(|xy| Vec2::new(xy.0, xy.1))
    });
    if let Some(matrix) = chromaticities.and_then(primaries::rec709_from) {
        primaries::convert(&mut image, matrix);
    }
    Ok(image)
}

/// Decodes one channel as a grey image, as of luminances or heights.
fn grey(bytes: &[u8], channel: Text) -> Result<Rgba32FImage> {
    let channels =
        exr::prelude::read().no_deep_data().largest_resolution_level().specific_channels();
    let pixels = channels.required(channel).optional("A", 1f32).collect_pixels(
        |size, _| Rgba32FImage::new(size.0 as u32, size.1 as u32),
        |image, at, (value, alpha): (f32, f32)| {
            image.put_pixel(at.0 as u32, at.1 as u32, [value, value, value, alpha].into());
        },
    );
    let reader = pixels.first_valid_layer().all_attributes().non_parallel();
    Ok(reader
        .from_buffered(Cursor::new(bytes))
        .map_err(convert_exr_error)?
        .layer_data
        .channel_data
        .pixels)
}

fn convert_exr_error(error: exr::error::Error) -> LoadError {
    match error {
        exr::error::Error::NotSupported(what) => LoadError::unsupported(what, REMEDY),
        error => error.to_string().into(),
    }
}
