//! What compute and graphics pipelines share: shaders, constants, and the blocks that feed them.

use std::collections::BTreeMap;

use pyrolith_shader::{Block, Reflection, Shader, Stage};

use crate::Fields;

/// The value of a specialization constant: a `u32`, `i32`, `f32` or `bool`.
#[doc(alias = "SpecializationConstant")]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Constant(pub(crate) u32);

impl From<u32> for Constant {
    fn from(value: u32) -> Self {
        Self(value)
    }
}

impl From<i32> for Constant {
    fn from(value: i32) -> Self {
        Self(value.cast_unsigned())
    }
}

impl From<f32> for Constant {
    fn from(value: f32) -> Self {
        Self(value.to_bits())
    }
}

impl From<bool> for Constant {
    fn from(value: bool) -> Self {
        Self(value.into())
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Program {
    pub name: String,
    /// The shaders, in the order in which they run. Only a ray pipeline has several of one stage.
    pub shaders: Vec<Shader>,
    pub constants: BTreeMap<u32, Constant>,
    pub push_constants: Option<Fields>,
    pub parameters: Option<Fields>,
}

impl Program {
    pub fn set_shader(&mut self, shader: &Shader) {
        match self.shaders.binary_search_by_key(&shader.stage(), Shader::stage) {
            Ok(index) => self.shaders[index] = shader.clone(),
            Err(index) => self.shaders.insert(index, shader.clone()),
        }
    }

    pub fn stage(&self, stage: Stage) -> Option<&Shader> {
        self.shaders.iter().find(|shader| shader.stage() == stage)
    }

    /// The largest size that any of the shaders declares for a block.
    pub fn block_bytes(&self, block: fn(&Reflection) -> &Option<Block>) -> u32 {
        let blocks = self.shaders.iter().filter_map(|shader| block(shader.reflection()).as_ref());
        blocks.map(Block::size).max().unwrap_or(0)
    }
}
