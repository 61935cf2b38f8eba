//! Five papers' own schemes, on the same traits as twinlock's.
//!
//! Nothing here should protect real data: what is sound ships in `twinlock-crypto`.
//! Schemes that are known to be broken are in [`insecure`].
//!
//! ```
//! use twinlock_crypto::{SystemRng, kem::Kem};
//! use twinlock_lab::kyber::KYBER768;
//!
//! let private = KYBER768.generate(&mut SystemRng)?;
//! let sent = KYBER768.public_key(private.public_bytes())?.encapsulate(&mut SystemRng)?;
//! assert_eq!(private.decapsulate(&sent.ciphertext)?, sent.secret);
//! # Ok::<(), twinlock_crypto::Error>(())
//! ```

#![forbid(unsafe_code)]

pub mod adapter;
pub mod counted;
pub mod draft00;
pub mod etm;
pub mod exchange;
pub mod hpke2021;
pub mod insecure;
pub mod kemwg;
pub mod kyber;
pub mod others;
pub mod tls;
