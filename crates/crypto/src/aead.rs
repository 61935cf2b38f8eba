//! Authenticated encryption with 12-byte nonces and 16-byte tags.
//!
//! A nonce must never repeat under one key; that is the caller's job.

use core::fmt;

use crate::Error;
#[cfg(not(target_arch = "x86_64"))]
use crate::backend::AeadKey as Prepared;
pub use crate::backend::names::{Cipher, NONCE_LEN, Nonce, TAG_LEN, Tag};
#[cfg(target_arch = "x86_64")]
use crate::backend::wide::AeadKey as Prepared;

impl Cipher {
    /// The length of a key.
    pub const fn key_len(self) -> usize {
        match self {
            Self::Aes128Gcm => 16,
            Self::Aes256Gcm | Self::ChaCha20Poly1305 => 32,
        }
    }

    /// Prepares a key for use.
    pub fn key(self, key: &[u8]) -> Result<AeadKey, Error> {
        Prepared::new(self, key)
            .map(AeadKey)
            .ok_or(Error::Length("AEAD key"))
    }
}

/// A prepared key, wiped on drop. Threads may share it.
pub struct AeadKey(Prepared);

impl AeadKey {
    /// Encrypts `data` where it is and returns the tag.
    pub fn seal_in_place(&self, nonce: &Nonce, aad: &[u8], data: &mut [u8]) -> Result<Tag, Error> {
        self.0
            .seal_in_place(nonce, aad, data)
            .ok_or(Error::Length("message"))
    }

    /// Decrypts `data` where it is. On failure `data` is zeroed.
    pub fn open_in_place(
        &self,
        nonce: &Nonce,
        aad: &[u8],
        data: &mut [u8],
        tag: &Tag,
    ) -> Result<(), Error> {
        let opened = self.0.open_in_place(nonce, aad, data, tag);
        withhold(opened, data)
    }

    /// Writes ciphertext and tag to `sealed`, which is [`TAG_LEN`] longer than `plaintext`.
    pub fn seal(
        &self,
        nonce: &Nonce,
        aad: &[u8],
        plaintext: &[u8],
        sealed: &mut [u8],
    ) -> Result<(), Error> {
        match sealed.split_last_chunk_mut() {
            Some((body, tag)) if body.len() == plaintext.len() => self
                .0
                .seal(nonce, aad, plaintext, body, tag)
                .ok_or(Error::Length("message")),
            _ => Err(Error::Length("output buffer")),
        }
    }

    /// Decrypts ciphertext and tag into `plaintext`, which is [`TAG_LEN`] shorter
    /// than `sealed`. On failure `plaintext` is zeroed.
    pub fn open(
        &self,
        nonce: &Nonce,
        aad: &[u8],
        sealed: &[u8],
        plaintext: &mut [u8],
    ) -> Result<(), Error> {
        let (body, tag) = sealed.split_last_chunk().ok_or(Error::Decrypt)?;
        if body.len() != plaintext.len() {
            return Err(Error::Length("output buffer"));
        }
        let opened = self.0.open(nonce, aad, body, tag, plaintext);
        withhold(opened, plaintext)
    }
}

/// Keeps unauthenticated plaintext from a caller that ignores the error.
fn withhold(opened: Option<()>, plaintext: &mut [u8]) -> Result<(), Error> {
    opened.ok_or_else(|| {
        plaintext.fill(0);
        Error::Decrypt
    })
}

impl fmt::Debug for AeadKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("AeadKey(..)")
    }
}
