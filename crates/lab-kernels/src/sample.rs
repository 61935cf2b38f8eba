//! The matrix and the noise of K-PKE, four polynomials at a time.

use alloc::vec;
use alloc::vec::Vec;

use twinlock_kernels::cpu::Cpu;

use crate::poly::Poly;
use crate::shake4::Shake4;

/// The k×k matrix Â or its transpose, row by row (FIPS 203 Algorithms 13 and 14).
pub(crate) fn matrix(cpu: Cpu, rho: &[u8; 32], k: usize, transposed: bool) -> Vec<Poly> {
    const RATE: usize = 168;
    let mut suffixes = [[0; 2]; 16];
    let positions = (0..k as u8).flat_map(|i| (0..k as u8).map(move |j| (i, j)));
    for (suffix, (i, j)) in suffixes.iter_mut().zip(positions) {
        *suffix = if transposed { [i, j] } else { [j, i] };
    }
    let mut matrix = vec![Poly::ZERO; k * k];
    let mut bytes = [[0; 3 * RATE]; 4];
    for (group, polys) in matrix.chunks_mut(4).enumerate() {
        let mut shake = Shake4::<RATE>::new(cpu, rho, &suffixes[4 * group..][..polys.len()]);
        let mut filled = [0; 4];
        // Three blocks are enough for 99 polynomials in 100.
        let mut blocks = 3;
        while filled[..polys.len()].iter().any(|&count| count < 256) {
            for block in 0..blocks {
                shake.squeeze(&mut bytes, block * RATE);
            }
            for ((poly, filled), bytes) in polys.iter_mut().zip(&mut filled).zip(&bytes) {
                *filled = poly.accept_uniform(cpu, *filled, &bytes[..blocks * RATE]);
            }
            blocks = 1;
        }
    }
    matrix
}

/// `count` noise polynomials from PRF(seed, 0), PRF(seed, 1) and so on.
/// The first `wide` of them have η = 3, the others η = 2.
pub(crate) fn noise(cpu: Cpu, seed: &[u8; 32], count: usize, wide: usize) -> Vec<Poly> {
    const RATE: usize = 136;
    let mut noise = vec![Poly::ZERO; count];
    let mut bytes = [[0; 2 * RATE]; 4];
    for (group, polys) in noise.chunks_mut(4).enumerate() {
        let first = 4 * group;
        let nonces = [0, 1, 2, 3].map(|i| [(first + i) as u8]);
        let mut shake = Shake4::<RATE>::new(cpu, seed, &nonces[..polys.len()]);
        shake.squeeze(&mut bytes, 0);
        if first < wide {
            shake.squeeze(&mut bytes, RATE);
        }
        for (nonce, (poly, bytes)) in (first..).zip(polys.iter_mut().zip(&bytes)) {
            if nonce < wide {
                poly.binomial::<6>(cpu, &bytes[..192]);
            } else {
                poly.binomial::<4>(cpu, &bytes[..128]);
            }
        }
    }
    crate::wipe(bytes.as_flattened_mut());
    noise
}
