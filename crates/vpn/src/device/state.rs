//! The tables behind a device's lock, and keeping them in step.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;
use std::time::Duration;

use twinlock_crypto::Rng;

use super::api::{Event, Outbox};
use super::health::{Strays, Trouble};
use super::pairing::Pairing;
use super::peer::Peer;
use super::pending::PendingTable;
use crate::config::DEFAULT_MTU;
use crate::cookie::Gate;
use crate::handshake::Entropy;
use crate::primitives::{Hash, Key, Stream};
use crate::routes::{PeerId, Routes};
use crate::session::{PairingId, Session};
use crate::time::REKEY_AFTER;
use crate::{Endpoint, Error, Now, PrivateKey, PublicKey};

pub(super) struct State {
    /// The present ones, then the previous ones.
    pub(super) keys: Arc<[PrivateKey]>,
    pub(super) mtu: usize,
    pub(super) rekey_after: Duration,

    pub(super) peers: BTreeMap<PeerId, Box<Peer>>,
    /// By suite name and `id`, of next keys too.
    pub(super) identities: HashMap<(&'static str, Hash), PeerId>,
    pub(super) routes: Routes,
    /// The last number given to a peer or a pairing.
    pub(super) serial: u64,
    pub(super) strays: Strays,

    // A local index is in at most one of these three, which gives its role.
    pub(super) sessions: HashMap<u32, Arc<Session>>,
    pub(super) initiations: HashMap<u32, PairingId>,
    pub(super) pending: PendingTable,

    pub(super) queue: BTreeSet<(Duration, PeerId)>,
    pub(super) staged_bytes: usize,
    pub(super) gate: Gate,
    /// For indices, jitter, cookies and eviction; never for keys.
    pub(super) random: Stream,
    rng: Box<dyn Rng + Send>,
    draws: u64,
}

impl State {
    pub(super) fn new(mut rng: Box<dyn Rng + Send>) -> Result<Self, Error> {
        let mut seed = Key::default();
        rng.fill(&mut *seed)?;
        Ok(Self {
            keys: Arc::default(),
            mtu: DEFAULT_MTU.into(),
            rekey_after: REKEY_AFTER,
            peers: BTreeMap::new(),
            identities: HashMap::new(),
            routes: Routes::default(),
            serial: 0,
            strays: Strays::default(),
            sessions: HashMap::new(),
            initiations: HashMap::new(),
            pending: PendingTable::default(),
            queue: BTreeSet::new(),
            staged_bytes: 0,
            gate: Gate::default(),
            random: Stream::new(&seed),
            rng,
            draws: 0,
        })
    }

    /// Drops those of the peer's sessions that `ends` picks.
    pub(super) fn drop_sessions(&mut self, id: PeerId, ends: impl Fn(&Session) -> bool) {
        if let Some(peer) = self.peers.get_mut(&id) {
            for session in peer.sessions().filter_map(|slot| slot.take_if(|s| ends(s))) {
                self.sessions.remove(&session.index);
            }
        }
    }

    pub(super) fn drop_initiation(&mut self, id: PairingId) {
        let pairings = self.peers.get_mut(&id.peer).map(|peer| &mut peer.pairings);
        let pairing = pairings.into_iter().flatten().find(|p| p.id == id);
        if let Some(initiation) = pairing.and_then(|pairing| pairing.initiation.take()) {
            self.initiations.remove(&initiation.index);
        }
    }

    pub(super) fn drop_handshakes(&mut self, id: PairingId) {
        self.drop_initiation(id);
        self.pending.remove_through(id, u128::MAX);
    }

    /// The peer's pairings that `wanted` picks.
    pub(super) fn pairings(&self, id: PeerId, wanted: impl Fn(&Pairing) -> bool) -> Vec<PairingId> {
        let all = self.peers.get(&id).into_iter().flat_map(|p| &p.pairings);
        all.filter(|p| wanted(p)).map(|p| p.id).collect()
    }

    pub(super) fn note_trouble(
        &mut self,
        now: Now,
        id: PeerId,
        trouble: Trouble,
        out: &mut Outbox,
    ) {
        if let Some(peer) = self.peers.get_mut(&id) {
            peer.note_trouble(now.monotonic, trouble, out);
        }
    }

    pub(super) fn find(&self, key: &PublicKey) -> Option<PeerId> {
        self.identities.get(&identity(key)).copied()
    }

    /// The pairing, unless it has been removed or retired.
    pub(super) fn pairing(&mut self, id: PairingId) -> Option<&mut Pairing> {
        let mut pairings = self.peers.get_mut(&id.peer)?.pairings.iter_mut();
        pairings.find(|pairing| pairing.id == id && !pairing.is_retired)
    }

    pub(super) fn is_vacant(&self, index: u32) -> bool {
        !self.sessions.contains_key(&index)
            && !self.initiations.contains_key(&index)
            && self.pending.get(index).is_none()
    }

    pub(super) fn vacant_index(&mut self) -> u32 {
        loop {
            let index = self.random.word();
            if self.is_vacant(index) {
                return index;
            }
        }
    }

    pub(super) fn entropy(&mut self, now: Now) -> Option<Entropy> {
        let mut random = Key::default();
        self.rng.fill(&mut *random).ok()?;
        self.draws += 1;
        Some(Entropy {
            random,
            unix: now.unix,
            counter: self.draws - 1,
        })
    }

    /// Makes a session current, once the peer at `from` has shown that it has the keys.
    pub(super) fn install(
        &mut self,
        now: Now,
        from: Endpoint,
        session: Arc<Session>,
        out: &mut Outbox,
    ) {
        let id = session.pairing.peer;
        let pair = self.pairing(session.pairing).map(|p| p.pair.clone());
        let (Some(pair), Some(peer)) = (pair, self.peers.get_mut(&id)) else {
            return;
        };
        let we_initiated = session.we_initiated;
        self.sessions.insert(session.index, session.clone());
        let shift = |newer, slot: &mut Option<_>| std::mem::replace(slot, newer);
        if let Some(oldest) = peer.sessions().fold(Some(session), shift) {
            self.sessions.remove(&oldest.index);
        }
        peer.roam(from);
        (peer.timers.trying_until, peer.timers.doubt) = (None, None);
        peer.last_handshake = Some(now);
        peer.handshakes += 1;
        (peer.is_quiet, peer.health.attempts, peer.health.trouble) = (false, 0, None);
        peer.proven = Some([pair.local.public_key().clone(), pair.remote.clone()]);
        out.events.push(Event::Established(pair.remote.clone()));
        self.retire(now.monotonic, id, |_| false, out);

        let mut packets = self.take_staged(id);
        if we_initiated && packets.is_empty() {
            // The responder waits for a packet before it sends any.
            packets.push_back(Vec::new());
        }
        for packet in packets {
            self.send_to(now.monotonic, id, &packet, out);
        }
        self.schedule(id, out);
    }
}

pub(super) fn identity(key: &PublicKey) -> (&'static str, Hash) {
    (key.suite().name(), *key.id())
}
