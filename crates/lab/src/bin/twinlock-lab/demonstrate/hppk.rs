//! What the two demonstrations on HPPK share: its public parameters, and algebra modulo a number.

use num_bigint::{BigInt, Sign};

use super::lattice::Vector;

/// What a scheme's name says of it.
pub struct Parameters {
    /// b, the length of the prime.
    pub bits: usize,
    pub p: BigInt,
    /// 3m, the number of entries in P and in Q.
    pub entries: usize,
}

impl Parameters {
    /// From a name such as `hppk-kem-32-m2-r1`.
    pub fn of(name: &str) -> Option<Self> {
        let mut parts = name.split('-').skip(2);
        let bits: usize = parts.next()?.parse().ok()?;
        let noise: usize = parts.next()?.strip_prefix('m')?.parse().ok()?;
        let gaps = [(32, 5), (48, 59), (64, 59), (96, 17), (128, 159)];
        let (_, gap) = gaps.into_iter().find(|&(length, _)| length == bits)?;
        Some(Self {
            bits,
            p: power_of_two(bits) - gap,
            entries: 3 * noise,
        })
    }
}

pub fn power_of_two(exponent: usize) -> BigInt {
    BigInt::from(1) << exponent
}

/// The little-endian integers of `bits` bits that `bytes` holds.
pub fn decode(bytes: &[u8], bits: usize) -> Vector {
    let integer = |chunk| BigInt::from_bytes_le(Sign::Plus, chunk);
    bytes.chunks(bits / 8).map(integer).collect()
}

pub fn encode(value: &BigInt, bits: usize) -> Vec<u8> {
    let mut bytes = value.magnitude().to_bytes_le();
    bytes.resize(bits / 8, 0);
    bytes
}

/// The residue from 0 up.
pub fn modulo(value: BigInt, modulus: &BigInt) -> BigInt {
    (value % modulus + modulus) % modulus
}

pub fn divide(value: BigInt, divisor: &BigInt, modulus: &BigInt) -> Option<BigInt> {
    Some(modulo(value * divisor.modinv(modulus)?, modulus))
}

/// A vector of `len` entries that has `value` at `index`, and otherwise zeros.
pub fn axis(len: usize, index: usize, value: BigInt) -> Vector {
    let mut vector = vec![BigInt::ZERO; len];
    vector[index] = value;
    vector
}
