//! What the tests of the examples share.

use pyrolith::Image;
pub use pyrolith_testing::program::Program;

pub const ROBOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/robot.gltf");

pub fn share(image: &Image, holds: impl Fn([u8; 4]) -> bool) -> f64 {
    image.pixels().iter().filter(|&&pixel| holds(pixel)).count() as f64
        / image.pixels().len() as f64
}

pub fn is_red([r, g, b, _]: [u8; 4]) -> bool {
    r > 120 && g < r / 2 && b < r / 2
}
