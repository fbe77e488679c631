//! A world's table of lights.

use std::collections::BTreeMap;
use std::ops::Range;

use glam::{Affine3A, Vec3};
use pyrolith_assets::{Bounds, Light, LightKind, Transform};
use pyrolith_gpu::{Device, Result};
use pyrolith_scene::{Entity, EntityId, Scene, SwitchedOff};

use crate::resident::geometry::encode_octahedral;
use crate::resident::table::Table;
use crate::shaders::{self, SHAPE_DISC, SHAPE_POINT, SHAPE_RECTANGLE, SHAPE_SPHERE};

/// The run of rows in the table that lights one view: directional lights from the brightest, then
/// the other lights with no range, and then those with one.
#[derive(Clone, Copy)]
pub(crate) struct LightSet {
    pub first: u32,
    pub directional_count: u32,
    /// The lights with no range, directional ones included.
    pub unranged_count: u32,
    pub count: u32,
    /// A box around all that the lights with a range shine on.
    pub ranged_bounds: Bounds,
    /// Whether any light has a size, and whether any but a directional one has.
    pub has_sized: bool,
    pub has_area: bool,
}

impl LightSet {
    pub const EMPTY: Self = Self {
        first: 0,
        directional_count: 0,
        unranged_count: 0,
        count: 0,
        ranged_bounds: Bounds::EMPTY,
        has_sized: false,
        has_area: false,
    };

    pub fn rows(&self) -> Range<usize> {
        self.first as usize..(self.first + self.count) as usize
    }
}

#[derive(Clone, Copy, PartialEq)]
struct PlacedLight {
    light: Light,
    world: Affine3A,
    /// An environment's light has neither.
    entity: Option<Entity>,
    id: Option<EntityId>,
}

pub(crate) struct Lights {
    pub table: Table<shaders::Light>,
    /// The entity and the intensity of each row.
    pub sources: Vec<(Option<Entity>, f32)>,
    set: LightSet,
    placed: BTreeMap<Entity, PlacedLight>,
    has_changed: bool,
    /// The light of the environment, and whether it is the studio's key light.
    from_environment: Option<(Light, Transform)>,
    is_key_light: bool,
}

impl Lights {
    pub(super) fn new(device: &Device) -> Result<Self> {
        Ok(Self {
            table: Table::new(device, "lights")?,
            sources: Vec::new(),
            set: LightSet::EMPTY,
            placed: BTreeMap::new(),
            has_changed: false,
            from_environment: None,
            is_key_light: false,
        })
    }

    /// All of the scene's lights.
    pub fn set(&self) -> LightSet {
        self.set
    }

    /// Whether the table holds only the studio's key light, since the scene has no light of its own.
    pub fn is_key_light(&self) -> bool {
        self.is_key_light
    }

    /// Whether the scene has no light of its own, so that the studio lends it one.
    pub fn wants_key_light(&self) -> bool {
        self.placed.is_empty()
    }

    /// The row of the environment's light, if there is one.
    pub fn environment_row(&self) -> Option<u32> {
        self.sources.iter().position(|(entity, _)| entity.is_none()).map(|row| row as u32)
    }

    pub(super) fn clear(&mut self) {
        self.placed.clear();
        self.has_changed = true;
    }

    pub(super) fn update(&mut self, scene: &Scene, entity: Entity) {
        let now = shining_light(scene, entity);
        let before = match now {
            Some(now) => self.placed.insert(entity, now),
            None => self.placed.remove(&entity),
        };
        self.has_changed |= before != now;
    }

    /// Looks at every light, since any move may have taken one with it.
    pub(super) fn follow_moves(&mut self, scene: &Scene) {
        for (&entity, placed) in &mut self.placed {
            if let Some(world) = scene.world_transform(entity)
                && world != placed.world
            {
                placed.world = world;
                self.has_changed = true;
            }
        }
    }

    /// Rewrites the table if any light has changed.
    pub(super) fn refresh(
        &mut self,
        from_environment: Option<(Light, Transform)>,
        is_key_light: bool,
    ) {
        self.is_key_light = is_key_light;
        if !std::mem::take(&mut self.has_changed) && from_environment == self.from_environment {
            return;
        }
        self.from_environment = from_environment;
        let mut all: Vec<_> = self.placed.values().copied().collect();
        if let Some((light, pose)) = from_environment {
            all.push(PlacedLight { light, world: pose.matrix(), entity: None, id: None });
        }
        // The order follows ids, so that a scene looks the same once it is saved and loaded.
        all.sort_by_key(|placed| placed.id);
        let (mut directional, local): (Vec<_>, Vec<_>) =
            all.into_iter().partition(|placed| placed.light.kind == LightKind::Directional);
        let brightness = |light: &Light| light.intensity * light.color.max_element();
        directional.sort_by(|a, b| brightness(&b.light).total_cmp(&brightness(&a.light)));
        let (unranged, ranged): (Vec<_>, Vec<_>) =
            local.into_iter().partition(|placed| placed.light.range.is_none());
        let corners = ranged.iter().flat_map(|PlacedLight { light, world, .. }| {
            let (center, range) = (Vec3::from(world.translation), light.range.unwrap_or(0.0));
            [center - range, center + range]
        });
        let rows: Vec<_> = (directional.iter().chain(&unranged).chain(&ranged))
            .map(|placed| light_row(&placed.light, &placed.world))
            .collect();
        self.set = LightSet {
            has_sized: rows.iter().any(|row| row.half_size[0] > 0.0),
            has_area: rows.iter().any(|row| row.shape != SHAPE_POINT),
            first: 0,
            directional_count: directional.len() as u32,
            unranged_count: (directional.len() + unranged.len()) as u32,
            count: (directional.len() + unranged.len() + ranged.len()) as u32,
            ranged_bounds: Bounds::of(corners),
        };
        let all = [directional, unranged, ranged].concat();
        self.sources = all.iter().map(|placed| (placed.entity, placed.light.intensity)).collect();
        self.table.replace_all(rows);
    }
}

fn shining_light(scene: &Scene, entity: Entity) -> Option<PlacedLight> {
    let light = *scene.get::<Light>(entity)?;
    if !scene.is_visible_in_world(entity) || scene.get::<SwitchedOff>(entity).is_some() {
        return None;
    }
    let world = scene.world_transform(entity)?;
    Some(PlacedLight { light, world, entity: Some(entity), id: scene.id(entity) })
}

pub(crate) fn light_row(light: &Light, world: &Affine3A) -> shaders::Light {
    let (shape, half_size) = match light.kind {
        LightKind::Directional => (SHAPE_POINT, [(light.angular_diameter.min(3.0) / 2.0).tan(); 2]),
        LightKind::Rectangle { width, height, .. } => {
            (SHAPE_RECTANGLE, [width / 2.0, height / 2.0])
        }
        LightKind::Disc { radius, .. } => (SHAPE_DISC, [radius; 2]),
        LightKind::Sphere { radius, .. } => (SHAPE_SPHERE, [radius; 2]),
        _ => (SHAPE_POINT, [0.0; 2]),
    };
    let (cone_scale, cone_offset) = match light.kind {
        LightKind::Spot { inner_angle, outer_angle, .. } => {
            // The floor is the one that KHR_lights_punctual gives, for a cone with a hard edge.
            let scale = (inner_angle.cos() - outer_angle.cos()).max(0.001).recip();
            (scale, -outer_angle.cos() * scale)
        }
        LightKind::Rectangle { .. } | LightKind::Disc { .. } => (1.0, 0.0),
        _ => (0.0, 1.0),
    };
    shaders::Light {
        position: world.translation.into(),
        inverse_range2: light.range.map_or(0.0, |range| range.powi(-2)),
        intensity: (light.color * light.intensity).into(),
        cone_scale,
        direction: world.transform_vector3(Vec3::NEG_Z).normalize_or(Vec3::NEG_Z).into(),
        cone_offset,
        half_size: half_size.map(|half| if half.is_finite() { half.max(0.0) } else { 0.0 }),
        shape,
        tangent: encode_octahedral(world.transform_vector3(Vec3::X).normalize_or(Vec3::X)),
    }
}
