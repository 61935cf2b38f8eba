use std::{fs, path::PathBuf, thread};

use twinlock_crypto::SystemRng;
use twinlock_pki::record::{Ledger, Record, RecordError, Token};
use twinlock_pki::*;

use crate::support::*;

fn new_record() -> (tempfile::TempDir, PathBuf, Issuer, PublicKey) {
    let (folder, ca) = (tempfile::tempdir().unwrap(), root("Root", HYBRID));
    let (path, key) = (folder.path().join("ca.record"), public(ca.key()));
    fs::write(&path, Record::initial_text(&key)).unwrap();
    (folder, path, ca, key)
}

fn revocation(certificate: &Certificate) -> Revocation {
    Revocation::new(
        certificate.serial().clone(),
        NOW,
        RevocationReason::KeyCompromise,
    )
}

#[test]
fn a_crash_at_any_byte_of_a_line_loses_nothing_before_it() {
    let (_folder, path, ca, key) = new_record();
    let (first, second) = (leaf(&ca), leaf(&ca));
    let mut record = Record::open(&path, &key).unwrap();
    record.add(&first).unwrap();
    assert!(record.revoke(revocation(&first)).unwrap());
    assert!(!record.revoke(revocation(&first)).unwrap());
    let before = fs::read(&path).unwrap().len();
    record.add(&second).unwrap();
    drop(record);

    let whole = fs::read(&path).unwrap();
    for cut in before..=whole.len() {
        fs::write(&path, &whole[..cut]).unwrap();
        assert_eq!(
            Record::open(&path, &key)
                .unwrap()
                .next_list_number()
                .unwrap(),
            1
        );
        let record = Record::open(&path, &key).unwrap();
        assert_eq!(
            record.issued().len(),
            if cut + 1 < whole.len() { 1 } else { 2 }
        );
        assert_eq!(record.revoked(), [revocation(&first)]);
        assert!(record.compromise(first.public_key()).is_some());
        assert!(record.compromise(second.public_key()).is_none());
    }
}

#[test]
fn writers_at_once_take_turns() {
    let (_folder, path, ca, key) = new_record();
    let mut numbers: Vec<u64> = thread::scope(|scope| {
        let write = || {
            let certificate = leaf(&ca);
            let mut record = Record::open(&path, &key).unwrap();
            record.add(&certificate).unwrap();
            record.revoke(revocation(&certificate)).unwrap();
            record.next_list_number().unwrap()
        };
        let writers: Vec<_> = (0..16).map(|_| scope.spawn(write)).collect();
        writers
            .into_iter()
            .map(|writer| writer.join().unwrap())
            .collect()
    });
    numbers.sort();
    assert_eq!(numbers, Vec::from_iter(1..=16));
    let record = Record::open(&path, &key).unwrap();
    assert_eq!((record.issued().len(), record.revoked().len()), (16, 16));
}

#[test]
fn a_damaged_missing_or_foreign_record_is_refused() {
    let (_folder, path, ca, key) = new_record();
    Record::open(&path, &key)
        .unwrap()
        .revoke(revocation(&leaf(&ca)))
        .unwrap();
    let other = Record::open(&path, leaf(&ca).public_key());
    assert!(matches!(other, Err(RecordError::OtherCa)));

    let text = fs::read_to_string(&path).unwrap();
    fs::write(&path, text.replace('\n', "\r\n")).unwrap();
    assert_eq!(Record::open(&path, &key).unwrap().revoked().len(), 1);
    fs::write(&path, text.replace("revoked ", "revoked 1")).unwrap();
    assert!(matches!(
        Record::open(&path, &key),
        Err(RecordError::Damaged { line: 2 })
    ));
    fs::write(&path, "").unwrap();
    assert!(matches!(
        Record::open(&path, &key),
        Err(RecordError::Damaged { line: 1 })
    ));
    fs::remove_file(&path).unwrap();
    assert!(matches!(
        Record::open(&path, &key),
        Err(RecordError::Missing)
    ));
}

#[test]
fn a_serial_number_of_any_length_can_be_read_back() {
    let long = "ab".repeat(65);
    assert_eq!(long.parse::<Serial>().unwrap().to_string(), long);
}

#[test]
fn a_record_is_read_however_it_was_saved_or_else_refused_untouched() {
    let (_folder, path, ca, key) = new_record();
    let certificate = leaf(&ca);
    let mut record = Record::open(&path, &key).unwrap();
    record.add(&certificate).unwrap();
    record.revoke(revocation(&certificate)).unwrap();
    drop(record);

    let clean = fs::read_to_string(&path).unwrap();
    let mut forms = twinlock_testkit::as_people_save(&clean);
    forms.push(("end mark", format!("{}\x1a", clean.trim_end()).into()));
    let mixed = clean.replace("\nrevoked", "\rrevoked");
    forms.push(("mixed line ends", mixed.trim_end().into()));
    for (form, bytes) in forms {
        fs::write(&path, &bytes).unwrap();
        if form.starts_with("wrapped") {
            let refusal = Record::open(&path, &key);
            assert!(matches!(refusal, Err(RecordError::Damaged { .. })));
            assert_eq!(fs::read(&path).unwrap(), bytes);
            continue;
        }
        for number in 1..=2 {
            let mut record = Record::open(&path, &key).expect(form);
            assert_eq!(record.revoked(), [revocation(&certificate)], "{form}");
            assert_eq!(record.next_list_number().unwrap(), number, "{form}");
        }
    }
}

#[test]
fn an_open_ledger_follows_other_writers_and_a_restored_backup() {
    let (folder, path, ca, key) = new_record();
    let (first, second) = (leaf(&ca), leaf(&ca));
    let mut ledger = Ledger::open(&path, &key).unwrap();
    ledger.add(&first).unwrap();
    ledger.unlock();
    let backup = folder.path().join("backup");
    fs::copy(&path, &backup).unwrap();

    let restores: [&dyn Fn(); 2] = [&|| drop(fs::copy(&backup, &path)), &|| {
        fs::rename(&backup, &path).unwrap()
    }];
    for restore in restores {
        let revoke = |mut other: Record| other.revoke(revocation(&first));
        Record::open(&path, &key).and_then(revoke).unwrap();
        ledger.lock().unwrap();
        assert!(ledger.compromise(first.public_key()).is_some());
        ledger.unlock();

        restore();
        ledger.add(&second).unwrap();
        assert!(ledger.revoked().is_empty());
        ledger.unlock();
        assert_eq!(Record::open(&path, &key).unwrap().issued().len(), 2);
    }
}

#[test]
fn a_serial_number_keeps_its_sign() {
    let ca = root("Root", HYBRID);
    for (text, der) in [
        ("-05", &[2, 1, 0xfb][..]),
        ("fb", &[2, 2, 0, 0xfb]),
        ("-80", &[2, 1, 0x80]),
        ("-81", &[2, 2, 0xff, 0x7f]),
        ("-0100", &[2, 2, 0xff, 0]),
        ("-ff", &[2, 2, 0xff, 1]),
        ("00", &[2, 1, 0]),
    ] {
        let entry = Revocation::new(text.parse().unwrap(), NOW, Default::default());
        let rng = &mut twinlock_crypto::SystemRng;
        let list = ca.revocation_list(&[entry], 1, NOW, NOW.plus_days(1), rng);
        let list = list.unwrap();
        let entries = &fields(&fields(list.as_der())[0])[5];
        assert_eq!(fields(&fields(entries)[0])[0], der);
        assert_eq!(list.entries()[0].serial.to_string(), text);
    }
}

#[test]
fn what_has_expired_leaves_the_lists_and_then_the_record() {
    let (folder, path, ca, key) = new_record();
    let mut brief = server();
    brief.not_after = NOW.plus_days(1);
    let [plain, revoked, stolen] = [(); 3].map(|()| issue(&ca, &brief, HYBRID));
    let lasting = leaf(&ca);
    let mut ledger = Ledger::open(&path, &key).unwrap();
    for certificate in [&plain, &revoked, &stolen, &lasting] {
        ledger.add(certificate).unwrap();
    }
    let entry = |c: &Certificate| Revocation::new(c.serial().clone(), NOW, Default::default());
    ledger
        .revoke(&[entry(&revoked), revocation(&stolen), entry(&lasting)])
        .unwrap();
    for (text, days) in [(b"old", 1), (b"new", 9)] {
        let (names, life) = (names(&["db", "::1", "spiffe://a/b,c"]), Default::default());
        let token = Token::new(text, NOW.plus_days(days), names, Role::Client, life);
        ledger.add_token(token).unwrap();
    }
    ledger.redeem(b"new", &leaf(&ca)).unwrap();
    let (archive, later) = (folder.path().join("archive"), NOW.plus_days(2));
    assert_eq!(ledger.archive(&archive, NOW).unwrap(), 0);

    // RFC 5280 §3.3: one list after its end still has it.
    assert_eq!(ledger.next_list(later).unwrap().1.len(), 3);
    assert_eq!(ledger.next_list(later).unwrap(), (2, vec![entry(&lasting)]));
    let (before, token) = (
        fs::read_to_string(&path).unwrap(),
        ledger.token(b"new").cloned(),
    );
    assert_eq!(ledger.archive(&archive, later).unwrap(), 5);
    drop(ledger);

    let after = fs::read_to_string(&path).unwrap() + &fs::read_to_string(&archive).unwrap();
    assert!(before.lines().all(|line| after.contains(line)));
    let mut ledger = Ledger::open(&path, &key).unwrap();
    assert!(!ledger.knows(&plain) && ledger.may_have_forgotten(&revoked));
    assert!(ledger.compromise(stolen.public_key()).is_some());
    assert_eq!(
        (ledger.token(b"old"), ledger.token(b"new")),
        (None, token.as_ref())
    );
    assert_eq!(ledger.next_list(later).unwrap(), (3, vec![entry(&lasting)]));

    // An archived entry is not lost, unless a list that the record never made still has it.
    for (number, is_lost) in [(1, false), (4, true)] {
        let list = ca.revocation_list(&[entry(&revoked)], number, NOW, later, &mut SystemRng);
        assert_eq!(ledger.first_lost(&list.unwrap()).is_some(), is_lost);
    }
}
