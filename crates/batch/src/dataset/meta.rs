//! `x.meta.json`: the camera, and what each id stands for and covers.

use std::collections::BTreeMap;

use glam::UVec2;
use pyrolith_scene::{Label, Name, Scene};
use pyrolith_staging::{Space, TimedCamera};
use serde::Serialize;

/// Where one id shows in an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct IdExtent {
    /// How many pixels have the id.
    pub pixels: u32,
    min: UVec2,
    max: UVec2,
}

impl IdExtent {
    /// The left, top, width and height of the box around the id's pixels.
    pub fn bounding_box(&self) -> [u32; 4] {
        let size = self.max - self.min + 1;
        [self.min.x, self.min.y, size.x, size.y]
    }
}

/// The extent of each id but 0, in an image of rows that are `width` long.
pub fn id_extents(ids: &[u32], width: u32) -> BTreeMap<u32, IdExtent> {
    let mut all = BTreeMap::new();
    for (y, row) in (0..).zip(ids.chunks(width as usize)) {
        let mut x = 0;
        for run in row.chunk_by(u32::eq) {
            let (length, first) = (run.len() as u32, UVec2::new(x, y));
            x += length;
            if run[0] != 0 {
                let extent =
                    all.entry(run[0]).or_insert(IdExtent { pixels: 0, min: first, max: first });
                extent.pixels += length;
                extent.min = extent.min.min(first);
                extent.max = extent.max.max(UVec2::new(x - 1, y));
            }
        }
    }
    all
}

/// A label, with the name of its entity.
#[derive(Debug)]
pub(super) struct NamedLabel(Label, Option<String>);

impl NamedLabel {
    pub fn all(scene: &Scene) -> Vec<Self> {
        let named =
            |label: Label| Self(label, scene.cloned::<Name>(label.entity).map(|name| name.0));
        scene.labels().into_iter().map(named).collect()
    }
}

#[derive(Serialize)]
pub(super) struct Meta<'a> {
    width: u32,
    height: u32,
    #[serde(rename = "K")]
    intrinsics: Option<[[f32; 3]; 3]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    orthographic_pixel_size: Option<f32>,
    world_from_camera: [[f64; 4]; 4],
    #[serde(skip_serializing_if = "Option::is_none")]
    world_from_file: Option<[[f64; 4]; 4]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    time: Option<f32>,
    /// The exposure in stops.
    pub exposure: f32,
    /// The picture's extension. With `aovs` it identifies the files that belong together.
    pub format: String,
    pub aovs: Vec<&'static str>,
    ids: BTreeMap<u32, Instance<'a>>,
}

#[derive(Serialize)]
struct Instance<'a> {
    name: Option<&'a str>,
    class: u32,
    pixels: u32,
    #[serde(rename = "box")]
    bounding_box: Option<[u32; 4]>,
}

impl<'a> Meta<'a> {
    pub fn new(
        view: &TimedCamera,
        size: [u32; 2],
        space: &Space,
        labels: &'a [NamedLabel],
        extents: &BTreeMap<u32, IdExtent>,
    ) -> Self {
        let TimedCamera { camera, time } = view;
        let mut ids = BTreeMap::new();
        for NamedLabel(label, name) in labels {
            let extent = extents.get(&label.id);
            let instance = Instance {
                name: name.as_deref(),
                class: label.class,
                pixels: extent.map_or(0, |extent| extent.pixels),
                bounding_box: extent.map(IdExtent::bounding_box),
            };
            ids.insert(label.id, instance);
        }
        let pixel = camera.lens.film(UVec2::from(size).as_vec2()).pixel;
        Self {
            width: size[0],
            height: size[1],
            intrinsics: camera
                .intrinsics(size)
                .map(|[fx, fy, cx, cy]| [[fx, 0.0, cx], [0.0, fy, cy], [0.0, 0.0, 1.0]]),
            orthographic_pixel_size: camera.lens.is_orthographic().then_some(pixel.y),
            world_from_camera: Space::rows(Space::swap_opengl_opencv(
                space.world_from_camera(camera),
            )),
            world_from_file: space.world_from_file.map(Space::rows),
            time: *time,
            exposure: 0.0,
            format: String::new(),
            aovs: Vec::new(),
            ids,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_in_several_pieces_has_one_box() {
        let found = id_extents(&[0, 0, 7, 0, 7, 2, 2, 0, 0, 0, 0, 7], 4);
        let summary: Vec<_> =
            found.iter().map(|(&id, e)| (id, e.pixels, e.bounding_box())).collect();
        assert_eq!(summary, [(2, 2, [1, 1, 2, 1]), (7, 3, [0, 0, 4, 3])]);
    }
}
