//! `Debug` for the types that hold closures or GPU objects.

use std::fmt;

use crate::{Bindings, Graph, Program};

impl fmt::Debug for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let passes: Vec<_> = self.passes.iter().map(|pass| pass.name).collect();
        let resources: Vec<_> = self.resources.iter().map(|resource| resource.name).collect();
        f.debug_struct("Graph").field("passes", &passes).field("resources", &resources).finish()
    }
}

impl fmt::Debug for Bindings<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Bindings").field("uses", &self.uses).finish_non_exhaustive()
    }
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sources = self.sources();
        let paths: Vec<_> = sources.iter().map(|source| source.path()).collect();
        f.debug_struct("Program").field("sources", &paths).finish_non_exhaustive()
    }
}
