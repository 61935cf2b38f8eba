//! Eight states, in 512-bit vectors. Three-input logic and rotations make a round 90 operations.

use core::arch::x86_64::*;
use core::mem::transmute;

use super::lanes::Lanes;
use super::leaves::{Leaf, Values, hash};

/// Private, so that only [`leaves`], which needs AVX-512, reaches its methods.
#[derive(Clone, Copy)]
#[repr(transparent)]
struct Eight(__m512i);

/// One function that calls nothing, so that dev/leaks can scan all of its machine code.
#[inline(never)]
#[target_feature(enable = "avx512f")]
pub(super) fn leaves(leaves: &[Leaf; 8], out: &mut Values<8>) {
    hash::<Eight, 8>(leaves, out);
}

impl Lanes<8> for Eight {
    #[inline(always)]
    fn splat(word: u64) -> Self {
        // SAFETY: see `Eight`.
        Self(unsafe { _mm512_set1_epi64(word as i64) })
    }

    /// The loads do most of the transposition. A gather is slower.
    #[inline(always)]
    fn pair<'a>(bytes: impl Fn(usize) -> &'a [u8; 16]) -> [Self; 2] {
        let at = |state| bytes(state).as_ptr().cast();
        // SAFETY: see `Eight`. Each pointer is to the 16 bytes that are read from it.
        unsafe {
            let even = _mm512_castsi256_si512(_mm256_loadu2_m128i(at(2), at(0)));
            let even = _mm512_inserti64x4::<1>(even, _mm256_loadu2_m128i(at(6), at(4)));
            let odd = _mm512_castsi256_si512(_mm256_loadu2_m128i(at(3), at(1)));
            let odd = _mm512_inserti64x4::<1>(odd, _mm256_loadu2_m128i(at(7), at(5)));
            [
                Self(_mm512_unpacklo_epi64(even, odd)),
                Self(_mm512_unpackhi_epi64(even, odd)),
            ]
        }
    }

    #[inline(always)]
    fn words(self) -> [u64; 8] {
        // SAFETY: every bit pattern is valid for both.
        unsafe { transmute(self) }
    }

    #[inline(always)]
    fn rotate_left(self, bits: u32) -> Self {
        // SAFETY: see `Eight`.
        Self(unsafe { _mm512_rolv_epi64(self.0, Self::splat(bits.into()).0) })
    }

    #[inline(always)]
    fn xor(self, other: Self) -> Self {
        // SAFETY: see `Eight`.
        Self(unsafe { _mm512_xor_si512(self.0, other.0) })
    }

    #[inline(always)]
    fn chi(self, b: Self, c: Self) -> Self {
        // SAFETY: see `Eight`.
        Self(unsafe { _mm512_ternarylogic_epi64::<{ A ^ (!B & C) }>(self.0, b.0, c.0) })
    }

    #[inline(always)]
    fn xor3(self, b: Self, c: Self) -> Self {
        // SAFETY: see `Eight`.
        Self(unsafe { _mm512_ternarylogic_epi64::<{ A ^ B ^ C }>(self.0, b.0, c.0) })
    }
}

// The truth tables of VPTERNLOG's three operands.
const A: i32 = 0xf0;
const B: i32 = 0xcc;
const C: i32 = 0xaa;
