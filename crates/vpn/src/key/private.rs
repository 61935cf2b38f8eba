use std::fmt;
use std::sync::Arc;

use twinlock_crypto::curve::{AgreementKey, Curve, X25519};
use twinlock_crypto::kem::{DecapsulationKey, Kem};
use twinlock_crypto::{KeyEncoding, Rng, Secret};
use zeroize::Zeroizing;

use super::{KeyText, PRIVATE_PREFIX, PublicKey, encode};
use crate::primitives::{Key, hash, kdf};
use crate::{Error, Suite};

/// A private key of one suite. Cloning is cheap, and the last clone wipes it.
#[derive(Clone)]
pub struct PrivateKey(Arc<Inner>);

struct Inner {
    bytes: Secret,
    public: PublicKey,
    x25519: Option<Box<dyn AgreementKey>>,
    kem: Option<Box<dyn DecapsulationKey>>,
    hedge: Key,
}

impl PrivateKey {
    /// A new key.
    pub fn generate(suite: &'static Suite, rng: &mut dyn Rng) -> Result<Self, Error> {
        let mut bytes = match seedless_kem(suite) {
            Some(kem) => kem.generate(rng)?.to_bytes(),
            None => rng.secret(32)?,
        };
        if suite.is_classical() {
            // Clamped, so that WireGuard's tools show the same text.
            let scalar = bytes.expose_mut();
            scalar[0] &= 248;
            scalar[31] = scalar[31] & 127 | 64;
        }
        Self::from_bytes(suite, bytes.expose())
    }

    /// Reads `PRIVATE-SUITE:BASE64` for one of `suites`, or a bare WireGuard key.
    pub fn parse(text: &str, suites: &[&'static Suite]) -> Result<Self, Error> {
        let text = KeyText::split(text)?;
        if text.is_private == Some(false) {
            return Err(Error::ExpectedPrivateKey);
        }
        let (suite, bytes) = text.decode(suites)?;
        Self::from_bytes(suite, bytes.expose())
    }

    /// Loads a seed, a WireGuard scalar, or the private key of a KEM that has no seed form.
    ///
    /// Never give a WireGuard key as a seed: a quantum computer can recover it.
    pub fn from_bytes(suite: &'static Suite, bytes: &[u8]) -> Result<Self, Error> {
        Self::load(suite, bytes).ok_or(Error::DamagedKey(suite.name()))
    }

    fn load(suite: &'static Suite, bytes: &[u8]) -> Option<Self> {
        let label = suite.label();
        let (seed, x25519, kem);
        if let Some(seedless) = seedless_kem(suite) {
            seed = Key::new(hash(&[bytes]));
            (x25519, kem) = (None, Some(seedless.private_key(bytes)));
        } else if suite.is_classical() {
            seed = Key::new(hash(&[bytes]));
            (x25519, kem) = (Some(X25519.private_key(bytes)), None);
        } else {
            seed = Key::new(bytes.try_into().ok()?);
            let [x] = kdf(&seed, &[&label, b" x25519"]);
            let [d, z] = kdf(&seed, &[&label, b" ml-kem"]);
            let dz = Secret::concat(&[&*d, &*z]);
            x25519 = suite.has_x25519().then(|| X25519.private_key(&*x));
            kem = suite.static_kem().map(|kem| kem.private_key(dz.expose()));
        }
        let (x25519, kem) = (x25519.transpose().ok()?, kem.transpose().ok()?);
        let public = [
            x25519.as_ref().map_or(&[][..], |key| key.public_bytes()),
            kem.as_ref().map_or(&[][..], |key| key.public_bytes()),
        ];
        let [hedge] = kdf(&seed, &[&label, b" hedge"]);
        Some(Self(Arc::new(Inner {
            bytes: Secret::from_slice(bytes),
            public: PublicKey::trusted(suite, public.concat()),
            x25519,
            kem,
            hedge,
        })))
    }

    /// Its suite.
    pub fn suite(&self) -> &'static Suite {
        self.0.public.suite()
    }

    /// Its public key.
    pub fn public_key(&self) -> &PublicKey {
        &self.0.public
    }

    /// The text that [`PrivateKey::parse`] reads.
    pub fn to_text(&self) -> Zeroizing<String> {
        let (suite, bytes) = (self.suite(), self.0.bytes.expose());
        if suite.is_classical() {
            encode(&[], bytes)
        } else {
            encode(&[PRIVATE_PREFIX, suite.name(), ":"], bytes)
        }
    }

    pub(crate) fn hedge(&self) -> &Key {
        &self.0.hedge
    }

    pub(crate) fn x25519(&self) -> Option<&dyn AgreementKey> {
        self.0.x25519.as_deref()
    }

    /// `None` also for an all-zero result.
    pub(crate) fn agree(&self, point: &[u8]) -> Option<Secret> {
        self.x25519()?.agree(point).ok()
    }

    pub(crate) fn decapsulate(&self, ciphertext: &[u8]) -> Option<Secret> {
        self.0.kem.as_ref()?.decapsulate(ciphertext).ok()
    }
}

/// The suite's static KEM, unless its private key is ML-KEM's seed `d || z`.
fn seedless_kem(suite: &Suite) -> Option<&'static dyn Kem> {
    suite.static_kem().filter(|kem| {
        let info = kem.info();
        !matches!(info.encoding, Some(KeyEncoding::SeedOrExpanded(_))) || info.private_key_len != 64
    })
}

impl fmt::Debug for PrivateKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "PrivateKey(of {:?})", self.public_key())
    }
}
