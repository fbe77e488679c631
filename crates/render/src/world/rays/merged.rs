//! One BLAS over the meshes that have a single copy and have never moved. The parts of a building overlap, so
//! rays would have to enter many of them if each had a tree of its own.

use glam::{DVec3, DVec4, Vec3, Vec4};
use pyrolith_assets::Geometry;
use pyrolith_gpu::BufferAddress;
use rustc_hash::FxHashMap;

use super::blas::{Blas, TriangleTree, triangles_of};
use crate::Result;
use crate::resident::ImmediateContext;
use crate::shaders::{
    Instance, LIST_OPAQUE, MATERIAL_IS_DOUBLE_SIDED, Material, NONE, TARGET_IS_DOUBLE_SIDED,
    TARGET_IS_MIRRORED, TARGET_NEEDS_ALPHA_TEST, bits,
};

/// This many triangles take about 270 MB.
const MAX_TRIANGLES: usize = 1 << 22;

/// The only instance of a geometry, which is still where it was first seen.
pub(super) struct Candidate<'a> {
    /// The address of its geometry's buffer.
    pub key: BufferAddress,
    pub slot: u32,
    pub instance: &'a Instance,
    pub material: &'a Material,
    pub geometry: &'a Geometry,
}

#[derive(Default)]
pub(super) struct MergedBlas {
    pub blas: Option<Blas>,
    /// The target of each member. One that has moved or is hidden has `NONE`, and rays pass its triangles.
    pub targets: Vec<u32>,
    members: FxHashMap<BufferAddress, usize>,
    triangle_count: usize,
}

impl MergedBlas {
    /// Whether rays find the instance of the geometry with this `key` here.
    pub fn holds(&self, key: BufferAddress) -> bool {
        self.members.get(&key).is_some_and(|&member| self.targets[member] != NONE)
    }

    /// Forgets the geometries that fail `keep`, whose addresses may be given to others.
    pub fn retain(&mut self, keep: impl Fn(&BufferAddress) -> bool) {
        self.members.retain(|key, _| keep(key));
    }

    /// Follows the `candidates`. It is built again only once many are missing from it or have left it, and
    /// then returns the new BLAS.
    pub fn update(
        &mut self,
        candidates: &[Candidate],
        anchor: Vec3,
        immediate: &mut ImmediateContext,
    ) -> Result<Option<Blas>> {
        let (mut chosen, mut total) = (Vec::new(), 0);
        for candidate in candidates {
            if total + candidate.geometry.triangle_count() <= MAX_TRIANGLES {
                total += candidate.geometry.triangle_count();
                chosen.push(candidate);
            }
        }
        let members = chosen.iter().filter(|candidate| self.members.contains_key(&candidate.key));
        let held: usize = members.map(|candidate| candidate.geometry.triangle_count()).sum();
        let mut built = None;
        if total - held > held / 4 || held < self.triangle_count / 4 {
            *self = Self::default();
            if chosen.len() > 1 {
                self.build(&chosen, anchor, immediate)?;
                built = self.blas.clone();
            }
        }
        self.targets.fill(NONE);
        for candidate in candidates {
            if let Some(&member) = self.members.get(&candidate.key) {
                self.targets[member] = target_of(candidate);
            }
        }
        Ok(built)
    }

    fn build(
        &mut self,
        members: &[&Candidate],
        anchor: Vec3,
        immediate: &mut ImmediateContext,
    ) -> Result<()> {
        let mut triangles = Vec::new();
        for (member, Candidate { key, instance, geometry, .. }) in members.iter().enumerate() {
            let rows: [DVec4; 3] = instance.world_from_local.map(|row| Vec4::from(row).as_dvec4());
            let place = |local: Vec3| {
                let world = DVec3::from(rows.map(|row| row.dot(local.as_dvec3().extend(1.0))));
                (world - anchor.as_dvec3()).as_vec3()
            };
            triangles.extend(triangles_of(geometry, member as u32, place));
            self.members.insert(*key, member);
        }
        self.targets = vec![NONE; members.len()];
        self.triangle_count = triangles.len();
        self.blas = Some(TriangleTree::new(triangles).upload(immediate)?);
        Ok(())
    }
}

fn target_of(&Candidate { slot, instance, material, .. }: &Candidate) -> u32 {
    slot | bits([
        (TARGET_IS_MIRRORED, instance.signed_scale < 0.0),
        (TARGET_IS_DOUBLE_SIDED, material.flags & MATERIAL_IS_DOUBLE_SIDED != 0),
        (TARGET_NEEDS_ALPHA_TEST, material.list != LIST_OPAQUE),
    ])
}
