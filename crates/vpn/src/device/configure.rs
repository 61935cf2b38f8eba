//! Bringing a device's peers into line with a configuration.

use std::collections::HashSet;
use std::time::Duration;

use super::api::Outbox;
use super::pairing::Pairing;
use super::peer::Peer;
use super::state::{State, identity};
use crate::config::{self, Address, Config, DEFAULT_MTU, Interface};
use crate::handshake::Pair;
use crate::routes::{PeerId, Routes};
use crate::session::PairingId;
use crate::time::REKEY_AFTER;

impl State {
    /// Applies a configuration that has been checked.
    pub(super) fn configure(&mut self, now: Duration, config: &Config, out: &mut Outbox) {
        let interface = &config.interface;
        self.keys = interface.all_keys().cloned().collect();
        self.mtu = interface.mtu.unwrap_or(DEFAULT_MTU).into();
        self.rekey_after = interface.rekey_after.unwrap_or(REKEY_AFTER);
        self.routes = Routes::default();
        let (known, mut kept) = (std::mem::take(&mut self.identities), HashSet::new());
        for settings in &config.peers {
            let mut ids = settings.keys().filter_map(|key| known.get(&identity(key)));
            let id = ids.find(|id| !kept.contains(*id)).copied();
            let id = id.unwrap_or_else(|| self.next_serial());
            kept.insert(id);
            self.identities
                .extend(settings.keys().map(|key| (identity(key), id)));
            for &prefix in &settings.allowed_ips {
                self.routes.insert(prefix, id);
            }
            let new = || Box::new(Peer::new(settings.public_key.clone()));
            self.peers
                .entry(id)
                .or_insert_with(new)
                .configure(now, settings);
            self.pair_keys(now, id, interface, settings);
            self.retire(now, id, |_| false, out);
            self.schedule(id, out);
        }
        let all = self.peers.keys().copied();
        for id in all.filter(|id| !kept.contains(id)).collect::<Vec<_>>() {
            self.remove_peer(id);
        }
    }

    /// Gives the peer a pairing for each two keys of one suite, and ends whatever used others.
    fn pair_keys(
        &mut self,
        now: Duration,
        id: PeerId,
        interface: &Interface,
        settings: &config::Peer,
    ) -> Option<()> {
        let before = self.pairings(id, |_| true);
        let is_wanted = |pairing: &Pairing| {
            let pair = &pairing.pair;
            pair.preshared == settings.preshared_key
                && settings.keys().any(|key| *key == pair.remote)
                && interface
                    .all_keys()
                    .any(|key| key.public_key() == pair.local.public_key())
        };
        let had_session = self.peers.get(&id)?.current.is_some();
        let kept = self.pairings(id, is_wanted);
        self.end_pairings(id, &kept);

        let mut old = std::mem::take(&mut self.peers.get_mut(&id)?.pairings);
        let mut pairings = Vec::with_capacity(1);
        for remote in settings.keys() {
            for local in interface.all_keys().filter(|k| k.suite() == remote.suite()) {
                let pair = Pair::new(
                    local.clone(),
                    remote.clone(),
                    settings.preshared_key.clone(),
                );
                let position = old.iter().position(|old| old.joins(&pair));
                let mut pairing = match position.map(|position| old.swap_remove(position)) {
                    Some(same) if kept.contains(&same.id) => same,
                    // With another pre-shared key, WireGuard's old initiations still verify.
                    similar => {
                        let serial = self.next_serial();
                        let mut new = Pairing::new(PairingId { peer: id, serial }, pair);
                        if let Some(similar) = similar {
                            new.floor = similar.floor;
                            new.last_timestamp_sent = similar.last_timestamp_sent;
                        }
                        new
                    }
                };
                let present = interface.private_key(local.suite());
                pairing.is_previous = present.is_none_or(|k| k.public_key() != local.public_key());
                pairings.push(pairing);
            }
        }
        let peer = self.peers.get_mut(&id)?;
        // A peer that is in use moves to the keys that it now has at once, and not when a timer runs out.
        let has_new_keys = pairings.iter().any(|p| !before.contains(&p.id));
        if had_session && (has_new_keys || peer.current.is_none()) {
            peer.want_session(now);
            peer.timers.next_attempt = now;
        }
        peer.pairings = pairings;
        Some(())
    }

    /// Ends the sessions and handshakes of all the peer's pairings but `kept`.
    fn end_pairings(&mut self, id: PeerId, kept: &[PairingId]) {
        self.drop_sessions(id, |session| !kept.contains(&session.pairing));
        for pairing in self.pairings(id, |pairing| !kept.contains(&pairing.id)) {
            self.drop_handshakes(pairing);
        }
    }

    fn remove_peer(&mut self, id: PeerId) {
        self.end_pairings(id, &[]);
        self.take_staged(id);
        if let Some(queued) = self.peers.remove(&id).and_then(|peer| peer.timers.queued) {
            self.queue.remove(&(queued, id));
        }
    }

    fn next_serial(&mut self) -> u64 {
        self.serial += 1;
        self.serial
    }
}

impl Peer {
    fn configure(&mut self, now: Duration, settings: &config::Peer) {
        self.key = settings.public_key.clone();
        self.next_key.clone_from(&settings.next_public_key);
        self.name.clone_from(&settings.name);
        self.allowed_ips.clone_from(&settings.allowed_ips);
        if self.configured_endpoint != settings.endpoint {
            self.configured_endpoint.clone_from(&settings.endpoint);
            if let Some(Address::Socket(address)) = settings.endpoint {
                self.endpoint = Some(address.into());
            }
        }
        let interval = settings.persistent_keepalive.filter(|i| !i.is_zero());
        if self.persistent_keepalive != interval {
            self.persistent_keepalive = interval;
            self.timers.idle = interval.map(|_| now);
        }
    }
}
