//! Hybrid X.509: certificates, requests, revocation lists, a certificate
//! authority, and chain verification under a security policy.
//!
//! ```
//! use twinlock_crypto::sign::{MLDSA65_ED25519, SignatureScheme};
//! use twinlock_crypto::{Level, SystemRng};
//! use twinlock_pki::{Algorithms, Issuer, Name, PublicKey, Purpose, Template, Time, Verifier};
//!
//! let now = Time::from_unix(1_800_000_000);
//! let ca_key = MLDSA65_ED25519.generate(&mut SystemRng)?;
//! let ca = Issuer::self_signed(&Template::authority("Example CA", now)?, ca_key, &mut SystemRng)?;
//!
//! let key = MLDSA65_ED25519.generate(&mut SystemRng)?;
//! let name: Name = "db.example.com".parse()?;
//! let template = Template::server(vec![name.clone()], now)?;
//! let certificate = ca.issue(&template, &PublicKey::of(&*key)?, &mut SystemRng)?;
//!
//! let verifier = Verifier::new(vec![ca.certificate().clone()], Algorithms::standard())?;
//! let chain = verifier.verify(&certificate, &[], Purpose::Server, now)?;
//! chain.leaf().check_name(&name)?;
//! assert_eq!(chain.level(), Level::Hybrid);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Any [`SignatureScheme`](twinlock_crypto::sign::SignatureScheme) with object
//! identifiers can issue, and verifies once it is among the [`Algorithms`].
//! Everything but `Time::now` and the `record` module works without `std`.

#![no_std]
#![forbid(unsafe_code)]

extern crate alloc;
#[cfg(feature = "std")]
extern crate std;

mod algorithms;
#[doc(hidden)]
pub mod asn1;
mod bulk;
mod catalogue;
mod certificate;
mod crl;
mod distinguished;
mod error;
mod extensions;
pub mod file;
mod issue;
mod name;
#[cfg(feature = "aws-lc")]
mod pss;
mod public_key;
#[cfg(feature = "std")]
pub mod record;
mod request;
mod serial;
mod syntax;
mod time;
mod unsupported;
mod verify;

pub use algorithms::Algorithms;
#[doc(hidden)]
pub use bulk::Bulk;
pub use catalogue::Algorithm;
pub use certificate::Certificate;
pub use crl::{Revocation, RevocationList, RevocationReason};
pub use distinguished::DistinguishedName;
pub use error::Error;
pub use extensions::{KeyUsage, Purpose};
pub use issue::{Issuer, Permit, Role, Template};
pub use name::{Name, list as name_list};
pub use public_key::PublicKey;
pub use request::Request;
pub use serial::Serial;
pub use time::Time;
pub use unsupported::Unsupported;
pub use verify::{Anchors, Chain, Fault, Link, Verifier, VerifyError};
