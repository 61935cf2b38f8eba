//! Published vectors, on every code path.

use twinlock_crypto::Replay;
use twinlock_crypto::kem::{self, Kem, MLKEM768_X25519};
use twinlock_testkit::{Value, list, on_every_path, unhex, vector_json};

#[test]
#[ignore = "needs TWINLOCK_VECTORS"]
fn acvp_and_xwing_on_every_path() {
    on_every_path(twinlock_crypto::limit_cpu, || {
        assert_eq!(acvp("acvp/ML-KEM-keyGen-FIPS203.json"), 75);
        assert_eq!(acvp("acvp/ML-KEM-encapDecap-FIPS203.json"), 165);
        assert_eq!(xwing(), 3);
    });
}

fn acvp(file: &str) -> usize {
    let mut count = 0;
    for group in list(&vector_json(file)["testGroups"]) {
        let kem = kem::by_name(&group["parameterSet"].as_str().unwrap().replace('-', "")).unwrap();
        for case in list(&group["tests"]) {
            acvp_case(kem, group["function"].as_str().unwrap_or("keyGen"), case);
            count += 1;
        }
    }
    count
}

fn acvp_case(kem: &dyn Kem, function: &str, case: &Value) {
    let (id, field) = (&case["tcId"], |name: &str| unhex(&case[name]));
    match function {
        "keyGen" => {
            let key = kem.private_key(&[field("d"), field("z")].concat()).unwrap();
            assert_eq!(key.public_bytes(), field("ek"), "{id}");
            let once = kem
                .generate_single_use(&mut Replay::new(key.to_bytes().expose()))
                .unwrap();
            assert_eq!(once.public_bytes(), field("ek"), "{id}");
            assert_eq!(key.expanded_bytes().unwrap().expose(), field("dk"), "{id}");
        }
        "encapsulation" => {
            let sent = kem
                .encapsulate_once(&field("ek"), &mut Replay::new(&field("m")))
                .unwrap();
            assert_eq!(sent.ciphertext, field("c"), "{id}");
            assert_eq!(sent.secret.expose(), field("k"), "{id}");
            let kept = kem
                .public_key(&field("ek"))
                .unwrap()
                .encapsulate(&mut Replay::new(&field("m")))
                .unwrap();
            assert_eq!(
                (kept.ciphertext, kept.secret),
                (sent.ciphertext, sent.secret),
                "{id}"
            );
        }
        "decapsulation" => {
            let secret = kem
                .private_key(&field("dk"))
                .unwrap()
                .decapsulate(&field("c"));
            assert_eq!(secret.unwrap().expose(), field("k"), "{id}");
        }
        "encapsulationKeyCheck" => {
            assert_eq!(
                case["testPassed"],
                kem.public_key(&field("ek")).is_ok(),
                "{id}"
            );
            let once = kem.encapsulate_once(&field("ek"), &mut Replay::new(&[0; 32]));
            assert_eq!(case["testPassed"], once.is_ok(), "{id}");
        }
        "decapsulationKeyCheck" => assert_eq!(
            case["testPassed"],
            kem.private_key(&field("dk")).is_ok(),
            "{id}"
        ),
        other => panic!("unknown function {other}"),
    }
}

fn xwing() -> usize {
    let cases = vector_json("xwing/test-vectors.json");
    for case in list(&cases) {
        let key = MLKEM768_X25519.private_key(&unhex(&case["sk"])).unwrap();
        assert_eq!(key.public_bytes(), unhex(&case["pk"]));
        let public = MLKEM768_X25519.public_key(key.public_bytes()).unwrap();
        let sent = public
            .encapsulate(&mut Replay::new(&unhex(&case["eseed"])))
            .unwrap();
        assert_eq!(sent.ciphertext, unhex(&case["ct"]));
        assert_eq!(sent.secret.expose(), unhex(&case["ss"]));
        assert_eq!(key.decapsulate(&sent.ciphertext).unwrap(), sent.secret);
    }
    list(&cases).len()
}
