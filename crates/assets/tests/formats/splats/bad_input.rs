//! Files that are cut, too large or damaged.

use pyrolith_assets::{Limit, LoadOptions};

use super::ply::{Splat, binary, text};
use super::{cloud, fixture};
use crate::mutations::mutated;
use crate::support::*;

fn samples() -> Vec<(&'static str, Vec<u8>)> {
    let mut names = vec!["source.ply", "splats.compressed.ply", "splats.glb"];
    names.extend(if cfg!(feature = "spz") { &["v3.spz", "v4.spz"][..] } else { &[] });
    let mut samples = Vec::from_iter(names.into_iter().map(|name| (name, fixture(name))));
    samples.push(("a.splat", vec![63; 320]));
    samples
}

#[test]
fn a_cut_file_is_refused() {
    for (name, bytes) in samples() {
        for length in [bytes.len() - 1, bytes.len() * 3 / 4 + 1, 40] {
            Folder::of(name, &bytes[..length]).assert_refused("truncated");
        }
    }
}

#[test]
fn a_huge_count_is_refused_before_memory_is_taken() {
    for count in ["4000000000", "18446744073709551615"] {
        let text = text(&[Splat::new()]).replace("vertex 1", &format!("vertex {count}"));
        Folder::of("a.ply", &text).assert_refused("no room");
        Folder::of("a.ply", text.replace("ascii", "binary_little_endian"))
            .assert_refused("no room");
    }
    let options = LoadOptions::default().limit(Limit::DecodedBytes, 500);
    for (name, bytes) in samples() {
        let error = Folder::of(name, bytes).load_with(&options).unwrap_err().to_string();
        assert!(error.contains("decoded-bytes"), "{error}");
    }
}

#[test]
fn what_is_missing_or_surplus_is_named() {
    Splat::new().without("rot_3").file().assert_refused("rot_3");
    Splat::new().with_rest(10).file().assert_refused("10 f_rest");
    let longer = [binary(&[Splat::new()], ""), vec![1; 56]].concat();
    assert_warns(&Folder::of("a.ply", longer).load(), &["more data"]);
    assert_warns(&Splat::new().without("scale").file().load(), &["drawn as points"]);
    Folder::of("a.ksplat", "").assert_refused("splat-transform");
    Folder::of("a.sog", "PK").assert_refused("splat-transform");
}

#[test]
fn other_data_is_not_taken_for_rows_of_splats() {
    let mut noise = vec![0; 32 * 100];
    fastrand::Rng::with_seed(3).fill(&mut noise);
    Folder::of("a.splat", noise).assert_refused("not a .splat file");
}

#[test]
fn a_byte_order_mark_does_not_make_text_of_a_binary_file() {
    let marked = [b"\xEF\xBB\xBF", &fixture("source.ply")[..]].concat();
    let [found, expected] =
        [marked, fixture("source.ply")].map(|bytes| cloud(&Folder::of("a.ply", bytes).load()));
    assert_eq!(found, expected);
}

#[test]
fn a_damaged_file_is_refused_by_name_or_gives_finite_splats() {
    let mut random = fastrand::Rng::with_seed(21);
    let mut check = |name: &'static str, clean: &[u8], pack: fn(&[u8]) -> Vec<u8>| {
        let mut folder = Folder::of(name, "");
        for _ in 0..300 {
            folder = folder.with(name, pack(&mutated(clean, &mut random)));
            match folder.load_with(&LoadOptions::default()) {
                Ok(model) => primitives(&model).for_each(|part| {
                    if let Some(cloud) = part.geometry.get().splat_cloud() {
                        assert_eq!(cloud.clone().drop_non_finite(), 0);
                    }
                }),
                Err(error) => assert!(error.to_string().contains(name), "{error}"),
            }
        }
    };
    for (name, bytes) in samples() {
        check(name, &bytes, <[u8]>::to_vec);
    }
    check("a.ply", text(&[Splat::new(), Splat::new()]).as_bytes(), <[u8]>::to_vec);
    // A change to compressed bytes seldom gets past their checksum.
    #[cfg(feature = "spz")]
    check("a.spz", &super::spz::gunzip(&fixture("v3.spz")), super::spz::gzip);
}
