//! A VPN device on the link. Its own timers decide what is sent again, and when.

use std::net::{Ipv4Addr, SocketAddr};
use std::time::Duration;

use twinlock_crypto::Rng;
use twinlock_vpn::config::{Config, Peer};
use twinlock_vpn::{Device, Event, Now, Outbox, PrivateKey, PublicKey};

use super::link::{Datagram, Host};
use crate::failure::Result;

/// Nothing is sent to it: it only names the link's other end.
const PEER: SocketAddr = SocketAddr::new(std::net::IpAddr::V4(Ipv4Addr::LOCALHOST), 1);

pub struct Udp {
    device: Device,
    peer: PublicKey,
    is_ready: bool,
    /// The initiator's first datagrams wait here for its first step.
    out: Outbox,
}

impl Udp {
    /// An initiator that has begun, and its responder.
    pub fn pair(
        keys: &[PrivateKey; 2],
        [first, second]: [Box<dyn Rng + Send>; 2],
    ) -> Result<[Self; 2]> {
        let mut initiator = Self::new(&keys[0], &keys[1], first)?;
        let Self {
            device, peer, out, ..
        } = &mut initiator;
        device.initiate(clocks(Duration::ZERO), peer, out);
        Ok([initiator, Self::new(&keys[1], &keys[0], second)?])
    }

    fn new(own: &PrivateKey, other: &PrivateKey, rng: Box<dyn Rng + Send>) -> Result<Self> {
        let peer = other.public_key().clone();
        let config = Config::new(vec![own.clone()], vec![Peer::new(peer.clone())]);
        let device = Device::new(clocks(Duration::ZERO), &config, rng)?;
        device.set_endpoint(&peer, PEER);
        Ok(Self {
            device,
            peer,
            is_ready: false,
            out: Outbox::default(),
        })
    }
}

impl Host for Udp {
    type Header = ();
    const HEADER_LEN: usize = 8;

    fn step(&mut self, now: Duration, arrived: Option<Datagram<()>>) -> Result<Vec<Datagram<()>>> {
        let (now, out) = (clocks(now), &mut self.out);
        match arrived {
            Some(mut datagram) => {
                _ = self
                    .device
                    .receive(now, PEER.into(), &mut datagram.payload, out)
            }
            None => self.device.tick(now, out),
        }
        self.is_ready |= out
            .events
            .drain(..)
            .any(|event| matches!(event, Event::Established(_)));
        let datagrams = out.datagrams.drain(..).map(|datagram| Datagram {
            header: (),
            payload: datagram.bytes,
        });
        Ok(datagrams.collect())
    }

    fn deadline(&self) -> Option<Duration> {
        self.device.next_deadline()
    }

    fn is_ready(&self) -> bool {
        self.is_ready
    }
}

/// Any date will do, as long as it is after 1970 and the same in every run.
fn clocks(monotonic: Duration) -> Now {
    Now {
        monotonic,
        unix: Duration::from_secs(1_700_000_000) + monotonic,
    }
}
