//! A progress bar that only long work gets to show.

use std::io::IsTerminal;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};

const QUIET_START: Duration = Duration::from_millis(500);

/// Counts bytes. The bar is erased when the last clone is dropped.
#[derive(Clone)]
pub struct Progress(ProgressBar, Arc<OnceLock<Instant>>);

impl Progress {
    pub fn new(total: Option<u64>) -> Self {
        let style = ProgressStyle::with_template(match total {
            Some(_) => "{wide_bar} {bytes}/{total_bytes}, {bytes_per_sec}, {eta} left",
            None => "{bytes}, {bytes_per_sec}",
        });
        let bar = ProgressBar::with_draw_target(total, ProgressDrawTarget::hidden())
            .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
        Self(bar.with_finish(ProgressFinish::AndClear), Arc::default())
    }

    /// Says that prompts are over and the work proper starts, and whether it may show a bar.
    pub fn start(self, may_show: bool) {
        if may_show && std::io::stderr().is_terminal() {
            self.0.reset_eta();
            self.1.get_or_init(Instant::now);
        }
    }

    pub fn advance(&self, bytes: usize) {
        let Self(bar, started) = self;
        if started.get().is_some_and(|it| it.elapsed() >= QUIET_START) && bar.is_hidden() {
            bar.set_draw_target(ProgressDrawTarget::stderr());
        }
        bar.inc(bytes as u64);
    }
}
