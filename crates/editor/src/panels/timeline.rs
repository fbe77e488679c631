//! Plays and scrubs the animations of one copy of a model.

use egui::Ui;
use pyrolith::app::Context;
use pyrolith::assets::Animation;
use pyrolith::scene::{AnimationPlayer, ModelInstance, Property};
use pyrolith::{Entity, Scene};

use super::fields::edited;
use crate::workspace::{Workspace, label};

pub(super) fn show(ui: &mut Ui, workspace: &mut Workspace, context: &mut Context) {
    let scene = &context.scene;
    let found = animated(scene, workspace.selection)
        .and_then(|root| Some((root, scene.get::<ModelInstance>(root)?.model().get())));
    let Some((root, model)) = found else {
        ui.weak("No model in the scene has an animation.");
        return;
    };
    let title = label(scene, root);
    if let Some(player) =
        edited(&scene.cloned(root), |player| form(ui, &title, model.animations(), player))
    {
        workspace.set(context, root, Property::AnimationPlayer(player));
        ui.request_repaint();
    }
}

/// The model that the selection is part of, or else the first that has an animation.
fn animated(scene: &Scene, selection: Option<Entity>) -> Option<Entity> {
    let has_clips = |&root: &Entity| {
        scene
            .get::<ModelInstance>(root)
            .is_some_and(|instance| !instance.model().get().animations().is_empty())
    };
    let selected = selection.and_then(|entity| scene.lineage(entity).find(has_clips));
    selected.or_else(|| scene.entities_with::<ModelInstance>().into_iter().find(has_clips))
}

fn form(ui: &mut Ui, title: &str, clips: &[Animation], player: &mut Option<AnimationPlayer>) {
    let name = |clip: Option<usize>| match clip {
        Some(index) => {
            clips.get(index).and_then(Animation::name).map_or(format!("Clip {index}"), String::from)
        }
        None => "Rest pose".into(),
    };
    ui.horizontal(|ui| {
        ui.label(title);
        let present = player.as_ref().map(|player| player.clip);
        egui::ComboBox::from_id_salt("clip").selected_text(name(present)).show_ui(ui, |ui| {
            for clip in [None].into_iter().chain((0..clips.len()).map(Some)) {
                if ui.selectable_label(clip == present, name(clip)).clicked() {
                    *player = clip.map(AnimationPlayer::new);
                }
            }
        });
        let Some(player) = player else { return };
        player.is_paused ^= ui.button(if player.is_paused { "Play" } else { "Pause" }).clicked();
        ui.checkbox(&mut player.is_looping, "Loop");
        ui.add(
            egui::DragValue::new(&mut player.speed)
                .speed(0.01)
                .range(-100.0..=100.0)
                .prefix("Speed "),
        );
    });
    if let Some((player, clip)) =
        player.as_mut().and_then(|player| clips.get(player.clip).map(|clip| (player, clip)))
    {
        ui.spacing_mut().slider_width = (ui.available_width() - 80.0).max(40.0);
        let time = egui::Slider::new(&mut player.seconds, 0.0..=clip.duration()).suffix(" s");
        player.is_paused |= ui.add(time.clamping(egui::SliderClamping::Edits)).changed();
    }
}
