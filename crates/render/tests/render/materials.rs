//! Each material extension against its specification.

use std::f32::consts::{FRAC_PI_2, PI};

use glam::Vec3;
use pyrolith_assets::{AlphaMode, HdrImage, Light, Material, Transform, shapes};
use pyrolith_scene::Scene;

use crate::support::*;

fn in_furnace(material: Material) -> HdrImage {
    render(&scene_of(quad(1.0), material), square_on(), &surrounded_by(|_| Vec3::ONE), [1; 2])
}

fn under_sun(material: Material, from: impl Into<Vec3>) -> HdrImage {
    let mut scene = scene_of(quad(1.0), material);
    scene.spawn(shining_from(from)).with(Light::directional(1.0));
    render(&scene, square_on(), &plain(), [1; 2])
}

fn black() -> Material {
    Material::dielectric(Vec3::ZERO, 0.0)
}

#[test]
fn reflectance_head_on_follows_the_index_the_specular_factors_and_the_coat() {
    let tint = Vec3::new(1.0, 0.5, 2.0);
    let cases = [
        (changed(black(), |m| m.ior = 2.0), Vec3::splat(1.0 / 9.0)),
        (changed(black(), |m| (m.specular, m.specular_color) = (0.5, tint)), tint * 0.02),
        (changed(black(), |m| m.clearcoat = 0.5), Vec3::splat(0.02 + 0.98 * 0.04)),
        (
            changed(black(), |m| (m.specular_glossiness, m.specular_color) = (true, tint / 4.0)),
            tint / 4.0,
        ),
        (changed(Material::unlit(tint / 2.0), |m| m.emissive = Vec3::ONE), tint / 2.0),
        (changed(lambert(0.0), |m| (m.emissive, m.emissive_strength) = (tint, 8.0)), tint * 8.0),
    ];
    for (material, expected) in cases {
        assert_light(&in_furnace(material), [0, 0], expected, 0.01);
    }
}

/// Green light cancels in a film of a quarter wave whose index is the root of the base's, and does
/// not notice one of half a wave.
#[test]
fn a_thin_film_interferes_by_its_thickness() {
    let reflected = |waves: f32| {
        let index = 1.5f32.sqrt();
        let coated = changed(black(), |m| {
            (m.iridescence, m.iridescence_ior) = (1.0, index);
            m.iridescence_thickness = [waves * 550.0 / index; 2];
        });
        light_at(&in_furnace(coated), [0, 0]).y
    };
    assert!(reflected(0.25) < 0.003 && (reflected(0.5) - 0.04).abs() < 0.003);
}

#[test]
fn anisotropy_stretches_a_highlight_along_the_turned_tangent() {
    let (alpha, strength, tilt) = (0.09f32, 0.6f32, 0.2f32);
    let wide = alpha + (1.0 - alpha) * strength * strength;
    for (rotation, along, across) in [(0.0, Vec3::X, Vec3::Y), (FRAC_PI_2, Vec3::Y, Vec3::X)] {
        let brushed = changed(Material::metal(Vec3::ONE, alpha.sqrt()), |m| {
            (m.anisotropy, m.anisotropy_rotation) = (strength, rotation);
        });
        for (side, width) in [(along, wide), (across, alpha)] {
            let (sin, cos) = (2.0 * tilt).sin_cos();
            let distribution = 1.0
                / (PI * alpha * wide * ((tilt.sin() / width).powi(2) + tilt.cos().powi(2)).powi(2));
            let expected = distribution * 0.5 / (cos + (width * sin).hypot(cos)) * cos;
            let image = under_sun(brushed.clone(), side * sin + Vec3::Z * cos);
            assert_light(&image, [0, 0], Vec3::splat(expected), 0.02);
        }
    }
}

#[test]
fn diffuse_transmission_passes_its_share_of_the_light_from_behind() {
    let tint = Vec3::new(1.0, 0.5, 0.25);
    let leaf = changed(lambert(0.8), |m| {
        (m.diffuse_transmission, m.diffuse_transmission_color) = (0.25, tint)
    });
    assert_light(&under_sun(leaf.clone(), Vec3::NEG_Z), [0, 0], tint * 0.25 / PI, 0.005);
    assert_light(&under_sun(leaf, Vec3::Z), [0, 0], Vec3::splat(0.75 * 0.8 / PI), 0.005);
}

/// Layers are shaded by one pipeline with the features of them all.
#[test]
fn features_that_a_material_lacks_do_not_change_it() {
    let paint = Material::dielectric([0.8, 0.3, 0.1], 0.4);
    let everything = changed(Material::glass(Vec3::ONE, 0.2), |m| {
        (m.clearcoat, m.iridescence, m.anisotropy, m.diffuse_transmission) = (1.0, 1.0, 1.0, 1.0);
        (m.sheen_color, m.ior, m.thickness, m.dispersion) = (Vec3::ONE, 1.3, 1.0, 1.0);
    });
    let glossy = changed(black(), |m| m.specular_glossiness = true);
    let [alone, among] = [AlphaMode::Opaque, AlphaMode::Blend].map(|mode| {
        let mut scene = Scene::new();
        add(
            &mut scene,
            shapes::sphere(0.9),
            paint.clone().with_alpha_mode(mode),
            Transform::IDENTITY,
        );
        for other in [&everything, &glossy, &Material::unlit(Vec3::ONE)] {
            add(
                &mut scene,
                quad(1.0),
                other.clone().with_alpha_mode(mode),
                Transform::at(Vec3::X * 9.0),
            );
        }
        scene.spawn(shining_from([1.0, 1.0, 1.0])).with(Light::directional(2.0));
        render(&scene, square_on(), &surrounded_by(|d| d.abs()), [32; 2])
    });
    pixels_of(&alone).for_each(|pixel| assert_light(&among, pixel, light_at(&alone, pixel), 0.005));
}
