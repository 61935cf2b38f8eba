//! TLS from files, as a program that uses the library meets it.

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use tempfile::TempDir;
use twinlock::authority::{Authority, Prefix, RevocationReason, Saved, Time, days};
use twinlock::tls::rustls::pki_types::UnixTime;
use twinlock::tls::rustls::time_provider::TimeProvider;
use twinlock::tls::rustls::{self, ClientConnection, Connection, ServerConnection};
use twinlock::tls::{Files, Loaded, Provider};
use twinlock::{Callbacks, ErrorKind, Result};

/// A folder with `ca`, `db`, the client `alice`, and `ca.crl`, which lasts ten days.
struct Site {
    folder: TempDir,
    ca: Authority,
    alice: Saved,
}

impl Site {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let at = |name| folder.path().join(name);
        Authority::root("Root").save(at("ca")).unwrap();
        let ca = Authority::open(at("ca")).unwrap();
        ca.issue(["db"]).save(at("db")).unwrap();
        let alice = ca.issue(["alice"]).client().save(at("alice")).unwrap();
        ca.save_revocation_list(at("ca.crl"), days(10)).unwrap();
        Self { folder, ca, alice }
    }

    fn at(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn files_of(&self, name: &str) -> Files {
        let [certificate, key] = ["crt", "key"].map(|end| self.at(&format!("{name}.{end}")));
        Files::new().identity(certificate, key).ca(self.at("ca"))
    }

    fn server(&self) -> Files {
        self.files_of("db").crl(self.at("ca.crl"))
    }
}

/// Runs a handshake in memory, and gives the reason of the end that refuses.
fn handshake(client: &Files, server: &Loaded) -> Result<()> {
    let (client, name) = (client.load()?.client_config()?, "db".try_into().unwrap());
    let mut ends: [Connection; 2] = [
        ClientConnection::new(client, name).unwrap().into(),
        ServerConnection::new(server.server_config()?)
            .unwrap()
            .into(),
    ];
    while ends.iter().any(|end| end.is_handshaking()) {
        let mut wire = Vec::new();
        while ends[0].wants_write() {
            ends[0].write_tls(&mut wire).unwrap();
        }
        let mut wire = &wire[..];
        while !wire.is_empty() {
            ends[1].read_tls(&mut wire).unwrap();
            ends[1].process_new_packets()?;
        }
        ends.reverse();
    }
    let group = ends[0].negotiated_key_exchange_group().unwrap().name();
    assert_eq!(group, rustls::NamedGroup::X25519MLKEM768);
    Ok(())
}

#[track_caller]
fn refused<T: std::fmt::Debug>(outcome: Result<T>, kind: ErrorKind, words: &str) {
    let error = outcome.unwrap_err();
    let all = format!("{error} {}", error.hint().unwrap_or_default());
    assert_eq!(error.kind(), kind, "{all}");
    assert!(all.contains(words) && !all.contains(" --"), "{all}");
}

#[test]
fn a_server_with_a_ca_admits_only_its_allowed_clients() {
    let site = Site::new();
    let (alice, nobody) = (site.files_of("alice"), Files::new().ca(site.at("ca.crt")));
    let open = Files::new().identity(site.at("db.crt"), site.at("db.key"));
    handshake(&nobody, &open.load().unwrap()).unwrap();

    let server = site.server().allow("alice").load().unwrap();
    handshake(&alice, &server).unwrap();
    refused(
        handshake(&nobody, &server),
        ErrorKind::Invalid,
        "no certificate",
    );
    let server = site.server().allow("bob").load().unwrap();
    refused(
        handshake(&alice, &server),
        ErrorKind::Invalid,
        "allowed names",
    );
}

#[test]
fn files_that_would_protect_nothing_are_refused() {
    let site = Site::new();
    let bare = Files::new().identity(site.at("db.crt"), site.at("db.key"));
    refused(
        bare.clone().allow("alice").load(),
        ErrorKind::Usage,
        "without a CA",
    );
    refused(
        bare.clone().crl(site.at("ca.crl")).load(),
        ErrorKind::Usage,
        "without a CA",
    );
    refused(
        bare.load().unwrap().client_config(),
        ErrorKind::Usage,
        "needs a CA",
    );
    let nothing = Files::new().load().unwrap();
    refused(
        nothing.server_config(),
        ErrorKind::Usage,
        "needs a certificate",
    );
    let starred = site.server().allow("spiffe://corp*").load().unwrap();
    refused(starred.server_config(), ErrorKind::Usage, "match nobody");
    let mixed = Files::new().identity(site.at("db.crt"), site.at("alice.key"));
    refused(mixed.load(), ErrorKind::Invalid, "does not match");
    refused(
        site.files_of("absent").load(),
        ErrorKind::NotFound,
        "absent.crt",
    );
}

#[test]
fn a_protected_key_gets_its_passphrase_from_the_callback() {
    let site = Site::new();
    let key = fs::read(site.at("db.key")).unwrap();
    let locked = twinlock_keys::protected::lock(&key, b"horse", &mut twinlock_crypto::SystemRng);
    fs::write(site.at("db.key"), locked.unwrap().as_bytes()).unwrap();
    refused(site.server().load(), ErrorKind::PassphraseNeeded, "db.key");
    let callbacks = Callbacks::new().on_passphrase(|_| Ok(b"horse".to_vec().into()));
    let server = site.server().callbacks(callbacks).load().unwrap();
    handshake(&site.files_of("alice"), &server).unwrap();
}

#[test]
fn a_reload_takes_a_revocation_and_never_takes_it_back() {
    let site = Site::new();
    let (files, list) = (site.server(), site.at("ca.crl"));
    let (first, old_list) = (files.load().unwrap(), fs::read(&list).unwrap());
    let reason = RevocationReason::Unspecified;
    site.ca.revoke(&site.alice.certificate, reason).unwrap();
    site.ca.save_revocation_list(&list, days(10)).unwrap();
    let second = files.reload(&first).unwrap();
    refused(
        handshake(&site.files_of("alice"), &second),
        ErrorKind::Revoked,
        "revoked",
    );

    fs::write(&list, old_list).unwrap();
    refused(files.reload(&second), ErrorKind::Invalid, "older than");
    refused(
        site.files_of("db").reload(&second),
        ErrorKind::Invalid,
        "is gone",
    );
    fs::copy(Site::new().at("ca.crl"), &list).unwrap();
    refused(files.reload(&second), ErrorKind::Invalid, "does not bear");
}

#[derive(Debug)]
struct DaysAhead(u32);

impl TimeProvider for DaysAhead {
    fn current_time(&self) -> Option<UnixTime> {
        Some(Time::now().plus_days(self.0).into())
    }
}

#[test]
fn a_warning_comes_in_the_last_fifth_of_a_life_and_changes_at_its_end() {
    let site = Site::new();
    let warnings = |days| {
        let provider = Provider::default().with_clock(Arc::new(DaysAhead(days)));
        site.server().provider(provider).load().unwrap().warnings()
    };
    assert_eq!(warnings(7), [""; 0]);
    assert!(matches!(&warnings(9)[..], [only] if only.contains("\"CN=Root\" expires at")));
    assert_eq!(
        warnings(11),
        ["the revocation list from \"CN=Root\" has expired"]
    );
}

#[test]
fn a_key_and_certificate_that_are_being_replaced_always_load_as_a_pair() {
    let (site, is_done) = (Site::new(), AtomicBool::new(false));
    std::thread::scope(|scope| {
        let loading = scope.spawn(|| {
            while !is_done.load(Relaxed) {
                site.server().load().unwrap();
            }
        });
        let replace = |_| {
            let prefix = Prefix::new(site.at("db")).replace(true);
            site.ca.issue(["db"]).save(prefix).map(drop)
        };
        let replaced = (0..30).try_for_each(replace);
        is_done.store(true, Relaxed);
        replaced.unwrap();
        loading.join().unwrap();
    });
}

/// As tar and rustls's streams do it.
#[test]
fn a_cause_comes_out_of_the_io_errors_around_it() {
    #[derive(Debug)]
    struct Context(std::io::Error);
    impl std::fmt::Display for Context {
        fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            f.write_str("failed to unpack")
        }
    }
    impl std::error::Error for Context {
        fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
            Some(&self.0)
        }
    }
    let ours = std::io::Error::other(twinlock::Error::new(ErrorKind::Invalid, "cut short"));
    let error = twinlock::Error::from(std::io::Error::other(Context(ours)));
    assert_eq!(
        (error.kind(), &*error.to_string()),
        (ErrorKind::Invalid, "cut short")
    );

    let refusal = std::io::Error::other(rustls::Error::NoCertificatesPresented);
    let error = twinlock::Error::from(refusal);
    assert_eq!(error.kind(), ErrorKind::Invalid, "{error}");
}
