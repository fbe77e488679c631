//! Autodesk's FBX, binary and text. The library ufbx parses it, and evaluates its curves.

mod blend_shapes;
mod cameras;
mod dual_quaternions;
mod lights;
mod materials;
mod math;
mod meshes;
mod nodes;
mod parse;
mod skins;
mod takes;
mod textures;
mod tracks;

use glam::{DMat3, DVec3};
use ufbx::{CoordinateAxis, Exporter, SceneRoot};

use self::materials::Materials;
use self::takes::Take;
use super::ModelBuilder;
use crate::files::OpenFile;
use crate::loading::{LoadContext, Result};
use crate::{Model, Summary};

/// The program that wrote a file. Each gives some properties a meaning of its own.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Writer {
    /// Blender 2.80 or later, whose materials are principled and whose lamps are in watts.
    Blender,
    OldBlender,
    Maya,
    Other,
}

impl Writer {
    /// The version of the exporter that came with Blender 2.80, as ufbx packs it.
    const PRINCIPLED_EXPORTER: u32 = 4_012_000;

    fn of(metadata: &ufbx::Metadata) -> Self {
        match metadata.exporter {
            Exporter::BlenderBinary if metadata.exporter_version >= Self::PRINCIPLED_EXPORTER => {
                Self::Blender
            }
            Exporter::BlenderBinary | Exporter::BlenderAscii => Self::OldBlender,
            _ if metadata.original_application.name.contains("Maya") => Self::Maya,
            _ => Self::Other,
        }
    }

    fn is_blender(self) -> bool {
        matches!(self, Self::Blender | Self::OldBlender)
    }
}

/// A parsed file. Threads can share the scene but not its elements, so they pass indices.
#[derive(Clone, Copy)]
struct FbxFile<'a> {
    scene: &'a SceneRoot,
    writer: Writer,
    loading: &'a LoadContext<'a>,
}

pub(super) fn read(loading: &LoadContext, file: OpenFile) -> Result<Model> {
    let scene = parse::parse(file, loading)?;
    let file = FbxFile { scene: &scene, writer: Writer::of(&scene.metadata), loading };
    textures::note_references(file);
    if loading.wants_names_only() {
        return Ok(Model::default());
    }
    warn_of_omissions(file);
    let takes = Take::all(file)?;
    let mut materials = Materials::read(file)?;
    let surfaces = meshes::read(file, &materials, &takes)?;

    let mut builder = ModelBuilder::new(loading, upright(file), scene.settings.unit_meters);
    let bindings = nodes::add_all(file, &surfaces, &mut materials, &mut builder)?;
    materials.split_by_tiles(&mut builder.model.nodes)?;
    tracks::add_clips(file, &takes, &bindings, &mut builder)?;
    builder.model.summary = Summary {
        meshes: scene.meshes.len() + scene.nurbs_surfaces.len(),
        materials: scene.materials.len(),
        textures: scene.texture_files.len(),
    };
    Ok(builder.finish())
}

/// The matrix that takes the file's right, up and front to +X, +Y and +Z. It mirrors a left-handed
/// file.
fn upright(file: FbxFile) -> DMat3 {
    let axes = file.scene.settings.axes;
    if !ufbx::coordinate_axes_valid(axes) {
        return DMat3::IDENTITY;
    }
    let [right, up, front] = [axes.right, axes.up, axes.front].map(|axis| match axis {
        CoordinateAxis::PositiveX => DVec3::X,
        CoordinateAxis::NegativeX => DVec3::NEG_X,
        CoordinateAxis::PositiveY => DVec3::Y,
        CoordinateAxis::NegativeY => DVec3::NEG_Y,
        CoordinateAxis::PositiveZ => DVec3::Z,
        CoordinateAxis::NegativeZ | CoordinateAxis::Unknown => DVec3::NEG_Z,
    });
    DMat3::from_cols(right, up, front).transpose()
}

fn warn_of_omissions(FbxFile { scene, loading, .. }: FbxFile) {
    // Beside meshes, curves are a rig's handles, which no renderer draws.
    let curves = scene.line_curves.len() + scene.nurbs_curves.len();
    let omissions = [
        (if scene.meshes.is_empty() { curves } else { 0 }, "curves"),
        (scene.nurbs_trim_surfaces.len(), "trimmed NURBS surfaces"),
        (scene.procedural_geometries.len(), "procedural shapes"),
        (scene.cache_deformers.len(), "vertex caches"),
    ];
    for (_, what) in omissions.into_iter().filter(|&(count, _)| count > 0) {
        loading.warn(format!("its {what} were left out"));
    }
}
