//! Refusing an old key, once a peer has been seen to have the new one.

use std::time::Duration;

use super::Device;
use super::api::{Event, Outbox};
use super::pairing::Pairing;
use super::peer::Peer;
use super::state::State;
use crate::config::Config;
use crate::routes::PeerId;
use crate::time::RETIRE_AFTER;
use crate::{Now, PublicKey};

/// An old key that is refused for one peer.
///
/// It holds for as long as the key is configured as an old one. To make it outlast the device,
/// store each [`Event::Retired`] and give it to [`Device::restore_retirements`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Retirement {
    /// A previous key of ours, or the key of a peer that has a next one.
    pub key: PublicKey,
    /// A key of that peer's, in the same suite. If the old key is the peer's, it is that one.
    pub peer: PublicKey,
}

impl Retirement {
    /// All that can hold under `config`: at most three for each peer.
    pub fn possible(config: &Config) -> Vec<Self> {
        let mut all = Vec::new();
        for peer in &config.peers {
            if peer.next_public_key.is_some() {
                all.push(Self::new(&peer.public_key, &peer.public_key));
            }
            for ours in &config.interface.previous_private_keys {
                let theirs = peer.keys().filter(|key| key.suite() == ours.suite());
                all.extend(theirs.map(|theirs| Self::new(ours.public_key(), theirs)));
            }
        }
        all
    }

    fn new(key: &PublicKey, peer: &PublicKey) -> Self {
        Self {
            key: key.clone(),
            peer: peer.clone(),
        }
    }
}

impl Device {
    /// Refuses the old keys that an earlier device had retired. `was_retired` is asked about each
    /// [possible](Retirement::possible) one. Call it before the device is given any datagram.
    pub fn restore_retirements(
        &self,
        now: Now,
        was_retired: impl Fn(&Retirement) -> bool,
        out: &mut Outbox,
    ) {
        let mut state = self.state();
        for id in Vec::from_iter(state.peers.keys().copied()) {
            state.retire(now.monotonic, id, &was_retired, out);
            state.schedule(id, out);
        }
    }
}

impl State {
    /// Refuses the old keys that the peer has moved on from, and those that `also` picks.
    pub(super) fn retire(
        &mut self,
        now: Duration,
        id: PeerId,
        also: impl Fn(&Retirement) -> bool,
        out: &mut Outbox,
    ) -> Option<()> {
        let peer = self.peers.get_mut(&id)?;
        peer.update_retirements(also, out);
        if !peer.retirements.is_empty() {
            peer.timers.retire.get_or_insert(now + RETIRE_AFTER);
        }
        for pairing in self.pairings(id, |pairing| pairing.is_retired) {
            self.drop_handshakes(pairing);
        }
        Some(())
    }
}

impl Peer {
    pub(super) fn has_retired(&self, key: &PublicKey) -> bool {
        self.retirements.iter().any(|known| known.key == *key)
    }

    fn update_retirements(&mut self, also: impl Fn(&Retirement) -> bool, out: &mut Outbox) {
        let ours = self.pairings.iter().filter(|pairing| pairing.is_previous);
        let ours = ours.map(|p| Retirement::new(p.pair.local.public_key(), &p.pair.remote));
        let theirs = self.next_key.iter();
        let theirs = theirs.map(|_| Retirement::new(&self.key, &self.key));
        let possible = Vec::from_iter(ours.chain(theirs));
        // Our old key is refused with both of the peer's, so that it stays so when one of them goes.
        let holds = |retirement: &&Retirement| {
            let key = &retirement.key;
            self.has_retired(key)
                || self.has_moved_on_from(key)
                || possible.iter().any(|any| any.key == *key && also(any))
        };
        let holding = Vec::from_iter(possible.iter().filter(holds).cloned());
        let new = holding.iter().filter(|r| !self.retirements.contains(r));
        out.events.extend(new.cloned().map(Event::Retired));
        for Pairing {
            pair, is_retired, ..
        } in &mut self.pairings
        {
            let keys = [pair.local.public_key(), &pair.remote];
            *is_retired = holding.iter().any(|old| keys.contains(&&old.key));
        }
        self.retirements = holding;
    }

    /// Whether the last handshake used the key that replaces `old`.
    fn has_moved_on_from(&self, old: &PublicKey) -> bool {
        let Some([ours, theirs]) = &self.proven else {
            return false;
        };
        if *old == self.key {
            return self.next_key.as_ref() == Some(theirs);
        }
        let mut present = self.pairings.iter().filter(|pairing| !pairing.is_previous);
        ours.suite() == old.suite() && present.any(|p| p.pair.local.public_key() == ours)
    }
}
