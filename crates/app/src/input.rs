//! The keys and the mouse, as a frame sees them.

use std::collections::HashSet;

use egui::{Event, MouseWheelUnit};
use glam::Vec2;

use crate::{Key, MouseButton};

const POINTS_PER_WHEEL_STEP: f32 = 50.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Control {
    Key(Key),
    Button(usize),
}

/// The input that is meant for the scene. Input that the overlay took is left out.
///
/// Keys are named by their place on a US keyboard, so that W, A, S and D lie together in any
/// layout. Positions are in points, from the top left of the scene's picture.
#[derive(Clone, Debug, Default)]
pub struct Input {
    held: HashSet<Control>,
    pressed: HashSet<Control>,
    released: HashSet<Control>,
    /// The cursor's position in the window.
    cursor: Option<Vec2>,
    view: [Vec2; 2],
    motion: Vec2,
    drags: [Vec2; egui::NUM_POINTER_BUTTONS],
    wheel: f32,
}

/// Which kinds of new input the overlay leaves to the scene.
#[derive(Clone, Copy)]
pub(crate) struct Focus {
    pub has_keys: bool,
    pub has_pointer: bool,
    pub is_captured: bool,
}

impl Input {
    /// Whether a key is down.
    pub fn held(&self, key: Key) -> bool {
        self.held.contains(&Control::Key(key))
    }

    /// Whether a key went down since the last frame. Repeats do not count.
    pub fn pressed(&self, key: Key) -> bool {
        self.pressed.contains(&Control::Key(key))
    }

    /// Whether a key came up since the last frame.
    pub fn released(&self, key: Key) -> bool {
        self.released.contains(&Control::Key(key))
    }

    /// −1, 0 or 1, by which of two keys are down or were tapped.
    pub fn axis(&self, negative: Key, positive: Key) -> f32 {
        let value = |key| f32::from(self.held(key) || self.pressed(key));
        value(positive) - value(negative)
    }

    /// Whether either Shift key is down.
    pub fn shift(&self) -> bool {
        self.held(Key::ShiftLeft) || self.held(Key::ShiftRight)
    }

    /// Whether a mouse button is down.
    pub fn button_held(&self, button: MouseButton) -> bool {
        self.held.contains(&Control::Button(button as usize))
    }

    /// Whether a mouse button went down since the last frame.
    pub fn button_pressed(&self, button: MouseButton) -> bool {
        self.pressed.contains(&Control::Button(button as usize))
    }

    /// Whether a mouse button came up since the last frame.
    pub fn button_released(&self, button: MouseButton) -> bool {
        self.released.contains(&Control::Button(button as usize))
    }

    /// Where the cursor is, if it is in the window.
    pub fn cursor(&self) -> Option<Vec2> {
        self.cursor.map(|cursor| cursor - self.view[0])
    }

    /// The size of the scene's picture.
    pub fn view_size(&self) -> Vec2 {
        (self.view[1] - self.view[0]).max(Vec2::ONE)
    }

    /// How far the mouse moved since the last frame. Motion is still counted while the cursor is
    /// captured.
    pub fn motion(&self) -> Vec2 {
        self.motion
    }

    /// The part of the mouse's [motion](Self::motion) during which `button` was down.
    pub fn drag(&self, button: MouseButton) -> Vec2 {
        self.drags[button as usize]
    }

    /// The steps that the wheel turned away from the user since the last frame.
    pub fn wheel(&self) -> f32 {
        self.wheel
    }

    pub(crate) fn begin_frame(&mut self) {
        *self = Self {
            held: std::mem::take(&mut self.held),
            cursor: self.cursor,
            view: self.view,
            ..Self::default()
        };
    }

    pub(crate) fn set_view(&mut self, view: egui::Rect) {
        self.view = [view.min, view.max].map(|corner| Vec2::new(corner.x, corner.y));
    }

    /// Whether a key other than Shift or Control is down. Frames must then keep running for the key
    /// to have its effect.
    pub(crate) fn holds_a_key(&self) -> bool {
        let moves = |key: &Key| {
            !matches!(key, Key::ShiftLeft | Key::ShiftRight | Key::ControlLeft | Key::ControlRight)
        };
        self.held.iter().any(|control| matches!(control, Control::Key(key) if moves(key)))
    }

    pub(crate) fn handle_event(&mut self, event: &Event, focus: Focus) {
        match *event {
            Event::Key { key, physical_key, pressed, .. } => {
                self.set_down(Control::Key(physical_key.unwrap_or(key)), pressed, focus.has_keys);
            }
            Event::PointerButton { button, pressed, .. } => {
                self.set_down(Control::Button(button as usize), pressed, focus.has_pointer);
            }
            Event::PointerMoved(to) => {
                let to = Vec2::new(to.x, to.y);
                if let Some(from) = self.cursor.replace(to)
                    && !focus.is_captured
                {
                    self.add_motion(to - from);
                }
            }
            Event::MouseMoved(by) if focus.is_captured => self.add_motion(Vec2::new(by.x, by.y)),
            // A drag goes on outside the window.
            Event::PointerGone if !self.holds_a_button() => self.cursor = None,
            Event::MouseWheel { unit, delta, .. } if focus.has_pointer => {
                self.wheel += delta.y
                    / if unit == MouseWheelUnit::Point { POINTS_PER_WHEEL_STEP } else { 1.0 };
            }
            // The window has lost the focus, so the releases will go to another window.
            Event::WindowFocused(false) => self.released.extend(self.held.drain()),
            _ => {}
        }
    }

    fn holds_a_button(&self) -> bool {
        self.held.iter().any(|control| matches!(control, Control::Button(_)))
    }

    fn set_down(&mut self, control: Control, is_down: bool, has_focus: bool) {
        if is_down && has_focus && self.held.insert(control) {
            self.pressed.insert(control);
        } else if !is_down && self.held.remove(&control) {
            self.released.insert(control);
        }
    }

    fn add_motion(&mut self, by: Vec2) {
        self.motion += by;
        for (button, drag) in self.drags.iter_mut().enumerate() {
            if self.held.contains(&Control::Button(button)) {
                *drag += by;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SCENE: Focus = Focus { has_keys: true, has_pointer: true, is_captured: false };

    fn key(pressed: bool) -> Event {
        let (key, physical_key, modifiers) = (Key::Z, Some(Key::W), Default::default());
        Event::Key { key, physical_key, pressed, repeat: false, modifiers }
    }

    fn button(pressed: bool) -> Event {
        let (pos, modifiers) = Default::default();
        Event::PointerButton { pos, button: MouseButton::Primary, pressed, modifiers }
    }

    #[test]
    fn a_key_is_pressed_once_held_until_it_is_released_and_named_by_its_place() {
        let mut input = Input::default();
        let frames = [
            vec![key(true)],
            vec![key(true)],
            vec![Event::WindowFocused(false)],
            vec![key(true), key(false)],
        ];
        let states = frames.map(|events| {
            input.begin_frame();
            for event in events.iter() {
                input.handle_event(event, SCENE);
            }
            [input.pressed(Key::W), input.held(Key::W), input.released(Key::W)].map(u8::from)
        });
        assert_eq!(states, [[1, 1, 0], [0, 1, 0], [0, 0, 1], [1, 0, 1]]);
    }

    #[test]
    fn a_drag_counts_only_while_a_button_that_went_down_on_the_scene_is_held() {
        let moved = |x| Event::PointerMoved(egui::pos2(x, 0.0));
        for (has_pointer, dragged) in [(true, 4.0), (false, 0.0)] {
            let mut input = Input::default();
            for event in
                [moved(0.0), moved(1.0), button(true), moved(5.0), button(false), moved(7.0)]
            {
                input.handle_event(&event, Focus { has_pointer, ..SCENE });
            }
            assert_eq!((input.motion().x, input.drag(MouseButton::Primary).x), (7.0, dragged));
        }
    }
}
