//! Camera sequences: orbit views, turntables, camera lists and animations, as a list of frames.

use std::path::PathBuf;

use glam::DVec3;
use pyrolith_scene::Camera;
use xxhash_rust::xxh3::xxh3_64;

use crate::{
    CameraList, CameraRig, CameraSource, Error, Playback, Result, StagedScene, StagingOptions,
};

/// The most frames that a sequence may have.
pub const MAX_FRAMES: u32 = 1_000_000;
/// Random views lie between these elevations.
const RANDOM_ELEVATION_DEGREES: [f32; 2] = [-10.0, 60.0];
/// How many poses of an animation are sampled to find the bounds that hold all of it.
const FRAMED_POSES: usize = 16;

/// A camera, and the time at which it sees the scene.
#[derive(Clone, Copy, Debug)]
pub struct TimedCamera {
    /// The camera, in the scene's coordinates.
    pub camera: Camera,
    /// The time of the pose, unless the scene is left as it is.
    pub time: Option<f32>,
}

/// One picture of a sequence.
#[derive(Clone, Copy, Debug)]
pub struct Frame {
    /// The camera and the time of the picture.
    pub now: TimedCamera,
    /// The camera and the time that motion vectors point to.
    pub next: TimedCamera,
    /// The width and height.
    pub size: [u32; 2],
}

/// Describes a sequence. The default is one frame.
#[derive(Clone, Debug, Default)]
pub struct SequenceOptions {
    /// This many orbit views, each at the distance where the model fills it.
    pub views: Option<u32>,
    /// Makes the views random. The seed and the scene's name fix them.
    pub seed: Option<u64>,
    /// This many orbit views, all at one distance.
    pub turntable: Option<u32>,
    /// A NeRF `transforms.json`, with a camera for each frame.
    pub camera_list: Option<PathBuf>,
    /// Plays the animation at this many frames a second.
    pub fps: Option<f32>,
    /// How many frames of the animation to take. The default is all.
    pub frames: Option<u32>,
    /// Whether motion vectors are wanted.
    pub motion: bool,
    /// The time that motion leads to, in place of the next frame's.
    pub next_time: Option<f32>,
    /// The eye that motion leads to, in place of the next frame's.
    pub next_eye: Option<DVec3>,
    /// The point that the camera at `next_eye` looks at.
    pub next_target: Option<DVec3>,
    /// The size that the user gave, which overrides the sizes of a camera list.
    pub size: Option<[u32; 2]>,
    /// Whether even a single view orbits the model, and ignores the file's cameras. A batch does this.
    pub always_orbits: bool,
}

/// A validated sequence, which gives the frames for any scene.
#[derive(Debug)]
pub struct Sequence {
    options: SequenceOptions,
    list: Option<CameraList>,
}

impl Sequence {
    /// Checks the options against each other and against the `rig`, and reads the camera list.
    pub fn new(options: SequenceOptions, rig: &CameraRig) -> Result<Self> {
        let invalid = |message: &str| Err(Error::InvalidArgument(message.into()));
        let mut sequence = Self { options, list: None };
        if let Some(path) = &sequence.options.camera_list {
            let list = CameraList::read(path)?;
            if let Some(size) = sequence.options.size {
                list.check_aspect(size)?;
            }
            if list.has_lenses() && (rig.fov_degrees.is_some() || rig.intrinsics.is_some()) {
                return invalid(&format!(
                    "{path:?} has focal lengths of its own. Leave out --fov and --intrinsics"
                ));
            }
            sequence.list = Some(list);
        }
        let options = &sequence.options;
        let has_next = options.next_time.is_some() || options.next_eye.is_some();
        if options.motion && !has_next && !sequence.is_numbered() {
            return invalid(
                "motion needs a second pose. Give --next-time or --next-eye, or ask for several frames",
            );
        }
        if !options.motion && has_next {
            return invalid("--next-time and --next-eye are for motion. Add --aov motion");
        }
        Ok(sequence)
    }

    /// Whether the frames get numbers. They do even where a sequence has only one.
    pub fn is_numbered(&self) -> bool {
        self.orbit_count().is_some() || self.options.fps.is_some() || self.list.is_some()
    }

    /// Changes `staging` to suit this sequence. A scene must be staged so before it gives frames.
    pub fn configure(&self, staging: &mut StagingOptions) {
        if self.options.size.is_none()
            && let Some(size) = self.list.as_ref().and_then(CameraList::size)
        {
            staging.size = size;
        }
        staging.playback = if self.is_timed() { Playback::Frames } else { Playback::Still };
        staging.cameras = match self.list {
            Some(_) => CameraSource::List,
            None if self.orbits() => CameraSource::RigOrOrbit,
            None => CameraSource::RigOrFile,
        };
    }

    /// The frames for a scene, whose bounds grow to hold its animation. `name` seeds random views.
    pub fn frames(&self, staged: &mut StagedScene, name: &str) -> Result<Vec<Frame>> {
        let mut listed = Vec::new();
        if let Some(list) = &self.list {
            let with_lens = |camera, size| staged.rig.with_lens(camera, size);
            let sizes = list.sizes(self.options.size, staged.size);
            let cameras = list.cameras(&staged.space, staged.bounds, &sizes, with_lens)?;
            listed.extend(cameras.into_iter().zip(sizes));
        }
        let count = if self.list.is_some() { listed.len() } else { self.frame_count(staged) };
        if self.options.fps.is_some() {
            for index in (0..count).step_by(count.div_ceil(FRAMED_POSES)).chain([count - 1]) {
                let time = self.time(staged, index).unwrap_or(0.0);
                staged.timeline.seek(&mut staged.scene, time);
                staged.include_pose_in_bounds();
            }
        }
        let views = Views { rigs: self.rigs(staged, count, name), listed };
        let mut frames = Vec::with_capacity(count);
        for index in 0..count {
            let now = self.view(staged, &views, index, self.time(staged, index))?;
            let size = views.listed.get(index).map_or(staged.size, |&(_, size)| size);
            let mut frame = Frame { now, next: now, size };
            if self.options.motion {
                frame.next = self.motion_target(staged, &views, index, &frame)?;
            }
            frames.push(frame);
        }
        Ok(frames)
    }

    fn orbit_count(&self) -> Option<u32> {
        self.options.views.or(self.options.turntable)
    }

    /// Whether a view that the rig does not place is an orbit, and not the file's own camera.
    fn orbits(&self) -> bool {
        self.options.always_orbits || self.orbit_count().is_some() || self.options.seed.is_some()
    }

    /// Whether the scene takes more than one pose.
    fn is_timed(&self) -> bool {
        self.options.fps.is_some() || self.options.next_time.is_some()
    }

    fn frame_count(&self, staged: &StagedScene) -> usize {
        if let Some(count) = self.orbit_count().or(self.options.frames) {
            return count as usize;
        }
        let Some(fps) = self.options.fps else { return 1 };
        // The last frame of a loop would repeat the first, so an exact fit is rounded down.
        let count = (staged.timeline.remaining_seconds(&staged.scene) * fps - 1e-3).ceil();
        (count as usize).clamp(1, MAX_FRAMES as usize)
    }

    fn time(&self, staged: &StagedScene, index: usize) -> Option<f32> {
        let start = if self.is_timed() { staged.timeline.start } else { staged.time? };
        Some(start + self.options.fps.map_or(0.0, |fps| index as f32 / fps))
    }

    /// The rig of each frame.
    fn rigs(&self, staged: &StagedScene, count: usize, name: &str) -> Vec<CameraRig> {
        let base = &staged.rig;
        let mut rigs = Vec::with_capacity(count);
        for frame in 0..count {
            // An animation alone keeps one view.
            let view = if self.orbit_count().is_some() { frame } else { 0 };
            rigs.push(match self.options.seed {
                Some(seed) => random_view(base, &format!("{seed} {view} {name}")),
                None if self.orbits() => base.orbit_view(view, count),
                None => base.clone(),
            });
        }
        if self.options.turntable.is_some() && base.distance.is_none() {
            let target = base.target_in(staged.bounds).as_vec3();
            let fitting_distance =
                |rig: &CameraRig| rig.orbit(staged.bounds, staged.size).position.distance(target);
            let farthest = rigs.iter().map(fitting_distance).reduce(f32::max);
            for rig in &mut rigs {
                rig.distance = farthest;
            }
        }
        rigs
    }

    /// The camera of frame `index`. Past the last frame, an orbit closes and a list stands still.
    fn view(
        &self,
        staged: &mut StagedScene,
        views: &Views,
        index: usize,
        time: Option<f32>,
    ) -> Result<TimedCamera> {
        match views.listed.get(index).or(views.listed.last()) {
            Some(&(camera, _)) => Ok(TimedCamera { camera, time }),
            None => self.rig_view(staged, &views.rigs[index % views.rigs.len()], time),
        }
    }

    fn rig_view(
        &self,
        staged: &mut StagedScene,
        rig: &CameraRig,
        time: Option<f32>,
    ) -> Result<TimedCamera> {
        // A camera of the file may be animated, so the scene is posed first.
        let may_use_file_camera = rig.file_camera.is_some() || rig.azimuth_degrees.is_none();
        if may_use_file_camera
            && self.is_timed()
            && let Some(time) = time
        {
            staged.timeline.seek(&mut staged.scene, time);
        }
        let camera = rig.camera(&staged.scene, staged.bounds, staged.default_view, staged.size)?;
        Ok(TimedCamera { camera, time })
    }

    /// The camera and the time that the motion vectors of frame `index` point to.
    fn motion_target(
        &self,
        staged: &mut StagedScene,
        views: &Views,
        index: usize,
        frame: &Frame,
    ) -> Result<TimedCamera> {
        let SequenceOptions { next_time, next_eye, next_target, .. } = self.options;
        let time = next_time.or(self.time(staged, index + 1));
        if next_eye.is_some() {
            let given = CameraRig { eye: next_eye, target: next_target, ..CameraRig::default() };
            let CameraRig { eye, target, .. } = given.in_scene(&staged.space);
            let rig = CameraRig { eye, target: target.or(staged.rig.target), ..staged.rig.clone() };
            let mut next = self.rig_view(staged, &rig, time)?;
            next.camera.lens = frame.now.camera.lens;
            return Ok(next);
        }
        // With a second time, each view leads to itself and not to the next.
        let next_index = if next_time.is_some() { index } else { index + 1 };
        let mut next = self.view(staged, views, next_index, time)?;
        // Motion ends in the pixels of the next picture, whatever its size.
        if let Some(&(_, next_size)) = views.listed.get(next_index)
            && next_size != frame.size
            && let Some(intrinsics) = next.camera.intrinsics(next_size)
        {
            next.camera = next.camera.with_intrinsics(intrinsics, frame.size);
        }
        Ok(next)
    }
}

/// The cameras of one scene's frames.
struct Views {
    rigs: Vec<CameraRig>,
    /// The cameras of a list, with their sizes. They take the place of the rigs.
    listed: Vec<(Camera, [u32; 2])>,
}

/// An orbit view whose direction is a hash of `key`, uniform over a band of the sphere.
fn random_view(base: &CameraRig, key: &str) -> CameraRig {
    let bits = xxh3_64(key.as_bytes());
    let [u, v] = [bits >> 40, bits & 0xFF_FFFF].map(|part| part as f32 / (1 << 24) as f32);
    let [low, high] = RANDOM_ELEVATION_DEGREES.map(|degrees| degrees.to_radians().sin());
    let elevation = (low + v * (high - low)).asin().to_degrees();
    CameraRig {
        azimuth_degrees: Some(360.0 * u),
        elevation_degrees: base.elevation_degrees.or(Some(elevation)),
        ..base.clone()
    }
}
