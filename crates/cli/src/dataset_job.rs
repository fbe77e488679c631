//! Renders frames and writes their files, on all cores.

use std::path::PathBuf;
use std::sync::Mutex;

use pyrolith::Renderer;
use pyrolith::render::{Capture, Channel, Request, Shot, Statistics};
use pyrolith_batch::dataset::{Writer, is_exr, write_cameras};
use pyrolith_batch::{in_parallel, start_writeback};

use crate::error::{Error, Result};
use crate::exposure;
use crate::sequence::Frame;
use crate::staged_scene::StagedScene;

pub struct DatasetJob {
    /// Each with the path of its picture.
    frames: Vec<(Frame, PathBuf)>,
    writer: Writer,
    camera_list: Option<PathBuf>,
    /// Whether it is for a batch, which syncs its files next and reviews its pictures.
    pub is_for_batch: bool,
}

impl DatasetJob {
    /// `picture` gives the path for a frame's number, which has three digits or as many as the last needs.
    /// It settles the subject's exposure, which decides whether there are files beside the pictures.
    pub fn new(
        renderer: &mut Renderer,
        subject: &mut StagedScene,
        aovs: &[Channel],
        frames: Vec<Frame>,
        picture: impl Fn(String) -> PathBuf,
        camera_list: Option<PathBuf>,
    ) -> Result<Self> {
        let digits = (frames.len() - 1).to_string().len().max(3);
        let records_exposure =
            exposure::settle(renderer, subject, &frames, is_exr(&picture("0".into())))?;
        let named =
            (0..).zip(frames).map(|(index, frame)| (frame, picture(format!("{index:0digits$}"))));
        Ok(Self {
            frames: named.collect(),
            writer: Writer::new(&subject.scene, aovs, subject.space, records_exposure),
            camera_list,
            is_for_batch: false,
        })
    }

    fn len(&self) -> usize {
        self.frames.len()
    }

    pub fn pictures(&self) -> impl Iterator<Item = &PathBuf> {
        self.frames.iter().map(|(_, picture)| picture)
    }

    /// Every file that it writes.
    pub fn paths(&self) -> impl Iterator<Item = PathBuf> {
        let of_frames = self.frames.iter().flat_map(|(_, picture)| self.writer.paths(picture));
        of_frames.chain(self.camera_list.clone())
    }

    /// `progress` hears of the share that is done. For a batch it returns the statistics of each
    /// picture, in any order.
    pub fn run(
        &self,
        renderer: &mut Renderer,
        subject: &mut StagedScene,
        progress: impl Fn(f32) + Sync,
    ) -> Result<Vec<Statistics>> {
        let statistics = Mutex::new(Vec::new());
        let StagedScene { scene, settings, space, timeline, .. } = subject;
        let channels = self.writer.channels(&self.frames[0].1);
        let write = |(capture, (Frame { now, .. }, picture)): (Capture, &(Frame, PathBuf))| {
            self.writer.write(&capture, &now.camera, now.time, picture)?;
            if self.is_for_batch {
                let own = capture.statistics()?;
                statistics.lock().expect("a push does not panic").push(own);
                self.writer.paths(picture).iter().for_each(|path| start_writeback(path));
            }
            Ok::<_, Error>(())
        };
        let times = |(frame, _): &(Frame, _)| [frame.now.time, frame.next.time];
        let is_still = self.frames.iter().all(|own| times(own) == [self.frames[0].0.now.time; 2]);
        in_parallel(self.len(), write, |send| {
            let mut done = 0;
            for frames in self.frames.chunk_by(|a, b| times(a) == times(b) && a.0.size == b.0.size)
            {
                let [now, next] = times(&frames[0]).map(|time| time.filter(|_| !is_still));
                let next_pose = next.filter(|_| next != now).map(|next| {
                    timeline.seek(scene, next);
                    scene.snapshot()
                });
                now.into_iter().for_each(|now| timeline.seek(scene, now));
                let request = next_pose
                    .iter()
                    .fold(Request::new(frames[0].0.size, channels.clone()), Request::moving_to);
                let report = |share: f32| {
                    progress((done as f32 + share * frames.len() as f32) / self.len() as f32)
                };
                let request = request.with_progress(&report);
                let request = if self.is_for_batch { request.with_statistics() } else { request };
                let shot = |(frame, _): &(Frame, _)| {
                    Shot::from(frame.now.camera).moving_to(frame.next.camera)
                };
                let shots: Vec<_> = frames.iter().map(shot).collect();
                for (capture, frame) in
                    renderer.capture_all(scene, &shots, settings, &request)?.zip(frames)
                {
                    send((capture?, frame))?;
                }
                done += frames.len();
            }
            Ok(())
        })?;
        let statistics = statistics.into_inner().expect("a push does not panic");
        let Some(path) = &self.camera_list else { return Ok(statistics) };
        let view = |(frame, picture): &(Frame, PathBuf)| {
            (
                picture.file_name().unwrap_or_default().to_string_lossy().into(),
                frame.now.camera,
                frame.size,
            )
        };
        write_cameras(path, &self.frames.iter().map(view).collect::<Vec<_>>(), space)?;
        Ok(statistics)
    }
}
