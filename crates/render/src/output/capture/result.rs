//! A finished still.

use std::sync::Arc;

use bytemuck::Pod;
use pyrolith_assets::{HdrImage, Image};

use super::readback::Readback;
use crate::frame::tiles::Tile;
use crate::{Channel, Error, Result, Statistics};

/// The channels of one shot.
pub struct Capture {
    size: [u32; 2],
    exposure: f32,
    pixels: Pixels,
}

enum Pixels {
    /// One view of the memory that the GPU wrote for a whole batch.
    Mapped { batch: Arc<Readback>, view: usize },
    /// An image that was joined from several tiles.
    Joined { planes: Vec<(Channel, Vec<u8>)>, statistics: Statistics },
}

impl Capture {
    pub(crate) fn of_view(
        size: [u32; 2],
        exposure: f32,
        batch: Arc<Readback>,
        view: usize,
    ) -> Self {
        Self { size, exposure, pixels: Pixels::Mapped { batch, view } }
    }

    pub(super) fn blank(size: [u32; 2], exposure: f32, channels: &[Channel]) -> Self {
        let planes =
            channels.iter().map(|&channel| (channel, vec![0; channel.bytes(size)])).collect();
        let statistics = Statistics { pixels: size[0] * size[1], ..Statistics::default() };
        Self { size, exposure, pixels: Pixels::Joined { planes, statistics } }
    }

    /// Copies the capture of a tile into one that was [`blank`](Self::blank).
    pub(super) fn paste(&mut self, tile: &Tile, drawn: &Self) -> Result<()> {
        if let Pixels::Joined { planes, statistics } = &mut self.pixels {
            drawn.add_counts_to(statistics)?;
            for (channel, image) in planes {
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
        if let Pixels::Joined { statistics, .. } = self.pixels {
            return Ok(statistics);
        }
        let mut statistics =
            Statistics { pixels: self.size[0] * self.size[1], ..Statistics::default() };
        self.add_counts_to(&mut statistics)?;
        Ok(statistics)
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
        self.read_into(channel, &mut values)?;
        Ok(values)
    }

    /// As [`read`](Self::read), into memory of the caller's, which it must fill exactly.
    pub fn read_into<T: Pod>(&self, channel: Channel, values: &mut [T]) -> Result<()> {
        let bytes = channel.bytes(self.size);
        if size_of_val(values) != bytes {
            return Err(Error::NotCaptured(channel));
        }
        match &self.pixels {
            Pixels::Mapped { batch, view } => {
                plane(&batch.planes, channel)?.read_into((view * bytes) as u64, values)?;
            }
            Pixels::Joined { planes, .. } => {
                bytemuck::cast_slice_mut(values).copy_from_slice(plane(planes, channel)?);
            }
        }
        Ok(())
    }

    fn add_counts_to(&self, statistics: &mut Statistics) -> Result<()> {
        if let Pixels::Mapped { batch, view } = &self.pixels
            && let Some((buffer, words)) = &batch.counts
        {
            statistics.add_counts(&buffer.read((4 * view * words) as u64, *words)?);
        }
        Ok(())
    }
}

fn plane<T>(planes: &[(Channel, T)], channel: Channel) -> Result<&T> {
    let found = planes.iter().find(|(own, _)| *own == channel);
    found.map(|(_, plane)| plane).ok_or(Error::NotCaptured(channel))
}

impl std::fmt::Debug for Capture {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Capture")
            .field("size", &self.size)
            .field("exposure", &self.exposure)
            .finish_non_exhaustive()
    }
}
