//! The change log, which lets a reader's cost follow what changed rather than what exists.

use std::sync::atomic::{AtomicU64, Ordering};

use crate::Entity;

/// How far one reader has read a scene's log. The default has read nothing.
#[derive(Clone, Copy, Debug, Default)]
pub struct ChangeCursor(Option<(u64, usize)>);

/// What happened since a reader last looked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Changes<'a> {
    /// These entities were spawned, changed, moved or despawned. One may be listed many times.
    Entities(&'a [Entity]),
    /// The reader is new to this scene or too far behind, and must look at every entity.
    Everything,
}

pub(crate) struct ChangeLog {
    scene: u64,
    /// How many entries were forgotten before the first that remains.
    forgotten: usize,
    entries: Vec<Entity>,
}

impl Default for ChangeLog {
    fn default() -> Self {
        static NEXT_SCENE: AtomicU64 = AtomicU64::new(0);
        Self {
            scene: NEXT_SCENE.fetch_add(1, Ordering::Relaxed),
            forgotten: 0,
            entries: Vec::new(),
        }
    }
}

impl ChangeLog {
    pub fn record(&mut self, entity: Entity, entity_count: u32) {
        // To a reader that is further behind than this, starting over is no more work.
        let useful = (2 * entity_count as usize).max(1024);
        if self.entries.len() >= 2 * useful {
            self.forgotten += self.entries.drain(..self.entries.len() - useful).len();
        }
        self.entries.push(entity);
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
