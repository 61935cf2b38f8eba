//! Measured figures beside published ones.

use std::collections::BTreeMap;

use crate::summary::Summary;

/// In a paper's figures, marks one that it does not give.
pub const NONE: f64 = f64::NAN;

#[derive(Clone, Copy, PartialEq)]
pub enum Unit {
    Bytes,
    Operations,
    Percent,
    Cycles,
    Microseconds,
}

impl Unit {
    pub fn name(self) -> &'static str {
        match self {
            Self::Bytes => "bytes",
            Self::Operations => "operations",
            Self::Percent => "%",
            Self::Cycles => "cycles",
            Self::Microseconds => "µs",
        }
    }

    /// Whether it is counted, and so the same on every machine.
    pub fn is_exact(self) -> bool {
        matches!(self, Self::Bytes | Self::Operations)
    }
}

/// One figure.
#[derive(Clone)]
pub struct Entry {
    pub subject: String,
    pub quantity: String,
    pub unit: Unit,
    pub measured: Option<Summary>,
    /// For a time, the samples of each round.
    pub rounds: BTreeMap<u32, Vec<f64>>,
    pub published: Option<f64>,
    /// Why it was not measured, why a size differs, or what is odd about the published figure.
    pub note: Option<&'static str>,
}

impl Entry {
    pub fn new(subject: &str, quantity: &str, unit: Unit, published: f64) -> Self {
        Self {
            subject: subject.into(),
            quantity: quantity.into(),
            unit,
            measured: None,
            rounds: BTreeMap::new(),
            published: published.is_finite().then_some(published),
            note: None,
        }
    }

    /// A figure worked out, in each round and for the paper, from others.
    pub fn derived<const N: usize>(
        (subject, quantity, unit): (&str, &str, Unit),
        parts: [&Self; N],
        formula: impl Fn([f64; N]) -> f64,
    ) -> Self {
        let published = formula(parts.map(|part| part.published.unwrap_or(NONE)));
        let mut entry = Self::new(subject, quantity, unit, published);
        for &round in parts[0].rounds.keys() {
            let value = formula(parts.map(|part| part.in_round(round).unwrap_or(NONE)));
            if value.is_finite() {
                entry.rounds.insert(round, vec![value]);
            }
        }
        entry.summarise();
        entry
    }

    pub fn summarise(&mut self) {
        self.measured = Summary::of(self.rounds.values().flatten().copied().collect());
    }

    /// The median of one round's samples.
    pub fn in_round(&self, round: u32) -> Option<f64> {
        Some(Summary::of(self.rounds.get(&round)?.clone())?.median)
    }

    pub fn median(&self) -> Option<f64> {
        self.measured.map(|summary| summary.median)
    }

    /// For a size that was both measured and published, whether the two agree.
    pub fn size_matches(&self) -> Option<bool> {
        self.unit
            .is_exact()
            .then_some(self.median()? == self.published?)
    }
}

pub struct Table {
    pub title: String,
    pub note: &'static str,
    /// The quantities that get a chart.
    pub charts: &'static [&'static str],
    pub entries: Vec<Entry>,
}

impl Table {
    pub fn new(
        title: impl Into<String>,
        note: &'static str,
        charts: &'static [&'static str],
    ) -> Self {
        Self {
            title: title.into(),
            note,
            charts,
            entries: Vec::new(),
        }
    }

    pub fn sizes<const N: usize>(
        &mut self,
        subject: &str,
        quantities: [&str; N],
        found: [usize; N],
        published: [f64; N],
    ) {
        self.counts(subject, Unit::Bytes, quantities, found, published);
    }

    pub fn counts<const N: usize>(
        &mut self,
        subject: &str,
        unit: Unit,
        quantities: [&str; N],
        found: [usize; N],
        published: [f64; N],
    ) {
        for i in 0..N {
            self.entries.push(Entry {
                measured: Summary::of(vec![found[i] as f64]),
                ..Entry::new(subject, quantities[i], unit, published[i])
            });
        }
    }

    /// Lists published figures that this run cannot measure.
    pub fn skip<const N: usize>(
        &mut self,
        subject: &str,
        unit: Unit,
        quantities: [&str; N],
        published: [f64; N],
        why: &'static str,
    ) {
        let entries = quantities.into_iter().zip(published);
        self.entries
            .extend(entries.map(|(quantity, published)| Entry {
                note: Some(why),
                ..Entry::new(subject, quantity, unit, published)
            }));
    }

    /// Gives the reason for each size that differs and whose subject and quantity start as given.
    pub fn explain(&mut self, subject: &str, quantity: &str, why: &'static str) {
        for entry in &mut self.entries {
            let named = entry.subject.starts_with(subject) && entry.quantity.starts_with(quantity);
            if named && entry.size_matches() == Some(false) {
                entry.note.get_or_insert(why);
            }
        }
    }

    /// Remarks on a published figure.
    pub fn footnote(&mut self, subject: &str, quantity: &str, note: &'static str) {
        let named = |entry: &&mut Entry| entry.subject == subject && entry.quantity == quantity;
        for entry in self.entries.iter_mut().filter(named) {
            entry.note.get_or_insert(note);
        }
    }

    /// Sets a subject's times beside a second row of the paper, which is listed after the first.
    pub fn repeat(&mut self, subject: &str, name: &str, published: [f64; 3]) {
        let timed = |entry: &Entry| entry.subject == subject && !entry.unit.is_exact();
        let end = self
            .entries
            .iter()
            .rposition(timed)
            .map_or(0, |last| last + 1);
        let copies = self.entries.iter().filter(|entry| timed(entry));
        let copies = copies.zip(published).map(|(entry, published)| Entry {
            subject: name.into(),
            published: published.is_finite().then_some(published),
            ..entry.clone()
        });
        let copies: Vec<_> = copies.collect();
        self.entries.splice(end..end, copies);
    }

    pub fn get(&self, subject: &str, quantity: &str) -> Option<&Entry> {
        self.entries
            .iter()
            .find(|entry| entry.subject == subject && entry.quantity == quantity)
    }
}

#[cfg(test)]
pub mod tests {
    use super::*;

    /// A time with one made-up sample a round.
    pub fn timed(samples: impl IntoIterator<Item = f64>, published: f64) -> Entry {
        let mut entry = Entry::new("", "", Unit::Cycles, published);
        entry.rounds = (0..).zip(samples.into_iter().map(|x| vec![x])).collect();
        entry.summarise();
        entry
    }

    #[test]
    fn a_derived_figure_keeps_the_rounds_apart() {
        let (part, whole) = (timed([1.0, 30.0, 5.0], 1.0), timed([4.0, 40.0], 5.0));
        let share = Entry::derived(("", "", Unit::Percent), [&part, &whole], |[x, y]| {
            100.0 * x / y
        });
        assert_eq!(
            Vec::from_iter(share.rounds),
            [(0, vec![25.0]), (1, vec![75.0])]
        );
        assert_eq!(share.published, Some(20.0));
    }
}
