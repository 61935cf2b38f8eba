use base64ct::{Base64, Encoding};
use twinlock_crypto::Replay;
use twinlock_crypto::sign::{self, SignatureScheme};
use twinlock_testkit::{Value, list, on_every_path, unhex, vector_json};

use crate::Noise;

fn unbase64(value: &Value) -> Vec<u8> {
    Base64::decode_vec(value.as_str().unwrap()).unwrap()
}

/// The scheme of `ML-DSA-44`, `id-ML-DSA-44` or `id-MLDSA44-ECDSA-P256-SHA256`.
fn scheme(name: &Value) -> Option<&'static dyn SignatureScheme> {
    let name = name.as_str().unwrap().trim_start_matches("id-");
    let name = name.replace("ML-DSA-", "MLDSA").replace("ECDSA-", "");
    sign::by_name(name.rsplit_once('-').map_or(&name, |(name, _hash)| name))
}

/// The cases of an ACVP file that use FIPS 204's public interface.
fn acvp(name: &str, mut check: impl FnMut(&dyn SignatureScheme, &Value)) -> usize {
    let file = vector_json(&format!("acvp/{name}"));
    let groups = list(&file["testGroups"]).iter();
    groups
        .filter(|group| group["signatureInterface"] != "internal")
        .flat_map(|group| list(&group["tests"]).iter().map(move |case| (group, case)))
        .map(|(group, case)| check(scheme(&group["parameterSet"]).unwrap(), case))
        .count()
}

#[test]
#[ignore = "needs TWINLOCK_VECTORS"]
fn composite_draft() {
    on_every_path(twinlock_crypto::limit_cpu, || {
        let file = vector_json("composite-sigs/testvectors.json");
        let (message, context) = (unbase64(&file["m"]), unbase64(&file["ctx"]));
        let mut cases = 0;
        for case in list(&file["tests"]) {
            let Some(scheme) = scheme(&case["tcId"]) else {
                continue;
            };
            let public = scheme.public_key(&unbase64(&case["pk"])).unwrap();
            let (plain, bound) = (unbase64(&case["s"]), unbase64(&case["sWithContext"]));
            assert_eq!(public.verify(b"", &message, &plain), Ok(()), "{scheme:?}");
            assert_eq!(public.verify(&context, &message, &bound), Ok(()));
            assert!(public.verify(&context, &message, &plain).is_err());
            assert!(public.verify(b"", &message, &bound).is_err());

            let private = scheme.private_key(&unbase64(&case["sk"])).unwrap();
            assert_eq!(private.public_bytes(), public.as_bytes());
            assert_eq!(private.to_bytes().expose(), unbase64(&case["sk"]));
            let ours = private.sign(&context, &message, &mut Noise(0)).unwrap();
            assert_eq!(public.verify(&context, &message, &ours), Ok(()));
            cases += 1;
        }
        assert_eq!(cases, 10);
    });
}

#[test]
#[ignore = "needs TWINLOCK_VECTORS"]
fn acvp_key_generation() {
    on_every_path(twinlock_crypto::limit_cpu, || {
        let cases = acvp("ML-DSA-keyGen-FIPS204.json", |scheme, case| {
            let key = scheme.private_key(&unhex(&case["seed"])).unwrap();
            assert_eq!(key.public_bytes(), unhex(&case["pk"]));
            assert_eq!(key.expanded_bytes().unwrap().expose(), unhex(&case["sk"]));
            let expanded = scheme.private_key(&unhex(&case["sk"])).unwrap();
            assert_eq!(expanded.public_bytes(), key.public_bytes());
        });
        assert_eq!(cases, 75);
    });
}

/// aws-lc draws its own randomness, so only the pure-Rust back end can repeat a signature.
#[test]
#[ignore = "needs TWINLOCK_VECTORS"]
fn acvp_signing() {
    on_every_path(twinlock_crypto::limit_cpu, || {
        let cases = acvp("ML-DSA-sigGen-FIPS204.json", |scheme, case| {
            let (context, message) = (unhex(&case["context"]), unhex(&case["message"]));
            let random = case.get("rnd").map_or(vec![0; 32], unhex);
            let private = scheme.private_key(&unhex(&case["sk"])).unwrap();
            let ours = private.sign(&context, &message, &mut Replay::new(&random));
            let (ours, theirs) = (ours.unwrap(), unhex(&case["signature"]));
            if cfg!(feature = "aws-lc") {
                let public = scheme.public_key(private.public_bytes()).unwrap();
                assert_eq!(public.verify(&context, &message, &ours), Ok(()));
                assert_eq!(public.verify(&context, &message, &theirs), Ok(()));
            } else {
                assert_eq!(ours, theirs);
            }
        });
        assert_eq!(cases, 90);
    });
}

#[test]
#[ignore = "needs TWINLOCK_VECTORS"]
fn acvp_verification() {
    on_every_path(twinlock_crypto::limit_cpu, || {
        let cases = acvp("ML-DSA-sigVer-FIPS204.json", |scheme, case| {
            let public = scheme.public_key(&unhex(&case["pk"])).unwrap();
            let (context, message) = (unhex(&case["context"]), unhex(&case["message"]));
            let verdict = public.verify(&context, &message, &unhex(&case["signature"]));
            assert_eq!(verdict.is_ok(), case["testPassed"], "{}", case["tcId"]);
        });
        assert_eq!(cases, 45);
    });
}
