//! PKCS#8, SubjectPublicKeyInfo and signature files.

use pkcs8::der::Decode;
use pkcs8::pkcs5::pbes2::Kdf;
use twinlock_crypto::{kem, sign};
use twinlock_keys::signature_file::{Format, SignatureFile};
use twinlock_keys::{Error, der, kem_key, private_file, protected, sign_key};

use crate::Target;
use crate::check::{accepted, plain};
use crate::material::{self, KEM_KEYS, PASSPHRASE, SIGNING_KEYS, Seeded, contents, in_pem};

/// A public key has one encoding, and a private key that loads works and can be saved.
pub const KEY: Target = Target {
    name: "der_key",
    seeds: keys,
    run: key,
};

/// Too much work is refused before it starts, and only the right passphrase gives a key.
pub const PROTECTED_KEY: Target = Target {
    name: "protected_key",
    seeds: || contents(material::PROTECTED),
    run: protected_key,
};

/// A signature file has one content for each meaning.
pub const SIGNATURE_FILE: Target = Target {
    name: "signature_file",
    seeds: signature_files,
    run: signature_file,
};

fn keys() -> Vec<Vec<u8>> {
    let mut files = String::from_utf8_lossy(material::SEC1).into_owned();
    for key in KEM_KEYS.iter() {
        files += &kem_key::private_to_pem(&**key).unwrap();
        files += &kem_key::public_to_pem(key.info(), key.public_bytes()).unwrap();
    }
    for key in SIGNING_KEYS.iter() {
        files += &sign_key::private_to_pem(&**key).unwrap();
        files += &sign_key::public_to_pem(key.info(), key.public_bytes()).unwrap();
    }
    let mut keys = contents(files.as_bytes());
    let kems = KEM_KEYS
        .iter()
        .map(|key| (key.info().encoding, key.expanded_bytes()));
    let schemes = SIGNING_KEYS
        .iter()
        .map(|key| (key.info().encoding, key.expanded_bytes()));
    for (encoding, expanded) in kems.chain(schemes).filter_map(|(a, b)| a.zip(b)) {
        keys.push(
            der::encode_private(encoding, expanded.expose(), false)
                .unwrap()
                .expose()
                .into(),
        );
    }
    keys
}

fn key(input: &[u8]) -> bool {
    let labels = match input.first() {
        Some(0) => ["HPKE PRIVATE KEY", "HPKE PUBLIC KEY"],
        _ => ["PRIVATE KEY", "PUBLIC KEY"],
    };
    let [private, public] = labels.map(|label| in_pem(label, input));
    let mut is_accepted = false;
    if let Some(key) = accepted(kem_key::read_public(&public, kem::ALL)) {
        assert_eq!(
            kem_key::public_to_pem(key.info(), key.as_bytes())
                .unwrap()
                .as_bytes(),
            public
        );
        is_accepted = true;
    }
    if let Some(key) = accepted(sign_key::read_public(&public, sign::ALL)) {
        assert_eq!(
            sign_key::public_to_der(key.info(), key.as_bytes()).unwrap(),
            input
        );
        is_accepted = true;
    }
    if let Some(key) = accepted(kem_key::read_private(&private, kem::ALL)) {
        let saved = kem_key::private_to_pem(&*key).unwrap();
        let again = kem_key::read_private(saved.as_bytes(), kem::ALL).unwrap();
        assert_eq!(again.public_bytes(), key.public_bytes());
        let public = kem::by_name(key.info().name)
            .unwrap()
            .public_key(key.public_bytes());
        let sent = public.unwrap().encapsulate(&mut Seeded(1)).unwrap();
        assert_eq!(key.decapsulate(&sent.ciphertext).unwrap(), sent.secret);
        is_accepted = true;
    }
    if let Some(key) = accepted(sign_key::read_private(&private, sign::ALL)) {
        let saved = sign_key::private_to_der(&*key).unwrap();
        let again = sign_key::read_private(saved.expose(), sign::ALL).unwrap();
        assert_eq!(again.public_bytes(), key.public_bytes());
        is_accepted = true;
    }
    if let Some(key) = accepted(kem_key::read_any(input, kem::ALL)).flatten() {
        assert_eq!(key.public_bytes().len(), key.info().public_key_len);
    }
    if let Some(pkcs8) = accepted(private_file::read(input)) {
        assert_eq!(private_file::read(pkcs8.expose()).unwrap(), pkcs8);
    }
    is_accepted
}

/// The work that a key asks for, and the most that is allowed.
fn work(key: &[u8]) -> Option<(u128, u128)> {
    let info = pkcs8::EncryptedPrivateKeyInfoRef::from_der(key).ok()?;
    match &info.encryption_algorithm.pbes2()?.kdf {
        Kdf::Pbkdf2(kdf) => Some((kdf.iteration_count.into(), 20_000_000)),
        Kdf::Scrypt(kdf) => {
            let passes = u128::from(kdf.block_size) * u128::from(kdf.parallelization);
            Some((u128::from(kdf.cost_parameter) * passes, 1 << 23))
        }
        _ => None,
    }
}

fn protected_key(input: &[u8]) -> bool {
    let file = in_pem("ENCRYPTED PRIVATE KEY", input);
    let unlock = |passphrase| protected::unlock(&file, passphrase);
    assert_eq!(private_file::read(&file), Err(Error::Protected));
    match work(input) {
        Some((asked, most)) if asked > most => {
            assert_eq!(unlock(PASSPHRASE), Err(Error::CostlyProtection));
            false
        }
        // Allowed, but too slow to try millions of times.
        Some((256.., _)) => false,
        _ => {
            assert!(accepted(unlock(b"another")).is_none());
            accepted(unlock(PASSPHRASE)).is_some()
        }
    }
}

pub fn signature_files() -> Vec<Vec<u8>> {
    let mut seeds = Vec::new();
    for key in SIGNING_KEYS.iter() {
        let file = SignatureFile::new(&**key, vec![7; 64]).unwrap();
        for format in [Format::V1, Format::V2] {
            let text = file.clone().with_format(format).to_pem();
            seeds.extend(contents(text.as_bytes()));
        }
    }
    seeds
}

fn signature_file(input: &[u8]) -> bool {
    let file = in_pem("TWINLOCK SIGNATURE", input);
    let Some(signature) = accepted(SignatureFile::read(&file)).flatten() else {
        return false;
    };
    plain(&signature.algorithm);
    let saved = signature.to_pem();
    assert!(saved.as_bytes().ends_with(&file));
    assert_eq!(SignatureFile::read(saved.as_bytes()), Ok(Some(signature)));
    true
}
