//! `KHR_gaussian_splatting` and its drafts.

use glam::{Quat, Vec3};
use pyrolith_assets::{SplatCloud, SplatColorSpace};
use pyrolith_testing::Gltf;
use serde_json::json;

use super::{ROUNDING, assert_alike, cloud, load};
use crate::support::*;

const PRIMITIVE: &str = "/meshes/0/primitives/0";
const EXTENSION: &str = "/meshes/0/primitives/0/extensions/KHR_gaussian_splatting";

fn attribute(name: &str) -> String {
    format!("{PRIMITIVE}/attributes/{}", name.replace(':', "KHR_gaussian_splatting:"))
}

/// Two splats with nothing but their positions.
fn file() -> Gltf {
    let names = ["KHR_gaussian_splatting"];
    let json = json!({
        "asset": {"version": "2.0"},
        "extensionsUsed": names,
        "extensionsRequired": names,
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"mode": 0}]}],
    });
    Gltf::from(json)
        .with(EXTENSION, json!({}))
        .with_floats(&attribute("POSITION"), &[[1., 2., 3.], [4., 5., 6.]])
}

fn draft(scales: [f32; 3]) -> Gltf {
    file()
        .with_floats(&attribute("COLOR_0"), &[[1.0, 0.5, 0.5, 0.25]; 2])
        .with_floats(&attribute("_ROTATION"), &[[0.0, 1.0, 0.0, 0.0]; 2])
        .with_floats(&attribute("_SCALE"), &[scales; 2])
}

fn saved(file: Gltf) -> Folder {
    let folder = Folder::of("a.gltf", "");
    file.write(&folder.path("a.gltf"));
    folder
}

#[test]
fn a_converted_file_agrees_with_its_source() {
    assert_warns(&load("splats.glb"), &[]);
    assert_alike(&load("splats.glb"), &load("source.ply"), ROUNDING);
}

#[test]
fn integers_indices_and_the_colour_space_are_read() {
    let file = file()
        .with_accessor(&attribute(":ROTATION"), 5120, &[[0_i8, 0, 0, 127], [0, -127, 0, 0]])
        .with("/accessors/1/normalized", true.into())
        .with_accessor(&attribute(":OPACITY"), 5123, &[[0_u16], [13107]])
        .with("/accessors/2/normalized", true.into())
        .with_accessor(&attribute(":SCALE"), 5123, &[[1_u16, 1, 1], [1, 2, 300]])
        .with_floats(&attribute(":SH_DEGREE_0_COEF_0"), &[[0.0; 3], [1.0, 2.0, 3.0]])
        .with_accessor(&format!("{PRIMITIVE}/indices"), 5121, &[[1_u8]])
        .with(EXTENSION, json!({"kernel": "ellipse", "colorSpace": "lin_rec709_display"}));
    let model = saved(file).load();
    let found = cloud(&model);
    assert_warns(&model, &[]);
    assert_eq!((found.positions, found.opacities), (vec![Vec3::new(4.0, 5.0, 6.0)], vec![0.2]));
    assert_eq!(found.rotations, [Quat::from_xyzw(0.0, -1.0, 0.0, 0.0)]);
    assert_eq!(
        [found.scales, found.harmonics],
        [[Vec3::new(1., 2., 300.)], [Vec3::new(1., 2., 3.)]]
    );
    assert_eq!(found.color_space, SplatColorSpace::Linear);
}

#[test]
fn drafts_have_other_names_a_plain_colour_and_perhaps_logarithms() {
    let add = |file: Gltf, i| {
        file.with_floats(&attribute(&format!("_SH_DEGREE_1_COEF_{i}")), &[[i as f32; 3]; 2])
    };
    let model = saved((0..3).fold(draft([0.1, 0.2, 0.3]), add)).load();
    let found = cloud(&model);
    assert_warns(&model, &[]);
    assert_eq!((found.opacities[1], found.scales[1]), (0.25, Vec3::new(0.1, 0.2, 0.3)));
    let expected = [Vec3::X * 0.5 / SplatCloud::SH_0, Vec3::ZERO, Vec3::ONE, Vec3::splat(2.0)];
    assert_eq!(found.harmonics_of(1), expected);

    let model = saved(draft([0.0, -1.0, -2.0])).load();
    assert_warns(&model, &["logarithms"]);
    assert_eq!(cloud(&model).scales[0], Vec3::new(0.0, -1.0, -2.0).exp());
}

#[test]
fn what_is_unknown_or_not_finite_is_a_warning_and_what_is_missing_an_error() {
    let odd = draft([1.0; 3])
        .with(EXTENSION, json!({"kernel": "beta", "colorSpace": "p3"}))
        .with_floats(&attribute("_SCALE"), &[[1.0; 3], [f32::NAN; 3]]);
    assert_warns(&saved(odd).load(), &["\"beta\"", "\"p3\"", "1 of its 2 splats"]);
    saved(file()).assert_refused("no colour");
    saved(draft([1.0; 3]).with_floats(&attribute("_SCALE"), &[[1.0; 3]]))
        .assert_refused("no SCALE");
}

#[cfg(feature = "spz")]
#[test]
fn the_declared_bounds_tell_the_axes_of_compressed_splats() {
    use pyrolith_assets::Bounds;
    use pyrolith_testing::WorldSplat;

    const NAME: &str = "KHR_gaussian_splatting_compression_spz_2";
    let bytes = Vec::from_iter(super::fixture("v3.spz").into_iter().map(|byte| [byte]));
    let source = load("v3.spz");
    let as_stored = WorldSplat::of_cloud(&cloud(&source), glam::DAffine3::IDENTITY);
    for expected in [as_stored, WorldSplat::of_model(&source)] {
        let Bounds { min, max } = Bounds::of(expected.iter().map(|splat| splat.position.as_vec3()));
        let positions =
            json!({"componentType": 5126, "count": 12, "type": "VEC3", "min": min, "max": max});
        let file = file()
            .with_accessor(&format!("{EXTENSION}/extensions/{NAME}/bufferView"), 5121, &bytes)
            .with("/accessors/0", positions)
            .with("/extensionsRequired/1", NAME.into());
        WorldSplat::assert_alike(&WorldSplat::of_model(&saved(file).load()), &expected, ROUNDING);
    }
}
