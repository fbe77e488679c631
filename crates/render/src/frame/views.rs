//! Views, and the batch of them that is every pass's unit of work.

use bytemuck::Zeroable;
use glam::{Mat4, UVec2, Vec2, Vec3, Vec4};
use pyrolith_assets::{Bounds, Projection};
use pyrolith_gpu::{Adapter, Format, ImageDesc, ImageShape};
use pyrolith_graph::{Bindings, BufferHandle, Dispatch};
use pyrolith_scene::{Camera, PointSize};
use smallvec::SmallVec;

use super::FrameContext;
use crate::shaders::{self, EnvironmentMaps, LightRange, VIEW_IS_ORTHOGRAPHIC, View, bits};
use crate::world::LightSet;
use crate::{Error, Result};

/// The longest side of a view, which keeps it well inside the compute rasterizer's guard band.
pub(crate) const MAX_VIEW_SIZE: u32 = 8192;

/// The most views in a batch. Each is a layer of its images, and of the hardware's framebuffer.
pub(crate) fn max_batch_views(adapter: &Adapter) -> usize {
    adapter.limits.image_layers.min(adapter.limits.framebuffer_layers).min(1024) as usize
}

/// The part of an image that a view draws, in pixels.
#[derive(Clone, Copy)]
pub(crate) struct Crop {
    pub origin: [u32; 2],
    pub size: [u32; 2],
    pub image_size: [u32; 2],
}

impl Crop {
    pub fn whole(size: [u32; 2]) -> Self {
        Self { origin: [0; 2], size, image_size: size }
    }
}

/// What a view sees, as ranges of the frame's tables.
#[derive(Clone, Copy)]
pub(crate) struct ViewContents {
    pub first_instance: u32,
    pub instance_count: u32,
    /// A box around those instances.
    pub bounds: Bounds,
    pub lights: LightSet,
    /// The views of a batch all have one, or all have none.
    pub environment: Option<EnvironmentMaps>,
    pub point_size: PointSize,
}

/// One view of a batch.
#[derive(Clone, Copy)]
pub(crate) struct ViewDesc {
    pub camera: Camera,
    /// The camera that motion is measured against: the last frame's for temporal anti-aliasing, and
    /// the next one's for optical flow.
    pub motion_camera: Camera,
    pub contents: ViewContents,
}

impl View {
    /// A view of nothing yet. `jitter` moves each pixel's sample away from its centre, in pixels.
    pub(crate) fn new(camera: &Camera, crop: Crop, jitter: Vec2) -> Result<Self> {
        if !camera.is_valid() {
            return Err(Error::InvalidCamera);
        }
        let near = camera.lens.near;
        let (far, z, w) = match camera.lens.projection {
            Projection::Orthographic { far, .. } => {
                (far, Vec4::new(0.0, 0.0, 1.0, far) / (far - near), Vec4::W)
            }
            _ => (f32::INFINITY, Vec4::W * near, Vec4::NEG_Z),
        };
        let film = camera.lens.film(UVec2::from(crop.image_size).as_vec2());
        let corner = UVec2::from(crop.origin).as_vec2() - film.axis + jitter;
        let half_size = UVec2::from(crop.size).as_vec2() / 2.0;
        let shift = (corner + half_size) / half_size;
        let x = Vec4::X / (half_size.x * film.pixel.x) - shift.x * w;
        let y = Vec4::NEG_Y / (half_size.y * film.pixel.y) - shift.y * w;
        let rotation = camera.rotation.normalize();
        let relative_from_view = Mat4::from_quat(rotation);
        let [x, y, z, w] = [x, y, z, w].map(|row| relative_from_view * row);
        // An infinite far plane has no normal, and everything is inside it.
        let unit = |plane: Vec4| plane / plane.truncate().length().max(f32::MIN_POSITIVE.sqrt());
        let per_x = rotation * (Vec3::X * film.pixel.x);
        let per_y = rotation * (Vec3::NEG_Y * film.pixel.y);
        Ok(Self {
            clip_from_relative: [x, y, z, w].map(Vec4::into),
            planes: [w + x, w - x, w + y, w - y, w - z, z].map(|plane| unit(plane).into()),
            eye: camera.position.into(),
            flags: bits([(VIEW_IS_ORTHOGRAPHIC, camera.lens.is_orthographic())]),
            forward: camera.forward().into(),
            pixel_width: film.pixel.abs().min_element(),
            size: crop.size,
            to_corner: (per_x * corner.x + per_y * corner.y).into(),
            near,
            per_x: per_x.into(),
            far,
            per_y: per_y.into(),
            crop_origin: crop.origin.map(u32::cast_signed),
            image_size: crop.image_size,
            ..Zeroable::zeroed()
        })
    }

    /// A view of nothing yet, through the centres of all pixels of an image.
    pub(crate) fn whole(camera: &Camera, size: [u32; 2]) -> Result<Self> {
        Self::new(camera, Crop::whole(size), Vec2::ZERO)
    }

    pub(crate) fn with_contents(self, contents: &ViewContents, ground: Option<f32>) -> Self {
        let (eye, forward) = (Vec3::from(self.eye), Vec3::from(self.forward));
        let LightSet { first, directional_count, unranged_count, count, ranged_bounds, .. } =
            contents.lights;
        let [nearest_light, farthest_light] = depth_range(ranged_bounds, eye, forward);
        let first_slice = nearest_light.max(0.0);
        Self {
            height_above_ground: ground.map_or(0.0, |height| eye.y - height),
            first_instance: contents.first_instance,
            instance_count: contents.instance_count,
            light_slices: [first_slice, (farthest_light - first_slice).max(f32::MIN_POSITIVE)],
            lights: LightRange { first, directional_count, unranged_count, count },
            environment: contents.environment.unwrap_or(Zeroable::zeroed()),
            depth_range: depth_range(contents.bounds, eye, forward),
            scene_diagonal: contents.bounds.size().length(),
            point_size: match contents.point_size {
                PointSize::Pixels(width) => width.clamp(1.0, PointSize::MAX_PIXELS),
                _ => 0.0,
            },
            ..self
        }
    }
}

/// The source of a frame's views.
#[derive(Clone, Copy)]
pub(crate) enum Views<'a> {
    /// The CPU knows each camera.
    Described(&'a [ViewDesc]),
    /// A pass has placed the cameras: for the frame's sample, through the centres of the pixels, and
    /// where motion is measured to.
    Placed { sampled: ViewBatch, centered: ViewBatch, moved: ViewBatch },
}

impl<'a> Views<'a> {
    /// The views whose cameras the CPU knows.
    pub fn described(self) -> &'a [ViewDesc] {
        match self {
            Self::Described(views) => views,
            Self::Placed { .. } => &[],
        }
    }

    pub fn batch(self, frame: &mut FrameContext, crop: Crop, jitter: Vec2) -> Result<ViewBatch> {
        match self {
            Self::Described(views) => ViewBatch::upload(frame, views, crop, jitter, |v| &v.camera),
            Self::Placed { sampled, .. } => Ok(sampled),
        }
    }

    /// The views of their `batch`, through the centres of their pixels.
    pub fn without_jitter(self, frame: &mut FrameContext, batch: ViewBatch) -> Result<ViewBatch> {
        match self {
            _ if batch.jitter == Vec2::ZERO => Ok(batch),
            Self::Described(_) => self.batch(frame, batch.crop, Vec2::ZERO),
            Self::Placed { centered, .. } => Ok(centered),
        }
    }

    /// The views of their `batch`, through their motion cameras.
    pub fn through_motion_cameras(
        self,
        frame: &mut FrameContext,
        batch: ViewBatch,
    ) -> Result<ViewBatch> {
        match self {
            Self::Described(views) => {
                ViewBatch::upload(frame, views, batch.crop, batch.jitter, |v| &v.motion_camera)
            }
            Self::Placed { moved, .. } => Ok(moved),
        }
    }
}

/// Views of one size on the GPU. A pass covers them all with one dispatch, whose z is the view, and
/// writes one `[view, row, column]` array.
#[derive(Clone, Copy)]
pub(crate) struct ViewBatch {
    pub rows: BufferHandle,
    pub count: u32,
    pub crop: Crop,
    pub jitter: Vec2,
    /// The most instances that any view has.
    pub max_instances: u32,
    /// The most lights with a range that any view has.
    pub max_ranged_lights: u32,
    pub has_local_lights: bool,
    pub has_lights: bool,
    pub has_environment: bool,
    /// Whether any view may be above the ground.
    pub sees_ground: bool,
}

impl ViewBatch {
    fn upload(
        frame: &mut FrameContext,
        views: &[ViewDesc],
        crop: Crop,
        jitter: Vec2,
        camera_of: fn(&ViewDesc) -> &Camera,
    ) -> Result<Self> {
        let mut rows = SmallVec::<[View; 1]>::with_capacity(views.len());
        for (layer, view) in (0..).zip(views) {
            let row = View::new(camera_of(view), crop, jitter)?;
            rows.push(Self::placed(row, layer, &view.contents, frame.settings.ground));
        }
        Ok(Self::like(frame.graph.upload("views", &rows), &rows, crop, jitter))
    }

    /// The batch of `rows`, whose views hold no more than the `examples` do.
    pub fn like(rows: BufferHandle, examples: &[View], crop: Crop, jitter: Vec2) -> Self {
        let most = |count: fn(&View) -> u32| examples.iter().map(count).max().unwrap_or(0);
        Self {
            rows,
            count: examples.len() as u32,
            crop,
            jitter,
            max_instances: most(|row| row.instance_count),
            max_ranged_lights: most(|row| row.lights.count - row.lights.unranged_count),
            has_local_lights: most(|row| row.lights.count - row.lights.directional_count) > 0,
            has_lights: most(|row| row.lights.count) > 0,
            has_environment: examples.iter().all(|row| row.environment.brightness > 0.0),
            sees_ground: examples.iter().any(|row| row.height_above_ground > 0.0),
        }
    }

    /// The row that `view` has as this batch's `layer`.
    pub fn row(&self, view: &ViewDesc, layer: u32, ground: Option<f32>) -> Result<View> {
        let row = View::new(&view.camera, self.crop, self.jitter)?;
        Ok(Self::placed(row, layer, &view.contents, ground))
    }

    fn placed(row: View, layer: u32, contents: &ViewContents, ground: Option<f32>) -> View {
        let first_pixel = layer * row.size[0] * row.size[1];
        View { first_pixel, layer, ..row.with_contents(contents, ground) }
    }

    pub fn read(&self, pass: &mut Bindings) -> shaders::ViewBatch {
        shaders::ViewBatch { views: pass.read(self.rows), size: self.crop.size }
    }

    /// The width and height of each view.
    pub fn size(&self) -> [u32; 2] {
        self.crop.size
    }

    /// The pixels of all views.
    pub fn pixel_count(&self) -> u64 {
        self.size().into_iter().chain([self.count]).map(u64::from).product()
    }

    /// A thread for each pixel of each view.
    pub fn each_pixel(&self) -> Dispatch {
        let [width, height] = self.size();
        Dispatch::threads([width, height, self.count])
    }

    /// An array image with a layer for each view.
    pub fn image_desc(&self, format: Format) -> ImageDesc {
        ImageDesc::new(self.size(), format).with_shape(ImageShape::Array(self.count))
    }
}

/// The least and the greatest distance of a box from `eye`, along a unit `axis`.
pub(crate) fn depth_range(bounds: Bounds, eye: Vec3, axis: Vec3) -> [f32; 2] {
    let middle = (bounds.center() - eye).dot(axis);
    let half_depth = bounds.size().dot(axis.abs()) / 2.0;
    [middle - half_depth, middle + half_depth]
}
