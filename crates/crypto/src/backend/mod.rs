//! The library that supplies the classical primitives.
//!
//! Each back end exports the same names. Callers check lengths first.

#[cfg(not(any(feature = "aws-lc", feature = "pure-rust")))]
compile_error!("twinlock-crypto needs a back end: enable its `aws-lc` or `pure-rust` feature");

#[cfg(feature = "aws-lc")]
#[path = "aws_lc/mod.rs"]
mod chosen;

#[cfg(all(feature = "pure-rust", not(feature = "aws-lc")))]
#[path = "pure_rust/mod.rs"]
mod chosen;

pub(crate) mod names;
#[cfg(target_arch = "x86_64")]
pub(crate) mod wide;

pub(crate) use chosen::*;

/// The curves that a back end implements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum CurveId {
    X25519,
    P256,
    P384,
    P521,
}
