//! Refined meshes against the limits that the schemes are known to have.

use std::path::Path;

use glam::{Vec2, Vec3};

use super::*;
use crate::LoadOptions;

fn refined(mesh: PolygonMesh, rules: &SubdivisionRules) -> PolygonMesh {
    let options = LoadOptions::default();
    let loading = LoadContext::new(Path::new("a.usda"), &options).unwrap();
    subdivide(mesh, rules, "mesh", &loading).unwrap()
}

fn cube() -> PolygonMesh {
    let corner = |i: u32| Vec3::from([1, 2, 4].map(|bit| if i & bit == 0 { -1.0 } else { 1.0 }));
    PolygonMesh {
        positions: (0..8).map(corner).collect(),
        face_sizes: vec![4; 6],
        corners: vec![0, 2, 3, 1, 4, 5, 7, 6, 0, 1, 5, 4, 2, 6, 7, 3, 0, 4, 6, 2, 1, 3, 7, 5],
        ..PolygonMesh::default()
    }
}

fn with_creases(sharpness: f32) -> SubdivisionRules {
    let edges = (0..8).flat_map(|a| [1, 2, 4].map(|bit| ([a, a ^ bit], sharpness)));
    SubdivisionRules { creases: edges.collect(), ..SubdivisionRules::default() }
}

#[test]
fn a_cube_nears_its_limit_surface() {
    let mesh = refined(cube(), &SubdivisionRules::default());
    assert_eq!(mesh.face_count(), 6 * 256);
    // Halstead, Kass and DeRose, 1993: (n² v + 4 Σ edges + Σ diagonals) / (n (n + 5)).
    assert!(mesh.positions[7].abs_diff_eq(Vec3::splat((9.0 + 4.0 - 1.0) / 24.0), 1e-3));
    let top = mesh.positions.iter().map(|position| position.z).fold(0.0, f32::max);
    // A face's centre starts at 1, and each of the three later steps leaves about a quarter of its error.
    let limit = 68.0 / 81.0;
    assert!((top - limit - (1.0 - limit) / 64.0).abs() < 2e-4, "{top}");
    let normals = mesh.normals.unwrap();
    for (&position, &normal) in mesh.corners.iter().zip(&normals.indices) {
        let outwards = mesh.positions[position as usize].normalize();
        assert!(normals.values[normal as usize].dot(outwards) > 0.98);
    }
}

#[test]
fn creases_run_from_round_to_the_flat_cage() {
    let reach = |sharpness| refined(cube(), &with_creases(sharpness)).positions[7].x;
    let reaches = [0.0, 0.5, 1.0, 1.5, 2.0, 10.0].map(reach);
    assert!(reaches.is_sorted_by(|a, b| a < b), "{reaches:?}");
    assert!((reaches[1] - (reaches[0] + reaches[2]) / 2.0).abs() < 1e-5);
    let sharp = refined(cube(), &with_creases(10.0));
    assert!(sharp.positions.iter().all(|position| position.abs().max_element() == 1.0));
    let normals = sharp.normals.unwrap();
    let is_axial = |&index: &u32| normals.values[index as usize].abs().max_element() > 0.9999;
    assert!(normals.indices.iter().all(is_axial));
}

#[test]
fn an_octahedron_nears_the_limit_of_loops_scheme() {
    let mesh = PolygonMesh {
        positions: [Vec3::AXES, Vec3::AXES.map(|axis| -axis)].concat(),
        corners: vec![0, 1, 2, 1, 3, 2, 3, 4, 2, 4, 0, 2, 1, 0, 5, 3, 1, 5, 4, 3, 5, 0, 4, 5],
        ..PolygonMesh::default()
    };
    let mesh = refined(mesh, &SubdivisionRules { scheme: Scheme::Loop, ..Default::default() });
    // The vertex keeps the share ω / (ω + n), with ω = 3 / (8 β), and its neighbours cancel.
    let omega = 3.0 / (8.0 * 31.0 / 256.0);
    assert!((mesh.positions[0].x - omega / (omega + 4.0)).abs() < 2e-3, "{}", mesh.positions[0]);
}

#[test]
fn attributes_follow_the_surface() {
    let positions: Vec<_> =
        (0..9).map(|i| Vec3::new((i % 3) as f32, (i * i / 9) as f32, 0.0)).collect();
    let corners = vec![0, 1, 4, 3, 1, 2, 5, 4, 3, 4, 7, 6, 4, 5, 8, 7];
    let uvs = corners.iter().map(|&corner: &u32| positions[corner as usize].truncate());
    let weights = positions.iter().flat_map(|at| [(3, at.x / 2.0), (5, 1.0 - at.x / 2.0)]);
    let mesh = PolygonMesh {
        uv_sets: vec![Attribute::new(Rate::FaceVarying, uvs.collect())],
        influences: Influences { per_position: 2, all: weights.collect() },
        morph_targets: vec![crate::MorphTarget::new(positions.clone())],
        face_sizes: vec![4; 4],
        face_slots: vec![0, 1, 2, 3],
        positions,
        corners,
        ..PolygonMesh::default()
    };
    let mesh = refined(mesh, &SubdivisionRules::default());
    assert_eq!(mesh.morph_targets[0].positions, mesh.positions);
    assert_eq!(mesh.face_slots.iter().filter(|&&slot| slot == 2).count(), 256);
    for (index, &position) in (0..).zip(&mesh.corners) {
        let at = mesh.positions[position as usize];
        let uv: Vec2 = mesh.uv_sets[0].at(FaceCorner { face: index / 4, index, position });
        assert!(uv.abs_diff_eq(at.truncate(), 1e-5));
        let own = &mesh.influences.all[position as usize * MAX_INFLUENCES..][..MAX_INFLUENCES];
        let weight: f32 = own.iter().filter(|joint| joint.0 == 3).map(|joint| joint.1).sum();
        assert!((weight - at.x / 2.0).abs() < 1e-5);
    }
}
