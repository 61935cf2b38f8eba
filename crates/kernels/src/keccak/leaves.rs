//! The leaves of KT256's tree (RFC 9861 §3), side by side.

use alloc::vec::Vec;

use super::lanes::Lanes;
use crate::cpu::Cpu;

/// The length of a leaf.
pub(crate) const LEAF_LEN: usize = 8192;
const RATE: usize = 136;
const ROUNDS: usize = 12;

pub(super) type Leaf = [u8; LEAF_LEN];
/// Word `i` of leaf `l`'s chaining value is at `[i][l]`.
pub(super) type Values<const N: usize> = [[u64; N]; 8];

/// The chaining values, `TurboSHAKE256(leaf, 0x0B, 64)`, of as many of the first `leaves` as fill
/// `cpu`'s vectors. The rest are the caller's: one at a time, a library is as fast.
#[cfg_attr(not(target_arch = "x86_64"), allow(unused_mut, unused_variables))]
pub(crate) fn kt256_leaves(cpu: Cpu, leaves: &[[u8; LEAF_LEN]]) -> Vec<[u8; 64]> {
    let mut done = Vec::with_capacity(leaves.len());
    #[cfg(target_arch = "x86_64")]
    if cpu.has_avx512() {
        for eight in leaves.as_chunks().0 {
            // SAFETY: `Cpu` reports AVX-512 only after detecting it.
            done.extend(bytes(|out| unsafe { super::avx512::leaves(eight, out) }));
        }
    }
    #[cfg(target_arch = "x86_64")]
    if cpu.has_avx2() {
        for four in leaves[done.len()..].as_chunks().0 {
            // SAFETY: `Cpu` reports AVX2 only after detecting it.
            done.extend(bytes(|out| unsafe { super::avx2::leaves(four, out) }));
        }
    }
    done
}

/// The AVX-512 path's own source on plain integers, for the constant-time check.
#[doc(hidden)]
pub fn kt256_leaves_twin(leaves: &[[u8; LEAF_LEN]; 8]) -> [[u8; 64]; 8] {
    bytes(|out| hash::<[u64; 8], 8>(leaves, out))
}

fn bytes<const N: usize>(hash: impl FnOnce(&mut Values<N>)) -> [[u8; 64]; N] {
    let (mut words, mut values) = ([[0; N]; 8], [[0; 64]; N]);
    hash(&mut words);
    for (leaf, value) in values.iter_mut().enumerate() {
        for (bytes, word) in value.as_chunks_mut().0.iter_mut().zip(&words) {
            *bytes = word[leaf].to_le_bytes();
        }
    }
    values
}

#[inline(always)]
pub(super) fn hash<L: Lanes<N>, const N: usize>(leaves: &[Leaf; N], out: &mut Values<N>) {
    const BLOCKS: usize = LEAF_LEN / RATE;
    const { assert!(LEAF_LEN % RATE == 4 * 8) };
    let mut state = [L::splat(0); 25];
    // Written out, so that no word of the state has a variable index, which would keep it in memory.
    macro_rules! absorb {
        ($block:expr, $($word:literal)*) => {$(
            let [first, second] = pair::<L, N>(leaves, $block * RATE + 8 * $word);
            state[$word] = state[$word].xor(first);
            state[$word + 1] = state[$word + 1].xor(second);
        )*};
    }
    for block in 0..BLOCKS {
        absorb!(block, 0 2 4 6 8 10 12 14);
        state[16] = state[16].xor(pair::<L, N>(leaves, block * RATE + 8 * 15)[1]);
        L::permute(&mut state, ROUNDS);
    }
    absorb!(BLOCKS, 0 2);
    state[4] = state[4].xor(L::splat(0x0b));
    state[16] = state[16].xor(L::splat(1 << 63));
    L::permute(&mut state, ROUNDS);
    for (out, word) in out.iter_mut().zip(&state) {
        *out = word.words();
    }
}

#[inline(always)]
fn pair<L: Lanes<N>, const N: usize>(leaves: &[Leaf; N], offset: usize) -> [L; 2] {
    L::pair(|leaf| &leaves[leaf][offset..offset + 16].as_chunks().0[0])
}

#[cfg(test)]
mod tests {
    use alloc::vec;

    use turboshake::CTurboShake256;
    use turboshake::digest::{ExtendableOutput, Update};
    use twinlock_testkit::noise;

    use super::*;

    fn library(leaf: &Leaf) -> [u8; 64] {
        let mut value = [0; 64];
        (CTurboShake256::<0x0b>::default().chain(leaf)).finalize_xof_into(&mut value);
        value
    }

    #[test]
    fn every_width_and_the_twin_give_the_librarys_values() {
        const LEN: usize = 23 * LEAF_LEN;
        let extremes = [vec![0; LEN + 1], vec![0xff; LEN + 1]];
        for data in (0..3).map(|seed| noise(seed, LEN + 1)).chain(extremes) {
            // Off any alignment.
            let leaves = data[1..].as_chunks().0;
            let expected = Vec::from_iter(leaves.iter().map(library));
            assert_eq!(kt256_leaves_twin(&leaves.as_chunks().0[0]), expected[..8]);
            assert!(kt256_leaves(Cpu::PORTABLE, leaves).is_empty());
            // With AVX-512, an odd four go through AVX2.
            for cpu in [Cpu::detect(), Cpu::detect().without_avx512()] {
                for count in 0..=leaves.len() {
                    let taken = count / 4 * 4 * usize::from(cpu.has_avx2());
                    assert_eq!(kt256_leaves(cpu, &leaves[..count]), expected[..taken]);
                }
            }
        }
    }
}
