//! The files of one view: its picture, its ground truth, and what is needed to read them.

mod meta;
mod nerf;
mod nerf_lens;
mod npy;
mod space;
mod stale;

use std::path::{Path, PathBuf};

use glam::Vec3;
use pyrolith_assets::files::write_atomically;
use pyrolith_render::{Capture, Channel};
use pyrolith_scene::{Camera, Scene};

pub use self::meta::{IdExtent, id_extents};
use self::meta::{Meta, NamedLabel};
pub(crate) use self::nerf::has_added_keys;
pub use self::nerf::{CameraList, has_same_aspect, write_cameras};
pub use self::space::Space;
pub use self::stale::remove_stale_aovs;
use crate::Result;

/// The ground truth that can be written, by the names that its files and options have.
pub const AOVS: [(&str, Channel); 6] = [
    ("depth", Channel::Depth),
    ("normal", Channel::Normal),
    ("id", Channel::Id),
    ("class", Channel::Class),
    ("base_color", Channel::BaseColor),
    ("motion", Channel::Motion),
];

/// Writes the views of one scene, on any thread.
pub struct Writer {
    aovs: Vec<(&'static str, Channel)>,
    /// Whether each picture has a `meta.json`.
    writes_meta: bool,
    named: Vec<NamedLabel>,
    space: Space,
}

impl Writer {
    /// For pictures with this ground truth beside them. One with none has a `meta.json` only if it
    /// `records_exposure`.
    pub fn new(scene: &Scene, aovs: &[Channel], space: Space, records_exposure: bool) -> Self {
        let aovs: Vec<_> = AOVS.into_iter().filter(|(_, channel)| aovs.contains(channel)).collect();
        let writes_meta = records_exposure || !aovs.is_empty();
        Self {
            named: if writes_meta { NamedLabel::all(scene) } else { Vec::new() },
            writes_meta,
            aovs,
            space,
        }
    }

    /// What a capture must hold to be written to `picture`.
    pub fn channels(&self, picture: &Path) -> Vec<Channel> {
        let shown = if is_exr(picture) { Channel::Linear } else { Channel::Color };
        let aovs = self.aovs.iter().map(|&(_, channel)| channel);
        [shown].into_iter().chain(aovs).chain(self.writes_meta.then_some(Channel::Id)).collect()
    }

    /// The picture, and each file that goes beside it.
    pub fn paths(&self, picture: &Path) -> Vec<PathBuf> {
        let arrays = self.aovs.iter().map(|(name, _)| format!("{name}.npy"));
        let endings = arrays.chain(self.writes_meta.then(|| "meta.json".into()));
        [picture.into()]
            .into_iter()
            .chain(endings.map(|ending| picture.with_extension(ending)))
            .collect()
    }

    /// Writes each of the [`paths`](Self::paths), whole or not at all. `time` is that of the pose.
    pub fn write(
        &self,
        capture: &Capture,
        camera: &Camera,
        time: Option<f32>,
        picture: &Path,
    ) -> Result<()> {
        if is_exr(picture) {
            capture.linear()?.save(picture)?;
        } else {
            capture.color()?.save(picture)?;
        }
        remove_stale_aovs(picture, self.writes_meta)?;
        let [_, arrays @ .., meta] = &self.paths(picture)[..] else { return Ok(()) };
        for (&(_, channel), path) in self.aovs.iter().zip(arrays) {
            let mut file = npy::zeroed(channel, capture.size());
            let start = file.len() - channel.bytes(capture.size());
            capture.read_into(channel, &mut file[start..])?;
            if channel == Channel::Normal && self.space.is_rotated() {
                for bytes in file[start..].as_chunks_mut::<12>().0 {
                    let turned = self.space.direction(bytemuck::cast::<_, Vec3>(*bytes));
                    *bytes = bytemuck::cast(turned);
                }
            }
            write_atomically(path, &file)?;
        }
        let seen = id_extents(&capture.read(Channel::Id)?, capture.size()[0]);
        let mut described =
            Meta::new(camera, capture.size(), time, &self.space, &self.named, &seen);
        described.exposure = capture.exposure();
        described.format = picture.extension().unwrap_or_default().to_string_lossy().into();
        described.aovs = self.aovs.iter().map(|&(name, _)| name).collect();
        Ok(write_atomically(
            meta,
            (serde_json::to_string(&described).expect("it is JSON") + "\n").as_bytes(),
        )?)
    }
}

/// Whether a picture holds linear light.
pub fn is_exr(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("exr"))
}
