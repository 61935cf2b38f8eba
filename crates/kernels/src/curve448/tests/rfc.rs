//! Test vectors of RFC 7748 and RFC 8032.

use super::vectors::{ED448, X448_FUNCTION, X448_KEY_PAIRS, X448_SHARED};
use super::{backends, shipped_backends, unhex};
use crate::curve448::ed448::{SigningKey, VerifyingKey};
use crate::curve448::x448::PrivateKey;

#[test]
fn x448_function() {
    for backend in backends() {
        for [k, u, expected] in X448_FUNCTION {
            let shared = PrivateKey::on(backend, &unhex(k)).agree(&unhex(u));
            assert_eq!(hex::encode(shared.unwrap()), expected, "{backend:?}");
        }
    }
}

/// RFC 7748 §5.2, after 1,000 rounds.
#[test]
fn x448_iterated() {
    let expected = "aa3b4749d55b9daf1e5b00288826c467274ce3ebbdd5c17b975e09d4af6c67cf10d087202db8\
             8286e2b79fceea3ec353ef54faa26e219f38";
    for backend in shipped_backends() {
        let mut k = [0; 56];
        k[0] = 5;
        let mut u = k;
        for _ in 0..1000 {
            (k, u) = (*PrivateKey::on(backend, &k).agree(&u).unwrap(), k);
        }
        assert_eq!(hex::encode(k), expected, "{backend:?}");
    }
}

#[test]
fn x448_key_agreement() {
    let [alice, bob] = X448_KEY_PAIRS;
    for backend in backends() {
        for ([private, public], [_, peer]) in [(alice, bob), (bob, alice)] {
            let key = PrivateKey::on(backend, &unhex(private));
            assert_eq!(hex::encode(key.public_key()), public, "{backend:?}");
            assert_eq!(hex::encode(key.agree(&unhex(peer)).unwrap()), X448_SHARED);
        }
    }
}

#[test]
fn ed448_signatures() {
    for backend in backends() {
        for [seed, public, context, message, signature] in ED448 {
            let [context, message] = [context, message].map(|text| hex::decode(text).unwrap());
            let key = SigningKey::on(backend, &unhex(seed));
            let public = VerifyingKey::on(backend, &unhex(public)).unwrap();
            assert_eq!(key.verifying_key(), &public, "{backend:?}");
            assert_eq!(key.sign(&context, &message), Ok(unhex(signature)));
            assert_eq!(public.verify(&context, &message, &unhex(signature)), Ok(()));
        }
    }
}
