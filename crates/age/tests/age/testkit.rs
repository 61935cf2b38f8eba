//! C2SP's test kit: the class of each failure, and exactly the plaintext released.

use std::num::NonZero;

use twinlock_age::{Decryptor, Error, Identity, Passphrase, PrivateKey, Secret};
use twinlock_crypto::hash::Hash;

#[test]
#[ignore = "needs TWINLOCK_VECTORS"]
fn every_case() {
    twinlock_testkit::on_every_path(twinlock_crypto::limit_cpu, || {
        let mut count = 0;
        for entry in std::fs::read_dir(twinlock_testkit::vector_path("age-testkit")).unwrap() {
            let path = entry.unwrap().path();
            check(&path.display().to_string(), &std::fs::read(&path).unwrap());
            count += 1;
        }
        assert_eq!(count, 143);
    });
}

fn check(name: &str, case: &[u8]) {
    let split = case.windows(2).position(|pair| pair == b"\n\n").unwrap();
    let mut file = case[split + 2..].to_vec();
    let mut identities: Vec<Box<dyn Identity>> = Vec::new();
    let (mut expected, mut payload) = ("", None);
    for line in std::str::from_utf8(&case[..split]).unwrap().lines() {
        match line.split_once(": ").unwrap() {
            ("expect", value) => expected = value,
            ("payload", value) => payload = Some(value),
            ("identity", value) => identities.push(Box::new(value.parse::<PrivateKey>().unwrap())),
            ("passphrase", value) => identities.push(Box::new(Passphrase::new(
                Secret::from_slice(value.as_bytes()),
            ))),
            ("compressed", "zlib") => {
                file = miniz_oxide::inflate::decompress_to_vec_zlib(&file).unwrap()
            }
            ("armored" | "file key" | "comment", _) => {}
            other => panic!("{name}: unknown field {other:?}"),
        }
    }
    let identities: Vec<_> = identities.iter().map(Box::as_ref).collect();
    for threads in [1, 3] {
        let mut released = Vec::new();
        let result = Decryptor::new(&file[..]).and_then(|decryptor| {
            let key = decryptor.unlock(&identities)?;
            decryptor
                .threads(NonZero::new(threads).unwrap())
                .decrypt(&key, &mut released)
        });
        assert_eq!(
            result.as_ref().map_or_else(class, |_| "success"),
            expected,
            "{name}: {result:?}"
        );
        match payload {
            Some(digest) if expected != "armor failure" => assert_eq!(
                hex::encode(Hash::Sha256.digest(&[&released])),
                digest,
                "{name}"
            ),
            _ => assert_eq!(released, b"", "{name}"),
        }
    }
}

fn class(error: &Error) -> &'static str {
    use Error::*;
    match error {
        NoMatch => "no match",
        HeaderMac => "HMAC failure",
        Empty
        | NotAge
        | UnsupportedVersion
        | SavedAsText
        | TruncatedHeader
        | Header(_)
        | WorkFactor { .. } => "header failure",
        Truncated { .. } | BadEnd { .. } | Damaged { .. } | TrailingData => "payload failure",
        Armor { .. } | TruncatedArmor => "armor failure",
        _ => "unexpected",
    }
}
