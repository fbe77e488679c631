//! Tells a truncated JPEG from a whole one. The `image` crate fills the missing rows with grey.

use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::options::DecoderOptions;

const END_OF_IMAGE: &[u8] = b"\xFF\xD9";

/// Whether the file ends before its last scan does.
pub(super) fn is_truncated(bytes: &[u8]) -> bool {
    // A GLB writer may count its padding as part of the image, which needs no second decode.
    let padding = bytes.iter().rev().take_while(|&&byte| byte == 0 || byte == b' ').count();
    if bytes[..bytes.len() - padding].ends_with(END_OF_IMAGE) {
        return false;
    }
    // Cameras append data of their own, so only the decoder can tell whether the image is whole.
    let options = DecoderOptions::default().set_max_width(usize::MAX).set_max_height(usize::MAX);
    let mut decoder =
        JpegDecoder::new_with_options(ZCursor::new(bytes), options.set_strict_mode(false));
    decoder.set_incremental_mode(true);
    decoder.decode().is_err_and(|error| error.is_recoverable_eof())
}
