//! The program behind `firmware/run`.

use std::env;
use std::ffi::OsString;
use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use twinlock_firmware::{Images, Twinlock, table::Table, toolchain};

const USAGE: &str = "\
Builds the Cortex-M4 TLS client, runs it under QEMU, and prints what it measured.
The status is 1 if the fully hybrid connection is over its budget.

Usage: firmware/run [--json]
       firmware/run cargo ARGUMENT...    run Cargo for thumbv7em-none-eabihf

It needs qemu-system-arm and openssl. Set TWINLOCK_BIN to use a twinlock that is already built.";

fn main() -> ExitCode {
    let arguments: Vec<OsString> = env::args_os().skip(1).collect();
    let outcome = match &arguments[..] {
        [] => report(Table::to_string),
        [flag] if flag == "--json" => report(|table| table.to_json().to_string()),
        [flag] if flag == "--help" || flag == "-h" => print(USAGE),
        [word, rest @ ..] if word == "cargo" => cargo(rest),
        _ => {
            eprintln!("error: those arguments are not understood\n\n{USAGE}");
            return ExitCode::from(2);
        }
    };
    outcome.unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::FAILURE
    })
}

fn report(format: fn(&Table) -> String) -> Result<ExitCode> {
    twinlock_firmware::check_tools()?;
    let table = Table::measure(&Images::build()?, &Twinlock::find()?)?;
    print(format(&table))?;
    table.check_budget().map(|()| ExitCode::SUCCESS)
}

fn print(data: impl std::fmt::Display) -> Result<ExitCode> {
    writeln!(io::stdout(), "{data}")?;
    Ok(ExitCode::SUCCESS)
}

fn cargo(arguments: &[OsString]) -> Result<ExitCode> {
    let status = toolchain::cross_cargo()?.args(arguments).status()?;
    Ok(u8::from(!status.success()).into())
}
