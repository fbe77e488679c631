//! The scene's lights: directional ones from the brightest, others with no range, then the rest.

use std::collections::BTreeMap;

use glam::{Affine3A, Vec3};
use pyrolith_assets::{Bounds, Light, LightKind};
use pyrolith_gpu::{Device, Result};
use pyrolith_scene::{Entity, EntityId, Scene, SwitchedOff};

use crate::resident::environment::key_light;
use crate::resident::table::Table;
use crate::shaders;

type Placed = (Light, Affine3A, Option<EntityId>);

pub(crate) struct Lights {
    pub table: Table<shaders::Light>,
    pub directional_count: u32,
    /// Directional ones included.
    pub unranged_count: u32,
    /// A box around all that the lights with a range shine on.
    pub reach: Bounds,
    placed: BTreeMap<Entity, Placed>,
    changed: bool,
    wants_key_light: bool,
}

impl Lights {
    pub fn new(device: &Device) -> Result<Self> {
        let (table, placed) = (Table::new(device, "lights")?, BTreeMap::new());
        Ok(Self {
            table,
            directional_count: 0,
            unranged_count: 0,
            reach: Bounds::EMPTY,
            placed,
            changed: false,
            wants_key_light: false,
        })
    }

    pub fn clear(&mut self) {
        self.placed.clear();
        self.changed = true;
    }

    pub fn update(&mut self, scene: &Scene, entity: Entity) {
        let now = scene
            .get::<Light>(entity)
            .filter(|_| {
                scene.is_visible_in_world(entity) && scene.get::<SwitchedOff>(entity).is_none()
            })
            .and_then(|light| Some((*light, scene.world_transform(entity)?, scene.id(entity))));
        let before = match now {
            Some(now) => self.placed.insert(entity, now),
            None => self.placed.remove(&entity),
        };
        self.changed |= before != now;
    }

    /// Any move may have taken a light with it.
    pub fn follow_moves(&mut self, scene: &Scene) {
        for (&entity, (_, world, _)) in &mut self.placed {
            let now = scene.world_transform(entity).unwrap_or(*world);
            self.changed |= std::mem::replace(world, now) != now;
        }
    }

    /// Whether the table holds the key light alone, since the scene has no light of its own.
    pub fn is_key_light(&self) -> bool {
        self.wants_key_light && self.placed.is_empty()
    }

    /// Rewrites the table if need be.
    pub fn refresh(&mut self, wants_key_light: bool) {
        if !std::mem::take(&mut self.changed) && wants_key_light == self.wants_key_light {
            return;
        }
        self.wants_key_light = wants_key_light;
        let key = self.is_key_light().then(key_light);
        let key = key.map(|(light, pose)| (light, pose.matrix(), None));
        // By id, so that a scene looks the same once it is saved and loaded.
        let mut all: Vec<_> = self.placed.values().chain(&key).collect();
        all.sort_by_key(|placed| placed.2);
        let (mut directional, local): (Vec<&Placed>, Vec<_>) =
            all.into_iter().partition(|(light, ..)| light.kind == LightKind::Directional);
        let brightness = |light: &Light| light.intensity * light.color.max_element();
        directional.sort_by(|a, b| brightness(&b.0).total_cmp(&brightness(&a.0)));
        let (unranged, ranged): (Vec<&Placed>, Vec<_>) =
            local.into_iter().partition(|(light, ..)| light.range.is_none());
        self.directional_count = directional.len() as u32;
        self.unranged_count = self.directional_count + unranged.len() as u32;
        self.reach = Bounds::of(ranged.iter().flat_map(|(light, world, _)| {
            [-1.0, 1.0]
                .map(|side| Vec3::from(world.translation) + side * light.range.unwrap_or(0.0))
        }));
        self.table
            .replace_all([directional, unranged, ranged].concat().into_iter().map(row).collect());
    }
}

fn row((light, world, _): &Placed) -> shaders::Light {
    let (cone_scale, cone_offset) = match light.kind {
        LightKind::Spot { inner_angle, outer_angle, .. } => {
            // The floor is the one that KHR_lights_punctual gives, for a cone with a hard edge.
            let scale = (inner_angle.cos() - outer_angle.cos()).max(0.001).recip();
            (scale, -outer_angle.cos() * scale)
        }
        _ => (0.0, 1.0),
    };
    shaders::Light {
        position: world.translation.into(),
        inverse_range2: light.range.map_or(0.0, |range| range.powi(-2)),
        intensity: (light.color * light.intensity).into(),
        cone_scale,
        direction: world.transform_vector3(Vec3::NEG_Z).normalize_or(Vec3::NEG_Z).into(),
        cone_offset,
    }
}
