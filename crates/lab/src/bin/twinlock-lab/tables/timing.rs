//! The clock, and the sampling of a table's rows.

use std::cell::Cell;
use std::hint::black_box;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use twinlock_lab_kernels::clock::ticks;

use super::ratio::LEAST_ROUNDS;
use super::table::{Entry, Table, Unit};
use crate::failure::{Context, Failure, Result};

/// The processor's time-stamp counter where there is one, and nanoseconds elsewhere.
pub struct Clock {
    origin: Instant,
    ticks_per_microsecond: f64,
}

impl Clock {
    fn new() -> Self {
        let mut clock = Self {
            origin: Instant::now(),
            ticks_per_microsecond: 1000.0,
        };
        if let Some(start) = ticks() {
            std::thread::sleep(Duration::from_millis(50));
            clock.ticks_per_microsecond =
                (clock.now() - start) as f64 / clock.origin.elapsed().as_secs_f64() / 1e6;
        }
        clock
    }

    fn now(&self) -> u64 {
        ticks().unwrap_or_else(|| self.origin.elapsed().as_nanos() as u64)
    }

    /// The ticks that `work` takes, and its result.
    pub fn time<T, E: Into<Failure>>(
        &self,
        work: impl FnOnce() -> std::result::Result<T, E>,
    ) -> Result<(u64, T)> {
        let start = self.now();
        let result = black_box(work());
        let elapsed = self.now().saturating_sub(start);
        Ok((elapsed, result.map_err(Into::into)?))
    }

    pub fn describe(&self) -> String {
        match ticks() {
            Some(_) => format!(
                "the time-stamp counter (RDTSC) at {:.3} GHz; a cycle here is one of its ticks",
                self.ticks_per_microsecond / 1000.0
            ),
            None => {
                "the system's monotonic clock; with no cycle counter, a cycle here is a nanosecond"
                    .into()
            }
        }
    }
}

/// Work shorter than this is run once to fill the caches, and then several times in each turn.
const SHORT: Duration = Duration::from_millis(1);
/// The fewest and the most runs of short work in a turn.
const RUNS: [usize; 2] = [3, 100];

/// What every table shares.
pub struct Bench {
    pub clock: Clock,
    pub quick: bool,
    rounds: u32,
    turn: Duration,
    /// Long work sits out the remaining rounds once it has had this much.
    time_per_row: Duration,
    /// Rounds are numbered across tables, so that figures from different times are never paired.
    rounds_done: Cell<u32>,
    progress: ProgressBar,
}

impl Bench {
    pub fn new(quick: bool) -> Self {
        let style = ProgressStyle::with_template("{prefix} [{bar:30}] {percent:>3}% {wide_msg}");
        let style = style.expect("the template is valid").progress_chars("=> ");
        let (rounds, turn, time_per_row) = if quick {
            (16, 400, 250)
        } else {
            (40, 1500, 1000)
        };
        Self {
            clock: Clock::new(),
            quick,
            rounds,
            turn: Duration::from_micros(turn),
            time_per_row: Duration::from_millis(time_per_row),
            rounds_done: Cell::new(0),
            progress: ProgressBar::new(1)
                .with_style(style)
                .with_finish(ProgressFinish::AndClear),
        }
    }

    pub fn announce(&self, paper: String) {
        self.progress.set_prefix(paper);
        self.progress.set_message("making keys");
        self.progress.set_position(0);
    }

    pub fn describe(&self) -> String {
        format!(
            "{} interleaved rounds of {} µs a row; fewer for a row that takes over {} ms in all",
            self.rounds,
            self.turn.as_micros(),
            self.time_per_row.as_millis(),
        )
    }

    /// Measures tables in the same rounds, so that their figures can be compared.
    pub fn measure<const N: usize>(&self, mut all: [Timings; N]) -> Result<[Table; N]> {
        self.progress.set_message(all[0].table.title.clone());
        self.progress.set_length(self.rounds.into());
        let first = self
            .rounds_done
            .replace(self.rounds_done.get() + self.rounds);
        let mut turns: Vec<_> = (0..N)
            .flat_map(|table| (0..all[table].jobs.len()).map(move |job| (table, job)))
            .collect();
        for round in 0..self.rounds {
            self.progress.set_position(round.into());
            for &(table, job) in &turns {
                all[table].take_turn(job, first + round, self)?;
            }
            // No row always comes before its rival.
            turns.reverse();
        }
        Ok(all.map(|Timings { mut table, .. }| {
            let timed = table
                .entries
                .iter_mut()
                .filter(|entry| !entry.unit.is_exact());
            timed.for_each(Entry::summarise);
            table
        }))
    }
}

type Run<'a> = Box<dyn FnMut(&Clock) -> Result<Vec<u64>> + 'a>;

/// Work that yields one sample for each of some neighbouring entries.
struct Job<'a> {
    entries: std::ops::Range<usize>,
    run: Run<'a>,
    short: bool,
    spent: Duration,
}

impl Job<'_> {
    /// The ticks of each run in one turn.
    fn turn(&mut self, bench: &Bench) -> Result<Vec<Vec<u64>>> {
        let start = Instant::now();
        let first = (self.run)(&bench.clock)?;
        self.spent += start.elapsed();
        self.short |= start.elapsed() < SHORT;
        if !self.short {
            return Ok(vec![first]);
        }
        let (start, mut runs) = (Instant::now(), Vec::new());
        while runs.len() < RUNS[0] || (runs.len() < RUNS[1] && start.elapsed() < bench.turn) {
            runs.push((self.run)(&bench.clock)?);
        }
        Ok(runs)
    }
}

/// A table whose times are yet to be measured.
pub struct Timings<'a> {
    pub table: Table,
    pub unit: Unit,
    /// The rounds that even the slowest row gets, except with `--quick`.
    pub least_rounds: usize,
    jobs: Vec<Job<'a>>,
}

impl<'a> Timings<'a> {
    pub fn new(table: Table, unit: Unit) -> Self {
        Self {
            table,
            unit,
            least_rounds: LEAST_ROUNDS,
            jobs: Vec::new(),
        }
    }

    /// Adds rows whose ticks come from one call of `run`.
    pub fn add<const N: usize>(
        &mut self,
        subject: &str,
        quantities: [&str; N],
        published: [f64; N],
        mut run: impl FnMut(&Clock) -> Result<[u64; N]> + 'a,
    ) {
        let first = self.table.entries.len();
        self.jobs.push(Job {
            entries: first..first + N,
            run: Box::new(move |clock| run(clock).map(Vec::from)),
            short: false,
            spent: Duration::ZERO,
        });
        let entries = (0..N).map(|i| Entry::new(subject, quantities[i], self.unit, published[i]));
        self.table.entries.extend(entries);
    }

    /// Adds a row that times the whole of `work`.
    pub fn add_one<T, E: Into<Failure>>(
        &mut self,
        subject: &str,
        quantity: &str,
        published: f64,
        mut work: impl FnMut() -> std::result::Result<T, E> + 'a,
    ) {
        self.add(subject, [quantity], [published], move |clock| {
            Ok([clock.time(&mut work)?.0])
        });
    }

    /// Lists the rows that `slow` picks without timing them, if the run is to be quick.
    pub fn spare(&mut self, bench: &Bench, slow: impl Fn(&Entry) -> bool) {
        self.jobs.retain(|job| {
            let entries = &mut self.table.entries[job.entries.clone()];
            let spared = bench.quick && slow(&entries[0]);
            for entry in entries.iter_mut().filter(|_| spared) {
                entry.note = Some("too slow for --quick");
            }
            !spared
        });
    }

    pub fn measure(self, bench: &Bench) -> Result<Table> {
        bench.measure([self]).map(|[table]| table)
    }

    fn take_turn(&mut self, job: usize, round: u32, bench: &Bench) -> Result {
        let job = &mut self.jobs[job];
        let entries = &mut self.table.entries[job.entries.clone()];
        let owed = !bench.quick && entries[0].rounds.len() < self.least_rounds;
        if !(job.short || owed || job.spent < bench.time_per_row) {
            return Ok(());
        }
        let runs = job.turn(bench).about(&entries[0].subject)?;
        let per_unit = match self.unit {
            Unit::Microseconds => bench.clock.ticks_per_microsecond,
            _ => 1.0,
        };
        for (i, entry) in entries.iter_mut().enumerate() {
            let samples = runs.iter().map(|ticks| ticks[i] as f64 / per_unit);
            entry.rounds.insert(round, samples.collect());
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use super::*;
    use crate::tables::ratio::Ratio;
    use crate::tables::table::NONE;

    #[test]
    fn rows_take_turns_and_only_rows_timed_together_are_paired() {
        let bench = Bench {
            rounds: 8,
            ..Bench::new(false)
        };
        let order = RefCell::new(Vec::new());
        let row = |ticks: u64| {
            let mut timings = Timings::new(Table::new("", "", &[]), Unit::Cycles);
            let order = &order;
            timings.add("", [""], [NONE], move |_| {
                order.borrow_mut().push(ticks);
                Ok([ticks])
            });
            timings
        };
        let [six, two] = bench.measure([row(6), row(2)]).unwrap();
        order.borrow_mut().dedup();
        assert_eq!(*order.borrow(), [6, 2, 6, 2, 6, 2, 6, 2, 6]);

        let later = row(1).measure(&bench).unwrap();
        let against = |rival: &Table| Ratio::new("", six.get("", ""), rival.get("", "")).interval();
        assert_eq!([against(&two), against(&later)], [Some((3.0, 3.0)), None]);
    }
}
