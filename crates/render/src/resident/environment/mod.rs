//! Image-based lighting: environments that are prefiltered for each roughness, and the BRDF table.

mod studio;

use std::sync::Arc;

use glam::Vec4;
use pyrolith_assets::{AssetId, HdrImage, WeakHandle};
use pyrolith_gpu::{Buffer, Format, Image, ImageDesc, ImageUsage, Layout, Sampler};
use pyrolith_graph::{Dispatch, Graph};

pub(crate) use self::studio::key_light;
use super::ImmediateContext;
use super::cdf::environment_cdf;
use crate::shaders::{
    BRDF_LUT_SIZE, ENVIRONMENT_LEVELS, ENVIRONMENT_SIDE, EnvironmentCdf, EnvironmentMaps,
    GatherBranches, GatherLeaves, IntegrateBrdf, LEAF_DEPTH, PrefilterEnvironment,
};
use crate::{Environment, Result};

const SAMPLED_AND_STORED: ImageUsage = ImageUsage::SAMPLED.union(ImageUsage::STORAGE);
/// A panorama of this width takes 512 MiB.
const MAX_PANORAMA_WIDTH: u32 = 8192;
/// Six faces of four half floats, and a third more for the mip levels.
const CUBE_BYTES: u64 = 6 * 8 * (ENVIRONMENT_SIDE as u64).pow(2) * 4 / 3;

const _: () = assert!(ENVIRONMENT_SIDE == 1 << LEAF_DEPTH);

/// Integrates the split-sum table of what a surface reflects of uniform light.
pub(super) fn brdf_lut(immediate: &mut ImmediateContext) -> Result<Image> {
    let desc =
        ImageDesc::new([BRDF_LUT_SIZE; 2], Format::Rgba16Float).with_usage(SAMPLED_AND_STORED);
    let image = Image::new(&immediate.device, "BRDF table", desc)?;
    let mut graph = Graph::new();
    let table = graph.import_image("BRDF table", &image, Layout::Undefined, Layout::General);
    graph.compute_shader("integrate BRDF", Dispatch::pixels(desc.size), move |pass| {
        IntegrateBrdf { table: pass.store(table) }
    });
    immediate.run(graph)?;
    Ok(image)
}

/// The environments on the GPU.
#[derive(Default)]
pub(crate) struct Environments(Vec<ResidentEnvironment>);

/// One environment on the GPU. Its images never change, so graphs need not know of them.
pub(crate) struct ResidentEnvironment {
    /// The panorama's id and version. The built-in studio has neither.
    key: Option<(AssetId, u64)>,
    source: Option<WeakHandle<HdrImage>>,
    last_used: u64,
    panorama: Image,
    cube: Image,
    brightness: f32,
    /// The path tracer's table for importance sampling and its size, once paths have been traced.
    cdf: Option<(Buffer, [u32; 2])>,
}

impl Environments {
    /// `None` for darkness, and for an environment that has not been [uploaded](Self::upload).
    pub fn get(&self, environment: &Environment) -> Option<&ResidentEnvironment> {
        self.position(environment).map(|index| &self.0[index])
    }

    /// Marks `environment` as used in `frame`, or estimates the memory that uploading it will take.
    pub fn missing_bytes(&mut self, environment: &Environment, frame: u64) -> u64 {
        if let Some(index) = self.position(environment) {
            self.0[index].last_used = frame;
            return 0;
        }
        let size = match environment {
            Environment::None => return 0,
            Environment::Panorama(image) => image.get().size(),
            _ => studio::SIZE,
        };
        CUBE_BYTES + ImageDesc::new(size, Format::Rgba32Float).bytes()
    }

    /// Uploads and prefilters `environment`, unless that is done.
    pub fn upload(
        &mut self,
        environment: &Environment,
        needs_cdf: bool,
        frame: u64,
        immediate: &mut ImmediateContext,
    ) -> Result<()> {
        if *environment == Environment::None {
            return Ok(());
        }
        let resident = match self.position(environment) {
            Some(index) => &mut self.0[index],
            None => {
                let new = ResidentEnvironment::new(environment, frame, immediate)?;
                // Any other version of the same panorama is out of date.
                self.remove(new.id());
                self.0.push_mut(new)
            }
        };
        if needs_cdf && resident.cdf.is_none() {
            let (size, cdf) = environment_cdf(&panorama(environment));
            resident.cdf = Some((immediate.upload("environment CDF", &cdf)?, size));
        }
        Ok(())
    }

    /// The frame of last use, and the id, of each environment.
    pub(super) fn all(&self) -> impl Iterator<Item = (u64, Option<AssetId>)> {
        self.0.iter().map(|resident| (resident.last_used, resident.id()))
    }

    pub(super) fn remove(&mut self, id: Option<AssetId>) {
        self.0.retain(|resident| resident.id() != id);
    }

    pub(super) fn collect_garbage(&mut self) {
        let is_alive = |source: &WeakHandle<_>| source.handle_count() > 0;
        self.0.retain(|resident| resident.source.as_ref().is_none_or(is_alive));
    }

    pub(super) fn bytes(&self) -> u64 {
        self.0.iter().map(ResidentEnvironment::bytes).sum()
    }

    fn position(&self, environment: &Environment) -> Option<usize> {
        if *environment == Environment::None {
            return None;
        }
        let key = key_of(environment);
        self.0.iter().position(|resident| resident.key == key)
    }
}

impl ResidentEnvironment {
    fn new(
        environment: &Environment,
        frame: u64,
        immediate: &mut ImmediateContext,
    ) -> Result<Self> {
        let key = key_of(environment);
        let mut texels = panorama(environment);
        let limit = MAX_PANORAMA_WIDTH.min(immediate.device.adapter().max_image_size);
        if texels.size().iter().any(|&side| side > limit) {
            texels = Arc::new(texels.shrunk_to(limit));
        }
        let light: Vec<_> = texels.pixels().iter().map(|&texel| sanitize_texel(texel)).collect();
        let total: f64 = light.iter().map(|texel| f64::from(texel.truncate().max_element())).sum();
        let brightness = ((total / light.len() as f64) as f32).max(1e-20);

        let usage = ImageUsage::SAMPLED | ImageUsage::COPY;
        let desc = ImageDesc::new(texels.size(), Format::Rgba32Float).with_usage(usage);
        let panorama = Image::new(&immediate.device, "panorama", desc)?;
        immediate.uploader.write_image(&panorama, bytemuck::cast_slice(&light))?;
        immediate.uploader.flush()?;

        let mut desc =
            ImageDesc::cube(ENVIRONMENT_SIDE, Format::Rgba16Float).with_usage(SAMPLED_AND_STORED);
        desc.levels = ENVIRONMENT_LEVELS;
        let cube = Image::new(&immediate.device, "environment", desc)?;
        immediate.run(prefilter(&panorama, &cube, brightness))?;
        let source = match environment {
            Environment::Panorama(image) => Some(image.downgrade()),
            _ => None,
        };
        Ok(Self { key, source, last_used: frame, panorama, cube, brightness, cdf: None })
    }

    pub fn maps(&self, linear_sampler: &Sampler) -> EnvironmentMaps {
        EnvironmentMaps {
            panorama: self.panorama.sampled_index().unwrap_or(0),
            cube: self.cube.sampled_index().unwrap_or(0),
            brightness: self.brightness,
            linear_sampler: linear_sampler.index(),
        }
    }

    pub fn cdf(&self) -> Option<EnvironmentCdf> {
        self.cdf.as_ref().map(|(cdf, size)| EnvironmentCdf { cdf: cdf.address(), size: *size })
    }

    fn id(&self) -> Option<AssetId> {
        self.key.map(|(id, _)| id)
    }

    fn bytes(&self) -> u64 {
        CUBE_BYTES + self.panorama.desc().bytes() + self.cdf.as_ref().map_or(0, |cdf| cdf.0.size())
    }
}

/// The passes that fill each level of `cube` with `panorama`, convolved for that level's roughness.
fn prefilter(panorama: &Image, cube: &Image, brightness: f32) -> Graph {
    const NAME: &str = "prefilter environment";
    let taps = (panorama.desc().size[0].div_ceil(3 * ENVIRONMENT_SIDE) + 1).max(2);
    let mut graph = Graph::new();
    let panorama = graph.import_image("panorama", panorama, Layout::Sampled, Layout::Sampled);
    let cube = graph.import_image("environment", cube, Layout::Undefined, Layout::General);
    // There are six quadtrees, each a third larger than its leaves.
    let patches = graph.buffer::<[f32; 8]>("patches", (8 * ENVIRONMENT_SIDE.pow(2)).into());
    let faces = |side| Dispatch::threads([side, side, 6]);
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
    graph
}

fn panorama(environment: &Environment) -> Arc<HdrImage> {
    match environment {
        Environment::Panorama(image) => image.get(),
        _ => Arc::new(studio::panorama()),
    }
}

/// The identity and the version of a panorama.
pub(super) fn key_of(environment: &Environment) -> Option<(AssetId, u64)> {
    match environment {
        Environment::Panorama(image) => Some((image.id(), image.version())),
        _ => None,
    }
}

/// Real files hold negative values, NaN, and infinity where a half float overflowed.
pub(super) fn sanitize_texel(texel: [f32; 4]) -> Vec4 {
    const HALF_MAX: f32 = 65504.0;
    texel.map(|c| if c == f32::INFINITY { HALF_MAX } else { c.max(0.0) }).into()
}
