//! The compact path on the host. firmware/ checks it on the core itself.

use alloc::vec::Vec;

use twinlock_testkit::{list, noise, unhex, vector_json};

use super::poly::{self, Q};
use super::*;
use crate::cpu::Cpu;
use crate::mlkem::{self, ParameterSet};

static SETS: [(&ParameterSet, ParameterSet); 3] = [
    (
        &mlkem::ML_KEM_512,
        ParameterSet {
            path: |_| &ML_KEM_512,
            ..mlkem::ML_KEM_512
        },
    ),
    (
        &mlkem::ML_KEM_768,
        ParameterSet {
            path: |_| &ML_KEM_768,
            ..mlkem::ML_KEM_768
        },
    ),
    (
        &mlkem::ML_KEM_1024,
        ParameterSet {
            path: |_| &ML_KEM_1024,
            ..mlkem::ML_KEM_1024
        },
    ),
];

const CPU: Cpu = Cpu::PORTABLE;

#[test]
fn it_agrees_with_libcrux() {
    for (libcrux, compact) in &SETS {
        let extremes = [0, 0xff].map(|fill| vec![fill; 2000]);
        for bytes in (0..6).map(|seed| noise(seed, 2000)).chain(extremes) {
            let [theirs, ours] = [libcrux, compact].map(|set| {
                let key = set.key_from_seed(CPU, bytes.first_chunk().unwrap());
                let public = set.public_key(CPU, key.public_bytes()).unwrap();
                let (ciphertext, sent) = public.encapsulate(bytes.last_chunk().unwrap());
                let len = ciphertext.len();
                let inputs = [&ciphertext, &bytes[..len], &bytes[..len - 1]];
                let received = inputs.map(|input| key.decapsulate(input));
                (key.expanded_bytes(), ciphertext, sent, received)
            });
            assert_eq!(ours, theirs);
        }
    }
}

#[test]
fn every_value_is_rounded_as_the_standard_says() {
    for bits in [1, 4, 5, 10, 11] {
        let values: Vec<i32> = (-Q..Q)
            .chain(i32::MAX - Q..=i32::MAX)
            .chain(i32::MIN..i32::MIN + Q)
            .collect();
        for w in values.as_chunks::<N>().0 {
            let (mut bytes, mut rounded, mut reduced) = ([0; 384], *w, *w);
            poly::compress(&mut rounded, bits, &mut bytes);
            poly::encode(&mut reduced, &mut bytes);
            let expected = w.map(|c| c.rem_euclid(Q));
            assert_eq!(reduced, expected);
            let nearest = |c: i32| ((c << (bits + 1)) + Q) / (2 * Q) % (1 << bits);
            assert_eq!(rounded.map(|c| c % (1 << bits)), expected.map(nearest));
        }
    }
}

#[test]
#[ignore = "needs TWINLOCK_VECTORS"]
fn acvp() {
    let mut count = 0;
    for file in [
        "acvp/ML-KEM-keyGen-FIPS203.json",
        "acvp/ML-KEM-encapDecap-FIPS203.json",
    ] {
        for group in list(&vector_json(file)["testGroups"]) {
            let is_named = |set: &&ParameterSet| group["parameterSet"] == alloc::format!("{set:?}");
            let set = SETS.iter().map(|sets| &sets.1).find(is_named).unwrap();
            for case in list(&group["tests"]) {
                let field = |name: &str| unhex(&case[name]);
                let public = || set.public_key(CPU, &field("ek"));
                let private = || set.key_from_expanded(CPU, &field("dk"));
                let passed = match group["function"].as_str().unwrap_or("keyGen") {
                    "keyGen" => {
                        let seed = [field("d"), field("z")].concat().try_into().unwrap();
                        let key = set.key_from_seed(CPU, &seed);
                        key.public_bytes() == field("ek") && *key.expanded_bytes() == field("dk")
                    }
                    "encapsulation" => {
                        let (c, k) = public()
                            .unwrap()
                            .encapsulate(&field("m").try_into().unwrap());
                        c == field("c") && k[..] == field("k")
                    }
                    "decapsulation" => {
                        private().unwrap().decapsulate(&field("c")).unwrap()[..] == field("k")
                    }
                    "encapsulationKeyCheck" => case["testPassed"] == public().is_some(),
                    "decapsulationKeyCheck" => case["testPassed"] == private().is_some(),
                    other => panic!("unknown function {other}"),
                };
                assert!(passed, "{file}: {}", case["tcId"]);
                count += 1;
            }
        }
    }
    assert_eq!(count, 75 + 165);
}
