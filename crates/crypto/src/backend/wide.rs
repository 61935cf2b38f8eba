//! ChaCha20-Poly1305 goes to our AVX-512 kernel where that can run, and all else to the back end.

use twinlock_kernels::chacha20poly1305::{Key, Text};
use twinlock_kernels::cpu::Cpu;

use super::names::{Cipher, Nonce, Tag};

pub(crate) enum AeadKey {
    Kernel(Key),
    Library(super::AeadKey),
}

impl AeadKey {
    pub(crate) fn new(cipher: Cipher, key: &[u8]) -> Option<Self> {
        if cipher == Cipher::ChaCha20Poly1305
            && let Some(key) = Key::new(Cpu::detect(), key.try_into().ok()?)
        {
            return Some(Self::Kernel(key));
        }
        super::AeadKey::new(cipher, key).map(Self::Library)
    }

    pub(crate) fn seal_in_place(&self, nonce: &Nonce, aad: &[u8], data: &mut [u8]) -> Option<Tag> {
        match self {
            Self::Kernel(key) => key.seal(nonce, aad, Text::in_place(data)),
            Self::Library(key) => key.seal_in_place(nonce, aad, data),
        }
    }

    pub(crate) fn open_in_place(
        &self,
        nonce: &Nonce,
        aad: &[u8],
        data: &mut [u8],
        tag: &Tag,
    ) -> Option<()> {
        match self {
            Self::Kernel(key) => key.open(nonce, aad, Text::in_place(data), tag),
            Self::Library(key) => key.open_in_place(nonce, aad, data, tag),
        }
    }

    pub(crate) fn seal(
        &self,
        nonce: &Nonce,
        aad: &[u8],
        input: &[u8],
        out: &mut [u8],
        tag: &mut Tag,
    ) -> Option<()> {
        match self {
            Self::Kernel(key) => *tag = key.seal(nonce, aad, Text::apart(input, out)?)?,
            Self::Library(key) => key.seal(nonce, aad, input, out, tag)?,
        }
        Some(())
    }

    pub(crate) fn open(
        &self,
        nonce: &Nonce,
        aad: &[u8],
        input: &[u8],
        tag: &Tag,
        out: &mut [u8],
    ) -> Option<()> {
        match self {
            Self::Kernel(key) => key.open(nonce, aad, Text::apart(input, out)?, tag),
            Self::Library(key) => key.open(nonce, aad, input, tag, out),
        }
    }
}

#[cfg(test)]
mod tests {
    use alloc::vec;

    use twinlock_testkit::noise;

    use super::*;

    #[test]
    fn the_kernel_is_chosen_where_it_runs_and_agrees_with_the_back_end() {
        let (cipher, data) = (Cipher::ChaCha20Poly1305, noise(1, 3200));
        for len in 0..data.len() {
            let (bytes, plain, aad) = (noise(len as u64, 32), &data[..len], &data[..len % 35]);
            let nonce = data[len % 99..].first_chunk().unwrap();
            let library = crate::backend::AeadKey::new(cipher, &bytes).unwrap();
            let key = AeadKey::new(cipher, &bytes).unwrap();
            assert_eq!(matches!(key, AeadKey::Kernel(_)), Cpu::detect().has_ifma());

            let [mut sealed, mut a, mut b] = [plain.to_vec(), plain.to_vec(), vec![0; len]];
            let (expected, mut tag) = (library.seal_in_place(nonce, aad, &mut sealed), [0; 16]);
            assert_eq!(key.seal_in_place(nonce, aad, &mut a), expected);
            key.seal(nonce, aad, plain, &mut b, &mut tag).unwrap();
            assert!(Some(tag) == expected && a == sealed && b == sealed, "{len}");
            key.open_in_place(nonce, aad, &mut a, &tag).unwrap();
            key.open(nonce, aad, &sealed, &tag, &mut b).unwrap();
            assert!(a == plain && b == plain, "{len}");
            tag[len % 16] ^= 1;
            assert_eq!(key.open(nonce, aad, &sealed, &tag, &mut b), None);
            assert_eq!(key.open_in_place(nonce, aad, &mut sealed, &tag), None);
        }
    }
}
