//! NeRF's `transforms.json`, with the intrinsics that Instant NGP and Nerfstudio add to it.
//!
//! Its cameras have OpenGL's axes, and its pixels count from the image's corner, half a pixel from OpenCV's.

mod lens;

use std::path::{Path, PathBuf};

use glam::DAffine3;
use pyrolith_assets::Bounds;
use pyrolith_assets::internal::{files, replace_non_finite};
use pyrolith_scene::Camera;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use self::lens::LensKeys;
use crate::{Error, Result, Space};

#[derive(Default, Serialize, Deserialize)]
struct File {
    #[serde(flatten)]
    lens_keys: LensKeys,
    frames: Vec<Frame>,
}

#[derive(Serialize, Deserialize)]
struct Frame {
    #[serde(default)]
    file_path: String,
    #[serde(flatten)]
    lens_keys: LensKeys,
    transform_matrix: Vec<[f64; 4]>,
}

impl Frame {
    /// The frame's pose and its whole lens. An error's text follows the name of the frame.
    fn validate(&self, file_lens: &LensKeys) -> Result<(DAffine3, LensKeys), String> {
        let (&[x, y, z] | &[x, y, z, [0.0, 0.0, 0.0, 1.0]]) = &self.transform_matrix[..] else {
            let cause = "needs a transform_matrix of three rows, and perhaps 0, 0, 0, 1. Write it row by row";
            return Err(cause.into());
        };
        let pose = Space::from_rows([x, y, z]);
        if Space::default().pose(pose).is_none() {
            let cause = "is mirrored or skewed. Give a camera-to-world matrix with OpenGL's axes";
            return Err(cause.into());
        }
        let lens = self.lens_keys.inheriting(file_lens);
        lens.check()?;
        Ok((pose, lens))
    }
}

/// The poses and lenses of a `transforms.json`.
#[derive(Debug)]
pub struct CameraList {
    path: PathBuf,
    frames: Vec<(DAffine3, LensKeys)>,
}

impl CameraList {
    /// Reads and validates a file.
    pub fn read(path: &Path) -> Result<Self> {
        let malformed = |cause: String| Error::CameraList(path.into(), cause);
        let text = files::read_text(path)?;
        // Python writes NaN, as for a sharpness that it could not measure. As a string it is
        // refused wherever a number is needed.
        let text = replace_non_finite(&text, "\"NaN\"").unwrap_or(text);
        let file: File =
            serde_json::from_str(&text).map_err(|error| malformed(error.to_string()))?;
        let mut frames = Vec::with_capacity(file.frames.len());
        for (index, frame) in file.frames.iter().enumerate() {
            let checked = frame.validate(&file.lens_keys);
            frames.push(checked.map_err(|cause| malformed(format!("frame {index} {cause}")))?);
        }
        if frames.is_empty() {
            return Err(malformed("it has no frames. List at least one".into()));
        }
        Ok(Self { path: path.into(), frames })
    }

    /// The size of the first frame, if the file gives one.
    pub fn size(&self) -> Option<[u32; 2]> {
        self.frames[0].1.size()
    }

    /// Whether any frame has a focal length.
    pub fn has_lenses(&self) -> bool {
        self.frames.iter().any(|(_, lens_keys)| lens_keys.intrinsics([1; 2]).is_some())
    }

    /// Refuses a `size` that would stretch the picture of a calibrated frame.
    pub fn check_aspect(&self, size: [u32; 2]) -> Result<()> {
        for (index, (_, lens)) in self.frames.iter().enumerate() {
            if let Some(calibrated) = lens.size()
                && lens.intrinsics(calibrated).is_some()
                && !has_same_aspect(size, calibrated)
            {
                return Err(Error::InvalidArgument(format!(
                    "frame {index} of {:?} is {}x{}, and --size {}x{} would squeeze it. Leave that out, or keep the aspect",
                    self.path, calibrated[0], calibrated[1], size[0], size[1]
                )));
            }
        }
        Ok(())
    }

    /// The size of each frame: the `requested` one, or else the frame's own, or else the `default`.
    pub fn sizes(&self, requested: Option<[u32; 2]>, default: [u32; 2]) -> Vec<[u32; 2]> {
        self.frames.iter().map(|(_, lens)| requested.or(lens.size()).unwrap_or(default)).collect()
    }

    /// The cameras for a scene within `bounds` and pictures of `sizes`. `with_default_lens` completes
    /// a camera whose frame has no focal length.
    pub fn cameras(
        &self,
        space: &Space,
        bounds: Bounds,
        sizes: &[[u32; 2]],
        with_default_lens: impl Fn(Camera, [u32; 2]) -> Camera,
    ) -> Result<Vec<Camera>> {
        let too_far = || Error::CameraList(self.path.clone(), "a camera is too far away".into());
        let mut cameras = Vec::with_capacity(self.frames.len());
        for ((pose, lens), &size) in self.frames.iter().zip(sizes) {
            let camera = Camera::viewing(space.pose(*pose).ok_or_else(too_far)?, bounds);
            let calibrated = lens.apply(camera, size, bounds);
            cameras.push(calibrated.unwrap_or_else(|| with_default_lens(camera, size)));
        }
        Ok(cameras)
    }
}

/// Whether one size is the other scaled evenly, but for the rounding of its sides to whole pixels.
pub(crate) fn has_same_aspect(a: [u32; 2], b: [u32; 2]) -> bool {
    let ([aw, ah], [bw, bh]) = (a.map(u64::from), b.map(u64::from));
    (aw * bh).abs_diff(ah * bw) < aw.max(ah).max(bw).max(bh)
}

/// Writes cameras, each with the name and the size of its picture.
pub fn write_cameras(
    path: &Path,
    views: &[(String, Camera, [u32; 2])],
    space: &Space,
) -> Result<()> {
    // Nerfstudio takes a lens at the top for every frame, even for one that has its own.
    let lenses: Vec<_> =
        views.iter().map(|(_, camera, size)| LensKeys::of(camera, *size)).collect();
    let shared = match lenses.first() {
        Some(first) if lenses.iter().all(|lens| lens == first) => first.clone(),
        _ => LensKeys::default(),
    };
    let mut frames = Vec::with_capacity(views.len());
    for ((picture, camera, _), lens) in views.iter().zip(lenses) {
        frames.push(Frame {
            file_path: picture.clone(),
            lens_keys: if lens == shared { LensKeys::default() } else { lens },
            transform_matrix: Space::rows(space.world_from_camera(camera)).into(),
        });
    }
    let text = serde_json::to_string_pretty(&File { lens_keys: shared, frames })
        .expect("it is JSON")
        + "\n";
    Ok(files::write_atomically(path, text.as_bytes())?)
}

/// Whether a list of cameras has keys that [`write_cameras`] never writes.
pub fn has_added_keys(path: &Path) -> bool {
    let Ok(text) = files::read_text(path) else { return false };
    let Ok(whole) = serde_json::from_str::<Value>(&text) else { return false };
    let Ok(known) = File::deserialize(&whole) else { return false };
    let count_keys = |file: &Value| {
        let objects = file["frames"].as_array().into_iter().flatten().chain([file]);
        objects.filter_map(Value::as_object).map(|object| object.len()).sum::<usize>()
    };
    count_keys(&serde_json::json!(known)) < count_keys(&whole)
}
