//! Renders into arrays that Python has made.

use std::sync::Arc;
use std::time::{Duration, Instant};

use numpy::PyReadwriteArray1;
use parking_lot::Mutex;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use pyrolith::Renderer;
use pyrolith::gpu::{Device, DeviceOptions, Validation};
use pyrolith::render::{Capture, Channel, Metering, Request, Shot};
use pyrolith_batch::dataset::AOVS;
use pyrolith_batch::in_parallel;

use crate::camera::Camera;
use crate::errors::{GpuError, Result, value_error};
use crate::fork_guard::{LeakAfterFork, detached_with_warnings};
use crate::scene::{Scene, Snapshot};
use crate::settings;

/// How soon Ctrl-C is noticed.
const SIGNAL_CHECK_INTERVAL: Duration = Duration::from_millis(100);

/// One view's part of each array.
type Planes<'a> = Vec<(Channel, &'a mut [u8])>;

#[pyclass(frozen, module = "pyrolith._native")]
pub struct Engine {
    renderer: LeakAfterFork<Mutex<Renderer>>,
    options: DeviceOptions,
    #[pyo3(get)]
    adapter: String,
}

#[pymethods]
impl Engine {
    #[new]
    fn new(py: Python, gpu: Option<String>, require_gpu: bool, validate: bool) -> Result<Self> {
        let options = DeviceOptions::default().validation(if validate {
            Validation::Required
        } else {
            Validation::Off
        });
        let options = gpu.iter().fold(options, DeviceOptions::adapter);
        let options = if require_gpu { options.require_gpu() } else { options };
        let renderer = detached_with_warnings(py, || Ok(Renderer::new(&Device::new(&options)?)?))?;
        let adapter = renderer.device().adapter().name.clone();
        Ok(Self { renderer: LeakAfterFork::new(renderer.into()), options, adapter })
    }

    #[getter]
    fn gpu_memory(&self, py: Python) -> Result<u64> {
        detached_with_warnings(py, || Ok(self.renderer.lock().device().reserved_memory_bytes()))
    }

    /// `outputs` are the bytes of a stacked array for each channel's name. Returns the exposure.
    #[expect(clippy::too_many_arguments, reason = "it is called from one place")]
    fn fill(
        &self,
        py: Python,
        scene: &Scene,
        cameras: Vec<(Camera, Camera)>,
        size: [u32; 2],
        next_pose: Option<&Snapshot>,
        keywords: &Bound<PyDict>,
        mut outputs: Vec<(String, PyReadwriteArray1<u8>)>,
    ) -> Result<f32> {
        if next_pose.is_some_and(|pose| !Arc::ptr_eq(&pose.1.0, &scene.0.0)) {
            return Err(value_error("next_pose is a snapshot of another scene"));
        }
        let mut settings = scene.0.read_centered(py, |own| Ok(own.document.settings.clone()))?;
        settings::apply(keywords, &mut settings)?;
        let (mut channels, mut views) =
            (Vec::new(), Vec::from_iter(cameras.iter().map(|_| Planes::new())));
        for (name, array) in &mut outputs {
            let mut known =
                [("color", Channel::Color), ("linear", Channel::Linear)].into_iter().chain(AOVS);
            let (_, channel) = known
                .find(|(own, _)| own == name)
                .ok_or_else(|| value_error(format!("there is no output {name:?}")))?;
            let parts =
                array.as_slice_mut().map_err(value_error)?.chunks_mut(channel.bytes(size).max(1));
            views.iter_mut().zip(parts).for_each(|(planes, part)| planes.push((channel, part)));
            channels.push(channel);
        }
        let request = next_pose
            .map(|pose| &pose.0)
            .into_iter()
            .fold(Request::new(size, channels), Request::moving_to);

        let exposure = detached_with_warnings(py, || {
            let (mut renderer, state) = (self.renderer.lock(), scene.0.0.read());
            let shot = |(now, next): &(Camera, Camera)| {
                Ok(Shot::from(now.placed(&state, size)?).moving_to(next.placed(&state, size)?))
            };
            let shots = cameras.iter().map(shot).collect::<Result<Vec<_>>>()?;
            renderer.start_rays_for(&settings, &self.options)?;
            // The scene remembers what would otherwise take a look at every mesh, in every call.
            if !settings.needs_metering(|| state.has_strong_light()) {
                settings.metering = Metering::Off;
            }
            let captures =
                renderer.capture_all(&state.document.scene, &shots, &settings, &request)?;
            let copy = |(capture, planes): (Capture, Planes)| {
                Ok(planes
                    .into_iter()
                    .try_for_each(|(channel, part)| capture.read_into(channel, part))?)
            };
            let (mut checked, exposure) = (Instant::now(), captures.exposure());
            in_parallel(shots.len(), copy, |send| {
                captures.zip(views).try_for_each(|(capture, planes)| -> Result<()> {
                    if checked.elapsed() > SIGNAL_CHECK_INTERVAL {
                        Python::attach(|py| py.check_signals())?;
                        checked = Instant::now();
                    }
                    send((capture?, planes))
                })
            })?;
            Ok(exposure)
        })?;
        match self.options.validation_log().errors().first() {
            Some(error) => Err(GpuError::new_err(format!("validation reported: {error}")).into()),
            None => Ok(exposure),
        }
    }
}
