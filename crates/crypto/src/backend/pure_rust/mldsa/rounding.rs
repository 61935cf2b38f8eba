//! High and low bits (FIPS 204 §7.4). Every input lies in `0..Q`.

use super::ring::{Q, negative_mask};

/// The bits dropped from t.
pub const D: u32 = 13;

/// Algorithm 35: t1 and t0.
pub fn power2round(t: i32) -> (i32, i32) {
    let high = (t + (1 << (D - 1)) - 1) >> D;
    (high, t - (high << D))
}

/// Rounding to a multiple of 2 γ2.
pub struct Rounding {
    pub gamma2: i32,
    /// (Q - 1) / (2 γ2). High parts are below it.
    pub steps: i32,
    /// ⌈2^48 / (2 γ2)⌉, which divides anything below 2^24 exactly. A division
    /// instruction's time would depend on its operand.
    reciprocal: u32,
}

impl Rounding {
    pub const fn with_steps(steps: i32) -> Self {
        let step = (Q - 1) / steps;
        Self {
            gamma2: step / 2,
            steps,
            reciprocal: (1_u64 << 48).div_ceil(step as u64) as u32,
        }
    }

    /// Algorithm 36, in constant time: r1 and r0.
    #[inline(always)]
    pub fn decompose(&self, r: i32) -> (i32, i32) {
        let shifted = (r + self.gamma2 - 1) as u32;
        let high = ((u64::from(shifted) * u64::from(self.reciprocal)) >> 48) as i32;
        // The last step, Q - 1, counts as -1.
        let wraps = negative_mask(self.steps - 1 - high);
        (high & !wraps, r - high * 2 * self.gamma2 + wraps)
    }

    /// Algorithm 40. For public input only.
    #[inline(always)]
    pub fn use_hint(&self, hint: bool, r: i32) -> i32 {
        match self.decompose(r) {
            (high, _) if !hint => high,
            (high, 1..) => (high + 1) % self.steps,
            (high, _) => (high + self.steps - 1) % self.steps,
        }
    }
}
