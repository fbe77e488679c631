//! The examples that extend the renderer.

use pyrolith::Image;

use crate::support::*;

fn is_blue([r, g, b, _]: [u8; 4]) -> bool {
    b > 120 && r < b / 2 && g < b / 3 * 2
}

#[test]
fn custom_material() {
    let run = Program::example("custom_material").finish();
    let image = Image::load(run.path("custom_material.png")).unwrap();
    // Going down through a ball's middle, its ribbon comes and goes once for each turn in sight.
    let bands = |x, is_paint: fn([u8; 4]) -> bool| {
        (1..320)
            .filter(|&y| is_paint(image.pixel(x, y)) && !is_paint(image.pixel(x, y - 1)))
            .count()
    };
    let (coarse, fine) = (bands(140, is_red), bands(290, is_blue));
    assert!(coarse >= 2 && fine > coarse, "{coarse} and {fine}");
    assert!(share(&image, is_red) > 0.02 && share(&image, is_blue) > 0.02);
}

#[test]
fn custom_pass() {
    let run = Program::example("custom_pass").finish();
    let image = Image::load(run.path("custom_pass.png")).unwrap();
    let (hidden, seen, sky) = (image.pixel(235, 165), image.pixel(270, 165), image.pixel(460, 20));
    assert!(hidden[0] > hidden[2] + 60 && seen[0] < seen[2], "{hidden:?} and {seen:?}");
    assert!(sky[2] > sky[0] + 25, "{sky:?}");
    let graph = std::fs::read_to_string(run.path("frame.dot")).unwrap();
    assert!(graph.contains("\"fog\"") && graph.contains("\"x-ray\""), "{graph}");
}

/// No event reaches the window, so only the saving can wake it.
#[cfg(feature = "window")]
#[test]
fn hot_reload() {
    use pyrolith_testing::x11::{Server, wait_for};

    let (server, folder) = (Server::start(), tempfile::tempdir().unwrap());
    let (path, text) =
        (folder.path().join("a.comp"), include_str!("../../examples/shaders/vignette.comp"));
    let save = |edge| std::fs::write(&path, text.replace("vec3(0.0, 0.1, 0.8)", edge)).unwrap();
    save("vec3(0, 0, 1)");
    let example = Program::example("hot_reload").with_argument(&path).start_on(&server);
    let window = server.window();
    // The colour of a corner, and whether there is the red writing of an error.
    let until = |what, expected: ([u8; 4], bool)| {
        wait_for(what, || {
            let picture = server.screenshot(window);
            let top = Image::from_fn([640, 100], |x, y| picture.pixel(x, y));
            ((picture.pixel(638, 478), share(&top, is_red) > 0.002) == expected).then_some(())
        });
    };
    until("the filter", ([0, 0, 255, 255], false));
    save("vec3(0, 1, 0)");
    until("the edit", ([0, 255, 0, 255], false));
    save("oops");
    until("the error over the old picture", ([0, 255, 0, 255], true));
    save("vec3(0, 1, 1)");
    until("the mending", ([0, 255, 255, 255], false));
    server.close(window);
    example.finish();
}
