//! Anastasova, Massimo and Kampanakis, "PQ HPKE" (2021).

mod published;
mod rsa;

use std::collections::BTreeMap;

use curve25519_dalek::MontgomeryPoint;
use twinlock_crypto::Rng;
use twinlock_crypto::aead::{Cipher, TAG_LEN};
use twinlock_hpke::{Aead, Kdf, Suite};
use twinlock_kernels::cpu::Cpu;

use self::published::{AES_GCM, CHACHA, MESSAGES, SETUP, SUITES, cycles};
use crate::catalog;
use crate::failure::{Failure, Result};
use crate::tables::Paper;
use crate::tables::claim::{Case, Claim};
use crate::tables::ratio::Ratio;
use crate::tables::specimen::{self, KEM_OPERATIONS, check};
use crate::tables::table::{Entry, NONE, Table, Unit};
use crate::tables::timing::{Bench, Timings};

const SETUPS: [&str; 2] = ["sender setup", "recipient setup"];
const PORTABLE_X25519: &str = "x25519, portable";

pub fn measure(bench: &Bench) -> Result<Paper> {
    let mut sizes = Table::new("KEM sizes", "The paper has no table of sizes.", &[]);
    for name in SUITES {
        specimen::add_kem(name, (&mut sizes, [NONE; 4]), None)?;
    }
    let note = "Base mode with HKDF-SHA256. The setups go through twinlock's HPKE. Seal and open are its AEAD, writing to \
        buffers that already exist, so that no allocation is timed. A total is the sum of the four in each round. \
        The paper gives the mean of the middle half of its runs.";
    let table = Table::new(
        "Table 2: HPKE with AES-256-GCM",
        note,
        &["total, 1 kB", "total, 1 MB"],
    );
    let aes = suites(table, (Aead::Aes256Gcm, Cipher::Aes256Gcm), &AES_GCM)?;
    let table = Table::new(
        "Table 3: HPKE with ChaCha20-Poly1305",
        "The setups are timed in Table 2.",
        &[],
    );
    let chacha = suites(
        table,
        (Aead::ChaCha20Poly1305, Cipher::ChaCha20Poly1305),
        &CHACHA,
    )?;
    let [mut aes, mut chacha, rsa, primitives] =
        bench.measure([aes, chacha, rsa::rows(bench)?, primitives()?])?;

    let setups = aes
        .entries
        .iter()
        .filter(|entry| SETUPS.contains(&&*entry.quantity));
    let setups: Vec<_> = setups.cloned().collect();
    let aes_shares = add_totals(&mut aes, &setups, "Table 2");
    let chacha_shares = add_totals(&mut chacha, &setups, "Table 3");
    published::footnote(&mut aes, &mut chacha);

    let [classical, kyber, hybrid, sike, _] = SUITES;
    let seal_share = |suite, size| aes_shares.get(&format!("{suite}, {size}"), "seal");
    let against_rsa = ["1 kB", "10 kB"].into_iter().flat_map(|size| {
        let decrypt = rsa.get("rsa2048", &format!("decrypt, {size}"));
        [classical, kyber, hybrid].map(|suite| {
            Ratio::new(
                format!("{suite}, {size}"),
                decrypt,
                aes.get(suite, &format!("total, {size}")),
            )
        })
    });
    let with_avx2 = if Cpu::detect().has_avx2() {
        Case::above_one
    } else {
        Case::out_of_reach
    };
    let claims = vec![
        Claim::new(
            "Kyber in AVX2 takes fewer cycles than X25519 in plain code.",
            "section 7",
            KEM_OPERATIONS[1..].iter().map(|step| {
                with_avx2(Ratio::of(
                    step,
                    &primitives,
                    step,
                    PORTABLE_X25519,
                    "kyber768",
                ))
            }),
        )
        .today(SETUPS.map(|step| Case::above_one(Ratio::of(step, &aes, step, classical, kyber)))),
        Claim::new(
            "As the message grows, the AEAD takes more of the total, and the KEM less.",
            "section 7, Table 2",
            SUITES.map(|suite| {
                let label = format!("{suite}, the seal's share at 1 MB over 1 kB");
                Case::above_one(Ratio::new(
                    label,
                    seal_share(suite, "1 MB"),
                    seal_share(suite, "1 kB"),
                ))
            }),
        ),
        Claim::new(
            "For a long message, all of HPKE costs less than decrypting it in blocks with RSA-2048.",
            "section 1, Table 2",
            against_rsa.map(Case::above_one),
        ),
        Claim::new(
            "SIKE has smaller keys than Kyber.",
            "section 2.1",
            ["public key", "private key"]
                .map(|key| Case::lower(sizes.get(sike, key), sizes.get(kyber, key))),
        ),
        Claim::refuted_elsewhere(
            "SIKE is safe against quantum computers.",
            "section 2.1",
            sike,
        )?,
    ];
    Ok(Paper {
        title: "Hybrid (Post-Quantum) Hybrid Public Key Encryption",
        setting: "Intel Core i7-10610U; AWS-LC, with X25519 in plain C and with Kyber and SIKE in assembly",
        judged: "The paper's setting here is Kyber against X25519 in portable Rust. Today's is AWS-LC's X25519, which has \
            since gained assembly, and which the HPKE rows use. SIKE is portable code.",
        caution: "SIKE was broken in 2022, and ML-KEM replaced this Kyber.",
        claims,
        tables: vec![
            sizes,
            aes,
            chacha,
            rsa,
            aes_shares,
            chacha_shares,
            primitives,
        ],
    })
}

/// The rows of every suite, for as many of the longest messages as are `published`.
fn suites<const N: usize>(
    table: Table,
    (aead, cipher): (Aead, Cipher),
    published: &[[[f64; 3]; N]; 5],
) -> Result<Timings<'static>> {
    let mut timings = Timings::new(table, Unit::Cycles);
    for (i, name) in SUITES.into_iter().enumerate() {
        let kem = catalog::find(name)?.0.long_lived_kem()?;
        let suite = Suite::new(kem, Kdf::HkdfSha256, aead)?;
        let mut rng = specimen::rng(name, "setup")?;
        let key = rng.secret(32)?;
        if aead == Aead::Aes256Gcm {
            let [generate, send, receive] = cycles(SETUP[i]);
            let mut keys = specimen::rng(name, "key generation")?;
            timings.add_one(name, "key generation", generate, move || {
                kem.generate(&mut keys)
            });
            let private = kem.generate(&mut rng)?;
            let public = kem.public_key(private.public_bytes())?;
            timings.add(name, SETUPS, [send, receive], move |clock| {
                let (send, (enc, mut sender)) =
                    clock.time(|| suite.sender(&*public).setup(&mut rng))?;
                let (receive, mut recipient) =
                    clock.time(|| suite.recipient(&*private).setup(&enc))?;
                recipient.open(b"", &sender.seal(b"", b"")?)?;
                Ok([send, receive])
            });
        }
        for (&(size, len), published) in MESSAGES[MESSAGES.len() - N..].iter().zip(published[i]) {
            let [seal, open, total] = cycles(published);
            let [sealing, opening, whole] =
                ["seal", "open", "total"].map(|step| format!("{step}, {size}"));
            let (message, key) = (vec![0xa5; len], cipher.key(key.expose())?);
            let (mut sealed, mut opened) = (vec![1; len + TAG_LEN], vec![1; len]);
            timings.add(name, [&sealing, &opening], [seal, open], move |clock| {
                // The same nonce only ever seals the same message.
                let (seal, ()) = clock.time(|| key.seal(&[0; 12], b"", &message, &mut sealed))?;
                let (open, ()) = clock.time(|| key.open(&[0; 12], b"", &sealed, &mut opened))?;
                check(opened == message).map(|()| [seal, open])
            });
            timings
                .table
                .entries
                .push(Entry::new(name, &whole, Unit::Cycles, total));
        }
    }
    Ok(timings)
}

/// Fills in the totals, and returns a table of each step's share of them.
fn add_totals(table: &mut Table, setups: &[Entry], title: &str) -> Table {
    let note = "Each step's share of the total, and how much the total exceeds X25519's. The paper's columns are worked out \
        from its cycles, with the setups of 1 kB. At 1 MB, some of the shares that it prints do not fit its cycles.";
    let mut shares = Table::new(format!("{title}: percentages"), note, &[]);
    let mut classical = BTreeMap::new();
    for (suite, setups) in SUITES.into_iter().zip(setups.as_chunks::<2>().0) {
        for (size, _) in MESSAGES {
            let (subject, quantity) = (format!("{suite}, {size}"), format!("seal, {size}"));
            let found = |entry: &Entry| entry.subject == suite && entry.quantity == quantity;
            let Some(at) = table.entries.iter().position(found) else {
                continue;
            };
            let parts = [
                &setups[0],
                &setups[1],
                &table.entries[at],
                &table.entries[at + 1],
            ];
            let sum = Entry::derived((suite, "", Unit::Cycles), parts, |x| x.iter().sum());
            for (step, part) in [SETUPS[0], SETUPS[1], "seal", "open"]
                .into_iter()
                .zip(parts)
            {
                let share = |[part, sum]: [f64; 2]| 100.0 * part / sum;
                shares.entries.push(Entry::derived(
                    (&subject, step, Unit::Percent),
                    [part, &sum],
                    share,
                ));
            }
            let base = &*classical.entry(size).or_insert_with(|| sum.clone());
            if suite != SUITES[0] {
                let overhead = |[sum, base]: [f64; 2]| 100.0 * (sum / base - 1.0);
                shares.entries.push(Entry::derived(
                    (&subject, "overhead", Unit::Percent),
                    [&sum, base],
                    overhead,
                ));
            }
            let total = &mut table.entries[at + 2];
            (total.rounds, total.measured) = (sum.rounds, sum.measured);
        }
    }
    shares
}

/// The two primitives as the paper had them.
fn primitives() -> Result<Timings<'static>> {
    let note = "Without HPKE's key schedule. X25519 is curve25519-dalek's: two multiplications to encapsulate, \
        and one to decapsulate.";
    let mut timings = Timings::new(
        Table::new("Section 7: Kyber and portable X25519", note, &[]),
        Unit::Cycles,
    );
    let mut unused = Table::new("", "", &[]);
    specimen::add_kem(
        "kyber768",
        (&mut unused, [NONE; 4]),
        Some((&mut timings, [NONE; 3])),
    )?;
    let mut rng = specimen::rng(PORTABLE_X25519, "")?;
    timings.add(PORTABLE_X25519, KEM_OPERATIONS, [NONE; 3], move |clock| {
        let mut scalars = [[0; 32]; 2];
        rng.fill(scalars.as_flattened_mut())?;
        let [private, ephemeral] = scalars;
        let (generate, public) =
            clock.time(|| Ok::<_, Failure>(MontgomeryPoint::mul_base_clamped(private)))?;
        let (encapsulate, (share, sent)) = clock.time(|| {
            Ok::<_, Failure>((
                MontgomeryPoint::mul_base_clamped(ephemeral),
                public.mul_clamped(ephemeral),
            ))
        })?;
        let (decapsulate, secret) = clock.time(|| Ok::<_, Failure>(share.mul_clamped(private)))?;
        check(secret == sent).map(|()| [generate, encapsulate, decapsulate])
    });
    Ok(timings)
}
