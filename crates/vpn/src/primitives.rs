//! WireGuard's symmetric functions (WireGuard paper §5.4), under its names.

use blake2::digest::block_api::{Buffer, UpdateCore, VariableOutputCore};
use blake2::digest::{KeyInit, Mac, consts::U16};
use blake2::{Blake2s256, Blake2sMac, Blake2sVarCore, Digest};
use chacha20::cipher::{KeyIvInit, StreamCipher};
use chacha20::{ChaCha20, R20, hchacha};
use hmac::SimpleHmac;
use subtle::ConstantTimeEq;
use twinlock_crypto::aead::{AeadKey, Cipher, Nonce, TAG_LEN};
use twinlock_crypto::{Error, Rng};
use zeroize::Zeroizing;

pub(crate) const MAC_LEN: usize = 16;

pub(crate) type Hash = [u8; 32];
pub(crate) type Key = Zeroizing<[u8; 32]>;
pub(crate) type Tag = [u8; MAC_LEN];

/// `HASH` of the parts, one after another.
pub(crate) fn hash(parts: &[&[u8]]) -> Hash {
    let mut state = Blake2s256::new();
    parts.iter().for_each(|part| state.update(part));
    state.finalize().into()
}

/// `MAC`. Its keys here are 16 or 32 bytes long.
pub(crate) fn mac(key: &[u8], input: &[u8]) -> Tag {
    let state = Blake2sMac::<U16>::new_from_slice(key).expect("a key of at most 32 bytes");
    state.chain_update(input).finalize().into_bytes().into()
}

/// Whether `message` ends in the `MAC` of all before it.
pub(crate) fn ends_in_mac(key: &[u8], message: &[u8]) -> bool {
    message
        .split_last_chunk::<MAC_LEN>()
        .is_some_and(|(body, tag)| mac(key, body).ct_eq(tag).into())
}

/// Appends the `MAC` of all before it.
pub(crate) fn append_mac(key: &[u8], message: &mut Vec<u8>) {
    message.extend(mac(key, message));
}

/// `HMAC` (RFC 2104) with both pads already hashed, so that each output of `KDFn` costs two blocks
/// and not four. The `hmac` crate cannot keep them for BLAKE2s, which holds its last block back.
struct Hmac {
    inner: Blake2sVarCore,
    outer: Blake2sVarCore,
}

impl Hmac {
    fn new(key: &[u8; 32]) -> Self {
        let [inner, outer] = [0x36, 0x5c].map(|pad| {
            let mut block = Zeroizing::new([pad; 64]);
            block.iter_mut().zip(key).for_each(|(to, from)| *to ^= from);
            let mut state = Blake2sVarCore::new(32).expect("BLAKE2s's own length");
            state.update_blocks(std::slice::from_ref((&*block).into()));
            state
        });
        Self { inner, outer }
    }

    /// The parts must not all be empty, or the pad would have been the last block.
    fn of(&self, parts: &[&[u8]]) -> Key {
        let finish = |mut state: Blake2sVarCore, parts: &[&[u8]]| {
            let (mut buffer, mut out) = (Buffer::<Blake2sVarCore>::default(), Key::default());
            for part in parts {
                buffer.digest_blocks(part, |blocks| state.update_blocks(blocks));
            }
            state.finalize_variable_core(&mut buffer, (&mut *out).into());
            out
        };
        finish(self.outer.clone(), &[&*finish(self.inner.clone(), parts)])
    }
}

/// `KDFn`: HKDF with `key` as the salt.
pub(crate) fn kdf<const N: usize>(key: &[u8; 32], input: &[&[u8]]) -> [Key; N] {
    let mut state = SimpleHmac::<Blake2s256>::new_from_slice(key).expect("HMAC takes any key");
    input.iter().for_each(|part| state.update(part));
    let extracted = Hmac::new(&Key::new(state.finalize().into_bytes().into()));
    let mut last: Option<Key> = None;
    std::array::from_fn(|index| {
        let previous = last.as_ref().map_or(&[][..], |last| &last[..]);
        let next = extracted.of(&[previous, &[index as u8 + 1]]);
        last.insert(next).clone()
    })
}

pub(crate) fn aead_key(key: &[u8; 32]) -> AeadKey {
    Cipher::ChaCha20Poly1305.key(key).expect("a 32-byte key")
}

pub(crate) fn nonce(counter: u64) -> Nonce {
    let mut nonce = Nonce::default();
    nonce[4..].copy_from_slice(&counter.to_le_bytes());
    nonce
}

/// Appends `AEAD(key, counter, plaintext, aad)` to `out`.
pub(crate) fn seal(key: &[u8; 32], counter: u64, plaintext: &[u8], aad: &[u8], out: &mut Vec<u8>) {
    let start = out.len();
    out.resize(start + plaintext.len() + TAG_LEN, 0);
    aead_key(key)
        .seal(&nonce(counter), aad, plaintext, &mut out[start..])
        .expect("a buffer of the right length");
}

pub(crate) fn open(key: &[u8; 32], counter: u64, sealed: &[u8], aad: &[u8]) -> Option<Vec<u8>> {
    let mut plaintext = vec![0; sealed.len().checked_sub(TAG_LEN)?];
    let opened = aead_key(key).open(&nonce(counter), aad, sealed, &mut plaintext);
    opened.ok().map(|()| plaintext)
}

/// The key and counter with which `AEAD` is `XAEAD` (draft-irtf-cfrg-xchacha-03 §2).
pub(crate) fn extend_nonce(key: &[u8; 32], nonce: &[u8; 24]) -> (Key, u64) {
    let head: [u8; 16] = std::array::from_fn(|index| nonce[index]);
    let tail = std::array::from_fn(|index| nonce[16 + index]);
    let subkey = hchacha::<R20>(key.into(), &head.into());
    (Zeroizing::new(subkey.into()), u64::from_le_bytes(tail))
}

/// The ChaCha20 key stream, from nonce 0, as a source of randomness.
pub(crate) struct Stream(ChaCha20);

impl Stream {
    pub(crate) fn new(key: &[u8; 32]) -> Self {
        Self(ChaCha20::new(key.into(), &Nonce::default().into()))
    }

    /// The next bytes. The stream then moves to a key of its own making, so it never
    /// runs out and its state does not reveal what it gave before.
    pub(crate) fn bytes<const N: usize>(&mut self) -> [u8; N] {
        let (mut key, mut bytes) = (Key::default(), [0; N]);
        self.0.apply_keystream(&mut *key);
        self.0.apply_keystream(&mut bytes);
        *self = Self::new(&key);
        bytes
    }

    pub(crate) fn word(&mut self) -> u32 {
        u32::from_le_bytes(self.bytes())
    }
}

impl Rng for Stream {
    fn fill(&mut self, out: &mut [u8]) -> Result<(), Error> {
        out.fill(0);
        self.0
            .try_apply_keystream(out)
            .map_err(|_| Error::Randomness)
    }
}
