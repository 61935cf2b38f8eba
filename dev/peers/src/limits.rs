//! What a job cannot avoid: its bare primitives and system calls, with no protocol around them.
//!
//! Each primitive is the fastest on this machine of ours and the other libraries'.

mod ciphers;
mod openssl;
mod public_key;

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::time::{Duration, Instant};

use twinlock_crypto::SystemRng;
use twinlock_crypto::aead::Cipher;
use twinlock_crypto::sign::SignatureScheme;
use twinlock_peers::Result;

pub use ciphers::Maker;
pub use public_key::{LATTICE_768, LATTICE_1024, Lattice, x448, x25519};

/// Both ends of a hybrid key exchange, one signature, and two verifications
/// (the certificate's, and the handshake's).
pub fn tls_handshake(
    kem: &Lattice,
    curve: fn(u8, u8) -> Result<f64>,
    scheme: &dyn SignatureScheme,
) -> Result<f64> {
    let key = scheme.generate(&mut SystemRng)?;
    let public = scheme.public_key(key.public_bytes())?;
    let signatures = public_key::timed(|| {
        let signature = key.sign(b"", &[0; 130], &mut SystemRng)?;
        (0..2).try_for_each(|_| Ok(public.verify(b"", &[0; 130], &signature)?))
    })?;
    Ok(kem.exchange()? + curve(2, 2)? + signatures)
}

/// Both ends of `hybrid-768`: three agreements each, and one ephemeral and two static encapsulations.
pub fn vpn_handshake() -> Result<f64> {
    let kem = &LATTICE_768;
    Ok(kem.exchange()? + 2.0 * (kem.encapsulation()? + kem.decapsulation()?) + x25519(2, 6)?)
}

/// The bytes a second of one loopback stream through two relays, each of which only reads,
/// runs `cipher` over every `record_len` bytes, and writes.
pub fn two_relays(maker: Maker, cipher: Cipher, record_len: usize) -> Result<f64> {
    const BUFFER_LEN: usize = 128 << 10;
    let [
        (mut sender, first_in),
        (first_out, second_in),
        (second_out, mut receiver),
    ] = [connection()?, connection()?, connection()?];
    let relay = |mut from: TcpStream, mut to: TcpStream| -> Result {
        let (mut seal, mut buffer) = (maker.sealer(cipher)?, vec![0; BUFFER_LEN]);
        while let len @ 1.. = from.read(&mut buffer)? {
            for record in buffer[..len].chunks_mut(record_len) {
                seal(record)?;
            }
            to.write_all(&buffer[..len])?;
        }
        Ok(to.shutdown(Shutdown::Write)?)
    };
    let (start, mut total) = (Instant::now(), 0);
    std::thread::scope(|scope| {
        let send = move || -> Result {
            let block = vec![7; BUFFER_LEN];
            while start.elapsed() < Duration::from_millis(700) {
                sender.write_all(&block)?;
            }
            Ok(())
        };
        let stages = [
            scope.spawn(send),
            scope.spawn(|| relay(first_in, first_out)),
            scope.spawn(|| relay(second_in, second_out)),
        ];
        let mut buffer = vec![0; BUFFER_LEN];
        while let len @ 1.. = receiver.read(&mut buffer)? {
            total += len;
        }
        stages
            .into_iter()
            .try_for_each(|stage| stage.join().map_err(|_| "a relay panicked")?)
    })?;
    Ok(total as f64 / start.elapsed().as_secs_f64())
}

fn connection() -> Result<(TcpStream, TcpStream)> {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let near = TcpStream::connect(listener.local_addr()?)?;
    Ok((near, listener.accept()?.0))
}
