//! All the pipelines of one set of shaders.

use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use pyrolith_gpu::{
    Blend, ComputePipeline, ComputePipelineBuilder, Cull, Device, Format, GraphicsPipeline,
    GraphicsPipelineBuilder, RayPipeline, RayPipelineBuilder,
};
use pyrolith_shader::{Block, Shader, Snapshot};
use rustc_hash::FxHashMap;

use super::Compiled;
use crate::program::Adjust;
use crate::{Error, Result};

/// Specialization constants, by id.
pub(crate) type Constants = [Option<u32>; 4];

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Variant {
    pub constants: Constants,
    pub kind: Kind,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Kind {
    Compute,
    Graphics(DrawState),
    RayTracing,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct DrawState {
    pub color: Option<Format>,
    pub depth: Option<Format>,
    pub cull_back_faces: bool,
    pub blends: bool,
}

pub(crate) struct BuiltPipeline {
    pub pipeline: Pipeline,
    /// The size of the push constants that the shaders read.
    pub push_bytes: u32,
}

pub(crate) enum Pipeline {
    /// A compute pipeline, and the size of its workgroups.
    Compute(ComputePipeline, [u32; 3]),
    Graphics(GraphicsPipeline),
    Rays(RayPipeline),
}

/// The shaders before any edit.
pub(super) enum InitialCode {
    Compiled(Compiled),
    Read(Vec<Snapshot>),
}

pub(super) struct PipelineSet {
    device: Device,
    pub initial: InitialCode,
    /// The shaders that `initial` compiles to, whose blocks the Rust side is known to match.
    originals: OnceLock<Arc<[Shader]>>,
    adjust: Option<Adjust>,
    /// The current shaders and pipelines. The lock is never held while anything is compiled or
    /// built.
    current: Mutex<Current>,
}

#[derive(Default)]
struct Current {
    shaders: Option<Arc<[Shader]>>,
    pipelines: FxHashMap<Variant, Arc<BuiltPipeline>>,
}

impl PipelineSet {
    pub fn new(device: &Device, initial: InitialCode, adjust: Option<Adjust>) -> Self {
        Self {
            device: device.clone(),
            initial,
            originals: OnceLock::new(),
            adjust,
            current: Mutex::default(),
        }
    }

    pub fn get(&self, variant: &Variant) -> Option<Arc<BuiltPipeline>> {
        self.current.lock().pipelines.get(variant).cloned()
    }

    pub fn has_pipelines(&self) -> bool {
        !self.current.lock().pipelines.is_empty()
    }

    pub fn shaders(&self) -> Result<Arc<[Shader]>> {
        if let Some(shaders) = self.current.lock().shaders.clone() {
            return Ok(shaders);
        }
        let shaders: pyrolith_shader::Result<Arc<[Shader]>> = match &self.initial {
            InitialCode::Compiled(Compiled { name, stages, .. }) => (stages.iter())
                .filter(|spirv| !spirv.is_empty())
                .map(|&spirv| Shader::from_spirv(name, spirv))
                .collect(),
            InitialCode::Read(snapshots) => snapshots.iter().map(Snapshot::compile).collect(),
        };
        let shaders = shaders?;
        let originals = Arc::clone(self.originals.get_or_init(|| shaders));
        Ok(Arc::clone(self.current.lock().shaders.get_or_insert(originals)))
    }

    /// Builds a variant, and keeps it unless `shaders` were replaced meanwhile.
    pub fn add(&self, shaders: &Arc<[Shader]>, variant: Variant) -> Result<()> {
        let pipeline = self.build(shaders, variant)?;
        let mut current = self.current.lock();
        if current.shaders.as_ref().is_some_and(|current| Arc::ptr_eq(current, shaders)) {
            current.pipelines.insert(variant, pipeline);
        }
        Ok(())
    }

    /// Builds every variant from the edited shaders, and only then lets them take over.
    pub fn reload(&self, edited: &[Snapshot]) -> Result<Option<()>> {
        let running = self.shaders().unwrap_or_default();
        let originals = self.originals.get().unwrap_or(&running);
        let shaders = edited.iter().map(|edited| edited.compile_to_replace(originals));
        let shaders = shaders.collect::<Result<Vec<_>, _>>()?;
        if *shaders == *running {
            return Ok(None);
        }
        let variants: Vec<_> = self.current.lock().pipelines.keys().copied().collect();
        let build = |variant| Ok((variant, self.build(&shaders, variant)?));
        let pipelines = variants.into_iter().map(build).collect::<Result<_>>()?;
        let new = Current { shaders: Some(shaders.into()), pipelines };
        let _old = std::mem::replace(&mut *self.current.lock(), new);
        Ok(Some(()))
    }

    fn build(&self, shaders: &[Shader], variant: Variant) -> Result<Arc<BuiltPipeline>> {
        let is_declared =
            |id: &u32| shaders.iter().any(|s| s.reflection().constants.contains_key(id));
        let constants = (0..).zip(variant.constants).filter(|(id, _)| is_declared(id));
        let constants = constants.filter_map(|(id, value)| Some((id, value?)));
        let pipeline = match (variant.kind, shaders) {
            (Kind::Compute, [shader]) => {
                let mut builder = ComputePipelineBuilder::new(shader);
                for (id, value) in constants {
                    builder = builder.constant(id, value);
                }
                Pipeline::Compute(builder.build(&self.device)?, shader.reflection().workgroup_size)
            }
            (Kind::Graphics(state), [first, ..]) => {
                let mut builder = GraphicsPipelineBuilder::new(first.name());
                for shader in shaders {
                    builder = builder.shader(shader);
                }
                for (id, value) in constants {
                    builder = builder.constant(id, value);
                }
                if let Some(format) = state.color {
                    builder = builder.color(format);
                }
                if let Some(format) = state.depth {
                    builder = builder.depth(format);
                }
                builder = builder.cull(if state.cull_back_faces { Cull::Back } else { Cull::None });
                if state.blends {
                    builder = builder.blend(Blend::PREMULTIPLIED);
                }
                if let Some(adjust) = &self.adjust {
                    builder = adjust(builder);
                }
                Pipeline::Graphics(builder.build(&self.device)?)
            }
            (Kind::RayTracing, [generation, others @ ..]) => {
                let mut builder = RayPipelineBuilder::new(generation);
                for shader in others {
                    builder = builder.shader(shader);
                }
                for (id, value) in constants {
                    builder = builder.constant(id, value);
                }
                Pipeline::Rays(builder.build(&self.device)?)
            }
            _ => return Err(Error::InvalidProgram(format!("{shaders:?}"))),
        };
        let blocks = shaders.iter().flat_map(|shader| &shader.reflection().push_constants);
        Ok(Arc::new(BuiltPipeline {
            pipeline,
            push_bytes: blocks.map(Block::size).max().unwrap_or(0),
        }))
    }
}
