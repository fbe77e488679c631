//! The examples of `App`.

use pyrolith::Image;
use pyrolith_testing::x11::{ESCAPE, Server, wait_for};

use crate::support::*;

#[test]
fn viewer() {
    let server = Server::start();
    let example = Program::example("viewer").with_argument(ROBOT).start_on(&server);
    let window = server.window();
    server.resize(window, [320, 240]);
    wait_for("the robot", || (share(&server.screenshot(window), is_red) > 0.02).then_some(()));
    server.close(window);
    example.finish();
}

#[test]
fn game() {
    let server = Server::start();
    let example = Program::example("game").start_on(&server);
    let window = server.window();
    server.resize(window, [320, 240]);
    let score = || {
        let picture = server.screenshot(window);
        Image::from_fn(
            [220, 50],
            |x, y| if picture.pixel(x, y) == [255; 4] { [255; 4] } else { [0; 4] },
        )
    };
    let no_coins = wait_for("the score", || {
        Some(score()).filter(|score| share(score, |pixel| pixel[0] > 0) > 0.01)
    });
    server.key('s', true);
    wait_for("the robot to reach a coin", || (score() != no_coins).then_some(()));
    server.key('s', false);
    server.press(&[ESCAPE]);
    example.finish();
}
