//! A round, with the step names of FIPS 202 §3.2, over any type that holds a word of each state.

use core::array::from_fn;

/// One word of each of `N` states. Every method must be inlined, to gain its caller's instructions.
pub(super) trait Lanes<const N: usize>: Copy {
    fn splat(word: u64) -> Self;
    /// The two little-endian words in each state's `bytes`.
    fn pair<'a>(bytes: impl Fn(usize) -> &'a [u8; 16]) -> [Self; 2];
    fn words(self) -> [u64; N];
    fn rotate_left(self, bits: u32) -> Self;
    fn xor(self, other: Self) -> Self;
    /// `self ^ (!b & c)`.
    fn chi(self, b: Self, c: Self) -> Self;

    /// `self ^ (b ^ c)`.
    #[inline(always)]
    fn xor3(self, b: Self, c: Self) -> Self {
        self.xor(b.xor(c))
    }

    /// The last `rounds` rounds, which the compiler is free to keep in registers.
    #[inline(always)]
    fn permute(state: &mut [Self; 25], rounds: usize) {
        for constant in &ROUND_CONSTANTS[24 - rounds..] {
            let before = *state;
            round(&before, columns(&before), state, *constant);
        }
    }
}

/// ι's constants, from the shift register of Algorithm 5.
pub(super) const ROUND_CONSTANTS: [u64; 24] = {
    let mut constants = [0; 24];
    let mut register = 1u8;
    let mut t = 0;
    while t < 24 * 7 {
        constants[t / 7] |= ((register & 1) as u64) << ((1 << (t % 7)) - 1);
        register = (register << 1) ^ ((register >> 7) * 0x71);
        t += 1;
    }
    constants
};

/// ρ's offsets, from Algorithm 2.
const OFFSETS: [u32; 25] = {
    let mut offsets = [0; 25];
    let (mut x, mut y, mut t) = (1, 0, 0);
    while t < 24 {
        offsets[x + 5 * y] = (t + 1) * (t + 2) / 2 % 64;
        (x, y) = (y, (2 * x + 3 * y) % 5);
        t += 1;
    }
    offsets
};

/// The word that π moves to column `x` of row `y`.
const fn source(x: usize, y: usize) -> usize {
    (x + 3 * y) % 5 + 5 * x
}

/// Builds an array from five copies of an expression, with `$i` a constant in each.
macro_rules! five {
    ($i:ident => $body:expr) => {
        five!($i => $body; 0 1 2 3 4)
    };
    ($i:ident => $body:expr; $($n:literal)*) => {
        [$({ const $i: usize = $n; $body }),*]
    };
}

/// The parity of each column.
#[inline(always)]
pub(super) fn columns<L: Lanes<N>, const N: usize>(a: &[L; 25]) -> [L; 5] {
    five!(X => a[X].xor3(a[X + 5], a[X + 10]).xor3(a[X + 15], a[X + 20]))
}

/// Takes the [`columns`] of `a`, and gives those of `out`, summed row by row on the way.
#[inline(always)]
pub(super) fn round<L: Lanes<N>, const N: usize>(
    a: &[L; 25],
    c: [L; 5],
    out: &mut [L; 25],
    constant: u64,
) -> [L; 5] {
    let turned = five!(X => c[X].rotate_left(1));
    let mut next = [L::splat(0); 5];
    five!(Y => {
        // θ, ρ and π
        let b = five!(X => {
            const FROM: usize = source(X, Y);
            (a[FROM].xor3(c[(FROM + 4) % 5], turned[(FROM + 1) % 5])).rotate_left(OFFSETS[FROM])
        });
        // χ and ι
        let mut row = five!(X => b[X].chi(b[(X + 1) % 5], b[(X + 2) % 5]));
        if Y == 0 {
            row[0] = row[0].xor(L::splat(constant));
        }
        out.as_chunks_mut().0[Y] = row;
        next = five!(X => next[X].xor(row[X]));
    });
    next
}

/// The plain twin of AVX-512's lanes, which Valgrind can run.
impl Lanes<8> for [u64; 8] {
    fn splat(word: u64) -> Self {
        [word; 8]
    }

    fn pair<'a>(bytes: impl Fn(usize) -> &'a [u8; 16]) -> [Self; 2] {
        [0, 1].map(|half| from_fn(|i| u64::from_le_bytes(bytes(i).as_chunks().0[half])))
    }

    fn words(self) -> [u64; 8] {
        self
    }

    fn rotate_left(self, bits: u32) -> Self {
        self.map(|word| word.rotate_left(bits))
    }

    fn xor(self, other: Self) -> Self {
        from_fn(|i| self[i] ^ other[i])
    }

    fn chi(self, b: Self, c: Self) -> Self {
        from_fn(|i| self[i] ^ (!b[i] & c[i]))
    }
}
