//! KEM-WireGuard: WireGuard with a hybrid post-quantum handshake, and no I/O.
//!
//! A [`Device`] is one VPN interface. Its caller supplies the time, randomness and
//! packets, and sends the datagrams that it leaves in an [`Outbox`].
//!
//! ```
//! use twinlock_crypto::SystemRng;
//! use twinlock_vpn::config::{Config, Peer};
//! use twinlock_vpn::{Device, HYBRID_768, Now, Outbox, PrivateKey};
//!
//! let now = Now::system();
//! let alice = PrivateKey::generate(&HYBRID_768, &mut SystemRng)?;
//! let bob = PrivateKey::generate(&HYBRID_768, &mut SystemRng)?;
//! let device = |own: &PrivateKey, other: &PrivateKey| {
//!     let mut peer = Peer::new(other.public_key().clone());
//!     peer.endpoint = Some("192.0.2.1:51820".parse()?);
//!     Device::new(now, &Config::new(vec![own.clone()], vec![peer]), Box::new(SystemRng))
//! };
//! let devices = [device(&alice, &bob)?, device(&bob, &alice)?];
//!
//! // Initiation, response, confirmation.
//! let mut out = Outbox::default();
//! devices[0].initiate(now, bob.public_key(), &mut out);
//! for receiver in [1, 0, 1] {
//!     for mut datagram in std::mem::take(&mut out.datagrams) {
//!         devices[receiver].receive(now, datagram.to, &mut datagram.bytes, &mut out);
//!     }
//! }
//! assert_eq!(devices[1].peers()[0].handshakes, 1);
//! # Ok::<(), twinlock_vpn::Error>(())
//! ```
//!
//! Before relying on the `hybrid-768` or thesis handshake, read "How far to trust it" in the
//! manual's `docs/vpn.md`.

#![forbid(unsafe_code)]

pub mod config;
mod cookie;
mod device;
mod endpoint;
mod error;
mod handshake;
mod key;
pub mod packet;
mod primitives;
mod replay;
mod routes;
mod session;
mod suite;
mod sync;
mod time;

pub use device::{
    Datagram, Device, Event, Outbox, PeerHealth, PeerState, PeerStatus, Report, Retirement, Strays,
    Tally, Trouble,
};
pub use endpoint::Endpoint;
pub use error::Error;
pub use ipnet::IpNet;
pub use key::{PresharedKey, PrivateKey, PublicKey};
pub use session::Sealer;
pub use suite::{CLASSICAL, HYBRID_768, SUITES, Suite};
pub use time::Now;
