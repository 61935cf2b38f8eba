//! The thesis's first message, from the two public keys.
//!
//! The messages are built here from docs/vpn-protocol.md, with its step numbers. They go, in
//! memory, to the `Device` that runs real tunnels.

use std::net::SocketAddr;
use std::time::Duration;

use blake2::digest::{KeyInit, Mac, consts::U16};
use blake2::{Blake2s256, Blake2sMac, Digest};
use hmac::SimpleHmac;
use twinlock_crypto::aead::Cipher;
use twinlock_crypto::curve::{AgreementKey, Curve, X25519};
use twinlock_crypto::kem::{Kem, MLKEM512, MLKEM768, SingleUseKem};
use twinlock_crypto::{Rng, SystemRng};
use twinlock_lab::kemwg::KEMWG_512;
use twinlock_vpn::config::{Config, Peer};
use twinlock_vpn::{Device, HYBRID_768, Now, Outbox, PresharedKey, PrivateKey, PublicKey};

use super::{Case, Trial};
use crate::failure::{Failure, Result};

const NOW: Now = Now {
    monotonic: Duration::ZERO,
    unix: Duration::from_secs(1_700_000_000),
};
/// What stands for the pre-shared key when there is none.
const NO_PSK: [u8; 32] = [0; 32];

pub fn cases() -> Vec<Case> {
    let case = |name, control: fn(&mut dyn Rng) -> Result<bool>| {
        Case::new(KEMWG_512.name(), name, move |rng| {
            Ok(Trial {
                succeeded: fools_thesis(None, rng)?,
                control_succeeded: control(rng)?,
                work: 1,
            })
        })
    };
    vec![
        case(HYBRID_768.name(), fools_hybrid),
        case("a pre-shared key", |rng| {
            fools_thesis(Some(PresharedKey::generate(rng)?), rng)
        }),
    ]
}

fn fools_thesis(preshared: Option<PresharedKey>, rng: &mut dyn Rng) -> Result<bool> {
    let initiator = PrivateKey::generate(&KEMWG_512, rng)?.public_key().clone();
    let responder = PrivateKey::generate(&KEMWG_512, rng)?;
    let forged = thesis_initiation(&initiator, responder.public_key(), rng)?;
    answers(&responder, &initiator, preshared, vec![forged])
}

fn fools_hybrid(rng: &mut dyn Rng) -> Result<bool> {
    let seed = rng.secret(32)?;
    let initiator = PrivateKey::from_bytes(&HYBRID_768, seed.expose())?
        .public_key()
        .clone();
    let responder = PrivateKey::generate(&HYBRID_768, rng)?;
    let [genuine, _] = kdf(seed.expose(), b"KEM-WireGuard v1 hybrid-768 x25519");
    let [genuine, guess] = [X25519.private_key(&genuine)?, X25519.generate(rng)?].map(|key| {
        let flight = hybrid_initiation(&initiator, &*key, responder.public_key(), rng)?;
        answers(&responder, &initiator, None, flight)
    });
    // A refusal says something only if the key is all that was missing.
    if !genuine? {
        return Err(Failure::new(
            "the control's message is refused even with the right key, which is a bug; please report it",
        ));
    }
    guess
}

/// Whether `responder`, whose one peer is `initiator`, sends a whole response to `flight`.
fn answers(
    responder: &PrivateKey,
    initiator: &PublicKey,
    preshared: Option<PresharedKey>,
    flight: Vec<Vec<u8>>,
) -> Result<bool> {
    let mut peer = Peer::new(initiator.clone());
    peer.preshared_key = preshared;
    let config = Config::new(vec![responder.clone()], vec![peer]);
    let device = Device::new(NOW, &config, Box::new(SystemRng))?;
    let (from, mut out) = (SocketAddr::from(([192, 0, 2, 1], 51820)), Outbox::default());
    for mut datagram in flight {
        device.receive(NOW, from.into(), &mut datagram, &mut out);
    }
    let lens = out.datagrams.iter().map(|datagram| datagram.bytes.len());
    Ok(lens.eq(responder.suite().response_lens()))
}

fn thesis_initiation(
    initiator: &PublicKey,
    responder: &PublicKey,
    rng: &mut dyn Rng,
) -> Result<Vec<u8>> {
    // Step 1.
    let mut t = Transcript::start(responder);
    let header = t.header(1);
    let sent = MLKEM512.encapsulate_once(responder.as_bytes(), rng)?;
    t.hash(&sent.ciphertext);
    // Steps 2 to 4: none takes a secret of the initiator's.
    let sealed_id = t.seal(sent.secret.expose(), &id(initiator))?;
    t.hash(&id(initiator));
    let ephemeral = t.seal(&NO_PSK, MLKEM512.generate(rng)?.public_bytes())?;
    let tai64 = (1 << 62) + NOW.unix.as_secs();
    let timestamp = t.seal(b"", &[&tai64.to_be_bytes()[..], &[0; 4]].concat())?;
    let body = [header, ephemeral, sent.ciphertext, sealed_id, timestamp].concat();
    Ok([&body[..], &mac1(responder, &body), &[0; 16]].concat())
}

/// I1 and I2, with `x` in the place of the initiator's static X25519 key.
fn hybrid_initiation(
    initiator: &PublicKey,
    x: &dyn AgreementKey,
    responder: &PublicKey,
    rng: &mut dyn Rng,
) -> Result<Vec<Vec<u8>>> {
    let (point, ek) = responder.as_bytes().split_at(32);
    // Steps 1 and 2.
    let mut t = Transcript::start(responder);
    let header = t.header(0x11);
    let (e, sent) = (X25519.generate(rng)?, MLKEM768.encapsulate_once(ek, rng)?);
    t.hash(e.public_bytes());
    t.hash(&sent.ciphertext);
    // Step 3.
    let secrets = [e.agree(point)?.expose(), sent.secret.expose()].concat();
    let sealed_id = t.seal(&secrets, &id(initiator))?;
    t.hash(&id(initiator));
    // Step 4, which the thesis lacks.
    let secrets = [x.agree(point)?.expose(), &NO_PSK].concat();
    let time = t.seal(&secrets, &(1000 * NOW.unix.as_secs()).to_le_bytes())?;
    let body = [
        header,
        e.public_bytes().into(),
        sent.ciphertext,
        sealed_id,
        time,
    ]
    .concat();
    let mac1 = mac1(responder, &body);
    // Step 5.
    let header = t.header(0x12);
    let ephemeral = t.seal(b"", MLKEM768.generate(rng)?.public_bytes())?;
    Ok(vec![
        [&body[..], &mac1, &[0; 16]].concat(),
        [header, ephemeral, mac1].concat(),
    ])
}

struct Transcript {
    ck: [u8; 32],
    h: [u8; 32],
}

impl Transcript {
    fn start(responder: &PublicKey) -> Self {
        let ck = hash(b"KEM-WireGuard v1 ", responder.suite().name().as_bytes());
        let h = hash(&ck, &id(responder));
        Self { ck, h }
    }

    fn hash(&mut self, input: &[u8]) {
        self.h = hash(&self.h, input);
    }

    /// A datagram's type and sender index, hashed.
    fn header(&mut self, kind: u8) -> Vec<u8> {
        let header = vec![kind, 0, 0, 0, 1, 0, 0, 0];
        self.hash(&header);
        header
    }

    /// `Mix(secret)`, then `Seal(plaintext)`.
    fn seal(&mut self, secret: &[u8], plaintext: &[u8]) -> Result<Vec<u8>> {
        let [ck, k] = kdf(&self.ck, &[&self.h, secret].concat());
        let mut sealed = vec![0; plaintext.len() + 16];
        let key = Cipher::ChaCha20Poly1305.key(&k)?;
        key.seal(&[0; 12], &self.h, plaintext, &mut sealed)?;
        self.ck = ck;
        self.hash(&sealed);
        Ok(sealed)
    }
}

fn id(key: &PublicKey) -> [u8; 32] {
    hash(key.suite().name().as_bytes(), key.as_bytes())
}

fn mac1(responder: &PublicKey, body: &[u8]) -> Vec<u8> {
    let mac = Blake2sMac::<U16>::new(&hash(b"mac1----", &id(responder)).into());
    mac.chain_update(body).finalize().into_bytes().to_vec()
}

fn hash(first: &[u8], second: &[u8]) -> [u8; 32] {
    Blake2s256::digest([first, second].concat()).into()
}

/// WireGuard's KDF2.
fn kdf(key: &[u8], input: &[u8]) -> [[u8; 32]; 2] {
    let hmac = |key: &[u8], input: &[u8]| -> [u8; 32] {
        let mac = SimpleHmac::<Blake2s256>::new_from_slice(key).expect("HMAC takes any key");
        mac.chain_update(input).finalize().into_bytes().into()
    };
    let extracted = hmac(key, input);
    let first = hmac(&extracted, &[1]);
    [first, hmac(&extracted, &[&first[..], &[2]].concat())]
}
