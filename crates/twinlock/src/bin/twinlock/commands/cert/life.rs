//! `--days` and `--valid-for`.

use std::time::Duration;

use twinlock::authority::{self, MOST_DAYS};

/// Each command says what `--days` is for, and what its default is.
#[derive(clap::Args)]
pub struct Life {
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=i64::from(MOST_DAYS)))]
    days: Option<u32>,

    /// The same as a duration, such as 8h: a number with s, m, h or d
    #[arg(long, value_name = "DURATION", value_parser = duration, conflicts_with = "days")]
    valid_for: Option<Duration>,
}

impl Life {
    pub fn given(&self) -> Option<Duration> {
        self.valid_for.or(self.days.map(authority::days))
    }
}

/// A number with `s`, `m`, `h` or `d`.
pub fn duration(text: &str) -> Result<Duration, String> {
    let units = [('s', 1), ('m', 60), ('h', 3600), ('d', 86_400)];
    let text = text.trim().to_ascii_lowercase();
    let seconds = units.into_iter().find_map(|(unit, seconds)| {
        let count: u64 = text.strip_suffix(unit)?.trim_end().parse().ok()?;
        Some(count.saturating_mul(seconds))
    });
    let duration = seconds.ok_or("write a whole number with s, m, h or d, such as 90m or 8h")?;
    let duration = Duration::from_secs(duration);
    let is_in_range = !duration.is_zero() && duration <= authority::days(MOST_DAYS);
    (is_in_range.then_some(duration)).ok_or_else(|| format!("it must be from 1s to {MOST_DAYS}d"))
}
