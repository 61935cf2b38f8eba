//! The CA's rules, as a program that uses the library meets them.

use std::fs;
use std::sync::{Arc, Mutex};

use tempfile::TempDir;
use twinlock::authority::{self, *};
use twinlock::{Callbacks, ErrorKind, Result};
use twinlock_crypto::SystemRng;
use twinlock_crypto::sign::{ED25519, SignatureScheme};
use twinlock_keys::sign_key;
use twinlock_pki::{Issuer, Template};

/// A folder with a root `ca` in it, and `db` for db.example.com.
fn with_ca() -> (TempDir, Authority, Saved) {
    let folder = tempfile::tempdir().unwrap();
    let at = |name| folder.path().join(name);
    Authority::root("Root").save(at("ca")).unwrap();
    let ca = Authority::open(at("ca")).unwrap();
    let db = ca.issue(["db.example.com"]).save(at("db")).unwrap();
    (folder, ca, db)
}

/// A refusal writes nothing under the prefix `new`, and its words suit any program.
#[track_caller]
fn refused<T: std::fmt::Debug>(folder: &TempDir, outcome: Result<T>, kind: ErrorKind) {
    let error = outcome.unwrap_err();
    assert_eq!(error.kind(), kind, "{error}");
    let words = format!("{error} {}", error.hint().expect("a hint"));
    assert!(
        !words.contains("--") && !words.contains("`twinlock"),
        "{words}"
    );
    for name in ["new.crt", "new.key"] {
        assert!(!folder.path().join(name).exists());
    }
}

#[test]
fn an_expired_ca_issues_nothing_until_it_has_renewed_itself() {
    let folder = tempfile::tempdir().unwrap();
    let at = |name| folder.path().join(name);
    // Within the hour by which a new certificate is backdated.
    let mut template = Template::authority("Old", Time::from_unix(1_000_000_000)).unwrap();
    template.not_after = Time::from_unix(Time::now().unix() - 60);
    let key = ED25519.generate(&mut SystemRng).unwrap();
    let old = Issuer::self_signed(&template, key, &mut SystemRng).unwrap();
    fs::write(at("ca.crt"), old.certificate().to_pem()).unwrap();
    let key = sign_key::private_to_pem(old.key()).unwrap();
    fs::write(at("ca.key"), key.as_bytes()).unwrap();

    let warnings = Arc::new(Mutex::new(String::new()));
    let heard = warnings.clone();
    let callbacks = Callbacks::new().on_warning(move |line| heard.lock().unwrap().push_str(line));
    let ca = Authority::open_with(at("ca"), callbacks).unwrap();
    refused(
        &folder,
        ca.issue(["db"]).save(at("new")),
        ErrorKind::Expired,
    );
    refused(&folder, ca.list(), ErrorKind::NoRecord);

    let again = Prefix::new(at("ca")).replace(true);
    ca.renew(ca.certificate()).save(again).unwrap();
    assert!(warnings.lock().unwrap().contains("had no record"));
    let ca = Authority::open(at("ca")).unwrap();
    let db = ca.issue(["db"]).save(at("db")).unwrap();
    assert_eq!(db.level, Some(twinlock::Level::Classical));
}

#[test]
fn a_compromised_key_loses_every_certificate_and_gets_no_other() {
    let (folder, ca, db) = with_ca();
    let at = |name| folder.path().join(name);
    let twin = ca.renew(&db.certificate).save(at("twin")).unwrap();
    // Through another handle, as another program would.
    let other = Authority::open(at("ca")).unwrap();
    let revoked = other.revoke(&db.certificate, RevocationReason::KeyCompromise);
    assert_eq!(revoked.unwrap().same_key, [Issued::of(&twin.certificate)]);

    let own_key = || Key::file(at("db.key"));
    authority::request(
        ["web"],
        Role::Server,
        own_key(),
        at("web"),
        &Callbacks::new(),
    )
    .unwrap();
    for draft in [
        ca.renew(&twin.certificate),
        ca.issue(["web"]).key(own_key()),
        ca.intermediate("Branch").key(own_key()),
        ca.grant(Requested::load(at("web.csr")).unwrap()),
    ] {
        refused(&folder, draft.save(at("new")), ErrorKind::Compromised);
    }
    let list = ca.save_revocation_list(at("ca.crl"), hours(1)).unwrap();
    assert_eq!((list.entries().len(), ca.list().unwrap().len()), (2, 2));
    assert_eq!(fs::read_to_string(at("ca.crl")).unwrap(), list.to_pem());
}

#[test]
fn a_revoked_certificate_is_not_renewed() {
    let (folder, ca, db) = with_ca();
    let (serial, reason) = (db.certificate.serial(), RevocationReason::Superseded);
    assert!(ca.revoke_serial(serial, reason).unwrap().already.is_empty());
    let renewal = ca.renew(&db.certificate).save(folder.path().join("new"));
    refused(&folder, renewal, ErrorKind::Revoked);
    let unknown = ca.revoke_serial(&"1234".parse().unwrap(), reason);
    refused(&folder, unknown, ErrorKind::NotIssued);
}

#[test]
fn nothing_is_released_that_the_record_did_not_take() {
    let (folder, ca, db) = with_ca();
    let at = |name| folder.path().join(name);
    let damaged = fs::read_to_string(at("ca.record")).unwrap() + "damage\n";
    fs::write(at("ca.record"), damaged).unwrap();
    for draft in [ca.issue(["web"]), ca.renew(&db.certificate)] {
        refused(&folder, draft.save(at("new")), ErrorKind::BadRecord);
    }
    let list = ca.save_revocation_list(at("new.crt"), days(1));
    refused(&folder, list, ErrorKind::BadRecord);
}

#[test]
fn what_cannot_be_issued_as_asked_is_refused() {
    let (folder, ca, db) = with_ca();
    let at = |name| folder.path().join(name);
    authority::request(
        ["web"],
        Role::Server,
        Key::default(),
        at("web"),
        &Callbacks::new(),
    )
    .unwrap();
    let request = Requested::load(at("web.csr")).unwrap();
    let not_for_tls = Key::of("mldsa44-p256").unwrap();
    for (draft, kind) in [
        (ca.issue(["mail"]).request(request), ErrorKind::NamesDiffer),
        (ca.issue(["web"]).key(not_for_tls), ErrorKind::Unusable),
        (ca.issue(["web:443"]), ErrorKind::Invalid),
        (ca.renew(&db.certificate).client(), ErrorKind::Usage),
        (ca.intermediate("Branch").client(), ErrorKind::Usage),
    ] {
        refused(&folder, draft.save(at("new")), kind);
    }
    refused(&folder, Authority::open(at("new")), ErrorKind::NoAuthority);
}

#[test]
fn no_key_is_written_over_or_parted_from_its_certificate() {
    let (folder, ca, db) = with_ca();
    let at = |name| folder.path().join(name);
    let over = |name| Prefix::new(at(name)).replace(true);
    ca.issue(["web"]).save(at("web")).unwrap();
    let files =
        || ["ca.key", "ca.crt", "web.key", "web.crt"].map(|name| fs::read(at(name)).unwrap());
    let before = files();
    assert_eq!(
        ca.issue(["x"]).save(at("web")).unwrap_err().kind(),
        ErrorKind::Exists
    );
    refused(
        &folder,
        ca.issue(["x"]).save(over("ca")),
        ErrorKind::Invalid,
    );
    refused(
        &folder,
        ca.renew(&db.certificate).save(over("web")),
        ErrorKind::Invalid,
    );
    let list = ca.save_revocation_list(at("web.key"), days(1));
    refused(&folder, list, ErrorKind::Invalid);
    assert_eq!(files(), before);
}

#[test]
fn a_protected_key_is_opened_through_the_callback() {
    let folder = tempfile::tempdir().unwrap();
    let at = |name| folder.path().join(name);
    let key = Key::default().protected(b"right".to_vec().into());
    Authority::root("Root").key(key).save(at("ca")).unwrap();
    let issue = |callbacks| {
        let ca = Authority::open_with(at("ca"), callbacks)?;
        ca.issue(["db"]).save(at("new"))
    };
    let typing = |text: &'static [u8]| Callbacks::new().on_passphrase(|_| Ok(text.to_vec().into()));
    refused(
        &folder,
        issue(Callbacks::new()),
        ErrorKind::PassphraseNeeded,
    );
    refused(&folder, issue(typing(b"wrong")), ErrorKind::WrongPassphrase);
    assert!(!issue(typing(b"right")).unwrap().key.unwrap().is_protected);
}

/// The other tests here use absolute paths.
#[test]
fn an_open_ca_keeps_its_files_when_the_directory_changes() {
    let ((first, ..), (second, other, _)) = (with_ca(), with_ca());
    let start = std::env::current_dir().unwrap();
    std::env::set_current_dir(&first).unwrap();
    let ca = Authority::open("ca").unwrap();
    std::env::set_current_dir(&second).unwrap();
    let issued = ca.issue(["web"]).save("web");
    std::env::set_current_dir(start).unwrap();
    issued.unwrap();
    assert_eq!(
        (ca.list().unwrap().len(), other.list().unwrap().len()),
        (2, 1)
    );
}

#[test]
fn a_list_replaces_only_a_list() {
    let (folder, ca, _) = with_ca();
    let at = |name| folder.path().join(name);
    let identity = twinlock::files::Identity::generate().unwrap();
    identity.save(at("identity")).unwrap();
    fs::write(at("notes"), "mine").unwrap();
    for name in ["identity", "notes", "db.crt"] {
        let before = fs::read(at(name)).unwrap();
        let error = ca.save_revocation_list(at(name), days(1)).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Exists, "{error}");
        assert_eq!(fs::read(at(name)).unwrap(), before);
    }
    fs::write(at("ca.crl"), "").unwrap();
    let number = || {
        ca.save_revocation_list(at("ca.crl"), days(1))
            .unwrap()
            .number()
    };
    assert_eq!([number(), number()], [Some(1), Some(2)]);
}

#[test]
fn a_lost_or_old_record_undoes_no_revocation_in_silence() {
    let (folder, ca, db) = with_ca();
    let at = |name| folder.path().join(name);
    let backup = fs::read(at("ca.record")).unwrap();
    ca.revoke(&db.certificate, RevocationReason::KeyCompromise)
        .unwrap();
    ca.save_revocation_list(at("ca.crl"), days(1)).unwrap();
    let list = fs::read(at("ca.crl")).unwrap();
    let open = || Authority::open(at("ca")).unwrap();

    fs::remove_file(at("ca.record")).unwrap();
    let renewal = open().renew(&db.certificate).save(at("new"));
    refused(&folder, renewal, ErrorKind::NoRecord);

    fs::write(at("ca.record"), backup).unwrap();
    let shorter = open().save_revocation_list(at("ca.crl"), days(1));
    refused(&folder, shorter, ErrorKind::BadRecord);
    assert_eq!(fs::read(at("ca.crl")).unwrap(), list);
}

#[test]
fn a_life_out_of_range_and_an_empty_passphrase_are_refused() {
    let (folder, ca, _) = with_ca();
    let at = |name| folder.path().join(name);
    for life in [days(0), days(36_501)] {
        let saved = ca.issue(["web"]).valid_for(life).save(at("new"));
        refused(&folder, saved, ErrorKind::Usage);
        let list = ca.save_revocation_list(at("new.crt"), life);
        refused(&folder, list, ErrorKind::Usage);
    }
    let key = Key::default().protected(Vec::new().into());
    let error = ca.issue(["web"]).key(key).save(at("new")).unwrap_err();
    assert!(error.to_string().contains("is empty"), "{error}");
    assert!(!at("new.key").exists());
}
