//! SHA-512 on our AVX2 kernel, with the `sha2` crate's buffer, and its code for the odd blocks.
//!
//! AWS-LC's has no AVX2 code, and uses no vectors at all on AMD's processors.

use alloc::vec::Vec;

use sha2::block_api::{Sha512VarCore, compress512};
use sha2::digest::array::Array;
use sha2::digest::block_api::Buffer;
#[cfg(target_arch = "x86_64")]
use twinlock_kernels::{cpu::Cpu, sha512::compress};
use zeroize::Zeroizing;

/// FIPS 180-4 §5.3.5.
#[rustfmt::skip]
const START: [u64; 8] = [
    0x6a09e667f3bcc908, 0xbb67ae8584caa73b, 0x3c6ef372fe94f82b, 0xa54ff53a5f1d36f1,
    0x510e527fade682d1, 0x9b05688c2b3e6c1f, 0x1f83d9abfb41bd6b, 0x5be0cd19137e2179,
];

#[derive(Clone)]
pub(crate) struct Sha512 {
    state: Zeroizing<[u64; 8]>,
    buffer: Buffer<Sha512VarCore>,
    len: u128,
}

impl Sha512 {
    pub(super) fn new() -> Self {
        Self {
            state: START.into(),
            buffer: Default::default(),
            len: 0,
        }
    }

    pub(super) fn update(&mut self, data: &[u8]) {
        self.len += data.len() as u128;
        self.buffer.digest_blocks(data, |blocks| {
            let blocks = Array::cast_slice_to_core(blocks);
            #[cfg(target_arch = "x86_64")]
            let blocks = compress(Cpu::detect(), &mut self.state, blocks);
            if !blocks.is_empty() {
                compress512(&mut self.state, blocks);
            }
        });
    }

    pub(super) fn finish(mut self) -> Vec<u8> {
        let state = &mut *self.state;
        (self.buffer).len128_padding_be(8 * self.len, |block| compress512(state, &[block.0]));
        state.map(u64::to_be_bytes).concat()
    }
}
