//! LAS, LAZ, PCD and columns of text.

#[cfg(feature = "las")]
mod las;
#[cfg(feature = "las")]
mod laz;
mod pcd;
mod xyz;

use glam::{Affine3A, DVec3, Vec3};
use pyrolith_assets::{LoadOptions, Model};

use crate::mutations::mutated;
use crate::support::*;

/// Three points, with their 8-bit colours and their normals.
const POSITIONS: [[f64; 3]; 3] = [[1.5, -2.0, 3.0], [4.0, 5.25, 6.0], [7.0, 8.0, -9.5]];
const COLORS: [[u8; 3]; 3] = [[255, 204, 153], [51, 0, 102], [153, 153, 204]];
const NORMALS: [[f32; 3]; 3] = [[0.0, 0.0, 1.0], [0.6, 0.8, 0.0], [0.0, -1.0, 0.0]];

#[derive(Debug, PartialEq)]
struct Point {
    position: DVec3,
    color: Option<[u8; 3]>,
    normal: Option<Vec3>,
}

/// A model's points in the world, from the least x to the greatest.
fn points(model: &Model) -> Vec<Point> {
    let encode = |linear: f32| {
        let code =
            if linear < 0.003 { 12.92 * linear } else { 1.055 * linear.powf(1.0 / 2.4) - 0.055 };
        (255.0 * code).round() as u8
    };
    let nodes = model.nodes().iter();
    let world = nodes.fold(Affine3A::IDENTITY, |above, node| above * node.transform.matrix());
    let mut points = Vec::new();
    for part in primitives(model) {
        let geometry = part.geometry.get();
        let vertices = geometry.vertices();
        points.extend(vertices.positions.iter().enumerate().map(|(i, &position)| Point {
            position: model.origin() + world.transform_point3(position).as_dvec3(),
            color: vertices.colors.get(i).map(|color| color.truncate().to_array().map(encode)),
            normal: vertices.normals.get(i).copied(),
        }));
    }
    points.sort_by(|a, b| a.position.x.total_cmp(&b.position.x));
    points
}

#[track_caller]
fn assert_positions(model: &Model, expected: &[[f64; 3]], tolerance: f64) {
    let points = points(model);
    assert_eq!(points.len(), expected.len());
    for (point, &expected) in points.iter().zip(expected) {
        assert!(
            point.position.abs_diff_eq(expected.into(), tolerance),
            "{point:?} for {expected:?}"
        );
    }
}

/// The model has the three points, with these attributes and no others.
#[track_caller]
fn assert_sample(model: &Model, has_colors: bool, has_normals: bool, case: &str) {
    assert_positions(model, &POSITIONS, 0.0);
    for (i, point) in points(model).iter().enumerate() {
        assert_eq!(point.color, has_colors.then_some(COLORS[i]), "{case}");
        let is_right = point.normal.map(|normal| normal.abs_diff_eq(NORMALS[i].into(), 1e-6));
        assert_eq!(is_right, has_normals.then_some(true), "{case}");
    }
}

/// Whatever is done to the file, it is refused by name or has finite points. Half of the changes keep
/// its length, so that they reach beyond the checks of a binary file's sizes.
fn assert_survives_damage(name: &'static str, clean: &[u8]) {
    let mut random = fastrand::Rng::with_seed(21);
    let mut folder = Folder::of(name, "");
    for round in 0..400 {
        let mut bytes = clean.to_vec();
        if round % 2 == 0 {
            bytes = mutated(clean, &mut random);
        } else {
            bytes[random.usize(..clean.len())] = random.choice([0, 1, 0x7F, 0xFF]).unwrap();
        }
        folder = folder.with(name, bytes);
        match folder.load_with(&LoadOptions::default()) {
            Ok(model) => assert!(points(&model).iter().all(|point| point.position.is_finite())),
            Err(error) => assert!(error.to_string().contains(name), "{error}"),
        }
    }
}
