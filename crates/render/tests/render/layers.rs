//! Blending and glass.

use glam::{Quat, Vec3};
use pyrolith_assets::{AlphaMode, Material, Transform};
use pyrolith_scene::Scene;

use crate::support::*;

fn blended(color: Vec3, alpha: f32) -> Material {
    changed(Material::unlit(color), |m| m.base_color.w = alpha).with_alpha_mode(AlphaMode::Blend)
}

#[test]
fn intersecting_quads_blend_in_the_order_of_each_pixel() {
    let mut scene = Scene::new();
    for (color, alpha, turn) in [(Vec3::X, 0.5, 0.5), (Vec3::Y, 0.25, -0.5)] {
        let turned = Transform::IDENTITY.with_rotation(Quat::from_rotation_y(turn));
        add(&mut scene, quad(2.0), blended(color, alpha), turned);
    }
    // Opaque, behind both in the top half. It hides a third blended layer.
    add(&mut scene, quad(1.0), glowing(Vec3::Z), Transform::at([0.0, 1.0, -2.0]));
    add(&mut scene, quad(1.0), blended(Vec3::ONE, 0.9), Transform::at([0.0, 1.0, -3.0]));
    for rasterizer in RASTERIZERS {
        let image = render(&scene, square_on(), &plain_with(rasterizer), [64; 2]);
        for [x, y] in pixels_of(&image) {
            let [red, green] = if x < 32 { [0.5, 0.25 * 0.5] } else { [0.5 * 0.75, 0.25] };
            let (blue, alpha) = if y < 32 { (0.375, 1.0) } else { (0.0, 0.625) };
            assert_light(&image, [x, y], [red, green, blue], 0.002);
            assert_eq!(image.pixel(x, y)[3], alpha);
        }
    }
}

/// More fragments than there is room for at first.
#[test]
fn a_deep_shuffled_stack_is_blended_whole_and_in_order() {
    let mut random = fastrand::Rng::with_seed(12);
    let mut stack: Vec<_> =
        (0..150).map(|i| (i, Vec3::from([(); 3].map(|_| random.f32())))).collect();
    let expected = stack.iter().fold(Vec3::ZERO, |behind, &(_, color)| behind.lerp(color, 0.02));
    random.shuffle(&mut stack);
    let mut scene = Scene::new();
    for (place, color) in stack {
        add(
            &mut scene,
            quad(1.0),
            blended(color, 0.02),
            Transform::at(Vec3::Z * place as f32 * 0.01),
        );
    }
    let image = render(&scene, square_on(), &plain(), [128; 2]);
    pixels_of(&image).for_each(|pixel| assert_light(&image, pixel, expected, 0.003));
}

/// A wall that is white to the right of x = 0, behind a pane.
fn edge_behind(glass: Material, at: Transform) -> pyrolith_assets::HdrImage {
    let mut scene = scene_of(quad(4.0), glowing(Vec3::ZERO));
    add(&mut scene, quad(2.0), glowing(Vec3::ONE), Transform::at([2.0, 0.0, 0.1]));
    add(&mut scene, quad(1.5), glass, Transform { translation: Vec3::Z * 2.0, ..at });
    render(&scene, square_on(), &plain(), [128; 2])
}

#[test]
fn glass_tints_absorbs_and_blurs_what_is_behind_it() {
    let (tint, after_a_metre) = (Vec3::new(1.0, 0.8, 0.5), Vec3::new(0.5, 0.9, 1.0));
    let thick = changed(Material::glass(tint, 0.0), |m| {
        (m.thickness, m.attenuation_color, m.attenuation_distance) = (1.0, after_a_metre, 1.0);
    });
    let image = edge_behind(thick, Transform::IDENTITY.with_scale(Vec3::splat(2.0)));
    assert_light(&image, [63, 64], Vec3::ZERO, 0.1);
    assert_light(&image, [64, 64], 0.96 * tint * after_a_metre.powf(2.0), 0.005);

    let blurred_columns = |roughness| {
        let image = edge_behind(Material::glass(Vec3::ONE, roughness), Transform::IDENTITY);
        (0..128).filter(|&x| (0.1..0.85).contains(&image.pixel(x, 64)[0])).count()
    };
    let widths = [0.0, 0.4, 0.6].map(blurred_columns);
    assert!(widths[0] == 0 && widths[1] > 1 && widths[2] > 2 * widths[1], "{widths:?}");
}

#[test]
fn a_slab_shifts_each_colour_as_snells_law_says() {
    let (angle, thickness, dispersion) = (0.8f32, 1.0, 10.0);
    let slab = changed(Material::glass(Vec3::ONE, 0.0), |m| {
        (m.thickness, m.dispersion) = (thickness, dispersion)
    });
    let image = edge_behind(slab, Transform::IDENTITY.with_rotation(Quat::from_rotation_y(angle)));
    for channel in 0..3 {
        let index = 1.5 + (channel as f32 - 1.0) * 0.5 * 0.025 * dispersion;
        let shift = thickness * (angle - (angle.sin() / index).asin()).sin();
        let edge = (0..128).position(|x| image.pixel(x, 64)[channel] > 0.47).unwrap();
        assert!((edge as f32 - 64.0 * (1.0 + shift)).abs() < 1.0, "{channel}: {edge}");
    }
}

#[test]
fn frosted_glass_blurs_a_blended_surface_as_it_does_an_opaque_one() {
    let [opaque, blended] = [AlphaMode::Opaque, AlphaMode::Blend].map(|mode| {
        let mut scene = scene_of(quad(0.3), Material::unlit(Vec3::X).with_alpha_mode(mode));
        add(&mut scene, quad(1.0), Material::glass(Vec3::ONE, 0.6), Transform::at(Vec3::Z));
        render(&scene, square_on(), &plain(), [64; 2])
    });
    assert!(opaque.pixel(44, 32)[0] > 0.05);
    pixels_of(&opaque).for_each(|p| assert_light(&blended, p, light_at(&opaque, p), 0.005));
}

#[test]
fn glass_over_a_transparent_background_hides_the_environment_and_is_exact_over_white() {
    // The environment is red behind the pane, and black on the side that it reflects.
    let settings = surrounded_by(|d| Vec3::X * 5.0 * f32::from(d.z < -0.5));
    with_renderer(|renderer| {
        for tint in [Vec3::ONE, Vec3::new(0.2, 0.5, 0.9)] {
            let scene = scene_of(quad(1.0), Material::glass(tint, 0.0));
            for settings in both_integrators(settings.clone(), 256) {
                let found =
                    mean(&renderer.render_linear(&scene, &square_on(), &settings, [4; 2]).unwrap());
                assert!((found.w - (1.0 - 0.96 * tint.x)).abs() < 0.01, "{found}");
                assert_near(found + (1.0 - found.w), tint * 0.96, 0.02);
            }
        }
    });
}
