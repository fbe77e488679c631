//! USD: text, crates and packages.
//!
//! The `openusd` crate parses each [`layer`] and composes the [`stage`]. A walk of its [`hierarchy`]
//! then gives [`items`], with the [`geometry`] and the [`shading`] that they need. Those two are built
//! in parallel, since only they need nothing more of the stage.

mod files;
mod geometry;
mod gprim;
mod hierarchy;
mod inherited;
mod instancer;
mod items;
mod keys;
mod layer;
mod optics;
mod shading;
mod skel;
mod stage;
mod xform;

use self::files::Files;
use self::hierarchy::Walk;
use self::shading::MaterialMaker;
use self::stage::Stage;
use super::{ModelBuilder, UpAxis};
use crate::Model;
use crate::files::OpenFile;
use crate::loading::{LoadContext, Result, contained};

/// A stage that states no unit is in centimetres.
const FALLBACK_METRES_PER_UNIT: f64 = 0.01;

pub(super) fn read(loading: &LoadContext, file: OpenFile) -> Result<Model> {
    let bytes = file.into_bytes()?;
    contained("USD", || {
        let files = Files::new(loading);
        let stage = Stage::open(&files, bytes)?;
        if loading.wants_names_only() {
            return Ok(Model::default());
        }
        convert(stage, &files)
    })
}

fn convert(mut stage: Stage, files: &Files) -> Result<Model> {
    let loading = files.loading;
    let is_z_up =
        stage.metadata::<String>("upAxis").is_some_and(|axis| axis.eq_ignore_ascii_case("z"));
    let up = if is_z_up { UpAxis::Z } else { UpAxis::Y };
    let unit = stage.metadata("metersPerUnit").unwrap_or(FALLBACK_METRES_PER_UNIT);
    let mut builder = ModelBuilder::new(loading, up.rotation(), unit);
    builder.model.variants = std::mem::take(&mut stage.variants);

    let mut walk = Walk::new(&stage, builder.model.nodes[ModelBuilder::ROOT].transform.scale.x);
    let roots = walk.roots()?;
    let Walk { gprims, looks, .. } = walk;
    let mut failures = std::mem::take(&mut stage.missing_layers);

    builder.model.summary.meshes = gprims.sources.len();
    builder.model.summary.materials = looks.authored_count();
    builder.model.lacks_materials = looks.lacks_materials;
    let maker = MaterialMaker::new(files, &looks.all);
    let (mut geometries, mut materials) = (Ok(Vec::new()), Ok(Vec::new()));
    rayon::in_place_scope(|scope| {
        scope.spawn(|_| geometries = geometry::build_all(gprims.sources, &mut failures, loading));
        scope.spawn(|_| materials = maker.make_all(&gprims.finishes));
        // A stage of many prims takes long to free, and only this thread may do that.
        drop(stage);
    });
    let (geometries, materials) = (geometries?, materials?);
    let meshes = gprims.meshes.iter().map(|(geometry, finishes)| {
        geometries[*geometry].with_materials(|slot| materials[finishes[slot as usize]].clone())
    });
    items::add_nodes(&roots, &Vec::from_iter(meshes), &mut builder, loading)?;
    maker.split_udim_tiles(&mut builder.model.nodes, &gprims.finishes, &materials)?;
    builder.model.summary.textures = maker.image_count();
    // What was a warning is an error if it leaves nothing to draw.
    match failures.into_iter().next() {
        Some(failure) if !builder.model.has_geometry() => Err(failure),
        _ => Ok(builder.finish()),
    }
}
