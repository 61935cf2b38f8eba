//! The side-by-side benchmarks: `cargo run --release -p twinlock-peers -- [--json] [FILTER]`.

mod benchmarks;
mod chart;
mod limits;
mod machine;
mod measure;
mod table;

use std::process::ExitCode;

use clap::Parser;

/// Measure twinlock beside other implementations. A ratio above 1 means that twinlock is better.
///
/// TWINLOCK_CPU=avx2 or portable holds twinlock, here and in the commands that this runs, to that path.
#[derive(Parser)]
struct Arguments {
    /// Run only the benchmarks whose names contain this
    filter: Option<String>,

    /// Print a JSON list instead of a table
    #[arg(long)]
    json: bool,

    /// Also draw the headline ratios in this SVG file
    #[arg(long, value_name = "FILE")]
    chart: Option<std::path::PathBuf>,

    /// Print the benchmarks' names and stop
    #[arg(long)]
    list: bool,
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    // The commands inherit it.
    let path = std::env::var_os("TWINLOCK_CPU").unwrap_or_default();
    if let Err(error) = twinlock_crypto::limit_cpu(&path.to_string_lossy()) {
        eprintln!("error: TWINLOCK_CPU is {path:?}, but {error}");
        return ExitCode::from(2);
    }
    let filter = arguments.filter.unwrap_or_default().to_lowercase();
    let chosen: Vec<_> = benchmarks::ALL
        .iter()
        .filter(|(name, _)| name.contains(&filter))
        .collect();
    if chosen.is_empty() {
        eprintln!("error: no benchmark's name contains {filter:?}; --list shows them");
        return ExitCode::from(2);
    }
    if arguments.list {
        chosen.iter().for_each(|(name, _)| println!("{name}"));
        return ExitCode::SUCCESS;
    }
    if cfg!(debug_assertions) {
        eprintln!("warning: this is a debug build, so the figures mean nothing; add --release");
    }

    let (mut rows, mut status) = (Vec::new(), ExitCode::SUCCESS);
    for (name, run) in chosen {
        eprintln!("measuring {name}");
        match run() {
            Ok(measured) => rows.extend(measured.into_iter().map(|row| row.under(name))),
            Err(error) => {
                eprintln!("error: {name}: {error}");
                status = ExitCode::FAILURE;
            }
        }
    }
    println!(
        "{}",
        if arguments.json {
            table::json(&rows)
        } else {
            let (processor, path) = (machine::processor(), machine::path());
            format!("{processor}. twinlock's code path: {path}.\n\n") + &table::text(&rows)
        }
    );
    if let Some(path) = arguments.chart
        && let Err(error) = std::fs::write(&path, chart::svg(&table::headlines(&rows)))
    {
        eprintln!("error: cannot write {}: {error}", path.display());
        status = ExitCode::FAILURE;
    }
    status
}
