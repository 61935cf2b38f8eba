//! Connections that must fail, each for its own reason.

use std::io::Write;
use std::net::TcpListener;
use std::{fs, io, thread};

use anyhow::Result;
use twinlock_firmware::{Device, MESSAGE, Run, Scene, answer};

use crate::{IMAGES, TWINLOCK, server_certificate};
use crate::{assert_contains, certified_client, client, lengthen_chain, records, scene};

const HANDSHAKE: u8 = 22;
const CHANGE_CIPHER_SPEC: u8 = 20;
const ENCRYPTED: u8 = 23;

// Alerts, from RFC 8446 §6.
const BAD_CERTIFICATE: u8 = 42;
const CERTIFICATE_EXPIRED: u8 = 45;
const UNKNOWN_CA: u8 = 48;
const DECRYPT_ERROR: u8 = 51;

/// A certificate ends with its signature: ML-DSA-87's 4,627 bytes, then Ed448's 114.
const IN_MLDSA_HALF: usize = 114 + 2000;
const IN_ED448_HALF: usize = 40;

#[test]
fn a_wrong_ca() -> Result<()> {
    let scene = scene()?;
    make_ca(&scene, "Other CA")?;
    let device = client(&scene).set("ca", "other.crt");
    assert_chain_refused(&scene, device, "UnknownIssuer", UNKNOWN_CA)
}

#[test]
fn a_wrong_ca_with_the_right_name() -> Result<()> {
    let scene = scene()?;
    make_ca(&scene, "Device CA")?;
    let device = client(&scene).set("ca", "other.crt");
    assert_chain_refused(&scene, device, "BadSignature", DECRYPT_ERROR)
}

#[test]
fn a_wrong_name() -> Result<()> {
    let scene = scene()?;
    let device = client(&scene).set("name", "other.test");
    assert_chain_refused(&scene, device, "NotValidForName", BAD_CERTIFICATE)
}

#[test]
fn an_expired_certificate() -> Result<()> {
    // The server's certificate is good for 365 days, and its CA's for ten years.
    let scene = scene()?;
    let server = scene.serve(&[])?;
    let in_time = client(&scene).set("days-ahead", "364");
    in_time.connect(server.address())?.succeeded()?;
    let too_late = client(&scene).set("days-ahead", "366");
    assert_chain_refused(&scene, too_late, "Expired", CERTIFICATE_EXPIRED)
}

#[test]
fn a_bad_mldsa_half() -> Result<()> {
    let scene = scene()?;
    spoil_signature(&scene, IN_MLDSA_HALF)?;
    assert_chain_refused(&scene, client(&scene), "BadSignature", DECRYPT_ERROR)
}

#[test]
fn a_bad_ed448_half() -> Result<()> {
    let scene = scene()?;
    spoil_signature(&scene, IN_ED448_HALF)?;
    assert_chain_refused(&scene, client(&scene), "BadSignature", DECRYPT_ERROR)?;

    // The baseline takes it, so nothing but verifying the chain stood in the way.
    let server = scene.serve(&[])?;
    let run = Device::new(&IMAGES.unverified, &scene).connect(server.address())?;
    assert_eq!(run.succeeded()?.reply, answer(MESSAGE));
    Ok(())
}

#[test]
fn a_classical_server() -> Result<()> {
    let scene = Scene::new(&TWINLOCK, "ed448")?;
    let server = scene.serve_classical()?;
    let run = client(&scene).connect(server.address())?;
    assert_failed(&run, "Tls(AlertReceived(HandshakeFailure))")?;
    assert_eq!(kinds(&run), [HANDSHAKE]);
    Ok(())
}

#[test]
fn a_client_without_a_certificate_or_with_a_strangers() -> Result<()> {
    let scene = scene()?;
    make_ca(&scene, "Other CA")?;
    for (device, alert) in [
        (client(&scene), "CertificateRequired"),
        (certified_client(&scene, "other")?, "UnknownCA"),
    ] {
        let mut server = scene.serve(&["--client-ca", "ca.crt"])?;
        let run = device.connect(server.address())?;
        assert_failed(&run, &format!("Tls(AlertReceived({alert}))"))?;
        assert_contains(&server.verdict()?, " refused ");
        assert_eq!(server.admitted(), 0);
    }
    Ok(())
}

#[test]
fn a_chain_over_the_receive_limit() -> Result<()> {
    let scene = scene()?;
    lengthen_chain(&scene, 3)?;
    let server = scene.serve(&[])?;
    let run = client(&scene).connect(server.address())?;
    assert_failed(&run, "TooLarge { limit: 24576 }")
}

#[test]
fn a_link_that_ends_without_close_notify() -> Result<()> {
    let scene = scene()?;
    let server = scene.serve(&[])?;
    let run = client(&scene)
        .set("ended", "true")
        .connect(server.address())?;
    assert_failed(&run, "Truncated")
}

#[test]
fn a_board_without_entropy_or_a_clock() -> Result<()> {
    let scene = scene()?;
    let run = client(&scene).set("no-entropy", "true").run_alone()?;
    assert_failed(&run, "Tls(FailedToGetRandomBytes)")?;
    assert_eq!(run.sent, b"");

    let server = scene.serve(&[])?;
    let run = client(&scene)
        .set("no-clock", "true")
        .connect(server.address())?;
    assert_failed(&run, "Tls(FailedToGetCurrentTime)")?;
    assert!(!kinds(&run).contains(&ENCRYPTED));
    Ok(())
}

#[test]
fn a_peer_that_is_silent_or_does_not_speak_tls() -> Result<()> {
    let scene = scene()?;
    let run = client(&scene).set("timeout", "0").run_alone()?;
    assert_failed(&run, "Transport(TimedOut)")?;

    let listener = TcpListener::bind("127.0.0.1:0")?;
    let address = listener.local_addr()?;
    thread::spawn(move || {
        let mut stream = listener.accept()?.0;
        io::Read::read_exact(&mut stream, &mut [0])?;
        stream.write_all(b"HTTP/1.1 400 Bad Request\r\n\r\n")?;
        io::copy(&mut stream, &mut io::sink())
    });
    let run = client(&scene).connect(address)?;
    assert_failed(&run, "Tls(InvalidMessage(InvalidContentType))")
}

#[test]
fn bad_settings() -> Result<()> {
    let scene = scene()?;
    for (device, complaint) in [
        (
            client(&scene).set("name", "no..name"),
            "neither a DNS name nor an IP address",
        ),
        (client(&scene).set("ca", "message"), "no certificate"),
        (client(&scene).set("ca", "absent"), "cannot read absent"),
        (
            certified_client(&scene, "ca")?.set("key", "server.key"),
            "does not match",
        ),
    ] {
        let run = device.run_alone()?;
        assert!(!run.success);
        assert_contains(run.value("error")?, complaint);
        assert_eq!(run.sent, b"");
    }
    Ok(())
}

/// The device gives `reason`, the server gets `alert`, and no application data is sent.
fn assert_chain_refused(scene: &Scene, device: Device<'_>, reason: &str, alert: u8) -> Result<()> {
    let mut server = scene.serve(&[])?;
    let run = device.connect(server.address())?;
    assert_failed(&run, &format!("Tls(InvalidCertificate({reason}))"))?;
    // There is one encrypted record, and it is as long as an alert: two bytes, a type and a tag.
    assert_eq!(kinds(&run), [HANDSHAKE, CHANGE_CIPHER_SPEC, ENCRYPTED]);
    assert_eq!(records(&run.sent)[2].1.len(), 2 + 1 + 16);
    assert_contains(&server.verdict()?, &format!("(alert {alert})"));
    assert_eq!(server.admitted(), 0);
    Ok(())
}

fn assert_failed(run: &Run, cause: &str) -> Result<()> {
    assert!(!run.success, "{}", run.console);
    assert_eq!(run.value("cause")?, cause);
    assert_eq!(run.reply, b"");
    Ok(())
}

fn kinds(run: &Run) -> Vec<u8> {
    records(&run.sent).iter().map(|record| record.0).collect()
}

fn make_ca(scene: &Scene, name: &str) -> Result<()> {
    scene.cert(&["ca", name, "--algorithm", "mldsa87-ed448", "-o", "other"])
}

/// Flips a bit that many bytes from the end of the server's certificate.
fn spoil_signature(scene: &Scene, from_end: usize) -> Result<()> {
    let mut der = server_certificate(scene)?;
    let position = der.len() - from_end;
    der[position] ^= 1;
    Ok(fs::write(scene.path().join("server.crt"), der)?)
}
