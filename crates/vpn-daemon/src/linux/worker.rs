//! A plane in a process of its own, which has given up every privilege.
//!
//! The daemon starts a copy of its program and sends it the sockets. The copy creates the interface,
//! and becomes the user. Orders and answers then go over its standard input, each after its length,
//! and its log comes on its standard output. It never opens the configuration, and ends when its
//! input does. Nothing that it sends makes the daemon do more than log, answer `show`, retire a
//! key that is configured as an old one, or stop as after a failure.

use std::io::{self, BufRead, BufReader, IoSlice, IoSliceMut, Read, Write};
use std::mem::MaybeUninit;
use std::net::Shutdown;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
    SendAncillaryMessage, SendFlags, recvmsg, sendmsg,
};
use rustix::process::{Signal, set_parent_process_death_signal};
use serde::{Deserialize, Serialize};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use twinlock_vpn::Suite;
use twinlock_vpn::config::Config;
use zeroize::Zeroizing;

use super::engine::OnFailure;
use super::log::Log;
use super::plane::{Local, Order, Parts, Plane, Shape};
use super::retired::{Entry, OnRetired};
use super::udp::Socket;
use super::wire::Answer;
use super::{Options, Status, accounts, lock};
use crate::Error;

/// The room for 64 sockets and one more.
const DESCRIPTOR_SPACE: usize = rustix::cmsg_space!(ScmRights(65));
const MAX_MESSAGE: usize = 512 << 20;
const MAX_LOG_LINE: u64 = 4096;
/// Longer than any lookup takes.
const PATIENCE: Duration = Duration::from_secs(120);
/// What starts a line that gives the reason for stopping.
const FAILED: &str = "failed: ";
/// What starts one that gives a retired key, in JSON.
const RETIRED: &str = "retired: ";

#[derive(Serialize, Deserialize)]
struct Setup {
    user: [u32; 2],
    shape: Shape,
}

/// The daemon's end.
pub(super) struct Worker {
    child: Child,
    channel: Mutex<UnixStream>,
}

impl Worker {
    pub(super) fn start(
        options: &Options,
        user: &str,
        shape: Shape,
        sockets: &[OwnedFd],
        on_failure: OnFailure,
        on_retired: OnRetired,
        log: Log,
    ) -> Result<Self, Error> {
        let unsupported =
            || Error::Daemon("this program cannot run as another user; remove User".into());
        let arguments = options.worker_arguments.as_ref().ok_or_else(unsupported)?;
        let setup = Setup {
            user: accounts::user(user)?,
            shape,
        };
        let start = || {
            let (channel, theirs) = UnixStream::pair()?;
            channel.set_read_timeout(Some(PATIENCE))?;
            channel.set_write_timeout(Some(PATIENCE))?;
            send_descriptors(&channel, &Vec::from_iter(sockets.iter().map(AsFd::as_fd)))?;
            let mut command = Command::new(std::env::current_exe()?);
            command.args(arguments).env_remove("NOTIFY_SOCKET");
            command
                .stdin(OwnedFd::from(theirs))
                .stdout(Stdio::piped())
                .stderr(Stdio::null());
            Ok(Self {
                child: command.spawn()?,
                channel: channel.into(),
            })
        };
        let failed = |cause| Error::starting("the process for User", cause);
        let mut worker = start().map_err(failed)?;
        worker.exchange(&serde_json::to_vec(&setup).unwrap_or_default())?;
        if let Some(output) = worker.child.stdout.take() {
            let thread = std::thread::Builder::new().name("worker-log".into());
            thread
                .spawn(move || on_failure(Error::Daemon(relay(output, &on_retired, &log))))
                .map_err(failed)?;
        }
        Ok(worker)
    }

    fn exchange(&self, message: &[u8]) -> Result<Status, Error> {
        let channel = lock(&self.channel);
        let reply = send(&channel, message).and_then(|()| receive(&channel));
        let answer = reply.and_then(|reply| Ok(serde_json::from_slice::<Answer>(&reply)?));
        let answer = answer.map_err(|cause| {
            // A late answer would be taken for the next one's, so this is the end of it.
            let _ = channel.shutdown(Shutdown::Both);
            Error::system("get an answer from the process that handles packets", cause)
        });
        answer?.map_err(Error::Daemon)
    }
}

impl Plane for Worker {
    fn configure(&self, config: &Config) -> Result<(), Error> {
        self.exchange(config.device_text().as_bytes()).map(drop)
    }

    fn ask(&self, order: Order) -> Result<Status, Error> {
        self.exchange(&serde_json::to_vec(&order).unwrap_or_default())
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        let _ = lock(&self.channel).shutdown(Shutdown::Both);
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// Logs the worker's lines until it stops, and says why it did.
fn relay(output: impl Read, on_retired: &OnRetired, log: &Log) -> String {
    let mut output = BufReader::new(output);
    loop {
        let mut line = Vec::new();
        let Ok(1..) = (&mut output)
            .take(MAX_LOG_LINE)
            .read_until(b'\n', &mut line)
        else {
            return "the process that handles packets has ended".into();
        };
        let line = String::from_utf8_lossy(line.trim_ascii_end());
        if let Some(reason) = line.strip_prefix(FAILED) {
            return reason.into();
        }
        match line.strip_prefix(RETIRED).map(serde_json::from_str) {
            Some(Ok(entry)) => on_retired(entry),
            _ => log(&line),
        }
    }
}

/// Handles packets for the daemon that started this process, as its configuration's `User`.
/// Call it before starting any thread, when given [`Options::worker_arguments`].
pub fn run_worker(suites: &[&'static Suite]) -> Result<(), Error> {
    serve(suites).map_err(|cause| Error::system("work for a daemon", cause))
}

fn serve(suites: &[&'static Suite]) -> io::Result<()> {
    // Signals meant for the daemon may reach this process too. Stopping is the daemon's business.
    for signal in [SIGHUP, SIGINT, SIGTERM] {
        signal_hook::flag::register(signal, Arc::default())?;
    }
    let _ = rustix::process::setsid();
    let channel = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    let answer = |outcome: Result<Status, Error>| {
        let answer: Answer = outcome.map_err(|error| error.to_string());
        send(&channel, &serde_json::to_vec(&answer)?)
    };
    let descriptors = receive_descriptors(&channel)?;
    let plane = match set_up(&serde_json::from_slice(&receive(&channel)?)?, descriptors) {
        Ok(plane) => plane,
        Err(error) => return answer(Err(error)),
    };
    answer(Ok(Status::default()))?;
    while let Ok(message) = receive(&channel) {
        answer(match std::str::from_utf8(&message) {
            Ok(text) if text.starts_with("[Interface]") => {
                let config = Config::parse(text, suites, &mut |_| Err("no files here".into()));
                let config = config.map_err(|cause| Error::Daemon(cause.to_string()));
                config
                    .and_then(|config| plane.configure(&config))
                    .map(|()| Status::default())
            }
            _ => plane.ask(serde_json::from_slice(&message)?),
        })?;
    }
    Ok(())
}

fn set_up(setup: &Setup, mut descriptors: Vec<OwnedFd>) -> Result<Local, Error> {
    let tun = setup.shape.create()?;
    accounts::become_user(setup.user).map_err(|cause| {
        Error::system("change to User", cause).if_kind(
            io::ErrorKind::PermissionDenied,
            "start the interface as root, or remove User",
        )
    })?;
    // So that the interface and the port are free as soon as the daemon has been killed.
    let _ = set_parent_process_death_signal(Some(Signal::KILL));
    let adopt = || {
        let lookups = descriptors.pop().filter(|_| !descriptors.is_empty());
        let adopt = |fd: OwnedFd| Socket::adopt(fd.into(), setup.shape.offload);
        io::Result::Ok(Parts {
            lookups: lookups.ok_or(io::ErrorKind::UnexpectedEof)?.into(),
            sockets: descriptors
                .into_iter()
                .map(adopt)
                .collect::<io::Result<_>>()?,
        })
    };
    let parts = adopt().map_err(|cause| Error::system("receive the sockets", cause))?;
    let say = |line: &str| drop(writeln!(io::stdout(), "{line}"));
    Local::new(
        tun,
        parts,
        Arc::new(move |error| say(&format!("{FAILED}{error}"))),
        Arc::new(move |entry: Entry| say(&format!("{RETIRED}{}", serde_json::json!(entry)))),
        Arc::new(say),
    )
}

fn send(mut channel: &UnixStream, message: &[u8]) -> io::Result<()> {
    channel.write_all(&message.len().to_ne_bytes())?;
    channel.write_all(message)
}

fn receive(mut channel: &UnixStream) -> io::Result<Zeroizing<Vec<u8>>> {
    let mut len = [0; size_of::<usize>()];
    channel.read_exact(&mut len)?;
    let len = Some(usize::from_ne_bytes(len)).filter(|&len| len <= MAX_MESSAGE);
    let mut message = Zeroizing::new(vec![0; len.ok_or(io::ErrorKind::InvalidData)?]);
    channel.read_exact(&mut message)?;
    Ok(message)
}

fn send_descriptors(channel: &UnixStream, descriptors: &[BorrowedFd]) -> io::Result<()> {
    let mut space = [MaybeUninit::uninit(); DESCRIPTOR_SPACE];
    let mut control = SendAncillaryBuffer::new(&mut space);
    control.push(SendAncillaryMessage::ScmRights(descriptors));
    sendmsg(
        channel,
        &[IoSlice::new(&[0])],
        &mut control,
        SendFlags::empty(),
    )?;
    Ok(())
}

fn receive_descriptors(channel: &UnixStream) -> io::Result<Vec<OwnedFd>> {
    let mut space = [MaybeUninit::uninit(); DESCRIPTOR_SPACE];
    let mut control = RecvAncillaryBuffer::new(&mut space);
    recvmsg(
        channel,
        &mut [IoSliceMut::new(&mut [0])],
        &mut control,
        RecvFlags::CMSG_CLOEXEC,
    )?;
    match control.drain().next() {
        Some(RecvAncillaryMessage::ScmRights(descriptors)) => Ok(descriptors.collect()),
        _ => Err(io::ErrorKind::InvalidData.into()),
    }
}
