use std::time::Duration;

use twinlock_pki::{Time, file};
use twinlock_testkit::{Scratch, list};

use crate::certificates::with_ca;

fn recorded(here: &Scratch) -> Vec<String> {
    let report = here.run("cert list --ca ca --json").json();
    let serial = |entry: &serde_json::Value| entry["serial"].as_str().unwrap().to_owned();
    list(&report["certificates"]).iter().map(serial).collect()
}

#[test]
fn a_revoked_certificate_fails_and_cannot_come_back() {
    let here = with_ca();
    here.run("cert issue web --ca ca -o web").ok();
    here.run("cert crl --ca ca -o old.crl").ends(0, "0 revoked");
    here.run("cert renew db.crt --ca ca -o twin").ok();
    here.run("cert revoke db.crt --reason key-compromise --ca ca")
        .ends(0, "which has the same key");
    here.run("cert revoke db.crt --ca ca")
        .ends(0, "already revoked");
    here.run("cert crl --ca ca --days 7 -o new.crl")
        .ends(0, "number 2, 2 revoked");
    assert_eq!(
        here.run("inspect --json new.crl").json()["revoked"][0]["reason"],
        "key-compromise"
    );

    let verify = |arguments: &str| here.run(&format!("cert verify --ca ca.crt {arguments}"));
    verify("--crl old.crl db.crt").ok();
    verify("--crl old.crl --crl new.crl db.crt").ends(1, "was revoked at");
    verify("--crl new.crl twin.crt").ends(1, "key-compromise");
    verify("--crl new.crl web.crt").ok();
    let later = Time::now().plus_days(8);
    verify(&format!("--crl new.crl --at {later} web.crt")).ends(1, "list from \"CN=Root\" expired");
    verify("--crl ca.crt web.crt").ends(1, "no revocation list was found");

    here.run("cert renew twin.crt --ca ca -o again")
        .ends(1, "compromised");
    here.run("cert issue x --key db.key --ca ca -o again")
        .ends(1, "compromised");
    let serial = recorded(&here)[1].to_uppercase();
    here.run(&format!("cert revoke --serial {serial} --ca ca"))
        .ends(0, "revoked: DNS:web");
    here.run("cert renew web.crt --ca ca -o again")
        .ends(1, "was revoked");
    here.run("cert revoke --serial 1234 --ca ca")
        .ends(1, "no record of issuing");
    here.run("cert revoke ca.crt --ca ca")
        .ends(1, "cannot revoke itself");
}

#[test]
fn an_intermediate_is_revoked_by_its_root_and_a_gap_is_reported() {
    let here = with_ca();
    here.run("cert ca Middle --ca ca -o middle").ok();
    here.run("cert issue web --ca middle -o web").ok();
    here.run("cert revoke web.crt --ca ca")
        .ends(1, "not issued by this CA");
    here.run("cert revoke middle.crt --ca ca").ok();
    here.run("cert crl --ca ca -o ca.crl").ok();
    here.run("cert crl --ca middle -o middle.crl").ok();
    let verify = |lists: &str| here.run(&format!("cert verify --ca ca.crt {lists} web.crt"));
    verify("--crl middle.crl").ends(0, "not checked for revocation");
    for lists in ["--crl middle.crl --crl ca.crl", "--crl ca.crl"] {
        let run = verify(lists);
        assert!(
            run.stderr.contains("certificate \"CN=Middle\""),
            "{}",
            run.stderr
        );
        run.ends(1, "was revoked");
    }
}

#[test]
fn a_lost_record_does_not_quietly_give_an_empty_list() {
    let here = with_ca();
    here.run("cert revoke db.crt --ca ca").ok();
    std::fs::remove_file(here.path("ca.record")).unwrap();
    assert!(
        here.run("cert crl --ca ca")
            .ends(1, "--new-record")
            .is_empty()
    );
    here.run("cert revoke db.crt --ca ca --new-record")
        .ends(0, "had no record");
    here.run("cert crl --ca ca").ends(0, "1 revoked");
}

#[test]
fn a_new_certificate_for_a_cas_key_keeps_its_revocations() {
    let here = with_ca();
    here.run("cert revoke db.crt --ca ca").ok();
    here.run("cert ca Root --key ca.key -o ca --force").ok();
    here.run("cert crl --ca ca").ends(0, "1 revoked");
    here.run("cert ca Root -o ca --force").ok();
    here.run("cert crl --ca ca").ends(0, "0 revoked");
}

#[test]
fn a_compromise_reported_late_still_reaches_every_certificate_for_the_key() {
    let here = with_ca();
    here.run("cert renew db.crt --ca ca -o twin").ok();
    here.run("cert revoke db.crt --reason superseded --ca ca")
        .ends(0, "same key and is still valid");
    here.run("cert crl --ca ca").ends(0, "1 revoked");
    here.run("cert revoke db.crt --reason key-compromise --ca ca")
        .ends(0, "which has the same key");
    here.run("cert crl --ca ca").ends(0, "2 revoked");

    // As a crash between the two lines leaves it.
    let record = here.text("ca.record");
    here.write("ca.record", &record[..record.rfind("revoked ").unwrap()]);
    here.run("cert crl --ca ca").ends(0, "2 revoked");
}

#[test]
fn a_record_that_cannot_be_read_is_left_as_it_is() {
    let here = with_ca();
    here.run("cert revoke db.crt --ca ca").ok();
    here.run("cert ca Parent -o parent").ok();
    let (good, certificate) = (here.text("ca.record"), here.read("ca.crt"));
    for bad in [
        String::new(),
        good.replace("record 1", "record 2"),
        good.replace("revoked", "revoke"),
        good.replace("revoked", "# revoked"),
        good.clone() + &here.text("parent.record"),
    ] {
        here.write("ca.record", &bad);
        for command in [
            "cert ca Root --key ca.key -o ca --force",
            "cert ca Root -o ca --force",
            "cert ca Root --key ca.key --ca parent -o ca --force",
            "cert issue web --ca ca -o web",
            "cert crl --ca ca --new-record",
        ] {
            here.run(command).ends(1, "restore the record");
            assert_eq!(here.text("ca.record"), bad);
            assert_eq!(here.read("ca.crt"), certificate);
        }
    }
    here.write("ca.record", here.read("parent.record"));
    here.run("cert ca Root --key ca.key -o ca --force")
        .ends(1, "belongs to another CA");
}

#[test]
fn a_revocation_that_was_cut_off_or_altered_is_not_dropped_in_silence() {
    let here = with_ca();
    here.run("cert revoke db.crt --ca ca").ok();
    let whole = here.text("ca.record");
    here.write("ca.record", format!("{}Z", &whole[..whole.len() - 2]));
    here.run("cert crl --ca ca").ends(1, "line 3");
    here.write("ca.record", &whole[..whole.len() - 9]);
    here.run("cert crl --ca ca")
        .ends(0, "does not count: \"revoked ");
}

#[test]
fn issuing_does_not_make_up_for_a_lost_record() {
    let here = with_ca();
    here.run("cert revoke db.crt --ca ca").ok();
    here.run("cert crl --ca ca -o ca.crl").ok();
    std::fs::remove_file(here.path("ca.record")).unwrap();
    here.run("cert issue web --ca ca -o web")
        .ends(0, "had no record");
    here.run("cert crl --ca ca").ends(1, "--new-record");
    here.run("cert crl --ca ca --new-record -o ca.crl --force")
        .ends(0, "newer than the record");
    here.run("cert crl --ca ca").ok();
}

#[test]
fn a_restored_record_does_not_clear_what_was_revoked_since() {
    let here = with_ca();
    let backup = here.read("ca.record");
    here.run("cert revoke db.crt --ca ca").ok();
    let publish = || here.run("cert crl --ca ca -o ca.crl --force");
    publish().ok();
    let list = here.read("ca.crl");

    here.write("ca.record", backup);
    publish().ends(1, "would clear serial");
    // This brings the record's list number level with the file's.
    here.run("cert crl --ca ca").ok();
    publish().ends(1, "would clear serial");
    assert_eq!(here.read("ca.crl"), list);

    here.run("cert revoke db.crt --ca ca").ok();
    publish().ends(0, "1 revoked");
}

#[test]
fn one_wrong_prefix_does_not_end_a_ca() {
    let here = with_ca();
    here.run("cert ca Sub --ca ca -o sub").ok();
    here.run("cert issue web --ca sub -o web").ok();
    let files = || ["ca.crt", "ca.key", "ca.record"].map(|name| here.read(name));
    let before = files();
    for command in [
        "cert issue x --ca sub -o ca",
        "cert issue x --key web.key --ca sub -o ca",
        "cert request x -o ca",
        "cert crl --ca sub -o ca.key",
        "cert crl --ca sub -o ca.record",
    ] {
        here.run(&format!("{command} --force"))
            .ends(1, "would be lost");
    }
    assert_eq!(files(), before);
    here.run("cert ca Root -o ca --force").ends(0, "is gone");
}

#[test]
fn commands_run_at_once_are_all_recorded() {
    let here = with_ca();
    let at_once = |command: &dyn Fn(usize) -> String| {
        let children: Vec<_> = (0..12)
            .map(|n| here.command(&command(n)).spawn().unwrap())
            .collect();
        for child in children {
            let output = child.wait_with_output().unwrap();
            assert!(output.status.success(), "{output:?}");
        }
    };
    at_once(&|n| format!("cert issue host{n} --ca ca -o host{n}"));
    at_once(&|n| match n % 3 {
        0 => "cert crl --ca ca -o ca.crl --force".into(),
        _ => format!("cert revoke host{n}.crt --ca ca"),
    });
    assert_eq!(recorded(&here).len(), 13);
    assert_eq!(here.run("inspect --json ca.crl").json()["number"], 4);
    here.run("cert crl --ca ca").ends(0, "number 5, 8 revoked");
}

#[test]
fn a_kill_at_any_moment_leaves_no_certificate_unrecorded() {
    let here = with_ca();
    // Each run gets longer to live, until some have finished.
    let (mut killed, mut finished) = (0, 0);
    for n in 0..200 {
        let mut child = here
            .command(&format!("cert issue host --ca ca -o host{n}"))
            .spawn()
            .unwrap();
        std::thread::sleep(Duration::from_micros(40 * n * n));
        child.kill().unwrap();
        *(if child.wait().unwrap().success() {
            &mut finished
        } else {
            &mut killed
        }) += 1;
        if finished == 5 {
            break;
        }
    }
    assert!(killed > 0 && finished == 5);
    let serials = recorded(&here);
    for name in here
        .files()
        .iter()
        .filter(|name| name.starts_with("host") && name.ends_with(".crt"))
    {
        let certificate = file::chain(&here.read(name)).unwrap().remove(0);
        assert!(serials.contains(&certificate.serial().to_string()));
        assert!(here.path(name.replace(".crt", ".key")).exists());
    }
}
