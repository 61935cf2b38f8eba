//! Polynomials modulo X^256 + 1 and Q, in constant time.
//!
//! Coefficients are signed and reduced lazily. Each function states the sizes that it takes and gives.

use twinlock_kernels::lattice::{Modulus, Ring};
pub use twinlock_kernels::lattice::{N, Poly};

pub const Q: i32 = 8_380_417;

static RING: Ring = Ring::new(Q, 1753, 8);

/// Algorithm 41. Input: below Q in size. Output: below 9 Q.
pub fn ntt(w: &mut Poly) {
    RING.ntt(w);
}

/// Algorithm 42, for the products of [`multiply`]: it restores their factor 2^32.
///
/// Input: below 2^30 in size. Output: below Q / 2 + 2^15, so a result whose centred
/// value is under 2^21 in size comes out as that value.
pub fn inverse_ntt(w: &mut Poly) {
    RING.inverse_ntt(w);
}

/// Multiplies `w` by the polynomial whose NTT is given. Sizes are as for the two transforms.
pub fn multiply_by(w: &mut Poly, transformed: &Poly) {
    ntt(w);
    for (w, factor) in w.iter_mut().zip(transformed) {
        *w = multiply(*w, *factor);
    }
    inverse_ntt(w);
}

/// Montgomery's product, `a b / 2^32`. Input: `a b` below 256 Q^2 in size. Output: below Q.
#[inline(always)]
pub fn multiply(a: i32, b: i32) -> i32 {
    const { Modulus::new(Q) }.multiply(a, b)
}

/// The representative in `0..Q`. Input: below 2^30 in size.
pub fn canonical(a: i32) -> i32 {
    let a = shrink(a);
    a + (Q & negative_mask(a))
}

/// All ones if any coefficient is `bound` or more in size, and otherwise zero.
pub fn reaches(w: &Poly, bound: i32) -> i32 {
    let signs = w.iter().map(|c| (bound - 1 - c) | (bound - 1 + c));
    negative_mask(signs.fold(0, |any, sign| any | sign))
}

/// All ones if `a` is negative, and otherwise zero. The barrier keeps it from becoming a branch.
#[inline(always)]
pub fn negative_mask(a: i32) -> i32 {
    core::hint::black_box(a >> 31)
}

/// Input: below 2^30 in size. Output: the same modulo Q, and below 2^22 + 2^20.
#[inline(always)]
fn shrink(a: i32) -> i32 {
    a - ((a + (1 << 22)) >> 23) * Q
}
