//! The function that fills in a pass's uniform block.

use std::any::Any;

use bytemuck::Pod;

use crate::Bindings;

pub(crate) trait Parameters: Any + Send + Sync {
    /// Replaces `block` with the bytes of the result.
    fn fill(&self, bindings: &mut Bindings, block: &mut Vec<u8>);
}

impl<P: Pod, F: Fn(&mut Bindings) -> P + Send + Sync + 'static> Parameters for F {
    fn fill(&self, bindings: &mut Bindings, block: &mut Vec<u8>) {
        block.clear();
        block.extend_from_slice(bytemuck::bytes_of(&self(bindings)));
    }
}

/// Boxes `parameters`, and reuses `spare` if that box holds a closure of the same type.
pub(crate) fn boxed<F: Parameters>(
    parameters: F,
    spare: Option<Box<dyn Parameters>>,
) -> Box<dyn Parameters> {
    match spare.and_then(|spare| (spare as Box<dyn Any>).downcast::<F>().ok()) {
        Some(mut same) => {
            *same = parameters;
            same
        }
        None => Box::new(parameters),
    }
}
