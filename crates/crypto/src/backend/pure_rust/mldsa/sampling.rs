//! Polynomials from seeds (FIPS 204 §7.3).

use shake::{ExtendableOutput, Update, XofReader};
use twinlock_kernels::sponge::{Shake128, Shake256, Shake256Reader};
use zeroize::Zeroizing;

use super::ParameterSet;
use super::ring::{self, N, Poly, Q};

/// The standard's H of the parts, one after another.
pub fn h(parts: &[&[u8]]) -> Shake256Reader {
    let mut state = Shake256::default();
    parts.iter().for_each(|part| state.update(part));
    state.finalize_xof()
}

impl ParameterSet {
    /// Sets the k rows of `product` to A times a vector, ready for [`ring::inverse_ntt`] and
    /// below l Q in size. `element` writes one element of the vector, below Q in size.
    pub(super) fn matrix_times(
        &self,
        rho: &[u8],
        product: &mut [Poly],
        mut element: impl FnMut(usize, &mut Poly),
    ) {
        product.fill([0; N]);
        let mut factor = Zeroizing::new([0; N]);
        for column in 0..self.l {
            element(column, &mut factor);
            ring::ntt(&mut factor);
            for (row, sum) in product.iter_mut().enumerate() {
                add_entry_times(rho, [column as u8, row as u8], &factor, sum);
            }
        }
    }

    /// Algorithm 31, with the seed that Algorithm 33 gives element `index` of s1 and s2.
    pub(super) fn sample_short(&self, seed: &[u8], index: usize, s: &mut Poly) {
        let mut stream = h(&[seed, &(index as u16).to_le_bytes()]);
        let (mut byte, mut filled) = (Zeroizing::new([0]), 0);
        let limit = if self.eta == 2 { 15 } else { 9 };
        while filled < N {
            stream.read(&mut *byte);
            for half in [byte[0] & 15, byte[0] >> 4].map(i32::from) {
                if half < limit && filled < N {
                    // Below 15, 13 x / 64 is x / 5.
                    let fives = if self.eta == 2 { (13 * half) >> 6 } else { 0 };
                    s[filled] = self.eta - (half - 5 * fives);
                    filled += 1;
                }
            }
        }
    }

    /// One element of Algorithm 34's y.
    pub(super) fn sample_mask(&self, seed: &[u8], counter: usize, y: &mut Poly) {
        let packing = self.response_packing();
        let mut bytes = Zeroizing::new([0; 20 * N / 8]);
        h(&[seed, &(counter as u16).to_le_bytes()]).read(&mut bytes[..packing.len()]);
        packing.unpack(&*bytes, 0, y);
    }

    /// The NTT of Algorithm 29's challenge.
    pub(super) fn challenge(&self, commitment: &[u8]) -> Poly {
        let mut stream = h(&[commitment]);
        let mut signs = [0; 8];
        stream.read(&mut signs);
        let (mut c, mut signs) = ([0; N], u64::from_le_bytes(signs));
        for i in N - self.tau..N {
            let j = loop {
                let mut byte = [0];
                stream.read(&mut byte);
                if usize::from(byte[0]) <= i {
                    break usize::from(byte[0]);
                }
            };
            c[i] = c[j];
            c[j] = 1 - 2 * (signs & 1) as i32;
            signs >>= 1;
        }
        ring::ntt(&mut c);
        c
    }
}

/// Samples one entry of A (Algorithm 30), which is public, and adds it times `factor` to `sum`.
fn add_entry_times(rho: &[u8], place: [u8; 2], factor: &Poly, sum: &mut Poly) {
    let mut state = Shake128::default();
    state.update(rho);
    state.update(&place);
    let mut stream = state.finalize_xof();
    let (mut block, mut filled) = ([0; 168], 0);
    while filled < N {
        stream.read(&mut block);
        // Three words hold four candidates.
        for words in block.as_chunks::<4>().0.as_chunks::<3>().0 {
            let word = |i: usize| u32::from_le_bytes(words[i]);
            let field = |bits: u32| (bits & 0x7f_ffff) as i32;
            let (a, b) = (field(word(0)), field(word(0) >> 24 | word(1) << 8));
            let (c, d) = (field(word(1) >> 16 | word(2) << 16), field(word(2) >> 8));
            // All but one four in 250 are taken whole, which spares the checks of each.
            if filled <= N - 4 && a < Q && b < Q && c < Q && d < Q {
                sum[filled] += ring::multiply(a, factor[filled]);
                sum[filled + 1] += ring::multiply(b, factor[filled + 1]);
                sum[filled + 2] += ring::multiply(c, factor[filled + 2]);
                sum[filled + 3] += ring::multiply(d, factor[filled + 3]);
                filled += 4;
                continue;
            }
            for candidate in [a, b, c, d] {
                if candidate < Q && filled < N {
                    sum[filled] += ring::multiply(candidate, factor[filled]);
                    filled += 1;
                }
            }
            if filled == N {
                return;
            }
        }
    }
}
