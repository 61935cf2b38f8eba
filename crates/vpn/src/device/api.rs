//! What a device hands back to its driver.

use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use ipnet::IpNet;

use super::health::{PeerHealth, Strays, Trouble};
use super::retirement::Retirement;
use crate::{Endpoint, PublicKey};

/// A UDP datagram to send.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Datagram {
    /// Its destination.
    pub to: Endpoint,
    /// Its payload.
    pub bytes: Vec<u8>,
}

/// Something that happened. `UnknownKey`, `BadMac` and `Unroutable` come at most once a minute each.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event {
    /// A handshake completed with the peer that has this key, as its present or its next one.
    Established(PublicKey),
    /// It has not answered in time; its host name may now have another address.
    Quiet(PublicKey),
    /// Ninety seconds of handshakes went unanswered, and waiting packets were dropped.
    GaveUp(PublicKey),
    /// It has a trouble of another kind than its last.
    Troubled(PublicKey, Trouble),
    /// An initiation came from a key that is no peer's.
    UnknownKey(SocketAddr),
    /// An initiation was for a key that is not ours.
    BadMac(SocketAddr),
    /// A packet was for an address that no peer is allowed.
    Unroutable(IpAddr),
    /// An old key is refused from here on.
    Retired(Retirement),
}

/// What calls on a [`Device`](crate::Device) leave for the driver to do.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Outbox {
    /// To be sent, in order.
    pub datagrams: Vec<Datagram>,
    /// To be logged or acted on.
    pub events: Vec<Event>,
    /// Set when [`Device::next_deadline`](crate::Device::next_deadline) has moved closer.
    pub rescheduled: bool,
}

impl Outbox {
    pub(super) fn push(&mut self, to: Endpoint, bytes: Vec<u8>) {
        self.datagrams.push(Datagram { to, bytes });
    }
}

/// A peer at one moment.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PeerStatus {
    /// Its key, which gives its suite and fingerprint.
    pub public_key: PublicKey,
    /// What people call it.
    pub name: Option<String>,
    /// The key that it is moving to.
    pub next_public_key: Option<PublicKey>,
    /// Whether a handshake has used a next key, so that `public_key` is refused.
    pub on_next_key: bool,
    /// Those of our previous keys that it may still use.
    pub previous_keys: Vec<PublicKey>,
    /// Whether it has a pre-shared key.
    pub preshared: bool,
    /// Where it was configured to be, or last heard from.
    pub endpoint: Option<SocketAddr>,
    /// The addresses that are routed to it and accepted from it.
    pub allowed_ips: Vec<IpNet>,
    /// How long the path to it is left idle.
    pub persistent_keepalive: Option<Duration>,
    /// When a handshake last completed.
    pub last_handshake: Option<crate::Now>,
    /// How many have completed.
    pub handshakes: u64,
    /// The bytes of authentic transport datagrams from it.
    pub received_bytes: u64,
    /// The bytes of transport datagrams to it.
    pub sent_bytes: u64,
}

/// A whole device at one moment.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Report {
    /// Every peer, in the order in which they were added.
    pub peers: Vec<(PeerStatus, PeerHealth)>,
    /// What belonged to none of them.
    pub strays: Strays,
}
