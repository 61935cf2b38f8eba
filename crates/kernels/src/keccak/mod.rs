//! Keccak-p\[1600\] (FIPS 202 §3) on four or eight states at once.
//!
//! The `keccak` crate goes no wider than four, and transposes the states on every call.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
mod lanes;
mod leaves;

pub use leaves::kt256_leaves_twin;
pub(crate) use leaves::{LEAF_LEN, kt256_leaves};

use crate::cpu::Cpu;

/// Four states, which start as zeros and are wiped on drop.
#[derive(Default)]
#[repr(C, align(32))]
pub struct States {
    /// Word `i` of state `s` is at `[i][s]`, so one vector holds it for all four.
    pub words: [[u64; 4]; 25],
}

impl States {
    /// Applies Keccak-f to the first `live` states, and perhaps to the others.
    pub fn permute(&mut self, cpu: Cpu, live: usize) {
        // A lone state is quicker in ordinary registers.
        if cpu.has_avx2() && live > 1 {
            #[cfg(target_arch = "x86_64")]
            // SAFETY: `Cpu` reports AVX2 only after detecting it.
            return unsafe { avx2::permute_states(self) };
        }
        keccak::Keccak::new().with_f1600(|permute| {
            for state in 0..live {
                let mut single = core::array::from_fn(|i| self.words[i][state]);
                permute(&mut single);
                for (word, value) in self.words.iter_mut().zip(&single) {
                    word[state] = *value;
                }
                single.fill(0);
                zeroize::optimization_barrier(&single);
            }
        });
    }
}

impl Drop for States {
    fn drop(&mut self) {
        self.words = Default::default();
        zeroize::optimization_barrier(self);
    }
}

#[cfg(test)]
mod tests {
    use twinlock_testkit::noise;

    use super::*;

    #[test]
    fn the_vector_permutation_is_the_librarys() {
        let extremes = [alloc::vec![0; 800], alloc::vec![0xff; 800]];
        for bytes in (0..200).map(|seed| noise(seed, 800)).chain(extremes) {
            let [ours, theirs] = [Cpu::detect(), Cpu::PORTABLE].map(|cpu| {
                let mut states = States::default();
                for (word, bytes) in (states.words.iter_mut().flatten()).zip(bytes.as_chunks().0) {
                    *word = u64::from_le_bytes(*bytes);
                }
                states.permute(cpu, 4);
                states.words
            });
            assert_eq!(ours, theirs);
        }
    }
}
