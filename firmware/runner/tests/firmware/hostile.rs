//! Servers that try to exhaust the device's memory. None has a certificate's key.

use anyhow::Result;
use twinlock_firmware::table::{RAM_BUDGET, WORST_RAM};
use twinlock_firmware::{Device, SERVER_NAME, Scene};

use crate::mock::{self, FULL_RECORD, Script, extension, message, prefixed};
use crate::{assert_contains, client, lengthen_chain, records, scene, server_certificate};

// Messages and extensions, from RFC 8446 §4.
const CLIENT_HELLO: u8 = 1;
const NEW_SESSION_TICKET: u8 = 4;
const ENCRYPTED_EXTENSIONS: u8 = 8;
const CERTIFICATE: u8 = 11;
const CERTIFICATE_REQUEST: u8 = 13;
const CERTIFICATE_VERIFY: u8 = 15;
const STATUS_REQUEST: u16 = 5;
const SIGNATURE_ALGORITHMS: u16 = 13;
const CERTIFICATE_AUTHORITIES: u16 = 47;
const ENCRYPTED_CLIENT_HELLO: u16 = 0xfe0d;

const MLDSA87_ED448: [u8; 2] = [0xfe, 0x33];
const KEY_LEN: usize = 2592 + 57;
const SIGNATURE_LEN: usize = 4627 + 114;
/// Nearly all that the receive limit lets through.
const ROOM: usize = 24_000;

const SEQUENCE: u8 = 0x30;

#[test]
fn a_certificate_message_of_tiny_entries() -> Result<()> {
    let scene = scene()?;
    for (entries, record_len) in [
        (vec![vec![]; ROOM / 5], FULL_RECORD),
        (vec![vec![0]; ROOM / 6], FULL_RECORD),
        (vec![vec![0]; ROOM / 6], 7),
        (vec![vec![0]; 11], 1),
    ] {
        let flight = [
            no_extensions(),
            chain(&entries, &[]),
            signature(SIGNATURE_LEN),
        ];
        let script = Script::Encrypted(flight.into(), record_len);
        assert_excessive(&scene, script, "more than 10 certificates", RAM_BUDGET)?;
    }
    Ok(())
}

#[test]
fn other_lists_of_tiny_entries() -> Result<()> {
    let scene = scene()?;
    let many = unknown_extensions(ROOM / 4);
    let ticket = [&[0; 8 + 1][..], &prefixed(2, &[1]), &prefixed(2, &many)].concat();
    let ech = prefixed(2, &[0, 1, 0, 0].repeat(ROOM / 4));
    let ech = extension(ENCRYPTED_CLIENT_HELLO, &ech);
    for (message, what) in [
        (encrypted_extensions(&many), "32 extensions"),
        (message(NEW_SESSION_TICKET, &ticket), "32 extensions"),
        (request(0, &many), "32 extensions"),
        (request(1, &many), "32 extensions"),
        (request(ROOM / 3, &[]), "1,024 CAs"),
        (encrypted_extensions(&ech), "extension of more than 1 KiB"),
        (no_extensions().repeat(2000), "16 handshake messages"),
        (message(CLIENT_HELLO, &[0; ROOM]), "has no place"),
        (signature(8193), "signature of more than 8 KiB"),
    ] {
        let script = Script::Encrypted(vec![message], FULL_RECORD);
        assert_excessive(&scene, script, what, RAM_BUDGET)?;
    }
    Ok(())
}

#[test]
fn lists_that_come_before_there_are_keys() -> Result<()> {
    let scene = scene()?;
    let many = unknown_extensions(ROOM / 4);
    // Until a version is agreed, rustls reads these as TLS 1.2 has them.
    let old_chain = prefixed(3, &[0, 0, 1, 0].repeat(ROOM / 4));
    for (bytes, what) in [
        (mock::server_hello(&[], &many), "32 extensions"),
        (message(CERTIFICATE, &old_chain), "has no place"),
        (
            message(mock::SERVER_HELLO, &[]).repeat(4000),
            "16 handshake",
        ),
    ] {
        assert_excessive(&scene, Script::Plaintext(bytes), what, RAM_BUDGET)?;
    }
    Ok(())
}

#[test]
fn a_certificate_of_tiny_parts() -> Result<()> {
    let scene = scene()?;
    let words = b"a ".repeat(8250);
    for (leaf, what) in [
        (certificate(&[], 8000, KEY_LEN), "1,024 DER elements"),
        (
            certificate(&vec![&[][..]; 1400], 0, KEY_LEN),
            "1,024 DER elements",
        ),
        (certificate(&[&words], 0, KEY_LEN), "16 KiB of names"),
    ] {
        let flight = [
            no_extensions(),
            chain(&[leaf], &[]),
            signature(SIGNATURE_LEN),
        ];
        let script = Script::Encrypted(flight.into(), FULL_RECORD);
        assert_excessive(&scene, script, what, WORST_RAM)?;
    }
    Ok(())
}

/// Each flight is just within the limits, so all of it is parsed, and a signature is checked.
/// The device's own chain and key are on the heap too.
#[test]
fn the_most_that_the_limits_let_through() -> Result<()> {
    let scene = scene()?;
    let (genuine, words) = (server_certificate(&scene)?, b"a ".repeat(8000));
    lengthen_chain(&scene, 1)?;
    scene.cert(&[
        "issue",
        "sensor-7",
        "--client",
        "--ca",
        "intermediate-0",
        "-o",
        "device",
    ])?;
    let long = &words[..14_000];
    for (certificates, status) in [
        (vec![certificate(&[&words], 0, KEY_LEN)], &[][..]),
        (vec![certificate(&[long], 970, KEY_LEN)], &[]),
        (vec![certificate(&[], 970, 16_700)], &[]),
        (vec![certificate(&vec![&[][..]; 245], 0, 16_000)], &[]),
        (vec![genuine.clone(), certificate(&[], 880, 9000)], &[]),
        (vec![genuine.clone()], &[0; 16_000]),
    ] {
        // The buffer grows with each record, and leaves gaps in the heap.
        for record_len in [FULL_RECORD, 4000] {
            let flight = vec![
                no_extensions(),
                request(1024, &unknown_extensions(30)),
                chain(&certificates, status),
                signature(8192),
            ];
            let device = client(&scene)
                .set("cert", "device.crt")
                .set("key", "device.key");
            let script = Script::Encrypted(flight, record_len);
            assert_contains(
                &refusal(device, script, WORST_RAM)?.0,
                "Tls(InvalidCertificate(",
            );
        }
    }
    Ok(())
}

/// rustls parses this list before it finds that nobody asked for it.
#[test]
fn the_most_that_one_extension_may_hold() -> Result<()> {
    let ech = prefixed(2, &[0, 1, 0, 0].repeat(255));
    let message = encrypted_extensions(&extension(ENCRYPTED_CLIENT_HELLO, &ech));
    let script = Script::Encrypted(vec![message], FULL_RECORD);
    let cause = refusal(client(&scene()?), script, RAM_BUDGET)?.0;
    assert_contains(&cause, "UnsolicitedEncryptedExtension");
    Ok(())
}

/// The device names the limit, and tells a server with which it has keys.
fn assert_excessive(scene: &Scene, script: Script, what: &str, most_ram: u64) -> Result<()> {
    let has_keys = matches!(script, Script::Encrypted(..));
    let (cause, sent) = refusal(client(scene), script, most_ram)?;
    assert!(cause.starts_with("Excessive"), "{what}: {cause}");
    assert_contains(&cause, what);
    // An alert is two bytes, a type and a tag.
    let last = records(&sent).pop().unwrap();
    assert_eq!(last.1.len() == 2 + 1 + 16, has_keys, "{what}");
    Ok(())
}

/// The device's error, and what it sent. A panic reports no error.
fn refusal(device: Device, script: Script, most_ram: u64) -> Result<(String, Vec<u8>)> {
    let run = device.connect(mock::serve(script)?)?;
    let (cause, ram) = (run.value("cause")?.to_owned(), run.ram_bytes()?);
    println!("{ram} bytes of RAM: {cause}");
    assert!(!run.success && ram <= most_ram, "{}", run.console);
    Ok((cause, run.sent))
}

fn encrypted_extensions(extensions: &[u8]) -> Vec<u8> {
    message(ENCRYPTED_EXTENSIONS, &prefixed(2, extensions))
}

fn no_extensions() -> Vec<u8> {
    encrypted_extensions(&[])
}

fn unknown_extensions(count: usize) -> Vec<u8> {
    let kinds = (0x2000..).take(count);
    kinds.flat_map(|kind| extension(kind, &[])).collect()
}

/// A CertificateRequest that names that many CAs, and then has more extensions.
fn request(authorities: usize, more: &[u8]) -> Vec<u8> {
    let names = prefixed(2, &prefixed(2, &[0]).repeat(authorities));
    let extensions = [
        &extension(SIGNATURE_ALGORITHMS, &prefixed(2, &MLDSA87_ED448)),
        &extension(CERTIFICATE_AUTHORITIES, &names),
        more,
    ];
    let body = [vec![0], prefixed(2, &extensions.concat())];
    message(CERTIFICATE_REQUEST, &body.concat())
}

/// A Certificate message. `status`, unless it is empty, is stapled to the first entry.
fn chain(certificates: &[Vec<u8>], status: &[u8]) -> Vec<u8> {
    let mut stapled = (!status.is_empty())
        .then(|| extension(STATUS_REQUEST, &[vec![1], prefixed(3, status)].concat()));
    let entry = |der: &Vec<u8>| {
        let extensions = stapled.take().unwrap_or_default();
        [prefixed(3, der), prefixed(2, &extensions)].concat()
    };
    let entries: Vec<_> = certificates.iter().flat_map(entry).collect();
    message(CERTIFICATE, &[vec![0], prefixed(3, &entries)].concat())
}

fn signature(len: usize) -> Vec<u8> {
    let body = [MLDSA87_ED448.into(), prefixed(2, &vec![0; len])];
    message(CERTIFICATE_VERIFY, &body.concat())
}

/// One that claims to be from the scene's CA, with these common names, and that many empty
/// names after the server's.
fn certificate(subject: &[&[u8]], empty_names: usize, key_len: usize) -> Vec<u8> {
    let algorithm = der(SEQUENCE, &der(6, &[0x2b, 6, 1, 5, 5, 7, 6, 51]));
    let sequence = |parts: &[&[u8]]| der(SEQUENCE, &parts.concat());
    let bits = |len: usize| der(3, &vec![0; 1 + len]);
    let name = |values: &[&[u8]]| {
        let part = |value: &&[u8]| der(0x31, &sequence(&[&der(6, &[0x55, 4, 3]), &der(12, value)]));
        der(SEQUENCE, &Vec::from_iter(values.iter().flat_map(part)))
    };
    let names = [
        &der(0x82, SERVER_NAME.as_bytes())[..],
        &[0x82, 0].repeat(empty_names),
    ];
    let alt_names = sequence(&[&der(6, &[0x55, 29, 17]), &der(4, &sequence(&names))]);
    let body = sequence(&[
        &der(0xa0, &der(2, &[2])),
        &der(2, &[1]),
        &algorithm,
        &name(&[b"Device CA"]),
        &sequence(&[&der(23, b"200101000000Z"), &der(24, b"99991231235959Z")]),
        &name(subject),
        &sequence(&[&algorithm, &bits(key_len)]),
        &der(0xa3, &sequence(&[&alt_names])),
    ]);
    sequence(&[&body, &algorithm, &bits(SIGNATURE_LEN)])
}

fn der(tag: u8, value: &[u8]) -> Vec<u8> {
    match value.len() {
        0..0x80 => [vec![tag], prefixed(1, value)],
        0x80..0x100 => [vec![tag, 0x81], prefixed(1, value)],
        _ => [vec![tag, 0x82], prefixed(2, value)],
    }
    .concat()
}
