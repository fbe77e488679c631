//! The docked panels.

mod assets;
mod fields;
mod hierarchy;
mod inspector;
mod joints;
mod light_and_lens;
mod material;
mod settings;
mod stats;
mod timeline;

use egui::{Ui, WidgetText};
use egui_dock::{DockState, NodeIndex, TabViewer};
use pyrolith::app::Context;

pub(crate) use self::fields::variant_label;
use crate::Log;
use crate::commands::Command;
use crate::viewport::Viewport;
use crate::workspace::Workspace;

#[derive(Clone, Copy, Debug, PartialEq, Hash)]
pub(crate) enum Tab {
    Viewport,
    Hierarchy,
    Inspector,
    Rendering,
    Timeline,
    Assets,
    Log,
    Performance,
}

pub(crate) fn default_layout() -> DockState<Tab> {
    let mut dock = DockState::new(vec![Tab::Viewport]);
    let tree = dock.main_surface_mut();
    let [middle, _] =
        tree.split_right(NodeIndex::root(), 0.78, vec![Tab::Inspector, Tab::Rendering]);
    let [middle, _] = tree.split_left(middle, 0.22, vec![Tab::Hierarchy]);
    tree.split_below(middle, 0.76, vec![Tab::Performance, Tab::Timeline, Tab::Assets, Tab::Log]);
    dock
}

/// The state that the panels keep between frames.
#[derive(Default)]
pub(crate) struct Panels {
    pub viewport: Viewport,
    pub hierarchy: hierarchy::Hierarchy,
    pub stats: stats::Stats,
    pub log: Log,
    assets: assets::AssetList,
}

pub(crate) struct Tabs<'a> {
    pub context: &'a mut Context,
    pub workspace: &'a mut Workspace,
    pub panels: &'a mut Panels,
    pub commands: &'a mut Vec<Command>,
}

impl TabViewer for Tabs<'_> {
    type Tab = Tab;

    fn id(&mut self, tab: &mut Tab) -> egui::Id {
        egui::Id::unique(*tab)
    }

    fn title(&mut self, tab: &mut Tab) -> WidgetText {
        variant_label(tab).into()
    }

    fn ui(&mut self, ui: &mut Ui, tab: &mut Tab) {
        let Self { context, workspace, panels, commands } = self;
        match tab {
            Tab::Viewport => panels.viewport.show(ui, workspace, context),
            Tab::Hierarchy => panels.hierarchy.show(ui, workspace, context, commands),
            Tab::Inspector => inspector::show(ui, workspace, context),
            Tab::Rendering => settings::show(ui, workspace, context, commands),
            Tab::Timeline => timeline::show(ui, workspace, context),
            Tab::Assets => panels.assets.show(ui, context),
            Tab::Log => show_log(ui, &panels.log),
            Tab::Performance => panels.stats.show(ui),
        }
    }

    fn is_closeable(&self, _: &Tab) -> bool {
        false
    }

    fn scroll_bars(&self, tab: &Tab) -> [bool; 2] {
        [false, !matches!(tab, Tab::Viewport | Tab::Hierarchy | Tab::Log | Tab::Performance)]
    }
}

fn show_log(ui: &mut Ui, log: &Log) {
    let area = egui::ScrollArea::both().auto_shrink(false);
    let height = ui.text_style_height(&egui::TextStyle::Body);
    area.stick_to_bottom(true).show_rows(ui, height, log.len(), |ui, rows| {
        for row in rows {
            _ = ui.add(egui::Label::new(log.line(row, ui.visuals())).extend());
        }
    });
}
