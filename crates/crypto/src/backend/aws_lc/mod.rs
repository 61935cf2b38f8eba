//! Primitives from aws-lc-rs.

mod aead;
mod agreement;
mod hash;
pub(crate) mod mldsa;
mod sha512;
pub(crate) mod signature;

pub(crate) use aead::AeadKey;
pub(crate) use agreement::{AgreementKey, decompress_p256, is_on_curve};
pub(crate) use hash::{Hasher, hmac};
