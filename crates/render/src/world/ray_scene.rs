//! A world as rays see it: acceleration structures, and tables of its emitters.

use bytemuck::Zeroable;
use glam::{DMat3, Vec3, Vec4};
use pyrolith_assets::Topology;
use pyrolith_gpu::{
    AccelerationStructure, Buffer, BufferAddress, Device, Feature, RayInstance, Triangles, Tuning,
};
use pyrolith_graph::{BufferHandle, Graph, StructureHandle};
use rustc_hash::FxHashMap;

use super::drawn::DrawnInstance;
use super::{RenderWorld, SceneBindings};
use crate::resident::cdf::build_cdf;
use crate::resident::{ImmediateContext, ResidentAssets};
use crate::shaders::{
    FEATURE_SHADER_ANISOTROPY, LIST_OPAQUE, MATERIAL_IS_DOUBLE_SIDED, RayInstanceData,
};
use crate::{Error, Result};

/// Structures are built in submissions of about this many triangles, which bounds their time and memory.
const TRIANGLES_PER_BUILD: usize = 1 << 21;
const VERTEX_BYTES: u32 = 16;

/// It is empty until paths are traced.
#[derive(Default)]
pub(crate) struct RayScene {
    /// Keyed by the address of the geometry's buffer.
    blases: FxHashMap<BufferAddress, Blas>,
    /// Keyed by the address of the pose's buffer, each with the number of the pose that it holds.
    posed_blases: FxHashMap<BufferAddress, (AccelerationStructure, u64)>,
    tlas: Option<Tlas>,
    pending: PendingBuilds,
    bytes: u64,
}

/// The work on acceleration structures that the next frame must do.
#[derive(Default)]
struct PendingBuilds {
    builds: Vec<AccelerationStructure>,
    refits: Vec<AccelerationStructure>,
    builds_tlas: bool,
}

/// The bottom-level acceleration structure of one geometry, with what shading a hit needs.
struct Blas {
    /// Holding the geometry's buffer keeps its address from being given to another.
    _source: Buffer,
    indices: Buffer,
    /// A geometry that only posed instances use has none.
    structure: Option<AccelerationStructure>,
    /// The CDF of its triangles' areas, and their total, once an instance of it emits light.
    areas: Option<(Buffer, f32)>,
}

/// The top-level acceleration structure, and the tables that go with it.
struct Tlas {
    revision: u64,
    structure: AccelerationStructure,
    instances: Buffer,
    emitters: Buffer,
    emitter_cdf: Buffer,
    emitter_count: u32,
    features: u32,
    anchor: Vec3,
}

/// A ray scene as one graph sees it.
#[derive(Clone, Copy)]
pub(crate) struct RaySceneBindings {
    pub structure: StructureHandle,
    pub instances: BufferHandle,
    pub emitters: BufferHandle,
    pub emitter_cdf: BufferHandle,
    pub emitter_count: u32,
    /// The features of all its materials.
    pub features: u32,
    /// Rays are relative to this point, so that a small thing far from the origin keeps its shape.
    pub anchor: Vec3,
}

impl RayScene {
    pub fn check_support(device: &Device) -> Result<()> {
        if device.supports(Feature::RayPipelines) {
            Ok(())
        } else if device.adapter().supports(Feature::RayPipelines) {
            Err(Error::RayTracingOff)
        } else {
            Err(Error::NoRayTracing(device.adapter().name.clone()))
        }
    }

    /// Adds the pending builds, which follow skinning. `None` before the first sync.
    pub fn import(&self, graph: &mut Graph, scene: SceneBindings) -> Option<RaySceneBindings> {
        let tlas = self.tlas.as_ref()?;
        if self.pending.builds_tlas {
            graph.build(&self.pending.builds, &[scene.geometries]);
            graph.refit(&self.pending.refits, &[scene.geometries]);
            graph.build(std::slice::from_ref(&tlas.structure), &[]);
        }
        Some(RaySceneBindings {
            structure: graph.import_structure(&tlas.structure),
            instances: graph.import_buffer("ray instances", &tlas.instances),
            emitters: graph.import_buffer("emitters", &tlas.emitters),
            emitter_cdf: graph.import_buffer("emitter CDF", &tlas.emitter_cdf),
            emitter_count: tlas.emitter_count,
            features: tlas.features,
            anchor: tlas.anchor,
        })
    }

    /// Frees everything if the world has changed under raster frames, or its builds never ran.
    pub(super) fn drop_if_stale(&mut self, revision: u64) {
        if self.pending.builds_tlas || self.tlas.as_ref().is_some_and(|t| t.revision != revision) {
            *self = Self::default();
        }
    }

    /// Catches up with `world`, whose geometries must be on the GPU.
    pub(super) fn sync(
        &mut self,
        world: &RenderWorld,
        assets: &ResidentAssets,
        immediate: &mut ImmediateContext,
    ) -> Result<()> {
        if std::mem::take(&mut self.pending).builds_tlas {
            // The frame that was to build these structures failed.
            self.posed_blases.clear();
            self.tlas = None;
        }
        if self.tlas.as_ref().is_some_and(|tlas| tlas.revision == world.revision()) {
            return Ok(());
        }
        let drawn: Vec<_> = (world.drawn_instances(assets))
            .filter(|drawn| drawn.source.topology() == Topology::Triangles)
            .collect();
        self.update_blases(&drawn, immediate)?;
        self.update_posed_blases(&drawn, &immediate.device)?;
        let center = world.bounds(assets).center();
        let anchor = if center.is_finite() { center } else { Vec3::ZERO };
        self.tlas = Some(self.new_tlas(&drawn, anchor, world.revision(), immediate)?);
        self.pending.builds_tlas = true;
        self.bytes = self.count_bytes();
        immediate.uploader.flush()?;
        Ok(())
    }

    /// Notes that the frame which imported it was submitted.
    pub(super) fn confirm(&mut self) {
        self.pending = PendingBuilds::default();
    }

    pub(super) fn bytes(&self) -> u64 {
        self.bytes
    }

    fn count_bytes(&self) -> u64 {
        let structures = (self.blases.values().flat_map(|blas| &blas.structure))
            .chain(self.posed_blases.values().map(|(structure, _)| structure))
            .chain(self.tlas.iter().map(|tlas| &tlas.structure));
        structures.map(AccelerationStructure::size).sum::<u64>()
            + self.blases.values().map(|blas| blas.indices.size()).sum::<u64>()
    }

    fn update_blases(
        &mut self,
        instances: &[DrawnInstance],
        immediate: &mut ImmediateContext,
    ) -> Result<()> {
        let mut previous = std::mem::take(&mut self.blases);
        let mut unbuilt = FxHashMap::default();
        for drawn in instances {
            let key = drawn.buffer.address();
            let mut blas = match self.blases.remove(&key).or_else(|| previous.remove(&key)) {
                Some(known) => known,
                None => Blas::new(drawn, immediate)?,
            };
            if blas.structure.is_none() && drawn.pose.is_none() {
                unbuilt.insert(key, drawn);
            }
            if blas.areas.is_none() && drawn.material.emissive.iter().any(|&nits| nits > 0.0) {
                let area = |corners: [usize; 3]| {
                    let [a, b, c] = corners.map(|index| drawn.source.vertices().positions[index]);
                    (b - a).cross(c - a).length()
                };
                let (cdf, total) = build_cdf(drawn.source.triangles().map(area));
                blas.areas = Some((immediate.upload("area CDF", &cdf)?, total));
            }
            self.blases.insert(key, blas);
        }
        immediate.uploader.flush()?;

        let device = &immediate.device;
        let mut unbuilt = unbuilt.into_iter().peekable();
        while unbuilt.peek().is_some() {
            let (mut keys, mut structures, mut triangles) = (Vec::new(), Vec::new(), 0);
            while triangles < TRIANGLES_PER_BUILD
                && let Some((key, drawn)) = unbuilt.next()
            {
                triangles += drawn.source.triangle_count();
                structures.push(self.blases[&key].new_structure(device, drawn, Tuning::Static)?);
                keys.push(key);
            }
            let compacted = AccelerationStructure::compact_all(device, &structures)?;
            for (key, structure) in keys.into_iter().zip(compacted) {
                self.blases.entry(key).and_modify(|blas| blas.structure = Some(structure));
            }
        }
        Ok(())
    }

    fn update_posed_blases(&mut self, instances: &[DrawnInstance], device: &Device) -> Result<()> {
        let mut previous = std::mem::take(&mut self.posed_blases);
        for drawn in instances {
            let Some((buffer, pose_number)) = drawn.pose else { continue };
            let structure = match previous.remove(&buffer.address()) {
                Some((structure, built_for)) if built_for == pose_number => structure,
                Some((structure, _)) => self.pending.refits.push_mut(structure).clone(),
                None => {
                    let blas = &self.blases[&drawn.buffer.address()];
                    let structure = blas.new_structure(device, drawn, Tuning::Moving)?;
                    self.pending.builds.push_mut(structure).clone()
                }
            };
            self.posed_blases.insert(buffer.address(), (structure, pose_number));
        }
        Ok(())
    }

    fn new_tlas(
        &self,
        drawn: &[DrawnInstance],
        anchor: Vec3,
        revision: u64,
        immediate: &mut ImmediateContext,
    ) -> Result<Tlas> {
        let slot_count = drawn.last().map_or(0, |last| last.slot as usize + 1);
        let mut rows = vec![RayInstanceData::zeroed(); slot_count];
        let (mut instances, mut emitters, mut powers) = (Vec::new(), Vec::new(), Vec::new());
        let mut features = 0;
        for &DrawnInstance { slot, instance, material, buffer, pose, source, .. } in drawn {
            let blas = &self.blases[&buffer.address()];
            let structure = match pose {
                Some((posed, _)) => Some(&self.posed_blases[&posed.address()].0),
                None => blas.structure.as_ref(),
            };
            let (Some(structure), Some(transform)) =
                (structure, invertible_transform(instance.world_from_local, anchor))
            else {
                continue;
            };
            instances.push(
                RayInstance::new(structure, transform)
                    .index(slot)
                    .solid(material.list == LIST_OPAQUE)
                    .double_sided(material.flags & MATERIAL_IS_DOUBLE_SIDED != 0),
            );
            features |= material.features;
            let row = &mut rows[slot as usize];
            row.corners = blas.indices.address();
            row.triangle_count = source.triangle_count() as u32;
            if let Some((cdf, area)) = &blas.areas {
                let radiance = Vec3::from(material.emissive).element_sum();
                let power = radiance * area * instance.signed_scale.powi(2);
                row.areas = cdf.address();
                if power.is_normal() && power > 0.0 {
                    emitters.push(slot);
                    powers.push(power);
                }
            }
        }
        let (emitter_cdf, _) = build_cdf(powers);
        for (&slot, ends) in emitters.iter().zip(emitter_cdf.windows(2)) {
            rows[slot as usize].probability = ends[1] - ends[0];
        }
        let device = &immediate.device;
        Ok(Tlas {
            revision,
            structure: AccelerationStructure::of_instances(
                device,
                "TLAS",
                instances,
                Tuning::Static,
            )?,
            instances: immediate.upload("ray instances", &rows)?,
            emitters: immediate.upload("emitters", &emitters)?,
            emitter_cdf: immediate.upload("emitter CDF", &emitter_cdf)?,
            emitter_count: emitters.len() as u32,
            // A ray cone's footprint is round, so it needs no anisotropic filtering.
            features: features & !FEATURE_SHADER_ANISOTROPY,
            anchor,
        })
    }
}

impl Blas {
    fn new(drawn: &DrawnInstance, immediate: &mut ImmediateContext) -> Result<Self> {
        let indices: Vec<_> =
            drawn.source.triangles().map(|corners| corners.map(|index| index as u32)).collect();
        let indices = immediate.upload("triangle indices", &indices)?;
        Ok(Self { _source: drawn.buffer.clone(), indices, structure: None, areas: None })
    }

    fn new_structure(
        &self,
        device: &Device,
        drawn: &DrawnInstance,
        tuning: Tuning,
    ) -> Result<AccelerationStructure> {
        let (buffer, start) = match drawn.pose {
            Some((posed, _)) => (posed, 0),
            None => (drawn.buffer, drawn.vertices_offset),
        };
        let bytes = u64::from(VERTEX_BYTES) * drawn.source.vertices().positions.len() as u64;
        // Each instance's material decides whether the triangles are opaque.
        let mesh = Triangles::new(buffer.slice(start..start + bytes), VERTEX_BYTES)
            .indexed(&self.indices)
            .with_holes();
        Ok(AccelerationStructure::of_triangles(device, "BLAS", &[mesh], tuning)?)
    }
}

/// The rows of a transform relative to `anchor`, unless it has no inverse. A mesh that is squashed flat
/// along one axis is given a thickness, far less than the distance at which rays leave a surface.
fn invertible_transform(rows: [[f32; 4]; 3], anchor: Vec3) -> Option<[[f32; 4]; 3]> {
    let rows = rows.map(Vec4::from);
    let mut axes = [0, 1, 2].map(|i| Vec3::from(rows.map(|row| row[i])).as_dvec3());
    if let Some(flat) = axes.iter().position(|axis| axis.length() == 0.0) {
        let across = axes[(flat + 1) % 3].cross(axes[(flat + 2) % 3]);
        axes[flat] = across / across.length().sqrt() * 1e-10;
    }
    let [x, y, z] = axes;
    let has_volume =
        DMat3::from_cols(x, y, z).determinant().abs() > 1e-9 * x.length() * y.length() * z.length();
    let rows = [0, 1, 2].map(|i| [x[i] as f32, y[i] as f32, z[i] as f32, rows[i].w - anchor[i]]);
    (has_volume && rows.as_flattened().iter().all(|value| value.is_finite())).then_some(rows)
}
