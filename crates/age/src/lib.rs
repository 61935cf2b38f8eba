//! The age v1 file format (C2SP `age.md`, v1.1.0), with post-quantum recipients
//! and every core at work.
//!
//! ```
//! use twinlock_age::{Decryptor, Encryptor, Options, PrivateKey};
//!
//! let key = PrivateKey::generate()?;
//! let mut file = Vec::new();
//! Encryptor::new(&[&key.public_key()?], Options::new())?.encrypt(&b"hello"[..], &mut file)?;
//!
//! let decryptor = Decryptor::new(&file[..])?;
//! let payload_key = decryptor.unlock(&[&key])?;
//! let mut plaintext = Vec::new();
//! decryptor.decrypt(&payload_key, &mut plaintext)?;
//! assert_eq!(plaintext, b"hello");
//! # Ok::<(), twinlock_age::Error>(())
//! ```
//!
//! [`ssh`] keys open old files, [`plugin`] reaches hardware keys, and
//! [`Decryptor::reencrypt`] moves a file to new recipients. [`Encryptor::signed`] says who
//! wrote a file. Other kinds of key plug in through [`Recipient`] and [`Identity`].
//!
//! # Inputs that can stall
//!
//! A failure on one thread is reported once the thread that is reading comes back.
//! A reader that may wait indefinitely should return
//! [`Interrupted`](std::io::ErrorKind::Interrupted) now and then: the read is
//! repeated unless the work has been given up.

#![forbid(unsafe_code)]

mod adapters;
mod any;
mod armor;
mod bech32;
mod decrypt;
mod encrypt;
mod error;
mod frame;
mod header;
pub mod key_file;
mod keys;
mod pipeline;
pub mod plugin;
mod recipient;
mod signature;
mod sniff;
mod source;
mod spool;
pub mod ssh;
mod stanza;
mod stream;

pub use adapters::{Reader, Writer};
pub use any::{AnyIdentity, AnyRecipient};
pub use decrypt::{Decryptor, PayloadKey};
pub use encrypt::{Encryptor, Options};
pub use error::{Error, KeyProblem};
pub use header::Header;
pub use keys::{Passphrase, PrivateKey, PublicKey};
pub use recipient::{FileKey, Identity, Recipient, Wrapped};
pub use signature::Signature;
pub use sniff::looks_encrypted;
pub use stanza::Stanza;
pub use twinlock_crypto::{Level, Secret};

/// The most stanzas that a file may have.
///
/// This, a 2 MiB header and 128 arguments are the reference implementation's
/// limits, so that each program reads what the other writes.
pub const MAX_STANZAS: usize = 1024;
