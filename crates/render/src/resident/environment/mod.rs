//! Image-based lighting: the environment blurred for each roughness, and how surfaces respond.

mod studio;

use std::sync::Arc;

use glam::Vec4;
use pyrolith_assets::{AssetId, HdrImage};
use pyrolith_gpu::{Device, Format, Image, ImageDesc, ImageUsage, Layout, Result, Uploader};
use pyrolith_graph::{Bindings, Dispatch, Graph, ImageHandle};

pub(crate) use self::studio::key_light;
use crate::Environment;
use crate::shaders::{
    BRDF_LUT_SIZE, ENVIRONMENT_LEVELS, ENVIRONMENT_SIDE, EnvironmentMaps, GatherBranches,
    GatherLeaves, IntegrateBrdf, LEAF_DEPTH, PrefilterEnvironment,
};

const BOUND: ImageUsage = ImageUsage::SAMPLED.union(ImageUsage::STORAGE);
/// A panorama of this width takes 512 MiB.
const MAX_PANORAMA_WIDTH: u32 = 8192;

const _: () = assert!(ENVIRONMENT_SIDE == 1 << LEAF_DEPTH);

/// A table that `graph` fills with what a surface reflects of even light.
pub(crate) fn brdf_lut(device: &Device, graph: &mut Graph) -> Result<Image> {
    let desc = ImageDesc::new([BRDF_LUT_SIZE; 2], Format::Rgba16Float).with_usage(BOUND);
    let image = Image::new(device, "response table", desc)?;
    let table = graph.import_image("response table", &image, Layout::Undefined, Layout::General);
    graph.compute_shader("tabulate response", Dispatch::pixels(desc.size), move |pass| {
        IntegrateBrdf { table: pass.store(table) }
    });
    Ok(image)
}

/// An environment on the GPU.
pub(crate) struct ResidentEnvironment {
    source: Option<(AssetId, u64)>,
    panorama: Image,
    cube: Image,
    brightness: f32,
}

impl ResidentEnvironment {
    /// Uploads `environment`, and adds the passes that blur it to `graph`.
    pub fn new(
        device: &Device,
        uploader: &mut Uploader,
        graph: &mut Graph,
        environment: &Environment,
    ) -> Result<Self> {
        let source = source(environment);
        let mut texels = panorama(environment);
        let limit = MAX_PANORAMA_WIDTH.min(device.adapter().max_image_size);
        if texels.size().iter().any(|&side| side > limit) {
            texels = Arc::new(texels.shrunk_to(limit));
        }
        let light: Vec<_> = texels.pixels().iter().map(|&texel| sanitize_texel(texel)).collect();
        let total: f64 = light.iter().map(|texel| f64::from(texel.truncate().max_element())).sum();
        let brightness = ((total / light.len() as f64) as f32).max(1e-20);

        let usage = ImageUsage::SAMPLED | ImageUsage::COPY;
        let desc = ImageDesc::new(texels.size(), Format::Rgba32Float).with_usage(usage);
        let panorama = Image::new(device, "panorama", desc)?;
        uploader.write_image(&panorama, bytemuck::cast_slice(&light))?;
        uploader.flush()?;

        let mut desc = ImageDesc::cube(ENVIRONMENT_SIDE, Format::Rgba16Float).with_usage(BOUND);
        desc.levels = ENVIRONMENT_LEVELS;
        let cube = Image::new(device, "environment", desc)?;
        let prefiltered = Self { source, panorama, cube, brightness };
        prefiltered.blur(graph);
        Ok(prefiltered)
    }

    pub fn is_of(&self, environment: &Environment) -> bool {
        self.source == source(environment)
    }

    pub fn import(&self, graph: &mut Graph, linear_sampler: u32) -> GpuEnvironment {
        GpuEnvironment {
            panorama: graph.import_image(
                "panorama",
                &self.panorama,
                Layout::Sampled,
                Layout::Sampled,
            ),
            cube: graph.import_image("environment", &self.cube, Layout::General, Layout::General),
            brightness: self.brightness,
            linear_sampler,
        }
    }

    fn blur(&self, graph: &mut Graph) {
        const NAME: &str = "prefilter environment";
        let panorama =
            graph.import_image("panorama", &self.panorama, Layout::Sampled, Layout::Sampled);
        let cube =
            graph.import_image("environment", &self.cube, Layout::Undefined, Layout::General);
        // Six trees, each a third larger than its leaves.
        let patches = graph.buffer::<[f32; 8]>("patches", (8 * ENVIRONMENT_SIDE.pow(2)).into());
        let faces = |side| Dispatch::threads([side, side, 6]);
        let taps = (self.panorama.desc().size[0].div_ceil(3 * ENVIRONMENT_SIDE) + 1).max(2);
        let brightness = self.brightness;
        graph.compute_shader(NAME, faces(ENVIRONMENT_SIDE), move |pass| GatherLeaves {
            patches: pass.write(patches),
            panorama: pass.sample(panorama),
            cube: pass.store(cube),
            brightness,
            taps,
        });
        for depth in (0..LEAF_DEPTH).rev() {
            graph.compute_shader(NAME, faces(1 << depth), move |pass| GatherBranches {
                patches: pass.write(patches),
                depth,
                padding: 0,
            });
        }
        for level in 1..ENVIRONMENT_LEVELS {
            graph.compute_shader(NAME, faces(ENVIRONMENT_SIDE >> level), move |pass| {
                PrefilterEnvironment {
                    patches: pass.read(patches),
                    cube: pass.store_level(cube, level),
                    level,
                }
            });
        }
    }
}

pub(crate) fn panorama(environment: &Environment) -> Arc<HdrImage> {
    match environment {
        Environment::Panorama(image) => image.get(),
        _ => Arc::new(studio::panorama()),
    }
}

pub(crate) fn source(environment: &Environment) -> Option<(AssetId, u64)> {
    match environment {
        Environment::Panorama(image) => Some((image.id(), image.version())),
        _ => None,
    }
}

/// Real files hold negative values, NaN, and infinity where a half float overflowed.
pub(crate) fn sanitize_texel(texel: [f32; 4]) -> Vec4 {
    const HALF_MAX: f32 = 65504.0;
    texel.map(|c| if c == f32::INFINITY { HALF_MAX } else { c.max(0.0) }).into()
}

/// An environment as one graph sees it.
#[derive(Clone, Copy)]
pub(crate) struct GpuEnvironment {
    panorama: ImageHandle,
    cube: ImageHandle,
    brightness: f32,
    linear_sampler: u32,
}

impl GpuEnvironment {
    pub fn read(&self, pass: &mut Bindings) -> EnvironmentMaps {
        EnvironmentMaps {
            panorama: pass.sample(self.panorama),
            cube: pass.sample(self.cube),
            brightness: self.brightness,
            linear_sampler: self.linear_sampler,
        }
    }
}
