//! Decompresses LZF, a stream of literal runs and references to earlier bytes.

/// The best ratio: a reference takes 3 bytes, and stands for at most 264.
pub(super) const MAX_RATIO: usize = 88;

/// The bytes that `input` stands for, if it is sound and they are as many as `length`.
pub(super) fn decompress(mut input: &[u8], length: usize) -> Option<Vec<u8>> {
    let mut output = Vec::with_capacity(length);
    while let Some(&control) = input.split_off_first() {
        let (run, low_bits) = (usize::from(control >> 5), usize::from(control & 31));
        if run == 0 {
            output.extend(input.split_off(..=low_bits)?);
        } else {
            let extra = if run == 7 { *input.split_off_first()? } else { 0 };
            let distance = (low_bits << 8 | usize::from(*input.split_off_first()?)) + 1;
            let start = output.len().checked_sub(distance)?;
            let end = output.len() + run + usize::from(extra) + 2;
            // A reference may overlap its own output, and then repeats.
            while output.len() < end {
                let count = (end - output.len()).min(output.len() - start);
                output.extend_from_within(start..start + count);
            }
        }
        if output.len() > length {
            return None;
        }
    }
    (output.len() == length).then_some(output)
}
