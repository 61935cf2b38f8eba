//! The key stream (RFC 8439 §2.3).
//!
//! A register holds one row of four blocks. Six such sets fit in the registers, which hides the
//! instructions' latency, and their 24 blocks are just what a packet of 1420 bytes needs.

use crate::lanes::Lanes;

pub(super) const BLOCK_LEN: usize = 64;
/// The most blocks that are made at once.
pub(super) const BATCH: usize = 24;

/// The rows of the next four blocks.
pub(super) struct ChaCha20<L>([L; 4]);

impl<L: Lanes> ChaCha20<L> {
    #[inline(always)]
    pub(super) fn new(key: &[u8; 32], nonce: &[u8; 12]) -> Self {
        const FIRST: [u64; 8] = [0, 1, 0, 1, 0, 1, 0, 1];
        let constant = L::load_padded(0, b"expand 32-byte k");
        let (key, nonce) = (L::load_padded(0, key), L::load_padded(4, nonce));
        let counters = L::new([0, 0, 1, 0, 2, 0, 3, 0]);
        Self([
            constant.pick(constant, FIRST),
            key.pick(key, FIRST),
            key.pick(key, [2, 3, 2, 3, 2, 3, 2, 3]),
            nonce.pick(nonce, FIRST).add_words(counters),
        ])
    }

    /// Makes the next batch, or for the last, at least its first `len` bytes.
    #[inline(always)]
    pub(super) fn fill(&mut self, stream: &mut [L; BATCH], len: usize) {
        match len.div_ceil(4 * BLOCK_LEN) {
            ..=1 => self.sets::<1>(stream),
            2..=3 => self.sets::<3>(stream),
            4.. => self.sets::<6>(stream),
        }
    }

    #[inline(always)]
    fn sets<const N: usize>(&mut self, stream: &mut [L; BATCH]) {
        let four = L::new([4, 0, 4, 0, 4, 0, 4, 0]);
        let mut sets = [self.0; N];
        for i in 1..N {
            sets[i][3] = sets[i - 1][3].add_words(four);
        }
        for _ in 0..10 {
            // Row 1 is finished last, so the others turn around it.
            round::<L, N, 0x93, 0x39>(&mut sets);
            round::<L, N, 0x39, 0x93>(&mut sets);
        }
        for (mut rows, blocks) in sets.into_iter().zip(stream.as_chunks_mut().0) {
            for (row, initial) in rows.iter_mut().zip(self.0) {
                *row = row.add_words(initial);
            }
            *blocks = transpose(rows);
            self.0[3] = self.0[3].add_words(four);
        }
    }
}

/// A quarter round on each column, then the turns of rows 0, 2 and 3 that make
/// diagonals of columns, or columns of diagonals.
#[inline(always)]
fn round<L: Lanes, const N: usize, const A: i32, const C: i32>(sets: &mut [[L; 4]; N]) {
    step::<L, N, 16>(sets, [0, 1, 3]);
    step::<L, N, 12>(sets, [2, 3, 1]);
    step::<L, N, 8>(sets, [0, 1, 3]);
    step::<L, N, 7>(sets, [2, 3, 1]);
    for [a, _, c, d] in sets {
        *a = a.shuffle_words::<A>();
        *d = d.shuffle_words::<0x4e>();
        *c = c.shuffle_words::<C>();
    }
}

/// `x += y; z ^= x; z <<<= LEFT`.
#[inline(always)]
fn step<L: Lanes, const N: usize, const LEFT: i32>(sets: &mut [[L; 4]; N], [x, y, z]: [usize; 3]) {
    for rows in sets {
        rows[x] = rows[x].add_words(rows[y]);
        rows[z] = rows[z].xor(rows[x]).rotate_words::<LEFT>();
    }
}

/// From four rows of four blocks to four blocks of four rows.
#[inline(always)]
fn transpose<L: Lanes>([a, b, c, d]: [L; 4]) -> [L; 4] {
    const EVEN: [u64; 8] = [0, 1, 4, 5, 8, 9, 12, 13];
    const ODD: [u64; 8] = [2, 3, 6, 7, 10, 11, 14, 15];
    let (ab_even, ab_odd) = (a.pick(b, EVEN), a.pick(b, ODD));
    let (cd_even, cd_odd) = (c.pick(d, EVEN), c.pick(d, ODD));
    [
        ab_even.pick(cd_even, EVEN),
        ab_odd.pick(cd_odd, EVEN),
        ab_even.pick(cd_even, ODD),
        ab_odd.pick(cd_odd, ODD),
    ]
}
