//! Classic McEliece, BIKE, FrodoKEM, sntrup761 and round-3 Dilithium, from liboqs.

use oqs::{kem, sig};
use twinlock_crypto::kem::{DecapsulationKey, Encapsulation, EncapsulationKey, Kem, KemInfo};
use twinlock_crypto::sign::{SignatureInfo, SignatureScheme, SigningKey, VerifyingKey};
use twinlock_crypto::{Error, Level, Rng, Secret};

use crate::adapter;

/// Classic McEliece 348864.
pub static MCELIECE348864: OqsKem = OqsKem::new(
    "mceliece348864",
    kem::Algorithm::ClassicMcEliece348864,
    [261_120, 6492, 96, 32],
);
/// Classic McEliece 460896.
pub static MCELIECE460896: OqsKem = OqsKem::new(
    "mceliece460896",
    kem::Algorithm::ClassicMcEliece460896,
    [524_160, 13608, 156, 32],
);
/// Classic McEliece 6688128.
pub static MCELIECE6688128: OqsKem = OqsKem::new(
    "mceliece6688128",
    kem::Algorithm::ClassicMcEliece6688128,
    [1_044_992, 13932, 208, 32],
);
/// BIKE-L1.
pub static BIKE_L1: OqsKem = OqsKem::new("bike-l1", kem::Algorithm::BikeL1, [1541, 5223, 1573, 32]);
/// BIKE-L3.
pub static BIKE_L3: OqsKem =
    OqsKem::new("bike-l3", kem::Algorithm::BikeL3, [3083, 10105, 3115, 32]);
/// BIKE-L5.
pub static BIKE_L5: OqsKem =
    OqsKem::new("bike-l5", kem::Algorithm::BikeL5, [5122, 16494, 5154, 32]);
/// FrodoKEM-640-AES, without a salt.
pub static FRODOKEM640_AES: OqsKem = OqsKem::new(
    "frodokem640-aes",
    kem::Algorithm::FrodoKem640Aes,
    [9616, 19888, 9720, 16],
);
/// FrodoKEM-640-SHAKE, without a salt.
pub static FRODOKEM640_SHAKE: OqsKem = OqsKem::new(
    "frodokem640-shake",
    kem::Algorithm::FrodoKem640Shake,
    [9616, 19888, 9720, 16],
);
/// FrodoKEM-976-AES, without a salt.
pub static FRODOKEM976_AES: OqsKem = OqsKem::new(
    "frodokem976-aes",
    kem::Algorithm::FrodoKem976Aes,
    [15632, 31296, 15744, 24],
);
/// FrodoKEM-976-SHAKE, without a salt.
pub static FRODOKEM976_SHAKE: OqsKem = OqsKem::new(
    "frodokem976-shake",
    kem::Algorithm::FrodoKem976Shake,
    [15632, 31296, 15744, 24],
);
/// FrodoKEM-1344-AES, without a salt.
pub static FRODOKEM1344_AES: OqsKem = OqsKem::new(
    "frodokem1344-aes",
    kem::Algorithm::FrodoKem1344Aes,
    [21520, 43088, 21632, 32],
);
/// FrodoKEM-1344-SHAKE, without a salt.
pub static FRODOKEM1344_SHAKE: OqsKem = OqsKem::new(
    "frodokem1344-shake",
    kem::Algorithm::FrodoKem1344Shake,
    [21520, 43088, 21632, 32],
);
/// Streamlined NTRU Prime 761.
pub static SNTRUP761: OqsKem = OqsKem::new(
    "sntrup761",
    kem::Algorithm::NtruPrimeSntrup761,
    [1158, 1763, 1039, 32],
);
/// Round-3 Dilithium2.
pub static DILITHIUM2: OqsSignature =
    OqsSignature::new("dilithium2", sig::Algorithm::Dilithium2, [1312, 2528, 2420]);
/// Round-3 Dilithium3.
pub static DILITHIUM3: OqsSignature =
    OqsSignature::new("dilithium3", sig::Algorithm::Dilithium3, [1952, 4000, 3293]);
/// Round-3 Dilithium5.
pub static DILITHIUM5: OqsSignature =
    OqsSignature::new("dilithium5", sig::Algorithm::Dilithium5, [2592, 4864, 4595]);

/// McEliece's key generation keeps its matrix on the stack.
const KEY_GENERATION_STACK: usize = 32 << 20;

/// A KEM of liboqs.
///
/// liboqs cannot rebuild a public key, so a stored private key is its own followed
/// by the public key. It draws on the system's generator and ignores the one given.
#[derive(Debug)]
pub struct OqsKem {
    info: KemInfo,
    algorithm: kem::Algorithm,
}

impl OqsKem {
    const fn new(
        name: &'static str,
        algorithm: kem::Algorithm,
        [public, private, ciphertext, secret]: [usize; 4],
    ) -> Self {
        let sizes = [public, private + public, ciphertext, secret];
        Self {
            info: adapter::kem_info(name, Level::PostQuantum, sizes),
            algorithm,
        }
    }

    fn open(&self) -> Result<kem::Kem, Error> {
        oqs::init();
        kem::Kem::new(self.algorithm).map_err(failed)
    }
}

adapter::kem_scheme!(OqsKem);

impl Kem for OqsKem {
    fn generate(&self, _: &mut dyn Rng) -> Result<Box<dyn DecapsulationKey>, Error> {
        let kem = self.open()?;
        let (public, private) = if self.info.public_key_len < 1 << 16 {
            kem.keypair().map_err(failed)?
        } else {
            let thread = std::thread::Builder::new().stack_size(KEY_GENERATION_STACK);
            let thread = thread.spawn(move || kem.keypair()).map_err(failed)?;
            thread.join().map_err(failed)?.map_err(failed)?
        };
        self.private_key(stored(private.into_vec(), public.as_ref()).expose())
    }

    fn private_key(&self, bytes: &[u8]) -> Result<Box<dyn DecapsulationKey>, Error> {
        let (private, public) = split(bytes, self.info.private_key_len, self.info.public_key_len)?;
        let kem = self.open()?;
        Ok(adapter::private_key(
            self.info,
            public,
            Secret::from_slice(bytes),
            move |ciphertext| {
                let private = kem
                    .secret_key_from_bytes(private.expose())
                    .ok_or(Error::InvalidPrivateKey)?;
                let ciphertext = kem
                    .ciphertext_from_bytes(ciphertext)
                    .ok_or(Error::InvalidCiphertext)?;
                let secret = kem
                    .decapsulate(private, ciphertext)
                    .map_err(|_| Error::InvalidCiphertext)?;
                Ok(secret.into_vec().into())
            },
        ))
    }

    fn public_key(&self, bytes: &[u8]) -> Result<Box<dyn EncapsulationKey>, Error> {
        let kem = self.open()?;
        let public = kem
            .public_key_from_bytes(bytes)
            .ok_or(Error::InvalidPublicKey)?
            .to_owned();
        Ok(adapter::public_key(self.info, bytes, move |_| {
            let (ciphertext, secret) = kem
                .encapsulate(&public)
                .map_err(|_| Error::InvalidPublicKey)?;
            Ok(Encapsulation {
                ciphertext: ciphertext.into_vec(),
                secret: secret.into_vec().into(),
            })
        }))
    }
}

/// A signature of liboqs. Its keys and randomness are as for [`OqsKem`].
#[derive(Debug)]
pub struct OqsSignature {
    pub(crate) info: SignatureInfo,
    algorithm: sig::Algorithm,
}

impl OqsSignature {
    const fn new(
        name: &'static str,
        algorithm: sig::Algorithm,
        [public, private, signature]: [usize; 3],
    ) -> Self {
        let sizes = [public, private + public, signature];
        Self {
            info: adapter::signature_info(name, Level::PostQuantum, sizes),
            algorithm,
        }
    }

    fn open(&self) -> Result<sig::Sig, Error> {
        oqs::init();
        sig::Sig::new(self.algorithm).map_err(failed)
    }
}

impl SignatureScheme for OqsSignature {
    fn info(&self) -> &SignatureInfo {
        &self.info
    }

    fn generate(&self, _: &mut dyn Rng) -> Result<Box<dyn SigningKey>, Error> {
        let (public, private) = self.open()?.keypair().map_err(failed)?;
        self.private_key(stored(private.into_vec(), public.as_ref()).expose())
    }

    fn private_key(&self, bytes: &[u8]) -> Result<Box<dyn SigningKey>, Error> {
        let (private, public) = split(bytes, self.info.private_key_len, self.info.public_key_len)?;
        // Dilithium's private key holds tr = SHAKE256(public key) after ρ and K.
        if private.expose()[64..96] != *twinlock_lab_kernels::hash::shake256::<32>(&[public]) {
            return Err(Error::InvalidPrivateKey);
        }
        let sig = self.open()?;
        Ok(adapter::signing_key(
            self.info,
            public,
            Secret::from_slice(bytes),
            move |message, _| {
                let private = sig
                    .secret_key_from_bytes(private.expose())
                    .ok_or(Error::InvalidPrivateKey)?;
                Ok(sig.sign(message, private).map_err(failed)?.into_vec())
            },
        ))
    }

    fn public_key(&self, bytes: &[u8]) -> Result<Box<dyn VerifyingKey>, Error> {
        let sig = self.open()?;
        let public = sig
            .public_key_from_bytes(bytes)
            .ok_or(Error::InvalidPublicKey)?
            .to_owned();
        Ok(adapter::verifying_key(
            self.info,
            bytes,
            move |message, signature| {
                sig.signature_from_bytes(signature)
                    .is_some_and(|signature| sig.verify(message, signature, &public).is_ok())
            },
        ))
    }
}

fn stored(private: Vec<u8>, public: &[u8]) -> Secret {
    Secret::concat(&[Secret::from(private).expose(), public])
}

fn split(stored: &[u8], len: usize, public_len: usize) -> Result<(Secret, &[u8]), Error> {
    if stored.len() != len {
        return Err(Error::InvalidPrivateKey);
    }
    let (private, public) = stored.split_at(len - public_len);
    Ok((Secret::from_slice(private), public))
}

fn failed<E>(_: E) -> Error {
    Error::Unsupported("this operation in the linked liboqs")
}
