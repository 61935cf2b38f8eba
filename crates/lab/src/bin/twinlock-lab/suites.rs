//! KEM-WireGuard's suites by name: the thesis's instances, and `STATIC+EPHEMERAL` for any two KEMs.

use twinlock_crypto::hash::Hash;
use twinlock_lab::kemwg;
use twinlock_vpn::Suite;

use crate::catalog::{self, NEEDS_LIBOQS, with_liboqs};
use crate::failure::{Failure, Result};

/// The most that a UDP datagram holds over IPv4.
const MAX_DATAGRAM: usize = 65_507;
/// The longest name that a key's text can start with.
const MAX_NAME: usize = 32;

pub const JOIN_TWO_KEMS: &str =
    "join a static and an ephemeral KEM of `twinlock-lab list`, as in mlkem768+hqc128";

/// Each has no suite if it needs liboqs.
pub static INSTANCES: [(&str, Option<&Suite>); 5] = [
    ("kemwg-512", Some(&kemwg::KEMWG_512)),
    ("kemwg-mceliece", with_liboqs!(&kemwg::KEMWG_MCELIECE)),
    ("kemwg-bike", with_liboqs!(&kemwg::KEMWG_BIKE)),
    ("kemwg-hqc", Some(&kemwg::KEMWG_HQC)),
    (
        "kemwg-mceliece-only",
        with_liboqs!(&kemwg::KEMWG_MCELIECE_ONLY),
    ),
];

/// The suite of that name, in any case. A broken KEM takes `insecure`.
pub fn find(name: &str, insecure: bool) -> Result<&'static Suite> {
    if let Some((first, second)) = name.split_once('+')
        && let kems = [first.trim(), second.trim()]
        && !kems.contains(&"")
    {
        return of_kems(kems[0], kems[1], insecure);
    }
    match INSTANCES
        .iter()
        .find(|(known, _)| known.eq_ignore_ascii_case(name))
    {
        Some((_, suite)) => suite.ok_or_else(|| Failure::usage(format!("{name} {NEEDS_LIBOQS}"))),
        None => Err(Failure::usage(format!(
            "there is no suite named {name}; choose from {}, or {JOIN_TWO_KEMS}",
            INSTANCES.map(|(name, _)| name).join(", ")
        ))),
    }
}

/// The suite, unless a message of its handshake is too large to be sent.
pub fn sendable(suite: &'static Suite) -> Result<&'static Suite> {
    let lens = [suite.initiation_lens(), suite.response_lens()].concat();
    match lens.into_iter().find(|&len| len > MAX_DATAGRAM) {
        None => Ok(suite),
        Some(len) => Err(Failure::usage(format!(
            "{suite} has a message of {len} bytes, and a UDP datagram holds {MAX_DATAGRAM}; \
             it runs only in `twinlock-lab tables wireguard`"
        ))),
    }
}

fn of_kems(static_kem: &str, ephemeral_kem: &str, insecure: bool) -> Result<&'static Suite> {
    let static_kem = catalog::choose(static_kem, insecure)?.long_lived_kem()?;
    let ephemeral_kem = catalog::choose(ephemeral_kem, insecure)?.any_kem()?;
    // Stored keys start with this name and are derived from it, so it must never change.
    let mut name = format!(
        "kemwg-{}-{}",
        static_kem.info().name,
        ephemeral_kem.info().name
    );
    if name.len() > MAX_NAME {
        let digest = Hash::Sha256.digest(&[name.as_bytes()]);
        name.truncate(MAX_NAME - 9);
        name.push('-');
        name.extend(digest[..4].iter().map(|byte| format!("{byte:02x}")));
    }
    // Keys refer to their suite for as long as the program runs.
    Ok(Box::leak(Box::new(Suite::thesis(
        name.leak(),
        static_kem,
        ephemeral_kem,
    ))))
}
