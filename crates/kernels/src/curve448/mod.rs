//! X448 key agreement (RFC 7748) and Ed448 signatures (RFC 8032).
//!
//! Nothing here allocates, and no branch or address depends on a secret.
//!
//! ```
//! use twinlock_kernels::curve448::{ed448, x448};
//!
//! // Real keys come from a random generator.
//! let alice = x448::PrivateKey::from_bytes(&[1; 56]);
//! let bob = x448::PrivateKey::from_bytes(&[2; 56]);
//! assert_eq!(alice.agree(&bob.public_key())?, bob.agree(&alice.public_key())?);
//!
//! let signer = ed448::SigningKey::from_seed(&[3; 57]);
//! let signature = signer.sign(b"context", b"message")?;
//! let verifier = ed448::VerifyingKey::from_bytes(signer.verifying_key().as_bytes())?;
//! verifier.verify(b"context", b"message", &signature)?;
//! # Ok::<(), twinlock_kernels::curve448::Error>(())
//! ```

pub mod ed448;
#[doc(hidden)]
pub mod self_test;
pub mod x448;

mod comb;
mod edwards;
mod field;
#[cfg(all(target_arch = "x86_64", target_pointer_width = "64"))]
mod ladder_avx2;
#[cfg(all(target_arch = "x86_64", target_pointer_width = "64"))]
mod quad;
mod scalar;
#[rustfmt::skip]
mod tables;
#[cfg(test)]
mod tests;
mod vartime;
mod words;

use core::fmt;

/// Why a key, a signature or a context was refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// The public key is not the canonical encoding of a point.
    InvalidPublicKey,
    /// The public key has order 1, 2 or 4, so it protects nothing.
    LowOrderPublicKey,
    /// Key agreement gave the all-zero secret.
    ZeroSharedSecret,
    /// The signature is malformed, or is not for this key, context and message.
    InvalidSignature,
    /// The context is longer than 255 bytes.
    ContextTooLong,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::InvalidPublicKey => {
                "the public key is not a canonical Curve448 point; get an undamaged copy"
            }
            Self::LowOrderPublicKey => {
                "the public key has low order and protects nothing; ask its owner for a new key"
            }
            Self::ZeroSharedSecret => "key agreement gave an all-zero secret; generate a new key",
            Self::InvalidSignature => {
                "the signature is not valid; check the key, the context and the message"
            }
            Self::ContextTooLong => "an Ed448 context holds at most 255 bytes; shorten it",
        })
    }
}

impl core::error::Error for Error {}
