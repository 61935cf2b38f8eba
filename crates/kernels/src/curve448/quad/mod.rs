//! Four field elements at a time, on the 52-bit multiplier of AVX-512 IFMA.
//!
//! An element is a0 + a1 φ with φ = 2^224, and each half has five limbs of 45
//! bits. Nine limbs of 50 bits would also do, but these put φ on a limb's edge,
//! so φ^2 = φ + 1 reduces without shifting, and sums need no carry before they
//! are multiplied. Lanes 2 s and 2 s + 1 hold the two halves of *slot* s.
//!
//! Bounds are in units of U: 2^45 + 2^21, or half that for a half's top limb. A
//! *carried* limb is below U.
//!
//! Valgrind cannot run AVX-512, so all is written over [`Lanes`], which has a
//! plain twin. Generic code must be inlined into the entry points in [`ifma`] to
//! get their instructions, which is why it uses no closures.

/// The [`Quad`] whose limb `i` is the expression.
macro_rules! limbwise {
    (|$i:ident| $limb:expr) => {
        limbwise!($i, $limb, 0 1 2 3 4)
    };
    ($i:ident, $limb:expr, $($index:literal)*) => {
        Quad([$({
            let $i: usize = $index;
            $limb
        }),*])
    };
}

mod edwards;
pub mod ifma;
mod ladder;
#[cfg(test)]
mod tests;
#[cfg(test)]
pub mod twin;

use zeroize::Zeroize;

pub use self::edwards::QuadPoint;
pub use self::ladder::ladder;
use super::field::Field;
use super::words::{self, Words};

/// The bits in each limb of a half.
const BITS: [u64; 5] = [45, 45, 45, 45, 44];

/// Eight 64-bit lanes. No operation may overflow, and all take constant time.
pub trait Lanes: Copy {
    fn load(lanes: [u64; 8]) -> Self;
    fn store(self) -> [u64; 8];
    fn add(self, other: Self) -> Self;
    fn sub(self, other: Self) -> Self;
    fn and(self, other: Self) -> Self;
    fn shl(self, bits: u64) -> Self;
    fn shr(self, bits: u64) -> Self;
    /// Adds the low 52 bits of `a b`. Input: `a` and `b` below 2^52.
    fn add_low(self, a: Self, b: Self) -> Self;
    /// Adds the high 52 bits of `a b`. Input: `a` and `b` below 2^52.
    fn add_high(self, a: Self, b: Self) -> Self;
    /// Takes from `other` the lanes whose bit is set in the public `mask`.
    fn blend(self, other: Self, mask: u8) -> Self;
    /// Lane i becomes lane `from[i] mod 8`. The indices may be secret.
    fn permute(self, from: Self) -> Self;

    /// [`Lanes::permute`] by public indices.
    #[inline(always)]
    fn shuffle(self, from: [u64; 8]) -> Self {
        self.permute(Self::load(from))
    }

    #[inline(always)]
    fn splat(value: u64) -> Self {
        Self::load([value; 8])
    }
}

/// The operations of [`ladder`](mod@ladder) and [`edwards`], compiled for one kind of [`Lanes`].
pub trait Kernels: Copy {
    fn ladder(state: &mut Limbs, k: &[u64; 8], factors: &Limbs);
    fn double(point: &mut Limbs);
    fn add(point: &mut Limbs, addend: &Limbs, negative: bool);
    fn addend(point: &Limbs) -> Limbs;
}

/// Four carried elements in memory.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub struct Limbs([[u64; 8]; 5]);

impl Limbs {
    /// Takes any integers below 2^448.
    const fn new(slots: [&Words; 4]) -> Self {
        let mut limbs = [[0; 8]; 5];
        let mut n = 0;
        while n < 5 * 8 {
            let (i, lane) = (n / 8, n % 8);
            let (integer, start) = (slots[lane / 2], 224 * (lane % 2) + 45 * i);
            let mut limb = integer[start / 64] >> (start % 64);
            if start / 64 < 6 {
                limb |= integer[start / 64 + 1] << 1 << (63 - start % 64);
            }
            limbs[i][lane] = limb & ((1 << BITS[i]) - 1);
            n += 1;
        }
        Self(limbs)
    }

    fn element<F: Field>(&self, slot: usize) -> F {
        let small = |value| F::from_words(&words::resize(&[value]));
        let [low, high] = [2 * slot, 2 * slot + 1].map(|lane| {
            let limbs = self.0.iter().rev().map(|limb| small(limb[lane]));
            limbs.fold(F::ZERO, |sum, limb| sum.mul(&small(1 << 45)).add(&limb))
        });
        low.add(&high.mul(&F::from_words(&[0, 0, 0, 1 << 32, 0, 0, 0])))
    }
}

impl Zeroize for Limbs {
    fn zeroize(&mut self) {
        self.0.zeroize();
    }
}

const ZERO: &Words = &[0; 7];
const ONE: &Words = &[1, 0, 0, 0, 0, 0, 0];
/// The ladder's a24, and the Edwards curve's -d.
const A24: &Words = &[39081, 0, 0, 0, 0, 0, 0];

/// Four elements. Vector i holds limb i of all eight halves.
#[derive(Clone, Copy)]
struct Quad<L>([L; 5]);

impl<L: Lanes> Quad<L> {
    #[inline(always)]
    fn load(limbs: &Limbs) -> Self {
        limbwise!(|i| L::load(limbs.0[i]))
    }

    /// Input: carried.
    #[inline(always)]
    fn store(self) -> Limbs {
        Limbs(limbwise!(|i| self.0[i].store()).0)
    }

    /// Output: below the sum of the inputs' bounds.
    #[inline(always)]
    fn add(self, other: Self) -> Self {
        limbwise!(|i| self.0[i].add(other.0[i]))
    }

    /// Subtracts from 2 p = 2 (φ - 1) + 2 (φ - 2) φ. Input: carried. Output: below 2 U.
    #[inline(always)]
    fn neg(self) -> Self {
        limbwise!(|i| {
            let low = (2 << BITS[i]) - 2;
            let high = if i == 0 { low - 2 } else { low };
            L::load([low, high, low, high, low, high, low, high]).sub(self.0[i])
        })
    }

    /// (a, b, c, d) to (a + b, a - b, c + d, c - d). Input: carried. Output: below 3 U.
    #[inline(always)]
    fn sum_and_difference(self) -> Self {
        self.pick([1, 0, 3, 2])
            .add(self.blend(self.neg(), [0, 1, 0, 1]))
    }

    /// The slots with these numbers.
    #[inline(always)]
    fn pick(self, slots: [u64; 4]) -> Self {
        self.shuffle(lanes_of(slots))
    }

    #[inline(always)]
    fn shuffle(self, lanes: [u64; 8]) -> Self {
        limbwise!(|i| self.0[i].shuffle(lanes))
    }

    /// Takes from `other` the slots marked 1.
    #[inline(always)]
    fn blend(self, other: Self, [a, b, c, d]: [u8; 4]) -> Self {
        limbwise!(|i| self.0[i].blend(other.0[i], 3 * (a | b << 2 | c << 4 | d << 6)))
    }

    /// Output: below twice the input's bound.
    #[inline(always)]
    fn times_phi(self) -> Self {
        limbwise!(|i| times_phi(self.0[i]))
    }

    /// Input: both below 16 U. Output: carried.
    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        // a b = a0 b + a1 (φ b). Since φ^2 b = (b0 + b1) + (b0 + 2 b1) φ, the largest
        // factor is 6 × 16 U, which is below 2^52.
        let low = self.shuffle([0, 0, 2, 2, 4, 4, 6, 6]);
        let high = self.shuffle([1, 1, 3, 3, 5, 5, 7, 7]);
        Self::sum_of_products([(low, other), (high, other.times_phi())]).carry()
    }

    /// The sum of `half * element`, where `half` has one half in both lanes of a slot.
    ///
    /// Input: at most two terms, with `half` below 16 U, and `element` below 32 U
    /// and φ times it below 48 U. Output: below 2^62.
    #[inline(always)]
    fn sum_of_products<const N: usize>(terms: [(Self, Self); N]) -> Self {
        let (mut low, mut high) = ([L::splat(0); 5], [L::splat(0); 5]);
        for (half, element) in &terms {
            // What passes the fifth limb comes round times 2^225 = 2 φ.
            let wrapped = element.times_phi();
            let wrapped = wrapped.add(wrapped);
            for i in 0..5 {
                for k in 0..5 {
                    let factor = if k < i { &wrapped } else { element }.0[(k + 5 - i) % 5];
                    low[k] = low[k].add_low(half.0[i], factor);
                    high[k] = high[k].add_high(half.0[i], factor);
                }
            }
        }
        // A high part weighs 2^52: 2^7 in the next limb, or 2^8 φ in the first.
        limbwise!(|i| low[i].add(match i {
            0 => times_phi(high[4].shl(8)),
            _ => high[i - 1].shl(7),
        }))
    }

    /// All limbs carry at once, and only once. Input: any. Output: carried.
    #[inline(always)]
    fn carry(self) -> Self {
        let excess = limbwise!(|i| self.0[i].shr(BITS[i])).0;
        limbwise!(|i| {
            let kept = self.0[i].and(L::splat((1 << BITS[i]) - 1));
            kept.add(match i {
                0 => times_phi(excess[4]),
                _ => excess[i - 1],
            })
        })
    }
}

/// (a0 + a1 φ) φ = a1 + (a0 + a1) φ, for one limb.
#[inline(always)]
fn times_phi<L: Lanes>(limb: L) -> L {
    let swapped = limb.shuffle([1, 0, 3, 2, 5, 4, 7, 6]);
    swapped.blend(swapped.add(limb), 0b1010_1010)
}

#[inline(always)]
fn lanes_of([a, b, c, d]: [u64; 4]) -> [u64; 8] {
    let [a, b, c, d] = [2 * a, 2 * b, 2 * c, 2 * d];
    [a, a + 1, b, b + 1, c, c + 1, d, d + 1]
}
