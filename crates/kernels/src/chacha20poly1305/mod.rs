//! ChaCha20-Poly1305 (RFC 8439) for processors with AVX-512 IFMA.
//!
//! Other processors are better served by a library, so [`Key::new`] declines on them.
//!
//! ```
//! use twinlock_kernels::{chacha20poly1305::{Key, Text}, cpu::Cpu};
//!
//! // A real key comes from a random generator, and a nonce is never used twice.
//! if let Some(key) = Key::new(Cpu::detect(), &[1; 32]) {
//!     let mut data = *b"message";
//!     let tag = key.seal(&[2; 12], b"", Text::in_place(&mut data)).unwrap();
//!     key.open(&[2; 12], b"", Text::in_place(&mut data), &tag).unwrap();
//!     assert_eq!(&data, b"message");
//! }
//! ```

mod avx512;
mod chacha20;
mod poly1305;
#[cfg(test)]
mod tests;

use alloc::boxed::Box;

use subtle::ConstantTimeEq;
use zeroize::Zeroizing;

use crate::cpu::Cpu;
use crate::lanes::{Lanes, Plain};
use chacha20::{BATCH, BLOCK_LEN, ChaCha20};
use poly1305::Poly1305;

/// RFC 8439 §2.8: the block counter has 32 bits, and block 0 keys Poly1305.
const MAX_LEN: u64 = u32::MAX as u64 * BLOCK_LEN as u64;

/// A key, wiped on drop.
pub struct Key {
    bytes: Box<Zeroizing<[u8; 32]>>,
    plain: bool,
}

impl Key {
    /// `None` unless `cpu` has AVX-512 IFMA.
    pub fn new(cpu: Cpu, key: &[u8; 32]) -> Option<Self> {
        cpu.has_ifma().then(|| Self {
            plain: false,
            ..Self::plain_twin(key)
        })
    }

    /// The same code over ordinary integers. It is slow, but Valgrind can run it.
    #[doc(hidden)]
    pub fn plain_twin(key: &[u8; 32]) -> Self {
        let mut bytes = Box::new(Zeroizing::new([0; 32]));
        bytes.copy_from_slice(key);
        Self { bytes, plain: true }
    }

    /// Encrypts, and gives the tag. `None` if the text is over 256 GiB.
    pub fn seal(&self, nonce: &[u8; 12], aad: &[u8], mut text: Text) -> Option<[u8; 16]> {
        self.run(Direction::Seal, nonce, aad, &mut text)
    }

    /// Decrypts. `None` if the tag is wrong, and then the output is zeroed.
    #[must_use]
    pub fn open(&self, nonce: &[u8; 12], aad: &[u8], mut text: Text, tag: &[u8; 16]) -> Option<()> {
        let expected = Zeroizing::new(self.run(Direction::Open, nonce, aad, &mut text));
        let right = expected.as_ref().map(|expected| {
            let difference = u128::from_le_bytes(*expected) ^ u128::from_le_bytes(*tag);
            (difference as u64 | (difference >> 64) as u64).ct_eq(&0)
        });
        release(right.is_some_and(bool::from), text.output)
    }

    fn run(
        &self,
        way: Direction,
        nonce: &[u8; 12],
        aad: &[u8],
        text: &mut Text,
    ) -> Option<[u8; 16]> {
        if text.output.len() as u64 > MAX_LEN {
            return None;
        }
        Some(if self.plain {
            crypt::<Plain>(way, &self.bytes, nonce, aad, text)
        } else {
            // SAFETY: only `new` clears `plain`, once `Cpu` has shown the instructions.
            unsafe { avx512::crypt(way, &self.bytes, nonce, aad, text) }
        })
    }
}

/// The one branch that depends on the key. It stands apart so that the constant-time check can name it.
#[inline(never)]
fn release(authentic: bool, plaintext: &mut [u8]) -> Option<()> {
    if !authentic {
        plaintext.fill(0);
        return None;
    }
    Some(())
}

/// Where a message is read, and where it is written.
pub struct Text<'a> {
    input: Option<&'a [u8]>,
    output: &'a mut [u8],
}

impl<'a> Text<'a> {
    /// The result replaces `data`.
    pub fn in_place(data: &'a mut [u8]) -> Self {
        Self {
            input: None,
            output: data,
        }
    }

    /// The result goes to `output`. `None` if the lengths differ.
    pub fn apart(input: &'a [u8], output: &'a mut [u8]) -> Option<Self> {
        (input.len() == output.len()).then_some(Self {
            input: Some(input),
            output,
        })
    }

    #[inline(always)]
    fn input(&self) -> &[u8] {
        self.input.unwrap_or(self.output)
    }

    /// XORs `stream` into the text from `start` on, as far as both reach.
    #[inline(always)]
    fn apply<L: Lanes>(&mut self, start: usize, stream: &[L]) {
        for (index, block) in stream.iter().enumerate() {
            let at = start + index * BLOCK_LEN;
            let input = &self.input()[at..];
            if let Some(whole) = input.first_chunk() {
                let result = L::load(whole).xor(*block);
                self.output[at..][..BLOCK_LEN].copy_from_slice(&result.bytes());
            } else if input.is_empty() {
                // An empty slice may point at no page, and even a masked access to that is slow.
                return;
            } else {
                let result = L::load_padded(0, input).xor(*block);
                return result.store_start(&mut self.output[at..]);
            }
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Direction {
    Seal,
    Open,
}

/// RFC 8439 §2.8. Gives the ciphertext's tag.
#[inline(always)]
fn crypt<L: Lanes>(
    way: Direction,
    key: &[u8; 32],
    nonce: &[u8; 12],
    aad: &[u8],
    text: &mut Text,
) -> [u8; 16] {
    let len = text.output.len();
    let mut cipher = ChaCha20::<L>::new(key, nonce);
    let mut stream = [L::splat(0); BATCH];
    cipher.fill(&mut stream, BLOCK_LEN + len);
    let one_time_key = stream[0];

    let mut tag = [0; 16];
    if way == Direction::Open {
        tag = authenticate(one_time_key, aad, text.input());
    }
    text.apply(0, &stream[1..]);
    let mut done = (BATCH - 1) * BLOCK_LEN;
    while done < len {
        cipher.fill(&mut stream, len - done);
        text.apply(done, &stream);
        done += BATCH * BLOCK_LEN;
    }
    if way == Direction::Seal {
        tag = authenticate(one_time_key, aad, text.output);
    }
    tag
}

#[inline(always)]
fn authenticate<L: Lanes>(key: L, aad: &[u8], ciphertext: &[u8]) -> [u8; 16] {
    let mut mac = Poly1305::new(key);
    let lengths = (aad.len() as u128 | (ciphertext.len() as u128) << 64).to_le_bytes();
    mac.absorb_padded(aad);
    mac.absorb_padded(ciphertext);
    mac.absorb_padded(&lengths);
    mac.finish()
}
