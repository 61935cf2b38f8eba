//! Under Valgrind, no secret steers a branch or an address, in any field. It is a
//! test in the release profile only, because overflow checks are such branches.

use twinlock_testkit::memcheck::{self, assert_secret, leaks_in, secret};

use super::small;
use super::std::string::String;
use crate::cpu::Cpu;
use crate::curve448::ed448::SigningKey;
use crate::curve448::field::Backend;
use crate::curve448::x448::PrivateKey;

#[cfg_attr(not(debug_assertions), test, ignore = "needs Valgrind")]
#[cfg_attr(debug_assertions, allow(dead_code))]
fn secrets_steer_no_branch_or_address() {
    if !memcheck::is_running() {
        return rerun_on_valgrind();
    }
    memcheck::assert_leaks_are_caught();

    // Valgrind executes ADX instructions, but does not list them in CPUID. It cannot
    // execute AVX-512, so the twin stands in for `Backend::Ifma`.
    assert!(Cpu::detect().has_avx2(), "the tuned path needs AVX2");
    for backend in [
        Backend::Fiat32,
        Backend::Fiat64,
        Backend::Tuned,
        Backend::Twin,
    ] {
        assert_eq!(leaks_in(|| use_secrets(backend)), 0, "{backend:?}");
    }
}

fn use_secrets(backend: Backend) {
    let key = PrivateKey::on(backend, &secret());
    assert_secret(&key.public_key());
    // `agree` adds one branch, on whether the result is zero, and reports it.
    assert_secret(&*key.multiply(&small(5)).0);

    let key = SigningKey::on(backend, &secret());
    assert_secret(&key.verifying_key().as_bytes()[..56]);
    assert_secret(&key.sign(b"context", b"message").unwrap()[..56]);
}

fn rerun_on_valgrind() {
    let output = memcheck::this_program(&[])
        .args(["--ignored", "secrets_steer_no_branch_or_address"])
        .output()
        .expect("install Valgrind");
    let [out, err] = [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text));
    assert!(
        output.status.success() && out.contains(" 1 passed"),
        "{out}{err}"
    );
}
