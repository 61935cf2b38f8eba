//! `--seed`.

use twinlock_crypto::Replay;
use twinlock_crypto::hash::Xof;
use twinlock_crypto::kem::Kem;
use twinlock_lab::kyber::KYBER512;

use crate::scratch;

#[test]
fn the_same_seed_gives_the_same_files() {
    let scratch = scratch();
    scratch.write("message", "text");
    let files = |seed: &str| {
        for command in [
            "kem keygen kyber512 -o kem",
            "kem encapsulate kyber512 -k kem.pub --secret secret -o ciphertext",
            "sign keygen falcon512 -o signer",
            "sign create falcon512 -k signer -o signature message",
            "vpn keygen -o tunnel",
        ] {
            scratch.run(&format!("{command} --force{seed}")).ok();
        }
        ["kem", "secret", "signer", "signature", "tunnel"].map(|name| scratch.read(name))
    };
    let differ = |a: &[Vec<u8>; 5], b: &[Vec<u8>; 5]| a.iter().zip(b).all(|(a, b)| a != b);
    assert!(differ(&files(""), &files("")));
    let first = files(" --seed 1");
    assert!(differ(&first, &files(" --seed 2")));
    assert!(first == files(" --seed 1"));

    let stream = Xof::Shake128.derive(&[&1u64.to_le_bytes(), b"kem keygen"], 64);
    let key = KYBER512.generate(&mut Replay::new(stream.expose()));
    assert_eq!(scratch.read("kem.pub"), key.unwrap().public_bytes());
}

#[test]
fn what_a_seed_cannot_repeat_is_reported() {
    let scratch = scratch();
    scratch.write("message", "text");
    scratch.run("sign keygen mldsa44 -o signer").ok();
    scratch
        .run("sign create mldsa44 -k signer -o signature message --seed 1")
        .ends(0, "--seed cannot repeat this");
    scratch
        .run("vpn up lab0.conf --seed 1")
        .ends(2, "leave out --seed");
}
