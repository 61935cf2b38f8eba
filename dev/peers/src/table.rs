//! Results, and how they are printed.

use serde_json::{Value, json};

use crate::measure::Samples;

/// What the samples count.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unit {
    Seconds,
    Bytes,
    /// The one unit in which more is better.
    BytesPerSecond,
}

impl Unit {
    fn name(self) -> &'static str {
        match self {
            Self::Seconds => "s",
            Self::Bytes => "B",
            Self::BytesPerSecond => "B/s",
        }
    }

    fn show(self, value: f64) -> String {
        match self {
            Self::Seconds if value < 1e-3 => format!("{:.1} us", value * 1e6),
            Self::Seconds if value < 1.0 => format!("{:.1} ms", value * 1e3),
            Self::Seconds => format!("{value:.2} s"),
            Self::Bytes => format!("{:.1} MiB", value / f64::from(1 << 20)),
            Self::BytesPerSecond => format!("{:.2} Gbit/s", value * 8e-9),
        }
    }

    /// How many times better `first` is than `second`, in each round.
    fn advantage(self, first: &Samples, second: &Samples) -> Samples {
        if self == Self::BytesPerSecond {
            first.over(second)
        } else {
            second.over(first)
        }
    }
}

/// One job, done by us and by one peer in the same rounds.
pub struct Row {
    name: String,
    peer: String,
    unit: Unit,
    ours: Samples,
    theirs: Samples,
    target: Option<Target>,
    limit: Option<Samples>,
}

#[derive(Clone, Copy)]
enum Target {
    Ratio(f64),
    AtMost(f64),
}

impl Row {
    pub fn new(
        name: impl Into<String>,
        peer: impl Into<String>,
        unit: Unit,
        ours: &Samples,
        theirs: &Samples,
    ) -> Self {
        Self {
            name: name.into(),
            peer: peer.into(),
            unit,
            ours: ours.clone(),
            theirs: theirs.clone(),
            target: None,
            limit: None,
        }
    }

    /// The least ratio that we aim for.
    pub fn target(self, ratio: f64) -> Self {
        Self {
            target: Some(Target::Ratio(ratio)),
            ..self
        }
    }

    /// The most that our own figure should be, in the row's unit.
    pub fn at_most(self, value: f64) -> Self {
        Self {
            target: Some(Target::AtMost(value)),
            ..self
        }
    }

    /// The bare primitives and system calls that the job cannot avoid, from the same rounds.
    pub fn limit(self, limit: &Samples) -> Self {
        Self {
            limit: Some(limit.clone()),
            ..self
        }
    }

    /// Puts the benchmark's name in front of the row's.
    pub fn under(self, benchmark: &str) -> Self {
        Self {
            name: format!("{benchmark}: {}", self.name),
            ..self
        }
    }

    fn ratios(&self) -> Samples {
        self.unit.advantage(&self.ours, &self.theirs)
    }

    fn over_limit(&self) -> Option<f64> {
        self.limit
            .as_ref()
            .map(|limit| self.unit.advantage(limit, &self.ours).median())
    }

    fn verdict(&self) -> Option<(String, bool)> {
        self.target.map(|target| match target {
            Target::Ratio(ratio) => (format!("{ratio:.2}x"), self.ratios().median() >= ratio),
            Target::AtMost(value) => (self.unit.show(value), self.ours.quantile(1.0) <= value),
        })
    }
}

/// Each job on which we aim to beat a peer, against the peer that does best at it.
pub fn headlines(rows: &[Row]) -> Vec<(String, f64)> {
    let aimed: Vec<_> = rows
        .iter()
        .filter(|row| matches!(row.target, Some(Target::Ratio(ratio)) if ratio >= 1.0))
        .collect();
    let closest = |job: &[&Row]| {
        let bars = job.iter().map(|row| {
            (
                format!("{} vs {}", row.name, row.peer),
                row.ratios().median(),
            )
        });
        bars.min_by(|a, b| a.1.total_cmp(&b.1))
    };
    aimed
        .chunk_by(|a, b| a.name == b.name)
        .filter_map(closest)
        .collect()
}

pub fn json(rows: &[Row]) -> String {
    let object = |row: &Row| {
        let (ratios, (target, met)) = (row.ratios(), row.verdict().unzip());
        json!({
            "name": row.name,
            "peer": row.peer,
            "ratio": ratios.median(),
            "spread": [ratios.quantile(0.25), ratios.quantile(0.75)],
            "rounds": ratios.0.len(),
            "unit": row.unit.name(),
            "ours": row.ours.median(),
            "theirs": row.theirs.median(),
            "limit": row.limit.as_ref().map(Samples::median),
            "cost_over_limit": row.over_limit(),
            "target": target,
            "target_met": met,
            "processor": crate::machine::processor(),
            "code_path": crate::machine::path(),
        })
    };
    format!("{:#}", rows.iter().map(object).collect::<Value>())
}

/// A Markdown table with aligned columns.
pub fn text(rows: &[Row]) -> String {
    let cells = |row: &Row| {
        let ratios = row.ratios();
        [
            row.name.clone(),
            row.peer.clone(),
            row.unit.show(row.ours.median()),
            row.unit.show(row.theirs.median()),
            format!("{:.2}", ratios.median()),
            format!("{:.2}-{:.2}", ratios.quantile(0.25), ratios.quantile(0.75)),
            row.over_limit()
                .map(|cost| format!("{cost:.2}"))
                .unwrap_or_default(),
        ]
    };
    let heading = [
        "Job",
        "Peer",
        "Ours",
        "Theirs",
        "Ratio",
        "Spread",
        "Cost/limit",
    ]
    .map(String::from);
    let mut lines: Vec<_> = [heading]
        .into_iter()
        .chain(rows.iter().map(cells))
        .collect();
    let widths: [_; 7] = std::array::from_fn(|column| {
        lines
            .iter()
            .map(|line| line[column].chars().count())
            .max()
            .unwrap_or(0)
    });
    lines.insert(1, widths.map(|width| "-".repeat(width)));
    let pad = |line: &[String; 7]| {
        line.iter()
            .zip(widths)
            .map(|(cell, width)| format!("| {cell:width$} "))
            .collect::<String>()
            + "|"
    };
    lines.iter().map(pad).collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn above_one_means_better_in_every_unit_and_a_miss_is_shown() {
        let (ours, theirs) = (Samples(vec![1.0, 2.0, 4.0]), Samples(vec![3.0, 4.0, 4.0]));
        let rows = [Unit::Seconds, Unit::BytesPerSecond]
            .map(|unit| Row::new("job", "peer", unit, &ours, &theirs).target(1.5));
        let shown: Value = serde_json::from_str(&json(&rows)).unwrap();
        assert_eq!([&shown[0]["ratio"], &shown[1]["ratio"]], [2.0, 0.5]);
        assert_eq!(
            [&shown[0]["target_met"], &shown[1]["target_met"]],
            [true, false]
        );
        assert!(text(&rows).contains("| 0.50 "));
    }
}
