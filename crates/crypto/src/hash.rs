//! SHA-2 with HMAC and HKDF, and the Keccak functions.
//!
//! Inputs are lists of parts, so that secrets need not be copied together.

use alloc::vec::Vec;
use core::iter::once;

use sha3::Digest;
use shake::{ExtendableOutput, Update, XofReader};
use twinlock_kernels::sponge;

pub use crate::backend::names::Hash;
use crate::{Error, Secret, backend};

impl Hash {
    /// The length of a digest.
    pub const fn output_len(self) -> usize {
        match self {
            Self::Sha256 => 32,
            Self::Sha384 => 48,
            Self::Sha512 => 64,
        }
    }

    /// Starts hashing a stream.
    pub fn hasher(self) -> Hasher {
        Hasher(backend::Hasher::new(self))
    }

    /// The digest of the parts.
    pub fn digest(self, parts: &[&[u8]]) -> Vec<u8> {
        let mut hasher = self.hasher();
        parts.iter().for_each(|part| hasher.update(part));
        hasher.finish()
    }

    /// HMAC of the parts. With a salt as `key`, this is also HKDF-Extract.
    pub fn hmac(self, key: &[u8], parts: &[&[u8]]) -> Secret {
        backend::hmac(self, key, &mut parts.iter().copied())
    }

    /// HKDF-Expand (RFC 5869), for up to 255 digests' worth of output.
    pub fn hkdf_expand(self, prk: &[u8], info: &[&[u8]], len: usize) -> Result<Secret, Error> {
        if len > 255 * self.output_len() {
            return Err(Error::Length("requested output"));
        }
        let mut out = Secret::zeroed(len);
        let mut block = Secret::zeroed(0);
        for (chunk, counter) in out
            .expose_mut()
            .chunks_mut(self.output_len())
            .zip(1..=255u8)
        {
            let counter = [counter];
            let mut parts = once(block.expose())
                .chain(info.iter().copied())
                .chain(once(&counter[..]));
            let next = backend::hmac(self, prk, &mut parts);
            chunk.copy_from_slice(&next.expose()[..chunk.len()]);
            block = next;
        }
        Ok(out)
    }

    /// HKDF-Extract, then HKDF-Expand.
    pub fn hkdf(self, salt: &[u8], ikm: &[u8], info: &[u8], len: usize) -> Result<Secret, Error> {
        self.hkdf_expand(self.hmac(salt, &[ikm]).expose(), &[info], len)
    }
}

/// A SHA-2 computation in progress.
#[derive(Clone)]
pub struct Hasher(backend::Hasher);

impl Hasher {
    /// Adds bytes.
    pub fn update(&mut self, data: &[u8]) {
        self.0.update(data);
    }

    /// The digest of everything added.
    pub fn finish(self) -> Vec<u8> {
        self.0.finish()
    }
}

/// A Keccak function with output of any length.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Xof {
    /// SHAKE128 (FIPS 202).
    Shake128,
    /// SHAKE256 (FIPS 202).
    Shake256,
    /// TurboSHAKE128 (RFC 9861) with domain byte 0x1f.
    TurboShake128,
    /// TurboSHAKE256 (RFC 9861) with domain byte 0x1f.
    TurboShake256,
}

impl Xof {
    /// The first `len` bytes of output for the parts.
    pub fn derive(self, parts: &[&[u8]], len: usize) -> Secret {
        fn squeeze<X: Default + Update + ExtendableOutput>(parts: &[&[u8]], out: &mut [u8]) {
            let mut xof = X::default();
            parts.iter().for_each(|part| xof.update(part));
            xof.finalize_xof().read(out);
        }
        let squeeze = match self {
            Self::Shake128 => squeeze::<sponge::Shake128>,
            Self::Shake256 => squeeze::<sponge::Shake256>,
            Self::TurboShake128 => squeeze::<turboshake::TurboShake128>,
            Self::TurboShake256 => squeeze::<turboshake::TurboShake256>,
        };
        let mut out = Secret::zeroed(len);
        squeeze(parts, out.expose_mut());
        out
    }
}

/// SHA3-256 of the parts.
pub fn sha3_256(parts: &[&[u8]]) -> Secret {
    let mut hasher = sha3::Sha3_256::new();
    parts
        .iter()
        .for_each(|part| Digest::update(&mut hasher, part));
    let mut digest = zeroize::Zeroizing::new([0; 32]);
    hasher.finalize_into((&mut *digest).into());
    Secret::from_slice(&*digest)
}
