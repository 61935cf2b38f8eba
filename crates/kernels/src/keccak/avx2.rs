//! Four states, in 256-bit vectors.

use core::arch::x86_64::*;
use core::mem::{swap, transmute};

use super::States;
use super::lanes::{Lanes, ROUND_CONSTANTS, columns, round};
use super::leaves::{Leaf, Values, hash};

/// Private, so that only the functions here, which need AVX2, reach its methods.
#[derive(Clone, Copy)]
#[repr(transparent)]
struct Four(__m256i);

#[target_feature(enable = "avx2")]
pub(super) fn leaves(leaves: &[Leaf; 4], out: &mut Values<4>) {
    hash::<Four, 4>(leaves, out);
}

#[target_feature(enable = "avx2")]
pub(super) fn permute_states(states: &mut States) {
    // SAFETY: `States` has the size and alignment of 25 vectors, and every bit pattern is valid
    // for both.
    permute(unsafe { &mut *core::ptr::from_mut(states).cast() }, 24);
}

/// Each round goes from memory to memory, since 25 words do not fit 16 registers. Unrolled, the
/// compiler spills more than this loads. An even number of rounds ends where it began.
#[inline(never)]
#[target_feature(enable = "avx2")]
fn permute(state: &mut [Four; 25], rounds: usize) {
    let mut spare = [Four::splat(0); 25];
    let mut c = columns(state);
    let (mut a, mut out) = (state, &mut spare);
    for constant in core::hint::black_box(&ROUND_CONSTANTS[24 - rounds..]) {
        c = round(a, c, out, *constant);
        swap(&mut a, &mut out);
    }
    spare.fill(Four::splat(0));
    zeroize::optimization_barrier(&spare);
}

impl Lanes<4> for Four {
    #[inline(always)]
    fn splat(word: u64) -> Self {
        // SAFETY: see `Four`.
        Self(unsafe { _mm256_set1_epi64x(word as i64) })
    }

    /// The loads do half of the transposition, so a word costs one shuffle.
    #[inline(always)]
    fn pair<'a>(bytes: impl Fn(usize) -> &'a [u8; 16]) -> [Self; 2] {
        let at = |state| bytes(state).as_ptr().cast();
        // SAFETY: see `Four`. Each pointer is to the 16 bytes that are read from it.
        unsafe {
            let even = _mm256_loadu2_m128i(at(2), at(0));
            let odd = _mm256_loadu2_m128i(at(3), at(1));
            [
                Self(_mm256_unpacklo_epi64(even, odd)),
                Self(_mm256_unpackhi_epi64(even, odd)),
            ]
        }
    }

    #[inline(always)]
    fn words(self) -> [u64; 4] {
        // SAFETY: every bit pattern is valid for both.
        unsafe { transmute(self) }
    }

    /// `bits` is a constant once inlined, and the compiler makes whole bytes a shuffle.
    #[inline(always)]
    fn rotate_left(self, bits: u32) -> Self {
        let (left, right) = (Self::splat(bits.into()), Self::splat((64 - bits).into()));
        // SAFETY: see `Four`.
        Self(unsafe {
            _mm256_or_si256(
                _mm256_sllv_epi64(self.0, left.0),
                _mm256_srlv_epi64(self.0, right.0),
            )
        })
    }

    #[inline(always)]
    fn xor(self, other: Self) -> Self {
        // SAFETY: see `Four`.
        Self(unsafe { _mm256_xor_si256(self.0, other.0) })
    }

    #[inline(always)]
    fn chi(self, b: Self, c: Self) -> Self {
        // SAFETY: see `Four`.
        self.xor(Self(unsafe { _mm256_andnot_si256(b.0, c.0) }))
    }

    #[inline(always)]
    fn permute(state: &mut [Self; 25], rounds: usize) {
        // SAFETY: see `Four`.
        unsafe { permute(state, rounds) }
    }
}
