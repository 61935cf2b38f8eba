use std::fs;

use base64ct::{Base64, Encoding};
use twinlock_crypto::{Level, Policy, kem, sign};
use twinlock_keys::{kem_key, sign_key};
use twinlock_pki::*;
use twinlock_testkit::{list, on_every_path, vector_bytes, vector_json, vector_path};

use crate::support::{flipped, public, trusting};

fn certificate(name: &str) -> Certificate {
    file::chain(&vector_bytes(name)).unwrap().remove(0)
}

#[track_caller]
fn assert_self_signed(certificate: &Certificate) {
    let all = Algorithms::standard();
    assert!(certificate.is_signed_by(certificate, &all), "{certificate}");
    for back in [10, 1000] {
        let bad = Certificate::from_der(&flipped(certificate.as_der(), back)).unwrap();
        assert!(!bad.is_signed_by(certificate, &all));
    }
}

#[test]
#[ignore = "needs TWINLOCK_VECTORS"]
fn composite_draft() {
    on_every_path(twinlock_crypto::limit_cpu, || {
        let (mut described, mut implemented) = (0, 0);
        for case in list(&vector_json("composite-sigs/testvectors.json")["tests"]) {
            let field = |name: &str| Base64::decode_vec(case[name].as_str().unwrap()).unwrap();
            let certificate = Certificate::from_der(&field("x5c")).unwrap();
            let algorithm = certificate.public_key().algorithm();
            let id = case["tcId"].as_str().unwrap().to_lowercase();
            let id = id.replace("ml-dsa-", "mldsa").replace("ecdsa-", "");
            assert!(
                id.starts_with(&format!("id-{algorithm}")),
                "{id} {algorithm}"
            );
            let is_composite = algorithm.name.contains('-');
            assert_eq!(certificate.level() == Some(Level::Hybrid), is_composite);
            described += 1;
            if sign::by_name(&algorithm.name).is_some() {
                assert_self_signed(&certificate);
                let key = sign_key::read_private(&field("sk_pkcs8"), sign::ALL).unwrap();
                assert_eq!(certificate.check_key(&*key), Ok(()));
                assert_eq!(
                    sign_key::private_to_der(&*key).unwrap().expose(),
                    field("sk_pkcs8")
                );
                implemented += 1;
            }
        }
        assert_eq!((described, implemented), (21, 10));
    });
}

#[test]
#[ignore = "needs TWINLOCK_VECTORS"]
fn rfc9881_keys_and_certificates() {
    on_every_path(twinlock_crypto::limit_cpu, || {
        let read = |name: String| vector_bytes(&format!("rfc9881-mldsa/{name}"));
        for set in ["ML-DSA-44", "ML-DSA-65", "ML-DSA-87"] {
            let certificate = certificate(&format!("rfc9881-mldsa/{set}.crt"));
            assert_self_signed(&certificate);
            let published = sign_key::read_public(&read(format!("{set}.pub")), sign::ALL).unwrap();
            for form in ["seed", "expanded", "both"] {
                let key =
                    sign_key::read_private(&read(format!("{set}-{form}.priv")), sign::ALL).unwrap();
                assert_eq!(key.public_bytes(), published.as_bytes());
                assert_eq!(certificate.check_key(&*key), Ok(()));
                let written = if form == "both" { "seed" } else { form };
                let expected =
                    twinlock_keys::private_file::read(&read(format!("{set}-{written}.priv")));
                assert_eq!(sign_key::private_to_der(&*key), expected);
            }
        }
        use twinlock_keys::Error::{Crypto, Inconsistent};
        let invalid = Crypto(twinlock_crypto::Error::InvalidPrivateKey);
        for (number, error) in [(1, Inconsistent), (2, invalid.clone()), (3, invalid)] {
            let bad = read(format!("bad-ML-DSA-44-{number}.priv"));
            assert_eq!(sign_key::read_private(&bad, sign::ALL).err(), Some(error));
        }
    });
}

#[test]
#[ignore = "needs TWINLOCK_VECTORS"]
fn mlkem_certificates_chain_to_their_mldsa_issuers() {
    on_every_path(twinlock_crypto::limit_cpu, || {
        let read = |name: String| vector_bytes(&format!("mlkem-certificates/{name}"));
        for (set, issuer) in [("ML-KEM-512", 44), ("ML-KEM-768", 65), ("ML-KEM-1024", 87)] {
            let leaf = certificate(&format!("mlkem-certificates/{set}.crt"));
            let ca = certificate(&format!("rfc9881-mldsa/ML-DSA-{issuer}.crt"));
            let verifier = trusting(&[&ca]).with_policy(Policy::PostQuantum);
            let chain = verifier
                .verify(&leaf, &[], Purpose::Any, leaf.not_before())
                .unwrap();
            assert_eq!(chain.level(), Level::PostQuantum);
            for form in ["seed", "expanded", "both"] {
                let key =
                    kem_key::read_private(&read(format!("{set}-{form}.priv")), kem::ALL).unwrap();
                assert_eq!(key.public_bytes(), leaf.public_key().raw());
                assert_eq!(key.info().name, leaf.public_key().algorithm().name);
            }
        }
        for number in 1..=4 {
            let bad = read(format!("bad-ML-KEM-512-{number}.priv"));
            assert!(kem_key::read_private(&bad, kem::ALL).is_err(), "{number}");
        }
    });
}

#[test]
#[ignore = "needs TWINLOCK_VECTORS"]
fn vendor_certificates_and_keys() {
    on_every_path(twinlock_crypto::limit_cpu, || {
        let (mut certificates, mut keys) = (0, 0);
        let vendors = fs::read_dir(vector_path("vendor-certs")).unwrap();
        let folders = vendors.filter_map(|vendor| fs::read_dir(vendor.unwrap().path()).ok());
        for path in folders.flatten().map(|entry| entry.unwrap().path()) {
            let name = path.file_name().unwrap().to_str().unwrap();
            let (oid, kind) = name.split_once('_').unwrap();
            let der = fs::read(path.with_file_name(format!("{oid}_ta.der"))).unwrap();
            let certificate =
                Certificate::from_der(&der).unwrap_or_else(|e| panic!("{path:?}: {e}"));
            assert_eq!(certificate.public_key().algorithm().oid, oid);
            if kind == "ta.der" {
                assert_self_signed(&certificate);
                certificates += 1;
            } else {
                let key = sign_key::read_private(&fs::read(&path).unwrap(), sign::ALL);
                let key = key.unwrap_or_else(|error| panic!("{path:?}: {error}"));
                assert_eq!(&public(&*key), certificate.public_key());
                keys += 1;
            }
        }
        assert_eq!((certificates, keys), (117, 158));
    });
}
