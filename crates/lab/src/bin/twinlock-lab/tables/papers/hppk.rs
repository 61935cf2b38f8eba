//! Kuang, Perepechaenko, Lou and Tank's benchmarks of HPPK (arXiv:2401.02803v1).

use crate::demonstrate::{HPPK_DS, HPPK_KEM};
use crate::failure::Result;
use crate::summary::Summary;
use crate::tables::Paper;
use crate::tables::claim::{Case, Claim};
use crate::tables::specimen::{self, KEM_OPERATIONS, SIGNATURE_OPERATIONS, SIGNATURE_SIZES};
use crate::tables::table::{Entry, NONE, Table, Unit};
use crate::tables::timing::{Bench, Timings};
use crate::text::number;

/// A scheme's name, sizes and cycles. Without cycles it is not timed.
type Row<const N: usize> = (&'static str, [f64; N], Option<[f64; 3]>);

/// By security level.
#[rustfmt::skip]
const KEMS: [&[Row<4>]; 3] = [
    &[
        ("mceliece348864", [261120., 6492., 128., 32.], Some([152424455., 108741., 45122734.])),
        ("kyber512", [800., 1632., 768., 32.], Some([72403., 95466., 117406.])),
        ("mlkem512", [NONE; 4], Some([NONE; 3])),
        ("bike-l1", [1541., 281., 1573., 32.], Some([589000., 97000., 1135000.])),
        ("hqc128", [2249., 56., 4497., 64.], Some([187000., 419000., 833000.])),
        ("hppk-kem-32-m2-r1", [108., 43., 224., 32.], Some([12665., 25963., 63365.])),
        ("hppk-kem-32-m2-r2", [108., 52., 224., 32.], None),
        ("hppk-kem-32-m3-r1", [162., 43., 224., 32.], Some([20098., 65776., 63729.])),
        ("hppk-kem-32-m3-r2", [162., 52., 224., 32.], None),
    ],
    &[
        ("mceliece460896", [524160., 13608., 188., 32.], Some([509364485., 172538., 93121707.])),
        ("kyber768", [1184., 2400., 1088., 32.], Some([115654., 140376., 166062.])),
        ("mlkem768", [NONE; 4], Some([NONE; 3])),
        ("bike-l3", [3083., 419., 3115., 32.], Some([1823000., 223000., 3887000.])),
        ("hqc192", [4522., 64., 9042., 64.], Some([422000., 946000., 1662000.])),
        ("hppk-kem-48-m2-r1", [156., 63., 240., 32.], Some([18327., 30452., 54653.])),
        ("hppk-kem-48-m2-r2", [156., 76., 240., 32.], None),
        ("hppk-kem-48-m3-r1", [234., 63., 240., 32.], Some([22831., 40495., 53164.])),
        ("hppk-kem-48-m3-r2", [234., 76., 240., 32.], None),
    ],
    &[
        ("mceliece6688128", [1044992., 13932., 240., 32.], Some([1127581201., 263169., 179917368.])),
        ("kyber1024", [1568., 3168., 1568., 32.], Some([177818., 205504., 237484.])),
        ("mlkem1024", [NONE; 4], Some([NONE; 3])),
        ("bike-l5", [5122., 581., 5904., NONE], None),
        ("hqc256", [7245., 72., 14485., 64.], Some([830000., 1833000., 3343000.])),
        ("hppk-kem-64-m2-r1", [204., 83., 208., 32.], Some([19416., 16941., 29026.])),
        ("hppk-kem-64-m2-r2", [204., 100., 208., 32.], None),
        ("hppk-kem-64-m3-r1", [306., 83., 208., 32.], Some([26931., 22307., 28176.])),
        ("hppk-kem-64-m3-r2", [306., 100., 208., 32.], None),
    ],
];

/// Where the paper has two rows for Dilithium, these are from its own run.
#[rustfmt::skip]
const SIGNATURES: [&[Row<3>]; 3] = [
    &[
        ("dilithium2", [1312., NONE, 2420.], Some([300751., 1355434., 327632.])),
        ("mldsa44", [NONE; 3], Some([NONE; 3])),
        ("falcon512", [897., 1281., 690.], Some([38194993., 10303471., 68621.])),
        ("slh-dsa-sha2-128s", [32., 64., 7856.], Some([358061994., 2721595944., 2712044.])),
        ("hppk-ds-64-m2-k2l", [544., 104., 144.], None),
        ("hppk-ds-64-m2-k64", [424., 104., 144.], None),
        ("hppk-ds-64-m2-k32", [376., 104., 144.], None),
        ("hppk-ds-64-m1-k64", [220., 104., 144.], Some([25696., 12510., 18349.])),
        ("hppk-ds-64-m1-k32", [196., 104., 144.], None),
    ],
    &[
        ("dilithium3", [1592., 4016., 3293.], Some([323071., 1418393., 313271.])),
        ("mldsa65", [NONE; 3], Some([NONE; 3])),
        ("slh-dsa-sha2-192s", [32., 64., 16224.], Some([524116024., 5012149284., 4333066.])),
        ("hppk-ds-96-m2-k2l", [792., 152., 208.], None),
        ("hppk-ds-96-m2-k64", [576., 152., 208.], None),
        ("hppk-ds-96-m2-k32", [528., 152., 208.], None),
        ("hppk-ds-96-m1-k64", [300., 152., 208.], Some([35313., 14382., 21145.])),
        ("hppk-ds-96-m1-k32", [276., 152., 208.], None),
    ],
    &[
        ("dilithium5", [2592., 4880., 4595.], Some([454296., 1479623., NONE])),
        ("mldsa87", [NONE; 3], Some([NONE; 3])),
        ("falcon1024", [1793., 2305., 1330.], Some([101629055., 22423017., 138671.])),
        ("slh-dsa-sha2-256s", [64., 128., 29792.], Some([346844762., 4499800456., 6060438.])),
        ("hppk-ds-128-m2-k2l", [1040., 200., 272.], None),
        ("hppk-ds-128-m2-k64", [728., 200., 272.], None),
        ("hppk-ds-128-m2-k32", [680., 200., 272.], None),
        ("hppk-ds-128-m1-k64", [380., 200., 272.], Some([42355., 16046., 22285.])),
        ("hppk-ds-128-m1-k32", [356., 200., 272.], None),
    ],
];

pub const HQC_REVISED: &str = "HQC's encodings have been revised since the paper";

/// The paper's other rows for Dilithium, which it quotes from the submission to NIST.
const QUOTED: [(&str, [f64; 3]); 2] = [
    ("dilithium3", [544232., 2348703., 522267.]),
    ("dilithium5", [819475., 2856803., 871609.]),
];

pub fn measure(bench: &Bench) -> Result<Paper> {
    let ([kem_sizes, kem_times], [sizes, times]) = (kems(bench)?, signatures(bench)?);
    let entries = kem_sizes.entries.iter().chain(&sizes.entries);
    let in_paper = &[
        "mceliece",
        "kyber",
        "bike",
        "hqc",
        "dilithium",
        "falcon",
        "slh-dsa",
    ];
    let claims = vec![
        Claim::new(
            "HPPK's sizes are as published.",
            "Tables 1 to 3 and 5",
            Case::sizes(entries.filter(|entry| is_hppk(&entry.subject))),
        ),
        Claim::new(
            "The KEM's keys are compact beside those of the other KEMs of its level.",
            "abstract, Table 3",
            smaller_keys(&kem_sizes, in_paper, |rival| rival.published),
        )
        .today(smaller_keys(&kem_sizes, &["mlkem", "hqc"], Entry::median)),
        Claim::new(
            "The KEM is faster than the others of its level in every operation.",
            "section 5.1, Table 4",
            beats(&kem_times, KEMS, &KEM_OPERATIONS, in_paper),
        )
        .today(beats(&kem_times, KEMS, &KEM_OPERATIONS, &["mlkem"])),
        Claim::new(
            "The signature scheme's keys and signatures are smaller than Dilithium's and Falcon's.",
            "section 5.2, Table 5",
            beats(
                &sizes,
                SIGNATURES,
                &SIGNATURE_SIZES,
                &["dilithium", "falcon"],
            ),
        )
        .today(beats(
            &sizes,
            SIGNATURES,
            &SIGNATURE_SIZES,
            &["mldsa", "falcon"],
        )),
        Claim::new(
            "The signature scheme is faster than the others of its level in every operation.",
            "section 5.2, Table 6",
            beats(&times, SIGNATURES, &SIGNATURE_OPERATIONS, in_paper),
        )
        .today(beats(&times, SIGNATURES, &SIGNATURE_OPERATIONS, &["mldsa"])),
        Claim::of_security(
            "The KEM reaches NIST's security levels I, III and V.",
            "section 4, Table 1",
            &HPPK_KEM,
            bench,
        )?,
        Claim::of_security(
            "The signature reaches NIST's security levels I, III and V.",
            "section 4, Table 2",
            &HPPK_DS,
            bench,
        )?,
    ];
    Ok(Paper {
        title: "Benchmark Performance of Homomorphic Polynomial Public Key Cryptography",
        setting: "Intel Core i7-10700; some comparison rows quoted from other machines",
        judged: "The paper's setting here is its own rivals, all on this machine and in the fastest code that this build has \
            for them; their KEM keys have the sizes that it gives. Today's rivals are ML-KEM and ML-DSA, and for keys, the \
            revised HQC. As in the paper, HQC's private key is counted without its public key.",
        caution: "HPPK is broken, so its security levels are only claimed and its speed buys nothing.",
        claims,
        tables: vec![kem_sizes, kem_times, sizes, times],
    })
}

fn kems(bench: &Bench) -> Result<[Table; 2]> {
    let mut sizes = Table::new("Tables 1 and 3: KEM sizes", "", &[]);
    let note = "Keys are loaded beforehand. HPPK's key generation includes inverting R, which decapsulation then reuses.";
    let mut times = Timings::new(
        Table::new("Table 4: KEM operations", note, &["decapsulation"]),
        Unit::Cycles,
    );
    for &(name, bytes, cycles) in KEMS.into_iter().flatten() {
        specimen::add_kem(
            name,
            (&mut sizes, bytes),
            cycles.map(|cycles| (&mut times, cycles)),
        )?;
    }
    for name in ["hqc128", "hqc192", "hqc256"] {
        count_hqc_as_the_paper_does(&mut sizes, name);
    }
    sizes.explain(
        "mceliece",
        "ciphertext",
        "the paper gives round 3's ciphertext; round 4 dropped its 32-byte hash",
    );
    sizes.explain(
        "bike",
        "private key",
        "the paper gives the compact key; liboqs stores it expanded",
    );
    sizes.explain(
        "bike-l5",
        "ciphertext",
        "apparently a misprint: at every level the ciphertext is the public key's length plus 32",
    );
    sizes.explain(
        "hqc",
        "private key",
        "both count only the secret seed and σ, and the seed has since shrunk from 40 bytes to 32",
    );
    sizes.explain("hqc", "", HQC_REVISED);
    Ok([sizes, times.measure(bench)?])
}

/// A stored key is the public key, the secret seed, σ, and the 32 bytes that all were derived from.
/// The paper counts the middle two, and HPPK's private key has no public key in it either.
fn count_hqc_as_the_paper_does(sizes: &mut Table, name: &str) {
    let public = sizes
        .get(name, "public key")
        .and_then(|entry| entry.median());
    for entry in &mut sizes.entries {
        if entry.subject == name && entry.quantity == "private key" {
            let both = entry.median().zip(public);
            entry.measured =
                both.and_then(|(stored, public)| Summary::of(vec![stored - public - 32.0]));
        }
    }
}

fn signatures(bench: &Bench) -> Result<[Table; 2]> {
    let note = "ML-DSA is the standard that replaced the paper's Dilithium. SLH-DSA stands for its SPHINCS+.";
    let mut sizes = Table::new("Tables 2 and 5: signature sizes", note, &[]);
    let note = "Keys are loaded beforehand, and the message has 32 bytes. Where the paper has two rows for Dilithium, \
        one measurement stands beside both.";
    let mut times = Timings::new(
        Table::new(
            "Table 6: signature operations",
            note,
            &["signing", "verification"],
        ),
        Unit::Cycles,
    );
    for &(name, bytes, cycles) in SIGNATURES.into_iter().flatten() {
        specimen::add_signature(
            name,
            (&mut sizes, bytes),
            cycles.map(|cycles| (&mut times, cycles)),
        )?;
    }
    sizes.explain("dilithium3", "public key", "apparently a misprint of 1,952");
    sizes.explain(
        "dilithium",
        "private key",
        "the paper's is 16 bytes longer, as in version 3.0; liboqs has 3.1",
    );
    sizes.explain(
        "falcon",
        "private key",
        "fn-dsa also stores a 64-byte hash of the public key",
    );
    sizes.explain(
        "falcon",
        "signature",
        "the paper gives a bound for the variable-length form; this is the fixed-length one",
    );
    sizes.explain(
        "slh-dsa-sha2-192s",
        "",
        "the paper repeats the key sizes of level I",
    );
    times.spare(bench, |entry| {
        entry.subject.starts_with("slh-dsa") && entry.quantity != "verification"
    });
    let mut times = times.measure(bench)?;
    for (name, published) in QUOTED {
        times.repeat(name, &format!("{name}, quoted"), published);
    }
    times.footnote(
        "dilithium5",
        "verification",
        "the paper prints 483,62, which lacks a digit",
    );
    Ok([sizes, times])
}

fn is_hppk(name: &str) -> bool {
    name.starts_with("hppk")
}

/// That every variant's keys are below the `size` of its level's KEMs whose names start as in `rivals`.
fn smaller_keys(table: &Table, rivals: &[&str], size: fn(&Entry) -> Option<f64>) -> Vec<Case> {
    let mut cases = Vec::new();
    for (ours, rival) in pairs(KEMS, rivals) {
        for key in ["public key", "private key"] {
            let ours = table.get(ours.0, key).map(|it| (&it.subject, it.median()));
            let theirs = table.get(rival.0, key).and_then(size);
            cases.push(match ours.zip(theirs) {
                Some(((name, Some(x)), y)) => {
                    let (rival, sizes) = (rival.0, [x, y].map(number).join(" and "));
                    Case::exact(
                        Some(x < y),
                        format!("{name} {key} against {rival}: {sizes}"),
                    )
                }
                _ => Case::exact(None, "a row is missing".into()),
            });
        }
    }
    cases
}

/// Each variant of HPPK, with each scheme of its level whose name starts as in `rivals`.
fn pairs<'a, const N: usize>(
    levels: [&'a [Row<N>]; 3],
    rivals: &'a [&str],
) -> impl Iterator<Item = (&'a Row<N>, &'a Row<N>)> {
    let is_rival = |row: &&Row<N>| rivals.iter().any(|start| row.0.starts_with(start));
    levels.into_iter().flat_map(move |rows| {
        let variants = rows.iter().filter(|row| is_hppk(row.0));
        variants.flat_map(move |ours| rows.iter().filter(is_rival).map(move |rival| (ours, rival)))
    })
}

/// That the variants which the paper times are below the schemes of their level whose names start as in `rivals`.
fn beats<const N: usize>(
    table: &Table,
    levels: [&[Row<N>]; 3],
    quantities: &[&str],
    rivals: &[&str],
) -> Vec<Case> {
    let mut cases = Vec::new();
    for (ours, rival) in pairs(levels, rivals).filter(|(ours, _)| ours.2.is_some()) {
        cases.extend(quantities.iter().filter_map(|quantity| {
            let rival = table.get(rival.0, quantity)?;
            Some(Case::lower(table.get(ours.0, quantity), Some(rival)))
        }));
    }
    cases
}
