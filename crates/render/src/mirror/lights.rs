//! The scene's lights, directional ones first.

use std::collections::BTreeMap;

use glam::{Affine3A, Vec3};
use pyrolith_assets::{Light, LightKind, Transform};
use pyrolith_gpu::{Device, Result};
use pyrolith_scene::{Entity, Scene};

use super::table::Table;
use crate::shaders;

pub(super) struct Lights {
    pub table: Table<shaders::Light>,
    pub directional_count: u32,
    placed: BTreeMap<Entity, (Light, Affine3A)>,
    changed: bool,
    wants_key_light: bool,
}

impl Lights {
    pub fn new(device: &Device) -> Result<Self> {
        let (table, placed) = (Table::new(device, "lights")?, BTreeMap::new());
        Ok(Self { table, directional_count: 0, placed, changed: false, wants_key_light: false })
    }

    pub fn clear(&mut self) {
        self.placed.clear();
        self.changed = true;
    }

    pub fn update(&mut self, scene: &Scene, entity: Entity) {
        let now = scene
            .get::<Light>(entity)
            .and_then(|light| Some((*light, scene.world_transform(entity)?)));
        let before = match now {
            Some(now) => self.placed.insert(entity, now),
            None => self.placed.remove(&entity),
        };
        self.changed |= before != now;
    }

    /// Rewrites the table if need be. The key light stands in where the scene has no light.
    pub fn refresh(&mut self, wants_key_light: bool) {
        if !std::mem::take(&mut self.changed) && wants_key_light == self.wants_key_light {
            return;
        }
        self.wants_key_light = wants_key_light;
        let key = (wants_key_light && self.placed.is_empty()).then(key_light);
        let (directional, local): (Vec<_>, Vec<_>) = self
            .placed
            .values()
            .chain(&key)
            .partition(|(light, _)| light.kind == LightKind::Directional);
        self.directional_count = directional.len() as u32;
        self.table.replace_all(directional.into_iter().chain(local).map(row).collect());
    }
}

/// High, and to the left of the default camera.
fn key_light() -> (Light, Affine3A) {
    let pose = Transform::at([-0.35, 1.0, 0.45]).looking_at(Vec3::ZERO, Vec3::Y);
    (Light::directional(2.0).with_color([1.0, 0.96, 0.9]), pose.matrix())
}

fn row((light, world): &(Light, Affine3A)) -> shaders::Light {
    let (cone_scale, cone_offset) = match light.kind {
        LightKind::Spot { inner_angle, outer_angle } => {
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
