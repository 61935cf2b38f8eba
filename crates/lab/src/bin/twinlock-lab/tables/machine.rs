//! What the measurements were made on.

use std::env::consts::{ARCH, OS};

use twinlock_kernels::cpu::Cpu;

use super::timing::Bench;
use crate::failure::Result;
use crate::{seed, text};

/// Labelled facts, in the order shown.
pub struct Machine(pub Vec<(&'static str, String)>);

impl Machine {
    pub fn describe(bench: &Bench) -> Result<Self> {
        let cpuinfo = std::fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
        let model = cpuinfo
            .lines()
            .find_map(|line| line.strip_prefix("model name")?.split_once(':'));
        let model = text::printable(model.map_or("unknown processor", |(_, name)| name.trim()));
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let build = [
            concat!("twinlock-lab ", env!("CARGO_PKG_VERSION")),
            if cfg!(debug_assertions) {
                "NOT optimised"
            } else {
                "optimised"
            },
            if Cpu::detect().has_avx2() {
                "AVX2"
            } else {
                "portable code"
            },
            if cfg!(feature = "liboqs") {
                "with liboqs"
            } else {
                "without liboqs"
            },
        ];
        Ok(Self(vec![
            ("machine", format!("{model}, {cores} cores, {ARCH} {OS}")),
            ("clock", bench.clock.describe()),
            ("build", build.join(", ")),
            ("sampling", bench.describe()),
            ("seed", seed::chosen()?.to_string()),
        ]))
    }
}
