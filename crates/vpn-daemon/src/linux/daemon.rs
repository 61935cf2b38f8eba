//! The life of an interface: up, serving requests, down.

use std::io;
use std::io::ErrorKind;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::{Handle, Signals};
use twinlock_keys::Printable;
use twinlock_vpn::config::{Config, Outline, Table};

use super::host::{raise_kill_switch, table_number};
use super::interface::{Ending, Interface};
use super::log::Log;
use super::record::Record;
use super::retired;
use super::server::{Server, Wake};
use super::view::View;
use super::wire::Answer;
use super::{Options, Status, accounts};
use crate::Error;

/// Reads a configuration and checks all that can be checked without privilege: what it says, its
/// name, that its user, group and routing table exist, and its retired keys if they can be read.
pub fn check(options: &Options) -> Result<Config, Error> {
    let config = load(options)?;
    let is_damage = |error: &Error| matches!(error, Error::System { cause, .. } if cause.kind() == ErrorKind::InvalidData);
    let stored = retired::load(options, &options.file.interface()?, &config);
    stored.err().filter(is_damage).map_or(Ok(config), Err)
}

fn load(options: &Options) -> Result<Config, Error> {
    let config = options.file.load(&options.suites)?;
    options.file.interface()?;
    let settings = &config.interface;
    settings.user.as_deref().map(accounts::user).transpose()?;
    settings
        .control_group
        .as_deref()
        .map(accounts::group)
        .transpose()?;
    if let Table::Name(name) = &settings.table {
        table_number(name)?;
    }
    Ok(config)
}

/// Brings an interface up, calls `ready`, and serves it until SIGINT, SIGTERM or
/// [`Control::down`](crate::Control::down). SIGHUP reloads.
///
/// However it ends, its routes, rules and name servers are undone. Down hooks run only if it was
/// asked to stop, and only `Control::down` lifts a kill switch.
///
/// Those three signals no longer end the process, even after this returns.
pub fn run(options: &Options, ready: impl FnOnce(&Status)) -> Result<(), Error> {
    let mut is_up = false;
    let outcome = start_and_serve(options, |status| {
        is_up = true;
        ready(status);
    });
    if outcome.is_err() && !is_up {
        fail_closed(options);
    }
    outcome
}

/// Raises the kill switch of a file that asks for one, however early its start failed.
fn fail_closed(options: &Options) -> Option<()> {
    let (name, text) = (options.file.interface().ok()?, options.file.text().ok()?);
    Outline::of(text.as_str()).filter(|outline| outline.kill_switch)?;
    let raised = options.control.claim(&name, |_| {
        let state = options.control.path(&name, "state");
        let mut record = Record::begin(state, &name, options.file.path())?;
        raise_kill_switch(&name, None)?;
        record.note(|changes| changes.kill_switch = true)
    });
    let news = match raised {
        Ok(()) => still_blocks(&name),
        Err(Error::AlreadyUp(_)) => return None,
        Err(error) => format!("warning: traffic may NOT be blocked, despite KillSwitch: {error}"),
    };
    (options.log)(&format!("{name}: {}", Printable(news)));
    Some(())
}

fn still_blocks(name: &str) -> String {
    format!(
        "warning: the kill switch still blocks all traffic; `twinlock vpn down {name}` lifts it"
    )
}

fn start_and_serve(options: &Options, ready: impl FnOnce(&Status)) -> Result<(), Error> {
    let config = load(options)?;
    let name = options.file.interface()?;
    let (prefix, sink) = (name.clone(), options.log.clone());
    let log: Log = Arc::new(move |line| sink(&format!("{prefix}: {}", Printable(line))));
    for warning in options.file.exposures(&config) {
        log(&format!("warning: {warning}"));
    }
    Interface::check_privilege()?;

    let ((wake, wakes), view) = (channel(), View::default());
    let _signals = Forwarder::start(wake.clone())?;
    let group = config
        .interface
        .control_group
        .as_deref()
        .map(accounts::group)
        .transpose()?;
    let serve = |path| Server::start(path, &name, group, view.clone(), wake.clone());
    let mut server = options.control.claim(&name, serve)?;
    let on_failure = Arc::new(move |error| drop(wake.send(Wake::Failed(error))));
    let mut interface = Interface::up(
        options,
        &name,
        config,
        view.clone(),
        on_failure,
        log.clone(),
    )?;

    let started = match (
        next_ending(wakes.try_iter(), &mut interface, &log),
        view.status(),
    ) {
        (Some((Ending::Failure(error), _)), _) | (None, Err(error)) => Err(Ending::Failure(error)),
        (Some((ending, _)), _) => Err(ending),
        (None, Ok(status)) => Ok(status),
    };
    match started {
        Ok(status) => {
            server.take_orders(true);
            ready(&status);
            notify_systemd("READY=1");
            serve_until_stopped(interface, &mut server, wakes, &view, &log)
        }
        Err(ending) => {
            interface.down(ending)?;
            Err(Error::system("finish starting", io::ErrorKind::Interrupted))
        }
    }
}

fn serve_until_stopped(
    mut interface: Interface,
    server: &mut Server,
    wakes: Receiver<Wake>,
    view: &View,
    log: &Log,
) -> Result<(), Error> {
    let ending = next_ending(wakes.iter(), &mut interface, log);
    let (ending, client) = ending.unwrap_or((Ending::Signal, None));
    server.take_orders(false);
    drop(wakes);
    let status = view.status().unwrap_or_else(|_| interface.facts());
    if status.kill_switch && !matches!(ending, Ending::Down) {
        log(&still_blocks(&status.name));
    }
    let outcome = interface.down(ending);
    server.close();
    answer(client, outcome.as_ref().map(|()| status));
    outcome
}

/// Reloads as often as asked, until there is a reason to stop. Also gives the client that asked.
fn next_ending(
    wakes: impl Iterator<Item = Wake>,
    interface: &mut Interface,
    log: &Log,
) -> Option<(Ending, Option<Sender<Answer>>)> {
    for wake in wakes {
        match wake {
            Wake::Reload(client) => {
                let outcome = interface.reload();
                log(&match &outcome {
                    Ok(_) => "reloaded".into(),
                    Err(error) => format!("not reloaded: {error}"),
                });
                answer(client, outcome);
            }
            Wake::Stop(None) => return Some((Ending::Signal, None)),
            Wake::Stop(client) => return Some((Ending::Down, client)),
            Wake::Failed(error) => return Some((Ending::Failure(error), None)),
        }
    }
    None
}

fn answer(client: Option<Sender<Answer>>, outcome: Result<Status, impl ToString>) {
    if let Some(client) = client {
        let _ = client.send(outcome.map_err(|error| error.to_string()));
    }
}

/// Turns signals into wakes, until it is dropped.
struct Forwarder(Handle);

impl Forwarder {
    fn start(wake: Sender<Wake>) -> Result<Self, Error> {
        let signals = Signals::new([SIGHUP, SIGINT, SIGTERM]);
        let mut signals = signals.map_err(|cause| Error::system("watch for signals", cause))?;
        let forwarder = Self(signals.handle());
        let forward = move || {
            for signal in &mut signals {
                let _ = wake.send(match signal {
                    SIGHUP => Wake::Reload(None),
                    _ => Wake::Stop(None),
                });
            }
        };
        let spawned = std::thread::Builder::new()
            .name("signals".into())
            .spawn(forward);
        spawned.map_err(|cause| Error::starting("the threads", cause))?;
        Ok(forwarder)
    }
}

impl Drop for Forwarder {
    fn drop(&mut self) {
        self.0.close();
    }
}

/// sd_notify(3), so that units ordered after this one find the interface up.
fn notify_systemd(state: &str) -> Option<usize> {
    let path = std::env::var_os("NOTIFY_SOCKET")?;
    let address = match path.as_bytes().strip_prefix(b"@") {
        Some(name) => SocketAddr::from_abstract_name(name),
        None => SocketAddr::from_pathname(&path),
    };
    let socket = UnixDatagram::unbound().ok()?;
    socket.send_to_addr(state.as_bytes(), &address.ok()?).ok()
}
