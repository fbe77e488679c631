//! Writes one capture as a picture, an array for each AOV, and a `meta.json`.

use std::path::{Path, PathBuf};

use glam::Vec3;
use pyrolith_assets::internal::files::write_atomically;
use pyrolith_render::{Capture, Channel};
use pyrolith_scene::Scene;
use pyrolith_staging::{Space, TimedCamera};

use super::meta::{Meta, NamedLabel, id_extents};
use super::{aov_channels, npy, remove_stale_aovs};
use crate::Result;

/// Writes the views of one scene, on any thread.
#[derive(Debug)]
pub(super) struct Writer {
    aovs: Vec<Channel>,
    /// Whether each picture has a `meta.json`.
    writes_meta: bool,
    labels: Vec<NamedLabel>,
    space: Space,
}

impl Writer {
    /// A picture with no `aovs` gets a `meta.json` only if the writer `records_exposure`.
    pub fn new(scene: &Scene, aovs: &[Channel], space: Space, records_exposure: bool) -> Self {
        let aovs: Vec<_> = aov_channels().filter(|channel| aovs.contains(channel)).collect();
        let writes_meta = records_exposure || !aovs.is_empty();
        let labels = if writes_meta { NamedLabel::all(scene) } else { Vec::new() };
        Self { aovs, writes_meta, labels, space }
    }

    /// The channels that a capture must hold to be written to `picture`.
    pub fn channels(&self, picture: &Path) -> Vec<Channel> {
        let mut channels = vec![if is_exr(picture) { Channel::Linear } else { Channel::Color }];
        channels.extend(&self.aovs);
        if self.writes_meta {
            channels.push(Channel::Id);
        }
        channels
    }

    /// The picture, and each file that goes beside it.
    pub fn paths(&self, picture: &Path) -> Vec<PathBuf> {
        let mut paths = vec![picture.to_owned()];
        paths.extend(self.aovs.iter().map(|&channel| array_path(picture, channel)));
        if self.writes_meta {
            paths.push(meta_path(picture));
        }
        paths
    }

    /// Writes each of the [`paths`](Self::paths) atomically.
    pub fn write(&self, capture: &Capture, view: &TimedCamera, picture: &Path) -> Result<()> {
        if is_exr(picture) {
            capture.linear()?.save(picture)?;
        } else {
            capture.color()?.save(picture)?;
        }
        remove_stale_aovs(picture, self.writes_meta)?;
        for &channel in &self.aovs {
            self.write_array(capture, channel, &array_path(picture, channel))?;
        }
        if self.writes_meta {
            let size = capture.size();
            let extents = id_extents(&capture.read(Channel::Id)?, size[0]);
            let mut meta = Meta::new(view, size, &self.space, &self.labels, &extents);
            meta.exposure = capture.exposure();
            meta.format = picture.extension().unwrap_or_default().to_string_lossy().into();
            meta.aovs = self.aovs.iter().map(|channel| channel.name()).collect();
            let text = serde_json::to_string(&meta).expect("metadata is JSON") + "\n";
            write_atomically(&meta_path(picture), text.as_bytes())?;
        }
        Ok(())
    }

    fn write_array(&self, capture: &Capture, channel: Channel, path: &Path) -> Result<()> {
        let mut file = npy::zeroed(channel, capture.size());
        let header_length = file.len() - channel.bytes(capture.size());
        let values = &mut file[header_length..];
        capture.read_into(channel, values)?;
        if channel == Channel::Normal && self.space.is_rotated() {
            for bytes in values.as_chunks_mut::<{ size_of::<Vec3>() }>().0 {
                *bytes = bytemuck::cast(self.space.direction_in_world(bytemuck::cast(*bytes)));
            }
        }
        Ok(write_atomically(path, &file)?)
    }
}

pub(super) fn array_path(picture: &Path, channel: Channel) -> PathBuf {
    picture.with_extension(format!("{}.npy", channel.name()))
}

pub(super) fn meta_path(picture: &Path) -> PathBuf {
    picture.with_extension("meta.json")
}

/// Whether a picture holds linear light.
pub(super) fn is_exr(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("exr"))
}
