//! Finds what an animation's channel drives, from its `KHR_animation_pointer` JSON pointer.

use super::nodes::NodeHierarchy;
use super::schema::Document;
use super::{Result, lookup, material_fields};
use crate::animation::{MaterialField, Property};
use crate::{Handle, Material};

pub(super) enum Target {
    /// A property of these nodes of the model. Several can share a light or a camera.
    Nodes(Vec<usize>, Property),
    Material {
        index: usize,
        field: MaterialField,
        width: usize,
    },
    /// A node that is not in the default scene.
    OutsideScene,
    Unsupported,
}

pub(super) struct Targets<'a> {
    hierarchy: &'a NodeHierarchy,
    materials: &'a [Handle<Material>],
    /// For each light, the nodes of the model that carry it.
    light_users: Vec<Vec<usize>>,
    /// For each camera, the nodes of the model that carry it.
    camera_users: Vec<Vec<usize>>,
}

impl<'a> Targets<'a> {
    pub fn new(
        document: &Document,
        hierarchy: &'a NodeHierarchy,
        materials: &'a [Handle<Material>],
    ) -> Self {
        let mut light_users = vec![Vec::new(); document.extensions.lights.lights.len()];
        let mut camera_users = vec![Vec::new(); document.cameras.len()];
        for (index, model_index) in hierarchy.index_pairs() {
            let node = &hierarchy.nodes[model_index];
            if node.light.is_some()
                && let Some(extensions) = &document.nodes[index].extensions
                && let Some(json) = &extensions.light
            {
                light_users[json.light].push(model_index);
            }
            if let Some(camera) = node.camera {
                camera_users[camera].push(model_index);
            }
        }
        Self { hierarchy, materials, light_users, camera_users }
    }

    pub fn find(&self, pointer: &str) -> Result<Target> {
        let shared = |users: &Vec<usize>, property: Option<Property>| {
            property.map_or(Target::Unsupported, |property| Target::Nodes(users.clone(), property))
        };
        if let Some((index, member)) = item(pointer, "/nodes/") {
            self.in_node(index, member)
        } else if let Some((index, member)) = item(pointer, "/materials/") {
            self.in_material(index, member)
        } else if let Some((index, member)) = item(pointer, "/cameras/") {
            Ok(shared(lookup(&self.camera_users, index, "cameras")?, camera_property(member)))
        } else if let Some((index, member)) =
            item(pointer, "/extensions/KHR_lights_punctual/lights/")
        {
            Ok(shared(lookup(&self.light_users, index, "lights")?, light_property(member)))
        } else {
            Ok(Target::Unsupported)
        }
    }

    fn in_node(&self, index: usize, member: &str) -> Result<Target> {
        let &Some(model_index) = lookup(&self.hierarchy.model_indices, index, "nodes")? else {
            return Ok(Target::OutsideScene);
        };
        let count = self.hierarchy.nodes[model_index].morph_weights.len();
        let property = match member {
            "/translation" => Property::Translation,
            "/rotation" => Property::Rotation,
            "/scale" => Property::Scale,
            "/weights" if count > 0 => Property::MorphWeights { first: 0, count },
            "/extensions/KHR_node_visibility/visible" => Property::Visible,
            _ => match item(member, "/weights/") {
                Some((first, "")) if first < count => Property::MorphWeights { first, count: 1 },
                _ => return Ok(Target::Unsupported),
            },
        };
        Ok(Target::Nodes(self.hierarchy.model_indices_of(index).collect(), property))
    }

    fn in_material(&self, index: usize, member: &str) -> Result<Target> {
        let mut material = Material::clone(&lookup(self.materials, index, "materials")?.get());
        let Some(field) = material_fields::find(&material, member) else {
            return Ok(Target::Unsupported);
        };
        Ok(match field.numbers(&mut material).len() {
            0 => Target::Unsupported,
            width => Target::Material { index, field, width },
        })
    }
}

/// For a pointer into `list`: the index of the item, and the rest of the pointer.
fn item<'a>(pointer: &'a str, list: &str) -> Option<(usize, &'a str)> {
    let rest = pointer.strip_prefix(list)?;
    let (index, member) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
    Some((index.parse().ok()?, member))
}

fn camera_property(member: &str) -> Option<Property> {
    Some(match member {
        "/perspective/yfov" => Property::FovY,
        "/perspective/znear" | "/orthographic/znear" => Property::Near,
        "/orthographic/ymag" => Property::HalfHeight,
        "/orthographic/zfar" => Property::Far,
        _ => return None,
    })
}

fn light_property(member: &str) -> Option<Property> {
    Some(match member {
        "/color" => Property::LightColor,
        "/intensity" => Property::LightIntensity,
        "/range" => Property::LightRange,
        "/spot/innerConeAngle" => Property::InnerAngle,
        "/spot/outerConeAngle" => Property::OuterAngle,
        _ => return None,
    })
}
