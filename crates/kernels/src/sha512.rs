//! SHA-512's compression (FIPS 180-4 §6.4.2) with AVX2 and BMI2.
//!
//! The rounds are serial, and run in ordinary registers. Meanwhile the vector unit expands the
//! next four blocks, one in each lane.

use core::arch::x86_64::*;

use zeroize::Zeroizing;

use crate::cpu::Cpu;

/// One block of the message.
pub type Block = [u8; 128];
/// For each round, a word of each of four blocks.
type Words = [[u64; 4]; 80];

/// FIPS 180-4 §4.2.3.
#[rustfmt::skip]
static K: [u64; 80] = [
    0x428a2f98d728ae22, 0x7137449123ef65cd, 0xb5c0fbcfec4d3b2f, 0xe9b5dba58189dbbc,
    0x3956c25bf348b538, 0x59f111f1b605d019, 0x923f82a4af194f9b, 0xab1c5ed5da6d8118,
    0xd807aa98a3030242, 0x12835b0145706fbe, 0x243185be4ee4b28c, 0x550c7dc3d5ffb4e2,
    0x72be5d74f27b896f, 0x80deb1fe3b1696b1, 0x9bdc06a725c71235, 0xc19bf174cf692694,
    0xe49b69c19ef14ad2, 0xefbe4786384f25e3, 0x0fc19dc68b8cd5b5, 0x240ca1cc77ac9c65,
    0x2de92c6f592b0275, 0x4a7484aa6ea6e483, 0x5cb0a9dcbd41fbd4, 0x76f988da831153b5,
    0x983e5152ee66dfab, 0xa831c66d2db43210, 0xb00327c898fb213f, 0xbf597fc7beef0ee4,
    0xc6e00bf33da88fc2, 0xd5a79147930aa725, 0x06ca6351e003826f, 0x142929670a0e6e70,
    0x27b70a8546d22ffc, 0x2e1b21385c26c926, 0x4d2c6dfc5ac42aed, 0x53380d139d95b3df,
    0x650a73548baf63de, 0x766a0abb3c77b2a8, 0x81c2c92e47edaee6, 0x92722c851482353b,
    0xa2bfe8a14cf10364, 0xa81a664bbc423001, 0xc24b8b70d0f89791, 0xc76c51a30654be30,
    0xd192e819d6ef5218, 0xd69906245565a910, 0xf40e35855771202a, 0x106aa07032bbd1b8,
    0x19a4c116b8d2d0c8, 0x1e376c085141ab53, 0x2748774cdf8eeb99, 0x34b0bcb5e19b48a8,
    0x391c0cb3c5c95a63, 0x4ed8aa4ae3418acb, 0x5b9cca4f7763e373, 0x682e6ff3d6b2b8a3,
    0x748f82ee5defb2fc, 0x78a5636f43172f60, 0x84c87814a1f0ab72, 0x8cc702081a6439ec,
    0x90befffa23631e28, 0xa4506cebde82bde9, 0xbef9a3f7b2c67915, 0xc67178f2e372532b,
    0xca273eceea26619c, 0xd186b8c721c0c207, 0xeada7dd6cde0eb1e, 0xf57d4f7fee6ed178,
    0x06f067aa72176fba, 0x0a637dc5a2c898a6, 0x113f9804bef90dae, 0x1b710b35131c471b,
    0x28db77f523047d84, 0x32caab7b40c72493, 0x3c9ebe0a15c9bebc, 0x431d67c49c100d4c,
    0x4cc5d4becb3e42b6, 0x597f299cfc657e2a, 0x5fcb6fab3ad6faec, 0x6c44198c4a475817,
];

/// Takes blocks into `state`, four at a time, and gives back the rest: all, without AVX2.
pub fn compress<'a>(cpu: Cpu, state: &mut [u64; 8], blocks: &'a [Block]) -> &'a [Block] {
    let (groups, rest) = blocks.as_chunks();
    if groups.is_empty() || !cpu.has_avx2() {
        return blocks;
    }
    // SAFETY: `Cpu` has shown the instructions.
    unsafe { compress_groups(state, groups) };
    rest
}

#[target_feature(enable = "avx2,bmi1,bmi2")]
fn compress_groups(state: &mut [u64; 8], groups: &[[Block; 4]]) {
    let mut storage = Zeroizing::new([[[0; 4]; 80]; 3]);
    // The last two are with the round constants added.
    let [words, mut now, mut next] = storage.each_mut();
    load(words, now, &groups[0]);
    (16..80).for_each(|t| expand(words, now, t));
    for index in 0..groups.len() {
        // The last group is expanded twice, in time that is spare.
        load(words, next, &groups[(index + 1).min(groups.len() - 1)]);
        let mut t = 16;
        for lane in 0..4 {
            let mut v = *state;
            for eight in now.as_chunks::<8>().0 {
                if (16..79).contains(&t) {
                    expand(words, next, t);
                    expand(words, next, t + 1);
                    t += 2;
                }
                let two = |v, i: usize| round(round(v, eight[i][lane]), eight[i + 1][lane]);
                v = two(two(two(two(v, 0), 2), 4), 6);
            }
            *state = core::array::from_fn(|i| state[i].wrapping_add(v[i]));
        }
        (now, next) = (next, now);
    }
}

#[inline(always)]
fn round([a, b, c, d, e, f, g, h]: [u64; 8], word: u64) -> [u64; 8] {
    let t1 = (h.wrapping_add(word).wrapping_add(((f ^ g) & e) ^ g))
        .wrapping_add(e.rotate_right(14) ^ e.rotate_right(18) ^ e.rotate_right(41));
    let t2 = (a.rotate_right(28) ^ a.rotate_right(34) ^ a.rotate_right(39))
        .wrapping_add(((a ^ b) & (b ^ c)) ^ b);
    [t1.wrapping_add(t2), a, b, c, d.wrapping_add(t1), e, f, g]
}

#[inline]
#[target_feature(enable = "avx2")]
fn load(words: &mut Words, sums: &mut Words, blocks: &[Block; 4]) {
    for t in 0..16 {
        let word = |lane: usize| u64::from_be_bytes(blocks[lane].as_chunks().0[t]);
        set(words, sums, t, vector([word(0), word(1), word(2), word(3)]));
    }
}

#[inline]
#[target_feature(enable = "avx2")]
fn expand(words: &mut Words, sums: &mut Words, t: usize) {
    macro_rules! sigma {
        ($x:expr, $first:literal, $second:literal, $shift:literal) => {{
            let x = vector($x);
            let right = _mm256_xor_si256(
                _mm256_srli_epi64::<$first>(x),
                _mm256_srli_epi64::<$second>(x),
            );
            let left = _mm256_xor_si256(
                _mm256_slli_epi64::<{ 64 - $first }>(x),
                _mm256_slli_epi64::<{ 64 - $second }>(x),
            );
            _mm256_xor_si256(
                _mm256_xor_si256(right, left),
                _mm256_srli_epi64::<$shift>(x),
            )
        }};
    }
    let plain = _mm256_add_epi64(vector(words[t - 16]), vector(words[t - 7]));
    let mixed = _mm256_add_epi64(
        sigma!(words[t - 15], 1, 8, 7),
        sigma!(words[t - 2], 19, 61, 6),
    );
    set(words, sums, t, _mm256_add_epi64(plain, mixed));
}

#[inline]
#[target_feature(enable = "avx2")]
fn set(words: &mut Words, sums: &mut Words, t: usize, word: __m256i) {
    let sum = _mm256_add_epi64(word, _mm256_set1_epi64x(K[t] as i64));
    // SAFETY: the sizes are the same, and any bits are valid.
    [words[t], sums[t]] =
        unsafe { core::mem::transmute::<[__m256i; 2], [[u64; 4]; 2]>([word, sum]) };
}

#[inline(always)]
fn vector(lanes: [u64; 4]) -> __m256i {
    // SAFETY: the sizes are the same, and any bits are valid.
    unsafe { core::mem::transmute(lanes) }
}
