//! The tree of entities. Only the rows in view are laid out, and the list is kept until the tree changes.

use std::collections::HashSet;

use egui::{Align2, DragAndDrop, Key, Rect, Response, Sense, Ui};
use pyrolith::app::Context;
use pyrolith::scene::{Name, Property};
use pyrolith::{Entity, Scene};

use crate::commands::Command;
use crate::menus;
use crate::workspace::{Workspace, label};

const ROW_HEIGHT: f32 = 19.0;
const INDENT: f32 = 14.0;

struct Row {
    entity: Entity,
    depth: usize,
    has_children: bool,
}

#[derive(Default)]
pub(crate) struct Hierarchy {
    search: String,
    open: HashSet<Entity>,
    rows: Vec<Row>,
    /// The revision of the history and the count of entities that the rows are for.
    listed_at: Option<(u64, usize)>,
    generation: Option<u64>,
    /// The selection that was last brought into view.
    revealed: Option<Entity>,
    /// The entity being renamed, the name so far, and whether the field has had the focus.
    renaming: Option<(Entity, String, bool)>,
}

impl Hierarchy {
    pub fn rename(&mut self, scene: &Scene, entity: Entity) {
        self.renaming = Some((
            entity,
            scene.cloned::<Name>(entity).map_or(String::new(), |name| name.0),
            false,
        ));
        self.revealed = None;
    }

    /// Gives the entity the name that has been typed so far, if one is being renamed.
    pub fn finish_renaming(&mut self, workspace: &mut Workspace, context: &mut Context) {
        let Some((entity, name, _)) = self.renaming.take() else { return };
        if self.generation != Some(workspace.generation) {
            return;
        }
        let new = Some(Name(name)).filter(|name| !name.0.is_empty());
        if new != context.scene.cloned(entity) {
            workspace.set(context, entity, Property::Name(new));
        }
    }

    pub(super) fn show(
        &mut self,
        ui: &mut Ui,
        workspace: &mut Workspace,
        context: &mut Context,
        commands: &mut Vec<Command>,
    ) {
        if self.generation != Some(workspace.generation) {
            let roots = context.scene.roots();
            let open = if roots.len() == 1 { HashSet::from_iter(roots) } else { HashSet::new() };
            *self = Self { open, generation: Some(workspace.generation), ..Self::default() };
        }
        if ui
            .add(
                egui::TextEdit::singleline(&mut self.search)
                    .hint_text("Search")
                    .desired_width(f32::INFINITY),
            )
            .changed()
        {
            self.listed_at = None;
        }
        let newly_selected =
            if self.revealed == workspace.selection { None } else { workspace.selection };
        self.revealed = workspace.selection;
        for above in newly_selected.iter().flat_map(|&entity| context.scene.lineage(entity).skip(1))
        {
            if self.open.insert(above) {
                self.listed_at = None;
            }
        }
        let state = Some((workspace.history.hierarchy_revision, context.scene.entity_count()));
        if std::mem::replace(&mut self.listed_at, state) != state {
            self.list(&context.scene);
        }

        let background = ui.available_rect_before_wrap();
        ui.spacing_mut().item_spacing.y = 0.0;
        egui::ScrollArea::vertical().auto_shrink(false).show_rows(
            ui,
            ROW_HEIGHT,
            self.rows.len(),
            |ui, shown| {
                if let Some(index) = newly_selected
                    .and_then(|entity| self.rows.iter().position(|row| row.entity == entity))
                {
                    let top = ui.cursor().top() + (index as f32 - shown.start as f32) * ROW_HEIGHT;
                    let row =
                        Rect::from_x_y_ranges(ui.max_rect().x_range(), top..=top + ROW_HEIGHT);
                    ui.scroll_to_rect_animation(row, None, egui::style::ScrollAnimation::none());
                }
                for index in shown {
                    self.show_row(ui, index, workspace, context, commands);
                }
            },
        );
        // If the entity was dropped on a row, that row has taken the payload already.
        let is_dropped =
            ui.input(|input| input.pointer.any_released()) && ui.rect_contains_pointer(background);
        if is_dropped && let Some(entity) = DragAndDrop::take_payload::<Entity>(ui) {
            workspace.reparent(context, *entity, None);
        }
    }

    fn list(&mut self, scene: &Scene) {
        self.rows.clear();
        let wanted = self.search.trim().to_lowercase();
        if !wanted.is_empty() {
            let found = scene
                .entities()
                .into_iter()
                .filter(|&entity| label(scene, entity).to_lowercase().contains(&wanted));
            return self.rows.extend(found.map(|entity| Row {
                entity,
                depth: 0,
                has_children: false,
            }));
        }
        let mut pending: Vec<_> = scene.roots().into_iter().rev().map(|root| (root, 0)).collect();
        while let Some((entity, depth)) = pending.pop() {
            let children = scene.children(entity);
            self.rows.push(Row { entity, depth, has_children: !children.is_empty() });
            if !children.is_empty() && self.open.contains(&entity) {
                pending.extend(children.into_iter().rev().map(|child| (child, depth + 1)));
            }
        }
    }

    fn show_row(
        &mut self,
        ui: &mut Ui,
        index: usize,
        workspace: &mut Workspace,
        context: &mut Context,
        commands: &mut Vec<Command>,
    ) {
        let Row { entity, depth, has_children } = self.rows[index];
        let (_, area) = ui.allocate_space(egui::vec2(ui.available_width(), ROW_HEIGHT));
        let row = ui.interact(area, egui::Id::unique(("row", entity)), Sense::CLICK | Sense::DRAG);
        let indent = (depth as f32 * INDENT).min(area.width() / 2.0);
        let (arrow, text) = area
            .with_min_x(area.left() + indent)
            .split_left_right_at_x(area.left() + indent + INDENT + 2.0);
        paint_background(ui, &row, workspace.selection == Some(entity));
        if has_children {
            let toggle = ui.interact(arrow, row.id.with("arrow"), Sense::CLICK);
            let icon = toggle
                .clone()
                .with_new_rect(Rect::from_center_size(arrow.center(), egui::Vec2::splat(11.0)));
            egui::collapsing_header::paint_default_icon(
                ui,
                f32::from(self.open.contains(&entity)),
                &icon,
            );
            if toggle.clicked() {
                if !self.open.remove(&entity) {
                    self.open.insert(entity);
                }
                self.listed_at = None;
            }
        }
        if self.renaming.as_ref().is_some_and(|renaming| renaming.0 == entity) {
            return self.show_name_field(ui, text, workspace, context);
        }
        let color = if context.scene.is_visible_in_world(entity) {
            ui.visuals().strong_text_color().gamma_multiply(0.8)
        } else {
            ui.visuals().weak_text_color()
        };
        let font = egui::TextStyle::Body.resolve(ui.style());
        ui.painter_at(area).text(
            text.left_center(),
            Align2::LEFT_CENTER,
            label(&context.scene, entity),
            font,
            color,
        );

        if row.double_clicked() && workspace.selection == Some(entity) {
            commands.push(Command::Rename);
        } else if row.clicked() || row.secondary_clicked() {
            workspace.select(Some(entity));
        }
        row.dnd_set_drag_payload(entity);
        if let Some(child) = row.dnd_release_payload::<Entity>() {
            workspace.reparent(context, *child, Some(entity));
            self.open.insert(entity);
        }
        row.context_menu(|ui| {
            let items = [
                ("Frame", Command::Frame),
                ("Rename", Command::Rename),
                ("Duplicate", Command::Duplicate),
                ("Delete", Command::Delete),
            ];
            for (text, command) in items {
                menus::item(ui, text, command, true, commands);
            }
            if ui
                .add_enabled(
                    context.scene.parent(entity).is_some(),
                    egui::Button::new("Move to the top"),
                )
                .clicked()
            {
                workspace.reparent(context, entity, None);
            }
        });
    }

    fn show_name_field(
        &mut self,
        ui: &mut Ui,
        area: Rect,
        workspace: &mut Workspace,
        context: &mut Context,
    ) {
        let Some((_, name, has_had_focus)) = &mut self.renaming else { return };
        let mut inner = ui.new_child(egui::UiBuilder::new().max_rect(area));
        let mut field =
            egui::TextEdit::singleline(name).id(egui::Id::unique("rename")).show(&mut inner);
        if !std::mem::replace(has_had_focus, true) {
            field.response.request_focus();
            field
                .state
                .cursor
                .set_char_range(Some(egui::text::CCursorRange::select_all(&field.galley)));
            field.state.store(ui, field.response.id);
        } else if !field.response.has_focus() {
            if ui.input(|input| input.key_pressed(Key::Escape)) {
                self.renaming = None;
            }
            self.finish_renaming(workspace, context);
        }
    }
}

fn paint_background(ui: &Ui, row: &Response, is_selected: bool) {
    let painter = ui.painter();
    let visuals = ui.visuals();
    if is_selected || row.hovered() {
        let fill =
            if is_selected { visuals.selection.bg_fill } else { visuals.widgets.inactive.bg_fill };
        painter.rect_filled(row.rect, 2.0, fill);
    }
    if row.dnd_hover_payload::<Entity>().is_some() {
        painter.rect_stroke(row.rect, 2.0, visuals.selection.stroke, egui::StrokeKind::Inside);
    }
}
