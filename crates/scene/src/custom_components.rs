//! The caller's own components in a scene file.

use std::any::TypeId;
use std::collections::BTreeMap;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use crate::{Component, Entity, FileError, Scene};

/// Components by name, as JSON.
pub(crate) type Components = BTreeMap<String, Box<RawValue>>;

/// The component that keeps, verbatim, a file's components whose names are not registered.
#[derive(Clone)]
pub(crate) struct UnknownComponents(pub Components);

pub(crate) type Registry = BTreeMap<String, Registered>;

#[derive(Clone, Copy)]
pub(crate) struct Registered {
    kind: TypeId,
    write: fn(&Scene, Entity) -> Option<serde_json::Result<Box<RawValue>>>,
    read: fn(&mut Scene, Entity, &RawValue) -> serde_json::Result<()>,
}

impl Scene {
    /// Saves components of type `T` under `name` from now on, and deserializes those that were
    /// loaded under that name. A component that does not deserialize is an error, and is kept as it
    /// was.
    pub fn register<T: Component + Serialize + DeserializeOwned>(
        &mut self,
        name: &str,
    ) -> Result<(), FileError> {
        let registered = Registered {
            kind: TypeId::of::<T>(),
            write: |scene, entity| {
                scene.get::<T>(entity).map(|component| serde_json::value::to_raw_value(&*component))
            },
            read: |scene, entity, text| {
                _ = scene.insert(entity, serde_json::from_str::<T>(text.get())?);
                Ok(())
            },
        };
        self.registry.retain(|_, known| known.kind != registered.kind);
        self.registry.insert(name.into(), registered);
        let mut outcome = Ok(());
        for entity in self.entities_with::<UnknownComponents>() {
            let Some(text) =
                self.get::<UnknownComponents>(entity).and_then(|all| all.0.get(name).cloned())
            else {
                continue;
            };
            match (registered.read)(self, entity, &text) {
                Ok(()) => {
                    _ = self.get_mut::<UnknownComponents>(entity).map(|mut all| all.0.remove(name))
                }
                Err(error) => {
                    outcome = outcome.and(Err(self.component_error(entity, name, &error)))
                }
            }
        }
        outcome
    }

    /// The names of an entity's registered and unknown components.
    pub fn component_names(&self, entity: Entity) -> Vec<String> {
        self.saved_components(entity).unwrap_or_default().into_keys().collect()
    }

    pub(crate) fn saved_components(&self, entity: Entity) -> Result<Components, FileError> {
        let mut all =
            self.cloned::<UnknownComponents>(entity).map(|unknown| unknown.0).unwrap_or_default();
        for (name, registered) in &self.registry {
            let text = (registered.write)(self, entity).transpose();
            let text = text.map_err(|error| self.component_error(entity, name, &error))?;
            if let Some(text) = text {
                all.insert(name.clone(), text);
            }
        }
        Ok(all)
    }

    pub(crate) fn copy_registered(&mut self, original: Entity, copy: Entity) {
        let mut all = self.saved_components(original).unwrap_or_default();
        all.retain(|name, text| {
            self.registry
                .get(name)
                .copied()
                .is_none_or(|known| (known.read)(self, copy, text).is_err())
        });
        if !all.is_empty() {
            _ = self.insert(copy, UnknownComponents(all));
        }
    }

    fn component_error(&self, entity: Entity, name: &str, error: &serde_json::Error) -> FileError {
        let entity = self.id(entity).expect("it has a component");
        FileError::Component { name: name.into(), entity, cause: error.to_string() }
    }
}
