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
        let bytes = &bytes[index * self.len()..][..self.len()];
        let (mask, mut bit) = (self.mask(), 0);
        let Some(&last) = bytes.last_chunk() else {
            return;
        };
        for c in w {
            // A field has at most 25 bits, so it lies in the word at its first byte, or in the last.
            let word = match bytes.get(bit / 8..bit / 8 + 4) {
                Some(&[a, b, c, d]) => u32::from_le_bytes([a, b, c, d]) >> (bit % 8),
                _ => u32::from_le_bytes(last) >> (bit + 32 - 8 * bytes.len()),
            };
            *c = self.sign * ((word & mask) as i32 - self.origin);
            bit += self.bits as usize;
        }
    }

    fn mask(self) -> u32 {
        (1 << self.bits) - 1
    }
}
