//! X448 and Ed448 against crrl and ed448-goldilocks.

use crrl::ed448 as crrl_ed448;
use ed448_goldilocks::{self as goldilocks, EdwardsScalar, MontgomeryPoint};
use twinlock_kernels::cpu::limit_cpu;
use twinlock_kernels::curve448::ed448::{SigningKey, VerifyingKey};
use twinlock_kernels::curve448::{Error, x448};
use twinlock_testkit::{noise, on_every_path};

#[test]
fn curve448_agrees_with_both_libraries_on_every_path() {
    on_every_path(limit_cpu, || {
        key_agreement();
        signatures();
        key_decoding();
    });
}

fn key_agreement() {
    let inputs = inputs::<56>(1);
    let (mut with_crrl, mut with_goldilocks) = (0, 0);
    for (i, k) in inputs.iter().enumerate() {
        let key = x448::PrivateKey::from_bytes(k);
        assert_eq!(key.public_key(), crrl::x448::x448_base(k), "{k:x?}");

        let u = &inputs[(7 * i + 3) % inputs.len()];
        let expected = crrl::x448::x448(u, k);
        match key.agree(u) {
            Ok(shared) => assert_eq!(*shared, expected, "{k:x?} {u:x?}"),
            Err(error) => {
                let reason = if is_reduced(u) {
                    Error::LowOrderPublicKey
                } else {
                    Error::InvalidPublicKey
                };
                assert!(
                    error == reason && (!is_reduced(u) || expected == [0; 56]),
                    "{u:x?}"
                );
                continue;
            }
        }
        assert!(is_reduced(u) && expected != [0; 56], "{u:x?}");
        with_crrl += 1;
        if let Some(theirs) = goldilocks_x448(k, u) {
            assert_eq!(theirs, expected, "{k:x?} {u:x?}");
            with_goldilocks += 1;
        }
    }
    assert!(with_crrl > 80 && with_goldilocks > 20);
}

/// That library multiplies only by scalars below L, and its ladder lacks the last
/// swap, so they must be even. This takes a quarter of the clamped key, if that
/// is such a scalar, and then four.
fn goldilocks_x448(k: &[u8; 56], u: &[u8; 56]) -> Option<[u8; 56]> {
    if k[0] & 4 != 0 {
        return None;
    }
    let mut quarter = [0; 57];
    for (i, byte) in k.iter().enumerate() {
        quarter[i] = (byte >> 2) | k.get(i + 1).map_or(0x20, |next| next << 6);
    }
    let quarter = EdwardsScalar::from_canonical_bytes(&quarter.into()).into_option()?;
    Some((&(&MontgomeryPoint(*u) * &quarter) * &EdwardsScalar::from(4_u8)).0)
}

fn signatures() {
    for (i, seed) in inputs::<57>(2).iter().enumerate().step_by(2) {
        // The lengths cross SHAKE256's block of 136 bytes, and reach a full context.
        let context = noise(i as u64, [0, 1, 126, 255][i / 2 % 4]);
        let message = noise(!(i as u64), 3 * i);
        let ours = SigningKey::from_seed(seed);
        let public = ours.verifying_key().as_bytes();
        let signature = ours.sign(&context, &message).unwrap();

        let theirs = crrl_ed448::PrivateKey::from_seed(seed);
        assert_eq!(*public, theirs.public_key.encode());
        assert_eq!(signature, theirs.sign_ctx(&context, &message));
        if i % 3 == 0 {
            let theirs = goldilocks::SigningKey::try_from(&seed[..]).unwrap();
            assert_eq!(public, theirs.verifying_key().as_bytes());
            assert_eq!(
                signature,
                theirs.sign_ctx(&context, &message).unwrap().to_bytes()
            );
        }

        let verifier = VerifyingKey::from_bytes(public).unwrap();
        assert_eq!(verifier.verify(&context, &message, &signature), Ok(()));
        let mut altered = signature;
        altered[i % 114] ^= 1 << (i % 7);
        assert!(!theirs.public_key.verify_ctx(&altered, &context, &message));
        assert_eq!(
            verifier.verify(&context, &message, &altered),
            Err(Error::InvalidSignature)
        );
    }
}

fn key_decoding() {
    let mut outcomes = [0; 3];
    for y in inputs::<56>(3) {
        for last in [0, 0x80, 0x01] {
            let mut bytes = [last; 57];
            bytes[..56].copy_from_slice(&y);
            let (outcome, expected) = match crrl_ed448::Point::decode(&bytes) {
                None => (0, Err(Error::InvalidPublicKey)),
                Some(point) if point.has_low_order() != 0 => (1, Err(Error::LowOrderPublicKey)),
                Some(_) => (2, Ok(())),
            };
            assert_eq!(
                VerifyingKey::from_bytes(&bytes).map(drop),
                expected,
                "{bytes:x?}"
            );
            outcomes[outcome] += 1;
        }
    }
    assert!(outcomes.iter().all(|&count| count >= 4), "{outcomes:?}");
}

/// p = 2^448 - 2^224 - 1, little-endian.
fn modulus<const N: usize>() -> [u8; N] {
    std::array::from_fn(|i| if i == 28 { 0xfe } else { 0xff })
}

fn is_reduced(u: &[u8; 56]) -> bool {
    u.iter().rev().lt(modulus::<56>().iter().rev())
}

/// Values near 0, p and 2^448; runs of ones and zeros, which stress carries; and noise.
fn inputs<const N: usize>(seed: u64) -> Vec<[u8; N]> {
    let mut inputs = Vec::new();
    for (mut value, lowest) in [([0; N], 0), (modulus(), 0xfc), ([0xff; N], 0xfc)] {
        for offset in 0..4 {
            value[0] = lowest + offset;
            inputs.push(value);
        }
    }
    for random in noise(seed, 60 * N).chunks(N) {
        inputs.push(std::array::from_fn(|i| (random[i / 4] & 1) * 0xff));
        inputs.push(random.try_into().unwrap());
    }
    inputs
}
