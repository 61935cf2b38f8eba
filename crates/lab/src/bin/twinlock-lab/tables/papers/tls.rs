//! Anastasova, Azarderakhsh and Mozaffari Kermani, "Fully Hybrid TLSv1.3 in WolfSSL on Cortex-M4".

use std::io::{Read, Write};
use std::sync::Arc;

use twinlock_crypto::sign::{ED448, MLDSA87_ED448, SignatureScheme};
use twinlock_crypto::{Policy, SystemRng};
use twinlock_lab::tls::X448_KYBER1024;
use twinlock_tls::group::X448MLKEM1024;
use twinlock_tls::pki::{Issuer, PublicKey, Template, Time};
use twinlock_tls::rustls::{
    ClientConfig, ClientConnection, Connection, ServerConfig, ServerConnection,
};
use twinlock_tls::{Client, Group, Identity, Provider, Server, Trust, insecure};

use crate::catalog::{NEEDS_LIBOQS, with_liboqs};
use crate::failure::Result;
use crate::tables::Paper;
use crate::tables::claim::{Case, Claim};
use crate::tables::ratio::Ratio;
use crate::tables::specimen::check;
use crate::tables::table::{NONE, Table, Unit};
use crate::tables::timing::{Bench, Clock, Timings};
use crate::text::number;

pub const HOST: &str = "server.test";
const MESSAGE: &[u8; 15] = b"fifteen bytes!\n";

const SIZES: [&str; 3] = ["certificate", "client sends", "server sends"];
const TIMES: [&str; 3] = [
    "client handshake",
    "client with message",
    "server with message",
];
const UNVERIFIED: &str = ", no chain";

/// The paper's second classical row, whose Curve448 resists side channels.
const PROTECTED: &str = "classical, protected";

/// The paper's link, at ten bits a byte, and its hybrid handshake.
const BYTES_PER_SECOND: f64 = 115_200.0 / 10.0;
const HANDSHAKE_SECONDS: f64 = 114_017_313.0 / 76.6e6;

struct Form {
    name: &'static str,
    group: &'static Group,
    signature: Option<&'static dyn SignatureScheme>,
    /// With and without chain verification.
    published: [[f64; 3]; 2],
}

static FORMS: [Form; 3] = [
    Form {
        name: "classical",
        group: &insecure::X448,
        signature: Some(&ED448),
        published: [[NONE, 44_358_855., NONE], [NONE; 3]],
    },
    Form {
        name: "original hybrid",
        group: &X448_KYBER1024,
        signature: with_liboqs!(&twinlock_lab::tls::ED448_DILITHIUM5),
        published: [
            [114_017_313., 123_139_034., NONE],
            [97_624_103., 106_735_300., NONE],
        ],
    },
    Form {
        name: "standard hybrid",
        group: &X448MLKEM1024,
        signature: Some(&MLDSA87_ED448),
        published: [[NONE; 3]; 2],
    },
];

pub(super) fn measure(bench: &Bench) -> Result<Paper> {
    let note = "Classical is X448 with Ed448. The original hybrid adds round-3 Kyber1024 and Dilithium5; the standard one is \
        twinlock's X448MLKEM1024 with MLDSA87-Ed448. A CA signs the server's certificate, and \"no chain\" skips verifying \
        it. The 15-byte message is sent and echoed. Both ends run in memory, and each is timed alone. The paper has two classical \
        rows, with wolfSSL's Curve448 and with a protected one; the lab's one Curve448 stands beside both.";
    let mut timings = Timings::new(
        Table::new("Table 1: TLS 1.3", note, &["client with message"]),
        Unit::Cycles,
    );
    for form in &FORMS {
        let names = [form.name.into(), format!("{}{UNVERIFIED}", form.name)];
        let Some(scheme) = form.signature else {
            for (name, published) in names.iter().zip(form.published) {
                timings
                    .table
                    .skip(name, Unit::Cycles, TIMES, published, NEEDS_LIBOQS);
            }
            continue;
        };
        let (certificate_len, server, clients) = configure(form.group, scheme)?;
        let [client_sends, server_sends] = connect(&clients[0], &server, &bench.clock)?.0;
        timings.table.sizes(
            form.name,
            SIZES,
            [certificate_len, client_sends, server_sends],
            [NONE; 3],
        );
        for ((name, client), published) in names.iter().zip(clients).zip(form.published) {
            let server = server.clone();
            timings.add(name, TIMES, published, move |clock| {
                Ok(connect(&client, &server, clock)?.1)
            });
        }
    }
    let mut table = timings.measure(bench)?;
    let [classical, original, standard] = FORMS.each_ref().map(|form| form.name);
    let [handshake, with_message, _] = TIMES;
    table.repeat(classical, PROTECTED, [NONE, 46_310_749., NONE]);
    let misprint = "section 4 says that the message adds 20.3 million cycles; the table's figures differ by 9.1 million";
    table.footnote(original, with_message, misprint);

    let misprint =
        "section 4 gives the hybrid's cost over this row as 2.67; the table's figures make it 2.66";
    table.footnote(PROTECTED, with_message, misprint);

    // The paper's factors include its board and its link, so this host's cannot judge them.
    let compare = |statement, quantity, under: &dyn Fn(&str) -> String| {
        let cases = [original, standard].map(|form| {
            let label = format!("{form} on this host");
            Case::out_of_reach(Ratio::of(label, &table, quantity, form, &under(form)))
        });
        Claim::new(statement, "section 4, Table 1", cases)
    };
    let on_the_line = |form| {
        let sent = |quantity| table.get(form, quantity)?.median();
        let bytes = sent(SIZES[1])
            .zip(sent(SIZES[2]))
            .map(|(client, server)| client + server);
        let text = bytes.map_or(format!("{form}: not measured"), |bytes| {
            let [line, whole] = [bytes / BYTES_PER_SECOND, HANDSHAKE_SECONDS].map(number);
            format!(
                "{form}: {} bytes take {line} s of the paper's {whole} s",
                number(bytes)
            )
        });
        [Case::exact(
            bytes.map(|bytes| bytes / BYTES_PER_SECOND > HANDSHAKE_SECONDS / 2.0),
            text,
        )]
    };
    let claims = vec![
        compare(
            "Fully hybrid TLS costs the client 2.77 times the classical protocol.",
            with_message,
            &|_| classical.into(),
        ),
        compare(
            "It costs 2.67 times a classical protocol that resists side channels.",
            with_message,
            &|_| PROTECTED.into(),
        ),
        compare(
            "Verifying the server's certificate adds about a sixth to the handshake.",
            handshake,
            &|form| format!("{form}{UNVERIFIED}"),
        ),
        Claim::new(
            "Sending the large messages takes a large part of the time (here, over half).",
            "section 4",
            on_the_line(original),
        )
        .today(on_the_line(standard)),
    ];
    Ok(Paper {
        title: "Fully Hybrid TLSv1.3 in WolfSSL on Cortex-M4",
        setting: "a Cortex-M4 at 76.6 MHz, as the client, counting the time on its 115,200-baud link",
        judged: "The original Kyber1024 and Dilithium5 run on the host only, not in twinlock's firmware, so this host's \
            ratios are shown but not judged, and its one Curve448 stands for both of the paper's. Bytes are judged on the \
            paper's link; today's are those of ML-KEM-1024 and ML-DSA-87.",
        caution: "The paper's cycles are a microcontroller's and include its serial link, so compare rows with each other, not with the paper.",
        claims,
        tables: vec![table],
    })
}

/// The length of the server's certificate, the server, and clients that do and do not verify it.
pub fn configure(
    group: &'static Group,
    scheme: &'static dyn SignatureScheme,
) -> Result<(usize, Arc<ServerConfig>, [Arc<ClientConfig>; 2])> {
    let (rng, now) = (&mut SystemRng, Time::now());
    let ca = Issuer::self_signed(
        &Template::authority("Lab CA", now)?,
        scheme.generate(rng)?,
        rng,
    )?;
    let key = scheme.generate(rng)?;
    let certificate = ca.issue(
        &Template::server(vec![HOST.parse()?], now)?,
        &PublicKey::of(&*key)?,
        rng,
    )?;
    let len = certificate.as_der().len();

    let provider = insecure::with_any_group(
        Provider::new(Policy::KeyExchange).with_signature_scheme(scheme),
        group,
    );
    let server =
        Server::builder(provider.clone(), Identity::new(vec![certificate], key)?).build()?;
    let trusting = insecure::client_without_chain_verification(&provider)?;
    let verifying =
        Client::builder(provider, Trust::new(vec![ca.certificate().clone()])).build()?;
    Ok((len, server.config(), [verifying.config(), trusting]))
}

/// One end of a connection, with what it has spent.
struct End {
    connection: Connection,
    ticks: u64,
    sent: usize,
}

impl End {
    fn new<C: Into<Connection>>((ticks, connection): (u64, C)) -> Self {
        Self {
            connection: connection.into(),
            ticks,
            sent: 0,
        }
    }

    fn timed<T>(
        &mut self,
        clock: &Clock,
        work: impl FnOnce(&mut Connection) -> Result<T>,
    ) -> Result<T> {
        let (ticks, result) = clock.time(|| work(&mut self.connection))?;
        self.ticks += ticks;
        Ok(result)
    }

    /// Sends `message` and whatever else is waiting.
    fn send(&mut self, to: &mut Self, message: &[u8], clock: &Clock) -> Result {
        let mut wire = Vec::new();
        self.timed(clock, |connection| {
            connection.writer().write_all(message)?;
            while connection.wants_write() {
                connection.write_tls(&mut wire)?;
            }
            Ok(())
        })?;
        self.sent += wire.len();
        let (mut wire, mut received) = (&wire[..], vec![0; message.len()]);
        to.timed(clock, |connection| {
            while !wire.is_empty() {
                connection.read_tls(&mut wire)?;
                connection.process_new_packets()?;
            }
            Ok(connection.reader().read_exact(&mut received)?)
        })?;
        check(received == message)
    }
}

/// One connection: the bytes of its handshake in each direction, and the ticks of [`TIMES`].
fn connect(
    client: &Arc<ClientConfig>,
    server: &Arc<ServerConfig>,
    clock: &Clock,
) -> Result<([usize; 2], [u64; 3])> {
    let host = HOST.try_into()?;
    let mut client = End::new(clock.time(|| ClientConnection::new(client.clone(), host))?);
    let mut server = End::new(clock.time(|| ServerConnection::new(server.clone()))?);
    client.send(&mut server, b"", clock)?;
    server.send(&mut client, b"", clock)?;
    client.send(&mut server, b"", clock)?;
    check(!client.connection.is_handshaking() && !server.connection.is_handshaking())?;
    let (bytes, handshake) = ([client.sent, server.sent], client.ticks);
    client.send(&mut server, MESSAGE, clock)?;
    server.send(&mut client, MESSAGE, clock)?;
    Ok((bytes, [handshake, client.ticks, server.ticks]))
}
