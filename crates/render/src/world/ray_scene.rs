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

use crate::resident::cdf::{build_cdf, environment_cdf};
use crate::resident::environment;
use crate::shaders::{
    FEATURE_SHADER_ANISOTROPY, LIST_OPAQUE, MATERIAL_IS_DOUBLE_SIDED, RayInstanceData,
};
use crate::world::{DrawnInstance, RenderWorld, SceneBindings};
use crate::{Environment, Error, Result};

/// Structures are built in submissions of about this many triangles, which bounds their time and memory.
const TRIANGLES_AT_ONCE: usize = 1 << 21;
const VERTEX_BYTES: u32 = 16;

#[derive(Default)]
pub(crate) struct RayScene {
    /// By the address of the geometry's buffer.
    blases: FxHashMap<BufferAddress, Blas>,
    /// By that of the pose's, with the count of poses that it has followed.
    poses: FxHashMap<BufferAddress, (AccelerationStructure, u64)>,
    tables: Option<Tables>,
    sky: Option<Sky>,
    /// What the next frame must build, and what it must refit.
    due: [Vec<AccelerationStructure>; 2],
    is_confirmed: bool,
}

struct Blas {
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
    cdf: Buffer,
    size: [u32; 2],
}

/// The world as one graph sees it.
#[derive(Clone, Copy)]
pub(crate) struct RaySceneBindings {
    pub(crate) structure: StructureHandle,
    pub(crate) traced: BufferHandle,
    pub(crate) emitters: BufferHandle,
    pub(crate) powers: BufferHandle,
    pub(crate) emitter_count: u32,
    pub(crate) sky: Option<(BufferHandle, [u32; 2])>,
    /// All that its materials need.
    pub(crate) features: u32,
    /// Rays are relative to it, so that a small thing far from the origin keeps its shape.
    pub(crate) anchor: Vec3,
}

impl RayScene {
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
    pub fn forget_if_stale(&mut self, world: &RenderWorld) {
        if self.tables.as_ref().is_some_and(|tables| tables.revision != world.revision()) {
            *self = Self::default();
        }
    }

    /// Catches up with the mirror, whose geometries must be on the GPU.
    pub fn sync(
        &mut self,
        device: &Device,
        world: &RenderWorld,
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
            let (size, cdf) = environment_cdf(&environment::panorama(environment));
            self.sky =
                Some(Sky { source, cdf: upload(device, uploader, "sky shares", &cdf)?, size });
        }
        if self.tables.as_ref().is_none_or(|tables| tables.revision != world.revision()) {
            let is_surface = |part: &DrawnInstance| part.source.topology() == Topology::Triangles;
            let parts: Vec<_> = world.parts().filter(is_surface).collect();
            self.update_blases(device, &parts, uploader)?;
            self.update_posed_blases(device, &parts)?;
            self.tables = Some(self.build_tables(device, world, &parts, uploader)?);
        }
        uploader.flush()?;
        Ok(())
    }

    /// Adds the passes that build what is due. They follow those that deform.
    pub fn import(&self, graph: &mut Graph, scene: SceneBindings) -> Option<RaySceneBindings> {
        let (tables, [built, refitted]) = (self.tables.as_ref()?, &self.due);
        if let Some((instances, poses)) = built.split_last() {
            graph.build(poses, &[scene.geometries]);
            graph.refit(refitted, &[scene.geometries]);
            graph.build(std::slice::from_ref(instances), &[]);
        }
        Some(RaySceneBindings {
            structure: graph.import_structure(&tables.structure),
            traced: graph.import_buffer("traced instances", &tables.traced),
            emitters: graph.import_buffer("emitters", &tables.emitters),
            powers: graph.import_buffer("powers", &tables.powers),
            emitter_count: tables.emitter_count,
            sky: self
                .sky
                .as_ref()
                .map(|sky| (graph.import_buffer("sky shares", &sky.cdf), sky.size)),
            features: tables.features,
            anchor: tables.anchor,
        })
    }

    /// Says that the frame which imported it was submitted.
    pub fn confirm(&mut self) {
        (self.is_confirmed, self.due) = (true, Default::default());
    }

    fn update_blases(
        &mut self,
        device: &Device,
        parts: &[DrawnInstance],
        uploader: &mut Uploader,
    ) -> Result<()> {
        let (mut previous, mut unbuilt) = (std::mem::take(&mut self.blases), FxHashMap::default());
        for part in parts {
            let (key, source) = (part.buffer.address(), part.source);
            let known = self.blases.remove(&key).or_else(|| previous.remove(&key));
            let mut blas = known.map_or_else(|| Blas::new(device, part, uploader), Ok)?;
            if blas.structure.is_none() && part.pose.is_none() {
                unbuilt.insert(key, part);
            }
            if blas.areas.is_none() && part.material.emissive.iter().any(|&nits| nits > 0.0) {
                let area = |corners: [usize; 3]| {
                    let [a, b, c] = corners.map(|index| source.vertices().positions[index]);
                    (b - a).cross(c - a).length()
                };
                let (cdf, total) = build_cdf(source.triangles().map(area));
                blas.areas = Some((upload(device, uploader, "areas", &cdf)?, total));
            }
            self.blases.insert(key, blas);
        }
        uploader.flush()?;

        let mut unbuilt = unbuilt.into_iter().peekable();
        while unbuilt.peek().is_some() {
            let (mut keys, mut batch, mut triangles) = (Vec::new(), Vec::new(), 0);
            while let Some((key, part)) = unbuilt.next_if(|_| triangles < TRIANGLES_AT_ONCE) {
                triangles += part.source.triangle_count();
                batch.push(self.blases[&key].structure_of(device, part, Tuning::Static)?);
                keys.push(key);
            }
            for (key, structure) in
                keys.into_iter().zip(AccelerationStructure::compact_all(device, &batch)?)
            {
                self.blases.entry(key).and_modify(|blas| blas.structure = Some(structure));
            }
        }
        Ok(())
    }

    fn update_posed_blases(&mut self, device: &Device, parts: &[DrawnInstance]) -> Result<()> {
        let (mut previous, [built, refitted]) = (std::mem::take(&mut self.poses), &mut self.due);
        for part in parts {
            let Some((buffer, count)) = part.pose else { continue };
            let structure = match previous.remove(&buffer.address()) {
                Some((structure, built_count)) if built_count == count => structure,
                Some((structure, _)) => refitted.push_mut(structure).clone(),
                None => built
                    .push_mut(self.blases[&part.buffer.address()].structure_of(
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

    fn build_tables(
        &mut self,
        device: &Device,
        world: &RenderWorld,
        parts: &[DrawnInstance],
        uploader: &mut Uploader,
    ) -> Result<Tables> {
        let anchor =
            Some(world.bounds().center()).filter(|center| center.is_finite()).unwrap_or_default();
        let mut traced =
            vec![RayInstanceData::zeroed(); parts.last().map_or(0, |last| last.slot as usize + 1)];
        let (mut instances, mut emitters, mut powers, mut features) =
            (Vec::new(), Vec::new(), Vec::new(), 0);
        for &DrawnInstance { slot, instance, material, buffer, pose, source, .. } in parts {
            let blas = &self.blases[&buffer.address()];
            let structure = pose
                .map_or(blas.structure.as_ref(), |(own, _)| Some(&self.poses[&own.address()].0));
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
                (blas.corners.address(), source.triangle_count() as u32);
            if let Some((areas, total)) = &blas.areas {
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
        let (powers, _) = build_cdf(powers);
        emitters
            .iter()
            .zip(powers.windows(2))
            .for_each(|(&slot, ends)| traced[slot as usize].probability = ends[1] - ends[0]);
        let structure =
            AccelerationStructure::of_instances(device, "world", instances, Tuning::Static)?;
        Ok(Tables {
            revision: world.revision(),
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

impl Blas {
    fn new(device: &Device, part: &DrawnInstance, uploader: &mut Uploader) -> Result<Self> {
        let corners: Vec<_> =
            part.source.triangles().map(|corners| corners.map(|index| index as u32)).collect();
        let corners = upload(device, uploader, "corners", &corners)?;
        Ok(Self { _source: part.buffer.clone(), corners, structure: None, areas: None })
    }

    fn structure_of(
        &self,
        device: &Device,
        part: &DrawnInstance,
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
