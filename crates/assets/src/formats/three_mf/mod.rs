//! Reads 3MF, with its materials and production extensions, and the settings that slicers add.

mod layers;
mod meshes;
mod package;
mod paint;
mod part;
mod properties;
mod scene;
mod slicers;
mod stream;
mod surfaces;

use self::package::Package;
use crate::files::OpenFile;
use crate::formats::{ModelBuilder, UpAxis};
use crate::loading::{LoadContext, Result};
use crate::{Model, Summary};

pub(super) fn read(loading: &LoadContext, file: OpenFile) -> Result<Model> {
    // A package names nothing outside itself.
    if loading.wants_names_only() {
        return Ok(Model::default());
    }
    let package = Package::read(file.into_bytes()?, loading)?;
    let metres_per_unit = package.parts[Package::ROOT].metres_per_unit;
    let mut builder = ModelBuilder::new(loading, UpAxis::Z.rotation(), metres_per_unit);
    scene::place(&package, &mut builder, loading)?;
    let mut summary = Summary::default();
    for part in &package.parts {
        summary.meshes += part.objects.values().filter(|one| !one.triangles.is_empty()).count();
        summary.materials += part.properties.material_count();
        summary.textures += part.properties.textures.len();
    }
    builder.model.summary = summary;
    Ok(builder.finish())
}
