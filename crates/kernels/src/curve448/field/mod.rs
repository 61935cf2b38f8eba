//! The field of integers modulo p = 2^448 - 2^224 - 1, and the choice between
//! its implementations.

#[cfg(all(target_arch = "x86_64", target_pointer_width = "64"))]
pub mod adx;
#[cfg(all(target_arch = "x86_64", target_pointer_width = "64"))]
mod divsteps;
pub mod fiat;
#[cfg(umaal)]
pub mod umaal;

use subtle::Choice;
use zeroize::Zeroize;

use super::words::Words;

/// p.
pub const MODULUS: Words = [!0, !0, !0, !(1 << 32), !0, !0, !0];

/// An element of the field. Every operation takes constant time.
pub trait Field: Copy + Zeroize {
    const ZERO: Self;
    const ONE: Self;

    /// Takes any integer below 2^448.
    fn from_words(words: &Words) -> Self;
    /// The representative below p.
    fn to_words(&self) -> Words;
    fn add(&self, other: &Self) -> Self;
    fn sub(&self, other: &Self) -> Self;
    fn mul(&self, other: &Self) -> Self;
    fn square(&self) -> Self;
    /// Multiplies by 39081: the ladder's a24, and the Edwards curve's -d.
    fn mul_39081(&self) -> Self;
    /// `other` if `choice` is set, otherwise `self`.
    fn select(&self, other: &Self, choice: Choice) -> Self;

    #[inline(always)]
    fn neg(&self) -> Self {
        Self::ZERO.sub(self)
    }

    /// The inverse, or zero for zero.
    fn invert(&self) -> Self {
        // Fermat: p - 2 = 4 (p - 3) / 4 + 1.
        self.inverse_sqrt().square_then_mul(2, self)
    }

    /// Raises to (p - 3) / 4, which takes a square to the inverse of a root.
    fn inverse_sqrt(&self) -> Self {
        // `xN` is self^(2^N - 1), and the exponent is
        // (2^223 - 1) 2^223 + 2^222 - 1.
        let x2 = self.square_then_mul(1, self);
        let x3 = x2.square_then_mul(1, self);
        let x6 = x3.square_then_mul(3, &x3);
        let x12 = x6.square_then_mul(6, &x6);
        let x24 = x12.square_then_mul(12, &x12);
        let x30 = x24.square_then_mul(6, &x6);
        let x48 = x24.square_then_mul(24, &x24);
        let x96 = x48.square_then_mul(48, &x48);
        let x192 = x96.square_then_mul(96, &x96);
        let x222 = x192.square_then_mul(30, &x30);
        let x223 = x222.square_then_mul(1, self);
        x223.square_then_mul(223, &x222)
    }

    /// `self^(2^squarings) * factor`.
    #[inline(never)]
    fn square_then_mul(&self, squarings: u32, factor: &Self) -> Self {
        let mut power = *self;
        for _ in 0..squarings {
            power = power.square();
        }
        power.mul(factor)
    }
}

/// Which implementation of [`Field`] a key computes with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Backend {
    #[cfg(any(test, not(target_pointer_width = "64")))]
    Fiat32,
    #[cfg(any(test, target_pointer_width = "64"))]
    Fiat64,
    /// Only for a processor that has BMI2, ADX and AVX2.
    #[cfg(all(target_arch = "x86_64", target_pointer_width = "64"))]
    Tuned,
    /// `Tuned`, with the ladder and verification on AVX-512 IFMA, which it also needs.
    #[cfg(all(target_arch = "x86_64", target_pointer_width = "64"))]
    Ifma,
    /// `Fiat64`, with the ladder and verification of `Ifma` on plain lanes.
    #[cfg(all(test, target_arch = "x86_64", target_pointer_width = "64"))]
    Twin,
    #[cfg(umaal)]
    Umaal,
}

impl Backend {
    #[cfg(not(target_pointer_width = "64"))]
    const PORTABLE: Self = Self::Fiat32;
    #[cfg(target_pointer_width = "64")]
    const PORTABLE: Self = Self::Fiat64;

    /// The fastest one that may run.
    pub fn detect() -> Self {
        #[cfg(all(target_arch = "x86_64", target_pointer_width = "64"))]
        if crate::cpu::Cpu::detect().has_adx() && crate::cpu::Cpu::detect().has_avx2() {
            let ifma = crate::cpu::Cpu::detect().has_ifma();
            return if ifma { Self::Ifma } else { Self::Tuned };
        }
        #[cfg(umaal)]
        if crate::cpu::Cpu::detect().has_umaal() {
            return Self::Umaal;
        }
        Self::PORTABLE
    }
}

/// `with_field!(backend, F => expression)` evaluates the expression with `F`
/// naming the backend's field.
macro_rules! with_field {
    ($backend:expr, $field:ident => $body:expr) => {
        match $backend {
            #[cfg(any(test, not(target_pointer_width = "64")))]
            $crate::curve448::field::Backend::Fiat32 => {
                #[cfg(umaal)]
                assert!($crate::cpu::was_ever_forced());
                type $field = $crate::curve448::field::fiat::Fiat32;
                $body
            }
            #[cfg(any(test, target_pointer_width = "64"))]
            $crate::curve448::field::Backend::Fiat64 => {
                type $field = $crate::curve448::field::fiat::Fiat64;
                $body
            }
            #[cfg(all(target_arch = "x86_64", target_pointer_width = "64"))]
            $crate::curve448::field::Backend::Tuned | $crate::curve448::field::Backend::Ifma => {
                type $field = $crate::curve448::field::adx::Adx;
                $body
            }
            #[cfg(all(test, target_arch = "x86_64", target_pointer_width = "64"))]
            $crate::curve448::field::Backend::Twin => {
                type $field = $crate::curve448::field::fiat::Fiat64;
                $body
            }
            #[cfg(umaal)]
            $crate::curve448::field::Backend::Umaal => {
                type $field = $crate::curve448::field::umaal::Umaal;
                $body
            }
        }
    };
}
pub(super) use with_field;
