//! "Faster generic IND-CCA2 secure KEM using 'encrypt-then-MAC'".

use std::io::{Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};

use twinlock_crypto::SystemRng;
use twinlock_lab::etm::Mac;

use crate::catalog;
use crate::exchange::{Party, Protocol};
use crate::failure::Result;
use crate::tables::Paper;
use crate::tables::claim::{Claim, Ratio};
use crate::tables::specimen::{self, KEM_OPERATIONS, check};
use crate::tables::table::{NONE, Table, Unit};
use crate::tables::timing::{Bench, Timings};

const MACS: [&str; 4] = ["poly1305", "gmac", "cmac", "kmac"];

/// The medians for one parameter set. Lists of five are ML-KEM, then the four MACs.
struct Published {
    size: u32,
    /// Public key, private key and ML-KEM's ciphertext.
    bytes: [f64; 3],
    tag: [f64; 4],
    key_generation: f64,
    encapsulation: [f64; 5],
    decapsulation: [f64; 5],
    kyber: [f64; 2],
    /// For KE, UAKE and AKE: what client and server send with ML-KEM and with ML-KEM+.
    sent: [[[f64; 2]; 2]; 3],
    round_trip: [[f64; 5]; 3],
}

#[rustfmt::skip]
const PUBLISHED: [Published; 3] = [
    Published {
        size: 512,
        bytes: [800., 1632., 768.],
        tag: [909., 3899., 6291., 6373.],
        key_generation: 75945.,
        encapsulation: [91467., 93157., 97369., 99739., 101009.],
        decapsulation: [121185., 33733., 37725., 40117., 40741.],
        kyber: [97811., 119937.],
        sent: [[[800., 768.], [800., 784.]], [[1568., 768.], [1584., 784.]], [[1568., 1536.], [1584., 1568.]]],
        round_trip: [[92., 70., 73., 75., 76.], [145., 103., 106., 108., 109.], [220., 133., 139., 143., 145.]],
    },
    Published {
        size: 768,
        bytes: [1184., 2400., 1088.],
        tag: [961., 3899., 7305., 9697.],
        key_generation: 129895.,
        encapsulation: [136405., 146405., 149525., 153139., 155219.],
        decapsulation: [186445., 43315., 46513., 49841., 52415.],
        kyber: [153061., 182129.],
        sent: [[[1184., 1088.], [1184., 1104.]], [[2272., 1088.], [2288., 1104.]], [[2272., 2176.], [2288., 2208.]]],
        round_trip: [[135., 99., 101., 103., 103.], [215., 144., 149., 153., 154.], [294., 190., 197., 202., 204.]],
    },
    Published {
        size: 1024,
        bytes: [1568., 3168., 1568.],
        tag: [1065., 4055., 8735., 11647.],
        key_generation: 194921.,
        encapsulation: [199185., 205763., 208805., 213667., 216761.],
        decapsulation: [246245., 51375., 54573., 59175., 62269.],
        kyber: [222351., 258231.],
        sent: [[[1568., 1568.], [1568., 1584.]], [[3136., 1568.], [3152., 1584.]], [[3136., 3136.], [3152., 3168.]]],
        round_trip: [[193., 138., 140., 143., 144.], [310., 202., 212., 212., 213.], [512., 266., 273., 280., 282.]],
    },
];

impl Published {
    fn ml_kem(&self) -> String {
        format!("mlkem{}-rebuilt", self.size)
    }

    fn plus(&self, mac: usize) -> String {
        format!("mlkem{}plus-{}", self.size, MACS[mac])
    }
}

pub fn measure(bench: &Bench) -> Result<Paper> {
    let (macs, sizes, kems) = (macs(bench)?, sizes()?, kems(bench)?);
    let [ke, uake, ake] =
        [Protocol::Ke, Protocol::Uake, Protocol::Ake].map(|protocol| exchanges(bench, protocol));
    let (ke, uake, ake) = (ke?, uake?, ake?);

    let against = |table: &Table, quantity, baseline: &str, suffix: &str| {
        PUBLISHED.each_ref().map(|set| {
            let baseline = format!("mlkem{}{baseline}", set.size);
            Ratio::of(
                set.size,
                table,
                quantity,
                &baseline,
                &(set.plus(0) + suffix),
            )
        })
    };
    let encapsulation = PUBLISHED.iter().map(|set| {
        Ratio::of(
            set.size,
            &kems,
            "encapsulation",
            &set.plus(0),
            &set.ml_kem(),
        )
    });
    let claims = vec![
        Claim::speed_up(
            "With Poly1305, decapsulation is several times as fast as ML-KEM's.",
            against(&kems, "decapsulation", "-rebuilt", ""),
        ),
        Claim::speed_up(
            "It is still faster when ML-KEM keeps its matrix (which the paper does not try).",
            against(&kems, "decapsulation", "-cached", ""),
        ),
        Claim::cost(
            "Encapsulation costs only a little more than ML-KEM's.",
            encapsulation,
        ),
        Claim::speed_up(
            "A KE round trip is faster.",
            against(&ke, "round trip", "-rebuilt", ""),
        ),
        Claim::speed_up(
            "A UAKE round trip is faster, in the paper's insecure form.",
            against(&uake, "round trip", "-rebuilt", "-reused"),
        ),
        Claim::speed_up(
            "An AKE round trip is faster, in the paper's insecure form.",
            against(&ake, "round trip", "-rebuilt", "-reused"),
        ),
        Claim::sizes(
            "Sizes are as published: each ciphertext grows by 16 bytes.",
            [&sizes, &ke, &uake, &ake]
                .into_iter()
                .flat_map(|table| &table.entries),
        ),
    ];
    Ok(Paper {
        title: "Faster generic IND-CCA2 secure KEM using \"encrypt-then-MAC\"",
        setting: "AMD EPYC 9R14; reference C without AVX2; round trips between two machines in one region",
        caution: "Despite the title, ML-KEM+ is not IND-CCA2 secure: a key that decapsulates many ciphertexts can be recovered.",
        claims,
        tables: vec![macs, sizes, kems, ke, uake, ake],
    })
}

fn macs(bench: &Bench) -> Result<Table> {
    let table = Table::new(
        "Table 2: one MAC tag",
        "Setting up the key is included.",
        &[],
    );
    let mut timings = Timings::new(table, Unit::Cycles);
    for (i, mac) in Mac::ALL.into_iter().enumerate() {
        for set in &PUBLISHED {
            let message = vec![0xa5; set.bytes[2] as usize];
            let quantity = format!("{} bytes", message.len());
            timings.add_one(MACS[i], &quantity, set.tag[i], move || {
                mac.tag(&[7; 32], &message)
            });
        }
    }
    timings.measure(bench)
}

fn sizes() -> Result<Table> {
    let mut table = Table::new(
        "Table 3: sizes",
        "ML-KEM+ has ML-KEM's keys, and all four MACs have 16-byte tags.",
        &[],
    );
    for set in &PUBLISHED {
        let [public, private, ciphertext] = set.bytes;
        specimen::add_kem(
            &set.ml_kem(),
            (&mut table, [public, private, ciphertext, NONE]),
            None,
        )?;
        let kem = catalog::find(&set.plus(0))?.0.any_kem()?;
        let key = kem.generate_single_use(&mut SystemRng)?;
        let sent = kem.encapsulate_once(key.public_bytes(), &mut SystemRng)?;
        let found = [
            key.public_bytes().len(),
            kem.info().private_key_len,
            sent.ciphertext.len(),
            sent.secret.len(),
        ];
        table.sizes(
            &set.plus(0),
            specimen::KEM_SIZES,
            found,
            [public, private, set.sent[0][1][1], NONE],
        );
    }
    Ok(table)
}

fn kems(bench: &Bench) -> Result<Table> {
    let note = "Every run has a new key, and encapsulation starts from its bytes. All rows share one K-PKE: \
        \"rebuilt\" is ML-KEM as the paper ran it, and \"cached\" keeps the matrix from key generation. \
        ML-KEM+ hashes the whole ciphertext for its rejection key, where the paper hashes only the tag and so \
        reveals rejection; that is most of its decapsulation here.";
    let mut timings = Timings::new(
        Table::new(
            "Table 3: KEM operations",
            note,
            &["decapsulation", "encapsulation"],
        ),
        Unit::Cycles,
    );
    for set in &PUBLISHED {
        let published = |i: usize| {
            [
                set.key_generation,
                set.encapsulation[i],
                set.decapsulation[i],
            ]
        };
        let baselines = [
            (set.ml_kem(), published(0)),
            (format!("mlkem{}-cached", set.size), [NONE; 3]),
            (
                format!("kyber{}", set.size),
                [NONE, set.kyber[0], set.kyber[1]],
            ),
        ];
        for (name, published) in baselines
            .into_iter()
            .chain((0..4).map(|mac| (set.plus(mac), published(1 + mac))))
        {
            let kem = catalog::find(&name)?.0.any_kem()?;
            timings.add(&name, KEM_OPERATIONS, published, move |clock| {
                let (generate, key) = clock.time(|| kem.generate_single_use(&mut SystemRng))?;
                let (encapsulate, sent) =
                    clock.time(|| kem.encapsulate_once(key.public_bytes(), &mut SystemRng))?;
                let (decapsulate, secret) = clock.time(|| key.decapsulate(&sent.ciphertext))?;
                check(secret == sent.secret).map(|()| [generate, encapsulate, decapsulate])
            });
        }
    }
    timings.measure(bench)
}

fn exchanges(bench: &Bench, protocol: Protocol) -> Result<Table> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    let near = TcpStream::connect(listener.local_addr()?)?;
    let far = listener.accept()?.0;
    let link = [near, far];
    for stream in &link {
        stream.set_nodelay(true)?;
        stream.set_read_timeout(Some(std::time::Duration::from_secs(10)))?;
    }

    let which = protocol as usize;
    let note = match protocol {
        Protocol::Ke => {
            "Both ends run on one thread, over loopback TCP. `twinlock-lab exchange` measures a real network."
        }
        _ => {
            "\"reused\" is the paper's form, whose static keys can be recovered. The rows without it are the default, \
            with ML-KEM for the static keys."
        }
    };
    let table = Table::new(
        format!("Table {}: {}", 4 + which, protocol.name()),
        note,
        &["round trip"],
    );
    let mut timings = Timings::new(table, Unit::Microseconds);
    for set in &PUBLISHED {
        let ([standard, plus], times) = (set.sent[which], set.round_trip[which]);
        let mut rows = vec![(set.ml_kem(), set.ml_kem(), standard, times[0])];
        let suffix = if protocol == Protocol::Ke {
            ""
        } else {
            "-reused"
        };
        rows.extend(
            (0..4).map(|mac| (set.plus(mac), set.plus(mac) + suffix, plus, times[1 + mac])),
        );
        if protocol != Protocol::Ke {
            rows.push((set.plus(0), set.ml_kem(), [NONE; 2], NONE));
        }
        for (ephemeral, long_lived, bytes, time) in rows {
            let name = if long_lived.ends_with("-reused") {
                &long_lived
            } else {
                &ephemeral
            };
            let parties = parties(protocol, &ephemeral, &long_lived)?;
            timings.table.sizes(
                name,
                ["client sends", "server sends"],
                round_trip(&parties, &link)?,
                bytes,
            );
            let link = &link;
            timings.add_one(name, "round trip", time, move || round_trip(&parties, link));
        }
    }
    timings.measure(bench)
}

/// The server and the client.
fn parties(protocol: Protocol, ephemeral: &str, long_lived: &str) -> Result<[Party; 2]> {
    let ephemeral = catalog::find(ephemeral)?.0.any_kem()?;
    let mut parties = [(); 2].map(|()| Party {
        protocol,
        ephemeral,
        own: None,
        peer: None,
    });
    for side in (0..2).filter(|&side| protocol.static_keys()[side]) {
        let kem = catalog::find(long_lived)?.0.long_lived_kem()?;
        let key = kem.generate(&mut SystemRng)?;
        parties[1 - side].peer = Some(kem.public_key(key.public_bytes())?);
        parties[side].own = Some(key);
    }
    Ok(parties)
}

/// Runs one exchange, and returns the bytes that client and server sent.
fn round_trip([server, client]: &[Party; 2], [near, far]: &[TcpStream; 2]) -> Result<[usize; 2]> {
    let carry = |mut from: &TcpStream, mut to: &TcpStream, message: &mut [u8]| {
        from.write_all(message)
            .and_then(|()| to.read_exact(message))
    };
    let (mut request, pending) = client.client().start(&mut SystemRng)?;
    carry(near, far, &mut request)?;
    let (mut reply, key) = server.server().respond(&request, &mut SystemRng)?;
    carry(far, near, &mut reply)?;
    check(pending.finish(&reply)? == key).map(|()| [request.len(), reply.len()])
}
