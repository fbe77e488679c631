//! Compressed files, from the writer of the `las` crate.

use std::io::Cursor;

use ::las::point::Format;
use ::las::{Builder, Color, Writer};

use super::las::put;
use super::*;

/// Where the header of version 1.4 ends, and the contents of the LASzip record start.
const LASZIP: usize = 375 + 54;
/// The writer puts 50,000 points in a chunk.
const THREE_CHUNKS: u16 = 101;

/// A grid of points, with two extra bytes each.
fn written(format: u8, [rows, columns]: [u16; 2], is_compressed: bool) -> Vec<u8> {
    let format = Format { is_compressed, extra_bytes: 2, ..Format::new(format).unwrap() };
    let mut builder = Builder::from((1, 4));
    builder.point_format = format;
    let mut writer = Writer::new(Cursor::new(Vec::new()), builder.into_header().unwrap()).unwrap();
    for (row, column) in (0..rows).flat_map(|row| (0..columns).map(move |column| (row, column))) {
        let point = ::las::Point {
            x: f64::from(column) + f64::from(row) * 0.002,
            y: row.into(),
            z: (row * 7 % 5 + column % 3).into(),
            is_withheld: column == 1,
            color: format.has_color.then(|| Color::new(row * 600, column * 60, 9000)),
            gps_time: format.has_gps_time.then_some(row.into()),
            nir: format.has_nir.then_some(column),
            waveform: format.has_waveform.then(Default::default),
            extra_bytes: column.to_le_bytes().into(),
            ..Default::default()
        };
        writer.write_point(point).unwrap();
    }
    writer.into_inner().unwrap().into_inner()
}

fn laz(bytes: impl AsRef<[u8]>) -> Folder {
    Folder::of("a.laz", bytes)
}

fn offset_at(bytes: &[u8], at: usize) -> usize {
    u32::from_le_bytes(*bytes[at..].first_chunk().unwrap()) as usize
}

fn changed(bytes: &[u8], offset: usize, value: impl AsRef<[u8]>) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    put(&mut bytes, offset, value);
    bytes
}

#[test]
fn each_point_format_matches_its_uncompressed_twin() {
    for format in 0..=10 {
        assert_twins(
            &laz(written(format, [4, 9], true)),
            &laz(written(format, [4, 9], false)),
            &[],
        );
    }
}

#[test]
fn chunks_are_found_however_the_writer_left_their_table() {
    for format in [2, 7] {
        let [whole, plain] =
            [true, false].map(|is_laz| written(format, [THREE_CHUNKS, 1000], is_laz));
        let expected = points(&laz(plain).load());
        assert_eq!(expected.len(), usize::from(THREE_CHUNKS) * 999);
        let start = offset_at(&whole, 96);
        let unfinished = changed(&whole, start, [0xFF; 8]);
        let streamed = [&unfinished, &whole[start..start + 8]].concat();
        let interrupted = unfinished[..offset_at(&whole, start)].to_vec();
        // The chunks of COPC vary in size.
        let varied = (format == 7).then(|| changed(&whole, LASZIP + 12, [0xFF; 4]));
        for bytes in [whole, streamed, interrupted].into_iter().chain(varied) {
            let model = laz(bytes).load();
            assert_warns(&model, &[]);
            assert!(points(&model) == expected);
        }
    }
}

#[test]
fn the_first_compressor_has_no_chunks() {
    let whole = written(3, [4, 9], true);
    let start = offset_at(&whole, 96);
    let unchunked = [&whole[..start], &whole[start + 8..offset_at(&whole, start)]].concat();
    assert_twins(&laz(changed(&unchunked, LASZIP, [1])), &laz(whole), &[]);
}

#[test]
fn sizes_are_checked_before_the_library_trusts_them() {
    let [chunked, layered] = [2, 7].map(|format| written(format, [4, 9], true));
    for whole in [&chunked, &layered] {
        laz(&whole[..whole.len() - 40]).assert_refused("truncated");
        laz(changed(whole, 247, 60_000_u32.to_le_bytes())).assert_refused("of its 60000 points");
        laz(changed(whole, 247, [0xFF; 5])).assert_refused("too much memory");
        laz(changed(whole, 247, [0, 0, 0, 1])).assert_refused("would expand too far");
        laz(changed(whole, LASZIP + 36, [0xFF; 2])).assert_refused("does not fit");
    }
    let table = offset_at(&chunked, offset_at(&chunked, 96));
    laz(changed(&chunked, table + 4, [0xFF; 4])).assert_refused("lists 4294967295 chunks");
    let first_layer = offset_at(&layered, 96) + 8 + 38 + 4;
    laz(changed(&layered, first_layer, [0xFF; 4])).assert_refused("damaged");
    let first_x = offset_at(&chunked, 96) + 8;
    assert_warns(&laz(changed(&chunked, first_x + 3, [1])).load(), &["may be damaged"]);
}

#[test]
fn damage_is_survived() {
    for format in [3, 8] {
        assert_survives_damage("a.laz", &written(format, [9, 30], true));
    }
}
