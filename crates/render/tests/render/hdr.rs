//! HDR10 and scRGB, on targets with no display, against the standards' maths.

use glam::{DMat3, DVec3, Vec3};
use pyrolith_assets::{Material, Transform};
use pyrolith_gpu::{
    Access, Buffer, ColorSpace, CommandList, Format, Image, ImageDesc, ImageUsage, Layout, Memory,
    Transition,
};
use pyrolith_render::{Background, Error, Hdr, Renderer, ToneMap, Viewport};
use pyrolith_scene::Scene;

use crate::support::*;

const SIZE: [u32; 2] = [4, 4];
const LIGHTS: [[f32; 3]; 6] = [
    [0.001, 0.001, 0.001],
    [0.18, 0.18, 0.18],
    [1.0, 0.0, 0.0],
    [0.1, 3.0, 0.2],
    [0.0, 0.5, 7.5],
    [900.0, 900.0, 900.0],
];

fn hdr() -> Option<Hdr> {
    Hdr::new(200.0, 1600.0)
}

fn draw(renderer: &mut Renderer, light: [f32; 3], curve: ToneMap, hdr: Option<Hdr>) -> Viewport {
    let (mut settings, mut viewport, mut scene) = (plain(), Viewport::new(SIZE), Scene::new());
    let material: Material = glowing(light);
    add(&mut scene, quad(2.0), material, Transform::IDENTITY);
    (settings.tone_map, settings.background) = (curve, Background::Color([0; 3]));
    viewport.set_hdr(hdr);
    renderer.draw(&scene, &square_on(), &settings, &mut viewport).unwrap();
    viewport
}

fn target(renderer: &Renderer, format: Format) -> Image {
    let desc = ImageDesc::new(SIZE, format).with_usage(ImageUsage::ATTACHMENT | ImageUsage::COPY);
    Image::new(renderer.device(), "target", desc).unwrap()
}

/// The first eight bytes of the encoded picture.
fn encoded(renderer: &mut Renderer, viewport: &Viewport, space: ColorSpace) -> u64 {
    let (target, device) = (target(renderer, space.formats()[0]), renderer.device().clone());
    renderer.encode(viewport, space, &target).unwrap();
    let bytes = Buffer::new(&device, "bytes", target.desc().bytes(), Memory::Readback).unwrap();
    let mut commands = CommandList::new(&device).unwrap();
    let source = Transition::new(&target, Layout::General, Layout::CopySource);
    commands.barrier(Access::ANY, Access::COPY_READ, &[source]).unwrap();
    commands.copy_image_to_buffer(&target, &bytes).unwrap();
    commands.barrier(Access::COPY_WRITE, Access::HOST_READ, &[]).unwrap();
    device.wait(commands.submit().unwrap()).unwrap();
    bytes.read(0, 1).unwrap()[0]
}

fn sc_rgb_nits(renderer: &mut Renderer, viewport: &Viewport) -> Vec3 {
    let bits = encoded(renderer, viewport, ColorSpace::ScRgb);
    let half = |bits: u64| match ((bits >> 10) & 31, (bits & 1023) as f32 / 1024.0) {
        (0, fraction) => fraction * 2f32.powi(-14),
        (exponent, fraction) => (1.0 + fraction) * 2f32.powi(exponent as i32 - 15),
    };
    Vec3::from([0, 16, 32].map(|shift| half(bits >> shift))) * 80.0
}

/// From a standard's chromaticities and D65, as SMPTE RP 177 derives it.
fn xyz_from_rgb(primaries: [[f64; 2]; 3]) -> DMat3 {
    let xyz = |[x, y]: [f64; 2]| DVec3::new(x, y, 1.0 - x - y) / y;
    let [red, green, blue] = primaries.map(xyz);
    let unscaled = DMat3::from_cols(red, green, blue);
    unscaled * DMat3::from_diagonal(unscaled.inverse() * xyz([0.3127, 0.3290]))
}

/// ST 2084's EOTF, which is the inverse of what the shader computes.
fn nits_of(code: f64) -> f64 {
    let power = (code.clamp(0.0, 1023.0) / 1023.0).powf(1.0 / 78.84375);
    let ratio = (power - 0.8359375).max(0.0) / (18.8515625 - 18.6875 * power);
    10_000.0 * ratio.powf(1.0 / 0.1593017578125)
}

#[test]
fn hdr10_is_within_one_code_of_st_2084_in_bt_2020() {
    let bt2020 = xyz_from_rgb([[0.708, 0.292], [0.170, 0.797], [0.131, 0.046]]);
    let wide_from_narrow =
        bt2020.inverse() * xyz_from_rgb([[0.64, 0.33], [0.3, 0.6], [0.15, 0.06]]);
    with_renderer(|renderer| {
        for light in LIGHTS {
            let viewport = draw(renderer, light, ToneMap::Linear, hdr());
            let bits = encoded(renderer, &viewport, ColorSpace::Hdr10);
            let nits = (Vec3::from(light).as_dvec3() * 200.0).min(DVec3::splat(1600.0));
            for (channel, expected) in (wide_from_narrow * nits).to_array().iter().enumerate() {
                let code = ((bits >> (10 * channel)) & 1023) as f64;
                let near = nits_of(code - 1.0)..=nits_of(code + 1.0);
                assert!(near.contains(expected), "{light:?}: {expected} is not in {near:?}");
            }
        }
    });
}

#[test]
fn sc_rgb_is_linear_in_units_of_80_nits_up_to_the_peak() {
    with_renderer(|renderer| {
        for light in LIGHTS {
            let viewport = draw(renderer, light, ToneMap::Linear, hdr());
            let expected = (Vec3::from(light) * 200.0).min(Vec3::splat(1600.0));
            let found = sc_rgb_nits(renderer, &viewport);
            assert!((found - expected).abs().cmple(expected * 0.005).all(), "{light:?}: {found}");
        }
    });
}

#[test]
fn each_curve_keeps_its_middle_tones_and_takes_its_highlights_towards_the_peak() {
    with_renderer(|renderer| {
        for curve in [ToneMap::Neutral, ToneMap::Aces, ToneMap::Agx] {
            let ordinary = draw(renderer, [0.3; 3], curve, None);
            let middle = 200.0 * linear(renderer.read(&ordinary).unwrap().pixel(0, 0)[1]);
            let nits = [0.3, 2.0, 8.0, 5000.0].map(|light| {
                let viewport = draw(renderer, [light; 3], curve, hdr());
                sc_rgb_nits(renderer, &viewport).y
            });
            assert!((nits[0] / middle - 1.0).abs() < 0.02, "{curve:?}: {nits:?} and {middle}");
            assert!(nits.is_sorted_by(|a, b| a < b) && nits[2] > 200.0, "{curve:?}: {nits:?}");
            // AgX itself ends a little below white, and so a quarter below the peak.
            let least = if curve == ToneMap::Agx { 1150.0 } else { 1590.0 };
            assert!((least..1605.0).contains(&nits[3]), "{curve:?}: {nits:?}");
            // The Khronos curve, with 8 in place of the 1 that it approaches.
            let neutral = 200.0 * (8.0 - (8.0f32 - 0.76).powi(2) / (8.0 - 0.04 + 8.0 - 2.0 * 0.76));
            assert!(
                curve != ToneMap::Neutral || (nits[2] / neutral - 1.0).abs() < 0.005,
                "{nits:?}"
            );
        }
    });
}

#[test]
fn either_kind_of_picture_goes_to_the_other_kind_of_display() {
    with_renderer(|renderer| {
        let ordinary = draw(renderer, [5.0; 3], ToneMap::Linear, None);
        assert!(sc_rgb_nits(renderer, &ordinary).abs_diff_eq(Vec3::splat(203.0), 0.5));
        let bright = draw(renderer, [5.0, 0.2, 0.0], ToneMap::Linear, hdr());
        assert_shows(&renderer.read(&bright).unwrap(), [1, 1], [1.0, 0.2, 0.0]);

        let wrong =
            renderer.encode(&bright, ColorSpace::Hdr10, &target(renderer, Format::Rgba8Unorm));
        assert!(matches!(wrong, Err(Error::WrongTarget { .. })), "{wrong:?}");
    });
}

#[test]
#[cfg(feature = "window")]
fn a_canvas_takes_an_hdr_picture_to_a_window_and_clips_it_for_a_screenshot() {
    use glam::Vec2;
    use pyrolith_render::{Canvas, Paint};

    pyrolith_testing::with_swapchain(|device, swapchain| {
        let (mut renderer, mut canvas) = (Renderer::new(device).unwrap(), Canvas::new());
        let mut viewport = draw(&mut renderer, [5.0, 0.2, 0.0], ToneMap::Linear, hdr());
        canvas.add_rectangle(Paint::Picture, [Vec2::ZERO, Vec2::splat(4.0)], [255; 4]);
        let window = swapchain.acquire(SIZE).unwrap().unwrap();
        renderer.present_canvas(&canvas, &viewport, window).unwrap();
        let screenshot = renderer.render_canvas(&canvas, &viewport, SIZE).unwrap();
        assert_shows(&screenshot, [1, 1], [1.0, 0.2, 0.0]);

        let window = swapchain.acquire([6, 5]).unwrap().unwrap();
        renderer.present(&Scene::new(), &square_on(), &plain(), &mut viewport, window).unwrap();
        assert_eq!((viewport.size(), viewport.hdr()), ([6, 5], hdr()));
    });
}
