//! The kinds of asset that the cache loads.

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::handle::HandleExt;
use crate::internal::Origin;
use crate::{Font, HdrImage, Image, LoadOptions, Model, Result, Source};

/// What [`Assets`](crate::Assets) loads: a [`Model`], an [`Image`], an [`HdrImage`] or a [`Font`].
pub trait Asset: AssetKind {}

impl<T: AssetKind> Asset for T {}

/// How one kind of asset is loaded. Other crates cannot name this trait, which seals [`Asset`].
pub trait AssetKind: Sized + Send + Sync + 'static {
    const KIND: &str;
    const USES_OTHER_ASSETS: bool = false;

    fn read(source: &Source, options: &LoadOptions) -> Result<Self>;
    /// The asset's value while it loads.
    fn loading_value(source: &Source) -> Self;
    /// The asset's value if it cannot be loaded.
    fn placeholder(source: &Source) -> Self;
    fn bytes_in_memory(&self) -> usize;

    /// The other files whose change means that the asset must be read again.
    fn other_files(&self) -> Vec<PathBuf> {
        Vec::new()
    }

    fn seems_truncated(&self) -> bool {
        false
    }

    fn warnings(&self) -> &[String] {
        &[]
    }
}

impl AssetKind for Model {
    const KIND: &str = "model";
    const USES_OTHER_ASSETS: bool = true;

    fn read(source: &Source, options: &LoadOptions) -> Result<Self> {
        Self::load_with(source.clone(), options)
    }

    fn loading_value(source: &Source) -> Self {
        Self { source: Some(source.clone()), ..Self::default() }
    }

    /// The placeholder has no nodes, since one could be mistaken for a node of the real model. A
    /// scene shows a cube for it.
    fn placeholder(source: &Source) -> Self {
        Self { is_placeholder: true, ..Self::loading_value(source) }
    }

    fn bytes_in_memory(&self) -> usize {
        let geometries = self.primitives().map(|part| (part.geometry.id(), &part.geometry));
        let geometries: BTreeMap<_, _> = geometries.collect();
        let own_images = self.images().into_iter().filter(|image| file_of(image).is_none());
        size_of_val(self.nodes())
            + geometries.values().map(|geometry| geometry.get().bytes_in_memory()).sum::<usize>()
            + own_images.map(|image| image.get().bytes_in_memory()).sum::<usize>()
    }

    fn other_files(&self) -> Vec<PathBuf> {
        let reload_themselves: Vec<_> = self.images().iter().filter_map(file_of).collect();
        let files = self.files()[1..].iter().chain(self.missing_files());
        let files = files.map(|path| Source::from(path).path().to_owned());
        files.filter(|path| !reload_themselves.contains(path)).collect()
    }

    fn seems_truncated(&self) -> bool {
        self.is_damaged || !self.has_geometry()
    }

    fn warnings(&self) -> &[String] {
        Self::warnings(self)
    }
}

fn file_of(image: &crate::Handle<Image>) -> Option<PathBuf> {
    match image.origin()? {
        Origin::File(source) => Some(source.path().into()),
        _ => None,
    }
}

impl AssetKind for Image {
    const KIND: &str = "image";

    fn read(source: &Source, options: &LoadOptions) -> Result<Self> {
        Self::load_with(source.spelling(), options)
    }

    /// This texel is mid-grey as a colour, and flat as a normal map.
    fn loading_value(_: &Source) -> Self {
        Self::from_fn([1, 1], |_, _| [128, 128, 128, 255])
    }

    fn placeholder(_: &Source) -> Self {
        Self::placeholder()
    }

    fn bytes_in_memory(&self) -> usize {
        match self.bc7_levels() {
            [] => self.size().iter().fold(self.texel_bytes(), |bytes, &side| bytes * side as usize),
            levels => levels.iter().map(Vec::len).sum(),
        }
    }
}

impl AssetKind for HdrImage {
    const KIND: &str = "environment";

    fn read(source: &Source, options: &LoadOptions) -> Result<Self> {
        Self::load_with(source.spelling(), options)
    }

    fn loading_value(_: &Source) -> Self {
        Self::from_fn([2, 1], |_, _| [0.5; 4])
    }

    fn placeholder(_: &Source) -> Self {
        Self::placeholder()
    }

    fn bytes_in_memory(&self) -> usize {
        size_of_val(self.pixels())
    }
}

impl AssetKind for Font {
    const KIND: &str = "font";

    fn read(source: &Source, options: &LoadOptions) -> Result<Self> {
        Self::load_with(source.spelling(), options)
    }

    fn loading_value(_: &Source) -> Self {
        Self::default()
    }

    fn placeholder(_: &Source) -> Self {
        Self::default()
    }

    fn bytes_in_memory(&self) -> usize {
        self.bytes().len()
    }
}
