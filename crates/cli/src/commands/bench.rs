//! `pyrolith bench`.

use std::f32::consts::TAU;
use std::fmt;
use std::ops::RangeInclusive;
use std::time::{Duration, Instant};

use pyrolith::assets::Bounds;
use pyrolith::glam::Quat;
use pyrolith::render::{FrameReport, Viewport};
use pyrolith::{Camera, Renderer};
use pyrolith_batch::dataset::remove_stale_aovs;
use pyrolith_staging::{StagedScene, exposure};
use serde::{Serialize, Serializer};

use super::{start_renderer_during, with_gpu};
use crate::arguments::Bench;
use crate::error::{Error, Result};
use crate::output;
use crate::reading::OpenedFile;

/// The warm-up is long enough for a GPU to leave its idle clock.
const WARM_UP: Duration = Duration::from_millis(300);
const DEFAULT_DURATION: Duration = Duration::from_secs(3);
const MAX_PASS_TIMING_FRAMES: u32 = 25;

#[derive(Serialize)]
struct Report {
    frame_ms: f64,
    p95_ms: f64,
    cpu_ms: f64,
    #[serde(serialize_with = "as_map")]
    passes: Vec<(&'static str, f64)>,
    frames: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    rays_per_frame: Option<u64>,
    device_s: f64,
    first_image_s: f64,
    peak_rss_mib: Option<f64>,
    gpu_memory_mib: f64,
    adapter: String,
}

pub fn run(bench: &Bench, started: Instant) -> Result<()> {
    super::refuse_denoising(&bench.options)?;
    let load = || {
        let file = OpenedFile::new(bench.file.as_deref(), &bench.options, bench.output.as_deref())?;
        let staged = StagedScene::new(file.document, file.path, &file.staging)?;
        Ok((staged.camera()?, staged))
    };
    let report = with_gpu(&bench.options.gpu, |device| {
        let ((camera, mut staged), mut renderer, ready) = start_renderer_during(device, load)?;
        exposure::meter_if_auto(&mut renderer, &mut staged)?;
        let viewport = Viewport::new(staged.size);
        let mut run = Run { staged, camera, renderer, viewport, orbits: bench.orbit };
        run.complete_frames(0..=0)?;
        let first_image = started.elapsed();

        let rough_frame_time = run.warm_up()?;
        let frames_that_fit = DEFAULT_DURATION.div_duration_f64(rough_frame_time) as u32;
        let frames = bench.frames.unwrap_or(frames_that_fit.clamp(5, 5000));
        // Frame 0 only marks the start of the first interval.
        let timed = run.complete_frames(0..=frames)?;
        if let Some(path) = &bench.output {
            run.renderer.read(&run.viewport)?.save(path)?;
            remove_stale_aovs(path, false)?;
        }
        run.renderer.set_pass_timing(true);
        let by_pass = run.complete_frames(1..=frames.min(MAX_PASS_TIMING_FRAMES))?;

        let ends: Option<Vec<_>> = timed.iter().map(|frame| frame.finished_at).collect();
        let ends =
            ends.ok_or(Error::Other("this adapter has no clock to time frames by".into()))?;
        let intervals = || ends.windows(2).map(|pair| pair[1].saturating_sub(pair[0]));
        let pass_ms = |name| {
            let times =
                by_pass.iter().flat_map(|frame| &frame.passes).filter(|pass| pass.name == name);
            (name, quantile_ms(times.map(|pass| pass.duration), 0.5))
        };
        let device = run.renderer.device();
        Ok(Report {
            frame_ms: quantile_ms(intervals(), 0.5),
            p95_ms: quantile_ms(intervals(), 0.95),
            cpu_ms: quantile_ms(timed.iter().map(|frame| frame.cpu_time), 0.5),
            passes: by_pass[0].passes.iter().map(|pass| pass_ms(pass.name)).collect(),
            frames,
            rays_per_frame: timed.last().map(|frame| frame.rays).filter(|&rays| rays > 0),
            device_s: (ready - started).as_secs_f64(),
            first_image_s: first_image.as_secs_f64(),
            peak_rss_mib: peak_rss_mib(),
            gpu_memory_mib: device.reserved_memory_bytes() as f64 / f64::from(1 << 20),
            adapter: device.adapter().name.clone(),
        })
    })?;
    output::print(&report, bench.json)
}

struct Run {
    staged: StagedScene,
    camera: Camera,
    renderer: Renderer,
    viewport: Viewport,
    orbits: bool,
}

impl Run {
    /// Draws frames back to back, and again if anything was missing from one.
    fn complete_frames(&mut self, numbers: RangeInclusive<u32>) -> Result<Vec<FrameReport>> {
        let StagedScene { scene, settings, bounds, .. } = &self.staged;
        let camera = &self.camera;
        loop {
            let mut reports = Vec::new();
            for number in numbers.clone() {
                let camera =
                    if self.orbits { swaying_camera(camera, *bounds, number) } else { *camera };
                reports.extend(self.renderer.draw(scene, &camera, settings, &mut self.viewport)?);
            }
            reports.extend(self.renderer.finish()?);
            if reports.iter().all(|report| report.is_complete) {
                return Ok(reports);
            }
        }
    }

    /// Draws frames for a moment, and returns roughly how long a frame takes.
    fn warm_up(&mut self) -> Result<Duration> {
        let start = Instant::now();
        let mut frames = 0;
        while start.elapsed() < WARM_UP {
            frames += self.complete_frames(0..=frames)?.len() as u32;
        }
        Ok(start.elapsed() / frames.max(1))
    }
}

/// Swings the camera to and fro, so that the view stays about as full as the still one. From outside
/// the scene the pivot is its centre; from inside it is close by, to keep the camera out of walls.
fn swaying_camera(camera: &Camera, bounds: Bounds, frame: u32) -> Camera {
    const FRAMES_PER_SWING: u32 = 240;
    const DEGREES: f32 = 10.0;
    let is_inside = bounds.contains(Bounds::of([camera.position]));
    let pivot_distance = if is_inside {
        bounds.size().length() / 200.0
    } else {
        camera.position.distance(bounds.center())
    };
    let pivot = camera.position + camera.forward() * pivot_distance;
    let phase = (frame % FRAMES_PER_SWING) as f32 / FRAMES_PER_SWING as f32 * TAU;
    let turn = Quat::from_rotation_y(DEGREES.to_radians() * phase.sin());
    let mut moved = *camera;
    moved.position = pivot + turn * (camera.position - pivot);
    moved.rotation = turn * camera.rotation;
    moved
}

fn quantile_ms(times: impl Iterator<Item = Duration>, fraction: f64) -> f64 {
    let mut times: Vec<_> = times.collect();
    times.sort_unstable();
    let time = times.get((times.len() as f64 * fraction) as usize);
    time.map_or(0.0, |time| time.as_nanos() as f64 / 1e6)
}

/// The peak resident memory, which only Linux reports.
fn peak_rss_mib() -> Option<f64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kib = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"))?;
    Some(kib.trim().parse::<f64>().ok()? / 1024.0)
}

fn as_map<S: Serializer>(passes: &[(&str, f64)], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(passes.iter().copied())
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "adapter      {}", self.adapter)?;
        writeln!(f, "frame        {:.3} ms, the median of {}", self.frame_ms, self.frames)?;
        writeln!(f, "p95          {:.3} ms", self.p95_ms)?;
        writeln!(f, "cpu          {:.3} ms", self.cpu_ms)?;
        if let Some(rays) = self.rays_per_frame {
            writeln!(f, "rays         {:.0} million a second", rays as f64 / self.frame_ms / 1e3)?;
        }
        writeln!(f, "device       {:.3} s", self.device_s)?;
        writeln!(f, "first image  {:.3} s", self.first_image_s)?;
        if let Some(mib) = self.peak_rss_mib {
            writeln!(f, "peak memory  {mib:.0} MiB")?;
        }
        writeln!(f, "gpu memory   {:.0} MiB\npasses", self.gpu_memory_mib)?;
        for (name, ms) in &self.passes {
            writeln!(f, "  {ms:8.3} ms  {name}")?;
        }
        Ok(())
    }
}
