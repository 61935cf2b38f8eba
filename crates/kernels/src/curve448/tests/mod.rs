//! Tests of every backend. Comparisons with other libraries are in dev/peers.

extern crate std;

mod arithmetic;
#[cfg(all(
    target_os = "linux",
    target_arch = "x86_64",
    target_pointer_width = "64"
))]
mod constant_time;
mod refusals;
mod rfc;
mod tables;
mod vectors;
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
mod wiping;

use std::{vec, vec::Vec};

use shake::{ExtendableOutput, Shake256, Shake256Reader, Update, XofReader};

use super::field::Backend;
use super::words::{self, Words};

/// Every backend that this processor can run.
fn backends() -> Vec<Backend> {
    let twin = [
        #[cfg(all(target_arch = "x86_64", target_pointer_width = "64"))]
        Backend::Twin,
    ];
    [&shipped_backends()[..], &twin].concat()
}

/// The same without the twin, which is too slow for the longest tests.
fn shipped_backends() -> Vec<Backend> {
    let mut backends = vec![Backend::Fiat32, Backend::Fiat64];
    let fastest = Backend::detect();
    #[cfg(all(target_arch = "x86_64", target_pointer_width = "64"))]
    if fastest == Backend::Ifma {
        backends.push(Backend::Tuned);
    }
    if !backends.contains(&fastest) {
        backends.push(fastest);
    }
    backends
}

fn unhex<const N: usize>(text: &str) -> [u8; N] {
    hex::decode(text).unwrap().try_into().unwrap()
}

fn small(value: u64) -> Words {
    words::resize(&[value])
}

/// Repeatable random input.
pub struct Random(Shake256Reader);

impl Random {
    pub fn new(label: &str) -> Self {
        Self(Shake256::default().chain(label).finalize_xof())
    }

    pub fn bytes<const N: usize>(&mut self) -> [u8; N] {
        let mut bytes = [0; N];
        self.0.read(&mut bytes);
        bytes
    }

    pub fn words(&mut self) -> Words {
        words::from_bytes(&self.bytes::<56>())
    }

    /// Mostly words that start or pass on a carry.
    pub fn extreme(&mut self) -> Words {
        const EDGES: [u64; 6] = [1, !1, 1 << 32, !(1 << 32), !0 << 32, !0 >> 32];
        let choices = self.bytes::<7>();
        let random = self.words();
        core::array::from_fn(|i| match choices[i] % 16 {
            edge @ 0..6 => EDGES[usize::from(edge)],
            6..10 => 0,
            10..15 => !0,
            _ => random[i],
        })
    }
}
