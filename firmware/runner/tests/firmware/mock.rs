//! A server on loopback that agrees on keys with the device, and then sends whatever it is told to.

use std::io::{self, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result};
use chacha20poly1305::{AeadInOut, ChaCha20Poly1305};
use hmac::{Hmac, KeyInit, Mac};
use ml_kem::EncapsulationKey1024;
use sha2::{Digest, Sha256};

pub const SERVER_HELLO: u8 = 2;
/// The most content that a record may have.
pub const FULL_RECORD: usize = 1 << 14;

const HANDSHAKE: u8 = 22;
const ENCRYPTED: u8 = 23;
/// X448MLKEM1024, and the length of either side's share.
const SHARE_HEADER: [u8; 4] = [0xfe, 0x48, 0x06, 0x58];

/// What the server sends.
pub enum Script {
    /// These bytes in place of a ServerHello.
    Plaintext(Vec<u8>),
    /// A ServerHello, then these messages, each cut into records of that many bytes.
    Encrypted(Vec<Vec<u8>>, usize),
}

/// Serves one connection.
pub fn serve(script: Script) -> Result<SocketAddr> {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let address = listener.local_addr()?;
    // A failure here shows as the wrong error on the device.
    thread::spawn(move || play(listener.accept()?.0, script));
    Ok(address)
}

fn play(mut stream: TcpStream, script: Script) -> Result<()> {
    stream.set_read_timeout(Some(Duration::from_secs(120)))?;
    let mut header = [0; 5];
    stream.read_exact(&mut header)?;
    let mut client_hello = vec![0; u16::from_be_bytes([header[3], header[4]]).into()];
    stream.read_exact(&mut client_hello)?;

    let mut wire = Vec::new();
    match script {
        Script::Plaintext(bytes) => {
            wire.extend(
                bytes
                    .chunks(FULL_RECORD)
                    .flat_map(|part| record(HANDSHAKE, part)),
            );
        }
        Script::Encrypted(messages, record_len) => {
            let (server_hello, secret) = answer(&client_hello)?;
            wire.extend(record(HANDSHAKE, &server_hello));
            let secret = traffic_secret(&secret, &[client_hello, server_hello].concat());
            let parts = messages.iter().flat_map(|bytes| bytes.chunks(record_len));
            wire.extend(
                (0..)
                    .zip(parts)
                    .flat_map(|(n, part)| seal(&secret, n, part)),
            );
        }
    }
    stream.write_all(&wire)?;
    io::copy(&mut stream, &mut io::sink())?;
    Ok(())
}

/// The ServerHello and the shared secret.
fn answer(client_hello: &[u8]) -> Result<(Vec<u8>, Vec<u8>)> {
    let at = client_hello.windows(4).position(|w| w == SHARE_HEADER);
    let (kem, curve) = client_hello[at.context("no share")? + 4..][..1624].split_at(1568);
    let key = EncapsulationKey1024::new(kem.try_into()?)?;
    let (ciphertext, secret) = key.encapsulate_deterministic(&[0; 32].into());
    // If our point is the base point, X448 gives the device its own public key.
    let share = [&SHARE_HEADER, &ciphertext[..], &[5], &[0; 55]].concat();
    let extensions = [extension(43, &[3, 4]), extension(51, &share)].concat();
    let session_id = &client_hello[39..][..client_hello[38].into()];
    Ok((
        server_hello(session_id, &extensions),
        [&secret[..], curve].concat(),
    ))
}

/// One that picks TLS_CHACHA20_POLY1305_SHA256.
pub fn server_hello(session_id: &[u8], extensions: &[u8]) -> Vec<u8> {
    let (session_id, extensions) = (prefixed(1, session_id), prefixed(2, extensions));
    let fields = [
        &[3, 3],
        &[7; 32][..],
        &session_id,
        &[0x13, 3, 0],
        &extensions,
    ];
    message(SERVER_HELLO, &fields.concat())
}

pub fn message(kind: u8, body: &[u8]) -> Vec<u8> {
    [vec![kind], prefixed(3, body)].concat()
}

pub fn extension(kind: u16, body: &[u8]) -> Vec<u8> {
    [kind.to_be_bytes().into(), prefixed(2, body)].concat()
}

/// `body` after its length, which takes `width` bytes.
pub fn prefixed(width: usize, body: &[u8]) -> Vec<u8> {
    [&(body.len() as u32).to_be_bytes()[4 - width..], body].concat()
}

fn record(kind: u8, body: &[u8]) -> Vec<u8> {
    [vec![kind, 3, 3], prefixed(2, body)].concat()
}

/// RFC 8446 §5.2.
fn seal(secret: &[u8], sequence: u32, content: &[u8]) -> Vec<u8> {
    let cipher = ChaCha20Poly1305::new_from_slice(&expand(secret, "key", &[], 32)).unwrap();
    let mut nonce: [u8; 12] = expand(secret, "iv", &[], 12).try_into().unwrap();
    for (nonce, count) in nonce[8..].iter_mut().zip(sequence.to_be_bytes()) {
        *nonce ^= count;
    }
    let mut record = record(ENCRYPTED, &[content, &[HANDSHAKE], &[0; 16]].concat());
    let (header, rest) = record.split_at_mut(5);
    let (body, tag) = rest.split_at_mut(content.len() + 1);
    let sealed = cipher.encrypt_inout_detached(&nonce.into(), header, body.into());
    tag.copy_from_slice(&sealed.unwrap());
    record
}

/// RFC 8446 §7.1: the server's secret for the handshake.
fn traffic_secret(shared: &[u8], transcript: &[u8]) -> Vec<u8> {
    let early = hmac(&[0; 32], &[0; 32]);
    let salt = expand(&early, "derived", &Sha256::digest([]), 32);
    let context = Sha256::digest(transcript);
    expand(&hmac(&salt, shared), "s hs traffic", &context, 32)
}

fn expand(secret: &[u8], label: &str, context: &[u8], len: u8) -> Vec<u8> {
    let label = prefixed(1, format!("tls13 {label}").as_bytes());
    let info = [vec![0, len], label, prefixed(1, context), vec![1]];
    hmac(secret, &info.concat())[..len.into()].into()
}

fn hmac(key: &[u8], data: &[u8]) -> Vec<u8> {
    let mac = Hmac::<Sha256>::new_from_slice(key).unwrap();
    mac.chain_update(data).finalize().as_bytes().to_vec()
}
