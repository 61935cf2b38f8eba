//! The operations on 512 bits that ChaCha20-Poly1305 and X25519 are written in, and their plain twin.

pub(crate) mod avx512;

use core::array::from_fn;

/// Eight 64-bit lanes, or sixteen 32-bit words, the lowest first.
pub(crate) trait Lanes: Copy {
    fn new(lanes: [u64; 8]) -> Self;
    fn lanes(self) -> [u64; 8];
    fn load(bytes: &[u8; 64]) -> Self;
    fn bytes(self) -> [u8; 64];
    /// The first 64 bytes of: `zeros` zeros, `bytes`, and more zeros.
    fn load_padded(zeros: usize, bytes: &[u8]) -> Self;
    /// Writes as many bytes as `out` has room for.
    fn store_start(self, out: &mut [u8]);

    fn xor(self, other: Self) -> Self;
    fn and(self, other: Self) -> Self;

    fn add_words(self, other: Self) -> Self;
    fn rotate_words<const LEFT: i32>(self) -> Self;
    /// In each four words, word `i` becomes the one that bits `2i` and `2i + 1` of `ORDER` name.
    fn shuffle_words<const ORDER: i32>(self) -> Self;

    fn add(self, other: Self) -> Self;
    fn shl<const BITS: u32>(self) -> Self;
    fn shr<const BITS: u32>(self) -> Self;
    /// Adds the low 52 bits of `a * b`. Both are below 2^52.
    fn add_low(self, a: Self, b: Self) -> Self;
    /// Adds the rest of `a * b`, over 2^52.
    fn add_high(self, a: Self, b: Self) -> Self;
    /// Lanes by their public numbers: 0 to 7 are ours, and 8 to 15 are `other`'s.
    fn pick(self, other: Self, numbers: [u64; 8]) -> Self;

    #[inline(always)]
    fn splat(lane: u64) -> Self {
        Self::new([lane; 8])
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Plain([u64; 8]);

impl Plain {
    fn zip(self, other: Self, f: impl Fn(u64, u64) -> u64) -> Self {
        Self(from_fn(|i| f(self.0[i], other.0[i])))
    }

    fn word(self, i: usize) -> u32 {
        (self.0[i / 2] >> (i % 2 * 32)) as u32
    }

    fn from_words(word: impl Fn(usize) -> u32) -> Self {
        Self(from_fn(|i| {
            u64::from(word(2 * i)) | u64::from(word(2 * i + 1)) << 32
        }))
    }

    /// The instruction would drop higher bits without a word, so tests check that there are none.
    fn product(a: u64, b: u64) -> u128 {
        debug_assert!((a | b) >> 52 == 0);
        u128::from(a) * u128::from(b)
    }
}

impl Lanes for Plain {
    fn new(lanes: [u64; 8]) -> Self {
        Self(lanes)
    }

    fn lanes(self) -> [u64; 8] {
        self.0
    }

    fn load(bytes: &[u8; 64]) -> Self {
        Self(from_fn(|i| u64::from_le_bytes(bytes.as_chunks().0[i])))
    }

    fn bytes(self) -> [u8; 64] {
        from_fn(|i| self.0[i / 8].to_le_bytes()[i % 8])
    }

    fn load_padded(zeros: usize, bytes: &[u8]) -> Self {
        let mut all = [0; 64];
        (all.iter_mut().skip(zeros).zip(bytes)).for_each(|(to, from)| *to = *from);
        Self::load(&all)
    }

    fn store_start(self, out: &mut [u8]) {
        (out.iter_mut().zip(self.bytes())).for_each(|(to, from)| *to = from);
    }

    fn xor(self, other: Self) -> Self {
        self.zip(other, |a, b| a ^ b)
    }

    fn and(self, other: Self) -> Self {
        self.zip(other, |a, b| a & b)
    }

    fn add_words(self, other: Self) -> Self {
        Self::from_words(|i| self.word(i).wrapping_add(other.word(i)))
    }

    fn rotate_words<const LEFT: i32>(self) -> Self {
        Self::from_words(|i| self.word(i).rotate_left(LEFT as u32))
    }

    fn shuffle_words<const ORDER: i32>(self) -> Self {
        Self::from_words(|i| self.word(i & !3 | ORDER as usize >> (i % 4 * 2) & 3))
    }

    fn add(self, other: Self) -> Self {
        self.zip(other, u64::wrapping_add)
    }

    fn shl<const BITS: u32>(self) -> Self {
        Self(self.0.map(|lane| lane << BITS))
    }

    fn shr<const BITS: u32>(self) -> Self {
        Self(self.0.map(|lane| lane >> BITS))
    }

    fn add_low(self, a: Self, b: Self) -> Self {
        self.add(a.zip(b, |a, b| Self::product(a, b) as u64 & ((1 << 52) - 1)))
    }

    fn add_high(self, a: Self, b: Self) -> Self {
        self.add(a.zip(b, |a, b| (Self::product(a, b) >> 52) as u64))
    }

    fn pick(self, other: Self, numbers: [u64; 8]) -> Self {
        Self(numbers.map(|n| [self.0, other.0].as_flattened()[n as usize]))
    }
}

/// The vector registers, and the stack below, after `work` has run on a thread of its own.
/// The processor must have AVX-512.
#[cfg(test)]
pub(crate) fn residue(work: &mut (dyn FnMut() + Send)) -> alloc::vec::Vec<u8> {
    extern crate std;
    use alloc::{vec, vec::Vec};
    #[inline(never)]
    fn left_by(work: &mut dyn FnMut()) -> Vec<u8> {
        let mut left = vec![0_u8; 32 * 64 + (32 << 10)];
        // The stack may be one that another test has used.
        black_out();
        work();
        // SAFETY: AVX-512 is checked for below. It fills `left` with the registers, and with
        // what lies below the stack pointer, which a test's stack of 2 MiB has mapped.
        unsafe {
            core::arch::asm!(
                ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31",
                "vmovdqu64 [rdi], zmm\\n",
                "add rdi, 64",
                ".endr",
                "lea rsi, [rsp - 32768]",
                "rep movsb",
                inout("rdi") left.as_mut_ptr() => _, inout("rcx") 32768_usize => _, out("rsi") _,
            );
        }
        left
    }
    #[inline(never)]
    fn black_out() {
        core::hint::black_box(&mut [0_u8; 40 << 10]);
    }
    assert!(crate::cpu::Cpu::detect().has_avx512());
    std::thread::scope(|scope| scope.spawn(|| left_by(work)).join().unwrap())
}
