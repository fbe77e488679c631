//! Renders the frames of one staged scene, and writes their files on all cores.

use std::path::PathBuf;

use parking_lot::Mutex;
use pyrolith_render::{Capture, Channel, Renderer, Request, Shot, Statistics};
use pyrolith_scene::Metering;
use pyrolith_staging::{Frame, StagedScene, exposure, write_cameras};

use super::writer::{Writer, is_exr};
use crate::commit::start_writeback;
use crate::{Error, Result, in_parallel};

/// One frame, with the path of its picture.
#[derive(Debug)]
struct Output {
    frame: Frame,
    picture: PathBuf,
}

impl Output {
    /// The time of the pose, and the time that motion leads to.
    fn times(&self) -> [Option<f32>; 2] {
        [self.frame.now.time, self.frame.next.time]
    }
}

/// The pictures, AOVs and camera list that one scene is to become.
#[derive(Debug)]
pub struct DatasetJob {
    outputs: Vec<Output>,
    writer: Writer,
    camera_list: Option<PathBuf>,
    is_for_batch: bool,
}

impl DatasetJob {
    /// Plans the files, and fixes the scene's exposure, since that decides whether there is metadata.
    ///
    /// `picture` gives the path for a frame's number, which has three digits or as many as the last needs.
    pub fn new(
        renderer: &mut Renderer,
        staged: &mut StagedScene,
        aovs: &[Channel],
        frames: Vec<Frame>,
        picture: impl Fn(String) -> PathBuf,
        camera_list: Option<PathBuf>,
    ) -> Result<Self> {
        let is_auto = staged.settings.metering == Metering::Auto;
        let unmetered = staged.settings.exposure;
        exposure::meter_frames(renderer, staged, &frames)?;

        let digits = (frames.len() - 1).to_string().len().max(3);
        let mut outputs = Vec::with_capacity(frames.len());
        for (index, frame) in frames.into_iter().enumerate() {
            outputs.push(Output { frame, picture: picture(format!("{index:0digits$}")) });
        }
        // A reader of linear light needs the exposure to get back the scene's light.
        let records_exposure =
            is_auto || (is_exr(&outputs[0].picture) && staged.settings.exposure != unmetered);
        let writer = Writer::new(&staged.scene, aovs, staged.space, records_exposure);
        Ok(Self { outputs, writer, camera_list, is_for_batch: false })
    }

    /// Makes the job count each picture's statistics, and start each file's writeback for the sync
    /// that a batch does next.
    #[must_use]
    pub fn for_batch(self) -> Self {
        Self { is_for_batch: true, ..self }
    }

    /// The path of each frame's picture.
    pub fn pictures(&self) -> impl Iterator<Item = &PathBuf> {
        self.outputs.iter().map(|output| &output.picture)
    }

    /// Every file that the job writes.
    pub fn paths(&self) -> impl Iterator<Item = PathBuf> {
        let of_frames = self.pictures().flat_map(|picture| self.writer.paths(picture));
        of_frames.chain(self.camera_list.clone())
    }

    /// Renders and writes all files. `progress` receives the fraction that is done. A job
    /// [for a batch](Self::for_batch) returns the statistics of each picture, in any order.
    pub fn run(
        &self,
        renderer: &mut Renderer,
        staged: &mut StagedScene,
        progress: impl Fn(f32) + Sync,
    ) -> Result<Vec<Statistics>> {
        let statistics = Mutex::new(Vec::new());
        let write = |(capture, output): (Capture, &Output)| {
            self.writer.write(&capture, &output.frame.now, &output.picture)?;
            if self.is_for_batch {
                let counted = capture.statistics()?;
                statistics.lock().push(counted);
                for path in self.writer.paths(&output.picture) {
                    start_writeback(&path);
                }
            }
            Ok::<_, Error>(())
        };
        in_parallel(self.outputs.len(), write, |send| {
            self.capture(renderer, staged, &progress, send)
        })?;

        if let Some(path) = &self.camera_list {
            let mut views = Vec::with_capacity(self.outputs.len());
            for Output { frame, picture } in &self.outputs {
                let name = picture.file_name().unwrap_or_default().to_string_lossy();
                views.push((name.into(), frame.now.camera, frame.size));
            }
            write_cameras(path, &views, &staged.space)?;
        }
        Ok(statistics.into_inner())
    }

    /// Sends each frame's capture. Frames with the same pose and size are rendered in one call.
    fn capture<'a>(
        &'a self,
        renderer: &mut Renderer,
        staged: &mut StagedScene,
        progress: &(impl Fn(f32) + Sync),
        send: &mut dyn FnMut((Capture, &'a Output)) -> Result<()>,
    ) -> Result<()> {
        let StagedScene { scene, settings, timeline, .. } = staged;
        let first = &self.outputs[0];
        let channels = self.writer.channels(&first.picture);
        let has_one_pose = self.outputs.iter().all(|o| o.times() == [first.frame.now.time; 2]);
        let is_same_call =
            |a: &Output, b: &Output| a.times() == b.times() && a.frame.size == b.frame.size;
        let mut done = 0;
        for outputs in self.outputs.chunk_by(is_same_call) {
            let [now, next] = if has_one_pose { [None; 2] } else { outputs[0].times() };
            let mut next_pose = None;
            if next != now
                && let Some(next) = next
            {
                timeline.seek(scene, next);
                next_pose = Some(scene.snapshot());
            }
            if let Some(now) = now {
                timeline.seek(scene, now);
            }

            let report = |fraction: f32| {
                let frames_done = done as f32 + fraction * outputs.len() as f32;
                progress(frames_done / self.outputs.len() as f32);
            };
            let mut request =
                Request::new(outputs[0].frame.size, channels.clone()).with_progress(&report);
            if let Some(next_pose) = &next_pose {
                request = request.moving_to(next_pose);
            }
            if self.is_for_batch {
                request = request.with_statistics();
            }
            let shot = |Output { frame, .. }: &Output| {
                Shot::from(frame.now.camera).moving_to(frame.next.camera)
            };
            let shots: Vec<_> = outputs.iter().map(shot).collect();
            let captures = renderer.capture_all(scene, &shots, settings, &request)?;
            for (capture, output) in captures.zip(outputs) {
                send((capture?, output))?;
            }
            done += outputs.len();
        }
        Ok(())
    }
}
