//! Eight numbers modulo p = 2^255 - 19, each in five limbs of 51 bits.

use super::Bytes;
use crate::lanes::Lanes;

const LOW_51: u64 = (1 << 51) - 1;

/// They are *carried* when each limb is below 2^51 + 2^16.
#[derive(Clone, Copy)]
pub(super) struct Numbers<L>(pub(super) [L; 5]);

/// Limb by limb. A closure would be compiled without the caller's instructions.
macro_rules! each {
    ($i:ident => $limb:expr) => {{
        let mut limbs = [L::splat(0); 5];
        for ($i, limb) in limbs.iter_mut().enumerate() {
            *limb = $limb;
        }
        Numbers(limbs)
    }};
}

impl<L: Lanes> Numbers<L> {
    #[inline(always)]
    pub(super) fn small(values: [u64; 8]) -> Self {
        each!(i => if i == 0 { L::new(values) } else { L::splat(0) })
    }

    /// From four 64-bit words each, less the top bit. Carried.
    #[inline(always)]
    pub(super) fn from_words([a, b, c, d]: [L; 4]) -> Self {
        let limbs = [
            a,
            a.shr::<51>().xor(b.shl::<13>()),
            b.shr::<38>().xor(c.shl::<26>()),
            c.shr::<25>().xor(d.shl::<39>()),
            d.shr::<12>(),
        ];
        Self(limbs).and(L::splat(LOW_51))
    }

    /// One lane of carried numbers, fully reduced.
    #[inline(always)]
    pub(super) fn to_bytes(self, lane: usize) -> Bytes {
        let mut h = [0; 5];
        for (to, from) in h.iter_mut().zip(self.0) {
            *to = from.lanes()[lane];
        }
        // h < 2p, so it is at least p if adding 19 reaches 2^255.
        let mut carry = 19 * h.iter().fold(19, |carry, limb| (limb + carry) >> 51);
        for limb in &mut h {
            (*limb, carry) = ((*limb + carry) & LOW_51, (*limb + carry) >> 51);
        }
        let mut bytes = [0; 32];
        for (i, word) in bytes.as_chunks_mut().0.iter_mut().enumerate() {
            *word = (h[i] >> (13 * i) | h[i + 1] << (51 - 13 * i)).to_le_bytes();
        }
        bytes
    }

    #[inline(always)]
    pub(super) fn add(self, other: Self) -> Self {
        each!(i => self.0[i].add(other.0[i]))
    }

    #[inline(always)]
    pub(super) fn and(self, mask: L) -> Self {
        each!(i => self.0[i].and(mask))
    }

    /// `other` in the lanes where `mask` is all ones.
    #[inline(always)]
    pub(super) fn or_where(self, mask: L, other: Self) -> Self {
        each!(i => self.0[i].xor(self.0[i].xor(other.0[i]).and(mask)))
    }

    /// The same choice of lanes in each four.
    #[inline(always)]
    pub(super) fn arrange(self, [a, b, c, d]: [u64; 4]) -> Self {
        each!(i => self.0[i].pick(self.0[i], [a, b, c, d, a + 4, b + 4, c + 4, d + 4]))
    }

    /// Takes each odd lane from 2^9 p. Limbs must be below 2^59.9, and stay below 2^60.
    #[inline(always)]
    pub(super) fn negate_odd_lanes(self) -> Self {
        let odd = L::new([0, !0, 0, !0, 0, !0, 0, !0]);
        let p = [LOW_51 - 18, LOW_51, LOW_51, LOW_51, LOW_51];
        each!(i => self.0[i].xor(odd).add(L::splat((p[i] << 9) + 1).and(odd)))
    }

    /// From limbs below 2^62.
    #[inline(always)]
    pub(super) fn carry(self) -> Self {
        let low = self.and(L::splat(LOW_51)).0;
        each!(i => match i {
            0 => low[0].add_low(self.0[4].shr::<51>(), L::splat(19)),
            _ => low[i].add(self.0[i - 1].shr::<51>()),
        })
    }

    /// Both are carried. The product is not: its limbs are below 2^59.3.
    #[inline(always)]
    pub(super) fn multiply(self, other: Self) -> Self {
        let (mut low, mut high) = ([L::splat(0); 10], [L::splat(0); 10]);
        // The upper columns first, since they have further to go.
        for i in [4, 3, 2, 1, 0] {
            for j in [4, 3, 2, 1, 0] {
                low[i + j] = low[i + j].add_low(self.0[i], other.0[j]);
                high[i + j + 1] = high[i + j + 1].add_high(self.0[i], other.0[j]);
            }
        }
        // A high half weighs 2^52, so it counts twice. A column is below 5 (2^52 + 2^51.1).
        let under = each!(i => low[i].add(high[i].shl::<1>()));
        let over = each!(i => low[i + 5].add(high[i + 5].shl::<1>())).0;
        each!(i => under.0[i].add(over[i]).add(over[i].shl::<1>().add(over[i].shl::<4>())))
    }

    /// To the power p - 2, which is 250 ones and then 01011. Carried, in and out.
    #[inline(always)]
    pub(super) fn invert(self) -> Self {
        // Square so many times, then multiply: to double the run of ones, or else to end in a one.
        const STEPS: [u8; 15] = [1, 1, 3, 1, 7, 1, 15, 1, 31, 62, 1, 125, 2, 2, 1];
        let mut power = self;
        for &squarings in &STEPS {
            let factor = if squarings > 2 { power } else { self };
            for _ in 0..squarings {
                power = power.multiply(power).carry();
            }
            power = power.multiply(factor).carry();
        }
        power
    }
}
