//! Fonts, and text as an image.

use std::path::Path;

use ab_glyph::{Font as _, FontArc, ScaleFont, point};

use crate::loading::LoadContext;
use crate::{Error, Image, LoadOptions, Result};

/// Text beyond this many pixels would not be on any screen.
const MAX_SIDE: f32 = 4096.0;

/// A TrueType or OpenType font. The default is Ubuntu Light.
#[derive(Clone, Debug)]
pub struct Font(FontArc);

impl Default for Font {
    fn default() -> Self {
        Self(FontArc::try_from_slice(epaint_default_fonts::UBUNTU_LIGHT).expect("it is a font"))
    }
}

impl Font {
    /// Reads a `.ttf` or `.otf` file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::load_with(path.as_ref(), &LoadOptions::default())
    }

    pub(crate) fn load_with(path: &Path, options: &LoadOptions) -> Result<Self> {
        let bytes = LoadContext::new(path, options)?.read_main_file()?;
        Self::from_bytes(bytes).ok_or_else(|| Error::Unsupported {
            path: path.into(),
            cause: "it is not a whole TrueType or OpenType font".into(),
            remedy: "Convert it to .ttf or .otf",
        })
    }

    /// A font from the bytes of a `.ttf` or `.otf` file, or `None` if they are not one.
    pub fn from_bytes(bytes: Vec<u8>) -> Option<Self> {
        FontArc::try_from_vec(bytes).ok().map(Self)
    }

    /// The bytes of the font's file.
    pub fn bytes(&self) -> &[u8] {
        self.0.font_data()
    }

    /// Rasterizes white text on a transparent background, with lines of `line_height` pixels, up to
    /// 4096 pixels a side. `alignment` places shorter lines: 0 is left, and 1 is right.
    pub fn draw(&self, text: &str, line_height: f32, alignment: f32) -> Image {
        let font = self.0.as_scaled(line_height.clamp(0.0, MAX_SIDE / 4.0).max(1.0));
        let lay_out = |line: &str| {
            let mut pen = 0.0;
            let mut previous = None;
            let place = |letter: char| {
                let id = font.glyph_id(if letter == '\t' { ' ' } else { letter });
                let x = pen + previous.replace(id).map_or(0.0, |previous| font.kern(previous, id));
                pen = x + font.h_advance(id);
                (id, x)
            };
            (line.chars().map(place).collect::<Vec<_>>(), pen)
        };
        let lines: Vec<_> = text.lines().map(lay_out).collect();
        // Italics reach beyond their advance.
        let margin = (font.height() / 8.0).ceil();
        let widest = lines.iter().map(|line| line.1).fold(0.0, f32::max).min(MAX_SIDE);
        let size = [widest + 2.0 * margin, lines.len() as f32 * font.height()]
            .map(|side| side.ceil().clamp(1.0, MAX_SIDE));

        let mut coverage = vec![0.0; (size[0] * size[1]) as usize];
        for (row, (glyphs, width)) in lines.into_iter().enumerate() {
            let left = margin + (widest - width).max(0.0) * alignment.clamp(0.0, 1.0);
            let baseline = (font.ascent() + row as f32 * font.height()).round();
            let placed =
                glyphs.into_iter().filter(|&(_, x)| x < size[0] && baseline < 2.0 * size[1]);
            let placed = placed
                .map(|(id, x)| id.with_scale_and_position(font.scale, point(left + x, baseline)));
            for outline in placed.filter_map(|glyph| font.outline_glyph(glyph)) {
                let area = outline.px_bounds();
                if area.width().max(area.height()) > MAX_SIDE {
                    continue;
                }
                outline.draw(|x, y, share| {
                    let x = area.min.x + x as f32;
                    let y = area.min.y + y as f32;
                    if (0.0..size[0]).contains(&x) && (0.0..size[1]).contains(&y) {
                        coverage[y as usize * size[0] as usize + x as usize] += share;
                    }
                });
            }
        }
        let size = size.map(|side| side as u32);
        let alpha = |x, y| (coverage[(y * size[0] + x) as usize] * 255.0f32).round() as u8;
        Image::from_fn(size, |x, y| [255, 255, 255, alpha(x, y)])
    }
}
