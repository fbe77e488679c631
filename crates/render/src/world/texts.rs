//! The scene's screen text, each drawn into an image once.

use std::collections::BTreeMap;

use glam::{IVec2, UVec2};
use pyrolith_assets::{Font, Handle, Image};
use pyrolith_gpu::{Device, Load, Result, Uploader};
use pyrolith_graph::{Graph, ImageHandle};
use pyrolith_scene::{Entity, EntityId, Scene, Text};

use crate::passes::canvas::{Canvas, Paint, Painter};
use crate::shaders::CameraView;

#[derive(Default)]
pub(crate) struct Texts {
    shown: BTreeMap<Entity, Shown>,
    scale: f32,
    painter: Painter,
}

struct Shown {
    id: EntityId,
    text: Text,
    /// With the version of the font that it is in.
    image: Option<(Handle<Image>, u64)>,
}

impl Texts {
    pub fn is_empty(&self) -> bool {
        self.shown.is_empty()
    }

    /// Each over those with a lower id.
    pub fn draw(
        &self,
        graph: &mut Graph,
        camera: CameraView,
        target: ImageHandle,
        load: Load,
        linear_sampler: u32,
    ) {
        let mut all: Vec<_> = self.shown.values().collect();
        all.sort_by_key(|shown| shown.id);
        let mut canvas = Canvas::new();
        for Shown { text, image, .. } in all {
            let Some((image, _)) = image else { continue };
            let [picture, size] =
                [camera.image_size, image.get().size()].map(|s| UVec2::from(s).as_vec2());
            let corner = ((picture - size) * text.anchor + text.offset * self.scale).round()
                - IVec2::from(camera.crop_origin).as_vec2();
            let [r, g, b, alpha] = text.color.map(u32::from);
            let color = [r, g, b, 255].map(|level| ((level * alpha + 127) / 255) as u8);
            canvas.add_rectangle(Paint::Image(image.clone()), [corner, corner + size], color);
        }
        self.painter.draw(graph, &canvas, None, (target, load), linear_sampler);
    }

    pub(crate) fn clear(&mut self) {
        self.shown.clear();
    }

    pub(crate) fn update(&mut self, scene: &Scene, entity: Entity) {
        let previous = self.shown.remove(&entity);
        let text = scene.cloned::<Text>(entity).filter(|_| scene.is_visible_in_world(entity));
        if let Some((text, id)) = text.and_then(|text| Some((text, scene.id(entity)?))) {
            let image = previous
                .filter(|previous| lettering(&previous.text) == lettering(&text))
                .and_then(|e| e.image);
            self.shown.insert(entity, Shown { id, text, image });
        }
    }

    pub(crate) fn refresh(
        &mut self,
        device: &Device,
        uploader: &mut Uploader,
        scale: f32,
    ) -> Result<()> {
        let is_rescaled = std::mem::replace(&mut self.scale, scale) != scale;
        for Shown { text, image, .. } in self.shown.values_mut() {
            let version = text.font.as_ref().map_or(0, Handle::version);
            if is_rescaled || image.as_ref().is_none_or(|image| image.1 != version) {
                let font = text.font.as_ref().map_or_else(|| Font::default().into(), Handle::get);
                let white = font.draw(&text.content, text.size * scale, text.anchor.x);
                *image = Some((
                    Image::from_fn(white.size(), |x, y| [white.pixel(x, y)[3]; 4]).into(),
                    version,
                ));
            }
        }
        let images = self.shown.values().filter_map(|shown| Some(&shown.image.as_ref()?.0));
        self.painter.prepare(device, uploader, images)
    }
}

/// All that the image of a text depends on.
fn lettering(text: &Text) -> impl PartialEq {
    (&text.content, &text.font, text.size, text.anchor.x)
}
