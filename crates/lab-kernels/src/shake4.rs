//! Up to four SHAKE streams that advance together (FIPS 202).

use twinlock_kernels::cpu::Cpu;
use twinlock_kernels::keccak::States;

/// SHAKE128 when `RATE` is 168, SHAKE256 when it is 136.
pub(crate) struct Shake4<const RATE: usize> {
    state: States,
    streams: usize,
    cpu: Cpu,
}

impl<const RATE: usize> Shake4<RATE> {
    /// Starts one stream for each of at most four suffixes, on `seed ‖ suffix`.
    pub(crate) fn new<const N: usize>(cpu: Cpu, seed: &[u8; 32], suffixes: &[[u8; N]]) -> Self {
        let mut this = Self {
            state: States::default(),
            streams: suffixes.len(),
            cpu,
        };
        let words = &mut this.state.words;
        for (word, bytes) in words.iter_mut().zip(seed.as_chunks().0) {
            *word = [u64::from_le_bytes(*bytes); 4];
        }
        for (stream, suffix) in suffixes.iter().enumerate() {
            let mut tail = [0; 8];
            tail[..N].copy_from_slice(suffix);
            tail[N] = 0x1f;
            words[4][stream] = u64::from_le_bytes(tail);
        }
        words[RATE / 8 - 1] = [1 << 63; 4];
        this
    }

    /// Writes the next block of every stream at `offset` of that stream's buffer.
    pub(crate) fn squeeze<const LEN: usize>(&mut self, out: &mut [[u8; LEN]; 4], offset: usize) {
        self.state.permute(self.cpu, self.streams);
        for (stream, out) in out.iter_mut().enumerate().take(self.streams) {
            let block = out[offset..offset + RATE].as_chunks_mut().0;
            for (bytes, word) in block.iter_mut().zip(&self.state.words) {
                *bytes = word[stream].to_le_bytes();
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_stream_is_shake256() {
        let suffixes = [[0, 1], [2, 3], [4, 5], [255, 255]];
        for cpu in [Cpu::PORTABLE, Cpu::detect()] {
            for streams in 1..=4 {
                let mut shake = Shake4::<136>::new(cpu, &[7; 32], &suffixes[..streams]);
                let mut out = [[0; 272]; 4];
                shake.squeeze(&mut out, 0);
                shake.squeeze(&mut out, 136);
                for (out, suffix) in out.iter().zip(&suffixes[..streams]) {
                    assert_eq!(*out, *crate::hash::shake256::<272>(&[&[7; 32], suffix]));
                }
            }
        }
    }
}
