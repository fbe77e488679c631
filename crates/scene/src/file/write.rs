//! Describes a scene in the records of its file.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use pyrolith_assets::internal::ModelExt;
use pyrolith_assets::{Handle, Material, Mesh};

use super::references::{References, SidecarFiles, material_origin};
use super::schema::{
    EntityRecord, EnvironmentRecord, ExposureRecord, File, OverrideRecord, PrimitiveRecord,
    Reference, SkinRecord, TextRecord,
};
use super::{FileError, VERSION, labels, origin};
use crate::internal::{SceneExt, SettingsExt};
use crate::model_instance::ModelBinding;
use crate::normalize::UnitScale;
use crate::properties::PropertySet;
use crate::settings::{PathRecord, SettingsRecord};
use crate::{
    Camera, Entity, Environment, MaterialOverride, Metering, PathSettings, Property, Scene,
    Settings, Text,
};

/// The records of a scene file at an absolute `path`, and the files of the assets that are only in
/// memory.
pub(super) fn describe(
    scene: &Scene,
    settings: &Settings,
    camera: Option<&Camera>,
    path: &Path,
) -> Result<(File, SidecarFiles), FileError> {
    let mut writer = Writer {
        scene,
        references: References::new(path),
        records: BTreeMap::new(),
        done: HashSet::new(),
    };
    for entity in scene.entities() {
        if let Some(binding) =
            scene.cloned::<ModelBinding>(entity).filter(|binding| binding.model.source().is_some())
        {
            writer.model(&binding)?;
        } else if !writer.done.contains(&entity) {
            writer.entity(
                entity,
                PropertySet::of(scene, entity).changes_from(&PropertySet::default()),
            )?;
        }
    }
    let environment = match &settings.environment {
        Environment::Studio => None,
        Environment::None => Some(EnvironmentRecord::None),
        Environment::Sky => Some(EnvironmentRecord::Sky),
        Environment::Panorama(image) => {
            Some(EnvironmentRecord::Panorama(writer.references.environment(image)?))
        }
    };
    let path = PathRecord::between(&settings.path, &PathSettings::default());
    let mut saved_path = PathSettings::default();
    path.apply(&mut saved_path);
    let path = (saved_path != PathSettings::default()).then_some(path);
    let exposure = match settings.metering {
        Metering::WhenNeeded if settings.exposure != 0.0 => {
            Some(ExposureRecord::Stops(settings.exposure))
        }
        metering if settings.needs_metering(|| scene.has_strong_light()) => {
            Some(ExposureRecord::Metered(metering))
        }
        _ => (settings.exposure != 0.0).then_some(ExposureRecord::Stops(settings.exposure)),
    };
    let mut file = File {
        _schema: (),
        version: VERSION,
        origin: origin::to_write(scene),
        last_label: 0,
        settings: SettingsRecord {
            environment,
            exposure,
            path,
            ..SettingsRecord::between(settings, &Settings::default())
        },
        camera: camera.map(|&camera| camera.into()),
        materials: writer.references.materials,
        entities: writer.records.into_values().collect(),
        nodes: writer.references.tables,
    };
    labels::write(scene, &mut file);
    Ok((file, writer.references.sidecar_files))
}

struct Writer<'a> {
    scene: &'a Scene,
    references: References<'a>,
    records: BTreeMap<crate::EntityId, EntityRecord>,
    /// The nodes of the models that have been written so far.
    done: HashSet<Entity>,
}

impl Writer<'_> {
    /// Writes a copy of a model: its root, and only the nodes that differ from the model's.
    fn model(&mut self, binding: &ModelBinding) -> Result<(), FileError> {
        let scene = self.scene;
        let root = binding.instance.root;
        let variant = binding.model.variant_key();
        let table = Some(binding.table());
        let model =
            binding.model.source().map(|source| self.references.model(source, variant, table));
        let record =
            self.entity(root, PropertySet::of(scene, root).changes_from(&binding.root_baseline()))?;
        record.model = model.transpose()?;
        record.pivot = binding.pivot.filter(|&pivot| pivot != scene.origin());
        record.node_pivots = binding.pivots_in_use(scene);
        record.unit = scene.cloned::<UnitScale>(root).map(|unit| unit.0);
        record.clips = Some(binding.clip_names(scene)).filter(|names| !names.is_empty());
        let root_id = record.id;
        // The nodes go in the file's order, since a material is named after its first user.
        for (key, entity) in binding.entities().collect::<BTreeMap<_, _>>() {
            if scene.contains(entity) {
                let mut overrides = binding.overrides(scene, key, entity);
                let mesh =
                    scene.cloned::<Mesh>(entity).filter(|mesh| !References::is_all_in_files(mesh));
                // The mesh comes first, as it does once loaded, so that its materials get the same
                // keys again.
                overrides.splice(..0, mesh.map(|mesh| Property::Mesh(Some(mesh))));
                let is_stand_in = binding.index_of(key).is_none();
                if is_stand_in
                    || !overrides.is_empty()
                    || !scene.saved_components(entity)?.is_empty()
                {
                    self.entity(entity, overrides)?;
                }
                self.done.insert(entity);
            } else if binding
                .baseline(scene, key)
                .parent
                .is_some_and(|parent| scene.contains(parent))
            {
                // Deleting a node takes its descendants along.
                let id = root_id.of_node(key);
                self.records
                    .insert(id, EntityRecord { deleted: Some(true), ..EntityRecord::new(id) });
            }
        }
        Ok(())
    }

    fn entity(
        &mut self,
        entity: Entity,
        properties: Vec<Property>,
    ) -> Result<&mut EntityRecord, FileError> {
        let scene = self.scene;
        let mut record = EntityRecord::new(scene.id(entity).expect("it is in the scene"));
        self.references.user = record.id.to_string();
        for property in properties {
            match property {
                Property::Parent(parent) => {
                    record.parent = Some(parent.and_then(|parent| scene.id(parent)))
                }
                Property::Transform(transform) => record.transform = Some(transform.into()),
                Property::Visible(is_visible) => record.visible = Some(is_visible),
                Property::Name(name) => record.name = Some(name.map(|name| name.0)),
                Property::Mesh(mesh) => {
                    record.mesh = Some(mesh.map(|mesh| self.mesh(entity, &mesh)).transpose()?)
                }
                Property::MaterialOverride(materials) => {
                    record.material_override =
                        Some(materials.map(|all| self.materials(entity, &all)).transpose()?);
                }
                Property::Tint(tint) => record.tint = Some(tint.map(|tint| tint.0)),
                Property::Class(class) => record.class = Some(class.map(|class| class.0)),
                Property::Light(light) => record.light = Some(light),
                Property::Lens(lens) => record.lens = Some(lens),
                Property::MorphWeights(weights) => {
                    record.morph_weights = Some(weights.map(|all| all.0))
                }
                Property::Skin(skin) => {
                    record.skin = Some(skin.map(|skin| SkinRecord {
                        joints: skin.joints.iter().map(|&joint| scene.id(joint)).collect(),
                        inverse_bind_matrices: skin.inverse_bind_matrices.to_vec(),
                    }));
                }
                Property::Billboard(billboard) => record.billboard = Some(billboard),
                Property::Text(text) => {
                    record.text = Some(text.map(|text| self.text(&text)).transpose()?)
                }
                Property::AnimationPlayer(player) => record.animation = Some(player),
            }
        }
        record.components = Some(scene.saved_components(entity)?).filter(|all| !all.is_empty());
        Ok(self.records.entry(record.id).or_insert(record))
    }

    fn mesh(&mut self, entity: Entity, mesh: &Mesh) -> Result<Vec<PrimitiveRecord>, FileError> {
        let primitives = mesh.primitives().iter().map(|part| {
            let geometry = self.references.geometry(&part.geometry)?;
            Ok(PrimitiveRecord { geometry, material: self.material(entity, &part.material)? })
        });
        primitives.collect()
    }

    /// An edited material is saved by value, and is then no longer the model's. So the values that
    /// the entity's copy of the model gives it must be saved too.
    fn material(
        &mut self,
        entity: Entity,
        material: &Handle<Material>,
    ) -> Result<Reference, FileError> {
        if let Some(instance) = self.scene.instance_materials(entity)
            && let Some(own) = instance.get(material)
            && material_origin(material).is_none()
        {
            return self.references.material(own);
        }
        self.references.material(material)
    }

    fn materials(
        &mut self,
        entity: Entity,
        materials: &MaterialOverride,
    ) -> Result<OverrideRecord, FileError> {
        let all =
            materials.all.as_ref().map(|material| self.material(entity, material)).transpose()?;
        let mut primitives = BTreeMap::new();
        for (&index, material) in &materials.by_primitive {
            primitives.insert(index, self.material(entity, material)?);
        }
        Ok(OverrideRecord { all, primitives: Some(primitives).filter(|all| !all.is_empty()) })
    }

    fn text(&mut self, text: &Text) -> Result<TextRecord, FileError> {
        let font = text.font.as_ref().map(|font| self.references.font(font)).transpose()?;
        Ok(TextRecord { font, ..TextRecord::between(text, &Text::new("")) })
    }
}
