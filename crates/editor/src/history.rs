//! Undo and redo. Applying an edit returns its inverse.

use std::mem::discriminant;

use pyrolith::scene::{Outlined, Property, Removed};
use pyrolith::{Entity, Scene, Settings};

pub(crate) enum Edit {
    Set(Entity, Property),
    Remove(Entity),
    Restore(Removed),
    Settings(Settings),
}

impl Edit {
    /// Applies the edit and returns its inverse, or `None` if it fails, as when a reloaded model
    /// has lost the entity.
    fn apply(self, scene: &mut Scene, settings: &mut Settings) -> Option<Self> {
        Some(match self {
            Self::Set(entity, property) => {
                Self::Set(entity, scene.set_property(entity, property).ok()?)
            }
            Self::Remove(entity) => {
                // The entity must not come back with the selection's outline.

                for e in scene.entities_with::<Outlined>() {
                    _ = scene.remove::<Outlined>(e);
                }
                Self::Restore(scene.take(entity).ok()?)
            }
            Self::Restore(removed) => Self::Remove(scene.restore(removed).ok()?),
            Self::Settings(mut new) => {
                // The debug view and the grid belong to the viewport, and not to the scene.
                new.debug_view = settings.debug_view;
                new.grid = settings.grid;
                Self::Settings(std::mem::replace(settings, new))
            }
        })
    }

    fn has_same_target(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Set(a, first), Self::Set(b, second)) => {
                a == b && discriminant(first) == discriminant(second)
            }
            (Self::Settings(_), Self::Settings(_)) => true,
            _ => false,
        }
    }

    fn changes_hierarchy(&self) -> bool {
        matches!(
            self,
            Self::Remove(_)
                | Self::Restore(_)
                | Self::Set(_, Property::Parent(_) | Property::Name(_))
        )
    }
}

pub(crate) struct History {
    /// The undo and redo stacks. Each step lists the edits that reverse it, in the order in which
    /// to apply them.
    undo_stack: Vec<Vec<Edit>>,
    redo_stack: Vec<Vec<Edit>>,
    /// The depth of the undo stack at which the scene equals its file, if that can still be
    /// reached.
    saved_at: Option<usize>,
    /// Whether the gesture that made the last step is still going on.
    is_open: bool,
    /// `revision` grows with each change, and `hierarchy_revision` with each that the hierarchy
    /// panel shows.
    pub revision: u64,
    pub hierarchy_revision: u64,
}

impl Default for History {
    fn default() -> Self {
        Self {
            undo_stack: Vec::new(),
            redo_stack: Vec::new(),
            saved_at: Some(0),
            is_open: false,
            revision: 0,
            hierarchy_revision: 0,
        }
    }
}

impl History {
    /// Applies edits as one step. Until the step is [sealed](Self::end_gesture), more edits of the same
    /// properties join it.
    pub fn edit(&mut self, edits: Vec<Edit>, scene: &mut Scene, settings: &mut Settings) {
        let inverse = self.apply(edits, scene, settings);
        let is_same = |last: &Vec<Edit>| {
            last.len() == inverse.len()
                && last.iter().zip(&inverse).all(|(a, b)| a.has_same_target(b))
        };
        let continues = self.is_open && self.undo_stack.last().is_some_and(is_same);
        if !continues && !inverse.is_empty() {
            self.push(inverse);
        }
    }

    /// Records the addition of an entity as a step.
    pub fn spawned(&mut self, entity: Entity) {
        self.push(vec![Edit::Remove(entity)]);
        self.revision += 1;
        self.hierarchy_revision += 1;
    }

    pub fn end_gesture(&mut self) {
        self.is_open = false;
    }

    pub fn undo(&mut self, scene: &mut Scene, settings: &mut Settings) {
        self.end_gesture();
        if let Some(step) = self.undo_stack.pop() {
            let again = self.apply(step, scene, settings);
            self.redo_stack.push(again);
        }
    }

    pub fn redo(&mut self, scene: &mut Scene, settings: &mut Settings) {
        self.end_gesture();
        if let Some(step) = self.redo_stack.pop() {
            let inverse = self.apply(step, scene, settings);
            self.undo_stack.push(inverse);
        }
    }

    /// Whether a step that is not undone has set this kind of property of an entity.
    pub fn has_set(&self, entity: Entity, property: &Property) -> bool {
        let probe = Edit::Set(entity, property.clone());
        self.undo_stack.iter().flatten().any(|edit| edit.has_same_target(&probe))
    }

    pub fn can_undo(&self) -> bool {
        !self.undo_stack.is_empty()
    }

    pub fn can_redo(&self) -> bool {
        !self.redo_stack.is_empty()
    }

    pub fn is_saved(&self) -> bool {
        self.saved_at == Some(self.undo_stack.len())
    }

    pub fn set_saved(&mut self, is_saved: bool) {
        self.end_gesture();
        self.saved_at = is_saved.then_some(self.undo_stack.len());
    }

    fn push(&mut self, inverse: Vec<Edit>) {
        self.saved_at = self.saved_at.filter(|&at| at <= self.undo_stack.len());
        self.redo_stack.clear();
        self.undo_stack.push(inverse);
        self.is_open = true;
    }

    fn apply(&mut self, edits: Vec<Edit>, scene: &mut Scene, settings: &mut Settings) -> Vec<Edit> {
        self.revision += 1;
        self.hierarchy_revision += u64::from(edits.iter().any(Edit::changes_hierarchy));
        let mut inverse: Vec<_> =
            edits.into_iter().filter_map(|edit| edit.apply(scene, settings)).collect();
        inverse.reverse();
        inverse
    }
}

#[cfg(test)]
mod tests {
    use pyrolith::glam::Vec3;
    use pyrolith::scene::{MaterialOverride, Name, Tint};
    use pyrolith::{Light, Material, Model, Transform};

    use super::*;

    #[test]
    fn undoing_and_redoing_any_edits_passes_through_the_same_scenes() {
        let folder = tempfile::tempdir().unwrap();
        let [model, file] = ["a.obj", "a.json"].map(|name| folder.path().join(name));
        std::fs::write(&model, "v 0 0 0\nv 1 0 0\nv 0 1 0\no a\nf 1 2 3\no b\nf 3 2 1\n").unwrap();
        let model = Model::load(model).unwrap();
        let text = |scene: &Scene, settings: &Settings| {
            scene.save(&file, settings, None).unwrap();
            // A label that was once given is never given again, even if that is undone.
            let text = std::fs::read_to_string(&file).unwrap();
            text.lines().filter(|line| !line.contains("last_label")).collect::<String>()
        };
        for seed in 0..10 {
            let mut random = fastrand::Rng::with_seed(seed);
            let (scene, settings, history) = &mut <(Scene, Settings, History)>::default();
            let mut states = vec![text(scene, settings)];
            while states.len() < 40 {
                let ([a, b], number) =
                    ([(); 2].map(|()| random.choice(scene.entities())), random.f32());
                let mut set = |entity, property| {
                    history.edit(vec![Edit::Set(entity, property)], scene, settings)
                };
                match (random.u8(..11), a) {
                    (0, Some(a)) => set(a, Property::Parent(b)),
                    (1, Some(a)) => set(a, Property::Transform(Transform::at([number; 3]))),
                    (2, Some(a)) => set(a, Property::Name(Some(Name(number.to_string())))),
                    (3, Some(a)) => {
                        set(a, Property::Light(random.bool().then(|| Light::point(number))))
                    }
                    (4, Some(a)) => set(a, Property::Tint(Some(Tint(Vec3::splat(number))))),
                    (5, Some(a)) => {
                        let material = Material::metal([number; 3], number);
                        set(a, Property::MaterialOverride(Some(MaterialOverride::new(material))));
                    }
                    (6, Some(a)) => history.edit(vec![Edit::Remove(a)], scene, settings),
                    (7, Some(a)) => history.spawned(scene.duplicate(a).unwrap()),
                    (8, _) => {
                        let mut new = settings.clone();
                        new.exposure = number;
                        history.edit(vec![Edit::Settings(new)], scene, settings);
                    }
                    (9, _) => history.undo(scene, settings),
                    _ => history.spawned(scene.spawn_model(&model, Transform::IDENTITY).root()),
                }
                history.end_gesture();
                states.resize(history.undo_stack.len() + 1, text(scene, settings));
            }
            for state in states.iter().rev().skip(1) {
                history.undo(scene, settings);
                assert_eq!(text(scene, settings), *state, "seed {seed}");
            }
            assert!(history.is_saved() && scene.entities().is_empty());
            for state in &states[1..] {
                history.redo(scene, settings);
                assert_eq!(text(scene, settings), *state, "seed {seed}");
            }
        }
    }

    #[test]
    fn one_gesture_is_one_step() {
        let (scene, settings, history) = &mut <(Scene, Settings, History)>::default();
        let entity = scene.spawn(Transform::IDENTITY).id();
        for x in [1.0, 2.0, 3.0] {
            history.edit(
                vec![Edit::Set(entity, Property::Transform(Transform::at([x; 3])))],
                scene,
                settings,
            );
        }
        history.undo(scene, settings);
        assert!(history.is_saved() && scene.transform(entity) == Some(Transform::IDENTITY));
        history.redo(scene, settings);
        assert_eq!(scene.transform(entity), Some(Transform::at([3.0; 3])));
    }
}
