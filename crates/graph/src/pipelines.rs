//! Builds each variant of a shader the first time that a pass needs it.

use std::any::TypeId;
use std::hash::{Hash, Hasher};

use pyrolith_gpu::{ComputePipeline, Device, GraphicsPipeline, GraphicsState};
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
}

impl Pipelines {
    /// Builds, in parallel, whatever `work` needs and is still missing.
    pub fn prepare<'w>(
        &mut self,
        device: &Device,
        work: impl Iterator<Item = &'w Work<'w>> + Clone,
    ) -> Result<()> {
        let compute = work.clone().filter_map(|work| match work {
            Work::Dispatch { pipeline, .. } => Some(*pipeline),
            _ => None,
        });
        build_missing(&mut self.compute, compute, |ComputeKey(code, constants)| {
            ComputePipeline::new(device, code.name, code.stages[0], constants)
        })?;
        let graphics = work.filter_map(|work| match work {
            Work::Draw { pipeline, .. } => Some(*pipeline),
            _ => None,
        });
        build_missing(&mut self.graphics, graphics, |GraphicsKey(code, constants, state)| {
            GraphicsPipeline::new(device, code.name, code.stages, constants, *state)
        })
    }
}

fn build_missing<K: Eq + Hash + Send, P: Send>(
    built: &mut FxHashMap<K, P>,
    needed: impl Iterator<Item = K>,
    build: impl Fn(&K) -> pyrolith_gpu::Result<P> + Sync,
) -> Result<()> {
    let missing: FxHashSet<K> = needed.filter(|key| !built.contains_key(key)).collect();
    if !missing.is_empty() {
        let new = missing.into_par_iter().map(|key| build(&key).map(|pipeline| (key, pipeline)));
        built.extend(new.collect::<Result<Vec<_>, _>>()?);
    }
    Ok(())
}
