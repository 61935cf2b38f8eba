//! Finding keys, certificates, ciphertext and tunnels, and how well each resists a
//! quantum computer. Files are known by their content, and no key is needed.

mod baseline;
mod examine;
mod finding;
mod items;
mod place;
mod report;
mod roots;
mod upgrade;
#[cfg(feature = "vpn")]
mod vpn;

use std::convert::Infallible;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use crate::tree::EntryKind;
use crate::{Tree, parallel};

pub use baseline::{Baseline, BaselineError, Earlier};
pub use finding::{Algorithm, Finding, Format, Kind, Risk, Role, Verdict};
pub use report::{Group, Report, ascii_json};

/// Enough files that threads seldom wait for each other.
const BATCH: usize = 16 * 1024;

/// All that was found in a tree. It holds no secret.
///
/// Paths and names come from the files: escape them before showing them.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Audit {
    /// What was recognised, by [`Risk`] and then in the order of the walk.
    pub findings: Vec<Finding>,
    /// What could not be read, or is damaged, and so may hide a finding.
    pub unreadable: Vec<Omission>,
    /// Links that lead out of the tree, pipes, sockets and devices.
    pub skipped: Vec<Omission>,
    /// How many regular files there were.
    pub files: usize,
    /// What looks cryptographic or could hide what is, and was not understood.
    pub not_examined: Vec<Omission>,
    /// How many endpoints were added, reached or not.
    pub endpoints: usize,
    /// What was walked, for its exclusions.
    tree: Option<Tree>,
}

/// Something that the audit does not cover.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Omission {
    /// Its name.
    pub path: PathBuf,
    /// Why not.
    pub reason: String,
    /// The part of it that is meant, in an archive.
    pub member: Option<Arc<str>>,
}

impl Audit {
    /// Walks the tree, on every core.
    pub fn of(tree: &Tree) -> Self {
        let Ok(audit) = Self::with(tree, None, |_| Ok::<_, Infallible>(()));
        audit
    }

    /// The same, trying a passphrase on PKCS#12 bundles and PKCS#8 keys. Before each file,
    /// `progress` is given the size of those so far; its error stops the audit.
    pub fn with<E: Send + Sync>(
        tree: &Tree,
        passphrase: Option<&[u8]>,
        progress: impl Fn(u64) -> Result<(), E> + Sync,
    ) -> Result<Self, E> {
        let (bytes, stop) = (AtomicU64::new(0), OnceLock::new());
        let goes_on = || {
            let told = || progress(bytes.load(Ordering::Relaxed)).map_err(|error| stop.set(error));
            stop.get().is_none() && told().is_ok()
        };
        let entries = tree.walk();
        let mut audit = Self {
            tree: Some(tree.clone()),
            ..Self::default()
        };
        // In batches, so that no finding is held twice for long.
        for batch in entries.chunks(BATCH) {
            let results = parallel::map(batch, parallel::cores(), |entry| match entry.kind {
                EntryKind::File if goes_on() => examine::file(entry, tree, passphrase, &bytes),
                _ => Self::default(),
            });
            for (entry, mut file) in batch.iter().zip(results) {
                let omission = |reason: &str| Omission::new(&entry.path, reason);
                match &entry.kind {
                    EntryKind::File => audit.files += 1,
                    EntryKind::Unreadable(error) => {
                        audit.unreadable.push(omission(&error.to_string()))
                    }
                    EntryKind::LinkOut => audit.skipped.push(omission("a link to somewhere else")),
                    EntryKind::Special if entry.named => {
                        audit.unreadable.push(omission("not a regular file"));
                    }
                    EntryKind::Special => audit.skipped.push(omission("not a regular file")),
                }
                audit.findings.append(&mut file.findings);
                audit.unreadable.append(&mut file.unreadable);
                audit.not_examined.append(&mut file.not_examined);
            }
        }
        audit.findings.sort_by_cached_key(Finding::risk);
        stop.into_inner().map_or(Ok(audit), Err)
    }

    /// Adds what was seen at each URL, or the reason that it could not be reached.
    pub fn add_endpoints(
        &mut self,
        endpoints: impl IntoIterator<Item = (String, Result<Vec<Finding>, String>)>,
    ) {
        for (url, seen) in endpoints {
            self.endpoints += 1;
            let path = Path::new(&url);
            match seen {
                Ok(findings) => findings.into_iter().for_each(|finding| {
                    self.add(Finding {
                        path: path.into(),
                        ..finding
                    });
                }),
                Err(reason) => self.unreadable.push(Omission::new(path, reason)),
            }
        }
        self.findings.sort_by_cached_key(Finding::risk);
    }
}

impl Omission {
    fn new(path: &Path, reason: impl ToString) -> Self {
        Self {
            path: path.into(),
            reason: reason.to_string(),
            member: None,
        }
    }
}
