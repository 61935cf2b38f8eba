//! What a daemon reports about itself. The field names are those of its JSON.

use std::net::SocketAddr;

use serde::{Deserialize, Serialize};
use twinlock_vpn::{Now, PeerHealth, PublicKey, Report, Tally};

/// An interface at one moment. It holds no key, public or private.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Status {
    /// The interface's name.
    pub name: String,
    /// The daemon's process.
    pub pid: u32,
    /// Its own keys.
    pub keys: Vec<KeyStatus>,
    /// Its UDP port.
    pub listen_port: u16,
    /// The mark on its datagrams.
    pub fwmark: Option<u32>,
    /// Its addresses, with their prefix lengths.
    pub addresses: Vec<String>,
    /// The longest IP packet in the tunnel.
    pub mtu: u16,
    /// Those in use, of `tun-tcp`, `tun-udp`, `udp-gso` and `udp-gro`.
    pub offloads: Vec<String>,
    /// How many threads work in each direction.
    pub threads: usize,
    /// Its configuration file.
    pub config: Option<String>,
    /// Whether traffic outside the tunnel is blocked.
    #[serde(default)]
    pub kill_switch: bool,
    /// The user that packets are handled as.
    pub user: Option<String>,
    /// The keys that it is moving away from, and still accepts.
    #[serde(default)]
    pub previous_keys: Vec<PreviousKey>,
    /// Initiations from a key that is no peer's, and the last one's source.
    #[serde(default)]
    pub unknown_keys: Count,
    /// Initiations for a key that is not this interface's, and the last one's source.
    #[serde(default)]
    pub bad_macs: Count,
    /// Packets for an address that no peer is allowed, and the last one's destination.
    #[serde(default)]
    pub unroutable: Count,
    /// What is amiss, or what a reload has to warn of.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    /// Its peers.
    pub peers: Vec<PeerStatus>,
}

/// A public key, by name.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct KeyStatus {
    /// Its fingerprint.
    pub fingerprint: String,
    /// Its suite.
    pub suite: String,
    /// The suite's security level.
    pub level: String,
}

/// A key of the interface's that is on its way out.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PreviousKey {
    /// The key.
    #[serde(flatten)]
    pub key: KeyStatus,
    /// The names, or else the fingerprints, of the peers that have not been seen to move on.
    pub used_by: Vec<String>,
}

/// How often something has happened since the start.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Count {
    /// How often.
    pub count: u64,
    /// The address that it last concerned.
    pub last: Option<String>,
}

/// What last went wrong with a peer.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct LastError {
    /// Its [stable name](twinlock_vpn::Trouble::name).
    pub kind: String,
    /// The cause and the fix.
    pub message: String,
    /// How many seconds ago it happened.
    pub age: u64,
}

/// A peer at one moment.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PeerStatus {
    /// Its key, which stays the one reported, with its level, for as long as it is configured.
    #[serde(flatten)]
    pub key: KeyStatus,
    /// What people call it.
    pub name: Option<String>,
    /// The key that it is moving to.
    pub next_key: Option<KeyStatus>,
    /// Whether a handshake has used a next key, so that the old one is refused.
    #[serde(default)]
    pub on_next_key: bool,
    /// `idle`, `connecting`, `connected` or `unreachable`.
    #[serde(default)]
    pub state: String,
    /// How many handshakes this side has begun since one last completed.
    #[serde(default)]
    pub attempts: u64,
    /// What has gone wrong since then.
    pub last_error: Option<LastError>,
    /// Packets for it that found no session or could not be sent.
    #[serde(default)]
    pub dropped_outgoing: u64,
    /// Packets from it that were malformed or from an address not allowed.
    #[serde(default)]
    pub dropped_incoming: u64,
    /// Whether it has a pre-shared key.
    pub preshared_key: bool,
    /// Where it was configured to be, or last heard from.
    pub endpoint: Option<SocketAddr>,
    /// The prefixes that are routed to it.
    pub allowed_ips: Vec<String>,
    /// Its keepalive interval in seconds.
    pub persistent_keepalive: Option<u64>,
    /// When a handshake last completed, in seconds since 1970.
    pub last_handshake: Option<u64>,
    /// How many seconds ago that was, whatever the clock has done since.
    pub last_handshake_age: Option<u64>,
    /// How many have completed.
    pub handshakes: u64,
    /// The bytes of authentic transport datagrams from it.
    pub received_bytes: u64,
    /// The bytes of transport datagrams to it.
    pub sent_bytes: u64,
}

impl Status {
    /// What a device with these keys knows.
    pub(super) fn of(
        report: &Report,
        keys: &[PublicKey],
        previous: &[PublicKey],
        now: Now,
    ) -> Self {
        let peer = |(status, health): &(_, _)| PeerStatus::new(status, health, now);
        let peers = Vec::from_iter(report.peers.iter().map(peer));
        let previous_key = |key| {
            let both = report.peers.iter().zip(&peers);
            let users = both.filter(|((status, _), _)| status.previous_keys.contains(key));
            PreviousKey {
                key: KeyStatus::new(key),
                used_by: users.map(|(_, peer)| peer.label().into()).collect(),
            }
        };
        Self {
            keys: keys.iter().map(KeyStatus::new).collect(),
            previous_keys: previous.iter().map(previous_key).collect(),
            unknown_keys: Count::new(report.strays.unknown_keys),
            bad_macs: Count::new(report.strays.bad_macs),
            unroutable: Count::new(report.strays.unroutable),
            peers,
            ..Self::default()
        }
    }
}

impl Count {
    fn new(tally: Tally<impl ToString>) -> Self {
        Self {
            count: tally.count,
            last: tally.last.map(|address| address.to_string()),
        }
    }
}

impl KeyStatus {
    fn new(key: &PublicKey) -> Self {
        Self {
            fingerprint: key.fingerprint().to_string(),
            suite: key.suite().name().into(),
            level: key.suite().level().name().into(),
        }
    }
}

impl PeerStatus {
    /// Its name, or else its fingerprint.
    pub fn label(&self) -> &str {
        self.name.as_ref().unwrap_or(&self.key.fingerprint)
    }

    fn new(peer: &twinlock_vpn::PeerStatus, health: &PeerHealth, now: Now) -> Self {
        let age = |then: Now| now.monotonic.saturating_sub(then.monotonic).as_secs();
        Self {
            key: KeyStatus::new(&peer.public_key),
            name: peer.name.clone(),
            next_key: peer.next_public_key.as_ref().map(KeyStatus::new),
            on_next_key: peer.on_next_key,
            state: health.state.name().into(),
            attempts: health.attempts,
            last_error: health.trouble.map(|(trouble, at)| LastError {
                kind: trouble.name().into(),
                message: trouble.to_string(),
                age: now.monotonic.saturating_sub(at).as_secs(),
            }),
            dropped_outgoing: health.dropped_outgoing,
            dropped_incoming: health.dropped_incoming,
            preshared_key: peer.preshared,
            endpoint: peer.endpoint,
            allowed_ips: peer.allowed_ips.iter().map(ToString::to_string).collect(),
            persistent_keepalive: peer.persistent_keepalive.map(|interval| interval.as_secs()),
            last_handshake: peer.last_handshake.map(|then| then.unix.as_secs()),
            last_handshake_age: peer.last_handshake.map(age),
            handshakes: peer.handshakes,
            received_bytes: peer.received_bytes,
            sent_bytes: peer.sent_bytes,
        }
    }
}
