//! The kernel and its plain twin against RFC 7748. crates/crypto compares with the back ends.

extern crate std;

use std::vec::Vec;

use fiat_crypto::curve25519_64::{self as fiat, fiat_25519_loose_field_element as Loose};
use twinlock_testkit::noise;

use super::field::Numbers;
use super::*;
use crate::lanes::{Lanes, residue};

fn unhex(text: &str) -> Bytes {
    hex::decode(text).unwrap().try_into().unwrap()
}

fn on_both(scalars: [&Bytes; 2], points: [&Bytes; 2]) -> [Bytes; 2] {
    let plain = plain_twin(scalars, points);
    let wide = twice(Cpu::detect(), scalars, points);
    assert_eq!(wide.as_deref(), Cpu::detect().has_ifma().then_some(&plain));
    plain
}

#[test]
fn the_examples_of_rfc_7748() {
    let [k, u, expected] = [
        [
            "a546e36bf0527c9d3b16154b82465edd62144c0ac1fc5a18506a2244ba449ac4",
            "4b66e9d4d1b4673c5ad22691957d6af5c11b6421e0ea01d42ca4169e7918ba0d",
        ],
        [
            "e6db6867583030db3594c1a424b15f7c726624ec26b3353b10a903a6d0ab1c4c",
            "e5210f12786811d3f4b7959d0538ae2c31dbe7106fc03c3efc4cd549c715a493",
        ],
        [
            "c3da55379de9c6908e94ea4df28d084f32eccf03491c71f754b4075577a28552",
            "95cbde9476e8907d7aade45cb4b873f88b595a68799fa152e6f8f7647aac7957",
        ],
    ]
    .map(|pair| pair.map(unhex));
    assert_eq!(on_both(k.each_ref(), u.each_ref()), expected);

    let mut nine = [0; 32];
    nine[0] = 9;
    let (mut k, mut u) = (nine, nine);
    for turn in 0..1000 {
        let results = twice(Cpu::detect(), [&k; 2], [&u; 2]);
        let results = results.map_or_else(|| plain_twin([&k; 2], [&u; 2]), |it| *it);
        (k, u) = (results[turn % 2], k);
    }
    let expected = "684cf59ba83309552800ef566f2f4d3c1c3887c49360e3875f2eb94d99532c51";
    assert_eq!(k, unhex(expected));
}

/// fiat-crypto's product, as bytes.
fn product(a: [u64; 5], b: [u64; 5]) -> Bytes {
    let (mut product, mut bytes) = (fiat::fiat_25519_tight_field_element([0; 5]), [0; 32]);
    fiat::fiat_25519_carry_mul(&mut product, &Loose(a), &Loose(b));
    fiat::fiat_25519_to_bytes(&mut bytes, &product);
    bytes
}

#[test]
fn the_field_on_limbs_that_start_or_pass_on_a_carry() {
    const TOP: u64 = 1 << 51;
    const EDGES: [u64; 8] = [
        0,
        1,
        TOP - 20,
        TOP - 19,
        TOP - 1,
        TOP - 1,
        TOP,
        TOP + 0xffff,
    ];
    let minus_one = [TOP - 20, TOP - 1, TOP - 1, TOP - 1, TOP - 1];
    let numbers = |limbs: [u64; 5]| Numbers(limbs.map(Plain::splat));
    let all: Vec<[u64; 5]> = (0..1 << 15)
        .map(|n| core::array::from_fn(|i| EDGES[n >> (3 * i) & 7]))
        .collect();
    for (n, &a) in all.iter().enumerate() {
        assert_eq!(
            numbers(a).to_bytes(0),
            product(a, [1, 0, 0, 0, 0]),
            "{a:x?}"
        );
        for b in [a, all[n * 12_345 % all.len()]] {
            let ours = numbers(a).multiply(numbers(b)).negate_odd_lanes().carry();
            let expected = product(a, b);
            assert_eq!(ours.to_bytes(0), expected, "{a:x?} {b:x?}");
            let negated = product(ours.0.map(|limb| limb.lanes()[1]), minus_one);
            assert_eq!(negated, expected, "{a:x?} {b:x?}");
        }
    }
}

#[test]
fn no_limb_stays_on_the_stack_or_in_a_vector_register() {
    if !Cpu::detect().has_ifma() {
        return;
    }
    let k: Bytes = noise(1 << 41, 32).try_into().unwrap();
    let wide = residue(&mut || drop(twice(Cpu::detect(), [&k; 2], [&[9; 32]; 2])));
    let plain = residue(&mut || _ = core::hint::black_box(plain_twin([&k; 2], [&[9; 32]; 2])));
    // A carried limb is longer than any address, and shorter than nearly all other data.
    let limbs = |left: &[u8]| {
        let words = left
            .as_chunks()
            .0
            .iter()
            .map(|word| u64::from_le_bytes(*word));
        words
            .filter(|word| (48..52).contains(&word.checked_ilog2().unwrap_or(0)))
            .count()
    };
    assert!(
        limbs(&wide) < 5 && limbs(&plain) > 40,
        "{} {}",
        limbs(&wide),
        limbs(&plain)
    );
}
