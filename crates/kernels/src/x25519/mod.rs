//! Two X25519 agreements (RFC 7748) in the time of one, for processors with AVX-512 IFMA.
//!
//! A single agreement gains too little from this, and is left to a library.

mod avx512;
mod field;
mod ladder;
#[cfg(test)]
mod tests;

use zeroize::Zeroizing;

use crate::cpu::Cpu;
use crate::lanes::Plain;

/// A scalar or a u-coordinate.
pub type Bytes = [u8; 32];

/// `X25519(scalars[i], points[i])`, or `None` unless `cpu` has AVX-512 IFMA.
/// The caller must refuse a result that is all zero.
pub fn twice(cpu: Cpu, scalars: [&Bytes; 2], points: [&Bytes; 2]) -> Option<Zeroizing<[Bytes; 2]>> {
    cpu.has_ifma().then(|| {
        let mut out = Zeroizing::new([[0; 32]; 2]);
        // SAFETY: `cpu` shows that the processor has the instructions.
        unsafe { avx512::multiply(scalars, points, &mut out) };
        out
    })
}

/// The same code over ordinary integers. It is slow, but Valgrind can run it.
#[doc(hidden)]
pub fn plain_twin(scalars: [&Bytes; 2], points: [&Bytes; 2]) -> [Bytes; 2] {
    let mut out = [[0; 32]; 2];
    ladder::multiply::<Plain>(scalars, points, &mut out);
    out
}
