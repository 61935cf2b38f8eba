//! The authenticator (RFC 8439 §2.5), on sixteen blocks at a time.
//!
//! There are sixteen sums, and the polynomial so far is `Σ sum[j] · r^(16 - j)`. To take in `k`
//! more blocks, every sum is multiplied by `r^k`, and the blocks are added to the last `k` sums.

use crate::lanes::Lanes;

const LOW_44: u64 = (1 << 44) - 1;
const LOW_42: u64 = (1 << 42) - 1;
const GROUP_LEN: usize = 256;

/// Eight numbers modulo 2^130 - 5, in limbs of 44, 44 and 42 bits. A limb may be over by 2^16.
type Limbs<L> = [L; 3];

pub(super) struct Poly1305<L> {
    sums: [Limbs<L>; 2],
    /// From `r^16` down to `r`.
    powers: [Limbs<L>; 2],
    key: L,
}

impl<L: Lanes> Poly1305<L> {
    /// The key is the first 32 bytes.
    #[inline(always)]
    pub(super) fn new(key: L) -> Self {
        let zero = L::splat(0);
        let low = key.pick(key, [0; 8]).and(L::splat(0x0fff_fffc_0fff_ffff));
        let high = key.pick(key, [1; 8]).and(L::splat(0x0fff_fffc_0fff_fffc));
        // Each product doubles the run of falling powers, whose highest is in lane 0.
        let (mut run, one) = (split(low, high), [L::splat(1), zero, zero]);
        run = multiply_add(run, pick(run, one, [0, 8, 0, 8, 0, 8, 0, 8]), [zero; 3]);
        run = multiply_add(run, pick(run, one, [0, 0, 8, 8, 0, 0, 8, 8]), [zero; 3]);
        run = multiply_add(run, pick(run, one, [0, 0, 0, 0, 8, 8, 8, 8]), [zero; 3]);
        Self {
            sums: [[zero; 3]; 2],
            powers: [multiply_add(run, pick(run, one, [0; 8]), [zero; 3]), run],
            key,
        }
    }

    /// Takes in `data`, and zeros up to a multiple of 16 bytes.
    #[inline(always)]
    pub(super) fn absorb_padded(&mut self, data: &[u8]) {
        let (groups, rest) = data.as_chunks::<GROUP_LEN>();
        let mut quarters = [L::splat(0); 4];
        for group in groups {
            for (quarter, bytes) in quarters.iter_mut().zip(group.as_chunks().0) {
                *quarter = L::load(bytes);
            }
            self.absorb(quarters, 16);
        }
        if !rest.is_empty() {
            let count = rest.len().div_ceil(16);
            let zeros = GROUP_LEN - 16 * count;
            for (index, quarter) in quarters.iter_mut().enumerate() {
                let start = 64 * index;
                let bytes = rest.get(start.saturating_sub(zeros)..).unwrap_or_default();
                *quarter = L::load_padded(zeros.saturating_sub(start), bytes);
            }
            self.absorb(quarters, count);
        }
    }

    /// Takes in the last `count` of sixteen blocks. The others are zero.
    #[inline(always)]
    fn absorb(&mut self, quarters: [L; 4], count: usize) {
        /// Bit 128, for sixteen blocks that are absent and sixteen that are there.
        const MARKS: [[u64; 8]; 4] = [[0; 8], [0; 8], [1 << 40; 8], [1 << 40; 8]];
        let marks = MARKS.as_flattened()[count..].as_chunks().0;
        let power = pick(self.powers[0], self.powers[1], [16 - count as u64; 8]);
        for half in 0..2 {
            let (a, b) = (quarters[2 * half], quarters[2 * half + 1]);
            let low = a.pick(b, [0, 2, 4, 6, 8, 10, 12, 14]);
            let mut blocks = split(low, a.pick(b, [1, 3, 5, 7, 9, 11, 13, 15]));
            blocks[2] = blocks[2].xor(L::new(marks[half]));
            self.sums[half] = multiply_add(self.sums[half], power, blocks);
        }
    }

    #[inline(always)]
    pub(super) fn finish(self) -> [u8; 16] {
        let first = multiply_add(self.sums[0], self.powers[0], [L::splat(0); 3]);
        let [h0, h1, h2] = multiply_add(self.sums[1], self.powers[1], first);
        let h0: u64 = h0.lanes().iter().sum();
        let h1 = h1.lanes().iter().sum::<u64>() + (h0 >> 44);
        let h2 = h2.lanes().iter().sum::<u64>() + (h1 >> 44);
        let (h0, h1, h2) = ((h0 & LOW_44) + 5 * (h2 >> 42), h1 & LOW_44, h2 & LOW_42);
        // Now h < 2p. Subtracting p is adding 5, since only 128 bits are kept.
        let at_least_p = (h2 + ((h1 + ((h0 + 5) >> 44)) >> 44)) >> 42;
        let [_, _, s0, s1, ..] = self.key.lanes();
        (u128::from(h1) << 44 | u128::from(h2) << 88)
            .wrapping_add(u128::from(h0 + 5 * at_least_p))
            .wrapping_add(u128::from(s0) | u128::from(s1) << 64)
            .to_le_bytes()
    }
}

/// The limbs of `low + high · 2^64`.
#[inline(always)]
fn split<L: Lanes>(low: L, high: L) -> Limbs<L> {
    let mask = L::splat(LOW_44);
    let middle = low.shr::<44>().xor(high.shl::<20>().and(mask));
    [low.and(mask), middle, high.shr::<24>()]
}

#[inline(always)]
fn pick<L: Lanes>(a: Limbs<L>, b: Limbs<L>, numbers: [u64; 8]) -> Limbs<L> {
    [
        a[0].pick(b[0], numbers),
        a[1].pick(b[1], numbers),
        a[2].pick(b[2], numbers),
    ]
}

/// `a · b + c`.
#[inline(always)]
fn multiply_add<L: Lanes>(a: Limbs<L>, b: Limbs<L>, c: Limbs<L>) -> Limbs<L> {
    // 2^132 = 20, so what passes the top limb comes back times 20: below 2^49.
    let zero = L::splat(0);
    let (b1, b2) = (
        zero.add_low(b[1], L::splat(20)),
        zero.add_low(b[2], L::splat(20)),
    );
    let (low0, high0) = column(a, [b[0], b2, b1], c[0]);
    let (low1, high1) = column(a, [b[1], b[0], b2], c[1]);
    let (low2, high2) = column(a, [b[2], b[1], b[0]], c[2]);
    // A high half weighs 2^52, which is 2^8 in the next limb. high2 < 2^37, and each t < 2^54.
    let t0 = low0.add_low(high2, L::splat(20 << 8));
    let t1 = low1.add(high0.shl::<8>());
    let t2 = low2.add(high1.shl::<8>());
    [
        t0.and(L::splat(LOW_44))
            .add_low(t2.shr::<42>(), L::splat(5)),
        t1.and(L::splat(LOW_44)).add(t0.shr::<44>()),
        t2.and(L::splat(LOW_42)).add(t1.shr::<44>()),
    ]
}

/// `low + Σ a[i] · b[i]`, as the sums of the products' low and high halves.
#[inline(always)]
fn column<L: Lanes>(a: Limbs<L>, b: [L; 3], mut low: L) -> (L, L) {
    let mut high = L::splat(0);
    // Limb 0 is ready last.
    for i in [2, 1, 0] {
        (low, high) = (low.add_low(a[i], b[i]), high.add_high(a[i], b[i]));
    }
    (low, high)
}
