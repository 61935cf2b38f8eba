//! The ladders on AVX-512 registers.

use super::{Bytes, ladder};
use crate::lanes::avx512::{Zmm, wipe};

/// More than the frame of `work`, which a test confirms.
const STACK_LEN: usize = 16 << 10;

/// [`ladder::multiply`], leaving no secret on the stack or in a vector register.
#[target_feature(enable = "avx512f,avx512vl,avx512bw,avx512dq,avx512ifma,bmi2")]
pub(super) fn multiply(scalars: [&Bytes; 2], points: [&Bytes; 2], out: &mut [Bytes; 2]) {
    work(scalars, points, out);
    wipe::<STACK_LEN>();
}

#[inline(never)]
#[target_feature(enable = "avx512f,avx512vl,avx512bw,avx512dq,avx512ifma,bmi2")]
fn work(scalars: [&Bytes; 2], points: [&Bytes; 2], out: &mut [Bytes; 2]) {
    ladder::multiply::<Zmm>(scalars, points, out);
}
