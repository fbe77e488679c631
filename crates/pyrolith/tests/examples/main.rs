//! Runs each example, under validation, and checks what it shows.

#[cfg(feature = "compiler")]
mod extending;
#[cfg(feature = "window")]
mod games;
#[cfg(all(feature = "compiler", feature = "window"))]
mod gpu_layer;
mod support;

use pyrolith::Image;

use crate::support::*;

#[test]
fn thumbnail() {
    let run = Program::example("thumbnail").with_argument(ROBOT).finish();
    assert!(share(&Image::load(run.path("thumbnail.png")).unwrap(), is_red) > 0.02);
}
