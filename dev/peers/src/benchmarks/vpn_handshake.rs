//! Whole handshakes in memory: both ends, from the initiation to the confirming packet.

use std::time::Duration;

use boringtun::noise::rate_limiter::RateLimiter;
use boringtun::noise::{Tunn, TunnResult};
use boringtun::x25519::{PublicKey, StaticSecret};
use twinlock_crypto::SystemRng;
use twinlock_peers::Result;
use twinlock_vpn::config::{Config, Peer};
use twinlock_vpn::{CLASSICAL, Device, Event, HYBRID_768, Now, Outbox, PrivateKey, Suite};

use crate::measure::{interleave, per_call};
use crate::table::{Row, Unit};

const PEER: &str = "boringtun, classical";

pub fn both_ends() -> Result<Vec<Row>> {
    let (mut hybrid, mut classical, mut theirs) =
        (ours(&HYBRID_768)?, ours(&CLASSICAL)?, boringtun());
    let [hybrid, classical, theirs, limit] = interleave(
        15,
        [
            &mut || per_call(&mut hybrid),
            &mut || per_call(&mut classical),
            &mut || per_call(&mut theirs),
            &mut crate::limits::vpn_handshake,
        ],
    )?;
    Ok(vec![
        Row::new("hybrid-768", PEER, Unit::Seconds, &hybrid, &theirs)
            .target(1.5)
            .limit(&limit),
        Row::new("classical", PEER, Unit::Seconds, &classical, &theirs),
    ])
}

fn ours(suite: &'static Suite) -> Result<impl FnMut()> {
    let generate = || PrivateKey::generate(suite, &mut SystemRng);
    let (keys, mut now) = ([generate()?, generate()?], Now::system());
    let device = |own: usize| {
        let mut peer = Peer::new(keys[1 - own].public_key().clone());
        peer.endpoint = Some("192.0.2.1:1".parse()?);
        Device::new(
            now,
            &Config::new(vec![keys[own].clone()], vec![peer]),
            Box::new(SystemRng),
        )
    };
    let devices = [device(0)?, device(1)?];
    Ok(move || {
        // A second apart by the devices' clocks, so that they are not taken for a flood.
        now.monotonic += Duration::from_secs(1);
        let mut out = Outbox::default();
        devices[0].initiate(now, keys[1].public_key(), &mut out);
        for receiver in [1, 0, 1] {
            for mut datagram in std::mem::take(&mut out.datagrams) {
                devices[receiver].receive(now, datagram.to, &mut datagram.bytes, &mut out);
            }
        }
        assert!(matches!(
            out.events[..],
            [Event::Established(_), Event::Established(_)]
        ));
    })
}

fn boringtun() -> impl FnMut() {
    let secrets = [[1; 32], [2; 32]].map(StaticSecret::from);
    let mut ends = [0, 1].map(|own: usize| {
        let unlimited = RateLimiter::new(&PublicKey::from(&secrets[own]), u64::MAX);
        let other = PublicKey::from(&secrets[1 - own]);
        Tunn::new(
            secrets[own].clone(),
            other,
            None,
            None,
            own as u32,
            Some(unlimited.into()),
        )
    });
    move || {
        let sent = |result: TunnResult| match result {
            TunnResult::WriteToNetwork(datagram) => datagram.to_vec(),
            other => panic!("boringtun's handshake failed: {other:?}"),
        };
        let buffer = &mut [0; 256];
        let initiation = sent(ends[0].format_handshake_initiation(buffer, true));
        let response = sent(ends[1].decapsulate(None, &initiation, buffer));
        let confirmation = sent(ends[0].decapsulate(None, &response, buffer));
        assert!(matches!(
            ends[1].decapsulate(None, &confirmation, buffer),
            TunnResult::Done
        ));
    }
}
