//! HPKE's keys, and their files.

use std::path::Path;

use twinlock_crypto::SystemRng;
use twinlock_crypto::kem::{self, DecapsulationKey, EncapsulationKey};
use twinlock_keys::{Fingerprint, kem_key};

use crate::read::KEY_FILE;
use crate::{Callbacks, Error, ErrorKind, Level, Result, Secret, write};

/// A key that opens messages.
#[derive(Debug)]
pub struct PrivateKey(pub(super) Box<dyn DecapsulationKey>);

/// A key to seal messages to.
#[derive(Debug)]
pub struct PublicKey(pub(super) Box<dyn EncapsulationKey>);

impl PrivateKey {
    /// A new hybrid key, `mlkem768-x25519`.
    pub fn generate() -> Result<Self> {
        Self::generate_with("mlkem768-x25519")
    }

    /// A new key for the KEM of that name.
    pub fn generate_with(name: &str) -> Result<Self> {
        Ok(Self(kem_named(name)?.generate(&mut SystemRng)?))
    }

    /// The key in a file, PEM or DER.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        KEY_FILE.parse(path, |file| Self::parse(file))
    }

    /// The key in a file's content.
    pub fn parse(file: impl AsRef<[u8]>) -> Result<Self> {
        kem_key::read_private(file.as_ref(), kem::ALL)
            .map(Self)
            .map_err(key_error)
    }

    /// The key to seal to.
    pub fn public_key(&self) -> Result<PublicKey> {
        PublicKey::from_raw(self.0.info().name, self.0.public_bytes())
    }

    /// The content of its file, which is secret.
    pub fn to_file(&self) -> Result<Secret> {
        Ok(Secret::from_slice(
            kem_key::private_to_pem(&*self.0)?.as_bytes(),
        ))
    }

    /// Writes it to `path`, for the owner only, and its public key to `path.pub`. Both appear
    /// or neither, and nothing is replaced.
    pub fn save(&self, path: impl AsRef<Path>) -> Result {
        self.save_with(path, &Callbacks::new())
    }

    /// The same, with `callbacks` for warnings.
    pub fn save_with(&self, path: impl AsRef<Path>, callbacks: &Callbacks) -> Result {
        let public = self.public_key()?.to_pem()?;
        write::key_pair(path.as_ref(), &self.to_file()?, &public, callbacks)
    }
}

impl PublicKey {
    /// The key in a file, PEM or DER.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        KEY_FILE.parse(path, |file| Self::parse(file))
    }

    /// The key in a file's content.
    pub fn parse(file: impl AsRef<[u8]>) -> Result<Self> {
        kem_key::read_public(file.as_ref(), kem::ALL)
            .map(Self)
            .map_err(key_error)
    }

    /// The bare key that other HPKE libraries give out, which does not say what `kem` it is for.
    pub fn from_raw(kem: &str, bytes: &[u8]) -> Result<Self> {
        Ok(Self(kem_named(kem)?.public_key(bytes)?))
    }

    /// Its KEM's name.
    pub fn algorithm(&self) -> &'static str {
        self.0.info().name
    }

    /// Its KEM's level.
    pub fn level(&self) -> Level {
        self.0.info().level
    }

    /// A short form to compare by eye.
    pub fn fingerprint(&self) -> Result<Fingerprint> {
        Ok(kem_key::fingerprint(self.0.info(), self.as_bytes())?)
    }

    /// The raw key, as other HPKE libraries take it.
    pub fn as_bytes(&self) -> &[u8] {
        self.0.as_bytes()
    }

    /// The content of its file.
    pub fn to_pem(&self) -> Result<String> {
        Ok(kem_key::public_to_pem(self.0.info(), self.as_bytes())?)
    }

    /// How much longer than its plaintext a message is.
    pub fn overhead(&self) -> usize {
        self.0.info().ciphertext_len + twinlock_crypto::aead::TAG_LEN
    }
}

fn kem_named(name: &str) -> Result<&'static dyn kem::Kem> {
    kem::by_name(name).ok_or_else(|| {
        let names: Vec<_> = kem::ALL.iter().map(|kem| kem.info().name).collect();
        Error::new(ErrorKind::Usage, format!("{name} is not a KEM"))
            .with_hint(format!("use one of {}", names.join(", ")))
    })
}

fn key_error(error: twinlock_keys::Error) -> Error {
    use twinlock_keys::Error::{NoKey, UnknownAlgorithm};
    match error {
        NoKey | UnknownAlgorithm(_) => Error::beneath(ErrorKind::NotAnHpkeKey, error),
        _ => error.into(),
    }
}
