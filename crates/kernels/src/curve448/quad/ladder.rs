//! The Montgomery ladder, with the names of RFC 7748 §5.
//!
//! A step is two four-way multiplications, and between them one of half the
//! size, by the fixed a24 and u.

use zeroize::Zeroizing;

use super::{A24, Kernels, Lanes, Limbs, ONE, Quad, ZERO, lanes_of};
use crate::curve448::field::Field;
use crate::curve448::words::{self, Words};

/// The projective x_2 and z_2, for an even `k`.
pub fn ladder<K: Kernels, F: Field>(k: &Words, u: &Words) -> [F; 2] {
    let mut state = Zeroizing::new(Limbs::new([ONE, ZERO, u, ONE]));
    let k = Zeroizing::new(words::resize(k));
    K::ladder(&mut state, &k, &Limbs::new([A24, A24, u, u]));
    [0, 1].map(|slot| state.element(slot))
}

/// `state` is (x_2, z_2, x_3, z_3), and `factors` is (a24, a24, u, u).
#[inline(always)]
pub fn steps<L: Lanes>(state: &mut Limbs, k: &[u64; 8], factors: &Limbs) {
    let factors = Quad::<L>::load(factors);
    let factors = factors.blend(factors.times_phi(), [0, 1, 0, 1]);
    let mut points = Quad::load(state);
    // The key stays in vectors, where a scan of the disassembly knows it for a secret.
    let (k, mut previous) = (L::load(*k), L::splat(0));
    for t in (0..448).rev() {
        let k_t = k.permute(L::splat(t / 64)).shr(t % 64).and(L::splat(1));
        points = step(points, k_t.add(previous), factors);
        previous = k_t;
    }
    *state = points.store();
}

/// Swaps the points first if `swap` is odd.
///
/// Input: `points` carried, and `factors` = (a24, φ a24, u, φ u) below 2 U. Output: carried.
#[inline(always)]
fn step<L: Lanes>(points: Quad<L>, swap: L, factors: Quad<L>) -> Quad<L> {
    // The swap moves lanes within a register, and forms no address.
    let swap = swap.shl(2);
    let abcd = L::load(lanes_of([0, 1, 2, 3])).add(swap);
    let abba = L::load(lanes_of([0, 1, 1, 0])).add(swap);
    let sums = points.sum_and_difference();
    let left = limbwise!(|i| sums.0[i].permute(abcd));
    let products = left.mul(limbwise!(|i| sums.0[i].permute(abba)));

    // From (AA, BB, CB, DA) come (AA, E, S, T), with S = CB + DA and T = CB - DA.
    let sums = products.sum_and_difference();
    let left = sums.blend(products, [1, 0, 0, 0]);
    // Each half of E and of T has a slot, so that the sums of pairs are a24 E and u T.
    let parts = Quad::sum_of_products([(sums.shuffle([2, 2, 3, 3, 6, 6, 7, 7]), factors)]);
    let scaled = parts.add(parts.pick([1, 0, 3, 2])).carry();
    // (BB, AA + a24 E, S, u T). No factor is above 3 U.
    let right = products.pick([1, 0, 3, 2]).blend(sums, [0, 0, 1, 0]);
    let right = right.blend(right.add(scaled), [0, 1, 0, 0]);
    left.mul(right.blend(scaled, [0, 0, 0, 1]))
}
