//! The `twinlock` command: arguments, files and messages. It holds no cryptography.

#[macro_use]
mod notes;

mod as_age;
mod choice;
mod commands;
mod exhaustion;
mod failure;
mod identity;
mod input;
mod output;
mod passphrase;
mod progress;
mod prompt;
mod report;
mod stdio;
mod wording;

use std::process::ExitCode;

use clap::Parser;

/// Hybrid post-quantum protection: classical and post-quantum cryptography together,
/// safe while either holds.
#[derive(Parser)]
#[command(name = "twinlock", version, max_term_width = 100, after_help = AFTER_HELP)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
}

const AFTER_HELP: &str = "\
Getting started:
  twinlock encrypt --self -o notes.txt.age notes.txt
  twinlock decrypt notes.txt.age

Exit status: 0 done, 1 failed, 2 wrong usage, 3 valid but weaker than the policy.";

fn main() -> ExitCode {
    exhaustion::report_missing_threads();
    if let Err(failure) = choose_code_path() {
        return failure.report();
    }
    if let Some(status) = as_age::run() {
        return status;
    }
    let cli = Cli::try_parse().unwrap_or_else(|error| usage_error(&error));
    cli.command
        .run()
        .map_or_else(|failure| failure.report(), |()| ExitCode::SUCCESS)
}

fn choose_code_path() -> failure::Result {
    let path = std::env::var_os("TWINLOCK_CPU").unwrap_or_default();
    let path = path.to_string_lossy();
    twinlock_crypto::limit_cpu(&path).map_err(|error| {
        failure::Failure::usage(format!("TWINLOCK_CPU is {path:?}, but {error}"))
            .hint("unset it to use the fastest that this processor has")
    })
}

/// clap quotes arguments as they are, and a glob can put any file name among them.
fn usage_error(error: &clap::Error) -> ! {
    if let Some(hint) = as_age::hint().filter(|_| error.use_stderr()) {
        report::note("error: the subcommand comes first");
        note!("hint: {hint}");
        std::process::exit(error.exit_code());
    }
    let plain = |argument: std::ffi::OsString| {
        let argument = argument.to_string_lossy();
        report::safe(&argument) == argument
    };
    if !error.use_stderr() || std::env::args_os().all(plain) {
        error.exit();
    }
    let text = error.to_string();
    // The lines of a PEM key after its first cannot be recognised one by one.
    let shown = if text.contains("PRIVATE KEY") {
        1
    } else {
        usize::MAX
    };
    text.lines().take(shown).for_each(report::note);
    std::process::exit(error.exit_code());
}
