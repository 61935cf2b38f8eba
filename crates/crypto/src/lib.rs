//! Hybrid post-quantum primitives behind traits that other crates can extend.
//!
//! ```
//! # #[cfg(feature = "system-rng")] {
//! use twinlock_crypto::{SystemRng, kem::{Kem, MLKEM768_X25519}};
//!
//! let private = MLKEM768_X25519.generate(&mut SystemRng)?;
//! let public = MLKEM768_X25519.public_key(private.public_bytes())?;
//! let sent = public.encapsulate(&mut SystemRng)?;
//! assert_eq!(private.decapsulate(&sent.ciphertext)?, sent.secret);
//! # }
//! # Ok::<(), twinlock_crypto::Error>(())
//! ```
//!
//! One back end must be on: `aws-lc` (the default, and the faster) or
//! `pure-rust` (pure Rust, `no_std` with `alloc`). They give the same results.

#![no_std]
#![forbid(unsafe_code)]

extern crate alloc;

pub mod aead;
mod backend;
pub mod curve;
mod encoding;
mod error;
pub mod hash;
pub mod kem;
#[doc(hidden)]
pub mod labeled;
mod level;
mod rng;
#[cfg(feature = "rsa")]
pub mod rsa;
#[cfg(feature = "rsa")]
#[doc(hidden)]
pub mod rsa_pss;
mod secret;
pub mod sign;

pub use encoding::{KeyEncoding, ObjectIdentifier};
pub use error::Error;
pub use level::{Level, Policy};
#[doc(hidden)]
pub use rng::Replay;
pub use rng::Rng;
#[cfg(feature = "system-rng")]
pub use rng::SystemRng;
pub use secret::Secret;
pub use twinlock_kernels::cpu::{UnknownPath, force_portable, limit_cpu, withhold_avx512};
#[doc(hidden)]
pub use twinlock_kernels::kt256;
