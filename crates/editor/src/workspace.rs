//! The editor's state for the open scene: its history, its selection and its camera controllers.

use std::path::Path;

use pyrolith::app::{Context, FlyController, OrbitController};
use pyrolith::assets::Bounds;
use pyrolith::scene::{FileError, Name, Outlined, Property, Text};
use pyrolith::{Entity, Light, Mesh, Scene, Transform};

use crate::Overridden;
use crate::history::{Edit, History};

pub(crate) struct Workspace {
    pub history: History,
    /// The file's own values. With no options to override them, this is `None` until the first
    /// frame.
    pub overridden: Option<Overridden>,
    pub selection: Option<Entity>,
    /// The primitive whose material the inspector shows.
    pub primitive: usize,
    pub orbit: OrbitController,
    pub fly: FlyController,
    pub is_flying: bool,
    pub shows_grid: bool,
    /// Grows with each scene that is opened, which makes the last scene's entities invalid.
    pub generation: u64,
    outlined: Option<Entity>,
}

impl Default for Workspace {
    fn default() -> Self {
        Self {
            history: History::default(),
            overridden: None,
            selection: None,
            primitive: 0,
            orbit: OrbitController::default(),
            fly: FlyController::default(),
            is_flying: false,
            shows_grid: true,
            generation: 0,
            outlined: None,
        }
    }
}

impl Workspace {
    pub fn reset(&mut self) {
        let Self { is_flying, shows_grid, generation, .. } = *self;
        *self = Self { is_flying, shows_grid, generation: generation + 1, ..Self::default() };
    }

    /// Notes the settings that a scene is first shown with, so that later changes are the user's.
    pub fn record_initial_settings(&mut self, context: &mut Context) {
        let overridden =
            self.overridden.get_or_insert_with(|| Overridden::new(context.settings.clone()));
        if overridden.shown.is_none() {
            overridden.shown = Some(context.settings.clone());
        }
    }

    pub fn save(&self, path: &Path, context: &mut Context) -> Result<(), FileError> {
        let Context { scene, settings, camera, .. } = context;
        match &self.overridden {
            Some(overridden) => overridden.save(path, (scene, settings, camera), &self.history),
            None => scene.save(path, settings, Some(camera)),
        }
    }

    pub fn edit(&mut self, context: &mut Context, edits: Vec<Edit>) {
        self.history.edit(edits, &mut context.scene, &mut context.settings);
    }

    pub fn set(&mut self, context: &mut Context, entity: Entity, property: Property) {
        self.edit(context, vec![Edit::Set(entity, property)]);
    }

    /// Records the addition of an entity as a step, and selects the entity.
    pub fn spawned(&mut self, entity: Entity) {
        self.history.spawned(entity);
        self.select(Some(entity));
    }

    pub fn select(&mut self, entity: Option<Entity>) {
        self.selection = entity;
        self.primitive = 0;
    }

    /// Gives an entity another parent, and keeps its world transform.
    pub fn reparent(&mut self, context: &mut Context, entity: Entity, parent: Option<Entity>) {
        let scene = &context.scene;
        let is_below_itself =
            parent.is_some_and(|parent| scene.lineage(parent).any(|above| above == entity));
        if is_below_itself || scene.parent(entity) == parent {
            return;
        }
        let Some(world) = scene.world_transform(entity) else { return };
        let local =
            parent.and_then(|parent| scene.world_transform(parent)).unwrap_or_default().inverse()
                * world;
        let place = local.is_finite().then(|| Property::Transform(Transform::from_matrix(&local)));
        let properties = [Property::Parent(parent)].into_iter().chain(place);
        self.edit(context, properties.map(|property| Edit::Set(entity, property)).collect());
    }

    pub fn steer(&mut self, context: &mut Context) {
        if self.is_flying {
            self.fly.steer(context);
        } else {
            self.orbit.steer(context);
            self.fly.fly(context);
        }
    }

    /// Brings the selection into view, or else the whole scene.
    pub fn frame(&mut self, context: &mut Context) {
        let scene = &context.scene;
        let size = context.input.view_size();
        let mut bounds = match self.selection {
            Some(entity) => scene.framing_of(entity).bounds,
            None => scene.framing().bounds,
        };
        // A light or a camera draws nothing, so its position is framed.
        if bounds.is_empty()
            && let Some(entity) = self.selection
        {
            bounds =
                Bounds::of(scene.world_transform(entity).map(|world| world.translation.into()));
        }
        self.orbit.frame(&mut context.camera, bounds, size.x / size.y);
    }

    /// Ends a gesture that is over, and shows the selection and the grid.
    pub fn end_pass(&mut self, context: &mut Context, ui: &egui::Ui, shows_overlays: bool) {
        if !ui.input(|input| input.pointer.any_down()) && !ui.text_edit_focused() {
            self.history.end_gesture();
        }
        self.selection = self.selection.filter(|&entity| context.scene.contains(entity));
        self.show_overlays(context, shows_overlays);
    }

    pub fn show_overlays(&mut self, context: &mut Context, shows_overlays: bool) {
        let scene = &mut context.scene;
        let wanted = if shows_overlays { self.selection } else { None };
        if let Some(earlier) =
            std::mem::replace(&mut self.outlined, wanted).filter(|&earlier| Some(earlier) != wanted)
        {
            scene.remove::<Outlined>(earlier);
        }
        if let Some(entity) = wanted.filter(|&entity| scene.get::<Outlined>(entity).is_none()) {
            _ = scene.insert(entity, Outlined);
        }
        context.settings.grid = self.shows_grid && shows_overlays;
    }
}

/// An entity's name, or else its kind and id.
pub(crate) fn label(scene: &Scene, entity: Entity) -> String {
    if let Some(name) = scene.get::<Name>(entity).filter(|name| !name.0.trim().is_empty()) {
        return name.0.replace(char::is_control, " ");
    }
    let kinds = [
        (scene.get::<Mesh>(entity).is_some(), "Mesh"),
        (scene.get::<Light>(entity).is_some(), "Light"),
        (scene.camera(entity).is_some(), "Camera"),
        (scene.get::<Text>(entity).is_some(), "Text"),
    ];
    let kind = kinds.into_iter().find(|kind| kind.0).map_or("Entity", |kind| kind.1);
    scene.id(entity).map_or(String::new(), |id| format!("{kind} {id}"))
}
