//! **Broken.** ML-KEM+ with a long-lived key, as the paper's UAKE and AKE use it.
//!
//! Anyone who can send ciphertexts, and see whether the holder derived the
//! expected secret, recovers the private key.

use twinlock_crypto::kem::{DecapsulationKey, EncapsulationKey, Kem, KemInfo};
use twinlock_crypto::{Error, Level, Rng, Secret};
use twinlock_kernels::cpu::Cpu;
use twinlock_lab_kernels::fo::PrivateKey;

use crate::adapter::{self, convert};
use crate::etm::ml_kem_plus::{index, variants};
use crate::etm::{Mac, MlKemPlus, Parameters};

/// Starts a stored key. Without it, an ML-KEM or Kyber key would load here, and leak.
const MARK: &[u8] = b"ML-KEM+\0";

/// Every variant, in the order of [`MLKEM_PLUS`](crate::etm::MLKEM_PLUS).
pub static MLKEM_PLUS_REUSED: [Reused; 12] = variants!(Reused::new, "-reused");

/// ML-KEM+ as a [`Kem`]. A stored private key is `ML-KEM+`, a zero byte, and FIPS 203's form.
#[derive(Debug)]
pub struct Reused {
    info: KemInfo,
    kem: MlKemPlus,
}

impl Reused {
    /// The variant of that size and MAC.
    pub fn get(parameters: Parameters, mac: Mac) -> &'static Self {
        &MLKEM_PLUS_REUSED[index(parameters, mac)]
    }

    /// The same with [Figure 9's rejection key](MlKemPlus::as_printed).
    #[must_use]
    pub fn as_printed(&self) -> Self {
        Self {
            info: self.info,
            kem: self.kem.as_printed(),
        }
    }

    const fn new(name: &'static str, parameters: Parameters, mac: Mac) -> Self {
        let kem = MlKemPlus::new(name, parameters, mac);
        let info = KemInfo {
            level: Level::Classical,
            private_key_len: MARK.len() + kem.info.private_key_len,
            ..kem.info
        };
        Self { info, kem }
    }

    fn wrap(&self, key: PrivateKey) -> Box<dyn DecapsulationKey> {
        let public = key.public_key().encryption_key().as_bytes().to_vec();
        let (kem, private) = (self.kem, Secret::concat(&[MARK, &key.to_bytes()]));
        adapter::private_key(self.info, &public, private, move |ciphertext| {
            kem.decapsulate(&key, ciphertext)
        })
    }
}

adapter::kem_scheme!(Reused);

impl Kem for Reused {
    fn generate(&self, rng: &mut dyn Rng) -> Result<Box<dyn DecapsulationKey>, Error> {
        Ok(self.wrap(self.kem.generate(rng)?))
    }

    fn private_key(&self, bytes: &[u8]) -> Result<Box<dyn DecapsulationKey>, Error> {
        let bytes = bytes.strip_prefix(MARK).ok_or(Error::InvalidPrivateKey)?;
        let key = PrivateKey::from_bytes(Cpu::detect(), self.kem.parameters, bytes);
        Ok(self.wrap(key.map_err(convert)?))
    }

    fn public_key(&self, bytes: &[u8]) -> Result<Box<dyn EncapsulationKey>, Error> {
        let (kem, key) = (self.kem, self.kem.load_public(bytes)?);
        Ok(adapter::public_key(self.info, bytes, move |rng| {
            kem.encapsulate(&key, rng)
        }))
    }
}
