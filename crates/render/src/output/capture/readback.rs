//! A finished still, and the memory that the GPU wrote it to.

use std::sync::Arc;

use bytemuck::Pod;
use pyrolith_assets::{HdrImage, Image};
use pyrolith_gpu::{Buffer, Device, Memory};

use crate::output::capture::tiles::Tile;
use crate::{Channel, Error, Result, Statistics};

/// A plane of more bytes than this is too large to hold on to.
const LARGEST_KEPT: u64 = 64 << 20;

/// The channels of one shot.
pub struct Capture {
    size: [u32; 2],
    exposure: f32,
    planes: Vec<(Channel, Plane)>,
    /// For each tile, what its statistics are summed from.
    counts: Vec<Arc<Buffer>>,
}

/// Where the GPU writes the results of one tile of one shot.
#[derive(Default)]
pub(super) struct Readback {
    pub planes: Vec<(Channel, Arc<Buffer>)>,
    pub counts: Option<Arc<Buffer>>,
}

enum Plane {
    Mapped(Arc<Buffer>),
    /// From several tiles.
    Joined(Vec<u8>),
}

impl Capture {
    pub(super) fn whole(
        size: [u32; 2],
        exposure: f32,
        Readback { planes, counts }: Readback,
    ) -> Self {
        let mapped = planes.into_iter().map(|(channel, buffer)| (channel, Plane::Mapped(buffer)));
        Self { size, exposure, planes: mapped.collect(), counts: Vec::from_iter(counts) }
    }

    pub(super) fn blank(size: [u32; 2], exposure: f32, channels: &[Channel]) -> Self {
        let blank = |&channel: &Channel| (channel, Plane::Joined(vec![0; channel.bytes(size)]));
        Self { size, exposure, planes: channels.iter().map(blank).collect(), counts: Vec::new() }
    }

    pub(super) fn paste(&mut self, tile: &Tile, drawn: &Self) -> Result<()> {
        self.counts.extend(drawn.counts.iter().cloned());
        for (channel, plane) in &mut self.planes {
            if let Plane::Joined(image) = plane {
                tile.paste(&drawn.read(*channel)?, image, channel.bytes([1; 2]));
            }
        }
        Ok(())
    }

    /// Its width and height.
    pub fn size(&self) -> [u32; 2] {
        self.size
    }

    /// The stops that it was exposed by. Its [light](Self::linear) over 2 to that power is the scene's.
    pub fn exposure(&self) -> f32 {
        self.exposure
    }

    /// How much of its picture the scene covers, and how much of that is clipped.
    ///
    /// They are zero unless it was [asked for them](crate::Request::with_statistics).
    pub fn statistics(&self) -> Result<Statistics> {
        Statistics::sum(self.size, &self.counts)
    }

    /// The picture.
    pub fn color(&self) -> Result<Image> {
        let image = Image::from_rgba(self.size, self.read(Channel::Color)?);
        Ok(image.expect("there are four channels for each pixel"))
    }

    /// The picture's light.
    pub fn linear(&self) -> Result<HdrImage> {
        let image = HdrImage::from_rgba(self.size, self.read(Channel::Linear)?);
        Ok(image.expect("there are four channels for each pixel"))
    }

    /// A channel, row by row, as values or as whole pixels: `f32` and `[f32; 3]` both suit normals.
    pub fn read<T: Pod>(&self, channel: Channel) -> Result<Vec<T>> {
        let mut values = bytemuck::zeroed_vec(channel.bytes(self.size) / size_of::<T>().max(1));
        self.read_into(channel, &mut values).map(|()| values)
    }

    /// As [`read`](Self::read), into memory of the caller's, which it must fill exactly.
    pub fn read_into<T: Pod>(&self, channel: Channel, values: &mut [T]) -> Result<()> {
        let fits = size_of_val(values) == channel.bytes(self.size);
        match self.planes.iter().find(|(own, _)| *own == channel && fits) {
            Some((_, Plane::Mapped(buffer))) => buffer.read_into(0, values)?,
            Some((_, Plane::Joined(bytes))) => {
                bytemuck::cast_slice_mut(values).copy_from_slice(bytes)
            }
            None => return Err(Error::NotCaptured(channel)),
        }
        Ok(())
    }
}

/// Memory that the GPU writes and the CPU reads is slow to get, so it is used again.
#[derive(Default)]
pub(crate) struct ReadbackPool(Vec<Arc<Buffer>>);

impl ReadbackPool {
    pub(super) fn keep_only(&mut self, is_useful: impl Fn(usize) -> bool) {
        self.0.retain(|buffer| is_useful(buffer.size() as usize));
    }

    pub(super) fn take(&mut self, device: &Device, bytes: usize) -> Result<Arc<Buffer>> {
        let bytes = bytes as u64;
        let is_free =
            |buffer: &&Arc<Buffer>| Arc::strong_count(buffer) == 1 && buffer.size() == bytes;
        if let Some(free) = self.0.iter().find(is_free) {
            return Ok(free.clone());
        }
        let new = Arc::new(Buffer::new(device, "capture", bytes, Memory::Readback)?);
        self.0.extend((bytes <= LARGEST_KEPT).then(|| new.clone()));
        Ok(new)
    }
}
