//! Keccak's sponge for ARMv7E-M. No branch or address depends on what is hashed.
//!
//! Each 64-bit lane is held as its even bits and its odd bits, so that rotating it is rotating
//! two words. The core does that for nothing, as part of another instruction.

use shake::{ExtendableOutput, Update, XofReader};
use zeroize::Zeroize;

/// SHAKE128.
pub type Shake128 = Shake<168>;
/// SHAKE256.
pub type Shake256 = Shake<136>;

/// SHAKE with blocks of `RATE` bytes, taking its input. It is wiped on drop.
#[derive(Clone)]
pub struct Shake<const RATE: usize>(Sponge);

/// SHAKE, giving its output. It is wiped on drop.
pub struct Reader(Sponge);

impl<const RATE: usize> Default for Shake<RATE> {
    fn default() -> Self {
        Self(Sponge::new(RATE))
    }
}

impl<const RATE: usize> Update for Shake<RATE> {
    fn update(&mut self, data: &[u8]) {
        self.0.absorb(data);
    }
}

impl<const RATE: usize> ExtendableOutput for Shake<RATE> {
    type Reader = Reader;

    fn finalize_xof(mut self) -> Reader {
        self.0.pad(0x1f);
        Reader(self.0)
    }
}

impl XofReader for Reader {
    fn read(&mut self, out: &mut [u8]) {
        self.0.squeeze(out);
    }
}

/// SHA3-256 or SHA3-512 of the parts, as `out` has 32 or 64 bytes.
pub(crate) fn sha3(parts: &[&[u8]], out: &mut [u8]) {
    let mut sponge = Sponge::new(200 - 2 * out.len());
    parts.iter().for_each(|part| sponge.absorb(part));
    sponge.pad(0x06);
    sponge.squeeze(out);
}

/// A lane's even bits, then its odd bits.
type Halves = [u32; 2];

/// Five rows, each as the even halves of its five lanes and then their odd halves.
type State = [[[u32; 5]; 2]; 5];

#[derive(Clone)]
struct Sponge {
    state: State,
    rate: usize,
    /// The bytes of this block that are used. At `rate`, a permutation is due.
    used: usize,
}

impl Sponge {
    fn new(rate: usize) -> Self {
        Self {
            state: State::default(),
            rate,
            used: 0,
        }
    }

    #[inline(never)]
    fn absorb(&mut self, mut data: &[u8]) {
        while let Some((&byte, rest)) = data.split_first() {
            let at = self.position();
            if let (0, Some((lane, rest))) = (at % 8, data.split_first_chunk()) {
                self.add(at / 8, u64::from_le_bytes(*lane));
                (data, self.used) = (rest, at + 8);
            } else {
                self.add(at / 8, u64::from(byte) << (8 * (at % 8)));
                (data, self.used) = (rest, at + 1);
            }
        }
    }

    /// `suffix` is the function's domain bits, then the padding's first bit.
    #[inline(never)]
    fn pad(&mut self, suffix: u8) {
        self.absorb(&[suffix]);
        self.add(self.rate / 8 - 1, 1 << 63);
        self.used = self.rate;
    }

    #[inline(never)]
    fn squeeze(&mut self, mut out: &mut [u8]) {
        while !out.is_empty() {
            let at = self.position();
            let (row, room) = (&self.state[at / 40], out.len().min(self.rate - at));
            let lane = |x: usize| join([row[0][x], row[1][x]]);
            // A row, a lane, or a byte.
            let len = if at.is_multiple_of(40) && room >= 40 {
                for (x, out) in out[..40].as_chunks_mut().0.iter_mut().enumerate() {
                    *out = lane(x).to_le_bytes();
                }
                40
            } else if at.is_multiple_of(8) && room >= 8 {
                out[..8].copy_from_slice(&lane(at / 8 % 5).to_le_bytes());
                8
            } else {
                out[0] = (lane(at / 8 % 5) >> (8 * (at % 8))) as u8;
                1
            };
            (out, self.used) = (&mut out[len..], at + len);
        }
    }

    /// Where the next byte goes, in a new block if this one is full.
    #[inline(always)]
    fn position(&mut self) -> usize {
        if self.used == self.rate {
            permute(&mut self.state);
            self.used = 0;
        }
        self.used
    }

    #[inline(always)]
    fn add(&mut self, index: usize, lane: u64) {
        let (row, [even, odd]) = (&mut self.state[index / 5], split(lane));
        row[0][index % 5] ^= even;
        row[1][index % 5] ^= odd;
    }
}

impl Drop for Sponge {
    #[inline(never)]
    fn drop(&mut self) {
        self.state.zeroize();
    }
}

#[cfg(umaal)]
fn permute(state: &mut State) {
    #[unsafe(naked)]
    unsafe extern "C" fn keccak_f(state: &mut State, round_constants: &[Halves; 24]) {
        core::arch::naked_asm!(include_str!("permute.s"), options(raw))
    }
    // SAFETY: the target is ARMv7E-M. The function keeps to the procedure call standard, and
    // touches only its arguments and its own frame.
    unsafe { keccak_f(state, &ROUND_CONSTANTS) }
}

/// The assembly's twin, on the library's permutation.
#[cfg(not(umaal))]
fn permute(state: &mut State) {
    let mut lanes = core::array::from_fn(|i| join(state[i / 5].map(|half| half[i % 5])));
    keccak::Keccak::new().with_f1600(|keccak_f| keccak_f(&mut lanes));
    for (i, lane) in lanes.into_iter().enumerate() {
        [state[i / 5][0][i % 5], state[i / 5][1][i % 5]] = split(lane);
    }
}

/// A bit's place has six digits, of which the highest picks the word. Trading that digit with
/// each of the others in turn leaves the lowest one picking the word.
#[inline(always)]
const fn split(lane: u64) -> Halves {
    let words = [lane as u32, (lane >> 32) as u32];
    trade(trade(trade(trade(trade(words, 16), 8), 4), 2), 1)
}

#[inline(always)]
fn join(halves: Halves) -> u64 {
    let [low, high] = trade(trade(trade(trade(trade(halves, 1), 2), 4), 8), 16);
    u64::from(low) | u64::from(high) << 32
}

/// Swaps the first word's odd groups of `width` bits with the second word's even ones.
#[inline(always)]
const fn trade([first, second]: Halves, width: u32) -> Halves {
    let even_groups = u32::MAX / ((1 << width) + 1);
    let difference = ((first >> width) ^ second) & even_groups;
    [first ^ (difference << width), second ^ difference]
}

/// FIPS 202 Algorithms 5 and 6.
#[cfg(umaal)]
static ROUND_CONSTANTS: [Halves; 24] = {
    let (mut constants, mut register, mut t) = ([[0; 2]; 24], 1_u8, 0);
    while t < 24 * 7 {
        let [even, odd] = split((register as u64 & 1) << ((1 << (t % 7)) - 1));
        constants[t / 7][0] |= even;
        constants[t / 7][1] |= odd;
        register = (register << 1) ^ ((register >> 7) * 0x71);
        t += 1;
    }
    constants
};
