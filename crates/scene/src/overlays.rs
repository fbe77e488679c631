//! Text and debug lines, which are drawn over the picture.

use glam::{Vec2, Vec3};
use pyrolith_assets::{Bounds, Font, Handle};

use crate::Scene;

/// The component that writes on the picture, in windows and in stills. Its entity's place is ignored.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Text {
    /// The string to draw, in any number of lines.
    pub content: String,
    /// The font, or `None` for the built-in one.
    pub font: Option<Handle<Font>>,
    /// The height of a line, in points. A point is a pixel, except on a high-DPI display.
    pub size: f32,
    /// An sRGB colour, and alpha.
    pub color: [u8; 4],
    /// The point of the text that lies on the same point of the picture, from (0, 0) at the top
    /// left to (1, 1).
    pub anchor: Vec2,
    /// Moves the text right and down from its anchor, in points.
    pub offset: Vec2,
}

impl Text {
    /// White text of 24 points, in the top left corner.
    pub fn new(content: impl Into<String>) -> Self {
        let anchor = Vec2::ZERO;
        let offset = Vec2::ZERO;
        Self { content: content.into(), font: None, size: 24.0, color: [255; 4], anchor, offset }
    }

    /// Changes the text's font.
    #[must_use]
    pub fn with_font(self, font: impl Into<Handle<Font>>) -> Self {
        Self { font: Some(font.into()), ..self }
    }

    /// Changes the text's size.
    #[must_use]
    pub fn with_size(self, size: f32) -> Self {
        Self { size, ..self }
    }

    /// Changes the text's colour.
    #[must_use]
    pub fn with_color(self, color: [u8; 4]) -> Self {
        Self { color, ..self }
    }

    /// Changes the text's anchor and its offset.
    #[must_use]
    pub fn at(self, anchor: impl Into<Vec2>, offset: impl Into<Vec2>) -> Self {
        Self { anchor: anchor.into(), offset: offset.into(), ..self }
    }
}

/// A thin line in the world, which surfaces hide and no light changes.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct DebugLine {
    /// The line's ends, in world space.
    pub ends: [Vec3; 2],
    /// An sRGB colour, and alpha.
    pub color: [u8; 4],
}

impl Scene {
    /// Adds a line until the lines are cleared, which an `App` does before each frame.
    pub fn debug_line(&mut self, from: impl Into<Vec3>, to: impl Into<Vec3>, color: [u8; 4]) {
        self.debug_lines.push(DebugLine { ends: [from.into(), to.into()], color });
    }

    /// Adds the edges of a box as debug lines.
    pub fn debug_box(&mut self, bounds: Bounds, color: [u8; 4]) {
        let corners = bounds.corners();
        for (corner, axis) in (0..8).flat_map(|corner| [1, 2, 4].map(|axis| (corner, axis))) {
            if corner & axis == 0 && !bounds.is_empty() {
                self.debug_line(corners[corner], corners[corner | axis], color);
            }
        }
    }

    /// The debug lines that were added since they were last cleared.
    pub fn debug_lines(&self) -> &[DebugLine] {
        &self.debug_lines
    }

    /// Removes all debug lines.
    pub fn clear_debug_lines(&mut self) {
        self.debug_lines.clear();
    }
}
