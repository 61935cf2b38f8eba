use alloc::{boxed::Box, vec, vec::Vec};

use shake::{ExtendableOutput, Update, XofReader};
use twinlock_kernels::sponge::Shake256;

use crate::hash::{Hash, Hasher};

/// The hash that a signature algorithm applies to the message first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Prehash {
    /// A SHA-2 function.
    Sha2(Hash),
    /// SHAKE256 with 64 bytes of output.
    Shake256,
}

impl Prehash {
    /// The length of a digest.
    pub const fn output_len(self) -> usize {
        match self {
            Self::Sha2(hash) => hash.output_len(),
            Self::Shake256 => 64,
        }
    }

    /// Starts hashing a stream.
    pub fn hasher(self) -> Prehasher {
        Prehasher(match self {
            Self::Sha2(hash) => State::Sha2(Box::new(hash.hasher())),
            Self::Shake256 => State::Shake256(Box::default()),
        })
    }

    /// The digest of a whole message.
    pub fn digest(self, message: &[u8]) -> Vec<u8> {
        let mut hasher = self.hasher();
        hasher.update(message);
        hasher.finish()
    }
}

/// A [`Prehash`] computation in progress.
#[derive(Clone)]
pub struct Prehasher(State);

#[derive(Clone)]
enum State {
    Sha2(Box<Hasher>),
    Shake256(Box<Shake256>),
}

impl Prehasher {
    /// Adds bytes.
    pub fn update(&mut self, data: &[u8]) {
        match &mut self.0 {
            State::Sha2(state) => state.update(data),
            State::Shake256(state) => state.update(data),
        }
    }

    /// The digest of everything added.
    pub fn finish(self) -> Vec<u8> {
        match self.0 {
            State::Sha2(state) => state.finish(),
            State::Shake256(state) => {
                let mut digest = vec![0; Prehash::Shake256.output_len()];
                state.finalize_xof().read(&mut digest);
                digest
            }
        }
    }
}
