//! Signing, and checking signatures, for data of any size.
//!
//! ```
//! use twinlock::signing::{Sign, SigningKey, Verify};
//!
//! let key = SigningKey::generate()?;
//! let signature = Sign::with(&key).context("releases").bytes(b"version 2")?;
//!
//! let verify = Verify::by([key.public_key()]).context("releases");
//! assert_eq!(verify.bytes(b"version 2", &signature)?, key.public_key());
//! assert!(verify.bytes(b"version 3", &signature).is_err());
//! # Ok::<(), twinlock::Error>(())
//! ```

mod input;
mod private;
mod public;
mod sign;
mod signature;
mod spread;
mod stamp;
mod verify;

pub(crate) use input::warn_if_classical;
pub use private::SigningKey;
pub use public::PublicKey;
pub use sign::Sign;
pub use signature::Signature;
#[doc(hidden)]
pub use stamp::Stamp;
pub use twinlock_keys::signature_file::Format;
pub use verify::Verify;
