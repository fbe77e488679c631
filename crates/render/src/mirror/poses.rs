//! The instances that have a skin or morph weights, each with a geometry of its own.

use bytemuck::Zeroable;
use glam::{Affine3A, Vec3};
use pyrolith_gpu::{Buffer, BufferAddress, Device, Memory, Result};
use pyrolith_scene::{Entity, EntityPose, Scene};

use super::Geometries;
use super::geometry::{MirroredGeometry, with_bounds};
use super::instances::rows;
use super::rig::Rig;
use crate::deform::Deformations;
use crate::shaders::{Cluster, Geometry, HAS_COLORS, Joint, Pose};

pub(super) struct Posed {
    pub entity: Entity,
    /// The slots of the geometry at rest, and of its own.
    pub rest: u32,
    pub own: u32,
    applied: Option<Applied>,
}

/// The pose that is on the GPU.
struct Applied {
    /// The version of the geometry at rest, and where it is. Gaining levels of detail moves it.
    source: (u64, BufferAddress),
    buffer: Buffer,
    /// How many poses the buffer has held.
    count: u64,
    joints: Vec<Affine3A>,
    weights: Vec<f32>,
}

impl Posed {
    pub fn new(entity: Entity, rest: u32, geometries: &mut Geometries) -> Self {
        Self { entity, rest, own: geometries.table.insert(Zeroable::zeroed()), applied: None }
    }

    pub fn applied(&self) -> Option<(&Buffer, u64)> {
        self.applied.as_ref().map(|applied| (&applied.buffer, applied.count))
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
        let EntityPose { world, joints, weights, .. } =
            anchored(scene.entity_pose(self.entity).unwrap_or_default(), &mirrored.rig);
        let source = (rest_version, mirrored.buffer.address());
        let earlier = self.applied.take_if(|applied| applied.source == source);
        if earlier.as_ref().is_some_and(|e| e.joints == joints && e.weights == weights) {
            self.applied = earlier;
            return Ok(Some((world, None)));
        }
        let reused = earlier.as_ref().map(|earlier| earlier.buffer.clone());
        let buffer = reused.map_or_else(|| new_buffer(device, &rest, &mirrored.rig), Ok)?;
        let pose = queue(rest, mirrored, (&joints, &weights), &buffer, deformations);
        geometries.table.set(self.own, pose.posed);
        let count = earlier.as_ref().map_or(1, |earlier| earlier.count + 1);
        self.applied = Some(Applied { source, buffer, count, joints, weights });
        Ok(Some((world, earlier.map(|_| pose.earlier_vertices))))
    }

    /// Queues another pose than the one that is drawn. Returns its transform, and its vertices.
    pub fn stand_aside(
        &self,
        device: &Device,
        stance: EntityPose,
        geometries: &Geometries,
        deformations: &mut Deformations,
    ) -> Result<Option<(Affine3A, Buffer)>> {
        let Some((&rest, _, mirrored)) = geometries.uploaded(self.rest) else { return Ok(None) };
        let EntityPose { world, joints, weights, .. } = anchored(stance, &mirrored.rig);
        let buffer = new_buffer(device, &rest, &mirrored.rig)?;
        queue(rest, mirrored, (&joints, &weights), &buffer, deformations);
        Ok(Some((world, buffer)))
    }
}

/// A pose's buffer starts with its vertices. These are where the earlier vertices, the clusters, the
/// colours, the coordinates and the tangents start, and where it ends.
fn offsets(rest: &Geometry, rig: &Rig) -> [u64; 6] {
    let count = u64::from(rest.vertex_count);
    let colors = 32 * count + size_of::<Cluster>() as u64 * u64::from(rest.cluster_count);
    let uvs = colors + 8 * count * u64::from(rig.moves_colors());
    let tangents = uvs + 8 * count * u64::from(rest.uv_set_count) * u64::from(rig.moves_uvs());
    [16 * count, 32 * count, colors, uvs, tangents, tangents + 4 * count + 4]
}

fn new_buffer(device: &Device, rest: &Geometry, rig: &Rig) -> Result<Buffer> {
    Buffer::new(device, "pose", offsets(rest, rig)[5], Memory::Device)
}

fn queue(
    rest: Geometry,
    MirroredGeometry { buffer: source, rig, .. }: &MirroredGeometry,
    (joints, weights): (&[Affine3A], &[f32]),
    buffer: &Buffer,
    deformations: &mut Deformations,
) -> Pose {
    let [earlier_vertices, clusters, colors, uvs, tangents, _] =
        offsets(&rest, rig).map(|at| buffer.address().offset(at));
    let posed = Geometry {
        vertices: buffer.address(),
        clusters,
        tangents,
        colors: if rig.moves_colors() && rest.flags & HAS_COLORS != 0 {
            colors
        } else {
            rest.colors
        },
        uvs: if rig.moves_uvs() { uvs } else { rest.uvs },
        detail_count: 0,
        ..rest
    };
    let pose = Pose {
        rest,
        posed: with_bounds(posed, rig.bounds(super::geometry::bounds(&rest), weights, joints)),
        earlier_vertices,
        influences: source.address().offset(rig.influences),
        influence_count: rig.influence_count,
        ..Zeroable::zeroed()
    };
    let matrices: Vec<_> = joints.iter().map(|j| Joint { local_from_bind: rows(j) }).collect();
    deformations.push(pose, &matrices, &rig.morphs(source.address(), weights));
    pose
}

/// The same stance, with its joints relative to its transform.
fn anchored(mut stance: EntityPose, rig: &Rig) -> EntityPose {
    stance.joints.retain(|_| rig.influence_count > 0);
    stance.world = anchor(&stance.joints).unwrap_or(stance.world);
    let local_from_world = stance.world.inverse();
    stance.joints.iter_mut().for_each(|joint| *joint = local_from_world * *joint);
    stance
}

/// A skin ignores its entity's transform. This one keeps coordinates small, and tells the
/// rasterizers whether most of the skeleton is mirrored.
fn anchor(joints: &[Affine3A]) -> Option<Affine3A> {
    let mirrored = joints.iter().filter(|joint| joint.matrix3.determinant() < 0.0).count();
    let mirror = Vec3::new(if 2 * mirrored > joints.len() { -1.0 } else { 1.0 }, 1.0, 1.0);
    let origin = joints.first()?.translation.into();
    Some(Affine3A::from_translation(origin) * Affine3A::from_scale(mirror))
}
