//! Files from Maya, 3ds Max, Blender, Revit and ZBrush, against those programs' own OBJ exports.

use glam::{Mat3, Vec3};
use pyrolith_assets::{AlphaMode, Bounds, Model, Slot};
use pyrolith_testing::test_asset;

use super::{Posed, hausdorff};

/// Each of these takes an OBJ file's coordinates to metres with Y up.
const METRE: Mat3 = Mat3::IDENTITY;
const CENTIMETRE: Mat3 = Mat3::from_diagonal(Vec3::splat(0.01));
const INCH_Z_UP: Mat3 = Mat3::from_cols_array(&[0.0254, 0., 0., 0., 0., -0.0254, 0., 0.0254, 0.]);

/// Compares a model with an OBJ file, at a frame of a take at 24 a second.
fn compare(fbx: &str, obj: &str, space: Mat3, frame: Option<(usize, u32)>) {
    let Some(folder) = test_asset("fbx") else { return };
    let model = Model::load(folder.join(format!("{fbx}.fbx"))).unwrap();
    let text = std::fs::read(folder.join(format!("{obj}.obj"))).unwrap();
    let vertex = |line: &str| {
        let numbers = line.strip_prefix("v ")?.split_whitespace().flat_map(str::parse);
        Some(space * Vec3::from_slice(&Vec::from_iter(numbers)))
    };
    let expected = Vec::from_iter(String::from_utf8_lossy(&text).lines().filter_map(vertex));
    let moment = frame.map(|(take, frame)| (take, frame as f32 / 24.0));
    let Bounds { min, max } = Bounds::of(expected.iter().copied());
    let error =
        hausdorff(&Posed::new(&model, moment).points(), &expected) / (max - min).max_element();
    println!("{obj}: {:.5}% of its size", 100.0 * error);
    assert!(error < 1e-3, "{obj} is off by {error} of its size");
}

#[test]
fn pivots_and_geometric_transforms_place_vertices_as_their_authors_did() {
    compare("maya_pivots_7500_ascii", "maya_pivots", CENTIMETRE, None);
    compare("max_geometry_transform_7700_binary", "max_geometry_transform", INCH_Z_UP, None);
}

#[test]
fn a_file_of_version_6100_stands_upright_in_metres() {
    compare("max2009_blob_6100_binary", "max2009_blob", INCH_Z_UP, None);
}

#[test]
fn files_from_revit_and_zbrush_have_their_size() {
    compare("zbrush_vertex_color_7500_ascii", "zbrush_vertex_color", CENTIMETRE, None);
    compare("revit_wall_square_7700_binary", "revit_wall_square", CENTIMETRE, None);
}

#[test]
fn each_take_of_a_skin_from_blender_is_a_clip() {
    for (take, (name, frame)) in [("base", 0), ("spin", 15), ("wiggle", 20)].into_iter().enumerate()
    {
        let obj = format!("blender_279_sausage_{name}_{frame}");
        compare("blender_279_sausage_7400_binary", &obj, METRE, Some((take, frame)));
    }
}

#[test]
fn skins_and_in_betweens_from_maya_agree_at_their_frames() {
    let cases: [(_, _, &[u32]); 3] = [
        ("maya_kenney_character", 7700, &[4, 9]),
        ("maya_blend_inbetween", 7500, &[1, 30, 60, 89]),
        ("maya_dq_weights", 7500, &[10]),
    ];
    for (name, version, frames) in cases {
        for &frame in frames {
            let fbx = format!("{name}_{version}_binary");
            compare(&fbx, &format!("{name}_{frame}"), CENTIMETRE, Some((0, frame)));
        }
    }
}

#[test]
fn the_gltf_material_of_3ds_max_keeps_its_settings_and_embedded_maps() {
    let Some(path) = test_asset("fbx/max_gltf_material_7700_binary.fbx") else { return };
    let found = crate::support::material(&Model::load(path).unwrap());
    assert_eq!((found.alpha_mode, found.normal_scale), (AlphaMode::Mask(0.04), 0.07));
    let slots = [Slot::BaseColor, Slot::MetallicRoughness, Slot::Normal, Slot::Clearcoat];
    assert!(slots.iter().all(|slot| found.textures.contains_key(slot)));
}
