//! Whatever is done to a file, it is refused by name or gives geometry that is safe to draw.

use pyrolith_assets::LoadOptions;

use crate::support::*;
use crate::{ply, stl};

const WORDS: [&str; 10] = ["-1", "0", "1e39", "nan", "4294967295", "\n", " ", "/", "\\\n", "\0"];

pub fn mutated(clean: &[u8], random: &mut fastrand::Rng) -> Vec<u8> {
    let mut bytes = clean.to_vec();
    for _ in 0..random.usize(1..4) {
        let start = random.usize(..=bytes.len());
        let end = bytes.len().min(start + random.usize(..4));
        match random.u8(..8) {
            0 => bytes.truncate(start),
            1..4 => bytes[start..end].fill(random.u8(..)),
            _ => _ = bytes.splice(start..end, random.choice(WORDS).unwrap().bytes()),
        }
    }
    bytes
}

#[test]
fn a_damaged_file_never_gives_an_index_or_a_position_that_is_out_of_range() {
    let obj =
        format!("{SQUARE}{ATTRIBUTES}o a\ns 1\nf 1/1/1 2/2/1 3/3/1\nf -4 -3 -2 -1\nl 1 2\np 3\n");
    let mtl = "newmtl m\nKd 1 0 0\nNs 9\nd 0.5\nillum 7\nbump -bm 2 -s 1 2 a.png\nmap_d a.png\n";
    let cases = [
        (Folder::new(), "a.obj", obj.into()),
        (Folder::with_material("").with_image("a.png", &[RED, BLUE]), "a.mtl", mtl.into()),
        (Folder::of("a.stl", ""), "a.stl", stl::text().into()),
        (Folder::of("a.stl", ""), "a.stl", stl::binary(b"", u32::to_le_bytes, [0x801F; 2])),
        (Folder::of("a.ply", ""), "a.ply", ply::text().into()),
        (Folder::of("a.ply", ""), "a.ply", ply::binary("big", u32::to_be_bytes)),
    ];
    let mut random = fastrand::Rng::with_seed(4);
    for (mut folder, name, clean) in cases {
        for _ in 0..400 {
            folder = folder.with(name, mutated(&clean, &mut random));
            match folder.load_with(&LoadOptions::default()) {
                Ok(model) => primitives(&model).for_each(|part| {
                    assert!(triangles(&part.geometry.get()).flatten().all(|p| p.is_finite()));
                }),
                Err(error) => assert!(error.to_string().contains(name), "{error}"),
            }
        }
    }
}
