//! What a device knows about one peer.

use std::collections::VecDeque;
use std::net::IpAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use ipnet::IpNet;

use super::api::{Event, Outbox, PeerStatus};
use super::health::{PeerHealth, PeerState, Trouble};
use super::pairing::Pairing;
use super::retirement::Retirement;
use crate::config::Address;
use crate::session::Session;
use crate::time::REKEY_ATTEMPT;
use crate::{Endpoint, Now, PublicKey};

pub(super) struct Peer {
    pub(super) key: PublicKey,
    pub(super) next_key: Option<PublicKey>,
    pub(super) name: Option<String>,
    /// Newest keys first.
    pub(super) pairings: Vec<Pairing>,
    /// Our key and its own in the last handshake that completed.
    pub(super) proven: Option<[PublicKey; 2]>,
    pub(super) retirements: Vec<Retirement>,

    pub(super) allowed_ips: Vec<IpNet>,
    pub(super) configured_endpoint: Option<Address>,
    pub(super) persistent_keepalive: Option<Duration>,
    pub(super) endpoint: Option<Endpoint>,
    /// An address of ours that the route to it has moved away from.
    pub(super) left_address: Option<IpAddr>,

    /// The session that sends and receives.
    pub(super) current: Option<Arc<Session>>,
    /// The two before, which still receive. After crossed handshakes the peer sends on
    /// the first of them, and goes on doing so for a round trip into the next rekeying.
    pub(super) previous: [Option<Arc<Session>>; 2],
    /// Packets that wait for a session.
    pub(super) staged: VecDeque<Vec<u8>>,

    pub(super) timers: Timers,

    /// Set from when it fails to answer in time until it is heard again.
    pub(super) is_quiet: bool,
    pub(super) health: PeerHealth,
    pub(super) last_handshake: Option<Now>,
    pub(super) handshakes: u64,
    pub(super) received_bytes: u64,
    pub(super) sent_bytes: Arc<AtomicU64>,
}

#[derive(Default)]
pub(super) struct Timers {
    /// Set while we want a new session: when to give up.
    pub(super) trying_until: Option<Duration>,
    /// The earliest that we may initiate again.
    pub(super) next_attempt: Duration,
    /// When to acknowledge received data, unless something is sent first.
    pub(super) acknowledge: Option<Duration>,
    /// When to doubt the session, unless something is received first.
    pub(super) doubt: Option<Duration>,
    /// When the path will have been idle for the persistent keepalive's interval.
    pub(super) idle: Option<Duration>,
    /// When the sessions of retired pairings stop receiving.
    pub(super) retire: Option<Duration>,
    /// This peer's entry in the device's queue, which is never later than its deadline.
    pub(super) queued: Option<Duration>,
}

impl Peer {
    pub(super) fn new(key: PublicKey) -> Self {
        Self {
            key,
            next_key: None,
            name: None,
            pairings: Vec::new(),
            proven: None,
            retirements: Vec::new(),
            allowed_ips: Vec::new(),
            configured_endpoint: None,
            persistent_keepalive: None,
            endpoint: None,
            left_address: None,
            current: None,
            previous: [None, None],
            staged: VecDeque::new(),
            timers: Timers::default(),
            is_quiet: false,
            health: PeerHealth::default(),
            last_handshake: None,
            handshakes: 0,
            received_bytes: 0,
            sent_bytes: Arc::default(),
        }
    }

    /// The places for sessions, newest first.
    pub(super) fn sessions(&mut self) -> impl Iterator<Item = &mut Option<Arc<Session>>> {
        [&mut self.current].into_iter().chain(&mut self.previous)
    }

    pub(super) fn want_session(&mut self, now: Duration) {
        self.timers.trying_until = Some(now + REKEY_ATTEMPT);
    }

    /// Notes an authentic transport datagram in either direction.
    pub(super) fn note_traffic(&mut self, now: Duration) {
        self.timers.idle = self.persistent_keepalive.map(|interval| now + interval);
    }

    /// Follows it to the source of an authentic datagram.
    pub(super) fn roam(&mut self, mut from: Endpoint) {
        // Datagrams that were on their way must not bring the old address back.
        from.local = from.local.filter(|&local| Some(local) != self.left_address);
        self.endpoint = Some(from);
    }

    pub(super) fn note_trouble(&mut self, now: Duration, trouble: Trouble, out: &mut Outbox) {
        let last = self.health.trouble.replace((trouble, now));
        if last.is_none_or(|(last, _)| last.name() != trouble.name()) {
            out.events.push(Event::Troubled(self.key.clone(), trouble));
        }
    }

    pub(super) fn is_initiating(&self) -> bool {
        self.pairings.iter().any(|p| p.initiation.is_some())
    }

    /// The next time that a timer has something to do.
    pub(super) fn deadline(&self) -> Option<Duration> {
        let timers = &self.timers;
        let initiations = self.pairings.iter().flat_map(|p| &p.initiation);
        let handshake = initiations.map(|initiation| initiation.deadline()).min();
        let handshake = handshake.or(timers.trying_until.map(|_| timers.next_attempt));
        let sessions = self.previous.iter().flatten().chain(&self.current);
        [
            handshake,
            timers.acknowledge,
            timers.doubt,
            timers.idle,
            timers.retire,
        ]
        .into_iter()
        .flatten()
        .chain(sessions.map(|session| session.expires()))
        .min()
    }

    pub(super) fn health(&self) -> PeerHealth {
        let state = if self.current.is_some() && !self.is_quiet {
            PeerState::Connected
        } else if self.timers.trying_until.is_some() {
            PeerState::Connecting
        } else if self.is_quiet {
            PeerState::Unreachable
        } else {
            PeerState::Idle
        };
        PeerHealth {
            state,
            ..self.health.clone()
        }
    }

    pub(super) fn status(&self) -> PeerStatus {
        let mut previous_keys = Vec::new();
        for pairing in self
            .pairings
            .iter()
            .filter(|p| p.is_previous && !p.is_retired)
        {
            previous_keys.push(pairing.pair.local.public_key().clone());
        }
        previous_keys.dedup();
        PeerStatus {
            public_key: self.key.clone(),
            name: self.name.clone(),
            next_public_key: self.next_key.clone(),
            on_next_key: self.has_retired(&self.key),
            previous_keys,
            preshared: self.pairings.iter().any(|p| p.pair.preshared.is_some()),
            endpoint: self.endpoint.map(|endpoint| endpoint.remote),
            allowed_ips: self.allowed_ips.clone(),
            persistent_keepalive: self.persistent_keepalive,
            last_handshake: self.last_handshake,
            handshakes: self.handshakes,
            received_bytes: self.received_bytes,
            sent_bytes: self.sent_bytes.load(Relaxed),
        }
    }
}
