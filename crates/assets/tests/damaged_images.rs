//! Images whose headers declare lengths that a decoder would index or allocate by.

use exr::prelude::{
    AnyChannel, AnyChannels, Compression, Encoding, FlatSamples, SpecificChannels, WritableImage,
    f16,
};
use pyrolith_assets::{Assets, Error, HdrImage, Image, Limit, LoadOptions};

fn load(bytes: &[u8]) -> pyrolith_assets::Result<Image> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    Image::load(&file)
}

fn patched(bytes: &[u8], at: usize, value: &[u8]) -> Vec<u8> {
    [&bytes[..at], value, &bytes[at + value.len()..]].concat()
}

/// A KTX2 file of one UASTC block, which is opaque red.
fn red_ktx2() -> Vec<u8> {
    let header = [0, 1, 4, 4, 0, 0, 1, 1, 0, 104, 44, 0, 0, 0, 0, 0, 0];
    let level = [148, 0, 16, 0, 16, 0];
    let format = [44, 0, 0x28_0002, 0x2_01A6, 0x0303, 16, 0, 0x37F_0000, 0, 0, !0];
    let words = [&header[..], &level, &format].concat().into_iter().flat_map(u32::to_le_bytes);
    let block = (0x17 | 0xFF00_00FF_u128 << 5).to_le_bytes();
    b"\xABKTX 20\xBB\r\n\x1A\n".iter().copied().chain(words).chain(block).collect()
}

#[test]
fn a_ktx2_index_that_points_outside_the_file_or_inflates_without_bound_is_refused() {
    let whole = red_ktx2();
    assert_eq!(load(&whole).unwrap().pixel(3, 3), [255, 0, 0, 255]);
    // These are the codebooks' offset and length, and the level's offset and two lengths.
    for field in [64, 72, 80, 88, 96] {
        for value in [1 << 40, u64::MAX - 1] {
            let error = load(&patched(&whole, field, &value.to_le_bytes())).unwrap_err();
            assert!(error.to_string().contains("level index is damaged"), "{field}: {error}");
        }
    }
    let layers = load(&patched(&whole, 32, &u32::MAX.to_le_bytes()));
    assert!(matches!(layers, Err(Error::TooLarge { limit: Limit::ImagePixels, .. })));
    for length in 8..whole.len() {
        assert!(load(&whole[..length]).unwrap_err().to_string().contains("truncated"));
    }
}

#[test]
fn an_invalid_uastc_block_is_called_so() {
    const RESERVED_MODE: u8 = 0x45;
    let error = load(&patched(&red_ktx2(), 148, &[RESERVED_MODE])).unwrap_err();
    assert!(error.to_string().contains("its level 0 has invalid blocks"), "{error}");
}

/// The only entry of the offset table of this OpenEXR file points just past itself.
fn only_chunk(exr: &[u8]) -> usize {
    (8..exr.len()).find(|&at| exr[at - 8..at] == (at as u64).to_le_bytes()).unwrap()
}

#[test]
fn an_exr_chunk_that_is_longer_than_its_file_is_refused() {
    let image = HdrImage::from_fn([2, 1], |_, _| [1.0; 4]);
    let whole = image.to_exr("a.exr".as_ref()).unwrap();
    let tile_size = memchr::memmem::find(&whole, b"tiledesc\0").unwrap() + 13;
    let huge_tiles = patched(&whole, tile_size, &(1_u32 << 22).to_le_bytes());
    assert_eq!(load(&huge_tiles).unwrap().pixel(1, 0), [255; 4]);

    let tile = only_chunk(&whole);
    let error = load(&patched(&huge_tiles, tile + 16, &(1_u32 << 30).to_le_bytes())).unwrap_err();
    assert!(error.to_string().contains("a chunk is longer than the file"), "{error}");
}

#[test]
fn the_unused_channels_of_an_exr_chunk_count_against_the_limit() {
    let names = ('A'..='Z').map(String::from);
    let channels = names.map(|name| AnyChannel::new(&*name, FlatSamples::F32(vec![1.0; 16])));
    let image = exr::image::Image::from_channels((4, 4), AnyChannels::sort(channels.collect()));
    let file = tempfile::NamedTempFile::new().unwrap();
    image.write().to_file(&file).unwrap();

    let load_within = |bytes| {
        let options = LoadOptions::default().limit(Limit::DecodedBytes, bytes);
        Assets::with_options(options).load::<HdrImage>(file.path())
    };
    let chunk_bytes = 26 * 16 * 4;
    assert!(load_within(chunk_bytes).is_ok());
    let refused = load_within(chunk_bytes - 1);
    assert!(matches!(refused, Err(Error::TooLarge { limit: Limit::DecodedBytes, .. })));
}

#[test]
fn a_dwa_chunk_that_declares_more_data_than_its_pixels_hold_is_refused() {
    let encoding = Encoding { compression: Compression::DWAA(None), ..Encoding::UNCOMPRESSED };
    let white = SpecificChannels::rgb(|_| (f16::ONE, f16::ONE, f16::ONE));
    let image = exr::image::Image::from_encoded_channels((30, 30), encoding, white);
    let mut whole = Vec::new();
    image.write().to_buffered(std::io::Cursor::new(&mut whole)).unwrap();
    assert_eq!(load(&whole).unwrap().pixel(29, 29), [255; 4]);

    let counters = only_chunk(&whole) + 8;
    for index in [1, 6, 7, 8, 9] {
        let damaged = patched(&whole, counters + 8 * index, &(1_u64 << 50).to_le_bytes());
        let error = load(&damaged).unwrap_err();
        assert!(error.to_string().contains("a DWA chunk declares more"), "{index}: {error}");
    }
}
