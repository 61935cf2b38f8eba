//! ML-DSA (FIPS 204) in little memory.
//!
//! The matrix A is 56 KiB at ML-DSA-87, and the libraries hold all of it: libcrux needs 184 KB
//! of a Cortex-M4's stack to sign. Here each entry is used as it is sampled, and the key stays
//! packed, so every operation holds one vector and a few polynomials.
//!
//! Three things take variable time, as in the standard's own algorithms: how many attempts a
//! signature takes, each attempt's challenge, and which samples of s1 and s2 are thrown away.
//! None tells anything about the key. No other branch or index depends on a secret.

mod hints;
mod keys;
mod ring;
mod rounding;
mod sampling;
mod signature;
#[cfg(test)]
mod tests;

use alloc::vec::Vec;

use zeroize::Zeroizing;

use crate::{Error, Rng, Secret};
use rounding::Rounding;

/// FIPS 204 Table 1, with its names.
pub(crate) struct ParameterSet {
    k: usize,
    l: usize,
    eta: i32,
    tau: usize,
    omega: usize,
    gamma1: i32,
    /// It holds γ2.
    rounding: Rounding,
    /// λ / 4, the length of the commitment hash.
    commitment_len: usize,
}

pub(crate) static ML_DSA_44: ParameterSet = ParameterSet {
    k: 4,
    l: 4,
    eta: 2,
    tau: 39,
    omega: 80,
    gamma1: 1 << 17,
    rounding: Rounding::with_steps(44),
    commitment_len: 32,
};

pub(crate) static ML_DSA_65: ParameterSet = ParameterSet {
    k: 6,
    l: 5,
    eta: 4,
    tau: 49,
    omega: 55,
    gamma1: 1 << 19,
    rounding: Rounding::with_steps(16),
    commitment_len: 48,
};

pub(crate) static ML_DSA_87: ParameterSet = ParameterSet {
    k: 8,
    l: 7,
    eta: 2,
    tau: 60,
    omega: 75,
    gamma1: 1 << 19,
    rounding: Rounding::with_steps(16),
    commitment_len: 64,
};

/// The largest k.
const MAX_ROWS: usize = 8;

/// Callers have checked the lengths of keys, signatures and contexts.
impl ParameterSet {
    pub(crate) fn key_from_seed(&'static self, seed: &[u8; 32]) -> Option<PrivateKey> {
        let mut expanded = self.expand_seed(seed);
        Some(PrivateKey {
            set: self,
            public: self.complete_key(expanded.expose_mut()),
            expanded,
        })
    }

    /// `None` unless s1 and s2 are in range and give the key's own t0 and tr.
    pub(crate) fn key_from_expanded(&'static self, given: &[u8]) -> Option<PrivateKey> {
        let mut expanded = Secret::from_slice(given);
        let public = self.complete_key(expanded.expose_mut());
        let is_good = self.is_short(given) & (expanded == Secret::from_slice(given));
        is_good.then_some(PrivateKey {
            set: self,
            expanded,
            public,
        })
    }

    pub(crate) fn public_key(&'static self, bytes: &[u8]) -> Option<PublicKey> {
        Some(PublicKey {
            set: self,
            bytes: bytes.to_vec(),
        })
    }
}

pub(crate) struct PrivateKey {
    set: &'static ParameterSet,
    expanded: Secret,
    public: Vec<u8>,
}

impl PrivateKey {
    pub(crate) fn public_bytes(&self) -> &[u8] {
        &self.public
    }

    pub(crate) fn expanded(&self) -> Option<Secret> {
        Some(self.expanded.clone())
    }

    pub(crate) fn sign(
        &self,
        context: &[u8],
        message: &[u8],
        rng: &mut dyn Rng,
    ) -> Result<Vec<u8>, Error> {
        let mut random = Zeroizing::new([0; 32]);
        rng.fill(&mut *random)?;
        let signature = self
            .set
            .sign(self.expanded.expose(), context, message, &random);
        signature.ok_or(Error::InvalidPrivateKey)
    }
}

pub(crate) struct PublicKey {
    set: &'static ParameterSet,
    bytes: Vec<u8>,
}

impl PublicKey {
    pub(crate) fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub(crate) fn verify(&self, context: &[u8], message: &[u8], signature: &[u8]) -> bool {
        self.set.verify(&self.bytes, context, message, signature)
    }
}
