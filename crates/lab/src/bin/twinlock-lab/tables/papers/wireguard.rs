//! Q. Wang, *Effects of PQC on Wireguard protocol* (2023).

use std::convert::Infallible;

use twinlock_crypto::SystemRng;
use twinlock_crypto::kem::MLKEM512;
use twinlock_lab::counted::Counted;
use twinlock_lab::kemwg;
use twinlock_vpn::config::{Address, Config, Peer};
use twinlock_vpn::{CLASSICAL, Device, HYBRID_768, Now, Outbox, PrivateKey, Suite};

use super::hppk::HQC_REVISED;
use crate::catalog::{NEEDS_LIBOQS, with_liboqs};
use crate::failure::Result;
use crate::tables::Paper;
use crate::tables::claim::{Case, Claim};
use crate::tables::ratio::Ratio;
use crate::tables::specimen::{self, KEM_OPERATIONS, check};
use crate::tables::table::{NONE, Table, Unit};
use crate::tables::timing::{Bench, Clock, Timings};

const MESSAGES: [&str; 2] = ["initiation", "response"];
const PARTIES: [&str; 3] = ["responder", "initiator", "total"];

/// What a 1500-byte packet leaves after the IPv6 and UDP headers.
const UNFRAGMENTED: f64 = 1452.0;

/// Bytes and microseconds.
#[rustfmt::skip]
const KEMS: [(&str, [f64; 4], [f64; 3]); 5] = [
    ("x25519", [32., 32., 32., NONE], [NONE; 3]),
    ("kyber512", [800., 1632., 768., NONE], [20., 10., 10.]),
    ("bike-l1", [1541., 5223., 1573., NONE], [130., 30., 500.]),
    ("hqc128", [2249., 2289., 4481., NONE], [30., 50., 90.]),
    ("mceliece348864", [261120., 6492., 96., NONE], [51880., 350., 19700.]),
];

type Instance = (&'static str, Option<&'static Suite>, [f64; 2], [f64; 3]);

#[rustfmt::skip]
static INSTANCES: [Instance; 7] = [
    ("wireguard", Some(&CLASSICAL), [148., 92.], [360., 470., 1370.]),
    ("kemwg-512", Some(&kemwg::KEMWG_512), [1700., 1596.], [210., 340., 570.]),
    ("kemwg-hqc", Some(&kemwg::KEMWG_HQC), [6862., 9022.], [490., 610., 840.]),
    ("kemwg-bike", with_liboqs!(&kemwg::KEMWG_BIKE), [3246., 3206.], [1460., 3650., 4600.]),
    ("kemwg-mceliece-only", with_liboqs!(&kemwg::KEMWG_MCELIECE_ONLY), [261348., 252.], [20820., 91470., 133360.]),
    ("kemwg-mceliece", with_liboqs!(&kemwg::KEMWG_MCELIECE), [1028., 252.], [20400., 20950., 41470.]),
    ("hybrid-768", Some(&HYBRID_768), [NONE; 2], [NONE; 3]),
];

pub fn measure(bench: &Bench) -> Result<Paper> {
    let mut sizes = Table::new("Table 5.1: KEM sizes", "", &[]);
    let table = Table::new(
        "Table 5.2: KEM operations",
        "Keys are loaded beforehand.",
        &["decapsulation"],
    );
    let mut times = Timings::new(table, Unit::Microseconds);
    for (name, bytes, microseconds) in KEMS {
        specimen::add_kem(name, (&mut sizes, bytes), Some((&mut times, microseconds)))?;
    }
    sizes.explain("hqc", "", HQC_REVISED);
    let (times, handshakes) = (times.measure(bench)?, handshakes(bench)?);
    let operations = operations(&bench.clock)?;

    let kyber_against = |rival| {
        KEM_OPERATIONS.map(|step| Case::lower(times.get("kyber512", step), times.get(rival, step)))
    };
    let smallest = || {
        MESSAGES
            .into_iter()
            .filter_map(|message| handshakes.get("kemwg-mceliece", message))
    };
    let total = |name| handshakes.get(name, "total");
    let claims = vec![
        Claim::new(
            "Kyber512 is the fastest of the post-quantum KEMs.",
            "section 5.3, Table 5.2",
            KEMS[2..].iter().flat_map(|rival| kyber_against(rival.0)),
        ),
        Claim::new(
            "A handshake takes one key generation, three encapsulations and three decapsulations.",
            "Table 5.3",
            Case::sizes(&operations.entries),
        ),
        Claim::new(
            "The handshake on Kyber512 is the fastest of the instances.",
            "section 5.6, Table 5.4",
            INSTANCES[2..6]
                .iter()
                .map(|rival| Case::lower(total("kemwg-512"), total(rival.0))),
        ),
        Claim::new(
            "That handshake is faster than WireGuard's.",
            "section 5.6, Table 5.4",
            PARTIES.map(|party| {
                Case::above_one(Ratio::of(
                    party,
                    &handshakes,
                    party,
                    "wireguard",
                    "kemwg-512",
                ))
            }),
        ),
        Claim::new(
            "McEliece with Kyber512 needs 1028 and 252 bytes.",
            "Table 5.4",
            Case::sizes(smallest()),
        ),
        Claim::new(
            "Neither of those two messages is fragmented on Ethernet.",
            "section 5.4, Table 5.4",
            smallest().map(|entry| Case::each(entry, |bytes| bytes <= UNFRAGMENTED)),
        ),
    ];
    Ok(Paper {
        title: "Effects of PQC on Wireguard protocol",
        setting: "wireguard-go with CIRCL and liboqs-go",
        judged: "Here the handshakes run in memory, through twinlock's VPN core, WireGuard's too, and with ML-KEM-512 for \
            Kyber512. `twinlock-lab network` shows what their fragments cost on a link that loses packets.",
        caution: "The thesis gives no key schedule, so these handshakes use twinlock's, which has had no outside review. \
            Anyone who knows both public keys can make the first message: see `twinlock-lab demonstrate kemwg-initiation`.",
        claims,
        tables: vec![sizes, times, operations, handshakes],
    })
}

fn operations(clock: &Clock) -> Result<Table> {
    // Keys refer to their suite for as long as the program runs.
    let kem: &Counted = Box::leak(Box::new(Counted::new(&MLKEM512)));
    let keys = key_pairs(Box::leak(Box::new(Suite::thesis("counted", kem, kem))))?;
    kem.take();
    let mut counts = [[0; 3]; 2];
    handshake(&keys, clock, |side| {
        for (count, more) in counts[side].iter_mut().zip(kem.take()) {
            *count += more;
        }
    })?;

    let note =
        "Counted by the KEM itself during one handshake. Making the static keys is not part of it.";
    let mut table = Table::new("Table 5.3: KEM operations of each side", note, &[]);
    let published = [("initiator", [1., 1., 2.]), ("responder", [0., 2., 1.])];
    for ((side, published), found) in published.into_iter().zip(counts) {
        table.counts(side, Unit::Operations, KEM_OPERATIONS, found, published);
    }
    Ok(table)
}

fn handshakes(bench: &Bench) -> Result<Table> {
    let note = "In memory, through twinlock's VPN core; the total includes the confirming packet. kemwg-512 and \
        kemwg-mceliece use ML-KEM-512, which has Kyber512's sizes. hybrid-768 is twinlock's own suite, with two datagrams \
        each way. The thesis labels its times microseconds, but they are milliseconds, and are converted here.";
    let mut timings = Timings::new(
        Table::new("Table 5.4: handshakes", note, &["total"]),
        Unit::Microseconds,
    );
    for &(name, suite, bytes, microseconds) in &INSTANCES {
        let Some(suite) = suite else {
            timings
                .table
                .skip(name, Unit::Bytes, MESSAGES, bytes, NEEDS_LIBOQS);
            timings.table.skip(
                name,
                Unit::Microseconds,
                PARTIES,
                microseconds,
                NEEDS_LIBOQS,
            );
            continue;
        };
        let keys = key_pairs(suite)?;
        timings.table.sizes(
            name,
            MESSAGES,
            handshake(&keys, &bench.clock, |_| ())?.0,
            bytes,
        );
        timings.add(name, PARTIES, microseconds, move |clock| {
            Ok(handshake(&keys, clock, |_| ())?.1)
        });
    }
    let why = "the thesis counts two McEliece ciphertexts, but the response must hold Kyber's 768 bytes, as its own listing shows";
    timings.table.explain("kemwg-mceliece", "response", why);
    timings.table.explain("kemwg-hqc", "", HQC_REVISED);
    timings.measure(bench)
}

fn key_pairs(suite: &'static Suite) -> Result<[PrivateKey; 2]> {
    let rng = &mut specimen::rng(suite.name(), "keys")?;
    Ok([
        PrivateKey::generate(suite, rng)?,
        PrivateKey::generate(suite, rng)?,
    ])
}

/// One handshake between new devices: the bytes of its messages, and the ticks of its parties.
/// After each step, `stepped` is told whose it was: 0 for the initiator's, 1 for the responder's.
fn handshake(
    [ours, theirs]: &[PrivateKey; 2],
    clock: &Clock,
    mut stepped: impl FnMut(usize),
) -> Result<([usize; 2], [u64; 3])> {
    let now = Now::system();
    // Nothing is sent to it: datagrams are handed over in memory.
    let address: Address = "127.0.0.1:1".parse()?;
    let device = |own: &PrivateKey, other: &PrivateKey| {
        let mut peer = Peer::new(other.public_key().clone());
        peer.endpoint = Some(address.clone());
        Device::new(
            now,
            &Config::new(vec![own.clone()], vec![peer]),
            Box::new(SystemRng),
        )
    };
    let devices = [device(ours, theirs)?, device(theirs, ours)?];

    let mut out = Outbox::default();
    let (initiate, ()) = clock.time(|| {
        devices[0].initiate(now, theirs.public_key(), &mut out);
        Ok::<_, Infallible>(())
    })?;
    stepped(0);
    let mut deliver = |side: usize| {
        let mut datagrams = std::mem::take(&mut out.datagrams);
        let timed = clock.time(|| {
            for datagram in &mut datagrams {
                devices[side].receive(now, datagram.to, &mut datagram.bytes, &mut out);
            }
            Ok::<usize, Infallible>(datagrams.iter().map(|datagram| datagram.bytes.len()).sum())
        });
        stepped(side);
        timed
    };
    let (respond, initiation) = deliver(1)?;
    let (finish, response) = deliver(0)?;
    let (confirm, _) = deliver(1)?;
    check(
        devices
            .iter()
            .all(|device| device.peers()[0].handshakes == 1),
    )?;
    Ok((
        [initiation, response],
        [
            respond,
            initiate + finish,
            initiate + respond + finish + confirm,
        ],
    ))
}
