//! Non-coherent memory is flushed and invalidated in whole atoms.

use std::ops::Range;

/// The size and alignment that give a mapped allocation its atoms to itself, so that flushing or
/// invalidating it neither touches a neighbour nor runs past the end of the memory.
pub(crate) fn padded(size: u64, alignment: u64, atom: u64) -> (u64, u64) {
    (size.next_multiple_of(atom), alignment.max(atom))
}

/// The whole atoms of device memory that hold `bytes` of an allocation at `allocation_offset`.
pub(crate) fn covering(allocation_offset: u64, bytes: Range<u64>, atom: u64) -> Range<u64> {
    let start = allocation_offset + bytes.start;
    start - start % atom..(allocation_offset + bytes.end).next_multiple_of(atom)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_grow_to_atom_boundaries() {
        assert_eq!(covering(256, 0..64, 64), 256..320);
        assert_eq!(covering(256, 1..2, 64), 256..320);
        assert_eq!(covering(256, 63..65, 64), 256..384);
        assert_eq!(covering(256, 3..9, 1), 259..265);
    }

    #[test]
    fn atoms_stay_inside_a_padded_allocation() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..1000 {
            let atom = 1 << random.u32(0..9);
            let size = random.u64(1..2000);
            let (padded_size, alignment) = padded(size, 1 << random.u32(0..9), atom);
            let offset = alignment * random.u64(0..100);
            let start = random.u64(0..size);
            let end = random.u64(start + 1..=size);

            let atoms = covering(offset, start..end, atom);
            assert!(atoms.start.is_multiple_of(atom) && atoms.end.is_multiple_of(atom));
            assert!((offset..=offset + start).contains(&atoms.start));
            assert!((offset + end..=offset + padded_size).contains(&atoms.end));
        }
    }
}
