//! The cipher on AVX-512 registers.

use super::{Direction, Text};
use crate::lanes::avx512::{Zmm, wipe};

/// More than the frame of `work`, which a test confirms.
const STACK_LEN: usize = if cfg!(debug_assertions) { 8192 } else { 3072 };

/// [`super::crypt`], leaving neither key nor key stream on the stack or in a vector register.
#[target_feature(enable = "avx512f,avx512vl,avx512bw,avx512dq,avx512ifma,bmi2")]
pub(super) fn crypt(
    way: Direction,
    key: &[u8; 32],
    nonce: &[u8; 12],
    aad: &[u8],
    text: &mut Text,
) -> [u8; 16] {
    let tag = work(way, key, nonce, aad, text);
    wipe::<STACK_LEN>();
    tag
}

#[inline(never)]
#[target_feature(enable = "avx512f,avx512vl,avx512bw,avx512dq,avx512ifma,bmi2")]
fn work(way: Direction, key: &[u8; 32], nonce: &[u8; 12], aad: &[u8], text: &mut Text) -> [u8; 16] {
    super::crypt::<Zmm>(way, key, nonce, aad, text)
}

/// Poly1305 under a chosen key, which the cipher never allows.
#[cfg(test)]
#[target_feature(enable = "avx512f,avx512vl,avx512bw,avx512dq,avx512ifma,bmi2")]
pub(super) fn poly1305(key: &[u8; 32], parts: &[&[u8]]) -> [u8; 16] {
    super::tests::poly1305::<Zmm>(key, parts)
}
