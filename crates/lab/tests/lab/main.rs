//! The lab's library and command, from outside.

mod demonstrate;
mod etm;
mod exchange;
mod files;
mod hpke;
mod kat;
#[cfg(feature = "liboqs")]
mod liboqs;
mod network;
mod seed;
mod tables;
#[cfg(feature = "liboqs")]
mod tls;
mod vpn;

use twinlock_crypto::hash::Xof;
use twinlock_testkit::Scratch;

fn scratch() -> Scratch {
    Scratch::new(env!("CARGO_BIN_EXE_twinlock-lab"))
}

fn shake256(parts: &[&[u8]], len: usize) -> Vec<u8> {
    Xof::Shake256.derive(parts, len).expose().to_vec()
}
