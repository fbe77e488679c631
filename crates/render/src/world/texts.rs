//! The scene's screen text, each rasterized into an image once.

use std::collections::BTreeMap;

use pyrolith_assets::{Font, Handle, Image};
use pyrolith_gpu::Result;
use pyrolith_scene::{Entity, EntityId, Scene, Text};

use crate::resident::ImmediateContext;
use crate::resident::paints::PaintCache;

#[derive(Default)]
pub(crate) struct Texts {
    visible: BTreeMap<Entity, VisibleText>,
    scale: f32,
    pub paints: PaintCache,
}

struct VisibleText {
    id: EntityId,
    text: Text,
    /// The coverage of its glyphs, with the version of the font that drew them.
    image: Option<(Handle<Image>, u64)>,
}

impl Texts {
    pub fn is_empty(&self) -> bool {
        self.visible.is_empty()
    }

    /// Each text with its image, in the order to draw them in, which is that of their ids.
    pub fn back_to_front(&self) -> impl Iterator<Item = (&Text, &Handle<Image>)> {
        let mut all: Vec<_> = self.visible.values().collect();
        all.sort_by_key(|visible| visible.id);
        all.into_iter().filter_map(|visible| Some((&visible.text, &visible.image.as_ref()?.0)))
    }

    pub(super) fn clear(&mut self) {
        self.visible.clear();
    }

    pub(super) fn update(&mut self, scene: &Scene, entity: Entity) {
        let previous = self.visible.remove(&entity);
        if let Some(text) = scene.cloned::<Text>(entity)
            && scene.is_visible_in_world(entity)
            && let Some(id) = scene.id(entity)
        {
            let reusable =
                previous.filter(|previous| image_key(&previous.text) == image_key(&text));
            let image = reusable.and_then(|previous| previous.image);
            self.visible.insert(entity, VisibleText { id, text, image });
        }
    }

    /// Rasterizes and uploads the texts that are new, or whose font or scale has changed.
    pub(super) fn refresh(&mut self, immediate: &mut ImmediateContext, scale: f32) -> Result<()> {
        let is_rescaled = std::mem::replace(&mut self.scale, scale) != scale;
        for VisibleText { text, image, .. } in self.visible.values_mut() {
            let version = text.font.as_ref().map_or(0, Handle::version);
            if is_rescaled || image.as_ref().is_none_or(|image| image.1 != version) {
                let font = text.font.as_ref().map_or_else(|| Font::default().into(), Handle::get);
                let white = font.draw(&text.content, text.size * scale, text.anchor.x);
                let premultiplied = Image::from_fn(white.size(), |x, y| [white.pixel(x, y)[3]; 4]);
                *image = Some((premultiplied.into(), version));
            }
        }
        let images = self.visible.values().filter_map(|visible| Some(&visible.image.as_ref()?.0));
        self.paints.prepare(immediate, images)
    }
}

/// All that the image of a text depends on.
fn image_key(text: &Text) -> impl PartialEq {
    (&text.content, &text.font, text.size, text.anchor.x)
}
