//! The seconds of each public-key operation: ours, or the best other library's if that is faster.

use aws_lc_rs::agreement::{self, PrivateKey, UnparsedPublicKey};
use aws_lc_rs::kem::{Algorithm, DecapsulationKey, EncapsulationKey, ML_KEM_768, ML_KEM_1024};
use twinlock_crypto::SystemRng;
use twinlock_crypto::curve::{Curve, X448, X25519};
use twinlock_crypto::kem::{Kem, MLKEM768, MLKEM1024, MlKem, SingleUseKem};
use twinlock_peers::Result;

use crate::measure::per_call;

pub struct Lattice(&'static MlKem, &'static Algorithm);

pub static LATTICE_768: Lattice = Lattice(&MLKEM768, &ML_KEM_768);
pub static LATTICE_1024: Lattice = Lattice(&MLKEM1024, &ML_KEM_1024);

impl Lattice {
    /// Making a key, encapsulating to its bytes, and decapsulating.
    pub fn exchange(&self) -> Result<f64> {
        faster(
            || {
                let key = self.0.generate_single_use(&mut SystemRng)?;
                let sent = self
                    .0
                    .encapsulate_once(key.public_bytes(), &mut SystemRng)?;
                Ok(key.decapsulate(&sent.ciphertext)?)
            },
            || {
                let key = DecapsulationKey::generate(self.1)?;
                let public = key.encapsulation_key()?.key_bytes()?;
                let sent = EncapsulationKey::new(self.1, public.as_ref())?.encapsulate()?;
                Ok(key.decapsulate(sent.0)?)
            },
        )
    }

    /// With a kept key.
    pub fn encapsulation(&self) -> Result<f64> {
        let key = self.0.generate(&mut SystemRng)?;
        let ours = self.0.public_key(key.public_bytes())?;
        let theirs = EncapsulationKey::new(self.1, key.public_bytes())?;
        faster(
            || Ok(ours.encapsulate(&mut SystemRng)?),
            || Ok(theirs.encapsulate()?),
        )
    }

    /// With a kept key.
    pub fn decapsulation(&self) -> Result<f64> {
        let (ours, theirs) = (
            self.0.generate(&mut SystemRng)?,
            DecapsulationKey::generate(self.1)?,
        );
        let sent = self
            .0
            .encapsulate_once(ours.public_bytes(), &mut SystemRng)?;
        let bytes = &sent.ciphertext[..];
        faster(
            || Ok(ours.decapsulate(bytes)?),
            || Ok(theirs.decapsulate(bytes.into())?),
        )
    }
}

/// Making `keys` X25519 keys, and `agreements` agreements.
pub fn x25519(keys: u8, agreements: u8) -> Result<f64> {
    let new_key = || PrivateKey::from_private_key(&agreement::X25519, &[1; 32]);
    let (key, point) = (new_key()?, new_key()?.compute_public_key()?);
    let peer = UnparsedPublicKey::new(&agreement::X25519, point);
    let agree = || agreement::agree(&key, &peer, "no agreement".into(), |_| Ok(()));
    curve(
        &X25519,
        keys,
        || Ok(new_key()?.compute_public_key()?),
        agreements,
        agree,
    )
}

/// The same on X448.
pub fn x448(keys: u8, agreements: u8) -> Result<f64> {
    use crrl::x448::{x448, x448_base};
    let scalar = || std::hint::black_box(&[1; 56]);
    let point = x448_base(scalar());
    curve(
        &X448,
        keys,
        || Ok(x448_base(scalar())),
        agreements,
        || Ok(x448(&point, scalar())),
    )
}

fn curve<A, B>(
    ours: &dyn Curve,
    keys: u8,
    their_key: impl Fn() -> Result<A>,
    agreements: u8,
    their_agreement: impl Fn() -> Result<B>,
) -> Result<f64> {
    let key = ours.generate(&mut SystemRng)?;
    let generation = faster(|| Ok(ours.generate(&mut SystemRng)?), their_key)?;
    let agreement = faster(|| Ok(key.agree(key.public_bytes())?), their_agreement)?;
    Ok(f64::from(keys) * generation + f64::from(agreements) * agreement)
}

fn faster<A, B>(ours: impl Fn() -> Result<A>, theirs: impl Fn() -> Result<B>) -> Result<f64> {
    Ok(timed(ours)?.min(timed(theirs)?))
}

pub(super) fn timed<T>(job: impl Fn() -> Result<T>) -> Result<f64> {
    job()?;
    per_call(job)
}
