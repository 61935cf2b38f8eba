//! The kernel and its plain twin against RFC 8439 and RustCrypto. crates/crypto compares with AWS-LC.

extern crate std;

use std::{collections::BTreeSet, vec, vec::Vec};

use ::chacha20::cipher::{KeyIvInit, StreamCipher};
use ::chacha20poly1305::{AeadInOut, ChaCha20Poly1305, KeyInit};
use ::poly1305::universal_hash::UniversalHash;
use twinlock_testkit::noise;

use super::*;
use crate::lanes::residue;

/// The plain twin, and the kernel if this processor can run it.
fn keys(key: &[u8; 32]) -> impl Iterator<Item = Key> {
    [Some(Key::plain_twin(key)), Key::new(Cpu::detect(), key)]
        .into_iter()
        .flatten()
}

fn array<const N: usize>(seed: u64) -> [u8; N] {
    noise(seed, N).try_into().unwrap()
}

/// Seals and opens, in place and apart, between bytes that must stay as they are.
fn compare(seed: u64, aad: &[u8], plain: &[u8]) {
    let (bytes, nonce, len) = (array(seed), array(!seed), plain.len());
    let mut sealed = plain.to_vec();
    let tag: [u8; 16] = ChaCha20Poly1305::new(&bytes.into())
        .encrypt_inout_detached(&nonce.into(), aad, sealed.as_mut_slice().into())
        .unwrap()
        .into();
    let fence = vec![0xa5; 65 + seed as usize % 64];
    let fenced = |text: &[u8]| [&fence, text, &fence].concat();
    let inside = fence.len()..fence.len() + len;
    for key in keys(&bytes) {
        let (mut a, mut b) = (fenced(plain), fenced(&vec![0; len]));
        let text = Text::apart(&a[inside.clone()], &mut b[inside.clone()]).unwrap();
        assert_eq!(key.seal(&nonce, aad, text), Some(tag), "{len}");
        let text = Text::in_place(&mut a[inside.clone()]);
        assert_eq!(key.seal(&nonce, aad, text), Some(tag), "{len}");
        assert!(a == fenced(&sealed) && a == b, "{len}");

        b[inside.clone()].fill(0);
        let text = Text::apart(&a[inside.clone()], &mut b[inside.clone()]).unwrap();
        assert_eq!(key.open(&nonce, aad, text, &tag), Some(()), "{len}");
        let text = Text::in_place(&mut a[inside.clone()]);
        assert_eq!(key.open(&nonce, aad, text, &tag), Some(()), "{len}");
        assert!(a == fenced(plain) && a == b, "{len}");
    }
}

#[test]
fn the_example_of_rfc_8439() {
    let plain = b"Ladies and Gentlemen of the class of '99: If I could offer you only one tip for the future, sunscreen would be it.";
    let nonce = *b"\x07\0\0\0@ABCDEFG";
    let aad = hex::decode("50515253c0c1c2c3c4c5c6c7").unwrap();
    for key in keys(&core::array::from_fn(|i| 0x80 + i as u8)) {
        let mut data = *plain;
        let tag = key.seal(&nonce, &aad, Text::in_place(&mut data)).unwrap();
        assert_eq!(hex::encode(&data[..16]), "d31a8d34648e60db7b86afbc53ef7ec2");
        assert_eq!(hex::encode(tag), "1ae10b594f09e26a7e902ecbd0600691");
    }
}

#[test]
fn every_length_up_to_three_batches() {
    let data = noise(1, 3 * BATCH * BLOCK_LEN + 1);
    for len in 0..=data.len() {
        compare(len as u64, &data[..len % 19], &data[..len]);
    }
}

#[test]
fn every_length_of_associated_data_up_to_three_groups() {
    let data = noise(2, 769);
    for len in 0..=data.len() {
        compare(len as u64, &data[..len], &data[..len * 7 % 300]);
    }
}

#[test]
fn long_random_messages() {
    for (seed, len) in [(1, 65_535), (2, 65_536), (3, 65_537), (4, 300_001)] {
        compare(seed, &noise(!seed, 1000), &noise(seed, len));
    }
}

#[test]
fn any_changed_bit_is_refused_and_releases_nothing() {
    for key in keys(&array(1)) {
        // Nonce, associated data, tag and ciphertext.
        let mut whole = noise(2, 12 + 5 + 16 + 300);
        let (head, data) = whole.split_at_mut(33);
        let nonce = head.first_chunk().unwrap();
        let tag = key.seal(nonce, &head[12..17], Text::in_place(data));
        head[17..].copy_from_slice(&tag.unwrap());
        // The last turn changes nothing.
        for bit in 0..=whole.len() * 8 {
            let mut whole = whole.clone();
            let changed = whole.get_mut(bit / 8).map(|byte| *byte ^= 1 << (bit % 8));
            let (head, data) = whole.split_at_mut(33);
            let (nonce, tag) = (head.first_chunk().unwrap(), head.last_chunk().unwrap());
            let mut out = [1; 300];
            let text = Text::apart(data, &mut out).unwrap();
            let apart = key.open(nonce, &head[12..17], text, tag);
            let in_place = key.open(nonce, &head[12..17], Text::in_place(data), tag);
            assert_eq!([apart, in_place], [changed.xor(Some(())); 2]);
            assert_eq!(out, data);
            assert_eq!(out == [0; 300], changed.is_some());
        }
    }
}

#[inline(always)]
pub(super) fn poly1305<L: Lanes>(key: &[u8; 32], parts: &[&[u8]]) -> [u8; 16] {
    let mut mac = Poly1305::new(L::load_padded(0, key));
    for part in parts {
        mac.absorb_padded(part);
    }
    mac.finish()
}

fn compare_poly1305(r: u128, s: u128, blocks: &[u128]) {
    let bytes = |numbers: &[u128]| numbers.iter().flat_map(|n| n.to_le_bytes()).collect();
    let (key, data): (Vec<u8>, Vec<u8>) = (bytes(&[r, s]), bytes(blocks));
    let key: [u8; 32] = key.try_into().unwrap();
    let mut library = ::poly1305::Poly1305::new(&key.into());
    library.update_padded(&data);
    let expected: [u8; 16] = library.finalize().into();
    let (head, tail) = data.split_at(blocks.len() / 3 * 16);
    for parts in [[&data[..], &[]], [head, tail]] {
        assert_eq!(
            poly1305::<Plain>(&key, &parts),
            expected,
            "{r:x} {blocks:x?}"
        );
        if Cpu::detect().has_ifma() {
            // SAFETY: the processor has the instructions.
            let tag = unsafe { avx512::poly1305(&key, &parts) };
            assert_eq!(tag, expected, "{r:x} {blocks:x?}");
        }
    }
}

#[test]
fn poly1305_on_limbs_that_start_or_pass_on_a_carry() {
    let mut edges = vec![0, 1, 2, !0, !1, !4];
    for bit in [44, 52, 64, 88, 123, 127] {
        edges.extend([1 << bit, (1 << bit) - 1, !0 << bit]);
    }
    for (seed, &r) in edges.iter().enumerate() {
        for count in 0..=50 {
            let choices = noise((seed * 64 + count) as u64, count);
            let mixed = choices.iter().map(|&i| edges[usize::from(i) % edges.len()]);
            compare_poly1305(r, !0, &mixed.collect::<Vec<_>>());
            compare_poly1305(r, 0, &vec![!0; count]);
        }
    }
    compare_poly1305(!0, !0, &[!0; 4096]);
}

#[test]
fn poly1305_on_sums_around_multiples_of_the_prime() {
    // With r = 1 the sum is that of the blocks, each with 2^128 added. These pass every
    // multiple of 2^128, and so of the prime, from 64 below to 64 above.
    for count in 0..40 {
        for offset in 0..64 {
            for s in [0, !0] {
                let zeros = vec![0; count];
                compare_poly1305(1, s, &[&zeros[..], &[!0 - offset]].concat());
                compare_poly1305(1, s, &[&[offset], &zeros[..]].concat());
            }
        }
    }
}

#[test]
fn no_key_stays_on_the_stack_or_in_a_vector_register() {
    let (bytes, nonce) = (array(1 << 40), [0; 12]);
    let mut stream = [0; 64 + 2000];
    let mut library = ::chacha20::ChaCha20::new(&bytes.into(), &nonce.into());
    library.apply_keystream(&mut stream);
    let secrets = [&bytes[..], &stream].concat();
    let holds_any = |left: &[u8]| {
        let parts: BTreeSet<_> = secrets.chunks(8).collect();
        left.windows(8).any(|window| parts.contains(window))
    };
    let Some(key) = Key::new(Cpu::detect(), &bytes) else {
        return;
    };
    let mut data = noise(1, 2000);
    let mut tag = None;
    let sealing = residue(&mut || tag = key.seal(&nonce, b"", Text::in_place(&mut data)));
    assert!(!holds_any(&sealing));
    let mut open = || {
        key.open(&nonce, b"", Text::in_place(&mut data), &tag.unwrap())
            .unwrap()
    };
    assert!(!holds_any(&residue(&mut open)));
    // The control: the plain twin wipes nothing.
    let twin = Key::plain_twin(&bytes);
    let sealing = residue(&mut || tag = twin.seal(&nonce, b"", Text::in_place(&mut data)));
    assert!(holds_any(&sealing));
}
