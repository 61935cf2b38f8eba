//! A reused ML-KEM+ key, from whether its holder derives the secrets that a sender expects.
//!
//! A sender can tag any K-PKE ciphertext as though it held the message zero. The holder accepts
//! if it does, which the sender makes depend on one coefficient of the key. ML-KEM encrypts the
//! message again, and so rejects whatever the key is.

use twinlock_crypto::kem::{Encapsulation, Kem, KemScheme};
use twinlock_crypto::{Replay, Rng, Secret};
use twinlock_lab::etm::{Mac, Parameters};
use twinlock_lab::insecure::reused::Reused;
use twinlock_lab::kyber::MLKEM_REBUILT;
use twinlock_lab_kernels::hash::{sha3_256, shake256};

use super::{Case, Trial};
use crate::failure::Result;

const Q: i32 = 3329;

pub fn cases() -> Vec<Case> {
    let sets = [Parameters::K512, Parameters::K768, Parameters::K1024];
    let mut cases = Vec::new();
    for (parameters, control) in sets.into_iter().zip(&MLKEM_REBUILT) {
        for mac in Mac::ALL {
            let kem = Reused::get(parameters, mac);
            cases.push(Case::new(
                kem.info().name,
                control.info().name,
                move |rng| {
                    let (succeeded, work) = attempt(kem, parameters, Some(mac), rng)?;
                    let (control_succeeded, _) = attempt(control, parameters, None, rng)?;
                    Ok(Trial {
                        succeeded,
                        control_succeeded,
                        work,
                    })
                },
            ));
        }
    }
    cases
}

/// Whether the recovered key opens a fresh ciphertext, and how many decapsulations it took.
/// Without a MAC, `kem` is ML-KEM.
fn attempt(
    kem: &dyn Kem,
    parameters: Parameters,
    mac: Option<Mac>,
    rng: &mut dyn Rng,
) -> Result<(bool, u64)> {
    let holder = kem.generate(rng)?;
    let public = holder.public_bytes();
    let mut queries = 0;
    let s = recover(parameters, |c| {
        queries += 1;
        let sent = match mac {
            Some(mac) => tag_as_zero(public, mac, c)?,
            None => Encapsulation {
                ciphertext: c,
                ..kem.encapsulate_once(public, &mut Replay::new(&[0; 32]))?
            },
        };
        Ok(holder.decapsulate(&sent.ciphertext)? == sent.secret)
    })?;

    // FIPS 203's form of a private key. Any rejection value will do.
    let mark: &[u8] = if mac.is_some() { b"ML-KEM+\0" } else { b"" };
    let dk = pack(s.chunks(256).flat_map(ntt), 12);
    let copy = kem.private_key(&[mark, &dk, public, &sha3_256(public), &[0; 32]].concat())?;
    let fresh = kem.encapsulate_once(public, rng)?.ciphertext;
    Ok((
        copy.decapsulate(&fresh)? == holder.decapsulate(&fresh)?,
        queries,
    ))
}

/// The ciphertext of ML-KEM+ for `c`, and its secret if `c` decrypts to zero.
fn tag_as_zero(public: &[u8], mac: Mac, c: Vec<u8>) -> Result<Encapsulation> {
    let derived = shake256::<96>(&[&[0; 32], &sha3_256(public)]);
    let parts = derived.as_chunks::<32>().0;
    let tag = mac.tag(&parts[2], &c)?;
    Ok(Encapsulation {
        ciphertext: [&c[..], &tag].concat(),
        secret: Secret::from_slice(&*shake256::<32>(&[&parts[0], &tag])),
    })
}

/// The coefficients of the private key, each by bisection.
fn recover(
    parameters: Parameters,
    mut is_zero: impl FnMut(Vec<u8>) -> Result<bool>,
) -> Result<Vec<i32>> {
    let eta = if parameters == Parameters::K512 { 3 } else { 2 };
    let coefficient = |index| {
        let (mut least, mut most) = (-eta, eta);
        while least < most {
            let middle = (least + most + 1) >> 1;
            if is_zero(probe(parameters, index, middle))? {
                least = middle;
            } else {
                most = middle - 1;
            }
        }
        Ok(least)
    };
    (0..256 * parameters.rank()).map(coefficient).collect()
}

/// A K-PKE ciphertext that decrypts to zero exactly if coefficient `index` is at least `bound`.
///
/// In sixteenths of q, one polynomial of u is the constant 1, and v is `bound + 4` at one place.
/// There v − s·u is a one bit if it is over 4. Elsewhere it is −s, from −3 to 3.
fn probe(parameters: Parameters, index: usize, bound: i32) -> Vec<u8> {
    let (du, dv) = if parameters == Parameters::K1024 {
        (11, 5)
    } else {
        (10, 4)
    };
    let spike = |len: usize, place: usize, sixteenths: i32, bits: usize| {
        pack(
            (0..len).map(|i| {
                if i == place {
                    sixteenths << (bits - 4)
                } else {
                    0
                }
            }),
            bits,
        )
    };
    let u = spike(256 * parameters.rank(), index / 256 * 256, 1, du);
    [u, spike(256, index % 256, bound + 4, dv)].concat()
}

/// FIPS 203's NTT by its definition (§4.3): the residues modulo each X² − 17^(2·BitRev₇(i) + 1).
fn ntt(f: &[i32]) -> impl Iterator<Item = i32> {
    (0..=255u8).map(|index| {
        // Reversing eight bits of i, which is below 128, gives twice the reversal of seven.
        let gamma = (0..=(index / 2).reverse_bits()).fold(1, |power, _| power * 17 % Q);
        let terms = f[usize::from(index % 2)..].iter().step_by(2);
        terms.rfold(0, |sum, term| (sum * gamma + term).rem_euclid(Q))
    })
}

/// FIPS 203's ByteEncode.
fn pack(values: impl Iterator<Item = i32>, bits: usize) -> Vec<u8> {
    let (mut bytes, mut pending, mut held) = (Vec::new(), 0, 0);
    for value in values {
        pending |= value << held;
        held += bits;
        while held >= 8 {
            bytes.push(pending as u8);
            (pending, held) = (pending >> 8, held - 8);
        }
    }
    bytes
}
