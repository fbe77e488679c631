//! Makes linear skinning give the shapes of a dual-quaternion skin, with corrective morph targets.
//!
//! In each pose, a vertex is displaced so that its linear blend of joints takes it to where dual
//! quaternions would (Kavan et al., "Skinning with Dual Quaternions", 2007). Gram-Schmidt finds a
//! few targets whose sums give those displacements in all poses.

use glam::{DAffine3, DMat4, Vec3};

use super::math::{affine, vector};
use super::takes::Take;
use super::{FbxFile, skins};
use crate::loading::{Result, broken};
use crate::{Bounds, MorphTarget};

/// How far a vertex may be off, as a share of its mesh's size.
const TOLERANCE: f32 = 2e-4;
const MAX_TARGETS: usize = 64;
/// The most weights and elements to evaluate, over all skins and poses. That takes about a second.
const MAX_WORK: f64 = 1e7;
/// A blend of joints that keeps less of a vertex's volume has collapsed, and cannot be undone.
const MIN_VOLUME: f64 = 1e-4;

/// The corrective targets of one mesh, with their weights.
#[derive(Default)]
pub(super) struct Corrections {
    targets: Vec<Vec<Vec3>>,
    pub rest_weights: Vec<f32>,
    /// For each take, the times of its poses and the weights at those.
    pub takes: Vec<(Vec<f64>, Vec<f32>)>,
    is_approximate: bool,
}

fn dual_quaternion_skin(mesh: &ufbx::Mesh) -> Option<&ufbx::SkinDeformer> {
    use ufbx::SkinningMethod::{BlendedDqLinear, DualQuaternion};
    skins::of_mesh(mesh)
        .filter(|skin| matches!(skin.skinning_method, DualQuaternion | BlendedDqLinear))
}

/// The frames of each take, or no takes if correcting them all would be too slow.
pub(super) fn affordable_poses(file: FbxFile, takes: &[Take]) -> Vec<Vec<f64>> {
    let scene = file.scene;
    let scene_work = scene.elements.len() * (8 + scene.anim_layers.len());
    let mesh_work = |mesh: &ufbx::Mesh| {
        let skin = dual_quaternion_skin(mesh)?;
        Some((scene_work + skin.weights.len() + mesh.num_vertices) as f64)
    };
    let work: f64 = (&scene.meshes).into_iter().filter_map(mesh_work).sum();
    let poses: f64 = takes.iter().map(Take::frame_count).sum();
    if work == 0.0 {
        return Vec::new();
    }
    if work * poses > MAX_WORK {
        file.loading.warn(
            "its takes are too long to correct for dual-quaternion skinning, so they are skinned linearly"
                .into(),
        );
        return Vec::new();
    }
    takes.iter().map(Take::frames).collect()
}

impl Corrections {
    /// The corrections for the rest pose and for `poses`, if the mesh needs any.
    pub fn fit(
        FbxFile { scene, loading, .. }: FbxFile,
        mesh: &ufbx::Mesh,
        takes: &[Take],
        poses: &[Vec<f64>],
    ) -> Result<Option<Self>> {
        let Some(skin) = dual_quaternion_skin(mesh) else { return Ok(None) };
        loading.reserve(skin.weights.len(), size_of::<ufbx::SkinWeight>(), "joint weights")?;
        let bounds = Bounds::of(mesh.vertices.iter().map(|&point| vector(point).as_vec3()));
        let tolerance = TOLERANCE * bounds.min.distance(bounds.max);
        let mut corrections = Self::default();
        let mut rest_weights = corrections.weights_for(displacements(mesh, skin), tolerance);
        let mut weights_by_take = Vec::new();
        for (take, times) in takes.iter().zip(poses) {
            let mut weights = Vec::new();
            for &time in times {
                let posed =
                    ufbx::evaluate_scene(scene, take.animation(scene), time, <_>::default())
                        .map_err(|error| {
                            broken!("a take cannot be posed ({})", error.description)
                        })?;
                let skin = &posed.skin_deformers[skin.element.typed_id as usize];
                weights.push(corrections.weights_for(displacements(mesh, skin), tolerance));
            }
            weights_by_take.push(weights);
        }

        let count = corrections.targets.len();
        loading.reserve(count * mesh.num_vertices, 2 * size_of::<Vec3>(), "corrections")?;
        if corrections.is_approximate {
            let name = &mesh.element.instances[0].element.name;
            loading.warn(format!("the dual-quaternion skin of {name:?} is only approximated"));
        }
        // A pose has no need of the targets that later ones added.
        for weights in weights_by_take.iter_mut().flatten().chain([&mut rest_weights]) {
            weights.resize(count, 0.0);
        }
        let takes = poses.iter().cloned().zip(weights_by_take.iter().map(|all| all.concat()));
        Ok((count > 0).then(|| Self { rest_weights, takes: takes.collect(), ..corrections }))
    }

    pub fn morph_targets(&self) -> impl Iterator<Item = MorphTarget> {
        self.targets.iter().map(|target| MorphTarget::new(target.iter().copied()))
    }

    /// Projects displacements onto the targets. What is left becomes a target, if it would show.
    fn weights_for(&mut self, mut residual: Vec<Vec3>, tolerance: f32) -> Vec<f32> {
        let dot = |a: &[Vec3], b: &[Vec3]| a.iter().zip(b).map(|(a, b)| a.dot(*b)).sum::<f32>();
        let mut weights = Vec::new();
        for target in &self.targets {
            let weight = dot(&residual, target) / dot(target, target);
            residual.iter_mut().zip(target).for_each(|(left, &offset)| *left -= weight * offset);
            weights.push(weight);
        }
        if residual.iter().any(|left| left.length() > tolerance) {
            if self.targets.len() < MAX_TARGETS {
                self.targets.push(residual);
                weights.push(1.0);
            } else {
                self.is_approximate = true;
            }
        }
        weights
    }
}

/// What each vertex needs before linear skinning, in the pose that `skin` is in.
fn displacements(mesh: &ufbx::Mesh, skin: &ufbx::SkinDeformer) -> Vec<Vec3> {
    let displacement = |vertex: usize| {
        let weights = skins::weights_of(skin, vertex);
        if weights.len() < 2 {
            return None;
        }
        let (mut sum, mut total) = (DMat4::ZERO, 0.0);
        for &ufbx::SkinWeight { cluster_index, weight } in weights {
            let cluster = skin.clusters.get(cluster_index as usize)?;
            sum += DMat4::from(affine(&cluster.geometry_to_world)) * weight;
            total += weight;
        }
        let linear = DAffine3::from_mat4(sum / total);
        let wanted = affine(&ufbx::get_skin_vertex_matrix(skin, vertex, &ufbx::identity_matrix()));
        let volume = linear.matrix3.determinant() / wanted.matrix3.determinant();
        let point = vector(mesh.vertices[vertex]);
        let offset = ((linear.inverse() * wanted).transform_point3(point) - point).as_vec3();
        (volume.abs() > MIN_VOLUME && offset.is_finite()).then_some(offset)
    };
    (0..mesh.vertices.len()).map(|vertex| displacement(vertex).unwrap_or_default()).collect()
}
