//! An audit judged by a policy, in each of its forms.
//!
//! Every form is written as it is displayed, so none takes memory beyond the findings' own.

mod csv;
mod cyclonedx;
mod groups;
mod html;
mod json;

use std::fmt::{self, Display};

use twinlock_crypto::Policy;
use twinlock_pki::Time;

use super::baseline::Changes;
use super::{Audit, Baseline, Earlier, Finding, Omission, Verdict};

pub use {groups::Group, json::ascii_json};

/// An [`Audit`], judged.
#[derive(Debug)]
pub struct Report<'a> {
    /// What was found.
    pub audit: &'a Audit,
    /// The least that is acceptable.
    pub policy: Policy,
    /// The time by which expiry is judged.
    pub now: Time,
    changes: Option<Changes<'a>>,
}

impl<'a> Report<'a> {
    /// With a `baseline`, it says what is new and what is gone.
    pub fn new(
        audit: &'a Audit,
        policy: Policy,
        now: Time,
        baseline: Option<&'a Baseline>,
    ) -> Self {
        Self {
            audit,
            policy,
            now,
            changes: baseline.map(|baseline| baseline.compare(audit, policy)),
        }
    }

    /// Each finding, and whether it is new if there is a baseline.
    pub fn findings(&self) -> impl Iterator<Item = (&'a Finding, Option<bool>)> {
        let is_new = |index: usize| self.changes.as_ref().map(|it| it.is_new[index]);
        let numbered = self.audit.findings.iter().enumerate();
        numbered.map(move |(index, finding)| (finding, is_new(index)))
    }

    /// The findings that the baseline lacks; without one, all of them.
    pub fn fresh(&self) -> impl Iterator<Item = &'a Finding> {
        let fresh = self.findings().filter(|(_, new)| *new != Some(false));
        fresh.map(|(finding, _)| finding)
    }

    /// What the baseline has and the audit has not; `None` if there is no baseline.
    pub fn gone(&self) -> Option<&[&'a Earlier]> {
        self.changes.as_ref().map(|changes| &changes.gone[..])
    }

    /// How many of the [fresh](Self::fresh) findings are below the policy.
    pub fn failures(&self) -> usize {
        self.fresh().filter(|it| self.is_below(it)).count()
    }

    /// How many things were not examined, besides those that the baseline lists too.
    pub fn newly_not_examined(&self) -> usize {
        (self.changes.as_ref()).map_or(self.audit.not_examined.len(), |it| it.newly_not_examined)
    }

    /// Each list of what the audit does not cover, with its name in JSON and its heading.
    pub fn omissions(&self) -> [(&'static str, &'static str, &'a [Omission]); 3] {
        [
            ("unreadable", "Could not be read", &self.audit.unreadable),
            ("not_examined", "Not examined", &self.audit.not_examined),
            ("skipped", "Skipped", &self.audit.skipped),
        ]
    }

    /// One JSON object in ASCII, with an entry for each place of each finding.
    pub fn json(&self) -> impl Display {
        fmt::from_fn(|out| json::write(self, out))
    }

    /// A table for spreadsheets (RFC 4180), with a row for each place and each omission.
    pub fn csv(&self) -> impl Display {
        fmt::from_fn(|out| csv::write(self, out))
    }

    /// A CycloneDX 1.6 cryptography bill of materials, in ASCII.
    pub fn cyclonedx(&self) -> impl Display {
        fmt::from_fn(|out| cyclonedx::write(self, out))
    }

    /// One page, which loads nothing and runs nothing.
    pub fn html(&self) -> impl Display {
        fmt::from_fn(|out| html::write(self, out))
    }

    fn is_below(&self, finding: &Finding) -> bool {
        finding.verdict(self.policy) == Verdict::Below
    }
}
