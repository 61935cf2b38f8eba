//! `twinlock-lab demonstrate`: each weakness that the lab asserts, on keys made for the purpose.
//!
//! A procedure is handed only what an outsider would have, and the scheme's own code judges it.

mod hppk;
mod hppk_ds;
mod hppk_kem;
mod initiation;
mod lattice;
mod reuse;

use std::time::Instant;

use clap::builder::PossibleValuesParser;
use serde_json::{Value, json};
use twinlock_crypto::Rng;

use crate::failure::{Failure, Result};
use crate::seed::{self, Seeded};
use crate::text;

static ALL: [&Demonstration; 4] = [&HPPK_KEM, &HPPK_DS, &MLKEM_PLUS_REUSE, &KEMWG_INITIATION];

pub static HPPK_KEM: Demonstration = Demonstration {
    name: "hppk-kem",
    success: "The secret is computed from the public key and the ciphertext, and equals what decapsulation gives.",
    work: "LLL swaps",
    cases: hppk_kem::cases,
};

pub static HPPK_DS: Demonstration = Demonstration {
    name: "hppk-ds",
    success: "A signature of a random message is made from the public key, and the verifier accepts it.",
    work: "LLL swaps",
    cases: hppk_ds::cases,
};

pub static MLKEM_PLUS_REUSE: Demonstration = Demonstration {
    name: "mlkem-plus-reuse",
    success: "A private key is rebuilt from whether its holder derives the expected secrets, and opens a fresh ciphertext.",
    work: "decapsulations",
    cases: reuse::cases,
};

static KEMWG_INITIATION: Demonstration = Demonstration {
    name: "kemwg-initiation",
    success: "An initiation is made from the two public keys, and the responder answers it. No session follows.",
    work: "messages",
    cases: initiation::cases,
};

#[derive(clap::Args)]
pub struct Args {
    /// Run only this one
    #[arg(ignore_case = true, value_parser = PossibleValuesParser::new(ALL.iter().map(|one| one.name)))]
    name: Option<String>,
    /// Make this many keys for each scheme
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..=10_000))]
    trials: u32,
    /// Write JSON
    #[arg(long)]
    json: bool,
}

pub struct Demonstration {
    pub name: &'static str,
    /// What a trial must achieve.
    pub success: &'static str,
    /// The unit of [`Trial::work`].
    work: &'static str,
    cases: fn() -> Vec<Case>,
}

type Procedure = dyn Fn(&mut dyn Rng) -> Result<Trial>;

/// A scheme on which the procedure must succeed, and a control on which it must fail.
struct Case {
    scheme: &'static str,
    control: &'static str,
    trial: Box<Procedure>,
}

#[derive(Default)]
struct Trial {
    succeeded: bool,
    control_succeeded: bool,
    work: u64,
}

/// The trials of a case, summed up.
#[derive(Default)]
pub struct Tally {
    scheme: &'static str,
    control: &'static str,
    pub trials: u32,
    pub successes: u32,
    pub control_successes: u32,
    mean_work: f64,
    mean_milliseconds: f64,
}

pub fn run(args: &Args) -> Result {
    let seed = seed::chosen()?;
    let wanted = |one: &&Demonstration| {
        (args.name.as_ref()).is_none_or(|name| name.eq_ignore_ascii_case(one.name))
    };
    let (mut reports, mut failed) = (Vec::new(), Vec::new());
    for one in ALL.into_iter().filter(wanted) {
        let tallies = one.run(args.trials, seed)?;
        let shown = tallies.iter().all(Tally::is_shown);
        if !shown {
            failed.push(one.name);
        }
        if args.json {
            reports.push(one.to_json(shown, &tallies));
        } else {
            text::print(&one.to_text(shown, &tallies))?;
        }
    }
    text::print(&if args.json {
        let all = json!({ "seed": seed, "demonstrations": reports });
        format!("{all:#}\n")
    } else {
        format!("To repeat these keys, add --seed {seed}\n")
    })?;
    if failed.is_empty() {
        return Ok(());
    }
    Err(Failure::new(format!(
        "not shown: {}. A trial failed or a control succeeded; please report it, with --seed {seed}",
        failed.join(", ")
    )))
}

impl Case {
    fn new(
        scheme: &'static str,
        control: &'static str,
        trial: impl Fn(&mut dyn Rng) -> Result<Trial> + 'static,
    ) -> Self {
        Self {
            scheme,
            control,
            trial: Box::new(trial),
        }
    }

    fn run(&self, trials: u32, seed: u64) -> Result<Tally> {
        let mut rng = Seeded::new(seed, &format!("{} against {}", self.scheme, self.control));
        let mut tally = Tally {
            scheme: self.scheme,
            control: self.control,
            trials,
            ..Tally::default()
        };
        let (start, mut work) = (Instant::now(), 0);
        for _ in 0..trials {
            let trial = (self.trial)(&mut rng)?;
            tally.successes += u32::from(trial.succeeded);
            tally.control_successes += u32::from(trial.control_succeeded);
            work += trial.work;
        }
        tally.mean_work = work as f64 / f64::from(trials);
        tally.mean_milliseconds = (start.elapsed() / trials).as_secs_f64() * 1e3;
        Ok(tally)
    }
}

impl Tally {
    pub fn is_shown(&self) -> bool {
        self.successes == self.trials && self.control_successes == 0
    }
}

impl Demonstration {
    pub fn run(&self, trials: u32, seed: u64) -> Result<Vec<Tally>> {
        (self.cases)()
            .iter()
            .map(|case| case.run(trials, seed))
            .collect()
    }

    fn to_json(&self, shown: bool, tallies: &[Tally]) -> Value {
        let case = |tally: &Tally| {
            json!({
                "scheme": tally.scheme,
                "control": tally.control,
                "trials": tally.trials,
                "successes": tally.successes,
                "control_successes": tally.control_successes,
                "mean_work": tally.mean_work,
                "mean_milliseconds": tally.mean_milliseconds,
            })
        };
        json!({
            "name": self.name,
            "shown": shown,
            "success": self.success,
            "work_unit": self.work,
            "cases": Value::from_iter(tallies.iter().map(case)),
        })
    }

    fn to_text(&self, shown: bool, tallies: &[Tally]) -> String {
        let heading = [
            "scheme",
            "control",
            "trials",
            "successes",
            "on control",
            self.work,
            "ms",
        ];
        let mut rows = vec![heading.map(String::from).into()];
        rows.extend(tallies.iter().map(|tally| {
            let counts = [tally.trials, tally.successes, tally.control_successes].map(f64::from);
            let numbers = counts
                .into_iter()
                .chain([tally.mean_work, tally.mean_milliseconds]);
            let names = [tally.scheme, tally.control].map(String::from);
            names.into_iter().chain(numbers.map(text::number)).collect()
        }));
        format!(
            "{}: {}\n{}{}\n",
            self.name,
            if shown { "shown" } else { "NOT SHOWN" },
            text::wrap(
                &format!("Success: {} Work and time are for one trial.", self.success),
                "  "
            ),
            text::columns(&rows, 2)
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_trial_or_a_fooled_control_shows_nothing() {
        let shown = |succeeded, control_succeeded| {
            let trial = move |_: &mut dyn Rng| {
                Ok(Trial {
                    succeeded,
                    control_succeeded,
                    work: 0,
                })
            };
            Case::new("", "", trial).run(2, 0).unwrap().is_shown()
        };
        assert!(shown(true, false));
        assert!(!shown(false, false) && !shown(true, true));
    }
}
