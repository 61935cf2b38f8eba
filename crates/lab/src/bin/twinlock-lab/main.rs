//! `twinlock-lab`: runs the papers' schemes, and measures their tables.

#![forbid(unsafe_code)]

mod catalog;
mod demonstrate;
mod exchange;
mod failure;
mod files;
mod hpke;
mod kat;
mod kem;
mod list;
mod network;
mod seed;
mod sign;
mod suites;
mod summary;
mod tables;
mod text;
mod vpn;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// Experimental and broken post-quantum schemes, for study. To protect data, use twinlock.
#[derive(Parser)]
#[command(name = "twinlock-lab", version)]
struct Cli {
    /// Use twinlock's portable code in place of AVX2 (other libraries still choose their own)
    #[arg(long, global = true)]
    portable: bool,
    /// Draw randomness from this number, so that a run can be repeated (not liboqs's or AWS-LC's own)
    #[arg(long, global = true, value_name = "N")]
    seed: Option<u64>,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Show every scheme with its sizes, its status and the reason
    List(list::Args),
    /// Show why a scheme is broken, on keys made for the purpose
    Demonstrate(demonstrate::Args),
    /// Run a KEM on files
    #[command(subcommand)]
    Kem(kem::Command),
    /// Run a signature scheme on files
    #[command(subcommand)]
    Sign(sign::Command),
    /// Seal and open messages with the HPKE suites of 2021
    #[command(subcommand)]
    Hpke(hpke::Command),
    /// Write or check a file of known answers
    Kat(kat::Args),
    /// Time the KE, UAKE, AKE, NNkem and KKkem key exchanges over TCP
    #[command(subcommand)]
    Exchange(exchange::Command),
    /// Run tunnels with KEM-WireGuard's experimental handshakes
    #[command(subcommand)]
    Vpn(vpn::Command),
    /// Run TLS and WireGuard handshakes over a simulated link that loses packets
    Network(network::Args),
    /// Measure the papers' tables on this machine
    Tables(tables::Args),
    /// Measure the sizes and times of any schemes
    Bench(tables::bench::Args),
}

fn main() -> ExitCode {
    let cli = Cli::parse();
    twinlock_crypto::force_portable(cli.portable);
    seed::set(cli.seed);
    let result = match cli.command {
        Command::List(args) => list::run(&args),
        Command::Demonstrate(args) => demonstrate::run(&args),
        Command::Kem(command) => kem::run(&command),
        Command::Sign(command) => sign::run(&command),
        Command::Hpke(command) => hpke::run(&command),
        Command::Kat(args) => kat::run(&args),
        Command::Exchange(command) => exchange::run(&command),
        Command::Vpn(command) => vpn::run(&command),
        Command::Network(args) => network::run(&args),
        Command::Tables(args) => tables::run(&args),
        Command::Bench(args) => tables::bench::run(&args),
    };
    result.map_or_else(failure::Failure::report, |()| ExitCode::SUCCESS)
}
