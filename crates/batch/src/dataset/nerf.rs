//! NeRF's `transforms.json`, with the intrinsics that Instant NGP and Nerfstudio add to it.
//!
//! Its cameras have OpenGL's axes, and its pixels count from the image's corner, half a pixel from OpenCV's.

use std::path::{Path, PathBuf};

use glam::DAffine3;
use pyrolith_assets::{Bounds, files};
use pyrolith_scene::Camera;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Space;
use crate::{Error, Result};

#[derive(Default, Serialize, Deserialize)]
struct File {
    #[serde(flatten)]
    optics: Optics,
    frames: Vec<Frame>,
}

#[derive(Serialize, Deserialize)]
struct Frame {
    #[serde(default)]
    file_path: String,
    #[serde(flatten)]
    optics: Optics,
    transform_matrix: Vec<[f64; 4]>,
}

macro_rules! optics {
    ($($field:ident: $kind:ty),*) => {
        /// A frame's own replace the file's.
        #[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
        struct Optics {
            $(#[serde(skip_serializing_if = "Option::is_none")] $field: Option<$kind>,)*
        }

        impl Optics {
            fn or(&self, other: &Self) -> Self {
                Self { $($field: self.$field.clone().or(other.$field.clone()),)* }
            }
        }
    };
}

optics! {
    camera_model: String, camera_angle_x: f32, camera_angle_y: f32, fl_x: f32, fl_y: f32, cx: f32, cy: f32,
    w: Side, h: Side, k1: f32, k2: f32, k3: f32, k4: f32, p1: f32, p2: f32
}

/// Instant NGP writes 800 as 800.0.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(from = "f64", into = "u32")]
struct Side(u32);

impl From<f64> for Side {
    fn from(side: f64) -> Self {
        Self(side as u32)
    }
}

impl From<Side> for u32 {
    fn from(side: Side) -> Self {
        side.0
    }
}

impl Optics {
    /// A frame's field of view replaces the file's focal lengths, which would otherwise win.
    fn within(&self, file: &Self) -> Self {
        let focus = |own: &Self| (own.camera_angle_x, own.camera_angle_y, own.fl_x, own.fl_y);
        let mut all = self.or(file);
        if self.camera_angle_x.or(self.camera_angle_y).is_some() {
            (all.camera_angle_x, all.camera_angle_y, all.fl_x, all.fl_y) = focus(self);
        }
        all
    }

    fn size(&self) -> Option<[u32; 2]> {
        Some([self.w?.0, self.h?.0])
    }

    /// OpenCV's intrinsics, and the size that they are for. `None` if it has no focal length.
    fn intrinsics(&self, rendered: [u32; 2]) -> Option<([f32; 4], [u32; 2])> {
        let size = self.size().unwrap_or(rendered);
        let [half_width, half_height] = size.map(|side| side as f32 / 2.0);
        let fx = self.fl_x.or(self.camera_angle_x.map(|angle| half_width / (angle / 2.0).tan()));
        let fy = self.fl_y.or(self.camera_angle_y.map(|angle| half_height / (angle / 2.0).tan()));
        let [cx, cy] = [self.cx.unwrap_or(half_width), self.cy.unwrap_or(half_height)];
        Some(([fx.or(fy)?, fy.or(fx)?, cx - 0.5, cy - 0.5], size))
    }

    fn of(camera: &Camera, size: [u32; 2]) -> Self {
        let sized = Self { w: Some(Side(size[0])), h: Some(Side(size[1])), ..Self::default() };
        let Some([fx, fy, cx, cy]) = camera.intrinsics(size) else {
            return Self { camera_model: Some("ORTHOPHOTO".into()), ..sized };
        };
        let angle = |side: u32, focal: f32| Some(2.0 * (side as f32 / 2.0 / focal).atan());
        let [fl_x, fl_y, cx, cy] = [fx, fy, cx + 0.5, cy + 0.5].map(Some);
        Self {
            camera_angle_x: angle(size[0], fx),
            camera_angle_y: angle(size[1], fy),
            fl_x,
            fl_y,
            cx,
            cy,
            ..sized
        }
    }
}

/// The poses of a `transforms.json`.
pub struct CameraList {
    path: PathBuf,
    frames: Vec<(DAffine3, Optics)>,
}

impl CameraList {
    /// Reads and checks one.
    pub fn read(path: &Path) -> Result<Self> {
        let wrong = |cause: String| Error::Cameras(path.into(), cause);
        let file: File = serde_json::from_str(&files::read_text(path)?)
            .map_err(|error| wrong(error.to_string()))?;
        let frame = |(index, frame): (usize, &Frame)| {
            let (optics, wrong) = (frame.optics.within(&file.optics), |cause: &str| {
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
            let pinholes = ["PINHOLE", "SIMPLE_PINHOLE", "OPENCV", "RADIAL", "SIMPLE_RADIAL"];
            if let Some(model) =
                optics.camera_model.as_deref().filter(|model| !pinholes.contains(model))
            {
                return Err(wrong(&format!(
                    "has the camera model {model:?}. Only pinholes can be rendered"
                )));
            }
            let probe = Camera::looking_at([0.0, 0.0, 1.0], [0.0; 3]);
            if optics
                .intrinsics([1; 2])
                .is_some_and(|(k, size)| !probe.with_intrinsics(k, size).lens.is_valid())
            {
                return Err(wrong(
                    "needs a focal length and a size above 0, and its angles in radians",
                ));
            }
            Ok((pose, optics))
        };
        let frames = file.frames.iter().enumerate().map(frame).collect::<Result<Vec<_>>>()?;
        if frames.is_empty() {
            return Err(wrong("it has no frames. List at least one".into()));
        }
        let distorts = |(_, o): &(_, Optics)| {
            [o.k1, o.k2, o.k3, o.k4, o.p1, o.p2].iter().flatten().any(|&k| k != 0.0)
        };
        if frames.iter().any(distorts) {
            tracing::warn!(
                "the lens distortion in {path:?} is ignored: the pictures are those of a pinhole"
            );
        }
        Ok(Self { path: path.into(), frames })
    }

    /// The size of the first frame, if the file gives one.
    pub fn size(&self) -> Option<[u32; 2]> {
        self.frames[0].1.size()
    }

    /// Whether any frame has a focal length.
    pub fn has_lenses(&self) -> bool {
        self.frames.iter().any(|(_, optics)| optics.intrinsics([1; 2]).is_some())
    }

    /// The size of each frame: the one that is `asked` for, or else its own, or else `otherwise`.
    pub fn sizes(&self, asked: Option<[u32; 2]>, otherwise: [u32; 2]) -> Result<Vec<[u32; 2]>> {
        let size = |(index, (_, optics)): (usize, &(DAffine3, Optics))| match (asked, optics.size())
        {
            (Some(asked), Some(own))
                if optics.intrinsics(own).is_some() && !has_same_aspect(asked, own) =>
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
        let camera = |((pose, optics), &size): (&(DAffine3, Optics), &[u32; 2])| {
            let too_far = || Error::Cameras(self.path.clone(), "a camera is too far away".into());
            let camera = Camera::viewing(space.pose(*pose).ok_or_else(too_far)?, bounds);
            Ok(optics
                .intrinsics(size)
                .map_or(otherwise(camera, size), |(k, size)| camera.with_intrinsics(k, size)))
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
    let shared =
        views.first().map(|(_, camera, size)| Optics::of(camera, *size)).unwrap_or_default();
    let frame = |(picture, camera, size): &(String, Camera, [u32; 2])| Frame {
        file_path: picture.clone(),
        optics: Some(Optics::of(camera, *size)).filter(|own| *own != shared).unwrap_or_default(),
        transform_matrix: Space::rows(space.world_from_camera(camera)).into(),
    };
    let frames = views.iter().map(frame).collect();
    let text =
        serde_json::to_string_pretty(&File { optics: shared, frames }).expect("it is JSON") + "\n";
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
