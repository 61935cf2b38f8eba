//! `list`, `kem` and `sign`.

use std::collections::BTreeSet;

use twinlock_crypto::{kem, sign};
use twinlock_testkit::{Value, list, noise};

use crate::scratch;

/// These take seconds to make a key or to sign; the tables' test runs them.
const SLOW: [&str; 4] = [
    "slh-dsa-sha2-192s",
    "slh-dsa-sha2-256s",
    "mceliece460896",
    "mceliece6688128",
];

fn schemes(kind: &str) -> Vec<Value> {
    let all = scratch().run("list --json").json();
    let wanted = |scheme: &&Value| {
        scheme["kind"]
            .as_str()
            .is_some_and(|own| own.ends_with(kind))
            && !SLOW.contains(&scheme["name"].as_str().unwrap())
    };
    list(&all).iter().filter(wanted).cloned().collect()
}

/// The scheme's name, with `--insecure` if it needs that, having checked that it does.
fn arguments(command: &str, scheme: &Value) -> String {
    let name = scheme["name"].as_str().unwrap();
    if scheme["status"] != "broken" {
        return name.into();
    }
    scratch()
        .run(&format!("{command} keygen {name} -o key"))
        .ends(2, "add --insecure");
    format!("{name} --insecure")
}

#[test]
fn list_labels_every_scheme() {
    let all = scratch().run("list --json").json();
    let named = |part: &'static str| {
        list(&all)
            .iter()
            .filter(move |scheme| scheme["name"].as_str().unwrap().contains(part))
    };
    for (part, count) in [
        ("hppk-kem", 12),
        ("hppk-ds", 15),
        ("sike", 3),
        ("reused", 12),
    ] {
        assert_eq!(
            named(part)
                .filter(|scheme| scheme["status"] == "broken")
                .count(),
            count
        );
    }
    assert_eq!(
        named("plus")
            .filter(|scheme| scheme["kind"] == "single-use KEM")
            .count(),
        12
    );
    assert_eq!(
        named("bike").next().unwrap()["available"],
        cfg!(feature = "liboqs")
    );

    let names: Vec<_> = named("")
        .map(|scheme| scheme["name"].as_str().unwrap())
        .collect();
    assert_eq!(BTreeSet::from_iter(&names).len(), names.len());
    let kems = kem::ALL.iter().map(|kem| kem.info().name);
    for name in kems.chain(sign::ALL.iter().map(|scheme| scheme.info().name)) {
        assert!(names.contains(&name), "{name}");
    }

    let text = scratch().run("list SIKEp434").text();
    assert!(
        text.starts_with("SIKE: broken\n") && text.contains("Source:") && text.contains("346"),
        "{text}"
    );
    scratch().run("list nonesuch").ends(1, "no scheme matches");
    if !cfg!(feature = "liboqs") {
        assert!(
            scratch()
                .run("list bike")
                .text()
                .contains("--features liboqs")
        );
        scratch()
            .run("kem keygen bike-l1 -o key")
            .ends(2, "--features liboqs");
    }
}

#[test]
fn every_kem_runs_on_files_at_its_listed_sizes() {
    let schemes = schemes("KEM");
    assert!(schemes.len() >= 58);
    for scheme in schemes {
        let (scratch, name) = (scratch(), arguments("kem", &scheme));
        scratch.run(&format!("kem keygen {name} -o key")).ok();
        let ciphertext = scratch
            .run(&format!("kem encapsulate {name} -k key.pub --secret sent"))
            .ok();
        let secret = scratch
            .pipe(&format!("kem decapsulate {name} -k key"), &ciphertext)
            .ok();
        assert_eq!(secret, scratch.read("sent"), "{name}");

        let bytes = &scheme["bytes"];
        assert_eq!(bytes["public_key"], scratch.read("key.pub").len());
        assert_eq!(bytes["ciphertext"], ciphertext.len());
        assert_eq!(bytes["secret"], secret.len());
        if scheme["kind"] == "KEM" {
            assert_eq!(bytes["private_key"], scratch.read("key").len());
            // Whatever a damaged ciphertext or key gives, it is not the secret or a crash.
            let damaged = scratch.pipe(
                &format!("kem decapsulate {name} -k key"),
                &noise(1, ciphertext.len()),
            );
            assert!(
                matches!(damaged.status, Some(0 | 1)) && damaged.stdout != secret,
                "{name}"
            );
            scratch.write("key", noise(2, scratch.read("key").len()));
            let damaged = scratch.pipe(&format!("kem decapsulate {name} -k key"), &ciphertext);
            assert!(
                matches!(damaged.status, Some(0 | 1)) && damaged.stdout != secret,
                "{name}"
            );
        }
    }
}

#[test]
fn every_signature_runs_on_files_at_its_listed_sizes() {
    let schemes = schemes("signature");
    assert!(schemes.len() >= 21);
    for scheme in schemes {
        let (scratch, name) = (scratch(), arguments("sign", &scheme));
        scratch.write("text", "a message");
        scratch.run(&format!("sign keygen {name} -o key")).ok();
        scratch
            .run(&format!("sign create {name} -k key -o sig text"))
            .ok();
        let verify = format!("sign verify {name} -k key.pub -s sig");
        scratch.run(&format!("{verify} text")).ends(0, "matches");
        scratch.pipe(&verify, b"a massage").ends(1, "signature");
        for (file, size) in [("key.pub", "public_key"), ("key", "private_key")] {
            assert_eq!(scheme["bytes"][size], scratch.read(file).len(), "{name}");
        }
        let spare =
            scheme["bytes"]["signature"].as_u64().unwrap() - scratch.read("sig").len() as u64;
        let is_ecdsa = name.ends_with("-p256") || name.ends_with("-p384");
        assert!(spare == 0 || is_ecdsa && spare < 8, "{name}");
        scratch.write("sig", vec![0; scratch.read("sig").len()]);
        scratch.run(&format!("{verify} text")).ends(1, "signature");
    }
}

#[test]
fn a_single_use_key_is_spent_by_one_ciphertext_and_by_no_mistake() {
    let (scratch, name) = (scratch(), "mlkem512plus-cmac");
    scratch
        .run(&format!("kem keygen {name} -o key"))
        .ends(0, "one ciphertext");
    scratch
        .run(&format!(
            "kem encapsulate {name} -k key.pub --secret sent -o ct"
        ))
        .ok();
    std::fs::hard_link(scratch.path("key"), scratch.path("link")).unwrap();
    let decapsulate = |rest: &str| scratch.run(&format!("kem decapsulate {name} {rest}"));

    decapsulate("-k key sent").ends(1, "it has 32 bytes, not 784");
    decapsulate("-k key ct -o sent").ends(1, "sent");
    decapsulate("-k key.pub ct").ends(1, "is not a mlkem512plus-cmac private key");
    scratch
        .run("kem decapsulate mlkem512plus-gmac -k key ct")
        .ends(1, "is not a mlkem512plus-gmac private key");
    scratch.run("kem keygen mlkem512 -o standard").ok();
    decapsulate("-k standard ct").ends(1, "is not a");

    assert_eq!(decapsulate("-k key ct").ok(), scratch.read("sent"));
    decapsulate("-k key ct").ends(1, "destroyed by its use");
    decapsulate("-k link ct").ends(1, "it has 0 bytes");
    assert_eq!(
        scratch.files(),
        ["ct", "key.pub", "link", "sent", "standard", "standard.pub"]
    );
}

#[test]
fn mistakes_are_explained_and_lose_nothing() {
    let scratch = scratch();
    scratch.run("kem keygen Kyber512 -o key").ok();
    scratch
        .run("kem encapsulate kyber512 -k key.pub --secret sent -o ct")
        .ok();
    let contents = || {
        scratch
            .files()
            .iter()
            .map(|name| scratch.read(name))
            .collect::<Vec<_>>()
    };
    let before = contents();
    for (arguments, status, words) in [
        ("kem keygen kyber512 -o key", 1, "key"),
        ("kem keygen kyber -o new", 2, "no scheme named kyber"),
        ("kem keygen falcon512 -o new", 2, "is not a KEM"),
        (
            "sign keygen kyber512 -o new",
            2,
            "is not a signature scheme",
        ),
        (
            "kem encapsulate kyber768 -k key.pub --secret new",
            1,
            "it has 800 bytes, not 1184",
        ),
        (
            "kem encapsulate kyber512 -k key --secret new",
            1,
            "longer than 800 bytes",
        ),
        (
            "kem encapsulate kyber512 -k absent --secret new",
            1,
            "absent",
        ),
        (
            "kem encapsulate kyber512 -k key.pub --secret new -o ct",
            1,
            "ct",
        ),
        (
            "kem encapsulate kyber512 -k key.pub --secret new -o ./new",
            2,
            "named twice",
        ),
        (
            "kem encapsulate kyber512 -k key.pub --secret -",
            2,
            "a file each",
        ),
        (
            "kem decapsulate kyber512 -k key ct -o key --force",
            2,
            "named twice",
        ),
        ("tables etm --html key", 1, "key"),
    ] {
        scratch.run(arguments).ends(status, words);
        assert_eq!(contents(), before, "{arguments}");
    }
    #[cfg(unix)]
    for private in ["key", "sent"] {
        use std::os::unix::fs::MetadataExt;
        assert_eq!(
            scratch.path(private).metadata().unwrap().mode() & 0o777,
            0o600
        );
    }
}
