//! The old keys that are refused, kept on disk so that no restart admits them again.
//!
//! `NAME.retired` has one JSON object on each line. A start or a reload replaces the file whole,
//! less what the configuration has made needless. In between, a thread of the privileged half
//! appends what the plane reports, so packets never wait for the disk.

use std::collections::{BTreeSet, HashSet};
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use rustix::process::geteuid;
use serde::{Deserialize, Serialize};
use twinlock_keys::Printable;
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
const BATCH: usize = 4096;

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
        let path = directory(options).join(format!("{name}.retired"));
        let entries = match Retirement::possible(config).is_empty() {
            true => BTreeSet::new(),
            false => read(&path).map_err(|cause| Error::System {
                action: format!("read the retired keys in {}", path.display()),
                cause,
                fix: Some("mend the file; or remove the old keys from the configuration; or delete the file, which admits them again"),
            })?,
        };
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

/// A daemon with a folder of its own for sockets is not the machine's, and that folder may not
/// outlast a reboot; its configuration's does.
fn directory(options: &Options) -> PathBuf {
    match std::env::var_os(DIRECTORY_VARIABLE).filter(|path| !path.is_empty()) {
        Some(chosen) => chosen.into(),
        None if options.control.is_the_machines() => DIRECTORY.into(),
        None => options.file.path().with_file_name(""),
    }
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
        let is_new =
            |entry: &Entry| self.possible.contains(entry) && self.entries.insert(entry.clone());
        let new = Vec::from_iter(reported.filter(is_new));
        let is_behind = lock(&self.warning).is_some();
        if is_behind || !new.is_empty() && self.append(&new).is_err() {
            self.rewrite();
        }
    }

    /// From the write on, the lines outlast this process; from the flush on, the machine.
    fn append(&self, entries: &[Entry]) -> io::Result<()> {
        let mut file = File::options().append(true).open(&self.path)?;
        file.write_all(&lines(entries)?)?;
        file.sync_data()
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
    Ok(parse(&fs::read_to_string(path)?)?)
}

/// A power cut during an append may leave part of a line, or zeros in its place.
fn parse(text: &str) -> serde_json::Result<BTreeSet<Entry>> {
    let entries = serde_json::Deserializer::from_str(text.trim_end_matches('\0')).into_iter();
    let is_whole = |entry: &serde_json::Result<_>| !entry.as_ref().is_err_and(|e| e.is_eof());
    entries.take_while(is_whole).collect()
}

fn lines<'a>(entries: impl IntoIterator<Item = &'a Entry>) -> io::Result<Vec<u8>> {
    let mut lines = Vec::new();
    for entry in entries {
        serde_json::to_writer(&mut lines, entry)?;
        lines.push(b'\n');
    }
    Ok(lines)
}

#[cfg(test)]
mod tests {
    use super::*;

    const FIRST: &str = r#"{"key":"0b1f-9c3e-55d0-7a42-e6c8-1d94-b37f-2a60","peer":"0b1f-9c3e-55d0-7a42-e6c8-1d94-b37f-2a60"}"#;
    const SECOND: &str = r#"{"key":"c47a-02de-918b-f365-4e0c-a7d1-58b2-69f3","peer":"0b1f-9c3e-55d0-7a42-e6c8-1d94-b37f-2a60"}"#;

    #[test]
    fn the_first_form_of_the_file_is_read_whole() {
        let sample = format!("{FIRST}\n{SECOND}\n");
        for saved in [
            &sample,
            sample.trim_end(),
            &sample.replace('\n', "\r\n\r\n"),
        ] {
            assert_eq!(lines(&parse(saved).unwrap()).unwrap(), sample.as_bytes());
        }
    }

    #[test]
    fn an_append_that_was_cut_short_loses_only_itself_and_other_damage_is_refused() {
        for len in 0..SECOND.len() {
            let part = &SECOND[..len];
            for zeros in ["", "\0\0\0"] {
                let read = parse(&format!("{FIRST}\n{part}{zeros}"));
                assert_eq!(read.unwrap().len(), 1);
            }
            assert!(len == 0 || parse(&format!("{part}\n{FIRST}\n")).is_err());
        }
        assert!(parse(&format!("\0\0\n{FIRST}\n")).is_err());
    }
}
