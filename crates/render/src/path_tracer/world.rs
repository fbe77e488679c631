//! The scene as rays see it: acceleration structures, and tables of what gives light.
//!
//! It follows the mirror, and exists only while paths are traced.

use bytemuck::{Pod, Zeroable};
use glam::{DMat3, Vec3, Vec4};
use pyrolith_assets::{AssetId, Topology};
use pyrolith_gpu::{
    AccelerationStructure, Buffer, BufferAddress, Device, Feature, Memory, RayInstance, Triangles,
    Tuning, Uploader,
};
use pyrolith_graph::{BufferHandle, Graph, StructureHandle};
use rustc_hash::FxHashMap;

use super::shares::{running_totals, sky_shares};
use crate::mirror::{GpuScene, Mirror, Part};
use crate::shaders::{FEATURE_SHADER_ANISOTROPY, LIST_OPAQUE, MATERIAL_IS_DOUBLE_SIDED, Traced};
use crate::{Environment, Error, Result, environment};

/// Structures are built in submissions of about this many triangles, which bounds their time and memory.
const TRIANGLES_AT_ONCE: usize = 1 << 21;
const VERTEX_BYTES: u32 = 16;

#[derive(Default)]
pub(crate) struct World {
    /// By the address of the geometry's buffer.
    shapes: FxHashMap<BufferAddress, Shape>,
    /// By that of the pose's, with the count of poses that it has followed.
    poses: FxHashMap<BufferAddress, (AccelerationStructure, u64)>,
    tables: Option<Tables>,
    sky: Option<Sky>,
    /// What the next frame must build, and what it must refit.
    due: [Vec<AccelerationStructure>; 2],
    is_confirmed: bool,
}

struct Shape {
    /// It keeps the address from being given to another.
    _source: Buffer,
    corners: Buffer,
    structure: Option<AccelerationStructure>,
    /// With their total, once it glows.
    areas: Option<(Buffer, f32)>,
}

struct Tables {
    revision: u64,
    structure: AccelerationStructure,
    traced: Buffer,
    emitters: Buffer,
    powers: Buffer,
    emitter_count: u32,
    features: u32,
    anchor: Vec3,
}

struct Sky {
    source: Option<(AssetId, u64)>,
    shares: Buffer,
    size: [u32; 2],
}

/// The world as one graph sees it.
#[derive(Clone, Copy)]
pub(crate) struct GpuWorld {
    pub(super) structure: StructureHandle,
    pub(super) traced: BufferHandle,
    pub(super) emitters: BufferHandle,
    pub(super) powers: BufferHandle,
    pub(super) emitter_count: u32,
    pub(super) sky: Option<(BufferHandle, [u32; 2])>,
    /// All that its materials need.
    pub(super) features: u32,
    /// Rays are relative to it, so that a small thing far from the origin keeps its shape.
    pub(super) anchor: Vec3,
}

impl World {
    pub fn check_support(device: &Device) -> Result<()> {
        match (
            device.supports(Feature::RayPipelines),
            device.adapter().supports(Feature::RayPipelines),
        ) {
            (true, _) => Ok(()),
            (false, true) => Err(Error::RayTracingOff),
            (false, false) => Err(Error::NoRayTracing(device.adapter().name.clone())),
        }
    }

    /// Lets go of everything once the scene has changed under raster frames.
    pub fn forget_if_stale(&mut self, mirror: &Mirror) {
        if self.tables.as_ref().is_some_and(|tables| tables.revision != mirror.revision()) {
            *self = Self::default();
        }
    }

    /// Catches up with the mirror, whose geometries must be on the GPU.
    pub fn follow(
        &mut self,
        device: &Device,
        mirror: &Mirror,
        environment: &Environment,
        uploader: &mut Uploader,
    ) -> Result<()> {
        if !std::mem::take(&mut self.is_confirmed) {
            // The frame that was to build them failed.
            (self.poses, self.tables, self.due) = Default::default();
        }
        let source = environment::source(environment);
        if *environment != Environment::None
            && self.sky.as_ref().is_none_or(|sky| sky.source != source)
        {
            let (size, shares) = sky_shares(&environment::panorama(environment));
            self.sky = Some(Sky {
                source,
                shares: upload(device, uploader, "sky shares", &shares)?,
                size,
            });
        }
        if self.tables.as_ref().is_none_or(|tables| tables.revision != mirror.revision()) {
            let is_surface = |part: &Part| part.source.topology() == Topology::Triangles;
            let parts: Vec<_> = mirror.parts().filter(is_surface).collect();
            self.follow_shapes(device, &parts, uploader)?;
            self.follow_poses(device, &parts)?;
            self.tables = Some(self.tabulate(device, mirror, &parts, uploader)?);
        }
        uploader.flush()?;
        Ok(())
    }

    /// Adds the passes that build what is due. They follow those that deform.
    pub fn import(&self, graph: &mut Graph, scene: GpuScene) -> Option<GpuWorld> {
        let (tables, [built, refitted]) = (self.tables.as_ref()?, &self.due);
        if let Some((instances, poses)) = built.split_last() {
            graph.build(poses, &[scene.geometries]);
            graph.refit(refitted, &[scene.geometries]);
            graph.build(std::slice::from_ref(instances), &[]);
        }
        Some(GpuWorld {
            structure: graph.import_structure(&tables.structure),
            traced: graph.import_buffer("traced instances", &tables.traced),
            emitters: graph.import_buffer("emitters", &tables.emitters),
            powers: graph.import_buffer("powers", &tables.powers),
            emitter_count: tables.emitter_count,
            sky: self
                .sky
                .as_ref()
                .map(|sky| (graph.import_buffer("sky shares", &sky.shares), sky.size)),
            features: tables.features,
            anchor: tables.anchor,
        })
    }

    /// Says that the frame which imported it was submitted.
    pub fn confirm(&mut self) {
        (self.is_confirmed, self.due) = (true, Default::default());
    }

    fn follow_shapes(
        &mut self,
        device: &Device,
        parts: &[Part],
        uploader: &mut Uploader,
    ) -> Result<()> {
        let (mut earlier, mut unbuilt) = (std::mem::take(&mut self.shapes), FxHashMap::default());
        for part in parts {
            let (key, source) = (part.buffer.address(), part.source);
            let known = self.shapes.remove(&key).or_else(|| earlier.remove(&key));
            let mut shape = known.map_or_else(|| Shape::new(device, part, uploader), Ok)?;
            if shape.structure.is_none() && part.pose.is_none() {
                unbuilt.insert(key, part);
            }
            if shape.areas.is_none() && part.material.emissive.iter().any(|&nits| nits > 0.0) {
                let area = |corners: [usize; 3]| {
                    let [a, b, c] = corners.map(|index| source.vertices().positions[index]);
                    (b - a).cross(c - a).length()
                };
                let (shares, total) = running_totals(source.triangles().map(area));
                shape.areas = Some((upload(device, uploader, "areas", &shares)?, total));
            }
            self.shapes.insert(key, shape);
        }
        uploader.flush()?;

        let mut unbuilt = unbuilt.into_iter().peekable();
        while unbuilt.peek().is_some() {
            let (mut keys, mut batch, mut triangles) = (Vec::new(), Vec::new(), 0);
            while let Some((key, part)) = unbuilt.next_if(|_| triangles < TRIANGLES_AT_ONCE) {
                triangles += part.source.triangle_count();
                batch.push(self.shapes[&key].structure_of(device, part, Tuning::Static)?);
                keys.push(key);
            }
            for (key, structure) in
                keys.into_iter().zip(AccelerationStructure::compact_all(device, &batch)?)
            {
                self.shapes.entry(key).and_modify(|shape| shape.structure = Some(structure));
            }
        }
        Ok(())
    }

    fn follow_poses(&mut self, device: &Device, parts: &[Part]) -> Result<()> {
        let (mut earlier, [built, refitted]) = (std::mem::take(&mut self.poses), &mut self.due);
        for part in parts {
            let Some((buffer, count)) = part.pose else { continue };
            let structure = match earlier.remove(&buffer.address()) {
                Some((structure, seen)) if seen == count => structure,
                Some((structure, _)) => refitted.push_mut(structure).clone(),
                None => built
                    .push_mut(self.shapes[&part.buffer.address()].structure_of(
                        device,
                        part,
                        Tuning::Moving,
                    )?)
                    .clone(),
            };
            self.poses.insert(buffer.address(), (structure, count));
        }
        Ok(())
    }

    fn tabulate(
        &mut self,
        device: &Device,
        mirror: &Mirror,
        parts: &[Part],
        uploader: &mut Uploader,
    ) -> Result<Tables> {
        let anchor =
            Some(mirror.bounds().center()).filter(|center| center.is_finite()).unwrap_or_default();
        let mut traced =
            vec![Traced::zeroed(); parts.last().map_or(0, |last| last.slot as usize + 1)];
        let (mut instances, mut emitters, mut powers, mut features) =
            (Vec::new(), Vec::new(), Vec::new(), 0);
        for &Part { slot, instance, material, buffer, pose, source, .. } in parts {
            let shape = &self.shapes[&buffer.address()];
            let structure = pose
                .map_or(shape.structure.as_ref(), |(own, _)| Some(&self.poses[&own.address()].0));
            let (Some(structure), Some(rows)) =
                (structure, placement(instance.world_from_local, anchor))
            else {
                continue;
            };
            let copy =
                RayInstance::new(structure, rows).index(slot).solid(material.list == LIST_OPAQUE);
            instances.push(copy.double_sided(material.flags & MATERIAL_IS_DOUBLE_SIDED != 0));
            features |= material.features;
            let row = &mut traced[slot as usize];
            (row.corners, row.triangle_count) =
                (shape.corners.address(), source.triangle_count() as u32);
            if let Some((areas, total)) = &shape.areas {
                let power = Vec3::from(material.emissive).element_sum()
                    * total
                    * instance.signed_scale.powi(2);
                row.areas = areas.address();
                if power.is_normal() && power > 0.0 {
                    emitters.push(slot);
                    powers.push(power);
                }
            }
        }
        let (powers, _) = running_totals(powers);
        emitters
            .iter()
            .zip(powers.windows(2))
            .for_each(|(&slot, ends)| traced[slot as usize].chance = ends[1] - ends[0]);
        let structure =
            AccelerationStructure::of_instances(device, "world", instances, Tuning::Static)?;
        Ok(Tables {
            revision: mirror.revision(),
            structure: self.due[0].push_mut(structure).clone(),
            traced: upload(device, uploader, "traced instances", &traced)?,
            emitters: upload(device, uploader, "emitters", &emitters)?,
            powers: upload(device, uploader, "powers", &powers)?,
            emitter_count: emitters.len() as u32,
            // A ray's footprint is round.
            features: features & !FEATURE_SHADER_ANISOTROPY,
            anchor,
        })
    }
}

impl Shape {
    fn new(device: &Device, part: &Part, uploader: &mut Uploader) -> Result<Self> {
        let corners: Vec<_> =
            part.source.triangles().map(|corners| corners.map(|index| index as u32)).collect();
        let corners = upload(device, uploader, "corners", &corners)?;
        Ok(Self { _source: part.buffer.clone(), corners, structure: None, areas: None })
    }

    fn structure_of(
        &self,
        device: &Device,
        part: &Part,
        tuning: Tuning,
    ) -> Result<AccelerationStructure> {
        let (buffer, start) =
            part.pose.map_or((part.buffer, part.vertices_at), |(own, _)| (own, 0));
        let bytes = u64::from(VERTEX_BYTES) * part.source.vertices().positions.len() as u64;
        // Whether it has holes is up to each instance's material.
        let mesh = Triangles::new(buffer.slice(start..start + bytes), VERTEX_BYTES)
            .indexed(&self.corners)
            .with_holes();
        Ok(AccelerationStructure::of_triangles(device, "mesh", &[mesh], tuning)?)
    }
}

/// The rows relative to `anchor`, unless they have no inverse. A mesh that is squashed flat along one
/// axis is given a thickness, far less than the distance at which rays leave a surface.
fn placement(rows: [[f32; 4]; 3], anchor: Vec3) -> Option<[[f32; 4]; 3]> {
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

fn upload<T: Pod>(
    device: &Device,
    uploader: &mut Uploader,
    name: &str,
    values: &[T],
) -> Result<Buffer> {
    let bytes: &[u8] = bytemuck::cast_slice(values);
    let buffer = Buffer::new(device, name, bytes.len().max(4) as u64, Memory::Device)?;
    uploader.write_buffer(&buffer, 0, bytes)?;
    Ok(buffer)
}
