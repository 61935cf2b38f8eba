//! ML-KEM+ (Figure 9), with SHAKE256 as the XOF and the KDF.

use subtle::ConstantTimeEq;
use twinlock_crypto::kem::{Encapsulation, KemInfo, SingleUseKem, SingleUseKey};
use twinlock_crypto::{Error, Rng, Secret};
use twinlock_kernels::cpu::Cpu;
use twinlock_lab_kernels::fo::{self, PrivateKey, PublicKey, Standard};
use twinlock_lab_kernels::hash::shake256;
use zeroize::Zeroizing;

use super::{Mac, Parameters, TAG_LEN};
use crate::adapter::{self, convert, random};
use crate::kyber;

/// The twelve variants, each built by `$new(name, parameters, mac)`.
macro_rules! variants {
    ($new:path, $suffix:literal) => {
        $crate::etm::ml_kem_plus::variants!($new, $suffix; 512 K512, 768 K768, 1024 K1024)
    };
    ($new:path, $suffix:literal; $($size:literal $set:ident),*) => {[$(
        $new(concat!("mlkem", $size, "plus-poly1305", $suffix), Parameters::$set, Mac::Poly1305),
        $new(concat!("mlkem", $size, "plus-gmac", $suffix), Parameters::$set, Mac::Gmac),
        $new(concat!("mlkem", $size, "plus-cmac", $suffix), Parameters::$set, Mac::Cmac),
        $new(concat!("mlkem", $size, "plus-kmac", $suffix), Parameters::$set, Mac::Kmac),
    )*]};
}
pub(crate) use variants;

/// Every variant, by size and then in the order of [`Mac::ALL`].
pub static MLKEM_PLUS: [MlKemPlus; 12] = variants!(MlKemPlus::new, "");

/// ML-KEM+ at one size with one MAC.
///
/// Keys are those of FIPS 203; a ciphertext is K-PKE's followed by a tag. Key
/// generation reads 64 random bytes and encapsulation 32.
#[derive(Clone, Copy, Debug)]
pub struct MlKemPlus {
    pub(crate) info: KemInfo,
    pub(crate) parameters: Parameters,
    mac: Mac,
    as_printed: bool,
}

impl MlKemPlus {
    /// The variant of that size and MAC.
    pub fn get(parameters: Parameters, mac: Mac) -> &'static Self {
        &MLKEM_PLUS[index(parameters, mac)]
    }

    /// The same with Figure 9's rejection key, which hashes the tag but not the rest of the
    /// ciphertext. All forgeries with one tag then share a secret, so rejection can be seen.
    #[must_use]
    pub fn as_printed(&self) -> Self {
        Self {
            as_printed: true,
            ..*self
        }
    }

    pub(crate) const fn new(name: &'static str, parameters: Parameters, mac: Mac) -> Self {
        Self {
            info: kyber::lattice_info(name, parameters, TAG_LEN),
            parameters,
            mac,
            as_printed: false,
        }
    }

    pub(crate) fn generate(&self, rng: &mut dyn Rng) -> Result<PrivateKey, Error> {
        let mut key = kyber::generate(self.parameters, Standard::MlKem, rng)?;
        key.forget_matrix();
        Ok(key)
    }

    pub(crate) fn load_public(&self, bytes: &[u8]) -> Result<PublicKey, Error> {
        PublicKey::from_bytes(Cpu::detect(), self.parameters, bytes).map_err(convert)
    }

    pub(crate) fn encapsulate(
        &self,
        key: &PublicKey,
        rng: &mut dyn Rng,
    ) -> Result<Encapsulation, Error> {
        let m = random(rng)?;
        let [k0, r, k] = &*derive(&m, key);
        let mut c = key.encryption_key().encrypt(&m, r);
        let t = self.mac.tag(k, &c)?;
        c.extend(t);
        Ok(adapter::encapsulation((c, shake256::<32>(&[k0, &t]))))
    }

    pub(crate) fn decapsulate(&self, key: &PrivateKey, ciphertext: &[u8]) -> Result<Secret, Error> {
        let (c, t) = ciphertext
            .split_last_chunk::<TAG_LEN>()
            .ok_or(Error::InvalidCiphertext)?;
        let m = key.decryption_key().decrypt(c).map_err(convert)?;
        let [k0, _, k] = &*derive(&m, key.public_key());
        let honest = Zeroizing::new(self.mac.tag(k, c)?).ct_eq(t);
        let hashed = if self.as_printed { t } else { ciphertext };
        let rejected = shake256::<32>(&[key.rejection_value(), hashed]);
        Ok(adapter::secret(fo::select(
            honest,
            &shake256(&[k0, t]),
            &rejected,
        )))
    }
}

/// A variant's place in [`MLKEM_PLUS`].
pub(crate) fn index(parameters: Parameters, mac: Mac) -> usize {
    Mac::ALL.len() * (parameters.rank() - 2) + mac as usize
}

/// K̄, the coins r and the MAC key k.
fn derive(m: &[u8; 32], key: &PublicKey) -> Zeroizing<[[u8; 32]; 3]> {
    let mut derived = Zeroizing::new([[0; 32]; 3]);
    twinlock_lab_kernels::hash::shake256_into(&[m, key.hash()], derived.as_flattened_mut());
    derived
}

adapter::kem_scheme!(MlKemPlus);

impl SingleUseKem for MlKemPlus {
    fn generate_single_use(&self, rng: &mut dyn Rng) -> Result<Box<dyn SingleUseKey>, Error> {
        Ok(Box::new(Key {
            kem: *self,
            key: self.generate(rng)?,
        }))
    }

    fn encapsulate_once(&self, public: &[u8], rng: &mut dyn Rng) -> Result<Encapsulation, Error> {
        self.encapsulate(&self.load_public(public)?, rng)
    }
}

struct Key {
    kem: MlKemPlus,
    key: PrivateKey,
}

impl SingleUseKey for Key {
    fn public_bytes(&self) -> &[u8] {
        self.key.public_key().encryption_key().as_bytes()
    }

    fn decapsulate(self: Box<Self>, ciphertext: &[u8]) -> Result<Secret, Error> {
        self.kem.decapsulate(&self.key, ciphertext)
    }
}
