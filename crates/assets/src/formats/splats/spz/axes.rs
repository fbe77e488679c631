//! Which way an SPZ file's axes point.

use glam::{DMat3, DVec3};

use crate::loading::LoadContext;

/// The type of the extension `SPZ_ADOBE_coordinate_system`.
const COORDINATE_SYSTEM: u32 = 0xADBE_0003;
/// The type of `SPZ_ADOBE_safe_orbit_camera`, which only limits a viewer's controls.
const SAFE_ORBIT: u32 = 0xADBE_0002;

/// Where X, Y and Z point in each coordinate system, by its number. The first is the default.
const SYSTEMS: [&[u8; 3]; 17] = [
    b"RUB", b"LDB", b"RDB", b"LUB", b"RUB", b"LDF", b"RDF", b"LUF", b"RUF", b"LFD", b"RFD", b"LFU",
    b"RFU", b"LBD", b"RBD", b"LBU", b"RBU",
];

/// The map from the file's axes to glTF's, which point left, up and to the front. Each of the
/// `extensions` is a type, a length and so many bytes.
pub(super) fn upright(mut extensions: &[u8], loading: &LoadContext) -> DMat3 {
    let mut system = SYSTEMS[0];
    while let (Some(kind), Some(length)) = (word(&mut extensions), word(&mut extensions)) {
        let mut value = extensions.split_off(..length as usize).unwrap_or_default();
        match (kind, word(&mut value).and_then(|number| SYSTEMS.get(number as usize))) {
            (COORDINATE_SYSTEM, Some(named)) => system = named,
            (SAFE_ORBIT | 0, _) => {}
            _ => loading.warn(format!("its extension {kind:#010x} is not known, and was ignored")),
        }
    }
    let [x, y, z] = system.map(|letter| match letter {
        b'L' => DVec3::X,
        b'R' => DVec3::NEG_X,
        b'U' => DVec3::Y,
        b'D' => DVec3::NEG_Y,
        b'F' => DVec3::Z,
        _ => DVec3::NEG_Z,
    });
    DMat3::from_cols(x, y, z)
}

fn word(bytes: &mut &[u8]) -> Option<u32> {
    Some(u32::from_le_bytes(*bytes.split_off(..4)?.first_chunk()?))
}
