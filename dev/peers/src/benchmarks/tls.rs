//! Handshakes beside OpenSSL's, and a pair of tunnels beside a pair of stunnels.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::time::Duration;

use twinlock_crypto::{aead::Cipher, sign};
use twinlock_peers::provider::{self, Openssl};
use twinlock_peers::{Result, tools};
use twinlock_testkit::{Background, Scratch};
use twinlock_tls::rustls::{ClientConnection, Connection, ServerConnection};
use twinlock_tls::{Client, Group, Identity, Policy, Provider, Server, Trust, group, insecure};

use crate::limits;
use crate::measure::{Samples, interleave, per_call, seconds};
use crate::table::{Row, Unit};

const IDLE: usize = 10_000;
/// stunnel takes a thread for each, so it is measured on fewer.
const IDLE_FOR_STUNNEL: usize = 1_000;

/// Both ends on one thread and in memory, so time is CPU time. The client verifies
/// the server's name and its certificate from a root; nothing is resumed.
pub fn handshake() -> Result<Vec<Row>> {
    let here = with_certificates(&["mldsa87-ed448", "ed448", "mldsa65-ed25519", "mldsa65"])?;
    Openssl::Newest.compile(&here, "handshake")?;

    let theirs = |group: &str, name: &str| -> Result<f64> {
        let mut command = here.other(
            here.path("handshake"),
            &format!("{group} {name}-ca.crt {name}.crt {name}.key"),
        );
        Ok(String::from_utf8(tools::output(&mut command)?)?
            .trim()
            .parse()?)
    };
    let ours = |group: &'static Group, name: &str| -> Result<f64> {
        let provider = insecure::with_any_group(Provider::new(Policy::KeyExchange), group);
        let identity = Identity::read(
            &here.read(format!("{name}.crt")),
            &here.read(format!("{name}.key")),
        )?;
        let server = Server::builder(provider.clone(), identity).build()?;
        let client = Client::builder(provider, Trust::read(&here.read(format!("{name}-ca.crt")))?)
            .build()?;
        per_call(|| shake(&client, &server).expect("the handshake succeeds"))
    };
    let [
        hybrid,
        classical,
        their_classical,
        default,
        their_default,
        hybrid_limit,
        default_limit,
    ] = interleave(
        15,
        [
            &mut || ours(&group::X448MLKEM1024, "mldsa87-ed448"),
            &mut || ours(&insecure::X448, "ed448"),
            &mut || theirs("X448", "ed448"),
            &mut || ours(&group::X25519MLKEM768, "mldsa65-ed25519"),
            &mut || theirs("X25519MLKEM768", "mldsa65"),
            &mut || {
                limits::tls_handshake(&limits::LATTICE_1024, limits::x448, &sign::MLDSA87_ED448)
            },
            &mut || {
                limits::tls_handshake(&limits::LATTICE_768, limits::x25519, &sign::MLDSA65_ED25519)
            },
        ],
    )?;
    let row = |name, peer, ours, theirs| Row::new(name, peer, Unit::Seconds, ours, theirs);
    let paper = "X448MLKEM1024, MLDSA87-Ed448";
    Ok(vec![
        row(paper, "OpenSSL 4: X448, Ed448", &hybrid, &their_classical)
            .target(1.0)
            .limit(&hybrid_limit),
        row(
            paper,
            "twinlock: X448, Ed448 (the paper: 1/2.77 = 0.36)",
            &hybrid,
            &classical,
        ),
        row(
            "X25519MLKEM768, MLDSA65-Ed25519",
            "OpenSSL 4: X25519MLKEM768, ML-DSA-65",
            &default,
            &their_default,
        )
        .limit(&default_limit),
    ])
}

/// OpenSSL's handshake, measured as in [`handshake`], with our provider and certificates
/// beside its own ML-DSA-65 ones and no provider.
pub fn provider() -> Result<Vec<Row>> {
    let here = with_certificates(&["mldsa65-ed25519", "mldsa65"])?;
    provider::configure(&here)?;
    let row = |openssl: Openssl| {
        openssl.compile(&here, "handshake")?;
        let time = |configuration: &str, name: &str| -> Result<f64> {
            let arguments = format!("X25519MLKEM768 {name}-ca.crt {name}.crt {name}.key");
            let mut command = here.other(here.path("handshake"), &arguments);
            let printed = tools::output(command.env("OPENSSL_CONF", configuration))?;
            Ok(String::from_utf8(printed)?.trim().parse()?)
        };
        let [ours, theirs] = interleave(
            15,
            [&mut || time(provider::OPEN, "mldsa65-ed25519"), &mut || {
                time(provider::ABSENT, "mldsa65")
            }],
        )?;
        let peer = format!("OpenSSL {}: ML-DSA-65", openssl.version()?);
        Ok(Row::new("MLDSA65-Ed25519", peer, Unit::Seconds, &ours, &theirs).target(1.0))
    };
    [Openssl::Newest, Openssl::Services]
        .map(row)
        .into_iter()
        .collect()
}

fn shake(client: &Client, server: &Server) -> Result {
    let mut from: Connection =
        ClientConnection::new(client.config(), "localhost".try_into()?)?.into();
    let mut to: Connection = ServerConnection::new(server.config())?.into();
    for _flight in 0..3 {
        let mut wire = Vec::new();
        while from.wants_write() {
            from.write_tls(&mut wire)?;
        }
        let mut wire = &wire[..];
        while !wire.is_empty() {
            to.read_tls(&mut wire)?;
            to.process_new_packets()?;
        }
        std::mem::swap(&mut from, &mut to);
    }
    if from.is_handshaking() || to.is_handshaking() {
        return Err("three flights did not finish the handshake".into());
    }
    Ok(())
}

/// One stream of 512 MiB through both ends, with AES-256-GCM.
pub fn throughput() -> Result<Vec<Row>> {
    const BLOCKS: usize = 4096;
    let here = with_certificates(&["mldsa65-ed25519", "p256"])?;
    let service = TcpListener::bind("127.0.0.1:0")?;
    let direct = service.local_addr()?.to_string();
    let (ours, theirs) = (
        Pair::twinlock(&here, &direct),
        Pair::stunnel(&here, &direct)?,
    );
    let block = twinlock_testkit::noise(1, 128 << 10);
    let rate = |entrance: &str| {
        let (mut sender, mut receiver) = (dial(entrance)?, service.accept()?.0);
        let mut received = 0;
        let time = seconds(|| {
            std::thread::scope(|scope| {
                scope.spawn(|| {
                    (0..BLOCKS)
                        .try_for_each(|_| sender.write_all(&block))
                        .and_then(|()| sender.shutdown(Shutdown::Write))
                });
                let mut buffer = vec![0; block.len()];
                while let len @ 1.. = receiver.read(&mut buffer)? {
                    received += len;
                }
                Ok(())
            })
        })?;
        if received != BLOCKS * block.len() {
            return Err(format!("only {received} bytes arrived").into());
        }
        Ok(received as f64 / time)
    };
    let maker = limits::Maker::fastest(Cipher::Aes256Gcm, 16 << 10)?;
    let [ours, theirs, limit] = interleave(
        7,
        [
            &mut || rate(&ours.entrance),
            &mut || rate(&theirs.entrance),
            &mut || limits::two_relays(maker, Cipher::Aes256Gcm, 16 << 10),
        ],
    )?;
    Ok(vec![
        Row::new(
            "one stream, both ends",
            "stunnel",
            Unit::BytesPerSecond,
            &ours,
            &theirs,
        )
        .target(1.5)
        .limit(&limit),
    ])
}

/// Resident memory with mutually authenticated connections that have each carried 20 KB both ways.
pub fn idle() -> Result<Vec<Row>> {
    let here = with_certificates(&["mldsa65-ed25519", "p256"])?;
    let service = TcpListener::bind("127.0.0.1:0")?;
    let address = service.local_addr()?.to_string();
    let count = IDLE.min(descriptors()?.saturating_sub(64) / 2);
    let measure = |pair: Pair, count: usize| -> Result<[Samples; 2]> {
        let before = pair.resident()?;
        let (mut open, mut data) = (Vec::new(), vec![0; 20_000]);
        for _ in 0..count {
            let ends = [dial(&pair.entrance)?, service.accept()?.0];
            for (mut from, mut to) in [(&ends[0], &ends[1]), (&ends[1], &ends[0])] {
                from.write_all(&data)?;
                to.read_exact(&mut data)?;
            }
            open.push(ends);
        }
        let (after, scale) = (pair.resident()?, IDLE as f64 / count as f64);
        Ok([0, 1].map(|end| Samples(vec![before[end] + (after[end] - before[end]) * scale])))
    };
    let ours = measure(Pair::twinlock(&here, &address), count)?;
    let fewer = count.min(IDLE_FOR_STUNNEL);
    let theirs = measure(Pair::stunnel(&here, &address)?, fewer)?;
    let row = |(index, end)| {
        let name = format!("{IDLE} connections ({count} opened), {end}");
        Row::new(
            name,
            format!("stunnel ({fewer} opened)"),
            Unit::Bytes,
            &ours[index],
            &theirs[index],
        )
        .at_most(f64::from(400 << 20))
    };
    Ok(["serve", "connect"]
        .into_iter()
        .enumerate()
        .map(row)
        .collect())
}

/// Raises the limit on descriptors as far as it goes.
fn descriptors() -> Result<usize> {
    #[cfg(unix)]
    {
        use rustix::process::{Resource::Nofile, getrlimit, setrlimit};
        let mut limit = getrlimit(Nofile);
        limit.current = limit.maximum;
        setrlimit(Nofile, limit)?;
        Ok(limit.current.map_or(usize::MAX, |most| most as usize))
    }
    #[cfg(not(unix))]
    Err("this benchmark needs Linux".into())
}

fn dial(address: &str) -> Result<TcpStream> {
    let stream = TcpStream::connect(address)?;
    stream.set_read_timeout(Some(Duration::from_secs(30)))?;
    Ok(stream)
}

/// For each algorithm, `NAME-ca`, and from it `NAME` for localhost and `NAME-client`.
fn with_certificates(algorithms: &[&str]) -> Result<Scratch> {
    let here = Scratch::new(tools::twinlock()?);
    for name in algorithms {
        for arguments in [
            format!("cert ca Root --algorithm {name} -o {name}-ca"),
            format!("cert issue localhost --ca {name}-ca -o {name}"),
            format!("cert issue alice --client --ca {name}-ca -o {name}-client"),
        ] {
            tools::output(&mut here.command(&arguments))?;
        }
    }
    Ok(here)
}

/// The serving end and the connecting end, with mutual TLS between them.
struct Pair {
    ends: [Background; 2],
    entrance: String,
}

impl Pair {
    fn twinlock(here: &Scratch, service: &str) -> Self {
        let name = "mldsa65-ed25519";
        let start = |arguments: String| {
            let mut end =
                Background::start(here.command(&format!("tls {arguments} --listen 0 --quiet")));
            let address = end.word_after("listening on ");
            (end, address)
        };
        let (server, middle) = start(format!(
            "serve --to {service} --cert {name}.crt --key {name}.key --client-ca {name}-ca.crt"
        ));
        let (client, entrance) = start(format!(
            "connect {middle} --name localhost --cert {name}-client.crt --key {name}-client.key --ca {name}-ca.crt"
        ));
        Self {
            ends: [server, client],
            entrance,
        }
    }

    /// Debian's stunnel has no post-quantum algorithms, which makes no difference once connected.
    fn stunnel(here: &Scratch, service: &str) -> Result<Self> {
        let start = |name: &str, options: String| -> Result<_> {
            let address = TcpListener::bind("127.0.0.1:0")?.local_addr()?.to_string();
            here.write(name, format!(
                "foreground = yes\nsyslog = no\npid =\ndebug = 5\n[tunnel]\ndebug = 3\naccept = {address}\n{options}\ncert = {name}.crt\nkey = {name}.key\n\
                 CAfile = p256-ca.crt\nverifyChain = yes\nsslVersionMin = TLSv1.3\nciphersuites = TLS_AES_256_GCM_SHA384\n"
            ));
            let mut end = Background::start(here.other(tools::find("stunnel")?, name));
            end.line("Configuration successful");
            // It binds just after saying that.
            std::thread::sleep(Duration::from_millis(300));
            Ok((end, address))
        };
        let (server, middle) = start("p256", format!("connect = {service}"))?;
        let (client, entrance) = start(
            "p256-client",
            format!("connect = {middle}\nclient = yes\ncheckHost = localhost"),
        )?;
        Ok(Self {
            ends: [server, client],
            entrance,
        })
    }

    /// In bytes.
    fn resident(&self) -> Result<[f64; 2]> {
        let of = |end: &Background| -> Result<f64> {
            let status = std::fs::read_to_string(format!("/proc/{}/status", end.id()))?;
            let kib = status
                .split_once("VmRSS:")
                .and_then(|(_, rest)| rest.split_whitespace().next());
            Ok(kib.ok_or("no VmRSS")?.parse::<f64>()? * 1024.0)
        };
        Ok([of(&self.ends[0])?, of(&self.ends[1])?])
    }
}
