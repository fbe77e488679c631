//! SPZ files of each version.

use std::io::{Read, Write};

use glam::DVec3;
use pyrolith_testing::WorldSplat;

use super::{ROUNDING, assert_alike, cloud, fixture, load};
use crate::support::*;

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

pub fn gunzip(bytes: &[u8]) -> Vec<u8> {
    let mut plain = Vec::new();
    flate2::read::GzDecoder::new(bytes).read_to_end(&mut plain).unwrap();
    plain
}

#[test]
fn each_version_agrees_with_its_source() {
    // The higher harmonics have only 4 or 5 bits, and version 2 has coarse rotations.
    let v4 = load("v4.spz");
    assert_alike(&v4, &load("source.ply"), [3e-4, 0.07, 0.002, 0.15]);
    assert_alike(&load("v3.spz"), &v4, ROUNDING);
    assert_alike(&load("v2.spz"), &v4, [1e-5, 0.1, 1e-5, 1e-5]);
    assert_alike(&load("degree4.spz"), &v4, ROUNDING);
    assert_warns(&v4, &[]);
    assert_warns(&load("degree4.spz"), &["beyond degree 3"]);
    assert!(cloud(&load("v2.spz")).is_antialiased && !cloud(&v4).is_antialiased);
}

#[test]
fn version_1_has_half_floats() {
    let header = b"NGSP\x01\0\0\0\x01\0\0\0\0\0\0\0";
    let position = [0x3C00_u16, 0xC100, 0x3400].map(u16::to_le_bytes);
    let rest = [255, 128, 128, 128, 160, 160, 160, 128, 128, 128];
    let model =
        Folder::of("a.spz", gzip(&[header, position.as_flattened(), &rest].concat())).load();
    let found = cloud(&model);
    assert_eq!(found.positions[0].to_array(), [1.0, -2.5, 0.25]);
    assert_eq!((found.scales[0].x, found.opacities[0]), (1.0, 1.0));
}

#[test]
fn an_extension_names_the_coordinate_system() {
    let [x, y, z] = cloud(&load("v4.spz")).positions[0].as_dvec3().to_array();
    // These are RDF, RUF and RFU. The world's axes point left, up and to the front.
    for (system, expected) in [(6, [-x, -y, z]), (8, [-x, y, z]), (12, [-x, z, y])] {
        let records = [0x1234_0001, 4, 7, 0xADBE_0003, 4, system].map(u32::to_le_bytes);
        let mut v3 = [&gunzip(&fixture("v3.spz")), records.as_flattened()].concat();
        let mut v4 = fixture("v4.spz");
        v4.splice(32..32, records.into_iter().flatten());
        (v3[14], v4[14], v4[16]) = (2, 2, 32 + 24);
        for bytes in [gzip(&v3), v4] {
            let model = Folder::of("a.spz", bytes).load();
            assert_warns(&model, &["0x12340001"]);
            assert!(
                WorldSplat::of_model(&model)[0].position.abs_diff_eq(DVec3::from(expected), 1e-5)
            );
        }
    }
}

#[test]
fn a_count_must_agree_with_the_data() {
    let with_count = |mut bytes: Vec<u8>, count: u32| {
        bytes[8..12].copy_from_slice(&count.to_le_bytes());
        bytes
    };
    let v3 = |count| Folder::of("a.spz", gzip(&with_count(gunzip(&fixture("v3.spz")), count)));
    v3(1_000_000).assert_refused("truncated");
    v3(u32::MAX).assert_refused("decoded-bytes");
    Folder::of("a.spz", with_count(fixture("v4.spz"), 13)).assert_refused("do not hold 13 splats");

    // A frame of a million runs of 128 KiB each, in a window that would keep them all.
    let runs = [0x02, 0x00, 0x10, 7].repeat(1_000_000);
    let frame = [&[0x28, 0xB5, 0x2F, 0xFD, 0x00, 0xE0], &runs[..]].concat();
    let mut bomb = fixture("v4.spz");
    let first = u64::from_le_bytes(bomb[32..40].try_into().unwrap()) as usize;
    bomb[32..40].copy_from_slice(&(frame.len() as u64).to_le_bytes());
    bomb.splice(128..128 + first, frame);
    Folder::of("a.spz", bomb).assert_refused("does not have its 108 bytes");
}

#[test]
fn a_later_version_is_not_called_broken() {
    let mut bytes = fixture("v4.spz");
    bytes[4] = 5;
    Folder::of("a.spz", bytes).assert_refused("not supported");
}
