//! Fully hybrid TLS 1.3 for [`rustls`]: the key exchange, the handshake signature and
//! every certificate each stay safe while either a classical or a post-quantum algorithm does.
//!
//! ```
//! # #[cfg(feature = "std")] {
//! # use twinlock_tls::crypto::{SystemRng, sign::{MLDSA65_ED25519 as SCHEME, SignatureScheme}};
//! # use twinlock_tls::pki::{Issuer, PublicKey, Template, Time};
//! # let (rng, now) = (&mut SystemRng, Time::now());
//! # let ca = Issuer::self_signed(&Template::authority("CA", now)?, SCHEME.generate(rng)?, rng)?;
//! # let key = SCHEME.generate(rng)?;
//! # let template = Template::server(vec!["db.example.com".parse()?], now)?;
//! # let db_crt = ca.issue(&template, &PublicKey::of(&*key)?, rng)?.to_pem().into_bytes();
//! # let db_key = twinlock_keys::sign_key::private_to_pem(&*key)?.as_bytes().to_vec();
//! # let ca_crt = ca.certificate().to_pem().into_bytes();
//! use twinlock_tls::{Client, Identity, Provider, Server, Trust, rustls};
//!
//! let server = Server::builder(Provider::default(), Identity::read(&db_crt, &db_key)?).build()?;
//! let client = Client::builder(Provider::default(), Trust::read(&ca_crt)?).build()?;
//!
//! // The configurations go wherever rustls's do: tokio-rustls, hyper, a plain socket.
//! let accepting = rustls::ServerConnection::new(server.config())?;
//! let connecting = rustls::ClientConnection::new(client.config(), "db.example.com".try_into()?)?;
//! # }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The [`Policy`] of the [`Provider`] binds both ends: the group, our own certificates, and
//! every link of the peer's chain. A [`Group`] or a signature scheme from another crate works
//! wherever the built-in ones do. Without `std`, start from [`Provider::custom`].

#![no_std]
#![forbid(unsafe_code)]

extern crate alloc;
#[cfg(feature = "std")]
extern crate std;

mod allow;
mod client;
mod error;
pub mod group;
mod identity;
pub mod insecure;
mod key;
mod lifetime;
mod provider;
mod random;
mod refusal;
#[doc(hidden)]
pub mod screen;
mod server;
mod session;
mod signature;
pub mod suites;
mod tickets;
mod trust;

pub use allow::check_pattern;
pub use client::{Client, ClientBuilder};
pub use error::Error;
pub use group::Group;
pub use identity::Identity;
pub use lifetime::Lifetime;
pub use provider::Provider;
#[cfg(feature = "std")]
pub use refusal::process_new_packets;
pub use rustls;
pub use server::{Handshake, Server, ServerBuilder};
pub use session::Session;
pub use signature::scheme_name;
pub use trust::Trust;
pub use twinlock_crypto::{self as crypto, Level, Policy};
pub use twinlock_pki as pki;
