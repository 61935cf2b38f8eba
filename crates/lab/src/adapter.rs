//! Keys of the product's traits, made from bytes and a closure: the short way to add a scheme.

use twinlock_crypto::kem::{DecapsulationKey, Encapsulation, EncapsulationKey, KemInfo};
use twinlock_crypto::sign::{SignatureInfo, SigningKey, VerifyingKey};
use twinlock_crypto::{Error, Level, Rng, Secret};
use twinlock_lab_kernels::Error as KernelError;
use zeroize::Zeroizing;

/// The facts of a KEM without identifiers. The sizes are those of the public
/// key, private key, ciphertext and secret.
pub const fn kem_info(name: &'static str, level: Level, sizes: [usize; 4]) -> KemInfo {
    KemInfo {
        name,
        level,
        hpke_id: None,
        encoding: None,
        public_key_len: sizes[0],
        private_key_len: sizes[1],
        ciphertext_len: sizes[2],
        secret_len: sizes[3],
    }
}

/// The same for a signature, with the sizes of the public key, private key and signature.
pub const fn signature_info(name: &'static str, level: Level, sizes: [usize; 3]) -> SignatureInfo {
    SignatureInfo {
        name,
        level,
        encoding: None,
        signature_oid: None,
        tls_id: None,
        prehash: None,
        public_key_len: sizes[0],
        private_key_len: sizes[1],
        signature_len: sizes[2],
    }
}

/// A KEM's public key, whose `bytes` the caller has checked.
pub fn public_key(
    info: KemInfo,
    bytes: &[u8],
    encapsulate: impl Fn(&mut dyn Rng) -> Result<Encapsulation, Error> + Send + Sync + 'static,
) -> Box<dyn EncapsulationKey> {
    Box::new(Key::new(info, bytes, (), encapsulate))
}

/// A KEM's private key. `decapsulate` sees only ciphertexts of the right length.
pub fn private_key(
    info: KemInfo,
    public: &[u8],
    private: Secret,
    decapsulate: impl Fn(&[u8]) -> Result<Secret, Error> + Send + Sync + 'static,
) -> Box<dyn DecapsulationKey> {
    Box::new(Key::new(info, public, private, decapsulate))
}

/// A signature's public key. `verify` takes the message, and a signature of the right length.
pub fn verifying_key(
    info: SignatureInfo,
    bytes: &[u8],
    verify: impl Fn(&[u8], &[u8]) -> bool + Send + Sync + 'static,
) -> Box<dyn VerifyingKey> {
    Box::new(Key::new(info, bytes, (), verify))
}

/// A signature's private key. Like its public key, it refuses a context string.
pub fn signing_key(
    info: SignatureInfo,
    public: &[u8],
    private: Secret,
    sign: impl Fn(&[u8], &mut dyn Rng) -> Result<Vec<u8>, Error> + Send + Sync + 'static,
) -> Box<dyn SigningKey> {
    Box::new(Key::new(info, public, private, sign))
}

pub(crate) fn random<const N: usize>(rng: &mut dyn Rng) -> Result<Zeroizing<[u8; N]>, Error> {
    let mut bytes = Zeroizing::new([0; N]);
    rng.fill(&mut *bytes)?;
    Ok(bytes)
}

pub(crate) fn secret<const N: usize>(bytes: Zeroizing<[u8; N]>) -> Secret {
    Secret::from_slice(&*bytes)
}

pub(crate) fn encapsulation<const N: usize>(sent: (Vec<u8>, Zeroizing<[u8; N]>)) -> Encapsulation {
    Encapsulation {
        ciphertext: sent.0,
        secret: secret(sent.1),
    }
}

pub(crate) fn convert(error: KernelError) -> Error {
    match error {
        KernelError::PublicKey => Error::InvalidPublicKey,
        KernelError::PrivateKey => Error::InvalidPrivateKey,
        KernelError::Ciphertext => Error::InvalidCiphertext,
        KernelError::Digest => Error::Unsupported("a signature of this message under this key"),
        _ => Error::InvalidSignature,
    }
}

struct Key<Info, Private, Operation> {
    info: Info,
    public: Vec<u8>,
    private: Private,
    operation: Operation,
}

impl<Info, Private, Operation> Key<Info, Private, Operation> {
    fn new(info: Info, public: &[u8], private: Private, operation: Operation) -> Self {
        Self {
            info,
            public: public.to_vec(),
            private,
            operation,
        }
    }
}

impl<F> EncapsulationKey for Key<KemInfo, (), F>
where
    F: Fn(&mut dyn Rng) -> Result<Encapsulation, Error> + Send + Sync,
{
    fn info(&self) -> &KemInfo {
        &self.info
    }

    fn as_bytes(&self) -> &[u8] {
        &self.public
    }

    fn encapsulate(&self, rng: &mut dyn Rng) -> Result<Encapsulation, Error> {
        (self.operation)(rng)
    }
}

impl<F> DecapsulationKey for Key<KemInfo, Secret, F>
where
    F: Fn(&[u8]) -> Result<Secret, Error> + Send + Sync,
{
    fn info(&self) -> &KemInfo {
        &self.info
    }

    fn public_bytes(&self) -> &[u8] {
        &self.public
    }

    fn to_bytes(&self) -> Secret {
        self.private.clone()
    }

    fn decapsulate(&self, ciphertext: &[u8]) -> Result<Secret, Error> {
        if ciphertext.len() != self.info.ciphertext_len {
            return Err(Error::InvalidCiphertext);
        }
        (self.operation)(ciphertext)
    }
}

impl<F> VerifyingKey for Key<SignatureInfo, (), F>
where
    F: Fn(&[u8], &[u8]) -> bool + Send + Sync,
{
    fn info(&self) -> &SignatureInfo {
        &self.info
    }

    fn as_bytes(&self) -> &[u8] {
        &self.public
    }

    fn verify(&self, context: &[u8], message: &[u8], signature: &[u8]) -> Result<(), Error> {
        refuse_context(context)?;
        let valid =
            signature.len() == self.info.signature_len && (self.operation)(message, signature);
        valid.then_some(()).ok_or(Error::InvalidSignature)
    }
}

impl<F> SigningKey for Key<SignatureInfo, Secret, F>
where
    F: Fn(&[u8], &mut dyn Rng) -> Result<Vec<u8>, Error> + Send + Sync,
{
    fn info(&self) -> &SignatureInfo {
        &self.info
    }

    fn public_bytes(&self) -> &[u8] {
        &self.public
    }

    fn to_bytes(&self) -> Secret {
        self.private.clone()
    }

    fn sign(&self, context: &[u8], message: &[u8], rng: &mut dyn Rng) -> Result<Vec<u8>, Error> {
        refuse_context(context)?;
        (self.operation)(message, rng)
    }
}

/// The papers' schemes have no context string, and ignoring one would let a
/// signature pass in all of them.
fn refuse_context(context: &[u8]) -> Result<(), Error> {
    context
        .is_empty()
        .then_some(())
        .ok_or(Error::Unsupported("a context string"))
}

/// Implements `KemScheme` for a type with an `info` field.
macro_rules! kem_scheme {
    ($kem:ty) => {
        impl twinlock_crypto::kem::KemScheme for $kem {
            fn info(&self) -> &twinlock_crypto::kem::KemInfo {
                &self.info
            }
        }
    };
}
pub(crate) use kem_scheme;
