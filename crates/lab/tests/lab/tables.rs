//! `tables`. Nothing here depends on how fast the machine is.

use twinlock_testkit::{Value, list};

use crate::scratch;

/// Measures a paper, checks what holds for all of them, and returns its figures and claims.
fn measure(id: &str) -> (Vec<Value>, Vec<Value>) {
    let scratch = scratch();
    let report = scratch
        .run(&format!("tables {id} --quick --json --html report.html"))
        .json();
    assert!(report["run"]["machine"].is_string() && report["run"]["clock"].is_string());
    let [paper] = list(&report["papers"]) else {
        panic!("one paper was asked for")
    };
    let entries: Vec<_> = list(&paper["tables"])
        .iter()
        .flat_map(|table| list(&table["entries"]))
        .cloned()
        .collect();
    for entry in &entries {
        let (measured, note) = (&entry["measured"], entry["note"].as_str());
        if measured.is_null() {
            let lacks_liboqs = note.unwrap().contains("liboqs") && !cfg!(feature = "liboqs");
            assert!(lacks_liboqs || note.unwrap().contains("--quick"), "{entry}");
        } else if entry["unit"] == "bytes" || entry["unit"] == "operations" {
            let differs =
                entry["published"].is_number() && entry["published"] != measured["median"];
            assert_eq!(
                differs,
                note.is_some(),
                "a size must match, or say why not: {entry}"
            );
        } else if entry["unit"] != "%" {
            let figures = ["lower_quartile", "median", "upper_quartile"]
                .map(|name| measured[name].as_f64().unwrap());
            assert!(figures[0] > 0.0 && figures.is_sorted(), "{entry}");
        }
    }
    let claims = list(&paper["claims"]);
    for claim in claims {
        for finding in [claim, &claim["today"]] {
            let unmeasured = finding["evidence"].to_string().contains("not measured");
            assert!(
                !unmeasured || finding["verdict"].to_string().contains("measured"),
                "{claim}"
            );
            // Only the TLS paper's board, and the rows that --quick spares, are then out of reach.
            let complete =
                cfg!(feature = "liboqs") && !claim["source"].to_string().contains("5.2, Table 6");
            assert!(!(complete && unmeasured), "{claim}");
        }
    }
    assert_the_page_lists(id, claims);

    let html = scratch.text("report.html");
    assert!(html.contains("<svg") && !html.contains("NaN"));
    assert_eq!(html.matches("class=\"verdict ").count(), claims.len());
    assert!(
        ["src=", "<link", "<script", "url(", "href=\"http"]
            .iter()
            .all(|outside| !html.contains(outside))
    );
    (entries, claims.to_vec())
}

fn assert_the_page_lists(id: &str, claims: &[Value]) {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/claims.md");
    let page = std::fs::read_to_string(path).unwrap();
    let section = page
        .split("\n## ")
        .find(|section| section.starts_with(&format!("{id}: ")));
    let rows = section
        .unwrap()
        .lines()
        .filter_map(|line| line.strip_prefix("| ")?.strip_suffix("` |"));
    let listed = rows.map(|row| {
        let cells: Vec<_> = row.split(" | ").collect();
        [cells[0], cells[1], &cells[4][1..]]
    });
    let made = claims.iter().map(|claim| {
        ["statement", "source", "command"].map(|field| claim[field].as_str().unwrap())
    });
    assert_eq!(
        Vec::from_iter(listed),
        Vec::from_iter(made),
        "docs/claims.md is out of date; docs/lab.md has the command that writes it"
    );
}

fn claim<'a>(claims: &'a [Value], words: &str) -> &'a Value {
    claims
        .iter()
        .find(|claim| claim["statement"].as_str().unwrap().contains(words))
        .unwrap()
}

fn find<'a>(entries: &'a [Value], subject: &str, quantity: &str) -> &'a Value {
    let named = |entry: &&Value| entry["subject"] == subject && entry["quantity"] == quantity;
    entries.iter().find(named).unwrap()
}

#[test]
fn etm() {
    let (_, claims) = measure("etm");
    assert_eq!(
        claim(&claims, "Sizes")["evidence"],
        "true in 108 of 108 cases"
    );
    assert_eq!(claim(&claims, "authenticates")["verdict"], "does not hold");
}

#[test]
#[ignore = "takes several seconds"]
fn hppk() {
    let (entries, claims) = measure("hppk");
    assert_eq!(
        claim(&claims, "sizes")["evidence"],
        "true in 93 of 93 cases"
    );
    // Counted as the paper counts it, HQC-256's private key is the smaller, then and now.
    let keys = claim(&claims, "compact");
    assert_eq!(keys["verdict"], "holds in part");
    let [then, today] = [keys, &keys["today"]].map(|finding| finding["evidence"].to_string());
    assert!(
        then.contains("private key against hqc256: 83 and 72"),
        "{then}"
    );
    assert!(!then.contains("hqc192: 63"), "{then}");
    assert!(
        today.contains("private key against hqc192: 63 and 56"),
        "{today}"
    );
    for scheme in ["The KEM reaches", "The signature reaches"] {
        assert_eq!(claim(&claims, scheme)["verdict"], "does not hold");
    }
    let quoted = find(&entries, "dilithium5, quoted", "verification");
    assert_eq!(quoted["published"], 871_609.0);
}

#[test]
#[ignore = "takes several seconds"]
fn hpke() {
    let (entries, _) = measure("hpke");
    assert_eq!(
        entries
            .iter()
            .filter(|entry| entry["quantity"] == "total, 1 MB")
            .count(),
        2 * 5
    );
    assert_eq!(
        find(&entries, "hpke-kyber768", "seal, 342 B")["published"],
        910.0
    );
    let published = |subject, quantity| {
        find(&entries, subject, quantity)["published"]
            .as_f64()
            .unwrap()
    };
    // As the paper prints it, and from its totals of 565 and 373.
    assert!((published("x25519, 1 kB", "sender setup") - 56.547).abs() < 0.001);
    assert!((published("hpke-x25519-kyber768, 1 kB", "overhead") - 51.5).abs() < 0.1);
}

#[test]
fn wireguard() {
    let (entries, claims) = measure("wireguard");
    let counted = ["initiator", "responder"].map(|side| {
        ["key generation", "encapsulation", "decapsulation"].map(|step| {
            find(&entries, side, step)["measured"]["median"]
                .as_f64()
                .unwrap()
        })
    });
    assert_eq!(counted, [[1.0, 1.0, 2.0], [0.0, 2.0, 1.0]]);
    assert_eq!(claim(&claims, "three encapsulations")["verdict"], "holds");
    let bytes = |suite: &str| {
        let sizes = entries
            .iter()
            .filter(|entry| entry["subject"] == suite && entry["unit"] == "bytes");
        sizes
            .filter_map(|entry| entry["measured"]["median"].as_f64())
            .collect::<Vec<_>>()
    };
    assert_eq!(bytes("wireguard"), [148.0, 92.0]);
    assert_eq!(bytes("kemwg-512"), [1700.0, 1596.0]);
    assert_eq!(
        bytes("kemwg-hqc"),
        [132.0 + 2241.0 + 4433.0, 60.0 + 2.0 * 4433.0]
    );
    if cfg!(feature = "liboqs") {
        assert_eq!(bytes("kemwg-bike"), [3246.0, 3206.0]);
        assert_eq!(bytes("kemwg-mceliece-only"), [261_348.0, 252.0]);
        assert_eq!(bytes("kemwg-mceliece"), [1028.0, 924.0]);
    }
}

#[test]
fn tls() {
    let (entries, claims) = measure("tls");
    // A host's ratio says nothing of a board's on a serial link.
    let cost = claim(&claims, "2.77 times");
    assert!(cost["verdict"] == "not measured" && cost["today"].is_null());
    let figure = |subject: &str, quantity: &str| {
        let entry = entries
            .iter()
            .find(|entry| entry["subject"] == subject && entry["quantity"] == quantity);
        entry?["measured"]["median"].as_f64()
    };
    // Only a handshake that carries the post-quantum share, key and two signatures is this large.
    let grows_by =
        |form| Some(figure(form, "server sends")? - figure("classical", "server sends")?);
    assert!(grows_by("standard hybrid") >= Some(1568.0 + 2592.0 + 2.0 * 4627.0));
    assert_eq!(
        grows_by("original hybrid") >= Some(1568.0 + 2592.0 + 2.0 * 4595.0),
        cfg!(feature = "liboqs")
    );
    assert!(figure("standard hybrid, no chain", "client with message").is_some());
    let second = find(&entries, "classical, protected", "client with message");
    assert!(second["published"] == 46_310_749.0 && second["measured"].is_object());
}

#[test]
fn text_and_csv_hold_the_same_figures() {
    let scratch = scratch();
    let text = scratch.run("tables wireguard --quick --portable").text();
    assert!(
        text.contains("portable code") && text.contains("Claims"),
        "{text}"
    );
    let sizes = ["kemwg-512", "1,700", "1,700", "1,596", "1,596"];
    assert!(
        text.lines().any(|line| line.split_whitespace().eq(sizes)),
        "{text}"
    );
    assert_eq!(
        text.contains("--features liboqs"),
        !cfg!(feature = "liboqs")
    );

    assert!(
        scratch
            .run("tables wireguard --quick --csv -o out.csv")
            .ok()
            .is_empty()
    );
    let csv = scratch.text("out.csv");
    assert!(csv.contains("\r\nwireguard,Table 5.4: handshakes,kemwg-512,initiation,bytes,1,1700,1700,1700,1700,1700,,"));
    let commas = |line: &str| {
        line.split('"')
            .step_by(2)
            .map(|unquoted| unquoted.matches(',').count())
            .sum::<usize>()
    };
    assert!(csv.lines().all(|line| commas(line) == 17), "{csv}");
    assert!(csv.contains(",published,note,machine,clock,build,sampling,seed,verdict\r\n"));
    let claim = csv
        .lines()
        .find(|line| line.starts_with("wireguard,Claims,McEliece with"));
    let verdict = if cfg!(feature = "liboqs") {
        ",holds in part"
    } else {
        ",not measured"
    };
    assert!(claim.unwrap().ends_with(verdict), "{csv}");
}

#[test]
fn bench_measures_any_scheme_in_every_format() {
    let scratch = scratch();
    let command = "bench MLKEM768 mlkem512plus-gmac hppk-ds-64-m1-k64 mlkem768 --quick --seed 7";
    let report = scratch
        .run(&format!("{command} --json --samples --html bench.html"))
        .json();
    assert_eq!(report["run"]["seed"], "7");
    let [kems, signatures] = [0, 1].map(|i| list(&report["papers"][0]["tables"][i]["entries"]));
    assert_eq!((kems.len(), signatures.len()), (2 * 7, 6));
    assert_eq!(
        find(kems, "mlkem512plus-gmac", "ciphertext")["measured"]["median"],
        784.0
    );
    assert!(
        signatures
            .iter()
            .all(|entry| entry["note"].to_string().contains("broken"))
    );

    let entry = find(kems, "mlkem768", "decapsulation");
    let samples = list(&entry["rounds"])
        .iter()
        .flat_map(|round| list(&round["samples"]));
    let samples: Vec<_> = samples.map(|sample| sample.as_f64().unwrap()).collect();
    assert_eq!(entry["measured"]["samples"], samples.len());
    let mean = samples.iter().sum::<f64>() / samples.len() as f64;
    assert!((entry["measured"]["mean"].as_f64().unwrap() - mean).abs() < 0.01);

    assert_eq!(scratch.text("bench.html").matches("<svg").count(), 6);
    let shown = |format| scratch.run(&format!("{command} {format}")).text();
    assert!(shown("--csv").contains("\r\nbench,KEMs,mlkem768,public key,bytes,1,1184,"));
    assert!(shown("--markdown").contains("\n| mlkem768 | 1,184 | 2,400 | 1,088 | 32 |\n"));
    scratch
        .run("bench mlkem768 nothing")
        .ends(2, "no scheme named nothing");
    scratch
        .run(&format!("{command} --csv --samples"))
        .ends(2, "--samples");
}
