//! The daemon proper, in two halves.
//!
//! The first has the privilege. It reads the configuration, sets up the host (`interface`,
//! `host`), notes what it did (`record`) and which keys are refused (`retired`), and serves the
//! control socket and signals. The second, the `plane`, has the device and the sockets, and
//! handles all that comes from the network:
//!
//! ```text
//! TUN queue -> outbound thread: split, encrypt, batch -> UDP socket
//! UDP socket -> inbound thread: decrypt, merge        -> TUN queue
//!                  `-> handshake thread, which also runs the timers
//! ```
//!
//! The kernel spreads flows over the queues and peers over the sockets, so packets keep
//! their order without passing between threads. Other threads resolve host names and watch the
//! routes. With `User`, the plane is a process of its own, the `worker`.

mod accounts;
mod control;
mod daemon;
mod detach;
mod endpoints;
mod engine;
mod fleet;
pub mod fuzzing;
mod host;
mod inbound;
mod interface;
mod log;
mod lookup;
mod narrator;
mod options;
mod outbound;
mod plane;
mod record;
mod resolver;
mod retired;
mod server;
mod status;
mod threads;
mod tun;
mod udp;
mod view;
mod wire;
mod worker;

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use rustix::time::{ClockId, clock_gettime};
use twinlock_vpn::Now;

pub use control::Control;
pub use daemon::{check, run};
pub use detach::{run_detached, start_detached};
pub use fleet::NewPeer;
pub use options::Options;
pub use status::{Count, KeyStatus, LastError, PeerStatus, PreviousKey, Status};
pub use worker::run_worker;

const NEEDS_PRIVILEGE: &str = "run this with sudo, or with the capability CAP_NET_ADMIN";

/// The monotonic clock is the one that counts a suspend, so keys expire during it.
fn now() -> Now {
    Now {
        monotonic: clock_gettime(ClockId::Boottime)
            .try_into()
            .unwrap_or_default(),
        unix: SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default(),
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
