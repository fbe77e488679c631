//! NeRF's `transforms.json`, with the intrinsics that Instant NGP and Nerfstudio add to it.
//!
//! Its cameras have OpenGL's axes, and its pixels count from the image's corner, half a pixel from OpenCV's.

use std::path::{Path, PathBuf};

use glam::DAffine3;
use pyrolith_assets::{Bounds, files, replace_non_finite};
use pyrolith_scene::Camera;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Space;
use super::nerf_lens::LensKeys;
use crate::{Error, Result};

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

/// The poses of a `transforms.json`.
pub struct CameraList {
    path: PathBuf,
    frames: Vec<(DAffine3, LensKeys)>,
}

impl CameraList {
    /// Reads and checks one.
    pub fn read(path: &Path) -> Result<Self> {
        let wrong = |cause: String| Error::Cameras(path.into(), cause);
        let text = files::read_text(path)?;
        // Python writes NaN, as for a sharpness that it could not measure. As a string it is
        // refused wherever a number is needed.
        let text = replace_non_finite(&text, "\"NaN\"").unwrap_or(text);
        let file: File = serde_json::from_str(&text).map_err(|error| wrong(error.to_string()))?;
        let frame = |(index, frame): (usize, &Frame)| {
            let (lens_keys, wrong) = (frame.lens_keys.within(&file.lens_keys), |cause: &str| {
                wrong(format!("frame {index} {cause}"))
            });
            let (&[x, y, z] | &[x, y, z, [0.0, 0.0, 0.0, 1.0]]) = &frame.transform_matrix[..]
            else {
                return Err(wrong(
                    "needs a transform_matrix of three rows, and perhaps 0, 0, 0, 1. Write it row by row",
                ));
            };
            let pose = Space::from_rows([x, y, z]);
            if Space::default().pose(pose).is_none() {
                return Err(wrong(
                    "is mirrored or skewed. Give a camera-to-world matrix with OpenGL's axes",
                ));
            }
            lens_keys.check().map_err(|cause| wrong(&cause))?;
            Ok((pose, lens_keys))
        };
        let frames = file.frames.iter().enumerate().map(frame).collect::<Result<Vec<_>>>()?;
        if frames.is_empty() {
            return Err(wrong("it has no frames. List at least one".into()));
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

    /// The size of each frame: the one that is `asked` for, or else its own, or else `otherwise`.
    pub fn sizes(&self, asked: Option<[u32; 2]>, otherwise: [u32; 2]) -> Result<Vec<[u32; 2]>> {
        let size = |(index, (_, lens_keys)): (usize, &(DAffine3, LensKeys))| match (
            asked,
            lens_keys.size(),
        ) {
            (Some(asked), Some(own))
                if lens_keys.intrinsics(own).is_some() && !has_same_aspect(asked, own) =>
            {
                Err(Error::Conflict(format!(
                    "frame {index} of {:?} is {}x{}, and --size {}x{} would squeeze it. Leave that out, or keep the aspect",
                    self.path, own[0], own[1], asked[0], asked[1]
                )))
            }
            (asked, own) => Ok(asked.or(own).unwrap_or(otherwise)),
        };
        self.frames.iter().enumerate().map(size).collect()
    }

    /// Its cameras, for a scene within `bounds` and pictures of `sizes`. `otherwise` gives a lens to
    /// those that have none.
    pub fn cameras(
        &self,
        space: &Space,
        bounds: Bounds,
        sizes: &[[u32; 2]],
        otherwise: impl Fn(Camera, [u32; 2]) -> Camera,
    ) -> Result<Vec<Camera>> {
        let camera = |((pose, lens_keys), &size): (&(DAffine3, LensKeys), &[u32; 2])| {
            let too_far = || Error::Cameras(self.path.clone(), "a camera is too far away".into());
            let camera = Camera::viewing(space.pose(*pose).ok_or_else(too_far)?, bounds);
            Ok(lens_keys.fit(camera, size, bounds).unwrap_or_else(|| otherwise(camera, size)))
        };
        self.frames.iter().zip(sizes).map(camera).collect()
    }
}

/// Whether one size is the other scaled evenly, but for the rounding of its sides to whole pixels.
pub fn has_same_aspect(a: [u32; 2], b: [u32; 2]) -> bool {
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
    let mut lenses = views.iter().map(|(_, camera, size)| LensKeys::of(camera, *size));
    let shared = lenses.next().filter(|first| lenses.all(|own| own == *first)).unwrap_or_default();
    let frame = |(picture, camera, size): &(String, Camera, [u32; 2])| Frame {
        file_path: picture.clone(),
        lens_keys: Some(LensKeys::of(camera, *size))
            .filter(|own| *own != shared)
            .unwrap_or_default(),
        transform_matrix: Space::rows(space.world_from_camera(camera)).into(),
    };
    let frames = views.iter().map(frame).collect();
    let text = serde_json::to_string_pretty(&File { lens_keys: shared, frames })
        .expect("it is JSON")
        + "\n";
    Ok(files::write_atomically(path, text.as_bytes())?)
}

/// Whether a list of cameras has keys that [`write_cameras`] never writes.
pub(crate) fn has_added_keys(path: &Path) -> bool {
    let whole =
        files::read_text(path).ok().and_then(|text| serde_json::from_str::<Value>(&text).ok());
    let keys = |file: &Value| {
        let objects = file["frames"].as_array().into_iter().flatten().chain([file]);
        objects.filter_map(Value::as_object).map(|object| object.len()).sum::<usize>()
    };
    whole.is_some_and(|whole| {
        File::deserialize(&whole).is_ok_and(|known| keys(&serde_json::json!(known)) < keys(&whole))
    })
}
