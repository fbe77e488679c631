//! Texture coordinates, filtering and masks.

use glam::{Vec2, Vec3};
use pyrolith_assets::{
    AlphaMode, Filter, Image, Material, Sampling, Slot, Texture, Transform, Wrap, shapes,
};
use pyrolith_scene::{Camera, Scene};

use crate::support::*;

fn grey(level: u8) -> [u8; 4] {
    [level, level, level, 255]
}

fn blocky(image: Image) -> Texture {
    let mut texture = Texture::new(image);
    texture.sampling = Sampling::default();
    (texture.sampling.magnify, texture.sampling.mipmap) = (Filter::Nearest, None);
    texture
}

fn show(scene: &Scene, camera: Camera, size: [u32; 2]) -> Image {
    with_renderer(|renderer| renderer.render(scene, &camera, &plain(), size).unwrap())
}

fn screen(texture: Texture) -> Scene {
    scene_of(quad(1.0), glowing(Vec3::ONE).with_texture(Slot::Emissive, texture))
}

#[test]
fn a_texture_seen_square_on_comes_out_texel_for_texel() {
    let image = Image::from_fn([32; 2], |x, y| [x as u8 * 8, y as u8 * 8, (x * y) as u8, 255]);
    assert_eq!(show(&screen(blocky(image.clone())), square_on(), [32; 2]), image);
}

#[test]
fn each_wrap_mode_continues_a_texture_in_its_own_way() {
    let modes =
        [(Wrap::Repeat, [0, 1, 0, 1]), (Wrap::Mirror, [0, 1, 1, 0]), (Wrap::Clamp, [0, 1, 1, 1])];
    for (wrap, expected) in modes {
        let mut texture = blocky(Image::from_fn([2, 1], |x, _| grey(255 * x as u8)));
        (texture.sampling.wrap, texture.scale) = ([wrap; 2], Vec2::splat(2.0));
        let image = show(&screen(texture), square_on(), [4; 2]);
        assert_eq!([0, 1, 2, 3].map(|x| image.pixel(x, 0)[0] / 255), expected, "{wrap:?}");
    }
}

#[test]
fn a_fine_checkerboard_fades_to_its_mean_in_linear_light() {
    let checks = Image::from_fn([256; 2], |x, y| grey(255 * ((x + y) % 2) as u8));
    let image = show(&screen(Texture::new(checks)), square_on(), [23; 2]);
    (0..23).for_each(|i| assert_shows(&image, [i, i], Vec3::splat(0.5)));
}

/// Stripes that run away from the eye are wide on screen, and only isotropic filtering blurs them.
#[test]
fn a_floor_at_a_grazing_angle_stays_sharp_across_and_correct_in_perspective() {
    let stripes = Image::from_fn([512; 2], |x, _| grey(255 * (x / 16 % 2) as u8));
    let floor = glowing(Vec3::ONE).with_texture(Slot::Emissive, Texture::new(stripes));
    let camera =
        Camera::looking_at([0.0, 1.0, 16.0], [0.0, 1.0, 0.0]).with_fov_y(90f32.to_radians());
    let image = show(&scene_of(shapes::plane(32.0), floor), camera, [128; 2]);
    // Row 71 sees the floor 64 / 7.5 away, where a stripe of one metre is 7.5 pixels wide.
    for stripe in 0..6 {
        let level = image.pixel((64.0 + (stripe as f32 + 0.5) * 7.5) as u32, 71)[0];
        assert!(linear(level.abs_diff(255 * (stripe % 2))) < 0.02, "stripe {stripe} is {level}");
    }
}

#[test]
fn a_mask_cuts_holes_through_which_the_next_surface_shows() {
    let alphas = [0, 120, 135, 255];
    let texture = blocky(Image::from_fn([4, 1], |x, _| [0, 0, 0, alphas[x as usize]]));
    let mask = glowing(Vec3::X)
        .with_texture(Slot::BaseColor, texture)
        .with_alpha_mode(AlphaMode::Mask(0.5));
    let mut scene = scene_of(quad(1.0), mask);
    add(&mut scene, quad(1.0), glowing(Vec3::Z), Transform::at([0.0, 0.0, -1.0]));
    with_renderer(|renderer| {
        // Both a size that one thread draws and one that is tiled.
        for (rasterizer, side) in RASTERIZERS.into_iter().flat_map(|r| [(r, 2), (r, 200)]) {
            let image =
                renderer.render(&scene, &square_on(), &plain_with(rasterizer), [side; 2]).unwrap();
            for x in 0..side {
                assert_shows(
                    &image,
                    [x, side - 1 - x],
                    if x < side / 2 { Vec3::Z } else { Vec3::X },
                );
            }
        }
    });
}

/// A KTX2 file of 8×8 pixels with every level. The first has a UASTC block in each of `colors`.
fn uastc(colors: [[u8; 4]; 4]) -> Vec<u8> {
    const SOLID_COLOR_MODE: u128 = 0x17;
    let block =
        |color| (SOLID_COLOR_MODE | u128::from(u32::from_le_bytes(color)) << 5).to_le_bytes();
    let header = [0, 1, 8, 8, 0, 0, 1, 4, 0, 176, 44, 0, 0, 0, 0, 0, 0];
    let levels = [64, 16, 16, 16].map(|length| [224, 0, length, 0, length, 0]);
    let format = [
        44,
        0,
        2 | 40 << 16,
        166 | 1 << 8 | 2 << 16,
        0x0303,
        16,
        0,
        127 << 16 | 3 << 24,
        0,
        0,
        !0,
        0,
    ];
    let words = [&header[..], levels.as_flattened(), &format].concat();
    let words = words.into_iter().flat_map(u32::to_le_bytes);
    b"\xABKTX 20\xBB\r\n\x1A\n"
        .iter()
        .copied()
        .chain(words)
        .chain(colors.map(block).concat())
        .collect()
}

#[test]
fn basis_textures_reach_the_gpu_as_compressed_blocks() {
    let colors = [[255, 0, 0, 255], [0, 255, 0, 255], [0, 0, 255, 255], grey(128)];
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, uastc(colors)).unwrap();
    let blocks = Image::load(&file).unwrap();
    assert_eq!(blocks.bc7_levels().len(), 4);
    let material = Material::unlit(Vec3::ONE).with_texture(Slot::BaseColor, Texture::new(blocks));
    let image = render(&scene_of(quad(1.0), material), square_on(), &plain(), [32, 32]);
    for (pixel, [r, g, b, _]) in [[8, 8], [24, 8], [8, 24], [24, 24]].into_iter().zip(colors) {
        assert_light(&image, pixel, [r, g, b].map(linear), 0.04);
    }
}
