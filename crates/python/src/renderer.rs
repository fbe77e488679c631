//! Renders into arrays that Python has made.
//!
//! A call may have thousands of small views, so nothing here allocates, locks or calls Python for each.

use std::time::{Duration, Instant};

use numpy::PyReadwriteArray1;
use parking_lot::Mutex;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use pyrolith::gpu::{Device, DeviceOptions, Validation, cuda};
use pyrolith::render::{Capture, Captures, Channel, Request, Shot};
use pyrolith::{Renderer, Settings};
use pyrolith_batch::dataset::numpy_dtype;
use pyrolith_batch::in_parallel;
use pyrolith_staging::exposure::skip_needless_metering;

use crate::camera::Camera;
use crate::errors::{GpuError, Result, value_error};
use crate::fork_guard::{LeakAfterFork, detached_with_warnings};
use crate::scene::{Scene, Snapshot};
use crate::scene_state::{SceneState, SharedScene};
use crate::settings;

/// How soon Ctrl-C is noticed.
const SIGNAL_CHECK_INTERVAL: Duration = Duration::from_millis(100);
/// A thread copies about this much at a time, which makes the cost of handing it over negligible.
pub const COPY_CHUNK_BYTES: usize = 1 << 20;

/// The bytes of consecutive views in one channel's stacked array.
type Destination<'a> = (Channel, &'a mut [u8]);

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
    fn new(
        py: Python,
        gpu: Option<String>,
        require_gpu: bool,
        validate: bool,
        memory_budget: Option<u64>,
    ) -> Result<Self> {
        let validation = if validate { Validation::Required } else { Validation::Off };
        let mut options = DeviceOptions::default().validation(validation);
        if let Some(adapter) = &gpu {
            options = options.adapter(adapter);
        }
        if require_gpu {
            options = options.require_gpu();
        }
        let mut renderer =
            detached_with_warnings(py, || Ok(Renderer::new(&Device::new(&options)?)?))?;
        renderer.set_memory_budget(memory_budget);
        // A restart for rays must keep this card, whichever CUDA device is current by then.
        let options = options.adapter(renderer.device().adapter().index.to_string());
        let adapter = renderer.device().adapter().name.clone();
        Ok(Self { renderer: LeakAfterFork::new(renderer.into()), options, adapter })
    }

    #[getter]
    fn gpu_memory(&self, py: Python) -> Result<u64> {
        detached_with_warnings(py, || Ok(self.renderer.lock().device().reserved_memory_bytes()))
    }

    #[getter]
    fn resident_memory(&self, py: Python) -> Result<u64> {
        detached_with_warnings(py, || Ok(self.renderer.lock().resident_bytes()))
    }

    /// The number that CUDA has for the renderer's card.
    fn cuda_ordinal(&self, py: Python) -> Result<u32> {
        detached_with_warnings(py, || Ok(cuda::ordinal_of(self.renderer.lock().device())?))
    }

    /// `outputs` has the name of each channel, and the bytes of its stacked array. Returns the exposure.
    #[expect(clippy::too_many_arguments, reason = "it is called from one place")]
    fn fill(
        &self,
        py: Python,
        scene: &Scene,
        cameras: Vec<Camera>,
        next_cameras: Option<Vec<Camera>>,
        size: [u32; 2],
        next_pose: Option<&Snapshot>,
        keywords: &Bound<PyDict>,
        mut outputs: Vec<(String, PyReadwriteArray1<u8>)>,
    ) -> Result<f32> {
        if let Some(next) = &next_cameras
            && next.len() != cameras.len()
        {
            let (count, next_count) = (cameras.len(), next.len());
            return Err(value_error(format!(
                "there are {count} cameras and {next_count} next_cameras"
            )));
        }
        let settings = settings_for(&scene.shared, keywords)?;
        let mut arrays = Vec::new();
        for (name, array) in &mut outputs {
            let channel = channel(name)?;
            let bytes = array.as_slice_mut().map_err(value_error)?;
            if bytes.len() != cameras.len() * channel.bytes(size) {
                return Err(value_error(format!("the array for {name:?} has the wrong length")));
            }
            arrays.push((channel, bytes));
        }
        let mut request = Request::new(size, arrays.iter().map(|&(channel, _)| channel));
        if let Some(snapshot) = next_pose {
            if snapshot.scene != scene.shared {
                return Err(value_error("next_pose is a snapshot of another scene"));
            }
            request = request.moving_to(&snapshot.poses);
        }

        self.render(py, &scene.shared, settings, |renderer, state, settings| {
            let shots = shots(state, &cameras, next_cameras.as_deref(), size)?;
            let captures =
                renderer.capture_all(&state.document.scene, &shots, settings, &request)?;
            let exposure = captures.exposure();
            copy_captures(captures, shots.len(), size, arrays)?;
            Ok(exposure)
        })
    }
}

impl Engine {
    /// Runs `work` without the interpreter's lock, on a renderer that is ready for `settings`.
    pub fn render<T: Send>(
        &self,
        py: Python,
        scene: &SharedScene,
        mut settings: Settings,
        work: impl FnOnce(&mut Renderer, &SceneState, &Settings) -> Result<T> + Send,
    ) -> Result<T> {
        let rendered = detached_with_warnings(py, || {
            let mut renderer = self.renderer.lock();
            let state = scene.lock();
            skip_needless_metering(&mut settings, || state.has_strong_light());
            work(&mut renderer, &state, &settings)
        })?;
        self.check_validation()?;
        Ok(rendered)
    }

    pub fn check_validation(&self) -> Result<()> {
        match self.options.validation_log().errors().first() {
            Some(error) => Err(GpuError::new_err(format!("validation reported: {error}")).into()),
            None => Ok(()),
        }
    }
}

/// A scene's settings, as the keywords of a call change them.
pub fn settings_for(scene: &SharedScene, keywords: &Bound<PyDict>) -> Result<Settings> {
    let mut settings =
        scene.read_centered(keywords.py(), |state| Ok(state.document.settings.clone()))?;
    settings::patch(keywords)?.apply(&mut settings)?;
    Ok(settings)
}

pub fn channel(name: &str) -> Result<Channel> {
    Channel::from_name(name).ok_or_else(|| value_error(format!("there is no output {name:?}")))
}

/// The name of each output channel, with its components and NumPy's name for its element type.
#[pyfunction]
pub fn channels() -> Vec<(&'static str, usize, &'static str)> {
    let layout = |channel: &Channel| {
        (channel.name(), channel.components(), numpy_dtype(channel.element_type()))
    };
    Channel::ALL.iter().map(layout).collect()
}

fn shots(
    state: &SceneState,
    cameras: &[Camera],
    next_cameras: Option<&[Camera]>,
    size: [u32; 2],
) -> Result<Vec<Shot>> {
    let mut shots = Vec::with_capacity(cameras.len());
    for (index, camera) in cameras.iter().enumerate() {
        let mut shot = Shot::from(camera.in_scene(state, size)?);
        if let Some(next_cameras) = next_cameras {
            shot = shot.moving_to(next_cameras[index].in_scene(state, size)?);
        }
        shots.push(shot);
    }
    Ok(shots)
}

/// Copies `count` captures into the stacked arrays. Other threads copy while this one renders.
fn copy_captures(
    mut captures: Captures,
    count: usize,
    size: [u32; 2],
    mut arrays: Vec<Destination>,
) -> Result<()> {
    let view_bytes: usize = arrays.iter().map(|(channel, _)| channel.bytes(size)).sum();
    let views_per_chunk = COPY_CHUNK_BYTES.div_ceil(view_bytes.max(1));
    let copy_chunk = |(chunk, destinations): (Vec<Capture>, Vec<Destination>)| -> Result<()> {
        for (channel, bytes) in destinations {
            for (capture, plane) in chunk.iter().zip(bytes.chunks_exact_mut(channel.bytes(size))) {
                capture.read_into(channel, plane)?;
            }
        }
        Ok(())
    };
    let mut last_signal_check = Instant::now();
    in_parallel(count.div_ceil(views_per_chunk), copy_chunk, |send| {
        for first in (0..count).step_by(views_per_chunk) {
            let mut chunk = Vec::with_capacity(views_per_chunk.min(count - first));
            for capture in captures.by_ref().take(views_per_chunk) {
                chunk.push(capture?);
                // A chunk of path-traced views can take minutes, so this is checked for each view.
                if last_signal_check.elapsed() > SIGNAL_CHECK_INTERVAL {
                    Python::attach(|py| py.check_signals())?;
                    last_signal_check = Instant::now();
                }
            }
            let mut destinations = Vec::with_capacity(arrays.len());
            for (channel, rest) in &mut arrays {
                let bytes = rest.split_off_mut(..chunk.len() * channel.bytes(size));
                destinations.push((*channel, bytes.expect("the array has room for every view")));
            }
            send((chunk, destinations))?;
        }
        Ok(())
    })
}
