//! Primvars, subsets, curves, cameras and lights.

use std::f32::consts::PI;

use glam::{Vec2, Vec3};
use pyrolith_assets::{AlphaMode, Lens, LightKind, Topology};

use super::*;

/// Two unit squares, side by side.
const STRIP: &str =
    "point3f[] points = [(0, 0, 0), (1, 0, 0), (2, 0, 0), (0, 1, 0), (1, 1, 0), (2, 1, 0)]
    int[] faceVertexCounts = [4, 4]
    int[] faceVertexIndices = [0, 1, 4, 3, 1, 2, 5, 4]\n";

#[test]
fn each_interpolation_puts_indexed_values_where_they_belong() {
    // Each is red on the left edge, and blue on the right one.
    for (interpolation, indices) in [
        ("uniform", "1, 0"),
        ("vertex", "1, 1, 0, 1, 1, 0"),
        ("varying", "1, 0, 0, 1, 0, 0"),
        ("faceVarying", "1, 0, 0, 1, 1, 0, 0, 1"),
    ] {
        let model = stage(&format!(
            "def Mesh 'A' {{ {STRIP}
                color3f[] primvars:displayColor = [(0, 0, 1), (1, 0, 0)] (interpolation = '{interpolation}')
                int[] primvars:displayColor:indices = [{indices}]
                float[] primvars:displayOpacity = [0.5, 1] (interpolation = 'uniform') }}"
        ))
        .load();
        assert_warns(&model, &[]);
        assert_eq!(material(&model).alpha_mode, AlphaMode::Blend);
        let geometry = geometry(&model);
        let vertices = geometry.vertices();
        for (position, color) in
            vertices.positions.iter().zip(&vertices.colors).filter(|(p, _)| p.x != 1.0)
        {
            let expected =
                if position.x == 0.0 { [1.0, 0.0, 0.0, 0.5] } else { [0.0, 0.0, 1.0, 1.0] };
            assert_eq!(color.to_array(), expected, "{interpolation}");
        }
    }
}

#[test]
fn holes_are_open_and_a_left_handed_mesh_faces_the_other_way() {
    let model = stage(&format!("def Mesh 'A' {{ {STRIP} int[] holeIndices = [0] uniform token orientation = 'leftHanded' }}")).load();
    let geometry = geometry(&model);
    assert_eq!(geometry.triangle_count(), 2);
    assert!(triangles(&geometry).all(|[a, b, c]| a.x >= 1.0 && (b - a).cross(c - a).z < 0.0));
    assert!(geometry.vertices().normals.iter().all(|&normal| normal == Vec3::NEG_Z));
}

#[test]
fn a_mesh_is_subdivided_if_it_says_so_or_has_creases() {
    let crease =
        "int[] creaseIndices = [0, 1] int[] creaseLengths = [2] float[] creaseSharpnesses = [2]";
    for (tags, is_subdivided) in [
        ("", false),
        ("uniform token subdivisionScheme = 'none'", false),
        ("uniform token subdivisionScheme = 'catmullClark'", true),
        (crease, true),
    ] {
        let model = stage(&format!("def Mesh 'A' {{ QUAD {tags} }}")).load();
        assert_eq!(model.triangle_count() > 2, is_subdivided, "{tags}");
    }
}

#[test]
fn curves_reach_the_ends_that_their_basis_gives() {
    for (basis, wrap, ends) in [
        ("bezier", "nonperiodic", [0.0, 3.0]),
        ("bspline", "nonperiodic", [1.0, 2.0]),
        ("catmullRom", "nonperiodic", [1.0, 2.0]),
        ("bspline", "pinned", [0.0, 3.0]),
    ] {
        let model = stage(&format!(
            "def BasisCurves 'A' {{ uniform token basis = '{basis}' uniform token wrap = '{wrap}'
                int[] curveVertexCounts = [4]
                point3f[] points = [(0, 0, 0), (1, 1, 0), (2, 1, 0), (3, 0, 0)] }}"
        ))
        .load();
        let geometry = geometry(&model);
        let xs = || geometry.vertices().positions.iter().map(|position| position.x);
        let found = Vec2::new(xs().fold(9.0, f32::min), xs().fold(0.0, f32::max));
        assert_eq!(geometry.topology(), Topology::Lines);
        assert!(found.abs_diff_eq(ends.into(), 1e-5), "{basis} {wrap}: {found}");
    }
    let model = stage("def Points 'A' { point3f[] points = [(0, 0, 0), (1, 1, 0)] }").load();
    assert_eq!(geometry(&model).topology(), Topology::Points);
}

#[test]
fn lenses_and_lights_are_in_metres_and_photometric_units() {
    let text = "#usda 1.0
        def Sphere 'ball' {} def Cone 'cone' {} def Capsule 'pill' {} def Cylinder 'can' {}
        def Camera 'camera' { float focalLength = 10 float verticalAperture = 20 float2 clippingRange = (50, 900) }
        def RectLight 'rect' { float inputs:width = 200 float inputs:height = 50 float inputs:intensity = 3
            float inputs:exposure = 1 float3 xformOp:scale = (2, 1, 1) uniform token[] xformOpOrder = ['xformOp:scale'] }
        def SphereLight 'spot' { float radius = 100 float inputs:shaping:cone:angle = 30 }
        def DistantLight 'sun' { float inputs:intensity = 7 bool inputs:normalize = 1 }
        def DomeLight 'sky' {}";
    let model = Folder::of("a.usda", text).load();
    assert_warns(&model, &["\"/sky\" is a DomeLight"]);
    assert_eq!(model.cameras()[0].lens, Lens::perspective(PI / 2.0, 0.5));
    let [rect, spot, sun] = ["rect", "spot", "sun"].map(|name| node(&model, name).light.unwrap());
    assert!(matches!(rect.kind, LightKind::Rectangle { width: 4.0, height: 0.5, .. }));
    assert!(
        matches!(spot.kind, LightKind::Spot { outer_angle, .. } if outer_angle == 30f32.to_radians())
    );
    let intensities = Vec3::new(rect.intensity, spot.intensity, sun.intensity);
    assert!(intensities.abs_diff_eq(Vec3::new(12.0, PI, 7.0), 1e-4), "{intensities}");
}
