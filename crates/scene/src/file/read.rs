//! Builds a scene from the records of its file.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use glam::DVec3;
use pyrolith_assets::internal::{AssetsExt, files};
use pyrolith_assets::{Assets, Lens, Limit, Mesh, Primitive, Transform};
use serde::Deserialize;

use super::resolve::{Outcome, Resolver};
use super::schema::{
    EntityRecord, EnvironmentRecord, ExposureRecord, File, OverrideRecord, PrimitiveRecord,
    SkinRecord, TextRecord,
};
use super::{Document, FileError, VERSION, labels, origin};
use crate::custom_components::UnknownComponents;
use crate::model_instance::{ModelBinding, PendingOverrides};
use crate::normalize::UnitScale;
use crate::{
    Class, Entity, EntityId, Environment, Error, MaterialOverride, MorphWeights, Name, Property,
    Scene, Settings, Skin, Text, Tint,
};

/// Reads the scene file at an absolute `path`.
pub(super) fn read(path: &Path, assets: &Assets) -> Result<Document, FileError> {
    /// The only key that every version of the format has.
    #[derive(Deserialize)]
    #[serde(expecting = "a scene")]
    struct Header {
        version: u64,
    }
    let text = files::read_text(path)?;
    let invalid = |cause: String| FileError::Invalid { path: path.into(), cause };
    match serde_json::from_str(&text).map_err(|error| invalid(error.to_string()))? {
        Header { version: 0 } => return Err(invalid("there is no version 0".into())),
        Header { version } if version > VERSION => {
            return Err(FileError::NewerVersion { path: path.into(), version });
        }
        _ => {}
    }
    let mut file: File = serde_json::from_str(&text).map_err(|error| invalid(error.to_string()))?;
    let asset_roots = assets.asset_roots()?;
    let build = |file: &File| {
        let mut resolver = Resolver::new(path.parent().unwrap_or(path), assets, &asset_roots, file);
        let count = node_count(file, &mut resolver).map_err(invalid)?;
        let cause = format!("its models have {count} nodes in all");
        assets.check_limit(path, Limit::DecodedBytes, count.saturating_mul(NODE_BYTES), cause)?;
        Reader { scene: Scene::new(), resolver, entities: HashMap::new() }
            .document(file)
            .map_err(invalid)
    };
    let unshifted = build(&file)?;
    if origin::choose(&mut file, &unshifted.scene) { build(&file) } else { Ok(unshifted) }
}

/// Roughly the memory that an entity takes, with its row on the GPU.
const NODE_BYTES: u64 = 1024;

/// The number of entities that the file's copies of models will have.
fn node_count(file: &File, resolver: &mut Resolver) -> Outcome<u64> {
    let models = file.entities.iter().filter_map(|record| record.model.as_ref());
    models.map(|model| Ok(resolver.model(model)?.get().nodes().len() as u64)).sum()
}

struct Reader<'a> {
    scene: Scene,
    resolver: Resolver<'a>,
    /// Each entity by its id, with false if it only stands in for a node that its model lacks.
    entities: HashMap<EntityId, (Entity, bool)>,
}

impl Reader<'_> {
    fn document(mut self, file: &File) -> Outcome<Document> {
        // The first model that joins an empty scene chooses the origin.
        self.scene.origin = file.origin.or((!file.entities.is_empty()).then_some(DVec3::ZERO));
        let in_entity = |id: EntityId| move |cause: String| format!("the entity \"{id}\": {cause}");
        let mut records: Vec<_> = file.entities.iter().collect();
        records.sort_by_key(|record| record.id);
        let mut seen = HashSet::new();
        for record in &records {
            if !seen.insert(record.id) {
                return Err(in_entity(record.id)("its id is used twice".into()));
            }
            self.spawn(record).map_err(in_entity(record.id))?;
        }
        let mut changes = Vec::new();
        for record in &records {
            let properties = self.properties(record).map_err(in_entity(record.id))?;
            match self.entities[&record.id] {
                (entity, true) => {
                    let remap_override = properties
                        .into_iter()
                        .map(|property| self.remap_override(record.id, property));
                    changes.extend(remap_override.map(|property| (entity, property)))
                }
                (entity, false) => _ = self.scene.insert(entity, PendingOverrides(properties)),
            }
        }
        if let Err(Error::Cycle(entity)) = self.scene.set_properties(changes) {
            let id = self.scene.id(entity).expect("it is in the scene");
            return Err(in_entity(id)("it is its own ancestor".into()));
        }
        self.rebase_overrides(file, &records);
        let override_warnings: Vec<_> = self
            .entities
            .keys()
            .filter_map(|&id| self.copy_of(id)?.override_warning(id.node()?))
            .collect();
        self.resolver.warnings.extend(override_warnings);
        if file.version == 1 {
            self.migrate_lenses(&records);
        }
        for record in records.iter().filter(|record| record.deleted == Some(true)) {
            _ = self.scene.despawn(self.entities[&record.id].0);
        }
        let settings = self.settings(file).map_err(|cause| format!("its settings: {cause}"))?;
        labels::read(&mut self.scene, file);
        self.scene.may_have_placeholders |= self.resolver.has_placeholders;
        Ok(Document {
            scene: self.scene,
            settings,
            camera: file.camera.map(Into::into),
            warnings: self.resolver.warnings.into_iter().collect(),
        })
    }

    /// The copy of a model that an id lies in.
    fn copy_of(&self, id: EntityId) -> Option<impl std::ops::Deref<Target = ModelBinding>> {
        self.scene.get::<ModelBinding>(self.entities.get(&EntityId { node: None, ..id })?.0)
    }

    fn remap_override(&self, id: EntityId, property: Property) -> Property {
        match (id.node(), self.copy_of(id)) {
            (Some(key), Some(binding)) => binding.remap_override(key, property),
            _ => property,
        }
    }

    /// Rebases the overrides of each model in survey coordinates. `records` are in the order of
    /// their ids.
    fn rebase_overrides(&mut self, file: &File, records: &[&EntityRecord]) {
        let precise = |scene: &Scene, entity| {
            let found =
                records.binary_search_by_key(&scene.id(entity)?, |record| record.id).ok()?;
            Some(records[found].transform?.translation)
        };
        for record in records {
            if record.model.is_none() {
                continue;
            }
            let Some(model) = self.copy_of(record.id).map(|binding| binding.model.clone()) else {
                continue;
            };
            // Version 1 counts from the present pivots, but only a still model had any.
            let had_pivots = || {
                if model.is_placeholder() {
                    return self.scene.origin() != DVec3::ZERO;
                }
                model.origin() != DVec3::ZERO
                    && model.animations().is_empty()
                    && model.nodes().iter().all(|node| node.skin.is_none())
            };
            let pivots = record
                .node_pivots
                .clone()
                .or((file.version == 1 && had_pivots()).then(Default::default));
            self.scene.rebase_overrides(self.entities[&record.id].0, &pivots, precise);
        }
    }

    /// In version 1 the lens of a model's node does not follow the scale of its copy.
    fn migrate_lenses(&mut self, records: &[&EntityRecord]) {
        for record in records.iter().filter(|record| matches!(record.lens, Some(Some(_)))) {
            let (entity, _) = self.entities[&record.id];
            let factor = self.scene.lens_scale(entity).recip();
            if let Some(mut lens) = self.scene.get_mut::<Lens>(entity) {
                *lens = lens.scaled(factor);
            }
        }
    }

    fn settings(&mut self, file: &File) -> Outcome<Settings> {
        let mut settings = Settings::default();
        file.settings.apply(&mut settings);
        match file.settings.exposure {
            Some(ExposureRecord::Stops(stops)) => settings.exposure = stops,
            Some(ExposureRecord::Metered(metering)) => settings.metering = metering,
            None => {}
        }
        if let Some(path) = &file.settings.path {
            path.apply(&mut settings.path);
        }
        settings.environment = match &file.settings.environment {
            None | Some(EnvironmentRecord::Studio) => Environment::Studio,
            Some(EnvironmentRecord::None) => Environment::None,
            Some(EnvironmentRecord::Sky) => Environment::Sky,
            Some(EnvironmentRecord::Panorama(image)) => {
                Environment::Panorama(self.resolver.environment(image)?)
            }
        };
        Ok(settings)
    }

    /// Spawns a record's entity. A model's root must be spawned before its nodes.
    fn spawn(&mut self, record: &EntityRecord) -> Outcome<()> {
        let entity = self.node(record.id).unwrap_or_else(|| {
            let entity = self.scene.spawn_as(record.id, Transform::IDENTITY);
            self.entities.entry(record.id).or_insert((entity, true)).0
        });
        if let Some(model) = &record.model {
            if record.id.node.is_some() {
                return Err("a node of one model cannot be the root of another".into());
            }
            let mut binding =
                ModelBinding::empty(entity, self.resolver.model(model)?, record.pivot);
            binding.missing_clips = record.clips.clone().unwrap_or_default();
            let player = record.animation.clone().flatten();
            let has_player = player.is_some_and(|player| self.scene.insert(entity, player).is_ok());
            if let Some(unit) = record.unit {
                _ = self.scene.insert(entity, UnitScale(unit));
            }
            self.scene.rebuild(binding, self.resolver.matched(model)?);
            self.resolver.warnings.extend(self.scene.missing_clip_warnings(entity));

            // Overrides are differences from the pose.
            if has_player {
                self.scene.apply_player(entity);
            }
        }
        if let Some(components) = &record.components {
            _ = self.scene.insert(entity, UnknownComponents(components.clone()));
        }
        Ok(())
    }

    /// The entity for an id inside a model, whether or not the file lists it.
    fn node(&mut self, id: EntityId) -> Option<Entity> {
        let (root, _) = *self.entities.get(&EntityId { node: None, ..id })?;
        self.scene.get::<ModelBinding>(root)?;
        let found = self.scene.node_or_stand_in(root, id)?;
        Some(self.entities.entry(id).or_insert(found).0)
    }

    fn find(&mut self, id: EntityId) -> Outcome<Entity> {
        let listed = self.entities.get(&id).map(|&(entity, _)| entity);
        listed.or_else(|| self.node(id)).ok_or_else(|| format!("there is no entity \"{id}\""))
    }

    fn properties(&mut self, record: &EntityRecord) -> Outcome<Vec<Property>> {
        /// Converts the value of a key that is there and is not `null`.
        fn convert<R, T>(
            key: &Option<Option<R>>,
            mut convert: impl FnMut(&R) -> Outcome<T>,
        ) -> Outcome<Option<Option<T>>> {
            key.as_ref().map(|value| value.as_ref().map(&mut convert).transpose()).transpose()
        }
        let properties = [
            convert(&record.parent, |&id| self.find(id))?.map(Property::Parent),
            record.transform.map(|stored| Property::Transform(stored.into())),
            record.visible.map(Property::Visible),
            record.name.clone().map(|name| Property::Name(name.map(Name))),
            convert(&record.mesh, |parts| self.mesh(parts))?.map(Property::Mesh),
            convert(&record.material_override, |all| self.materials(all))?
                .map(Property::MaterialOverride),
            record.tint.map(|tint| Property::Tint(tint.map(Tint))),
            record.class.map(|class| Property::Class(class.map(Class))),
            record.light.map(Property::Light),
            record.lens.map(Property::Lens),
            record.morph_weights.clone().map(|all| Property::MorphWeights(all.map(MorphWeights))),
            convert(&record.skin, |skin| self.skin(skin))?.map(Property::Skin),
            record.billboard.map(Property::Billboard),
            convert(&record.text, |text| self.text(text))?.map(Property::Text),
            // The root of a model has its player already, with the clips where they are now.
            match record.model {
                Some(_) => None,
                None => record.animation.clone().map(Property::AnimationPlayer),
            },
        ];
        Ok(properties.into_iter().flatten().collect())
    }

    fn mesh(&mut self, parts: &[PrimitiveRecord]) -> Outcome<Mesh> {
        let resolver = &mut self.resolver;
        let parts = parts.iter().map(|part| {
            Ok(Primitive::new(
                resolver.geometry(&part.geometry)?,
                resolver.material(&part.material)?,
            ))
        });
        parts.collect()
    }

    fn materials(&mut self, record: &OverrideRecord) -> Outcome<MaterialOverride> {
        let all = record.all.as_ref().map(|all| self.resolver.material(all)).transpose()?;
        let mut materials = MaterialOverride { all, ..MaterialOverride::default() };
        for (&index, material) in record.primitives.iter().flatten() {
            materials = materials.with_primitive(index, self.resolver.material(material)?);
        }
        Ok(materials)
    }

    fn skin(&mut self, record: &SkinRecord) -> Outcome<Skin> {
        let joints = record
            .joints
            .iter()
            .map(|joint| joint.map_or(Ok(Entity::DANGLING), |id| self.find(id)));
        Ok(Skin::new(joints.collect::<Outcome<_>>()?, record.inverse_bind_matrices.clone()))
    }

    fn text(&mut self, record: &TextRecord) -> Outcome<Text> {
        let mut text = Text::new("");
        record.apply(&mut text);
        text.font = record.font.as_ref().map(|font| self.resolver.font(font)).transpose()?;
        Ok(text)
    }
}
