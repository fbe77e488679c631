//! Renders worlds into NumPy arrays, or into memory that CUDA shares.

use numpy::{PyArray1, PyArrayMethods};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use pyrolith::gpu::cuda::Stream;
use pyrolith::render::{self, Channel, WorldCameras, WorldViews, Worlds};
use pyrolith::{Renderer, Scene, Settings};
use pyrolith_batch::in_parallel;

use super::{Array, WorldSet, entity_of, quaternion_order};
use crate::dlpack::CudaArray;
use crate::entity::Entity;
use crate::errors::{Result, value_error};
use crate::fork_guard::detached;
use crate::renderer::{COPY_CHUNK_BYTES, Engine, channel, settings_for};

/// Some worlds with their cameras, for one call.
#[pyclass(frozen, module = "pyrolith._native")]
pub struct Cameras {
    worlds: Py<WorldSet>,
    cameras: WorldCameras,
    per_world: usize,
}

#[pymethods]
impl Cameras {
    #[new]
    #[expect(clippy::too_many_arguments, reason = "it is called from one place")]
    fn new(
        worlds: Py<WorldSet>,
        poses: Array,
        per_world: usize,
        order: &str,
        fov: f32,
        intrinsics: Option<Array>,
        near: Option<f32>,
        far: Option<f32>,
        headlight: Option<Entity>,
        mounts: Option<Vec<Option<Entity>>>,
        next_poses: Option<Array>,
        next_cameras: Option<Array>,
    ) -> Result<Self> {
        let order = quaternion_order(order)?;
        let mut cameras = WorldCameras::new(poses.0, per_world, order).with_fov(fov.to_radians());
        if let Some(intrinsics) = intrinsics {
            cameras = cameras.with_intrinsics(intrinsics.0);
        }
        if let Some(near) = near {
            cameras = cameras.with_near(near);
        }
        if let Some(far) = far {
            cameras = cameras.with_far(far);
        }
        if let Some(light) = headlight {
            cameras = cameras.with_headlight(entity_of(&worlds.get().scene, "headlight", &light)?);
        }
        if let Some(mounts) = mounts {
            let body = |mount: &Entity| entity_of(&worlds.get().scene, "mounts", mount);
            let mounts = mounts.iter().map(|mount| mount.as_ref().map(body).transpose());
            cameras = cameras.mounted_on(&mounts.collect::<Result<Vec<_>>>()?);
        }
        if let Some(next_cameras) = next_cameras {
            cameras = cameras.moving_to(next_cameras.0);
        }
        if let Some(next_poses) = next_poses {
            cameras = cameras.with_bodies_moving_to(next_poses.0);
        }
        Ok(Self { worlds, cameras, per_world })
    }

    /// Returns the exposure, and the bytes of each output.
    fn render_to_host<'py>(
        &self,
        engine: &Engine,
        size: [u32; 2],
        outputs: Vec<String>,
        keywords: &Bound<'py, PyDict>,
    ) -> Result<(f32, Vec<Bound<'py, PyArray1<u8>>>)> {
        let py = keywords.py();
        let channels = outputs.iter().map(|name| channel(name)).collect::<Result<Vec<_>>>()?;
        let (views, count) =
            self.render(engine, keywords, |renderer, scene, worlds, settings| {
                let views = renderer.render_worlds(
                    scene,
                    worlds,
                    &self.cameras,
                    settings,
                    size,
                    &channels,
                )?;
                Ok((views, worlds.count() * self.per_world))
            })?;
        // The arrays are made only now, so that too many worlds are reported as such.
        let numpy = py.import("numpy")?;
        let empty = |channel: &Channel| -> PyResult<Bound<'py, PyArray1<u8>>> {
            Ok(numpy.call_method1("empty", (count * channel.bytes(size), "u1"))?.cast_into()?)
        };
        let arrays = channels.iter().map(empty).collect::<PyResult<Vec<_>>>()?;
        let mut borrowed: Vec<_> = arrays.iter().map(|array| array.readwrite()).collect();
        let mut planes = Vec::new();
        for (&channel, array) in channels.iter().zip(&mut borrowed) {
            planes.push((channel, array.as_slice_mut().map_err(value_error)?));
        }
        let exposure = views.exposure();
        detached(py, move || copy_views(&views, size, planes))?;
        engine.check_validation()?;
        Ok((exposure, arrays))
    }

    /// `outputs` has the name and the shape of each. Returns the exposure, and the outputs.
    fn render_to_cuda(
        &self,
        engine: &Engine,
        size: [u32; 2],
        outputs: Vec<(String, Vec<usize>)>,
        keywords: &Bound<PyDict>,
        stream: usize,
    ) -> Result<(f32, Vec<CudaArray>)> {
        let channels = outputs.iter().map(|(name, _)| channel(name)).collect::<Result<Vec<_>>>()?;
        let (cameras, stream) = (&self.cameras, Stream::from_raw(stream));
        let (views, count) =
            self.render(engine, keywords, |renderer, scene, worlds, settings| {
                let views = renderer.render_worlds_to_cuda(
                    scene, worlds, cameras, settings, size, &channels, stream,
                )?;
                Ok((views, worlds.count() * self.per_world))
            })?;
        let share = |(&channel, (name, shape)): (&Channel, &(String, Vec<usize>))| {
            let element = channel.element_type();
            let bytes = shape.iter().copied().fold(element.bytes(), usize::saturating_mul);
            match views.plane(channel) {
                Some(plane) if bytes == count * channel.bytes(size) => {
                    Ok(CudaArray::new(plane.clone(), element, shape))
                }
                _ => Err(value_error(format!("{name:?} does not have the shape {shape:?}"))),
            }
        };
        Ok((views.exposure(), channels.iter().zip(&outputs).map(share).collect::<Result<_>>()?))
    }
}

impl Cameras {
    fn render<T: Send>(
        &self,
        engine: &Engine,
        keywords: &Bound<PyDict>,
        render: impl FnOnce(&mut Renderer, &Scene, &Worlds, &Settings) -> render::Result<T> + Send,
    ) -> Result<T> {
        let set = self.worlds.get();
        let settings = settings_for(&set.scene, keywords)?;
        engine.render(keywords.py(), &set.scene, settings, |renderer, state, settings| {
            Ok(render(renderer, &state.document.scene, &set.worlds.lock(), settings)?)
        })
    }
}

/// Copies each channel of all views into its array, on several threads.
fn copy_views(views: &WorldViews, size: [u32; 2], planes: Vec<(Channel, &mut [u8])>) -> Result<()> {
    let mut chunks = Vec::new();
    for (channel, plane) in planes {
        let views_per_chunk = COPY_CHUNK_BYTES.div_ceil(channel.bytes(size));
        let parts = plane.chunks_mut(views_per_chunk * channel.bytes(size)).enumerate();
        chunks.extend(parts.map(|(index, part)| (channel, index * views_per_chunk, part)));
    }
    let copy = |(channel, first_view, part): (Channel, usize, &mut [u8])| {
        views.read_into(channel, first_view, part)?;
        Ok(())
    };
    in_parallel(chunks.len(), copy, |send| chunks.into_iter().try_for_each(send))
}
