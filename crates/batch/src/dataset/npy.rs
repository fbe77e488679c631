//! NumPy's array files, in version 1.0 of the format.

use pyrolith_render::{Channel, ElementType};

const MAGIC: &[u8] = b"\x93NUMPY\x01\x00";
/// The data starts at a multiple of this.
const ALIGNMENT: usize = 64;

/// NumPy's name for a type of element.
pub fn numpy_dtype(element: ElementType) -> &'static str {
    match element {
        ElementType::U8 => "|u1",
        ElementType::U32 => "<u4",
        ElementType::F32 => "<f4",
    }
}

/// The bytes of a file for one channel: its header, and then zeros in place of the values.
pub(super) fn zeroed(channel: Channel, [width, height]: [u32; 2]) -> Vec<u8> {
    let dtype = numpy_dtype(channel.element_type());
    let shape = match channel.components() {
        1 => format!("{height}, {width}"),
        components => format!("{height}, {width}, {components}"),
    };
    let header = format!("{{'descr': '{dtype}', 'fortran_order': False, 'shape': ({shape}), }}");
    let start = MAGIC.len() + size_of::<u16>();
    let length = (start + header.len() + 1).next_multiple_of(ALIGNMENT) - start;
    let header = format!("{header:<0$}\n", length - 1);
    let mut file = [MAGIC, &(length as u16).to_le_bytes(), header.as_bytes()].concat();
    file.resize(file.len() + channel.bytes([width, height]), 0);
    file
}
