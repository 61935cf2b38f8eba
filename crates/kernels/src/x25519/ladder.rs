//! The Montgomery ladder of RFC 7748 §5, under its names. Each of the two has four lanes.

use core::hint::black_box;

use super::Bytes;
use super::field::Numbers;
use crate::lanes::Lanes;

const A24: u64 = 121_665;
const NEIGHBOURS: [u64; 4] = [1, 0, 3, 2];

#[inline(always)]
pub(super) fn multiply<L: Lanes>(scalars: [&Bytes; 2], points: [&Bytes; 2], out: &mut [Bytes; 2]) {
    let mut k = words::<L>(scalars);
    k[0] = k[0].and(L::splat(!7));
    k[3] = k[3].and(L::splat(!0 >> 2)).xor(L::splat(1 << 62));
    let x_1 = Numbers::from_words(words::<L>(points));
    let last_factors = Numbers::small([1; 8]).or_where(lane(3), x_1);

    // x_2, z_2, x_3, z_3.
    let mut state = Numbers::small([1, 0, 0, 1, 1, 0, 0, 1]).or_where(lane(2), x_1);
    let mut previous = L::splat(0);
    for t in (0..255).rev() {
        if t % 64 != 63 {
            k[t / 64] = k[t / 64].shl::<1>();
        }
        let k_t = k[t / 64].shr::<63>();
        // Hidden from the compiler, which might otherwise choose by a branch or a masked load.
        let swap = black_box(k_t.xor(previous).xor(L::splat(1)).add(L::splat(!0)));
        previous = k_t;
        state = step(state, swap, last_factors);
    }
    // The last bit is zero, so no swap is left to undo.
    let state = state.carry();
    let result = state.multiply(state.arrange(NEIGHBOURS).invert()).carry();
    *out = [result.to_bytes(0), result.to_bytes(4)];
}

/// The state is not carried, in or out.
#[inline(always)]
fn step<L: Lanes>(state: Numbers<L>, swap: L, last_factors: Numbers<L>) -> Numbers<L> {
    // (A, B, C, D) (A, B, B, A) = (AA, BB, CB, DA).
    let sums = (state.arrange(NEIGHBOURS).add(state.negate_odd_lanes())).carry();
    let left = sums.or_where(swap, sums.arrange([2, 3, 0, 1]));
    let right = (sums.arrange([0, 1, 1, 0])).or_where(swap, sums.arrange([2, 3, 3, 2]));
    let first = left.multiply(right);

    // (AA, E, CB + DA, CB - DA) (BB, a24, CB + DA, CB - DA) = (x_2, a24 E, x_3, z_3 / x_1).
    let turned = first.arrange(NEIGHBOURS);
    let others = turned.or_where(lane(0), Numbers::small([0; 8]));
    let left = others.add(first.negate_odd_lanes()).carry();
    let right = left.or_where(lane(0), turned.carry());
    let second = left.multiply(right.or_where(lane(1), Numbers::small([A24; 8])));

    // (x_2, AA + a24 E, x_3, z_3 / x_1) (1, E, 1, x_1).
    let third = second.add(left.arrange(NEIGHBOURS).and(lane(1))).carry();
    third.multiply(last_factors.or_where(lane(1), left))
}

/// The mask of one lane in each four.
#[inline(always)]
fn lane<L: Lanes>(number: usize) -> L {
    let mut mask = [0; 8];
    (mask[number], mask[number + 4]) = (!0, !0);
    L::new(mask)
}

/// Each word of the first in lanes 0 to 3, and of the second in the rest.
#[inline(always)]
fn words<L: Lanes>(both: [&Bytes; 2]) -> [L; 4] {
    let (first, second) = (L::load_padded(0, both[0]), L::load_padded(0, both[1]));
    let mut words = [first; 4];
    for (i, word) in (0..).zip(&mut words) {
        *word = first.pick(second, [i, i, i, i, i + 8, i + 8, i + 8, i + 8]);
    }
    words
}
