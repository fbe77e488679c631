//! Which column of which array each instance, material, light and camera of a world follows.

use bytemuck::Zeroable;
use glam::{Affine3A, Quat, Vec3};
use pyrolith_assets::{Bounds, Light, Transform};
use pyrolith_scene::{Entity, Scene, Skin};
use rustc_hash::FxHashMap;

use super::worlds::require_in_scene;
use super::{Column, ShapedCameras, Worlds, invalid};
use crate::resident::ResidentAssets;
use crate::resident::environment::PlacedEnvironment;
use crate::resident::geometry::encode_octahedral;
use crate::shaders::{
    CameraMount, EnvironmentChoice, EnvironmentMaps, InstanceSource, LightSource, MaterialSource,
    NONE,
};
use crate::world::{
    CloudSlots, RayScene, RenderWorld, TlasPlan, from_rows, instance_bounds, light_row, rows,
};
use crate::{Result, Settings};

/// The tables that are the same for all worlds.
#[derive(Default)]
pub(crate) struct Layout {
    /// The scene's instances, and then those that show the primitives of chosen meshes.
    pub instances: Vec<InstanceSource>,
    pub materials: Vec<MaterialSource>,
    pub lights: Vec<LightSource>,
    /// The row of the light that each camera carries, if one shines.
    pub headlight: Option<u32>,
    pub mounts: Vec<CameraMount>,
    /// Each body's pose in the scene. It has one row even if there is no body.
    pub rest_poses: Vec<[f32; 7]>,
    /// The slots of the geometry and the material of each primitive of each mesh to choose from.
    pub primitives: Vec<[u32; 2]>,
    pub primitives_per_mesh: u32,
    pub texture_materials: Vec<u32>,
    /// The environments to choose from, and then that of the settings.
    pub environments: Vec<EnvironmentChoice>,
    /// One of them that is not darkness.
    pub any_environment: Option<EnvironmentMaps>,
    /// The most clusters that one world can have.
    pub cluster_count: u64,
    pub clouds: CloudSlots,
}

/// The column that each entity follows: its own, or its nearest ancestor's.
struct Inherited(FxHashMap<Entity, u32>);

impl Inherited {
    fn new(argument: &'static str, scene: &Scene, entities: &[Entity]) -> Result<Self> {
        require_in_scene(argument, scene, entities)?;
        let mut columns: FxHashMap<_, _> = entities.iter().copied().zip(0..).collect();
        let mut pending = entities.to_vec();
        while let Some(parent) = pending.pop() {
            for child in scene.children(parent) {
                if !columns.contains_key(&child) {
                    columns.insert(child, columns[&parent]);
                    pending.push(child);
                }
            }
        }
        Ok(Self(columns))
    }

    fn of(argument: &'static str, scene: &Scene, column: &Option<Column>) -> Result<Self> {
        Self::new(argument, scene, listed(column))
    }

    fn column(&self, entity: Entity) -> u32 {
        self.0.get(&entity).copied().unwrap_or(NONE)
    }
}

/// The bodies, as the scene has them.
struct Bodies {
    inherited: Inherited,
    frames: Vec<(Quat, Vec3)>,
}

impl Bodies {
    /// The way from the world into a body's frame, or the identity for `NONE`.
    fn body_from_world(&self, body: u32) -> (Quat, Affine3A) {
        let (rotation, position) = self.frames.get(body as usize).copied().unwrap_or_default();
        let inverse = rotation.inverse();
        (inverse, Affine3A::from_quat(inverse) * Affine3A::from_translation(-position))
    }
}

impl Layout {
    /// `world` must be synced with `scene` and with the choices of `worlds`.
    pub fn new(
        scene: &Scene,
        worlds: &Worlds,
        cameras: &ShapedCameras,
        settings: &Settings,
        world: &RenderWorld,
        assets: &ResidentAssets,
    ) -> Result<Self> {
        let bodies = Bodies {
            inherited: Inherited::new("bodies", scene, worlds.bodies())?,
            frames: worlds.bodies().iter().map(|&body| rigid_frame(scene, body)).collect(),
        };
        let mut layout = Self::default();
        for &(rotation, position) in &bodies.frames {
            let ([x, y, z], [i, j, k, w]) = (position.to_array(), rotation.to_array());
            layout.rest_poses.push([x, y, z, i, j, k, w]);
        }
        layout.rest_poses.resize(bodies.frames.len().max(1), [0.0; 7]);
        layout.add_instances(scene, &bodies, world, assets)?;
        layout.add_mesh_choices(worlds, world, assets)?;
        layout.add_clouds(world, assets);
        layout.add_materials(scene, worlds, world, assets)?;
        if let Some(headlight) = cameras.headlight {
            if scene.get::<Light>(headlight).is_none() {
                return Err(invalid(
                    "headlight",
                    "must be an entity of the scene that has a light",
                ));
            }
            let row = world.lights().sources.iter().position(|source| source.0 == Some(headlight));
            layout.headlight = row.map(|row| row as u32);
        }
        layout.add_lights(scene, worlds, &bodies, world)?;
        layout.add_mounts(scene, &cameras.mounts, &bodies)?;
        let environments = worlds.environments.iter().chain([&settings.environment]);
        layout.add_environments(
            environments.map(|own| PlacedEnvironment::new(own, settings)),
            world,
            assets,
        );
        Ok(layout)
    }

    /// The id and the class of each of a world's instances, from those of the scene's.
    pub fn labels(&self, scene_labels: &[[u32; 2]]) -> Vec<[u32; 2]> {
        self.instances.iter().map(|source| scene_labels[source.instance as usize]).collect()
    }

    /// The tree that each world's instances are fitted into. Its shape follows from where the scene has them.
    pub fn tlas_plan(
        &self,
        rays: &RayScene,
        world: &RenderWorld,
        assets: &ResidentAssets,
    ) -> TlasPlan {
        let bounds_of = |slot: u32| {
            let row = &world.instance_rows()[self.instances[slot as usize].instance as usize];
            instance_bounds(row, assets.geometries.table.rows()).unwrap_or(Bounds::EMPTY)
        };
        let mut plan = TlasPlan::default();
        plan.build(&Vec::from_iter(0..self.instances.len() as u32), bounds_of);
        // Rays find an emitter whose mesh is chosen only by chance.
        let keeps_mesh =
            |&(slot, _): &(u32, f32)| self.instances[slot as usize].mesh_column == NONE;
        plan.set_emitters(rays.emitters.iter().copied().filter(keeps_mesh));
        plan
    }

    fn add_instances(
        &mut self,
        scene: &Scene,
        bodies: &Bodies,
        world: &RenderWorld,
        assets: &ResidentAssets,
    ) -> Result<()> {
        for (instance, row) in (0..).zip(world.instance_rows()) {
            self.cluster_count += clusters_of(assets, row.geometry);
            self.instances.push(InstanceSource {
                body_from_local: row.world_from_local,
                instance,
                body: NONE,
                mesh_column: NONE,
                primitive: NONE,
            });
        }
        for (&entity, &body) in &bodies.inherited.0 {
            for source in &mut self.instances[world.slots_of(entity)] {
                source.body = body;
            }
        }
        // A skin goes where its joints go, wherever its own entity is.
        for entity in world.posed_entities() {
            let Some(skin) = scene.get::<Skin>(entity) else { continue };
            let mut carriers = skin.joints().iter().map(|&joint| bodies.inherited.column(joint));
            let Some(body) = carriers.next() else { continue };
            if carriers.any(|other| other != body) {
                let problem = "would bend a skinned mesh, and worlds move rigid bodies only. \
                               List an entity above all of its joints, or none of them";
                return Err(invalid("bodies", problem));
            }
            for source in &mut self.instances[world.slots_of(entity)] {
                source.body = body;
            }
        }
        for source in self.instances.iter_mut().filter(|source| source.body != NONE) {
            let world_from_local = from_rows(source.body_from_local);
            source.body_from_local =
                rows(&(bodies.body_from_world(source.body).1 * world_from_local));
        }
        Ok(())
    }

    fn add_mesh_choices(
        &mut self,
        worlds: &Worlds,
        world: &RenderWorld,
        assets: &ResidentAssets,
    ) -> Result<()> {
        let per_mesh = worlds.meshes.iter().map(Vec::len).max().unwrap_or(0);
        let mut most_clusters = 0;
        for mesh in &worlds.meshes {
            let first = self.primitives.len();
            for (geometry, material) in mesh {
                let material = material.as_ref().map_or(NONE, |own| assets.materials.slot_of(own));
                self.primitives.push([assets.geometries.slot_of(geometry), material]);
            }
            self.primitives.resize(first + per_mesh, [NONE; 2]);
            let clusters =
                self.primitives[first..].iter().map(|&[slot, _]| clusters_of(assets, slot));
            most_clusters = most_clusters.max(clusters.sum());
        }
        self.primitives_per_mesh = per_mesh as u32;

        for (column, &entity) in (0..).zip(listed(&worlds.mesh_indices)) {
            let slots = world.slots_of(entity);
            if slots.is_empty() {
                let problem = format!(
                    "has an entity, number {column}, with no mesh of its own to replace. Give the descendant that has one"
                );
                return Err(invalid("entities", problem));
            }
            for source in &mut self.instances[slots.clone()] {
                source.mesh_column = column;
            }
            let own = self.instances[slots.start];
            self.instances
                .extend((0..per_mesh as u32).map(|primitive| InstanceSource { primitive, ..own }));
            self.cluster_count += most_clusters;
        }
        Ok(())
    }

    fn add_clouds(&mut self, world: &RenderWorld, assets: &ResidentAssets) {
        for (instance, source) in (0..).zip(&self.instances) {
            if source.primitive == NONE {
                let own = world.instance_rows()[source.instance as usize].geometry;
                self.clouds.add(instance, [own], &assets.geometries);
            } else {
                let meshes = self.primitives.chunks(self.primitives_per_mesh as usize);
                let choices = meshes.map(|mesh| mesh[source.primitive as usize][0]);
                self.clouds.add(instance, choices, &assets.geometries);
            }
        }
    }

    fn add_materials(
        &mut self,
        scene: &Scene,
        worlds: &Worlds,
        world: &RenderWorld,
        assets: &ResidentAssets,
    ) -> Result<()> {
        let mut columns = FxHashMap::<usize, [u32; 3]>::default();
        let arrays = [&worlds.base_colors, &worlds.roughness, &worlds.texture_indices];
        for (kind, array) in arrays.into_iter().enumerate() {
            for (entity, column) in Inherited::of("entities", scene, array)?.0 {
                for slot in world.slots_of(entity) {
                    columns.entry(slot).or_insert([NONE; 3])[kind] = column;
                }
            }
        }
        for (instance, source) in (0..).zip(&self.instances) {
            if let Some(&[color_column, roughness_column, texture_column]) =
                columns.get(&(source.instance as usize))
            {
                let row =
                    MaterialSource { instance, color_column, roughness_column, texture_column };
                self.materials.push(row);
            }
        }
        let carriers = worlds.textures.iter().map(|(_, carrier)| assets.materials.slot_of(carrier));
        self.texture_materials.extend(carriers);
        Ok(())
    }

    fn add_lights(
        &mut self,
        scene: &Scene,
        worlds: &Worlds,
        bodies: &Bodies,
        world: &RenderWorld,
    ) -> Result<()> {
        let lights = world.lights();
        let columns = |array: &Option<Column>| -> Result<Vec<u32>> {
            let inherited = Inherited::of("lights", scene, array)?;
            let mut has_light = vec![false; listed(array).len()];
            for (&entity, &column) in &inherited.0 {
                has_light[column as usize] |= scene.get::<Light>(entity).is_some();
            }
            if let Some(index) = has_light.iter().position(|has_light| !has_light) {
                return Err(invalid(
                    "lights",
                    format!("has an entity, number {index}, with no light"),
                ));
            }
            let column = |&(entity, _): &(Option<Entity>, f32)| {
                entity.map_or(NONE, |entity| inherited.column(entity))
            };
            let mut columns: Vec<_> = lights.sources.iter().map(column).collect();
            if array.as_ref().is_some_and(|array| array.entities.is_none()) {
                let problem =
                    "cannot be the main light, since there is none. Add a light to the scene";
                // A light of the scene's own comes before the environment's.
                let rows = (0..columns.len() as u32).filter(|&row| self.headlight != Some(row));
                let main = rows.min_by_key(|&row| lights.environment_row() == Some(row));
                columns[main.ok_or_else(|| invalid("lights", problem))? as usize] = 0;
            }
            Ok(columns)
        };
        let (directions, colors) =
            (columns(&worlds.light_directions)?, columns(&worlds.light_colors)?);
        for (index, (row, &(entity, intensity))) in
            lights.table.rows().iter().zip(&lights.sources).enumerate()
        {
            let body = entity.map_or(NONE, |entity| bodies.inherited.column(entity));
            let (rotation, body_from_world) = bodies.body_from_world(body);
            let placed =
                entity.and_then(|entity| scene.world_transform(entity)).unwrap_or_default();
            let tangent = rotation * placed.transform_vector3(Vec3::X).normalize_or(Vec3::X);
            self.lights.push(LightSource {
                position: body_from_world.transform_point3(row.position.into()).into(),
                body,
                direction: (rotation * Vec3::from(row.direction)).into(),
                intensity,
                direction_column: directions[index],
                color_column: colors[index],
                tangent: encode_octahedral(tangent),
                padding: 0,
            });
        }
        Ok(())
    }

    fn add_mounts(
        &mut self,
        scene: &Scene,
        mounts: &[Option<Entity>],
        bodies: &Bodies,
    ) -> Result<()> {
        for (index, &mount) in mounts.iter().enumerate() {
            if mount.is_some_and(|entity| !scene.contains(entity)) {
                let problem = format!("has an entity, number {index}, that is not in the scene");
                return Err(invalid("mounts", problem));
            }
            let body = mount.map_or(NONE, |entity| bodies.inherited.column(entity));
            let (rotation, position) = mount.map(|own| rigid_frame(scene, own)).unwrap_or_default();
            let (into_body, body_from_world) = bodies.body_from_world(body);
            self.mounts.push(CameraMount {
                position: body_from_world.transform_point3(position).into(),
                body,
                rotation: (into_body * rotation).into(),
            });
        }
        Ok(())
    }

    fn add_environments<'a>(
        &mut self,
        environments: impl Iterator<Item = PlacedEnvironment<'a>> + Clone,
        world: &RenderWorld,
        assets: &ResidentAssets,
    ) {
        let maps = |environment| assets.environments.maps(environment, &assets.linear_sampler);
        self.any_environment = environments.clone().find_map(maps);
        let darkness = EnvironmentMaps {
            brightness: 0.0,
            intensity: 0.0,
            ..self.any_environment.unwrap_or(Zeroable::zeroed())
        };
        for environment in environments {
            let light = assets.environments.light(environment, world.lights().wants_key_light());
            let (light, pose) = light.unwrap_or((Light::directional(0.0), Transform::IDENTITY));
            let maps = maps(environment).unwrap_or(darkness);
            self.environments
                .push(EnvironmentChoice { maps, light: light_row(&light, &pose.matrix()) });
        }
    }
}

fn listed(column: &Option<Column>) -> &[Entity] {
    column.as_ref().and_then(|column| column.entities.as_deref()).unwrap_or_default()
}

/// An entity's rotation and position in the world. The rotations are multiplied, since a matrix that
/// mirrors does not say which axis it flips.
fn rigid_frame(scene: &Scene, entity: Entity) -> (Quat, Vec3) {
    let lineage = std::iter::successors(Some(entity), |&own| scene.parent(own));
    let rotations = lineage.filter_map(|own| Some(scene.transform(own)?.rotation));
    let rotation = rotations.fold(Quat::IDENTITY, |inner, outer| outer * inner);
    (rotation.normalize(), scene.world_transform(entity).unwrap_or_default().translation.into())
}

/// The most clusters that culling can find in the geometry of a slot, which may be `NONE`.
fn clusters_of(assets: &ResidentAssets, slot: u32) -> u64 {
    let row = assets.geometries.table.rows().get(slot as usize);
    row.map_or(0, |row| row.cluster_count.max(row.lod_cluster_count).into())
}
