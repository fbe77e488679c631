//! The examples that use the GPU layer alone.

use pyrolith::Image;
use pyrolith::glam::{Vec2, Vec3};
use pyrolith_testing::wayland::Compositor;
use pyrolith_testing::x11::{ESCAPE, Server, Window, wait_for};

use crate::support::*;

const SIZE: [u32; 2] = [320, 240];
const BLACK: [u8; 4] = [0, 0, 0, 255];

/// Runs `check` on the example's window, at `SIZE`, and then closes it.
fn watch(name: &str, check: impl FnOnce(&Server, Window)) {
    let server = Server::start();
    let example = Program::example(name).start_on(&server);
    let window = server.window();
    server.resize(window, SIZE);
    check(&server, window);
    server.close(window);
    example.finish();
}

fn wait_to_see(
    what: &str,
    server: &Server,
    window: Window,
    holds: impl Fn(&Image) -> bool,
) -> Image {
    wait_for(what, || Some(server.screenshot(window)).filter(&holds))
}

fn linear(pixel: [u8; 4]) -> Vec3 {
    let decode = |c: f32| if c < 0.04045 { c / 12.92 } else { ((c + 0.055) / 1.055).powf(2.4) };
    Vec3::from([0, 1, 2].map(|i| decode(f32::from(pixel[i]) / 255.0)))
}

/// Each pixel, with its centre in clip space.
fn pixels(image: &Image) -> impl Iterator<Item = (Vec2, [u8; 4])> {
    let [width, height] = image.size();
    let clip = |i: u32, side: u32| (2 * i + 1) as f32 / side as f32 - 1.0;
    (0..height).flat_map(move |y| {
        (0..width).map(move |x| (Vec2::new(clip(x, width), clip(y, height)), image.pixel(x, y)))
    })
}

/// Each pixel's colour is its barycentric coordinates, and it is black outside.
fn is_the_triangle(image: &Image) -> bool {
    pixels(image).all(|(at, pixel)| {
        let top = (0.8 - at.y) / 1.6;
        let weights =
            Vec3::new(top, (1.0 - top) / 2.0 - at.x / 1.6, (1.0 - top) / 2.0 + at.x / 1.6);
        match weights.min_element() {
            ..-0.005 => pixel == BLACK,
            0.005.. => linear(pixel).abs_diff_eq(weights, 0.01),
            _ => true,
        }
    })
}

#[test]
fn triangle() {
    watch("triangle", |server, window| {
        _ = wait_to_see("the triangle", server, window, is_the_triangle)
    });
    assert!(include_str!("../../examples/triangle.rs").lines().count() < 60);
}

#[test]
fn triangle_on_wayland() {
    let compositor = Compositor::start();
    let example = Program::example("triangle").start_under(&compositor);
    wait_for("the triangle", || compositor.window([1280, 720]).filter(is_the_triangle));
    assert!(!example.log().contains("Validation Error"), "{}", example.log());
}

#[test]
fn cube() {
    watch("cube", |server, window| {
        let sky = |pixel| linear(pixel).abs_diff_eq(Vec3::new(0.0, 0.0, 0.1), 0.002);
        let is_drawn = |image: &Image| {
            sky(image.pixel(319, 120))
                && !sky(image.pixel(160, 120))
                && sky(image.pixel(160, 239))
                && sky(image.pixel(160, 0))
        };
        let image = wait_to_see("the cube", server, window, is_drawn);
        // Only depth keeps the far faces, which are drawn later, off the middle of the top.
        let top = Image::from_fn([60, 36], |x, y| image.pixel(130 + x, 56 + y));
        let lit =
            [[255, 200, 0, 255], [200, 40, 0, 255]].map(|texel| linear(texel) * (0.1 + 0.9 * 0.8));
        let shares = lit.map(|color| share(&top, |pixel| linear(pixel).abs_diff_eq(color, 0.01)));
        assert!(shares[0] > 0.2 && shares[1] > 0.2 && shares[0] + shares[1] > 0.7, "{shares:?}");
        // The texture has no blue, so an edge pixel's blue counts its samples of the sky.
        for samples in [1.0, 2.0, 3.0] {
            assert!(
                share(&image, |pixel| (linear(pixel).z - 0.025 * samples).abs() < 0.002) > 0.0002
            );
        }
    });
}

#[test]
fn particles() {
    watch("particles", |server, window| {
        for (cursor, goal) in [([80, 60], Vec2::splat(-0.5)), ([240, 180], Vec2::splat(0.5))] {
            server.move_pointer(cursor);
            wait_to_see("the swarm to circle the cursor", server, window, |image| {
                let lit = Vec::from_iter(pixels(image).filter(|&(_, pixel)| pixel != BLACK));
                lit.len() > 1000 && lit.iter().all(|(at, _)| at.distance(goal) < 0.5)
            });
        }
    });
}

#[test]
fn mesh_shaders() {
    watch("mesh_shaders", |server, window| {
        wait_to_see("a ring of tiles", server, window, |image| {
            (0..16).flat_map(|y| (0..16).map(move |x| [x, y])).all(|[x, y]| {
                let center = (Vec2::new(x as f32, y as f32) + 0.5) / 8.0 - 1.0;
                let is_kept = (0.4..0.9).contains(&center.length());
                let color = (0.5 + 0.5 * center).extend(1.0) * f32::from(is_kept);
                linear(image.pixel(20 * x + 10, 15 * y + 7)).abs_diff_eq(color, 0.01)
            })
        });
    });
}

#[test]
fn queries() {
    let log = Program::example("queries").finish().log();
    let counts = "wall: 5000 pixels\nbackdrop: 15000 pixels\nhidden: 0 pixels\nwork: 12 vertices, 6 triangles\n";
    let time =
        log.split_once(&format!("{counts}time: ")).and_then(|(_, rest)| rest.split_once(" ns"));
    assert!(time.is_some_and(|(nanoseconds, _)| nanoseconds.parse::<u64>().is_ok()), "{log}");
}

#[test]
fn two_windows() {
    let server = Server::start();
    let example = Program::example("two_windows").start_on(&server);
    let [first, second] = ["FIFO", "Immediate"].map(|title| server.window_called(title));
    server.place(second, [500, 0]);
    let shows = |window, color: Vec3| {
        wait_to_see("a spike on the window's colour", &server, window, |image| {
            share(image, |pixel| linear(pixel).abs_diff_eq(color, 0.01)) > 0.89
                && share(image, |pixel| pixel == [255; 4]) > 0.09
        })
    };
    let blue = Vec3::new(0.0, 0.1, 1.0);
    shows(first, Vec3::new(1.0, 0.1, 0.0));
    shows(second, blue);

    server.close(first);
    wait_for("the first window to go", || (server.windows() == [second]).then_some(()));
    server.resize(second, [500, 400]);
    shows(second, blue);
    server.press(&[ESCAPE]);
    assert!(example.finish().log().contains(": 1024x768, 1 modes"));
}

#[test]
fn rays() {
    let image = Image::load(Program::example("rays").finish().path("rays.png")).unwrap();
    let at = |x: f32, z: f32| image.pixel(((x + 4.0) * 32.0) as u32, ((z + 4.0) * 32.0) as u32);
    // Beyond the floor, on it, on the first ball, and in its shadow.
    assert_eq!(
        [at(3.8, 0.0), at(0.0, 0.0), at(1.8, 0.0), at(3.0, 0.0)].map(|pixel| pixel[0] / 4),
        [0, 57, 63, 23]
    );
}
