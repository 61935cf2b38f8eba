//! No key can be steered to limbs at their bounds, so here they are given directly.

use core::array::from_fn;

use super::ifma::Ifma;
use super::twin::Twin;
use super::{A24, BITS, Kernels, Lanes, Limbs, Quad};
use crate::cpu::Cpu;
use crate::curve448::field::{Field, fiat::Fiat64};
use crate::curve448::tests::Random;
use crate::curve448::words::{self, Words};

/// U, for limb `i`.
fn unit(i: usize) -> u64 {
    (1 << BITS[i]) + (1 << (BITS[i] - 24))
}

/// Limbs below `units` U. In the first four cases each is the largest or zero.
fn limbs(random: &mut Random, case: usize, units: u64) -> Limbs {
    Limbs(from_fn(|i| {
        from_fn(|lane| {
            let (bound, value) = (units * unit(i), u64::from_le_bytes(random.bytes()));
            let edges = [bound - 1, 0, (1 << BITS[i]) - 1, value % bound];
            match case {
                0 | 1 => edges[case],
                2 | 3 => edges[(case + lane / 2) % 2],
                _ if case.is_multiple_of(2) => edges[(value >> 62) as usize],
                _ => value % bound,
            }
        })
    }))
}

fn elements(limbs: &Limbs) -> [Fiat64; 4] {
    from_fn(|slot| limbs.element(slot))
}

#[track_caller]
fn assert_carried_and_equal(limbs: &Limbs, expected: [Fiat64; 4]) {
    assert!((0..5).all(|i| limbs.0[i].iter().all(|&limb| limb < unit(i))));
    let [ours, expected] = [elements(limbs), expected].map(|all| all.map(|x| x.to_words()));
    assert_eq!(ours, expected);
}

#[test]
fn limbs_keep_their_integers() {
    let mut random = Random::new("limbs");
    for _ in 0..100 {
        let slots = [[!0; 7], random.extreme(), random.words(), random.extreme()];
        let expected = slots.each_ref().map(Fiat64::from_words);
        assert_carried_and_equal(&Limbs::new(slots.each_ref()), expected);
    }
}

#[test]
fn products_and_carries_are_exact_at_the_limb_bounds() {
    let mut random = Random::new("products");
    for case in 0..1000 {
        let [a, b] = [case, case / 4].map(|case| limbs(&mut random, case, 16));
        let product = Quad::<Twin>::load(&a).mul(Quad::load(&b)).store();
        let (a, b) = (elements(&a), elements(&b));
        assert_carried_and_equal(&product, from_fn(|slot| a[slot].mul(&b[slot])));
    }
    let full = Limbs([[!0; 8]; 5]);
    assert_carried_and_equal(&Quad::<Twin>::load(&full).carry().store(), elements(&full));
}

#[test]
fn point_formulas_are_exact_at_the_limb_bounds() {
    check_point_formulas::<Twin>();
    if Cpu::detect().has_ifma() {
        check_point_formulas::<Ifma>();
    }
}

/// The formulas are polynomials, so the input need not be on the curve.
fn check_point_formulas<K: Kernels>() {
    let finish = |[e, f, g, h]: [Fiat64; 4]| [e.mul(&f), g.mul(&h), f.mul(&g), e.mul(&h)];
    let mut random = Random::new("formulas");
    for case in 0..500 {
        let [p, q] = [case, case / 4].map(|case| limbs(&mut random, case, 1));
        let [x, y, z, t] = elements(&p);
        assert_carried_and_equal(&K::addend(&p), [x, y, z, t.mul_39081()]);

        let mut twice = p;
        K::double(&mut twice);
        let (g, h) = (x.square().add(&y.square()), x.square().sub(&y.square()));
        let (e, f) = (x.mul(&y.add(&y)), g.sub(&z.mul(&z.add(&z))));
        assert_carried_and_equal(&twice, finish([e, f, g, h]));

        for negative in [false, true] {
            let mut sum = p;
            K::add(&mut sum, &q, negative);
            let [mut x2, y2, z2, mut t2] = elements(&q);
            if negative {
                (x2, t2) = (x2.neg(), t2.neg());
            }
            let (e, h) = (x.mul(&y2).add(&y.mul(&x2)), y.mul(&y2).sub(&x.mul(&x2)));
            let (zz, tt) = (z.mul(&z2), t.mul(&t2));
            assert_carried_and_equal(&sum, finish([e, zz.add(&tt), zz.sub(&tt), h]));
        }
    }
}

#[test]
fn the_ladder_is_exact_at_the_limb_bounds() {
    let mut random = Random::new("steps");
    for case in 0..16 {
        let start = limbs(&mut random, case, 1);
        let u = [[!0; 7], random.extreme()][case / 8];
        let mut k = random.words();
        k[0] &= !1;
        let expected = plain_ladder(elements(&start), &k, &Fiat64::from_words(&u));
        let check = |ladder: fn(&mut Limbs, &[u64; 8], &Limbs)| {
            let mut state = start;
            ladder(
                &mut state,
                &words::resize(&k),
                &Limbs::new([A24, A24, &u, &u]),
            );
            assert_carried_and_equal(&state, expected);
        };
        check(Twin::ladder);
        if Cpu::detect().has_ifma() {
            check(Ifma::ladder);
        }
    }
}

/// RFC 7748 §5, from any state.
fn plain_ladder(mut state: [Fiat64; 4], k: &Words, u: &Fiat64) -> [Fiat64; 4] {
    for t in (0..448).rev() {
        let swap = 2 * (k[t / 64] >> (t % 64) & 1) as usize;
        state.rotate_left(swap);
        let [x_2, z_2, x_3, z_3] = state;
        let (a, b) = (x_2.add(&z_2), x_2.sub(&z_2));
        let (da, cb) = (x_3.sub(&z_3).mul(&a), x_3.add(&z_3).mul(&b));
        let (aa, bb) = (a.square(), b.square());
        let e = aa.sub(&bb);
        state = [
            aa.mul(&bb),
            e.mul(&aa.add(&e.mul_39081())),
            da.add(&cb).square(),
            u.mul(&da.sub(&cb).square()),
        ];
        state.rotate_left(swap);
    }
    state
}

#[cfg_attr(debug_assertions, test)]
#[cfg_attr(not(debug_assertions), allow(dead_code))]
fn the_twin_panics_where_bits_would_be_lost() {
    extern crate std;

    let [zero, one, widest, too_wide, full] = [0, 1, (1 << 52) - 1, 1 << 52, !0].map(Twin::splat);
    let panics = |operation: &(dyn Fn() -> Twin + core::panic::RefUnwindSafe)| {
        std::panic::catch_unwind(operation).is_err()
    };
    assert!(!panics(&|| zero
        .add_low(widest, widest)
        .add_high(widest, widest)));
    assert!(panics(&|| zero.add_low(too_wide, one)));
    assert!(panics(&|| zero.add_high(one, too_wide)));
    assert!(panics(&|| full.add_low(one, one)));
    assert!(panics(&|| full.add_high(widest, widest)));
    assert!(panics(&|| full.add(one)));
    assert!(panics(&|| zero.sub(one)));
    assert!(panics(&|| too_wide.shl(12)));
}
