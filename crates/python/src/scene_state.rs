//! The state of a scene, which Python's threads share behind a lock.

use std::sync::{Arc, OnceLock};

use parking_lot::{RwLock, RwLockReadGuard};
use pyo3::prelude::*;
use pyrolith::assets::Bounds;
use pyrolith::scene::Framing;
use pyrolith::scene::internal::SceneExt;
use pyrolith::{Document, Scene};

use crate::entity::Entity;
use crate::errors::Result;
use crate::fork_guard::detached;
use crate::survey::WorldOrigin;

#[derive(Default)]
pub struct SceneState {
    pub document: Document,
    pub origin: WorldOrigin,
    cache: QueryCache,
}

/// The results of queries that visit every mesh. Any edit clears them.
#[derive(Default)]
struct QueryCache {
    bounds: OnceLock<Bounds>,
    framing: OnceLock<Framing>,
    has_strong_light: OnceLock<bool>,
}

impl SceneState {
    pub fn bounds(&self) -> Bounds {
        *self.cache.bounds.get_or_init(|| self.document.scene.bounds())
    }

    pub fn framing(&self) -> Framing {
        *self.cache.framing.get_or_init(|| self.document.scene.framing())
    }

    /// Caches a framing that the caller has found already, until the next edit.
    pub fn remember_framing(&mut self, framing: Framing) {
        self.cache.framing = framing.into();
    }

    pub fn has_strong_light(&self) -> bool {
        *self.cache.has_strong_light.get_or_init(|| self.document.scene.has_strong_light())
    }
}

/// A handle to a scene's state. Two are equal if they refer to the same scene.
#[derive(Clone, Default)]
pub struct SharedScene(Arc<RwLock<SceneState>>);

impl PartialEq for SharedScene {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl SharedScene {
    /// The state of an opened file. Python's coordinates count from that file's origin.
    pub fn of_document(document: Document) -> Self {
        let origin =
            WorldOrigin { zero: document.scene.origin(), is_fixed: true, needs_recentering: false };
        Self(Arc::new(SceneState { document, origin, cache: QueryCache::default() }.into()))
    }

    /// Locks the state for reading. The caller must have released the interpreter's lock.
    pub fn lock(&self) -> RwLockReadGuard<'_, SceneState> {
        self.0.read()
    }

    pub fn read<T: Send>(
        &self,
        py: Python,
        work: impl FnOnce(&SceneState) -> Result<T> + Send,
    ) -> Result<T> {
        detached(py, || work(&self.0.read()))
    }

    /// As [`read`](Self::read), for work that needs the scene's origin to be near its meshes.
    pub fn read_centered<T: Send>(
        &self,
        py: Python,
        work: impl FnOnce(&SceneState) -> Result<T> + Send,
    ) -> Result<T> {
        if self.read(py, |state| Ok(state.origin.needs_recentering))? {
            self.edit_state(py, SceneState::recenter)?;
        }
        self.read(py, work)
    }

    pub fn edit<T: Send>(
        &self,
        py: Python,
        work: impl FnOnce(&mut Scene) -> Result<T> + Send,
    ) -> Result<T> {
        self.edit_state(py, |state| work(&mut state.document.scene))
    }

    pub fn edit_state<T: Send>(
        &self,
        py: Python,
        work: impl FnOnce(&mut SceneState) -> Result<T> + Send,
    ) -> Result<T> {
        detached(py, || {
            let mut state = self.0.write();
            state.cache = QueryCache::default();
            work(&mut state)
        })
    }

    /// Keeps the scene's origin where it is from now on.
    pub fn fix_origin(&self, py: Python) -> Result<()> {
        detached(py, || {
            self.0.write().origin.is_fixed = true;
            Ok(())
        })
    }

    pub fn entity(&self, entity: pyrolith::Entity) -> Entity {
        Entity { scene: self.clone(), entity }
    }
}
