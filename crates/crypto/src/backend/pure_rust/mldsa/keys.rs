//! Key generation (FIPS 204 Algorithm 6), on the encoded private key.

use alloc::{vec, vec::Vec};

use shake::XofReader;
use twinlock_kernels::lattice::Packing;
use zeroize::Zeroizing;

use super::ring::{self, N};
use super::rounding::{D, power2round};
use super::sampling::h;
use super::{MAX_ROWS, ParameterSet};
use crate::Secret;

pub const T1: Packing = Packing::unsigned(1023);
pub const T0: Packing = Packing::signed((1 << (D - 1)) - 1, 1 << (D - 1));

/// ρ, K and tr come before a private key's polynomials.
const HEADER_LEN: usize = 32 + 32 + 64;

/// The parts of a private key (Algorithm 24).
pub struct Parts<'a> {
    pub rho: &'a [u8],
    pub k: &'a [u8],
    pub tr: &'a [u8],
    /// s1, then s2.
    pub short: &'a [u8],
    pub t0: &'a [u8],
}

impl ParameterSet {
    pub(super) fn short_packing(&self) -> Packing {
        Packing::signed(self.eta, self.eta)
    }

    pub(super) fn parts<'a>(&self, key: &'a [u8]) -> Parts<'a> {
        let (short, t0) = key[HEADER_LEN..].split_at(self.short_len());
        Parts {
            rho: &key[..32],
            k: &key[32..64],
            tr: &key[64..HEADER_LEN],
            short,
            t0,
        }
    }

    /// A private key with all but tr and t0.
    pub(super) fn expand_seed(&self, seed: &[u8; 32]) -> Secret {
        let mut key = Secret::zeroed(HEADER_LEN + self.short_len() + self.k * T0.len());
        let (header, short) = key.expose_mut().split_at_mut(HEADER_LEN);
        let mut short_seed = Zeroizing::new([0; 64]);
        let mut stream = h(&[seed, &[self.k as u8, self.l as u8]]);
        stream.read(&mut header[..32]);
        stream.read(&mut *short_seed);
        stream.read(&mut header[32..64]);

        let (packing, mut s) = (self.short_packing(), Zeroizing::new([0; N]));
        for (index, out) in (0..self.l + self.k).zip(short.chunks_exact_mut(packing.len())) {
            self.sample_short(&*short_seed, index, &mut s);
            packing.pack(&s, out);
        }
        key
    }

    /// Writes a private key's tr and t0 from its other parts, and returns the public key.
    pub(super) fn complete_key(&self, key: &mut [u8]) -> Vec<u8> {
        let (header, rest) = key.split_at_mut(HEADER_LEN);
        let (short, t0) = rest.split_at_mut(self.short_len());
        let (rho, packing) = (&header[..32], self.short_packing());
        let mut t = Zeroizing::new([[0; N]; MAX_ROWS]);
        let t = &mut t[..self.k];
        self.matrix_times(rho, t, |column, s1| packing.unpack(short, column, s1));

        let mut public = vec![0; 32 + self.k * T1.len()];
        public[..32].copy_from_slice(rho);
        let mut low = Zeroizing::new([0; N]);
        for (row, high) in t.iter_mut().enumerate() {
            ring::inverse_ntt(high);
            packing.unpack(short, self.l + row, &mut low);
            for (high, low) in high.iter_mut().zip(&mut *low) {
                (*high, *low) = power2round(ring::canonical(*high + *low));
            }
            T1.pack(high, &mut public[32 + row * T1.len()..]);
            T0.pack(&low, &mut t0[row * T0.len()..]);
        }
        h(&[&public]).read(&mut header[64..]);
        public
    }

    /// Whether s1 and s2 are within η. Their fields have room for more.
    pub(super) fn is_short(&self, key: &[u8]) -> bool {
        let (mut s, mut faults) = (Zeroizing::new([0; N]), 0);
        for index in 0..self.l + self.k {
            self.short_packing()
                .unpack(self.parts(key).short, index, &mut s);
            faults |= ring::reaches(&s, self.eta + 1);
        }
        faults == 0
    }

    fn short_len(&self) -> usize {
        (self.l + self.k) * self.short_packing().len()
    }
}
