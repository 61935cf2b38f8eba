//! Today's build opens what earlier builds stored. See ../samples/README.md.
//!
//! Nothing here may depend on the date: the sample certificates and lists expire.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::{Value, json};
use twinlock_pki::record::{Ledger, Record};
use twinlock_pki::{Algorithms, Certificate, file};
use twinlock_testkit::{Run, Scratch, list};
use twinlock_vpn::config::Config;
use twinlock_vpn::{CLASSICAL, HYBRID_768, SUITES};
use twinlock_vpn_daemon::ConfigFile;

/// What every sample encrypts or signs.
const MESSAGE: &str = "A sample from twinlock 0.1.\n";
const PASSPHRASE: &str = "public test passphrase";

#[test]
fn every_sample_opens() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/samples");
    let stories: [(_, fn(&mut Samples)); 9] = [
        ("0.1-authority", authority),
        ("0.1-files", files),
        ("0.1-hpke", hpke),
        ("0.1-rekey", rekey),
        ("0.1-signatures", signatures),
        ("0.1-vpn", vpn),
        ("0.2-online", online),
        ("0.2-signatures", signatures_in_format_2),
        ("0.2-signed-files", signed_files),
    ];
    let mut expected = BTreeSet::from(["README.md".to_owned()]);
    expected.extend(stories.map(|(folder, _)| folder.into()));
    assert_eq!(names(&root), expected, "each folder needs a story");

    for (folder, story) in stories {
        let mut samples = Samples::copy(&root.join(folder));
        story(&mut samples);
        let unopened = samples.unopened;
        assert!(unopened.is_empty(), "{folder}: {unopened:?} not opened");
    }
}

fn files(samples: &mut Samples) {
    for key in ["test-only.key", "test-only-classical.key"] {
        samples.check_pair(key, "");
    }
    samples.check_pair("test-only-protected.key", "--passphrase-file passphrase");
    for arguments in [
        "-i test-only.key binary.age",
        "-i test-only.key armored.age",
        "-i test-only-protected.key --passphrase-file passphrase binary.age",
        "-i test-only-classical.key classical.age",
        "--passphrase-file passphrase passphrase.age",
    ] {
        assert_eq!(samples.run(&format!("decrypt {arguments}")).text(), MESSAGE);
    }

    // The default identity is the same format in a fixed place.
    let home = samples.here.config().join("twinlock");
    fs::create_dir_all(&home).unwrap();
    fs::write(home.join("identity.txt"), samples.text("test-only.key")).unwrap();
    assert_eq!(samples.run("decrypt binary.age").text(), MESSAGE);
}

fn signed_files(samples: &mut Samples) {
    let decrypt = "decrypt -i test-only.key --signed-by signer.pub --context sample";
    assert_eq!(samples.run(&format!("{decrypt} short.age")).text(), MESSAGE);
    // Long enough for the digest to be a tree.
    let long = samples.run(&format!("{decrypt} long.age")).text();
    assert!(long == MESSAGE.repeat(600));
}

fn hpke(samples: &mut Samples) {
    // The first has a standard key file, and the second one of our own.
    for (kem, options) in [
        ("mlkem768-x25519", ""),
        (
            "mlkem768-p256",
            "--info info --aad aad --psk test-only.psk --psk-id id",
        ),
    ] {
        let key = format!("test-only-{kem}.key");
        samples.check_pair(&key, "");
        let open = format!("hpke open -k {key} {options} {kem}.message");
        assert_eq!(samples.run(&open).text(), MESSAGE);
    }
}

fn signatures(samples: &mut Samples) {
    samples.check_pair("test-only.key", "");
    samples.check_pair("test-only-protected.key", "--passphrase-file passphrase");
    for arguments in [
        "-k test-only.key.pub -s composite.sig",
        "-k test-only.key.pub -s bare.sig --raw",
        "-k test-only-protected.key.pub -s mldsa44.sig --context release",
    ] {
        let verify = format!("verify {arguments}");
        samples.run(&format!("{verify} message")).ok();
        samples.here.pipe(&verify, b"Something else.").ends(1, "");
    }
}

fn signatures_in_format_2(samples: &mut Samples) {
    // Long enough for the digest to be a tree that fills the widest vectors.
    samples.here.write("long", MESSAGE.repeat(4000));
    for (arguments, data) in [
        ("-k composite.pub -s composite.sig", "long"),
        ("-k mldsa44.pub -s mldsa44.sig --context release", "message"),
    ] {
        let verify = format!("verify {arguments}");
        samples.run(&format!("{verify} {data}")).ok();
        samples
            .here
            .pipe(&verify, b"Something else.")
            .ends(1, "does not match");
    }
    assert_eq!(
        samples.run("inspect --json composite.sig").json()["version"],
        2
    );
}

fn authority(samples: &mut Samples) {
    // Each key is its certificate's.
    for name in ["test-only-root", "test-only-ca", "test-only-server"] {
        let [of_key, of_certificate] =
            ["key", "crt"].map(|kind| samples.run(&format!("pubkey {name}.{kind}")).text());
        assert_eq!(of_key, of_certificate);
    }

    let verify = "cert verify --at 2026-12-25T16:00:00Z --ca test-only-root.crt \
                  --crl root.crl --crl ca.crl";
    let good = format!("{verify} --json --server --name server.test test-only-server.crt");
    let report = samples.run(&good).json();
    assert_eq!(report["level"], "hybrid");
    assert_eq!(
        column(&report["chain"], "revocation_checked"),
        [true, true, false]
    );
    samples
        .run(&format!("{verify} --client revoked.crt"))
        .ends(1, "key-compromise");

    let request = samples.run("inspect --json request.csr").json();
    assert_eq!(request["names"], json!(["DNS:request.test"]));
    assert_eq!(request["signature"], "good");

    let root = samples.certificate("test-only-root.crt");
    for (ca, names, reasons) in [
        (
            "test-only-root",
            json!(["CN=Public test CA"]),
            json!([null]),
        ),
        (
            "test-only-ca",
            json!(["DNS:server.test, IP:192.0.2.1", "email:client@example.com"]),
            json!([null, "key-compromise"]),
        ),
    ] {
        let record = format!("{ca}.record");
        let listing = samples.run_needing(&record, &format!("cert list --json --ca {ca}"));
        let issued = &listing.json()["certificates"];
        assert_eq!(json!(column(issued, "names")), names);
        assert_eq!(json!(column(issued, "reason")), reasons);

        let certificate = samples.certificate(&format!("{ca}.crt"));
        assert!(certificate.is_signed_by(&root, &Algorithms::standard()));
        // The next revocation list carries on from the stored one's number.
        let mut record = Record::open(&samples.path(&record), certificate.public_key()).unwrap();
        assert_eq!(record.next_list_number().unwrap(), 2);
    }
}

fn online(samples: &mut Samples) {
    let token = twinlock::authority::Token::load(samples.path("test-only.token")).unwrap();
    assert_eq!(token.root(), samples.certificate("root.crt").sha256());

    let retired = samples.certificate("test-only-ca.retired-155d242cbe9e.crt");
    let [ca, host] = ["test-only-ca.crt", "host.crt"].map(|name| samples.certificate(name));
    let ledger = Ledger::open(&samples.path("test-only-ca.record"), ca.public_key()).unwrap();
    let keys = [retired, ca].map(|ca| ca.public_key().fingerprint().to_string());
    assert_eq!(
        (ledger.keys(), ledger.serving()),
        (&keys[..], Some(&*keys[0]))
    );
    let entry = ledger.token(token.expose().as_bytes()).unwrap();
    assert_eq!(
        (&entry.names[..], &entry.uses[0].serial),
        (host.names(), host.serial())
    );
    assert_eq!(entry.valid_for, Duration::from_secs(8 * 3600));
    drop(ledger);

    // This finds the retired certificate by its name.
    samples
        .run("cert revoke host.crt --ca test-only-ca")
        .ends(0, "revoked: DNS:host.test");
}

fn vpn(samples: &mut Samples) {
    samples.check_pair("test-only.key", "");
    let converted = samples.run("pubkey test-only-converted.conf").text();
    assert!(converted.starts_with(&samples.text("test-only-converted.conf.pub")));

    // Only `vpn up` reads the whole of a configuration, and that needs root.
    let mut load = |name| -> Config { ConfigFile::new(samples.path(name)).load(SUITES).unwrap() };
    let (hybrid, converted) = (load("hybrid.conf"), load("test-only-converted.conf"));

    let ([own], [peer]) = (&hybrid.interface.private_keys[..], &hybrid.peers[..]) else {
        panic!("{hybrid:?}");
    };
    assert_eq!(*own.to_text(), samples.text("test-only.key").trim());
    let preshared = peer.preshared_key.as_ref().unwrap().to_text();
    assert_eq!(*preshared, "vDwtJikKcCVBYFXg9j+aw3EE7c4eJzk2F/x/nhX6y0s=");
    assert_eq!(*preshared, samples.text("test-only.psk").trim());
    let their_key = converted.interface.private_key(&HYBRID_768).unwrap();
    assert_eq!(peer.public_key, *their_key.public_key());
    assert_eq!(peer.allowed_ips, ["10.7.0.2/32".parse().unwrap()]);
    assert_eq!(peer.endpoint, Some("192.0.2.2:51820".parse().unwrap()));
    assert_eq!(peer.persistent_keepalive, Some(Duration::from_secs(25)));
    assert_eq!(hybrid.interface.addresses, ["10.7.0.1/24".parse().unwrap()]);

    assert_eq!(converted.interface.listen_port, Some(51820));
    assert!(converted.interface.private_key(&CLASSICAL).is_some());
    assert_eq!(converted.peers[0].public_key.suite(), &CLASSICAL);
}

fn rekey(samples: &mut Samples) {
    let rekey = "rekey --json -i test-only-old.key -i test-only-new.key \
                 -R test-only-new.key.pub done.age waiting.age";
    let statuses = |run: Run| column(&run.json()["files"], "status");
    let plan = samples.run_needing(".twinlock-rekey.journal", &format!("{rekey} --dry-run"));
    assert_eq!(statuses(plan), ["already done", "would rekey"]);
    assert_eq!(statuses(samples.run(rekey)), ["already done", "rekeyed"]);
    for file in ["done.age", "waiting.age"] {
        let decrypt = format!("decrypt -i test-only-new.key {file}");
        assert_eq!(samples.run(&decrypt).text(), MESSAGE);
    }
}

/// A copy of one folder of samples, beside the files `message` and `passphrase`.
struct Samples {
    here: Scratch,
    unopened: BTreeSet<String>,
}

impl Samples {
    /// Git keeps no permissions, and a checkout may be read-only, so each copy gets its own.
    fn copy(folder: &Path) -> Self {
        let (here, unopened) = (crate::scratch(), names(folder));
        for name in &unopened {
            here.write(name, fs::read(folder.join(name)).unwrap());
            #[cfg(unix)]
            {
                let private = std::os::unix::fs::PermissionsExt::from_mode(0o600);
                fs::set_permissions(here.path(name), private).unwrap();
            }
        }
        here.write("message", MESSAGE);
        here.write("passphrase", PASSPHRASE);
        Self { here, unopened }
    }

    fn path(&mut self, name: &str) -> PathBuf {
        self.unopened.remove(name);
        self.here.path(name)
    }

    fn text(&mut self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn certificate(&mut self, name: &str) -> Certificate {
        file::chain(self.text(name).as_bytes()).unwrap().remove(0)
    }

    /// Runs a command, which opens the samples that it names.
    fn run(&mut self, arguments: &str) -> Run {
        for word in arguments.split_whitespace() {
            self.unopened.remove(word);
        }
        self.here.run(arguments)
    }

    /// Runs a command that finds `name` by itself, and shows that it does.
    fn run_needing(&mut self, name: &str, arguments: &str) -> Run {
        let (path, aside) = (self.path(name), self.here.path("aside"));
        fs::rename(&path, &aside).unwrap();
        let without = self.run(arguments);
        fs::rename(&aside, &path).unwrap();
        let with = self.run(arguments);
        assert_ne!(with.stdout, without.stdout, "{name} makes no difference");
        with
    }

    /// The private key still gives the public key that was stored beside it, which still loads.
    fn check_pair(&mut self, key: &str, options: &str) {
        let public = format!("{key}.pub");
        let derived = self.run(&format!("pubkey {options} {key}")).text();
        assert_eq!(derived, self.text(&public), "{key}");
        let report = self.run(&format!("inspect --json {public}")).text();
        assert!(report.contains("fingerprint"), "{report}");
    }
}

fn names(folder: &Path) -> BTreeSet<String> {
    let entries = fs::read_dir(folder).unwrap();
    entries
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .collect()
}

fn column(rows: &Value, field: &str) -> Vec<Value> {
    list(rows).iter().map(|row| row[field].clone()).collect()
}
