//! Runs the programs, and checks what they make.

use std::f64::consts::PI;

use pyrolith::Image;
use pyrolith_testing::program::Program;
use pyrolith_testing::x11::Server;

fn count(image: &Image, holds: impl Fn([u8; 4]) -> bool) -> usize {
    image.pixels().iter().filter(|&&pixel| holds(pixel)).count()
}

#[test]
fn the_game_shows_its_material_and_its_pass_and_keeps_its_components() {
    let server = Server::start();
    let run = Program::new(env!("CARGO_BIN_EXE_arcade")).start_on(&server).finish();
    assert!(run.log().contains("score 4, 2 coins left"), "{}", run.log());

    let image = Image::load(run.path("arcade.png")).unwrap();
    assert_eq!(count(&image, |pixel| pixel == [255, 0, 255, 255]), 160 * 10);
    // A ball of radius 1, seen from 6 away, in 200 rows that span 45°.
    let radius = 100.0 / 35f64.sqrt() / (PI / 8.0).tan();
    let blue = count(&image, |[r, g, b, _]| r < b / 2 && g < b / 2) as f64;
    assert!((blue / (PI * radius * radius) - 1.0).abs() < 0.03, "{blue}");
}

#[test]
fn the_thumbnailer_goes_on_after_a_bad_file() {
    let run = Program::new(env!("CARGO_BIN_EXE_thumbnailer"));
    let run = run.with_argument("bad.glb").with_argument("square.obj");
    std::fs::write(run.path("bad.glb"), "glTF").unwrap();
    std::fs::write(run.path("square.obj"), "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nf 1 2 3 4\n")
        .unwrap();
    let run = run.finish_with(1);
    assert!(run.log().contains("bad.glb") && !run.path("bad.png").exists(), "{}", run.log());

    let image = Image::load(run.path("square.png")).unwrap();
    let is_covered = |pixel: &&[u8; 4]| pixel[3] > 0;
    let width = image.pixels()[64 * 128..][..128].iter().filter(is_covered).count();
    assert!((64..128).contains(&width), "{width}");
    assert!(image.pixels().iter().filter(is_covered).count().abs_diff(width * width) <= 2 * width);
}
