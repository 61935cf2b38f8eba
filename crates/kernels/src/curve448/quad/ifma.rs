//! The real lanes, and the entry points that hold every AVX-512 instruction of
//! Curve448. None is inlined, so their disassembly can be checked by name.

use core::arch::x86_64::*;
use core::mem::transmute;

use super::{Kernels, Lanes, Limbs};

/// Needs AVX-512 IFMA, so use it only for `Backend::Ifma`, which only detection yields.
#[derive(Clone, Copy)]
pub struct Ifma;

macro_rules! entry_points {
    ($(fn $name:ident($($argument:ident: $type:ty),*) $(-> $output:ty)? = $generic:path;)*) => {
        impl Kernels for Ifma {
            $(fn $name($($argument: $type),*) $(-> $output)? {
                // SAFETY: the type implies the instructions.
                unsafe { $name($($argument),*) }
            })*
        }
        $(
            #[target_feature(enable = "avx512f,avx512dq,avx512ifma")]
            #[inline(never)]
            fn $name($($argument: $type),*) $(-> $output)? {
                $generic($($argument),*)
            }
        )*
    };
}

entry_points! {
    fn ladder(state: &mut Limbs, k: &[u64; 8], factors: &Limbs) = super::ladder::steps::<Zmm>;
    fn double(point: &mut Limbs) = super::edwards::double::<Zmm>;
    fn add(point: &mut Limbs, addend: &Limbs, negative: bool) = super::edwards::add::<Zmm>;
    fn addend(point: &Limbs) -> Limbs = super::edwards::addend::<Zmm>;
}

#[derive(Clone, Copy)]
struct Zmm(__m512i);

macro_rules! instructions {
    ($(fn $name:ident($($parameter:tt)*) = $instruction:expr;)*) => {$(
        #[inline(always)]
        fn $name($($parameter)*) -> Self {
            // SAFETY: the type is private, and only the entry points use it.
            Self(unsafe { $instruction })
        }
    )*};
}

impl Lanes for Zmm {
    instructions! {
        fn load(lanes: [u64; 8]) = _mm512_loadu_si512(lanes.as_ptr().cast());
        fn add(self, other: Self) = _mm512_add_epi64(self.0, other.0);
        fn sub(self, other: Self) = _mm512_sub_epi64(self.0, other.0);
        fn and(self, other: Self) = _mm512_and_si512(self.0, other.0);
        fn shl(self, bits: u64) = _mm512_sllv_epi64(self.0, Self::splat(bits).0);
        fn shr(self, bits: u64) = _mm512_srlv_epi64(self.0, Self::splat(bits).0);
        fn add_low(self, a: Self, b: Self) = _mm512_madd52lo_epu64(self.0, a.0, b.0);
        fn add_high(self, a: Self, b: Self) = _mm512_madd52hi_epu64(self.0, a.0, b.0);
        fn blend(self, other: Self, mask: u8) = _mm512_mask_blend_epi64(mask, self.0, other.0);
        fn permute(self, from: Self) = _mm512_permutexvar_epi64(from.0, self.0);
    }

    #[inline(always)]
    fn store(self) -> [u64; 8] {
        // SAFETY: the array has the vector's size, and no invalid values.
        unsafe { transmute(self.0) }
    }
}
