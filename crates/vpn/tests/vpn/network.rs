//! Devices joined by a network whose every fault follows from a seed.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::time::Duration;

use twinlock_crypto::kem::MLKEM512;
use twinlock_crypto::{Error, Rng};
use twinlock_testkit::noise;
use twinlock_vpn::config::{Address, Config, Peer};
use twinlock_vpn::{
    CLASSICAL, Device, Event, HYBRID_768, Now, Outbox, PeerStatus, PrivateKey, Retirement, Suite,
};

pub static THESIS: Suite = Suite::thesis("kemwg-512", &MLKEM512, &MLKEM512);
pub static ALL: [&Suite; 3] = [&HYBRID_768, &THESIS, &CLASSICAL];
pub static KEM: [&Suite; 2] = [&HYBRID_768, &THESIS];

pub const fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

pub const fn secs(seconds: u64) -> Duration {
    Duration::from_secs(seconds)
}

pub struct Seeded(pub u64);

impl Seeded {
    pub fn below(&mut self, bound: u64) -> u64 {
        // SplitMix64.
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let z = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let z = (z ^ z >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        (z ^ z >> 31) % bound
    }
}

impl Rng for Seeded {
    fn fill(&mut self, out: &mut [u8]) -> Result<(), Error> {
        out.copy_from_slice(&noise(self.below(u64::MAX), out.len()));
        Ok(())
    }
}

/// The key that node `number` has in `suite`.
pub fn key(suite: &'static Suite, number: usize) -> PrivateKey {
    let seed = 1000 * number + suite.name().len();
    PrivateKey::generate(suite, &mut Seeded(seed as u64)).unwrap()
}

/// Where node `number` starts out.
pub fn address(number: usize) -> SocketAddr {
    ([192, 0, 2, number as u8], 51820).into()
}

/// Node `number`, as others configure it.
pub fn peer(suite: &'static Suite, number: usize) -> Peer {
    let mut peer = Peer::new(key(suite, number).public_key().clone());
    let prefixes = [format!("10.0.0.{number}/32"), format!("fd00::{number}/128")];
    peer.allowed_ips = prefixes.map(|prefix| prefix.parse().unwrap()).into();
    peer.endpoint = Some(Address::Socket(address(number)));
    peer
}

/// An IPv4 packet between two nodes' tunnel addresses, with a number for a payload.
pub fn packet(from: usize, to: usize, number: u32) -> Vec<u8> {
    let mut packet = vec![0x45, 0, 0, 24, 0, 0, 0, 0, 64, 17, 0, 0];
    packet.extend([10, 0, 0, from as u8, 10, 0, 0, to as u8]);
    packet.extend(number.to_be_bytes());
    packet
}

/// The same in IPv6.
pub fn packet6(from: usize, to: usize, number: u32) -> Vec<u8> {
    let mut packet = vec![0x60, 0, 0, 0, 0, 4, 17, 64];
    for node in [from, to] {
        packet.extend((0xfd00 << 112 | node as u128).to_be_bytes());
    }
    packet.extend(number.to_be_bytes());
    packet
}

pub struct Node {
    pub config: Config,
    pub device: Device,
    pub address: SocketAddr,
    /// Its wall clock when the simulation began.
    pub epoch: Duration,
    pub inbox: Vec<Vec<u8>>,
    pub events: Vec<Event>,
    /// Its disk.
    pub retired: Vec<Retirement>,
}

impl Node {
    fn prune_retired(&mut self) {
        let possible = Retirement::possible(&self.config);
        self.retired.retain(|stored| possible.contains(stored));
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Sent {
    pub at: Duration,
    pub from: SocketAddr,
    pub to: SocketAddr,
    pub bytes: Vec<u8>,
}

impl Sent {
    pub fn kind(&self) -> u8 {
        self.bytes[0]
    }

    /// Whether it is the first, or only, datagram of an initiation.
    pub fn initiates(&self) -> bool {
        matches!(self.kind(), 1 | 0x11)
    }
}

pub struct Network {
    pub nodes: Vec<Node>,
    pub time: Duration,
    pub latency: Duration,
    /// The most that is added to the latency at random, which reorders.
    pub jitter: Duration,
    pub loss_percent: u64,
    pub duplicate_percent: u64,
    pub drops: fn(&Sent) -> bool,
    /// Everything that nodes sent, whether or not it arrived.
    pub log: Vec<Sent>,
    flight: BTreeMap<(Duration, u64), Sent>,
    serial: u64,
    random: Seeded,
}

impl Network {
    pub fn new(seed: u64, configs: Vec<Config>) -> Self {
        let mut network = Self {
            nodes: Vec::new(),
            time: Duration::ZERO,
            latency: ms(10),
            jitter: Duration::ZERO,
            loss_percent: 0,
            duplicate_percent: 0,
            drops: |_| false,
            log: Vec::new(),
            flight: BTreeMap::new(),
            serial: 0,
            random: Seeded(seed),
        };
        for (number, config) in configs.into_iter().enumerate() {
            let device = network.boot(&config);
            network.nodes.push(Node {
                config,
                device,
                address: address(number),
                epoch: secs(1_800_000_000),
                inbox: Vec::new(),
                events: Vec::new(),
                retired: Vec::new(),
            });
        }
        network
    }

    /// Nodes 0 and 1, which know each other.
    pub fn pair(suite: &'static Suite, seed: u64) -> Self {
        let config = |own| Config::new(vec![key(suite, own)], vec![peer(suite, 1 - own)]);
        Self::new(seed, vec![config(0), config(1)])
    }

    /// The same, after node 0 has initiated.
    pub fn connected(suite: &'static Suite) -> Self {
        let mut network = Self::pair(suite, 1);
        assert!(network.delivers(0, 1, ms(100)), "{suite}");
        network
    }

    /// Node 0, which has a key in every suite, and one spoke for each of `suites`.
    pub fn star(suites: &[&'static Suite]) -> Self {
        let keys = ALL.map(|suite| key(suite, 0)).into();
        let spokes = || suites.iter().zip(1..);
        let mut configs = vec![Config::new(
            keys,
            spokes().map(|(s, n)| peer(s, n)).collect(),
        )];
        configs.extend(spokes().map(|(s, n)| Config::new(vec![key(s, n)], vec![peer(s, 0)])));
        Self::new(1, configs)
    }

    fn boot(&mut self, config: &Config) -> Device {
        let now = Now {
            monotonic: self.time,
            unix: Duration::ZERO,
        };
        Device::new(now, config, Box::new(Seeded(self.random.below(u64::MAX)))).unwrap()
    }

    /// Only the retired keys outlast it, as they do a daemon.
    pub fn restart(&mut self, node: usize) {
        self.nodes[node].device = self.boot(&self.nodes[node].config.clone());
        self.nodes[node].prune_retired();
        self.call(node, |node, now, out| {
            let is_stored = |retirement: &_| node.retired.contains(retirement);
            node.device.restore_retirements(now, is_stored, out);
        });
    }

    pub fn reconfigure(&mut self, node: usize, change: impl FnOnce(&mut Config)) {
        change(&mut self.nodes[node].config);
        self.nodes[node].prune_retired();
        self.call(node, |node, now, out| {
            node.device.reconfigure(now, &node.config, out).unwrap();
        });
    }

    /// What `node` knows of its first peer.
    pub fn status(&self, node: usize) -> PeerStatus {
        self.nodes[node].device.peers().remove(0)
    }

    pub fn send(&mut self, node: usize, packet: &[u8]) {
        self.call(node, |node, now, out| node.device.send(now, packet, out));
    }

    /// Sends a new packet, and says whether it arrived within `patience`.
    pub fn delivers(&mut self, from: usize, to: usize, patience: Duration) -> bool {
        let packet = packet(from, to, self.random.below(1 << 32) as u32);
        self.send(from, &packet);
        self.run(patience);
        self.nodes[to].inbox.contains(&packet)
    }

    /// Hands `node` a datagram at once, and returns what it sent in reply.
    pub fn inject(&mut self, node: usize, from: SocketAddr, bytes: &[u8]) -> Vec<Sent> {
        let (before, mut bytes) = (self.log.len(), bytes.to_vec());
        self.call(node, |node, now, out| {
            let packet = node.device.receive(now, from.into(), &mut bytes, out);
            node.inbox.extend(packet.map(<[u8]>::to_vec));
        });
        self.log[before..].to_vec()
    }

    /// A fresh initiation from `node` to its first peer, which the network does not carry.
    pub fn initiation(&mut self, node: usize) -> Vec<Vec<u8>> {
        let (now, node, mut out) = (self.now(node), &self.nodes[node], Outbox::default());
        let peer = &node.config.peers[0].public_key;
        node.device.initiate(now, peer, &mut out);
        out.datagrams.into_iter().map(|d| d.bytes).collect()
    }

    pub fn run(&mut self, duration: Duration) {
        let end = self.time + duration;
        loop {
            let deadline = |n: usize| Some((self.nodes[n].device.next_deadline()?, Some(n)));
            let arrival = self.flight.keys().next().map(|&(at, _)| (at, None));
            let next = (0..self.nodes.len()).filter_map(deadline).chain(arrival);
            let Some((at, timer)) = next.min().filter(|&(at, _)| at <= end) else {
                break;
            };
            self.time = self.time.max(at);
            if let Some(node) = timer {
                self.call(node, |node, now, out| node.device.tick(now, out));
            } else if let Some((_, sent)) = self.flight.pop_first()
                && let Some(node) = self.nodes.iter().position(|n| n.address == sent.to)
            {
                self.inject(node, sent.from, &sent.bytes);
            }
        }
        self.time = end;
    }

    pub fn now(&self, node: usize) -> Now {
        Now {
            monotonic: self.time,
            unix: self.nodes[node].epoch + self.time,
        }
    }

    pub fn call(&mut self, number: usize, act: impl FnOnce(&mut Node, Now, &mut Outbox)) {
        let (now, mut out) = (self.now(number), Outbox::default());
        let node = &mut self.nodes[number];
        let before = node.device.next_deadline().unwrap_or(Duration::MAX);
        act(node, now, &mut out);
        let after = node.device.next_deadline().unwrap_or(Duration::MAX);
        assert!(
            after >= before || out.rescheduled,
            "a driver would oversleep"
        );
        for event in &out.events {
            if let Event::Retired(retirement) = event
                && !node.retired.contains(retirement)
            {
                assert!(Retirement::possible(&node.config).contains(retirement));
                node.retired.push(retirement.clone());
            }
        }
        node.events.append(&mut out.events);
        let from = node.address;
        for datagram in out.datagrams {
            self.transmit(Sent {
                at: self.time,
                from,
                to: datagram.to.remote,
                bytes: datagram.bytes,
            });
        }
    }

    fn transmit(&mut self, sent: Sent) {
        let copies = 1 + u64::from(self.random.below(100) < self.duplicate_percent);
        for _ in 0..copies {
            if self.random.below(100) >= self.loss_percent && !(self.drops)(&sent) {
                let jitter = ms(self.random.below(self.jitter.as_millis() as u64 + 1));
                self.serial += 1;
                let slot = (self.time + self.latency + jitter, self.serial);
                self.flight.insert(slot, sent.clone());
            }
        }
        self.log.push(sent);
    }
}
