//! The encrypt-then-MAC KEMs. The paper has no vectors, so each is followed step
//! by step on K-PKE, which NIST's vectors check, and on MACs that OpenSSL checks.

use twinlock_crypto::kem::{Kem, MLKEM512, MLKEM768, MLKEM1024, SingleUseKem};
use twinlock_crypto::{Error, Replay, SystemRng};
use twinlock_kernels::cpu::Cpu;
use twinlock_lab::etm::{EncryptThenMac, KPke, Mac, MlKemPlus, Parameters};
use twinlock_lab::insecure::reused::Reused;
use twinlock_lab::kyber::{KYBER768, MLKEM_CACHED, MLKEM_REBUILT};
use twinlock_lab_kernels::hash::sha3_256;
use twinlock_lab_kernels::kpke::EncryptionKey;
use twinlock_testkit::noise;

use crate::shake256;

static SETS: [(Parameters, &dyn Kem, usize); 3] = [
    (Parameters::K512, &MLKEM512, 784),
    (Parameters::K768, &MLKEM768, 1104),
    (Parameters::K1024, &MLKEM1024, 1584),
];

fn encrypt_then_mac(
    parameters: Parameters,
    mac: Mac,
    public: &[u8],
    [m, r, k]: [&[u8]; 3],
) -> (Vec<u8>, [u8; 16]) {
    let key = EncryptionKey::from_bytes(Cpu::PORTABLE, parameters, public).unwrap();
    let c = key.encrypt(m.try_into().unwrap(), r.try_into().unwrap());
    let t = mac.tag(k.try_into().unwrap(), &c).unwrap();
    (c, t)
}

/// The tags are from `openssl mac` of OpenSSL 3.0. The last block is short.
#[test]
fn macs_match_openssl() {
    let key = std::array::from_fn(|i| i as u8);
    let message: Vec<u8> = (0..1100).map(|i| (i % 251) as u8).collect();
    assert_eq!(
        Mac::ALL.map(|mac| hex::encode(mac.tag(&key, &message).unwrap())),
        [
            "ea4a8409932ba3ce3286558eabdcabaa",
            "4cfda2f6bbe9a9f5e810734f7f513245",
            "1a3eeb3246ce0dca6e7b81d9dcadd9bc",
            "e4af38e67b29d902bb63cd06291c43d3",
        ]
    );
}

#[test]
fn ml_kem_plus_follows_figure_9() {
    for (&(parameters, ml_kem, len), mac) in
        SETS.iter().flat_map(|set| Mac::ALL.map(|mac| (set, mac)))
    {
        let kem = MlKemPlus::get(parameters, mac);
        let (seed, m) = (noise(1, 64), noise(2, 32));
        let key = || kem.generate_single_use(&mut Replay::new(&seed)).unwrap();
        let public = key().public_bytes().to_vec();
        assert_eq!(public, ml_kem.private_key(&seed).unwrap().public_bytes());

        let derived = shake256(&[&m, &sha3_256(&public)], 96);
        let (c, t) = encrypt_then_mac(
            parameters,
            mac,
            &public,
            [&m, &derived[32..64], &derived[64..]],
        );
        let sent = kem.encapsulate_once(&public, &mut Replay::new(&m)).unwrap();
        assert_eq!(sent.ciphertext, [&c[..], &t].concat());
        assert_eq!(sent.ciphertext.len(), len);
        assert_eq!(sent.secret.expose(), shake256(&[&derived[..32], &t], 32));
        assert_eq!(key().decapsulate(&sent.ciphertext), Ok(sent.secret.clone()));
        let reused = Reused::get(parameters, mac)
            .generate(&mut Replay::new(&seed))
            .unwrap();
        assert_eq!(reused.decapsulate(&sent.ciphertext), Ok(sent.secret));

        // The first change is too small to alter the plaintext: only the tag shows it.
        for position in [0, len - 17, len - 16, len - 1] {
            let mut forged = sent.ciphertext.clone();
            forged[position] ^= 1;
            assert_eq!(
                key().decapsulate(&forged).unwrap().expose(),
                shake256(&[&seed[32..], &forged], 32)
            );
        }
        for wrong in [&c[..], &[], &[0; 1585]] {
            assert_eq!(key().decapsulate(wrong), Err(Error::InvalidCiphertext));
        }
        for wrong in [&public[1..], &vec![0xff; public.len()]] {
            assert_eq!(
                kem.encapsulate_once(wrong, &mut SystemRng).err(),
                Some(Error::InvalidPublicKey)
            );
        }
    }
}

#[test]
fn the_generic_transform_follows_figure_5() {
    for (&(parameters, _, len), mac) in SETS.iter().zip(Mac::ALL) {
        let kem = EncryptThenMac::new("etm", KPke(parameters), mac);
        let (seed, coins) = (noise(3, 64), noise(4, 64));
        let (z, (m, r)) = (&seed[32..], coins.split_at(32));
        let key = || kem.generate_single_use(&mut Replay::new(&seed)).unwrap();
        let (c, t) = encrypt_then_mac(
            parameters,
            mac,
            key().public_bytes(),
            [m, r, &shake256(&[&[1], m], 32)],
        );
        let mut sent = kem
            .encapsulate_once(key().public_bytes(), &mut Replay::new(&coins))
            .unwrap();
        assert_eq!(sent.ciphertext, [&c[..], &t].concat());
        assert_eq!(sent.secret.expose(), shake256(&[&[2], m, &c], 32));
        assert_eq!(key().decapsulate(&sent.ciphertext), Ok(sent.secret));

        sent.ciphertext[len - 1] ^= 1;
        assert_eq!(
            key().decapsulate(&sent.ciphertext).unwrap().expose(),
            shake256(&[&[2], z, &sent.ciphertext], 32)
        );
        assert_eq!(key().decapsulate(&c), Err(Error::InvalidCiphertext));
    }
}

#[test]
fn no_other_schemes_key_loads_as_ml_kem_plus() {
    let reused = Reused::get(Parameters::K768, Mac::Poly1305);
    for kem in [&MLKEM768 as &dyn Kem, &MLKEM_REBUILT[1], &KYBER768] {
        let key = kem.generate(&mut SystemRng).unwrap();
        for bytes in [Some(key.to_bytes()), key.expanded_bytes()]
            .into_iter()
            .flatten()
        {
            assert_eq!(
                reused.private_key(bytes.expose()).err(),
                Some(Error::InvalidPrivateKey)
            );
        }
    }
}

#[test]
fn rebuilt_ml_kem_agrees_with_the_products() {
    for (i, (_, product, _)) in SETS.iter().enumerate() {
        for (kem, seed) in [&MLKEM_REBUILT[i], &MLKEM_CACHED[i]]
            .into_iter()
            .cycle()
            .zip(0..100)
        {
            let seed = noise(seed, 64);
            let (ours, theirs) = (
                kem.generate(&mut Replay::new(&seed)).unwrap(),
                product.private_key(&seed).unwrap(),
            );
            assert_eq!(Some(ours.to_bytes()), theirs.expanded_bytes());
            let mut sent = kem
                .encapsulate_once(theirs.public_bytes(), &mut SystemRng)
                .unwrap();
            assert_eq!(theirs.decapsulate(&sent.ciphertext), Ok(sent.secret));
            for _ in ["honest", "forged"] {
                assert_eq!(
                    ours.decapsulate(&sent.ciphertext),
                    theirs.decapsulate(&sent.ciphertext)
                );
                sent.ciphertext[usize::from(seed[9])] ^= 1;
            }
        }
    }
}

#[test]
fn as_printed_the_rejection_key_hashes_the_tag_alone() {
    let coins = [[3; 32], [4; 32]];
    let kem = MlKemPlus::get(Parameters::K512, Mac::Poly1305).as_printed();
    let key = || {
        kem.generate_single_use(&mut Replay::new(coins.as_flattened()))
            .unwrap()
    };
    let mut sent = kem
        .encapsulate_once(key().public_bytes(), &mut SystemRng)
        .unwrap();
    assert_eq!(key().decapsulate(&sent.ciphertext).unwrap(), sent.secret);
    sent.ciphertext[0] ^= 1;
    let rejected = key().decapsulate(&sent.ciphertext).unwrap();
    assert_eq!(
        rejected.expose(),
        shake256(&[&coins[1], &sent.ciphertext[768..]], 32)
    );
}
