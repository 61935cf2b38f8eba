//! One file's findings.

use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};

use twinlock_recognise::{Found, Item};

use super::{Audit, Finding, Omission};
use crate::Tree;
use crate::content::Content;
use crate::tree::Entry;

/// The audit of one regular file, whose size is added to `bytes`.
pub(super) fn file(
    entry: &Entry,
    tree: &Tree,
    passphrase: Option<&[u8]>,
    bytes: &AtomicU64,
) -> Audit {
    let mut audit = Audit::default();
    let read = Content::open(&entry.path, entry.named).and_then(|mut content| {
        bytes.fetch_add(content.metadata.len(), Ordering::Relaxed);
        twinlock_recognise::each(&mut content.source, passphrase, |found| {
            if !(found.member.as_ref()).is_some_and(|name| tree.excludes_member(name)) {
                audit.add_found(&entry.path, tree, found);
            }
        })
    });
    (audit.unreadable).extend(read.err().map(|error| Omission::new(&entry.path, error)));
    (audit.findings).sort_by_key(|finding| (finding.member.clone(), finding.line));
    audit.findings.shrink_to_fit();
    audit
}

impl Audit {
    fn add_found(&mut self, path: &Path, tree: &Tree, found: Found) {
        let omission = |reason| Omission {
            member: found.member.clone(),
            ..Omission::new(path, reason)
        };
        let placed = |finding: Finding| Finding {
            path: path.into(),
            container: found.container,
            member: found.member.clone(),
            line: found.line.or(finding.line),
            ..finding
        };
        match &found.item {
            Item::Damaged(it) if it.certain => self.unreadable.push(omission(it.summary.clone())),
            Item::NotExamined(reason) => self.not_examined.push(omission(reason.clone())),
            Item::Include(name) if found.container.is_none() && tree.misses(name, path) => {
                let reason = format!("it includes {name}, which is outside the audit");
                self.not_examined.push(omission(reason));
            }
            #[cfg(feature = "vpn")]
            Item::VpnConfiguration(outline) => {
                // The files that it names are not on this disk if it is in an archive.
                let beside = found.container.is_none().then_some(path);
                for key in super::vpn::configuration(outline, beside) {
                    match key {
                        Ok(finding) => self.add(placed(finding)),
                        Err(reason) if beside.is_some() => self.unreadable.push(omission(reason)),
                        Err(reason) => self.not_examined.push(omission(reason)),
                    }
                }
            }
            item => Finding::of(item)
                .into_iter()
                .for_each(|it| self.add(placed(it))),
        }
    }

    /// An unknown algorithm counts as classical, which a policy may admit, so it is listed too.
    pub(super) fn add(&mut self, finding: Finding) {
        if let Some(unknown) = finding.algorithms.iter().find(|it| it.level.is_none()) {
            let reason = match &*unknown.name {
                "unknown" => "an algorithm is unknown".into(),
                name => format!("the algorithm {name} is unknown"),
            };
            let omission = Omission {
                member: finding.member.clone(),
                ..Omission::new(&finding.path, reason)
            };
            if self.not_examined.last() != Some(&omission) {
                self.not_examined.push(omission);
            }
        }
        self.findings.push(finding);
    }
}
