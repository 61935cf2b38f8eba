//! The verification equation of Ed448. All input is public, and the time varies.
//!
//! Following Antipa et al., "Accelerated verification of ECDSA signatures", the
//! challenge is written as a fraction of two half-size integers. Multiplying
//! the equation by the denominator halves the number of doublings.

use super::edwards::{Addend, Affine, Point};
use super::field::{Backend, Field, with_field};
#[cfg(all(target_arch = "x86_64", target_pointer_width = "64"))]
use super::quad::{self, QuadPoint};
use super::scalar::{self, ORDER};
use super::tables::{BASE_HIGH, BASE_LOW};
use super::words::{self, Words};

/// Half-size integers are below 2^HALF.
pub const HALF: usize = 224;
/// Digits that multiply the base point are below 2^(BASE_WINDOW - 1) in size.
pub const BASE_WINDOW: usize = 7;
const POINT_WINDOW: usize = 5;

type Half = [u64; 4];

/// A point to which the equation's terms are added.
pub trait Sum: Copy {
    type Addend;

    const IDENTITY: Self;

    fn from_affine(point: &Affine) -> Self;
    fn addend(&self) -> Self::Addend;
    fn double(&mut self);
    fn add_signed(&mut self, addend: &Self::Addend, negative: bool);
    /// Adds an entry of `BASE_LOW`, which is table 0, or of `BASE_HIGH`.
    fn add_base(&mut self, table: usize, index: usize, negative: bool);
    fn has_low_order(&self) -> bool;
}

/// Whether `[4][s]B = [4]R + [4][k]A` (RFC 8032 §5.2.7), for `k` below L.
pub fn equation_holds(backend: Backend, s: &Words, r: &Affine, k: &Words, a: &Affine) -> bool {
    match backend {
        #[cfg(all(target_arch = "x86_64", target_pointer_width = "64"))]
        Backend::Ifma => holds::<QuadPoint<quad::ifma::Ifma, super::field::adx::Adx>>(s, r, k, a),
        #[cfg(all(test, target_arch = "x86_64", target_pointer_width = "64"))]
        Backend::Twin => {
            holds::<QuadPoint<quad::twin::Twin, super::field::fiat::Fiat64>>(s, r, k, a)
        }
        _ => with_field!(backend, F => holds::<Point<F>>(s, r, k, a)),
    }
}

fn holds<P: Sum>(s: &Words, r: &Affine, k: &Words, a: &Affine) -> bool {
    // The denominator is not 0 modulo L, and the factor 4 removes all that
    // reducing modulo L changes, so the new equation holds just when the old does.
    let k = Fraction::of(k);
    let s = scalar::mul_add(s, &words::resize(&k.denominator), &[0; 7]);
    let base_terms = [digits(&s, 0, BASE_WINDOW), digits(&s, HALF, BASE_WINDOW)];
    let point_terms = [
        (
            odd_multiples::<P>(r),
            digits(&k.denominator, 0, POINT_WINDOW),
            true,
        ),
        (
            odd_multiples::<P>(a),
            digits(&k.numerator, 0, POINT_WINDOW),
            !k.negative,
        ),
    ];

    let mut sum = P::IDENTITY;
    for i in (0..=HALF).rev() {
        sum.double();
        for (table, digits) in base_terms.iter().enumerate() {
            if digits[i] != 0 {
                let index = usize::from(digits[i].unsigned_abs() / 2);
                sum.add_base(table, index, digits[i] < 0);
            }
        }
        for (table, digits, subtract) in &point_terms {
            if digits[i] != 0 {
                let addend = &table[usize::from(digits[i].unsigned_abs() / 2)];
                sum.add_signed(addend, (digits[i] < 0) != *subtract);
            }
        }
    }
    sum.has_low_order()
}

/// P, 3P, 5P and so on.
fn odd_multiples<P: Sum>(point: &Affine) -> [P::Addend; 1 << (POINT_WINDOW - 2)] {
    let mut multiple = P::from_affine(point);
    let mut twice = multiple;
    twice.double();
    let twice = twice.addend();
    core::array::from_fn(|i| {
        if i > 0 {
            multiple.add_signed(&twice, false);
        }
        multiple.addend()
    })
}

impl<F: Field> Sum for Point<F> {
    type Addend = Addend<F>;

    const IDENTITY: Self = Point::IDENTITY;

    fn from_affine(point: &Affine) -> Self {
        Point::from_affine(point)
    }

    fn addend(&self) -> Addend<F> {
        Point::addend(self)
    }

    fn double(&mut self) {
        Point::double(self);
    }

    fn add_signed(&mut self, addend: &Addend<F>, negative: bool) {
        if negative {
            let mut negated = *addend;
            negated.negate();
            self.add(&negated);
        } else {
            self.add(addend);
        }
    }

    fn add_base(&mut self, table: usize, index: usize, negative: bool) {
        let entry = &[&BASE_LOW, &BASE_HIGH][table][index];
        self.add_signed(&Addend::from_table(entry), negative);
    }

    fn has_low_order(&self) -> bool {
        Point::has_low_order(self)
    }
}

/// The non-adjacent form of the `HALF` bits from `start` on: digits that are
/// zero or odd, and smaller than 2^(window - 1).
fn digits(integer: &[u64], start: usize, window: usize) -> [i8; HALF + 1] {
    let mut half: Half = core::array::from_fn(|i| words::bits_from(integer, start + 64 * i));
    half[3] &= (1 << (HALF - 192)) - 1;

    let mut digits = [0; HALF + 1];
    let (mut i, mut carry) = (0, 0);
    while i <= HALF {
        let value = (words::bits_from(&half, i) & ((1 << window) - 1)) as i16 + carry;
        if value & 1 == 0 {
            i += 1;
        } else {
            carry = value >> (window - 1);
            digits[i] = (value - (carry << window)) as i8;
            i += window;
        }
    }
    digits
}

/// ±numerator / denominator modulo L. Both are below 2^HALF, and the
/// denominator is not zero.
pub struct Fraction {
    pub negative: bool,
    pub numerator: Half,
    pub denominator: Half,
}

impl Fraction {
    /// Runs Euclid's algorithm on L and `k` half way. Input: `k` below L.
    pub fn of(k: &Words) -> Self {
        // Throughout: r1 = ±t1 k and r0 = ∓t0 k (mod L), and r0 t1 + r1 t0 = L.
        // The last bounds t1 by L / r0, and r0 ends at 2^HALF or more.
        let (mut r0, mut r1) = (ORDER, *k);
        let (mut t0, mut t1): (Half, Half) = ([0; 4], [1, 0, 0, 0]);
        let mut negative = false;
        while bit_length(&r1) > HALF {
            // Take from r0 a multiple of r1 that fits: the whole quotient, nearly
            // always, as estimated from the leading bits.
            let length = bit_length(&r0);
            let excess = (length - bit_length(&r1)).saturating_sub(31);
            let top = words::bits_from(&r0, length - 63);
            let divisor = words::bits_from(&r1, length - 63 - excess) + 1;
            let quotient = small_quotient(top, divisor).max(1);
            r0 = words::sub(&r0, &scale(&r1, quotient, excess)).0;
            t0 = words::add(&t0, &scale(&t1, quotient, excess));
            if words::less_than(&r0, &r1) {
                (r0, r1, t0, t1, negative) = (r1, r0, t1, t0, !negative);
            }
        }
        Self {
            negative,
            numerator: words::resize(&r1),
            denominator: t1,
        }
    }
}

/// `top / divisor` a bit at a time, since Euclid's quotients average under two bits. These
/// operands are public, but kernels with no division at all are easier to check.
fn small_quotient(mut top: u64, divisor: u64) -> u64 {
    let mut quotient = 0;
    for shift in (0..=divisor.leading_zeros().saturating_sub(top.leading_zeros())).rev() {
        let fits = u64::from(top >= divisor << shift);
        top -= fits * (divisor << shift);
        quotient = 2 * quotient + fits;
    }
    quotient
}

fn bit_length(integer: &Words) -> usize {
    let highest = integer.iter().rposition(|&word| word != 0);
    highest.map_or(0, |i| 64 * (i + 1) - integer[i].leading_zeros() as usize)
}

/// `integer * factor * 2^shift`, which must fit.
#[inline(always)]
fn scale<const N: usize>(integer: &[u64; N], factor: u64, shift: usize) -> [u64; N] {
    let mut wide = 0;
    let product = integer.map(|word| {
        wide = u128::from(word) * u128::from(factor) + (wide >> 64);
        wide as u64
    });
    if shift == 0 {
        return product;
    }
    core::array::from_fn(|i| match (64 * i).checked_sub(shift) {
        Some(start) => words::bits_from(&product, start),
        None => product[0].unbounded_shl((shift - 64 * i) as u32),
    })
}
