//! Reaching the daemons that run, and clearing up after those that do not.

use std::fs::{self, DirBuilder};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::sync::mpsc::channel;
use std::time::Duration;

use rustix::net::{AddressFamily, SocketAddrUnix, SocketFlags, SocketType, connect, socket_with};
use rustix::process::geteuid;

use super::record::Record;
use super::server::Server;
use super::status::Status;
use super::view::View;
use super::wire::read_reply;
use crate::Error;
use crate::config_file::is_interface_name;

const DIRECTORY: &str = "/run/twinlock";
const DIRECTORY_VARIABLE: &str = "TWINLOCK_RUN_DIR";
const ONLY_OWNER: &str = "only the interface's owner may; run this with sudo";
/// How long a daemon may be silent.
const PATIENCE: Duration = Duration::from_secs(10);

/// The folder of control sockets, through which running daemons are reached.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Control {
    directory: PathBuf,
}

impl Default for Control {
    /// The folder named by `TWINLOCK_RUN_DIR`, or else `/run/twinlock`.
    fn default() -> Self {
        let chosen = std::env::var_os(DIRECTORY_VARIABLE).filter(|path| !path.is_empty());
        Self::new(chosen.unwrap_or(DIRECTORY.into()))
    }
}

impl Control {
    /// The sockets in `directory`.
    pub fn new(directory: impl Into<PathBuf>) -> Self {
        Self {
            directory: directory.into(),
        }
    }

    /// The names of the interfaces that are up, in order.
    pub fn interfaces(&self) -> Result<Vec<String>, Error> {
        let mut names = self.names(".sock")?;
        names.retain(|name| !matches!(self.connect(name), Err(Error::NotUp(_))));
        Ok(names)
    }

    /// The names of those whose daemon has ended and left something for [`Control::down`].
    pub fn stopped(&self) -> Result<Vec<String>, Error> {
        let mut names = self.names(".state")?;
        names.retain(|name| matches!(self.connect(name), Err(Error::NotUp(_))));
        Ok(names)
    }

    fn names(&self, suffix: &str) -> Result<Vec<String>, Error> {
        let entries = match fs::read_dir(&self.directory) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            other => other.map_err(|cause| {
                Error::system(format!("look in {}", self.directory.display()), cause)
                    .if_kind(ErrorKind::PermissionDenied, ONLY_OWNER)
            })?,
        };
        let mut names: Vec<String> = entries
            .filter_map(|entry| {
                Some(
                    entry
                        .ok()?
                        .file_name()
                        .to_str()?
                        .strip_suffix(suffix)?
                        .into(),
                )
            })
            .collect();
        names.retain(|name| is_interface_name(name));
        names.sort();
        Ok(names)
    }

    /// The state of an interface.
    pub fn show(&self, name: &str) -> Result<Status, Error> {
        self.ask(name, "show")
    }

    /// Has an interface read its configuration again. On an error it carries on as it was.
    pub fn reload(&self, name: &str) -> Result<Status, Error> {
        self.ask(name, "reload")
    }

    /// Stops an interface, waits until all is undone, and returns its last state.
    ///
    /// If its daemon has ended already, this undoes what that recorded, and runs its Down hooks.
    /// The state then has only a name.
    pub fn down(&self, name: &str) -> Result<Status, Error> {
        match self.ask(name, "down") {
            Err(Error::Stopped(_)) => {}
            other => return other,
        }
        // The name is held meanwhile, so that no new daemon starts.
        let _server = self.claim(name, |path| {
            Server::start(path, name, None, View::default(), channel().0)
        })?;
        let mut record = Record::left(self.path(name, "state"), name)?;
        let failures = record.undo(true, true, || {});
        let status = Status {
            name: name.into(),
            ..Status::default()
        };
        Error::all(record.explain(failures)).map(|()| status)
    }

    fn ask(&self, name: &str, request: &str) -> Result<Status, Error> {
        let mut stream = self.connect(name).map_err(|error| match error {
            Error::NotUp(name) if self.path(&name, "state").exists() => Error::Stopped(name),
            other => other,
        })?;
        let sent = stream.write_all(format!("v1 {request}\n").as_bytes());
        sent.and_then(|()| read_reply(stream)).map_err(|cause| {
            let cause = match cause.kind() {
                ErrorKind::WouldBlock => ErrorKind::TimedOut.into(),
                _ => cause,
            };
            Error::system(format!("get an answer from {name}'s daemon"), cause).if_kind(
                ErrorKind::TimedOut,
                "it is stopped or stuck: continue it, or kill it and run `twinlock vpn down`",
            )
        })?
    }

    fn connect(&self, name: &str) -> Result<UnixStream, Error> {
        if !is_interface_name(name) {
            return Err(Error::Name(name.into()));
        }
        let path = self.path(name, "sock");
        connect_patiently(&path).map_err(|cause| match cause.kind() {
            ErrorKind::NotFound | ErrorKind::ConnectionRefused => Error::NotUp(name.into()),
            _ => Error::system(format!("connect to {}", path.display()), cause)
                .if_kind(ErrorKind::PermissionDenied, ONLY_OWNER)
                .if_kind(
                    ErrorKind::InvalidFilename,
                    "set TWINLOCK_RUN_DIR to a shorter path",
                ),
        })
    }

    pub(super) fn is_the_machines(&self) -> bool {
        self.directory == Path::new(DIRECTORY)
    }

    pub(super) fn path(&self, name: &str, extension: &str) -> PathBuf {
        self.directory.join(format!("{name}.{extension}"))
    }

    /// Runs `serve`, with the path for a socket, while `name` has no daemon and none can start.
    pub(super) fn claim<T>(
        &self,
        name: &str,
        serve: impl FnOnce(PathBuf) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let refused = |cause| {
            let action = format!("keep a control socket in {}", self.directory.display());
            Error::system(action, cause).if_kind(
                ErrorKind::PermissionDenied,
                "run this with sudo, or set TWINLOCK_RUN_DIR to a folder of your own",
            )
        };
        // Held to the end of this function, so that two daemons cannot both take over.
        let _turn = self.lock_directory().map_err(refused)?;
        match self.connect(name) {
            Ok(_) => return Err(Error::AlreadyUp(name.into())),
            Err(Error::NotUp(_)) => {}
            Err(error) => return Err(error),
        }
        let path = self.path(name, "sock");
        let _ = fs::remove_file(&path);
        serve(path)
    }

    fn lock_directory(&self) -> io::Result<fs::File> {
        DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(&self.directory)?;
        let directory = fs::File::open(&self.directory)?;
        let metadata = directory.metadata()?;
        if metadata.uid() != geteuid().as_raw() || metadata.mode() & 0o022 != 0 {
            let problem = "others can write to it";
            return Err(io::Error::new(ErrorKind::PermissionDenied, problem));
        }
        directory.lock()?;
        Ok(directory)
    }
}

/// Even connecting waits, once a stopped daemon's queue is full.
fn connect_patiently(path: &Path) -> io::Result<UnixStream> {
    let socket = socket_with(
        AddressFamily::UNIX,
        SocketType::STREAM,
        SocketFlags::CLOEXEC,
        None,
    )?;
    let stream = UnixStream::from(socket);
    stream.set_read_timeout(Some(PATIENCE))?;
    stream.set_write_timeout(Some(PATIENCE))?;
    connect(&stream, &SocketAddrUnix::new(path)?)?;
    Ok(stream)
}
