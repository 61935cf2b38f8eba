//! `twinlock-lab tables`: each paper's figures, measured here beside the published ones.

pub mod bench;
mod claim;
mod machine;
pub mod output;
pub mod papers;
mod ratio;
mod specimen;
mod table;
mod timing;

use clap::ValueEnum;

use self::claim::Claim;
use self::machine::Machine;
use self::papers::PaperId;
use self::table::Table;
use self::timing::Bench;
use crate::failure::Result;
use crate::text;

#[derive(clap::Args)]
pub struct Args {
    /// Measure only this paper
    #[arg(value_enum, ignore_case = true)]
    paper: Option<PaperId>,
    #[command(flatten)]
    run: Run,
}

/// The options that `tables` and `bench` share.
#[derive(clap::Args)]
struct Run {
    /// Take fewer samples, and finish within a minute
    #[arg(long)]
    quick: bool,
    /// Write Markdown in place of text: the claims if there are any, or else the figures
    #[arg(long, conflicts_with_all = ["json", "csv"])]
    markdown: bool,
    /// Add every sample to the JSON
    #[arg(long, requires = "json", conflicts_with_all = ["csv", "markdown"])]
    samples: bool,
    #[command(flatten)]
    output: output::Options,
}

struct Report {
    title: &'static str,
    machine: Machine,
    /// Each with its name on the command line.
    papers: Vec<(&'static str, Paper)>,
}

struct Paper {
    title: &'static str,
    /// What the paper measured on.
    setting: &'static str,
    /// How that is reproduced here, and what today's setting is.
    judged: &'static str,
    /// What no measurement shows.
    caution: &'static str,
    claims: Vec<Claim>,
    tables: Vec<Table>,
}

impl Report {
    fn has_claims(&self) -> bool {
        self.papers
            .iter()
            .any(|(_, paper)| !paper.claims.is_empty())
    }
}

impl Paper {
    fn introduction(&self) -> String {
        match self.setting {
            "" => self.judged.into(),
            setting => format!("Published on: {setting}. {}", self.judged),
        }
    }
}

pub fn run(args: &Args) -> Result {
    let ids = args
        .paper
        .as_ref()
        .map_or(PaperId::value_variants(), std::slice::from_ref);
    args.run.report("the papers' tables", |bench| {
        let mut papers = Vec::new();
        for (done, &id) in ids.iter().enumerate() {
            bench.announce(format!("{} ({} of {})", id.name(), done + 1, ids.len()));
            papers.push((id.name(), id.measure(bench)?));
        }
        Ok(papers)
    })
}

impl Run {
    fn report(
        &self,
        title: &'static str,
        measure: impl FnOnce(&Bench) -> Result<Vec<(&'static str, Paper)>>,
    ) -> Result {
        let files = self.output.open()?;
        if cfg!(debug_assertions) {
            text::note(
                "warning: this build is not optimised, so its times mislead; build with --release",
            );
        }
        let bench = Bench::new(self.quick);
        let report = Report {
            title,
            machine: Machine::describe(&bench)?,
            papers: measure(&bench)?,
        };
        drop(bench);

        let shown = if self.output.json {
            output::data::json(&report, self.samples)
        } else if self.output.csv {
            output::data::csv(&report)
        } else if self.markdown {
            output::markdown::page(&report)
        } else {
            output::text(&report)
        };
        files.write(|| output::html::page(&report), &shown)
    }
}
