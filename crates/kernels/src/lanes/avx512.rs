//! The lanes as one AVX-512 register.

use core::arch::{asm, x86_64::*};
use core::mem::{MaybeUninit, transmute};

use super::Lanes;

/// Zeroes the vector registers, and `LEN` bytes where the caller's last callee had its frame.
#[inline(never)]
#[target_feature(enable = "avx512f,avx512vl")]
pub(crate) fn wipe<const LEN: usize>() {
    const { assert!(LEN > 0 && LEN.is_multiple_of(128)) };
    let mut frame = MaybeUninit::<Frame<LEN>>::uninit();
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
            in("rcx") LEN,
            clobber_abi("sysv64"),
            options(nostack),
        );
    }
}

#[repr(C, align(64))]
struct Frame<const LEN: usize>([u8; LEN]);

/// Name it only in a function that enables AVX-512 F, VL, BW, DQ and IFMA: its methods rely on that.
#[derive(Clone, Copy)]
pub(crate) struct Zmm(__m512i);

/// Defines methods that are one intrinsic each.
macro_rules! intrinsics {
    ($(fn $name:ident $(<$n:ident: $t:ty>)? ($this:ident $(, $arg:ident)*) = $intrinsic:ident;)*) => {$(
        #[inline(always)]
        fn $name $(<const $n: $t>)? ($this $(, $arg: Self)*) -> Self {
            // SAFETY: the caller has the instructions.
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
        // SAFETY: the caller has the instruction.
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
        // SAFETY: the caller has the instruction, which reads only where the mask is set: in `bytes`.
        Self(unsafe { _mm512_maskz_loadu_epi8(mask, start.cast()) })
    }

    #[inline(always)]
    fn store_start(self, out: &mut [u8]) {
        // SAFETY: the caller has the instruction, which writes only where the mask is set: in `out`.
        unsafe { _mm512_mask_storeu_epi8(out.as_mut_ptr().cast(), first(out.len()), self.0) }
    }
}

/// The mask of the first `count` bytes.
#[inline(always)]
fn first(count: usize) -> u64 {
    if count < 64 { (1 << count) - 1 } else { !0 }
}
