//! The arithmetic under `twinlock-lab`. Nothing here is linked into `twinlock`.
//!
//! [`kpke`] is the bare encryption scheme of FIPS 203, which no library
//! exposes and ML-KEM+ needs. [`fo`] rebuilds ML-KEM and round-3 Kyber on it,
//! so that public vectors can check it. All functions take their randomness as
//! arguments.
//!
//! ```
//! use twinlock_kernels::cpu::Cpu;
//! use twinlock_lab_kernels::fo::{PrivateKey, Standard};
//! use twinlock_lab_kernels::kpke::Parameters;
//!
//! // Real seeds are random.
//! let (d, z, m) = ([1; 32], [2; 32], [3; 32]);
//! let key = PrivateKey::generate(Cpu::detect(), Parameters::K768, Standard::MlKem, &d, &z);
//! let (ciphertext, sent) = key.public_key().encapsulate(Standard::MlKem, &m);
//! assert_eq!(key.decapsulate(Standard::MlKem, &ciphertext)?, sent);
//! # Ok::<(), twinlock_lab_kernels::Error>(())
//! ```

#![no_std]
#![allow(unsafe_code)]

extern crate alloc;

pub mod clock;
pub mod fo;
pub mod hash;
pub mod insecure;
pub mod kpke;
mod poly;
pub mod poly1305;
mod sample;
mod shake4;

use core::fmt;

/// Why an input was refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// The public key has the wrong length or is malformed.
    PublicKey,
    /// The private key has the wrong length or is malformed.
    PrivateKey,
    /// The ciphertext has the wrong length or is malformed.
    Ciphertext,
    /// The signature is malformed or does not match.
    Signature,
    /// The digest has the wrong length, or is one of the few this key cannot sign.
    Digest,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::PublicKey => "not a public key of this scheme",
            Self::PrivateKey => "not a private key of this scheme",
            Self::Ciphertext => "not a ciphertext of this scheme",
            Self::Signature => "the signature does not match",
            Self::Digest => "this key cannot sign this digest",
        })
    }
}

impl core::error::Error for Error {}

/// Zeroes a buffer at the speed of `memset`, in a way the compiler must keep.
fn wipe<T: Copy + Default>(buffer: &mut [T]) {
    buffer.fill(T::default());
    zeroize::optimization_barrier(buffer);
}
