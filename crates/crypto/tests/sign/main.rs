//! Signatures: what every algorithm promises, and the published vectors.

mod contract;
mod file_hashes;
mod vectors;

use twinlock_crypto::{Error, Rng};

/// Repeatable bytes, so that a failure can be run again.
struct Noise(u64);

impl Rng for Noise {
    fn fill(&mut self, out: &mut [u8]) -> Result<(), Error> {
        self.0 += 1;
        out.copy_from_slice(&twinlock_testkit::noise(self.0, out.len()));
        Ok(())
    }
}
