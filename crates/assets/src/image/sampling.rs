//! Texture filtering on the CPU, for images that are baked from others.

use glam::{IVec2, UVec2, Vec2, Vec4};

use super::Image;
use crate::{Filter, Sampling, Wrap};

/// Texel coordinates are held to this, so that they and their neighbours fit an integer.
const MAX_COORDINATE: Vec2 = Vec2::splat(1e9);

impl Image {
    /// Samples the largest level as a GPU does. `decode` applies to each texel before filtering.
    pub(crate) fn sample(
        &self,
        sampling: Sampling,
        uv: Vec2,
        decode: impl Fn([u8; 4]) -> Vec4,
    ) -> Vec4 {
        let size = UVec2::from(self.size).as_ivec2();
        let texel = |place: IVec2| {
            let [x, y] = [0, 1].map(|axis| wrapped(place[axis], size[axis], sampling.wrap[axis]));
            decode(self.pixel(x, y))
        };
        let place = (uv * size.as_vec2()).max(-MAX_COORDINATE).min(MAX_COORDINATE);
        if sampling.magnify == Filter::Nearest {
            return texel(place.floor().as_ivec2());
        }
        let (corner, weights) = ((place - 0.5).floor().as_ivec2(), (place - 0.5).fract_gl());
        let row = |start: IVec2| texel(start).lerp(texel(start + IVec2::X), weights.x);
        row(corner).lerp(row(corner + IVec2::Y), weights.y)
    }
}

fn wrapped(index: i32, side: i32, wrap: Wrap) -> u32 {
    let inside = match wrap {
        Wrap::Repeat => index.rem_euclid(side),
        Wrap::Clamp => index.clamp(0, side - 1),
        Wrap::Mirror => {
            let in_pair = index.rem_euclid(2 * side);
            in_pair.min(2 * side - 1 - in_pair)
        }
    };
    inside as u32
}
