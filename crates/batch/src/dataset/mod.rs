//! The files of a rendered view: its picture, its AOVs, and the metadata needed to read them.
//!
//! An AOV (arbitrary output variable) is a channel of ground truth, such as depth or ids.

mod job;
mod meta;
mod npy;
mod stale;
mod writer;

use pyrolith_render::Channel;

pub use self::job::DatasetJob;
pub use self::meta::{IdExtent, id_extents};
pub use self::npy::numpy_dtype;
pub use self::stale::remove_stale_aovs;

/// The channels that can be written as arrays beside a picture.
pub fn aov_channels() -> impl Iterator<Item = Channel> {
    Channel::ALL.iter().copied().filter(|channel| channel.is_ground_truth())
}
