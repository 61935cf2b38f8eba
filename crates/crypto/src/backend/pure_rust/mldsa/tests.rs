//! The edges that published vectors seldom reach. Those vectors are in tests/sign.

use shake::{ExtendableOutput, Shake256, Update, XofReader};

use super::hints::unpack_hints;
use super::ring::{self, N, Q};
use super::sampling::h;
use super::{ML_DSA_44, ML_DSA_65, ML_DSA_87};
use crate::Replay;

/// The digest is what libcrux-ml-dsa 0.0.11 gives for the same inputs.
#[test]
fn many_keys_and_signatures_match_another_library() {
    let (mut inputs, mut outputs) = (h(&[b"twinlock ML-DSA"]), Shake256::default());
    for set in [&ML_DSA_44, &ML_DSA_65, &ML_DSA_87] {
        for _ in 0..50 {
            let [mut seed, mut message, mut random] = [[0; 32]; 3];
            for input in [&mut seed, &mut message, &mut random] {
                inputs.read(input);
            }
            let key = set.key_from_seed(&seed).unwrap();
            let signature = key.sign(b"context", &message, &mut Replay::new(&random));
            let signature = signature.unwrap();
            assert!(set.verify(&key.public, b"context", &message, &signature));
            for output in [&key.public, key.expanded.expose(), &signature] {
                outputs.update(output);
            }
        }
    }
    let mut digest = [0; 32];
    outputs.finalize_xof().read(&mut digest);
    assert_eq!(
        hex::encode(digest),
        "98db33ce9e90658bfcd5bf38c8ec47f2b0e3683c8405f28dd5c82f0ededcc3d0"
    );
}

#[test]
fn decompose_is_the_standards_for_every_input() {
    for rounding in [&ML_DSA_44.rounding, &ML_DSA_87.rounding] {
        let step = 2 * rounding.gamma2;
        for r in 0..Q {
            let r0 = r % step - if r % step > rounding.gamma2 { step } else { 0 };
            let expected = if r - r0 == Q - 1 {
                (0, r0 - 1)
            } else {
                ((r - r0) / step, r0)
            };
            assert_eq!(rounding.decompose(r), expected);
        }
    }
}

#[test]
fn a_hint_moves_the_high_bits_the_right_way_at_every_edge() {
    let rounding = &ML_DSA_87.rounding;
    let gamma2 = rounding.gamma2;
    for (r, moved) in [
        (0, 15),
        (1, 1),
        (gamma2, 1),
        (gamma2 + 1, 0),
        (Q - 1, 15),
        (Q - gamma2 - 1, 0),
    ] {
        assert_eq!(rounding.use_hint(true, r), moved, "{r}");
    }
}

#[test]
fn a_bound_is_reached_exactly_at_its_size() {
    for (c, reached) in [(99, 0), (-99, 0), (100, -1), (-100, -1)] {
        let mut w = [0; N];
        w[200] = c;
        assert_eq!(ring::reaches(&w, 100), reached, "{c}");
    }
}

/// A forged signature can choose its coefficients. Tests run with overflow checks.
#[test]
fn the_transforms_take_the_largest_input() {
    for largest in [(1 << 30) - 1, 1 - (1 << 30), (127 << 23) + (1 << 22) - 1] {
        for period in (0..=8).map(|bits| 1 << bits) {
            let given = core::array::from_fn(|i| if i & period == 0 { largest } else { -largest });
            let mut w = given;
            ring::inverse_ntt(&mut w);
            assert_eq!(ring::reaches(&w, Q / 2 + (1 << 15)), 0);
            ring::ntt(&mut w);
            let restored = w.map(|c| ring::canonical(ring::multiply(c, 1)));
            assert_eq!(restored, given.map(|c| c.rem_euclid(Q)));
        }
    }
}

#[test]
fn hints_have_one_encoding() {
    // Room for four positions, then where each of two rows ends.
    let mut rows = [&[][..]; 2];
    assert!(unpack_hints(&[3, 9, 2, 0, 2, 3], 4, &mut rows));
    assert_eq!(rows, [&[3, 9][..], &[2]]);
    for (bad, fault) in [
        (&[9, 3, 2, 0, 2, 3], "out of order"),
        (&[3, 3, 2, 0, 2, 3], "repeated"),
        (&[3, 9, 2, 1, 2, 3], "padding"),
        (&[3, 9, 0, 0, 2, 1], "a row that ends before it starts"),
        (&[3, 9, 1, 2, 2, 5], "too many"),
    ] {
        assert!(!unpack_hints(bad, 4, &mut rows), "{fault}");
    }
}

/// With t1 = 0 anyone can sign, with any z at all. Only the bound on z refuses it.
#[test]
fn a_response_is_refused_from_its_bound_on() {
    let set = &ML_DSA_87;
    let (key, packing) = ([0; 2592], set.response_packing());
    let bound = set.gamma1 - 120;
    for (size, accepted) in [
        (bound - 1, true),
        (1 - bound, true),
        (bound, false),
        (-bound, false),
    ] {
        let (mut z, mut w) = ([0; N], [[0; N]; 8]);
        z[7] = size;
        set.matrix_times(&key[..32], &mut w, |_, element| *element = z);
        let (mut tr, mut mu) = ([0; 64], [0; 64]);
        h(&[&key]).read(&mut tr);
        h(&[&tr, &[0, 0]]).read(&mut mu);
        let mut hash = Shake256::default().chain(mu);
        for mut w in w {
            ring::inverse_ntt(&mut w);
            let w1 = w.map(|w| set.rounding.decompose(ring::canonical(w)).0);
            set.absorb_high_bits(&mut hash, &w1);
        }
        let mut signature = [0; 4627];
        hash.finalize_xof().read(&mut signature[..64]);
        for out in signature[64..].chunks_exact_mut(packing.len()) {
            packing.pack(&z, out);
        }
        assert_eq!(set.verify(&key, b"", b"", &signature), accepted, "{size}");
    }
}

#[test]
fn a_consistent_key_with_a_large_coefficient_is_refused() {
    let set = &ML_DSA_87;
    let mut key = set.expand_seed(&[1; 32]);
    // The first field of s1 holds η - c, so 5 is -3.
    for (field, accepted) in [(4, true), (5, false)] {
        key.expose_mut()[128] = field;
        set.complete_key(key.expose_mut());
        assert_eq!(set.key_from_expanded(key.expose()).is_some(), accepted);
    }
}
