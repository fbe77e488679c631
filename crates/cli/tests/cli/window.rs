//! The real window, under Xvfb. With `--validate`, exit status 0 means no error and no leak.

use std::fs::File;

use pyrolith::Image;
use pyrolith_testing::wayland::{Compositor, SCREEN};
use pyrolith_testing::x11::{F9, Process, Server, wait_for};

use crate::support::*;

const VIEW: &str = "--azimuth 10 --samples 1 --background #204060";

fn open(server: &Server, folder: &Folder, options: &str) -> Process {
    start(server, folder, &format!("model.gltf --panels off {VIEW} {options}"))
}

pub fn start(server: &Server, folder: &Folder, arguments: &str) -> Process {
    let mut command = folder.command(&format!("view --validate --verbose {arguments}"));
    command.env("DISPLAY", &server.display).env("WINIT_X11_SCALE_FACTOR", "1");
    command
        .env("XDG_STATE_HOME", folder.path("state"))
        .stderr(File::create(folder.path("log")).unwrap());
    Process(command.spawn().unwrap())
}

/// Returns the log.
pub fn assert_exits_cleanly(mut viewer: Process, folder: &Folder) -> String {
    let status = wait_for("the viewer to exit", || viewer.0.try_wait().unwrap());
    let log = std::fs::read_to_string(folder.path("log")).unwrap();
    assert!(status.success(), "{log}");
    log
}

fn red_share(image: &Image) -> f64 {
    share(image, |[r, g, ..]| r > 200 && g < 100)
}

#[test]
fn the_window_survives_resizing_minimising_and_closing() {
    let (server, folder) = (Server::start(), Folder::new());
    let viewer = open(&server, &folder, "--size 160x120");
    let window = server.window();
    let shows_the_model = || {
        let image = server.screenshot(window);
        let [width, height] = image.size();
        (image.pixel(width - 1, height - 1) == [0x20, 0x40, 0x60, 255] && red_share(&image) > 0.02)
            .then_some(())
    };
    wait_for("the first frame", shows_the_model);
    let pipelines = |log: &str| log.matches("built the pipeline").count();
    let at_first = pipelines(&std::fs::read_to_string(folder.path("log")).unwrap());

    for size in [[400, 300], [1, 1], [97, 211], [333, 222]] {
        server.resize(window, size);
        if size != [1, 1] {
            wait_for("a frame of the new size", shows_the_model);
        }
    }
    // The resizes come faster than the program can follow, so that swapchains go out of date under it.
    (0..200).for_each(|step| server.resize(window, [100 + step, 300 - step]));
    server.minimise(window);
    server.resize(window, [500, 400]);
    server.restore(window);
    wait_for("a frame after restoring", shows_the_model);

    server.close(window);
    let log = assert_exits_cleanly(viewer, &folder);
    assert!(at_first > 0 && pipelines(&log) == at_first, "{log}");
    assert!(log.contains("swapchain of 500x400 in Bgra8Srgb"), "{log}");
}

#[test]
fn the_mouse_and_keys_move_the_camera() {
    let (server, folder) = (Server::start(), Folder::new());
    let viewer = open(&server, &folder, "--size 200x200 --vsync off");
    let window = server.window();
    let red = || red_share(&server.screenshot(window));
    let mut before = wait_for("the first frame", || Some(red()).filter(|&red| red > 0.0));
    let mut shrinks =
        |what| before = wait_for(what, || Some(red()).filter(|&red| red < 0.9 * before));

    server.drag(5, [40, 40], [0, 0]);
    shrinks("the wheel to zoom out");
    server.drag(1, [40, 40], [-40, 0]);
    shrinks("the left button to turn the model away");
    server.key('s', true);
    shrinks("S to fly back");
    server.key('s', false);
    server.drag(3, [40, 40], [400, 0]);
    wait_for("the right button to pan the model out of view", || (red() == 0.0).then_some(()));
    server.close(window);
    assert_exits_cleanly(viewer, &folder);
}

#[test]
fn a_screenshot_after_some_frames_is_the_rendered_picture() {
    let (server, folder) = (Server::start(), Folder::new());
    assert_exits_cleanly(
        open(&server, &folder, "--size 90x60 --frames 5 --screenshot shot.png"),
        &folder,
    );
    let rendered = folder.render("model.gltf", &format!("--size 90x60 {VIEW}"));
    assert_eq!(Image::load(folder.path("shot.png")).unwrap(), rendered);
}

#[test]
fn on_wayland_the_compositor_shows_the_rendered_picture() {
    let (compositor, folder) = (Compositor::start(), Folder::new());
    let view = format!("view model.gltf --validate --panels off --size 160x120 {VIEW}");
    let still = format!("render model.gltf -o still.png --size 160x120 {VIEW}");
    run(compositor.serve(&mut folder.command(&still))).exits(0, "");
    let rendered = Image::load(folder.path("still.png")).unwrap();
    let mut endless = folder.command(&view);
    endless
        .env("XDG_STATE_HOME", folder.path("state"))
        .stderr(File::create(folder.path("log")).unwrap());
    let viewer = Process(compositor.serve(&mut endless).spawn().unwrap());
    wait_for("the picture", || compositor.window([160, 120]).filter(|shown| *shown == rendered));
    drop(viewer);
    run(compositor.serve(
        &mut folder.command(&format!("{view} --frames 5 --present-mode mailbox --verbose")),
    ))
    .exits(0, "sRGB, mailbox");
    let report = run(compositor.serve(&mut folder.command("doctor --json --monitors"))).json();
    assert_eq!(report["monitors"][0]["modes"][0]["size"], serde_json::json!(SCREEN));
}

#[test]
fn the_options_for_presenting_reach_the_swapchain_or_are_refused_by_name() {
    let (server, folder) = (Server::start(), Folder::new());
    let view = |options: &str| {
        let view = format!(
            "view model.gltf --validate --verbose --frames 3 --panels off --size 32x32 {VIEW}"
        );
        run(folder.command(&format!("{view} {options}")).env("DISPLAY", &server.display))
    };
    view("--present-mode fifo-relaxed --swapchain-images 6 --frame-latency 1")
        .exits(0, "sRGB, relaxed FIFO, 6 images");
    view("--color-space hdr10").exits(1, "does not offer the colour space HDR10. Use sRGB");
    view("--swapchain-images 900").exits(1, "does not offer an image count of 900");
    view("--hdr-nits 100,400").exits(2, "needs --color-space");
    view("--color-space scrgb --hdr-nits 400,100").exits(2, "in that order");
}

#[test]
fn the_capture_key_asks_for_renderdoc() {
    let (server, folder) = (Server::start(), Folder::new());
    let viewer = open(&server, &folder, "--size 32x32");
    let window = server.window();
    wait_for("the first frame", || (red_share(&server.screenshot(window)) > 0.0).then_some(()));
    server.press(&[F9]);
    let log = || std::fs::read_to_string(folder.path("log")).unwrap();
    wait_for("the warning", || log().contains("RenderDoc is not attached").then_some(()));
    server.close(window);
    assert_exits_cleanly(viewer, &folder);
}
