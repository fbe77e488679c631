//! Many copies of one scene, which differ by what arrays say.

mod array;
mod cameras;
mod layout;
mod worlds;

pub(crate) use self::array::{Poses, ShapedArray, Storage};
pub use self::array::{QuaternionOrder, ScalarType, WorldArray};
pub(crate) use self::cameras::ShapedCameras;
pub use self::cameras::WorldCameras;
pub(crate) use self::layout::Layout;
pub use self::worlds::Worlds;
pub(crate) use self::worlds::{Column, MeteredFor};
use crate::Error;

/// The error for an `argument`. Its `problem` goes on from the argument's name, to make a sentence.
pub(crate) fn invalid(argument: &'static str, problem: impl Into<String>) -> Error {
    Error::InvalidArgument { argument, problem: problem.into() }
}
