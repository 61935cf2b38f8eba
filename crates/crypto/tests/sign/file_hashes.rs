//! The hashes of signed data, and version 2 of its signature.

use twinlock_crypto::hash::Hash;
use twinlock_crypto::kt256::{Leaves, Tree};
use twinlock_crypto::sign::{self, stream};
use twinlock_testkit::noise;

use crate::Noise;

/// HMAC stays in the back end, and first hashes a key that is longer than a block.
#[test]
fn sha512_is_the_one_inside_hmac_however_the_data_is_cut() {
    // Up to three of the kernel's groups of four blocks, on random bytes and on those that carry most.
    for len in (129..=13 * 128 + 1).chain([65_536, 300_001]) {
        for data in [noise(2, len), vec![0xff; len], vec![0; len]] {
            let mut hasher = Hash::Sha512.hasher();
            data.chunks(1 + len * 7 % 1300)
                .for_each(|piece| hasher.update(piece));
            let digest = hasher.finish();
            assert_eq!(digest, Hash::Sha512.digest(&[&data]), "{len}");
            let [ours, theirs] = [digest, data].map(|key| Hash::Sha512.hmac(&key, &[]));
            assert_eq!(ours.expose(), theirs.expose(), "{len}");
        }
    }
}

#[test]
fn a_version_2_signature_is_the_documented_one_and_passes_for_nothing_else() {
    let (data, mut tree) = (noise(3, 20_000), Tree::default());
    tree.add(&data, Leaves::of(&data, true));
    let (digest, context) = (tree.finish(), Hash::Sha512.digest(&[b"why"]));
    for scheme in sign::ALL {
        let (info, rng) = (scheme.info(), &mut Noise(4));
        let key = scheme.generate(rng).unwrap();
        let public = scheme.public_key(key.public_bytes()).unwrap();
        let second = stream::sign_kt256(&*key, b"why", &digest, rng).unwrap();

        let is_under = |label: &str| {
            let binding = [label.as_bytes(), &[0], &context].concat();
            match info.prehash {
                Some(_) => public.verify(&binding, &digest, &second).is_ok(),
                None => (public.verify(&[], &[&binding, &digest[..]].concat(), &second)).is_ok(),
            }
        };
        assert!(is_under("twinlock file signature v2"), "{}", info.name);
        assert!(!is_under("twinlock encrypted file signature v1"));
        assert!(stream::verify_kt256(&*public, b"why", &digest, &second).is_ok());
        assert!(stream::verify_kt256(&*public, b"", &digest, &second).is_err());

        // Nor does it pass as a signature of the digest, as though that were the file.
        for message in [&data[..], &digest] {
            assert!(public.verify(&[], message, &second).is_err());
            let mut verifier = stream::Verifier::new(&*public, b"why");
            verifier.update(message);
            assert!(verifier.finish(&second).is_err());

            let mut signer = stream::Signer::new(&*key, b"why");
            signer.update(message);
            let first = signer.finish(rng).unwrap();
            assert!(stream::verify_kt256(&*public, b"why", &digest, &first).is_err());
        }
    }
}
