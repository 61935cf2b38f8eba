//! Polynomials as bytes (FIPS 203 §4.2.1, FIPS 204 §7.1).

use super::{N, Poly};

/// How one kind of polynomial is stored: `origin + sign * c` for each coefficient `c`,
/// in little-endian fields. Both directions take constant time.
#[derive(Clone, Copy)]
pub struct Packing {
    bits: u32,
    origin: i32,
    sign: i32,
}

impl Packing {
    /// For coefficients in `0..=most`.
    pub const fn unsigned(most: i32) -> Self {
        Self {
            bits: most.ilog2() + 1,
            origin: 0,
            sign: 1,
        }
    }

    /// For coefficients in `-below..=above`.
    pub const fn signed(below: i32, above: i32) -> Self {
        Self {
            origin: above,
            sign: -1,
            ..Self::unsigned(below + above)
        }
    }

    /// The bytes of one polynomial.
    #[allow(clippy::len_without_is_empty)]
    pub const fn len(self) -> usize {
        N / 8 * self.bits as usize
    }

    /// Writes to the start of `out`. A coefficient out of range is cut to its field.
    #[inline(never)]
    pub fn pack(self, w: &Poly, out: &mut [u8]) {
        let words = out[..self.len()].as_chunks_mut().0;
        let (mut waiting, mut count, mut at) = (0, 0, 0);
        for c in w {
            let field = (self.origin + self.sign * c) as u32 & self.mask();
            waiting |= field << count;
            count += self.bits;
            if count >= 32 {
                words[at] = u32::to_le_bytes(waiting);
                (count, at) = (count - 32, at + 1);
                waiting = field >> (self.bits - count);
            }
        }
    }

    /// Reads polynomial number `index` of `bytes`.
    #[inline(never)]
    pub fn unpack(self, bytes: &[u8], index: usize, w: &mut Poly) {
        let words = bytes[index * self.len()..].as_chunks().0;
        let (mut waiting, mut count, mut at) = (0, 0, 0);
        for c in w {
            let mut field = waiting;
            if count < self.bits {
                let word = u32::from_le_bytes(words[at]);
                field |= word << count;
                (waiting, count, at) = (word >> (self.bits - count), count + 32, at + 1);
            } else {
                waiting >>= self.bits;
            }
            count -= self.bits;
            *c = self.sign * ((field & self.mask()) as i32 - self.origin);
        }
    }

    fn mask(self) -> u32 {
        (1 << self.bits) - 1
    }
}
