//! The sums of a batch's paths, and the image that they make.

use pyrolith_denoise::Denoiser;
use pyrolith_gpu::{Buffer, Format, Memory};
use pyrolith_graph::{Bindings, BufferHandle, Graph, ImageHandle};

use crate::frame::{FrameContext, History, ViewBatch};
use crate::resident::ImmediateContext;
use crate::shaders::{Film, ResolveFilm};
use crate::{Background, Error, Result, Settings};

/// The film's keys in the history.
const LIGHT: &str = "film light";
const ALBEDO: &str = "film albedo";
const NORMALS: &str = "film normals";

type Pixel = [f32; 4];

/// The film in one graph.
#[derive(Clone, Copy)]
pub(super) struct FilmPlanes {
    light: BufferHandle,
    /// The denoiser's albedo and normals.
    guides: Option<[BufferHandle; 2]>,
}

impl FilmPlanes {
    pub fn from_history(
        frame: &mut FrameContext,
        views: ViewBatch,
        has_guides: bool,
    ) -> Result<Self> {
        let bytes = size_of::<Pixel>() as u64 * views.pixel_count();
        let mut plane = |key| frame.history_buffer(key, bytes, 0).map(|(buffer, _)| buffer);
        let guides = if has_guides { Some([plane(ALBEDO)?, plane(NORMALS)?]) } else { None };
        Ok(Self { light: plane(LIGHT)?, guides })
    }

    pub fn write(&self, pass: &mut Bindings) -> Film {
        let guides = self.guides.map(|guides| guides.map(|guide| pass.write(guide)));
        let [albedo, normals] = guides.unwrap_or_default();
        Film { light: pass.write(self.light), albedo, normals }
    }
}

/// Returns the mean of the film's `samples`, as premultiplied and exposed light.
pub(crate) fn resolve_film(
    frame: &mut FrameContext,
    views: ViewBatch,
    samples: u32,
) -> Result<ImageHandle> {
    let light = FilmPlanes::from_history(frame, views, false)?.light;
    let exposure = frame.settings.exposure.exp2();
    let color = frame.graph.image("path-traced colour", views.image_desc(Format::Rgba16Float));
    frame.graph.compute_shader("develop film", views.each_pixel(), move |pass| ResolveFilm {
        views: views.read(pass),
        light: pass.read(light),
        samples: samples as f32,
        exposure,
        color: pass.store(color),
        padding: 0,
    });
    Ok(color)
}

/// Waits for the film of `view_count` views of `size` pixels, and takes the noise out of its light.
/// The tiles of one image are given one exposure, so that they match.
pub(crate) fn denoise(
    immediate: &mut ImmediateContext,
    history: &History,
    settings: &Settings,
    (size, view_count): ([u32; 2], usize),
    is_tile: bool,
    has_glass: bool,
) -> Result<()> {
    let [Some(light), Some(albedo), Some(normals)] =
        [LIGHT, ALBEDO, NORMALS].map(|key| history.buffer(key))
    else {
        return Ok(());
    };
    let mut graph = Graph::new();
    let mut read_back = |plane: &Buffer| -> Result<Buffer> {
        let copy = Buffer::new(&immediate.device, "film", plane.size(), Memory::Readback)?;
        let plane = graph.import_buffer("film", plane);
        graph.read_back_buffer(plane, &copy);
        Ok(copy)
    };
    let copies = [read_back(light)?, read_back(albedo)?, read_back(normals)?];
    let submission = immediate.run(graph)?;
    immediate.device.wait(submission)?;

    let denoiser = Denoiser::load()?;
    let samples = settings.path.samples.max(1) as f32;
    let pixel_count = (size[0] * size[1]) as usize;
    for view in 0..view_count {
        let offset = (view * pixel_count * size_of::<Pixel>()) as u64;
        let mean = |copy: &Buffer| -> Result<Vec<Pixel>> {
            let sums = copy.read::<Pixel>(offset, pixel_count)?;
            Ok(sums.into_iter().map(|sum| sum.map(|value| value / samples)).collect())
        };
        let (mut color, albedo, normals) =
            (mean(&copies[0])?, mean(&copies[1])?, mean(&copies[2])?);
        let exposure = is_tile.then(|| settings.exposure.exp2());
        denoiser.denoise(size, &mut color, &albedo, &normals, exposure)?;
        if settings.ground.is_some()
            || (has_glass && settings.background == Background::Transparent)
        {
            // The ground's shadow and glass are in the alpha, and have noise too.
            let mut alphas: Vec<_> = color.iter().map(|pixel| [pixel[3]; 4]).collect();
            denoiser.denoise(size, &mut alphas, &albedo, &normals, is_tile.then_some(1.0))?;
            for (pixel, alpha) in color.iter_mut().zip(alphas) {
                if pixel[3] < 1.0 {
                    pixel[3] = alpha[1];
                }
            }
        }
        for value in color.as_flattened_mut() {
            *value *= samples;
        }
        immediate.uploader.write_buffer(light, offset, bytemuck::cast_slice(&color))?;
    }
    immediate.uploader.flush()?;
    Ok(())
}

impl From<pyrolith_denoise::Error> for Error {
    fn from(error: pyrolith_denoise::Error) -> Self {
        Self::Denoiser(error.to_string())
    }
}
