//! Turns window events into movements of the camera.

use std::collections::HashSet;

use glam::{Vec2, Vec3};
use winit::event::{MouseButton, MouseScrollDelta, WindowEvent};
use winit::keyboard::{KeyCode, PhysicalKey};

use crate::controls::Controls;

const PIXELS_PER_SCROLL_STEP: f64 = 50.0;
const SPRINT: f32 = 4.0;
/// By their place on the keyboard, so that they lie under the hand in any layout.
const FLYING_KEYS: [(KeyCode, Vec3); 6] = [
    (KeyCode::KeyW, Vec3::NEG_Z),
    (KeyCode::KeyS, Vec3::Z),
    (KeyCode::KeyA, Vec3::NEG_X),
    (KeyCode::KeyD, Vec3::X),
    (KeyCode::KeyQ, Vec3::NEG_Y),
    (KeyCode::KeyE, Vec3::Y),
];

#[derive(Default)]
pub(crate) struct Input {
    cursor: Option<Vec2>,
    dragging: Option<MouseButton>,
    keys: HashSet<KeyCode>,
    shift: bool,
}

impl Input {
    pub fn handle(&mut self, event: &WindowEvent, window_height: u32, controls: &mut Controls) {
        match *event {
            WindowEvent::CursorMoved { position, .. } => {
                let cursor = Vec2::new(position.x as f32, position.y as f32);
                let drag = (cursor - self.cursor.replace(cursor).unwrap_or(cursor))
                    / window_height.max(1) as f32;
                match self.dragging {
                    Some(MouseButton::Left) if !self.shift => controls.orbit(drag),
                    Some(_) => controls.pan(drag),
                    None => {}
                }
            }
            WindowEvent::MouseInput { state, button, .. } => {
                self.dragging = state.is_pressed().then_some(button);
            }
            WindowEvent::MouseWheel { delta, .. } => controls.zoom(match delta {
                MouseScrollDelta::LineDelta(_, steps) => steps,
                MouseScrollDelta::PixelDelta(pixels) => (pixels.y / PIXELS_PER_SCROLL_STEP) as f32,
            }),
            WindowEvent::KeyboardInput { ref event, .. } => {
                if let PhysicalKey::Code(key) = event.physical_key {
                    if event.state.is_pressed() {
                        self.keys.insert(key)
                    } else {
                        self.keys.remove(&key)
                    };
                }
            }
            WindowEvent::ModifiersChanged(modifiers) => self.shift = modifiers.state().shift_key(),
            // The releases will go to another window.
            WindowEvent::Focused(false) => *self = Self::default(),
            _ => {}
        }
    }

    pub fn is_dragging(&self) -> bool {
        self.dragging.is_some()
    }

    /// The velocity that the held keys ask for, in the camera's axes.
    pub fn velocity(&self) -> Vec3 {
        let held = FLYING_KEYS.iter().filter(|(key, _)| self.keys.contains(key));
        let direction = held.map(|(_, direction)| direction).sum::<Vec3>().normalize_or_zero();
        direction * if self.shift { SPRINT } else { 1.0 }
    }
}
