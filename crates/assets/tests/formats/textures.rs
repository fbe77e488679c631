//! The kinds of image that a texture may be.

use image::{DynamicImage, GrayAlphaImage, GrayImage, ImageBuffer, Luma, LumaA, Rgb};
use pyrolith_assets::Image;

use crate::support::*;

#[test]
fn grey_and_16_bit_images_equal_8_bit_colour() {
    let images: [(DynamicImage, _); 4] = [
        (GrayImage::from_pixel(1, 1, Luma([80])).into(), [80, 80, 80, 255]),
        (GrayAlphaImage::from_pixel(1, 1, LumaA([80, 9])).into(), [80, 80, 80, 9]),
        (ImageBuffer::from_pixel(1, 1, Luma([80u16 * 257])).into(), [80, 80, 80, 255]),
        (ImageBuffer::from_pixel(1, 1, Rgb([0u16, 0x8080, 0xFFFF])).into(), [0, 128, 255, 255]),
    ];
    for (image, expected) in images {
        let folder = Folder::new();
        image.save(folder.path("a.png")).unwrap();
        assert_eq!(Image::load(folder.path("a.png")).unwrap().pixels(), [expected]);
    }
}

#[test]
fn the_contents_win_over_a_wrong_extension() {
    let folder = Folder::new();
    image::save_buffer(folder.path("a.png"), &RED, 1, 1, image::ColorType::Rgba8).unwrap();
    std::fs::rename(folder.path("a.png"), folder.path("a.jpg")).unwrap();
    assert_eq!(Image::load(folder.path("a.jpg")).unwrap().pixels(), [RED]);
}

#[test]
fn a_file_that_is_too_short_for_its_image_is_refused() {
    let folder = Folder::new();
    Image::from_fn([1, 1], |_, _| RED).save(folder.path("a.jpg")).unwrap();
    let mut jpeg = std::fs::read(folder.path("a.jpg")).unwrap();
    let frame = jpeg.windows(2).position(|marker| marker == [0xFF, 0xC0]).unwrap();
    jpeg[frame + 5..frame + 9].copy_from_slice(&[0x3E, 0x80, 0x3E, 0x80]);
    let mut dds = [0; 32];
    dds[..5].copy_from_slice(&[u32::from_le_bytes(*b"DDS "), 124, 0x1007, 16000, 16000]);
    dds[19..22].copy_from_slice(&[32, 4, u32::from_le_bytes(*b"DXT1")]);
    let folder = folder.with("a.jpg", jpeg).with("a.dds", dds.map(u32::to_le_bytes).as_flattened());
    let whole = include_bytes!("fixtures/progressive.jpg");
    let folder = folder.with("cut.jpg", &whole[..whole.len() - 40]);
    for name in ["a.jpg", "a.dds", "cut.jpg"] {
        let message = Image::load(folder.path(name)).unwrap_err().to_string();
        assert!(message.contains(name) && message.contains("truncated"), "{message}");
    }
}

#[test]
fn a_jpeg_whose_thumbnail_is_cut_is_whole() {
    let whole = include_bytes!("fixtures/progressive.jpg");
    let exif = b"\xFF\xE1\x00\x0CExif\0\0\xFF\xD8\xFF\xDB";
    let folder =
        Folder::new().with("a.jpg", whole).with("b.jpg", [&whole[..2], exif, &whole[2..]].concat());
    let [plain, cut] = ["a.jpg", "b.jpg"].map(|name| Image::load(folder.path(name)).unwrap());
    assert_eq!(plain.pixels(), cut.pixels());
}

#[test]
fn a_jpeg_is_whole_with_any_trailer_and_truncated_when_cut_in_any_scan() {
    let folder = Folder::new();
    let noise = Image::from_fn([64, 64], |x, y| [(x * y * 37) as u8, (x * 91) as u8, y as u8, 255]);
    noise.save(folder.path("a.jpg")).unwrap();
    let baseline = std::fs::read(folder.path("a.jpg")).unwrap();
    for whole in [&baseline[..], include_bytes!("fixtures/progressive.jpg")] {
        let load = |bytes: &[u8]| {
            std::fs::write(folder.path("b.jpg"), bytes).unwrap();
            Image::load(folder.path("b.jpg"))
        };
        // A phone's motion photo appends a video, in which any marker can occur.
        let with_trailer = [whole, b"\xFF\xD8\xFF\xDAvideo"].concat();
        assert_eq!(load(&with_trailer).unwrap(), load(whole).unwrap());
        let first_scan = memchr::memmem::find(whole, b"\xFF\xDA").unwrap();
        for length in (first_scan..whole.len() - 8).step_by(7) {
            assert!(load(&whole[..length]).is_err(), "{length} of {} bytes", whole.len());
        }
    }
}

#[test]
fn palette_pngs_and_progressive_jpegs_keep_their_colours() {
    let folder = (Folder::new().with("a.png", include_bytes!("fixtures/palette.png")))
        .with("a.jpg", include_bytes!("fixtures/progressive.jpg"));
    let [png, jpeg] = ["a.png", "a.jpg"].map(|name| Image::load(folder.path(name)).unwrap());
    assert_eq!(png.pixels(), [[200, 40, 90, 255], [1, 2, 3, 128]]);
    let is_close = |pixel: &[u8; 4]| (0..4).all(|i| pixel[i].abs_diff(png.pixel(0, 0)[i]) <= 2);
    assert!(jpeg.pixels().iter().all(is_close));
}
