//! Signing and verifying (FIPS 204 Algorithms 2, 3, 7 and 8).

use alloc::{vec, vec::Vec};

use shake::{ExtendableOutput, Update, XofReader};
use twinlock_kernels::{lattice::Packing, sponge::Shake256};
use zeroize::Zeroizing;

use super::hints::{pack_hints, unpack_hints};
use super::keys::{Parts, T0, T1};
use super::ring::{self, N, Poly, canonical, negative_mask};
use super::rounding::D;
use super::sampling::h;
use super::{MAX_ROWS, ParameterSet};

impl ParameterSet {
    /// `None` if the counter runs out, after thousands of attempts of which one in five should succeed.
    pub(super) fn sign(
        &self,
        key: &[u8],
        context: &[u8],
        message: &[u8],
        random: &[u8; 32],
    ) -> Option<Vec<u8>> {
        let key = self.parts(key);
        let mu = representative(key.tr, context, message);
        let mut mask_seed = Zeroizing::new([0; 64]);
        h(&[key.k, random, &mu]).read(&mut *mask_seed);

        // A rejected z would give the key away. Each is overwritten by the next.
        let mut signature = Zeroizing::new(vec![0; self.signature_len()]);
        let mut counters = (0..usize::from(u16::MAX) - self.l).step_by(self.l);
        counters.find(|kappa| {
            let mask = |column, y: &mut Poly| self.sample_mask(&*mask_seed, kappa + column, y);
            self.attempt(&key, &mu, mask, &mut signature)
        })?;
        Some(core::mem::take(&mut *signature))
    }

    /// One turn of Algorithm 7's loop. It makes every check before it looks at any.
    fn attempt(
        &self,
        key: &Parts<'_>,
        mu: &[u8],
        mask: impl Fn(usize, &mut Poly),
        signature: &mut [u8],
    ) -> bool {
        let (commitment, rest) = signature.split_at_mut(self.commitment_len);
        let (response, packed_hints) = rest.split_at_mut(self.response_len());
        let (short, rounding) = (self.short_packing(), &self.rounding);
        let mut first = Zeroizing::new([0; N]);
        let mut second = Zeroizing::new([0; N]);

        let mut w = Zeroizing::new([[0; N]; MAX_ROWS]);
        let w = &mut w[..self.k];
        self.matrix_times(key.rho, w, &mask);
        let mut hash = Shake256::default().chain(mu);
        for w in w.iter_mut() {
            ring::inverse_ntt(w);
            for (w1, w) in first.iter_mut().zip(w) {
                *w1 = rounding.decompose(canonical(*w)).0;
            }
            self.absorb_high_bits(&mut hash, &first);
        }
        hash.finalize_xof().read(commitment);
        let c = Zeroizing::new(self.challenge(commitment));

        // z = y + c s1.
        let mut faults = 0;
        let packing = self.response_packing();
        for (column, out) in response.chunks_exact_mut(packing.len()).enumerate() {
            let (z, cs1) = (&mut *first, &mut *second);
            mask(column, z);
            short.unpack(key.short, column, cs1);
            ring::multiply_by(cs1, &c);
            z.iter_mut().zip(cs1).for_each(|(z, cs1)| *z += *cs1);
            faults |= ring::reaches(z, self.gamma1 - self.beta());
            packing.pack(z, out);
        }

        // With r = w - c s2, a hint marks where adding c t0 changes r's high bits.
        let mut hints = Zeroizing::new([[0; N]; MAX_ROWS]);
        let mut hint_count = 0;
        for (row, (w, hints)) in w.iter_mut().zip(&mut *hints).enumerate() {
            let (cs2, ct0) = (&mut *first, &mut *second);
            short.unpack(key.short, self.l + row, cs2);
            ring::multiply_by(cs2, &c);
            T0.unpack(key.t0, row, ct0);
            ring::multiply_by(ct0, &c);
            for i in 0..N {
                let r = w[i] - cs2[i];
                let (r1, r0) = rounding.decompose(canonical(r));
                let change = r1 ^ rounding.decompose(canonical(r + ct0[i])).0;
                hints[i] = (negative_mask(-change) & 1) as u8;
                hint_count += i32::from(hints[i]);
                w[i] = r0;
            }
            faults |= ring::reaches(w, rounding.gamma2 - self.beta());
            faults |= ring::reaches(ct0, rounding.gamma2);
        }
        faults |= negative_mask(self.omega as i32 - hint_count);

        if faults == 0 {
            pack_hints(&hints[..self.k], self.omega, packed_hints);
        }
        faults == 0
    }

    /// All input is public, and the time varies.
    pub(super) fn verify(
        &self,
        key: &[u8],
        context: &[u8],
        message: &[u8],
        signature: &[u8],
    ) -> bool {
        let (rho, t1) = key.split_at(32);
        let (commitment, rest) = signature.split_at(self.commitment_len);
        let (response, packed_hints) = rest.split_at(self.response_len());
        let mut hints = [&[][..]; MAX_ROWS];
        if !unpack_hints(packed_hints, self.omega, &mut hints) {
            return false;
        }

        let (mut w, mut faults) = ([[0; N]; MAX_ROWS], 0);
        let w = &mut w[..self.k];
        self.matrix_times(rho, w, |column, z| {
            self.response_packing().unpack(response, column, z);
            faults |= ring::reaches(z, self.gamma1 - self.beta());
        });
        if faults != 0 {
            return false;
        }

        // w = A z - c t1 2^d.
        let mut tr = [0; 64];
        h(&[key]).read(&mut tr);
        let mut hash = Shake256::default().chain(representative(&tr, context, message));
        let (c, mut t) = (self.challenge(commitment), [0; N]);
        for (row, w) in w.iter_mut().enumerate() {
            T1.unpack(t1, row, &mut t);
            t.iter_mut().for_each(|t| *t <<= D);
            ring::ntt(&mut t);
            for i in 0..N {
                w[i] -= ring::multiply(c[i], t[i]);
            }
            ring::inverse_ntt(w);
            let w1 = &mut t;
            for (w1, w) in w1.iter_mut().zip(&*w) {
                *w1 = self.rounding.use_hint(false, canonical(*w));
            }
            for i in hints[row].iter().copied().map(usize::from) {
                w1[i] = self.rounding.use_hint(true, canonical(w[i]));
            }
            self.absorb_high_bits(&mut hash, w1);
        }
        let mut expected = [0; 64];
        hash.finalize_xof().read(&mut expected);
        expected[..self.commitment_len] == *commitment
    }

    /// One row of Algorithm 28.
    pub(super) fn absorb_high_bits(&self, hash: &mut Shake256, w1: &Poly) {
        let packing = Packing::unsigned(self.rounding.steps - 1);
        let mut bytes = Zeroizing::new([0; 6 * N / 8]);
        packing.pack(w1, &mut *bytes);
        hash.update(&bytes[..packing.len()]);
    }

    pub(super) fn response_packing(&self) -> Packing {
        Packing::signed(self.gamma1 - 1, self.gamma1)
    }

    fn response_len(&self) -> usize {
        self.l * self.response_packing().len()
    }

    fn signature_len(&self) -> usize {
        self.commitment_len + self.response_len() + self.omega + self.k
    }

    fn beta(&self) -> i32 {
        self.tau as i32 * self.eta
    }
}

/// μ, for the pure form of ML-DSA. The context holds at most 255 bytes.
fn representative(tr: &[u8], context: &[u8], message: &[u8]) -> [u8; 64] {
    let mut mu = [0; 64];
    h(&[tr, &[0, context.len() as u8], context, message]).read(&mut mu);
    mu
}
