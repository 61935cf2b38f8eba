//! Hybrid post-quantum protection for files, signatures, certificates and TLS.
//!
//! Each module is one job, and opens with an example of it.
//!
//! ```
//! use twinlock::authority::{Authority, hours};
//! use twinlock::files::{self, Identity};
//! use twinlock::signing::{Sign, SigningKey, Verify};
//! use twinlock::{Level, inspect, tls};
//! # let folder = tempfile::tempdir()?;
//! # std::env::set_current_dir(&folder)?;
//!
//! // Encrypt and decrypt.
//! let identity = Identity::generate()?;
//! let sealed = files::encrypt(b"hello", &[identity.recipient()?])?;
//! assert_eq!(files::decrypt(&sealed, &[identity])?, b"hello");
//!
//! // Sign and verify.
//! let key = SigningKey::generate()?;
//! let signature = Sign::with(&key).bytes(b"hello")?;
//! Verify::by([key.public_key()]).bytes(b"hello", &signature)?;
//!
//! // Run a CA from its files.
//! Authority::root("Example CA").save("ca")?;
//! Authority::open("ca")?.issue(["db.example.com"]).valid_for(hours(8)).save("db")?;
//!
//! // Load a TLS identity, for rustls.
//! let config = tls::Files::new().identity("db.crt", "db.key").load()?.server_config()?;
//!
//! // Ask what a file is.
//! assert_eq!(inspect::file("db.crt")?.level(), Some(Level::Hybrid));
//! # Ok::<(), twinlock::Error>(())
//! ```
//!
//! Nothing here prints, prompts or exits. Passphrases, warnings and progress go through
//! [`Callbacks`], and every failure is an [`Error`].

#![forbid(unsafe_code)]

pub mod authority;
mod callbacks;
mod counted;
mod error;
pub mod files;
pub mod hpke;
pub mod inspect;
#[doc(hidden)]
pub mod keys;
#[cfg(feature = "online")]
pub mod online;
#[doc(hidden)]
pub mod read;
pub mod signing;
pub mod tls;
#[doc(hidden)]
pub mod trust;
#[doc(hidden)]
pub mod write;

pub use callbacks::Callbacks;
pub use error::{Error, ErrorKind, Result};
pub use twinlock_crypto::{Level, Policy, Secret};
