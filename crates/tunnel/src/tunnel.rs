//! The listening end: accepting, limits, reloading and stopping.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use tokio::sync::watch;
use tokio::task::JoinSet;

use crate::listener::{ACCEPT_PAUSE, Listener};
use crate::metrics::Metrics;
use crate::pages::{self, Page};
use crate::shares::{Share, Shares};
use crate::socket::Socket;
use crate::{Address, Error, Event, Record, Route};

/// Failures to accept are reported this seldom.
const COMPLAINT_INTERVAL: Duration = Duration::from_secs(10);
/// Descriptors kept back for listeners, the runtime, metrics and reloading.
#[cfg(unix)]
const SPARE_DESCRIPTORS: u64 = 32;

/// How much a tunnel takes on, and how long it waits.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Limits {
    /// For a whole handshake, and for reaching the next hop. The default is 10 seconds.
    pub handshake_timeout: Duration,
    /// Connections beyond this many are refused, and one address gets at most half of the free
    /// places for its handshakes. The default is as many as the
    /// process has descriptors for, at two each, up to 50,000.
    pub max_connections: usize,
    /// How long open connections get to finish after [`Control::stop`]. The default is 10 seconds.
    pub grace: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        let max_connections = 50_000;
        #[cfg(unix)]
        let max_connections = match rustix::process::getrlimit(rustix::process::Resource::Nofile)
            .current
        {
            Some(limit) => (limit.saturating_sub(SPARE_DESCRIPTORS) / 2).clamp(1, max_connections),
            None => max_connections,
        } as usize;
        Self {
            handshake_timeout: Duration::from_secs(10),
            max_connections,
            grace: Duration::from_secs(10),
        }
    }
}

/// A bound address whose connections all take one [`Route`].
#[derive(Debug)]
pub struct Tunnel {
    listener: Listener,
    address: Address,
    metrics_listener: Option<Listener>,
    limits: Limits,
    control: Control,
}

impl Tunnel {
    /// Starts listening. Connections wait until [`Tunnel::run`].
    pub async fn bind(address: &Address, route: Route, limits: Limits) -> Result<Self, Error> {
        let (listener, address) = Listener::bind(address).await?;
        let control = Control {
            route: watch::Sender::new(Arc::new(route)),
            phase: watch::Sender::new(Phase::Running),
            metrics: Arc::default(),
        };
        Ok(Self {
            listener,
            address,
            metrics_listener: None,
            limits,
            control,
        })
    }

    /// Also serves [`Control::metrics`], and [`Control::health`] at `/healthz`, over plain HTTP.
    /// Gives the address bound.
    pub async fn bind_metrics(&mut self, address: &Address) -> Result<Address, Error> {
        let (listener, address) = Listener::bind(address).await?;
        self.metrics_listener = Some(listener);
        Ok(address)
    }

    /// The address bound, with the port that the system chose if 0 was asked for.
    pub fn address(&self) -> &Address {
        &self.address
    }

    /// A handle for use while it runs.
    pub fn control(&self) -> Control {
        self.control.clone()
    }

    /// Carries connections until it is stopped and they have ended. `log` must not block.
    pub async fn run(self, log: impl Fn(Event) + Send + Sync + 'static) {
        let Self {
            listener,
            metrics_listener,
            limits,
            control,
            ..
        } = self;
        let shared = Arc::new(Shared {
            control,
            limits,
            shares: Shares::default(),
            log,
        });
        let control = &shared.control;
        let (mut connections, mut scraping) = (JoinSet::new(), JoinSet::new());
        if let Some(listener) = metrics_listener {
            let control = control.clone();
            scraping.spawn(pages::serve(listener, move |path| control.page(path)));
        }
        tokio::select! {
            () = shared.accept(&listener, &mut connections) => {}
            () = control.reaches(Phase::Draining) => {}
        }
        drop(listener);
        let _ = tokio::time::timeout(limits.grace, async {
            while connections.join_next().await.is_some() {}
        })
        .await;
        control.stop_now();
        while connections.join_next().await.is_some() {}
        scraping.shutdown().await;
    }
}

/// Reloads, stops and measures a [`Tunnel`].
#[derive(Clone, Debug)]
pub struct Control {
    route: watch::Sender<Arc<Route>>,
    phase: watch::Sender<Phase>,
    metrics: Arc<Metrics>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Phase {
    Running,
    Draining,
    Stopped,
}

impl Control {
    /// Gives new connections the route that was loaded; open ones go on as they are.
    /// If loading failed, the old route stays, and the failure is counted and handed back.
    pub fn reload<E>(&self, loaded: Result<Route, E>) -> Result<(), E> {
        let counter = if loaded.is_ok() {
            &self.metrics.reloads
        } else {
            &self.metrics.failed_reloads
        };
        counter.fetch_add(1, Relaxed);
        self.route.send_replace(Arc::new(loaded?));
        Ok(())
    }

    /// Stops listening, and cuts the connections still open after [`Limits::grace`].
    pub fn stop(&self) {
        self.phase
            .send_modify(|phase| *phase = Phase::Draining.max(*phase));
    }

    /// Stops listening, and cuts every connection.
    pub fn stop_now(&self) {
        self.phase.send_replace(Phase::Stopped);
    }

    /// How many connections are open, those still in their handshake included.
    pub fn open_connections(&self) -> u64 {
        self.metrics.open.load(Relaxed)
    }

    /// The counters, in Prometheus's text format.
    pub fn metrics(&self) -> String {
        let route = self.route();
        self.metrics.render(route.lifetimes(), route.now())
    }

    /// Fails, with the reason, once it is stopping or a certificate or list has expired.
    /// The next hop is not tried.
    pub fn health(&self) -> Result<(), String> {
        if *self.phase.borrow() != Phase::Running {
            return Err("stopping".into());
        }
        let route = self.route();
        match route.lifetimes().iter().find(|it| it.is_over(route.now())) {
            Some(over) => Err(format!("{over} expired at {}", over.end())),
            None => Ok(()),
        }
    }

    /// The route that new connections take.
    pub fn route(&self) -> Arc<Route> {
        self.route.borrow().clone()
    }

    fn page(&self, path: &str) -> Option<Page> {
        Some(match path {
            "/" | "/metrics" => ("200 OK", self.metrics()),
            "/healthz" => match self.health() {
                Ok(()) => ("200 OK", "ok\n".into()),
                Err(reason) => ("503 Service Unavailable", reason + "\n"),
            },
            _ => return None,
        })
    }

    async fn reaches(&self, wanted: Phase) {
        let _ = self
            .phase
            .subscribe()
            .wait_for(|phase| *phase >= wanted)
            .await;
    }
}

struct Shared<L> {
    control: Control,
    limits: Limits,
    shares: Shares,
    log: L,
}

impl<L: Fn(Event) + Send + Sync + 'static> Shared<L> {
    async fn accept(self: &Arc<Self>, listener: &Listener, connections: &mut JoinSet<()>) {
        let metrics = &self.control.metrics;
        let mut complained: Option<Instant> = None;
        loop {
            let accepted = tokio::select! {
                accepted = listener.accept() => accepted,
                Some(_) = connections.join_next() => continue,
            };
            match accepted {
                Ok((socket, from)) => {
                    let route = self.control.route();
                    let mut record = Box::new(Record::new(route.peer(from)));
                    route.guard(&socket);
                    match self.admit(&route, &socket) {
                        Ok(share) => {
                            let slot = Slot::take(metrics);
                            connections.spawn(self.clone().carry(
                                route,
                                (socket, share),
                                record,
                                slot,
                            ));
                        }
                        Err(error) => {
                            record.error = Some(error);
                            self.finish(record);
                        }
                    }
                }
                Err(error) if error.kind() == std::io::ErrorKind::ConnectionAborted => {}
                Err(error) => {
                    metrics.accept_errors.fetch_add(1, Relaxed);
                    if complained.is_none_or(|last| last.elapsed() >= COMPLAINT_INTERVAL) {
                        complained = Some(Instant::now());
                        (self.log)(Event::CannotAccept(error));
                    }
                    tokio::time::sleep(ACCEPT_PAUSE).await;
                }
            }
        }
    }

    /// Fails if there is no room for this connection, or none for its address.
    fn admit(&self, route: &Route, socket: &Socket) -> Result<Option<Share>, Error> {
        let most = self.limits.max_connections;
        let left = most.saturating_sub(self.control.open_connections() as usize);
        if left == 0 {
            return Err(Error::Full(most));
        }
        let ends = socket.ends().filter(|_| matches!(route, Route::Serve(_)));
        ends.map(|(peer, _)| self.shares.take(peer.ip(), left))
            .transpose()
    }

    async fn carry(
        self: Arc<Self>,
        route: Arc<Route>,
        accepted: (Socket, Option<Share>),
        mut record: Box<Record>,
        slot: Slot,
    ) {
        let (latest, metrics) = (&self.control.route, &self.control.metrics);
        let timeout = self.limits.handshake_timeout;
        let result = tokio::select! {
            result = route.carry(accepted, latest, timeout, &mut record, metrics) => result,
            () = self.control.reaches(Phase::Stopped) => Err(Error::Stopped),
        };
        record.end(result);
        drop(slot);
        self.finish(record);
    }

    fn finish(&self, record: Box<Record>) {
        self.control.metrics.ended(record.outcome());
        (self.log)(Event::Connection(record));
    }
}

/// One place under the connection limit, given back however the task ends.
struct Slot(Arc<Metrics>);

impl Slot {
    fn take(metrics: &Arc<Metrics>) -> Self {
        metrics.open.fetch_add(1, Relaxed);
        Self(metrics.clone())
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        self.0.open.fetch_sub(1, Relaxed);
    }
}
