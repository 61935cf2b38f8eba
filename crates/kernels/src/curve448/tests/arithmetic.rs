//! Each fast algorithm against a plain one.

use super::std::{vec, vec::Vec};
use super::tables::base;
use super::{Random, backends, small};
use crate::curve448::comb;
use crate::curve448::edwards::{Affine, Point};
use crate::curve448::field::{Backend, Field, MODULUS, fiat::Fiat64, with_field};
use crate::curve448::scalar::{self, ORDER};
use crate::curve448::self_test::operations;
use crate::curve448::vartime::{self, Fraction, HALF};
use crate::curve448::words::{self, Words};
use crate::curve448::x448::PrivateKey;

/// Values around 0, L, p, 2^224 and 2^448, then `count` each of extreme and random ones.
fn inputs(label: &str, count: usize) -> Vec<Words> {
    let mut inputs = vec![];
    for centre in [[0; 7], ORDER, MODULUS, [0, 0, 0, 1 << 32, 0, 0, 0]] {
        let lowest = words::sub(&centre, &small(2)).0;
        inputs.extend((0..5).map(|i| words::add(&lowest, &small(i))));
    }
    let mut random = Random::new(label);
    inputs.extend((0..count).flat_map(|_| [random.extreme(), random.words()]));
    inputs
}

/// Long division, a bit at a time.
fn remainder(integer: &[u64], modulus: &Words) -> Words {
    let mut rest = [0; 8];
    for i in (0..64 * integer.len()).rev() {
        rest = words::add(&rest, &rest);
        rest[0] |= u64::from(words::bit(integer, i));
        if let (less, false) = words::sub(&rest, &words::resize(modulus)) {
            rest = less;
        }
    }
    words::resize(&rest)
}

fn plain_mul_add(a: &Words, b: &Words, c: &Words, modulus: &Words) -> Words {
    let mut wide: [u64; 15] = words::resize(c);
    words::add_product(&mut wide, a, b);
    remainder(&wide, modulus)
}

fn double_and_add(point: &Affine, scalar: &Words) -> Point<Fiat64> {
    let addend = Point::from_affine(point).addend();
    let mut sum = Point::IDENTITY;
    for i in (0..448).rev() {
        sum.double();
        if words::bit(scalar, i) == 1 {
            sum.add(&addend);
        }
    }
    sum
}

#[test]
fn fields_agree_with_long_division() {
    let inputs = inputs("division", 10);
    let minus_one = words::sub(&MODULUS, &small(1)).0;
    for (a, b) in inputs
        .iter()
        .flat_map(|a| inputs.iter().map(move |b| (a, b)))
    {
        let zero = &[0; 7];
        let expected = [
            (a, b, zero),
            (a, &small(1), b),
            (a, a, zero),
            (a, &small(39081), zero),
            (b, &minus_one, a),
            (a, &minus_one, zero),
        ]
        .map(|(a, b, c)| plain_mul_add(a, b, c, &MODULUS));
        for backend in backends() {
            let results = with_field!(backend, F => operations::<F>(a, b));
            assert_eq!(results[..6], expected, "{backend:?} {a:x?} {b:x?}");
        }
    }
}

#[test]
fn fields_agree_on_random_and_extreme_input() {
    let (inputs, backends) = (inputs("twins", 150), backends());
    for (a, b) in inputs
        .iter()
        .flat_map(|a| inputs.iter().map(move |b| (a, b)))
    {
        let expected = operations::<Fiat64>(a, b);
        for backend in &backends {
            let results = with_field!(backend, F => operations::<F>(a, b));
            assert_eq!(results, expected, "{backend:?} {a:x?} {b:x?}");
        }
    }
}

#[test]
fn inverses_multiply_to_one() {
    for backend in backends() {
        for a in inputs("inverse", 200) {
            let inverse = with_field!(backend, F => F::from_words(&a).invert().to_words());
            if remainder(&a, &MODULUS) == [0; 7] {
                assert_eq!(inverse, [0; 7]);
            } else {
                let product = plain_mul_add(&a, &inverse, &[0; 7], &MODULUS);
                assert_eq!(product, small(1), "{backend:?} {a:x?}");
            }
        }
    }
}

#[test]
fn scalars_agree_with_long_division() {
    let inputs = inputs("scalars", 20);
    for (a, b) in inputs
        .iter()
        .flat_map(|a| inputs.iter().map(move |b| (a, b)))
    {
        assert_eq!(scalar::mul_add(a, b, a), plain_mul_add(a, b, a, &ORDER));
        for top in [0, 0xff] {
            let mut hash = [top; 114];
            hash[..56].copy_from_slice(&words::to_bytes(a));
            hash[56..112].copy_from_slice(&words::to_bytes(b));
            let expected = remainder(&words::from_bytes::<15>(&hash), &ORDER);
            assert_eq!(scalar::from_hash(&hash), expected);
        }
    }
}

#[test]
fn fractions_are_half_size_and_equal_their_scalar() {
    let mut inputs = inputs("fractions", 2000);
    for bit in 0..446 {
        let mut power = [0; 7];
        power[bit / 64] = 1 << (bit % 64);
        inputs.extend([
            power,
            words::sub(&power, &small(1)).0,
            words::sub(&ORDER, &power).0,
        ]);
    }
    for k in inputs.iter().map(|k| remainder(k, &ORDER)) {
        let fraction = Fraction::of(&k);
        let numerator = words::resize(&fraction.numerator);
        let denominator = words::resize(&fraction.denominator);
        assert_ne!(denominator, [0; 7]);
        assert_eq!(
            words::bits_from(&numerator, HALF) | words::bits_from(&denominator, HALF),
            0
        );
        if fraction.negative {
            assert_eq!(scalar::mul_add(&k, &denominator, &numerator), [0; 7]);
        } else {
            assert_eq!(scalar::mul_add(&k, &denominator, &[0; 7]), numerator);
        }
    }
}

#[test]
fn the_comb_agrees_with_double_and_add() {
    for scalar in inputs("comb", 30) {
        let expected = double_and_add(&base(), &scalar).affine();
        for backend in backends() {
            let point = with_field!(backend, F => comb::mul_base::<F>(&scalar).affine());
            assert!(point == expected, "{backend:?} {scalar:x?}");
        }
    }
}

#[test]
fn ladders_agree_on_random_and_extreme_input() {
    let inputs = inputs("ladders", 200);
    for (i, u) in inputs.iter().enumerate() {
        let k = words::to_bytes(&inputs[7 * i % inputs.len()]);
        let multiply = |backend| PrivateKey::on(backend, &k).multiply(u).0;
        let expected = multiply(Backend::Fiat64);
        for backend in backends() {
            assert_eq!(multiply(backend), expected, "{backend:?} {k:x?} {u:x?}");
        }
    }
}

#[test]
fn the_equation_holds_for_any_scalars_and_ignores_low_order_parts() {
    let inputs: Vec<_> = inputs("equation", 20)
        .iter()
        .map(|x| remainder(x, &ORDER))
        .collect();
    let order_four = Affine {
        x: small(1),
        y: [0; 7],
    };
    let order_four = Point::<Fiat64>::from_affine(&order_four).addend();
    let point = |scalar: &Words, torsion: usize| {
        let mut point = double_and_add(&base(), scalar);
        (0..torsion % 4).for_each(|_| point.add(&order_four));
        point.affine()
    };
    for (i, k) in inputs.iter().enumerate() {
        let (secret, nonce) = (
            &inputs[(7 * i + 3) % inputs.len()],
            &inputs[11 * i % inputs.len()],
        );
        let (a, r) = (point(secret, i), point(nonce, i / 4));
        let s = scalar::mul_add(k, secret, nonce);
        let wrong = scalar::mul_add(&s, &small(1), &small(1));
        for backend in backends() {
            let holds = |s| vartime::equation_holds(backend, s, &r, k, &a);
            assert!(holds(&s) && !holds(&wrong), "{backend:?} case {i}");
        }
    }
}
