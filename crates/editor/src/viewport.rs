//! The panel that shows the scene: its toolbar, picking, and the icons of lights and cameras.

use egui::{Color32, Pos2, Rect, Stroke, Ui};
use pyrolith::app::Context;
use pyrolith::assets::{Lens, LightKind};
use pyrolith::glam::{Vec2, Vec3};
use pyrolith::render::DebugView;
use pyrolith::scene::{Property, Ray};
use pyrolith::{Camera, Entity, Light, Scene};

use crate::gizmo::{Gizmo, Tool};
use crate::panels::variant_label;
use crate::workspace::Workspace;

/// The radius of an icon, in points.
const ICON_RADIUS: f32 = 7.0;
/// More icons would only hide the scene.
const MAX_ICONS: usize = 200;

/// Maps between the world and the window's points.
pub(crate) struct ScreenProjection {
    pub camera: Camera,
    pub area: Rect,
}

impl ScreenProjection {
    pub fn to_screen(&self, point: Vec3) -> Option<Pos2> {
        let position =
            self.camera.project(point, self.size()).filter(|position| position.is_finite())?;
        Some(self.area.min + egui::vec2(position.x, position.y))
    }

    pub fn ray(&self, position: Pos2) -> Ray {
        self.camera
            .ray(Vec2::new(position.x - self.area.min.x, position.y - self.area.min.y), self.size())
    }

    pub fn units_per_point(&self, at: Vec3) -> f32 {
        2.0 * self.camera.half_height_at((at - self.camera.position).dot(self.camera.forward()))
            / self.area.height()
    }

    fn size(&self) -> Vec2 {
        Vec2::new(self.area.width(), self.area.height())
    }
}

#[derive(Default)]
pub(crate) struct Viewport {
    pub gizmo: Gizmo,
}

impl Viewport {
    pub fn show(&mut self, ui: &mut Ui, workspace: &mut Workspace, context: &mut Context) {
        ui.horizontal(|ui| self.toolbar(ui, workspace, context));
        let response = context.show_scene(ui);
        let view = ScreenProjection { camera: context.camera, area: response.rect };
        let icons = icons(&context.scene, &view);
        for &(entity, at) in &icons {
            paint_icon(ui, &view, &context.scene, entity, at, workspace.selection == Some(entity));
        }
        if response.clicked()
            && let Some(pointer) = response.interact_pointer_pos()
        {
            pick(workspace, &context.scene, &view, &icons, pointer);
        }
        if let Some(entity) = workspace.selection
            && let Some(transform) = self.gizmo.show(ui, &view, &context.scene, entity)
        {
            workspace.set(context, entity, Property::Transform(transform));
            ui.request_repaint();
        }
    }

    fn toolbar(&mut self, ui: &mut Ui, workspace: &mut Workspace, context: &mut Context) {
        let gizmo = &mut self.gizmo;
        for tool in [Tool::Move, Tool::Rotate, Tool::Scale] {
            ui.selectable_value(&mut gizmo.tool, tool, variant_label(tool));
        }
        ui.separator();
        ui.toggle_value(&mut gizmo.is_local, "Local").on_hover_text("Use the entity's own axes");
        ui.toggle_value(&mut gizmo.snaps, "Snap").on_hover_text("Or hold Ctrl");
        let unit = if gizmo.tool == Tool::Rotate { "°" } else { "" };
        ui.add(
            egui::DragValue::new(&mut gizmo.steps[gizmo.tool as usize])
                .speed(0.01)
                .range(0.0..=1e6)
                .suffix(unit),
        );
        ui.separator();
        ui.selectable_value(&mut workspace.is_flying, false, "Orbit");
        ui.selectable_value(&mut workspace.is_flying, true, "Fly");
        ui.separator();
        let shown = &mut context.settings.debug_view;
        let name = |view: Option<DebugView>| view.map_or("Lit".into(), variant_label);
        egui::ComboBox::from_id_salt("debug view").selected_text(name(*shown)).show_ui(ui, |ui| {
            for view in [None].into_iter().chain(DebugView::ALL.iter().copied().map(Some)) {
                ui.selectable_value(shown, view, name(view));
            }
        });
    }
}

/// Selects what is under the pointer. The first click takes a whole model, and the next a part of
/// it.
fn pick(
    workspace: &mut Workspace,
    scene: &Scene,
    view: &ScreenProjection,
    icons: &[(Entity, Pos2)],
    pointer: Pos2,
) {
    if let Some(&(entity, _)) =
        icons.iter().find(|(_, at)| at.distance(pointer) <= 1.5 * ICON_RADIUS)
    {
        return workspace.select(Some(entity));
    }
    let Some(hit) = scene.ray_cast(view.ray(pointer)) else { return workspace.select(None) };
    let root = scene.model_root(hit.entity);
    let is_node = scene.id(hit.entity).is_some_and(|id| id.node().is_some());
    let is_inside = workspace.selection.is_some_and(|selected| scene.model_root(selected) == root);
    workspace.select(match root {
        Some(root) if is_node && !is_inside => Some(root),
        _ => Some(hit.entity),
    });
    workspace.primitive = hit.primitive;
}

/// The lights and cameras in view.
fn icons(scene: &Scene, view: &ScreenProjection) -> Vec<(Entity, Pos2)> {
    let entities = scene.entities_with::<Lens>().into_iter().chain(scene.entities_with::<Light>());
    let placed =
        entities.filter(|&entity| scene.is_visible_in_world(entity)).filter_map(|entity| {
            Some((entity, view.to_screen(scene.world_transform(entity)?.translation.into())?))
        });
    placed.filter(|&(_, at)| view.area.contains(at)).take(MAX_ICONS).collect()
}

fn paint_icon(
    ui: &Ui,
    view: &ScreenProjection,
    scene: &Scene,
    entity: Entity,
    at: Pos2,
    is_selected: bool,
) {
    let painter = ui.painter_at(view.area);
    let light = scene.cloned::<Light>(entity);
    let stroke = Stroke::new(
        1.5,
        if is_selected { Color32::from_rgb(255, 158, 30) } else { Color32::from_gray(220) },
    );
    match light.map(|light| egui::Rgba::from_rgb(light.color.x, light.color.y, light.color.z)) {
        Some(color) => {
            painter.circle(at, ICON_RADIUS, Color32::from_black_alpha(120), stroke);
            painter.circle_filled(at, ICON_RADIUS / 2.0, color);
        }
        None => {
            let body = Rect::from_center_size(at, egui::vec2(2.0, 1.4) * ICON_RADIUS);
            painter.rect(
                body,
                2.0,
                Color32::from_black_alpha(120),
                stroke,
                egui::StrokeKind::Middle,
            );
        }
    }
    let has_direction = light
        .is_none_or(|light| !matches!(light.kind, LightKind::Point | LightKind::Sphere { .. }));
    if has_direction && let Some(world) = scene.world_transform(entity) {
        let place = world.translation.into();
        let forward = world.transform_vector3(Vec3::NEG_Z).normalize_or_zero();
        if let Some(ahead) = view.to_screen(place + forward * 40.0 * view.units_per_point(place)) {
            painter.line_segment([at + (ahead - at).normalized() * ICON_RADIUS, ahead], stroke);
        }
    }
}
