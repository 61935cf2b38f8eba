//! An earlier report, to tell what is new and what is gone.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use twinlock_crypto::Policy;
use twinlock_keys::Text;

use super::{Audit, Finding, Omission, place};

/// The findings of an earlier [JSON report](super::Report::json).
#[derive(Debug, Deserialize)]
pub struct Baseline {
    findings: Vec<Earlier>,
    #[serde(default)]
    not_examined: HashSet<Left>,
}

/// Why a file is no [`Baseline`].
#[derive(Debug, thiserror::Error)]
#[error("this is not a JSON report of an audit ({0}); make one, and give that")]
pub struct BaselineError(String);

/// What makes a finding the same as before. Its line does not: text above it comes and goes.
#[derive(Clone, Debug, Serialize, Deserialize, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Earlier {
    /// The file or endpoint.
    pub path: String,
    /// Its file's name in an archive.
    pub member: Option<String>,
    /// The name of its [`Format`](super::Format).
    pub format: String,
    /// The name of its [`Kind`](super::Kind).
    pub kind: String,
    algorithms: Vec<Named>,
    /// Whose it was.
    pub subject: Option<String>,
    /// That of its key. Reports of version 0.1 have none.
    pub fingerprint: Option<String>,
    /// The name of its [`Verdict`](super::Verdict).
    pub verdict: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, PartialEq, Eq, Hash)]
struct Named {
    name: String,
}

#[derive(Debug, Deserialize, PartialEq, Eq, Hash)]
struct Left {
    path: String,
    member: Option<String>,
    reason: String,
}

/// How an audit differs from a baseline.
#[derive(Debug)]
pub(super) struct Changes<'a> {
    /// For each finding, in order.
    pub(super) is_new: Vec<bool>,
    pub(super) gone: Vec<&'a Earlier>,
    pub(super) newly_not_examined: usize,
}

impl Baseline {
    /// The most bytes that a baseline should have: about 300,000 findings.
    pub const MAX_LEN: usize = 256 << 20;

    /// Reads a report, however it was saved.
    pub fn parse(file: &[u8]) -> Result<Self, BaselineError> {
        let text = Text::decode(file).map_err(|_| BaselineError("it is not text".into()))?;
        // The parser's own message can quote the file, which may be a key given by mistake.
        serde_json::from_str(text.as_str())
            .map_err(|error| BaselineError(format!("see line {}", error.line())))
    }

    /// Copies count: a second one of a known key in the same file is new.
    pub(super) fn compare(&self, audit: &Audit, policy: Policy) -> Changes<'_> {
        let mut unmatched: HashMap<&Earlier, usize> = HashMap::new();
        for earlier in &self.findings {
            *unmatched.entry(earlier).or_default() += 1;
        }
        let mut take = |earlier: &Earlier| {
            let left = unmatched.get_mut(earlier).filter(|left| **left > 0);
            left.map(|left| *left -= 1).is_some()
        };
        let is_new = |finding| {
            let mut now = Earlier::of(finding, policy);
            !(take(&now) || now.fingerprint.take().is_some() && take(&now))
        };
        let is_new = audit.findings.iter().map(is_new).collect();
        let is_known = |it: &&Omission| {
            self.not_examined.contains(&Left {
                path: place::name(&it.path),
                member: it.member.as_deref().map(Into::into),
                reason: it.reason.clone(),
            })
        };
        // What was not looked at this time may well be there still.
        let omitted = [&audit.unreadable, &audit.not_examined, &audit.skipped];
        let omitted = omitted.into_iter().flatten();
        let omitted: HashSet<PathBuf> = omitted.map(|it| place::name(&it.path).into()).collect();
        let was_sought = |it: &&Earlier| {
            let name = place::within(it.path.clone(), it.member.as_deref(), None);
            !Path::new(&it.path)
                .ancestors()
                .any(|path| omitted.contains(path))
                && !audit
                    .tree
                    .as_ref()
                    .is_some_and(|tree| tree.excludes_member(&name))
        };
        Changes {
            is_new,
            gone: self
                .findings
                .iter()
                .filter(|it| take(it))
                .filter(was_sought)
                .collect(),
            newly_not_examined: audit.not_examined.iter().filter(|it| !is_known(it)).count(),
        }
    }
}

impl Earlier {
    fn of(finding: &Finding, policy: Policy) -> Self {
        let names = finding.algorithms.iter().map(|it| it.name.clone());
        Self {
            path: place::name(&finding.path),
            member: finding.member.as_deref().map(Into::into),
            format: finding.format.name().into(),
            kind: finding.kind.name().into(),
            algorithms: names.map(|name| Named { name }).collect(),
            subject: finding.subject.clone(),
            fingerprint: finding.fingerprint.map(|it| it.to_string()),
            verdict: finding.verdict(policy).name().into(),
        }
    }

    /// The names of what it relied on.
    pub fn algorithms(&self) -> Vec<&str> {
        self.algorithms.iter().map(|it| &*it.name).collect()
    }

    /// Where and what it was, on one line.
    pub fn summary(&self) -> String {
        let place = place::within(self.path.clone(), self.member.as_deref(), None);
        let subject = self.subject.as_ref().map(|name| format!("  \"{name}\""));
        let (kind, algorithms) = (self.kind.replace('-', " "), self.algorithms().join(", "));
        let subject = subject.unwrap_or_default();
        format!("{place}  {} {kind} ({algorithms}){subject}", self.format)
    }
}
