use twinlock_crypto::sign;
use twinlock_keys::signature_file::{Format, SignatureFile};
use twinlock_testkit::{Scratch, noise};

use crate::{assert_private, scratch};

/// `key`, `key.pub`, `data`, and its signature `sig`.
fn signed(algorithm: &str) -> Scratch {
    let here = scratch();
    here.write("data", noise(1, 600_000));
    here.run(&format!("keygen --sign --algorithm {algorithm} -o key"))
        .ok();
    here.run("sign -k key -o sig data").ok();
    here
}

#[test]
fn every_algorithm_signs_files_and_pipes() {
    for info in sign::ALL.iter().map(|scheme| scheme.info()) {
        let here = signed(&info.name.to_uppercase());
        assert_private(here.path("key"));
        let data = here.read("data");
        let report = here.pipe("verify -k key.pub -s sig --json", &data).json();
        assert_eq!(report["level"], info.level.name());
        for (file, field) in [
            ("sig", "signer"),
            ("key", "fingerprint"),
            ("key.pub", "fingerprint"),
        ] {
            let inspected = here.run(&format!("inspect --json {file}")).json();
            assert_eq!(inspected["algorithm"], info.name);
            assert_eq!(
                (&inspected["level"], &inspected[field]),
                (&report["level"], &report["signer"])
            );
        }
        assert_eq!(here.run("pubkey key").ok(), here.read("key.pub"));
        here.pipe("verify -k key.pub -s sig", &data[1..])
            .ends(1, "does not match");
        here.run("verify -k key.pub -s sig --context x data")
            .ends(1, "does not match");

        here.write("piped", here.pipe("sign -k key --context x", &data).ok());
        let warning = if report["level"] == "classical" {
            "could forge"
        } else {
            ""
        };
        here.run("verify -k key.pub -s piped --context x data")
            .ends(0, warning);
    }
}

#[test]
fn format_2_signs_files_and_pipes_and_neither_format_passes_for_the_other() {
    for algorithm in ["mldsa65-ed25519", "mldsa44"] {
        let here = signed(algorithm);
        let data = here.read("data");
        here.run("sign --format 2 -k key -o second data").ok();
        here.pipe("verify -k key.pub -s second", &data).ok();
        here.pipe("verify -k key.pub -s second", &data[1..])
            .ends(1, "does not match");
        here.write(
            "piped",
            here.pipe("sign --format 2 -k key --context x", &data).ok(),
        );
        here.run("verify -k key.pub -s piped --context x data").ok();
        here.run("verify -k key.pub -s piped data")
            .ends(1, "does not match");

        for (name, version, other) in [("sig", 1, Format::V2), ("second", 2, Format::V1)] {
            assert_eq!(
                here.run(&format!("inspect --json {name}")).json()["version"],
                version
            );
            let file = SignatureFile::read(&here.read(name)).unwrap().unwrap();
            here.write("bare", &file.signature);
            here.write("relabelled", file.with_format(other).to_pem());
            for arguments in ["-s relabelled", "--raw -s bare"] {
                here.run(&format!("verify -k key.pub {arguments} data"))
                    .ends(1, "does not match");
            }
        }
    }
}

/// Standard input shares our position in the file, which shows how far the command has read.
#[cfg(unix)]
#[test]
fn a_file_that_shrinks_while_it_is_read_is_not_signed_or_verified() {
    use std::io::Seek;
    let here = signed("ed25519");
    for command in [
        "sign -k key -o new",
        "sign --format 2 -k key -o new",
        "verify -k key.pub -s sig",
    ] {
        let writer = std::fs::File::create(here.path("sparse")).unwrap();
        writer.set_len(1 << 34).unwrap();
        let mut reader = std::fs::File::open(here.path("sparse")).unwrap();
        let input = reader.try_clone().unwrap();
        let mut child = here.command(command).stdin(input).spawn().unwrap();
        while reader.stream_position().unwrap() == 0 && child.try_wait().unwrap().is_none() {
            std::thread::sleep(std::time::Duration::from_millis(1));
        }
        writer.set_len(0).unwrap();
        let output = child.wait_with_output().unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(said.contains("changed while it was being read"), "{said}");
        assert_eq!(output.status.code(), Some(1));
        assert!(!here.path("new").exists());
    }
}

#[cfg(unix)]
#[test]
fn a_key_that_drains_standard_input_leaves_nothing_to_sign() {
    let here = signed("ed25519");
    for name in ["/dev/stdin", "/dev/fd/0"] {
        let sign = |data| here.pipe(&format!("sign -k {name} {data}"), &here.read("key"));
        sign("-").ends(2, "standard input cannot be read for two things");
        sign("data").ok();
    }
}

#[test]
fn a_composite_signature_with_a_bad_half_fails() {
    let here = signed("mldsa65-ed25519");
    let parse = |text: &[u8]| SignatureFile::read(text).unwrap().unwrap();
    let (good, other) = (
        parse(&here.read("sig")),
        parse(&here.pipe("sign -k key", b"other").ok()),
    );
    let ((a, b), (c, d)) = (
        good.signature.split_at(3309),
        other.signature.split_at(3309),
    );
    for (halves, status) in [
        ([a, b], 0),
        ([a, d], 1),
        ([c, b], 1),
        ([a, &[]], 1),
        ([&[], b], 1),
    ] {
        let mut file = good.clone();
        file.signature = halves.concat();
        here.write("spliced", file.to_pem());
        here.run("verify -k key.pub -s spliced data")
            .ends(status, "");
    }
}

#[test]
fn bare_and_labelled_signatures_never_pass_for_each_other() {
    for algorithm in ["mldsa87-ed448", "mldsa44", "ed25519"] {
        let here = signed(algorithm);
        here.run("sign --raw -k key -o raw data").ok();
        here.run("verify --raw -k key.pub -s raw data").ok();
        here.run("verify -k key.pub -s raw data")
            .ends(1, "add --raw");
        here.run("verify --raw -k key.pub -s sig data")
            .ends(2, "leave out --raw");

        let mut file = SignatureFile::read(&here.read("sig")).unwrap().unwrap();
        here.write(
            "unwrapped",
            std::mem::replace(&mut file.signature, here.read("raw")),
        );
        here.write("wrapped", file.to_pem());
        here.run("verify --raw -k key.pub -s unwrapped data")
            .ends(1, "does not match");
        here.run("verify -k key.pub -s wrapped data")
            .ends(1, "does not match");
    }
}

#[test]
fn raw_has_a_size_limit_only_where_the_algorithm_needs_its_whole_message() {
    let (here, large) = (signed("ed25519"), vec![0; (16 << 20) + 1]);
    here.pipe("sign --raw -k key -o over", &large)
        .ends(1, "over 16 MiB");
    assert!(!here.path("over").exists());
    assert_eq!(here.pipe("sign --raw -k key", &large[1..]).ok().len(), 64);
    here.run("sign --raw --context x -k key data")
        .ends(2, "no context");
    assert_eq!(
        signed("mldsa65-ed25519")
            .pipe("sign --raw -k key", &large)
            .ok()
            .len(),
        3373
    );
}

#[cfg(target_os = "linux")]
#[test]
fn a_long_pipe_is_signed_and_verified_in_little_memory() {
    use std::io::Write;
    for (algorithm, format) in [("mldsa65-ed25519", 1), ("mldsa65", 1), ("mldsa65", 2)] {
        let (here, sign) = (
            signed(algorithm),
            format!("sign --format {format} -k key -o long"),
        );
        for command in [&sign, "verify -k key.pub -s long"] {
            let mut child = here.command(command).spawn().unwrap();
            let (mut pipe, piece) = (child.stdin.take().unwrap(), vec![7; 1 << 20]);
            (0..96).for_each(|_| pipe.write_all(&piece).unwrap());
            let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
            let peak = status
                .split("VmHWM:")
                .nth(1)
                .unwrap()
                .split_whitespace()
                .next()
                .unwrap();
            drop(pipe);
            assert!(child.wait().unwrap().success());
            assert!(peak.parse::<u32>().unwrap() < 32 << 10, "{peak} KiB");
        }
    }
}

#[test]
fn a_passphrase_protects_the_key_whatever_ends_its_file() {
    let here = scratch();
    here.write("unix", "open up\n");
    here.write("windows", "\u{feff}open up\r\n");
    here.write("wrong", "open\n");
    here.run("keygen --sign -p --passphrase-file unix -o key")
        .ok();
    assert!(
        here.text("key")
            .starts_with("-----BEGIN ENCRYPTED PRIVATE KEY")
    );
    assert_eq!(here.run("inspect --json key").json()["protected"], true);
    assert_eq!(
        here.run("pubkey key --passphrase-file unix").ok(),
        here.read("key.pub")
    );
    here.run("sign -k key --passphrase-file wrong -o sig unix")
        .ends(1, "does not open");
    here.run("sign -k key --passphrase-file windows -o sig unix")
        .ok();
    here.run("verify -k key.pub -s sig unix").ok();
}

#[test]
fn the_wrong_file_is_named_for_what_it_is() {
    let here = signed("mldsa44-ed25519");
    here.run("keygen --sign -o other").ok();
    here.run("keygen -o age").ok();
    here.run("hpke keygen --kem mlkem768 -o kem").ok();
    let key = here.read("key");
    for (command, status, words) in [
        ("verify -k other.pub -s sig data", 1, "names the signer"),
        ("verify -k key -s sig data", 1, "this is a private key"),
        ("verify -k age.pub -s sig data", 1, "not for signing"),
        (
            "verify -k key.pub -s data sig",
            1,
            "not a twinlock signature",
        ),
        ("sign -k key.pub data", 1, "this is a public key"),
        ("sign -k age data", 1, "not for signing"),
        ("sign -k kem data", 1, "no signatures with mlkem768 keys"),
        ("sign -k key --format 3 data", 2, "1, 2"),
        ("sign -k key --format 2 --raw data", 2, "--raw"),
        ("sign -k key -o sig data", 1, "--force"),
        ("sign -k key -o key --force data", 1, "key file"),
        ("sign -k key -o data --force data", 1, "same file"),
        ("keygen --sign --algorithm rsa -o new", 2, "mldsa87-ed448"),
        ("keygen --algorithm mldsa65 -o new", 2, "add --sign"),
    ] {
        here.run(command).ends(status, words);
    }
    assert_eq!(here.read("key"), key);
}

#[test]
fn an_empty_signature_is_called_empty() {
    let here = signed("ed25519");
    here.write("none", "");
    here.run("verify -k key.pub -s none data")
        .ends(1, "none is empty");
}
