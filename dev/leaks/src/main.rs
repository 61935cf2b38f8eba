//! The constant-time check: `cargo run --release -p twinlock-leaks`.
//!
//! It scans its own machine code for divisions in the kernels and for leaks in their AVX-512,
//! then runs itself under Valgrind, where no secret may steer a branch or an address.

#![forbid(unsafe_code)]

mod division;
mod glue;
mod lattice;
mod twins;
mod wide;

use std::process::ExitCode;

use twinlock_crypto::{Error, Rng, force_portable};
use twinlock_kernels::cpu::Cpu;
use twinlock_testkit::memcheck;

const CHECKS: &[(&str, fn())] = &[
    ("ChaCha20-Poly1305's plain twin", twins::chacha20_poly1305),
    ("X25519's plain twin", twins::x25519),
    ("K-PKE", lattice::k_pke),
    ("ML-KEM and Kyber on our K-PKE", lattice::rebuilt),
    ("ML-KEM+", lattice::ml_kem_plus),
    ("generic encrypt-then-MAC", lattice::generic_transform),
    ("hybrid KEMs and DHKEM", glue::kems),
    ("HPKE", glue::hpke),
    ("TLS groups", glue::tls_groups),
    ("composite signatures", glue::composites),
    ("KT256 and SHA-512 of secret data", glue::file_hashes),
    ("VPN handshake", glue::vpn),
];

fn main() -> ExitCode {
    let passed = if cfg!(debug_assertions) {
        eprintln!("error: overflow checks branch on secrets; add --release");
        false
    } else if memcheck::is_running() {
        run_checks()
    } else {
        division::scan() & wide::scan() & rerun_on_valgrind()
    };
    if passed {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    }
}

fn rerun_on_valgrind() -> bool {
    let public = concat!(
        "--suppressions=",
        env!("CARGO_MANIFEST_DIR"),
        "/public.supp"
    );
    let output = memcheck::this_program(&[public, "--num-callers=30"])
        .output()
        .expect("install Valgrind");
    print!("{}", String::from_utf8_lossy(&output.stdout));
    if !output.status.success() {
        // Its first two reports are the controls.
        eprint!("{}", String::from_utf8_lossy(&output.stderr));
    }
    output.status.success()
}

fn run_checks() -> bool {
    memcheck::assert_leaks_are_caught();
    println!("control: a leaky branch and a leaky address are caught");
    assert!(Cpu::detect().has_avx2(), "the tuned path needs AVX2");
    let mut total = 0;
    for (path, portable) in [("tuned", false), ("portable", true)] {
        force_portable(portable);
        for (name, check) in CHECKS {
            let leaks = memcheck::leaks_in(check);
            println!("{name}, {path}: {leaks} secret-dependent branches or addresses");
            total += leaks;
        }
    }
    total == 0
}

/// A generator whose every byte is a secret.
struct SecretRng;

impl Rng for SecretRng {
    fn fill(&mut self, out: &mut [u8]) -> Result<(), Error> {
        twinlock_crypto::SystemRng.fill(out)?;
        memcheck::mark_secret(out);
        Ok(())
    }
}
