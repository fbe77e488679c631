//! The instances that have a skin or morph weights, each with a deformed geometry of its own.

use bytemuck::Zeroable;
use glam::{Affine3A, Vec3};
use pyrolith_gpu::{Buffer, BufferAddress, Device, Memory, Result};
use pyrolith_scene::{Entity, EntityPose, Scene};

use super::instances::rows;
use crate::resident::Geometries;
use crate::resident::geometry::{self, ResidentGeometry};
use crate::resident::rig::Rig;
use crate::shaders::{Cluster, Geometry, HAS_COLORS, Joint, Morph, Pose};

/// The poses that the skinning pass is to apply.
#[derive(Default)]
pub(crate) struct Deformations {
    pub poses: Vec<Pose>,
    pub joints: Vec<Joint>,
    pub morphs: Vec<Morph>,
    /// The clusters of all poses. Each takes a workgroup.
    pub cluster_count: u32,
}

impl Deformations {
    pub fn is_empty(&self) -> bool {
        self.cluster_count == 0
    }

    /// Queues a pose of the geometry `rest`, which is to be written to `target`.
    fn push(
        &mut self,
        rest: Geometry,
        ResidentGeometry { buffer: source, rig, .. }: &ResidentGeometry,
        EntityPose { joints, weights, .. }: &EntityPose,
        target: &Buffer,
    ) -> Pose {
        let layout = PoseLayout::new(&rest, rig);
        let at = |offset| target.address().offset(offset);
        let morphs_colors = rig.morphs_colors() && rest.flags & HAS_COLORS != 0;
        let posed = Geometry {
            vertices: target.address(),
            clusters: at(layout.clusters),
            tangents: at(layout.tangents),
            colors: if morphs_colors { at(layout.colors) } else { rest.colors },
            uvs: if rig.morphs_uvs() { at(layout.uvs) } else { rest.uvs },
            lod_cluster_count: 0,
            ..rest
        };
        let morphs = rig.morphs(source.address(), weights);
        let pose = Pose {
            rest,
            posed: geometry::with_bounds(
                posed,
                rig.bounds(geometry::bounds(&rest), weights, joints),
            ),
            previous_vertices: at(layout.previous_vertices),
            influences: source.address().offset(rig.influences),
            influence_count: rig.influence_count,
            first_joint: self.joints.len() as u32,
            joint_count: joints.len() as u32,
            first_morph: self.morphs.len() as u32,
            morph_count: morphs.len() as u32,
            first_group: self.cluster_count,
            padding: [0; 2],
        };
        self.poses.push(pose);
        self.joints.extend(joints.iter().map(|joint| Joint { local_from_bind: rows(joint) }));
        self.morphs.extend(morphs);
        self.cluster_count += rest.cluster_count;
        pose
    }
}

pub(super) struct PosedInstance {
    pub entity: Entity,
    /// The slot of the shared geometry at rest.
    pub rest_slot: u32,
    /// The slot of this instance's deformed geometry.
    pub posed_slot: u32,
    applied: Option<AppliedPose>,
}

/// The pose that is on the GPU.
struct AppliedPose {
    /// The version and the address of the geometry at rest. Gaining levels of detail moves it.
    source: (u64, BufferAddress),
    buffer: Buffer,
    /// How many poses the buffer has held.
    count: u64,
    joints: Vec<Affine3A>,
    weights: Vec<f32>,
}

impl PosedInstance {
    pub fn new(entity: Entity, rest_slot: u32, geometries: &mut Geometries) -> Self {
        let posed_slot = geometries.table.insert(Zeroable::zeroed());
        Self { entity, rest_slot, posed_slot, applied: None }
    }

    pub fn release(self, geometries: &mut Geometries) {
        geometries.table.remove(self.posed_slot, Zeroable::zeroed());
    }

    /// The buffer of its pose, and how many poses that has held.
    pub fn applied(&self) -> Option<(&Buffer, u64)> {
        self.applied.as_ref().map(|applied| (&applied.buffer, applied.count))
    }

    /// Queues the entity's pose if it is new. Returns the transform that the posed geometry needs, and
    /// the address of the previous pose's vertices if they differ. `None` while the geometry streams in.
    pub fn update(
        &mut self,
        device: &Device,
        scene: &Scene,
        geometries: &mut Geometries,
        deformations: &mut Deformations,
    ) -> Result<Option<(Affine3A, Option<BufferAddress>)>> {
        let Some(resident) = geometries.get(self.rest_slot) else { return Ok(None) };
        let (rest, resources) = (*geometries.row(self.rest_slot), &resident.resources);
        let pose = anchored(scene.entity_pose(self.entity).unwrap_or_default(), &resources.rig);
        if rest.splat_count > 0 {
            // Splats do not deform, although the mesh that they are part of may.
            geometries.table.set(self.posed_slot, rest);
            self.applied = None;
            return Ok(Some((pose.world, None)));
        }
        let source = (resident.version, resources.buffer.address());
        let previous = self.applied.take().filter(|applied| applied.source == source);
        if previous.as_ref().is_some_and(|p| p.joints == pose.joints && p.weights == pose.weights) {
            self.applied = previous;
            return Ok(Some((pose.world, None)));
        }
        let (buffer, count) = match previous {
            Some(previous) => (previous.buffer, previous.count + 1),
            None => (new_buffer(device, &rest, &resources.rig)?, 1),
        };
        let queued = deformations.push(rest, resources, &pose, &buffer);
        geometries.table.set(self.posed_slot, queued.posed);
        let EntityPose { world, joints, weights, .. } = pose;
        self.applied = Some(AppliedPose { source, buffer, count, joints, weights });
        Ok(Some((world, (count > 1).then_some(queued.previous_vertices))))
    }

    /// Queues another pose than the one that is drawn. Returns its transform, and its vertices.
    pub fn queue_other_pose(
        &self,
        device: &Device,
        pose: EntityPose,
        geometries: &Geometries,
        deformations: &mut Deformations,
    ) -> Result<Option<(Affine3A, Buffer)>> {
        let Some(resident) = geometries.get(self.rest_slot) else { return Ok(None) };
        let (rest, resources) = (*geometries.row(self.rest_slot), &resident.resources);
        let pose = anchored(pose, &resources.rig);
        let buffer = new_buffer(device, &rest, &resources.rig)?;
        deformations.push(rest, resources, &pose, &buffer);
        Ok(Some((pose.world, buffer)))
    }
}

/// The byte offsets in a pose's buffer, which starts with the posed vertices.
struct PoseLayout {
    previous_vertices: u64,
    clusters: u64,
    colors: u64,
    uvs: u64,
    tangents: u64,
    end: u64,
}

impl PoseLayout {
    fn new(rest: &Geometry, rig: &Rig) -> Self {
        let count = u64::from(rest.vertex_count);
        let clusters = 32 * count;
        let colors = clusters + size_of::<Cluster>() as u64 * u64::from(rest.cluster_count);
        let uvs = colors + 8 * count * u64::from(rig.morphs_colors());
        let tangents = uvs + 8 * count * u64::from(rest.uv_set_count) * u64::from(rig.morphs_uvs());
        let end = tangents + 4 * count + 4;
        Self { previous_vertices: 16 * count, clusters, colors, uvs, tangents, end }
    }
}

fn new_buffer(device: &Device, rest: &Geometry, rig: &Rig) -> Result<Buffer> {
    Buffer::new(device, "pose", PoseLayout::new(rest, rig).end, Memory::Device)
}

/// The same pose, with its joints relative to its transform.
fn anchored(mut pose: EntityPose, rig: &Rig) -> EntityPose {
    if rig.influence_count == 0 {
        pose.joints.clear();
    }
    pose.world = anchor(&pose.joints).unwrap_or(pose.world);
    let local_from_world = pose.world.inverse();
    for joint in &mut pose.joints {
        *joint = local_from_world * *joint;
    }
    pose
}

/// A transform for a skin, which ignores its entity's. It keeps coordinates small, and tells the
/// rasterizers whether most of the skeleton is mirrored.
fn anchor(joints: &[Affine3A]) -> Option<Affine3A> {
    let mirrored = joints.iter().filter(|joint| joint.matrix3.determinant() < 0.0).count();
    let mirror = Vec3::new(if 2 * mirrored > joints.len() { -1.0 } else { 1.0 }, 1.0, 1.0);
    let origin = joints.first()?.translation.into();
    Some(Affine3A::from_translation(origin) * Affine3A::from_scale(mirror))
}
