//! The sums of a view's paths, and the image that they make.

use pyrolith_denoise::Denoiser;
use pyrolith_gpu::{Buffer, Device, Format, ImageDesc, Memory};
use pyrolith_graph::{BufferHandle, Dispatch, Graph, ImageHandle};

use crate::frame::FrameContext;
use crate::shaders::ResolveFilm;
use crate::{Channel, Error, Renderer, Result, Settings};

#[derive(Clone)]
pub(crate) struct Film {
    size: [u32; 2],
    /// Light, and for the denoiser albedo and normals.
    planes: Vec<Buffer>,
}

impl Film {
    pub fn new(device: &Device, size: [u32; 2], has_guides: bool) -> Result<Self> {
        let plane =
            |_| Buffer::new(device, "film", Channel::Linear.bytes(size) as u64, Memory::Device);
        Ok(Self {
            size,
            planes: (0..if has_guides { 3 } else { 1 }).map(plane).collect::<Result<_, _>>()?,
        })
    }

    pub(super) fn has_guides(&self) -> bool {
        self.planes.len() > 1
    }

    pub(super) fn import(&self, graph: &mut Graph) -> [Option<BufferHandle>; 3] {
        [0, 1, 2]
            .map(|index| self.planes.get(index).map(|plane| graph.import_buffer("film", plane)))
    }

    /// Its mean, as premultiplied and exposed light.
    pub fn develop(&self, frame: &mut FrameContext, samples: u32) -> ImageHandle {
        let (size, exposure) = (self.size, frame.settings.exposure.exp2());
        let light = frame.graph.import_buffer("film", &self.planes[0]);
        let color =
            frame.graph.image("path-traced colour", ImageDesc::new(size, Format::Rgba16Float));
        frame.graph.compute_shader("develop film", Dispatch::pixels(size), move |pass| {
            ResolveFilm {
                light: pass.read(light),
                size,
                samples: samples as f32,
                exposure,
                color: pass.store(color),
                padding: 0,
            }
        });
        color
    }

    /// Waits for its samples, and takes out their noise. With a ground, its alpha has some too.
    pub fn denoise(
        &mut self,
        renderer: &mut Renderer,
        settings: &Settings,
        is_tile: bool,
    ) -> Result<()> {
        let samples = settings.path.samples.max(1);
        let (device, mut graph, count) = (renderer.device.clone(), Graph::new(), samples as f32);
        let copy = |plane: &Buffer| {
            let copy = Buffer::new(&device, "film", plane.size(), Memory::Readback)?;
            let plane = graph.import_buffer("film", plane);
            graph.read_back_buffer(plane, &copy);
            Ok(copy)
        };
        let copies = self.planes.iter().map(copy).collect::<Result<Vec<_>>>()?;
        device.wait(renderer.run(graph)?)?;
        let mean = |index: usize| {
            let sums = copies[index].read::<[f32; 4]>(0, (self.size[0] * self.size[1]) as usize)?;
            Ok::<_, Error>(Vec::from_iter(
                sums.into_iter().map(|sum| sum.map(|value| value / count)),
            ))
        };
        let (mut light, albedo, normals) = (mean(0)?, mean(1)?, mean(2)?);
        let denoiser = Denoiser::load()?;
        denoiser.denoise(
            self.size,
            &mut light,
            &albedo,
            &normals,
            is_tile.then(|| settings.exposure.exp2()),
        )?;
        if settings.ground.is_some() {
            let mut alphas: Vec<_> = light.iter().map(|pixel| [pixel[3]; 4]).collect();
            denoiser.denoise(self.size, &mut alphas, &albedo, &normals, is_tile.then_some(1.0))?;
            // A surface stays opaque.
            light
                .iter_mut()
                .zip(alphas)
                .filter(|(pixel, _)| pixel[3] < 1.0)
                .for_each(|(pixel, alpha)| pixel[3] = alpha[1]);
        }
        light.as_flattened_mut().iter_mut().for_each(|value| *value *= count);
        self.planes[0] = Buffer::with_contents(&device, "denoised film", &light)?;
        Ok(())
    }
}

impl From<pyrolith_denoise::Error> for Error {
    fn from(error: pyrolith_denoise::Error) -> Self {
        Self::Denoiser(error.to_string())
    }
}
