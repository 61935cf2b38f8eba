//! Verdicts on the papers' claims. A claim is a list of cases, each judged alone.

use super::ratio::Ratio;
use super::table::Entry;
use super::timing::Bench;
use crate::demonstrate::{Demonstration, Tally};
use crate::failure::Result;
use crate::text::number;
use crate::{catalog, seed};

/// An interval shows the noise within a run, but not what differs between runs. Between the
/// bound at which a case holds and that at which it fails, a gap keeps verdicts from flipping.
struct Bounds {
    holds: f64,
    fails: f64,
}

/// For "faster", as ratios of the times.
const FASTER: Bounds = Bounds {
    holds: 1.1,
    fails: 0.9,
};
/// For a published factor, as fractions of it.
const AS_PUBLISHED: Bounds = Bounds {
    holds: 0.9,
    fails: 0.75,
};

pub const RULES: &str = "Contenders take turns in rounds, and each round gives one ratio of their times. \
    A verdict rests on the 99% confidence interval of the median ratio, shown in brackets, and on at least 8 rounds. \
    \"Faster\" holds if the whole interval is above 1.1, and does not hold if it is below 0.9. A published speed-up holds \
    if the whole interval is above 90% of it, and does not hold if it is below 75%; for a published cost, those bounds are \
    111% and 133%. Anything else is inconclusive. A claim is partly measured if any of its cases was not measured, and holds \
    in part if some hold and some do not. Cycles are never compared across machines. A claim of security does not hold if \
    its demonstration always succeeds and the control never does; no run can show that one holds.";

/// Evidence gives every case of a claim that has no more than this, and otherwise this many exceptions.
const LISTED: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Holds,
    Partly,
    Fails,
    Inconclusive,
    PartlyMeasured,
    NotMeasured,
    /// By published work that the lab does not repeat.
    RefutedElsewhere,
}

impl Verdict {
    pub fn name(self) -> &'static str {
        match self {
            Self::Holds => "holds",
            Self::Partly => "holds in part",
            Self::Fails => "does not hold",
            Self::Inconclusive => "inconclusive",
            Self::PartlyMeasured => "partly measured",
            Self::NotMeasured => "not measured",
            Self::RefutedElsewhere => "refuted elsewhere",
        }
    }
}

pub struct Case {
    verdict: Verdict,
    text: String,
    /// For a ratio, the low end of its interval over the bound at which it holds.
    margin: Option<f64>,
}

impl Case {
    /// Something counted, which needs no interval. `None` if it was not measured.
    pub fn exact(holds: Option<bool>, text: String) -> Self {
        let verdict = match holds {
            Some(true) => Verdict::Holds,
            Some(false) => Verdict::Fails,
            None => Verdict::NotMeasured,
        };
        Self {
            verdict,
            text,
            margin: None,
        }
    }

    /// That a size or count passes `test`.
    pub fn each(entry: &Entry, test: impl Fn(f64) -> bool) -> Self {
        let paper = entry
            .published
            .map_or(String::new(), |x| format!(" (paper: {})", number(x)));
        let text = format!(
            "{} {}, {}{paper}",
            entry.subject,
            entry.quantity,
            figure(entry)
        );
        Self::exact(entry.median().map(test), text)
    }

    /// That the published sizes and counts among `entries` are right.
    pub fn sizes<'a>(entries: impl IntoIterator<Item = &'a Entry>) -> impl Iterator<Item = Self> {
        let entries = entries.into_iter();
        entries
            .filter(|entry| entry.unit.is_exact() && entry.published.is_some())
            .map(|entry| Self::each(entry, |found| Some(found) == entry.published))
    }

    /// That `ours` is smaller, or faster, than `rival`.
    pub fn lower(ours: Option<&Entry>, rival: Option<&Entry>) -> Self {
        let Some((ours, rival)) = ours.zip(rival) else {
            return Self::exact(None, "a row is missing".into());
        };
        let label = format!(
            "{} {} against {}",
            ours.subject, ours.quantity, rival.subject
        );
        if !ours.unit.is_exact() {
            return Self::above_one(Ratio::new(label, Some(rival), Some(ours)));
        }
        let holds = ours.median().zip(rival.median()).map(|(x, y)| x < y);
        Self::exact(
            holds,
            format!("{label}: {} and {}", figure(ours), figure(rival)),
        )
    }

    /// That the ratio is above 1, by whatever factor.
    pub fn above_one(ratio: Ratio) -> Self {
        Self::judge(&ratio, ratio.interval(), FASTER)
    }

    /// That a gain is as large as published.
    pub fn speed_up(ratio: Ratio) -> Self {
        let both = ratio.interval().zip(ratio.published);
        let reached = both.map(|((low, high), paper)| (low / paper, high / paper));
        Self::judge(&ratio, reached, AS_PUBLISHED)
    }

    /// That a cost is no larger than published.
    pub fn cost(ratio: Ratio) -> Self {
        let both = ratio.interval().zip(ratio.published);
        let reached = both.map(|((low, high), paper)| (paper / high, paper / low));
        Self::judge(&ratio, reached, AS_PUBLISHED)
    }

    /// A ratio that is shown but not judged, because the paper's setting cannot be had here.
    pub fn out_of_reach(ratio: Ratio) -> Self {
        Self::exact(None, ratio.to_string())
    }

    /// That a scheme withstands a procedure. Its failing would not show that the scheme does.
    fn attacked(success: &str, tallies: &[Tally]) -> Self {
        let sum = |count: fn(&Tally) -> u32| tallies.iter().map(count).sum::<u32>();
        let is_shown = !tallies.is_empty() && tallies.iter().all(Tally::is_shown);
        Self {
            verdict: if is_shown {
                Verdict::Fails
            } else {
                Verdict::Inconclusive
            },
            text: format!(
                "{success} That succeeded in {} of {} trials over {} variants, and in {} on the control.",
                sum(|tally| tally.successes),
                sum(|tally| tally.trials),
                tallies.len(),
                sum(|tally| tally.control_successes),
            ),
            margin: None,
        }
    }

    fn judge(ratio: &Ratio, interval: Option<(f64, f64)>, bounds: Bounds) -> Self {
        let verdict = match interval {
            _ if !ratio.measured => Verdict::NotMeasured,
            Some((low, _)) if low >= bounds.holds => Verdict::Holds,
            Some((_, high)) if high < bounds.fails => Verdict::Fails,
            _ => Verdict::Inconclusive,
        };
        Self {
            verdict,
            text: ratio.to_string(),
            margin: interval.map(|(low, _)| low / bounds.holds),
        }
    }
}

fn figure(entry: &Entry) -> String {
    entry.median().map_or("not measured".into(), number)
}

/// What the cases of a claim come to in one setting.
pub struct Finding {
    pub verdict: Verdict,
    pub evidence: String,
}

impl Finding {
    fn of(cases: impl IntoIterator<Item = Case>) -> Self {
        let cases: Vec<_> = cases.into_iter().collect();
        let with = |verdict| cases.iter().filter(move |case| case.verdict == verdict);
        let [held, failed, open, unmeasured] = [
            Verdict::Holds,
            Verdict::Fails,
            Verdict::Inconclusive,
            Verdict::NotMeasured,
        ]
        .map(|verdict| with(verdict).count());
        let verdict = match (held, failed, open, unmeasured) {
            (0, 0, 0, _) => Verdict::NotMeasured,
            (.., 1..) => Verdict::PartlyMeasured,
            (1.., 1.., ..) => Verdict::Partly,
            (_, _, 1.., _) => Verdict::Inconclusive,
            (_, 0, ..) => Verdict::Holds,
            _ => Verdict::Fails,
        };
        if cases.len() <= LISTED {
            return Self {
                verdict,
                evidence: list(cases.iter()),
            };
        }

        let mut evidence = format!("true in {held} of {} cases", cases.len() - unmeasured);
        if unmeasured > 0 {
            evidence += &format!(", with {unmeasured} more not measured");
        }
        let margins = with(Verdict::Holds).filter_map(|case| Some((case.margin?, case)));
        if let Some((_, case)) = margins.min_by(|a, b| a.0.total_cmp(&b.0)) {
            evidence += &format!(". Narrowest: {}", case.text);
        }
        if failed > 0 {
            evidence += &format!(". Exceptions: {}", list(with(Verdict::Fails)));
        }
        if open > 0 {
            evidence += &format!(". Inconclusive: {}", list(with(Verdict::Inconclusive)));
        }
        Self { verdict, evidence }
    }
}

fn list<'a>(mut cases: impl Iterator<Item = &'a Case>) -> String {
    let mut texts: Vec<_> = cases
        .by_ref()
        .take(LISTED)
        .map(|case| case.text.clone())
        .collect();
    if let more @ 1.. = cases.count() {
        texts.push(format!("and {more} more"));
    }
    texts.join("; ")
}

pub struct Claim {
    pub statement: &'static str,
    /// Where the paper makes it.
    pub source: &'static str,
    /// In the paper's own setting.
    pub finding: Finding,
    /// In today's, where that differs.
    pub today: Option<Finding>,
    /// The command that shows it, if that is not `tables`.
    pub command: Option<String>,
}

impl Claim {
    pub fn new(
        statement: &'static str,
        source: &'static str,
        cases: impl IntoIterator<Item = Case>,
    ) -> Self {
        Self {
            statement,
            source,
            finding: Finding::of(cases),
            today: None,
            command: None,
        }
    }

    pub fn today(self, cases: impl IntoIterator<Item = Case>) -> Self {
        Self {
            today: Some(Finding::of(cases)),
            ..self
        }
    }

    /// A claim of security, which the demonstration puts to the test.
    pub fn of_security(
        statement: &'static str,
        source: &'static str,
        demonstration: &Demonstration,
        bench: &Bench,
    ) -> Result<Self> {
        let trials = if bench.quick { 1 } else { 5 };
        let tallies = demonstration.run(trials, seed::chosen()?)?;
        let case = Case::attacked(demonstration.success, &tallies);
        Ok(Self {
            command: Some(format!("twinlock-lab demonstrate {}", demonstration.name)),
            ..Self::new(statement, source, [case])
        })
    }

    /// A claim of security that the catalogue's source for `scheme` refutes.
    pub fn refuted_elsewhere(
        statement: &'static str,
        source: &'static str,
        scheme: &str,
    ) -> Result<Self> {
        let family = catalog::find(scheme)?.1;
        Ok(Self {
            finding: Finding {
                verdict: Verdict::RefutedElsewhere,
                evidence: format!("{} Source: {}", family.reason, family.source),
            },
            command: Some(format!("twinlock-lab list {scheme}")),
            ..Self::new(statement, source, [])
        })
    }

    /// The command that shows this claim of the paper `id`.
    pub fn command(&self, id: &str) -> String {
        let tables = || format!("twinlock-lab tables {id}");
        self.command.clone().unwrap_or_else(tables)
    }
}

#[cfg(test)]
mod tests;
