//! `twinlock-lab kat`, and the known answers in `crates/lab/known-answers`.

use std::fs;
use std::path::Path;

use twinlock_crypto::Replay;
use twinlock_crypto::kem::{MLKEM768, SingleUseKem};
use twinlock_testkit::{as_people_save, list};

use crate::{scratch, shake256};

pub fn committed(name: &str) -> String {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("known-answers");
    fs::read_to_string(folder.join(format!("{name}.rsp"))).expect(name)
}

/// A value of the first record.
pub fn field(file: &str, name: &str) -> Vec<u8> {
    let value = file
        .lines()
        .find_map(|line| line.strip_prefix(name)?.strip_prefix(" = "));
    hex::decode(value.unwrap()).unwrap()
}

#[test]
fn the_papers_schemes_give_their_committed_answers() {
    let scratch = scratch();
    let all = scratch.run("list --json").json();
    let names = list(&all).iter().map(|one| one["name"].as_str().unwrap());
    let names = names.filter(|name| {
        let is_plus = name.contains("plus") && !name.ends_with("reused");
        is_plus || name.starts_with("hp") || *name == "x25519"
    });
    let names: Vec<_> = names.collect();
    assert_eq!(names.len(), 12 + 12 + 15 + 5);
    for name in names {
        for backend in ["", "--portable"] {
            let command = format!("kat {name} --insecure --check - {backend}");
            scratch
                .pipe(&command, committed(name).as_bytes())
                .ends(0, "1 of 1 records match");
        }
    }
}

/// The keys of ML-KEM+ are ML-KEM's, which NIST's vectors check.
#[test]
fn randomness_is_derived_as_documented() {
    let file = committed("mlkem768plus-poly1305");
    let stream = |label: &[u8], len| shake256(&[&field(&file, "seed"), label], len);
    let (dz, m) = (stream(b"key", 64), stream(b"ct", 32));
    let key = MLKEM768.generate_single_use(&mut Replay::new(&dz)).unwrap();
    assert_eq!(key.public_bytes(), field(&file, "pk"));

    let h = twinlock_lab_kernels::hash::sha3_256(key.public_bytes());
    let mut ct = field(&file, "ct");
    let ss = shake256(&[&shake256(&[&m, &h], 32), &ct[1088..]], 32);
    assert_eq!(ss, field(&file, "ss"));
    ct[0] ^= 1;
    assert_eq!(shake256(&[&dz[32..], &ct], 32), field(&file, "ss_altered"));
}

#[test]
fn a_changed_or_truncated_file_fails() {
    let scratch = scratch();
    let file = scratch.run("kat x25519 --records 2").text();
    let check = |text: &str| scratch.pipe("kat x25519 --check -", text.as_bytes());
    check(&file).ends(0, "2 of 2 records match");
    check("").ends(1, "starts with the lines");

    let lines: Vec<_> = file.lines().collect();
    for (i, line) in lines
        .iter()
        .enumerate()
        .skip(1)
        .filter(|(_, line)| !line.is_empty())
    {
        let (before, after) = (lines[..i].join("\n"), lines[i + 1..].join("\n"));
        let (start, last) = line.split_at(line.len() - 1);
        let changed = format!("{start}{}", if last == "0" { 1 } else { 0 });
        for damaged in [
            format!("{before}\n"),
            format!("{before}\n{}", &line[..line.len() - 2]),
            format!("{before}\n{after}"),
            format!("{before}\n{changed}\n{after}"),
            format!("{before}\n{line}\n{line}\n{after}"),
        ] {
            check(&damaged).ends(1, "error: -: ");
        }
    }
    check(&file.replace("\nss = ", "\nss = 00"))
        .ends(1, "count = 0: ss is not what the seed gives");
    let half = file.split("count = 1").next().unwrap();
    check(half).ends(1, "it has 1 of its 2 records");
    let record = half.split_once("count = 0").unwrap().1;
    check(&format!("{half}count = 1{record}")).ends(1, "count = 1 repeats count = 0");
}

#[test]
fn a_file_checks_however_it_was_saved() {
    let scratch = scratch();
    for (form, bytes) in as_people_save(&committed("x25519")) {
        let run = scratch.pipe("kat x25519 --check -", &bytes);
        match form {
            "wrapped" => run.ends(1, "line "),
            "wrapped and quoted" => run.ends(1, "starts with the lines"),
            _ => run.ends(0, "match"),
        };
    }
}

#[test]
fn mistakes_are_explained() {
    let scratch = scratch();
    scratch.run("kat kyber512 -o file").ok();
    assert_eq!(
        scratch.run("kat kyber512 --seed 0").ok(),
        scratch.read("file")
    );
    assert_ne!(
        scratch.run("kat kyber512 --seed 1").ok(),
        scratch.read("file")
    );
    fs::File::create(scratch.path("huge"))
        .unwrap()
        .set_len((64 << 20) + 1)
        .unwrap();
    for (arguments, status, words) in [
        ("kyber512 --check file", 0, "10 of 10"),
        ("kyber768 --check file", 1, "is for kyber512, not kyber768"),
        ("kyber512 --check huge", 1, "larger than 64"),
        ("kyber512 --check absent", 1, "absent"),
        ("kyber512 -o file", 1, "file"),
        ("kyber512 --records 1001", 2, "--records"),
        ("hppk-kem-32-m2-r1", 2, "add --insecure"),
        ("mldsa44", 2, "draws its own randomness"),
    ] {
        scratch.run(&format!("kat {arguments}")).ends(status, words);
    }
}
