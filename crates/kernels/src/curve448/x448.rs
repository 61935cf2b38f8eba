//! X448 key agreement (RFC 7748).
//!
//! A peer's key may lie on the curve or on its twist, as the RFC intends: both
//! are secure, and its test vectors use both. Two kinds of key are refused:
//!
//! - The three of low order, which would give an all-zero secret (§6.2).
//! - Encodings of p or more. Here we depart from §5, which reduces them. No
//!   implementation produces one, and each is a second name for another key.

use core::fmt;

use subtle::{Choice, ConstantTimeEq};
use zeroize::{ZeroizeOnDrop, Zeroizing};

use super::field::{Backend, Field, MODULUS, with_field};
use super::words::{self, Words};
use super::{Error, comb};

/// The size in bytes of a private key, a public key and a shared secret.
pub const KEY_LEN: usize = 56;

/// An X448 private key. It is wiped on drop and never printed.
pub struct PrivateKey {
    scalar: Zeroizing<Words>,
    backend: Backend,
}

impl PrivateKey {
    /// Takes 56 uniformly random bytes, and clamps them as RFC 7748 §5 says.
    pub fn from_bytes(bytes: &[u8; KEY_LEN]) -> Self {
        Self::on(Backend::detect(), bytes)
    }

    pub(super) fn on(backend: Backend, bytes: &[u8; KEY_LEN]) -> Self {
        Self {
            scalar: clamp(bytes),
            backend,
        }
    }

    /// Computes the public key.
    pub fn public_key(&self) -> [u8; KEY_LEN] {
        // The isogeny takes the Edwards base point to u = 5, so one table
        // serves both curves.
        let u = with_field!(self.backend, F => comb::mul_base::<F>(&self.scalar).montgomery_u());
        words::to_bytes(&u)
    }

    /// Computes the secret shared with the owner of `peer`. Put it through a
    /// key-derivation function before use.
    ///
    /// # Errors
    ///
    /// Those of [`validate_public_key`], and [`Error::ZeroSharedSecret`].
    pub fn agree(&self, peer: &[u8; KEY_LEN]) -> Result<Zeroizing<[u8; KEY_LEN]>, Error> {
        validate_public_key(peer)?;
        let (shared, is_zero) = self.multiply(&words::from_bytes(peer));
        // With a valid peer, only the private key 4 L gives zero.
        if is_zero.into() {
            return Err(Error::ZeroSharedSecret);
        }
        Ok(shared)
    }

    /// The function X448 for any `u`, and whether its result is zero.
    pub(super) fn multiply(&self, u: &Words) -> (Zeroizing<[u8; KEY_LEN]>, Choice) {
        let shared = Zeroizing::new(match self.backend {
            #[cfg(all(target_arch = "x86_64", target_pointer_width = "64"))]
            Backend::Tuned => {
                use super::{field::adx::Adx, ladder_avx2};
                // SAFETY: only a processor with AVX2 is given this backend.
                divide::<Adx>(unsafe { ladder_avx2::ladder(&self.scalar, u) })
            }
            #[cfg(all(target_arch = "x86_64", target_pointer_width = "64"))]
            Backend::Ifma => {
                use super::{field::adx::Adx, quad};
                divide::<Adx>(quad::ladder::<quad::ifma::Ifma, _>(&self.scalar, u))
            }
            #[cfg(all(test, target_arch = "x86_64", target_pointer_width = "64"))]
            Backend::Twin => {
                use super::{field::fiat::Fiat64, quad};
                divide::<Fiat64>(quad::ladder::<quad::twin::Twin, _>(&self.scalar, u))
            }
            _ => with_field!(self.backend, F => divide::<F>(ladder(&self.scalar, u))),
        });
        let is_zero = shared.iter().fold(0, |any, word| any | word).ct_eq(&0);
        (Zeroizing::new(words::to_bytes(&shared)), is_zero)
    }
}

impl ZeroizeOnDrop for PrivateKey {}

impl fmt::Debug for PrivateKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("x448::PrivateKey(..)")
    }
}

/// Checks a public key as [`PrivateKey::agree`] does, at almost no cost.
///
/// # Errors
///
/// [`Error::InvalidPublicKey`] if it is not reduced modulo p, and
/// [`Error::LowOrderPublicKey`] if it is 0, 1 or -1.
pub fn validate_public_key(key: &[u8; KEY_LEN]) -> Result<(), Error> {
    const ONE: Words = [1, 0, 0, 0, 0, 0, 0];
    let u = words::from_bytes(key);
    if !words::less_than(&u, &MODULUS) {
        Err(Error::InvalidPublicKey)
    } else if u == [0; 7] || u == ONE || words::add(&u, &ONE) == MODULUS {
        Err(Error::LowOrderPublicKey)
    } else {
        Ok(())
    }
}

/// The scalar that 56 secret bytes stand for, in X448 and Ed448 alike.
pub(super) fn clamp(bytes: &[u8]) -> Zeroizing<Words> {
    let mut scalar = Zeroizing::new(words::from_bytes::<7>(bytes));
    scalar[0] &= !3;
    scalar[6] |= 1 << 63;
    scalar
}

/// The Montgomery ladder, with the names of RFC 7748 §5. Returns x_2 and z_2.
#[inline(never)]
fn ladder<F: Field>(k: &Words, u: &Words) -> [F; 2] {
    let x_1 = F::from_words(u);
    let (mut x_2, mut z_2, mut x_3, mut z_3) = (F::ONE, F::ZERO, x_1, F::ONE);
    let mut previous = 0;
    for t in (0..448).rev() {
        let k_t = words::bit(k, t);
        let swap = Choice::from(k_t ^ previous);
        previous = k_t;

        let (a, b) = (x_2.add(&z_2), x_2.sub(&z_2));
        let (c, d) = (x_3.add(&z_3), x_3.sub(&z_3));
        // The sum of the two points is the same in either order, so in place
        // of swapping them it is enough to choose the one to double.
        let (da, cb) = (d.mul(&a), c.mul(&b));
        let (a, b) = (a.select(&c, swap), b.select(&d, swap));
        let (aa, bb) = (a.square(), b.square());
        let (sum, difference) = (da.add(&cb), da.sub(&cb));
        let e = aa.sub(&bb);
        x_3 = sum.square();
        let factor = aa.add(&e.mul_39081());
        let difference = difference.square();
        x_2 = aa.mul(&bb);
        z_2 = e.mul(&factor);
        z_3 = x_1.mul(&difference);
    }
    // A clamped scalar is even, so no swap is left over.
    x_3.zeroize();
    z_3.zeroize();
    [x_2, z_2]
}

fn divide<F: Field>(fraction: [F; 2]) -> Words {
    let [x, z] = &*Zeroizing::new(fraction);
    x.mul(&z.invert()).to_words()
}
