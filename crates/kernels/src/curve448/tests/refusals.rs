//! What must be refused, and what must not be shown.

use super::std::format;
use super::{backends, shipped_backends, small};
use crate::curve448::ed448::{SigningKey, VerifyingKey};
use crate::curve448::field::{Backend, MODULUS};
use crate::curve448::scalar::ORDER;
use crate::curve448::words::{self, Words};
use crate::curve448::{Error, x448};

fn minus_one() -> Words {
    words::sub(&MODULUS, &small(1)).0
}

fn edwards_encoding(y: &Words, last: u8) -> [u8; 57] {
    let mut bytes = [last; 57];
    bytes[..56].copy_from_slice(&words::to_bytes(y));
    bytes
}

#[test]
fn x448_refuses_low_order_and_unreduced_keys() {
    backends().into_iter().for_each(refuse_x448_keys);
}

fn refuse_x448_keys(backend: Backend) {
    let key = x448::PrivateKey::on(backend, &[7; 56]);
    for (u, error) in [
        (small(0), Error::LowOrderPublicKey),
        (small(1), Error::LowOrderPublicKey),
        (minus_one(), Error::LowOrderPublicKey),
        (MODULUS, Error::InvalidPublicKey),
        (words::add(&MODULUS, &small(1)), Error::InvalidPublicKey),
        (words::add(&MODULUS, &small(5)), Error::InvalidPublicKey),
        ([!0; 7], Error::InvalidPublicKey),
    ] {
        assert_eq!(x448::validate_public_key(&words::to_bytes(&u)), Err(error));
        assert_eq!(key.agree(&words::to_bytes(&u)), Err(error));
    }
    for u in [small(2), words::sub(&MODULUS, &small(2)).0] {
        assert!(key.agree(&words::to_bytes(&u)).is_ok());
    }
}

#[test]
fn x448_refuses_an_all_zero_secret() {
    // Clamping leaves 4 L as it is.
    let twice = words::add(&ORDER, &ORDER);
    let bytes = words::to_bytes(&words::add(&twice, &twice));
    for backend in backends() {
        let key = x448::PrivateKey::on(backend, &bytes);
        assert_eq!(key.public_key(), [0; 56]);
        assert_eq!(
            key.agree(&words::to_bytes(&small(5))),
            Err(Error::ZeroSharedSecret)
        );
    }
}

#[test]
fn ed448_refuses_low_order_and_non_canonical_keys() {
    for backend in backends() {
        let decode = |y: &Words, last| VerifyingKey::on(backend, &edwards_encoding(y, last));
        for (y, last) in [
            (small(1), 0),
            (minus_one(), 0),
            (small(0), 0),
            (small(0), 0x80),
        ] {
            assert_eq!(decode(&y, last), Err(Error::LowOrderPublicKey));
        }
        assert!(decode(&small(3), 0).is_ok() && decode(&small(3), 0x80).is_ok());
        for (y, last) in [
            (small(2), 0),
            (small(1), 0x80),
            (minus_one(), 0x80),
            (small(3), 0x01),
            (small(3), 0x40),
            (MODULUS, 0),
            (words::add(&MODULUS, &small(3)), 0),
        ] {
            assert_eq!(
                decode(&y, last),
                Err(Error::InvalidPublicKey),
                "{y:x?} {last}"
            );
        }
    }
}

#[test]
fn ed448_refuses_every_altered_signature() {
    shipped_backends()
        .into_iter()
        .for_each(refuse_altered_signatures);
}

fn refuse_altered_signatures(backend: Backend) {
    let key = SigningKey::on(backend, &[9; 57]);
    let public = key.verifying_key();
    let signature = key.sign(b"context", b"message").unwrap();
    assert_eq!(public.verify(b"context", b"message", &signature), Ok(()));

    let refused = Err(Error::InvalidSignature);
    assert_eq!(public.verify(b"contex", b"tmessage", &signature), refused);
    assert_eq!(public.verify(b"context", b"massage", &signature), refused);
    for bit in 0..8 * signature.len() {
        let mut altered = signature;
        altered[bit / 8] ^= 1 << (bit % 8);
        assert_eq!(public.verify(b"context", b"message", &altered), refused);
    }
    // S + L satisfies the equation too.
    let mut altered = signature;
    let s = words::add(&words::from_bytes(&signature[57..113]), &ORDER);
    altered[57..113].copy_from_slice(&words::to_bytes(&s));
    assert_eq!(public.verify(b"context", b"message", &altered), refused);
}

#[test]
fn a_context_holds_255_bytes() {
    let key = SigningKey::from_seed(&[9; 57]);
    let public = key.verifying_key();
    let signature = key.sign(&[0; 255], b"").unwrap();
    assert_eq!(public.verify(&[0; 255], b"", &signature), Ok(()));
    assert_eq!(key.sign(&[0; 256], b""), Err(Error::ContextTooLong));
    assert_eq!(
        public.verify(&[0; 256], b"", &signature),
        Err(Error::ContextTooLong)
    );
}

#[test]
fn private_keys_do_not_print() {
    let (agreement, signing) = (
        x448::PrivateKey::from_bytes(&[7; 56]),
        SigningKey::from_seed(&[7; 57]),
    );
    assert_eq!(
        format!("{agreement:?} {signing:?}"),
        "x448::PrivateKey(..) ed448::SigningKey(..)"
    );
}
