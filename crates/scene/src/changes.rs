//! The change log, which lets a reader visit only the entities that changed.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Weak};

use glam::Affine3A;

use crate::hierarchy::Placement;
use crate::{Entity, Scene};

/// How far one reader has read a scene's log. The default has read nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ChangeCursor(Option<(u64, usize)>);

/// What happened since a reader last looked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Changes<'a> {
    /// These entities were spawned, changed, moved or despawned. One may be listed many times.
    Entities(&'a [Entity]),
    /// The reader is new to this scene or too far behind, and must look at every entity.
    Everything,
}

pub(crate) struct ChangeLog {
    scene: u64,
    /// Renderers watch this, and free their copy of the scene once it is dropped.
    lifetime: Arc<()>,
    /// How many entries were forgotten before the first that remains.
    forgotten: usize,
    entries: Vec<Entity>,
    /// For each entry, whether only the entity's world transform changed.
    are_moves: Vec<bool>,
}

impl Default for ChangeLog {
    fn default() -> Self {
        static NEXT_SCENE: AtomicU64 = AtomicU64::new(0);
        Self {
            scene: NEXT_SCENE.fetch_add(1, Ordering::Relaxed),
            lifetime: Arc::default(),
            forgotten: 0,
            entries: Vec::new(),
            are_moves: Vec::new(),
        }
    }
}

impl ChangeLog {
    #[inline]
    pub fn record(&mut self, entity: Entity, is_move: bool, entity_count: u32) {
        self.make_room(entity_count);
        self.entries.push(entity);
        self.are_moves.push(is_move);
    }

    pub fn record_moves(&mut self, entities: &[Entity], entity_count: u32) {
        self.make_room(entity_count);
        self.entries.extend_from_slice(entities);
        self.are_moves.resize(self.entries.len(), true);
    }

    #[inline]
    fn make_room(&mut self, entity_count: u32) {
        // For a reader that is further behind than this, visiting every entity is no more work.
        let useful = (2 * entity_count as usize).max(1024);
        if self.entries.len() >= 2 * useful {
            let old = ..self.entries.len() - useful;
            self.forgotten += self.entries.drain(old).len();
            self.are_moves.drain(old);
        }
    }

    /// The entries after `cursor` that are moves, or the other entries if `moves` is false.
    fn since(&self, mut cursor: ChangeCursor, moves: bool) -> impl Iterator<Item = Entity> {
        let entries = match self.read(&mut cursor) {
            Changes::Entities(entries) => entries,
            Changes::Everything => &[],
        };
        let kinds = &self.are_moves[self.are_moves.len() - entries.len()..];
        let chosen = entries.iter().zip(kinds).filter(move |&(_, &is_move)| is_move == moves);
        chosen.map(|(&entity, _)| entity)
    }

    pub fn read(&self, cursor: &mut ChangeCursor) -> Changes<'_> {
        match cursor.0.replace((self.scene, self.forgotten + self.entries.len())) {
            Some((scene, position)) if scene == self.scene && position >= self.forgotten => {
                Changes::Entities(&self.entries[position - self.forgotten..])
            }
            _ => Changes::Everything,
        }
    }
}

impl Scene {
    /// A token that tells this scene from all others, and that dangles once the scene is dropped.
    pub fn lifetime(&self) -> Weak<()> {
        Arc::downgrade(&self.log.lifetime)
    }

    /// The [entities that changed](Changes::Entities) since `cursor` in more than their world
    /// transform.
    pub fn edited_since(&self, cursor: ChangeCursor) -> impl Iterator<Item = Entity> {
        self.log.since(cursor, false)
    }

    /// The entities whose world transform changed since `cursor`. Some may have been despawned
    /// since.
    pub fn moved_since(&self, cursor: ChangeCursor) -> impl Iterator<Item = Entity> {
        self.log.since(cursor, true)
    }

    /// As [`world_transform`](Self::world_transform), for many entities and from many threads.
    pub fn world_transforms(&self) -> impl Fn(Entity) -> Option<Affine3A> + Sync {
        let placements = self.world.view::<&Placement>();
        move |entity| Some(placements.get(entity.0)?.world_from_local)
    }
}
