//! The half of the daemon that handles packets, and needs no privilege.

use std::collections::HashSet;
use std::io;
use std::net::UdpSocket;
use std::os::fd::{AsFd, OwnedFd};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use twinlock_crypto::SystemRng;
use twinlock_vpn::config::{Config, Interface};
use twinlock_vpn::{Device, Outbox, PrivateKey, PublicKey};

use super::engine::{Engine, OnFailure};
use super::log::Log;
use super::lookup::Lookup;
use super::resolver::Resolver;
use super::retired::{Entry, OnRetired};
use super::status::Status;
use super::threads::Threads;
use super::tun::Tun;
use super::udp::Socket;
use super::{lock, now};
use crate::Error;

/// How long a start waits for host names. Lookups carry on after it.
const SETTLE_PATIENCE: Duration = Duration::from_secs(10);
/// Beyond this, threads mostly wait for each other.
const DEFAULT_MAX_THREADS: usize = 8;

/// Dropping it stops its threads, and so removes the interface.
pub(super) trait Plane: Send + Sync {
    /// Takes the keys, peers, MTU and rekeying time of `config`.
    fn configure(&self, config: &Config) -> Result<(), Error>;

    /// The status is empty but for [`Order::Report`].
    fn ask(&self, order: Order) -> Result<Status, Error>;
}

#[derive(Serialize, Deserialize)]
pub(super) enum Order {
    /// Look up a host name that is about to be configured.
    Resolve(String, u16),
    /// Wait for the lookups under way.
    Settle,
    /// Refuse these old keys.
    Retire(HashSet<Entry>),
    /// Start carrying packets.
    Start,
    Report,
}

/// The interface that a plane is to create.
#[derive(Serialize, Deserialize)]
pub(super) struct Shape {
    name: String,
    threads: usize,
    pub(super) offload: bool,
}

impl Shape {
    pub(super) fn of(name: &str, settings: &Interface, no_offload: bool) -> Self {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        Self {
            name: name.into(),
            threads: settings.threads.unwrap_or(cores.min(DEFAULT_MAX_THREADS)),
            offload: !no_offload && !settings.no_offload,
        }
    }

    pub(super) fn create(&self) -> Result<Tun, Error> {
        Tun::create(&self.name, self.threads, self.offload)
    }
}

/// The sockets, which it takes privilege to mark.
pub(super) struct Parts {
    pub(super) sockets: Vec<Socket>,
    /// For [`Lookup`].
    pub(super) lookups: UdpSocket,
}

impl Parts {
    pub(super) fn open(port: Option<u16>, shape: &Shape) -> Result<Self, Error> {
        Ok(Self {
            sockets: Socket::bind_all(port.unwrap_or(0), shape.threads, shape.offload)?,
            lookups: Lookup::socket().map_err(|cause| Error::system("open a socket", cause))?,
        })
    }

    pub(super) fn port(&self) -> io::Result<u16> {
        Ok(self.sockets[0].inner.local_addr()?.port())
    }

    /// The tunnel's sockets, and then the one for lookups.
    pub(super) fn copy_sockets(&self) -> io::Result<Vec<OwnedFd>> {
        let all = self
            .sockets
            .iter()
            .map(|socket| &socket.inner)
            .chain([&self.lookups]);
        all.map(|socket| socket.as_fd().try_clone_to_owned())
            .collect()
    }
}

/// A plane in this process.
pub(super) struct Local {
    threads: Mutex<Threads>,
    engine: Arc<Engine>,
    /// The present keys, and the previous ones.
    keys: Mutex<[Vec<PublicKey>; 2]>,
}

impl Local {
    pub(super) fn new(
        tun: Tun,
        parts: Parts,
        on_failure: OnFailure,
        on_retired: OnRetired,
        log: Log,
    ) -> Result<Self, Error> {
        let device = Device::new(now(), &Config::default(), Box::new(SystemRng));
        let device = Arc::new(device.map_err(|cause| Error::Daemon(cause.to_string()))?);
        let resolver = Resolver::new(&device, Lookup::new(parts.lookups), log.clone());
        let made = Engine::new(
            device,
            tun,
            parts.sockets,
            resolver,
            on_failure,
            on_retired,
            log,
        );
        let (engine, jobs) = made.map_err(|cause| Error::starting("the threads", cause))?;
        let engine = Arc::new(engine);
        Ok(Self {
            threads: Threads::new(engine.clone(), jobs).into(),
            engine,
            keys: Mutex::default(),
        })
    }

    fn report(&self) -> Status {
        let engine = &self.engine;
        let offloads = [
            ("tun-tcp", engine.tun.queues[0].tcp_gso()),
            ("tun-udp", engine.tun.queues[0].udp_gso()),
            ("udp-gso", engine.sockets.iter().all(Socket::has_gso)),
            ("udp-gro", engine.sockets[0].gro),
        ];
        let [keys, previous] = &*lock(&self.keys);
        Status {
            offloads: offloads
                .iter()
                .filter(|o| o.1)
                .map(|o| o.0.into())
                .collect(),
            threads: engine.tun.queues.len(),
            ..Status::of(&engine.device.report(), keys, previous, now())
        }
    }
}

impl Plane for Local {
    fn configure(&self, config: &Config) -> Result<(), Error> {
        let (engine, mut out) = (&self.engine, Outbox::default());
        let reconfigured = engine.device.reconfigure(now(), config, &mut out);
        reconfigured.map_err(|cause| Error::Daemon(cause.to_string()))?;
        let public = |keys: &Vec<PrivateKey>| keys.iter().map(|k| k.public_key().clone()).collect();
        let settings = &config.interface;
        *lock(&self.keys) = [&settings.private_keys, &settings.previous_private_keys].map(public);
        engine.narrator.configure(config);
        engine.resolver.configure(config);
        engine.flush(&engine.sockets[0], &mut out);
        Ok(())
    }

    fn ask(&self, order: Order) -> Result<Status, Error> {
        match order {
            Order::Resolve(host, port) => {
                let action = format!("resolve {host}");
                let primed = self.engine.resolver.prime((host, port));
                primed.map_err(|cause| Error::system(action, cause))?;
            }
            Order::Settle => self.engine.resolver.wait(SETTLE_PATIENCE),
            Order::Retire(entries) => {
                let (engine, mut out) = (&self.engine, Outbox::default());
                let is_listed = |retirement: &_| entries.contains(&Entry::of(retirement));
                engine
                    .device
                    .restore_retirements(now(), is_listed, &mut out);
                engine.flush(&engine.sockets[0], &mut out);
            }
            Order::Start => {
                let started = lock(&self.threads).start();
                started.map_err(|cause| Error::starting("the threads", cause))?;
            }
            Order::Report => return Ok(self.report()),
        }
        Ok(Status::default())
    }
}
