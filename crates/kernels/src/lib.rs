//! The arithmetic of twinlock that needs `unsafe` code or CPU dispatch.
//!
//! Most programs want `twinlock-crypto`, which puts these behind common traits.
//!
//! ```
//! use twinlock_kernels::{cpu::Cpu, mlkem::ML_KEM_768};
//!
//! // Real seeds and messages come from a random generator.
//! let private = ML_KEM_768.key_from_seed(Cpu::detect(), &[1; 64]);
//! let public = ML_KEM_768.public_key(Cpu::detect(), private.public_bytes()).unwrap();
//! let (ciphertext, sent) = public.encapsulate(&[2; 32]);
//! assert_eq!(private.decapsulate(&ciphertext), Some(sent));
//! ```

#![no_std]
#![allow(unsafe_code)]

extern crate alloc;

#[cfg(target_arch = "x86_64")]
pub mod chacha20poly1305;
pub mod cpu;
pub mod curve448;
pub mod keccak;
pub mod kt256;
#[cfg(target_arch = "x86_64")]
mod lanes;
#[doc(hidden)]
pub mod lattice;
pub mod mlkem;
#[cfg(target_arch = "x86_64")]
#[doc(hidden)]
pub mod sha512;
#[doc(hidden)]
pub mod sponge;
#[cfg(target_arch = "x86_64")]
pub mod x25519;
