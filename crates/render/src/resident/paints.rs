//! The images of canvases and of screen text.

use std::collections::hash_map::Entry;

use pyrolith_assets::{self as assets, AssetId, Handle};
use pyrolith_gpu::{Format, Image, ImageDesc, ImageUsage, Layout, Result};
use pyrolith_graph::{Graph, ImageHandle};
use rustc_hash::FxHashMap;

use super::ImmediateContext;

/// The images that the last canvas painted with, each with its version.
#[derive(Default)]
pub(crate) struct PaintCache(FxHashMap<AssetId, (u64, Image)>);

impl PaintCache {
    /// Uploads those of `images` that are new, and drops all others.
    pub fn prepare<'a>(
        &mut self,
        immediate: &mut ImmediateContext,
        images: impl Iterator<Item = &'a Handle<assets::Image>>,
    ) -> Result<()> {
        let mut previous = std::mem::take(&mut self.0);
        for source in images {
            let (id, version) = (source.id(), source.version());
            if let Some(known) = previous.remove(&id).filter(|known| known.0 == version) {
                self.0.insert(id, known);
            } else if let Entry::Vacant(entry) = self.0.entry(id) {
                let texels = source.get();
                let usage = ImageUsage::SAMPLED | ImageUsage::COPY;
                let desc = ImageDesc::new(texels.size(), Format::Rgba8Unorm).with_usage(usage);
                let image = Image::new(&immediate.device, "paint", desc)?;
                immediate.uploader.write_image(&image, texels.pixels().as_flattened())?;
                entry.insert((version, image));
            }
        }
        Ok(())
    }

    /// `image` must have been [prepared](Self::prepare).
    pub fn import(&self, graph: &mut Graph, image: &Handle<assets::Image>) -> ImageHandle {
        graph.import_image("paint", &self.0[&image.id()].1, Layout::Sampled, Layout::Sampled)
    }
}
