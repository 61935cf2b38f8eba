//! Lanes in plain integers, which Valgrind and any processor can run.
//!
//! With debug assertions and overflow checks, as in `cargo test`, they panic where
//! the real ones would silently drop bits. Those checks are branches on secrets,
//! so the release profile, which Valgrind runs, has none.

use core::array::from_fn;
use core::hint::black_box;

use super::{Kernels, Lanes, Limbs, edwards, ladder};

#[derive(Clone, Copy)]
pub struct Twin([u64; 8]);

impl Kernels for Twin {
    fn ladder(state: &mut Limbs, k: &[u64; 8], factors: &Limbs) {
        ladder::steps::<Self>(state, k, factors);
    }

    fn double(point: &mut Limbs) {
        edwards::double::<Self>(point);
    }

    fn add(point: &mut Limbs, addend: &Limbs, negative: bool) {
        edwards::add::<Self>(point, addend, negative);
    }

    fn addend(point: &Limbs) -> Limbs {
        edwards::addend::<Self>(point)
    }
}

impl Lanes for Twin {
    fn load(lanes: [u64; 8]) -> Self {
        Self(lanes)
    }

    fn store(self) -> [u64; 8] {
        self.0
    }

    fn add(self, other: Self) -> Self {
        self.update(|i, lane| lane + other.0[i])
    }

    fn sub(self, other: Self) -> Self {
        self.update(|i, lane| lane - other.0[i])
    }

    fn and(self, other: Self) -> Self {
        self.update(|i, lane| lane & other.0[i])
    }

    fn shl(self, bits: u64) -> Self {
        self.update(|_, lane| lane * (1 << bits))
    }

    fn shr(self, bits: u64) -> Self {
        self.update(|_, lane| lane >> bits)
    }

    fn add_low(self, a: Self, b: Self) -> Self {
        self.update(|i, lane| lane + (product(a.0[i], b.0[i]) as u64 & ((1 << 52) - 1)))
    }

    fn add_high(self, a: Self, b: Self) -> Self {
        self.update(|i, lane| lane + (product(a.0[i], b.0[i]) >> 52) as u64)
    }

    fn blend(self, other: Self, mask: u8) -> Self {
        self.update(|i, lane| if mask >> i & 1 == 1 { other.0[i] } else { lane })
    }

    fn permute(self, from: Self) -> Self {
        // Bit j of `chosen[i]` says whether lane i takes lane j. Hiding it keeps the
        // compiler from turning the masks into branches.
        let chosen: [u64; 8] = black_box(from_fn(|i| 1 << (from.0[i] % 8)));
        let masked = |i: usize, j: usize| self.0[j] & (chosen[i] >> j & 1).wrapping_neg();
        self.update(|i, _| (0..8).fold(0, |lane, j| lane | masked(i, j)))
    }

    fn shuffle(self, from: [u64; 8]) -> Self {
        self.update(|i, _| self.0[from[i] as usize])
    }
}

impl Twin {
    /// Not inlined, which keeps the unrolled formulas quick to compile.
    #[inline(never)]
    fn update(mut self, lane: impl Fn(usize, u64) -> u64) -> Self {
        for i in 0..8 {
            self.0[i] = lane(i, self.0[i]);
        }
        self
    }
}

fn product(a: u64, b: u64) -> u128 {
    debug_assert!((a | b) >> 52 == 0, "a factor exceeds 52 bits");
    u128::from(a) * u128::from(b)
}
