//! The published vectors of RFC 9180 and draft-ietf-hpke-pq.

use twinlock_crypto::Replay;
use twinlock_hpke::{Psk, Suite};
use twinlock_testkit::{Value, list, on_every_path, unhex, vector_json};

#[test]
#[ignore = "needs TWINLOCK_VECTORS"]
fn published_vectors_on_every_path() {
    on_every_path(twinlock_crypto::limit_cpu, || {
        assert_eq!(run("hpke-rfc9180/test-vectors.json"), 128);
        assert_eq!(run("hpke-pq/test-vectors.json"), 13);
    });
}

fn run(file: &str) -> usize {
    let cases = vector_json(file);
    list(&cases).iter().for_each(check);
    list(&cases).len()
}

fn check(case: &Value) {
    let number = |name: &str| case[name].as_u64().unwrap() as u16;
    let field = |name: &str| unhex(&case[name]);
    let suite = Suite::from_ids(number("kem_id"), number("kdf_id"), number("aead_id")).unwrap();
    let (mode, info) = (number("mode"), field("info"));
    let pair = |role: &str| {
        let private = suite.kem().derive(&field(&format!("ikm{role}"))).unwrap();
        let public = suite
            .kem()
            .public_key(&field(&format!("pk{role}m")))
            .unwrap();
        let stored = suite
            .kem()
            .private_key(&field(&format!("sk{role}m")))
            .unwrap();
        assert_eq!(private.public_bytes(), public.as_bytes(), "{suite:?}");
        assert_eq!(stored.public_bytes(), public.as_bytes(), "{suite:?}");
        (private, public)
    };
    let (private, public) = pair("R");
    let psk = (mode & 1 != 0).then(|| (field("psk"), field("psk_id")));
    let auth = (mode & 2 != 0).then(|| pair("S"));

    let mut sending = suite.sender(&*public).info(&info);
    let mut receiving = suite.recipient(&*private).info(&info);
    if let Some((key, id)) = &psk {
        let psk = Psk::new(key, id).unwrap();
        (sending, receiving) = (sending.psk(psk), receiving.psk(psk));
    }
    if let Some((private, public)) = &auth {
        (sending, receiving) = (sending.auth(&**private), receiving.auth(&**public));
    }
    let (enc, mut sender) = sending.setup(&mut Replay::new(&field("ikmE"))).unwrap();
    assert_eq!(enc, field("enc"), "{suite:?}");
    let mut recipient = receiving.setup(&enc).unwrap();

    let mut seq = 0;
    assert_eq!(
        list(&case["encryptions"]).is_empty(),
        number("aead_id") == 0xffff
    );
    for message in list(&case["encryptions"]) {
        while seq < message["seq"].as_u64().unwrap_or(seq) {
            recipient
                .open(b"", &sender.seal(b"", b"").unwrap())
                .unwrap();
            seq += 1;
        }
        let [aad, plaintext, ciphertext] = ["aad", "pt", "ct"].map(|name| unhex(&message[name]));
        assert_eq!(
            sender.seal(&aad, &plaintext).unwrap(),
            ciphertext,
            "{suite:?} {seq}"
        );
        assert_eq!(recipient.open(&aad, &ciphertext).unwrap(), plaintext);
        seq += 1;
    }
    assert!(!list(&case["exports"]).is_empty());
    for export in list(&case["exports"]) {
        let (context, value) = (
            unhex(&export["exporter_context"]),
            unhex(&export["exported_value"]),
        );
        assert_eq!(
            sender.export(&context, value.len()).unwrap().expose(),
            value
        );
        assert_eq!(
            recipient.export(&context, value.len()).unwrap().expose(),
            value
        );
    }
}
