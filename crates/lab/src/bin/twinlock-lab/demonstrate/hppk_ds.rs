//! An HPPK signature, from the public key alone.
//!
//! μ/2^K is P/S as a real number and p′/s is P/S modulo p, so S times their difference is small
//! modulo 2^K·p. That makes S the shortest vector of a lattice, and p·R⁻¹ the next.

use num_bigint::BigInt;
use twinlock_crypto::Rng;
use twinlock_crypto::hash::Hash;
use twinlock_crypto::sign::SignatureScheme;
use twinlock_lab::insecure::hppk::{HppkSignature, SIGNATURES};

use super::hppk::{Parameters, axis, decode, divide, encode, modulo, power_of_two};
use super::lattice::{Lattice, Vector};
use super::{Case, Trial};
use crate::failure::Result;

pub fn cases() -> Vec<Case> {
    let case = |scheme: &'static HppkSignature| {
        Case::new(scheme.info().name, "another key", move |rng| {
            trial(scheme, rng)
        })
    };
    SIGNATURES.iter().map(case).collect()
}

fn trial(scheme: &HppkSignature, rng: &mut dyn Rng) -> Result<Trial> {
    let key = scheme.public_key(scheme.generate(rng)?.public_bytes())?;
    let other = scheme.public_key(scheme.generate(rng)?.public_bytes())?;
    let message = rng.secret(32)?;
    let Some((signature, work)) = forge(scheme.info().name, key.as_bytes(), message.expose())
    else {
        return Ok(Trial::default());
    };
    let [succeeded, control_succeeded] =
        [key, other].map(|key| key.verify(b"", message.expose(), &signature).is_ok());
    Ok(Trial {
        succeeded,
        control_succeeded,
        work,
    })
}

/// The signature, and the swaps that it took.
fn forge(name: &str, public: &[u8], message: &[u8]) -> Option<(Vec<u8>, u64)> {
    let Parameters { bits, p, entries } = Parameters::of(name)?;
    let (residues, rest) = public.split_at(2 * entries * bits / 8);
    let (fractions, s) = rest.split_at(rest.len() - 2 * bits / 8);
    let k = 8 * fractions.len() / (2 * entries);
    let (residues, fractions, s) = (
        decode(residues, bits),
        decode(fractions, k),
        decode(s, bits),
    );
    let ring = |side: usize| {
        let own = side * entries..(side + 1) * entries;
        Ring::find(&p, k, &residues[own.clone()], &fractions[own], &s[side])
    };
    let (first, second) = (ring(0)?, ring(1)?);

    let hash = match bits {
        64 => Hash::Sha256,
        96 => Hash::Sha384,
        _ => Hash::Sha512,
    };
    let mut signature = Vec::new();
    for x in decode(&hash.digest(&[message]), bits) {
        // The verifier wants z·a(x) ≡ y·e(x), so let y be a(x) and z be e(x). The multiple of p
        // keeps its Barrett floor exact, and the products below S.
        for (polynomial, ring) in [(&first.column, &second), (&second.column, &first)] {
            let value = polynomial
                .iter()
                .rfold(BigInt::ZERO, |sum, c| (sum * &x + c) % &p);
            let masked = (value + (&p << 12)) * &ring.r_inverse % &ring.s;
            signature.extend(encode(&masked, 2 * bits + 16));
        }
    }
    Some((signature, first.swaps + second.swaps))
}

/// A hidden ring, up to small factors that change nothing.
struct Ring {
    s: BigInt,
    r_inverse: BigInt,
    /// β·a or β·e, for the first noise variable.
    column: Vector,
    swaps: u64,
}

impl Ring {
    /// From p′, μ and s₁, or q′, ν and s₂.
    fn find(
        p: &BigInt,
        k: usize,
        residues: &[BigInt],
        fractions: &[BigInt],
        beta_s: &BigInt,
    ) -> Option<Self> {
        let n = residues.len();
        let mut differences = vec![BigInt::from(1)];
        for (residue, fraction) in residues.iter().zip(fractions) {
            differences.push((divide(residue.clone(), beta_s, p)? << k) - fraction);
        }
        let wraps = (1..=n).map(|i| axis(n + 1, i, p << k));
        let lattice = Lattice::reduce([differences].into_iter().chain(wraps));

        let s = BigInt::from(lattice.rows[0][0].magnitude().clone());
        if s == BigInt::ZERO {
            return None;
        }
        let unmask = |r_inverse: &BigInt, fraction: &BigInt| {
            let masked = (&s * fraction + power_of_two(k - 1)) >> k;
            masked * r_inverse % &s
        };
        let mut r_inverse = divide(lattice.rows[1][0].clone(), p, &s)?;
        // Reduction leaves the sign open; the plain coefficients are small and positive.
        if unmask(&r_inverse, &fractions[0]) * 2 > s {
            r_inverse = &s - r_inverse;
        }
        let beta = divide(beta_s.clone(), &s, p)?;
        let plain = |fraction| modulo(unmask(&r_inverse, fraction) * &beta, p);
        Some(Self {
            column: fractions[..3].iter().map(plain).collect(),
            swaps: lattice.swaps,
            s,
            r_inverse,
        })
    }
}
