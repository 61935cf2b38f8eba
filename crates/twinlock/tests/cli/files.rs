//! Encrypting, decrypting and inspecting.

use twinlock_testkit::Run;

use crate::{assert_private, scratch, with_encrypted_notes};

#[test]
fn files_pipes_armor_and_nothing_at_all() {
    let here = with_encrypted_notes();
    here.run("decrypt -i key -o copy notes.age").ok();
    assert!(here.read("copy") == here.read("notes"));
    assert_private(here.path("copy"));

    let recipient = here.text("key.pub");
    for (flag, start) in [
        ("", "age-encryption.org/v1\n-> mlkem768x25519 "),
        ("-a", "-----BEGIN AGE ENCRYPTED FILE-----\n"),
    ] {
        for plaintext in [here.read("notes"), vec![]] {
            let file = here
                .pipe(&format!("encrypt {flag} -r {recipient} -"), &plaintext)
                .ok();
            assert!(file.starts_with(start.as_bytes()));
            assert!(here.pipe("decrypt -i key", &file).ok() == plaintext);
            let report = here.pipe("inspect --json", &file).json();
            assert_eq!(report["plaintext_bytes"], plaintext.len());
            assert_eq!(
                (&report["level"], &report["armored"]),
                (&"hybrid".into(), &(flag == "-a").into())
            );
        }
    }
}

#[test]
fn every_code_path_opens_what_another_sealed_and_an_unknown_one_is_refused() {
    let here = with_encrypted_notes();
    let on = |path: &str, arguments: &str, input: &[u8]| {
        Run::of(here.command(arguments).env("TWINLOCK_CPU", path), input)
    };
    for (sealer, opener) in [("", "avx2"), ("avx2", "portable"), ("portable", "")] {
        let file = on(sealer, "encrypt -R key.pub notes", b"").ok();
        assert!(on(opener, "decrypt -i key", &file).ok() == here.read("notes"));
    }
    let refusal = "TWINLOCK_CPU is \"sse\", but the code path must be avx2 or portable";
    on("sse", "decrypt -i key -o copy notes.age", b"").ends(2, refusal);
    assert!(!here.path("copy").exists());
}

#[test]
fn each_of_several_recipients_can_read_and_nobody_else() {
    let here = with_encrypted_notes();
    here.run("keygen -o bob").ok();
    here.run("keygen -o eve").ok();
    here.run(&format!(
        "encrypt -R key.pub -R bob.pub -r {} -o both.age notes",
        here.text("key.pub")
    ))
    .ok();
    assert_eq!(
        here.run("inspect --json both.age").json()["recipients"]
            .as_array()
            .unwrap()
            .len(),
        2
    );
    for keys in ["-i key", "-i bob", "-i eve -i bob"] {
        assert!(here.run(&format!("decrypt {keys} both.age")).ok() == here.read("notes"));
    }
    assert_eq!(
        here.run("decrypt -i eve both.age")
            .ends(1, "no key matches both.age (tried eve)"),
        b""
    );
}

#[test]
fn classical_takes_an_option_and_is_always_reported() {
    let here = with_encrypted_notes();
    here.run("keygen --algorithm X25519 -o old")
        .ends(0, "classical");
    here.run("encrypt -R old.pub -o old.age notes")
        .ends(3, "--allow-classical");
    here.run("encrypt --allow-classical -R old.pub -R key.pub -o old.age notes")
        .ends(3, "mixing");
    here.run("encrypt --allow-classical -R old.pub -o old.age notes")
        .ends(0, "classical");
    assert_eq!(
        here.run("inspect --json old.age").json()["level"],
        "classical"
    );
    assert!(here.run("decrypt -i old old.age").ends(0, "classical") == here.read("notes"));
}

#[test]
fn a_passphrase_from_a_file() {
    let here = with_encrypted_notes();
    here.write("typed", "correct horse\n");
    here.write("notepad", "\u{feff}correct horse\r\n");
    here.write("wrong", "correct horse \n");
    here.run("encrypt -p --passphrase-file typed -o locked.age notes")
        .ok();
    let report = here.run("inspect --json locked.age").json();
    assert_eq!(
        (&report["level"], &report["recipients"][0]["work_factor"]),
        (&"symmetric".into(), &18.into())
    );
    assert!(
        here.run("decrypt --passphrase-file notepad locked.age")
            .ok()
            == here.read("notes")
    );
    here.run("decrypt --passphrase-file wrong locked.age")
        .ends(1, "wrong passphrase");
    here.run("decrypt -i key --passphrase-file typed locked.age")
        .ends(1, "leave out -i");
    here.run("encrypt -p -R key.pub notes")
        .ends(2, "cannot be used with");
    here.run("encrypt --passphrase-file typed -R key.pub notes")
        .ends(2, "cannot be combined");
}

#[test]
fn wrong_usage_is_status_2() {
    let here = with_encrypted_notes();
    here.run("encrypt notes").ends(2, "--self");
    here.run("encrypt -r key.pub notes").ends(2, "use -R");
    here.run("keygen --algorithm mlkem768")
        .ends(2, "mlkem768-x25519 or x25519");
    here.pipe("decrypt -i -", &here.read("key"))
        .ends(2, "standard input cannot be read for two things");
}

#[test]
fn names_and_arguments_stay_text() {
    let here = scratch();
    for arguments in ["inspect", "inspect one"] {
        let run = Run::of(here.command(arguments).arg("a\x07\u{9b}2J\u{202e}"), b"");
        assert!(
            run.stderr.contains(r"\u{9b}2J\u{202e}")
                && run.stderr.is_ascii()
                && !run.stderr.contains('\x07'),
            "{}",
            run.stderr
        );
    }
}

#[test]
fn completions_and_man_pages_cover_the_commands() {
    let here = scratch();
    for shell in ["bash", "zsh", "fish", "powershell"] {
        assert!(
            here.run(&format!("completions {shell}"))
                .text()
                .contains("allow-classical")
        );
    }
    here.run("man pages").ok();
    assert!(here.text("pages/twinlock.1").contains("decrypt"));
    assert!(here.text("pages/twinlock-hpke-seal.1").contains(r"psk\-id"));
}
