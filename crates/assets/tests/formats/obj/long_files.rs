//! Files of several blocks, which are read on several threads.

use std::sync::{Arc, Mutex};

use glam::Vec3;
use pyrolith_assets::LoadOptions;

use crate::support::*;

const BLOCK: usize = 1 << 20;

/// A comment line of `length` bytes.
fn filler(length: usize) -> String {
    format!("#{}\n", "-".repeat(length - 2))
}

#[test]
fn a_block_may_end_at_any_byte() {
    let head = format!("mtllib a.mtl\n{SQUARE}g wall\nusemtl m\ns 1\n");
    let tail = "v 2 \\\r\n2 0\r\nf -5 \\\r-4 \\\n-1\rf 1 2 3\r\n";
    let folder = |text: String| Folder::with_material("Kd 1 0 0").with("a.obj", text);
    let clean = folder(format!("{head}v 2 2 0\nf 1 2 5\nf 1 2 3\n"));
    for before in 0..tail.len() + 3 {
        let text = format!("{head}{}{tail}", filler(BLOCK + 2 - head.len() - before));
        assert_twins(&folder(text.clone()), &clean, &[]);
        folder(text + "f 1 2 6").assert_refused("line 16: the index 6");
    }
}

#[test]
fn indices_state_and_line_numbers_run_through_many_blocks_and_batches() {
    const FACES: usize = 170_000;
    let face = |x: usize| {
        let group = if x == 1000 { "g rest\nusemtl m\n" } else { "" };
        format!("{group}v {x} 0 0\nv {x} 1 0\nv {x} 0 1\nvt {x} 1\nf -3/-1 -2/-1 -1/-1\n")
    };
    let text = format!("mtllib a.mtl\n{}", (0..FACES).map(face).collect::<String>());
    let folder = Folder::with_material("Kd 1 0 0").with("a.obj", &text);
    let model = folder.load();
    let mut seen = Vec::new();
    for part in primitives(&model) {
        let (geometry, is_red) = (part.geometry.get(), part.material.get().base_color.y == 0.0);
        for (corners, [a, b, c]) in geometry.triangles().zip(triangles(&geometry)) {
            assert_eq!([b - a, c - a], [Vec3::Y, Vec3::Z]);
            assert_eq!(geometry.vertices().uv_sets[0][corners[0]].x, a.x);
            assert_eq!(is_red, a.x >= 1000.0);
            seen.push(a.x as usize);
        }
    }
    seen.sort_unstable();
    assert!(seen.into_iter().eq(0..FACES));
    assert_eq!(model.nodes().len(), 2);
    let last = text.lines().count() + 1;
    folder.with("a.obj", text + "v 1 2").assert_refused(&format!("line {last}: a number"));
}

#[test]
fn the_first_of_several_faults_is_the_one_reported() {
    for (fault, expected) in [("f 1 2 0\n", "line 10: the index 0"), ("v x\n", "line 10: \"x\"")] {
        square(&(filler(BLOCK) + fault).repeat(4)).assert_refused(expected);
    }
    let model = square(&(filler(BLOCK) + "f 1/9 2 3\n").repeat(4)).load();
    assert_warns(&model, &["line 10,"]);
}

#[test]
fn progress_rises_to_one() {
    let shares = Arc::new(Mutex::new(Vec::new()));
    let seen = Arc::clone(&shares);
    let options = LoadOptions::default().progress(move |share| seen.lock().unwrap().push(share));
    let blocks = |line: &str| (line.repeat(2) + &filler(BLOCK)).repeat(4);
    square(&(blocks("v 0 0 0\n") + &blocks("f 1 2 3\n"))).load_with(&options).unwrap();
    let shares = shares.lock().unwrap();
    assert!(shares.len() > 8 && shares.is_sorted() && shares.ends_with(&[1.0]), "{shares:?}");
}
