//! What sets each of many worlds apart from their scene.

use std::sync::{Mutex, Weak};

use pyrolith_assets::{Geometry, Handle, Light, Material, Mesh, Slot, Texture};
use pyrolith_scene::{Entity, Metering, Scene};
use rustc_hash::FxHashSet;

use super::{Poses, QuaternionOrder, ShapedArray, WorldArray, invalid};
use crate::world::Choices;
use crate::{Environment, Result, Settings};

/// A primitive of a mesh to choose. With no material, it takes that of the entity which shows it.
pub(crate) type ChosenPrimitive = (Handle<Geometry>, Option<Handle<Material>>);

/// An array with a column for each of some entities.
pub(crate) struct Column {
    /// `None` stands for the main light.
    pub entities: Option<Vec<Entity>>,
    array: ShapedArray,
}

impl Column {
    pub fn array(column: &Option<Self>) -> Option<&ShapedArray> {
        column.as_ref().map(|column| &column.array)
    }
}

/// What an exposure holds for. Poses and variation are left out, so that it stays from step to step.
#[derive(PartialEq)]
pub(crate) struct MeteredFor {
    asked: (Metering, f32),
    environment: (Environment, [f32; 2], [f32; 2]),
    transport: (bool, [f32; 3]),
    lights: Vec<Light>,
}

impl MeteredFor {
    pub fn new(scene: &Scene, settings: &Settings) -> Self {
        let lit = scene.entities_with::<Light>().into_iter();
        Self {
            asked: (settings.metering, settings.exposure),
            environment: (
                settings.environment.clone(),
                [settings.env_intensity, settings.env_rotation],
                settings.sun,
            ),
            transport: (settings.gi, [settings.fog, settings.fog_height, settings.fog_falloff]),
            lights: lit.filter_map(|entity| scene.cloned(entity)).collect(),
        }
    }
}

/// Copies of a scene, for [`Renderer::render_worlds`](crate::Renderer::render_worlds). Each has its own
/// pose for each *body*, and may have its own looks. They share the scene's assets, and follow its edits.
///
/// A body's descendants move with it, unless they are bodies too. Likewise, what is set for an entity
/// holds for its descendants. Each setter takes an array whose first axis is the world, and replaces
/// what it had set before. A colour, a roughness or a direction that is not finite is left as in the scene.
pub struct Worlds {
    pub(crate) scene: Weak<()>,
    count: usize,
    bodies: Vec<Entity>,
    pub(crate) poses: Option<Poses>,
    pub(crate) visibility: Option<ShapedArray>,
    pub(crate) scales: Option<ShapedArray>,
    pub(crate) base_colors: Option<Column>,
    pub(crate) roughness: Option<Column>,
    pub(crate) texture_indices: Option<Column>,
    pub(crate) mesh_indices: Option<Column>,
    pub(crate) environment_indices: Option<ShapedArray>,
    pub(crate) light_directions: Option<Column>,
    pub(crate) light_colors: Option<Column>,
    /// Each texture to choose from, with a material that brings it to the GPU.
    pub(crate) textures: Vec<(Texture, Handle<Material>)>,
    pub(crate) meshes: Vec<Vec<ChosenPrimitive>>,
    pub(crate) environments: Vec<Environment>,
    pub(crate) choices: Choices,
    /// The exposure that was last metered, and what for.
    pub(crate) metered: Mutex<Option<(f32, MeteredFor)>>,
}

impl Worlds {
    /// `count` copies of `scene`, in which the `bodies` start where the scene has them.
    pub fn new(scene: &Scene, count: usize, bodies: &[Entity]) -> Result<Self> {
        if count == 0 {
            return Err(invalid("count", "must be at least 1"));
        }
        require_in_scene("bodies", scene, bodies)?;
        Ok(Self {
            scene: scene.lifetime(),
            count,
            bodies: distinct("bodies", bodies)?,
            poses: None,
            visibility: None,
            scales: None,
            base_colors: None,
            roughness: None,
            texture_indices: None,
            mesh_indices: None,
            environment_indices: None,
            light_directions: None,
            light_colors: None,
            textures: Vec::new(),
            meshes: Vec::new(),
            environments: Vec::new(),
            choices: Choices::new(Vec::new(), Vec::new(), Vec::new()),
            metered: Mutex::default(),
        })
    }

    /// The number of worlds.
    pub fn count(&self) -> usize {
        self.count
    }

    /// The entities that have a pose in each world.
    pub fn bodies(&self) -> &[Entity] {
        &self.bodies
    }

    /// Places the bodies, by `[world, body, 7]`: a position and then a quaternion, in world space. A body
    /// keeps the scale that it has in the scene. One whose pose is not finite is hidden.
    pub fn set_poses(
        &mut self,
        poses: impl Into<WorldArray>,
        order: QuaternionOrder,
    ) -> Result<()> {
        let shape = [self.count, self.bodies.len()];
        self.poses = Some(Poses::new("poses", poses.into(), shape, order)?);
        Ok(())
    }

    /// Hides the bodies that are false in `[world, body]`, with their lights. What the scene hides stays hidden.
    pub fn set_visibility(&mut self, visible: impl Into<WorldArray>) -> Result<()> {
        let shape = [self.count, self.bodies.len(), 1];
        self.visibility = Some(visible.into().integers("visible", shape)?);
        Ok(())
    }

    /// Stretches the bodies along their own axes, by `[world, body, 3]`.
    pub fn set_scales(&mut self, scales: impl Into<WorldArray>) -> Result<()> {
        self.scales = Some(scales.into().floats("scales", [self.count, self.bodies.len(), 3])?);
        Ok(())
    }

    /// Replaces the factor of the base colour, by `[world, entity, 3]` in linear light. It multiplies any texture.
    pub fn set_base_colors(
        &mut self,
        entities: &[Entity],
        colors: impl Into<WorldArray>,
    ) -> Result<()> {
        let array = colors.into().floats("colors", [self.count, entities.len(), 3])?;
        self.base_colors = column("entities", Some(entities), array)?;
        Ok(())
    }

    /// Replaces the factor of the roughness, by `[world, entity]`.
    pub fn set_roughness(
        &mut self,
        entities: &[Entity],
        roughness: impl Into<WorldArray>,
    ) -> Result<()> {
        let array = roughness.into().floats("roughness", [self.count, entities.len(), 1])?;
        self.roughness = column("entities", Some(entities), array)?;
        Ok(())
    }

    /// Replaces the texture of the base colour with one of `choices`, by `[world, entity]`. −1 keeps it.
    pub fn set_textures(
        &mut self,
        entities: &[Entity],
        choices: &[Texture],
        indices: impl Into<WorldArray>,
    ) -> Result<()> {
        let array = indices.into().indices([self.count, entities.len(), 1], choices.len())?;
        self.texture_indices = column("entities", Some(entities), array)?;
        if !self.textures.iter().map(|(texture, _)| texture).eq(choices) {
            let carrier = |texture: &Texture| {
                let mut material = Material::default();
                material.textures.insert(Slot::BaseColor, texture.clone());
                (texture.clone(), material.into())
            };
            self.textures = choices.iter().map(carrier).collect();
            self.list_choices();
        }
        Ok(())
    }

    /// Replaces each entity's own mesh with one of `choices`, by `[world, entity]`. −1 keeps it. The entity
    /// must have a mesh, and keeps its id.
    pub fn set_meshes(
        &mut self,
        entities: &[Entity],
        choices: &[Mesh],
        indices: impl Into<WorldArray>,
    ) -> Result<()> {
        let primitives = |mesh: &Mesh| {
            let all = mesh.primitives().iter();
            all.map(|own| (own.geometry.clone(), Some(own.material.clone()))).collect()
        };
        self.choose_meshes(entities, choices.iter().map(primitives).collect(), indices.into())
    }

    /// As [`set_meshes`](Self::set_meshes), whose place it takes, but each entity keeps its first material.
    pub fn set_geometries(
        &mut self,
        entities: &[Entity],
        choices: &[Handle<Geometry>],
        indices: impl Into<WorldArray>,
    ) -> Result<()> {
        let meshes = choices.iter().map(|geometry| vec![(geometry.clone(), None)]).collect();
        self.choose_meshes(entities, meshes, indices.into())
    }

    /// Lights each world by one of `choices`, by `[world]`. −1 keeps the environment of the settings.
    pub fn set_environments(
        &mut self,
        choices: &[Environment],
        indices: impl Into<WorldArray>,
    ) -> Result<()> {
        self.environment_indices = Some(indices.into().indices([self.count, 1, 1], choices.len())?);
        if self.environments != choices {
            self.environments = choices.to_vec();
            self.list_choices();
        }
        Ok(())
    }

    /// Turns `lights` to shine along `[world, light, 3]`, in world space. `None` is the main light alone:
    /// the brightest sun, or else the first light, or else the studio's key light. A headlight is passed over.
    pub fn set_light_directions(
        &mut self,
        lights: Option<&[Entity]>,
        directions: impl Into<WorldArray>,
    ) -> Result<()> {
        let shape = [self.count, lights.map_or(1, <[_]>::len), 3];
        self.light_directions =
            column("lights", lights, directions.into().floats("directions", shape)?)?;
        Ok(())
    }

    /// Replaces the colours of `lights`, by `[world, light, 3]`. They multiply each light's intensity, and
    /// may exceed 1. `None` is the [main light](Self::set_light_directions).
    pub fn set_light_colors(
        &mut self,
        lights: Option<&[Entity]>,
        colors: impl Into<WorldArray>,
    ) -> Result<()> {
        let shape = [self.count, lights.map_or(1, <[_]>::len), 3];
        self.light_colors = column("lights", lights, colors.into().floats("colors", shape)?)?;
        Ok(())
    }

    /// Each array that is set, with the name of its argument.
    pub(crate) fn arrays(&self) -> impl Iterator<Item = (&'static str, &ShapedArray)> {
        let arrays = [
            ("poses", self.poses.as_ref().map(|poses| &poses.array)),
            ("visible", self.visibility.as_ref()),
            ("scales", self.scales.as_ref()),
            ("colors", Column::array(&self.base_colors)),
            ("roughness", Column::array(&self.roughness)),
            ("indices", Column::array(&self.texture_indices)),
            ("indices", Column::array(&self.mesh_indices)),
            ("indices", self.environment_indices.as_ref()),
            ("directions", Column::array(&self.light_directions)),
            ("colors", Column::array(&self.light_colors)),
        ];
        arrays.into_iter().filter_map(|(name, array)| Some((name, array?)))
    }

    fn choose_meshes(
        &mut self,
        entities: &[Entity],
        meshes: Vec<Vec<ChosenPrimitive>>,
        indices: WorldArray,
    ) -> Result<()> {
        let array = indices.indices([self.count, entities.len(), 1], meshes.len())?;
        self.mesh_indices = column("entities", Some(entities), array)?;
        if self.meshes != meshes {
            self.meshes = meshes;
            self.list_choices();
        }
        Ok(())
    }

    fn list_choices(&mut self) {
        let primitives = || self.meshes.iter().flatten().cloned();
        let carriers = self.textures.iter().map(|(_, material)| material.clone());
        self.choices = Choices::new(
            primitives().map(|(geometry, _)| geometry).collect(),
            primitives().filter_map(|(_, material)| material).chain(carriers).collect(),
            self.environments.clone(),
        );
    }
}

impl std::fmt::Debug for Worlds {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Worlds")
            .field("count", &self.count)
            .field("bodies", &self.bodies)
            .finish_non_exhaustive()
    }
}

pub(super) fn require_in_scene(
    argument: &'static str,
    scene: &Scene,
    entities: &[Entity],
) -> Result<()> {
    match entities.iter().position(|&entity| !scene.contains(entity)) {
        Some(index) => Err(invalid(
            argument,
            format!("has an entity, number {index}, that is not in the scene"),
        )),
        None => Ok(()),
    }
}

fn column(
    argument: &'static str,
    entities: Option<&[Entity]>,
    array: ShapedArray,
) -> Result<Option<Column>> {
    let entities = entities.map(|entities| distinct(argument, entities)).transpose()?;
    Ok(Some(Column { entities, array }))
}

fn distinct(argument: &'static str, entities: &[Entity]) -> Result<Vec<Entity>> {
    let mut seen = FxHashSet::default();
    match entities.iter().position(|entity| !seen.insert(entity)) {
        Some(index) => {
            Err(invalid(argument, format!("repeats an entity, at number {index}. List each once")))
        }
        None => Ok(entities.to_vec()),
    }
}
