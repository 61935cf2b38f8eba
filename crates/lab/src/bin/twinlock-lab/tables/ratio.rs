//! One time divided by another, with a confidence interval.
//!
//! A machine's speed drifts, but little within one round, so each round gives one ratio. The
//! interval for their median is a pair of order statistics, which assumes no distribution.

use std::fmt;

use super::table::{Entry, Table};
use crate::summary::Summary;
use crate::text::number;

/// The chance that an interval misses the true median.
const RISK: f64 = 0.01;
/// The fewest rounds that give such an interval.
pub const LEAST_ROUNDS: usize = 8;

pub struct Ratio {
    label: String,
    /// One for each round that timed both.
    rounds: Vec<f64>,
    pub measured: bool,
    pub published: Option<f64>,
}

impl Ratio {
    /// The entries must be from one call of [`Timings::measure`](super::timing::Timings::measure)
    /// or its like, or they have no round in common.
    pub fn new(label: impl ToString, over: Option<&Entry>, under: Option<&Entry>) -> Self {
        let both = over.zip(under);
        let rounds = both.into_iter().flat_map(|(over, under)| {
            let rounds = over.rounds.keys();
            rounds.filter_map(|&round| Some(over.in_round(round)? / under.in_round(round)?))
        });
        Self {
            label: label.to_string(),
            rounds: rounds.collect(),
            measured: both.is_some_and(|(over, under)| over.measured.and(under.measured).is_some()),
            published: both.and_then(|(over, under)| Some(over.published? / under.published?)),
        }
    }

    /// Of two subjects' figures for one quantity.
    pub fn of(
        label: impl ToString,
        table: &Table,
        quantity: &str,
        over: &str,
        under: &str,
    ) -> Self {
        Self::new(label, table.get(over, quantity), table.get(under, quantity))
    }

    /// `None` with fewer than [`LEAST_ROUNDS`].
    pub fn interval(&self) -> Option<(f64, f64)> {
        let mut sorted = self.rounds.clone();
        sorted.sort_by(f64::total_cmp);
        let outside = rank(sorted.len()).checked_sub(1)?;
        Some((sorted[outside], sorted[sorted.len() - 1 - outside]))
    }
}

/// The largest k for which the k-th lowest and k-th highest of `n` values enclose the median
/// with enough confidence. They miss it if fewer than k values fall on one side of it, and each
/// value's side is a coin's toss.
fn rank(n: usize) -> usize {
    let (mut k, mut exactly_k, mut fewer) = (0, 0.5f64.powi(n as i32), 0.0);
    while 2.0 * (fewer + exactly_k) <= RISK {
        fewer += exactly_k;
        k += 1;
        exactly_k *= (n + 1 - k) as f64 / k as f64;
    }
    k
}

impl fmt::Display for Ratio {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let here = match Summary::of(self.rounds.clone()) {
            Some(summary) => format!("{}x", number(summary.median)),
            None if self.measured => "not timed together".into(),
            None => "not measured".into(),
        };
        let spread = match self.interval() {
            Some((low, high)) => Some(format!("{} to {}", number(low), number(high))),
            None => (self.measured)
                .then(|| format!("only {} of {LEAST_ROUNDS} rounds", self.rounds.len())),
        };
        let paper = self.published.map(|x| format!("paper: {}x", number(x)));
        let remarks: Vec<_> = spread.into_iter().chain(paper).collect();
        write!(f, "{}: {here}", self.label)?;
        if !remarks.is_empty() {
            write!(f, " ({})", remarks.join(", "))?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tables::table::tests::timed;

    #[test]
    fn ranks_are_the_sign_tests_critical_values() {
        // One more than the two-sided critical values at 1%.
        assert_eq!(
            [0, 7, 8, 11, 12, 16, 20, 30, 100].map(rank),
            [0, 0, 1, 1, 2, 3, 4, 8, 37]
        );
        assert_eq!((0..).find(|&n| rank(n) > 0), Some(LEAST_ROUNDS));
    }

    #[test]
    fn drift_cancels_and_an_interruption_is_ignored() {
        let speeds = || (0..16).map(|round| 1.0 + f64::from(round % 5));
        let mut slow = timed(speeds().map(|speed| 200.0 * speed), 3.0);
        slow.rounds.insert(4, vec![1e9]);
        let ratio = Ratio::new(
            "a",
            Some(&slow),
            Some(&timed(speeds().map(|x| 100.0 * x), 1.0)),
        );
        assert_eq!(ratio.to_string(), "a: 2x (2 to 2, paper: 3x)");
    }

    #[test]
    fn only_common_rounds_count() {
        let mut late = timed([1.0; 16], 1.0);
        late.rounds = late.rounds.split_off(&9);
        let ratio = Ratio::new("a", Some(&timed([2.0; 16], 1.0)), Some(&late));
        assert_eq!(ratio.interval(), None);
        assert_eq!(ratio.to_string(), "a: 2x (only 7 of 8 rounds, paper: 1x)");
    }
}
