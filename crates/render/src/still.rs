//! Complete pictures of many samples, and of any size.

use bytemuck::Pod;
use glam::Vec2;
use pyrolith_assets::{HdrImage, Image};
use pyrolith_gpu::{self as gpu, Buffer, CommandList, Format, ImageUsage, Layout, Memory};
use pyrolith_scene::{Camera, Scene};

use crate::display::{Sample, display};
use crate::frame::Frame;
use crate::mirror::{Outlook, Simplifies};
use crate::overlay::overlay;
use crate::shaders::CameraView;
use crate::shadows::ShadowPlan;
use crate::tiles::{tile_margin, tile_side, tiles};
use crate::view::{Crop, jitter};
use crate::viewport::new_picture;
use crate::{Error, Point, Renderer, Result, Settings, pyramid};

/// The longest side of a still.
const LARGEST_STILL: u32 = 16384;

impl Renderer {
    /// Renders a picture of `size` pixels, and waits for it. Nothing is ever missing from it.
    pub fn render(
        &mut self,
        scene: &Scene,
        camera: &Camera,
        settings: &Settings,
        size: [u32; 2],
    ) -> Result<Image> {
        let mut still = Still { renderer: self, scene, camera, settings, size };
        let bytes = still.render(Format::Rgba8Unorm)?;
        Ok(Image::from_rgba(size, bytes).expect("there are four channels for each pixel"))
    }

    /// As [`render`](Self::render), but gives premultiplied linear light: exposed, not tone-mapped,
    /// and with no text, lines, outlines or grid.
    pub fn render_linear(
        &mut self,
        scene: &Scene,
        camera: &Camera,
        settings: &Settings,
        size: [u32; 2],
    ) -> Result<HdrImage> {
        let mut still = Still { renderer: self, scene, camera, settings, size };
        let floats = still.render(Format::Rgba32Float)?;
        Ok(HdrImage::from_rgba(size, floats).expect("there are four channels for each pixel"))
    }
}

struct Still<'a> {
    renderer: &'a mut Renderer,
    scene: &'a Scene,
    camera: &'a Camera,
    settings: &'a Settings,
    size: [u32; 2],
}

/// What all samples of all tiles share.
struct Shared {
    shadows: Option<ShadowPlan>,
    /// Pyramids of the whole image, behind glass and complete, for what reaches beyond a tile's margin.
    overview: Option<[gpu::Image; 2]>,
}

impl Still<'_> {
    fn render<T: Pod>(&mut self, format: Format) -> Result<Vec<T>> {
        let (size, limit) = (self.size, LARGEST_STILL);
        if !size.iter().all(|side| (1..=limit).contains(side)) {
            return Err(Error::InvalidSize { size, limit });
        }
        self.renderer.finish()?;
        self.renderer.mirror.material_shaders.retry_failures();
        let tiles = tiles(size, tile_side(self.settings), tile_margin(self.settings));
        let shared = self.prepare(tiles.len() > 1)?;
        if let [only] = &tiles[..] {
            return self.render_crop(only.crop, format, &shared);
        }
        let mut image = vec![T::zeroed(); 4 * size[0] as usize * size[1] as usize];
        for tile in tiles {
            tile.paste(&self.render_crop(tile.crop, format, &shared)?, &mut image);
        }
        Ok(image)
    }

    fn prepare(&mut self, is_tiled: bool) -> Result<Shared> {
        let (camera, size) = (self.camera, self.size);
        let mut shared = Shared { shadows: None, overview: None };
        self.submit_until_complete(1, |frame, _| {
            let problems = frame.mirror.material_shaders.problems();
            if !problems.is_empty() {
                return Err(Error::Material(problems.join("\n")));
            }
            shared.shadows = ShadowPlan::new(frame, camera, size)?;
            if let Some(plan) = &mut shared.shadows {
                plan.draw_to_keep(frame)?;
            }
            if is_tiled && (frame.settings.bloom || frame.scene.has_glass()) {
                shared.overview =
                    Some(draw_overview(frame, camera, size, shared.shadows.as_ref())?);
            }
            Ok(())
        })?;
        if let Some(count) = shared.shadows.as_ref().map(|plan| plan.left_out).filter(|&n| n > 0) {
            tracing::warn!("the {count} least important lights cast no shadows: the atlas is full");
        }
        Ok(shared)
    }

    fn render_crop<T: Pod>(
        &mut self,
        crop: Crop,
        format: Format,
        shared: &Shared,
    ) -> Result<Vec<T>> {
        let (camera, count, device) =
            (self.camera, self.settings.samples.max(1), &self.renderer.device);
        let picture = new_picture(device, crop.size, format)?;
        let bytes = u64::from(crop.size[0] * crop.size[1]) * size_of::<[f32; 4]>() as u64;
        let sums =
            (count > 1).then(|| Buffer::new(device, "sums", bytes, Memory::Device)).transpose()?;
        let mut occluders = None;
        self.submit_until_complete(count, |frame, index| {
            let view = CameraView::new(camera, crop, jitter(index, count), frame.settings)?;
            let graph = &mut frame.graph;
            let target =
                graph.import_image("picture", &picture, Layout::Undefined, Layout::General);
            let sums = sums.as_ref().map(|sums| graph.import_buffer("sums", sums));
            let [behind_glass, complete] = [0, 1].map(|i| {
                let pyramid = &shared.overview.as_ref()?[i];
                Some(graph.import_image("overview", pyramid, Layout::General, Layout::General))
            });
            let lit =
                frame.light(view, index, shared.shadows.as_ref(), behind_glass, &mut occluders)?;
            let steady = CameraView::new(camera, crop, Vec2::ZERO, frame.settings)?;
            let shows_overlay = index + 1 == count && format == Format::Rgba8Unorm;
            let overlay = shows_overlay.then(|| overlay(frame, steady, lit.seen)).flatten();
            let color = frame.run_passes(Point::BeforeDisplay, &lit.inputs, lit.color)?;
            let display = |frame: &mut Frame, picture| {
                display(
                    frame,
                    view,
                    Sample { index, count, sums },
                    color,
                    complete,
                    overlay,
                    picture,
                );
            };
            if shows_overlay {
                return frame.finish_picture(&lit.inputs, target, display);
            }
            display(frame, target);
            Ok(())
        })?;
        self.renderer.read_back(&picture)
    }

    /// Submits `count` frames, and starts again whenever a list on the GPU overflows.
    fn submit_until_complete(
        &mut self,
        count: u32,
        mut describe: impl FnMut(&mut Frame, u32) -> Result<()>,
    ) -> Result<()> {
        loop {
            let mut is_complete = true;
            for index in 0..count {
                let describe = |frame: &mut Frame| describe(frame, index);
                let earlier = self.renderer.submit(
                    self.scene,
                    self.settings,
                    Outlook {
                        rotation: self.camera.rotation,
                        scale: 1.0,
                        upload_budget: None,
                        simplifies: Simplifies::for_still(self.settings),
                    },
                    CommandList::submit,
                    describe,
                )?;
                is_complete = earlier.is_none_or(|report| report.is_complete);
                if !is_complete {
                    break;
                }
            }
            if self.renderer.finish()?.iter().all(|report| report.is_complete) && is_complete {
                return Ok(());
            }
            tracing::debug!("a list on the GPU overflowed and has grown; rendering again");
        }
    }
}

/// Draws the whole image at the size of one tile.
fn draw_overview(
    frame: &mut Frame,
    camera: &Camera,
    size: [u32; 2],
    shadows: Option<&ShadowPlan>,
) -> Result<[gpu::Image; 2]> {
    let longest = size[0].max(size[1]);
    let reduced = size.map(|side| (side * tile_side(frame.settings)).div_ceil(longest));
    let view = CameraView::new(camera, Crop::whole(reduced), Vec2::ZERO, frame.settings)?;
    let lit = frame.light(view, 0, shadows, None, &mut None)?;
    let desc = pyramid::desc(reduced).with_usage(ImageUsage::SAMPLED | ImageUsage::STORAGE);
    let mut keep = |color| {
        let image = gpu::Image::new(frame.device, "overview", desc)?;
        let kept = frame.graph.import_image("overview", &image, Layout::Undefined, Layout::General);
        pyramid::fill(frame, kept, color);
        Ok::<_, Error>(image)
    };
    Ok([keep(lit.behind_glass)?, keep(lit.color)?])
}
