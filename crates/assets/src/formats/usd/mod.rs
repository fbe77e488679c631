//! Not written yet.

use crate::Model;
use crate::files::OpenFile;
use crate::loading::{LoadContext, LoadError, Result};

pub(super) fn read(_: &LoadContext, _: OpenFile) -> Result<Model> {
    Err(LoadError::unsupported("its format is not read yet", "Convert it to glTF with Blender"))
}
