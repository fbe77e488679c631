//! The handles that move, rotate and scale the selection.

mod drag;
mod handles;

use egui::{Id, Sense, Ui};
use pyrolith::glam::{Mat3, Quat};
use pyrolith::{Entity, Scene, Transform};

use self::drag::Drag;
use self::handles::{GizmoFrame, HandleShapes};
use crate::viewport::ScreenProjection;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Tool {
    #[default]
    Move,
    Rotate,
    Scale,
}

/// The part of the gizmo that is held.
#[derive(Clone, Copy, Debug, PartialEq)]
enum GizmoHandle {
    Axis(usize),
    /// The plane across an axis.
    Plane(usize),
    Center,
}

pub(crate) struct Gizmo {
    pub tool: Tool,
    /// Whether moving and rotating use the entity's own axes. Scaling always does.
    pub is_local: bool,
    /// Whether drags snap. Holding Ctrl inverts this.
    pub snaps: bool,
    /// The snapping step of each tool: in units, in degrees, and as a factor.
    pub steps: [f32; 3],
    drag: Option<Drag>,
}

impl Default for Gizmo {
    fn default() -> Self {
        Self {
            tool: Tool::Move,
            is_local: false,
            snaps: false,
            steps: [0.25, 15.0, 0.1],
            drag: None,
        }
    }
}

impl Gizmo {
    /// Returns the entity's new transform while a handle is dragged.
    pub fn show(
        &mut self,
        ui: &Ui,
        view: &ScreenProjection,
        scene: &Scene,
        entity: Entity,
    ) -> Option<Transform> {
        let local = scene.transform(entity)?;
        let world = scene.world_transform(entity)?;
        let is_local = self.is_local || self.tool == Tool::Scale;
        let rotation =
            if is_local { Transform::from_matrix(&world).rotation } else { Quat::IDENTITY };
        let frame =
            GizmoFrame { center: world.translation.into(), axes: Mat3::from_quat(rotation) };
        let handles = HandleShapes::new(self.tool, frame, view);

        let (pointer, is_down, origin) = ui.input(|input| {
            (
                input.pointer.interact_pos(),
                input.pointer.primary_down(),
                input.pointer.press_origin(),
            )
        });
        self.drag.take_if(|drag| !is_down || drag.entity != entity);
        // While a button is down, the position of the press chooses the handle.
        let aim = origin.or(pointer).filter(|&aim| view.area.contains(aim));
        let hot = self.drag.as_ref().map(|drag| drag.handle).or_else(|| handles.nearest(aim?));
        handles.paint(&ui.painter_at(view.area), hot);

        // The gizmo lies over the scene, so it takes the pointer only while a handle is under it.
        let handle = hot?;
        let pointer = pointer?;
        let response = ui.interact(view.area, Id::unique("gizmo"), Sense::CLICK | Sense::DRAG);
        if self.drag.is_none() && is_down && response.is_pointer_button_down_on() {
            let parent = scene
                .parent(entity)
                .and_then(|parent| scene.world_transform(parent))
                .unwrap_or_default();
            self.drag = Some(Drag::new(entity, self.tool, handle, frame, (local, parent), origin?));
        }
        let snaps = self.snaps != ui.input(|input| input.modifiers.command);
        let drag = self.drag.as_mut()?;
        let step = Some(self.steps[drag.tool as usize]).filter(|&step| snaps && step > 0.0);
        drag.follow(view, pointer, step).filter(|new| *new != local && new.matrix().is_finite())
    }
}
