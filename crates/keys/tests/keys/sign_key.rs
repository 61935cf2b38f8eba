use twinlock_crypto::sign::{self, MLDSA44_ED25519, SignatureScheme, SigningKey};
use twinlock_crypto::{Replay, kem};
use twinlock_keys::signature_file::{Format, SignatureFile};
use twinlock_keys::{Error, Text, kem_key, pem, private_file, protected, sign_key};
use twinlock_testkit::noise;

fn key(scheme: &dyn SignatureScheme, seed: u64) -> Box<dyn SigningKey> {
    scheme
        .generate(&mut Replay::new(&noise(seed, 128)))
        .unwrap()
}

fn der_of(file: &str) -> Vec<u8> {
    let text = Text::decode(file.as_bytes()).unwrap();
    let block = pem::blocks(&text).next().unwrap().unwrap();
    block.bytes.expose().to_vec()
}

#[test]
fn every_algorithm_reloads_from_pem_and_der_and_halves_are_told_apart() {
    for scheme in sign::ALL {
        let key = key(*scheme, 1);
        let private = sign_key::private_to_pem(&*key).unwrap();
        let public = sign_key::public_to_pem(key.info(), key.public_bytes()).unwrap();
        for file in [private.as_bytes(), &der_of(&private)] {
            let loaded = sign_key::read_private(file, sign::ALL).unwrap();
            assert_eq!(
                (loaded.info(), loaded.to_bytes()),
                (key.info(), key.to_bytes())
            );
            assert_eq!(
                sign_key::read_public(file, sign::ALL).err(),
                Some(Error::PrivateNotPublic)
            );
            assert!(matches!(
                sign_key::read_private(file, &[]),
                Err(Error::UnknownAlgorithm(_))
            ));
        }
        for file in [public.as_bytes(), &der_of(&public)] {
            let loaded = sign_key::read_public(file, sign::ALL).unwrap();
            assert_eq!(
                (loaded.info(), loaded.as_bytes()),
                (key.info(), key.public_bytes())
            );
            assert_eq!(
                sign_key::read_private(file, sign::ALL).err(),
                Some(Error::PublicNotPrivate)
            );
        }
    }
}

#[test]
fn a_protected_key_opens_only_with_its_passphrase() {
    let key = key(&MLDSA44_ED25519, 1);
    let plain = sign_key::private_to_der(&*key).unwrap();
    let locked =
        protected::lock(plain.expose(), b"open up", &mut Replay::new(&noise(2, 32))).unwrap();
    let der = der_of(&locked);
    assert!(
        !der.windows(16)
            .any(|bytes| bytes == &key.to_bytes().expose()[..16])
    );
    assert!(!protected::is_protected(plain.expose()));
    for file in [locked.as_bytes(), &der] {
        assert_eq!(private_file::read(file), Err(Error::Protected));
        assert_eq!(
            kem_key::read_private(file, kem::ALL).err(),
            Some(Error::Protected)
        );
        assert_eq!(protected::unlock(file, b"open up").as_ref(), Ok(&plain));
    }
    assert_eq!(
        protected::unlock(&der, b"open Up"),
        Err(Error::WrongPassphrase)
    );

    // N = 2^14, r = 8, p = 5 becomes r = 127, p = 127.
    let mut greedy = der.clone();
    let costs = der
        .windows(6)
        .position(|bytes| bytes == [2, 1, 8, 2, 1, 5])
        .unwrap();
    (greedy[costs + 2], greedy[costs + 5]) = (127, 127);
    assert_eq!(
        protected::unlock(&greedy, b"open up"),
        Err(Error::CostlyProtection)
    );
}

#[test]
fn a_signature_file_has_its_documented_layout() {
    let key = key(&sign::ED25519, 1);
    let file = SignatureFile::new(&*key, vec![7; 64]).unwrap();
    let (text, signer) = (
        file.to_pem(),
        sign_key::fingerprint(key.info(), key.public_bytes()).unwrap(),
    );
    assert!(text.starts_with(&format!(
        "# ed25519 signature by {signer}\n-----BEGIN TWINLOCK SIGNATURE"
    )));
    let bytes = [&b"\x01\x07ed25519"[..], signer.as_bytes(), &[7; 64]].concat();
    assert_eq!(der_of(&text), bytes);
    let second = file.clone().with_format(Format::V2);
    assert_eq!(SignatureFile::read(text.as_bytes()), Ok(Some(file)));
    let text = second.to_pem();
    assert_eq!(der_of(&text), [&[2], &bytes[1..]].concat());
    assert_eq!(SignatureFile::read(text.as_bytes()), Ok(Some(second)));
    assert_eq!(SignatureFile::read(&[7; 64]), Ok(None));

    let escape = [&b"\x01\x01\x1b"[..], &[0; 80]].concat();
    for bad in [&bytes[..20], &[&[3], &bytes[1..]].concat(), &escape, &[]] {
        let text = pem::encode("TWINLOCK SIGNATURE", bad);
        assert!(matches!(
            SignatureFile::read(text.as_bytes()),
            Err(Error::Signature(_))
        ));
    }
}
