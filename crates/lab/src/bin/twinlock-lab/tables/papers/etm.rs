//! "Faster generic IND-CCA2 secure KEM using 'encrypt-then-MAC'".

use std::io::{Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};

use twinlock_crypto::Rng;
use twinlock_crypto::kem::{Kem, KemScheme, SingleUseKem};
use twinlock_kernels::cpu::{Cpu, force_portable};
use twinlock_lab::etm::{MLKEM_PLUS, Mac};
use twinlock_lab::insecure::reused::MLKEM_PLUS_REUSED;
use twinlock_lab::kyber::{KYBER512, KYBER768, KYBER1024, MLKEM_CACHED, MLKEM_REBUILT};

use crate::demonstrate::MLKEM_PLUS_REUSE;
use crate::exchange::{Party, Protocol};
use crate::failure::Result;
use crate::tables::Paper;
use crate::tables::claim::{Case, Claim};
use crate::tables::ratio::Ratio;
use crate::tables::specimen::{self, check};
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

#[derive(Clone, Copy, PartialEq)]
enum Setting {
    Paper,
    Today,
}

impl Setting {
    /// Table 3, then Tables 4 to 6.
    fn measure(self, bench: &Bench) -> Result<[Table; 4]> {
        let portable = Cpu::detect() == Cpu::PORTABLE;
        force_portable(portable || self == Self::Paper);
        let kems = kems(bench, self);
        let [ke, uake, ake] = [Protocol::Ke, Protocol::Uake, Protocol::Ake]
            .map(|protocol| exchanges(bench, self, protocol));
        force_portable(portable);
        Ok([kems?, ke?, uake?, ake?])
    }

    fn title(self, title: &str) -> String {
        match self {
            Self::Paper => title.into(),
            Self::Today => format!("{title}, today"),
        }
    }

    /// ML-KEM+ for an ephemeral key and for a static one.
    fn plus(self, set: usize, mac: usize) -> (&'static dyn SingleUseKem, &'static dyn Kem) {
        let index = MACS.len() * set + mac;
        let (once, reused) = (&MLKEM_PLUS[index], &MLKEM_PLUS_REUSED[index]);
        match self {
            Self::Paper => (
                Box::leak(Box::new(once.as_printed())),
                Box::leak(Box::new(reused.as_printed())),
            ),
            Self::Today => (once, reused),
        }
    }
}

pub fn measure(bench: &Bench) -> Result<Paper> {
    let (macs, sizes) = (macs(bench)?, sizes()?);
    let (then, today) = (
        Setting::Paper.measure(bench)?,
        Setting::Today.measure(bench)?,
    );
    let both = |statement, source, table: usize, cases: &dyn Fn(&Table) -> Vec<Case>| {
        Claim::new(statement, source, cases(&then[table])).today(cases(&today[table]))
    };
    let round_trip = |table: &Table, plus| {
        ratios(table, "round trip", "-rebuilt", plus)
            .map(Case::above_one)
            .into()
    };
    let claims = vec![
        both(
            "With Poly1305, decapsulation is 3.6 to 4.8 times as fast as ML-KEM's.",
            "Table 3",
            0,
            &|table| {
                ratios(table, "decapsulation", "-rebuilt", "plus-poly1305")
                    .map(Case::speed_up)
                    .into()
            },
        ),
        Claim::new(
            "With any of the four MACs, decapsulation is faster than ML-KEM's.",
            "section 4.2",
            any_mac(&then[0], "-rebuilt"),
        )
        .today(any_mac(&today[0], "-cached")),
        both(
            "With Poly1305, encapsulation costs little more than ML-KEM's: 2 to 7% in the table.",
            "section 4.2, Table 3",
            0,
            &|table| {
                ratios(table, "encapsulation", "plus-poly1305", "-rebuilt")
                    .map(Case::cost)
                    .into()
            },
        ),
        both("A KE round trip is faster.", "Table 4", 1, &|table| {
            round_trip(table, "plus-poly1305")
        }),
        both(
            "A UAKE round trip is faster, with ML-KEM+ for every key.",
            "Table 5",
            2,
            &|table| round_trip(table, "plus-poly1305-reused"),
        ),
        both(
            "An AKE round trip is faster, with ML-KEM+ for every key.",
            "Table 6",
            3,
            &|table| round_trip(table, "plus-poly1305-reused"),
        ),
        Claim::new(
            "Sizes are as published: each ciphertext grows by 16 bytes.",
            "Tables 3 to 6",
            Case::sizes(
                [&sizes]
                    .into_iter()
                    .chain(&then)
                    .flat_map(|table| &table.entries),
            ),
        ),
        Claim::of_security(
            "A long-term ML-KEM+ key authenticates its holder in UAKE and AKE.",
            "sections 4.3.2 and 4.3.3",
            &MLKEM_PLUS_REUSE,
            bench,
        )?,
    ];
    Ok(Paper {
        title: "Faster generic IND-CCA2 secure KEM using \"encrypt-then-MAC\"",
        setting: "AMD EPYC 9R14; reference C without AVX2; round trips between two machines in one region",
        judged: "The paper's setting here is portable code, with Figure 9's rejection key as printed; round trips are over \
            loopback. Today's has AVX2 if the build does, and hashes the whole ciphertext for the rejection key, so that \
            rejection cannot be seen. In it, the four MACs are held against an ML-KEM that keeps its matrix.",
        caution: "Despite the title, ML-KEM+ is not IND-CCA2 secure, as its section 5 concedes: a key that decapsulates many \
            ciphertexts can be recovered.",
        claims,
        tables: [macs, sizes].into_iter().chain(then).chain(today).collect(),
    })
}

/// At each size, the ratio of two rows whose names end as given.
fn ratios(table: &Table, quantity: &str, over: &str, under: &str) -> [Ratio; 3] {
    PUBLISHED.each_ref().map(|Published { size, .. }| {
        let [over, under] = [over, under].map(|ending| format!("mlkem{size}{ending}"));
        Ratio::of(size, table, quantity, &over, &under)
    })
}

fn any_mac(table: &Table, baseline: &str) -> Vec<Case> {
    let decapsulation = |name: String| table.get(&name, "decapsulation");
    let cases = PUBLISHED.iter().flat_map(|Published { size, .. }| {
        let baseline = decapsulation(format!("mlkem{size}{baseline}"));
        MACS.map(|mac| Case::lower(decapsulation(format!("mlkem{size}plus-{mac}")), baseline))
    });
    cases.collect()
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
    let note = "ML-KEM+ has ML-KEM's keys, and all four MACs have 16-byte tags.";
    let mut table = Table::new("Table 3: sizes", note, &[]);
    for set in &PUBLISHED {
        let [public, private, ciphertext] = set.bytes;
        for (ending, ciphertext) in [
            ("-rebuilt", ciphertext),
            ("plus-poly1305", set.sent[0][1][1]),
        ] {
            let name = format!("mlkem{}{ending}", set.size);
            specimen::add_kem(
                &name,
                (&mut table, [public, private, ciphertext, NONE]),
                None,
            )?;
        }
    }
    Ok(table)
}

fn kems(bench: &Bench, setting: Setting) -> Result<Table> {
    let note = match setting {
        Setting::Paper => {
            "Portable code, and Figure 9 as printed. Every run has a new key, and encapsulation starts from \
            its bytes. All rows share one K-PKE: \"rebuilt\" is ML-KEM as the paper ran it, and \"cached\" keeps the matrix \
            from key generation."
        }
        Setting::Today => {
            "ML-KEM+ hashes the whole ciphertext for its rejection key, which is most of its decapsulation here."
        }
    };
    let charts = &["decapsulation", "encapsulation"];
    let table = Table::new(setting.title("Table 3: KEM operations"), note, charts);
    let mut timings = Timings::new(table, Unit::Cycles);
    for (i, set) in PUBLISHED.iter().enumerate() {
        let published = |row: usize| {
            [
                set.key_generation,
                set.encapsulation[row],
                set.decapsulation[row],
            ]
        };
        let kyber = [&KYBER512, &KYBER768, &KYBER1024][i];
        specimen::add_single_use(&mut timings, &MLKEM_REBUILT[i], published(0))?;
        specimen::add_single_use(&mut timings, &MLKEM_CACHED[i], [NONE; 3])?;
        specimen::add_single_use(&mut timings, kyber, [NONE, set.kyber[0], set.kyber[1]])?;
        for mac in 0..MACS.len() {
            specimen::add_single_use(&mut timings, setting.plus(i, mac).0, published(1 + mac))?;
        }
    }
    let misprint = "the paper's 136,405 is apparently a misprint: it gives the mean as 147,400, and every other median \
        in the table is within 1% of its mean";
    timings
        .table
        .footnote("mlkem768-rebuilt", "encapsulation", misprint);
    timings.measure(bench)
}

fn exchanges(bench: &Bench, setting: Setting, protocol: Protocol) -> Result<Table> {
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
    let title = setting.title(&format!("Table {}: {}", 4 + which, protocol.name()));
    let mut timings = Timings::new(Table::new(title, note, &["round trip"]), Unit::Microseconds);
    for (i, set) in PUBLISHED.iter().enumerate() {
        let ([standard, plus], times) = (set.sent[which], set.round_trip[which]);
        let ml_kem = &MLKEM_REBUILT[i];
        let both: (&dyn SingleUseKem, &dyn Kem) = (ml_kem, ml_kem);
        let mut rows = vec![(ml_kem.info().name, both, standard, times[0])];
        for mac in 0..MACS.len() {
            let (once, reused) = setting.plus(i, mac);
            let named = if protocol == Protocol::Ke {
                once.info()
            } else {
                reused.info()
            };
            rows.push((named.name, (once, reused), plus, times[1 + mac]));
        }
        if protocol != Protocol::Ke {
            let once = setting.plus(i, 0).0;
            rows.push((once.info().name, (once, ml_kem), [NONE; 2], NONE));
        }
        for (name, kems, bytes, time) in rows {
            let (link, mut rng) = (&link, specimen::rng(name, protocol.name())?);
            let parties = parties(protocol, kems, &mut rng)?;
            if setting == Setting::Paper {
                let sent = round_trip(&parties, link, &mut rng)?;
                timings
                    .table
                    .sizes(name, ["client sends", "server sends"], sent, bytes);
            }
            timings.add_one(name, "round trip", time, move || {
                round_trip(&parties, link, &mut rng)
            });
        }
    }
    timings.measure(bench)
}

/// The server and the client.
fn parties(
    protocol: Protocol,
    (ephemeral, long_lived): (&'static dyn SingleUseKem, &dyn Kem),
    rng: &mut dyn Rng,
) -> Result<[Party; 2]> {
    let mut parties = [(); 2].map(|()| Party {
        protocol,
        ephemeral,
        own: None,
        peer: None,
    });
    for side in (0..2).filter(|&side| protocol.static_keys()[side]) {
        let key = long_lived.generate(rng)?;
        parties[1 - side].peer = Some(long_lived.public_key(key.public_bytes())?);
        parties[side].own = Some(key);
    }
    Ok(parties)
}

/// Runs one exchange, and returns the bytes that client and server sent.
fn round_trip(
    [server, client]: &[Party; 2],
    [near, far]: &[TcpStream; 2],
    rng: &mut dyn Rng,
) -> Result<[usize; 2]> {
    let carry = |mut from: &TcpStream, mut to: &TcpStream, message: &mut [u8]| {
        from.write_all(message)
            .and_then(|()| to.read_exact(message))
    };
    let (mut request, pending) = client.client().start(rng)?;
    carry(near, far, &mut request)?;
    let (mut reply, key) = server.server().respond(&request, rng)?;
    carry(far, near, &mut reply)?;
    check(pending.finish(&reply)? == key).map(|()| [request.len(), reply.len()])
}
