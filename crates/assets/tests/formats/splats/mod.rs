//! Gaussian splats. The fixtures are twelve random splats of degree 3 in `source.ply`, as
//! splat-transform 2.7.1 converts them. Niantic's library wrote `v2.spz` and `degree4.spz` from `v4.spz`.

mod bad_input;
mod gltf;
mod ply;
#[cfg(feature = "spz")]
mod spz;

use std::path::Path;

use glam::{Quat, Vec3};
use pyrolith_assets::{Model, SplatCloud};
use pyrolith_testing::{WorldSplat, test_asset};

use crate::support::*;

/// The errors of arithmetic in floats.
const ROUNDING: [f64; 4] = [1e-5; 4];

fn fixture(name: &str) -> Vec<u8> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/formats/fixtures/splats");
    std::fs::read(folder.join(name)).unwrap()
}

fn load(name: &'static str) -> Model {
    Folder::of(name, fixture(name)).load()
}

fn cloud(model: &Model) -> SplatCloud {
    geometry(model).splat_cloud().unwrap().clone()
}

#[track_caller]
fn assert_alike(found: &Model, expected: &Model, allowed: [f64; 4]) {
    WorldSplat::assert_alike(
        &WorldSplat::of_model(found),
        &WorldSplat::of_model(expected),
        allowed,
    );
}

/// As [`assert_alike`], for a file that has sorted its splats anew.
#[track_caller]
fn assert_alike_in_any_order(found: &Model, expected: &Model, allowed: [f64; 4]) {
    let [found, expected] = [found, expected].map(WorldSplat::of_model);
    let nearest = |splat: &WorldSplat| {
        let distance = |other: &&WorldSplat| other.position.distance(splat.position);
        found.iter().min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap().clone()
    };
    assert_eq!(found.len(), expected.len());
    WorldSplat::assert_alike(&Vec::from_iter(expected.iter().map(nearest)), &expected, allowed);
}

#[test]
fn a_real_capture_is_the_same_in_the_world_from_every_format() {
    let Some(folder) = test_asset("splat") else { return };
    let load = |name: &str| {
        let model = Model::load(folder.join(name)).unwrap();
        assert_warns(&model, &[]);
        model
    };
    let plain = load("derived/guitar.ply");
    assert_eq!(cloud(&plain).len(), 90_854);
    assert_alike(&load("guitar.compressed.ply"), &plain, ROUNDING);
    assert_alike(&load("derived/guitar-opaque.glb"), &load("derived/guitar-opaque.ply"), ROUNDING);
    #[cfg(feature = "spz")]
    {
        // SPZ has no scale below e⁻¹⁰, and no colour that is further than this from grey.
        let reach = glam::DVec3::splat(f64::from(SplatCloud::SH_0) * 0.5 / 0.15);
        let [found, expected] = [&load("derived/guitar.spz"), &plain].map(|model| {
            let mut splats = WorldSplat::of_model(model);
            for splat in &mut splats {
                splat.covariance += glam::DMat3::IDENTITY * 1e-7;
                splat.colors = vec![splat.colors[0].clamp(0.5 - reach, 0.5 + reach)];
            }
            splats
        });
        WorldSplat::assert_alike(&found, &expected, [3e-4, 0.08, 0.003, 0.004]);
    }
}

#[test]
fn a_splat_file_has_linear_scales_and_bytes_for_the_rest() {
    let floats = [1.0_f32, 2.0, 3.0, 0.1, 0.2, 0.3].map(f32::to_le_bytes);
    let row = [floats.as_flattened(), &[255, 51, 0, 102], &[192, 64, 192, 192]].concat();
    let model = Folder::of("a.SPLAT", row.repeat(5000)).load();
    let found = cloud(&model);
    assert_warns(&model, &[]);
    assert_eq!((found.len(), found.degree(), found.opacities[4999]), (5000, 0, 0.4));
    assert_eq!(found.scales[4999], Vec3::new(0.1, 0.2, 0.3));
    assert_eq!(found.rotations[4999], Quat::from_xyzw(-0.5, 0.5, 0.5, 0.5));
    let splat = &WorldSplat::of_model(&model)[0];
    assert_eq!(splat.position.to_array(), [-1.0, -2.0, 3.0]);
    assert!(splat.colors[0].abs_diff_eq([1.0, 0.2, 0.0].into(), 1e-6));
}
