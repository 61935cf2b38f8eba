//! One 1 KiB message under the default suite. Every side parses its key beforehand.

use hpke::{Deserializable, OpModeR, OpModeS, aead::AesGcm256, kdf::HkdfSha256, kem::XWing};
use twinlock_crypto::aead::Cipher;
use twinlock_hpke::{Suite, SystemRng};
use twinlock_peers::Result;
use twinlock_peers::go_hpke::{AAD, GoHpke, INFO};

use crate::limits::{LATTICE_768, Maker, x25519};
use crate::measure::{interleave, per_call};
use crate::table::{Row, Unit};

const ROUNDS: usize = 15;

pub fn seal_and_open() -> Result<Vec<Row>> {
    let (suite, go, text) = (Suite::default(), GoHpke::build()?, [7; 1024]);
    let private = suite.kem().generate(&mut SystemRng)?;
    let public = suite.kem().public_key(private.public_bytes())?;
    let seed = private.to_bytes();
    let seal = || {
        suite
            .sender(&*public)
            .info(INFO)
            .seal(AAD, &text, &mut SystemRng)
            .unwrap()
    };
    let message = seal();
    let (enc, ciphertext) = message.split_at(public.info().ciphertext_len);

    let their_public = Deserializable::from_bytes(public.as_bytes())?;
    let their_private = Deserializable::from_bytes(seed.expose())?;
    let their_enc = Deserializable::from_bytes(enc)?;
    let time_go = |action, key, data| Ok(go.call(action, &suite, key, data)?[0].parse()?);

    // The limit: ML-KEM, X25519 and the cipher, with no hashing around them.
    let maker = Maker::fastest(Cipher::Aes256Gcm, text.len())?;
    let cipher = || maker.seconds(Cipher::Aes256Gcm, text.len());

    let sealing = interleave(
        ROUNDS,
        [
            &mut || per_call(seal),
            &mut || {
                per_call(|| {
                    hpke::single_shot_seal::<AesGcm256, HkdfSha256, XWing>(
                        &OpModeS::Base,
                        &their_public,
                        INFO,
                        &text,
                        AAD,
                    )
                    .unwrap()
                })
            },
            &mut || time_go("time-seal", public.as_bytes(), &text),
            &mut || Ok(LATTICE_768.encapsulation()? + x25519(1, 1)? + cipher()?),
        ],
    )?;
    let opening = interleave(
        ROUNDS,
        [
            &mut || {
                per_call(|| {
                    suite
                        .recipient(&*private)
                        .info(INFO)
                        .open(AAD, &message)
                        .unwrap()
                })
            },
            &mut || {
                per_call(|| {
                    hpke::single_shot_open::<AesGcm256, HkdfSha256, XWing>(
                        &OpModeR::Base,
                        &their_private,
                        &their_enc,
                        INFO,
                        ciphertext,
                        AAD,
                    )
                    .unwrap()
                })
            },
            &mut || time_go("time-open", seed.expose(), &message),
            &mut || Ok(LATTICE_768.decapsulation()? + x25519(0, 1)? + cipher()?),
        ],
    )?;

    let mut rows = Vec::new();
    for (job, [ours, rust, go, limit]) in [("seal", sealing), ("open", opening)] {
        for (peer, theirs) in [("hpke crate", rust), ("Go crypto/hpke", go)] {
            rows.push(
                Row::new(
                    format!("{job} 1 KiB, MLKEM768-X25519"),
                    peer,
                    Unit::Seconds,
                    &ours,
                    &theirs,
                )
                .target(2.0)
                .limit(&limit),
            );
        }
    }
    Ok(rows)
}
