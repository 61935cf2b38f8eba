//! The TCP session around the timed exchanges.
//!
//! Each side first sends a line with its settings, and the client the number of
//! rounds. The paper's messages follow, unframed. Last, each side sends a MAC
//! under all the session keys, because the exchanges confirm nothing themselves.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{TcpStream, ToSocketAddrs};
use std::time::{Duration, Instant};

use twinlock_crypto::Secret;
use twinlock_crypto::hash::Hash;
use twinlock_lab::exchange::{Client, Server};

use crate::failure::{Failure, Result};
use crate::seed;
use crate::summary::Summary;

pub const MAX_ROUNDS: u32 = 1_000_000;
const GREETING: &str = "twinlock-lab exchange v1: ";
const MAX_LINE: usize = 200;
const TIMEOUT: Duration = Duration::from_secs(10);

pub struct Outcome {
    pub client_bytes: usize,
    pub server_bytes: usize,
    pub microseconds: Summary,
}

/// A round trip runs from before the client's key generation until it has the session key.
pub fn connect(address: &str, client: &Client, description: &str, rounds: u32) -> Result<Outcome> {
    let mut stream = Err(io::Error::from(ErrorKind::NotFound));
    for address in address.to_socket_addrs()? {
        stream = stream.or_else(|_| TcpStream::connect_timeout(&address, TIMEOUT));
    }
    let stream = stream.map_err(|error| {
        Failure::new(format!(
            "{error}; is `twinlock-lab exchange serve` running there?"
        ))
    })?;
    let mut session = Session::open(stream, description)?;
    session.send(&rounds.to_be_bytes())?;
    let mut rng = seed::rng("exchange connect");
    let mut client_bytes = 0;
    for _ in 0..rounds {
        let start = Instant::now();
        let (request, pending) = client.start(&mut *rng)?;
        session.send(&request)?;
        let key = pending.finish(&session.receive(client.reply_len())?)?;
        session.record(start, &key);
        client_bytes = request.len();
    }
    session.close([b"client", b"server"], client_bytes, client.reply_len())
}

pub fn serve(stream: TcpStream, server: &Server, description: &str) -> Result<Outcome> {
    let mut session = Session::open(stream, description)?;
    let rounds = session
        .receive(4)?
        .iter()
        .fold(0, |sum, &byte| sum << 8 | u32::from(byte));
    if rounds > MAX_ROUNDS {
        return Err(Failure::new(format!(
            "the client asked for more than {MAX_ROUNDS} rounds"
        )));
    }
    let mut rng = seed::rng("exchange serve");
    let mut server_bytes = 0;
    for _ in 0..rounds {
        let request = session.receive(server.request_len())?;
        let start = Instant::now();
        let (reply, key) = server.respond(&request, &mut *rng)?;
        session.record(start, &key);
        session.send(&reply)?;
        server_bytes = reply.len();
    }
    session.close([b"server", b"client"], server.request_len(), server_bytes)
}

struct Session {
    stream: TcpStream,
    microseconds: Vec<f64>,
    /// Every session key so far, folded into one.
    chain: Secret,
}

impl Session {
    fn open(stream: TcpStream, description: &str) -> Result<Self> {
        stream.set_nodelay(true)?;
        stream.set_read_timeout(Some(TIMEOUT))?;
        stream.set_write_timeout(Some(TIMEOUT))?;
        let mut session = Self {
            stream,
            microseconds: Vec::new(),
            chain: Secret::zeroed(32),
        };
        session.send(format!("{GREETING}{description}\n").as_bytes())?;
        let mut line = Vec::new();
        while line.len() < MAX_LINE && line.last() != Some(&b'\n') {
            line.extend(session.receive(1)?);
        }
        match String::from_utf8_lossy(&line)
            .trim_end()
            .strip_prefix(GREETING)
        {
            Some(theirs) if theirs == description => Ok(session),
            Some(theirs) => Err(Failure::new(format!(
                "the other side runs {theirs}, and this side {description}; give both the same options"
            ))),
            None => Err(Failure::new(
                "the other side is not `twinlock-lab exchange`; check the address",
            )),
        }
    }

    fn send(&mut self, bytes: &[u8]) -> Result {
        self.stream.write_all(bytes).map_err(explain)
    }

    fn receive(&mut self, len: usize) -> Result<Vec<u8>> {
        let mut bytes = vec![0; len];
        self.stream.read_exact(&mut bytes).map_err(explain)?;
        Ok(bytes)
    }

    fn record(&mut self, start: Instant, key: &Secret) {
        self.microseconds.push(start.elapsed().as_secs_f64() * 1e6);
        self.chain = Hash::Sha256.hmac(self.chain.expose(), &[key.expose()]);
    }

    fn close(
        mut self,
        roles: [&[u8]; 2],
        client_bytes: usize,
        server_bytes: usize,
    ) -> Result<Outcome> {
        let [ours, theirs] = roles.map(|role| Hash::Sha256.hmac(self.chain.expose(), &[role]));
        self.send(ours.expose())?;
        if Secret::from(self.receive(theirs.len())?) != theirs {
            return Err(Failure::new(
                "the two sides derived different keys; check that each --peer is the other side's public key",
            ));
        }
        let microseconds =
            Summary::of(self.microseconds).ok_or(Failure::new("the client asked for no rounds"))?;
        Ok(Outcome {
            client_bytes,
            server_bytes,
            microseconds,
        })
    }
}

fn explain(error: io::Error) -> Failure {
    match error.kind() {
        ErrorKind::UnexpectedEof | ErrorKind::ConnectionReset | ErrorKind::BrokenPipe => {
            Failure::new("the other side hung up; its own output may say why")
        }
        ErrorKind::WouldBlock | ErrorKind::TimedOut => Failure::new(format!(
            "the other side was silent for {} s; it may be busy with another client",
            TIMEOUT.as_secs()
        )),
        _ => error.into(),
    }
}
