//! ML-KEM's polynomials (FIPS 203 §4.2 and §4.3). Only sampling the matrix, which is public,
//! takes variable time. Nothing divides, and nothing selects between values.

use shake::{ExtendableOutput, Update, XofReader};
use zeroize::Zeroizing;

use crate::lattice::{Modulus, N, Packing, Poly, Ring};
use crate::sponge::interleaved::{Shake128, Shake256};

pub const Q: i32 = 3329;
/// Coefficients as they are in a key.
pub const WHOLE: Packing = Packing::unsigned(Q - 1);

static RING: Ring = Ring::new(Q, 17, 7);
const MODULUS: Modulus = Modulus::new(Q);

/// Algorithm 9. Input: below Q in size. Output: below 5 Q.
pub fn ntt(w: &mut Poly) {
    RING.ntt(w);
}

/// Algorithm 10. Input: anything. Output: below Q in size.
pub fn inverse_ntt(w: &mut Poly) {
    // The ring's transform expects a factor of 1 / 2^32, which these products lack.
    MODULUS.scale(w, 1);
    RING.inverse_ntt(w);
}

/// Adds Algorithm 11's product to `sum`, which grows by less than 2^28.
/// Input: `a` below 2^12 in size, and `b` below 5 Q.
#[inline(never)]
pub fn add_product(sum: &mut Poly, a: &Poly, b: &Poly) {
    let quads = a.as_chunks::<4>().0.iter().zip(b.as_chunks::<4>().0);
    let sums = sum.as_chunks_mut::<4>().0.iter_mut();
    for ((sum, (a, b)), &zeta) in sums.zip(quads).zip(RING.last_zetas()) {
        // Two neighbouring factors are X^2 - ζ and X^2 + ζ.
        sum[0] += a[0] * b[0] + a[1] * MODULUS.multiply(zeta, b[1]);
        sum[1] += a[0] * b[1] + a[1] * b[0];
        sum[2] += a[2] * b[2] - a[3] * MODULUS.multiply(zeta, b[3]);
        sum[3] += a[2] * b[3] + a[3] * b[2];
    }
}

/// Algorithm 7: the entry of the matrix with these two indices.
#[inline(never)]
pub fn sample_entry(rho: &[u8], indices: [usize; 2], entry: &mut Poly) {
    let mut state = Shake128::default();
    state.update(rho);
    state.update(&indices.map(|index| index as u8));
    let mut stream = state.finalize_xof();
    let (mut block, mut filled) = ([0; 168], 0);
    while filled < N {
        stream.read(&mut block);
        for &[low, middle, high] in block.as_chunks().0 {
            let both = i32::from_le_bytes([low, middle, high, 0]);
            let mut take = |candidate| {
                if candidate < Q && filled < N {
                    entry[filled] = candidate;
                    filled += 1;
                }
            };
            take(both & 0xfff);
            take(both >> 12);
        }
    }
}

/// Algorithm 8 on the PRF's output for `counter`, with `eta` 2 or 3.
#[inline(never)]
pub fn sample_noise(seed: &[u8], counter: usize, eta: u32, noise: &mut Poly) {
    let (mut state, packing) = (Shake256::default(), fields(2 * eta));
    state.update(seed);
    state.update(&[counter as u8]);
    let mut bytes = Zeroizing::new([0; 64 * 3]);
    state.finalize_xof().read(&mut bytes[..packing.len()]);
    packing.unpack(&*bytes, 0, noise);
    let ones = |three_bits: i32| three_bits - (three_bits >> 1) - (three_bits >> 2);
    for c in noise {
        *c = ones(*c & ((1 << eta) - 1)) - ones(*c >> eta);
    }
}

/// Algorithm 5 for 12 bits. Input: anything. `w` is left reduced.
#[inline(never)]
pub fn encode(w: &mut Poly, out: &mut [u8]) {
    shrink(w);
    w.iter_mut().for_each(|c| *c += Q - Q * quotient(*c + Q));
    WHOLE.pack(w, out);
}

/// Compresses to `bits`, at most 11, and encodes. Input: anything. `w` is overwritten.
#[inline(never)]
pub fn compress(w: &mut Poly, bits: u32, out: &mut [u8]) {
    shrink(w);
    // Adding Q adds 2^bits to the result, and packing cuts that off.
    w.iter_mut()
        .for_each(|c| *c = quotient(((*c + Q) << bits) + Q / 2));
    fields(bits).pack(w, out);
}

/// Decodes and decompresses polynomial number `index` of `bytes`. Output: below Q.
#[inline(never)]
pub fn decompress(bytes: &[u8], index: usize, bits: u32, w: &mut Poly) {
    // A compiler that knew `bits` to be 1 could branch on each bit of the message.
    let bits = core::hint::black_box(bits);
    fields(bits).unpack(bytes, index, w);
    w.iter_mut()
        .for_each(|c| *c = (*c * Q + (1 << (bits - 1))) >> bits);
}

fn fields(bits: u32) -> Packing {
    Packing::unsigned((1 << bits) - 1)
}

/// The same modulo Q, and below Q in size.
fn shrink(w: &mut Poly) {
    MODULUS.scale(w, ((1_i64 << 32) % Q as i64) as i32);
}

/// `n / Q`, for `n` in `0..2^28`.
#[inline(always)]
pub fn quotient(n: i32) -> i32 {
    const RECIPROCAL: u64 = (1_u64 << 40).div_ceil(Q as u64);
    ((u64::from(n as u32) * RECIPROCAL) >> 40) as i32
}
