//! The old keys that are refused, kept on disk so that no restart admits them again.
//!
//! `NAME.retired` has one JSON object on each line, and then a line that marks its end. It is only
//! ever replaced whole, so one that is cut short has been damaged. A thread of the privileged half
//! writes what the plane reports, so packets never wait for the disk.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use rustix::process::geteuid;
use serde::{Deserialize, Serialize};
use twinlock_keys::text::Line;
use twinlock_keys::{Printable, Text};
use twinlock_vpn::Retirement;
use twinlock_vpn::config::Config;

use super::log::Log;
use super::{Options, lock};
use crate::Error;

const DIRECTORY: &str = "/var/lib/twinlock-vpn";
const DIRECTORY_VARIABLE: &str = "TWINLOCK_STATE_DIR";
/// Room for three lines for each of 800,000 peers.
const MAX_FILE: u64 = 256 << 20;
/// How soon a write that failed is tried again.
const RETRY: Duration = Duration::from_secs(2);
/// The most entries that wait for one write.
const BATCH: usize = 1 << 16;
const END: &str = "end";

/// A [`Retirement`], by the fingerprints that `show` prints.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(super) struct Entry {
    key: String,
    peer: String,
}

impl Entry {
    pub(super) fn of(retirement: &Retirement) -> Self {
        Self {
            key: retirement.key.fingerprint().to_string(),
            peer: retirement.peer.fingerprint().to_string(),
        }
    }
}

/// Told of each key that the plane retires. It does not block.
pub(super) type OnRetired = Arc<dyn Fn(Entry) + Send + Sync>;

/// What is wrong with the file, for as long as it is behind.
pub(super) type Warning = Arc<Mutex<Option<String>>>;

/// Dropping it waits until all that was reported has been written.
pub(super) struct Retired {
    store: Arc<Mutex<Store>>,
    pub(super) warning: Warning,
    /// `None` ends the thread.
    reports: Sender<Option<Entry>>,
    thread: Option<JoinHandle<()>>,
}

struct Store {
    path: PathBuf,
    /// Nothing else is stored, whatever the plane reports.
    possible: HashSet<Entry>,
    entries: BTreeSet<Entry>,
    warning: Warning,
    log: Log,
}

impl Retired {
    /// Fails if `config` has an old key, and it cannot be told whether that is retired.
    pub(super) fn open(
        options: &Options,
        name: &str,
        config: &Config,
        log: Log,
    ) -> Result<Self, Error> {
        let (path, entries) = (path(options, name), load(options, name, config)?);
        let (warning, (reports, reported)) = (Warning::default(), channel());
        let store = Arc::new(Mutex::new(Store {
            path,
            possible: HashSet::new(),
            entries,
            warning: warning.clone(),
            log,
        }));
        let (kept, thread) = (store.clone(), thread::Builder::new().name("retired".into()));
        let thread = thread.spawn(move || keep(&kept, &reported));
        Ok(Self {
            store,
            warning,
            reports,
            thread: Some(thread.map_err(|cause| Error::starting("the threads", cause))?),
        })
    }

    pub(super) fn on_retired(&self) -> OnRetired {
        let reports = self.reports.clone();
        Arc::new(move |entry| drop(reports.send(Some(entry))))
    }

    /// Forgets the keys that are not old ones in `config`, and gives the rest.
    pub(super) fn configure(&self, config: &Config) -> HashSet<Entry> {
        let store = &mut *lock(&self.store);
        store.possible = Retirement::possible(config).iter().map(Entry::of).collect();
        store.entries.retain(|entry| store.possible.contains(entry));
        // Even with no entry, so that a folder that cannot be written shows before it matters.
        store.rewrite();
        store.entries.iter().cloned().collect()
    }
}

impl Drop for Retired {
    fn drop(&mut self) {
        let _ = self.reports.send(None);
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

/// What is stored, unless `config` has no old key that it could be about.
pub(super) fn load(
    options: &Options,
    name: &str,
    config: &Config,
) -> Result<BTreeSet<Entry>, Error> {
    if Retirement::possible(config).is_empty() {
        return Ok(BTreeSet::new());
    }
    let path = path(options, name);
    read(&path).map_err(|cause| Error::System {
        action: format!("read the retired keys in {}", path.display()),
        cause,
        fix: Some("mend the file; or remove the old keys from the configuration; or delete the file, which admits them again"),
    })
}

/// A daemon with a folder of its own for sockets is not the machine's, and that folder may not
/// outlast a reboot; its configuration's does.
fn path(options: &Options, name: &str) -> PathBuf {
    let directory: PathBuf =
        match std::env::var_os(DIRECTORY_VARIABLE).filter(|path| !path.is_empty()) {
            Some(chosen) => chosen.into(),
            None if options.control.is_the_machines() => DIRECTORY.into(),
            None => options.file.path().with_file_name(""),
        };
    directory.join(format!("{name}.retired"))
}

fn keep(store: &Mutex<Store>, reported: &Receiver<Option<Entry>>) {
    loop {
        let first = match reported.recv_timeout(RETRY) {
            Err(RecvTimeoutError::Disconnected) => return,
            first => first.ok(),
        };
        let batch = Vec::from_iter(first.into_iter().chain(reported.try_iter().take(BATCH)));
        let is_last = batch.contains(&None);
        lock(store).add(batch.into_iter().flatten());
        if is_last {
            return;
        }
    }
}

impl Store {
    fn add(&mut self, reported: impl Iterator<Item = Entry>) {
        let before = self.entries.len();
        let possible = reported.filter(|entry| self.possible.contains(entry));
        self.entries.extend(possible);
        if self.entries.len() > before || lock(&self.warning).is_some() {
            self.rewrite();
        }
    }

    fn rewrite(&self) {
        let warning = self.replace_file().err().map(|cause| {
            let (path, cause) = (Printable(self.path.display()), Printable(cause));
            format!(
                "cannot store the retired keys in {path} ({cause}), so a restart may admit an old key again; make it writable, or set {DIRECTORY_VARIABLE}"
            )
        });
        let before = std::mem::replace(&mut *lock(&self.warning), warning.clone());
        match (before, warning) {
            (None, Some(warning)) => (self.log)(&format!("warning: {warning}")),
            (Some(_), None) => (self.log)("the retired keys are stored"),
            _ => {}
        }
    }

    fn replace_file(&self) -> io::Result<()> {
        if self.possible.is_empty() {
            return match self.path.exists() {
                true => fs::remove_file(&self.path),
                false => Ok(()),
            };
        }
        check_ownership(&self.path)?;
        let (folder, lines) = (self.path.with_file_name(""), lines(&self.entries)?);
        let options = twinlock_fs::Options::new().private(true).replace(true);
        twinlock_fs::create_private_dir(&folder)
            .and_then(|()| twinlock_fs::write(&self.path, &lines, options))
            .map_err(io::Error::other)
    }
}

/// Says whether there is a file. Another user's, or a link, could admit a key or misdirect a write.
fn check_ownership(path: &Path) -> io::Result<bool> {
    match fs::symlink_metadata(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
        Err(error) => Err(error),
        Ok(file) if file.is_file() && file.uid() == geteuid().as_raw() => Ok(true),
        Ok(_) => Err(io::Error::other("it is not a plain file of this user's")),
    }
}

fn read(path: &Path) -> io::Result<BTreeSet<Entry>> {
    if !check_ownership(path)? {
        return Ok(BTreeSet::new());
    }
    if fs::metadata(path)?.len() > MAX_FILE {
        return Err(ErrorKind::FileTooLarge.into());
    }
    parse(&fs::read(path)?)
}

fn parse(file: &[u8]) -> io::Result<BTreeSet<Entry>> {
    let damaged = |why: &dyn ToString| io::Error::new(ErrorKind::InvalidData, why.to_string());
    let text = Text::decode(file).map_err(|_| damaged(&"it is not text"))?;
    let lines = Vec::from_iter(text.lines());
    let (_, entries) = (lines.split_last().filter(|(last, _)| last.text == END))
        .ok_or_else(|| damaged(&format!("it is cut short: its last line is not `{END}`")))?;
    let entry = |line: &Line| {
        serde_json::from_str(line.text)
            .map_err(|_| damaged(&format!("line {} is damaged", line.number)))
    };
    entries.iter().map(entry).collect()
}

fn lines<'a>(entries: impl IntoIterator<Item = &'a Entry>) -> io::Result<Vec<u8>> {
    let mut lines = Vec::new();
    for entry in entries {
        serde_json::to_writer(&mut lines, entry)?;
        lines.push(b'\n');
    }
    lines.extend(format!("{END}\n").bytes());
    Ok(lines)
}

#[cfg(test)]
mod tests {
    use super::*;

    const FIRST: &str = r#"{"key":"0b1f-9c3e-55d0-7a42-e6c8-1d94-b37f-2a60","peer":"0b1f-9c3e-55d0-7a42-e6c8-1d94-b37f-2a60"}"#;
    const SECOND: &str = r#"{"key":"c47a-02de-918b-f365-4e0c-a7d1-58b2-69f3","peer":"0b1f-9c3e-55d0-7a42-e6c8-1d94-b37f-2a60"}"#;

    #[test]
    fn the_first_form_of_the_file_is_read_whole() {
        let sample = format!("{FIRST}\n{SECOND}\nend\n");
        for saved in [
            &sample,
            sample.trim_end(),
            &format!("\u{feff}{}", sample.replace('\n', "\r\n\r\n")),
        ] {
            assert_eq!(
                lines(&parse(saved.as_bytes()).unwrap()).unwrap(),
                sample.as_bytes()
            );
        }
    }

    #[test]
    fn a_file_that_is_cut_short_anywhere_or_zeroed_is_refused() {
        let sample = format!("{FIRST}\n{SECOND}\nend");
        for len in 0..sample.len() {
            for zeros in ["", "\0\0\0"] {
                assert!(parse(format!("{}{zeros}", &sample[..len]).as_bytes()).is_err());
            }
        }
        for len in 1..SECOND.len() {
            assert!(parse(format!("{}\n{FIRST}\nend", &SECOND[..len]).as_bytes()).is_err());
        }
        assert!(parse(b"end\n").unwrap().is_empty());
    }
}
