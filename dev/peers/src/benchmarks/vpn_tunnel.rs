//! Real tunnels between two namespaces. Both daemons and both ends of the TCP
//! connection share this machine's cores.

use std::io::{Read, Write};
use std::net::Shutdown;
use std::time::{Duration, Instant};

use twinlock_crypto::aead::Cipher;
use twinlock_peers::netns::Host;
use twinlock_peers::vpn::{Daemon, interface, key, peer};
use twinlock_peers::{Result, tools};
use twinlock_vpn::{CLASSICAL, HYBRID_768, Suite};

use crate::limits::{Maker, two_relays};
use crate::measure::{Samples, interleave};
use crate::table::{Row, Unit};

const PEER: &str = "wireguard-go";
const MIB: f64 = (1 << 20) as f64;
const FLEET: u16 = 10_000;

type Start = fn(&Host, &str, &str) -> Result<Daemon>;

/// One TCP connection through each tunnel, and the daemons' memory after it.
pub fn throughput() -> Result<Vec<Row>> {
    let ours = Tunnel::new(Daemon::twinlock, &HYBRID_768, "")?;
    let theirs = Tunnel::new(Daemon::wireguard_go, &CLASSICAL, "")?;
    // The relays make the same four copies as TUN and UDP do, in packets of the default MTU.
    let maker = Maker::fastest(Cipher::ChaCha20Poly1305, 1420)?;
    let mut bare = || two_relays(maker, Cipher::ChaCha20Poly1305, 1420);
    let [our_speed, their_speed, limit] =
        interleave(7, [&mut || ours.speed(), &mut || theirs.speed(), &mut bare])?;
    Ok(vec![
        Row::new("TCP", PEER, Unit::BytesPerSecond, &our_speed, &their_speed)
            .target(2.2)
            .limit(&limit),
        Row::new(
            "peak memory",
            PEER,
            Unit::Bytes,
            &ours.memory()?,
            &theirs.memory()?,
        )
        .at_most(32.0 * MIB),
    ])
}

/// Ten thousand idle peers beside the live one. Ours have hybrid keys and a route each;
/// wireguard-go's have classical keys and no routes.
pub fn fleet() -> Result<Vec<Row>> {
    let (hybrid, classical) = (idle_peers(&HYBRID_768), idle_peers(&CLASSICAL));
    tools::twinlock()?;
    let load = |start: Start, suite, peers: &str, memory: &mut Samples| {
        let (host, config) = (Host::new()?, interface(1, &[suite]) + peers);
        let began = Instant::now();
        let daemon = start(&host, "vpn0", &config)?;
        let seconds = began.elapsed().as_secs_f64();
        memory.0.push(daemon.peak_memory()?);
        Ok(seconds)
    };
    let (mut our_memory, mut their_memory) = Default::default();
    let [our_load, their_load] = interleave(
        3,
        [
            &mut || load(Daemon::twinlock, &HYBRID_768, &hybrid, &mut our_memory),
            &mut || {
                load(
                    Daemon::wireguard_go,
                    &CLASSICAL,
                    &classical,
                    &mut their_memory,
                )
            },
        ],
    )?;
    let many = Tunnel::new(Daemon::twinlock, &HYBRID_768, &hybrid)?;
    let one = Tunnel::new(Daemon::twinlock, &HYBRID_768, "")?;
    let [many, one] = interleave(9, [&mut || many.speed(), &mut || one.speed()])?;
    Ok(vec![
        Row::new("load", PEER, Unit::Seconds, &our_load, &their_load).at_most(2.0),
        Row::new("peak memory", PEER, Unit::Bytes, &our_memory, &their_memory).at_most(256.0 * MIB),
        Row::new(
            "TCP",
            "twinlock with one peer",
            Unit::BytesPerSecond,
            &many,
            &one,
        )
        .target(0.9),
    ])
}

fn idle_peers(suite: &'static Suite) -> String {
    let section = |n: u16| {
        let ([high, low], key) = (n.to_be_bytes(), key(suite, n));
        format!(
            "[Peer]\nPublicKey = {}\nAllowedIPs = 10.8.{high}.{low}/32\n",
            key.public_key()
        )
    };
    (100..100 + FLEET).map(section).collect()
}

struct Tunnel {
    daemons: [Daemon; 2],
    hosts: [Host; 2],
}

impl Tunnel {
    fn new(start: Start, suite: &'static Suite, other_peers: &str) -> Result<Self> {
        let hosts = Host::pair()?;
        let daemon = |own: u16, endpoint| {
            let config = interface(own, &[suite]) + other_peers + &peer(3 - own, suite, endpoint);
            start(&hosts[usize::from(own) - 1], "vpn0", &config)
        };
        let daemons = [daemon(1, "198.18.0.2:51820")?, daemon(2, "")?];
        Ok(Self { daemons, hosts })
    }

    /// Bytes received a second, over one second of a new connection.
    fn speed(&self) -> Result<f64> {
        let [mut sender, mut receiver] = self.hosts[0].connect(&self.hosts[1], "10.7.0.2")?;
        let (start, mut buffer, mut total) = (Instant::now(), vec![0; 1 << 17], 0);
        let sending = std::thread::spawn(move || {
            let block = twinlock_testkit::noise(1, 1 << 17);
            while start.elapsed() < Duration::from_secs(1) {
                sender.write_all(&block)?;
            }
            sender.shutdown(Shutdown::Write)
        });
        while let len @ 1.. = receiver.read(&mut buffer)? {
            total += len;
        }
        sending.join().map_err(|_| "the sender panicked")??;
        Ok(total as f64 / start.elapsed().as_secs_f64())
    }

    /// The sender's and the receiver's.
    fn memory(&self) -> Result<Samples> {
        self.daemons
            .iter()
            .map(Daemon::peak_memory)
            .collect::<Result<_>>()
            .map(Samples)
    }
}
