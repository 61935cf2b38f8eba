//! The lanes as one AVX-512 register.

use core::arch::{asm, x86_64::*};
use core::mem::{MaybeUninit, transmute};

use super::lanes::Lanes;
use super::{Direction, Text};

/// More than the frame of `work`, which a test confirms.
const STACK_LEN: usize = if cfg!(debug_assertions) { 8192 } else { 3072 };

/// [`super::crypt`], leaving neither key nor key stream on the stack or in a vector register.
#[target_feature(enable = "avx512f,avx512vl,avx512bw,avx512dq,avx512ifma,bmi2")]
pub(super) fn crypt(
    way: Direction,
    key: &[u8; 32],
    nonce: &[u8; 12],
    aad: &[u8],
    text: &mut Text,
) -> [u8; 16] {
    let tag = work(way, key, nonce, aad, text);
    wipe();
    tag
}

#[inline(never)]
#[target_feature(enable = "avx512f,avx512vl,avx512bw,avx512dq,avx512ifma,bmi2")]
fn work(way: Direction, key: &[u8; 32], nonce: &[u8; 12], aad: &[u8], text: &mut Text) -> [u8; 16] {
    super::crypt::<Zmm>(way, key, nonce, aad, text)
}

/// Its frame lies where that of `work` did.
#[inline(never)]
#[target_feature(enable = "avx512f,avx512vl")]
fn wipe() {
    let mut frame = MaybeUninit::<[__m512i; STACK_LEN / 64]>::uninit();
    // SAFETY: it writes only to `frame`, and to registers that are declared lost.
    unsafe {
        asm!(
            "vzeroall",
            ".irp n, 16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31",
            "vpxord xmm\\n, xmm\\n, xmm\\n",
            ".endr",
            "2:",
            "vmovdqa64 [rdi + rcx - 64], zmm16",
            "vmovdqa64 [rdi + rcx - 128], zmm16",
            "sub rcx, 128",
            "jnz 2b",
            in("rdi") frame.as_mut_ptr(),
            in("rcx") STACK_LEN,
            clobber_abi("sysv64"),
            options(nostack),
        );
    }
}

/// Private to this module, so that its methods run only where the instructions are enabled.
#[derive(Clone, Copy)]
struct Zmm(__m512i);

/// Defines methods that are one intrinsic each.
macro_rules! intrinsics {
    ($(fn $name:ident $(<$n:ident: $t:ty>)? ($this:ident $(, $arg:ident)*) = $intrinsic:ident;)*) => {$(
        #[inline(always)]
        fn $name $(<const $n: $t>)? ($this $(, $arg: Self)*) -> Self {
            // SAFETY: `work` has the instructions.
            Self(unsafe { $intrinsic $(::<$n>)? ($this.0 $(, $arg.0)*) })
        }
    )*};
}

impl Lanes for Zmm {
    intrinsics! {
        fn xor(self, other) = _mm512_xor_si512;
        fn and(self, other) = _mm512_and_si512;
        fn add_words(self, other) = _mm512_add_epi32;
        fn rotate_words<LEFT: i32>(self) = _mm512_rol_epi32;
        fn shuffle_words<ORDER: i32>(self) = _mm512_shuffle_epi32;
        fn add(self, other) = _mm512_add_epi64;
        fn shl<BITS: u32>(self) = _mm512_slli_epi64;
        fn shr<BITS: u32>(self) = _mm512_srli_epi64;
        fn add_low(self, a, b) = _mm512_madd52lo_epu64;
        fn add_high(self, a, b) = _mm512_madd52hi_epu64;
    }

    #[inline(always)]
    fn pick(self, other: Self, numbers: [u64; 8]) -> Self {
        // SAFETY: `work` has the instruction.
        Self(unsafe { _mm512_permutex2var_epi64(self.0, Self::new(numbers).0, other.0) })
    }

    #[inline(always)]
    fn new(lanes: [u64; 8]) -> Self {
        // SAFETY: both types are any 64 bytes.
        Self(unsafe { transmute::<[u64; 8], __m512i>(lanes) })
    }

    #[inline(always)]
    fn lanes(self) -> [u64; 8] {
        // SAFETY: both types are any 64 bytes.
        unsafe { transmute(self.0) }
    }

    #[inline(always)]
    fn load(bytes: &[u8; 64]) -> Self {
        // SAFETY: both types are any 64 bytes.
        Self(unsafe { transmute::<[u8; 64], __m512i>(*bytes) })
    }

    #[inline(always)]
    fn bytes(self) -> [u8; 64] {
        // SAFETY: both types are any 64 bytes.
        unsafe { transmute(self.0) }
    }

    #[inline(always)]
    fn load_padded(zeros: usize, bytes: &[u8]) -> Self {
        let mask = first(zeros.saturating_add(bytes.len())) & !first(zeros);
        let start = bytes.as_ptr().wrapping_sub(zeros);
        // SAFETY: `work` has the instruction, which reads only where the mask is set: in `bytes`.
        Self(unsafe { _mm512_maskz_loadu_epi8(mask, start.cast()) })
    }

    #[inline(always)]
    fn store_start(self, out: &mut [u8]) {
        // SAFETY: `work` has the instruction, which writes only where the mask is set: in `out`.
        unsafe { _mm512_mask_storeu_epi8(out.as_mut_ptr().cast(), first(out.len()), self.0) }
    }
}

/// The mask of the first `count` bytes.
#[inline(always)]
fn first(count: usize) -> u64 {
    if count < 64 { (1 << count) - 1 } else { !0 }
}

/// Poly1305 under a chosen key, which the cipher never allows.
#[cfg(test)]
#[target_feature(enable = "avx512f,avx512vl,avx512bw,avx512dq,avx512ifma,bmi2")]
pub(super) fn poly1305(key: &[u8; 32], parts: &[&[u8]]) -> [u8; 16] {
    super::tests::poly1305::<Zmm>(key, parts)
}
