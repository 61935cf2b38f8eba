//! What the threads share, and the thread that does handshakes and timers.

use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::time::Duration;

use rustix::event::{EventfdFlags, PollFd, PollFlags, eventfd, poll};
use rustix::io::Errno;
use twinlock_vpn::{Device, Endpoint, Event, Now, Outbox};

use super::log::Log;
use super::narrator::Narrator;
use super::now;
use super::resolver::Resolver;
use super::retired::{Entry, OnRetired};
use super::tun::Tun;
use super::udp::{Socket, trouble};
use crate::Error;

/// How many handshake datagrams may wait, and how many waiting count as load.
const QUEUE_LEN: usize = 1024;
const LOADED_LEN: usize = QUEUE_LEN / 8;

/// Told of each failure that stops the threads.
pub(super) type OnFailure = Arc<dyn Fn(Error) + Send + Sync>;

pub(super) enum Job {
    Handshake(Endpoint, Vec<u8>),
    /// The next deadline has moved, or it is time to stop.
    Wake,
}

pub(super) struct Engine {
    pub(super) device: Arc<Device>,
    pub(super) tun: Tun,
    pub(super) sockets: Vec<Socket>,
    pub(super) port: u16,
    /// Readable once the threads are to stop, or one has failed.
    stop_signal: OwnedFd,
    stopping: AtomicBool,
    pub(super) on_failure: OnFailure,
    on_retired: OnRetired,
    jobs: SyncSender<Job>,
    waiting: AtomicUsize,
    pub(super) resolver: Arc<Resolver>,
    pub(super) narrator: Narrator,
}

impl Engine {
    /// Also gives the queue for [`Engine::run_handshakes`].
    pub(super) fn new(
        device: Arc<Device>,
        tun: Tun,
        sockets: Vec<Socket>,
        resolver: Arc<Resolver>,
        on_failure: OnFailure,
        on_retired: OnRetired,
        log: Log,
    ) -> io::Result<(Self, Receiver<Job>)> {
        let (jobs, receiver) = sync_channel(QUEUE_LEN);
        let engine = Engine {
            device,
            tun,
            port: sockets[0].inner.local_addr()?.port(),
            sockets,
            stop_signal: eventfd(0, EventfdFlags::CLOEXEC)?,
            stopping: false.into(),
            on_failure,
            on_retired,
            jobs,
            waiting: 0.into(),
            resolver,
            narrator: Narrator::new(log),
        };
        Ok((engine, receiver))
    }

    pub(super) fn is_stopping(&self) -> bool {
        self.stopping.load(Relaxed)
    }

    /// Sleeps until `source` is readable, or it is time to stop. Says whether it has an error.
    pub(super) fn wait_for(&self, source: impl AsFd) -> io::Result<bool> {
        let sources = [source.as_fd(), self.stop_signal.as_fd()];
        let mut sources = sources.map(|fd| PollFd::from_borrowed_fd(fd, PollFlags::IN));
        match poll(&mut sources, None) {
            Ok(_) | Err(Errno::INTR) => Ok(sources[0].revents().contains(PollFlags::ERR)),
            Err(error) => Err(error.into()),
        }
    }

    /// Keeps public-key work off the threads that carry traffic.
    pub(super) fn queue_handshake(&self, now: Now, from: Endpoint, datagram: &[u8]) {
        if !self.device.is_handshake(datagram) {
            return;
        }
        if self.waiting.fetch_add(1, Relaxed) >= LOADED_LEN {
            self.device.report_load(now);
        }
        if self
            .jobs
            .try_send(Job::Handshake(from, datagram.to_vec()))
            .is_err()
        {
            self.waiting.fetch_sub(1, Relaxed);
        }
    }

    /// Does what the device has left in `out`.
    pub(super) fn flush(&self, socket: &Socket, out: &mut Outbox) {
        // First, so that storing them has a start on the peer's hearing from us.
        for event in &out.events {
            if let Event::Retired(retirement) = event {
                (self.on_retired)(Entry::of(retirement));
            }
        }
        for datagram in std::mem::take(&mut out.datagrams) {
            let sent = socket.send(datagram.to, &datagram.bytes, datagram.bytes.len());
            if let Some(why) = sent.err().and_then(trouble) {
                self.device
                    .report_undelivered(now(), &datagram.bytes, why, out);
            }
        }
        for event in out.events.drain(..) {
            if let Event::Quiet(peer) = &event {
                self.resolver.request(peer);
            }
            self.narrator.tell(&event);
        }
        if std::mem::take(&mut out.rescheduled) {
            // If the queue is full, the thread is awake.
            let _ = self.jobs.try_send(Job::Wake);
        }
    }

    pub(super) fn run_handshakes(&self, jobs: &Receiver<Job>) {
        let mut out = Outbox::default();
        while !self.is_stopping() {
            let first = match self.device.next_deadline() {
                // This wait does not count a suspend, so it is kept short.
                Some(deadline) => {
                    let wait = deadline.saturating_sub(now().monotonic);
                    jobs.recv_timeout(wait.min(Duration::from_secs(1))).ok()
                }
                None => jobs.recv().ok(),
            };
            // More than a tick's initiations can draw, so that responses do not pile up.
            for job in first.into_iter().chain(jobs.try_iter().take(63)) {
                if let Job::Handshake(from, mut datagram) = job {
                    self.waiting.fetch_sub(1, Relaxed);
                    self.device.receive(now(), from, &mut datagram, &mut out);
                    out.rescheduled = false;
                    self.flush(&self.sockets[0], &mut out);
                }
            }
            self.device.tick(now(), &mut out);
            out.rescheduled = false;
            self.flush(&self.sockets[0], &mut out);
        }
    }

    pub(super) fn stop(&self) {
        self.stopping.store(true, Relaxed);
        let _ = rustix::io::write(&self.stop_signal, &1u64.to_ne_bytes());
        let _ = self.jobs.try_send(Job::Wake);
    }
}
