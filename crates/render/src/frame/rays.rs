//! The scene as the passes that trace rays see it.

use pyrolith_graph::{Bindings, BufferHandle};

use crate::shaders::RayScene;
use crate::world::SceneBindings;

/// A fitted BVH with its emitters, in one graph. The table of geometries stands for their BLASes.
#[derive(Clone, Copy)]
pub(crate) struct RaySceneBindings {
    pub scene: SceneBindings,
    pub geometries: BufferHandle,
    pub tlas_nodes: BufferHandle,
    pub tlas_leaves: BufferHandle,
    pub members: BufferHandle,
    pub emitters: BufferHandle,
    pub emitter_cdf: BufferHandle,
    /// The fields that are not addresses.
    pub constants: RayScene,
    /// The features and the options that a pipeline needs in order to trace and shade it.
    pub features: u32,
    pub options: u32,
}

impl RaySceneBindings {
    pub fn read(&self, pass: &mut Bindings) -> RayScene {
        RayScene {
            tables: self.scene.read(pass),
            geometries: pass.read(self.geometries),
            tlas_nodes: pass.read(self.tlas_nodes),
            tlas_leaves: pass.read(self.tlas_leaves),
            members: pass.read(self.members),
            lights: pass.read(self.scene.lights),
            emitters: pass.read(self.emitters),
            emitter_cdf: pass.read(self.emitter_cdf),
            ..self.constants
        }
    }
}
