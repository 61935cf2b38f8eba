use twinlock_crypto::kem::{self, Kem};
use twinlock_keys::{Error, kem_key};
use twinlock_testkit::{as_people_save, on_every_path, vector_bytes};

fn pair(kem: &dyn Kem, seed: u8) -> (String, String) {
    let key = kem.derive(&[seed; 66]).unwrap();
    (
        kem_key::private_to_pem(&*key).unwrap().to_string(),
        kem_key::public_to_pem(key.info(), key.public_bytes()).unwrap(),
    )
}

#[test]
fn every_kem_loads_from_every_saved_form() {
    for kem in kem::ALL {
        let key = kem.derive(&[1; 66]).unwrap();
        let (private, public) = pair(*kem, 1);
        for (form, file) in as_people_save(&private) {
            let loaded = kem_key::read_private(&file, kem::ALL).expect(form);
            assert_eq!(
                (loaded.info(), loaded.to_bytes()),
                (key.info(), key.to_bytes()),
                "{form}"
            );
        }
        for (form, file) in as_people_save(&public) {
            assert_eq!(
                kem_key::read_public(&file, kem::ALL)
                    .expect(form)
                    .as_bytes(),
                key.public_bytes()
            );
        }
    }
}

#[test]
fn the_wrong_file_is_named_for_what_it_is() {
    let (private, public) = pair(&kem::MLKEM768, 1);
    let as_private = |file: &str| kem_key::read_private(file.as_bytes(), kem::ALL).unwrap_err();
    assert_eq!(as_private(&public), Error::PublicNotPrivate);
    assert_eq!(as_private("hello"), Error::NoKey);
    assert_eq!(
        as_private(&(pair(&kem::MLKEM768, 2).0 + &private)),
        Error::SeveralKeys
    );
    assert_eq!(
        kem_key::read_public(private.as_bytes(), kem::ALL).unwrap_err(),
        Error::PrivateNotPublic
    );
    assert_eq!(
        kem_key::read_public(public.as_bytes(), &[&kem::X25519]).unwrap_err(),
        Error::UnknownAlgorithm("OID 2.16.840.1.101.3.4.4.2".into())
    );
}

/// Loads a published pair, and checks that we write the same files.
fn published(private: &str, public: &str, rewritten: bool) {
    let squeeze = |pem: &[u8]| {
        String::from_utf8_lossy(pem)
            .split_whitespace()
            .collect::<String>()
    };
    let (private, public) = (vector_bytes(private), vector_bytes(public));
    let key = kem_key::read_private(&private, kem::ALL).unwrap();
    assert_eq!(
        kem_key::read_public(&public, kem::ALL).unwrap().as_bytes(),
        key.public_bytes()
    );
    assert_eq!(
        squeeze(
            kem_key::public_to_pem(key.info(), key.public_bytes())
                .unwrap()
                .as_bytes()
        ),
        squeeze(&public)
    );
    assert_eq!(
        squeeze(kem_key::private_to_pem(&*key).unwrap().as_bytes()) == squeeze(&private),
        rewritten
    );
}

#[test]
#[ignore = "needs TWINLOCK_VECTORS"]
fn published_keys_load_and_bad_ones_do_not() {
    on_every_path(twinlock_crypto::limit_cpu, || {
        published("xwing/xwing.priv", "xwing/xwing.pub", true);
        for size in [512, 768, 1024] {
            let stem = format!("mlkem-certificates/ML-KEM-{size}");
            for form in ["seed", "expanded", "both"] {
                published(
                    &format!("{stem}-{form}.priv"),
                    &format!("{stem}.pub"),
                    form != "both",
                );
            }
        }
        let invalid = Error::Crypto(twinlock_crypto::Error::InvalidPrivateKey);
        for (number, expected) in [
            (1, &Error::Inconsistent),
            (2, &invalid),
            (3, &invalid),
            (4, &Error::Inconsistent),
        ] {
            let file = vector_bytes(&format!("mlkem-certificates/bad-ML-KEM-512-{number}.priv"));
            assert_eq!(
                &kem_key::read_private(&file, kem::ALL).unwrap_err(),
                expected,
                "{number}"
            );
        }
    });
}
