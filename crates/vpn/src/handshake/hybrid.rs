//! `hybrid-768`. Step numbers and names are those of docs/vpn-protocol.md.

use std::time::Duration;

use twinlock_crypto::curve::{AgreementKey, Curve, X25519};
use twinlock_crypto::kem::{MLKEM768, SingleUseKem, SingleUseKey};

use super::{
    Entropy, Flight, Initiator, Layout, Pair, Protocol, Responder, SessionKeys, Timestamp,
    Transcript,
};
use crate::PrivateKey;
use crate::packet::{fields, header, kind, word};
use crate::primitives::{Hash, Key, MAC_LEN, append_mac, ends_in_mac};

/// Header, `E_I`, `ct_S`, Static, Time, MAC1, MAC2.
const I1: [usize; 7] = [8, 32, 1088, 48, 24, MAC_LEN, MAC_LEN];
/// Header, Ephemeral, I1's MAC1.
const I2: [usize; 3] = [8, 1200, MAC_LEN];
/// Header, `E_R`, `ct_e`, MAC.
const R1: [usize; 4] = [12, 32, 1088, MAC_LEN];
/// Header, CipherTextC, MAC.
const R2: [usize; 3] = [12, 1104, MAC_LEN];

pub(crate) struct Hybrid;

impl Protocol for Hybrid {
    fn layout(&self) -> Layout {
        Layout {
            first: (kind::I1, I1.iter().sum()),
            second: Some((kind::I2, I2.iter().sum())),
            response: [
                Some((kind::R1, R1.iter().sum())),
                Some((kind::R2, R2.iter().sum())),
            ],
        }
    }

    fn timestamp(&self, unix: Duration) -> Timestamp {
        unix.as_millis()
    }

    fn initiate(
        &self,
        pair: &Pair,
        index: u32,
        timestamp: Timestamp,
        entropy: &Entropy,
    ) -> Option<(Box<dyn Initiator>, Flight)> {
        // Step 1.
        let mut t = Transcript::start(&pair.remote);
        let mut i1 = header(&[kind::I1, index]);
        t.hash(&i1);
        let mut rng = entropy.stream(&pair.local, &t.h);
        let e = X25519.generate(&mut rng).ok()?;
        t.hash(e.public_bytes());
        i1.extend(e.public_bytes());
        // Step 2.
        let s = pair.remote.encapsulate(&mut rng)?;
        t.hash(&s.ciphertext);
        i1.extend(&s.ciphertext);
        // Step 3.
        let es = e.agree(pair.remote.x25519()).ok()?;
        let k = t.mix(&[es.expose(), s.secret.expose()]);
        t.seal_id(k, pair.local.public_key(), &mut i1);
        // Step 4.
        let k = t.mix(&[pair.static_dh()?, pair.psk()]);
        t.seal(k, &u64::try_from(timestamp).ok()?.to_le_bytes(), &mut i1);
        pair.append_mac1(&mut i1);
        // Step 5.
        let mut i2 = header(&[kind::I2, index]);
        t.hash(&i2);
        let k = t.mix(&[]);
        let sk_e = MLKEM768.generate_single_use(&mut rng).ok()?;
        t.seal(k, sk_e.public_bytes(), &mut i2);
        let [.., mac1, _] = fields(&i1, I1)?;
        i2.extend(mac1);
        // Step 6.
        let k_m = t.mix(&[]);
        let waiting = Waiting {
            t,
            k_m,
            e,
            sk_e: Some(sk_e),
            halves: Default::default(),
        };
        Some((Box::new(waiting), vec![i1, i2]))
    }

    fn identify(&self, local: &PrivateKey, first: &[u8]) -> Option<(Hash, Transcript)> {
        let [header, e_i, ct_s, sealed_id, ..] = fields(first, I1)?;
        let mut t = Transcript::start(local.public_key());
        t.hash(header);
        t.hash(e_i);
        t.hash(ct_s);
        let (es, ss_s) = (local.agree(e_i)?, local.decapsulate(ct_s)?);
        let k = t.mix(&[es.expose(), ss_s.expose()]);
        t.open_id(k, sealed_id)
    }

    fn verify(&self, pair: &Pair, mut t: Transcript, first: &[u8]) -> Option<Responder> {
        let [_, e_i, _, _, sealed_time, ..] = fields(first, I1)?;
        let k = t.mix(&[pair.static_dh()?, pair.psk()]);
        let time = t.open(k, sealed_time)?.try_into().ok()?;
        Some(Responder {
            timestamp: u64::from_le_bytes(time).into(),
            remote_index: word(first, 1)?,
            transcript: t,
            ephemeral: e_i.to_vec(),
        })
    }

    fn respond(
        &self,
        pair: &Pair,
        responder: &Responder,
        second: &[u8],
        index: u32,
        entropy: &Entropy,
    ) -> Option<(SessionKeys, Flight)> {
        // Steps 5 and 6: no public-key work is done until I2 has verified.
        let (mut t, pk_e) = open_second(responder, second)?;
        let k_m = t.mix(&[]);
        // Step 7.
        let mut r1 = header(&[kind::R1, index, responder.remote_index]);
        t.hash(&r1);
        let mut rng = entropy.stream(&pair.local, &t.h);
        let e = X25519.generate(&mut rng).ok()?;
        t.hash(e.public_bytes());
        r1.extend(e.public_bytes());
        // Step 8.
        let ephemeral = MLKEM768.encapsulate_once(&pk_e, &mut rng).ok()?;
        t.hash(&ephemeral.ciphertext);
        r1.extend(&ephemeral.ciphertext);
        append_mac(&*k_m, &mut r1);
        // Step 9.
        let mut r2 = header(&[kind::R2, index, responder.remote_index]);
        t.hash(&r2);
        let c = pair.remote.encapsulate(&mut rng)?;
        // Step 10.
        let points = [&responder.ephemeral, pair.remote.x25519()];
        let [ee, se] = X25519.agree_twice([&*e; 2], points).ok()?;
        let k = t.mix(&[ee.expose(), se.expose(), ephemeral.secret.expose()]);
        t.seal(k, &c.ciphertext, &mut r2);
        append_mac(&*k_m, &mut r2);
        // Step 11.
        t.mix(&[c.secret.expose()]);
        Some((t.responder_keys(responder.remote_index), vec![r1, r2]))
    }

    fn is_authentic(&self, responder: &Responder, second: &[u8]) -> bool {
        open_second(responder, second).is_some()
    }
}

/// Step 5, on the responder: the transcript after it, and `pk_e`.
fn open_second(responder: &Responder, second: &[u8]) -> Option<(Transcript, Vec<u8>)> {
    let [header, sealed_pk_e, _] = fields(second, I2)?;
    let mut t = responder.transcript.clone();
    t.hash(header);
    let k = t.mix(&[]);
    let pk_e = t.open(k, sealed_pk_e)?;
    Some((t, pk_e))
}

struct Waiting {
    t: Transcript,
    k_m: Key,
    e: Box<dyn AgreementKey>,
    /// The first whole response uses it up.
    sk_e: Option<Box<dyn SingleUseKey>>,
    /// The latest valid R1 and R2, or nothing.
    halves: [Vec<u8>; 2],
}

impl Initiator for Waiting {
    fn finish(&mut self, pair: &Pair, datagram: &[u8]) -> Option<SessionKeys> {
        if !ends_in_mac(&*self.k_m, datagram) {
            return None;
        }
        self.halves[usize::from(word(datagram, 0)? == kind::R2)] = datagram.to_vec();
        let [r1, r2] = &self.halves;
        let remote_index = word(r1, 1).filter(|&sender| word(r2, 1) == Some(sender))?;
        let [r1_header, e_r, ct_e, _] = fields(r1, R1)?;
        let [r2_header, sealed_ct_c, _] = fields(r2, R2)?;

        let mut t = self.t.clone();
        for input in [r1_header, e_r, ct_e, r2_header] {
            t.hash(input);
        }
        let keys = [&*self.e, pair.local.x25519()?];
        let [ee, se] = X25519.agree_twice(keys, [e_r; 2]).ok()?;
        let ss_e = self.sk_e.take()?.decapsulate(ct_e).ok()?;
        let k = t.mix(&[ee.expose(), se.expose(), ss_e.expose()]);
        let ss_c = pair.local.decapsulate(&t.open(k, sealed_ct_c)?)?;
        t.mix(&[ss_c.expose()]);
        Some(t.initiator_keys(remote_index))
    }

    fn is_spent(&self) -> bool {
        let [r1, r2] = self.halves.each_ref().map(|half| word(half, 1));
        r1.is_some() && r1 == r2
    }
}
