//! `--seed`: randomness that a second run repeats.

use std::sync::OnceLock;

use shake::{ExtendableOutput, Shake128, Update, XofReader};
use twinlock_crypto::{Error, Rng, SystemRng};

use crate::text;

static GIVEN: OnceLock<u64> = OnceLock::new();

pub fn set(seed: Option<u64>) {
    if let Some(seed) = seed {
        GIVEN.get_or_init(|| seed);
    }
}

/// The value of `--seed`.
pub fn given() -> Option<u64> {
    GIVEN.get().copied()
}

/// The value of `--seed`, or else one drawn for this run. Print it, so that the run can be repeated.
pub fn chosen() -> crate::failure::Result<u64> {
    static DRAWN: OnceLock<u64> = OnceLock::new();
    if let Some(seed) = given() {
        return Ok(seed);
    }
    // Four bytes are short to type, and exact in any reader of JSON.
    let mut bytes = [0; 4];
    SystemRng.fill(&mut bytes)?;
    Ok(*DRAWN.get_or_init(|| u32::from_le_bytes(bytes).into()))
}

/// For keys and secrets that leave the process: the system's generator, unless `--seed` was given.
pub fn rng(label: &str) -> Box<dyn Rng + Send> {
    let Some(seed) = given() else {
        return Box::new(SystemRng);
    };
    text::note("warning: whoever knows or guesses --seed can work out this run's secrets");
    Box::new(Seeded::new(seed, label))
}

/// Makes something from [`rng`]. A library may draw from the system whatever it is handed, so
/// with `--seed` it is made twice, and a difference in its `bytes` is reported.
pub fn make<T, E>(
    label: &str,
    make: impl Fn(&mut dyn Rng) -> Result<T, E>,
    bytes: impl Fn(&T) -> Vec<u8>,
) -> Result<T, E> {
    let made = make(&mut *rng(label))?;
    if let Some(seed) = given()
        && bytes(&made) != bytes(&make(&mut Seeded::new(seed, label))?)
    {
        text::note(
            "warning: this scheme's library draws its own randomness, so --seed cannot repeat this",
        );
    }
    Ok(made)
}

/// SHAKE128 of the seed, as eight little-endian bytes, and a label that keeps its uses apart.
pub struct Seeded(<Shake128 as ExtendableOutput>::Reader);

impl Seeded {
    pub fn new(seed: u64, label: &str) -> Self {
        let hash = Shake128::default().chain(seed.to_le_bytes()).chain(label);
        Self(hash.finalize_xof())
    }
}

impl Rng for Seeded {
    fn fill(&mut self, out: &mut [u8]) -> Result<(), Error> {
        self.0.read(out);
        Ok(())
    }
}
