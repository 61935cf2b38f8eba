//! HPPK's shared secret, from the public key and the ciphertext.
//!
//! P = R·a − S·q for short vectors a and q, so nearly all short vectors that are orthogonal to P
//! are orthogonal to both. They give the plane of a and q, on which every short solution of
//! P·w = CP agrees with the sender's w. The same holds for Q, and the rest is linear modulo p.

use num_bigint::BigInt;
use twinlock_crypto::Rng;
use twinlock_crypto::kem::{Kem, KemScheme};
use twinlock_lab::insecure::hppk::{HppkKem, KEMS};

use super::hppk::{Parameters, axis, decode, divide, encode, modulo, power_of_two};
use super::lattice::{Lattice, Vector, dot};
use super::{Case, Trial};
use crate::failure::Result;

pub fn cases() -> Vec<Case> {
    let case = |kem: &'static HppkKem| {
        Case::new(kem.info().name, "another key", move |rng| trial(kem, rng))
    };
    KEMS.iter().map(case).collect()
}

fn trial(kem: &HppkKem, rng: &mut dyn Rng) -> Result<Trial> {
    let (key, other) = (kem.generate(rng)?, kem.generate(rng)?);
    let Some(mut trapdoor) = Trapdoor::find(kem.info().name, key.public_bytes()) else {
        return Ok(Trial::default());
    };
    let work = trapdoor.sides.iter().map(|side| side.lattice.swaps).sum();
    let [succeeded, control_succeeded] = [key, other].map(|key| -> Result<bool> {
        let ciphertext = kem
            .public_key(key.public_bytes())?
            .encapsulate(rng)?
            .ciphertext;
        let secret = key.decapsulate(&ciphertext)?;
        Ok(trapdoor.open(&ciphertext).as_deref() == Some(secret.expose()))
    });
    Ok(Trial {
        succeeded: succeeded?,
        control_succeeded: control_succeeded?,
        work,
    })
}

/// Opens every ciphertext for one public key.
struct Trapdoor {
    parameters: Parameters,
    sides: [Side; 2],
    /// With v the four values of `Side::project`, `(relation[0] + x·relation[1])·v ≡ 0`.
    relation: [Vector; 2],
}

impl Trapdoor {
    fn find(name: &str, public: &[u8]) -> Option<Self> {
        let parameters = Parameters::of(name)?;
        let entries = decode(public, 2 * parameters.bits + 8);
        let (p, q) = entries.split_at(parameters.entries);
        let sides = [p, q].map(|masked| Side::new(&parameters, masked));

        // h(x)·a(x) − f(x)·e(x) vanishes in each column, and a and e lie in the planes. So look
        // for F₀ and F₁ in their span with F₀(x) + x·F₁(x) = 0: an equation for each power of x.
        let forms = || sides.iter().flat_map(|side| &side.plane);
        let equation = |column: usize, power: usize| -> Vector {
            let coefficients = |shift| {
                let row = power.checked_sub(shift).filter(|&row| row < 3);
                forms()
                    .map(move |form| row.map_or(BigInt::ZERO, |row| form[3 * column + row].clone()))
            };
            coefficients(0).chain(coefficients(1)).collect()
        };
        let equations: Vec<_> = (0..p.len() / 3 * 4)
            .map(|i| equation(i / 4, i % 4))
            .collect();
        let unknowns = 2 * forms().count();
        let mut constant = orthogonal(&equations, unknowns, &parameters.p).pop()?;
        let linear = constant.split_off(unknowns / 2);
        Some(Self {
            parameters,
            sides,
            relation: [constant, linear],
        })
    }

    fn open(&mut self, ciphertext: &[u8]) -> Option<Vec<u8>> {
        let Parameters { bits, ref p, .. } = self.parameters;
        let mut secret = Vec::new();
        for sums in decode(ciphertext, 3 * bits + 16).chunks(2) {
            let sides = self.sides.iter_mut().zip(sums);
            let values: Vector = sides.flat_map(|(side, sum)| side.project(sum)).collect();
            let [constant, linear] = self.relation.each_ref().map(|row| dot(row, &values));
            secret.extend(encode(&divide(-constant, &linear, p)?, bits));
        }
        secret.truncate(32);
        Some(secret)
    }
}

/// What P or Q gives away.
struct Side {
    /// The vectors (w, weight·P·w).
    lattice: Lattice,
    weight: BigInt,
    /// A basis, modulo p, of the plane of a and q.
    plane: Vec<Vector>,
}

impl Side {
    fn new(parameters: &Parameters, masked: &[BigInt]) -> Self {
        let (n, weight) = (masked.len(), power_of_two(2 * parameters.bits));
        let lattice = Lattice::reduce(
            masked
                .iter()
                .enumerate()
                .map(|(i, entry)| [axis(n, i, 1.into()), vec![entry * &weight]].concat()),
        );
        let plane = orthogonal(&lattice.rows[..n - 2], n, &parameters.p);
        Self {
            lattice,
            weight,
            plane,
        }
    }

    /// The products of the plane's basis with the w that made `sum`.
    fn project(&mut self, sum: &BigInt) -> Vector {
        let n = self.lattice.rows.len();
        // Taking (w, weight·sum) from (0, weight·sum) leaves −w.
        let rest = self.lattice.remainder(axis(n + 1, n, sum * &self.weight));
        self.plane.iter().map(|form| -dot(form, &rest)).collect()
    }
}

/// A basis of the vectors of `len` entries that are orthogonal to every row, modulo `p`.
fn orthogonal(rows: &[Vector], len: usize, p: &BigInt) -> Vec<Vector> {
    let mut basis: Vec<_> = (0..len).map(|i| axis(len, i, 1.into())).collect();
    for row in rows {
        let product = |vector: &Vector| dot(row, vector) % p;
        let Some(index) = basis
            .iter()
            .position(|vector| product(vector) != BigInt::ZERO)
        else {
            continue;
        };
        let pivot = basis.remove(index);
        for vector in &mut basis {
            let (keep, take) = (product(&pivot), product(vector));
            for (own, other) in vector.iter_mut().zip(&pivot) {
                *own = modulo(&keep * &*own - &take * other, p);
            }
        }
    }
    basis
}
