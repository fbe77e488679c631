//! The instances that have a skin or morph weights, each with a geometry of its own.

use bytemuck::Zeroable;
use glam::{Affine3A, Vec3};
use pyrolith_gpu::{Buffer, BufferAddress, Device, Memory, Result};
use pyrolith_scene::{Entity, MorphWeights, Scene};

use super::Geometries;
use super::geometry::with_bounds;
use super::instances::rows;
use crate::deform::Deformations;
use crate::shaders::{Cluster, Geometry, Joint, Pose};

pub(super) struct Posed {
    pub entity: Entity,
    /// The slots of the geometry at rest, and of its own.
    rest: u32,
    pub own: u32,
    applied: Option<Applied>,
}

/// The pose that is on the GPU.
struct Applied {
    /// The version of the geometry at rest, and where it is. Gaining levels of detail moves it.
    source: (u64, BufferAddress),
    buffer: Buffer,
    joints: Vec<Affine3A>,
    weights: Vec<f32>,
}

impl Posed {
    pub fn new(entity: Entity, rest: u32, geometries: &mut Geometries) -> Self {
        Self { entity, rest, own: geometries.table.insert(Zeroable::zeroed()), applied: None }
    }

    /// Queues the entity's pose if it is new. Returns the transform that the posed geometry needs,
    /// and where the pose before will be, if there was another. `None` while the geometry is on its way.
    pub fn update(
        &mut self,
        device: &Device,
        scene: &Scene,
        geometries: &mut Geometries,
        deformations: &mut Deformations,
    ) -> Result<Option<(Affine3A, Option<BufferAddress>)>> {
        let Some((&rest, rest_version, mirrored)) = geometries.uploaded(self.rest) else {
            return Ok(None);
        };
        let rig = &mirrored.rig;
        let weights =
            scene.get::<MorphWeights>(self.entity).map(|w| w.0.clone()).unwrap_or_default();
        let mut joints = scene
            .joint_matrices(self.entity)
            .filter(|_| rig.influence_count > 0)
            .unwrap_or_default();
        let world = match joints.first() {
            Some(first) => anchor(first),
            None => scene.world_transform(self.entity).unwrap_or_default(),
        };
        joints.iter_mut().for_each(|joint| *joint = world.inverse() * *joint);

        let source = (rest_version, mirrored.buffer.address());
        let earlier = self.applied.take_if(|applied| applied.source == source);
        if earlier.as_ref().is_some_and(|e| e.joints == joints && e.weights == weights) {
            self.applied = earlier;
            return Ok(Some((world, None)));
        }
        let vertex_bytes = 16 * u64::from(rest.vertex_count);
        let clusters = 2 * vertex_bytes;
        let tangents = clusters + size_of::<Cluster>() as u64 * u64::from(rest.cluster_count);
        let buffer = match &earlier {
            Some(earlier) => earlier.buffer.clone(),
            None => Buffer::new(device, "pose", tangents + vertex_bytes / 4 + 4, Memory::Device)?,
        };
        let at = |offset| buffer.address().offset(offset);
        let posed = with_bounds(
            Geometry {
                vertices: at(0),
                clusters: at(clusters),
                tangents: at(tangents),
                detail_count: 0,
                ..rest
            },
            rig.bounds(super::geometry::bounds(&rest), &weights, &joints),
        );
        let pose = Pose {
            rest,
            posed,
            earlier_vertices: at(vertex_bytes),
            influences: mirrored.buffer.address().offset(rig.influences),
            influence_count: rig.influence_count,
            ..Zeroable::zeroed()
        };
        let matrices: Vec<_> = joints.iter().map(|j| Joint { local_from_bind: rows(j) }).collect();
        deformations.push(pose, &matrices, &rig.morphs(mirrored.buffer.address(), &weights));
        geometries.table.set(self.own, posed);
        self.applied = Some(Applied { source, buffer, joints, weights });
        Ok(Some((world, earlier.map(|_| pose.earlier_vertices))))
    }
}

/// A skin ignores its entity's transform. This one keeps coordinates small, and tells the
/// rasterizers whether the skeleton is mirrored.
fn anchor(joint: &Affine3A) -> Affine3A {
    let mirror = Vec3::new(joint.matrix3.determinant().signum(), 1.0, 1.0);
    Affine3A::from_translation(joint.translation.into()) * Affine3A::from_scale(mirror)
}
