//! Builds each variant of a shader the first time that a pass needs it.

use std::any::TypeId;
use std::hash::{Hash, Hasher};
use std::thread::JoinHandle;

use pyrolith_gpu::{
    Blend, ComputePipeline, ComputePipelineBuilder, Cull, Device, Format, GraphicsPipeline,
    GraphicsPipelineBuilder, Shader,
};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::pass::Work;
use crate::{ComputeShader, GraphicsShader, Result};

pub(crate) type Constants = [u32; 4];

/// Shader code, told apart by the type that it came from rather than by its every word.
#[derive(Clone, Copy)]
struct Code {
    id: TypeId,
    name: &'static str,
    stages: [&'static [u32]; 2],
}

impl Code {
    fn shader(&self, stage: usize) -> Shader {
        Shader::from_spirv(self.name, self.stages[stage]).expect("the build compiled it")
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct GraphicsState {
    pub color: Option<Format>,
    pub depth: Option<Format>,
    pub cull_back_faces: bool,
    pub blends: bool,
}

impl PartialEq for Code {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Eq for Code {}

impl Hash for Code {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.id.hash(state);
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct ComputeKey(Code, Constants);

impl ComputeKey {
    pub fn of<S: ComputeShader>(constants: Constants) -> Self {
        Self(Code { id: TypeId::of::<S>(), name: S::NAME, stages: [S::SPIRV, &[]] }, constants)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct GraphicsKey(Code, Constants, GraphicsState);

impl GraphicsKey {
    pub fn of<S: GraphicsShader>(constants: Constants, state: GraphicsState) -> Self {
        let stages = [S::VERTEX, S::FRAGMENT];
        Self(Code { id: TypeId::of::<S>(), name: S::NAME, stages }, constants, state)
    }
}

#[derive(Default)]
pub(crate) struct Pipelines {
    pub compute: FxHashMap<ComputeKey, ComputePipeline>,
    pub graphics: FxHashMap<GraphicsKey, GraphicsPipeline>,
    building: Option<JoinHandle<Result<Built>>>,
}

type Built = (Vec<(ComputeKey, ComputePipeline)>, Vec<(GraphicsKey, GraphicsPipeline)>);

#[derive(Default)]
struct Missing {
    compute: FxHashSet<ComputeKey>,
    graphics: FxHashSet<GraphicsKey>,
}

impl Pipelines {
    /// Builds, in parallel, whatever `work` needs and is still missing.
    pub fn prepare<'w>(
        &mut self,
        device: &Device,
        work: impl Iterator<Item = &'w Work<'w>>,
    ) -> Result<()> {
        self.missing(work)
            .map_or(Ok(()), |missing| missing.build(device).map(|built| self.add(built)))
    }

    /// The same on another thread. Returns whether nothing is missing.
    pub fn prepare_in_background<'w>(
        &mut self,
        device: &Device,
        work: impl Iterator<Item = &'w Work<'w>>,
    ) -> Result<bool> {
        if let Some(thread) = self.building.take_if(|thread| thread.is_finished()) {
            self.add(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?);
        }
        let Some(missing) = self.missing(work) else { return Ok(true) };
        let device = device.clone();
        self.building.get_or_insert_with(|| std::thread::spawn(move || missing.build(&device)));
        Ok(false)
    }

    fn missing<'w>(&self, work: impl Iterator<Item = &'w Work<'w>>) -> Option<Missing> {
        let mut missing = Missing::default();
        for work in work {
            match work {
                Work::Dispatch { pipeline, .. } if !self.compute.contains_key(pipeline) => {
                    missing.compute.insert(*pipeline);
                }
                Work::Draw { pipeline, .. } if !self.graphics.contains_key(pipeline) => {
                    missing.graphics.insert(*pipeline);
                }
                _ => {}
            }
        }
        (!missing.compute.is_empty() || !missing.graphics.is_empty()).then_some(missing)
    }

    fn add(&mut self, (compute, graphics): Built) {
        self.compute.extend(compute);
        self.graphics.extend(graphics);
    }
}

impl Drop for Pipelines {
    /// The thread holds the device, which must be gone before its window gets another.
    fn drop(&mut self) {
        self.building.take().map(JoinHandle::join);
    }
}

impl Missing {
    fn build(self, device: &Device) -> Result<Built> {
        let compute = self.compute.into_par_iter().map(|key @ ComputeKey(code, constants)| {
            let builder = ComputePipelineBuilder::new(&code.shader(0));
            let builder =
                (0..).zip(constants).fold(builder, |b, (id, value)| b.constant(id, value));
            Ok((key, builder.build(device)?))
        });
        let graphics =
            self.graphics.into_par_iter().map(|key @ GraphicsKey(code, constants, state)| {
                let builder = GraphicsPipelineBuilder::new(code.name)
                    .shader(&code.shader(0))
                    .shader(&code.shader(1))
                    .cull(if state.cull_back_faces { Cull::Back } else { Cull::None });
                let builder = state.color.into_iter().fold(builder, GraphicsPipelineBuilder::color);
                let builder = state.depth.into_iter().fold(builder, GraphicsPipelineBuilder::depth);
                let builder =
                    (0..).zip(constants).fold(builder, |b, (id, value)| b.constant(id, value));
                Ok((
                    key,
                    builder.blend(state.blends.then_some(Blend::PREMULTIPLIED)).build(device)?,
                ))
            });
        let (compute, graphics): (Result<_>, Result<_>) =
            rayon::join(|| compute.collect(), || graphics.collect());
        Ok((compute?, graphics?))
    }
}
