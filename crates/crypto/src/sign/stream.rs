//! Signatures over files and streams of any size, with any algorithm.
//!
//! With `B = "twinlock file signature v1" || 00 || SHA-512(context)`:
//!
//! - an algorithm that hashes first (a composite) signs the data, with `B` as its
//!   context string;
//! - any other signs `B || SHA-512(data)`, with no context string.
//!
//! Version 2 is the same with `v2` in `B`, and `KT256(data)` in place of both the data and
//! `SHA-512(data)`.
//!
//! Certificates and TLS use an empty context string, and what they sign starts with
//! 0x30 or 0x20, so neither kind of signature can stand in for the other.
//!
//! ```
//! # #[cfg(feature = "system-rng")] {
//! use twinlock_crypto::SystemRng;
//! use twinlock_crypto::sign::{ED25519, SignatureScheme, stream::{Signer, Verifier}};
//!
//! let private = ED25519.generate(&mut SystemRng)?;
//! let mut signer = Signer::new(&*private, b"backups");
//! signer.update(b"one piece, ");
//! signer.update(b"then another");
//! let signature = signer.finish(&mut SystemRng)?;
//!
//! let public = ED25519.public_key(private.public_bytes())?;
//! let mut verifier = Verifier::new(&*public, b"backups");
//! verifier.update(b"one piece, then another");
//! verifier.finish(&signature)?;
//! # }
//! # Ok::<(), twinlock_crypto::Error>(())
//! ```

use alloc::vec::Vec;

use super::{Prehash, Prehasher, SignatureInfo, SigningKey, VerifyingKey};
use crate::{Error, Rng, hash::Hash, kt256};

const LABEL: &[u8] = b"twinlock file signature v1\0";
const LABEL_2: &[u8] = b"twinlock file signature v2\0";

/// Signs data that arrives in pieces.
pub struct Signer<'a> {
    key: &'a dyn SigningKey,
    binding: Vec<u8>,
    hasher: Prehasher,
}

impl<'a> Signer<'a> {
    /// `context` may have any length; the verifier must give the same one.
    pub fn new(key: &'a dyn SigningKey, context: &[u8]) -> Self {
        Self {
            key,
            binding: binding(LABEL, context),
            hasher: hasher(key.info()),
        }
    }

    /// Adds the next piece.
    pub fn update(&mut self, data: &[u8]) {
        self.hasher.update(data);
    }

    /// The signature of everything added.
    pub fn finish(self, rng: &mut dyn Rng) -> Result<Vec<u8>, Error> {
        let digest = self.hasher.finish();
        match self.key.info().prehash {
            Some(_) => self.key.sign_prehashed(&self.binding, &digest, rng),
            None => self.key.sign(&[], &[self.binding, digest].concat(), rng),
        }
    }
}

/// Checks what a [`Signer`] made.
pub struct Verifier<'a> {
    key: &'a dyn VerifyingKey,
    binding: Vec<u8>,
    hasher: Prehasher,
}

impl<'a> Verifier<'a> {
    /// `context` is the one that the signer gave.
    pub fn new(key: &'a dyn VerifyingKey, context: &[u8]) -> Self {
        Self {
            key,
            binding: binding(LABEL, context),
            hasher: hasher(key.info()),
        }
    }

    /// Adds the next piece.
    pub fn update(&mut self, data: &[u8]) {
        self.hasher.update(data);
    }

    /// Checks `signature` against everything added.
    pub fn finish(self, signature: &[u8]) -> Result<(), Error> {
        let digest = self.hasher.finish();
        match self.key.info().prehash {
            Some(_) => self.key.verify_prehashed(&self.binding, &digest, signature),
            None => self
                .key
                .verify(&[], &[self.binding, digest].concat(), signature),
        }
    }
}

/// The version 2 signature of the data whose KT256 is `digest`.
pub fn sign_kt256(
    key: &dyn SigningKey,
    context: &[u8],
    digest: &kt256::Digest,
    rng: &mut dyn Rng,
) -> Result<Vec<u8>, Error> {
    let (context, message) = version_2(key.info(), context, digest);
    key.sign(&context, &message, rng)
}

/// Checks what [`sign_kt256`] made.
pub fn verify_kt256(
    key: &dyn VerifyingKey,
    context: &[u8],
    digest: &kt256::Digest,
    signature: &[u8],
) -> Result<(), Error> {
    let (context, message) = version_2(key.info(), context, digest);
    key.verify(&context, &message, signature)
}

/// The algorithm's context string and message.
fn version_2(info: &SignatureInfo, context: &[u8], digest: &[u8]) -> (Vec<u8>, Vec<u8>) {
    let binding = binding(LABEL_2, context);
    match info.prehash {
        Some(_) => (binding, digest.into()),
        None => (Vec::new(), [&binding, digest].concat()),
    }
}

fn binding(label: &[u8], context: &[u8]) -> Vec<u8> {
    [label, &Hash::Sha512.digest(&[context])].concat()
}

fn hasher(info: &SignatureInfo) -> Prehasher {
    info.prehash.unwrap_or(Prehash::Sha2(Hash::Sha512)).hasher()
}
