//! The published vectors in docs/vpn-vectors.
//!
//! Two real devices hold a conversation. The reference, given the same inputs, must arrive
//! at every key and datagram that they showed, and at the published file.

use std::path::Path;
use std::time::Duration;

use base64ct::{Base64, Encoding};
use twinlock_crypto::{Error, Rng};
use twinlock_testkit::noise;
use twinlock_vpn::config::Config;
use twinlock_vpn::{Device, HYBRID_768, Now, Outbox, PresharedKey, PrivateKey, Suite};

use crate::network::{THESIS, address, ms, packet, peer, secs};
use crate::record::{Record, Role};
use crate::reference;

#[test]
fn hybrid() {
    check("hybrid-768", &HYBRID_768, None, 100);
}

#[test]
fn hybrid_with_a_pre_shared_key() {
    check("hybrid-768-psk", &HYBRID_768, Some(noise(1, 32)), 200);
}

#[test]
fn thesis() {
    check("kemwg-512", &THESIS, None, 300);
}

#[test]
fn thesis_with_a_pre_shared_key() {
    check("kemwg-512-psk", &THESIS, Some(noise(2, 32)), 400);
}

/// The published conversation, and I or R as it is when I has sent its initiation.
fn part_way(role: Role) -> (Record, Side) {
    let mut record = Record::default();
    record.put_text("suite", &HYBRID_768);
    record.put("psk", &[0; 32]);
    converse(&mut record, &HYBRID_768, None, 100);
    reference::derive(&mut record);
    let key =
        |role: Role| PrivateKey::from_bytes(&HYBRID_768, &record.bytes(&role.of("seed"))).unwrap();
    let mut other = peer(&HYBRID_768, 1 - role as usize);
    other.public_key = key([Role::R, Role::I][role as usize]).public_key().clone();
    let config = Config::new(vec![key(role)], vec![other.clone()]);
    let random = Box::new(Stuck(record.bytes(&role.of("random"))));
    let side = Side {
        device: Device::new(at(ms(0)), &config, random).unwrap(),
        role,
    };
    match role {
        Role::I => drop(
            [0, 500].map(|t| sent(|out| side.device.initiate(at(ms(t)), &other.public_key, out))),
        ),
        Role::R => drop(side.receive(at(ms(500)), &[record.bytes("datagram.I1")])),
    }
    (record, side)
}

#[test]
fn an_i2_that_authenticates_and_then_fails_ends_its_handshake() {
    for is_authentic in [false, true] {
        let (record, responder) = part_way(Role::R);
        let (genuine, now) = (record.bytes("datagram.I2"), at(ms(600)));
        let k = record.bytes(if is_authentic { "step5.k" } else { "step4.k" });
        // No ML-KEM key has such coefficients.
        let sealed = reference::aead(
            &k,
            &[0; 8],
            &[0xff; 1184],
            &record.bytes("step5.h_after_header"),
        );
        let spoilt = [&genuine[..8], &sealed, &genuine[1208..]].concat();
        assert!(responder.receive(now, &[spoilt]).0.is_empty());
        assert_eq!(
            responder.receive(now, &[genuine]).0.is_empty(),
            is_authentic
        );
    }
}

#[test]
fn a_response_that_authenticates_and_then_fails_ends_its_handshake() {
    for is_authentic in [false, true] {
        let (record, initiator) = part_way(Role::I);
        let ([r1, r2], now) = (
            ["datagram.R1", "datagram.R2"].map(|name| record.bytes(name)),
            at(ms(600)),
        );
        let k_m = record.bytes(if is_authentic { "step6.k" } else { "step5.k" });
        let spoilt = reference::with_mac(&k_m, &[&r2[..12], &[0; 1104]]);
        assert!(initiator.receive(now, &[r1, spoilt]).0.is_empty());
        assert_eq!(initiator.receive(now, &[r2]).0.is_empty(), is_authentic);
    }
}

fn check(name: &str, suite: &'static Suite, psk: Option<Vec<u8>>, seed: u64) {
    twinlock_testkit::on_every_path(twinlock_crypto::limit_cpu, || {
        check_once(name, suite, psk.clone(), seed)
    });
}

fn check_once(name: &str, suite: &'static Suite, psk: Option<Vec<u8>>, seed: u64) {
    let mut record = Record::default();
    record.heading("KEM-WireGuard test vectors; see ../vpn-protocol.md. Every key here is public.");
    record.heading("Inputs");
    record.put_text("suite", suite);
    record.put("psk", psk.as_deref().unwrap_or(&[0; 32]));
    let psk = psk.map(|bytes| PresharedKey::parse(&Base64::encode_string(&bytes)).unwrap());
    let shown = converse(&mut record, suite, psk, seed);

    reference::derive(&mut record);
    for (name, value) in &shown.values {
        assert_eq!(value, record.text(name), "{name}: device, then reference");
    }
    let is_datagram = |name: &&String| name.starts_with("datagram.");
    for name in record.values.keys().filter(is_datagram) {
        assert!(shown.values.contains_key(name), "no device sent {name}");
    }

    let file = format!("{name}.txt");
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs/vpn-vectors");
    if !std::fs::read_to_string(folder.join(&file)).is_ok_and(|text| text == record.file) {
        let ours = Path::new(env!("CARGO_TARGET_TMPDIR")).join(&file);
        std::fs::write(&ours, &record.file).unwrap();
        panic!("docs/vpn-vectors/{file} differs from {}", ours.display());
    }
}

/// Adds to `inputs` what the devices were given or chose, and returns what they showed.
fn converse(
    inputs: &mut Record,
    suite: &'static Suite,
    psk: Option<PresharedKey>,
    seed: u64,
) -> Record {
    let mut shown = Record::default();
    let keys = [Role::I, Role::R].map(|role| {
        let seed = noise(seed + role as u64, 32);
        let key = PrivateKey::from_bytes(suite, &seed).unwrap();
        inputs.put(&role.of("seed"), &seed);
        shown.put_text(&role.of("private_text"), &*key.to_text());
        shown.put_text(&role.of("public_text"), key.public_key());
        shown.put_text(&role.of("fingerprint"), key.public_key().fingerprint());
        shown.put(&role.of("public_key"), key.public_key().as_bytes());
        key
    });
    let [i, r] = [Role::I, Role::R].map(|role| {
        let (own, random) = (role as usize, noise(seed + 10 + role as u64, 32));
        inputs.put(&role.of("random"), &random);
        inputs.put(&role.of("packet"), &packet(own, 1 - own, seed as u32));
        let mut other = peer(suite, 1 - own);
        other.public_key = keys[1 - own].public_key().clone();
        other.preshared_key = psk.clone();
        let config = Config::new(vec![keys[own].clone()], vec![other]);
        let device = Device::new(at(ms(0)), &config, Box::new(Stuck(random))).unwrap();
        Side { device, role }
    });
    let (initiation, response): (&[_], &[_]) = match *suite == HYBRID_768 {
        true => (&["I1", "I2"], &["R1", "R2"]),
        false => (&["initiation"], &["response"]),
    };
    let mut show = |names: &[&str], flight: &[Vec<u8>]| {
        assert_eq!(names.len(), flight.len(), "{names:?}");
        for (name, datagram) in names.iter().zip(flight) {
            shown.put(&format!("datagram.{name}"), datagram);
        }
    };

    // An attempt that is lost comes first, so that I's counter is not zero.
    sent(|out| i.device.initiate(at(ms(0)), keys[1].public_key(), out));
    let (start, repeat) = (at(ms(500)), at(ms(1500)));
    i.send(start, inputs);
    let first = sent(|out| i.device.initiate(start, keys[1].public_key(), out));
    show(initiation, &first);

    r.device.report_load(repeat);
    let (reply, _) = r.receive(repeat, &first);
    show(&["cookie_reply"], &reply);
    i.receive(repeat, &reply);
    let again = sent(|out| i.device.tick(repeat, out));
    assert_eq!(again[1..], first[1..]);
    show(&["with_mac2"], &again[..1]);
    let (answer, _) = r.receive(repeat, &again);
    show(response, &answer);

    let (from_i, _) = i.receive(repeat, &answer);
    show(&["transport_I"], &from_i);
    assert_eq!(r.receive(repeat, &from_i).1, [inputs.bytes("I.packet")]);
    let from_r = r.send(repeat, inputs);
    show(&["transport_R"], &from_r);
    assert_eq!(i.receive(repeat, &from_r).1, [inputs.bytes("R.packet")]);
    let keepalive = sent(|out| i.device.tick(at(repeat.monotonic + secs(10)), out));
    show(&["keepalive_I"], &keepalive);

    for (role, now, counter, flight) in [(Role::I, start, 1, first), (Role::R, repeat, 0, answer)] {
        inputs.put_text(&role.of("unix_nanoseconds"), now.unix.as_nanos());
        inputs.put_text(&role.of("counter"), counter);
        let index = u32::from_le_bytes(flight[0][4..8].try_into().unwrap());
        inputs.put_text(&role.of("index"), index);
    }
    let cookie = reference::cookie_in(&reply[0], suite.name(), keys[1].public_key().as_bytes());
    inputs.put("cookie", &cookie);
    inputs.put("cookie_nonce", &reply[0][8..32]);
    shown
}

struct Side {
    device: Device,
    role: Role,
}

impl Side {
    /// Gives it its packet, and returns what it sends.
    fn send(&self, now: Now, inputs: &Record) -> Vec<Vec<u8>> {
        let packet = inputs.bytes(&self.role.of("packet"));
        sent(|out| self.device.send(now, &packet, out))
    }

    /// The datagrams that it sends in reply, and the packets that it delivers.
    fn receive(&self, now: Now, flight: &[Vec<u8>]) -> (Vec<Vec<u8>>, Vec<Vec<u8>>) {
        let (from, mut packets) = (address(1 - self.role as usize).into(), Vec::new());
        let replies = sent(|out| {
            for mut datagram in flight.iter().cloned() {
                let packet = self.device.receive(now, from, &mut datagram, out);
                packets.extend(packet.map(<[u8]>::to_vec));
            }
        });
        (replies, packets)
    }
}

fn sent(act: impl FnOnce(&mut Outbox)) -> Vec<Vec<u8>> {
    let mut out = Outbox::default();
    act(&mut out);
    out.datagrams.into_iter().map(|d| d.bytes).collect()
}

/// The date has a fraction that both kinds of timestamp must round.
fn at(monotonic: Duration) -> Now {
    Now {
        monotonic,
        unix: Duration::new(1_800_000_000, 123_456_789) + monotonic,
    }
}

/// Gives the same 32 bytes every time.
struct Stuck(Vec<u8>);

impl Rng for Stuck {
    fn fill(&mut self, out: &mut [u8]) -> Result<(), Error> {
        out.copy_from_slice(&self.0);
        Ok(())
    }
}
