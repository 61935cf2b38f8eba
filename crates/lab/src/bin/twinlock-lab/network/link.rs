//! A simulated IPv4 link between two hosts, and the clock that they run on.

use std::collections::BTreeMap;
use std::time::Duration;

use twinlock_crypto::Rng;

use crate::failure::Result;

/// When a handshake counts as failed. WireGuard gives up then.
pub const PATIENCE: Duration = Duration::from_secs(90);
const IP_HEADER_LEN: usize = 20;

/// Both directions are alike, and independent of each other.
#[derive(Clone, Copy)]
pub struct Link {
    pub rtt: Duration,
    pub mtu: usize,
    pub bits_per_second: f64,
    /// The chance that one IP packet is dropped, whatever became of the others.
    pub loss: f64,
}

/// One end of a handshake, with its transport protocol.
pub trait Host {
    type Header;
    /// The bytes of that header on the wire.
    const HEADER_LEN: usize;

    /// Takes a datagram, or else runs the timers that are due. It gives what is to be sent.
    fn step(
        &mut self,
        now: Duration,
        arrived: Option<Datagram<Self::Header>>,
    ) -> Result<Vec<Datagram<Self::Header>>>;

    fn deadline(&self) -> Option<Duration>;

    /// Whether it has authenticated its peer, and can send protected data.
    fn is_ready(&self) -> bool;
}

pub struct Datagram<H> {
    pub header: H,
    pub payload: Vec<u8>,
}

/// What became of one handshake. The counts are of the initiator, and then of the responder.
#[derive(Default)]
pub struct Outcome {
    /// When the initiator was ready, if it was within [`PATIENCE`].
    pub time: Option<Duration>,
    /// The payload sent until then.
    pub bytes: [usize; 2],
    /// The IP packets that carried it.
    pub packets: [usize; 2],
}

impl Link {
    /// The most that one IP packet can carry.
    pub fn room(&self) -> usize {
        self.mtu - IP_HEADER_LEN
    }

    /// Runs the hosts until the first is ready. Their own work takes no time.
    pub fn run<H: Host>(&self, mut hosts: [H; 2], rng: &mut dyn Rng) -> Result<Outcome> {
        let mut outcome = Outcome::default();
        // By time of arrival, and then in the order of sending.
        let (mut flying, mut serial) = (BTreeMap::new(), 0);
        let mut busy_until = [Duration::ZERO; 2];
        let (mut now, mut side, mut arrived) = (Duration::ZERO, 0, None);
        while now <= PATIENCE {
            let datagrams = hosts[side].step(now, arrived.take())?;
            if hosts[0].is_ready() {
                outcome.time = Some(now);
                break;
            }
            for datagram in datagrams {
                let mut is_whole = true;
                for len in self.fragments(H::HEADER_LEN + datagram.payload.len()) {
                    let sending = Duration::from_secs_f64(8.0 * len as f64 / self.bits_per_second);
                    busy_until[side] = busy_until[side].max(now) + sending;
                    is_whole &= uniform(rng)? >= self.loss;
                    outcome.packets[side] += usize::from(!datagram.payload.is_empty());
                }
                outcome.bytes[side] += datagram.payload.len();
                if is_whole {
                    let arrival = busy_until[side] + self.rtt / 2;
                    flying.insert((arrival, serial), (1 - side, datagram));
                    serial += 1;
                }
            }

            let timers = [0, 1].map(|side| Some((hosts[side].deadline()?.max(now), side)));
            let timer = timers.into_iter().flatten().min();
            (now, side) = timer.unwrap_or((Duration::MAX, 0));
            if let Some(first) = flying.first_entry().filter(|first| first.key().0 <= now) {
                let ((arrival, _), (receiver, datagram)) = first.remove_entry();
                (now, side, arrived) = (arrival, receiver, Some(datagram));
            }
        }
        Ok(outcome)
    }

    /// The lengths of the IP packets that carry `len` bytes. RFC 791 §3.2 cuts at multiples of 8.
    fn fragments(&self, mut len: usize) -> Vec<usize> {
        let (mut lens, most) = (Vec::new(), self.room() / 8 * 8);
        while len > self.room() {
            lens.push(IP_HEADER_LEN + most);
            len -= most;
        }
        lens.push(IP_HEADER_LEN + len);
        lens
    }
}

/// From 0 up to, but not including, 1.
fn uniform(rng: &mut dyn Rng) -> Result<f64> {
    let mut bytes = [0; 4];
    rng.fill(&mut bytes)?;
    Ok(f64::from(u32::from_le_bytes(bytes)) / 2f64.powi(32))
}
