//! A compiled shader.

use std::borrow::Cow;
use std::fmt;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use crate::{Error, Reflection, reflect};

/// The place of a shader in a pipeline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Stage {
    /// Runs for each vertex.
    Vertex,
    /// Decides how many mesh workgroups run.
    Task,
    /// Makes vertices and primitives, in place of a vertex shader.
    Mesh,
    /// Runs for each covered pixel.
    Fragment,
    /// Runs in workgroups, outside drawing.
    Compute,
    /// Traces rays, and runs once for each point of a grid.
    RayGeneration,
    /// Runs for a ray that hits nothing.
    Miss,
    /// Runs for the nearest triangle that a ray hits.
    ClosestHit,
    /// Decides whether a ray hits a triangle that is not opaque.
    AnyHit,
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

/// One entry point of a SPIR-V module. Clones share the code, and equal code compares equal.
#[derive(Clone)]
pub struct Shader(Arc<Code>);

struct Code {
    name: String,
    stage: Stage,
    entry_point: String,
    spirv: Cow<'static, [u32]>,
    hash: u64,
    reflection: Reflection,
}

impl Shader {
    /// The first entry point of `spirv`. `name` appears in messages and debuggers.
    ///
    /// Only the module's declarations are parsed. Its code is not validated, and invalid code is
    /// undefined behaviour in the driver, so load only SPIR-V that you would trust as native code.
    pub fn from_spirv(name: &str, spirv: impl Into<Cow<'static, [u32]>>) -> Result<Self, Error> {
        Self::new(name, spirv.into(), None)
    }

    /// The entry point called `entry_point`, of a module that has several. The code is trusted, as it
    /// is by [`from_spirv`](Self::from_spirv).
    pub fn from_spirv_entry(
        name: &str,
        spirv: impl Into<Cow<'static, [u32]>>,
        entry_point: &str,
    ) -> Result<Self, Error> {
        Self::new(name, spirv.into(), Some(entry_point))
    }

    fn new(name: &str, spirv: Cow<'static, [u32]>, wanted: Option<&str>) -> Result<Self, Error> {
        let (stage, entry_point, reflection) = reflect::entry_point(&spirv, wanted)
            .map_err(|message| Error::Invalid { path: name.into(), message })?;
        let mut hasher = DefaultHasher::new();
        (&entry_point, &spirv).hash(&mut hasher);
        let (name, hash) = (name.to_owned(), hasher.finish());
        Ok(Self(Arc::new(Code { name, stage, entry_point, spirv, hash, reflection })))
    }

    /// The shader's name in messages and debuggers.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The shader's pipeline stage.
    pub fn stage(&self) -> Stage {
        self.0.stage
    }

    /// The name of the entry function in the module.
    pub fn entry_point(&self) -> &str {
        &self.0.entry_point
    }

    /// The whole module.
    pub fn spirv(&self) -> &[u32] {
        &self.0.spirv
    }

    /// The interface that the shader declares.
    pub fn reflection(&self) -> &Reflection {
        &self.0.reflection
    }
}

impl PartialEq for Shader {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
            || (self.entry_point(), self.spirv()) == (other.entry_point(), other.spirv())
    }
}

impl Eq for Shader {}

impl Hash for Shader {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.hash.hash(state);
    }
}

impl fmt::Debug for Shader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the {} shader \"{}\"", self.stage(), self.name())
    }
}
