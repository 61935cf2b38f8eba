//! A KEM that counts its operations, to show what a running protocol asks of it.
//!
//! ```
//! use twinlock_crypto::{SystemRng, kem::MLKEM512};
//! use twinlock_lab::counted::Counted;
//! use twinlock_lab::exchange::Client;
//!
//! let kem = Counted::new(&MLKEM512);
//! Client::ke(&kem).start(&mut SystemRng)?;
//! assert_eq!(kem.take(), [1, 0, 0]);
//! # Ok::<(), twinlock_crypto::Error>(())
//! ```

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use twinlock_crypto::kem::{DecapsulationKey, EncapsulationKey, Kem, KemInfo, KemScheme};
use twinlock_crypto::{Error, Rng};

use crate::adapter;

const GENERATE: usize = 0;
const ENCAPSULATE: usize = 1;
const DECAPSULATE: usize = 2;

/// Another KEM, with the same name and results. Loading a key is not counted.
#[derive(Debug)]
pub struct Counted {
    kem: &'static dyn Kem,
    counts: Arc<[AtomicUsize; 3]>,
}

impl Counted {
    /// Starts from zero.
    pub fn new(kem: &'static dyn Kem) -> Self {
        Self {
            kem,
            counts: Arc::default(),
        }
    }

    /// The key generations, encapsulations and decapsulations since the last call.
    pub fn take(&self) -> [usize; 3] {
        self.counts.each_ref().map(|count| count.swap(0, Relaxed))
    }

    fn wrap(&self, key: Box<dyn DecapsulationKey>) -> Box<dyn DecapsulationKey> {
        let (public, counts) = (key.public_bytes().to_vec(), self.counts.clone());
        adapter::private_key(*self.info(), &public, key.to_bytes(), move |ciphertext| {
            counts[DECAPSULATE].fetch_add(1, Relaxed);
            key.decapsulate(ciphertext)
        })
    }
}

impl KemScheme for Counted {
    fn info(&self) -> &KemInfo {
        self.kem.info()
    }
}

impl Kem for Counted {
    fn generate(&self, rng: &mut dyn Rng) -> Result<Box<dyn DecapsulationKey>, Error> {
        self.counts[GENERATE].fetch_add(1, Relaxed);
        Ok(self.wrap(self.kem.generate(rng)?))
    }

    fn private_key(&self, bytes: &[u8]) -> Result<Box<dyn DecapsulationKey>, Error> {
        Ok(self.wrap(self.kem.private_key(bytes)?))
    }

    fn public_key(&self, bytes: &[u8]) -> Result<Box<dyn EncapsulationKey>, Error> {
        let (key, counts) = (self.kem.public_key(bytes)?, self.counts.clone());
        Ok(adapter::public_key(*self.info(), bytes, move |rng| {
            counts[ENCAPSULATE].fetch_add(1, Relaxed);
            key.encapsulate(rng)
        }))
    }
}
