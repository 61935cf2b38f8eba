//! ML-KEM (FIPS 203) in little memory and code, for the Cortex-M4.
//!
//! libcrux takes 50 KB of that core's stack and as much of its flash. Here a key stays packed
//! but for its matrix, and one copy of the code serves every parameter set. No branch or index
//! depends on a secret.

mod poly;
#[cfg(test)]
mod tests;

use alloc::{boxed::Box, vec, vec::Vec};

use shake::{ExtendableOutput, Update, XofReader};
use subtle::{ConditionallySelectable, ConstantTimeEq};
use zeroize::Zeroizing;

use super::{Decapsulate, Encapsulate, Path, SharedSecret};
use crate::lattice::{N, Poly};
use crate::sponge::interleaved::{Shake256, sha3};
use poly::{Q, WHOLE};

/// FIPS 203 Table 2, with its names.
#[derive(Clone, Copy)]
pub(super) struct Compact {
    k: usize,
    eta1: u32,
    du: u32,
    dv: u32,
}

pub(super) static ML_KEM_512: Compact = Compact {
    k: 2,
    eta1: 3,
    du: 10,
    dv: 4,
};
pub(super) static ML_KEM_768: Compact = Compact {
    k: 3,
    eta1: 2,
    du: 10,
    dv: 4,
};
pub(super) static ML_KEM_1024: Compact = Compact {
    k: 4,
    eta1: 2,
    du: 11,
    dv: 5,
};

const ETA2: u32 = 2;
/// The largest k.
const MAX_RANK: usize = 4;

impl Path for Compact {
    /// Algorithms 13 and 16.
    fn generate(&self, seed: &[u8; 64]) -> Box<dyn Decapsulate> {
        let (d, z) = seed.split_at(32);
        let seeds = g(&[d, &[self.k as u8]]);
        let (rho, sigma) = seeds.split_at(32);
        let mut expanded = Zeroizing::new(vec![0; 2 * self.vector_len() + 96]);
        let (secret, rest) = expanded.split_at_mut(self.vector_len());
        let (public, rest) = rest.split_at_mut(self.vector_len() + 32);

        let mut s = Zeroizing::new([[0; N]; MAX_RANK]);
        let s = &mut s[..self.k];
        self.sample_vector(sigma, s);
        let (matrix, mut t) = (self.matrix(rho), Zeroizing::new([0; N]));
        for row in 0..self.k {
            poly::sample_noise(sigma, self.k + row, self.eta1, &mut t);
            poly::ntt(&mut t);
            for (column, s) in s.iter().enumerate() {
                poly::add_product(&mut t, &matrix[row * self.k + column], s);
            }
            poly::encode(&mut t, &mut public[row * WHOLE.len()..]);
        }
        for (row, s) in s.iter_mut().enumerate() {
            poly::encode(s, &mut secret[row * WHOLE.len()..]);
        }
        public[self.vector_len()..].copy_from_slice(rho);
        sha3(&[public], &mut rest[..32]);
        rest[32..].copy_from_slice(z);
        Box::new(Private {
            set: *self,
            expanded,
            matrix,
        })
    }

    /// §7.3.
    fn load_expanded(&self, bytes: &[u8]) -> Option<Box<dyn Decapsulate>> {
        if bytes.len() != 2 * self.vector_len() + 96 {
            return None;
        }
        let key = Private {
            set: *self,
            expanded: Zeroizing::new(bytes.into()),
            matrix: self.matrix(&bytes[2 * self.vector_len()..][..32]),
        };
        let [_, public, hash, _] = key.parts();
        (h(public) == hash).then(|| Box::new(key) as _)
    }

    /// §7.2.
    fn load_public(&self, bytes: &[u8]) -> Option<Box<dyn Encapsulate>> {
        let mut t = [0; N];
        let is_reduced = |row| {
            WHOLE.unpack(bytes, row, &mut t);
            t.iter().all(|&c| c < Q)
        };
        let is_good = bytes.len() == self.vector_len() + 32 && (0..self.k).all(is_reduced);
        is_good.then(|| {
            Box::new(Public {
                set: *self,
                bytes: bytes.into(),
                matrix: self.matrix(&bytes[self.vector_len()..]),
            }) as _
        })
    }
}

impl Compact {
    /// Algorithm 14.
    #[inline(never)]
    fn encrypt(&self, public: &[u8], matrix: &[Poly], message: &[u8], seed: &[u8]) -> Vec<u8> {
        let mut ciphertext = vec![0; self.ciphertext_len()];
        let mut y = Zeroizing::new([[0; N]; MAX_RANK]);
        let y = &mut y[..self.k];
        self.sample_vector(seed, y);

        // u is the matrix's k columns times y, and v is t times y.
        let (mut sum, mut term) = (Zeroizing::new([0; N]), Zeroizing::new([0; N]));
        for column in 0..=self.k {
            let is_v = column == self.k;
            sum.fill(0);
            for (row, y) in y.iter().enumerate() {
                if is_v {
                    WHOLE.unpack(public, row, &mut term);
                    poly::add_product(&mut sum, &term, y);
                } else {
                    poly::add_product(&mut sum, &matrix[row * self.k + column], y);
                }
            }
            poly::inverse_ntt(&mut sum);
            poly::sample_noise(seed, self.k + column, ETA2, &mut term);
            add(&mut sum, &term);
            if is_v {
                poly::decompress(message, 0, 1, &mut term);
                add(&mut sum, &term);
            }
            let out = &mut ciphertext[column * self.u_len()..];
            poly::compress(&mut sum, if is_v { self.dv } else { self.du }, out);
        }
        ciphertext
    }

    /// Algorithm 15.
    #[inline(never)]
    fn decrypt(&self, secret: &[u8], ciphertext: &[u8]) -> Zeroizing<[u8; 32]> {
        let mut polys = Zeroizing::new([[0; N]; 3]);
        let [w, s, c] = &mut *polys;
        for row in 0..self.k {
            poly::decompress(ciphertext, row, self.du, c);
            poly::ntt(c);
            WHOLE.unpack(secret, row, s);
            poly::add_product(w, s, c);
        }
        poly::inverse_ntt(w);
        poly::decompress(&ciphertext[self.k * self.u_len()..], 0, self.dv, c);
        w.iter_mut().zip(c).for_each(|(w, v)| *w = *v - *w);
        let mut message = Zeroizing::new([0; 32]);
        poly::compress(w, 1, &mut *message);
        message
    }

    /// The matrix, row by row. Sampling it is most of the work, so a key keeps it.
    fn matrix(&self, rho: &[u8]) -> Vec<Poly> {
        let mut matrix = vec![[0; N]; self.k * self.k];
        for row in 0..self.k {
            for column in 0..self.k {
                poly::sample_entry(rho, [column, row], &mut matrix[row * self.k + column]);
            }
        }
        matrix
    }

    /// The NTT of s, or of y.
    fn sample_vector(&self, seed: &[u8], vector: &mut [Poly]) {
        for (counter, element) in vector.iter_mut().enumerate() {
            poly::sample_noise(seed, counter, self.eta1, element);
            poly::ntt(element);
        }
    }

    fn vector_len(&self) -> usize {
        self.k * WHOLE.len()
    }

    /// The bytes of one element of u.
    fn u_len(&self) -> usize {
        32 * self.du as usize
    }

    fn ciphertext_len(&self) -> usize {
        self.k * self.u_len() + 32 * self.dv as usize
    }
}

struct Public {
    set: Compact,
    bytes: Vec<u8>,
    matrix: Vec<Poly>,
}

impl Encapsulate for Public {
    /// Algorithm 17.
    fn encapsulate(&self, message: &[u8; 32]) -> (Vec<u8>, SharedSecret) {
        let Self { set, bytes, matrix } = self;
        let derived = g(&[message, &h(bytes)]);
        let ciphertext = set.encrypt(bytes, matrix, message, &derived[32..]);
        (ciphertext, Zeroizing::new(derived.as_chunks().0[0]))
    }
}

struct Private {
    set: Compact,
    expanded: Zeroizing<Vec<u8>>,
    matrix: Vec<Poly>,
}

impl Private {
    /// The secret vector, the public key, its hash, and z.
    fn parts(&self) -> [&[u8]; 4] {
        let (secret, rest) = self.expanded.split_at(self.set.vector_len());
        let (public, rest) = rest.split_at(rest.len() - 64);
        [secret, public, &rest[..32], &rest[32..]]
    }
}

impl Decapsulate for Private {
    fn public_bytes(&self) -> Vec<u8> {
        self.parts()[1].into()
    }

    fn expanded_bytes(&self) -> Zeroizing<Vec<u8>> {
        self.expanded.clone()
    }

    /// Algorithm 18.
    fn decapsulate(&self, ciphertext: &[u8]) -> Option<SharedSecret> {
        let (set, [secret, public, hash, z]) = (self.set, self.parts());
        if ciphertext.len() != set.ciphertext_len() {
            return None;
        }
        let message = set.decrypt(secret, ciphertext);
        let derived = g(&[&*message, hash]);
        let expected = Zeroizing::new(set.encrypt(public, &self.matrix, &*message, &derived[32..]));
        let is_genuine = expected.ct_eq(ciphertext);

        let mut shared = Zeroizing::new([0; 32]);
        let mut rejection = Shake256::default();
        rejection.update(z);
        rejection.update(ciphertext);
        rejection.finalize_xof().read(&mut *shared);
        for (byte, genuine) in shared.iter_mut().zip(&*derived) {
            byte.conditional_assign(genuine, is_genuine);
        }
        Some(shared)
    }
}

fn add(sum: &mut Poly, term: &Poly) {
    sum.iter_mut()
        .zip(term)
        .for_each(|(sum, term)| *sum += term);
}

fn g(parts: &[&[u8]]) -> Zeroizing<[u8; 64]> {
    let mut digest = Zeroizing::new([0; 64]);
    sha3(parts, &mut *digest);
    digest
}

fn h(public: &[u8]) -> [u8; 32] {
    let mut digest = [0; 32];
    sha3(&[public], &mut digest);
    digest
}
