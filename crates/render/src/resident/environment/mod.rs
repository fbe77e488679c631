//! The environments on the GPU, each with its prefiltered cube and its sun.

mod lat_long;
mod prefilter;
mod sky;
mod studio;
mod sun;

use std::sync::Arc;

use bytemuck::Zeroable;
use glam::{Quat, Vec2, Vec3, Vec4};
use pyrolith_assets::{AssetId, HdrImage, Light, Transform, WeakHandle};
use pyrolith_gpu::{Buffer, Format, Image, ImageDesc, ImageUsage, Sampler};

pub(super) use self::prefilter::brdf_lut;
use self::prefilter::{CUBE_BYTES, prefiltered_cubes};
use self::sun::{Sun, without_sun};
use super::ImmediateContext;
use super::cdf::environment_cdf;
use crate::shaders::{EnvironmentCdf, EnvironmentMaps};
use crate::{Environment, Result, Settings};

/// A panorama of this width takes 512 MiB.
const MAX_PANORAMA_WIDTH: u32 = 8192;

/// Which environment it is. Only one version of each is on the GPU.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum EnvironmentId {
    Studio,
    Sky,
    Panorama(AssetId),
}

/// An environment, as the settings turn and scale it.
#[derive(Clone, Copy)]
pub(crate) struct PlacedEnvironment<'a> {
    source: &'a Environment,
    settings: &'a Settings,
}

impl<'a> PlacedEnvironment<'a> {
    pub fn new(source: &'a Environment, settings: &'a Settings) -> Self {
        Self { source, settings }
    }

    /// The settings' own environment.
    pub fn of(settings: &'a Settings) -> Self {
        Self::new(&settings.environment, settings)
    }

    /// Its identity and its version, unless it is darkness.
    pub(super) fn key(self) -> Option<(EnvironmentId, u64)> {
        match self.source {
            Environment::None => None,
            Environment::Sky => Some((EnvironmentId::Sky, self.sun_elevation().to_bits().into())),
            Environment::Panorama(image) => {
                Some((EnvironmentId::Panorama(image.id()), image.version()))
            }
            _ => Some((EnvironmentId::Studio, 0)),
        }
    }

    fn size(self) -> [u32; 2] {
        match self.source {
            Environment::Sky => sky::SIZE,
            Environment::Panorama(image) => image.get().size(),
            _ => studio::SIZE,
        }
    }

    fn panorama(self) -> Arc<HdrImage> {
        match self.source {
            Environment::Sky => Arc::new(sky::panorama(self.sun_elevation())),
            Environment::Panorama(image) => image.get(),
            _ => Arc::new(studio::panorama()),
        }
    }

    fn sun_elevation(self) -> f32 {
        finite_or_zero(self.settings.sun[1]).clamp(-90.0, 90.0).to_radians()
    }

    /// The sky is the same at every azimuth of its sun, but for a turn.
    fn rotation(self) -> f32 {
        let azimuth = if *self.source == Environment::Sky { self.settings.sun[0] } else { 0.0 };
        (finite_or_zero(self.settings.env_rotation + azimuth) % 360.0).to_radians()
    }

    fn intensity(self) -> f32 {
        finite_or_zero(self.settings.env_intensity).max(0.0)
    }
}

fn finite_or_zero(value: f32) -> f32 {
    if value.is_finite() { value } else { 0.0 }
}

#[derive(Default)]
pub(crate) struct Environments(Vec<ResidentEnvironment>);

/// One environment on the GPU. Its images never change, so graphs need not know of them.
struct ResidentEnvironment {
    id: EnvironmentId,
    version: u64,
    source: Option<WeakHandle<HdrImage>>,
    last_used: u64,
    panorama: Image,
    cube: Image,
    diffuse_cube: Image,
    brightness: f32,
    sun: Option<Sun>,
    /// The table for importance sampling and its size, once rays have been traced.
    cdf: Option<(Buffer, [u32; 2])>,
}

impl Environments {
    /// `None` for darkness, and for an environment that has not been [uploaded](Self::upload).
    pub fn maps(
        &self,
        environment: PlacedEnvironment,
        linear_sampler: &Sampler,
    ) -> Option<EnvironmentMaps> {
        let resident = &self.0[self.position(environment)?];
        let brightness = resident.brightness * environment.intensity();
        (brightness >= f32::MIN_POSITIVE).then(|| EnvironmentMaps {
            panorama: resident.panorama.sampled_index().unwrap_or(0),
            cube: resident.cube.sampled_index().unwrap_or(0),
            diffuse_cube: resident.diffuse_cube.sampled_index().unwrap_or(0),
            padding: [0; 3],
            brightness,
            linear_sampler: linear_sampler.index(),
            rotation: Vec2::from_angle(environment.rotation()).into(),
            intensity: environment.intensity(),
            ceiling: ceiling_of(resident.sun),
            distribution: resident.cdf.as_ref().map_or(Zeroable::zeroed(), |(cdf, size)| {
                EnvironmentCdf { cdf: cdf.address(), size: *size }
            }),
        })
    }

    /// The light that comes with an environment: its sun, or the studio's key light if that is `wanted`.
    pub fn light(
        &self,
        environment: PlacedEnvironment,
        wants_key_light: bool,
    ) -> Option<(Light, Transform)> {
        let resident = &self.0[self.position(environment)?];
        let (mut light, direction) = match resident.sun {
            Some(Sun { lux, direction, angular_diameter, .. }) => {
                let sun = Light::directional(lux.max_element()).with_color(lux / lux.max_element());
                (sun.with_angular_diameter(angular_diameter), direction)
            }
            None if resident.id == EnvironmentId::Studio && wants_key_light => {
                studio::key_light(environment.settings.ground.is_some())
            }
            None => return None,
        };
        light.intensity *= environment.intensity();
        let direction = Quat::from_rotation_y(environment.rotation()) * direction.normalize();
        let pose = Transform::IDENTITY.with_rotation(Quat::from_rotation_arc(Vec3::Z, direction));
        (light.intensity > 0.0).then_some((light, pose))
    }

    /// Marks `environment` as used in `frame`, or estimates the memory that uploading it will take.
    pub fn missing_bytes(&mut self, environment: PlacedEnvironment, frame: u64) -> u64 {
        if let Some(index) = self.position(environment) {
            self.0[index].last_used = frame;
            return 0;
        }
        let bytes =
            |_| CUBE_BYTES + ImageDesc::new(environment.size(), Format::Rgba32Float).bytes();
        environment.key().map_or(0, bytes)
    }

    /// Uploads and prefilters `environment`, unless that is done.
    pub fn upload(
        &mut self,
        environment: PlacedEnvironment,
        needs_cdf: bool,
        frame: u64,
        immediate: &mut ImmediateContext,
    ) -> Result<()> {
        let Some(key) = environment.key() else { return Ok(()) };
        let mut panorama = None;
        let resident = match self.position(environment) {
            Some(index) => &mut self.0[index],
            None => {
                let texels = panorama.insert(environment.panorama());
                let new = ResidentEnvironment::new(environment, key, texels, frame, immediate)?;
                // Any other version of the same environment is out of date.
                self.remove(new.id);
                self.0.push_mut(new)
            }
        };
        if needs_cdf && resident.cdf.is_none() {
            let panorama = panorama.unwrap_or_else(|| environment.panorama());
            let ceiling = ceiling_of(resident.sun);
            let light =
                panorama.pixels().iter().map(|&texel| without_sun(sanitize_texel(texel), ceiling));
            let (size, cdf) = environment_cdf(panorama.size(), light);
            resident.cdf = Some((immediate.upload("environment CDF", &cdf)?, size));
        }
        Ok(())
    }

    /// The frame of last use, and the id, of each environment.
    pub(super) fn all(&self) -> impl Iterator<Item = (u64, EnvironmentId)> {
        self.0.iter().map(|resident| (resident.last_used, resident.id))
    }

    pub(super) fn remove(&mut self, id: EnvironmentId) {
        self.0.retain(|resident| resident.id != id);
    }

    pub(super) fn collect_garbage(&mut self) {
        let is_alive = |source: &WeakHandle<_>| source.handle_count() > 0;
        self.0.retain(|resident| resident.source.as_ref().is_none_or(is_alive));
    }

    pub(super) fn bytes(&self) -> u64 {
        self.0.iter().map(ResidentEnvironment::bytes).sum()
    }

    fn position(&self, environment: PlacedEnvironment) -> Option<usize> {
        let key = environment.key()?;
        self.0.iter().position(|resident| (resident.id, resident.version) == key)
    }
}

impl ResidentEnvironment {
    fn new(
        environment: PlacedEnvironment,
        (id, version): (EnvironmentId, u64),
        texels: &mut Arc<HdrImage>,
        frame: u64,
        immediate: &mut ImmediateContext,
    ) -> Result<Self> {
        let limit = MAX_PANORAMA_WIDTH.min(immediate.device.adapter().max_image_size);
        if texels.size().iter().any(|&side| side > limit) {
            *texels = Arc::new(texels.shrunk_to(limit));
        }
        let light: Vec<_> = texels.pixels().iter().map(|&texel| sanitize_texel(texel)).collect();
        let sun = if id == EnvironmentId::Studio { None } else { Sun::find(texels.size(), &light) };
        let ceiling = ceiling_of(sun);
        let peak = |texel: &Vec4| f64::from(texel.truncate().max_element().min(ceiling));
        let total: f64 = light.iter().map(peak).sum();
        let brightness = ((total / light.len() as f64) as f32).max(1e-20);

        let usage = ImageUsage::SAMPLED | ImageUsage::COPY;
        let desc = ImageDesc::new(texels.size(), Format::Rgba32Float).with_usage(usage);
        let panorama = Image::new(&immediate.device, "panorama", desc)?;
        immediate.uploader.write_image(&panorama, bytemuck::cast_slice(&light))?;
        immediate.uploader.flush()?;
        let [cube, diffuse_cube] = prefiltered_cubes(immediate, &panorama, brightness, ceiling)?;
        let source = match environment.source {
            Environment::Panorama(image) => Some(image.downgrade()),
            _ => None,
        };
        Ok(Self {
            id,
            version,
            source,
            last_used: frame,
            panorama,
            cube,
            diffuse_cube,
            brightness,
            sun,
            cdf: None,
        })
    }

    fn bytes(&self) -> u64 {
        CUBE_BYTES + self.panorama.desc().bytes() + self.cdf.as_ref().map_or(0, |cdf| cdf.0.size())
    }
}

fn ceiling_of(sun: Option<Sun>) -> f32 {
    sun.map_or(f32::MAX, |sun| sun.ceiling)
}

/// Real files hold negative values, NaN, and infinity where a half float overflowed.
fn sanitize_texel(texel: [f32; 4]) -> Vec4 {
    const HALF_MAX: f32 = 65504.0;
    texel.map(|c| if c == f32::INFINITY { HALF_MAX } else { c.max(0.0) }).into()
}
