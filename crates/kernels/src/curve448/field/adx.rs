//! The tuned x86-64 field: seven full words, multiplied with MULX and summed on
//! the two carry chains of ADX.
//!
//! An element is any integer below 2^448. With φ = 2^224, reduction rests on
//! 2^448 = φ + 1 (mod p).

use core::arch::asm;

use subtle::Choice;
use zeroize::Zeroize;

use super::{Field, MODULUS, divsteps};
use crate::curve448::words::{self, Words};

/// Needs BMI2 and ADX, so use it only for `Backend::Tuned` and `Backend::Ifma`, which only
/// detection yields.
#[derive(Clone, Copy)]
pub struct Adx(Words);

/// Assembly text: one instruction for each bracket, its tokens joined as they are.
macro_rules! code {
    ($([$($part:expr),+])*) => { concat!($($($part,)+ "\n",)*) };
}

/// Adds `c (φ + 1)` to the seven words, or subtracts it, for `c` below 2^16.
///
/// If that wraps around, the result lies within c (φ + 1) of the wrap, so the
/// second correction stops at the fourth word. Overwrites `c` and `t`.
macro_rules! fold {
    ($op:literal $op_carry:literal, $c:literal $t:literal,
     $w0:literal $w1:literal $w2:literal $w3:literal $w4:literal $w5:literal $w6:literal) => {
        code!(
            ["rorx ", $t, ", ", $c, ", 32"]
            [$op, " ", $w0, ", ", $c]
            [$op_carry, " ", $w1, ", 0"]
            [$op_carry, " ", $w2, ", 0"]
            [$op_carry, " ", $w3, ", ", $t]
            [$op_carry, " ", $w4, ", 0"]
            [$op_carry, " ", $w5, ", 0"]
            [$op_carry, " ", $w6, ", 0"]
            ["mov ", $c, ", 0"]
            ["adc ", $c, ", 0"]
            ["rorx ", $t, ", ", $c, ", 32"]
            [$op, " ", $w0, ", ", $c]
            [$op_carry, " ", $w1, ", 0"]
            [$op_carry, " ", $w2, ", 0"]
            [$op_carry, " ", $w3, ", ", $t]
        )
    };
}

/// The body of an addition or a subtraction.
macro_rules! add_or_sub {
    ($op:literal $op_carry:literal, $a:expr, $b:expr) => {{
        let mut w: Words = $a;
        // SAFETY: the type implies BMI2, and the code reads seven words at `b`.
        unsafe {
            asm!(
                code!(
                    ["xor {c:e}, {c:e}"]
                    [$op, " {0}, [{b}]"]
                    [$op_carry, " {1}, [{b} + 8]"]
                    [$op_carry, " {2}, [{b} + 16]"]
                    [$op_carry, " {3}, [{b} + 24]"]
                    [$op_carry, " {4}, [{b} + 32]"]
                    [$op_carry, " {5}, [{b} + 40]"]
                    [$op_carry, " {6}, [{b} + 48]"]
                    ["setc {c:l}"]
                ),
                fold!($op $op_carry, "{c}" "{t}", "{0}" "{1}" "{2}" "{3}" "{4}" "{5}" "{6}"),
                inout(reg) w[0], inout(reg) w[1], inout(reg) w[2], inout(reg) w[3],
                inout(reg) w[4], inout(reg) w[5], inout(reg) w[6],
                b = in(reg) $b.as_ptr(), c = out(reg) _, t = out(reg) _,
                options(pure, readonly, nostack),
            );
        }
        Adx(w)
    }};
}

/// Sets the registers to rdx times the words at rsi, from the first offset on.
macro_rules! first_row {
    ($offset:literal $w0:literal $w1:literal $(, $next:literal $low:literal $high:literal)*; $top:literal) => {
        code!(
            ["xor eax, eax"]
            ["mulx ", $w1, ", ", $w0, ", [rsi + ", $offset, "]"]
            $(
                ["mulx ", $high, ", rax, [rsi + ", $next, "]"]
                ["adc ", $low, ", rax"]
            )*
            ["adc ", $top, ", 0"]
        )
    };
}

/// Adds rdx times the words at rsi to the registers. Each product goes to a low
/// and a high register; the last high one, `top`, is new and starts at zero.
macro_rules! row {
    ($($offset:literal $low:literal $high:literal),*; $top:literal) => {
        code!(
            ["xor ", $top, ", ", $top]
            $(
                ["mulx rdi, rax, [rsi + ", $offset, "]"]
                ["adcx ", $low, ", rax"]
                ["adox ", $high, ", rdi"]
            )*
            ["adc ", $top, ", 0"]
        )
    };
}

/// Adds word `offset` at rcx times all the words at rsi, and stores the lowest
/// word of the sum, which is final.
macro_rules! full_row {
    ($offset:literal, $w0:literal $w1:literal $w2:literal $w3:literal
     $w4:literal $w5:literal $w6:literal $w7:literal) => {
        code!(
            ["mov rdx, [rcx + ", $offset, "]"]
            [row!(0 $w0 $w1, 8 $w1 $w2, 16 $w2 $w3, 24 $w3 $w4, 32 $w4 $w5, 40 $w5 $w6, 48 $w6 $w7; $w7)]
            ["mov [rsp + ", $offset, "], ", $w0]
        )
    };
}

/// Doubles two words of a square's cross products, and adds the square of the
/// word at `offset`. Both carry chains run on from the previous pair.
macro_rules! diagonal {
    ($offset:literal $low:literal $high:literal) => {
        code!(
            ["mov rdx, [rsi + ", $offset, "]"]
            ["mulx rdx, rax, rdx"]
            ["adcx ", $low, ", ", $low]
            ["adox ", $low, ", rax"]
            ["adcx ", $high, ", ", $high]
            ["adox ", $high, ", rdx"]
        )
    };
}

/// Reduces L + 2^448 H, with L at rsp and H in the registers. Seven more words
/// after L are scratch. The result is in `h3 h4 h5 h6 h0 h1 h2`.
///
/// With H = H0 + H1 φ, it is L + H + (H1 + H0 φ) + H1 φ. The bracket is H
/// rotated by three and a half words.
macro_rules! reduce {
    ($h0:literal $h1:literal $h2:literal $h3:literal $h4:literal $h5:literal $h6:literal) => {
        code!(
            ["mov [rsp + 56], ", $h0]
            ["mov [rsp + 64], ", $h1]
            ["mov [rsp + 72], ", $h2]
            ["mov [rsp + 80], ", $h3]
            ["mov [rsp + 88], ", $h4]
            ["mov [rsp + 96], ", $h5]
            ["mov [rsp + 104], ", $h6]
            ["mov rdi, ", $h0]
            [half_shift!($h0 $h1, $h1 $h2, $h2 $h3)]
            ["shr ", $h3, ", 32"]
            ["rorx rdx, ", $h3, ", 32"] // The lowest word of H1 φ.
            ["mov rax, ", $h4]
            ["shl rax, 32"]
            ["or ", $h3, ", rax"]
            [half_shift!($h4 $h5, $h5 $h6, $h6 "rdi")]
            ["xor eax, eax"]
            [add_words!(0 $h3, 8 $h4, 16 $h5, 24 $h6, 32 $h0, 40 $h1, 48 $h2)]
            ["xor edi, edi"] // Starts a carry chain that does not wait for the last.
            [add_words!(56 $h3, 64 $h4, 72 $h5, 80 $h6, 88 $h0, 96 $h1, 104 $h2)]
            ["add ", $h6, ", rdx"]
            [add_words!(88 $h0, 96 $h1, 104 $h2)]
            [fold!("add" "adc", "rax" "rdx", $h3 $h4 $h5 $h6 $h0 $h1 $h2)]
        )
    };
}

/// Shifts each first register right by 32 bits, filling it from the second.
macro_rules! half_shift {
    ($($word:literal $next:literal),*) => {
        code!($(
            ["mov rax, ", $next]
            ["shr ", $word, ", 32"]
            ["shl rax, 32"]
            ["or ", $word, ", rax"]
        )*)
    };
}

/// Adds words from the stack with carry, and counts the last carry in rax.
macro_rules! add_words {
    ($($offset:literal $word:literal),*) => {
        code!($(["adc ", $word, ", [rsp + ", $offset, "]"])* ["adc eax, 0"])
    };
}

impl Field for Adx {
    const ZERO: Self = Self([0; 7]);
    const ONE: Self = Self([1, 0, 0, 0, 0, 0, 0]);

    #[inline(always)]
    fn from_words(words: &Words) -> Self {
        Self(*words)
    }

    fn to_words(&self) -> Words {
        words::reduce_once(&self.0, &MODULUS)
    }

    #[inline(always)]
    fn add(&self, other: &Self) -> Self {
        add_or_sub!("add" "adc", self.0, other.0)
    }

    #[inline(always)]
    fn sub(&self, other: &Self) -> Self {
        add_or_sub!("sub" "sbb", self.0, other.0)
    }

    #[inline(never)]
    fn mul(&self, other: &Self) -> Self {
        let mut w = [0; 7];
        // SAFETY: the type implies BMI2 and ADX. The code reads seven words at
        // each pointer, and writes only to stack that it takes and gives back.
        unsafe {
            asm!(
                "sub rsp, 112",
                "mov rdx, [rcx]",
                first_row!(0 "r8" "r9", 8 "r9" "r10", 16 "r10" "r11", 24 "r11" "r12",
                    32 "r12" "r13", 40 "r13" "r14", 48 "r14" "r15"; "r15"),
                "mov [rsp], r8",
                full_row!(8, "r9" "r10" "r11" "r12" "r13" "r14" "r15" "r8"),
                full_row!(16, "r10" "r11" "r12" "r13" "r14" "r15" "r8" "r9"),
                full_row!(24, "r11" "r12" "r13" "r14" "r15" "r8" "r9" "r10"),
                full_row!(32, "r12" "r13" "r14" "r15" "r8" "r9" "r10" "r11"),
                full_row!(40, "r13" "r14" "r15" "r8" "r9" "r10" "r11" "r12"),
                full_row!(48, "r14" "r15" "r8" "r9" "r10" "r11" "r12" "r13"),
                reduce!("r15" "r8" "r9" "r10" "r11" "r12" "r13"),
                "add rsp, 112",
                in("rsi") self.0.as_ptr(), in("rcx") other.0.as_ptr(),
                out("r10") w[0], out("r11") w[1], out("r12") w[2], out("r13") w[3],
                out("r15") w[4], out("r8") w[5], out("r9") w[6],
                out("rax") _, out("rdx") _, out("rdi") _, out("r14") _,
                options(pure, readonly),
            );
        }
        Self(w)
    }

    #[inline(never)]
    fn square(&self) -> Self {
        let mut w = [0; 7];
        // SAFETY: as in `mul`.
        unsafe {
            asm!(
                "sub rsp, 112",
                // The cross products fill words 1 to 12. The lowest four wait on
                // the stack, to free their registers.
                "mov rdx, [rsi]",
                first_row!(8 "r8" "r9", 16 "r9" "r10", 24 "r10" "r11", 32 "r11" "r12",
                    40 "r12" "r13", 48 "r13" "r14"; "r14"),
                "mov [rsp + 8], r8",
                "mov [rsp + 16], r9",
                "mov rdx, [rsi + 8]",
                row!(16 "r10" "r11", 24 "r11" "r12", 32 "r12" "r13", 40 "r13" "r14", 48 "r14" "r15"; "r15"),
                "mov [rsp + 24], r10",
                "mov [rsp + 32], r11",
                "mov rdx, [rsi + 16]",
                row!(24 "r12" "r13", 32 "r13" "r14", 40 "r14" "r15", 48 "r15" "r8"; "r8"),
                "mov rdx, [rsi + 24]",
                row!(32 "r14" "r15", 40 "r15" "r8", 48 "r8" "r9"; "r9"),
                "mov rdx, [rsi + 32]",
                row!(40 "r8" "r9", 48 "r9" "r10"; "r10"),
                "mov rdx, [rsi + 40]",
                "mulx r11, rax, [rsi + 48]",
                "add r10, rax",
                "adc r11, 0",
                // Words 5 to 12 are now in r12 to r15 and r8 to r11.
                "xor edi, edi",
                "mov rcx, [rsp + 8]",
                diagonal!(0 "rdi" "rcx"),
                "mov [rsp], rdi",
                "mov [rsp + 8], rcx",
                "mov rdi, [rsp + 16]",
                "mov rcx, [rsp + 24]",
                diagonal!(8 "rdi" "rcx"),
                "mov [rsp + 16], rdi",
                "mov [rsp + 24], rcx",
                "mov rdi, [rsp + 32]",
                diagonal!(16 "rdi" "r12"),
                "mov [rsp + 32], rdi",
                "mov [rsp + 40], r12",
                diagonal!(24 "r13" "r14"),
                "mov [rsp + 48], r13",
                diagonal!(32 "r15" "r8"),
                diagonal!(40 "r9" "r10"),
                "mov r12d, 0",
                diagonal!(48 "r11" "r12"),
                reduce!("r14" "r15" "r8" "r9" "r10" "r11" "r12"),
                "add rsp, 112",
                in("rsi") self.0.as_ptr(),
                out("r9") w[0], out("r10") w[1], out("r11") w[2], out("r12") w[3],
                out("r14") w[4], out("r15") w[5], out("r8") w[6],
                out("rax") _, out("rcx") _, out("rdx") _, out("rdi") _, out("r13") _,
                options(pure, readonly),
            );
        }
        Self(w)
    }

    #[inline(always)]
    fn mul_39081(&self) -> Self {
        let mut w = [0; 7];
        // SAFETY: the type implies BMI2, and the code reads seven words at rsi.
        unsafe {
            asm!(
                "mov edx, 39081",
                first_row!(0 "r8" "r9", 8 "r9" "r10", 16 "r10" "r11", 24 "r11" "r12",
                    32 "r12" "r13", 40 "r13" "r14", 48 "r14" "r15"; "r15"),
                fold!("add" "adc", "r15" "rax", "r8" "r9" "r10" "r11" "r12" "r13" "r14"),
                in("rsi") self.0.as_ptr(),
                out("r8") w[0], out("r9") w[1], out("r10") w[2], out("r11") w[3],
                out("r12") w[4], out("r13") w[5], out("r14") w[6],
                out("rax") _, out("rdx") _, out("r15") _,
                options(pure, readonly, nostack),
            );
        }
        Self(w)
    }

    // Left to the compiler this becomes vector loads, which stall on words that
    // were only just stored one at a time.
    #[inline(always)]
    fn select(&self, other: &Self, choice: Choice) -> Self {
        let mut w = self.0;
        // SAFETY: the code reads seven words at `b`.
        unsafe {
            asm!(
                "test {choice}, {choice}",
                "cmovnz {0}, [{b}]",
                "cmovnz {1}, [{b} + 8]",
                "cmovnz {2}, [{b} + 16]",
                "cmovnz {3}, [{b} + 24]",
                "cmovnz {4}, [{b} + 32]",
                "cmovnz {5}, [{b} + 40]",
                "cmovnz {6}, [{b} + 48]",
                inout(reg) w[0], inout(reg) w[1], inout(reg) w[2], inout(reg) w[3],
                inout(reg) w[4], inout(reg) w[5], inout(reg) w[6],
                b = in(reg) other.0.as_ptr(), choice = in(reg_byte) choice.unwrap_u8(),
                options(pure, readonly, nostack),
            );
        }
        Self(w)
    }

    fn invert(&self) -> Self {
        divsteps::invert(self)
    }
}

impl Zeroize for Adx {
    fn zeroize(&mut self) {
        self.0.zeroize();
    }
}
