//! Refuses an edit that changes the layout of a block which the running program fills in.

use crate::{Block, Reflection, Result, Shader, Snapshot};

impl Snapshot {
    /// Compiles an edited shader of a pipeline that was first built from `originals`. The call
    /// refuses a new layout of the parameters, of the push constants, or of a struct that they
    /// reach.
    pub fn compile_to_replace(&self, originals: &[Shader]) -> Result<Shader> {
        let shader = self.compile()?;
        match changed_block(shader.reflection(), originals) {
            Some(Block { name, .. }) => Err(self.invalid(format!(
                "the layout of {name} has changed, and the running program still fills in the old \
                 one. Undo that, or change the program too and start it again"
            ))),
            None => Ok(shader),
        }
    }
}

fn changed_block<'a>(new: &'a Reflection, originals: &[Shader]) -> Option<&'a Block> {
    let olds = || originals.iter().map(Shader::reflection);
    let is_new = |pick: fn(&Reflection) -> Option<&Block>| {
        let is_known = |block| olds().filter_map(pick).any(|old| has_same_layout(old, block));
        pick(new).filter(|block| !originals.is_empty() && !is_known(block))
    };
    let is_changed = |block: &&Block| {
        let mut same_name = olds().filter_map(|old| old.structs.get(&block.name)).peekable();
        same_name.peek().is_some() && !same_name.any(|old| has_same_layout(old, block))
    };
    (is_new(|shader| shader.parameters.as_ref()))
        .or_else(|| is_new(|shader| shader.push_constants.as_ref()))
        .or_else(|| new.structs.values().find(is_changed))
}

fn has_same_layout(a: &Block, b: &Block) -> bool {
    let place = |field: &crate::Field| (field.offset, field.ty.size());
    a.fields.iter().map(place).eq(b.fields.iter().map(place))
}
