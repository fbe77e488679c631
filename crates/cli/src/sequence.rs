//! Turns the options for views, turntables, camera lists and animation into frames.

use pyrolith::render::Channel;
use pyrolith::{Camera, Orbit};
use pyrolith_batch::dataset::CameraList;
use pyrolith_batch::stable_hash;

use crate::arguments::{CameraOptions, MAX_FRAMES, SequenceOptions, ViewOptions};
use crate::error::{Error, Result};
use crate::framing;
use crate::posing::Playback;
use crate::staged_scene::{Cameras, FULL_HD, Purpose, StagedScene};

/// Random views lie between these elevations, in degrees.
const RANDOM_ELEVATIONS: [f32; 2] = [-10.0, 60.0];
/// How many poses of an animation the camera makes room for.
const POSES_FRAMED: usize = 16;

/// A camera, and the time that the scene is posed at if that changes.
#[derive(Clone, Copy)]
pub struct Moment {
    pub camera: Camera,
    pub time: Option<f32>,
}

pub struct Frame {
    pub now: Moment,
    /// What motion leads to.
    pub next: Moment,
    pub size: [u32; 2],
}

pub struct Sequence<'a> {
    options: &'a SequenceOptions,
    list: Option<CameraList>,
    /// That of `--size`.
    size: Option<[u32; 2]>,
    /// Whether a view that no option places is an orbit, and not the file's own camera.
    always_orbits: bool,
}

impl<'a> Sequence<'a> {
    pub fn new(options: &'a SequenceOptions, view: &ViewOptions) -> Result<Self> {
        let list = options.cameras.as_deref().map(CameraList::read).transpose()?;
        if let (Some(list), Some(path)) = (&list, &options.cameras) {
            list.sizes(view.size, FULL_HD)?;
            if list.has_lenses() && (view.camera.fov.is_some() || view.camera.intrinsics.is_some())
            {
                return Err(Error::Usage(format!(
                    "{path:?} has focal lengths of its own. Leave out --fov and --intrinsics"
                )));
            }
        }
        let always_orbits = options.views.or(options.turntable).is_some() || options.seed.is_some();
        let sequence = Self { options, list, size: view.size, always_orbits };
        let has_next = options.next_time.is_some() || options.next_eye.is_some();
        match options.aov.contains(&Channel::Motion) {
            true if !has_next && !sequence.is_numbered() => Err(Error::Usage(
                "motion needs a second pose. Give --next-time or --next-eye, or ask for several frames".into(),
            )),
            false if has_next => Err(Error::Usage("--next-time and --next-eye are for motion. Add --aov motion".into())),
            _ => Ok(sequence),
        }
    }

    #[must_use]
    pub fn orbiting(self) -> Self {
        Self { always_orbits: true, ..self }
    }

    pub fn is_numbered(&self) -> bool {
        let SequenceOptions { views, turntable, fps, .. } = self.options;
        views.or(*turntable).is_some() || fps.is_some() || self.list.is_some()
    }

    pub fn suit<'p>(&self, purpose: Purpose<'p>) -> Purpose<'p> {
        let size = self.list.as_ref().and_then(CameraList::size).unwrap_or(purpose.size);
        let is_timed = self.options.fps.or(self.options.next_time).is_some();
        Purpose {
            size,
            playback: if is_timed { Playback::Frames } else { Playback::Still },
            cameras: match self.list {
                Some(_) => Cameras::Listed,
                None if self.always_orbits => Cameras::Orbits,
                None => Cameras::ByOptions,
            },
            ..purpose
        }
    }

    /// `start` is the time that was asked for, and `name` seeds random views.
    pub fn frames(
        &self,
        subject: &mut StagedScene,
        start: Option<f32>,
        name: &str,
    ) -> Result<Vec<Frame>> {
        let SequenceOptions { views, turntable, fps, next_time, next_eye, next_target, .. } =
            *self.options;
        let start = start.or(fps.or(next_time).map(|_| subject.timeline.start));
        let time =
            |index: usize| start.map(|start| start + fps.map_or(0.0, |fps| index as f32 / fps));
        let (size, aim) = (subject.size, subject.aim.clone());
        let with_lens = |camera, size| framing::with_lens(camera, &aim, size);
        let sizes =
            self.list.as_ref().map_or(Ok(Vec::new()), |list| list.sizes(self.size, size))?;
        let listed = self
            .list
            .as_ref()
            .map(|list| list.cameras(&subject.space, subject.bounds, &sizes, with_lens))
            .transpose()?;
        let asked = views.or(turntable).or(self.options.frames).map(|count| count as usize);
        let count = listed.as_ref().map(Vec::len).or(asked).unwrap_or_else(|| {
            let left = subject.timeline.remaining(&subject.scene);
            // The last frame of a loop would repeat the first.
            fps.map_or(1, |fps| ((left * fps - 1e-3).ceil() as usize).clamp(1, MAX_FRAMES as usize))
        });
        if fps.is_some() {
            for index in (0..count).step_by(count.div_ceil(POSES_FRAMED)).chain([count - 1]) {
                subject.timeline.seek(&mut subject.scene, time(index).unwrap_or(0.0));
                subject.frame_pose();
            }
        }

        let mut aims: Vec<_> =
            (0..=count).map(|index| self.aim(&aim, index % count, count, name)).collect();
        if turntable.is_some() {
            let target = aim.target.unwrap_or(subject.bounds.center().as_dvec3());
            let reach = |aim| {
                framing::orbiting(aim, size, subject.bounds, target)
                    .position
                    .distance(target.as_vec3())
            };
            let farthest = aims.iter().map(reach).reduce(f32::max);
            aims.iter_mut().for_each(|own| own.distance = aim.distance.or(farthest));
        }
        let mut moment = |aim: &CameraOptions, index: usize, time: Option<f32>| {
            if let Some(listed) = listed.as_ref().filter(|_| aim.eye.is_none()) {
                return Ok(Moment { camera: listed[index.min(count - 1)], time });
            }
            // A camera of the file may be animated.
            let may_move = aim.camera.is_some() || aim.azimuth.is_none();
            if let Some(time) = time.filter(|_| fps.or(next_time).is_some() && may_move) {
                subject.timeline.seek(&mut subject.scene, time);
            }
            let camera =
                framing::camera(aim, size, &subject.scene, subject.bounds, subject.default_view)?;
            Ok::<_, Error>(Moment { camera, time })
        };
        let moves = self.options.aov.contains(&Channel::Motion);
        let scene_from_world = subject.space.world_from_scene.inverse();
        let [eye, target] = [next_eye, next_target]
            .map(|point| point.map(|point| scene_from_world.transform_point3(point)));
        let frame = |index: usize| {
            let now = moment(&aims[index], index, time(index))?;
            let size = sizes.get(index).copied().unwrap_or(size);
            if !moves {
                return Ok(Frame { now, next: now, size });
            }
            let placed = CameraOptions { eye, target: target.or(aim.target), ..aim.clone() };
            // With a second pose of their own, views do not lead to each other.
            let view = if next_time.is_some() { index } else { index + 1 };
            let mut next = moment(
                if eye.is_some() { &placed } else { &aims[view] },
                view,
                next_time.or(time(index + 1)),
            )?;
            next.camera.lens = if eye.is_some() { now.camera.lens } else { next.camera.lens };
            // Motion ends in the pixels of the next picture, whatever its size.
            let next_size = sizes.get(view).filter(|&&own| own != size && eye.is_none());
            if let Some(intrinsics) = next_size.and_then(|&own| next.camera.intrinsics(own)) {
                next.camera = next.camera.with_intrinsics(intrinsics, size);
            }
            Ok(Frame { now, next, size })
        };
        (0..count).map(frame).collect()
    }

    fn aim(&self, aim: &CameraOptions, index: usize, count: usize, name: &str) -> CameraOptions {
        let first = aim.azimuth.unwrap_or(Orbit::default().azimuth.to_degrees());
        let turns = self.options.views.or(self.options.turntable).is_some();
        let Some(seed) = self.options.seed else {
            let azimuth = first + if turns { 360.0 * index as f32 / count as f32 } else { 0.0 };
            return CameraOptions {
                azimuth: self.always_orbits.then_some(azimuth).or(aim.azimuth),
                ..aim.clone()
            };
        };
        let bits =
            stable_hash(format!("{seed} {} {name}", if turns { index } else { 0 }).as_bytes());
        let [around, up] =
            [bits >> 40, bits & 0xFF_FFFF].map(|part| part as f32 / (1 << 24) as f32);
        // Even over the sphere's area.
        let [low, high] = RANDOM_ELEVATIONS.map(|degrees| degrees.to_radians().sin());
        let elevation = aim.elevation.unwrap_or((low + up * (high - low)).asin().to_degrees());
        CameraOptions { azimuth: Some(360.0 * around), elevation: Some(elevation), ..aim.clone() }
    }
}
