//! The filaments that were painted on a triangle in PrusaSlicer, Bambu Studio or OrcaSlicer.
//!
//! A triangle's code is a tree in hexadecimal digits, read from the last. The low two bits of a digit
//! count the sides that are halved. The high two name the corner that the split starts from or, if no
//! side is halved, the filament. A 3 there means that the next digits hold the rest of its number.

use glam::Vec3;

/// The pieces of a triangle, each with its filament, of which 0 is the object's own. It is `None` if
/// the code is no whole tree.
pub(super) fn pieces(triangle: [Vec3; 3], code: &[u8]) -> Option<Vec<([Vec3; 3], usize)>> {
    let mut digits = code.iter().rev();
    let mut next = || Some(char::from(*digits.next()?).to_digit(16)? as usize);
    let mut pieces = Vec::new();
    // The code has the children of a triangle from last to first, which is how a stack gives them.
    let mut pending = vec![triangle];
    while let Some(triangle) = pending.pop() {
        let digit = next()?;
        let [a, b, c] = [0, 1, 2].map(|step| triangle[((digit >> 2) + step) % 3]);
        let [ab, bc, ca] = [a.midpoint(b), b.midpoint(c), c.midpoint(a)];
        match digit & 3 {
            0 => pieces.push((triangle, filament(digit >> 2, &mut next)?)),
            1 => pending.extend([[a, b, bc], [bc, c, a]]),
            2 => pending.extend([[a, ab, ca], [ab, b, ca], [b, c, ca]]),
            _ => pending.extend([[a, ab, ca], [ab, b, bc], [bc, c, ca], [ab, bc, ca]]),
        }
    }
    Some(pieces)
}

fn filament(mut number: usize, mut next: impl FnMut() -> Option<usize>) -> Option<usize> {
    let mut goes_on = number == 3;
    while goes_on {
        let digit = next()?;
        number += digit;
        goes_on = digit == 15;
    }
    Some(number)
}
