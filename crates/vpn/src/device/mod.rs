//! One interface: its peers, their sessions and its timers.
//!
//! All state is behind one lock, which is never held across a public-key operation
//! or the encryption of a batch. Code that lets go of it checks afterwards that what
//! it was working on is still wanted.

mod api;
mod configure;
mod health;
mod initiate;
mod pairing;
mod path;
mod peer;
mod pending;
mod respond;
mod retirement;
mod state;
mod timers;
mod transport;

use std::net::SocketAddr;
use std::sync::{Mutex, MutexGuard};

use twinlock_crypto::Rng;

pub use api::{Datagram, Event, Outbox, PeerStatus, Report};
pub use health::{PeerHealth, PeerState, Strays, Tally, Trouble};
pub use retirement::Retirement;
use state::State;

use crate::config::Config;
use crate::cookie::{REPLY_LEN, Verdict, has_mac1};
use crate::handshake::Shape;
use crate::packet::{kind, word};
use crate::sync::lock;
use crate::{Endpoint, Error, Now, PrivateKey, PublicKey, SUITES};

/// A VPN interface, without the I/O. Threads may share it.
///
/// Give it packets with [`send`](Self::send) and datagrams with
/// [`receive`](Self::receive), call [`tick`](Self::tick) at
/// [`next_deadline`](Self::next_deadline), and after each call empty the [`Outbox`].
pub struct Device {
    state: Mutex<State>,
}

impl Device {
    /// An interface with the keys, peers, MTU and rekeying time of `config`.
    /// Endpoints that are host names are left to [`set_endpoint`](Self::set_endpoint).
    pub fn new(now: Now, config: &Config, rng: Box<dyn Rng + Send>) -> Result<Self, Error> {
        let device = Self {
            state: Mutex::new(State::new(rng)?),
        };
        device.reconfigure(now, config, &mut Outbox::default())?;
        Ok(device)
    }

    /// Adds, changes and removes peers to match `config`; on an error, changes nothing.
    ///
    /// A session lasts as long as its two keys and its pre-shared key are all in `config`.
    /// A peer keeps the address that it roamed to as long as its configured endpoint does.
    pub fn reconfigure(&self, now: Now, config: &Config, out: &mut Outbox) -> Result<(), Error> {
        config.check()?;
        self.state().configure(now.monotonic, config, out);
        Ok(())
    }

    /// Sends a peer's datagrams to `address` until it is heard from elsewhere.
    pub fn set_endpoint(&self, peer: &PublicKey, address: SocketAddr) {
        let mut state = self.state();
        if let Some(peer) = state.find(peer).and_then(|id| state.peers.get_mut(&id)) {
            peer.endpoint = Some(address.into());
        }
    }

    /// Every peer, in the order in which they were added.
    pub fn peers(&self) -> Vec<PeerStatus> {
        self.state().peers.values().map(|p| p.status()).collect()
    }

    /// The same, with what has gone wrong.
    pub fn report(&self) -> Report {
        let state = self.state();
        Report {
            peers: state
                .peers
                .values()
                .map(|p| (p.status(), p.health()))
                .collect(),
            strays: state.strays,
        }
    }

    /// Whether `datagram` has the type and length of an initiation, or of another handshake
    /// datagram for one of our keys, and so is worth queueing for [`receive`](Self::receive).
    pub fn is_handshake(&self, datagram: &[u8]) -> bool {
        let Some(shape) = shape(datagram) else {
            return false;
        };
        let expects = |key: &PrivateKey| {
            let layout = key.suite().protocol().layout();
            layout.first == shape
                || layout.second == Some(shape)
                || layout.response.contains(&Some(shape))
        };
        shape == (kind::COOKIE_REPLY, REPLY_LEN)
            || is_initiation(shape)
            || self.state().keys.iter().any(expects)
    }

    /// Demands cookies for the next second. The device does so itself when initiations
    /// come fast; call this when they queue up all the same.
    pub fn report_load(&self, now: Now) {
        self.state().gate.report_load(now.monotonic);
    }

    fn receive_handshake(&self, now: Now, from: Endpoint, datagram: &[u8], out: &mut Outbox) {
        let Some(shape) = shape(datagram) else { return };
        if shape == (kind::COOKIE_REPLY, REPLY_LEN) {
            self.state().accept_cookie(now.monotonic, datagram);
            return;
        }
        // Two suites may share a shape; then their MACs tell them apart.
        let keys = self.state().keys.clone();
        let (mut initiates, mut is_for_us) = (is_initiation(shape), false);
        for (position, local) in keys.iter().enumerate() {
            let (suite, public) = (local.suite(), local.public_key());
            let layout = suite.protocol().layout();
            let responds = layout.response.contains(&Some(shape));
            if layout.first == shape {
                initiates = true;
                if has_mac1(public, datagram) {
                    is_for_us = true;
                    if self.admits(now, from, public, datagram, out) {
                        self.on_initiation(now, from, local, datagram, out);
                    }
                }
            } else if responds && suite.is_classical() {
                if has_mac1(public, datagram) && self.admits(now, from, public, datagram, out) {
                    self.on_response(now, from, suite, datagram, out);
                }
            } else if keys[..position].iter().any(|key| key.suite() == suite) {
                // The rest find their handshake whichever key it has, and have been tried.
            } else if layout.second == Some(shape) {
                self.on_second_half(now, from, datagram, out);
            } else if responds {
                self.on_response(now, from, suite, datagram, out);
            }
        }
        if initiates && !is_for_us && self.state().strays.bad_macs.add(now.monotonic, from.remote) {
            out.events.push(Event::BadMac(from.remote));
        }
    }

    /// Under load, checks MAC2 and the sender's rate.
    fn admits(
        &self,
        now: Now,
        from: Endpoint,
        local: &PublicKey,
        datagram: &[u8],
        out: &mut Outbox,
    ) -> bool {
        let State { gate, random, .. } = &mut *self.state();
        match gate.judge(now.monotonic, from.remote, local, datagram, random) {
            Verdict::Proceed => return true,
            Verdict::Reply(reply) => out.push(from, reply),
            Verdict::Drop => {}
        }
        false
    }

    fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }
}

fn shape(datagram: &[u8]) -> Option<Shape> {
    Some((word(datagram, 0)?, datagram.len()))
}

/// Whether it starts a handshake of a shipped suite, which we may have no key for.
fn is_initiation(shape: Shape) -> bool {
    SUITES
        .iter()
        .any(|suite| suite.protocol().layout().first == shape)
}
